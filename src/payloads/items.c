#include "payloads/items.h"

/* Where an item lies. A payload's are kept in a label, for its writer. */
typedef struct {
    const uint8_t *start; /* NULL if it has no field of its own. */
    uint32_t time_field;
} holder_record;

#define HOLDERS_KEY UINT64_MAX

/* Every item that uses a definition reads it, so a longer one is ignored. */
enum { LONGEST_DEFINITION = 8192 };

nc_items nc_items_of(nc_parser *parser) {
    if (nc_wants(parser, NC_WANTS_TO_WRITE))
        nc_label(parser, HOLDERS_KEY)->count = 0;
    parser->item.time = parser->time;
    return (nc_items){parser, 0};
}

static uint32_t add_holder(nc_items *items, const nc_field *holder, uint32_t time_field) {
    nc_parser *parser = items->parser;
    if (nc_wants(parser, NC_WANTS_TO_WRITE)) {
        holder_record record = {holder ? holder->start : NULL, time_field};
        nc_blob *records = nc_label(parser, HOLDERS_KEY);
        nc_blob_append(parser->arena, records, (nc_bytes){(const uint8_t *)&record, sizeof record});
    }
    return items->count++;
}

nc_item *nc_next_item(nc_items *items, const nc_field *holder, nc_row_kind kind) {
    nc_item *item = nc_open_packet_item(items->parser, NC_ITEM_IS_EVENT);
    item->index = add_holder(items, holder, 0);
    item->size = holder ? (uint32_t)nc_whole(holder).size : 0;
    if (item->row.kind != NC_NO_ROW)
        item->row.kind = (uint8_t)(kind == NC_ROW_PACKET && item->index > 0 ? NC_NO_ROW : kind);
    return item;
}

static uint32_t last_field_of(const nc_site *site) {
    size_t depth = NC_SITE_DEPTH - 1;
    while (depth > 0 && !site->path[depth])
        depth--;
    return site->path[depth];
}

nc_item *nc_next_timed_item(nc_items *items, const nc_field *holder, const nc_site *site,
                            nc_row_kind kind) {
    uint32_t time_field = last_field_of(site);
    int64_t raw = (int64_t)nc_find_number(nc_contents(holder), time_field);
    nc_item *item =
        nc_open_timed_item(items->parser, add_holder(items, holder, time_field), site, raw, kind);
    if (item)
        item->size = (uint32_t)nc_whole(holder).size;
    return item;
}

nc_item *nc_open_offset_item(nc_parser *parser, uint32_t index, uint64_t offset) {
    int64_t time;
    if (!nc_add(parser->time, (int64_t)offset, &time) || time < 0)
        return NULL;
    nc_item *item = nc_open_packet_item(parser, NC_ITEM_IS_EVENT);
    item->index = index;
    item->time = time;
    item->size = index == 0 ? parser->size : 0;
    return item;
}

void nc_deliver_as_packet(nc_parser *parser, nc_item_role role) {
    nc_open_packet_item(parser, role);
    nc_deliver(parser);
}

void nc_finish_items(nc_items *items) {
    if (items->count == 0)
        nc_deliver_as_packet(items->parser, NC_ITEM_IS_ASIDE);
}

typedef struct {
    nc_portion *portion;
    nc_bytes records;
    uint32_t index;
    holder_record next; /* That of item `index`. Its `start` is NULL after the last. */
} item_writer;

static void find_holder(item_writer *writer, uint32_t from) {
    size_t count = writer->records.size / sizeof(holder_record);
    writer->next.start = NULL;
    for (writer->index = from; writer->index < count; writer->index++) {
        memcpy(&writer->next, writer->records.data + writer->index * sizeof(holder_record),
               sizeof(holder_record));
        if (writer->next.start)
            return;
    }
}

static bool write_holder(item_writer *writer, const nc_field *field) {
    const nc_choice *choice = NULL;
    uint32_t time_field = writer->next.time_field;
    for (; writer->next.start == field->start; find_holder(writer, writer->index + 1))
        choice = choice ? choice : nc_choice_of(writer->portion, writer->index);
    if (choice && choice->is_moved && choice->raw != 0 && time_field)
        nc_put_with_number(writer->portion->out, field, time_field, (uint64_t)choice->raw);
    else if (choice)
        nc_put(writer->portion->out, nc_whole(field));
    return choice != NULL;
}

/* True if the message has a chosen item. */
static bool write_fields(item_writer *writer, nc_bytes message, uint32_t left_out) {
    nc_buffer *out = writer->portion->out;
    bool has_item = false;
    NC_EACH_FIELD (field, message) {
        bool holds_item = writer->next.start && writer->next.start < field.end;
        if (holds_item && writer->next.start == field.start) {
            has_item |= write_holder(writer, &field);
        } else if (holds_item) {
            uint8_t *start = out->at;
            nc_nest nest = nc_open(out, field.number, (size_t)field.value);
            if (write_fields(writer, nc_contents(&field), 0)) {
                nc_close(out, nest);
                has_item = true;
            } else {
                out->at = start;
            }
        } else if (field.number != left_out) {
            nc_put(out, nc_whole(&field));
        }
    }
    return has_item;
}

static void write_items(nc_portion *portion, uint32_t left_out) {
    item_writer writer = {.portion = portion,
                          .records = nc_blob_bytes(nc_label(portion->parser, HOLDERS_KEY))};
    find_holder(&writer, 0);
    write_fields(&writer, portion->payload, left_out);
}

void nc_write_items(nc_portion *portion) {
    write_items(portion, 0);
}

void nc_write_items_alone(nc_portion *portion) {
    write_items(portion, portion->parser->kind->state_field);
}

void nc_add_named_counter(nc_parser *parser, nc_address track, nc_bytes name, int64_t value,
                          unsigned flags) {
    if (nc_wants(parser, NC_WANTS_COUNTERS))
        track.name = nc_string_of(parser->catalog, name);
    nc_row *row = &parser->item.row, before = *row;
    nc_add_counter(parser, track, value, flags);
    if (row->kind == NC_ROW_PACKET)
        *row = before;
    else
        row->name = name;
}

nc_event *nc_add_named_slice(nc_parser *parser, nc_address track, nc_bytes name, int64_t duration,
                             unsigned flags) {
    if (duration < 0) {
        parser->item.role = NC_ITEM_IS_ASIDE;
        return NULL;
    }
    bool is_wanted = nc_wants(parser, NC_WANTS_SLICES);
    nc_event *event =
        nc_add_complete(parser, is_wanted ? nc_track(parser, track) : NC_NO_ADDRESS, duration);
    if (!is_wanted) {
        parser->item.event_count--;
        return NULL;
    }
    /* Moving it would take a new duration, and no writer here knows where that goes. */
    event->flags = (uint16_t)(flags | (duration > 0 ? NC_KEEPS_TIME : 0));
    nc_name_slice(parser, event, name);
    return event;
}

static nc_event *add_with_cookie(nc_parser *parser, nc_event_type type, nc_address track,
                                 uint64_t cookie) {
    if (!nc_wants(parser, NC_WANTS_SLICES))
        return NULL;
    nc_event *event = nc_add_event(parser, type, nc_track(parser, track));
    event->id = cookie;
    event->flags = NC_HAS_COOKIE;
    return event;
}

nc_event *nc_add_begin(nc_parser *parser, nc_address track, nc_bytes name, uint64_t cookie) {
    nc_event *event = add_with_cookie(parser, NC_BEGIN, track, cookie);
    if (event)
        nc_name_slice(parser, event, name);
    return event;
}

void nc_add_end(nc_parser *parser, nc_address track, uint64_t cookie) {
    parser->item.role = NC_ITEM_IS_AN_END;
    add_with_cookie(parser, NC_END, track, cookie);
}

void nc_add_level(nc_parser *parser, uint64_t key, unsigned flags) {
    nc_add_dependency(parser, NC_LEVEL, nc_numbered_track(parser, key), flags);
}

void nc_sight_ids(nc_parser *parser, nc_ids ids) {
    if (nc_wants(parser, NC_WANTS_IDENTITY))
        nc_sight_thread(parser, nc_thread_address(parser->catalog, parser->machine, ids),
                        NC_ABSENT);
}

void nc_define(nc_parser *parser, uint64_t key, nc_bytes definition) {
    nc_catalog *catalog = parser->catalog;
    if (definition.size > LONGEST_DEFINITION)
        return;
    nc_map_put(catalog->arena, &catalog->definitions, key, parser->machine,
               nc_string_of(catalog, definition));
}

void nc_define_once(nc_parser *parser, uint64_t key, nc_bytes definition) {
    if (!nc_definition(parser, key).data)
        nc_define(parser, key, definition);
}

nc_bytes nc_definition(const nc_parser *parser, uint64_t key) {
    uint32_t string = nc_map_find(&parser->catalog->definitions, key, parser->machine);
    return string == NC_NONE ? NC_ABSENT : nc_text_of(parser->catalog, string);
}

nc_bytes nc_name_or_number(nc_parser *parser, nc_bytes name, uint64_t number) {
    return name.size > 0 ? name : nc_decimal(parser, (int64_t)number);
}

double nc_as_float(uint64_t bits) {
    uint32_t low = (uint32_t)bits;
    float value;
    memcpy(&value, &low, sizeof value);
    return value;
}
