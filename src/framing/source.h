/* Turns the caller's input into the bytes of a trace, undoing gzip and zstd files. */
#pragma once

#include "base/arena.h"

/* The piece of input that the caller has just pushed. */
typedef struct {
    nc_bytes bytes;
    uint64_t offset;
    bool is_last; /* The input ends right after it. */
} nc_chunk;

typedef enum {
    NC_SOURCE_START,
    NC_SOURCE_PLAIN,
    NC_SOURCE_GZIP,
    NC_SOURCE_ZSTD,
    NC_SOURCE_BETWEEN_MEMBERS,
    NC_SOURCE_SEEKING_MEMBER
} nc_source_state;

typedef struct nc_source nc_source;

/* A decoder points into its own memory, so it cannot be copied to another address. Two sources
 * that read the same file at different places therefore take turns in one. */
typedef struct {
    uint8_t *memory;
    size_t size, window_limit;
    nc_source *owner;
} nc_decoder;

struct nc_source {
    nc_decoder *decoder;
    nc_faults *faults;
    uint8_t *buffer, *parked;
    size_t parked_size;
    bool always_copies;

    nc_source_state state;
    uint64_t position; /* Of the next byte of input. */
    uint8_t magic[4];  /* Taken from the input to tell its format, and not yet decoded. */
    size_t magic_size;
    size_t zstd_wants;
    bool has_more_output, failed;
    const char *complaint;
};

typedef enum {
    NC_SOURCE_BYTES,
    NC_SOURCE_HUNGRY,
    NC_SOURCE_END,
    NC_SOURCE_CUT,     /* The end, inside a member. */
    NC_SOURCE_DAMAGED, /* See `complaint`. Reading on seeks the next member. */
} nc_source_result;

size_t nc_decoder_size(size_t window_limit);
void nc_decoder_init(nc_decoder *decoder, nc_arena *arena, size_t window_limit);

enum { NC_SOURCE_BUFFER = 256 * 1024 };

/* A source that always copies can read on after the chunk has gone. */
void nc_source_init(nc_source *source, nc_arena *arena, nc_decoder *decoder, bool always_copies);
void nc_source_rewind(nc_source *source);

/* Makes `fork` go on from where `source` is, with these bytes of it unread. */
void nc_source_fork(nc_source *fork, nc_source *source, nc_bytes *unread);

/* The bytes are valid until the next call. They may be the chunk's own. */
nc_source_result nc_source_read(nc_source *source, const nc_chunk *chunk, nc_bytes *bytes);

bool nc_source_lends_chunk(const nc_source *source, nc_bytes bytes);

/* Gives back bytes that were the chunk's own, to be pushed again. */
void nc_source_unread(nc_source *source, nc_bytes *unread);
