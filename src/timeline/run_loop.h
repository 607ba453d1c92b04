/* The hot loop, compiled once for every CPU and once for AVX2 with BMI2.
 *
 * Only the chain from one length to the next is serial; the rest of each packet overlaps its
 * neighbours'. No branch depends on a packet's contents unless it ends the run or changes sequence.
 * Whatever is unusual ends the run, and is left to nc_timeline_admit() with nothing changed. */
#pragma once

#include "timeline/shapes.h"

#ifdef __AVX2__
#include <immintrin.h>

NC_INLINE __m256i difference(const nc_shape *shape, size_t at, const uint8_t *bytes) {
    __m256i masked = _mm256_and_si256(_mm256_loadu_si256((const void *)bytes),
                                      _mm256_loadu_si256((const void *)(shape->mask + at)));
    return _mm256_xor_si256(masked, _mm256_loadu_si256((const void *)(shape->expected + at)));
}

NC_INLINE bool matches(const nc_shape *shape, const uint8_t *frame, const uint8_t *tail) {
    __m256i any = _mm256_or_si256(difference(shape, 0, frame), difference(shape, 32, frame + 32));
    any = _mm256_or_si256(any, difference(shape, NC_SHAPE_HEAD, tail));
    return _mm256_testz_si256(any, any);
}

NC_INLINE uint64_t high_bits(const uint8_t *frame, size_t size) {
    uint32_t bits = (uint32_t)_mm256_movemask_epi8(_mm256_loadu_si256((const void *)frame));
    return _bzhi_u32(bits, (unsigned)size);
}
#else
typedef uint64_t vector __attribute__((vector_size(16)));

NC_INLINE vector load_vector(const uint8_t *bytes) {
    vector loaded;
    memcpy(&loaded, bytes, sizeof loaded);
    return loaded;
}

NC_INLINE bool matches(const nc_shape *shape, const uint8_t *frame, const uint8_t *tail) {
    vector any = {0, 0};
#pragma GCC unroll 6
    for (size_t at = 0; at < NC_SHAPE_BYTES; at += sizeof any) {
        const uint8_t *bytes = at < NC_SHAPE_HEAD ? frame + at : tail + (at - NC_SHAPE_HEAD);
        any |= (load_vector(bytes) & load_vector(shape->mask + at)) ^
               load_vector(shape->expected + at);
    }
    return (any[0] | any[1]) == 0;
}

NC_INLINE uint64_t high_bits(const uint8_t *frame, size_t size) {
    /* The last word is pulled back into a short frame, so that the next frame has no say. */
    const uint8_t *last = frame + NC_MIN(NC_MAX(size, 8) - 8, 16);
    return (nc_load64(frame) & NC_CONTINUATION_BITS) >> 7 |
           (nc_load64(NC_MIN(frame + 8, last)) & NC_CONTINUATION_BITS) >> 5 |
           (nc_load64(last) & NC_CONTINUATION_BITS) >> 3;
}
#endif

/* Right for lengths of one or two bytes, or padded to four. A shape proves the rest. */
NC_INLINE size_t frame_size(const uint8_t *frame) {
    size_t first = frame[1];
    if (NC_LIKELY(first < 0x80))
        return first + 2;
    return (first & 0x7f) + ((size_t)(frame[2] & 0x7f) << 7) + (frame[2] < 0x80 ? 3 : 5);
}

NC_INLINE uint16_t *bucket_of(nc_shapes *shapes, const uint8_t *frame, size_t size) {
    uint64_t key = high_bits(frame, size) ^ (uint64_t)size << 40;
    return shapes->buckets[key * UINT64_C(0x9e3779b97f4a7c15) >> (64 - NC_SHAPE_BUCKET_BITS)];
}

NC_INLINE uint32_t clock_for(nc_timeline *timeline, nc_sequence *sequence, uint32_t label) {
    if (!label)
        return sequence->unlabelled_clock == NC_DEFAULT_CLOCK ? timeline->default_clock
                                                              : sequence->unlabelled_clock;
    if (NC_UNLIKELY(label != sequence->last_label)) {
        uint32_t clock =
            nc_clocks_find(&timeline->links.clocks, nc_clock_on(NC_HOST, sequence->id, label));
        if (clock == NC_NONE || !timeline->is_frozen)
            return NC_NONE;
        sequence->last_label = label;
        sequence->labelled_clock = clock;
    }
    return sequence->labelled_clock;
}

NC_INLINE void take_run(nc_shapes *shapes, nc_timeline *timeline, nc_bytes bytes, nc_run *run) {
    nc_clocks *clocks = &timeline->links.clocks;
    const int64_t shift = timeline->options->shift_ns;
    const nc_shape *const all = shapes->all;
    const uint8_t *frame = bytes.data;
    nc_plain *plain = run->packets;
    size_t left = bytes.size > NC_OVERREACH ? bytes.size - NC_OVERREACH : 0;

    /* What the last packet's sequence, label and flag led to. */
    uint64_t known = UINT64_MAX;
    bool is_valid = false;
    uint32_t sequence = 0, clock_index = 0;
    nc_clock *clock = NULL;

    shapes->missed = NULL;
    for (; left > 0 && plain < run->packets + NC_RUN_LENGTH; plain++) {
        size_t size = frame_size(frame);
        if (NC_UNLIKELY(size > left))
            break;
        uint16_t *bucket = bucket_of(shapes, frame, size);
        const uint8_t *tail = frame + NC_MAX(size, NC_SHAPE_BYTES) - NC_SHAPE_TAIL;
        const nc_shape *shape = &all[bucket[0]];
        if (NC_UNLIKELY(!matches(shape, frame, tail))) {
            shape = &all[bucket[1]];
            if (!matches(shape, frame, tail)) {
                shapes->missed = bucket;
                break;
            }
        }
        uint32_t id =
            (uint32_t)nc_extract(nc_load64(frame + shape->sequence.at), shape->sequence.bits);
        uint64_t wanted = (uint64_t)shape->label << 32 | id;
        if (NC_UNLIKELY(wanted != known || !clock)) {
            sequence = nc_map_find(&timeline->sequences.keys, id, NC_HOST);
            if (sequence == NC_NONE || id == 0)
                break;
            clock_index = clock_for(timeline, &timeline->sequences.at[sequence], shape->label);
            if (clock_index == NC_NONE)
                break;
            clock = &clocks->clocks.at[clock_index];
            is_valid = timeline->sequences.at[sequence].is_valid;
            known = wanted;
        }
        int64_t ns, time;
        if (NC_UNLIKELY(shape->needs_state > is_valid) ||
            NC_UNLIKELY(!nc_clock_peek(clocks, clock,
                                       (int64_t)nc_slot_value(&shape->timestamp, frame), &ns)))
            break;
        time = ns + clock->offset;
        if (shift && (time = nc_add_wrapping(time, time ? shift : 0)) < 0)
            break;
        nc_clock_advance(clock, ns);
        *plain = (nc_plain){time, frame, shape, sequence, clock_index};
        frame += size;
        left -= size;
    }
    run->count = (size_t)(plain - run->packets);
    run->size = (size_t)(frame - bytes.data);
    shapes->credit = NC_MIN(shapes->credit + (uint32_t)run->count, 1U << 16);
    timeline->packets += run->count;
    timeline->placed += run->count;
}
