/* The events of a Pixel's modem. Each is a Pigweed token, which a database in the trace turns into
 * a printf format, and the arguments for that. */
#include "payloads/items.h"
#include "payloads/tokens.h"

static void read_database(nc_parser *parser, nc_bytes payload) {
    nc_define_tokens(parser, nc_find_bytes(payload, PixelModemTokenDatabase_database_tag));
    nc_deliver_as_packet(parser, NC_ITEM_IS_STATE);
}

static nc_bytes find(nc_bytes text, nc_bytes wanted) {
    const uint8_t *found = memmem(text.data, text.size, wanted.data, wanted.size);
    return found ? nc_between(found, nc_end(text)) : NC_ABSENT;
}

/* A message may be a list of entries, each a black square, a key, a diamond and a value. */
#define SQUARE "\xe2\x96\xa0"
#define DIAMOND "\xe2\x99\xa6"

static nc_bytes value_of(nc_bytes message, nc_bytes key) {
    nc_bytes entry = find(message, key);
    if (!entry.data)
        return NC_ABSENT;
    nc_bytes value = nc_after(entry, key.size);
    value.size -= find(value, NC_LITERAL(SQUARE)).size;
    return value;
}

static void add_event(nc_parser *parser, nc_bytes encoded) {
    if (encoded.size < sizeof(uint32_t)) /* It has no token. */
        return;
    nc_bytes message = nc_detokenize(parser, encoded);
    nc_bytes domain = value_of(message, NC_LITERAL(SQUARE "domain" DIAMOND));
    nc_bytes format = value_of(message, NC_LITERAL(SQUARE "format" DIAMOND));
    nc_bytes track = domain.size > 0
                         ? nc_format(parser, "Pixel Modem Events: %.*s", NC_TEXT(domain))
                         : NC_LITERAL("Pixel Modem Events");
    nc_add_named_slice(parser, nc_global_track(parser, nc_string_of(parser->catalog, track)),
                       format.size > 0 ? format : message, 0, 0);
}

static void read_events(nc_parser *parser, nc_bytes payload) {
    nc_values deltas = nc_values_of(payload, TimedList_times_tag);
    uint64_t time = 0, delta;
    uint32_t index = 0;
    NC_EACH_FIELD (field, payload) {
        if (!nc_is_message(&field, TimedList_items_tag) || !nc_next_value(&deltas, &delta))
            continue;
        time += delta;
        if (!nc_open_timed_item(parser, index++, parser->kind->sites, (int64_t)time, NC_ROW_PACKET))
            continue;
        parser->item.size = (uint32_t)nc_whole(&field).size;
        if (nc_wants(parser, NC_WANTS_SLICES))
            add_event(parser, nc_contents(&field));
        nc_deliver(parser);
    }
    if (index == 0)
        nc_deliver_as_packet(parser, NC_ITEM_IS_ASIDE);
}

static void write_events(nc_portion *portion) {
    nc_write_other_fields(portion, TimedList_items_tag, TimedList_times_tag);
    nc_write_message_column(portion, TimedList_items_tag);
    nc_write_delta_column(portion, TimedList_times_tag);
}

NC_KINDS(modem) = {
    {NC_PAYLOAD(pixel_modem_token_database), .is_state = true, .read = read_database},
    {NC_PAYLOAD(pixel_modem_events), .read = read_events, .write = write_events,
     .sites = NC_SITES({{110, 2}, NC_ON_TRACE_CLOCK, NC_NS, NC_SITE_DELTAS})},
    NC_LAST_KIND,
};
