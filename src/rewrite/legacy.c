/* Legacy deltas that became timestamps are missing from the total that later samples are summed
 * on. A packet of its own makes that up; a move of the samples themselves goes in their first. */
#include "rewrite/mover.h"

static bool keeps_deltas(const nc_entry *entry) {
    uint32_t has = entry->frame.packet.has;
    if (entry->is_skipped || entry->is_orphaned || has & NC_IS_CONTROL ||
        entry->legacy.total_us < 0)
        return false;
    return has & NC_HAS(NC_SAMPLES) || (entry->has_legacy_time && entry->outcome != NC_PLACED);
}

/* False if the snapshots move the samples, so that their own numbers stay. */
static bool find_move(nc_mover *mover, int64_t *move_us) {
    nc_timeline *timeline = mover->timeline;
    const nc_entry *entry = mover->entry;
    int64_t origin;
    if (!nc_moves_payloads(mover->stage, entry) || !nc_samples_origin(timeline, entry, &origin) ||
        (mover->output_clock != NC_MONOTONIC &&
         nc_output_has_path(timeline, nc_clock_of_entry(entry, NC_MONOTONIC))))
        return false;
    *move_us = nc_divide_rounding(nc_add_saturating(origin, mover->stage->options->shift_ns),
                                  NC_MICROSECOND) -
               entry->legacy.total_us;
    return true;
}

static void put_carrier(nc_buffer *out, const nc_packet *packet, int64_t delta_us) {
    nc_nest carrier = nc_open_added_packet(out, packet);
    nc_nest samples = nc_open(out, TracePacket_streaming_profile_packet_tag, 0);
    nc_put_number(out, StreamingProfile_timestamp_delta_us_tag, (uint64_t)delta_us);
    nc_close(out, samples);
    nc_close(out, carrier);
}

void nc_keep_legacy_total(nc_rewriter *rewriter, nc_mover *mover, unsigned piece) {
    const nc_entry *entry = mover->entry;
    const nc_packet *packet = &entry->frame.packet;
    const nc_legacy_total *legacy = &entry->legacy;
    if (!keeps_deltas(entry))
        return;
    nc_written_total *written =
        NC_ENTRY(mover->stage->clocks, rewriter->totals, entry->sequence, piece);
    if (!written->is_set || written->resets != legacy->resets)
        *written = (nc_written_total){
            true, legacy->resets, legacy->base_us,
            nc_subtract_saturating(nc_move_legacy_base(mover, legacy->base_us), legacy->base_us)};
    /* The trace processor adds nothing to a total that is negative. */
    if (nc_add_saturating(written->total_us, written->moved_us) < 0)
        return;

    uint64_t delta;
    nc_values deltas = nc_values_of(nc_part_of(packet, NC_SAMPLES),
                                    StreamingProfile_timestamp_delta_us_tag),
              rest = deltas;
    int64_t missing = nc_subtract_saturating(legacy->total_us, written->total_us), move_us = 0;
    if (packet->has & NC_HAS(NC_SAMPLES) && !find_move(mover, &move_us)) {
        missing = nc_subtract_saturating(missing, written->moved_us);
        written->moved_us = 0;
    } else if (nc_next_value(&rest, &delta)) {
        mover->first_delta_us = nc_subtract_saturating(move_us, written->moved_us);
        written->moved_us = move_us;
    }
    if (missing != 0)
        put_carrier(mover->out, packet, missing);
    written->total_us = packet->has & NC_HAS(NC_SAMPLES) ? legacy->total_us : entry->legacy_us;
    while (nc_next_value(&deltas, &delta))
        written->total_us = nc_add_saturating(written->total_us, (int64_t)delta);
}
