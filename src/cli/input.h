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
    const struct stat *files; /* If it stands for several inputs: all of them. */
    size_t file_count;
    bool can_seek, owns_fd;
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
bool input_open_part(cli_input *input, const char *name, int fd, uint64_t origin, uint64_t size);
bool input_read(cli_input *input, uint64_t position, uint64_t keep_from, const uint8_t **data,
                size_t *size);
void input_close(cli_input *input);

/* So much of a pipe's start can be read again with no spool. */
enum { INPUT_HEAD = 256 * 1024 };

/* Whether it is, or stands for, this file. */
bool input_is_file(const cli_input *input, const struct stat *file);

bool is_same_file(const struct stat *a, const struct stat *b);

/* Whether a read at this position would return within the time. */
bool input_is_ready(const cli_input *input, uint64_t position, int milliseconds);
