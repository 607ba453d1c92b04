/* Writes plain packets, compiled once for every CPU and once for AVX2 with BMI2. Copies are of
 * whole vectors, and whatever they write past their end is overwritten by the next. */
#pragma once

#include "rewrite/rewriter.h"

typedef uint8_t vector __attribute__((vector_size(32), aligned(1), may_alias));

NC_INLINE uint8_t *copy(uint8_t *to, const uint8_t *frame, nc_stretch stretch, size_t vectors) {
    const uint8_t *from = frame + stretch.at;
    for (size_t i = 0; i < vectors; i++)
        ((vector *)to)[i] = ((const vector *)from)[i];
    for (size_t i = vectors; NC_UNLIKELY(i * sizeof(vector) < stretch.size); i++)
        ((vector *)to)[i] = ((const vector *)from)[i];
    return to + stretch.size;
}

NC_INLINE uint8_t *copy_short(uint8_t *to, const uint8_t *frame, nc_stretch stretch) {
    if (NC_UNLIKELY(stretch.size > 8))
        return copy(to, frame, stretch, 1);
    memcpy(to, frame + stretch.at, 8);
    return to + stretch.size;
}

/* Writes packets for as long as their times take `width` bytes, which is nearly always. */
NC_INLINE const nc_plain *write_alike(const nc_plain *plain, const nc_plain *end, uint8_t **at,
                                      unsigned width, bool is_long) {
    const uint64_t lowest = width > 1 ? UINT64_C(1) << 7 * (width - 1) : 0;
    const uint64_t count = (UINT64_C(1) << 7 * width) - lowest;
    const uint64_t continuation = NC_CONTINUATION_BITS >> 8 >> (is_long ? 0 : 64 - 8 * width);
    uint8_t *to = *at;
    for (; plain < end && NC_LIKELY((uint64_t)plain->time - lowest < count); plain++) {
        const nc_shape *shape = plain->shape;
        const uint8_t *frame = plain->frame;
        const nc_stretch before = shape->kept[0], after = shape->kept[1];
        const uint64_t time = (uint64_t)plain->time;
        const size_t size = shape->kept_size + width;
        to[0] = NC_PACKET_TAG;
        to[1] = (uint8_t)size;
        if (NC_UNLIKELY(size >= 0x80)) {
            *++to |= 0x80;
            to[1] = (uint8_t)(size >> 7);
        }
        uint8_t *next = to + 2 + size;
        to = copy_short(to + 2, frame, before);
        nc_store64(to, nc_spread7(time) | (is_long ? NC_CONTINUATION_BITS : continuation));
        if (is_long)
            to[8] = (uint8_t)(time >> 56);
        to = copy(to + width, frame, after, 2);
        if (NC_UNLIKELY(to != next))
            copy(to, frame, shape->kept[2], 1);
        to = next;
    }
    *at = to;
    return plain;
}

NC_INLINE uint8_t *write_run(const nc_plain *plain, size_t count, uint8_t *to) {
    for (const nc_plain *end = plain + count; plain < end;) {
        unsigned width = nc_varint_size((uint64_t)plain->time);
        plain = width > 8 ? write_alike(plain, end, &to, 9, true)
                          : write_alike(plain, end, &to, width, false);
    }
    return to;
}
