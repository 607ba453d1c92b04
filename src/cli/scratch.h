/* Unlinked files in $TMPDIR: for a pipe's spool, and for what the library puts by. */
#pragma once

#include "cli/writer.h"

const char *scratch_folder(void);

/* A descriptor, or -1 with errno set. */
int scratch_open_file(void);

void scratch_complain(int error);

/* Its file is made at the first write. A failure is reported when it is seen. */
typedef struct {
    int fd;
    cli_writer writer;
    bool has_failed;
} cli_scratch;

normclock_scratch scratch_offer(cli_scratch *scratch, normclock_helpers helpers);

/* Its callback; the context is the cli_scratch. */
bool scratch_write(void *context, uint64_t offset, const void *data, size_t size);

/* False if any read or write has failed. */
bool scratch_flush(cli_scratch *scratch);

void scratch_close(cli_scratch *scratch);
