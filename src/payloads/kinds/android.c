/* What Android says of its own state: properties, the display, and statsd's atoms. */
#include <inttypes.h>

#include "payloads/items.h"
#include "payloads/names.h"

static void read_display_state(nc_parser *parser, nc_bytes payload) {
    nc_open_packet_item(parser, NC_ITEM_IS_EVENT);
    nc_add_named_counter(parser, nc_global_track(parser, NC_NO_STRING), NC_LITERAL("ScreenState"),
                         (int32_t)nc_find_number(payload, InitialDisplayState_display_state_tag),
                         0);
    nc_deliver(parser);
}

static bool is_integer(nc_bytes text) {
    size_t at = text.size > 1 && (text.data[0] == '-' || text.data[0] == '+');
    while (at < text.size && text.data[at] >= '0' && text.data[at] <= '9')
        at++;
    return at > 0 && at == text.size;
}

static bool is_counter(nc_bytes name) {
    static const char *const counters[] = {"debug.tracing.screen_state",
                                           "debug.tracing.mcc",
                                           "debug.tracing.mnc",
                                           "debug.tracing.desktop_mode_visible_tasks",
                                           "debug.tracing.battery_status",
                                           "debug.tracing.plug_type"};
    for (size_t i = 0; i < NC_COUNT(counters); i++)
        if (nc_same_bytes(name, nc_string(counters[i])))
            return true;
    return nc_starts_with(name, NC_LITERAL("debug.tracing.battery_stats."));
}

static void read_properties(nc_parser *parser, nc_bytes payload) {
    nc_items items = nc_items_of(parser);
    NC_EACH_FIELD (field, payload) {
        if (!nc_is_message(&field, AndroidSystemProperty_values_tag))
            continue;
        nc_bytes name = nc_find_bytes(nc_contents(&field), PropertyValue_name_tag);
        nc_bytes value = nc_find_bytes(nc_contents(&field), PropertyValue_value_tag);
        nc_item *item = nc_next_item(&items, &field, NC_ROW_PACKET);
        if (nc_same_bytes(name, NC_LITERAL("debug.tracing.device_state"))) {
            nc_add_named_slice(parser, nc_named_track(parser, "DeviceStateChanged"), value, 0, 0);
        } else {
            /* A counter keeps its value while the property is not a number. */
            item->role =
                is_integer(value) && is_counter(name) ? NC_ITEM_IS_EVENT : NC_ITEM_IS_ASIDE;
            nc_add_level(parser, nc_hash_bytes(is_integer(value), name), 0);
        }
        nc_deliver(parser);
    }
    nc_finish_items(&items);
}

/* An atom is a message of one field, and is called after that. */
static nc_bytes name_of_atom(nc_parser *parser, nc_bytes atom) {
    nc_field first = {.end = atom.data};
    uint32_t number = nc_next_field(&first, nc_end(atom)) ? first.number : 0;
    const char *name = nc_atom_name(number);
    return name ? nc_string(name) : nc_format(parser, "atom_%" PRIu32, number);
}

static void read_atoms(nc_parser *parser, nc_bytes payload) {
    nc_values times = nc_values_of(payload, TimedList_times_tag);
    uint32_t index = 0;
    NC_EACH_FIELD (field, payload) {
        if (!nc_is_message(&field, TimedList_items_tag))
            continue;
        uint64_t time = 0;
        nc_next_value(&times, &time);
        if (!nc_open_timed_item(parser, index++, parser->kind->sites, (int64_t)time, NC_ROW_PACKET))
            continue;
        parser->item.size = (uint32_t)nc_whole(&field).size;
        nc_add_named_slice(parser, nc_named_track(parser, "Statsd Atoms"),
                           name_of_atom(parser, nc_contents(&field)), 0, 0);
        nc_deliver(parser);
    }
    if (index == 0)
        nc_deliver_as_packet(parser, NC_ITEM_IS_ASIDE);
}

static void write_atoms(nc_portion *portion) {
    nc_write_other_fields(portion, TimedList_items_tag, TimedList_times_tag);
    nc_write_message_column(portion, TimedList_items_tag);
    nc_write_column(portion, TimedList_times_tag, NC_UNPACKED);
}

NC_KINDS(android) = {
    {NC_PAYLOAD(initial_display_state), .read = read_display_state},
    {NC_PAYLOAD(android_system_property), .read = read_properties, .write = nc_write_items},
    {NC_PAYLOAD(statsd_atom), .read = read_atoms, .write = write_atoms,
     .sites = NC_SITES({{84, 2}, NC_ON_TRACE_CLOCK, NC_NS, NC_SITE_TIMES})},
    NC_LAST_KIND,
};
