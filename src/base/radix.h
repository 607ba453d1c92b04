/* Sorts records of different sizes that lie in one buffer, at the same cost whatever their order.
 */
#pragma once

#include "base/record.h"

/* An entry is the low bits of a record's key, above the record's offset in words. */
enum { NC_OFFSET_BITS = 20 };

#define NC_LARGEST_SORTED (sizeof(uint64_t) << NC_OFFSET_BITS)

NC_INLINE uint64_t nc_entry_for(uint64_t key, size_t offset) {
    return key << NC_OFFSET_BITS | offset / sizeof(uint64_t);
}

NC_INLINE size_t nc_offset_in(uint64_t entry) {
    return (size_t)(entry & ((1U << NC_OFFSET_BITS) - 1)) * sizeof(uint64_t);
}

/* Returns `entries` or `spare`, which is as long, with the offsets in the order of their keys. The
 * sort is stable. `keys` is the lowest and the highest of them. */
uint64_t *nc_radix_sort(const uint8_t *buffer, uint64_t *entries, uint64_t *spare, size_t count,
                        nc_span keys);
