#include "formats/json/event.h"

enum { EMPTY_DICTIONARY = 1, EMPTY_ARRAY = 2 }; /* As types of NestedValue. */

static const nc_name_fields argument_name = {InternedData_debug_annotation_names_tag,
                                             DebugAnnotation_name_iid_tag,
                                             DebugAnnotation_name_tag};

static NC_NOINLINE void put_rare_scalar(nc_buffer *out, const nc_json_value *value) {
    double real;
    if (value->type == NC_JSON_NUMBER && value->number.is_integer && !value->number.is_negative)
        nc_put_number(out, DebugAnnotation_uint_value_tag, value->number.digits);
    else if (nc_json_real(value, &real))
        nc_put_double(out, DebugAnnotation_double_value_tag, real);
    else if (value->type != NC_JSON_NULL)
        nc_put_number(out, DebugAnnotation_bool_value_tag, value->type == NC_JSON_TRUE);
}

static void put_empty(nc_buffer *out, unsigned type) {
    nc_nest nested = nc_open(out, DebugAnnotation_nested_value_tag, 0);
    nc_put_number(out, NestedValue_nested_type_tag, type);
    nc_close(out, nested);
}

/* NOLINTBEGIN(misc-no-recursion): no deeper than NC_JSON_DEEPEST. */

static const uint8_t *put_collection(nc_json_event *event, const uint8_t *at, unsigned depth);

NC_INLINE const uint8_t *put_value(nc_json_event *event, const uint8_t *at, unsigned depth) {
    nc_json_value value;
    int64_t integer;
    if (*at == '{' || *at == '[')
        return put_collection(event, at, depth);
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
                                     uint32_t field) {
    while (*(at = nc_json_next(at)) != '}') {
        nc_bytes key;
        if (!(at = nc_json_key(&event->scanner, at, &key)))
            return NULL;
        nc_nest annotation = nc_open(&event->body, field, 0);
        nc_put_json_name(&event->names, &event->body, argument_name, key);
        if (!(at = put_value(event, at, depth)))
            return NULL;
        nc_close(&event->body, annotation);
    }
    return at + 1;
}

static const uint8_t *put_elements(nc_json_event *event, const uint8_t *at, unsigned depth) {
    while (*(at = nc_json_next(at)) != ']') {
        if (*at == '}')
            return nc_json_fail(&event->scanner, at);
        nc_nest annotation = nc_open(&event->body, DebugAnnotation_array_values_tag, 0);
        if (!(at = put_value(event, at, depth)))
            return NULL;
        nc_close(&event->body, annotation);
    }
    return at + 1;
}

static const uint8_t *put_collection(nc_json_event *event, const uint8_t *at, unsigned depth) {
    const bool is_object = *at == '{';
    const uint8_t *start = event->body.at;
    if (!nc_json_may_open(&event->scanner, at, depth))
        return NULL;
    at = is_object ? put_members(event, at + 1, depth + 1, DebugAnnotation_dict_entries_tag)
                   : put_elements(event, at + 1, depth + 1);
    if (event->body.at == start)
        put_empty(&event->body, is_object ? EMPTY_DICTIONARY : EMPTY_ARRAY);
    return at;
}

/* NOLINTEND(misc-no-recursion) */

/* Arguments that are no object become one annotation. */
static NC_NOINLINE const uint8_t *put_odd_arguments(nc_json_event *event, const uint8_t *at) {
    nc_nest annotation = nc_open(&event->body, TrackEvent_debug_annotations_tag, 0);
    nc_put_bytes(&event->body, DebugAnnotation_name_tag, NC_LITERAL("args"));
    const uint8_t *named = event->body.at, *end = put_value(event, at, 1);
    if (event->body.at == named)
        nc_buffer_emptied(&event->body);
    else
        nc_close(&event->body, annotation);
    return end;
}

static const uint8_t *scan_arguments(nc_json_event *event, const uint8_t *at) {
    nc_json_value *arguments = &event->members[NC_JSON_ARGS];
    nc_buffer_emptied(&event->body);
    if (nc_phase_of(event) == 'C')
        return nc_json_scan(&event->scanner, at, 1, arguments);
    arguments->type = *at == '{' ? NC_JSON_OBJECT : NC_JSON_NULL;
    arguments->text.data = at;
    return *at == '{' ? put_members(event, at + 1, 2, TrackEvent_debug_annotations_tag)
                      : put_odd_arguments(event, at);
}

#define WORD4(a, b, c, d) ((uint64_t)(a) | (b) << 8 | (c) << 16 | (uint64_t)(d) << 24)

NC_INLINE nc_json_key_id identify(nc_bytes key) {
    /* The size tells a zero in a key from the end of a shorter one. */
    switch (key.size > 4 ? 0 : nc_first_word(key) << 8 | key.size) {
    case WORD4('p', 'h', 0, 0) << 8 | 2: return NC_JSON_PH;
    case WORD4('n', 'a', 'm', 'e') << 8 | 4: return NC_JSON_NAME;
    case WORD4('c', 'a', 't', 0) << 8 | 3: return NC_JSON_CAT;
    case WORD4('p', 'i', 'd', 0) << 8 | 3: return NC_JSON_PID;
    case WORD4('t', 'i', 'd', 0) << 8 | 3: return NC_JSON_TID;
    case WORD4('t', 's', 0, 0) << 8 | 2: return NC_JSON_TS;
    case WORD4('d', 'u', 'r', 0) << 8 | 3: return NC_JSON_DUR;
    case WORD4('t', 't', 's', 0) << 8 | 3: return NC_JSON_TTS;
    case WORD4('t', 'd', 'u', 'r') << 8 | 4: return NC_JSON_TDUR;
    case WORD4('a', 'r', 'g', 's') << 8 | 4: return NC_JSON_ARGS;
    case WORD4('i', 'd', 0, 0) << 8 | 2: return NC_JSON_ID;
    case WORD4('i', 'd', '2', 0) << 8 | 3: return NC_JSON_ID2;
    case WORD4('s', 0, 0, 0) << 8 | 1: return NC_JSON_S;
    case WORD4('b', 'p', 0, 0) << 8 | 2: return NC_JSON_BP;
    default:
        return nc_json_is(key, "bind_id")    ? NC_JSON_BIND_ID
               : nc_json_is(key, "flow_in")  ? NC_JSON_FLOW_IN
               : nc_json_is(key, "flow_out") ? NC_JSON_FLOW_OUT
                                             : NC_JSON_OTHER;
    }
}

const uint8_t *nc_scan_json_event(nc_json_event *event, const uint8_t *at) {
    event->keys = 0;
    nc_buffer_emptied(&event->body);
    for (at++; *(at = nc_json_next(at)) != '}';) {
        nc_bytes text;
        if (!(at = nc_json_key(&event->scanner, at, &text)))
            return NULL;
        const nc_json_key_id key = identify(text);
        event->keys |= 1U << key;
        at = key == NC_JSON_ARGS ? scan_arguments(event, at)
                                 : nc_json_scan(&event->scanner, at, 1, &event->members[key]);
        if (!at)
            return NULL;
    }
    return at + 1;
}
