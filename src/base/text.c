#include "base/text.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>

void nc_printf(nc_buffer *out, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    int size =
        vsnprintf((char *)out->at, NC_MIN((size_t)(out->end - out->at), NC_MIB), format, arguments);
    va_end(arguments);
    nc_buffer_room(out, (size_t)size + 1);
    out->at += size;
}

uint8_t *nc_write_integer(uint8_t *at, int64_t value) {
    const uint64_t group = 100000000;
    uint64_t size = value < 0 ? 0 - (uint64_t)value : (uint64_t)value;
    *at = '-';
    at += value < 0;
    if (size >= group * group)
        at = nc_write_digits(at, (uint32_t)(size / (group * group)), true);
    if (size >= group)
        at = nc_write_digits(at, (uint32_t)(size / group % group), size < group * group);
    return nc_write_digits(at, (uint32_t)(size % group), size < group);
}

/* The length of the UTF-8 sequence that starts here, or 0 if it is not a valid one. */
static size_t sequence_size(nc_bytes text) {
    uint8_t lead = text.data[0];
    size_t size = lead < 0xc2 || lead > 0xf4 ? 0 : lead < 0xe0 ? 2 : lead < 0xf0 ? 3 : 4;
    if (size == 0 || size > text.size)
        return 0;
    /* The second byte's range shuts out overlong forms, surrogates, and what is past U+10FFFF. */
    uint8_t lowest = lead == 0xe0 ? 0xa0 : lead == 0xf0 ? 0x90 : 0x80;
    uint8_t highest = lead == 0xed ? 0x9f : lead == 0xf4 ? 0x8f : 0xbf;
    if (text.data[1] < lowest || text.data[1] > highest)
        return 0;
    for (size_t i = 2; i < size; i++)
        if ((text.data[i] & 0xc0) != 0x80)
            return 0;
    return size;
}

NC_INLINE bool is_ordinary(uint8_t byte, bool is_json) {
    return byte >= ' ' && byte < 0x7f && byte != '\\' && !(is_json && (byte == '"' || byte == '<'));
}

#define HIGH_BITS UINT64_C(0x8080808080808080)

/* The same for eight bytes: it has some of HIGH_BITS unless they all are. */
NC_INLINE uint64_t odd_bytes(uint64_t word, bool is_json) {
    const uint64_t ones = UINT64_C(0x0101010101010101);
    uint64_t odd = word | (word + ones) | (word - ' ' * ones) | ((word ^ '\\' * ones) - ones);
    return is_json ? odd | ((word ^ '"' * ones) - ones) | ((word ^ '<' * ones) - ones) : odd;
}

NC_INLINE size_t ordinary_prefix(nc_bytes text, bool is_json) {
    size_t size = 0;
    while (size + 8 <= text.size && !(odd_bytes(nc_load64(text.data + size), is_json) & HIGH_BITS))
        size += 8;
    while (size < text.size && is_ordinary(text.data[size], is_json))
        size++;
    return size;
}

/* Writes the character at the start of the text, which is not ordinary, and returns its size. */
static size_t put_special(nc_buffer *out, nc_bytes text, bool is_json) {
    uint8_t byte = text.data[0];
    size_t size = sequence_size(text);
    bool is_control = byte == 0xc2 && size == 2 && text.data[1] < 0xa0;
    if (size > 0 && !is_control)
        nc_put(out, (nc_bytes){text.data, size});
    else if (byte == '\t' || byte == '\n' || byte == '\r' || byte == '\\' || byte == '"')
        nc_printf(out, "\\%c", byte == '\t' ? 't' : byte == '\n' ? 'n' : byte == '\r' ? 'r' : byte);
    else if (is_json)
        nc_printf(out, "\\u%04x", is_control ? text.data[1] : byte < 0x80 ? byte : 0xfffdU);
    else
        nc_printf(out, "\\x%02x", byte);
    return size > 0 && (is_json || !is_control) ? size : 1;
}

/* Copies a word at a time, and looks at the result only at the end. False if it needs escapes. */
NC_INLINE bool put_if_ordinary(nc_buffer *out, nc_bytes text, bool is_json) {
    const size_t word = sizeof(uint64_t), last = text.size - word;
    if (text.size < word)
        return false;
    uint8_t *to = nc_buffer_room(out, text.size);
    uint64_t odd = odd_bytes(nc_load64(text.data + last), is_json);
    memcpy(to + last, text.data + last, word);
    for (size_t at = 0; at < last; at += word) {
        odd |= odd_bytes(nc_load64(text.data + at), is_json);
        memcpy(to + at, text.data + at, word);
    }
    if (odd & HIGH_BITS)
        return false;
    out->at = to + text.size;
    return true;
}

NC_INLINE void put_text(nc_buffer *out, nc_bytes text, bool is_json) {
    if (NC_LIKELY(put_if_ordinary(out, text, is_json)))
        return;
    for (;;) {
        size_t ordinary = ordinary_prefix(text, is_json);
        nc_put(out, (nc_bytes){text.data, ordinary});
        if (ordinary == text.size)
            return;
        text = nc_after(text, ordinary);
        text = nc_after(text, put_special(out, text, is_json));
    }
}

void nc_put_json_text(nc_buffer *out, nc_bytes text) {
    put_text(out, text, true);
}

void nc_put_json_string(nc_buffer *out, nc_bytes text) {
    nc_put_byte(out, '"');
    nc_put_json_text(out, text);
    nc_put_byte(out, '"');
}

void nc_put_tsv_text(nc_buffer *out, nc_bytes text, bool starts_field) {
    uint8_t first = starts_field && text.size > 0 ? text.data[0] : 0;
    /* A leading quote would open a quoted field, and could hide a formula inside it. */
    if (first == '=' || first == '+' || first == '-' || first == '@' || first == '"')
        nc_put_byte(out, '\\');
    put_text(out, text, false);
}

/* By hand, because gmtime_r reads the time zone's file and allocates. */
nc_phrase nc_utc(int64_t ns) {
    uint64_t seconds = (uint64_t)NC_MAX(ns, 0) / NC_SECOND;
    /* Years begin in March here, which puts the leap day last. 719468 days lie before 1970. */
    uint32_t days = (uint32_t)(seconds / 86400) + 719468, in_day = (uint32_t)(seconds % 86400);
    uint32_t century = (4 * days + 3) / 146097, in_century = (4 * days + 3) % 146097 / 4;
    uint32_t year = 100 * century + (4 * in_century + 3) / 1461,
             in_year = (4 * in_century + 3) % 1461 / 4;
    uint32_t month = (5 * in_year + 2) / 153, day = (5 * in_year + 2) % 153 / 5 + 1;
    uint32_t date = (year + (month >= 10)) * 10000 + ((month + 2) % 12 + 1) * 100 + day;
    uint32_t nanoseconds = (uint32_t)(NC_MAX(ns, 0) % NC_SECOND);

    uint8_t digits[24], *next = digits;
    nc_write_digits(digits, date, false);
    nc_write_digits(digits + 8,
                    in_day / 3600 * 1000000 + in_day / 60 % 60 * 10000 + in_day % 60 * 100 +
                        nanoseconds / 10000000,
                    false);
    nc_write_digits(digits + 16, nanoseconds % 10000000 * 10, false);
    nc_phrase phrase = {"####-##-##T##:##:##.#########Z"};
    for (char *at = phrase.text; *at; at++)
        if (*at == '#')
            *at = (char)*next++;
    return phrase;
}

nc_phrase nc_duration(int64_t ns) {
    static const struct {
        uint64_t size;
        const char *name;
    } units[] = {{86400 * NC_SECOND, "days"},
                 {3600 * NC_SECOND, "h"},
                 {60 * NC_SECOND, "min"},
                 {NC_SECOND, "s"},
                 {NC_MILLISECOND, "ms"},
                 {NC_MICROSECOND, "us"},
                 {1, "ns"}};
    uint64_t size = ns < 0 ? 0 - (uint64_t)ns : (uint64_t)ns;
    size_t unit = 0;
    while (units[unit].size > 1 && size < units[unit].size * (units[unit].size > NC_SECOND ? 2 : 1))
        unit++;
    nc_phrase phrase;
    int used = snprintf(phrase.text, sizeof phrase.text, "%s%" PRIu64 ".%03u", ns < 0 ? "-" : "",
                        size / units[unit].size,
                        (unsigned)(size % units[unit].size * 1000 / units[unit].size));
    while (phrase.text[used - 1] == '0')
        used--;
    used -= phrase.text[used - 1] == '.';
    (void)snprintf(phrase.text + used, sizeof phrase.text - (size_t)used, " %s", units[unit].name);
    return phrase;
}
