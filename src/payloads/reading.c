#include "payloads/reading.h"

#include <stdarg.h>
#include <stdio.h>

enum { LONGEST_FORMATTED = 4096 };

nc_bytes nc_format(nc_parser *parser, const char *format, ...) {
    nc_blob *text = &parser->text;
    NC_ROOM(parser->arena, *text, LONGEST_FORMATTED);
    va_list arguments;
    va_start(arguments, format);
    int size = vsnprintf((char *)text->at, LONGEST_FORMATTED, format, arguments);
    va_end(arguments);
    text->count = (uint32_t)NC_MIN(NC_MAX(size, 0), LONGEST_FORMATTED - 1);
    return nc_blob_bytes(text);
}

nc_bytes nc_decimal(nc_parser *parser, int64_t number) {
    nc_blob *text = &parser->text;
    NC_ROOM(parser->arena, *text, LONGEST_FORMATTED);
    text->count = (uint32_t)(nc_write_integer(text->at, number) - text->at);
    return nc_blob_bytes(text);
}

nc_item *nc_open_packet_item(nc_parser *parser, nc_item_role role) {
    bool is_timed = parser->entry->outcome == NC_PLACED;
    nc_item *item = nc_open_item(parser, 0, parser->time, is_timed ? NC_ROW_PACKET : NC_NO_ROW);
    item->role = (uint8_t)role;
    item->size = parser->size;
    item->row.name = nc_pool_get(&parser->catalog->sources, parser->source);
    return item;
}

nc_item *nc_open_timed_item(nc_parser *parser, uint32_t index, const nc_site *site, int64_t raw,
                            nc_row_kind kind) {
    /* One with no time of its own takes the packet's. */
    int64_t time = raw != 0 ? nc_time_at(parser, site, raw) : parser->time;
    if (time == NC_NO_TIME || (raw == 0 && parser->entry->outcome != NC_PLACED))
        return NULL;
    nc_item *item = nc_open_item(parser, index, time, kind);
    item->site = raw != 0 ? site : NULL;
    item->raw = raw;
    if (kind == NC_ROW_PACKET)
        item->row.name = nc_pool_get(&parser->catalog->sources, parser->source);
    return item;
}

void nc_record_events(nc_parser *parser, bool is_kept) {
    const nc_item *item = &parser->item;
    for (uint32_t i = 0; i < item->event_count; i++) {
        nc_event event = item->events[i];
        if (!is_kept && event.type < NC_FIRST_IDENTITY_EVENT) {
            /* Whose it was, and what that thread is called, still holds. */
            bool names = event.type == NC_SWITCH || event.type == NC_WAKING;
            if (!event.track)
                continue;
            event = (nc_event){.time = event.time,
                               .track = event.track,
                               .name = names ? event.name : NC_NO_STRING,
                               .type = NC_THREAD_NAME,
                               .flags = event.flags & NC_FROM_FTRACE,
                               .value = NC_THREAD_NAMED_BY_KERNEL};
        }
        if (item->event_count > 1 && (event.type <= NC_COMPLETE || event.type == NC_WRITE_CALL))
            event.flags |= NC_SHARES_ITEM;
        if (is_kept && i + 1 == item->event_count && parser->tail.count > 0)
            nc_record_whole_event(parser->events, &event, nc_blob_bytes(&parser->tail));
        else
            nc_record_event(parser->events, &event);
    }
}

nc_event *nc_add_complete(nc_parser *parser, uint32_t track, int64_t duration) {
    nc_event *event = nc_add_event(parser, NC_COMPLETE, track);
    event->value = NC_MIN(duration, INT64_MAX - 1 - event->time);
    parser->events_span.last =
        NC_MAX(parser->events_span.last, event->time + NC_MAX(event->value, 0));
    return event;
}

void nc_add_counter(nc_parser *parser, nc_address track, int64_t value, unsigned flags) {
    track.is_counter = true;
    nc_add_value(parser,
                 nc_wants(parser, NC_WANTS_COUNTERS) ? nc_track(parser, track) : NC_NO_ADDRESS,
                 value, flags);
}

void nc_add_dependency(nc_parser *parser, nc_event_type type, nc_address track, unsigned flags) {
    if (!nc_wants(parser, NC_WANTS_SERIALS))
        return;
    track.is_counter = true;
    if (!track.family)
        track.family = nc_string_of(parser->catalog,
                                    nc_pool_get(&parser->catalog->sources, parser->item.source));
    nc_add_event(parser, type, nc_track(parser, track))->flags = (uint16_t)flags;
}

void nc_add_to_tail(nc_parser *parser, uint32_t field, nc_bytes bytes) {
    uint8_t head[1 + NC_VARINT_MAX] = {(uint8_t)NC_TAG(field, NC_DELIMITED)};
    nc_blob_append(parser->arena, &parser->tail,
                   nc_between(head, nc_write_varint(head + 1, bytes.size)));
    nc_blob_append(parser->arena, &parser->tail, bytes);
}

void nc_name_slice(nc_parser *parser, nc_event *event, nc_bytes name) {
    event->name = name.data ? nc_slice_name_of(parser->catalog, name) : NC_NO_STRING;
    if (NC_UNLIKELY(event->name == NC_NAME_IN_TAIL))
        nc_add_to_tail(parser, NC_TAIL_NAME, name);
}

void nc_record_identity(nc_parser *parser, nc_event event, nc_bytes listing) {
    if (!parser->events || !nc_wants(parser, NC_WANTS_IDENTITY))
        return;
    parser->tail.count = 0;
    if (listing.size > 0 && nc_wants(parser, NC_WANTS_SERIALS))
        nc_add_to_tail(parser, NC_TAIL_LISTING, listing);
    nc_record_whole_event(parser->events, &event, nc_blob_bytes(&parser->tail));
    parser->tail.count = 0;
}

nc_blob *nc_label(nc_parser *parser, uint64_t key) {
    return NC_ENTRY(parser->arena, parser->labels, nc_key(parser->kind->field, key),
                    parser->machine);
}

int64_t *nc_number(nc_parser *parser, uint64_t key) {
    return NC_ENTRY(parser->arena, parser->numbers, nc_key(parser->kind->field, key),
                    parser->machine);
}
