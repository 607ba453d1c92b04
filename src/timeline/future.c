/* A second converter that also holds the snapshots found by looking ahead. Packets that have a
 * path already must not see those, so they cannot go into the first. */
#include "timeline/timeline.h"

void nc_begin_foreseeing(nc_timeline *timeline) {
    if (timeline->future)
        return;
    timeline->future = NC_NEW(timeline->arena, nc_links);
    nc_links_copy(timeline->future, &timeline->links);
    timeline->future_packets = timeline->packets;
}

/* Whether the packet's sequence has its incremental state, followed on from where the timeline is.
 */
static bool will_have_state(nc_timeline *timeline, const nc_packet *packet, uint32_t machine) {
    uint32_t known = timeline->future_states.count;
    bool *has_state = NC_ENTRY(timeline->arena, timeline->future_states, packet->sequence, machine);
    if (timeline->future_states.count > known) {
        uint32_t index = nc_find_sequence(timeline, packet->sequence, machine);
        *has_state = index != NC_NONE && timeline->sequences.at[index].is_valid;
    }
    if (packet->has & NC_HAS_SEQUENCE && packet->has & (NC_HAS_CLEAR | NC_HAS_LOSS))
        *has_state = packet->has & NC_HAS_CLEAR;
    return *has_state;
}

/* A machine's early snapshots need the guess that its first conversion will lead to. */
static void foresee_guess(nc_timeline *timeline, const nc_packet *packet, uint32_t machine) {
    if (timeline->machines.at[machine].is_settled || nc_has_guess(timeline->future, machine))
        return;
    bool is_skipped = !will_have_state(timeline, packet, machine) && packet->has & NC_NEEDS_STATE;
    bool converts = packet->has & (NC_HAS_TIMESTAMP | NC_HAS_LEGACY_TIME | NC_HAS(NC_FTRACE) |
                                   NC_HAS(NC_SAMPLES)) ||
                    nc_has_converted_items(packet);
    if (converts && !is_skipped && !(packet->has & NC_IS_CONTROL))
        nc_make_guess(timeline->future, machine);
}

void nc_timeline_foresee(nc_timeline *timeline, const nc_packet *packet, uint64_t ordinal) {
    if (ordinal <= timeline->future_packets)
        return;
    nc_links *future = timeline->future;
    timeline->future_packets = ordinal;
    nc_clocks_move_to(&future->clocks, ordinal);
    uint32_t machine = nc_machine_index(timeline, packet->machine);

    if (packet->has & NC_HAS(NC_SNAPSHOT)) {
        nc_addition addition;
        if (nc_decode_snapshot(timeline->faults, packet->part[NC_SNAPSHOT], &timeline->snapshot))
            nc_link_snapshot(future, &timeline->snapshot, machine, packet->sequence,
                             timeline->trace_clock, &addition);
    } else if (packet->has & NC_HAS(NC_REMOTE_SYNC)) {
        nc_read_sync(&timeline->sync, timeline->faults, packet->part[NC_REMOTE_SYNC], future,
                     machine, timeline->trace_clock);
    } else if (packet->has & NC_HAS(NC_FTRACE) && !(packet->has & NC_IS_CONTROL)) {
        nc_bundle bundle;
        nc_scan_bundle(packet->part[NC_FTRACE], &bundle);
        nc_link_pair(future, &bundle, machine, packet->sequence, timeline->trace_clock);
    }
    if (machine != NC_HOST)
        foresee_guess(timeline, packet, machine);
}

bool nc_has_foreseen_enough(nc_timeline *timeline) {
    nc_clocks *future = &timeline->future->clocks;
    return timeline->wait.ends_at_a_path &&
           nc_clocks_distance(future, nc_clocks_find(future, timeline->wait.clock)) !=
               NC_UNREACHABLE;
}

/* The future's converter, set to read restarted series as they stand at the packet at hand. */
static nc_clocks *future_clocks(nc_timeline *timeline) {
    nc_clocks_move_to(&timeline->future->clocks, timeline->packets);
    return &timeline->future->clocks;
}

static bool is_linked(const nc_clocks *clocks, nc_clock_key clock) {
    return nc_is_linked_clock(clocks, nc_clocks_find(clocks, clock));
}

/* Before a machine's first sync, all its clocks wait. After it, only the link from its copy of the
 * output clock may still come late, because the output states that one at the outset. */
nc_clocks *nc_clocks_of_remote(nc_timeline *timeline, nc_clock_key clock) {
    nc_clocks *clocks = &timeline->links.clocks;
    if (!timeline->future || nc_distance(timeline, clock) != NC_UNREACHABLE)
        return clocks;
    nc_clock_key own = nc_clock_on(clock.machine, 0, nc_output_clock(timeline));
    bool awaits_sync = !nc_first_sync_of(&timeline->links, clock.machine) &&
                       nc_first_sync_of(timeline->future, clock.machine);
    bool awaits_own = nc_distance(timeline, own) == NC_UNREACHABLE &&
                      (clock.id == own.id || is_linked(clocks, clock));
    return awaits_sync || awaits_own ? future_clocks(timeline) : clocks;
}

nc_conversion nc_convert_foreseeing(nc_timeline *timeline, nc_clock_key clock, int64_t ns,
                                    int64_t *time) {
    nc_conversion result = nc_convert(timeline, clock, ns, time);
    if (result != NC_PATHLESS || !timeline->future)
        return result;
    nc_clocks *future = future_clocks(timeline);
    return nc_clocks_convert(future, nc_clocks_find(future, clock), ns, time);
}

bool nc_will_have_path(nc_timeline *timeline, nc_clock_key clock) {
    if (nc_distance(timeline, clock) != NC_UNREACHABLE)
        return true;
    nc_clocks *future = timeline->future ? &timeline->future->clocks : NULL;
    return future && nc_clocks_distance(future, nc_clocks_find(future, clock)) != NC_UNREACHABLE;
}

bool nc_is_ever_linked(const nc_timeline *timeline, nc_clock_key clock) {
    return is_linked(&(timeline->future ? timeline->future : &timeline->links)->clocks, clock);
}
