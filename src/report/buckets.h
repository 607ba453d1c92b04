/* Summarises any number of events in a bounded number of cells: one for each strip and each bucket
 * of time in which that strip has something. A bucket's width is a power of two, so doubling it
 * merges neighbours exactly. Empty buckets cost nothing, so a stray event does not widen them.
 *
 * A strip's times come nearly in order, so a new cell is appended. Once there are too many,
 * they are tidied: put in order, merged, and widened until they are few enough. */
#pragma once

#include "base/arena.h"

typedef struct {
    int64_t bucket; /* First, to sort by. */
    union {
        struct {
            int64_t count; /* Of bytes, slices or samples. */
            int64_t extra; /* Interned bytes, or nanoseconds on a CPU. */
        };
        struct {
            double lowest, highest, latest;
            int64_t latest_time;
        };
    };
} nc_cell;

enum { NC_WIDEST_BUCKET = 62 }; /* As a power of two. */

typedef struct {
    NC_ARRAY(nc_cell) cells;
    uint32_t ordered; /* The first so many are in order, and can be searched. */
    uint32_t latest;  /* The one that was added to last. */
} nc_strip;

typedef struct {
    nc_arena *arena;
    unsigned width_log2;
    uint32_t most_cells; /* Once tidied, besides two for each strip. */
    bool holds_values;   /* Otherwise a count and its extra. */
    uint64_t cell_count;
    uint64_t searches; /* Since the last tidying. */
    NC_ARRAY(nc_strip) strips;
} nc_buckets;

/* A report's full detail takes most of 32 MiB. In less it gives way faster than the model can. */
NC_INLINE uint32_t nc_afford(const nc_arena *arena, uint32_t most) {
    const uint64_t ample = 32, mib = NC_MIN(arena->size / NC_MIB, ample), fewest = 256;
    return (uint32_t)NC_MAX(most * mib * mib / (ample * ample), fewest);
}

NC_INLINE nc_buckets nc_new_buckets(nc_arena *arena, unsigned width_log2, uint32_t most_cells) {
    return (nc_buckets){
        .arena = arena, .width_log2 = width_log2, .most_cells = nc_afford(arena, most_cells)};
}

NC_INLINE int64_t nc_bucket_of(const nc_buckets *buckets, int64_t time) {
    return time >> buckets->width_log2;
}

/* The last nanosecond of the bucket that has this time. */
NC_INLINE int64_t nc_end_of_bucket(unsigned width_log2, int64_t time) {
    return time | ((INT64_C(1) << width_log2) - 1);
}

nc_cell *nc_find_cell(nc_buckets *buckets, uint32_t index, int64_t time);

/* A cell to add to. It stays until the next call, which may widen the buckets. */
NC_INLINE nc_cell *nc_cell_at(nc_buckets *buckets, uint32_t strip, int64_t time) {
    const nc_strip *own = strip < buckets->strips.count ? &buckets->strips.at[strip] : NULL;
    return NC_LIKELY(own && own->latest < own->cells.count &&
                     own->cells.at[own->latest].bucket == nc_bucket_of(buckets, time))
               ? &own->cells.at[own->latest]
               : nc_find_cell(buckets, strip, time);
}

NC_INLINE void nc_merge_values(nc_cell *into, const nc_cell *cell) {
    into->lowest = NC_MIN(into->lowest, cell->lowest);
    into->highest = NC_MAX(into->highest, cell->highest);
    if (cell->latest_time >= into->latest_time) {
        into->latest = cell->latest;
        into->latest_time = cell->latest_time;
    }
}

/* Leaves each strip in order, with one cell for a bucket, after this many doublings at least. */
void nc_tidy_cells(nc_buckets *buckets, unsigned doublings);
