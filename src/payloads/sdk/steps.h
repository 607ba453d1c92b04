/* The steps that reading a track event from its bytes shares with reading it from its shape. */
#pragma once

#include "payloads/sdk/event.h"

void nc_read_track_event(nc_parser *parser, nc_bytes payload);

/* For a simple counter. NULL unless it has a counter's track, whose values are not deltas. */
const nc_descriptor *nc_absolute_counter_of(const nc_parser *parser, const nc_plain *plain);

/* Works out again what a scope remembers of descriptors. */
void nc_refresh_scope(nc_parser *parser, nc_scope *scope);

/* Adds the event's deltas to their totals, and gives each counter its sum. */
void nc_advance_totals(nc_parser *parser, const nc_track_event *event,
                       nc_reading_of_counter *counters, int count);

/* Gives the item at hand the counter's value, name and owner. */
void nc_describe_counter(nc_parser *parser, const nc_reading_of_counter *counter);

/* If not, an extra counter needs no item, since its time is the event's. */
NC_INLINE bool nc_sees_extras(const nc_parser *parser) {
    return parser->take || nc_wants(parser, NC_WANTS_ROWS | NC_WANTS_COUNTERS | NC_WANTS_TO_WRITE);
}

/* Delivers the event's extra counter at this position, unless it is the thread's time. */
void nc_deliver_extra(nc_parser *parser, uint32_t position, const nc_reading_of_counter *counter);

NC_INLINE void nc_find_track(nc_parser *parser, nc_scope *scope, uint64_t uuid) {
    if (NC_LIKELY(uuid == scope->last_uuid && uuid))
        return;
    uint32_t index = nc_descriptor_index(parser->catalog, scope->machine, uuid);
    scope->last_uuid = uuid;
    scope->last_address = parser->catalog->descriptors.at[index].address;
    if (nc_wants(parser, NC_WANTS_ROWS))
        scope->last_ids = nc_ids_of_descriptor(parser->catalog, index);
}

NC_INLINE nc_event *nc_add_named_event(nc_parser *parser, nc_event_type type, uint32_t track,
                                       uint64_t name_iid, nc_bytes name) {
    nc_event *added = nc_add_event(parser, type, track);
    if (name_iid)
        added->name = nc_interned_string(&parser->scopes, parser->sequence,
                                         InternedData_event_names_tag, name_iid);
    else if (name.data)
        nc_name_slice(parser, added, name);
    return added;
}

NC_INLINE void nc_add_tail(nc_parser *parser, nc_bytes event, bool has_annotations,
                           bool has_flows) {
    if (has_annotations && nc_wants(parser, NC_WANTS_ARGUMENTS))
        nc_add_arguments(parser, event);
    if (has_flows && nc_wants(parser, NC_WANTS_FLOWS))
        nc_add_flow_marks(parser, event);
}

NC_INLINE nc_bytes nc_name_for_row(nc_parser *parser, uint64_t iid, nc_bytes name) {
    if (iid)
        name = nc_text_of(parser->catalog, nc_interned_string(&parser->scopes, parser->sequence,
                                                              InternedData_event_names_tag, iid));
    return name.data ? name : NC_NO_BYTES;
}

NC_INLINE nc_event_type nc_event_type_of(uint64_t type) {
    return (nc_event_type)(type - NC_TYPE_BEGIN + NC_BEGIN);
}

/* Of a slot of eight bytes at most; 0 if it is absent. */
NC_INLINE uint64_t nc_short_value(const nc_slot *slot, const uint8_t *frame) {
    return nc_extract(nc_load64(frame + slot->at), slot->bits);
}

NC_INLINE uint64_t nc_uuid_of(const nc_scope *scope, const nc_event_shape *shape,
                              const uint8_t *frame) {
    return shape->track.bits ? nc_slot_value(&shape->track, frame) : scope->default_uuid;
}

/* Its extra counters are the default ones, and its track is its uuid's or its sequence's thread's.
 */
NC_INLINE bool nc_is_straightforward(const nc_scope *scope, const nc_event_shape *shape,
                                     uint64_t uuid) {
    return shape->counter_count <= scope->default_extra_count &&
           (uuid || (!shape->track.bits && scope->has_thread));
}

/* An end cannot start the trace's span, but a counter beside it can. */
NC_INLINE nc_item_role nc_role_of(const nc_event_shape *shape) {
    return shape->type == NC_TYPE_END && shape->counter_count == 0 ? NC_ITEM_IS_AN_END
                                                                   : NC_ITEM_IS_EVENT;
}

NC_INLINE uint32_t nc_category_in_shape(nc_parser *parser, const nc_event_shape *shape,
                                        const uint8_t *frame) {
    if (shape->category_iids.at)
        return nc_category_by_iids(parser, nc_region_of(shape->category_iids, frame));
    if (shape->category_iid.bits)
        return nc_category_by_iid(parser, nc_short_value(&shape->category_iid, frame));
    return shape->category.at ? nc_string_of(parser->catalog, nc_region_of(shape->category, frame))
                              : NC_NO_STRING;
}
