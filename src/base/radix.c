#include "base/radix.h"

enum { KEY_BITS = 64 - NC_OFFSET_BITS, WIDE_DIGIT = 12, NARROW_DIGIT = 7 };
enum { FEW = 32, MANY = 1 << WIDE_DIGIT };

NC_INLINE int64_t key_of(const uint8_t *buffer, uint64_t entry) {
    return ((const nc_record_head *)(const void *)(buffer + nc_offset_in(entry)))->key;
}

static void sort_by_insertion(const uint8_t *buffer, uint64_t *entries, size_t count) {
    for (size_t next = 1; next < count; next++) {
        uint64_t entry = entries[next];
        size_t at = next;
        for (; at > 0 && key_of(buffer, entries[at - 1]) > key_of(buffer, entry); at--)
            entries[at] = entries[at - 1];
        entries[at] = entry;
    }
}

/* Sorts by the keys in the entries, whose distances from `lowest` have this many bits. */
static uint64_t *sort_by_digits(uint64_t *from, uint64_t *to, size_t count, uint64_t lowest,
                                unsigned width) {
    const unsigned widest = count < MANY ? NARROW_DIGIT : WIDE_DIGIT;
    const unsigned passes = (width + widest - 1) / widest, bits = (width + passes - 1) / passes;
    const uint32_t mask = (1U << bits) - 1;
    uint32_t counts[MANY], places[MANY];
    memset(counts, 0, sizeof *counts << bits);
    for (size_t i = 0; i < count; i++) {
        from[i] -= nc_entry_for(lowest, 0);
        counts[from[i] >> NC_OFFSET_BITS & mask]++;
    }
    for (unsigned pass = 0; pass < passes; pass++) {
        const unsigned shift = NC_OFFSET_BITS + pass * bits;
        for (uint32_t digit = 0, before = 0; digit <= mask; digit++) {
            places[digit] = before;
            before += counts[digit];
            counts[digit] = 0;
        }
        if (pass + 1 == passes) {
            for (size_t i = 0; i < count; i++)
                to[places[from[i] >> shift]++] = from[i];
        } else {
            for (size_t i = 0; i < count; i++) {
                uint64_t entry = from[i], digits = entry >> shift;
                to[places[digits & mask]++] = entry;
                counts[digits >> bits & mask]++;
            }
        }
        uint64_t *sorted = to;
        to = from;
        from = sorted;
    }
    return from;
}

/* Sorts entries that agree in the bits that they have been sorted by. */
static void sort_by_the_rest(const uint8_t *buffer, uint64_t *entries, uint64_t *spare,
                             size_t count) {
    nc_span keys = NC_EMPTY_SPAN;
    for (size_t i = 0; i < count; i++) {
        int64_t key = key_of(buffer, entries[i]);
        entries[i] = nc_entry_for((uint64_t)key, nc_offset_in(entries[i]));
        nc_span_add(&keys, key);
    }
    if (nc_radix_sort(buffer, entries, spare, count, keys) == spare)
        memcpy(entries, spare, count * sizeof *entries);
}

/* NOLINTNEXTLINE(misc-no-recursion): the rest of a key fits an entry, so it recurs once. */
uint64_t *nc_radix_sort(const uint8_t *buffer, uint64_t *entries, uint64_t *spare, size_t count,
                        nc_span keys) {
    if (keys.first == keys.last)
        return entries;
    if (count <= FEW) {
        sort_by_insertion(buffer, entries, count);
        return entries;
    }
    const uint64_t lowest = (uint64_t)keys.first;
    const unsigned width = 64 - (unsigned)__builtin_clzll((uint64_t)keys.last - lowest);
    if (width <= KEY_BITS)
        return sort_by_digits(entries, spare, count, lowest, width);

    for (size_t i = 0; i < count; i++) {
        uint64_t distance = (uint64_t)key_of(buffer, entries[i]) - lowest;
        entries[i] = nc_entry_for(distance >> (width - KEY_BITS), nc_offset_in(entries[i]));
    }
    uint64_t *sorted = sort_by_digits(entries, spare, count, 0, KEY_BITS);
    for (size_t first = 0, end = 1; first < count; first = end++) {
        while (end < count && (sorted[end] ^ sorted[first]) >> NC_OFFSET_BITS == 0)
            end++;
        if (end - first > 1)
            sort_by_the_rest(buffer, sorted + first, sorted == spare ? entries : spare,
                             end - first);
    }
    return sorted;
}
