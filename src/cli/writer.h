/* Writes to files behind the main thread's back, in order. The first bytes are written at once, so
 * a small job starts no thread. Calls return 0, or the errno of the first write that has failed. */
#pragma once

#include <sys/types.h>

#include "normclock.h"

enum { WRITER_BLOCKS = 4, WRITER_BLOCK = 512 * 1024, WRITER_BYTES = WRITER_BLOCKS * WRITER_BLOCK };

typedef struct cli_writer cli_writer;

typedef struct {
    normclock_task task;
    cli_writer *writer;
    uint8_t *data;
    size_t size;
    int fd, error;
    off_t offset;
} cli_write;

struct cli_writer {
    normclock_helpers helpers;
    uint8_t *memory;
    cli_write blocks[WRITER_BLOCKS];
    uint64_t started, finished; /* Blocks so far. The next to be started is being filled. */
    uint64_t bytes;
    int error;
    bool has_stopped; /* The tasks' own. */
};

void writer_open(cli_writer *writer, normclock_helpers helpers);

/* The offset may be AT_CURRENT_OFFSET. Standard output gets the data in one write, so that it
 * holds whole packets even after a signal. */
int writer_put(cli_writer *writer, int fd, const void *data, size_t size, off_t offset);

/* Waits for what has been put into this range of a file. */
int writer_await(cli_writer *writer, off_t offset, size_t size);

/* Waits for all that has been put. */
int writer_flush(cli_writer *writer);

/* The same, and frees the blocks. */
int writer_close(cli_writer *writer);
