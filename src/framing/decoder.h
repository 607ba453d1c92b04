/* Undoes one layer of compression: gzip members and zstd frames, in any order. Anything else comes
 * through as it is. */
#pragma once

#include "base/arena.h"

/* The room that every step of decoding is given for its output. */
enum { NC_DECODED_BYTES = 256 * 1024 };

typedef enum {
    NC_FLOW_BYTES,
    NC_FLOW_HUNGRY,
    NC_FLOW_ENDED,
    NC_FLOW_CUT,     /* The end, inside a member. */
    NC_FLOW_DAMAGED, /* Reading on seeks the next member. */
} nc_flow;

typedef enum {
    NC_SOUND,
    NC_CORRUPT_GZIP,
    NC_CORRUPT_ZSTD,
    NC_STRAY_BYTES,
    NC_WINDOW_TOO_LARGE
} nc_flaw;

typedef enum {
    NC_DECODER_START,
    NC_DECODER_PLAIN,
    NC_DECODER_GZIP,
    NC_DECODER_ZSTD,
    NC_DECODER_BETWEEN_MEMBERS,
    NC_DECODER_SEEKING_MEMBER
} nc_decoder_state;

typedef struct {
    bool meets_breaks; /* Its input is another decoder's output, or is being salvaged. */
    void *memory;      /* The library's own state, which points into itself. */
    size_t size, window_limit;

    nc_decoder_state state;
    uint8_t magic[4]; /* Taken from the input to tell its format, and not yet decoded. */
    size_t magic_size;
    struct nc_inflater *gzip;
    struct ZSTD_DCtx_s *zstd;
    size_t zstd_wants;
    bool has_more_output;
    nc_flaw flaw; /* Set from a failure until the decoder is told to skip it. */
} nc_decoder;

size_t nc_decoder_size(size_t window_limit);
void nc_decoder_init(nc_decoder *decoder, nc_arena *arena, size_t window_limit, bool meets_breaks);
void nc_decoder_rewind(nc_decoder *decoder);

/* Takes from `input`, after which there is no more if `is_all`. A step may make no bytes. */
nc_flow nc_decoder_step(nc_decoder *decoder, nc_bytes *input, bool is_all, uint8_t *to,
                        size_t *size);

/* Gives up the member at hand, after a flaw or a break in the input. */
void nc_decoder_skip(nc_decoder *decoder);

/* Whether the latest output is from a member that has not passed its checksum. */
bool nc_decoder_is_unchecked(const nc_decoder *decoder);

NC_INLINE bool nc_decoder_is_idle(const nc_decoder *decoder) {
    return decoder->state == NC_DECODER_PLAIN && decoder->magic_size == 0;
}

const char *nc_describe_flaw(nc_flaw flaw);
