/* Writes numbers and untrusted text for people and for other programs. */
#pragma once

#include "base/output.h"

/* Printf into the buffer, for lines of our own; never with text from a trace. */
void nc_printf(nc_buffer *out, const char *format, ...) NC_PRINTF(2);

NC_INLINE void nc_put_string(nc_buffer *out, const char *text) {
    nc_put(out, nc_string(text));
}

enum { NC_INTEGER_ROOM = 32 };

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
