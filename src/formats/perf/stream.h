/* Divides bytes into records, undoes their compression, and finds its way again after damage. */
#pragma once

#include "formats/perf/features.h"

/* Bytes that follow a record, outside its size. */
typedef enum { NC_UNREAD_PAYLOAD, NC_FRESH_ETM, NC_PLAIN_ETM, NC_COMPRESSED_ETM } nc_payload_kind;

typedef struct nc_perf_stream {
    nc_profile *profile;
    nc_blob *features; /* Where a pipe's are kept, by their numbers. */
    uint64_t offset;   /* In the input, of the first byte that is not used yet. */
    nc_blob held;      /* Those bytes, if they came in an earlier call. */
    bool is_searching;
    bool heeds_rounds, is_paused; /* The second is set at a round's end, for the caller to clear. */

    uint64_t payload_left;
    nc_payload_kind payload;

    /* The compressed records are one zstd stream, of more records. */
    bool is_inner;
    struct nc_perf_stream *inner;
    struct ZSTD_DCtx_s *zstd;
    uint8_t *expanded;
    bool is_between_frames;
} nc_perf_stream;

/* Returns how many of the bytes it has taken: all, unless it pauses or fails. */
size_t nc_take_perf_records(nc_perf_stream *stream, nc_bytes bytes);

/* Whether a record is cut short. That is damage instead, unless the input itself ends there. */
bool nc_end_perf_records(nc_perf_stream *stream, bool is_cut);
