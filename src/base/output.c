#include "base/output.h"

enum { WORTH_A_WRITE = 16 * 1024 };

void nc_buffer_init(nc_buffer *buffer, nc_arena *arena, size_t size) {
    uint8_t *start = nc_reserve(arena, size);
    *buffer = (nc_buffer){start, start, start + size, arena->faults};
}

void nc_buffer_overflow(const nc_buffer *buffer) {
    nc_fail_limit(buffer->faults, (uint64_t)(buffer->end - buffer->start),
                  "bytes of output for one packet");
}

void nc_output_init(nc_output *output, nc_arena *arena, size_t size,
                    const normclock_options *options) {
    *output = (nc_output){.pieces = 1, .write = options->write, .context = options->context};
    nc_buffer_init(&output->buffer, arena, size);
    output->committed = output->buffer.start;
}

static void deliver(nc_output *output, nc_bytes bytes) {
    if (bytes.size == 0 || output->muted ||
        output->write(output->context, output->piece, bytes.data, bytes.size))
        return;
    output->muted = true;
    nc_fail(output->buffer.faults, NORMCLOCK_WRITE_FAILED, "the output could not be written");
}

static void deliver_committed(nc_output *output) {
    nc_bytes committed = nc_between(output->buffer.start, output->committed);
    output->committed = nc_buffer_emptied(&output->buffer)->start;
    deliver(output, committed);
}

void nc_output_settle(nc_output *output) {
    nc_bytes borrowed = output->borrowed;
    output->borrowed.size = 0;
    output->buffer.at = output->committed;
    if (borrowed.size >= WORTH_A_WRITE) {
        deliver_committed(output);
        deliver(output, borrowed);
    } else if (borrowed.size > 0) {
        nc_put(&output->buffer, borrowed);
        nc_output_commit(output);
    }
}

void nc_output_flush(nc_output *output) {
    nc_output_settle(output);
    deliver_committed(output);
}

void nc_output_select(nc_output *output, unsigned piece) {
    if (piece == output->piece)
        return;
    nc_output_flush(output);
    output->piece = piece;
}

void nc_output_borrow(nc_output *output, nc_bytes bytes) {
    if (output->borrowed.size > 0 && nc_end(output->borrowed) == bytes.data) {
        output->borrowed.size += bytes.size;
        return;
    }
    nc_output_settle(output);
    output->borrowed = bytes;
}
