/* For payloads that are simple enough to share a way of being read and written: one item, or
 * items that each lie in a field of their own. */
#pragma once

#include "payloads.pb.h"
#include "payloads/portion.h"

/* Begins the nc_kind of this field of TracePacket. */
#define NC_PAYLOAD(field_name) .field = TracePacket_##field_name##_tag, .name = #field_name

#define NC_STATE(field_name)                                                                       \
    { NC_PAYLOAD(field_name), .is_state = true }

/* The name of an enum's value, or NULL. */
#define NC_NAME_OF(names, value) ((uint64_t)(value) < NC_COUNT(names) ? (names)[value] : NULL)

/* The items of the payload at hand. */
typedef struct {
    nc_parser *parser;
    uint32_t count;
} nc_items;

nc_items nc_items_of(nc_parser *parser);

/* Starts the next item, at the packet's time. `holder` is its field, at any depth of the payload
 * and after those of earlier items; an item with none is written whenever any other is. Of a
 * payload's `packet` rows, only the first is shown. */
nc_item *nc_next_item(nc_items *items, const nc_field *holder, nc_row_kind kind);

/* The same, if the holder has a time at this site. NULL if that time cannot be placed. */
nc_item *nc_next_timed_item(nc_items *items, const nc_field *holder, const nc_site *site,
                            nc_row_kind kind);

/* Starts an item that lies this many nanoseconds after its packet. NULL if that is no time. */
nc_item *nc_open_offset_item(nc_parser *parser, uint32_t index, uint64_t offset);

/* Delivers the whole payload as one `packet` row with no events, */
void nc_deliver_as_packet(nc_parser *parser, nc_item_role role);

/* or does that only if it has had no item. */
void nc_finish_items(nc_items *items);

/* Writes a payload that was read so, without the holders of the items that are not chosen, and
 * without the messages that they leave with no item. */
void nc_write_items(nc_portion *portion);

/* The same, and it leaves out the kind's `state_field`. */
void nc_write_items_alone(nc_portion *portion);

/* These add an event to the open item, if it is wanted. The slice is NULL if it is not. */
void nc_add_named_counter(nc_parser *parser, nc_address track, nc_bytes name, int64_t value,
                          unsigned flags);
nc_event *nc_add_named_slice(nc_parser *parser, nc_address track, nc_bytes name, int64_t duration,
                             unsigned flags);
nc_event *nc_add_begin(nc_parser *parser, nc_address track, nc_bytes name, uint64_t cookie);
void nc_add_end(nc_parser *parser, nc_address track, uint64_t cookie);

/* For an item whose values hold until the next with the same key. */
void nc_add_level(nc_parser *parser, uint64_t key, unsigned flags);

NC_INLINE nc_address nc_named_track(nc_parser *parser, const char *name) {
    return nc_global_track(parser, nc_literal(parser->catalog, name));
}

NC_INLINE nc_address nc_numbered_track(const nc_parser *parser, uint64_t number) {
    nc_address track = nc_global_track(parser, NC_NO_STRING);
    track.number = number;
    return track;
}

/* Says that this thread and its process exist, at the time of the latest item. */
void nc_sight_ids(nc_parser *parser, nc_ids ids);

/* The trace processor gives every process a main thread. */
NC_INLINE void nc_sight_process(nc_parser *parser, int64_t pid) {
    nc_sight_ids(parser, (nc_ids){pid, pid});
}

/* What an id stands for on the packet's machine, by a key that starts from a payload's field. A
 * later reading knows it from the start, since it may come after the items that use it. */
void nc_define(nc_parser *parser, uint64_t key, nc_bytes definition);
void nc_define_once(nc_parser *parser, uint64_t key, nc_bytes definition);
nc_bytes nc_definition(const nc_parser *parser, uint64_t key); /* Or NC_ABSENT. */

/* The name if there is one, else the number in decimal. */
nc_bytes nc_name_or_number(nc_parser *parser, nc_bytes name, uint64_t number);

/* Of a field of type float. */
double nc_as_float(uint64_t bits);
