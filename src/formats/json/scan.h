/* The JSON scanner. It reads text in place, and takes what real producers write: commas count as
 * spaces, a member may lack its value, NaN and Infinity are numbers, and a string may hold any
 * bytes and unknown escapes.
 *
 * Each function takes the position of its first byte, and returns the one after its last, or NULL.
 * None checks for the text's end as it goes: the padding there stops them all. */
#pragma once

#include "formats/json/number.h"

enum { NC_JSON_PADDING = 128, NC_JSON_DEEPEST = 100 };

typedef struct {
    const uint8_t *end;
    uint8_t *unescaped; /* Room for as much as is scanned, and for padding. It is used up. */

    /* After a failure. From `end` on, it means that more text is needed. */
    const uint8_t *stop;
    bool is_too_deep;
} nc_json_scanner;

typedef enum {
    NC_JSON_NULL,
    NC_JSON_FALSE,
    NC_JSON_TRUE,
    NC_JSON_NUMBER,
    NC_JSON_NAN,
    NC_JSON_INFINITY, /* `number` has its sign. */
    NC_JSON_STRING,
    NC_JSON_ARRAY,
    NC_JSON_OBJECT
} nc_json_type;

/* All zeros is null. */
typedef struct {
    nc_json_type type;
    nc_bytes text; /* A string's contents, or anything else as it is written. Padding follows. */
    nc_decimal number;
} nc_json_value;

/* Writes the padding, and starts afresh. */
void nc_json_begin(nc_json_scanner *scanner, uint8_t *end, uint8_t *unescaped);

NC_INLINE const uint8_t *nc_json_fail(nc_json_scanner *scanner, const uint8_t *at) {
    scanner->stop = at;
    return NULL;
}

NC_INLINE bool nc_is_json_space(uint8_t byte) {
    return byte == ' ' || byte == '\n' || byte == '\r' || byte == '\t';
}

NC_INLINE const uint8_t *nc_json_skip_spaces(const uint8_t *at) {
    while (nc_is_json_space(*at))
        at++;
    return at;
}

/* To the next member or element, or to the bracket after the last. */
NC_INLINE const uint8_t *nc_json_next(const uint8_t *at) {
    while (*at == ',' || nc_is_json_space(*at))
        at++;
    return at;
}

NC_INLINE const uint8_t *nc_json_find_quote_or_escape(const uint8_t *at) {
    const uint64_t ones = NC_EACH_BYTE(1);
    for (;; at += sizeof(uint64_t)) {
        const uint64_t word = nc_load64(at), quotes = word ^ '"' * ones,
                       escapes = word ^ '\\' * ones;
        /* The top bit of the first byte that is zero in either. */
        const uint64_t found = ((quotes - ones) | (escapes - ones)) & ~word & ones << 7;
        if (found)
            return at + __builtin_ctzll(found) / 8;
    }
}

const uint8_t *nc_json_unescape(nc_json_scanner *scanner, const uint8_t *at, nc_bytes *text);

/* `at` is at a quote. */
NC_INLINE const uint8_t *nc_json_string(nc_json_scanner *scanner, const uint8_t *at,
                                        nc_bytes *text) {
    const uint8_t *stop = nc_json_find_quote_or_escape(++at);
    if (NC_UNLIKELY(*stop != '"'))
        return nc_json_unescape(scanner, at, text);
    *text = nc_between(at, stop);
    return stop + 1;
}

/* Goes on to the member's value. */
NC_INLINE const uint8_t *nc_json_key(nc_json_scanner *scanner, const uint8_t *at, nc_bytes *key) {
    if (NC_UNLIKELY(*at != '"'))
        return nc_json_fail(scanner, at);
    if (!(at = nc_json_string(scanner, at, key)))
        return NULL;
    if (NC_UNLIKELY(*at != ':') && *(at = nc_json_skip_spaces(at)) != ':')
        return nc_json_fail(scanner, at);
    return nc_json_skip_spaces(at + 1);
}

const uint8_t *nc_json_rare_value(nc_json_scanner *scanner, const uint8_t *at, unsigned depth,
                                  nc_json_value *value);

/* `depth` is how many arrays and objects it is in. */
NC_INLINE const uint8_t *nc_json_scan(nc_json_scanner *scanner, const uint8_t *at, unsigned depth,
                                      nc_json_value *value) {
    if (*at == '"') {
        value->type = NC_JSON_STRING;
        return nc_json_string(scanner, at, &value->text);
    }
    const bool is_negative = *at == '-';
    if (!nc_is_digit(at[is_negative]))
        return nc_json_rare_value(scanner, at, depth, value);
    const uint8_t *end = nc_scan_decimal(at + is_negative, is_negative, &value->number);
    value->type = NC_JSON_NUMBER;
    value->text = nc_between(at, end);
    return end;
}

/* False, after a failure at `at`, if an array or object cannot open at this depth. */
NC_INLINE bool nc_json_may_open(nc_json_scanner *scanner, const uint8_t *at, unsigned depth) {
    if (NC_LIKELY(depth < NC_JSON_DEEPEST))
        return true;
    scanner->is_too_deep = true;
    return nc_json_fail(scanner, at);
}

/* The rest are for values that have been scanned, while their text lasts. */

/* Takes the first member off an object. False if it has none, or is no object. */
bool nc_json_take_member(nc_json_scanner *scanner, nc_json_value *object, nc_bytes *key,
                         nc_json_value *value);

/* The last with this key, or null. */
nc_json_value nc_json_member(nc_json_scanner *scanner, nc_json_value object, const char *key);

/* The number that a string holds; any other value as it is. */
nc_json_value nc_json_unquoted(const nc_json_value *value);

/* As nc_scale_decimal(), for a number or a string that holds one. */
NC_INLINE bool nc_json_scaled(const nc_json_value *value, int power, int64_t *scaled) {
    nc_json_value inner;
    if (NC_UNLIKELY(value->type != NC_JSON_NUMBER)) {
        inner = nc_json_unquoted(value);
        value = &inner;
    }
    return value->type == NC_JSON_NUMBER && nc_scale_decimal(&value->number, power, scaled);
}

/* False if it is no number. */
bool nc_json_real(const nc_json_value *value, double *real);

/* False unless it is written as an integer, and fits. */
NC_INLINE bool nc_json_integer(const nc_json_value *value, int64_t *integer) {
    const nc_decimal *number = &value->number;
    if (value->type != NC_JSON_NUMBER || !number->is_integer ||
        number->digits > (uint64_t)INT64_MAX + number->is_negative)
        return false;
    *integer = (int64_t)(number->is_negative ? 0 - number->digits : number->digits);
    return true;
}

/* Empty unless it is a string. */
NC_INLINE nc_bytes nc_json_text(const nc_json_value *value) {
    return value->type == NC_JSON_STRING ? value->text : NC_NO_BYTES;
}

NC_INLINE bool nc_json_is(nc_bytes text, const char *word) {
    return nc_same_bytes(text, nc_string(word));
}

/* -1 if it is none. */
int nc_hex_digit(uint8_t byte);
