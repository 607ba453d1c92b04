/* The events of Perfetto's SDK and of Chrome. */
#include "payloads/sdk/steps.h"

enum { INFO_PRIORITY = 4, LOWEST_PRIORITY = 2 };

/* The track of an event with no uuid. NC_NO_ADDRESS if the trace processor would refuse it. */
static uint32_t track_of_sequence(nc_parser *parser, const nc_scope *scope,
                                  const nc_track_event *event) {
    int64_t pid = nc_id_of(&event->legacy, LegacyEvent_pid_override_tag);
    int64_t tid = nc_id_of(&event->legacy, LegacyEvent_tid_override_tag);
    nc_ids ids = {pid != NC_NO_ID ? (uint32_t)pid : (uint32_t)scope->thread.pid,
                  tid != NC_NO_ID   ? (uint32_t)tid
                  : pid != NC_NO_ID ? -1
                                    : scope->thread.tid};
    if (scope->is_sandboxed || ids.tid == -1)
        ids.tid = nc_sandboxed_tid(ids);
    return ids.pid && ids.tid ? nc_thread_address(parser->catalog, parser->machine, ids)
                              : NC_NO_ADDRESS;
}

static uint32_t find_owner(nc_parser *parser, nc_scope *scope, const nc_track_event *event,
                           nc_ids *ids) {
    int64_t pid = nc_id_of(&event->legacy, LegacyEvent_pid_override_tag);
    int64_t tid = nc_id_of(&event->legacy, LegacyEvent_tid_override_tag);
    bool is_sequences =
        !event->uuid &&
        (pid != NC_NO_ID ||
         (scope->has_thread && (!event->has_own_uuid || !event->type || tid != NC_NO_ID)));
    if (!is_sequences && !nc_wants(parser, ~(unsigned)NC_WANTS_SOUNDNESS))
        return NC_NONE; /* Some track: nobody asks which. */
    if (!is_sequences)
        nc_find_track(parser, scope, event->uuid);
    *ids = !is_sequences ? scope->last_ids : scope->has_thread ? scope->thread : NC_NO_IDS;
    if (is_sequences && pid != NC_NO_ID)
        *ids = (nc_ids){pid, NC_NO_ID};
    if (is_sequences && tid != NC_NO_ID)
        ids->tid = tid < 0 ? NC_NO_ID : tid;
    return is_sequences ? track_of_sequence(parser, scope, event) : scope->last_address;
}

/* The event's name serves as the tag. */
static void deliver_log_message(nc_parser *parser, nc_bytes log, nc_row row) {
    int64_t priority = (int64_t)nc_find_number(log, LogMessage_priority_tag);
    nc_blob_set(parser->arena, &parser->text, row.name);
    nc_blob_append(parser->arena, &parser->text, row.name.size ? NC_LITERAL(": ") : NC_NO_BYTES);
    nc_blob_append(parser->arena, &parser->text,
                   nc_interned_text(&parser->scopes, parser->sequence,
                                    InternedData_log_message_body_tag,
                                    nc_find_number(log, LogMessage_body_iid_tag)));
    nc_item *item = nc_open_item(parser, NC_ITS_LOG_MESSAGE, parser->time, NC_ROW_LOG);
    item->row.ids = row.ids;
    item->row.name = nc_blob_bytes(&parser->text);
    nc_set_value(&item->row, priority < LOWEST_PRIORITY ? INFO_PRIORITY : priority);
    nc_deliver(parser);
}

static void add_events(nc_parser *parser, const nc_track_event *event, uint32_t owner) {
    nc_item *item = &parser->item;
    if (event->type == NC_TYPE_STATE) {
        if (nc_wants(parser, NC_WANTS_SERIALS))
            nc_add_slice_event(parser, event, NC_LEVEL, owner);
    } else if (event->phase) {
        nc_read_legacy_event(parser, event, owner);
    } else if (event->type >= NC_TYPE_BEGIN && event->type <= NC_TYPE_INSTANT) {
        item->row.kind = (uint8_t)event->type;
        if (nc_wants(parser, NC_WANTS_SLICES))
            nc_add_slice_event(parser, event, nc_event_type_of(event->type), owner);
    } else {
        item->role = NC_ITEM_IS_ASIDE;
    }
}

void nc_read_track_event(nc_parser *parser, nc_bytes payload) {
    nc_scope *scope = &parser->scopes.all.at[parser->sequence];
    nc_track_event event;
    nc_reading_of_counter counters[1 + NC_MOST_EXTRAS];
    if (parser->entry && parser->entry->outcome != NC_PLACED)
        return;
    if (scope->version != parser->scopes.version)
        nc_refresh_scope(parser, scope);
    nc_decode_track_event(scope, payload, &event);
    int count = nc_find_counters(parser, &event, counters), own = event.type == NC_TYPE_COUNTER;
    nc_advance_totals(parser, &event, counters, NC_MAX(count, 0));

    nc_item *item =
        nc_open_item(parser, NC_THE_EVENT, parser->time, own ? NC_ROW_COUNTER : NC_ROW_INSTANT);
    item->size = parser->size;
    item->row.name = nc_name_for_row(parser, event.name_iid, event.name);
    uint32_t owner = find_owner(parser, scope, &event, &item->row.ids);
    if (own && count > 0)
        nc_describe_counter(parser, counters);
    else if (own && event.value.number)
        nc_set_value(&item->row, (int64_t)event.value.value);
    else if (!own)
        add_events(parser, &event, owner);
    if (own && count <= 0 && event.value.number == TrackEvent_double_counter_value_tag)
        item->row.value_kind = NC_REAL_VALUE;
    /* What the trace processor refuses is still listed, and stays in its piece. */
    if (count < 0 || owner == NC_NO_ADDRESS) {
        parser->refused_events += event.phase != 'M'; /* Metadata is no loss. */
        item->event_count = 0;
        item->role = NC_ITEM_IS_ASIDE;
    } else if (item->role != NC_ITEM_IS_STATE && (count > 0 || event.thread_time.number)) {
        item->role = NC_ITEM_IS_EVENT;
    } else if (item->row.kind == NC_ROW_SLICE_END) {
        item->role = NC_ITEM_IS_AN_END;
    }
    nc_row row = item->row;
    nc_deliver(parser);

    if (event.log.size > 0 && nc_wants(parser, NC_WANTS_ROWS) &&
        !nc_wants(parser, NC_WANTS_TO_WRITE))
        deliver_log_message(parser, event.log, row);
    for (int i = own; i < count; i++)
        nc_deliver_extra(parser, (uint32_t)(i - own), &counters[i]);
    if (event.phase == 'P')
        nc_read_v8_profile(parser, &event);
}

NC_KINDS(track_event) = {
    {TracePacket_track_event_tag, "track_event",
     .sites = NC_SITES({{11, 1}, NC_MONOTONIC, NC_US, NC_SITE_LEGACY},
                       {{11, 4, 9}, NC_MONOTONIC, NC_US, NC_SITE_V8_PROFILE},
                       {{11, 16}, NC_MONOTONIC, NC_US, NC_SITE_LEGACY}),
     .read = nc_read_track_event, .write = nc_write_track_event},
    NC_LAST_KIND,
};
