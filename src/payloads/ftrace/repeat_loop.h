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

NC_INLINE vector vector_at(const uint8_t *bytes, size_t index) {
    vector loaded;
    memcpy(&loaded, bytes + index * sizeof loaded, sizeof loaded);
    return loaded;
}

/* The hash is weak, since a collision costs only time. */
NC_INLINE void take_key(nc_keyed *keyed, const uint8_t *key, size_t size) {
    static const uint64_t masks[(2 * NC_LONGEST_KEY + 2) / sizeof(uint64_t)] = {
        UINT64_MAX, UINT64_MAX, UINT64_MAX, UINT64_MAX, UINT64_MAX, UINT64_MAX,
        UINT64_MAX, UINT64_MAX, UINT64_MAX, UINT64_MAX, UINT64_MAX, UINT64_MAX,
        UINT64_MAX, UINT64_MAX, UINT64_MAX, UINT64_MAX};
    const uint8_t *mask = (const uint8_t *)masks + NC_LONGEST_KEY + 1 - size;
    vector sum = {0};
#pragma GCC unroll VECTORS
    for (size_t i = 0; i < VECTORS; i++) {
        const vector part = vector_at(key, i) & vector_at(mask, i);
        memcpy(keyed->key + i * sizeof part, &part, sizeof part);
        sum += part << 2 * i;
    }
    keyed->hash = folded(sum);
    keyed->key_size = (uint8_t)size;
}

/* NULL if the slot holds another's. */
NC_INLINE const nc_meaning *find_in(const nc_repeats *repeats, size_t slot, uint64_t context,
                                    const nc_keyed *keyed) {
    const nc_meaning *found = nc_meaning_in(repeats, slot);
    vector any = {0};
#pragma GCC unroll VECTORS
    for (size_t i = 0; i < VECTORS; i++)
        any |= vector_at(found->key, i) ^ vector_at(keyed->key, i);
    if (NC_UNLIKELY(!is_zero(any) || found->context != context))
        return NULL;
    if (NC_LIKELY(keyed->key_size <= NC_KEY_START))
        return found;
    const size_t rest = keyed->key_size - (size_t)NC_KEY_START;
    return memcmp(found + 1, keyed->end - rest, rest) == 0 ? found : NULL;
}

NC_INLINE const nc_meaning *find(const nc_repeats *repeats, uint64_t context,
                                 const nc_keyed *keyed) {
    const size_t slot = nc_slot_for(keyed->hash, context);
    const nc_meaning *found = find_in(repeats, slot, context, keyed);
    return NC_LIKELY(found) ? found : find_in(repeats, slot ^ 1, context, keyed);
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

/* False unless a usual event begins at `at`, within `size` bytes. `copy` has the same bytes, and
 * room to read well past them. */
NC_INLINE bool find_key(const uint8_t *at, const uint8_t *copy, size_t size, nc_keyed *keyed) {
    nc_bytes event;
    if (!find_event(copy, &event) || NC_UNLIKELY((size_t)(nc_end(event) - copy) > size))
        return false;
    const uint8_t *key = read_timestamp(event, &keyed->raw);
    if (NC_UNLIKELY(!key || key >= nc_end(event)))
        return false;
    take_key(keyed, key, (size_t)(nc_end(event) - key));
    keyed->size = (uint8_t)(nc_end(event) - copy);
    keyed->end = at + (nc_end(event) - copy);
    return true;
}

static nc_keyed *find_keys(const nc_bundle_reader *self, const uint8_t *at, const uint8_t *end,
                           nc_keyed *keyed) {
    enum { OVERREACH = 16 + NC_KEY_START, LONGEST_FIELD = 5 + NC_LONGEST_KEY };
    _Static_assert(OVERREACH < LONGEST_FIELD, "room for the longest event is room to read its key");
    const nc_repeats *repeats = self->ftrace->repeats;
    const uint64_t any_cpu = nc_context_of(self->event.kernel->generation, 0, 0);
    nc_keyed *next = keyed, *const last = keyed + NC_KEYED_AT_ONCE;
    while (next < last && end - at >= LONGEST_FIELD && find_key(at, at, LONGEST_FIELD, next))
        at = next++->end;
    if (end - at < LONGEST_FIELD) {
        uint8_t copy[LONGEST_FIELD + OVERREACH];
        const uint8_t *const first = at;
        const size_t size = (size_t)(end - at);
        memset((uint8_t *)memcpy(copy, at, size) + size, 0, OVERREACH);
        while (next < last && find_key(at, copy + (at - first), (size_t)(end - at), next))
            at = next++->end;
    }
    for (; keyed < next; keyed++) {
        const nc_meaning *likely =
            nc_meaning_in(repeats, nc_slot_for(keyed->hash, any_cpu + keyed->key_size));
        __builtin_prefetch(likely);
        __builtin_prefetch(likely->key);
        if (self->parser->take)
            __builtin_prefetch(likely + 1);
    }
    return next;
}

NC_INLINE void deliver_again(nc_bundle_reader *self, const nc_meaning *known, const nc_keyed *keyed,
                             uint32_t index) {
    nc_parser *parser = self->parser;
    const nc_kept_item *kept = nc_item_of(known, keyed->key_size);
    nc_item *item =
        nc_open_kernel_item(self, index, (int64_t)(keyed->raw + self->offset), keyed->raw, true);
    item->size = keyed->size;
    item->source = known->source;
    item->is_scheduling = kept->is_scheduling;
    item->likeness = kept->likeness;
    item->row.kind = kept->kind;
    item->row.value_kind = kept->value_kind;
    item->row.ids = kept->ids;
    item->row.value = kept->value;
    const nc_event *kept_event = (const void *)(kept + 1);
    item->row.name = (nc_bytes){(const uint8_t *)(kept_event + kept->has_event), kept->name_size};
    item->event_count = kept->has_event;
    if (kept->has_event) {
        nc_event *event = item->events;
        *event = *kept_event;
        event->time = item->time;
        event->serial = nc_wants(parser, NC_WANTS_SERIALS) ? nc_serial_of(parser, item) : 0;
        event->id = known->cpu_mask ? self->event.cpu : kept_event->id;
    }
    nc_deliver(parser);
}

NC_INLINE nc_span span_of(uint64_t first_raw, uint64_t last_raw, uint64_t offset) {
    return (nc_span){(int64_t)(first_raw + offset), (int64_t)(last_raw + offset)};
}

/* What is done with an event that is known. */
typedef enum { IS_TIMED, DELIVERS, RECORDS, RECORDS_WITH_SERIAL } manner;

NC_INLINE const nc_keyed *repeat(nc_bundle_reader *self, const nc_keyed *const first,
                                 const nc_keyed *end, manner how) {
    const bool records = how >= RECORDS;
    nc_parser *const parser = self->parser;
    nc_repeats *const repeats = self->ftrace->repeats;
    const uint64_t any_cpu = nc_context_of(self->event.kernel->generation, 0, 0);
    /* A CPU's first switch goes into its history. */
    const unsigned doubts = NC_VARIES_WITH_CPU | (self->history->has_switch ? 0 : NC_IS_SWITCH);
    const uint64_t offset = self->offset, high = self->low + self->width;
    const uint32_t cpu = self->event.cpu;
    const bool counts = parser->totals.at != NULL;
    nc_sorter *const sorter = records ? &parser->events->sorted : NULL;
    const size_t room = (size_t)(end - first) * sizeof(nc_event);
    nc_sorter_end out = records ? nc_open_sorter(sorter, room) : (nc_sorter_end){0};
    uint64_t serial =
        parser->ordinal << NC_INDEX_BITS | nc_item_index(NC_EVENT_LIST, self->position);
    uint64_t previous = self->steady_raw;
    const nc_keyed *next = first;
    for (; next < end && NC_LIKELY(next->raw >= previous && next->raw < high); next++, serial++) {
        const uint64_t context = any_cpu + next->key_size;
        const nc_meaning *known = find(repeats, context, next);
        if (NC_UNLIKELY(known && known->traits & doubts))
            known = known->traits == NC_VARIES_WITH_CPU
                        ? find(repeats, context + nc_context_of(0, cpu + 1, 0), next)
                        : NULL;
        if (NC_UNLIKELY(!known))
            break;
        previous = next->raw;
        const int64_t time = (int64_t)(previous + offset);
        if (how == IS_TIMED)
            continue;
        for (unsigned i = 0; i < known->mention_count; i++) {
            if (NC_LIKELY(nc_extend_sighting(parser, known->mentions[i], time)))
                continue;
            if (records)
                nc_close_sorter(sorter, out, span_of(first->raw, previous, offset));
            nc_start_sighting(parser, known->mentions[i], time);
            if (records)
                out = nc_open_sorter(sorter, room);
        }
        if (how == DELIVERS) {
            deliver_again(self, known, next, nc_index_of(serial));
            continue;
        }
        if (counts)
            nc_count_items(parser, known->source, 1, next->size);
        nc_write_packed((nc_recorded *)(void *)out.at, &known->event, time,
                        how == RECORDS_WITH_SERIAL, serial, cpu & known->cpu_mask);
        nc_advance_sorter(&out, time, nc_size_when_packed(&known->event));
    }
    const nc_span span = span_of(first->raw, previous, offset);
    if (next > first)
        nc_span_merge(&self->span, span);
    if (records)
        nc_close_sorter(sorter, out, span);
    self->position += (uint32_t)(next - first);
    return next;
}

static const nc_keyed *repeat_events(nc_bundle_reader *self, const nc_keyed *next,
                                     const nc_keyed *end) {
    const nc_parser *parser = self->parser;
    return parser->take                   ? repeat(self, next, end, DELIVERS)
           : !parser->events              ? repeat(self, next, end, IS_TIMED)
           : parser->events->serial_words ? repeat(self, next, end, RECORDS_WITH_SERIAL)
                                          : repeat(self, next, end, RECORDS);
}
