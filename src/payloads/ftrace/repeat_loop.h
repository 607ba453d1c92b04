/* The loop over events that repeat, compiled once for every CPU and once for AVX2 with BMI2. */
#pragma once

#include "payloads/ftrace/repeats.h"

#ifdef __AVX2__
#include <immintrin.h>
typedef uint64_t vector __attribute__((vector_size(32)));

NC_INLINE bool is_zero(vector bits) {
    return _mm256_testz_si256((__m256i)bits, (__m256i)bits);
}

NC_INLINE uint64_t folded(vector bits) {
    __m128i high = _mm256_extracti128_si256((__m256i)bits, 1);
    __m128i sum = _mm_add_epi64(_mm256_castsi256_si128((__m256i)bits), _mm_slli_epi64(high, 3));
    return nc_mix(0, (uint64_t)sum[0]) + (uint64_t)sum[1];
}
#else
typedef uint64_t vector __attribute__((vector_size(16)));

NC_INLINE bool is_zero(vector bits) {
    return !(bits[0] | bits[1]);
}

NC_INLINE uint64_t folded(vector bits) {
    return nc_mix(0, bits[0]) + bits[1];
}
#endif

enum { VECTORS = NC_KEY_START / sizeof(vector) };

typedef struct {
    vector part[VECTORS];
} key_start;

NC_INLINE vector vector_at(const uint8_t *bytes, size_t index) {
    vector loaded;
    memcpy(&loaded, bytes + index * sizeof loaded, sizeof loaded);
    return loaded;
}

NC_INLINE key_start start_of(const uint8_t *key, size_t size) {
    static const uint64_t masks[(2 * NC_LONGEST_KEY + 2) / sizeof(uint64_t)] = {
        UINT64_MAX, UINT64_MAX, UINT64_MAX, UINT64_MAX, UINT64_MAX, UINT64_MAX,
        UINT64_MAX, UINT64_MAX, UINT64_MAX, UINT64_MAX, UINT64_MAX, UINT64_MAX,
        UINT64_MAX, UINT64_MAX, UINT64_MAX, UINT64_MAX};
    const uint8_t *mask = (const uint8_t *)masks + NC_LONGEST_KEY + 1 - size;
    key_start start;
#pragma GCC unroll VECTORS
    for (size_t i = 0; i < VECTORS; i++)
        start.part[i] = vector_at(key, i) & vector_at(mask, i);
    return start;
}

/* Weak, since a collision costs only time. */
NC_INLINE uint64_t hash_of(const key_start *start) {
    vector sum = start->part[0];
#pragma GCC unroll VECTORS
    for (size_t i = 1; i < VECTORS; i++)
        sum += start->part[i] << (2 * i - 1);
    return folded(sum);
}

/* NULL if the slot holds another's. */
NC_INLINE const nc_meaning *find_in(const nc_repeats *repeats, size_t slot, uint64_t context,
                                    const key_start *start, nc_bytes key) {
    const nc_meaning *found =
        (const void *)(repeats->store + (size_t)repeats->slots[slot] * NC_STORE_UNIT);
    vector any = vector_at(found->key, 0) ^ start->part[0];
#pragma GCC unroll VECTORS
    for (size_t i = 1; i < VECTORS; i++)
        any |= vector_at(found->key, i) ^ start->part[i];
    if (NC_UNLIKELY(!is_zero(any) || found->context != context))
        return NULL;
    return NC_LIKELY(key.size <= NC_KEY_START) ||
                   !memcmp(found + 1, key.data + NC_KEY_START, key.size - NC_KEY_START)
               ? found
               : NULL;
}

NC_INLINE const nc_meaning *find(const nc_repeats *repeats, uint64_t hash, uint64_t context,
                                 const key_start *start, nc_bytes key) {
    const size_t slot = nc_slot_for(hash, context);
    const nc_meaning *found = find_in(repeats, slot, context, start, key);
    return NC_LIKELY(found) ? found : find_in(repeats, slot ^ 1, context, start, key);
}

/* False unless an event begins here whose length has one byte, or is padded to four. */
NC_INLINE bool find_event(const uint8_t *at, nc_bytes *event) {
    const uint64_t word = nc_load64(at);
    if ((uint16_t)(word & 0x80ff) == NC_FTRACE_EVENT_TAG)
        *event = (nc_bytes){at + 2, at[1]};
    else if ((word & 0xffffff80ff) == (0x0080808000 | NC_FTRACE_EVENT_TAG))
        *event = (nc_bytes){at + 5, at[1] & 0x7fU};
    else
        return false;
    return true;
}

/* Returns what follows the timestamp, or NULL unless the event begins with one. */
NC_INLINE const uint8_t *read_timestamp(nc_bytes event, uint64_t *raw) {
    const uint64_t word = nc_load64(event.data + 1), stops = ~word & NC_CONTINUATION_BITS;
    if (NC_UNLIKELY(*event.data != NC_TAG(FtraceEvent_timestamp_tag, NC_VARINT)))
        return NULL;
    if (NC_UNLIKELY(!stops))
        return nc_read_varint(event.data + 1, event.data + 1 + NC_VARINT_MAX, raw);
    *raw = nc_extract(word, (stops ^ (stops - 1)) & ~NC_CONTINUATION_BITS);
    return event.data + 2 + (unsigned)__builtin_ctzll(stops) / 8;
}

NC_INLINE void deliver_again(nc_bundle_reader *self, const nc_meaning *known,
                             const nc_kept_item *kept, uint32_t index, uint64_t raw, size_t size) {
    nc_parser *parser = self->parser;
    nc_item *item = nc_open_kernel_item(self, index, (int64_t)(raw + self->offset), raw, true);
    item->size = (uint32_t)size;
    item->source = known->source;
    item->is_scheduling = kept->is_scheduling;
    item->row = kept->row;
    item->row.cpu = self->event.cpu;
    item->event_count = kept->event_count;
    if (kept->event_count > 0) {
        nc_event *event = item->events;
        *event = kept->event;
        event->time = item->time;
        event->serial = nc_wants(parser, NC_WANTS_SERIALS) ? nc_serial_of(parser, item) : 0;
        event->id = known->cpu_mask ? self->event.cpu : kept->event.id;
    }
    nc_deliver(parser);
}

NC_INLINE nc_span span_of(uint64_t first_raw, uint64_t last_raw, uint64_t offset) {
    return (nc_span){(int64_t)(first_raw + offset), (int64_t)(last_raw + offset)};
}

/* What is done with an event that is known. */
typedef enum { IS_TIMED, DELIVERS, RECORDS, RECORDS_WITH_SERIAL } manner;

NC_INLINE const uint8_t *repeat(nc_bundle_reader *self, const uint8_t *at, const uint8_t *end,
                                manner how) {
    const bool records = how >= RECORDS;
    nc_parser *const parser = self->parser;
    nc_repeats *const repeats = self->ftrace->repeats;
    const uint64_t any_cpu = nc_context_of(self->event.kernel->generation, 0, 0);
    /* A CPU's first switch goes into its history. */
    const unsigned doubts = NC_VARIES_WITH_CPU | (self->history->has_switch ? 0 : NC_IS_SWITCH);
    const uint64_t offset = self->offset, high = self->low + self->width;
    const uint32_t cpu = self->event.cpu, first_place = self->place;
    const bool counts = parser->totals.at != NULL;
    const uint64_t first_serial =
        parser->ordinal << NC_INDEX_BITS | nc_item_index(NC_EVENT_LIST, 0);
    uint64_t previous = self->steady_raw, first = 0;
    uint32_t place = first_place;
    nc_sorter *const sorter = records ? &parser->events->sorted : NULL;
    nc_sorter_end out = {0};
    if (records)
        out = nc_open_sorter(sorter, sizeof(nc_event));
    repeats->key_size = 0;
    for (nc_bytes event; find_event(at, &event) && nc_end(event) <= end;
         at = nc_end(event), place++) {
        uint64_t raw = 0;
        const uint8_t *after = read_timestamp(event, &raw);
        if (NC_UNLIKELY(!after || after >= nc_end(event) || raw < previous || raw >= high ||
                        (records && out.at > out.last)))
            break;
        const nc_bytes key = nc_between(after, nc_end(event));
        const key_start start = start_of(key.data, key.size);
        const uint64_t hash = hash_of(&start), context = any_cpu + key.size;
        const nc_meaning *known = find(repeats, hash, context, &start, key);
        if (NC_UNLIKELY(known && known->traits & doubts))
            known = known->traits == NC_VARIES_WITH_CPU
                        ? find(repeats, hash, context + nc_context_of(0, cpu + 1, 0), &start, key)
                        : NULL;
        if (NC_UNLIKELY(!known)) {
            repeats->key_size = key.size;
            repeats->hash = hash;
            break;
        }
        const int64_t time = (int64_t)(raw + offset);
        first = place == first_place ? raw : first;
        previous = raw;
        if (how == IS_TIMED)
            continue;
        for (unsigned i = 0; i < known->mention_count; i++) {
            if (NC_LIKELY(nc_extend_sighting(parser, known->mentions[i], time)))
                continue;
            if (records)
                nc_close_sorter(sorter, out, span_of(first, raw, offset));
            nc_start_sighting(parser, known->mentions[i], time);
            if (records)
                out = nc_open_sorter(sorter, sizeof(nc_event));
        }
        const size_t size = (size_t)(nc_end(event) - at);
        if (how == DELIVERS) {
            deliver_again(self, known, nc_item_of(known, key.size),
                          nc_item_index(NC_EVENT_LIST, place), raw, size);
            continue;
        }
        if (counts)
            nc_count_items(parser, known->source, 1, size);
        nc_write_packed((nc_recorded *)(void *)out.at, &known->event, time,
                        how == RECORDS_WITH_SERIAL, first_serial + place, cpu & known->cpu_mask);
        nc_advance_sorter(&out, time, nc_size_when_packed(&known->event));
    }
    const nc_span span = span_of(first, previous, offset);
    if (place != first_place)
        nc_span_merge(&self->span, span);
    if (records)
        nc_close_sorter(sorter, out, span);
    self->place = place;
    return at;
}

NC_INLINE const uint8_t *repeat_events(nc_bundle_reader *self, const uint8_t *at,
                                       const uint8_t *end) {
    return self->parser->take                   ? repeat(self, at, end, DELIVERS)
           : !self->parser->events              ? repeat(self, at, end, IS_TIMED)
           : self->parser->events->serial_words ? repeat(self, at, end, RECORDS_WITH_SERIAL)
                                                : repeat(self, at, end, RECORDS);
}
