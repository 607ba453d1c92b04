/* The hot loop, compiled once for every CPU and once for AVX2 with BMI2.
 *
 * It is two short loops, one that matches and one that places, because a processor overlaps more
 * packets that way. A usual packet decides no branch unless it changes its sequence.
 * Whatever is unusual ends the run, and is left to nc_timeline_admit() with nothing changed. */
#pragma once

#include "timeline/placing.h"

enum { PROMOTION_INTERVAL = 8 };

#ifdef __AVX2__
#include <immintrin.h>

NC_INLINE __m256i difference(const nc_pane *pane, const uint8_t *bytes) {
    __m256i masked = _mm256_and_si256(_mm256_loadu_si256((const void *)bytes),
                                      _mm256_loadu_si256((const void *)pane->mask));
    return _mm256_xor_si256(masked, _mm256_loadu_si256((const void *)pane->expected));
}

NC_INLINE bool is_zero(__m256i bits) {
    return _mm256_testz_si256(bits, bits);
}

/* A hash of the frame's size and of where its first varints end. */
NC_INLINE size_t outline(const uint8_t *frame, size_t size) {
    uint32_t ends = (uint32_t)_mm256_movemask_epi8(_mm256_loadu_si256((const void *)frame));
    return (_bzhi_u32(ends, (unsigned)size) * 0x9e3779b1U / (UINT32_MAX / NC_SHAPE_BUCKETS + 1) +
            size) %
           NC_SHAPE_BUCKETS;
}
#else
typedef uint64_t vector __attribute__((vector_size(16)));

NC_INLINE vector load_vector(const uint8_t *bytes) {
    vector loaded;
    memcpy(&loaded, bytes, sizeof loaded);
    return loaded;
}

NC_INLINE vector difference(const nc_pane *pane, const uint8_t *bytes) {
    vector any = {0, 0};
#pragma GCC unroll 2
    for (size_t at = 0; at < NC_PANE_BYTES; at += sizeof any)
        any |= (load_vector(bytes + at) & load_vector(pane->mask + at)) ^
               load_vector(pane->expected + at);
    return any;
}

NC_INLINE bool is_zero(vector bits) {
    return (bits[0] | bits[1]) == 0;
}

NC_INLINE size_t outline(const uint8_t *frame, size_t size) {
    /* The last word is pulled back into a short frame, so that the next frame has no say. */
    const uint8_t *last = frame + NC_MIN(NC_MAX(size, 8) - 8, 16);
    uint64_t ends = (nc_load64(frame) & NC_CONTINUATION_BITS) >> 7 |
                    (nc_load64(NC_MIN(frame + 8, last)) & NC_CONTINUATION_BITS) >> 5 |
                    (nc_load64(last) & NC_CONTINUATION_BITS) >> 3;
    return (size_t)((ends + (size << 5)) * UINT64_C(0x9e3779b97f4a7c15) /
                    (UINT64_MAX / NC_SHAPE_BUCKETS + 1));
}
#endif

/* Right for lengths of one or two bytes, or padded to four. A shape proves the rest. */
NC_INLINE size_t frame_size(const uint8_t *frame) {
    size_t first = frame[1];
    if (NC_LIKELY(first < 0x80))
        return first + 2;
    return (first & 0x7f) + ((size_t)(frame[2] & 0x7f) << 7) + (frame[2] < 0x80 ? 3 : 5);
}

NC_INLINE bool matches(const nc_shape *shape, const uint8_t *frame, size_t size) {
    if (NC_UNLIKELY(!is_zero(difference(&shape->panes[0], frame) |
                             difference(&shape->panes[1], frame + NC_PANE_BYTES))))
        return false;
    /* The head proves the size, so the probes are inside the frame. */
    if (NC_LIKELY(size <= NC_SHAPE_HEAD))
        return true;
    const nc_probe *const end = (const void *)shape;
    uint64_t any = 0;
    for (const nc_probe *probe = end - shape->probe_count; probe < end; probe++)
        any |= (nc_load64(frame + probe->at) & probe->mask) ^ probe->expected;
    return any == 0 && is_zero(difference(&shape->panes[2], frame + nc_tail_at(size)));
}

NC_INLINE const nc_shape *shape_at(const uint8_t *store, size_t line) {
    return (const void *)(store + line * NC_CACHE_LINE);
}

/* For a frame that is not its bucket's first shape. NULL if the run must end before it. */
NC_INLINE const nc_shape *guess_again(nc_shapes *shapes, const nc_timeline *timeline,
                                      const uint8_t *frame, size_t size, size_t index) {
    uint16_t *bucket = shapes->buckets[index];
    for (size_t way = 1; way < NC_BUCKET_WAYS && bucket[way]; way++) {
        const uint16_t line = bucket[way];
        if (!matches(shape_at(shapes->store, line), frame, size))
            continue;
        /* The commonest drifts to the front, where it costs no wrong guess. */
        if (++shapes->late_hits % PROMOTION_INTERVAL == 0) {
            bucket[way] = bucket[way - 1];
            bucket[way - 1] = line;
        }
        return shape_at(shapes->store, line);
    }
    return nc_shape_of_stranger(shapes, timeline, (nc_bytes){frame, size}, index);
}

/* Fills in the frames and shapes of as many packets as are plain. */
NC_NOINLINE static nc_plain *match_shapes(nc_shapes *shapes, const nc_timeline *timeline,
                                          nc_bytes bytes, nc_plain *plain) {
    const uint8_t *const store = shapes->store, *frame = bytes.data;
    const nc_plain *const end = plain + shapes->reach;
    for (size_t size, left = bytes.size; plain < end && (size = frame_size(frame)) <= left;
         plain++, frame += size, left -= size) {
        const size_t bucket = outline(frame, size);
        const nc_shape *shape = shape_at(store, shapes->buckets[bucket][0]);
        if (NC_UNLIKELY(!matches(shape, frame, size)) &&
            !(shape = guess_again(shapes, timeline, frame, size, bucket)))
            break;
        plain->frame = frame;
        plain->shape = shape;
    }
    return plain;
}

NC_INLINE void take_run(nc_shapes *shapes, nc_timeline *timeline, nc_bytes bytes, nc_run *run) {
    nc_plain *const first = run->packets;
    run->count = 0;
    run->shapes = shapes;
    if (bytes.size <= NC_OVERREACH)
        return;
    bytes.size = NC_MIN(bytes.size - NC_OVERREACH, NC_RUN_BYTES);
    nc_prepare_run(shapes);
    const nc_plain *found = match_shapes(shapes, timeline, bytes, first);
    const nc_plain *end = place(shapes, timeline, first, found);
    run->is_lost = end == first && !shapes->only_filters;
    if (run->is_lost)
        end = pass_lost(timeline, first, found);
    run->count = (size_t)(end - first);
    run->size = run->count ? (size_t)(end[-1].frame - bytes.data) + end[-1].shape->size : 0;
    run->is_full = run->count == shapes->reach || shapes->sketch_count == NC_MAX_SKETCHES;
    run->first_ordinal = timeline->packets + 1;
    /* What was found but could not be placed is wasted, so the next run looks less far. */
    shapes->reach = end < found ? run->count + 1 : NC_MIN(2 * shapes->reach, NC_RUN_LENGTH);
    shapes->credit += (uint32_t)run->count;
    timeline->packets += run->count;
    timeline->placed += run->count;
}
