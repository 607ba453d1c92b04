/* The cells of a table that is printed as TSV or as JSON Lines.
 *
 * All of it is inline, so that each format gets a loop of its own with the keys as constants. */
#pragma once

#include "base/text.h"
#include "payloads/catalog.h"

/* What comes before any cell but the first: its key, or a tab. */
#define NC_BEFORE(key, is_json) ((is_json) ? NC_LITERAL(",\"" key "\":") : NC_LITERAL("\t"))

/* Enough for what comes before a cell, and an integer. */
enum { NC_CELL_ROOM = 24 + NC_INTEGER_ROOM };

enum { NC_NINE_DIGITS = 100000000 }; /* The least number that has them. */

NC_INLINE uint8_t *nc_write_bytes(uint8_t *at, nc_bytes bytes) {
    memcpy(at, bytes.data, bytes.size);
    return at + bytes.size;
}

/* Neighbouring rows' times differ mostly in their last eight digits, so the rest are kept. */
typedef struct {
    uint64_t base; /* The lowest time that begins with them. */
    size_t size;
    uint8_t digits[NC_INTEGER_ROOM];
} nc_time_printer;

/* It knows no digits yet. */
#define NC_NEW_TIME_PRINTER ((nc_time_printer){.base = UINT64_C(1) << 63})

/* False for a time that has no leading digits. */
bool nc_learn_leading_digits(nc_time_printer *printer, int64_t time);

/* Each row begins with its time. */
NC_INLINE uint8_t *nc_write_time_cell(uint8_t *at, nc_time_printer *printer, int64_t time,
                                      bool is_json) {
    at = is_json ? nc_write_bytes(at, NC_LITERAL("{\"ts\":")) : at;
    if (NC_UNLIKELY((uint64_t)time - printer->base >= NC_NINE_DIGITS || time < 0) &&
        !nc_learn_leading_digits(printer, time))
        return nc_write_integer(at, time);
    const uint32_t rest = (uint32_t)((uint64_t)time - printer->base);
    const size_t size = printer->size;
    memcpy(at, printer->digits, NC_INTEGER_ROOM / 2);
    return nc_write_digits(at + size, rest, false);
}

/* As nc_write_integer(), but quicker for two digits or fewer. */
NC_INLINE uint8_t *nc_write_tiny_integer(uint8_t *at, uint32_t value) {
    if (NC_UNLIKELY(value >= 100))
        return nc_write_integer(at, value);
    uint32_t tens = value * 103 >> 10;
    *at = (uint8_t)('0' + tens);
    at += tens > 0;
    *at = (uint8_t)('0' + value - 10 * tens);
    return at + 1;
}

/* As nc_write_integer(), but quicker for eight digits or fewer. */
NC_INLINE uint8_t *nc_write_small_integer(uint8_t *at, int64_t value) {
    return NC_LIKELY((uint64_t)value < NC_NINE_DIGITS) ? nc_write_digits(at, (uint32_t)value, true)
                                                       : nc_write_integer(at, value);
}

/* The cell is empty for NC_NO_ID. */
NC_INLINE uint8_t *nc_write_id_cell(uint8_t *at, nc_bytes before, int64_t id, bool is_json) {
    at = nc_write_bytes(at, before);
    if (id != NC_NO_ID)
        return nc_write_small_integer(at, id);
    return is_json ? nc_write_bytes(at, NC_LITERAL("null")) : at;
}

NC_INLINE void nc_put_id_cell(nc_buffer *out, nc_bytes before, int64_t id, bool is_json) {
    out->at = nc_write_id_cell(nc_buffer_room(out, NC_CELL_ROOM), before, id, is_json);
}

/* The cell is empty for NC_ABSENT. */
NC_INLINE void nc_put_text_cell(nc_buffer *out, nc_bytes before, nc_bytes text, bool is_json) {
    nc_put(out, before);
    if (text.data && is_json)
        nc_put_json_string(out, text);
    else if (text.data)
        nc_put_tsv_text(out, text, true);
    else if (is_json)
        nc_put(out, NC_LITERAL("null"));
}

NC_INLINE void nc_end_row(nc_output *output, bool is_json) {
    nc_put(&output->buffer, is_json ? NC_LITERAL("}\n") : NC_LITERAL("\n"));
    nc_output_commit(output);
}
