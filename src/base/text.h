/* Writes numbers and untrusted text for people and for other programs. */
#pragma once

#include "base/output.h"

/* Printf into the buffer, for lines of our own; never with text from a trace. */
void nc_printf(nc_buffer *out, const char *format, ...) NC_PRINTF(2);

NC_INLINE void nc_put_string(nc_buffer *out, const char *text) {
    nc_put(out, nc_string(text));
}

enum { NC_INTEGER_ROOM = 32 };

/* Eight digits at once, the first in the lowest byte, by dividing all the parts of one word. */
NC_INLINE uint64_t nc_eight_digits(uint32_t value) {
    uint64_t parts = value / 10000 | (uint64_t)(value % 10000) << 32;
    uint64_t high = parts * 10486 >> 20 & UINT64_C(0x0000007f0000007f);
    parts = high | (parts - 100 * high) << 16;
    high = parts * 103 >> 10 & UINT64_C(0x000f000f000f000f);
    return high | (parts - 10 * high) << 8;
}

/* Writes a number below 10^8 as eight digits, or with `trims` without its leading zeros. */
NC_INLINE uint8_t *nc_write_digits(uint8_t *at, uint32_t value, bool trims) {
    uint64_t digits = nc_eight_digits(value);
    unsigned zeros = trims ? (unsigned)__builtin_ctzll(digits | UINT64_C(1) << 56) / 8 : 0;
    nc_store64(at, (digits | UINT64_C(0x3030303030303030)) >> 8 * zeros);
    return at + 8 - zeros;
}

/* May scribble on all NC_INTEGER_ROOM bytes. */
uint8_t *nc_write_integer(uint8_t *at, int64_t value);

NC_INLINE void nc_put_integer(nc_buffer *out, int64_t value) {
    out->at = nc_write_integer(nc_buffer_room(out, NC_INTEGER_ROOM), value);
}

/* The fewest digits that read back as the same value, with a point in any locale. */
void nc_put_real(nc_buffer *out, double value);

/* Without the quotes. Always valid UTF-8, and safe inside an HTML script element. */
void nc_put_json_text(nc_buffer *out, nc_bytes text);
void nc_put_json_string(nc_buffer *out, nc_bytes text);

/* One field of a table, which no spreadsheet will run and no terminal will obey. */
void nc_put_tsv_text(nc_buffer *out, nc_bytes text, bool starts_field);

typedef struct {
    char text[40];
} nc_phrase;

/* "2026-05-04T12:00:00.000000000Z" */
nc_phrase nc_utc(int64_t ns);

/* "1.5 ms" */
nc_phrase nc_duration(int64_t ns);
