/* Undoes a file's layers of compression. Under salvage, a member's bytes are held back until it has
 * passed its checksum. */
#pragma once

#include "framing/decoder.h"

enum { NC_MOST_LAYERS = 3 };

/* The piece of input that the caller has just pushed. */
typedef struct {
    nc_bytes bytes;
    uint64_t offset;
    bool is_last; /* The input ends right after it. */
} nc_chunk;

NC_INLINE nc_bytes nc_chunk_from(const nc_chunk *chunk, uint64_t position) {
    uint64_t taken = position - chunk->offset;
    return taken < chunk->bytes.size ? nc_after(chunk->bytes, (size_t)taken) : NC_NO_BYTES;
}

NC_INLINE bool nc_chunk_ends_input(const nc_chunk *chunk, uint64_t position) {
    return chunk->is_last && position == chunk->offset + chunk->bytes.size;
}

/* What one read gave. */
typedef struct {
    nc_flow flow;
    size_t size; /* Of the bytes, or of those that were dropped for the damage. */
    nc_flaw flaw;
    bool is_unverified; /* Bytes from before the damage were too many to hold back. */
} nc_yield;

typedef struct {
    nc_decoder decoder;
    uint8_t *input_buffer;
    nc_bytes input;
    nc_flow input_flow; /* NC_FLOW_BYTES until its input has ended. */

    uint8_t *held;
    size_t held_size, released;
    bool is_releasing, has_given_up_holding;
} nc_layer;

typedef struct {
    nc_layer layers[NC_MOST_LAYERS]; /* Outermost first. */
    size_t hold_limit;               /* 0 if nothing is held back. */
    uint64_t position;               /* Of the next byte of input. */
} nc_unpacker;

NC_INLINE size_t nc_window_limit(size_t packet_limit) {
    return packet_limit / 2;
}

size_t nc_unpacker_size(const normclock_options *options);
void nc_unpacker_init(nc_unpacker *unpacker, nc_arena *arena, const normclock_options *options);
void nc_unpacker_rewind(nc_unpacker *unpacker);

/* Just after a rewind: the input is not compressed, and has been read up to here. */
void nc_unpacker_pass_from(nc_unpacker *unpacker, uint64_t position);

/* Whether the input has turned out not to be compressed, and nothing of it is left inside. */
bool nc_unpacker_is_idle(const nc_unpacker *unpacker);

/* `to` has room for NC_DECODED_BYTES. An end is given again at every later call. */
nc_yield nc_unpack(nc_unpacker *unpacker, const nc_chunk *chunk, uint8_t *to);
