/* Which thread ran most on each CPU in each bucket of time, at every width of bucket.
 *
 * That cannot be found from narrower buckets' winners. So a bucket adds up its threads while it is
 * open, and hands the sums to the next wider when it closes. The narrowest tier is given up
 * whenever it has too many cells. */
#pragma once

#include "model/model.h"

typedef struct {
    int64_t bucket;
    uint32_t thread;
    uint8_t share, busy; /* Per cent of the bucket: that thread's, and all but the idle thread's. */
} nc_cpu_cell;

typedef struct {
    uint32_t thread;
    int64_t ns;
} nc_cpu_share;

typedef struct {
    int64_t bucket; /* The open one. */
    NC_ARRAY(nc_cpu_share) shares;
    NC_ARRAY(nc_cpu_cell) cells;
} nc_cpu_tier;

typedef struct {
    int64_t key; /* Its machine above its number, to sort by. */
    int64_t busy_ns;
    nc_cpu_tier *tiers; /* From the widest. */
} nc_cpu;

typedef struct {
    nc_arena *arena;
    nc_span span;               /* What lies outside it is left out. */
    unsigned narrowest, widest; /* The tiers' widths, as powers of two. */
    NC_TABLE(nc_cpu) all;
    uint32_t most_cells;
    uint32_t cell_counts[64];       /* By width. */
    NC_ARRAY(int64_t) ns_by_thread; /* All zeros between calls. */
} nc_cpus;

void nc_cpus_init(nc_cpus *cpus, nc_arena *arena, nc_span span, unsigned narrowest);

/* A CPU's stints must come in order, and have a length. */
void nc_add_stint(nc_cpus *cpus, const nc_stint *stint);

/* Closes every bucket, and sorts the CPUs. */
void nc_cpus_finish(nc_cpus *cpus);

NC_INLINE nc_cpu_tier *nc_tier_of_cpu(const nc_cpus *cpus, const nc_cpu *cpu, unsigned width) {
    return &cpu->tiers[cpus->widest - width];
}
