/* What the converter remembers. It is private to this folder, and is in a header only so that the
 * questions in clocks.h can be inlined. */
#pragma once

#include "base/map.h"
#include "clock/reading.h"

/* All that a conversion needs: add `offset` to times from `low` up to `low + width`. */
typedef struct {
    int64_t low;
    uint64_t width;
    int64_t offset;
    int64_t unit;
    int64_t total;  /* The running total of a delta clock; always 0 for any other. */
    int64_t keep;   /* All ones for a delta clock, so that no branch tells the two apart. */
    uint32_t epoch; /* The range holds while this is the graph's epoch. */
} nc_cached_path;

typedef struct {
    nc_cached_path cached;
    uint32_t gap; /* The total holds while this is the graph's count of gaps. */
    nc_clock_key key;
    uint32_t mark;
    uint32_t first_membership;
    uint32_t next, link; /* The next clock on the path, and the series that leads there. */
    uint8_t from_column, to_column;
    uint8_t distance;
    bool defined;      /* A snapshot has listed it. */
    bool stepped_back; /* It can no longer be a source. */
    bool carries;      /* Another clock's path has run through it. */
} nc_clock;

typedef struct {
    uint32_t first_row;
    uint64_t position;
} nc_restart;

typedef struct {
    NC_ARRAY(int64_t) rows;        /* `width` readings for each snapshot, in nanoseconds. */
    NC_ARRAY(nc_restart) restarts; /* Where it began afresh. */
    uint32_t first_member, width;
    uint32_t row_count, last_used;
    uint32_t nearest; /* The member that was last offered to the others as a way to the target. */
    uint8_t nearest_distance;
    bool assumed;    /* No snapshot says so: any real series is preferred. */
    bool shared;     /* The cached path of a clock outside it uses its last row. */
    bool was_shared; /* Such a path may use any of its rows. */
} nc_series;

typedef struct {
    uint32_t clock, series, next_of_clock;
} nc_membership;

typedef struct {
    nc_arena *arena;
    NC_TABLE(nc_clock) clocks;
    NC_ARRAY(nc_series) series;
    NC_ARRAY(nc_membership) members;
    nc_map series_by_members;
    NC_ARRAY(uint32_t) queue;
    uint32_t target;
    uint32_t last_series; /* Of the last snapshot, or NC_NONE. */
    uint32_t epoch, gap, mark;
    bool routes_stale;
    uint64_t snapshots, snapshot_limit;
    uint64_t work, work_allowed;
    uint64_t position;
} nc_clocks;

NC_INLINE uint32_t nc_series_rows(const nc_series *series) {
    return series->row_count;
}

NC_INLINE int64_t nc_series_reading(const nc_series *series, uint32_t row, uint32_t column) {
    return series->rows.at[(size_t)row * series->width + column];
}

NC_INLINE uint32_t nc_series_member(const nc_clocks *clocks, const nc_series *series,
                                    uint32_t column) {
    return clocks->members.at[series->first_member + column].clock;
}
