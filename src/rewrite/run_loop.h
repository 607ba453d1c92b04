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

NC_INLINE uint8_t *write_run(const nc_plain *plain, size_t count, uint8_t *to) {
    for (const nc_plain *end = plain + count; plain < end; plain++) {
        const nc_shape *shape = plain->shape;
        const uint8_t *frame = plain->frame;
        const nc_stretch before = shape->kept[0], after = shape->kept[1], rest = shape->kept[2];
        uint64_t time = (uint64_t)plain->time;
        unsigned width = nc_varint_size(time);
        size_t size = shape->kept_size + width;
        if (NC_LIKELY(size < 0x80)) {
            nc_store64(to, NC_PACKET_TAG | size << 8);
            to += 2;
        } else {
            nc_store64(to, NC_PACKET_TAG | ((size & 0x7f) | 0x80) << 8 | size >> 7 << 16);
            to += 3;
        }
        to = copy(to, frame, before, 1);
        to = nc_write_sized(to, time, width);
        to = copy(to, frame, after, 2);
        to = copy(to, frame, rest, 0);
    }
    return to;
}
