/* The input, readable from any offset that the library may still ask for. A file is read again;
 * a pipe is spooled, but only while the library says that it may come back. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/stat.h>

typedef struct {
    const char *name;
    int fd;
    struct stat file;
    bool can_seek;
    uint64_t origin; /* Where a file's descriptor stood at the start. */
    uint64_t end;    /* UINT64_MAX until it has been seen. */

    uint8_t *buffer; /* The latest bytes read. */
    uint64_t buffer_offset;
    size_t buffered;
    size_t read_size; /* Its user may set this, up to NORMCLOCK_LARGEST_PUSH_SIZE. */

    int spool; /* A pipe's bytes from `spool_start` up to the buffer's. */
    uint64_t spool_start, spool_freed;
    uint8_t *replay;
} cli_input;

/* These say what went wrong themselves. */
bool input_open(cli_input *input, const char *path);
bool input_read(cli_input *input, uint64_t position, uint64_t keep_from, const uint8_t **data,
                size_t *size);
void input_close(cli_input *input);

/* Whether a read at this position would return within the time. */
bool input_is_ready(const cli_input *input, uint64_t position, int milliseconds);
