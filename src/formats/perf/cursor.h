/* Reads the fields of a C structure, as the recording machine laid it out. */
#pragma once

#include "base/basics.h"

/* A read past the end gives zero or nothing, so one check after a structure's last field is enough.
 */
typedef struct {
    nc_bytes left;
    bool is_big_endian, has_run_out;
} nc_cursor;

enum { NC_WORD = sizeof(uint64_t) };

NC_INLINE nc_cursor nc_cursor_like(const nc_cursor *other, nc_bytes bytes) {
    return (nc_cursor){.left = bytes, .is_big_endian = other->is_big_endian};
}

NC_INLINE nc_bytes nc_next_bytes(nc_cursor *cursor, uint64_t size) {
    if (NC_UNLIKELY(size > cursor->left.size)) {
        cursor->has_run_out = true;
        cursor->left.size = 0;
        return NC_NO_BYTES;
    }
    nc_bytes bytes = {cursor->left.data, (size_t)size};
    cursor->left = nc_after(cursor->left, bytes.size);
    return bytes;
}

/* `count` comes from the input, and may be any number. */
NC_INLINE nc_bytes nc_next_array(nc_cursor *cursor, uint64_t count, size_t item) {
    return nc_next_bytes(cursor, count > UINT32_MAX ? UINT64_MAX : count * item);
}

NC_INLINE uint64_t nc_next_integer(nc_cursor *cursor, size_t width) {
    uint8_t word[NC_WORD] = {0};
    nc_bytes bytes = nc_next_bytes(cursor, width);
    if (NC_LIKELY(bytes.size == width))
        memcpy(word, bytes.data, width);
    uint64_t value = nc_load64(word);
    return NC_UNLIKELY(cursor->is_big_endian) ? __builtin_bswap64(value) >> 8 * (NC_WORD - width)
                                              : value;
}

NC_INLINE uint16_t nc_next16(nc_cursor *cursor) {
    return (uint16_t)nc_next_integer(cursor, sizeof(uint16_t));
}

NC_INLINE uint32_t nc_next32(nc_cursor *cursor) {
    return (uint32_t)nc_next_integer(cursor, sizeof(uint32_t));
}

NC_INLINE uint64_t nc_next64(nc_cursor *cursor) {
    return nc_next_integer(cursor, sizeof(uint64_t));
}

NC_INLINE nc_bytes nc_up_to_null(nc_bytes bytes) {
    const uint8_t *null = memchr(bytes.data, 0, bytes.size);
    return null ? nc_between(bytes.data, null) : bytes;
}

NC_INLINE nc_bytes nc_next_string(nc_cursor *cursor) {
    nc_bytes text = nc_up_to_null(cursor->left);
    nc_next_bytes(cursor, text.size + 1);
    return text;
}

/* Copies all that is left, which is whole words. */
NC_INLINE void nc_copy_words(uint64_t *to, nc_cursor *cursor) {
    if (NC_LIKELY(cursor->is_big_endian == (__BYTE_ORDER__ == __ORDER_BIG_ENDIAN__)))
        memcpy(to, cursor->left.data, cursor->left.size);
    else
        while (cursor->left.size > 0)
            *to++ = nc_next64(cursor);
}
