/* The clock converter: snapshots in, times on one target clock out. It knows nothing of bytes.
 *
 * Snapshots that list the same clocks form a series, which links each pair of them. Every clock
 * keeps its first link on the best path to the target, and the offset of the whole path over the
 * range of times last asked for. So a conversion is usually one comparison and one addition,
 * however many clocks there are. */
#pragma once

#include "base/map.h"
#include "clock/reading.h"

enum { NC_MAX_LINKS = 4, NC_UNREACHABLE = NC_MAX_LINKS + 1 };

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
    uint32_t nearest; /* The member that was last offered to the others as a way to the target. */
    uint8_t nearest_distance;
    bool assumed; /* No snapshot says so: any real series is preferred. */
    bool shared;  /* The cached path of a clock outside it uses it. */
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
    uint32_t epoch, gap, mark;
    bool routes_stale;
    uint64_t snapshots, snapshot_limit;
    uint64_t work, work_allowed;
    uint64_t position; /* Orders restarts: conversions use the stretch of a series that has this. */
} nc_clocks;

typedef enum {
    NC_SNAPSHOT_ADDED,
    NC_SNAPSHOT_RESTARTED,
    NC_SNAPSHOT_STEPPED_BACK,
    NC_SNAPSHOT_TARGET_STEPPED_BACK,
    /* The rest are invalid, and change nothing. */
    NC_SNAPSHOT_GLOBAL_DELTA,
    NC_SNAPSHOT_CHANGED_UNIT,
    NC_SNAPSHOT_DUPLICATE,
    NC_SNAPSHOT_SCALED_TRACE_CLOCK,
    NC_SNAPSHOT_OVERFLOW,
    NC_SNAPSHOT_NO_SEQUENCE,
    NC_SNAPSHOT_MALFORMED,
} nc_verdict;

typedef struct {
    nc_verdict verdict;
    uint32_t clock; /* The id of the clock that the verdict is about. */
} nc_addition;

NC_INLINE bool nc_is_invalid(nc_addition addition) {
    return addition.verdict >= NC_SNAPSHOT_GLOBAL_DELTA;
}

void nc_clocks_init(nc_clocks *clocks, nc_arena *arena, uint64_t snapshot_limit,
                    nc_clock_key target);
void nc_clocks_copy(nc_clocks *copy, const nc_clocks *clocks);
void nc_clocks_set_target(nc_clocks *clocks, nc_clock_key target);

/* NC_NONE if nothing has mentioned the clock. */
NC_INLINE uint32_t nc_clocks_find(const nc_clocks *clocks, nc_clock_key key) {
    return nc_map_find(&clocks->clocks.keys, (uint64_t)key.sequence << 32 | key.id, key.machine);
}

/* When the trace clock steps back, on any machine, the series begins afresh. */
nc_addition nc_clocks_add(nc_clocks *clocks, const nc_reading *readings, size_t count,
                          uint32_t trace_clock);

/* Takes two clocks to read the same, until a snapshot says otherwise. */
void nc_clocks_assume_equal(nc_clocks *clocks, nc_clock_key a, nc_clock_key b);

/* Packets went missing: no delta clock's total holds until its next snapshot. */
void nc_clocks_note_gap(nc_clocks *clocks);

/* The number of links from a clock to the target, or NC_UNREACHABLE. */
unsigned nc_clocks_distance(nc_clocks *clocks, uint32_t clock);

/* The number of links between any two clocks, or NC_UNREACHABLE. This one searches. */
unsigned nc_clocks_distance_between(nc_clocks *clocks, uint32_t from, uint32_t to);

/* A timestamp in nanoseconds of its own clock. False on overflow. */
bool nc_clocks_read(nc_clocks *clocks, uint32_t clock, int64_t value, bool advance, int64_t *ns);

typedef enum { NC_CONVERTED, NC_PATHLESS, NC_OVERFLOWED } nc_conversion;

nc_conversion nc_clocks_follow_path(nc_clocks *clocks, uint32_t clock, int64_t ns, int64_t *time);

NC_INLINE bool nc_is_in_range(const nc_cached_path *path, int64_t ns) {
    return (uint64_t)ns - (uint64_t)path->low < path->width;
}

/* From nanoseconds of a clock to the target's. The result may be negative. */
NC_INLINE nc_conversion nc_clocks_convert(nc_clocks *clocks, uint32_t clock, int64_t ns,
                                          int64_t *time) {
    if (NC_UNLIKELY(clock == NC_NONE))
        return NC_PATHLESS;
    const nc_cached_path *path = &clocks->clocks.at[clock].cached;
    if (NC_UNLIKELY(path->epoch != clocks->epoch || !nc_is_in_range(path, ns)))
        return nc_clocks_follow_path(clocks, clock, ns, time);
    *time = ns + path->offset;
    return NC_CONVERTED;
}

/* The hot loop: nc_clocks_read() and nc_clocks_convert() in one, from a path of the current epoch,
 * in two steps so that a caller may still change its mind. A cached time is never negative. */
NC_INLINE bool nc_path_covers(const nc_cached_path *path, int64_t value, int64_t *ns) {
    return nc_multiply(value, path->unit, ns) && nc_add(*ns, path->total, ns) &&
           nc_is_in_range(path, *ns);
}

NC_INLINE int64_t nc_path_advance(nc_cached_path *path, int64_t ns) {
    path->total = ns & path->keep;
    return ns + path->offset;
}

NC_INLINE uint32_t nc_series_rows(const nc_series *series) {
    return series->rows.count / series->width;
}

NC_INLINE int64_t nc_series_reading(const nc_series *series, uint32_t row, uint32_t column) {
    return series->rows.at[(size_t)row * series->width + column];
}

NC_INLINE uint32_t nc_series_member(const nc_clocks *clocks, const nc_series *series,
                                    uint32_t column) {
    return clocks->members.at[series->first_member + column].clock;
}
