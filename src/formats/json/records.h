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

enum { NC_MOST_OPEN_SLICES = 4096 }; /* Of a thread's begins. */

#define NC_TIMELESS INT64_MIN
#define NC_ENDLESS INT64_MAX

/* What only some records have, before their bodies. */
typedef struct {
    int64_t thread_us;       /* The thread's CPU time at a slice's end, or NC_TIMELESS. */
    uint32_t name, category; /* Hashes, of a begin or an end; 0 for none. */
} nc_json_extra;

/* Its body follows it. */
typedef struct __attribute__((may_alias)) {
    int64_t time;
    uint32_t size;
    uint32_t track;
    union {
        int64_t rank; /* Among the records of its time: mostly its offset in the text. */
        int64_t end;  /* If it `lasts`. Those come first: the longer, and then the outer. */
    };
    uint32_t body_size;
    uint16_t depth;
    uint8_t kind;
    bool lasts : 1, has_extra : 1;
} nc_json_record;

NC_INLINE void nc_end_record_at(nc_json_record *record, int64_t end) {
    record->lasts = end > record->time;
    if (record->lasts)
        record->end = end;
}

typedef struct {
    nc_sorter by_time, by_rank;
    const nc_json_record *ahead; /* The first of the next time. */
    nc_blob kept;                /* The one that was given last. */
    int64_t time;                /* Of that one. */
    bool is_in_tie;
} nc_json_records;

void nc_json_records_init(nc_json_records *records, nc_arena *arena, nc_spill *spill);

/* `extra` may be NULL. NC_RECORD_SLACK bytes are read of any body. */
void nc_add_json_record(nc_json_records *records, const nc_json_record *record,
                        const nc_json_extra *extra, nc_bytes body);

/* Nothing can be added afterwards. */
void nc_rewind_json_records(nc_json_records *records);

/* NULL after the last, and the memory is then given back. It stays until the next call. */
const nc_json_record *nc_next_json_record(nc_json_records *records);

NC_INLINE nc_json_extra nc_extra_of(const nc_json_record *record) {
    nc_json_extra extra = {NC_TIMELESS, 0, 0};
    if (record->has_extra)
        memcpy(&extra, record + 1, sizeof extra);
    return extra;
}

/* This can be done once. */
void nc_put_json_body(const nc_json_records *records, const nc_json_record *record, nc_buffer *out);
