/* Compares and hashes the short texts in the scanner's caches, without a loop. */
#pragma once

#include "base/map.h"
#include "formats/json/scan.h"

typedef uint64_t nc_json_vector __attribute__((vector_size(16)));

enum { NC_LONGEST_SHORT_TEXT = 112 };

/* So many bytes of 0xff, and then as many zeros. */
extern const uint8_t nc_json_masks[2 * NC_LONGEST_SHORT_TEXT];

/* It reads `room` bytes of each, which is a constant, and so takes no branch. */
NC_INLINE bool nc_same_start(const uint8_t *a, const uint8_t *b, size_t size, size_t room) {
    const uint8_t *masks = nc_json_masks + NC_LONGEST_SHORT_TEXT - size;
    nc_json_vector difference = {0}, of_a, of_b, mask;
#pragma GCC unroll 8
    for (size_t at = 0; at < room; at += sizeof mask) {
        memcpy(&of_a, a + at, sizeof mask);
        memcpy(&of_b, b + at, sizeof mask);
        memcpy(&mask, masks + at, sizeof mask);
        difference |= (of_a ^ of_b) & mask;
    }
    return (difference[0] | difference[1]) == 0;
}

/* Of its size and three of its words. Padding follows the text. */
NC_INLINE size_t nc_quick_hash(nc_bytes text, uint64_t seed, unsigned bits) {
    const size_t word = sizeof(uint64_t), last = text.size - word;
    const uint64_t mixed = text.size < word
                               ? nc_load64(text.data) & ~(UINT64_MAX << 8 * text.size)
                               : nc_load64(text.data) + 3 * nc_load64(text.data + last / 2) +
                                     5 * nc_load64(text.data + last);
    return (size_t)((mixed + text.size + seed) * NC_GOLDEN_RATIO >> (64 - bits));
}
