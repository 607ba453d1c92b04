#include "report/cpus.h"

#include "base/sort.h"
#include "report/buckets.h"

enum { MOST_CELLS = 28000, BUCKETS_OF_WIDEST = 64, FEWEST_TO_FOLD = 1024 };

void nc_cpus_init(nc_cpus *cpus, nc_arena *arena, nc_span span, unsigned narrowest) {
    *cpus = (nc_cpus){.arena = arena, .span = span, .most_cells = nc_afford(arena, MOST_CELLS)};
    while (nc_subtract_saturating(span.last, span.first) >> cpus->widest > BUCKETS_OF_WIDEST)
        cpus->widest++;
    cpus->narrowest = NC_MIN(narrowest, cpus->widest);
}

/* Leaves one share for each thread. */
static void fold(nc_cpus *cpus, nc_cpu_tier *tier) {
    int64_t *sums = cpus->ns_by_thread.at;
    uint32_t count = 0;
    NC_EACH (share, tier->shares) {
        const nc_cpu_share each = *share;
        tier->shares.at[count].thread = each.thread;
        count += sums[each.thread] == 0;
        sums[each.thread] += each.ns;
    }
    tier->shares.count = count;
    NC_EACH (share, tier->shares) {
        share->ns = sums[share->thread];
        sums[share->thread] = 0;
    }
}

/* So that memory follows the threads, and not their stints. */
static NC_NOINLINE void make_room(nc_cpus *cpus, nc_cpu_tier *tier) {
    if (tier->shares.count >= FEWEST_TO_FOLD)
        fold(cpus, tier);
    NC_ROOM(cpus->arena, tier->shares, 2 * (size_t)tier->shares.count + 1);
}

NC_INLINE void add_share(nc_cpus *cpus, nc_cpu_tier *tier, nc_cpu_share share) {
    if (NC_UNLIKELY(tier->shares.count == tier->shares.capacity))
        make_room(cpus, tier);
    tier->shares.at[tier->shares.count++] = share;
}

static uint8_t percent_of(int64_t ns, unsigned width) {
    return (uint8_t)(((double)ns * 200 / (double)(INT64_C(1) << width) + 1) / 2);
}

static void close_bucket(nc_cpus *cpus, const nc_cpu *cpu, unsigned width) {
    nc_cpu_tier *tier = nc_tier_of_cpu(cpus, cpu, width);
    if (tier->shares.count == 0)
        return;
    fold(cpus, tier);
    nc_cpu_share most = {0};
    int64_t busy = 0;
    NC_EACH (share, tier->shares) {
        most = share->ns > most.ns ? *share : most;
        busy += share->ns;
        if (width < cpus->widest)
            add_share(cpus, tier - 1, *share);
    }
    *NC_PUSH(cpus->arena, tier->cells) = (nc_cpu_cell){
        tier->bucket, most.thread, percent_of(most.ns, width), percent_of(busy, width)};
    cpus->cell_counts[width]++;
    tier->shares.count = 0;
}

NC_INLINE void open_buckets(nc_cpus *cpus, const nc_cpu *cpu, int64_t time) {
    for (unsigned width = cpus->narrowest;
         width <= cpus->widest && nc_tier_of_cpu(cpus, cpu, width)->bucket != time >> width;
         width++) {
        close_bucket(cpus, cpu, width);
        nc_tier_of_cpu(cpus, cpu, width)->bucket = time >> width;
    }
}

static void give_up_narrowest(nc_cpus *cpus) {
    NC_EACH (cpu, cpus->all) {
        nc_cpu_tier *tier = nc_tier_of_cpu(cpus, cpu, cpus->narrowest);
        close_bucket(cpus, cpu, cpus->narrowest);
        NC_FREE(cpus->arena, tier->shares);
        NC_FREE(cpus->arena, tier->cells);
    }
    cpus->narrowest++;
}

void nc_add_stint(nc_cpus *cpus, const nc_stint *stint) {
    nc_cpu *cpu = NC_ENTRY(cpus->arena, cpus->all, stint->cpu, stint->machine);
    if (NC_UNLIKELY(!cpu->tiers)) {
        cpu->key = (int64_t)stint->machine << 32 | stint->cpu;
        cpu->tiers =
            nc_zeroed(cpus->arena, (cpus->widest - cpus->narrowest + 1) * sizeof *cpu->tiers);
    }
    *NC_SLOT(cpus->arena, cpus->ns_by_thread, stint->thread) = 0; /* Makes room for it. */
    cpu->busy_ns += stint->end.time - stint->begin.time;
    const int64_t last = NC_MIN(stint->end.time - 1, cpus->span.last);
    for (int64_t time = NC_MAX(stint->begin.time, cpus->span.first); time <= last;) {
        while (NC_UNLIKELY(cpus->cell_counts[cpus->narrowest] > cpus->most_cells) &&
               cpus->narrowest < cpus->widest)
            give_up_narrowest(cpus);
        const int64_t end = NC_MIN(last, nc_end_of_bucket(cpus->narrowest, time)) + 1;
        open_buckets(cpus, cpu, time);
        add_share(cpus, nc_tier_of_cpu(cpus, cpu, cpus->narrowest),
                  (nc_cpu_share){stint->thread, end - time});
        time = end;
    }
}

void nc_cpus_finish(nc_cpus *cpus) {
    NC_EACH (cpu, cpus->all)
        for (unsigned width = cpus->narrowest; width <= cpus->widest; width++)
            close_bucket(cpus, cpu, width);
    NC_SORT(cpus->arena, cpus->all);
}
