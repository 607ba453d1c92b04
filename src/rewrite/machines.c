/* What a reader of the output must be told of another machine, whose times are now the host's.
 *
 * Each thing is written unless the output has it already, so a second run finds nothing to add. */
#include "rewrite/mover.h"

static void put_sync(nc_buffer *out, const nc_packet *packet, uint32_t clock, int64_t offset) {
    nc_nest nest = nc_open_added_packet(out, packet);
    nc_put_earliest_sync(out, clock, offset);
    nc_close(out, nest);
}

/* Once rewritten, such a sync says that the two copies of the clock read the same. */
static bool syncs_output_clock(nc_timeline *timeline, const nc_packet *packet) {
    return packet->has & NC_HAS(NC_REMOTE_SYNC) && !(packet->has & NC_HAS(NC_SNAPSHOT)) &&
           nc_output_sync_in(timeline, packet).has_offset;
}

/* A direct link outweighs any longer path, and leaves a reader nothing to guess. The trace
 * processor does not wait with times inside payloads, so a late sync's offsets come forward too. */
static void put_links(nc_timeline *timeline, const nc_entry *entry, nc_buffer *out) {
    const nc_packet *packet = &entry->frame.packet;
    uint32_t output_clock = nc_output_clock(timeline);
    if (syncs_output_clock(timeline, packet))
        return;
    put_sync(out, packet, output_clock, 0);
    const nc_first_sync *sync = nc_known_sync(timeline, entry->machine);
    if (!sync || sync->position <= entry->ordinal)
        return;
    for (uint32_t clock = NC_REALTIME; clock < NC_COUNT(sync->offsets); clock++)
        if (sync->has_offset[clock] && clock != output_clock)
            put_sync(out, packet, clock, sync->offsets[clock]);
}

static bool is_bare_conversion(const nc_entry *entry) {
    const nc_packet *packet = &entry->frame.packet;
    return (packet->has & ~(uint32_t)NC_HAS_SEQUENCE) == NC_HAS(NC_SAMPLES) &&
           packet->part[NC_SAMPLES].size == 0;
}

/* Until a machine has converted a time, the trace processor lets its snapshots take over the trace
 * clock and shape the guess at its tie. An empty list of samples is a conversion with no event. */
static void put_conversion(nc_rewriter *rewriter, const nc_entry *entry, nc_buffer *out) {
    if (is_bare_conversion(entry))
        return;
    nc_name_output_clock(rewriter, &(nc_packet){0}, out);
    nc_nest nest = nc_open_added_packet(out, &entry->frame.packet);
    nc_put_bytes(out, TracePacket_streaming_profile_packet_tag, NC_NO_BYTES);
    nc_close(out, nest);
}

/* Whether a reader converts the packet's own time. */
static bool converts(const nc_written_machine *written, const nc_entry *entry) {
    return !(entry->frame.packet.has & NC_IS_CONTROL) && !entry->is_bundle_unplaced &&
           entry->outcome == NC_PLACED && written->has_default_clock;
}

/* A piece of a cut may lack the packet. Its time alone converts too, and needs no MONOTONIC. */
static void put_time_alone(const nc_entry *entry, nc_buffer *out) {
    nc_nest nest = nc_open_added_packet(out, &entry->frame.packet);
    nc_put_number(out, TracePacket_timestamp_tag, (uint64_t)entry->time);
    nc_close(out, nest);
}

void nc_introduce_machine(nc_rewriter *rewriter, const nc_entry *entry, nc_buffer *out) {
    nc_timeline *timeline = rewriter->stage->timeline;
    nc_written_machine *written =
        NC_SLOT(rewriter->stage->clocks, rewriter->machines, entry->machine);
    /* A machine inherits the default clock that the host has at its first packet. */
    written->has_default_clock |= !written->is_known && rewriter->has_named_clock;
    written->is_known = true;
    if (!nc_has_any_time(timeline, &entry->frame.packet))
        return;
    if (!written->is_linked && nc_is_tied(timeline, entry->machine)) {
        written->is_linked = true;
        put_links(timeline, entry, out);
    }
    bool writes_snapshot =
        entry->frame.packet.has & NC_HAS(NC_SNAPSHOT) || nc_writes_pair(timeline, entry);
    if (!written->has_converted &&
        (!written->is_linked || writes_snapshot || is_bare_conversion(entry))) {
        written->has_converted = true;
        put_conversion(rewriter, entry, out);
    }
    if (written->has_converted)
        nc_put_drift(rewriter, entry, out);
    if (written->has_converted || !converts(written, entry))
        return;
    written->has_converted = true;
    if (nc_cuts(rewriter->stage->options))
        put_time_alone(entry, out);
}

bool nc_output_has_path(nc_timeline *timeline, nc_clock_key clock) {
    if (nc_distance(timeline, clock) != NC_UNREACHABLE)
        return true;
    if (clock.machine == NC_HOST || !nc_is_tied(timeline, clock.machine))
        return false;
    const nc_first_sync *sync = nc_known_sync(timeline, clock.machine);
    if (sync && clock.id < NC_COUNT(sync->offsets) && sync->has_offset[clock.id] &&
        nc_distance(timeline, nc_clock_on(NC_HOST, 0, clock.id)) < NC_MAX_LINKS)
        return true;
    return nc_has_path(timeline, clock) &&
           nc_links_between(timeline, clock,
                            nc_clock_on(clock.machine, 0, nc_output_clock(timeline))) <
               NC_MAX_LINKS;
}
