/* What the snapshots say of each clock: its drift, and where it jumps. */
#include "check/diagnosis.h"

/* Smaller changes are the time between two readings, or NTP at work. */
#define SMALLEST_JUMP (50 * NC_MILLISECOND)
enum { SLEW_DIVISOR = 1000 };

int64_t nc_snapshot_time(const nc_diagnosis *diagnosis, nc_link link, uint32_t snapshot) {
    return nc_add_saturating(nc_link_time(diagnosis->converter, link, snapshot),
                             diagnosis->stage->options->shift_ns);
}

static uint32_t host_clock(const nc_diagnosis *diagnosis, uint32_t id) {
    return nc_clocks_find(diagnosis->converter, nc_clock_on(NC_HOST, 0, id));
}

bool nc_wall_time(const nc_diagnosis *diagnosis, int64_t time, int64_t *wall) {
    *wall = time;
    if (nc_output_clock(diagnosis->stage->timeline) == NC_REALTIME)
        return true;
    nc_link link = nc_link_of(diagnosis->converter, host_clock(diagnosis, NC_REALTIME));
    if (link.count == 0)
        return false;
    uint32_t snapshot = 0;
    while (snapshot + 1 < link.count && nc_snapshot_time(diagnosis, link, snapshot + 1) <= time)
        snapshot++;
    *wall = nc_add_saturating(
        nc_link_reading(link, snapshot),
        nc_subtract_saturating(time, nc_snapshot_time(diagnosis, link, snapshot)));
    return *wall >= 0;
}

static int64_t gain_of(nc_interval step) {
    return nc_subtract_saturating(step.advanced, step.elapsed);
}

static bool is_jump(nc_interval step, bool may_slew) {
    int64_t least = NC_MAX(SMALLEST_JUMP, may_slew ? step.elapsed / SLEW_DIVISOR : 0);
    return gain_of(step) >= least || gain_of(step) <= -least;
}

static void measure_drift(nc_clocks *clocks, nc_clock_facts *facts) {
    nc_link link = nc_link_of(clocks, facts->busiest);
    double elapsed = 0, gained = 0;
    for (nc_interval step = {0}; nc_next_interval(link, &step);) {
        if (is_jump(step, true) || step.elapsed < 0)
            continue;
        elapsed += (double)step.elapsed;
        gained += (double)gain_of(step);
    }
    /* Over less time than this, the noise of reading the clocks is all that there is to see. */
    facts->has_drift = elapsed >= (double)NC_SECOND;
    facts->drift_ppb = facts->has_drift ? (int64_t)(gained / elapsed * 1e9) : 0;
}

static bool is_suspend(nc_interval step) {
    return is_jump(step, false) && gain_of(step) >= 0 && step.elapsed >= 0;
}

static bool is_wall_clock_step(nc_interval step) {
    return is_jump(step, true) || step.advanced < 0;
}

static void find_jumps(nc_diagnosis *diagnosis, uint32_t from, uint32_t to, bool are_suspends) {
    nc_link link = nc_link_between(diagnosis->converter, host_clock(diagnosis, from),
                                   host_clock(diagnosis, to));
    uint64_t *count = are_suspends ? &diagnosis->suspends : &diagnosis->steps;
    for (nc_interval step = {0}; nc_next_interval(link, &step);) {
        if (!(are_suspends ? is_suspend(step) : is_wall_clock_step(step)))
            continue;
        if (are_suspends)
            diagnosis->suspended_ns = nc_add_saturating(diagnosis->suspended_ns, gain_of(step));
        if (++*count <= NC_MOST_JUMPS / 2)
            *NC_PUSH(diagnosis->stage->tables, diagnosis->jumps) =
                (nc_jump){{nc_snapshot_time(diagnosis, link, step.snapshot - 1),
                           nc_snapshot_time(diagnosis, link, step.snapshot)},
                          gain_of(step),
                          are_suspends};
    }
}

static nc_clock_facts *facts_of(nc_diagnosis *diagnosis, nc_clock_key key) {
    uint32_t known = diagnosis->clocks.count;
    nc_clock_facts *facts =
        NC_ENTRY(diagnosis->stage->tables, diagnosis->clocks, key.id, key.machine);
    if (diagnosis->clocks.count > known)
        *facts = (nc_clock_facts){.key = key, .busiest = NC_NONE};
    return facts;
}

void nc_measure_clocks(nc_diagnosis *diagnosis) {
    nc_clocks *clocks = diagnosis->converter;
    facts_of(diagnosis, nc_profile_of(clocks, nc_target_clock(clocks)).key);
    for (uint32_t index = 0; index < nc_clock_count(clocks); index++) {
        nc_clock_profile clock = nc_profile_of(clocks, index);
        uint64_t packets =
            index < diagnosis->clock_packets.count ? diagnosis->clock_packets.at[index] : 0;
        if (!clock.is_listed && packets == 0 && index != nc_target_clock(clocks))
            continue;
        nc_clock_facts *facts = facts_of(diagnosis, clock.key);
        if (facts->copies++ == 0 || packets > facts->busiest_packets) {
            facts->busiest = index;
            facts->busiest_packets = packets;
        }
        facts->packets += packets;
        facts->snapshots += nc_listings_of(clocks, index).count;
    }
    NC_EACH (pathless, diagnosis->pathless) {
        nc_clock_facts *facts = facts_of(diagnosis, pathless->clock);
        facts->packets = NC_MAX(facts->packets, pathless->packets.count);
    }
    for (uint32_t i = 0; i < NC_MIN(diagnosis->clocks.count, NC_MOST_CLOCKS_SHOWN); i++)
        measure_drift(clocks, &diagnosis->clocks.at[i]);
}

/* Between joined traces, every clock jumps. */
void nc_measure_jumps(nc_diagnosis *diagnosis) {
    nc_clocks *clocks = diagnosis->converter;
    if (diagnosis->is_joined)
        return;
    bool has_boot = nc_profile_of(clocks, host_clock(diagnosis, NC_BOOTTIME)).is_listed;
    find_jumps(diagnosis, NC_BOOTTIME, NC_MONOTONIC, true);
    find_jumps(diagnosis, NC_REALTIME, has_boot ? NC_BOOTTIME : NC_MONOTONIC, false);
}
