#include "cli/scratch.h"

#include <errno.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "cli/io.h"
#include "cli/messages.h"
#include "cli/signals.h"

const char *scratch_folder(void) {
    const char *folder = getenv("TMPDIR");
    return folder && *folder ? folder : "/var/tmp";
}

int scratch_open_file(void) {
    char path[PATH_MAX];
    (void)snprintf(path, sizeof path, "%s/normclock-XXXXXX", scratch_folder());
    block_signals();
    int fd = mkstemp(path);
    if (fd >= 0)
        unlink(path);
    unblock_signals();
    return fd;
}

void scratch_complain(int error) {
    say("a temporary file in %s: %s; set TMPDIR to a folder with room", scratch_folder(),
        strerror(error));
}

static bool fail(cli_scratch *scratch, int error) {
    if (!scratch->has_failed)
        scratch_complain(error);
    scratch->has_failed = true;
    return false;
}

bool scratch_write(void *context, uint64_t offset, const void *data, size_t size) {
    cli_scratch *scratch = context;
    if (scratch->fd < 0)
        scratch->fd = scratch_open_file();
    int error = scratch->fd < 0
                    ? errno
                    : writer_put(&scratch->writer, scratch->fd, data, size, (off_t)offset);
    return !error || fail(scratch, error);
}

static bool read_scratch(void *context, uint64_t offset, void *data, size_t size) {
    cli_scratch *scratch = context;
    int error = writer_await(&scratch->writer, (off_t)offset, size);
    if (error)
        return fail(scratch, error);
    for (size_t done = 0; done < size;) {
        ssize_t got =
            read_some(scratch->fd, (char *)data + done, size - done, (off_t)(offset + done));
        if (got <= 0)
            return fail(scratch, got < 0 ? errno : EIO);
        done += (size_t)got;
    }
    return true;
}

normclock_scratch scratch_offer(cli_scratch *scratch, normclock_helpers helpers) {
    *scratch = (cli_scratch){.fd = -1};
    writer_open(&scratch->writer, helpers);
    return (normclock_scratch){scratch_write, read_scratch, scratch};
}

bool scratch_flush(cli_scratch *scratch) {
    int error = writer_flush(&scratch->writer);
    return (!error || fail(scratch, error)) && !scratch->has_failed;
}

void scratch_close(cli_scratch *scratch) {
    writer_close(&scratch->writer);
    if (scratch->fd >= 0)
        close(scratch->fd);
}
