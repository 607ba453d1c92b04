/* Writes plain packets, compiled once for every CPU and once for AVX2 with BMI2. Copies are of
 * whole vectors, and whatever they write past their end is overwritten by the next. */
#pragma once

#include "rewrite/rewriter.h"

typedef uint8_t vector __attribute__((vector_size(32), aligned(1), may_alias));

NC_INLINE void copy_vectors(uint8_t *to, const uint8_t *from, size_t count) {
#pragma GCC unroll 4
    for (size_t i = 0; i < count; i++)
        ((vector *)to)[i] = ((const vector *)from)[i];
}

/* Some vectors are copied whether or not they are needed, which saves a wrong guess. */
NC_INLINE uint8_t *copy(uint8_t *to, const uint8_t *frame, nc_region region, size_t vectors) {
    const uint8_t *from = frame + region.at;
    copy_vectors(to, from, vectors);
    for (size_t at = vectors * sizeof(vector); at < region.size; at += 2 * sizeof(vector))
        copy_vectors(to + at, from + at, 2);
    return to + region.size;
}

/* May scribble on nine bytes. */
NC_INLINE void write_time(uint8_t *to, uint64_t time, uint64_t continuation, bool is_long) {
    nc_store64(to, nc_spread7(time) | continuation);
    if (is_long)
        to[8] = (uint8_t)(time >> 56);
}

NC_NOINLINE static uint8_t *write_any(const nc_plain *plain, uint8_t *to, unsigned width) {
    const nc_shape *shape = plain->shape;
    const unsigned size = shape->kept_size + width, has_two = size >= 0x80;
    to[0] = NC_PACKET_TAG;
    to[1] = (uint8_t)(size | has_two << 7);
    to[2] = (uint8_t)(size >> 7);
    to = copy(copy(to + 2 + has_two, plain->frame, shape->lead, 0), plain->frame, shape->before, 1);
    to = nc_write_sized(to, (uint64_t)plain->time, width);
    return copy(copy(to, plain->frame, shape->after, 4), plain->frame, shape->rest, 1);
}

_Static_assert(sizeof(uint64_t) + NC_VARINT_MAX + NC_SHAPE_HEAD < 0x80,
               "a short packet's length takes one byte");

/* Writes packets for as long as their times take `width` bytes, which is nearly always. */
NC_INLINE const nc_plain *write_alike(const nc_plain *plain, const nc_plain *end, uint8_t **at,
                                      unsigned width, bool is_long) {
    const uint64_t lowest = width > 1 ? UINT64_C(1) << 7 * (width - 1) : 0;
    const uint64_t count = (UINT64_C(1) << 7 * width) - lowest;
    const uint64_t continuation =
        is_long ? NC_CONTINUATION_BITS : NC_CONTINUATION_BITS >> 8 >> (64 - 8 * width);
    uint8_t *to = *at;
    for (; plain < end && NC_LIKELY((uint64_t)plain->time - lowest < count); plain++) {
        const nc_shape *shape = plain->shape;
        if (NC_UNLIKELY(!shape->is_short)) {
            to = write_any(plain, to, width);
            continue;
        }
        const uint64_t time = (uint64_t)plain->time;
        const size_t size = (size_t)shape->kept_size + width, before_size = shape->before.size;
        const uint8_t *before = plain->frame + shape->before.at;
        const uint8_t *after = plain->frame + shape->after.at;
        to[0] = NC_PACKET_TAG;
        to[1] = (uint8_t)size;
        to += 2;
        memcpy(to, before, sizeof(uint64_t));
        write_time(to + before_size, time, continuation, is_long);
        copy_vectors(to + before_size + width, after, NC_SHAPE_HEAD / sizeof(vector));
        to += size;
    }
    *at = to;
    return plain;
}

/* The frame's length keeps its padding, as it does in any packet that gets no new time. */
NC_INLINE uint8_t *add_label(const nc_plain *plain, uint8_t *to) {
    enum { TAG = NC_TAG(TracePacket_timestamp_clock_id_tag, NC_VARINT), TAG_SIZE = 2 };
    const uint8_t *frame = plain->frame;
    const size_t size = plain->shape->size, added = TAG_SIZE + nc_varint_size(plain->clock);
    uint8_t *end = copy(to, frame, (nc_region){0, (uint16_t)size}, 2);
    if (NC_LIKELY(nc_grows_in_place(frame[1], (ptrdiff_t)added))) {
        to[1] = (uint8_t)(frame[1] + added);
    } else {
        nc_bytes body = nc_find_bytes((nc_bytes){frame, size}, Trace_packet_tag);
        size_t width = NC_MAX(nc_varint_size(body.size + added), size - body.size - 1);
        nc_write_padded(to + 1, body.size + added, width);
        end = (uint8_t *)memcpy(to + 1 + width, body.data, body.size) + body.size;
    }
    return nc_write_varint(nc_write_sized(end, TAG, TAG_SIZE), plain->clock);
}

NC_INLINE uint8_t *write_run(const nc_plain *plain, size_t count, uint8_t *to) {
    for (const nc_plain *end = plain + count; plain < end;) {
        unsigned width = nc_varint_size((uint64_t)plain->time);
        if (plain->time == NC_STAYS_AS_IT_IS) {
            to = copy(to, plain->frame, (nc_region){0, plain->shape->size}, 2);
            plain++;
        } else if (plain->time == NC_GAINS_LABEL) {
            to = add_label(plain++, to);
        } else {
            plain = width > 8 ? write_alike(plain, end, &to, 9, true)
                              : write_alike(plain, end, &to, width, false);
        }
    }
    return to;
}
