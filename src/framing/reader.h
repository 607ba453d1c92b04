/* Makes whole packets out of chunks of input, containers expanded.
 *
 * A frame stays the current one until it is consumed, so a reader can be left and resumed at any
 * packet. Only a packet that straddles two chunks is copied. */
#pragma once

#include "framing/container.h"
#include "framing/source.h"

typedef struct {
    nc_bytes bytes; /* With its tag and length. */
    uint64_t offset;
    bool is_packet;  /* Else it is empty, or another field of the Trace message. */
    bool is_lasting; /* The bytes are the chunk's own, and stay until the push returns. */
    nc_packet packet;
} nc_frame;

typedef struct {
    nc_source source;
    nc_expander *expander;
    nc_faults *faults;
    size_t packet_limit;
    bool salvage;

    /* The unread bytes, in order. */
    nc_bytes contained, carried, fresh;
    nc_bytes nothing;
    uint8_t *container_buffer, *carry_buffer;

    uint64_t offset; /* In the trace, of the first byte that is carried or fresh. */
    uint64_t container_offset;
    nc_yield ending; /* NC_FLOW_BYTES while more may follow without a break. */
    bool is_identified, seems_foreign, has_sequence_ids;
    bool is_searching;
    uint64_t zeros; /* How many lie just before `offset`, where a packet could have begun. */
} nc_reader;

typedef enum {
    NC_READ_FRAME,
    NC_READ_GAP, /* Salvage skipped damage, which may stand for any number of packets. */
    NC_READ_HUNGRY,
    NC_READ_END /* Or an error, which is in `faults`. */
} nc_read;

size_t nc_reader_size(size_t packet_limit);
void nc_reader_init(nc_reader *reader, nc_arena *arena, nc_input *input, nc_expander *expander,
                    const normclock_options *options, bool is_scout);
void nc_reader_rewind(nc_reader *reader);

/* Makes `fork` go on from the reader's current frame, and report to its own `faults`. */
void nc_reader_fork(nc_reader *fork, nc_reader *reader);

nc_read nc_reader_peek(nc_reader *reader, const nc_chunk *chunk, nc_frame *frame);

NC_INLINE nc_bytes *nc_reader_unread(nc_reader *reader) {
    return reader->contained.size ? &reader->contained
           : reader->carried.size ? &reader->carried
                                  : &reader->fresh;
}

/* The bytes at hand from the current frame on, for a caller that knows packets when it sees them.
 * None under salvage, where to look like a packet is not enough. */
NC_INLINE const nc_bytes *nc_reader_view(nc_reader *reader) {
    return reader->salvage ? &reader->nothing : nc_reader_unread(reader);
}

NC_INLINE uint64_t nc_reader_offset(const nc_reader *reader) {
    return reader->contained.size ? reader->container_offset : reader->offset;
}

NC_INLINE void nc_reader_consume(nc_reader *reader, size_t size) {
    nc_bytes *view = nc_reader_unread(reader);
    reader->offset += view == &reader->contained ? 0 : size;
    *view = nc_after(*view, size);
}

/* Lets go of the chunk. What was not consumed of it will be asked for again. */
void nc_reader_leave(nc_reader *reader);
