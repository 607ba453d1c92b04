/* Unlinked files in $TMPDIR: for a pipe's spool, and for what the library puts by. */
#pragma once

#include "cli/writer.h"

const char *scratch_folder(void);

/* A descriptor, or -1 with errno set. */
int scratch_open_file(void);

/* Its file is made at the first write. A failure is reported when it is seen. */
typedef struct {
    int fd;
    cli_writer writer;
    bool has_failed;
} cli_scratch;

normclock_scratch scratch_offer(cli_scratch *scratch, normclock_helpers helpers);

/* False if any write has failed. */
bool scratch_close(cli_scratch *scratch);
