#include "formats/json/event.h"

#include <math.h>

static nc_json_key_id identify(nc_bytes key) {
    static const char *const names[NC_JSON_OTHER] = {[NC_JSON_PH] = "ph",
                                                     [NC_JSON_NAME] = "name",
                                                     [NC_JSON_CAT] = "cat",
                                                     [NC_JSON_PID] = "pid",
                                                     [NC_JSON_TID] = "tid",
                                                     [NC_JSON_TS] = "ts",
                                                     [NC_JSON_DUR] = "dur",
                                                     [NC_JSON_TTS] = "tts",
                                                     [NC_JSON_TDUR] = "tdur",
                                                     [NC_JSON_ARGS] = "args",
                                                     [NC_JSON_ID] = "id",
                                                     [NC_JSON_ID2] = "id2",
                                                     [NC_JSON_S] = "s",
                                                     [NC_JSON_BP] = "bp",
                                                     [NC_JSON_BIND_ID] = "bind_id",
                                                     [NC_JSON_FLOW_IN] = "flow_in",
                                                     [NC_JSON_FLOW_OUT] = "flow_out"};
    nc_json_key_id id = NC_JSON_PH;
    while (id < NC_JSON_OTHER && (*key.data != (uint8_t)*names[id] || !nc_json_is(key, names[id])))
        id++;
    return id;
}

/* What follows a value in an object. */
typedef struct {
    const uint8_t *at; /* The next value, or the byte after the object; NULL after a failure. */
    nc_lead *lead;
    uint32_t meaning;
    nc_bytes key; /* Only where that is 0. */
} step;

static NC_NOINLINE step scan_lead(nc_json_event *event, nc_leads *leads, nc_guesses *guesses,
                                  const uint8_t *start) {
    step next = {.at = nc_json_next(start), .meaning = NC_ENDS_OBJECT};
    if (*next.at == '}')
        next.at++;
    else if (!(next.at = nc_json_key(&event->scanner, next.at, &next.key)))
        return next;
    else if (leads == &event->leads)
        next.meaning = identify(next.key);
    else
        next.meaning =
            nc_json_iid(&event->names, InternedData_debug_annotation_names_tag, next.key);
    next.lead = nc_learn_lead(leads, guesses, nc_between(start, next.at), next.meaning);
    return next;
}

NC_INLINE step take_lead(nc_json_event *event, nc_leads *leads, nc_guesses *guesses,
                         const uint8_t *at) {
    nc_lead *lead = nc_guess_lead(leads, guesses, at);
    if (NC_UNLIKELY(!lead || (at[lead->size] <= ' ' && lead->meaning != NC_ENDS_OBJECT)))
        return scan_lead(event, leads, guesses, at);
    return (step){
        .at = at + lead->size, .lead = lead, .meaning = lead->meaning, .key = NC_NO_BYTES};
}

/* The trace processor gives no index to an element without a value, and so misnumbers the rest.
 * That is why a null is NaN there, and why an empty array or object is JSON text. */
static void put_scalar(nc_buffer *out, const nc_json_value *value, bool is_element) {
    double real = NAN;
    if (value->type == NC_JSON_STRING)
        nc_put_bytes(out, DebugAnnotation_string_value_tag, value->text);
    else if (value->type == NC_JSON_NUMBER && value->number.is_integer &&
             !value->number.is_negative)
        nc_put_number(out, DebugAnnotation_uint_value_tag, value->number.digits);
    else if (value->type == NC_JSON_TRUE || value->type == NC_JSON_FALSE)
        nc_put_number(out, DebugAnnotation_bool_value_tag, value->type == NC_JSON_TRUE);
    else if (nc_json_real(value, &real) || is_element)
        nc_put_double(out, DebugAnnotation_double_value_tag, real);
}

/* The commonest annotation. Its length takes one byte. `iid` is 0 for an element. */
NC_INLINE void put_integer(nc_buffer *out, uint32_t field, uint32_t iid, int64_t integer) {
    enum { HEAD = 2, MOST_BYTES = 32 };
    uint8_t *start = nc_buffer_room(out, MOST_BYTES), *at = start + HEAD;
    if (iid)
        at = nc_write_field(at, DebugAnnotation_name_iid_tag, NC_VARINT, iid);
    out->at = at = nc_write_field(at, DebugAnnotation_int_value_tag, NC_VARINT, (uint64_t)integer);
    start[0] = (uint8_t)NC_TAG(field, NC_DELIMITED);
    start[1] = (uint8_t)(at - start - HEAD);
}

/* NOLINTBEGIN(misc-no-recursion): no deeper than NC_JSON_DEEPEST. */

static const uint8_t *put_collection(nc_json_event *event, const uint8_t *at, unsigned depth,
                                     nc_lead *lead);

/* Writes the value after a step as a field with this number. */
NC_INLINE const uint8_t *put_annotation(nc_json_event *event, step next, unsigned depth,
                                        uint32_t field) {
    nc_buffer *out = &event->body;
    const bool is_element = field == DebugAnnotation_array_values_tag;
    const bool is_collection = *next.at == '{' || *next.at == '[';
    nc_json_value value = {0};
    int64_t integer = 0;
    if (!is_collection && !(next.at = nc_json_scan(&event->scanner, next.at, depth, &value)))
        return NULL;
    const bool is_integer = nc_json_integer(&value, &integer);
    if (is_integer && (is_element || next.meaning)) {
        put_integer(out, field, next.meaning, integer);
        return next.at;
    }
    nc_nest annotation = nc_open(out, field, value.text.size);
    if (next.meaning)
        nc_put_number(out, DebugAnnotation_name_iid_tag, next.meaning);
    else if (!is_element)
        nc_put_bytes(out, DebugAnnotation_name_tag, next.key);
    if (is_collection)
        next.at = put_collection(event, next.at, depth, next.lead);
    else if (is_integer)
        nc_put_number(out, DebugAnnotation_int_value_tag, (uint64_t)integer);
    else
        put_scalar(out, &value, is_element);
    nc_close(out, annotation);
    return next.at;
}

/* `at` is after the brace. */
NC_INLINE const uint8_t *put_members(nc_json_event *event, const uint8_t *at, unsigned depth,
                                     nc_guesses *guesses, uint32_t field) {
    do {
        const step next = take_lead(event, &event->argument_leads, guesses, at);
        if (!next.at || next.meaning == NC_ENDS_OBJECT)
            return next.at;
        at = put_annotation(event, next, depth, field);
        guesses = &next.lead->next;
    } while (at);
    return NULL;
}

static const uint8_t *put_elements(nc_json_event *event, const uint8_t *at, unsigned depth,
                                   nc_lead *lead) {
    while (*(at = nc_json_next(at)) != ']') {
        if (*at == '}')
            return nc_json_fail(&event->scanner, at);
        const step next = {.at = at, .lead = lead};
        if (!(at = put_annotation(event, next, depth, DebugAnnotation_array_values_tag)))
            return NULL;
    }
    return at + 1;
}

static const uint8_t *put_collection(nc_json_event *event, const uint8_t *at, unsigned depth,
                                     nc_lead *lead) {
    const bool is_object = *at == '{';
    const uint8_t *start = event->body.at;
    if (!nc_json_may_open(&event->scanner, at, depth))
        return NULL;
    at = is_object
             ? put_members(event, at + 1, depth + 1, &lead->inner, DebugAnnotation_dict_entries_tag)
             : put_elements(event, at + 1, depth + 1, lead);
    if (event->body.at == start)
        nc_put_bytes(&event->body, DebugAnnotation_legacy_json_value_tag,
                     is_object ? NC_LITERAL("{}") : NC_LITERAL("[]"));
    return at;
}

/* NOLINTEND(misc-no-recursion) */

/* Arguments that are no object become one annotation, unless they are null. */
static NC_NOINLINE const uint8_t *put_odd_arguments(nc_json_event *event, const uint8_t *at,
                                                    nc_lead *lead) {
    nc_json_value value;
    const uint8_t *end = nc_json_scan(&event->scanner, at, 1, &value);
    const step only = {.at = at, .lead = lead, .key = NC_LITERAL("args")};
    return !end || value.type == NC_JSON_NULL
               ? end
               : put_annotation(event, only, 1, TrackEvent_debug_annotations_tag);
}

static const uint8_t *scan_arguments(nc_json_event *event, const uint8_t *at, nc_lead *lead) {
    nc_json_value *arguments = &event->members[NC_JSON_ARGS];
    nc_buffer_emptied(&event->body);
    if (nc_phase_of(event) == 'C')
        return nc_json_scan(&event->scanner, at, 1, arguments);
    arguments->type = *at == '{' ? NC_JSON_OBJECT : NC_JSON_NULL;
    arguments->text.data = at;
    return *at == '{'
               ? put_members(event, at + 1, 2, &lead->inner, TrackEvent_debug_annotations_tag)
               : put_odd_arguments(event, at, lead);
}

const uint8_t *nc_scan_json_event(nc_json_event *event, const uint8_t *at) {
    nc_guesses *guesses = &event->first_leads;
    event->keys = 0;
    nc_buffer_emptied(&event->body);
    for (at++; at;) {
        const step next = take_lead(event, &event->leads, guesses, at);
        if (!next.at || next.meaning == NC_ENDS_OBJECT)
            return next.at;
        event->keys |= 1U << next.meaning;
        at = next.meaning == NC_JSON_ARGS
                 ? scan_arguments(event, next.at, next.lead)
                 : nc_json_scan(&event->scanner, next.at, 1, &event->members[next.meaning]);
        guesses = &next.lead->next;
    }
    return NULL;
}
