/* Events that a trace describes itself. Those whose fields have certain names are slices or
 * counters. */
#include "payloads/ftrace/ftrace.h"

static void read_field_descriptor(nc_generic_event *generic, nc_bytes bytes) {
    enum { INT64 = 3, UINT64 = 4, INT32 = 5, STRING = 9, UINT32 = 13 };
    nc_message field;
    nc_decode(&field, bytes);
    nc_bytes name = nc_bytes_of(&field, GenericField_name_tag);
    uint64_t type = nc_number_of(&field, GenericField_type_tag);
    if (nc_number_of(&field, GenericField_number_tag) >= NC_LOW_FIELDS)
        return;
    uint8_t number = (uint8_t)nc_number_of(&field, GenericField_number_tag);
    if (type == STRING) {
        if (nc_same_bytes(name, NC_LITERAL("slice_name")))
            generic->slice_name = number;
        else if (nc_same_bytes(name, NC_LITERAL("track_name")))
            generic->track_name = number;
    } else if (type == INT64 || type == UINT64 || type == INT32 || type == UINT32) {
        if (nc_same_bytes(name, NC_LITERAL("track_event_type"))) {
            generic->phase = number;
        } else if (nc_same_bytes(name, NC_LITERAL("counter_value"))) {
            generic->value = number;
        } else if (nc_starts_with(name, NC_LITERAL("scope_"))) {
            generic->scope = number;
            generic->is_scope_a_process = nc_same_bytes(name, NC_LITERAL("scope_tgid"));
        }
    }
}

void nc_read_event_descriptor(nc_parser *parser, nc_bytes descriptor) {
    nc_bytes message = nc_find_bytes(descriptor, EventDescriptor_descriptor_proto_tag);
    nc_bytes name = nc_find_bytes(message, GenericMessage_name_tag);
    uint32_t number = (uint32_t)nc_find_number(descriptor, EventDescriptor_field_id_tag);
    if (name.size == 0)
        return;
    nc_generic_event *generic =
        NC_ENTRY(parser->arena, parser->ftrace->generic_events, number, parser->machine);
    if (generic->name)
        return;
    nc_renew_kernel(parser, nc_kernel_of(parser));
    generic->name = nc_string_of(parser->catalog, name);
    generic->source = nc_source_named(parser, "ftrace/", name);
    NC_EACH_FIELD (field, message)
        if (nc_is_message(&field, GenericMessage_field_tag))
            read_field_descriptor(generic, nc_contents(&field));
}

static nc_address track_of(const nc_kernel_event *event, const nc_generic_event *generic) {
    nc_parser *parser = event->parser;
    uint32_t name =
        generic->track_name
            ? nc_string_of(parser->catalog, nc_bytes_of(&event->fields, generic->track_name))
            : generic->name;
    uint64_t scope = nc_field_of(event, generic->scope);
    nc_address track = !generic->scope ? nc_thread_track(parser, event->tid, name)
                       : generic->is_scope_a_process
                           ? nc_process_track(parser, (int64_t)scope, name)
                           : nc_global_track(parser, name);
    track.number = scope;
    track.family = generic->name;
    return track;
}

void nc_read_generic_event(nc_kernel_event *event, const nc_generic_event *generic) {
    nc_parser *parser = event->parser;
    const nc_message *fields = &event->fields;
    bool is_slice = generic->phase && generic->slice_name;
    if (!nc_wants(parser, is_slice ? NC_WANTS_SLICES : NC_WANTS_ROWS | NC_WANTS_COUNTERS))
        return;
    nc_decode(&event->fields, event->contents);
    if ((generic->track_name && !nc_has_bytes(fields, generic->track_name)) ||
        (generic->scope && !nc_has_number(fields, generic->scope)))
        return;
    if (!is_slice) {
        if (nc_has_number(fields, generic->value))
            nc_add_counter(parser, track_of(event, generic),
                           (int64_t)nc_field_of(event, generic->value), NC_FROM_FTRACE);
        return;
    }
    uint8_t phase = (uint8_t)nc_field_of(event, generic->phase);
    if (!nc_has_bytes(fields, generic->slice_name) ||
        (phase != 'B' && phase != 'E' && phase != 'I'))
        return;
    nc_event_type type = phase == 'B' ? NC_BEGIN : phase == 'E' ? NC_END : NC_COMPLETE;
    nc_event *slice = nc_add_kernel_event(parser, type, nc_track(parser, track_of(event, generic)));
    if (type != NC_END)
        nc_name_slice(parser, slice, nc_bytes_of(fields, generic->slice_name));
}
