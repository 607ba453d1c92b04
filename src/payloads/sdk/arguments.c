/* Turns debug annotations into the members of a JSON object. */
#include <math.h>

#include "payloads/sdk/event.h"

/* Anything deeper is null. */
enum { DEEPEST_VALUE = 32 };

/* A byte of text may take six, and a number's digits no more than these. */
enum { LONGEST_ESCAPE = 6, NUMBER_ROOM = 64 };

/* An event may name one long interned string many times; past this, the rest is left out. */
#define MOST_ARGUMENT_BYTES (64 * NC_MIB)

/* The text grows in `parser->text`. */
static nc_buffer room(nc_parser *parser, size_t size) {
    nc_blob *text = &parser->text;
    NC_ROOM(parser->arena, *text, text->count + size);
    return (nc_buffer){text->at, text->at + text->count, text->at + text->capacity,
                       parser->stage->faults};
}

static void keep(nc_parser *parser, const nc_buffer *out) {
    parser->text.count = (uint32_t)(out->at - out->start);
}

static void put(nc_parser *parser, nc_bytes text) {
    nc_blob_append(parser->arena, &parser->text, text);
}

static void put_text(nc_parser *parser, nc_bytes text) {
    if (!text.data || parser->text.count + parser->tail.count > MOST_ARGUMENT_BYTES)
        text = NC_NO_BYTES;
    nc_buffer out = room(parser, LONGEST_ESCAPE * text.size + NUMBER_ROOM);
    nc_put_json_string(&out, text);
    keep(parser, &out);
}

/* It may be invalid, so it is a string, unless it is plainly empty. */
static void put_legacy_json(nc_parser *parser, nc_bytes text) {
    bool is_empty = nc_same_bytes(text, NC_LITERAL("[]")) || nc_same_bytes(text, NC_LITERAL("{}"));
    (is_empty ? put : put_text)(parser, text);
}

typedef enum { SIGNED, UNSIGNED, POINTER, REAL, TRUTH } number_kind;

static void put_number(nc_parser *parser, number_kind kind, uint64_t bits) {
    nc_buffer out = room(parser, NUMBER_ROOM);
    if (kind == SIGNED || (kind == UNSIGNED && bits <= INT64_MAX))
        nc_put_integer(&out, (int64_t)bits);
    else if (kind == UNSIGNED || kind == POINTER)
        nc_printf(&out, kind == POINTER ? "\"0x%llx\"" : "%llu", (unsigned long long)bits);
    else if (kind == REAL && isfinite(nc_as_double(bits)))
        nc_put_real(&out, nc_as_double(bits));
    else
        nc_put_string(&out, kind == REAL ? "null" : bits ? "true" : "false");
    keep(parser, &out);
}

static nc_bytes interned(nc_parser *parser, uint32_t field, uint64_t iid) {
    return nc_interned_text(&parser->scopes, parser->sequence, field, iid);
}

static void put_key(nc_parser *parser, const nc_message *annotation) {
    uint64_t iid = nc_number_of(annotation, DebugAnnotation_name_iid_tag);
    put_text(parser, iid ? interned(parser, InternedData_debug_annotation_names_tag, iid)
                         : nc_bytes_of(annotation, DebugAnnotation_name_tag));
    put(parser, NC_LITERAL(":"));
}

/* NOLINTBEGIN(misc-no-recursion): no deeper than DEEPEST_VALUE. */

/* The older form of a value, whose keys and values are two lists. */
static void put_nested(nc_parser *parser, nc_bytes bytes, int depth) {
    enum { DICTIONARY = 1, ARRAY = 2 };
    nc_message value;
    nc_decode(&value, bytes);
    uint64_t type = nc_number_of(&value, NestedValue_nested_type_tag);
    if (depth < DEEPEST_VALUE && (type == DICTIONARY || type == ARRAY)) {
        nc_field key = {.end = bytes.data};
        nc_bytes separator = NC_NO_BYTES;
        put(parser, type == ARRAY ? NC_LITERAL("[") : NC_LITERAL("{"));
        NC_EACH_FIELD (field, bytes) {
            if (field.number !=
                (type == ARRAY ? NestedValue_array_values_tag : NestedValue_dict_values_tag))
                continue;
            bool has_key = false;
            while (type == DICTIONARY && !has_key && nc_next_field(&key, nc_end(bytes)))
                has_key = key.number == NestedValue_dict_keys_tag;
            if (type == DICTIONARY && !has_key)
                break;
            put(parser, separator);
            separator = NC_LITERAL(",");
            if (has_key) {
                put_text(parser, nc_contents(&key));
                put(parser, NC_LITERAL(":"));
            }
            put_nested(parser, nc_contents(&field), depth + 1);
        }
        put(parser, type == ARRAY ? NC_LITERAL("]") : NC_LITERAL("}"));
    } else if (nc_has_number(&value, NestedValue_bool_value_tag)) {
        put_number(parser, TRUTH, value.value[NestedValue_bool_value_tag]);
    } else if (nc_has_number(&value, NestedValue_int_value_tag)) {
        put_number(parser, SIGNED, value.value[NestedValue_int_value_tag]);
    } else if (nc_has_number(&value, NestedValue_double_value_tag)) {
        put_number(parser, REAL, value.value[NestedValue_double_value_tag]);
    } else if (nc_has_bytes(&value, NestedValue_string_value_tag)) {
        put_text(parser, nc_bytes_of(&value, NestedValue_string_value_tag));
    } else {
        put(parser, NC_LITERAL("null"));
    }
}

static void put_annotation(nc_parser *parser, nc_bytes bytes, bool has_key, int depth);

static void put_collection(nc_parser *parser, nc_bytes bytes, bool is_dictionary, int depth) {
    nc_bytes separator = NC_NO_BYTES;
    put(parser, is_dictionary ? NC_LITERAL("{") : NC_LITERAL("["));
    NC_EACH_FIELD (field, bytes) {
        if (field.number !=
            (is_dictionary ? DebugAnnotation_dict_entries_tag : DebugAnnotation_array_values_tag))
            continue;
        put(parser, separator);
        separator = NC_LITERAL(",");
        put_annotation(parser, nc_contents(&field), is_dictionary, depth + 1);
    }
    put(parser, is_dictionary ? NC_LITERAL("}") : NC_LITERAL("]"));
}

static void put_annotation(nc_parser *parser, nc_bytes bytes, bool has_key, int depth) {
    static const struct {
        uint8_t field, kind;
    } numbers[] = {{DebugAnnotation_bool_value_tag, TRUTH},
                   {DebugAnnotation_uint_value_tag, UNSIGNED},
                   {DebugAnnotation_int_value_tag, SIGNED},
                   {DebugAnnotation_double_value_tag, REAL},
                   {DebugAnnotation_pointer_value_tag, POINTER}};
    nc_message annotation;
    nc_decode(&annotation, bytes);
    if (has_key)
        put_key(parser, &annotation);
    for (size_t i = 0; i < NC_COUNT(numbers); i++) {
        if (nc_has_number(&annotation, numbers[i].field)) {
            put_number(parser, numbers[i].kind, annotation.value[numbers[i].field]);
            return;
        }
    }
    bool is_dictionary = nc_has_bytes(&annotation, DebugAnnotation_dict_entries_tag);
    if (nc_has_bytes(&annotation, DebugAnnotation_string_value_tag))
        put_text(parser, nc_bytes_of(&annotation, DebugAnnotation_string_value_tag));
    else if (nc_has_number(&annotation, DebugAnnotation_string_value_iid_tag))
        put_text(parser, interned(parser, InternedData_debug_annotation_string_values_tag,
                                  annotation.value[DebugAnnotation_string_value_iid_tag]));
    else if (depth < DEEPEST_VALUE &&
             (is_dictionary || nc_has_bytes(&annotation, DebugAnnotation_array_values_tag)))
        put_collection(parser, bytes, is_dictionary, depth);
    else if (nc_has_bytes(&annotation, DebugAnnotation_legacy_json_value_tag))
        put_legacy_json(parser, nc_bytes_of(&annotation, DebugAnnotation_legacy_json_value_tag));
    else
        put_nested(parser, nc_bytes_of(&annotation, DebugAnnotation_nested_value_tag), depth);
}

/* NOLINTEND(misc-no-recursion) */

void nc_add_arguments(nc_parser *parser, nc_bytes event) {
    NC_EACH_FIELD (field, event) {
        if (!nc_is_message(&field, TrackEvent_debug_annotations_tag))
            continue;
        parser->text.count = 0;
        put_annotation(parser, nc_contents(&field), true, 0);
        nc_add_to_tail(parser, NC_TAIL_ARGUMENT, nc_blob_bytes(&parser->text));
    }
}
