/* Finds the parts of a track event among its fields. */
#include <inttypes.h>

#include "payloads/sdk/event.h"

enum { MOST_CATEGORIES = 64, MOST_JOINED = 1 << 14 };

static void decode_field(nc_track_event *event, const nc_field *field, nc_bytes *legacy) {
    switch (field->number) {
    case TrackEvent_type_tag: event->type = field->value; break;
    case TrackEvent_name_iid_tag: event->name_iid = field->value; break;
    case TrackEvent_name_tag: event->name = nc_contents(field); break;
    case TrackEvent_legacy_event_tag: *legacy = nc_contents(field); break;
    case TrackEvent_log_message_tag: event->log = nc_contents(field); break;
    case TrackEvent_debug_annotations_tag: event->has_annotations = true; break;
    case TrackEvent_thread_time_delta_us_tag: event->thread_time = *field; break;
    case TrackEvent_instruction_count_delta_tag: event->instructions = *field; break;
    case TrackEvent_track_uuid_tag:
        event->uuid = field->value;
        event->has_own_uuid = true;
        break;
    case TrackEvent_category_iids_tag:
    case TrackEvent_categories_tag:
        /* A packed list may hold several. */
        event->category_count += nc_is_message(field, TrackEvent_category_iids_tag) ? 2 : 1;
        event->category = *field;
        event->first_category = event->first_category ? event->first_category : field->start;
        break;
    case TrackEvent_extra_counter_values_tag:
    case TrackEvent_extra_double_counter_values_tag: event->has_extras = true; break;
    case TrackEvent_counter_value_tag:
    case TrackEvent_double_counter_value_tag:
        if (nc_is_number(field) && event->value.number != TrackEvent_counter_value_tag)
            event->value = *field;
        break;
    case TrackEvent_flow_ids_tag:
    case TrackEvent_flow_ids_old_tag:
    case TrackEvent_terminating_flow_ids_tag:
    case TrackEvent_terminating_flow_ids_old_tag: event->has_flows = true; break;
    default: break;
    }
}

void nc_decode_track_event(const nc_scope *scope, nc_bytes bytes, nc_track_event *event) {
    nc_bytes legacy = NC_NO_BYTES;
    memset(event, 0, offsetof(nc_track_event, legacy));
    event->bytes = bytes;
    event->uuid = scope->default_uuid;
    NC_EACH_FIELD (field, bytes)
        decode_field(event, &field, &legacy);
    nc_decode(&event->legacy, legacy);
    event->phase = (uint8_t)nc_number_of(&event->legacy, LegacyEvent_phase_tag);
    event->has_flows |= nc_has_number(&event->legacy, LegacyEvent_bind_id_tag);
    if (!event->name_iid)
        event->name_iid = nc_number_of(&event->legacy, LegacyEvent_name_iid_tag);
}

uint32_t nc_category_by_iid(nc_parser *parser, uint64_t iid) {
    uint32_t string = nc_interned_string(&parser->scopes, parser->sequence,
                                         InternedData_event_categories_tag, iid);
    return string ? string
                  : nc_string_of(parser->catalog, nc_format(parser, "unknown(%" PRIu64 ")", iid));
}

static void append_category(nc_parser *parser, nc_bytes name) {
    if (name.data && parser->text.count > 0)
        nc_blob_append(parser->arena, &parser->text, NC_LITERAL(","));
    nc_blob_append(parser->arena, &parser->text, name);
}

static uint32_t join_categories(nc_parser *parser, nc_bytes event) {
    nc_values iids = nc_values_of(event, TrackEvent_category_iids_tag);
    parser->text.count = 0;
    uint64_t iid;
    for (int count = 0; count < MOST_CATEGORIES && nc_next_value(&iids, &iid); count++)
        append_category(parser, nc_interned_text(&parser->scopes, parser->sequence,
                                                 InternedData_event_categories_tag, iid));
    NC_EACH_FIELD (field, event)
        if (nc_is_message(&field, TrackEvent_categories_tag))
            append_category(parser, nc_contents(&field));
    return parser->text.count ? nc_string_of(parser->catalog, nc_blob_bytes(&parser->text))
                              : NC_NO_STRING;
}

uint32_t nc_category_of(nc_parser *parser, const nc_track_event *event) {
    if (event->category_count != 1)
        return event->category_count == 0
                   ? NC_NO_STRING
                   : nc_category_by_iids(parser,
                                         nc_between(event->first_category, event->category.end));
    return event->category.number == TrackEvent_category_iids_tag
               ? nc_category_by_iid(parser, event->category.value)
               : nc_string_of(parser->catalog, nc_contents(&event->category));
}

/* NULL unless the fields are all iids of one or two bytes, and few. */
static nc_joined *find_joined(nc_parser *parser, nc_bytes fields) {
    enum { MOST_IIDS = 4, IID_BITS = 15 };
    const uint8_t *at = fields.data, *end = nc_end(fields);
    uint64_t key = 1, iid;
    for (int count = 0; at < end; count++) {
        if (count == MOST_IIDS || *at != NC_TAG(TrackEvent_category_iids_tag, NC_VARINT) ||
            !(at = nc_read_varint(at + 1, end, &iid)) || iid >> IID_BITS)
            return NULL;
        key = key << IID_BITS | iid;
    }
    nc_joined *found = NC_LOOK_UP(parser->joined_categories, key, parser->sequence);
    return found || parser->joined_categories.count >= MOST_JOINED
               ? found
               : NC_ENTRY(parser->arena, parser->joined_categories, key, parser->sequence);
}

/* Chrome gives many events the same few, so a list is joined again only once its sequence has
 * interned other categories. */
uint32_t nc_category_by_iids(nc_parser *parser, nc_bytes fields) {
    const uint32_t version = parser->scopes.all.at[parser->sequence].categories_version;
    nc_joined *known = find_joined(parser, fields);
    if (!known)
        return join_categories(parser, fields);
    if (NC_UNLIKELY(known->version != version))
        *known = (nc_joined){join_categories(parser, fields), version};
    return known->string;
}

static bool find_counter(nc_parser *parser, uint64_t uuid, const nc_field *value, bool is_real,
                         nc_reading_of_counter *counter) {
    const nc_descriptor *descriptor =
        NC_LOOK_UP(parser->catalog->descriptors, uuid, parser->machine);
    if (!descriptor || !nc_is_counter(parser->catalog, descriptor))
        return false;
    *counter = (nc_reading_of_counter){
        (uint32_t)(descriptor - parser->catalog->descriptors.at),
        is_real,
        value->value,
        value->head,
        {is_real ? 0 : (int64_t)value->value, is_real ? nc_as_double(value->value) : 0}};
    return true;
}

/* Extra values go to the event's own list of tracks, or else to the default one, in order. */
static int find_extras(nc_parser *parser, nc_bytes event, bool is_real,
                       nc_reading_of_counter *counters, int count, int most) {
    uint32_t values_field =
        is_real ? TrackEvent_extra_double_counter_values_tag : TrackEvent_extra_counter_values_tag;
    uint32_t tracks_field = is_real ? TrackEvent_extra_double_counter_track_uuids_tag
                                    : TrackEvent_extra_counter_track_uuids_tag;
    nc_values tracks = nc_values_of(event, tracks_field), own = tracks;
    uint64_t uuid;
    if (!nc_next_value(&own, &uuid))
        tracks = nc_values_of(
            nc_blob_bytes(&parser->scopes.all.at[parser->sequence].event_defaults), tracks_field);
    NC_EACH_FIELD (field, event)
        if (field.number == values_field && nc_is_number(&field) &&
            (count == most || !nc_next_value(&tracks, &uuid) ||
             !find_counter(parser, uuid, &field, is_real, &counters[count++])))
            return -1;
    return count;
}

int nc_find_counters(nc_parser *parser, const nc_track_event *event,
                     nc_reading_of_counter counters[1 + NC_MOST_EXTRAS]) {
    int count = event->type == NC_TYPE_COUNTER, most = count + NC_MOST_EXTRAS;
    if (count &&
        (!event->value.number ||
         !find_counter(parser, event->uuid, &event->value,
                       event->value.number == TrackEvent_double_counter_value_tag, counters)))
        return -1;
    if (event->has_extras)
        count = find_extras(parser, event->bytes, false, counters, count, most);
    if (event->has_extras && count >= 0)
        count = find_extras(parser, event->bytes, true, counters, count, most);
    return count;
}

void nc_add_flow_mark(nc_parser *parser, uint64_t id, uint64_t written, nc_flow_role role) {
    nc_flow_mark mark = {parser->machine ? nc_key(parser->machine, id) : id, written, role};
    nc_add_to_tail(parser, NC_TAIL_FLOW, (nc_bytes){(const uint8_t *)&mark, sizeof mark});
}

/* The old field counts only if the new one is absent. Each is given from its first to its last. */
static void add_flow_ids(nc_parser *parser, nc_values ids, nc_values old_ids, nc_flow_role role) {
    ids = ids.rest.data ? ids : old_ids;
    for (uint64_t id; ids.rest.data && nc_next_value(&ids, &id);)
        nc_add_flow_mark(parser, id, id, role);
}

void nc_add_flow_marks(nc_parser *parser, nc_bytes event) {
    static const nc_flow_role roles[] = {[NC_DIRECTION_IN] = NC_FLOW_IN,
                                         [NC_DIRECTION_OUT] = NC_FLOW_OUT,
                                         [NC_DIRECTION_BOTH] = NC_FLOW_STEP};
    nc_message legacy;
    nc_values lists[] = {nc_values_of(NC_ABSENT, TrackEvent_flow_ids_tag),
                         nc_values_of(NC_ABSENT, TrackEvent_flow_ids_old_tag),
                         nc_values_of(NC_ABSENT, TrackEvent_terminating_flow_ids_tag),
                         nc_values_of(NC_ABSENT, TrackEvent_terminating_flow_ids_old_tag)};
    legacy.numbers = 0;
    NC_EACH_FIELD (field, event) {
        if (field.number == TrackEvent_legacy_event_tag)
            nc_decode(&legacy, nc_contents(&field));
        for (size_t i = 0; field.number >= TrackEvent_flow_ids_old_tag && i < NC_COUNT(lists); i++)
            if (field.number == lists[i].number)
                lists[i].rest =
                    nc_between(lists[i].rest.data ? lists[i].rest.data : field.start, field.end);
    }
    uint64_t direction = nc_number_of(&legacy, LegacyEvent_flow_direction_tag);
    uint64_t id = nc_number_of(&legacy, LegacyEvent_bind_id_tag);
    if (nc_has_number(&legacy, LegacyEvent_bind_id_tag) && direction && direction < NC_COUNT(roles))
        nc_add_flow_mark(parser, id, id, roles[direction]);
    add_flow_ids(parser, lists[0], lists[1], NC_FLOW_JOIN);
    add_flow_ids(parser, lists[2], lists[3], NC_FLOW_END);
}
