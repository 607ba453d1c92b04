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
void nc_name_output_clock(nc_rewriter *rewriter, const nc_packet *host_packet, nc_buffer *out) {
    uint32_t clock = nc_output_clock(rewriter->stage->timeline);
    if (rewriter->has_named_clock || clock == NC_BOOTTIME)
        return;
    rewriter->has_named_clock = true;
    nc_nest nest = nc_open_added_packet(out, host_packet);
    nc_put_snapshot(out, NULL, 0, clock);
    nc_close(out, nest);
}
