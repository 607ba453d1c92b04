/* What each phase of an event becomes. */
#include "formats/json/trace.h"

enum { FROM_US = 3 }; /* The power of ten that gives nanoseconds. */

/* It is repeated for each argument, which must not take quadratic time. */
enum { LONGEST_COUNTER_PREFIX = 1024 };

/* The ranks of what comes before all else of its time. */
#define FIRST_RANK INT64_MIN

NC_INLINE const nc_json_value *member(const nc_json_trace *trace, nc_json_key_id key) {
    return nc_member_of(&trace->event, key);
}

NC_INLINE nc_bytes text_of(const nc_json_trace *trace, nc_json_key_id key) {
    return nc_text_of_member(&trace->event, key);
}

static void omit(nc_json_trace *trace, nc_json_omission what) {
    nc_omit(&trace->omissions, what, 1, trace->offset);
}

static uint32_t process_of(nc_json_trace *trace) {
    return nc_json_process(&trace->tracks, member(trace, NC_JSON_PID));
}

NC_INLINE uint32_t thread_of(nc_json_trace *trace) {
    return nc_json_thread(&trace->tracks, member(trace, NC_JSON_PID), member(trace, NC_JSON_TID));
}

static void add_with(nc_json_trace *trace, nc_json_record *record, nc_json_record_kind kind,
                     const nc_json_extra *extra) {
    record->kind = (uint8_t)kind;
    if (record->time != NC_TIMELESS)
        nc_see_json_time(&trace->anchor, record->time);
    nc_add_json_record(kind <= NC_END_RECORD ? &trace->unpaired : &trace->records, record, extra,
                       nc_buffer_bytes(&trace->event.body));
}

static void add(nc_json_trace *trace, nc_json_record *record, nc_json_record_kind kind) {
    add_with(trace, record, kind, NULL);
}

NC_INLINE void put_name(nc_json_event *event, nc_bytes text, uint32_t interned_field,
                        uint32_t iid_field, uint32_t text_field) {
    const uint32_t iid = nc_json_iid(&event->names, interned_field, text);
    if (NC_LIKELY(iid))
        nc_put_number(&event->body, iid_field, iid);
    else
        nc_put_bytes(&event->body, text_field, text);
}

/* The trace processor gives a slice a name, if it has none. */
static void put_names(nc_json_trace *trace, bool needs_name) {
    nc_json_event *event = &trace->event;
    const nc_bytes name = text_of(trace, NC_JSON_NAME), category = text_of(trace, NC_JSON_CAT);
    if (name.size > 0)
        put_name(event, name, InternedData_event_names_tag, TrackEvent_name_iid_tag,
                 TrackEvent_name_tag);
    else if (needs_name)
        nc_put_bytes(&event->body, TrackEvent_name_tag, NC_LITERAL("[No name]"));
    if (category.size > 0)
        put_name(event, category, InternedData_event_categories_tag, TrackEvent_category_iids_tag,
                 TrackEvent_categories_tag);
}

/* NC_TIMELESS if there is none. Perfetto has these in whole microseconds. */
NC_INLINE int64_t thread_time(const nc_json_trace *trace, nc_json_key_id key) {
    int64_t us;
    return trace->event.keys >> key & 1 && nc_json_scaled(member(trace, key), 0, &us) && us >= 0
               ? us
               : NC_TIMELESS;
}

static bool read_hex(nc_bytes text, uint64_t *number) {
    if (nc_starts_with(text, NC_LITERAL("0x")))
        text = nc_after(text, 2);
    *number = 0;
    for (size_t i = 0; i < text.size; i++) {
        const int digit = nc_hex_digit(text.data[i]);
        if (digit < 0)
            return false;
        *number = *number << 4 | (uint64_t)digit;
    }
    return text.size > 0 && text.size <= 2 * sizeof *number;
}

/* A string is hexadecimal, as the trace processor has it, or else it is hashed. */
static bool read_id(const nc_json_value *value, uint64_t *id) {
    if (value->type == NC_JSON_NUMBER && value->number.is_integer)
        *id = value->number.is_negative ? 0 - value->number.digits : value->number.digits;
    else if (value->type != NC_JSON_NUMBER && value->type != NC_JSON_STRING)
        return false;
    else if (!read_hex(value->text, id))
        *id = nc_hash_bytes(0, value->text);
    return true;
}

/* From `id`, or else from `id2`. If there is none, the event is left out. */
static bool find_id(nc_json_trace *trace, uint64_t *id, bool *is_local) {
    *is_local = false;
    if (read_id(member(trace, NC_JSON_ID), id))
        return true;
    nc_json_value both = *member(trace, NC_JSON_ID2), value;
    for (nc_bytes key; nc_json_take_member(&trace->event.scanner, &both, &key, &value);) {
        *is_local = nc_json_is(key, "local");
        if ((*is_local || nc_json_is(key, "global")) && read_id(&value, id))
            return true;
    }
    return false;
}

static nc_nest open_legacy_event(nc_json_trace *trace, uint8_t phase) {
    nc_nest legacy = nc_open(&trace->event.body, TrackEvent_legacy_event_tag, 0);
    if (phase)
        nc_put_number(&trace->event.body, LegacyEvent_phase_tag, phase);
    return legacy;
}

/* 0 if it binds no flow. */
static unsigned find_binding(const nc_json_trace *trace, uint64_t *id) {
    if (!read_id(member(trace, NC_JSON_BIND_ID), id))
        return 0;
    const bool comes_in = member(trace, NC_JSON_FLOW_IN)->type == NC_JSON_TRUE;
    const bool goes_out = member(trace, NC_JSON_FLOW_OUT)->type == NC_JSON_TRUE;
    return (comes_in ? NC_DIRECTION_IN : 0U) | (goes_out ? NC_DIRECTION_OUT : 0U);
}

/* Among the fields of a legacy event. */
static void put_binding(nc_json_trace *trace) {
    uint64_t id;
    const unsigned direction = find_binding(trace, &id);
    if (direction) {
        nc_put_number(&trace->event.body, LegacyEvent_bind_id_tag, id);
        nc_put_number(&trace->event.body, LegacyEvent_flow_direction_tag, direction);
    }
}

/* What the start of any of a thread's slices has. Returns its thread time. */
static int64_t put_start(nc_json_trace *trace) {
    const int64_t thread_us = thread_time(trace, NC_JSON_TTS);
    put_names(trace, true);
    if (thread_us != NC_TIMELESS)
        nc_put_number(&trace->event.body, TrackEvent_thread_time_absolute_us_tag,
                      (uint64_t)thread_us);
    if (NC_UNLIKELY(trace->event.keys >> NC_JSON_BIND_ID & 1)) {
        nc_nest legacy = open_legacy_event(trace, 0);
        put_binding(trace);
        nc_close(&trace->event.body, legacy);
    }
    return thread_us;
}

/* One with no duration had not ended when the trace did. */
static void take_complete(nc_json_trace *trace, nc_json_record *record, uint32_t track) {
    const nc_json_value *written = member(trace, NC_JSON_DUR);
    int64_t duration, end = NC_ENDLESS;
    if (written->type != NC_JSON_NULL && !(nc_json_scaled(written, FROM_US, &duration) &&
                                           duration >= 0 && nc_add(record->time, duration, &end))) {
        omit(trace, NC_BAD_DUR);
        return;
    }
    trace->has_complete_events = true;
    record->track = track;
    nc_end_record_at(record, end);
    const int64_t start_us = put_start(trace), busy_us = thread_time(trace, NC_JSON_TDUR);
    const nc_json_extra extra = {.thread_us = nc_add_saturating(start_us, busy_us)};
    add_with(trace, record, record->lasts ? NC_SLICE_RECORD : NC_INSTANT_RECORD,
             start_us != NC_TIMELESS && busy_us != NC_TIMELESS ? &extra : NULL);
}

static uint32_t hash_of(const nc_json_trace *trace, nc_json_key_id key) {
    const nc_bytes text = text_of(trace, key);
    return text.size > 0 ? (uint32_t)nc_hash_bytes(0, text) | 1 : 0;
}

/* An end comes before the begins of its time, unless the file has it just after one of them. */
static void take_begin_or_end(nc_json_trace *trace, nc_json_record *record, bool is_begin) {
    record->track = thread_of(trace);
    nc_json_tie *tie = NC_SLOT(trace->arena, trace->ties, record->track);
    *tie = (nc_json_tie){record->time, is_begin || (tie->has_begin && tie->time == record->time)};
    if (!tie->has_begin)
        record->rank += FIRST_RANK;
    const nc_json_extra extra = {is_begin ? put_start(trace) : thread_time(trace, NC_JSON_TTS),
                                 hash_of(trace, NC_JSON_NAME), hash_of(trace, NC_JSON_CAT)};
    add_with(trace, record, is_begin ? NC_BEGIN_RECORD : NC_END_RECORD, &extra);
}

static void take_instant(nc_json_trace *trace, nc_json_record *record) {
    const nc_bytes scope = text_of(trace, NC_JSON_S), name = text_of(trace, NC_JSON_NAME);
    if (nc_json_is(name, "TracingStartedInBrowser") || nc_json_is(name, "TracingStartedInPage")) {
        trace->anchor.start = trace->anchor.has_start ? trace->anchor.start : record->time;
        trace->anchor.has_start = true;
    }
    const bool is_global = nc_json_is(scope, "g");
    if (!is_global && !nc_json_is(scope, "p")) {
        record->track = thread_of(trace);
        put_start(trace);
        add(trace, record, NC_INSTANT_RECORD);
        return;
    }
    record->track =
        nc_json_named_track(&trace->tracks, NC_OTHER_TRACK, is_global ? NC_NONE : process_of(trace),
                            NC_LITERAL("Instants"));
    nc_put_number(&trace->event.body, TrackEvent_type_tag, NC_TYPE_INSTANT);
    put_names(trace, false);
    add(trace, record, NC_EVENT_RECORD);
}

/* An id counts within its category, and in the oldest phases within its name too. */
static void take_async(nc_json_trace *trace, nc_json_record *record, uint8_t phase, bool is_old) {
    uint64_t id;
    bool is_local;
    if (!find_id(trace, &id, &is_local)) {
        omit(trace, NC_MISSING_ID);
        return;
    }
    id = nc_hash_bytes(id, text_of(trace, NC_JSON_CAT));
    id = is_old ? nc_hash_bytes(id, text_of(trace, NC_JSON_NAME)) : id;
    record->track = thread_of(trace);
    put_names(trace, phase == 'b');
    nc_nest legacy = open_legacy_event(trace, phase);
    nc_put_number(&trace->event.body,
                  is_local ? LegacyEvent_local_id_tag : LegacyEvent_unscoped_id_tag, id);
    put_binding(trace);
    nc_close(&trace->event.body, legacy);
    add(trace, record, NC_EVENT_RECORD);
}

/* An arrow that waits for the next slice may end at one of its own time. The trace processor has it
 * so, unless there are complete events. */
static void take_flow(nc_json_trace *trace, nc_json_record *record, uint8_t phase) {
    uint64_t id;
    bool is_local;
    if (!find_id(trace, &id, &is_local)) {
        omit(trace, NC_MISSING_ID);
        return;
    }
    const bool is_enclosed = nc_json_is(text_of(trace, NC_JSON_BP), "e");
    if (phase == 'f' && !is_enclosed && !trace->has_complete_events)
        record->rank += FIRST_RANK;
    record->track = thread_of(trace);
    put_names(trace, false);
    nc_nest legacy = open_legacy_event(trace, phase);
    nc_put_number(&trace->event.body, LegacyEvent_unscoped_id_tag,
                  is_local ? nc_mix(nc_mix(1, process_of(trace)), id) : id);
    if (is_enclosed)
        nc_put_number(&trace->event.body, LegacyEvent_bind_to_enclosing_tag, true);
    nc_close(&trace->event.body, legacy);
    add(trace, record, NC_FLOW_RECORD);
}

/* False if it is no number. */
static bool put_counter_value(nc_buffer *out, const nc_json_value *written) {
    const nc_json_value value = nc_json_unquoted(written);
    int64_t integer;
    double real;
    nc_put_number(out, TrackEvent_type_tag, NC_TYPE_COUNTER);
    if (nc_json_integer(&value, &integer))
        nc_put_number(out, TrackEvent_counter_value_tag, (uint64_t)integer);
    else if (nc_json_real(&value, &real))
        nc_put_double(out, TrackEvent_double_counter_value_tag, real);
    else
        return false;
    return true;
}

/* Each argument is a counter of the process, named "NAME KEY" or "NAME id: ID KEY". */
static void take_counters(nc_json_trace *trace, nc_json_record *record) {
    const nc_json_value *id = member(trace, NC_JSON_ID);
    nc_blob *name = &trace->text;
    nc_blob_set(trace->arena, name, text_of(trace, NC_JSON_NAME));
    if ((id->type == NC_JSON_STRING || id->type == NC_JSON_NUMBER) && id->text.size > 0) {
        nc_blob_append(trace->arena, name, NC_LITERAL(" id: "));
        nc_blob_append(trace->arena, name, id->text);
    }
    name->count = NC_MIN(name->count, LONGEST_COUNTER_PREFIX);
    nc_blob_append(trace->arena, name, NC_LITERAL(" "));
    const uint32_t prefix = name->count, process = process_of(trace);
    nc_json_value arguments = *member(trace, NC_JSON_ARGS), value;
    if (arguments.type != NC_JSON_OBJECT)
        omit(trace, NC_BAD_COUNTER);
    for (nc_bytes key; nc_json_take_member(&trace->event.scanner, &arguments, &key, &value);) {
        if (!put_counter_value(nc_buffer_emptied(&trace->event.body), &value)) {
            omit(trace, NC_BAD_COUNTER);
            continue;
        }
        name->count = prefix;
        nc_blob_append(trace->arena, name, key);
        record->track =
            nc_json_named_track(&trace->tracks, NC_COUNTER_TRACK, process, nc_blob_bytes(name));
        add(trace, record, NC_EVENT_RECORD);
    }
}

/* Perfetto keeps it among its raw events, and shows nothing for it. */
static void take_as_it_is(nc_json_trace *trace, nc_json_record *record, nc_json_record_kind kind) {
    uint64_t id;
    bool is_local;
    record->track = thread_of(trace);
    nc_nest legacy = open_legacy_event(trace, nc_phase_of(&trace->event));
    if (find_id(trace, &id, &is_local))
        nc_put_number(&trace->event.body,
                      is_local ? LegacyEvent_local_id_tag : LegacyEvent_unscoped_id_tag, id);
    nc_close(&trace->event.body, legacy);
    if (kind != NC_PROFILE_RECORD)
        put_names(trace, false);
    add(trace, record, kind);
}

static nc_json_value argument(nc_json_trace *trace, const char *key) {
    return nc_json_member(&trace->event.scanner, *member(trace, NC_JSON_ARGS), key);
}

/* Perfetto takes a V8 profile as JSON text, with times on MONOTONIC, from its thread's sequence. */
static void take_profile(nc_json_trace *trace, nc_json_record *record) {
    const nc_json_value data = argument(trace, "data");
    if (data.type != NC_JSON_OBJECT) {
        take_as_it_is(trace, record, NC_EVENT_RECORD);
        return;
    }
    nc_buffer *out = nc_buffer_emptied(&trace->event.body);
    nc_put_bytes(out, TrackEvent_name_tag, text_of(trace, NC_JSON_NAME));
    nc_put_bytes(out, TrackEvent_categories_tag, text_of(trace, NC_JSON_CAT));
    nc_nest annotation = nc_open(out, TrackEvent_debug_annotations_tag, data.text.size);
    nc_put_number(out, DebugAnnotation_name_iid_tag, NC_PROFILE_DATA_IID);
    nc_put_bytes(out, DebugAnnotation_legacy_json_value_tag, data.text);
    nc_close(out, annotation);
    trace->anchor.is_monotonic = true;
    record->time = NC_MAX(record->time, 0); /* Its samples have times of their own. */
    take_as_it_is(trace, record, NC_PROFILE_RECORD);
}

static void take_metadata(nc_json_trace *trace, nc_json_record *record) {
    const nc_bytes about = text_of(trace, NC_JSON_NAME);
    const bool is_process = nc_starts_with(about, NC_LITERAL("process_"));
    const uint32_t track = is_process ? process_of(trace) : thread_of(trace);
    int64_t rank;
    if (nc_json_is(about, "process_name") || nc_json_is(about, "thread_name")) {
        const nc_json_value name = argument(trace, "name");
        nc_name_json_track(&trace->tracks, track, nc_json_text(&name), record->time);
    } else if (nc_json_is(about, "process_labels")) {
        const nc_json_value labels = argument(trace, "labels");
        nc_label_json_track(&trace->tracks, track, nc_json_text(&labels));
    } else if (nc_json_is(about, "process_sort_index") || nc_json_is(about, "thread_sort_index")) {
        const nc_json_value index = argument(trace, "sort_index");
        if (nc_json_scaled(&index, 0, &rank))
            nc_rank_json_track(&trace->tracks, track, rank);
    } else {
        record->time = NC_TIMELESS;
        take_as_it_is(trace, record, NC_EVENT_RECORD);
    }
}

/* The trace processor reads a T with a duration as a thread's state. */
static void take_step_or_state(nc_json_trace *trace, nc_json_record *record) {
    if (member(trace, NC_JSON_DUR)->type == NC_JSON_NULL)
        take_async(trace, record, 'n', true);
    else
        take_complete(trace, record,
                      nc_json_named_track(&trace->tracks, NC_OTHER_TRACK, thread_of(trace),
                                          NC_LITERAL("Thread state")));
}

void nc_take_json_event(nc_json_trace *trace) {
    const uint8_t phase = nc_phase_of(&trace->event);
    nc_json_record record = {.rank = (int64_t)trace->offset};
    if (!phase) {
        nc_omit(&trace->omissions, NC_NO_PHASE, trace->event.keys != 0, trace->offset);
        return;
    }
    if (!nc_json_scaled(member(trace, NC_JSON_TS), FROM_US, &record.time) && phase != 'M') {
        omit(trace, NC_BAD_TS);
        return;
    }
    switch (phase) {
    case 'X': take_complete(trace, &record, thread_of(trace)); break;
    case 'B':
    case 'E': take_begin_or_end(trace, &record, phase == 'B'); break;
    case 'i':
    case 'I':
    case 'R': take_instant(trace, &record); break;
    case 'b':
    case 'e':
    case 'n': take_async(trace, &record, phase, false); break;
    case 'S': take_async(trace, &record, 'b', true); break;
    case 'F': take_async(trace, &record, 'e', true); break;
    case 'p': take_async(trace, &record, 'n', true); break;
    case 'T': take_step_or_state(trace, &record); break;
    case 's':
    case 't':
    case 'f': take_flow(trace, &record, phase); break;
    case 'C': take_counters(trace, &record); break;
    case 'P': take_profile(trace, &record); break;
    case 'M': take_metadata(trace, &record); break;
    default:
        /* Objects, memory dumps, clock syncs, contexts and linked ids. */
        if (strchr("NODVvc()=", phase))
            take_as_it_is(trace, &record, NC_EVENT_RECORD);
        else
            nc_omit_phase(&trace->omissions, phase, trace->offset);
    }
}

void nc_take_json_attribute(nc_json_trace *trace, nc_bytes key, nc_bytes text) {
    nc_buffer *out = nc_buffer_emptied(&trace->event.body);
    nc_nest attributes = nc_open(out, TracePacket_trace_attributes_tag, text.size);
    nc_nest attribute = nc_open(out, TraceAttributes_attribute_tag, text.size);
    nc_put_bytes(out, Attribute_key_tag, key);
    nc_put_bytes(out, Attribute_string_value_tag, text);
    nc_close(out, attribute);
    nc_close(out, attributes);
    add(trace, &(nc_json_record){.time = NC_TIMELESS, .rank = (int64_t)trace->offset},
        NC_PACKET_RECORD);
}
