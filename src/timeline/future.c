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

void nc_timeline_foresee(nc_timeline *timeline, const nc_packet *packet, uint64_t ordinal) {
    if (ordinal <= timeline->future_packets)
        return;
    nc_links *future = timeline->future;
    timeline->future_packets = future->clocks.position = ordinal;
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
    bool converts = packet->has & (NC_HAS_TIMESTAMP | NC_HAS_LEGACY_TIME | NC_HAS(NC_FTRACE));
    if (converts && machine != NC_HOST && !(packet->has & NC_IS_CONTROL))
        nc_link_bridge(future, machine);
}

nc_conversion nc_convert_foreseeing(nc_timeline *timeline, nc_clock_key clock, int64_t ns,
                                    int64_t *time) {
    nc_conversion result = nc_convert(timeline, clock, ns, time);
    if (result != NC_PATHLESS || !timeline->future)
        return result;
    nc_clocks *future = &timeline->future->clocks;
    future->position = timeline->packets;
    return nc_clocks_convert(future, nc_clocks_find(future, clock), ns, time);
}
