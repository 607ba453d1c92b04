/* What the modes that read events know of a track event from its packet's shape. */
#pragma once

#include "packet/scan.h"
#include "timeline/slots.h"

enum { NC_SHAPE_COUNTERS = 2 };

/* Where a track event's fields are, if it `is_simple`: a begin, an end or an instant with at most
 * one category that is not interned, and no other fields that matter. */
typedef struct {
    bool is_simple, has_annotations, has_flows, has_duration;
    bool is_all_interned; /* It is simple, with no text of its own and one category at most. */
    bool is_simple_counter, has_real_value; /* It has a track and a value, and no name. */
    uint8_t type, counter_count;
    nc_region name, category; /* At 0 if they are absent. */
    nc_region category_iids;  /* From the first field to the last, if there are several. */
    nc_slot name_iid, category_iid, track, counters[NC_SHAPE_COUNTERS];
    nc_slot value;
} nc_event_shape;

/* It may depend only on what a shape proves: the tags and extents of the fields of the event and of
 * its legacy event, the type, and the legacy phase. */
void nc_describe_event(nc_event_shape *event, const uint8_t *frame, nc_bytes bytes, bool is_bare);
