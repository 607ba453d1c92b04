#include "formats/json/scan.h"

#include <math.h>

enum {
    LOWER_CASE = 0x20,
    ESCAPE_SIZE = sizeof "\\u0000" - 1,
    HIGH_SURROGATES = 0xd800,
    LOW_SURROGATES = 0xdc00,
    SURROGATE_BITS = 10,
    FIRST_PAIRED = 0x10000,
    REPLACEMENT = 0xfffd,
};

/* A zero starts no token, and a backslash takes a string to where its end is checked. */
void nc_json_begin(nc_json_scanner *scanner, uint8_t *end, uint8_t *unescaped) {
    memset(end, 0, NC_JSON_PADDING);
    end[1] = '\\';
    *scanner = (nc_json_scanner){.end = end, .unescaped = unescaped};
}

int nc_hex_digit(uint8_t byte) {
    const unsigned letter = (unsigned)(byte | LOWER_CASE) - 'a';
    return nc_is_digit(byte) ? byte - '0' : letter < 6 ? (int)letter + 10 : -1;
}

/* False unless a whole \u escape is here. */
static bool read_unit(const uint8_t *at, uint32_t *unit) {
    *unit = 0;
    if (at[0] != '\\' || at[1] != 'u')
        return false;
    for (size_t i = 2; i < ESCAPE_SIZE; i++) {
        const int digit = nc_hex_digit(at[i]);
        if (digit < 0)
            return false;
        *unit = *unit << 4 | (uint32_t)digit;
    }
    return true;
}

static uint8_t *write_utf8(uint8_t *to, uint32_t point) {
    static const uint8_t leads[] = {0, 0xc0, 0xe0, 0xf0};
    unsigned more = point < 0x80 ? 0 : point < 0x800 ? 1 : point < FIRST_PAIRED ? 2 : 3;
    *to++ = (uint8_t)(leads[more] | point >> 6 * more);
    while (more-- > 0)
        *to++ = (uint8_t)(0x80 | (point >> 6 * more & 0x3f));
    return to;
}

static bool is_among(uint32_t unit, uint32_t surrogates) {
    return (unit - surrogates) >> SURROGATE_BITS == 0;
}

/* An unknown escape keeps its backslash: it is most likely in a Windows path. */
static const uint8_t *undo_escape(const uint8_t *at, uint8_t **to) {
    static const char letters[] = "\"\\/bfnrt", meanings[] = "\"\\/\b\f\n\r\t";
    uint32_t point, low;
    if (!read_unit(at, &point)) {
        const char *letter = memchr(letters, at[1], sizeof letters - 1);
        *(*to)++ = letter ? (uint8_t)meanings[letter - letters] : '\\';
        return at + (letter ? 2 : 1);
    }
    at += ESCAPE_SIZE;
    if (is_among(point, HIGH_SURROGATES) && read_unit(at, &low) && is_among(low, LOW_SURROGATES)) {
        point = FIRST_PAIRED + ((point - HIGH_SURROGATES) << SURROGATE_BITS) + low - LOW_SURROGATES;
        at += ESCAPE_SIZE;
    } else if (is_among(point, HIGH_SURROGATES) || is_among(point, LOW_SURROGATES)) {
        point = REPLACEMENT;
    }
    *to = write_utf8(*to, point);
    return at;
}

const uint8_t *nc_json_unescape(nc_json_scanner *scanner, const uint8_t *at, nc_bytes *text) {
    uint8_t *to = scanner->unescaped;
    for (;; at = undo_escape(at, &to)) {
        const uint8_t *stop = nc_json_find_quote_or_escape(at);
        if (stop >= scanner->end)
            return nc_json_fail(scanner, stop);
        to = (uint8_t *)memcpy(to, at, (size_t)(stop - at)) + (stop - at);
        at = stop;
        if (*at == '"')
            break;
    }
    *text = nc_between(scanner->unescaped, to);
    nc_store64(to, 0);
    scanner->unescaped = to + 1;
    return at + 1;
}

/* How many of its letters are here, in either case. */
static size_t match(const uint8_t *at, const char *word) {
    size_t size = 0;
    while (word[size] && (at[size] | LOWER_CASE) == word[size])
        size++;
    return size;
}

static const uint8_t *scan_word(nc_json_scanner *scanner, const uint8_t *at, nc_json_value *value) {
    static const struct {
        const char *word;
        nc_json_type type;
    } words[] = {{"true", NC_JSON_TRUE}, {"false", NC_JSON_FALSE},       {"null", NC_JSON_NULL},
                 {"nan", NC_JSON_NAN},   {"infinity", NC_JSON_INFINITY}, {"inf", NC_JSON_INFINITY}};
    const bool is_negative = value->number.is_negative = *at == '-';
    size_t longest = 0;
    at += is_negative;
    for (size_t i = 0; i < NC_COUNT(words); i++) {
        const size_t size = match(at, words[i].word);
        value->type = words[i].type;
        if (!words[i].word[size] && size >= longest && (!is_negative || value->type >= NC_JSON_NAN))
            return at + size;
        longest = NC_MAX(longest, size);
    }
    return nc_json_fail(scanner, at + longest);
}

/* NOLINTBEGIN(misc-no-recursion): no deeper than NC_JSON_DEEPEST. */

static const uint8_t *skip_contents(nc_json_scanner *scanner, const uint8_t *at, unsigned depth) {
    const bool is_object = *at == '{';
    if (!nc_json_may_open(scanner, at, depth))
        return NULL;
    for (at++; *(at = nc_json_next(at)) != (is_object ? '}' : ']');) {
        nc_bytes key;
        nc_json_value value;
        if (!is_object && *at == '}')
            return nc_json_fail(scanner, at);
        if ((is_object && !(at = nc_json_key(scanner, at, &key))) ||
            !(at = nc_json_scan(scanner, at, depth + 1, &value)))
            return NULL;
    }
    return at + 1;
}

const uint8_t *nc_json_rare_value(nc_json_scanner *scanner, const uint8_t *at, unsigned depth,
                                  nc_json_value *value) {
    const uint8_t *end = at;
    value->type = *at == '{' ? NC_JSON_OBJECT : *at == '[' ? NC_JSON_ARRAY : NC_JSON_NULL;
    if (value->type != NC_JSON_NULL)
        end = skip_contents(scanner, at, depth);
    else if (*at != ',' && *at != '}')
        end = scan_word(scanner, at, value);
    value->text = nc_between(at, end ? end : at);
    return end;
}

/* NOLINTEND(misc-no-recursion) */

bool nc_json_take_member(nc_json_scanner *scanner, nc_json_value *object, nc_bytes *key,
                         nc_json_value *value) {
    if (object->type != NC_JSON_OBJECT)
        return false;
    /* Its text begins a byte before the members that are left. */
    const uint8_t *at = nc_json_key(scanner, nc_json_next(object->text.data + 1), key);
    if (!at)
        return false;
    object->text.data = nc_json_scan(scanner, at, 0, value) - 1;
    return true;
}

nc_json_value nc_json_member(nc_json_scanner *scanner, nc_json_value object, const char *key) {
    nc_json_value found = {0}, value;
    for (nc_bytes name; nc_json_take_member(scanner, &object, &name, &value);)
        if (nc_json_is(name, key))
            found = value;
    return found;
}

nc_json_value nc_json_unquoted(const nc_json_value *value) {
    if (value->type != NC_JSON_STRING)
        return *value;
    nc_json_value inner = {.type = NC_JSON_NUMBER, .text = value->text};
    const bool is_negative = *value->text.data == '-';
    const uint8_t *digits = value->text.data + (is_negative || *value->text.data == '+');
    return nc_is_digit(digits[*digits == '.']) &&
                   nc_scan_decimal(digits, is_negative, &inner.number) == nc_end(value->text)
               ? inner
               : *value;
}

bool nc_json_real(const nc_json_value *value, double *real) {
    switch (value->type) {
    case NC_JSON_NUMBER: *real = nc_decimal_as_double(&value->number, value->text); return true;
    case NC_JSON_NAN: *real = NAN; return true;
    case NC_JSON_INFINITY: *real = value->number.is_negative ? -INFINITY : INFINITY; return true;
    default: return false;
    }
}
