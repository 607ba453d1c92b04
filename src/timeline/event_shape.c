#include "timeline/event_shape.h"

#include "trace.pb.h"
#include "wire/read.h"

typedef struct {
    nc_event_shape *event;
    const uint8_t *frame;
    const uint8_t *first_category; /* NULL until the event has one. */
} event_draft;

static nc_region region(const event_draft *draft, const uint8_t *from, const uint8_t *to) {
    return nc_region_in(draft->frame, from, to);
}

static nc_slot slot_of(const event_draft *draft, const nc_field *field) {
    draft->event->is_simple &= field->type == NC_VARINT;
    return nc_slot_in(draft->frame, field->head, field->end);
}

static void describe_legacy_event(nc_event_shape *event, nc_bytes legacy) {
    const uint8_t *parsed = legacy.data;
    NC_EACH_FIELD (field, legacy) {
        /* Anything but the two fields of a flow says what kind of event it is, or whose. */
        event->has_flows = true;
        event->has_duration |= field.number == LegacyEvent_duration_us_tag;
        event->is_simple &= field.number == LegacyEvent_bind_id_tag ||
                            field.number == LegacyEvent_flow_direction_tag;
        parsed = field.end;
    }
    event->is_simple &= parsed == nc_end(legacy);
}

static void describe_field(event_draft *draft, const nc_field *field) {
    nc_event_shape *event = draft->event;
    switch (field->number) {
    case TrackEvent_type_tag:
        event->type = (uint8_t)field->value;
        event->is_simple &= field->type == NC_VARINT && field->value <= UINT8_MAX;
        break;
    case TrackEvent_name_iid_tag: event->name_iid = slot_of(draft, field); break;
    case TrackEvent_track_uuid_tag: event->track = slot_of(draft, field); break;
    case TrackEvent_category_iids_tag:
        event->is_simple &= nc_is_number(field) && !event->category.at;
        if (draft->first_category)
            event->category_iids = region(draft, draft->first_category, field->end);
        else if (nc_is_number(field))
            event->category_iid = slot_of(draft, field);
        draft->first_category = draft->first_category ? draft->first_category : field->start;
        break;
    case TrackEvent_categories_tag:
        event->is_simple &=
            !nc_is_number(field) && !event->category_iid.size && !event->category.at;
        if (!nc_is_number(field))
            event->category = region(draft, nc_contents(field).data, field->end);
        break;
    case TrackEvent_counter_value_tag:
    case TrackEvent_double_counter_value_tag:
        event->has_real_value = field->number == TrackEvent_double_counter_value_tag;
        event->is_simple &=
            !event->value.at && field->type == (event->has_real_value ? NC_FIXED64 : NC_VARINT);
        event->value = field->type == NC_VARINT
                           ? slot_of(draft, field)
                           : (nc_slot){.at = region(draft, field->head, field->end).at};
        break;
    case TrackEvent_legacy_event_tag: describe_legacy_event(event, nc_contents(field)); break;
    case TrackEvent_debug_annotations_tag: event->has_annotations = true; break;
    case TrackEvent_flow_ids_tag:
    case TrackEvent_flow_ids_old_tag:
    case TrackEvent_terminating_flow_ids_tag:
    case TrackEvent_terminating_flow_ids_old_tag: event->has_flows = true; break;
    case TrackEvent_name_tag:
        event->name = region(draft, nc_contents(field).data, field->end);
        break;
    case TrackEvent_extra_counter_values_tag:
        event->is_simple &= field->type == NC_VARINT && event->counter_count < NC_SHAPE_COUNTERS;
        if (event->is_simple)
            event->counters[event->counter_count++] = slot_of(draft, field);
        break;
    case TrackEvent_thread_time_delta_us_tag:
    case TrackEvent_instruction_count_delta_tag:
    case TrackEvent_log_message_tag:
    case TrackEvent_extra_counter_track_uuids_tag:
    case TrackEvent_extra_double_counter_track_uuids_tag:
    case TrackEvent_extra_double_counter_values_tag: event->is_simple = false; break;
    default: break;
    }
}

static void classify_event(nc_event_shape *event, bool is_bare) {
    event->is_simple_counter = event->is_simple && event->type == NC_TYPE_COUNTER &&
                               event->track.size && event->value.at && !event->name_iid.size &&
                               !event->name.at && !event->counter_count && !event->has_flows;
    event->is_simple &= is_bare && event->name_iid.size <= 8 && event->category_iid.size <= 8 &&
                        event->type >= NC_TYPE_BEGIN && event->type <= NC_TYPE_INSTANT;
    event->is_all_interned =
        event->is_simple && !event->name.at && !event->category.at && !event->category_iids.at;
}

void nc_describe_event(nc_event_shape *event, const uint8_t *frame, nc_bytes bytes, bool is_bare) {
    event_draft draft = {event, frame, NULL};
    const uint8_t *parsed = bytes.data;
    static const nc_event_shape blank = {.is_simple = true}; /* Quicker to copy than to clear. */
    *event = blank;
    NC_EACH_FIELD (field, bytes) {
        describe_field(&draft, &field);
        parsed = field.end;
    }
    event->is_simple &= parsed == nc_end(bytes);
    classify_event(event, is_bare);
}
