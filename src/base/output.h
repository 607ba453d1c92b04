/* A buffer in front of the caller's write callback. Only committed bytes ever leave it, so the
 * caller sees whole packets or whole lines even when the job fails halfway through one. */
#pragma once

#include "base/arena.h"

typedef struct {
    uint8_t *start, *at, *end;
    nc_faults *faults;
} nc_buffer;

typedef struct {
    nc_buffer buffer;
    uint8_t *committed;
    nc_bytes borrowed; /* Input that follows the committed bytes and needs no change. */
    unsigned piece, pieces;
    bool muted;
    normclock_write *write;
    void *context;
} nc_output;

enum { NC_OUTPUT_BATCH = 128 * 1024 };

void nc_buffer_init(nc_buffer *buffer, nc_arena *arena, size_t size);
_Noreturn void nc_buffer_overflow(const nc_buffer *buffer);

/* Where the next `size` bytes go. The caller moves `at`. */
NC_INLINE uint8_t *nc_buffer_room(nc_buffer *buffer, size_t size) {
    if (NC_UNLIKELY(size > (size_t)(buffer->end - buffer->at)))
        nc_buffer_overflow(buffer);
    return buffer->at;
}

NC_INLINE void nc_put(nc_buffer *buffer, nc_bytes bytes) {
    memcpy(nc_buffer_room(buffer, bytes.size), bytes.data, bytes.size);
    buffer->at += bytes.size;
}

NC_INLINE void nc_put_byte(nc_buffer *buffer, uint8_t byte) {
    *nc_buffer_room(buffer, 1) = byte;
    buffer->at++;
}

NC_INLINE nc_bytes nc_buffer_bytes(const nc_buffer *buffer) {
    return nc_between(buffer->start, buffer->at);
}

NC_INLINE nc_buffer *nc_buffer_emptied(nc_buffer *buffer) {
    buffer->at = buffer->start;
    return buffer;
}

void nc_output_init(nc_output *output, nc_arena *arena, size_t size,
                    const normclock_options *options);

/* Must be called before borrowed bytes go away, and drops whatever is not committed. */
void nc_output_settle(nc_output *output);

void nc_output_flush(nc_output *output);
void nc_output_select(nc_output *output, unsigned piece);

/* Passes on input as it is. A long run of it is handed to the caller without a copy. */
void nc_output_borrow(nc_output *output, nc_bytes bytes);

NC_INLINE nc_buffer *nc_output_begin(nc_output *output) {
    if (NC_UNLIKELY(output->borrowed.size))
        nc_output_settle(output);
    return &output->buffer;
}

NC_INLINE void nc_output_commit(nc_output *output) {
    output->committed = output->buffer.at;
    if (NC_UNLIKELY(output->committed - output->buffer.start >= NC_OUTPUT_BATCH))
        nc_output_flush(output);
}
