#include "cli/output.h"

#include <errno.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "cli/files.h"
#include "cli/io.h"
#include "cli/messages.h"
#include "cli/names.h"

/* A split's packets go to their pieces in no order, so each piece gathers its own. */
enum { PIECE_BLOCK = 64 * 1024 };

static bool fail(cli_output *output, int error) {
    const char *path = output->command->output;
    if (!output->has_failed)
        say("%s: %s", path ? path : "standard output", strerror(error));
    output->has_failed = true;
    return false;
}

static bool is_fit(cli_output *output, int fd) {
    const cli_command *command = output->command;
    struct stat file;
    if (fstat(fd, &file) != 0)
        return fail(output, errno);
    if (is_same_file(&file, output->input)) {
        say("standard output is the input file, which would grow for ever; write to another");
        return false;
    }
    output->is_terminal = S_ISCHR(file.st_mode) && isatty(fd);
    if (output->is_terminal &&
        (command->job.format == NORMCLOCK_TRACE || command->codec != CODEC_NONE)) {
        say("binary data is not written to a terminal; use -o FILE or a pipe, or read the trace "
            "with --list or --check");
        return false;
    }
    if (S_ISFIFO(file.st_mode))
        widen_pipe(fd);
    return true;
}

static bool open_piece(cli_output *output, unsigned index) {
    const char *path = output->command->output;
    cli_piece *piece = &output->pieces[index];
    char name[PATH_MAX];
    if (output->command->job.split_ns && !name_piece(path, index, name, sizeof name))
        return fail(output, ENAMETOOLONG);
    piece->fd = !path ? STDOUT_FILENO
                      : files_create(output->command->job.split_ns ? name : path, output->input);
    piece->is_open = piece->fd >= 0 && is_fit(output, piece->fd);
    output->has_failed |= !piece->is_open;
    return piece->is_open;
}

bool output_open(cli_output *output, const cli_command *command, const struct stat *input) {
    *output = (cli_output){.command = command, .input = input};
    output->block_size = command->codec != CODEC_NONE ? COMPRESSED_BLOCK
                         : command->job.split_ns      ? PIECE_BLOCK
                                                      : 0;
    if (command->codec != CODEC_NONE && !(output->compressor = compressor_new(command->codec)))
        return fail(output, ENOMEM);
    return open_piece(output, 0);
}

static bool has_block(cli_output *output, cli_piece *piece) {
    return piece->block || (piece->block = malloc(output->block_size)) || fail(output, ENOMEM);
}

static bool send_block(cli_output *output, cli_piece *piece) {
    int error = 0;
    if (output->compressor)
        error = compressor_submit(output->compressor, piece->fd, &piece->block, piece->filled);
    else if (!write_all(piece->fd, piece->block, piece->filled, AT_CURRENT_OFFSET))
        error = errno;
    piece->filled = 0;
    piece->has_data = true;
    return !error || fail(output, error);
}

bool output_write(void *context, unsigned index, const void *data, size_t size) {
    cli_output *output = context;
    cli_piece *piece = &output->pieces[index];
    output->bytes += size;
    if (!piece->is_open && !open_piece(output, index))
        return false;
    if (output->is_terminal)
        clear_status();
    if (output->block_size == 0)
        return write_all(piece->fd, data, size, AT_CURRENT_OFFSET) || fail(output, errno);
    for (size_t done = 0, part; done < size; done += part) {
        if (!has_block(output, piece))
            return false;
        part = output->block_size - piece->filled;
        part = part < size - done ? part : size - done;
        memcpy(piece->block + piece->filled, (const uint8_t *)data + done, part);
        piece->filled += part;
        if (piece->filled == output->block_size && !send_block(output, piece))
            return false;
    }
    return true;
}

bool output_close(cli_output *output, unsigned pieces, bool is_wanted) {
    /* What a failed job wrote to standard output is whole packets, so it is completed too. */
    bool completes = is_wanted || (!output->command->output && output->bytes > 0);
    for (unsigned i = 0; completes && i < pieces && !output->has_failed; i++) {
        cli_piece *piece = &output->pieces[i];
        /* Even nothing must be compressed, for gzip and zstd to accept the file. */
        if ((piece->is_open || open_piece(output, i)) && output->block_size &&
            (piece->filled > 0 || !piece->has_data) && has_block(output, piece))
            send_block(output, piece);
    }
    int error = output->compressor ? compressor_finish(output->compressor) : 0;
    if (error)
        fail(output, error);
    for (unsigned i = 0; i < NORMCLOCK_MAX_PIECES; i++)
        free(output->pieces[i].block);
    if (!output->command->output && close(STDOUT_FILENO) != 0 && errno != EINTR)
        fail(output, errno);
    if (is_wanted && !output->has_failed)
        return files_commit();
    files_discard();
    return false;
}
