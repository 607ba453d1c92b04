/* The clock converter: snapshots in, times on one target clock out. It knows nothing of bytes.
 *
 * Snapshots that list the same clocks form a series, which links each pair of them. Every clock
 * keeps its first link on the best path to the target, and the offset of the whole path over the
 * range of times last asked for. So a conversion is usually one comparison and one addition,
 * however many clocks there are. */
#pragma once

#include "clock/graph.h"

enum { NC_MAX_LINKS = 4, NC_UNREACHABLE = NC_MAX_LINKS + 1 };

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

NC_INLINE int64_t nc_path_time(const nc_cached_path *path, int64_t ns) {
    return ns + path->offset;
}

NC_INLINE int64_t nc_path_advance(nc_cached_path *path, int64_t ns) {
    path->total = ns & path->keep;
    return nc_path_time(path, ns);
}

/* NULL unless the clock has a path of the current epoch. Only these calls look inside it. */
NC_INLINE nc_cached_path *nc_cached_path_of(nc_clocks *clocks, uint32_t clock) {
    nc_cached_path *path = &clocks->clocks.at[clock].cached;
    return path->epoch == clocks->epoch ? path : NULL;
}

/* `clock` may be any number. */
NC_INLINE void nc_prefetch_path(const nc_clocks *clocks, uint32_t clock) {
    const nc_cached_path *path =
        &clocks->clocks.at[clock < clocks->clocks.count ? clock : 0].cached;
    __builtin_prefetch(&path->low);
    __builtin_prefetch(&path->epoch);
}

void nc_renew_path(nc_clocks *clocks, uint32_t clock, int64_t value);

/* A path that covers this timestamp, as nc_path_covers() has it, or NULL if none can be cached. */
NC_INLINE nc_cached_path *nc_path_for(nc_clocks *clocks, uint32_t clock, int64_t value,
                                      int64_t *ns) {
    nc_cached_path *path = nc_cached_path_of(clocks, clock);
    if (NC_LIKELY(path && nc_path_covers(path, value, ns)))
        return path;
    nc_renew_path(clocks, clock, value);
    path = nc_cached_path_of(clocks, clock);
    return path && nc_path_covers(path, value, ns) ? path : NULL;
}

/* The hot loop advances a copy of a path, which can stay in registers, and then hands it back. */
NC_INLINE void nc_path_update(nc_cached_path *path, const nc_cached_path *copy) {
    path->total = copy->total;
}

/* How many nanoseconds, from one that has just been converted on, have the same offset. May be 0.
 */
NC_INLINE uint64_t nc_steady_for(nc_clocks *clocks, uint32_t clock, int64_t ns) {
    const nc_cached_path *path = nc_cached_path_of(clocks, clock);
    return path && nc_is_in_range(path, ns) ? path->width - ((uint64_t)ns - (uint64_t)path->low)
                                            : 0;
}

/* All the nanoseconds, before and after, that have that offset. May be empty. */
NC_INLINE nc_span nc_steady_span(nc_clocks *clocks, uint32_t clock, int64_t ns) {
    uint64_t ahead = nc_steady_for(clocks, clock, ns);
    return ahead ? (nc_span){clocks->clocks.at[clock].cached.low,
                             nc_add_wrapping(ns, (int64_t)(ahead - 1))}
                 : NC_EMPTY_SPAN;
}

NC_INLINE nc_clock_key nc_key_of_clock(const nc_clocks *clocks, uint32_t clock) {
    return clocks->clocks.at[clock].key;
}

NC_INLINE uint32_t nc_target_clock(const nc_clocks *clocks) {
    return clocks->target;
}

/* These three are false for NC_NONE. A clock is listed by a snapshot; it may be linked by a guess.
 */
NC_INLINE bool nc_is_listed_clock(const nc_clocks *clocks, uint32_t clock) {
    return clock != NC_NONE && clocks->clocks.at[clock].defined;
}

NC_INLINE bool nc_is_linked_clock(const nc_clocks *clocks, uint32_t clock) {
    return clock != NC_NONE && clocks->clocks.at[clock].first_membership != NC_NONE;
}

NC_INLINE bool nc_is_delta_clock(const nc_clocks *clocks, uint32_t clock) {
    return clock != NC_NONE && clocks->clocks.at[clock].cached.keep;
}

NC_INLINE uint32_t nc_gap_count(const nc_clocks *clocks) {
    return clocks->gap;
}

/* Whether packets have gone missing since the clock's latest snapshot. */
NC_INLINE bool nc_has_had_gap(const nc_clocks *clocks, uint32_t clock) {
    return clocks->clocks.at[clock].gap != clocks->gap;
}

NC_INLINE uint64_t nc_snapshot_count(const nc_clocks *clocks) {
    return clocks->snapshots;
}

/* Orders restarts: snapshots are added at this position, and conversions use the stretch of each
 * series that has it. */
NC_INLINE void nc_clocks_move_to(nc_clocks *clocks, uint64_t position) {
    clocks->position = position;
}

NC_INLINE uint64_t nc_clocks_position(const nc_clocks *clocks) {
    return clocks->position;
}
