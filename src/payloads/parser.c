#include <inttypes.h>
#include <stdio.h>

#include "payloads/binaries.h"
#include "payloads/descriptors.h"
#include "payloads/sdk/steps.h"

enum { MOST_SOURCES = 1 << 16 };

void nc_parser_begin(nc_parser *parser, nc_stage *stage, nc_catalog *catalog, unsigned wants) {
    catalog->reading++;
    catalog->latest_ftrace_start = catalog->ftrace_starts.count = 0;
    *parser = (nc_parser){.stage = stage,
                          .arena = stage->tables,
                          .catalog = catalog,
                          .wants = wants,
                          .events_span = NC_EMPTY_SPAN,
                          .others_span = NC_EMPTY_SPAN,
                          .scopes = {.arena = stage->tables,
                                     .catalog = catalog,
                                     .notices_all_interned = wants & NC_WANTS_TO_WRITE,
                                     .version = 1}};
    parser->cached[TracePacket_track_event_tag].kind = nc_kind_of(TracePacket_track_event_tag);
    parser->cached[TracePacket_track_event_tag].source =
        nc_source_named(parser, "", NC_LITERAL("track_event"));
}

uint32_t nc_source_named(nc_parser *parser, const char *prefix, nc_bytes name) {
    nc_pool *sources = &parser->catalog->sources;
    char text[NC_MESSAGE_SIZE];
    (void)snprintf(text, sizeof text, "%s%.*s", prefix, NC_TEXT(name));
    if (sources->strings.count >= MOST_SOURCES && !nc_pool_find(sources, nc_string(text)))
        return nc_pool_add(sources, NC_LITERAL("others"));
    return nc_pool_add(sources, nc_string(text));
}

static void choose_kind(nc_parser *parser, uint32_t field) {
    bool is_cached = field < NC_CACHED_KINDS;
    if (is_cached && parser->cached[field].source) {
        parser->kind = parser->cached[field].kind;
        parser->source = parser->cached[field].source;
        return;
    }
    parser->kind = nc_kind_of(field);
    parser->source = nc_source_named(parser, "",
                                     parser->kind ? nc_string(parser->kind->name)
                                                  : nc_format(parser, "%" PRIu32, field));
    if (is_cached) {
        parser->cached[field].kind = parser->kind;
        parser->cached[field].source = parser->source;
    }
}

/* Of a packet with no payload, what it has instead. */
static uint32_t source_field_of(const nc_packet *packet) {
    return packet->payload_field               ? packet->payload_field
           : packet->has & NC_HAS(NC_INTERNED) ? TracePacket_interned_data_tag
                                               : TracePacket_defaults_tag;
}

void nc_set_entry(nc_parser *parser, const nc_entry *entry) {
    parser->entry = entry;
    parser->ordinal = entry->ordinal;
    parser->sequence = entry->sequence;
    parser->machine = entry->machine;
    parser->unclaimed = parser->size = (uint32_t)entry->frame.bytes.size;
    parser->time = entry->outcome == NC_PLACED ? entry->time : parser->latest;
    parser->is_needed_everywhere = parser->needs_editing = parser->is_repeat = false;
    parser->describes_thread = false;
    parser->descriptor = NC_NONE;
    parser->has_new_interned = false;
}

static void parse_entry(nc_parser *parser, const nc_entry *entry) {
    const nc_packet *packet = &entry->frame.packet;
    nc_set_entry(parser, entry);
    parser->catalog->highest_sequence = NC_MAX(parser->catalog->highest_sequence, packet->sequence);
    parser->delta_count = 0;
    parser->has_new_interned = nc_scopes_read(&parser->scopes, entry);
    choose_kind(parser, source_field_of(packet));
    if (nc_wants(parser, NC_WANTS_BINARIES) && packet->has & NC_HAS(NC_INTERNED))
        nc_read_mappings(parser, packet->part[NC_INTERNED], InternedData_mappings_tag);

    const nc_kind *kind = parser->kind;
    bool is_state = kind && kind->is_state;
    if (!nc_is_read(entry))
        return;
    if (entry->outcome == NC_PLACED || entry->bundle.has_times) {
        uint64_t *first =
            NC_SLOT(parser->catalog->arena, parser->catalog->first_packets, entry->machine);
        *first = *first ? *first : entry->ordinal;
    }
    if (NC_UNLIKELY(nc_has_leading_descriptor(packet)))
        nc_read_leading_descriptor(parser);
    if (kind && kind->read) {
        kind->read(parser, packet->payload);
        return;
    }
    /* Nothing says when an unknown payload with no time belongs. */
    parser->is_needed_everywhere = !kind && entry->outcome == NC_UNTIMED;
    nc_open_packet_item(parser, is_state ? NC_ITEM_IS_STATE : NC_ITEM_IS_ASIDE);
    nc_deliver(parser);
}

void nc_parse_entry(nc_parser *parser, const nc_entry *entry) {
    parse_entry(parser, entry);
    if (parser->totals.at && parser->unclaimed > 0 && parser->time >= parser->rest_counts.first &&
        parser->time <= parser->rest_counts.last)
        nc_count_items(parser, parser->source, 0, parser->unclaimed);
}

/* With nothing wanted but the span, a simple event is its time and no more, and any other with no
 * duration matters only outside the span so far, or to a check, since it may be refused. Returns
 * the index of the first that needs more. */
static size_t add_plain_times(nc_parser *parser, const nc_run *run, size_t at) {
    const bool checks = nc_wants(parser, NC_WANTS_SOUNDNESS);
    nc_span span = parser->events_span;
    int64_t latest = parser->latest;
    for (; at < run->count; at++) {
        const nc_plain *plain = &run->packets[at];
        const nc_event_shape *event = &plain->shape->event;
        if (NC_UNLIKELY(!event->is_simple) &&
            (checks || !plain->shape->is_bare_event || event->has_duration ||
             plain->time < span.first || plain->time > span.last))
            break;
        if (NC_UNLIKELY(plain->time < span.first) && nc_role_of(event) == NC_ITEM_IS_EVENT)
            span.first = plain->time;
        span.last = NC_MAX(span.last, plain->time);
        latest = NC_MAX(latest, plain->time);
    }
    parser->events_span = span;
    parser->latest = latest;
    return at;
}

/* Lost packets give no items, but their bytes count. */
static void count_lost(nc_parser *parser, const nc_run *run) {
    if (!parser->totals.at || parser->latest < parser->rest_counts.first ||
        parser->latest > parser->rest_counts.last)
        return;
    for (const nc_plain *plain = run->packets; plain < run->packets + run->count; plain++) {
        choose_kind(parser, plain->shape->payload_field);
        parser->unclaimed = plain->shape->size;
        nc_count_items(parser, parser->source, 0, parser->unclaimed);
    }
}

bool nc_stands_alone(nc_parser *parser, const nc_plain *plain) {
    const nc_shape *shape = plain->shape;
    if (shape->has_interned)
        return false;
    if (shape->payload_field == TracePacket_track_event_tag)
        return shape->event.is_simple_counter && nc_absolute_counter_of(parser, plain);
    choose_kind(parser, shape->payload_field);
    const nc_kind *kind = parser->kind;
    return kind && kind->stands_alone &&
           !(kind->state_field &&
             nc_find_bytes(nc_region_of(shape->payload, plain->frame), kind->state_field).size);
}

void nc_parse_run(nc_parser *parser, const nc_run *run) {
    if (run->is_lost) {
        count_lost(parser, run);
        return;
    }
    const unsigned need_items = NC_WANTS_ROWS | NC_WANTS_TO_WRITE;
    bool only_spans = !parser->take && !nc_wants(parser, ~(unsigned)NC_WANTS_SOUNDNESS);
    bool only_records = parser->events && !parser->take && nc_wants(parser, NC_WANTS_SLICES) &&
                        !nc_wants(parser, need_items);
    for (size_t i = 0; i < run->count; i++) {
        if (only_records && run->packets[i].shape->event.is_simple &&
            (i = nc_record_plain_events(parser, run, i)) == run->count)
            break;
        if (only_spans && (i = add_plain_times(parser, run, i)) == run->count)
            break;
        const nc_plain *plain = &run->packets[i];
        if (NC_UNLIKELY(!nc_parse_plain_event(parser, plain, run->first_ordinal + i)) &&
            !nc_parse_bare_event(parser, plain, run->first_ordinal + i)) {
            nc_entry entry;
            nc_plain_to_entry(parser->stage->timeline, run, i, &entry);
            nc_parse_entry(parser, &entry);
        }
    }
}

nc_span nc_parsed_span(const nc_parser *parser) {
    nc_span span = parser->events_span;
    if (span.last == INT64_MIN)
        return parser->others_span;
    return (nc_span){NC_MIN(span.first, span.last), span.last};
}
