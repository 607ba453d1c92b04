/* What the files in kinds/ use to deliver items and events. */
#pragma once

#include "base/text.h"
#include "clock/reading.h"
#include "payloads/parser.h"

#define NC_NO_TIME INT64_MIN

/* Units of nc_site. */
#define NC_NS 1
#define NC_US NC_MICROSECOND
#define NC_MS NC_MILLISECOND

NC_INLINE bool nc_wants(const nc_parser *parser, unsigned any) {
    return parser->wants & any;
}

/* Starts the next item, as a row of this kind with nothing in it. */
NC_INLINE nc_item *nc_open_item(nc_parser *parser, uint32_t index, int64_t time, nc_row_kind kind) {
    nc_item *item = &parser->item;
    item->time = time;
    item->index = index;
    item->source = parser->source;
    item->size = 0;
    item->role = NC_ITEM_IS_EVENT;
    item->is_scheduling = false;
    item->site = NULL;
    item->likeness = 0;
    item->row = (nc_row){.kind = (uint8_t)kind,
                         .machine = parser->machine,
                         .cpu = NC_NO_ID,
                         .ids = NC_NO_IDS,
                         .name = NC_NO_BYTES};
    item->event_count = parser->tail.count = 0;
    return item;
}

/* The same for the whole payload at the packet's time, shown as a `packet` row. */
nc_item *nc_open_packet_item(nc_parser *parser, nc_item_role role);

/* The same for an item whose time is written at this site. NULL if that time cannot be placed. */
nc_item *nc_open_timed_item(nc_parser *parser, uint32_t index, const nc_site *site, int64_t raw,
                            nc_row_kind kind);

/* On the output clock and shifted, or NC_NO_TIME. */
int64_t nc_time_at(nc_parser *parser, const nc_site *site, int64_t raw);
int64_t nc_shifted_time(const nc_parser *parser, int64_t time);

NC_INLINE nc_event *nc_add_event(nc_parser *parser, nc_event_type type, uint32_t track) {
    nc_item *item = &parser->item;
    nc_event *event = &item->events[item->event_count++];
    *event =
        (nc_event){.time = item->time,
                   .track = track,
                   .type = (uint16_t)type,
                   .source = item->source,
                   .serial = nc_wants(parser, NC_WANTS_SERIALS) ? nc_serial_of(parser, item) : 0};
    return event;
}

NC_INLINE void nc_count_items(nc_parser *parser, uint32_t source, uint64_t items, size_t bytes) {
    nc_source_count *total = NC_SLOT(parser->arena, parser->totals, source);
    bytes = NC_MIN(bytes, parser->unclaimed);
    parser->unclaimed -= bytes;
    total->items += items;
    total->bytes += bytes;
}

void nc_record_events(nc_parser *parser, bool is_kept);

NC_INLINE void nc_deliver(nc_parser *parser) {
    const nc_item *item = &parser->item;
    if (NC_LIKELY(item->role == NC_ITEM_IS_EVENT))
        parser->events_span.first = NC_MIN(parser->events_span.first, item->time);
    if (NC_LIKELY(item->role <= NC_ITEM_IS_AN_END))
        parser->events_span.last = NC_MAX(parser->events_span.last, item->time);
    else if (item->row.kind != NC_NO_ROW)
        nc_span_add(&parser->others_span, item->time);
    parser->latest = NC_MAX(parser->latest, item->time);
    if (parser->totals.at && !parser->take)
        nc_count_items(parser, item->source, 1, item->size);
    bool is_kept = !parser->take || parser->take(parser->context, item);
    const unsigned readings =
        1U << NC_ROW_GPU_COUNTER | 1U << NC_ROW_GPU_MEM_TOTAL | 1U << NC_ROW_SAMPLE;
    if (parser->watch && readings >> item->row.kind & 1 && is_kept)
        parser->watch(parser->watcher, item);
    if (item->event_count == 0 || !parser->events)
        return;
    if (NC_LIKELY(is_kept && item->event_count == 1 && parser->tail.count == 0))
        nc_record_event(parser->events, item->events);
    else
        nc_record_events(parser, is_kept);
}

/* A complete slice's end counts towards the span too. */
nc_event *nc_add_complete(nc_parser *parser, uint32_t track, int64_t duration);

NC_INLINE bool nc_wants_counter(const nc_parser *parser, uint32_t track) {
    return nc_wants(parser, NC_WANTS_COUNTERS) &&
           !(nc_wants(parser, NC_WANTS_ONLY_OWNED) &&
             nc_address_at(parser->catalog, track)->kind == NC_OF_NOBODY);
}

/* Gives the row this value, and adds the event if counters are wanted. */
NC_INLINE void nc_add_value(nc_parser *parser, uint32_t track, int64_t value, unsigned flags) {
    nc_row *row = &parser->item.row;
    if (row->value_kind == NC_NO_VALUE) {
        row->value_kind = flags & NC_IS_REAL ? NC_REAL_VALUE : NC_WHOLE_VALUE;
        row->value = value;
    }
    if (!nc_wants_counter(parser, track))
        return;
    nc_event *event = nc_add_event(parser, NC_COUNTER, track);
    event->value = value;
    event->flags = (uint16_t)flags;
}

/* The same for a track that has no number yet. */
void nc_add_counter(nc_parser *parser, nc_address track, int64_t value, unsigned flags);

/* Adds an NC_LEVEL, NC_TALLY or NC_LINK, if a cut is being planned. */
void nc_add_dependency(nc_parser *parser, nc_event_type type, nc_address track, unsigned flags);

/* For an item's last event only, since the name may go into the tail. */
void nc_name_slice(nc_parser *parser, nc_event *event, nc_bytes name);

void nc_add_to_tail(nc_parser *parser, uint32_t field, nc_bytes bytes);

NC_INLINE void nc_set_value(nc_row *row, int64_t value) {
    row->value_kind = NC_WHOLE_VALUE;
    row->value = value;
}

NC_INLINE nc_address nc_global_track(const nc_parser *parser, uint32_t name) {
    return (nc_address){.kind = NC_OF_NOBODY, .machine = parser->machine, .name = name};
}

NC_INLINE nc_address nc_process_track(const nc_parser *parser, int64_t pid, uint32_t name) {
    return (nc_address){
        .ids.pid = pid, .kind = NC_OF_PROCESS, .machine = parser->machine, .name = name};
}

NC_INLINE nc_address nc_thread_track(const nc_parser *parser, int64_t tid, uint32_t name) {
    return (nc_address){
        .ids = {NC_NO_ID, tid}, .kind = NC_OF_THREAD, .machine = parser->machine, .name = name};
}

NC_INLINE uint32_t nc_track(nc_parser *parser, nc_address address) {
    return nc_address_number(parser->catalog, &address);
}

NC_INLINE uint32_t nc_thread_by_id(nc_parser *parser, int64_t tid) {
    return nc_thread_address(parser->catalog, parser->machine, (nc_ids){NC_NO_ID, tid});
}

/* Says that a thread exists at the item's time, in the process that its address gives, and that
 * the kernel calls it `name`, if that is given. Of many alike, only two become events. */
void nc_sight_thread(nc_parser *parser, uint32_t address, nc_bytes name);

/* Between the first and the last of a run, the thread can only have been replaced by one that is
 * born and gone again, and its birth names it. Such gaps are kept short all the same. */
#define NC_LONGEST_SIGHTING ((uint64_t)(100 * NC_MILLISECOND))

void nc_start_sighting(nc_parser *parser, nc_mention mention, int64_t time);

/* False if the thread's sighting so far cannot be made to cover this one. It must have had one. */
NC_INLINE bool nc_extend_sighting(nc_parser *parser, nc_mention mention, int64_t time) {
    nc_sighting *sighting = &parser->sightings.at[mention.address];
    if (NC_UNLIKELY(!sighting->is_open || (sighting->name != mention.name && mention.name) ||
                    (uint64_t)time - (uint64_t)sighting->span.first >= NC_LONGEST_SIGHTING))
        return false;
    sighting->span.last = NC_MAX(sighting->span.last, time);
    return true;
}

/* As nc_sight_thread(), for a parser that has `events` and a name that the catalog has. */
NC_INLINE void nc_sight_again(nc_parser *parser, nc_mention mention, int64_t time) {
    if (NC_UNLIKELY(mention.address >= parser->sightings.count) ||
        !nc_extend_sighting(parser, mention, time))
        nc_start_sighting(parser, mention, time);
}

/* Records an event about who is who at once, outside any item. */
void nc_record_identity(nc_parser *parser, nc_event event, nc_bytes listing);

uint32_t nc_source_named(nc_parser *parser, const char *prefix, nc_bytes name);

/* The text stays until the next call of either. */
nc_bytes nc_format(nc_parser *parser, const char *format, ...) NC_PRINTF(2);
nc_bytes nc_decimal(nc_parser *parser, int64_t number);

/* For "%.*s". */
#define NC_TEXT(bytes) (int)NC_MIN((bytes).size, 1000), (const char *)(bytes).data

/* What a kind remembers from one packet to the next, by a key of its own making. Both start empty,
 * and move at the next call. */
nc_blob *nc_label(nc_parser *parser, uint64_t key);
int64_t *nc_number(nc_parser *parser, uint64_t key);

NC_INLINE uint64_t nc_key(uint64_t a, uint64_t b) {
    return nc_mix(nc_mix(0, a), b);
}

NC_INLINE int64_t nc_id_of(const nc_message *message, unsigned number) {
    return nc_has_number(message, number) ? (int32_t)message->value[number] : NC_NO_ID;
}

/* NC_ABSENT if the message has no such field. */
NC_INLINE nc_bytes nc_text_in(const nc_message *message, unsigned number) {
    return nc_has_bytes(message, number) ? nc_bytes_of(message, number) : NC_ABSENT;
}
