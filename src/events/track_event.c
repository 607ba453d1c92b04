#include "events/track_event.h"

/* NC_NONE unless the track is an incremental counter. */
static uint32_t total_of_track(nc_dictionary *dictionary, uint32_t sequence, uint64_t uuid) {
    const nc_track *track =
        NC_LOOK_UP(dictionary->tracks, uuid, dictionary->scopes.at[sequence].machine);
    return track && track->is_incremental
               ? nc_total_index(dictionary, sequence, NC_COUNTER_TOTAL, uuid)
               : NC_NONE;
}

void nc_find_default_totals(nc_dictionary *dictionary, uint32_t sequence) {
    nc_scope *scope = &dictionary->scopes.at[sequence];
    nc_values tracks =
        nc_values_of(scope->event_defaults, TrackEvent_extra_counter_track_uuids_tag);
    uint64_t uuid;
    for (size_t i = 0; i < NC_SHAPE_COUNTERS; i++)
        scope->default_totals[i] =
            nc_next_value(&tracks, &uuid) ? total_of_track(dictionary, sequence, uuid) : NC_NONE;
    scope->totals_at = dictionary->version + 1;
}

static void add_delta(nc_track_event *event, nc_delta delta) {
    if (delta.total != NC_NONE && event->delta_count < NC_MOST_DELTAS)
        event->deltas[event->delta_count++] = delta;
}

void nc_add_own_delta(nc_dictionary *dictionary, uint32_t sequence, const uint8_t *value_at,
                      nc_track_event *event) {
    uint32_t track = nc_track_index(dictionary, &dictionary->scopes.at[sequence], event->uuid);
    if (!dictionary->tracks.at[track].is_incremental)
        return;
    event->own_total = nc_total_index(dictionary, sequence, NC_COUNTER_TOTAL, event->uuid);
    add_delta(event, (nc_delta){event->own_total, event->is_real, event->value, value_at});
}

/* Extra values go to the event's own list of tracks, or else to the default one, in order. */
static void add_extras(nc_dictionary *dictionary, uint32_t sequence, nc_bytes bytes, bool is_real,
                       nc_track_event *event) {
    uint32_t values_field =
        is_real ? TrackEvent_extra_double_counter_values_tag : TrackEvent_extra_counter_values_tag;
    uint32_t tracks_field = is_real ? TrackEvent_extra_double_counter_track_uuids_tag
                                    : TrackEvent_extra_counter_track_uuids_tag;
    nc_values tracks = nc_values_of(bytes, tracks_field), own = tracks;
    uint64_t uuid;
    if (!nc_next_value(&own, &uuid))
        tracks = nc_values_of(dictionary->scopes.at[sequence].event_defaults, tracks_field);
    NC_EACH_FIELD (field, bytes)
        if (field.number == values_field && field.type == (is_real ? NC_FIXED64 : NC_VARINT) &&
            nc_next_value(&tracks, &uuid))
            add_delta(event, (nc_delta){total_of_track(dictionary, sequence, uuid), is_real,
                                        field.value, field.head});
}

static void read_legacy(nc_track_event *event) {
    nc_message legacy;
    nc_decode(&legacy, event->legacy);
    if (!event->name_iid)
        event->name_iid = nc_number_of(&legacy, LegacyEvent_name_iid_tag);
    if (!nc_has_number(&legacy, LegacyEvent_phase_tag) || event->type == NC_COUNTER)
        return;
    event->phase = (uint8_t)legacy.value[LegacyEvent_phase_tag];
    switch (event->phase) {
    case 'B':
    case 'b':
    case 'S':
    case 'X': event->type = NC_SLICE_BEGIN; break;
    case 'E':
    case 'e':
    case 'F': event->type = NC_SLICE_END; break;
    default: event->type = NC_INSTANT;
    }
}

nc_owner nc_legacy_owner(nc_bytes legacy, nc_owner owner) {
    NC_EACH_FIELD (field, legacy) {
        if (field.number == LegacyEvent_pid_override_tag)
            owner.pid = (int32_t)field.value;
        else if (field.number == LegacyEvent_tid_override_tag)
            owner.tid = (int32_t)field.value < 0 ? NC_NO_ID : (int32_t)field.value;
    }
    return owner;
}

void nc_read_track_event(nc_dictionary *dictionary, uint32_t sequence, nc_bytes bytes,
                         bool wants_totals, nc_track_event *event) {
    const uint8_t *value_at = NULL;
    bool has_extras = false, has_real_extras = false;
    memset(event, 0, offsetof(nc_track_event, deltas));
    event->bytes = bytes;
    event->own_total = NC_NONE;
    event->uuid = dictionary->scopes.at[sequence].default_track;
    event->name = event->legacy = event->log = NC_NO_BYTES;
    NC_EACH_FIELD (field, bytes) {
        bool is_varint = field.type == NC_VARINT;
        switch (field.number) {
        case TrackEvent_type_tag: event->type = (uint8_t)NC_MIN(field.value, UINT8_MAX); break;
        case TrackEvent_name_iid_tag: event->name_iid = field.value; break;
        case TrackEvent_track_uuid_tag: event->uuid = field.value; break;
        case TrackEvent_name_tag: event->name = nc_contents(&field); break;
        case TrackEvent_legacy_event_tag: event->legacy = nc_contents(&field); break;
        case TrackEvent_log_message_tag: event->log = nc_contents(&field); break;
        case TrackEvent_extra_counter_values_tag: has_extras = true; break;
        case TrackEvent_extra_double_counter_values_tag: has_real_extras = true; break;
        case TrackEvent_counter_value_tag:
        case TrackEvent_double_counter_value_tag:
            if (field.type !=
                (field.number == TrackEvent_counter_value_tag ? NC_VARINT : NC_FIXED64))
                break;
            event->is_real = !is_varint;
            event->value = field.value;
            value_at = field.head;
            break;
        case TrackEvent_thread_time_delta_us_tag:
        case TrackEvent_instruction_count_delta_tag:
            if (is_varint)
                add_delta(event, (nc_delta){nc_total_index(
                                                dictionary, sequence,
                                                field.number == TrackEvent_thread_time_delta_us_tag
                                                    ? NC_THREAD_TIME_TOTAL
                                                    : NC_INSTRUCTIONS_TOTAL,
                                                0),
                                            false, field.value, field.head});
            break;
        default: break;
        }
    }
    if (event->legacy.size)
        read_legacy(event);
    if (!wants_totals)
        return;
    if (has_extras)
        add_extras(dictionary, sequence, bytes, false, event);
    if (has_real_extras)
        add_extras(dictionary, sequence, bytes, true, event);
    if (event->type == NC_COUNTER && value_at)
        nc_add_own_delta(dictionary, sequence, value_at, event);
}
