#include "events/extent.h"

void nc_extent_add_run(nc_extent *extent, const nc_run *run) {
    nc_span events = extent->events;
    for (const nc_plain *plain = run->packets; plain < run->packets + run->count; plain++) {
        if (nc_is_plain_event(plain))
            nc_span_add(&events, plain->time);
        else if (plain->shape->payload_field)
            nc_span_add(&extent->others, plain->time);
    }
    extent->events = events;
}

void nc_extent_add_entry(nc_extent *extent, const nc_entry *entry, const nc_items *items) {
    const nc_packet *packet = &entry->frame.packet;
    uint32_t field = packet->payload_field;
    if (items->all.count > 0) {
        bool has_own_kind = field != TracePacket_etw_events_tag &&
                            field != TracePacket_statsd_atom_tag &&
                            field != TracePacket_pixel_modem_events_tag;
        nc_span span = NC_EMPTY_SPAN;
        NC_EACH (item, items->all)
            if (item->time != NC_NO_TIME)
                nc_span_add(&span, item->time);
        nc_span_merge(has_own_kind ? &extent->events : &extent->others, span);
    } else if (entry->outcome == NC_PLACED && field) {
        nc_span_add(nc_is_event_payload(field, packet->payload) ? &extent->events : &extent->others,
                    entry->time);
    }
}
