#include "cli/input.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <poll.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "cli/io.h"
#include "cli/messages.h"
#include "cli/scratch.h"

enum { PAGE_BYTES = 4096, REPLAY_SIZE = 256 * 1024, WORTH_FREEING = 16 << 20 };

static bool begin(cli_input *input, const char *name, int fd) {
    *input = (cli_input){
        .name = name, .fd = fd, .end = UINT64_MAX, .read_size = INPUT_HEAD, .spool = -1};
    if (fd < 0 || fstat(fd, &input->file) != 0 ||
        !(input->buffer = aligned_alloc(PAGE_BYTES, NORMCLOCK_LARGEST_PUSH_SIZE + REPLAY_SIZE))) {
        say("%s: %s", name, strerror(errno));
        return false;
    }
    input->replay = input->buffer + NORMCLOCK_LARGEST_PUSH_SIZE;
    return true;
}

bool input_open_part(cli_input *input, const char *name, int fd, uint64_t origin, uint64_t size) {
    if (!begin(input, name, fd))
        return false;
    input->can_seek = true;
    input->origin = origin;
    input->end = size;
    input->file.st_size = (off_t)(origin + size);
    return true;
}

bool input_open(cli_input *input, const char *path) {
    bool has_begun = path ? begin(input, path, open(path, O_RDONLY | O_CLOEXEC | O_NOCTTY))
                          : begin(input, "standard input", STDIN_FILENO);
    input->owns_fd = path && input->fd >= 0;
    if (!has_begun)
        return false;
    if (S_ISCHR(input->file.st_mode) && isatty(input->fd)) {
        say("a trace is not read from a terminal; name a FILE or pipe one in, or see --help");
        return false;
    }
    /* Files in /proc claim to be empty, and cannot be read twice. */
    off_t origin = S_ISREG(input->file.st_mode) && input->file.st_size > 0
                       ? lseek(input->fd, 0, SEEK_CUR)
                       : -1;
    input->can_seek = origin >= 0;
    input->origin = input->can_seek ? (uint64_t)origin : 0;
    if (S_ISFIFO(input->file.st_mode))
        widen_pipe(input->fd);
    return true;
}

void input_close(cli_input *input) {
    free(input->buffer);
    if (input->spool >= 0)
        close(input->spool);
    if (input->owns_fd)
        close(input->fd);
}

bool is_same_file(const struct stat *a, const struct stat *b) {
    return (S_ISREG(a->st_mode) || S_ISBLK(a->st_mode) || S_ISFIFO(a->st_mode)) &&
           a->st_dev == b->st_dev && a->st_ino == b->st_ino;
}

bool input_is_file(const cli_input *input, const struct stat *file) {
    for (size_t i = 0; i < input->file_count; i++)
        if (is_same_file(file, &input->files[i]))
            return true;
    return is_same_file(file, &input->file);
}

static bool spool_failed(const cli_input *input) {
    say("%s: byte %" PRIu64 ": the pipe cannot be spooled in %s: %s; set TMPDIR to a folder with "
        "room, read from a file, or bound --lookahead",
        input->name, input->buffer_offset, scratch_folder(), strerror(errno));
    return false;
}

/* A live pipe may stay a bounded way behind for ever, so what has been passed is given back. */
static void free_spool(cli_input *input, uint64_t keep_from) {
#ifdef FALLOC_FL_PUNCH_HOLE
    if (keep_from < input->spool_freed + WORTH_FREEING)
        return;
    (void)fallocate(input->spool, FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE, 0,
                    (off_t)(keep_from - input->spool_start));
#endif
    input->spool_freed = keep_from;
}

/* Makes room in the buffer, by spooling it if any of it is still wanted. */
static bool retire_buffer(cli_input *input, uint64_t keep_from) {
    uint64_t buffer_end = input->buffer_offset + input->buffered;
    if (keep_from >= buffer_end && input->spool >= 0) {
        close(input->spool);
        input->spool = -1;
    }
    if (keep_from < buffer_end && input->buffered < input->read_size)
        return true;
    if (keep_from < buffer_end) {
        if (input->spool < 0) {
            input->spool = scratch_open_file();
            input->spool_start = input->spool_freed = input->buffer_offset;
        }
        if (input->spool < 0 || !write_all(input->spool, input->buffer, input->buffered,
                                           (off_t)(input->buffer_offset - input->spool_start)))
            return spool_failed(input);
        free_spool(input, keep_from);
    }
    input->buffer_offset = buffer_end;
    input->buffered = 0;
    return true;
}

/* Files in /sys claim more than they hold, so an early end alone does not tell. */
static bool has_shrunk(const cli_input *input) {
    struct stat now;
    return input->can_seek && fstat(input->fd, &now) == 0 && now.st_size < input->file.st_size;
}

static bool fill_buffer(cli_input *input, uint64_t position) {
    size_t room = input->read_size - input->buffered;
    if (input->end - position < room)
        room = (size_t)(input->end - position);
    ssize_t got =
        read_some(input->fd, input->buffer + input->buffered, room,
                  input->can_seek ? (off_t)(input->origin + position) : AT_CURRENT_OFFSET);
    if (got < 0 || (got == 0 && (input->end != UINT64_MAX || has_shrunk(input)))) {
        say("%s: byte %" PRIu64 ": %s", input->name, position,
            got < 0 ? strerror(errno) : "the file shrank while it was being read");
        return false;
    }
    input->buffered += (size_t)got;
    if (got == 0)
        input->end = position;
    return true;
}

bool input_read(cli_input *input, uint64_t position, uint64_t keep_from, const uint8_t **data,
                size_t *size) {
    *data = input->replay;
    *size = 0;
    if (position == input->end)
        return true;
    if (!input->can_seek && position < input->buffer_offset) {
        ssize_t got = read_some(input->spool, input->replay, REPLAY_SIZE,
                                (off_t)(position - input->spool_start));
        *size = (size_t)got;
        return got > 0 || spool_failed(input);
    }
    if (position - input->buffer_offset >= input->buffered) {
        if (input->can_seek) {
            input->buffer_offset = position;
            input->buffered = 0;
        } else if (!retire_buffer(input, position < INPUT_HEAD ? 0 : keep_from)) {
            return false;
        }
        if (!fill_buffer(input, position))
            return false;
    }
    *data = input->buffer + (position - input->buffer_offset);
    *size = (size_t)(input->buffer_offset + input->buffered - position);
    return true;
}

bool input_is_ready(const cli_input *input, uint64_t position, int milliseconds) {
    struct pollfd ready = {.fd = input->fd, .events = POLLIN};
    return input->can_seek || position < input->buffer_offset + input->buffered ||
           position == input->end || poll(&ready, 1, milliseconds) != 0;
}
