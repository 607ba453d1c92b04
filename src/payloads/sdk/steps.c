#include "payloads/sdk/steps.h"

static bool gives_item(const nc_parser *parser, const nc_descriptor *extra) {
    if (!nc_sees_extras(parser))
        return false;
    return !extra->built_in || (extra->built_in == NC_INSTRUCTION_COUNTER &&
                                nc_wants(parser, NC_WANTS_COUNTERS | NC_WANTS_TO_WRITE));
}

void nc_refresh_scope(nc_parser *parser, nc_scope *scope) {
    nc_values uuids = nc_values_of(nc_blob_bytes(&scope->event_defaults),
                                   TrackEvent_extra_counter_track_uuids_tag);
    scope->version = parser->scopes.version;
    scope->last_uuid = 0;
    scope->default_extra_count = scope->silent_extra_count = 0;
    for (uint64_t uuid;
         scope->default_extra_count < NC_SHAPE_COUNTERS && nc_next_value(&uuids, &uuid);) {
        const nc_descriptor *extra = NC_LOOK_UP(parser->catalog->descriptors, uuid, scope->machine);
        if (!extra || !nc_is_counter(parser->catalog, extra))
            break;
        scope->silent_extra_count +=
            scope->silent_extra_count == scope->default_extra_count && !gives_item(parser, extra);
        scope->default_extras[scope->default_extra_count] =
            (uint32_t)(extra - parser->catalog->descriptors.at);
        scope->default_totals[scope->default_extra_count++] =
            extra->is_incremental
                ? nc_total_index(&parser->scopes, parser->sequence, NC_COUNTER_TOTAL, uuid)
                : NC_NONE;
    }
}

nc_event *nc_add_slice_event(nc_parser *parser, const nc_track_event *event, nc_event_type type,
                             uint32_t track) {
    nc_event *added = nc_add_named_event(parser, type, track, event->name_iid, event->name);
    added->category = nc_category_of(parser, event);
    nc_add_tail(parser, event->bytes, event->has_annotations,
                event->has_flows && event->phase != 'T' && event->phase != 'p');
    return added;
}

void nc_advance_totals(nc_parser *parser, const nc_track_event *event,
                       nc_reading_of_counter *counters, int count) {
    nc_scopes *scopes = &parser->scopes;
    if (event->thread_time.number && nc_is_number(&event->thread_time))
        nc_add_delta(parser, nc_total_index(scopes, parser->sequence, NC_THREAD_TIME, 0),
                     event->thread_time.head, event->thread_time.value, false);
    if (event->instructions.number && nc_is_number(&event->instructions))
        nc_add_delta(parser, nc_total_index(scopes, parser->sequence, NC_INSTRUCTIONS, 0),
                     event->instructions.head, event->instructions.value, false);
    for (nc_reading_of_counter *counter = counters; counter < counters + count; counter++) {
        const nc_descriptor *descriptor = &parser->catalog->descriptors.at[counter->descriptor];
        if (descriptor->is_incremental)
            counter->sum = nc_add_delta(
                parser,
                nc_total_index(scopes, parser->sequence, NC_COUNTER_TOTAL, descriptor->uuid),
                counter->value_at, counter->bits, counter->is_real);
    }
}

void nc_describe_counter(nc_parser *parser, const nc_reading_of_counter *counter) {
    const nc_descriptor *descriptor = &parser->catalog->descriptors.at[counter->descriptor];
    nc_row *row = &parser->item.row;
    int64_t multiplier = NC_MAX(descriptor->multiplier, 1);
    bool is_whole =
        counter->sum.real == 0 && nc_multiply(counter->sum.whole, multiplier, &row->value);
    row->value_kind = is_whole ? NC_WHOLE_VALUE : NC_REAL_VALUE;
    if (!is_whole)
        row->value = (int64_t)nc_double_bits(((double)counter->sum.whole + counter->sum.real) *
                                             (double)multiplier);
    row->ids = nc_ids_of_descriptor(parser->catalog, counter->descriptor);
    if (descriptor->name)
        row->name = nc_text_of(parser->catalog, descriptor->name);
    if (nc_wants(parser, NC_WANTS_COUNTERS)) {
        nc_event *added = nc_add_event(parser, NC_COUNTER, descriptor->address);
        added->value = row->value;
        added->flags = is_whole ? 0 : NC_IS_REAL;
    }
}

void nc_deliver_extra(nc_parser *parser, uint32_t position, const nc_reading_of_counter *counter) {
    const nc_descriptor *extra = &parser->catalog->descriptors.at[counter->descriptor];
    if (extra->built_in == NC_THREAD_TIME_COUNTER || !nc_sees_extras(parser))
        return;
    nc_open_item(parser, NC_FIRST_EXTRA + position, parser->time,
                 extra->built_in ? NC_NO_ROW : NC_ROW_COUNTER);
    nc_describe_counter(parser, counter);
    nc_deliver(parser);
}
