/* Ties a JSON trace's times to the wall clock, by what its producer has written. */
#pragma once

#include "clock/reading.h"
#include "formats/json/scan.h"
#include "formats/packets.h"

/* Where the tie comes from. A later one is more exact, and wins. */
typedef enum {
    NC_NO_ANCHOR,
    NC_START_OF_RECORDING,
    NC_DATE_OF_ZERO,
    NC_TIME_OF_ZERO
} nc_json_anchor_kind;

typedef struct {
    nc_json_anchor_kind kind;
    int64_t wall_time;
    bool is_monotonic; /* The times are on that clock. */
    bool has_start;
    int64_t start;         /* Of the recording, if an event marks it. */
    nc_span times;         /* At which events begin. */
    int64_t unix_majority; /* Of those times: how many more can only be Unix times than can not. */
} nc_json_anchor;

#define NC_NO_JSON_ANCHOR ((nc_json_anchor){.times = NC_EMPTY_SPAN})

NC_INLINE void nc_see_json_time(nc_json_anchor *anchor, int64_t time) {
    nc_span_add(&anchor->times, time);
    anchor->unix_majority += time >= NC_EARLIEST_UNIX_TIME ? 1 : -1;
}

/* Looks at a top-level member. */
void nc_seek_anchor(nc_json_anchor *anchor, nc_json_scanner *scanner, nc_bytes key,
                    const nc_json_value *value);

/* The time of the snapshot, and of whatever has none. */
NC_INLINE int64_t nc_first_json_time(const nc_json_anchor *anchor) {
    return nc_span_is_empty(anchor->times) ? 0 : NC_MAX(anchor->times.first, 0);
}

/* Times before zero are on a clock of this sequence. */
void nc_put_json_snapshot(const nc_json_anchor *anchor, nc_packets *packets,
                          nc_out_sequence *sequence);

enum { NC_EARLY_CLOCK = NC_FIRST_SEQUENCE_CLOCK };

/* What that clock reads. It starts at 1, since 0 may mean no time at all. */
NC_INLINE int64_t nc_early_time(const nc_json_anchor *anchor, int64_t time) {
    return time + nc_subtract_saturating(1, anchor->times.first);
}
