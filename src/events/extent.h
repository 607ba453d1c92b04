/* When a trace's events begin and end, without the cost of naming them. */
#pragma once

#include "events/rows.h"

typedef struct {
    nc_span events; /* Rows of any kind but `packet`. */
    nc_span others;
} nc_extent;

#define NC_EMPTY_EXTENT ((nc_extent){NC_EMPTY_SPAN, NC_EMPTY_SPAN})

NC_INLINE nc_span nc_span_of(const nc_extent *extent) {
    return nc_span_is_empty(extent->events) ? extent->others : extent->events;
}

NC_INLINE bool nc_is_plain_event(const nc_plain *plain) {
    const nc_shape *shape = plain->shape;
    return NC_LIKELY(shape->payload_field == TracePacket_track_event_tag) ||
           nc_is_event_payload(shape->payload_field, nc_stretch_of(shape->payload, plain->frame));
}

void nc_extent_add_run(nc_extent *extent, const nc_run *run);

/* `items` must hold the entry's. */
void nc_extent_add_entry(nc_extent *extent, const nc_entry *entry, const nc_items *items);
