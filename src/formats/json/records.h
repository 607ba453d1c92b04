/* Events on their way from the text to packets, and their sorting by time and then by rank. */
#pragma once

#include "base/output.h"
#include "base/sorter.h"

typedef enum {
    NC_BEGIN_RECORD, /* These two are paired, and become a slice. */
    NC_END_RECORD,
    NC_SLICE_RECORD,
    NC_INSTANT_RECORD, /* Among a thread's slices. */
    NC_FLOW_RECORD,    /* Likewise. */
    NC_EVENT_RECORD,   /* Its body lacks only its track. */
    NC_PROFILE_RECORD, /* The same, for its thread's own sequence. */
    NC_PACKET_RECORD,  /* Its body is a packet's. */
} nc_json_record_kind;

#define NC_TIMELESS INT64_MIN
#define NC_ENDLESS INT64_MAX

/* Its body follows it. */
typedef struct __attribute__((may_alias)) {
    int64_t time;
    uint32_t size;
    uint32_t track;
    int64_t rank;
    union {
        int64_t end; /* A slice's. */
        struct {
            uint32_t name, category; /* Hashes, of a begin or an end; 0 for none. */
        };
    };
    int64_t thread_us; /* The thread's CPU time at a slice's end, or NC_TIMELESS. */
    uint32_t body_size;
    uint32_t kind;
} nc_json_record;

/* Longer slices come first, and of equal ones the outer. Any other record's rank is its offset. */
NC_INLINE int64_t nc_rank_of_slice(const nc_json_record *slice, uint32_t depth) {
    const int64_t depths = 1 << 12, longest = INT64_MAX / depths;
    const int64_t duration = nc_subtract_saturating(slice->end, slice->time);
    return NC_MIN(depth, depths - 1) - NC_MIN(duration, longest) * depths;
}

typedef struct {
    nc_sorter by_time, by_rank;
    const nc_json_record *ahead; /* The first of the next time. */
    nc_blob first;               /* The first of this time. */
    bool is_in_tie;
} nc_json_records;

void nc_json_records_init(nc_json_records *records, nc_arena *arena, nc_spill *spill);
void nc_add_json_record(nc_json_records *records, nc_json_record *record, nc_bytes body);

/* Nothing can be added afterwards. */
void nc_rewind_json_records(nc_json_records *records);

/* NULL after the last, and the memory is then given back. It stays until the next call. */
const nc_json_record *nc_next_json_record(nc_json_records *records);

/* This can be done once. */
void nc_put_json_body(const nc_json_records *records, const nc_json_record *record, nc_buffer *out);
