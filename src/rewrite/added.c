/* The packets that the output needs and the input did not have. */
#include "rewrite/mover.h"

nc_nest nc_open_added_packet(nc_buffer *out, const nc_packet *packet) {
    nc_nest nest = nc_open(out, Trace_packet_tag, 0);
    if (packet->has & NC_HAS_SEQUENCE)
        nc_put_number(out, TracePacket_sequence_id_tag, packet->sequence);
    if (packet->machine)
        nc_put_number(out, TracePacket_machine_id_tag, packet->machine);
    return nest;
}

/* The trace processor settles on BOOTTIME unless it hears otherwise before its first conversion. */
static void announce(nc_rewriter *rewriter, const nc_entry *entry, nc_buffer *out) {
    const nc_timeline *timeline = rewriter->stage->timeline;
    const normclock_options *options = timeline->options;
    const nc_packet *packet = &entry->frame.packet;
    if (packet->has & NC_HAS(NC_MARKER) && !packet->machine)
        return;
    rewriter->has_announced = true;
    bool may_be_needed = options->clock || options->assumption_count > 0 ||
                         options->start.origin != NORMCLOCK_OPEN ||
                         options->end.origin != NORMCLOCK_OPEN || options->split_ns > 0;
    if (!may_be_needed || nc_output_clock(timeline) == NC_BOOTTIME ||
        (packet->has & NC_HAS(NC_SNAPSHOT) && !nc_is_invalid(entry->addition) &&
         !(packet->has & NC_HAS(NC_DEFAULTS))))
        return;
    nc_nest nest = nc_open_added_packet(out, packet);
    nc_put_snapshot(out, NULL, 0, nc_output_clock(timeline));
    nc_close(out, nest);
}

/* Another machine's copy of the output clock now reads the same as the host's, and the trace
 * processor must take it so. A direct link says it already. Any other path would add its drift,
 * and a snapshot before the machine's first conversion would take over the trace clock. */
static void pin_machine(nc_rewriter *rewriter, const nc_entry *entry, nc_buffer *out) {
    nc_timeline *timeline = rewriter->stage->timeline;
    uint32_t clock = nc_output_clock(timeline);
    bool *is_pinned = NC_SLOT(timeline->arena, rewriter->is_pinned, entry->machine);
    bool uses_clocks = entry->is_new_machine || nc_is_bridged(&timeline->links, entry->machine);
    /* This does not ask for the distance: for a held entry, that already reflects later packets. */
    bool ties_boottimes = entry->is_new_machine && clock == NC_BOOTTIME;
    if (*is_pinned || !uses_clocks)
        return;
    unsigned distance = nc_distance(timeline, nc_clock_of_entry(entry, clock));
    /* A tie that no placed packet needs would only give unplaced ones a guessed path. */
    bool is_guess = distance == NC_UNREACHABLE && entry->outcome != NC_PLACED;
    if (!ties_boottimes && (distance == 1 || is_guess))
        return;
    *is_pinned = true;
    nc_nest nest = nc_open_added_packet(out, &entry->frame.packet);
    if (ties_boottimes) {
        /* An empty list of samples is a first conversion, which ties the two BOOTTIMEs. */
        nc_put_bytes(out, TracePacket_streaming_profile_packet_tag, NC_NO_BYTES);
    } else {
        nc_put_equal_sync(out, clock);
    }
    nc_close(out, nest);
}

/* A bundle's pair of readings goes when it moves to BOOTTIME, but other packets may use the link.
 */
static void put_pair(nc_rewriter *rewriter, const nc_entry *entry, nc_buffer *out) {
    const nc_bundle *bundle = &entry->bundle;
    if (nc_is_sequence_clock(bundle->clock) && entry->frame.packet.sequence == 0)
        return;
    nc_mover mover = {
        .timeline = rewriter->stage->timeline, .entry = entry, .output_clock = NC_BOOTTIME};
    nc_reading pair[] = {
        nc_plain_reading(nc_clock_of_entry(entry, bundle->clock), bundle->pair_ftrace),
        nc_plain_reading(nc_clock_of_entry(entry, NC_BOOTTIME),
                         nc_move_reading(&mover, bundle->pair_boot))};
    nc_nest nest = nc_open_added_packet(out, &entry->frame.packet);
    nc_put_snapshot(out, pair, NC_COUNT(pair), NC_BOOTTIME);
    nc_close(out, nest);
}

void nc_put_clock_packets(nc_rewriter *rewriter, const nc_entry *entry, nc_buffer *out) {
    if (NC_UNLIKELY(!rewriter->has_announced))
        announce(rewriter, entry, out);
    if (NC_UNLIKELY(entry->machine != NC_HOST))
        pin_machine(rewriter, entry, out);
    if (entry->added_pair && nc_output_clock(rewriter->stage->timeline) == NC_BOOTTIME)
        put_pair(rewriter, entry, out);
}
