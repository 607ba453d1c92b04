/* Decides what a reader must be told of clocks before each packet. */
#include "rewrite/mover.h"

static bool is_host_snapshot(const nc_entry *entry) {
    return entry->machine == NC_HOST && entry->frame.packet.has & NC_HAS(NC_SNAPSHOT) &&
           !nc_is_invalid(entry->addition);
}

static void announce(nc_rewriter *rewriter, const nc_entry *entry, nc_buffer *out) {
    const normclock_options *options = rewriter->stage->options;
    const nc_packet *packet = &entry->frame.packet;
    if (packet->has & NC_HAS(NC_MARKER) && !packet->machine)
        return;
    rewriter->has_announced = true;
    bool may_be_needed = options->clock || options->assumption_count > 0 || nc_cuts(options);
    if (may_be_needed && (!is_host_snapshot(entry) || packet->has & NC_HAS(NC_DEFAULTS)))
        nc_name_output_clock(rewriter, packet, out);
}

static void put_pair(nc_rewriter *rewriter, const nc_entry *entry, nc_buffer *out) {
    const nc_bundle *bundle = &entry->bundle;
    nc_mover mover = {.stage = rewriter->stage,
                      .timeline = rewriter->stage->timeline,
                      .entry = entry,
                      .output_clock = NC_BOOTTIME};
    nc_reading pair[] = {
        nc_absolute_reading(nc_clock_of_entry(entry, bundle->clock), bundle->pair_ftrace),
        nc_absolute_reading(nc_clock_of_entry(entry, NC_BOOTTIME),
                            nc_move_reading(&mover, bundle->pair_boot))};
    nc_nest nest = nc_open_added_packet(out, &entry->frame.packet);
    nc_put_snapshot(out, pair, NC_COUNT(pair), NC_BOOTTIME);
    nc_close(out, nest);
    rewriter->has_named_clock |= entry->machine == NC_HOST;
}

void nc_put_clock_packets(nc_rewriter *rewriter, const nc_entry *entry, nc_buffer *out) {
    if (NC_UNLIKELY(!rewriter->has_announced))
        announce(rewriter, entry, out);
    if (NC_UNLIKELY(entry->machine != NC_HOST))
        nc_introduce_machine(rewriter, entry, out);
    rewriter->has_named_clock |= is_host_snapshot(entry);
    if (nc_writes_pair(rewriter->stage->timeline, entry))
        put_pair(rewriter, entry, out);
}
