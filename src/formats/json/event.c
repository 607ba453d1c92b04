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
    while (id < NC_JSON_OTHER && (*key.data != *names[id] || !nc_json_is(key, names[id])))
        id++;
    return id;
}

static NC_NOINLINE void put_rare_scalar(nc_buffer *out, const nc_json_value *value) {
    double real;
    if (value->type == NC_JSON_NUMBER && value->number.is_integer && !value->number.is_negative)
        nc_put_number(out, DebugAnnotation_uint_value_tag, value->number.digits);
    else if (nc_json_real(value, &real))
        nc_put_double(out, DebugAnnotation_double_value_tag, real);
    else if (value->type != NC_JSON_NULL)
        nc_put_number(out, DebugAnnotation_bool_value_tag, value->type == NC_JSON_TRUE);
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
    return (step){.at = at + lead->size, .lead = lead, .meaning = lead->meaning};
}

/* NOLINTBEGIN(misc-no-recursion): no deeper than NC_JSON_DEEPEST. */

static const uint8_t *put_collection(nc_json_event *event, const uint8_t *at, unsigned depth,
                                     nc_lead *lead);

NC_INLINE const uint8_t *put_value(nc_json_event *event, const uint8_t *at, unsigned depth,
                                   nc_lead *lead) {
    nc_json_value value;
    int64_t integer;
    if (*at == '{' || *at == '[')
        return put_collection(event, at, depth, lead);
    if (!(at = nc_json_scan(&event->scanner, at, depth, &value)))
        return NULL;
    if (value.type == NC_JSON_STRING)
        nc_put_bytes(&event->body, DebugAnnotation_string_value_tag, value.text);
    else if (nc_json_integer(&value, &integer))
        nc_put_number(&event->body, DebugAnnotation_int_value_tag, (uint64_t)integer);
    else
        put_rare_scalar(&event->body, &value);
    return at;
}

/* `at` is after the brace. Each member becomes a field with this number. */
NC_INLINE const uint8_t *put_members(nc_json_event *event, const uint8_t *at, unsigned depth,
                                     nc_guesses *guesses, uint32_t field) {
    do {
        const step next = take_lead(event, &event->argument_leads, guesses, at);
        if (!next.at || next.meaning == NC_ENDS_OBJECT)
            return next.at;
        nc_nest annotation = nc_open(&event->body, field, 0);
        if (NC_LIKELY(next.meaning))
            nc_put_number(&event->body, DebugAnnotation_name_iid_tag, next.meaning);
        else
            nc_put_bytes(&event->body, DebugAnnotation_name_tag, next.key);
        at = put_value(event, next.at, depth, next.lead);
        nc_close(&event->body, annotation);
        guesses = &next.lead->next;
    } while (at);
    return NULL;
}

/* The trace processor gives no index to an element without a value, and so misnumbers the rest.
 * That is why a null is NaN here, and why an empty array or object is JSON text. */
static const uint8_t *put_elements(nc_json_event *event, const uint8_t *at, unsigned depth,
                                   nc_lead *lead) {
    while (*(at = nc_json_next(at)) != ']') {
        if (*at == '}')
            return nc_json_fail(&event->scanner, at);
        nc_nest annotation = nc_open(&event->body, DebugAnnotation_array_values_tag, 0);
        const uint8_t *start = event->body.at;
        if (!(at = put_value(event, at, depth, lead)))
            return NULL;
        if (event->body.at == start)
            nc_put_double(&event->body, DebugAnnotation_double_value_tag, NAN);
        nc_close(&event->body, annotation);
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

/* Arguments that are no object become one annotation. */
static NC_NOINLINE const uint8_t *put_odd_arguments(nc_json_event *event, const uint8_t *at,
                                                    nc_lead *lead) {
    nc_nest annotation = nc_open(&event->body, TrackEvent_debug_annotations_tag, 0);
    nc_put_bytes(&event->body, DebugAnnotation_name_tag, NC_LITERAL("args"));
    const uint8_t *named = event->body.at, *end = put_value(event, at, 1, lead);
    if (event->body.at == named)
        nc_buffer_emptied(&event->body);
    else
        nc_close(&event->body, annotation);
    return end;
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
