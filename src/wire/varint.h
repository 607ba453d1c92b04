/* Protobuf's variable-length integers. */
#pragma once

#include "base/basics.h"

#ifdef __BMI2__
#include <immintrin.h>
#endif

enum { NC_VARINT_MAX = 10 };

#define NC_CONTINUATION_BITS UINT64_C(0x8080808080808080)

/* Packs the low seven bits of each byte together. */
NC_INLINE uint64_t nc_gather7(uint64_t word) {
    word = (word & UINT64_C(0x007f007f007f007f)) | (word & UINT64_C(0x7f007f007f007f00)) >> 1;
    word = (word & UINT64_C(0x00003fff00003fff)) | (word & UINT64_C(0x3fff00003fff0000)) >> 2;
    return (word & UINT64_C(0x000000000fffffff)) | (word & UINT64_C(0x0fffffff00000000)) >> 4;
}

/* The same for some low bytes only: `bits` has 0x7f in each of those. */
NC_INLINE uint64_t nc_extract(uint64_t word, uint64_t bits) {
#if defined(__BMI2__) && defined(__x86_64__)
    return _pext_u64(word, bits);
#else
    return nc_gather7(word & bits);
#endif
}

/* Spreads the low 56 bits, seven to a byte. */
NC_INLINE uint64_t nc_spread7(uint64_t value) {
#if defined(__BMI2__) && defined(__x86_64__)
    return _pdep_u64(value, ~NC_CONTINUATION_BITS);
#else
    value = (value & UINT64_C(0x000000000fffffff)) | (value & UINT64_C(0x00fffffff0000000)) << 4;
    value = (value & UINT64_C(0x00003fff00003fff)) | (value & UINT64_C(0x0fffc0000fffc000)) << 2;
    return (value & UINT64_C(0x007f007f007f007f)) | (value & UINT64_C(0x3f803f803f803f80)) << 1;
#endif
}

/* Returns the byte after the varint, or NULL if it does not end before `end` or in ten bytes. */
NC_INLINE const uint8_t *nc_read_varint(const uint8_t *at, const uint8_t *end, uint64_t *value) {
    if (NC_LIKELY(at < end && *at < 0x80)) {
        *value = *at;
        return at + 1;
    }
    uint64_t sum = 0;
    unsigned shift = 0;
    if (NC_LIKELY(end - at >= 8)) {
        uint64_t word = nc_load64(at), stops = ~word & NC_CONTINUATION_BITS;
        if (NC_LIKELY(stops)) {
            *value = nc_gather7(word & (stops ^ (stops - 1)));
            return at + __builtin_ctzll(stops) / 8 + 1;
        }
        sum = nc_gather7(word);
        shift = 56;
        at += 8;
    }
    for (; at < end && shift < 64; shift += 7) {
        sum |= (uint64_t)(*at & 0x7f) << shift;
        if (*at++ < 0x80) {
            *value = sum;
            return at;
        }
    }
    return NULL;
}

/* The same for a length, which Perfetto's own writer pads to four bytes. */
NC_INLINE const uint8_t *nc_read_length(const uint8_t *at, const uint8_t *end, uint64_t *value) {
    if (NC_LIKELY(at < end && *at < 0x80)) {
        *value = *at;
        return at + 1;
    }
    if (NC_LIKELY(end - at >= 4)) {
        const uint32_t word = nc_load32(at);
        if ((word & 0xffff8080) == 0x00808080) {
            *value = (word & 0x7f) | (word >> 1 & 0x3f80);
            return at + 4;
        }
    }
    return nc_read_varint(at, end, value);
}

/* The same for values such as deltas, which take from one to four bytes at random. */
NC_INLINE const uint8_t *nc_read_uneven_varint(const uint8_t *at, const uint8_t *end,
                                               uint64_t *value) {
    const uint32_t word = end - at >= 8 ? (uint32_t)nc_load64(at) : UINT32_MAX;
    const uint32_t stops = ~word & (uint32_t)NC_CONTINUATION_BITS;
    if (NC_UNLIKELY(!stops))
        return nc_read_varint(at, end, value);
    uint32_t bits = word & (stops ^ (stops - 1));
    bits = (bits & 0x007f007f) | (bits & 0x7f007f00) >> 1;
    *value = (bits & 0x3fff) | bits >> 16 << 14;
    return at + (unsigned)__builtin_ctz(stops) / 8 + 1;
}

NC_INLINE unsigned nc_varint_size(uint64_t value) {
    return (unsigned)(640 - 9 * __builtin_clzll(value | 1)) / 64;
}

/* May scribble on all NC_VARINT_MAX bytes. `size` is nc_varint_size(value). */
NC_INLINE uint8_t *nc_write_sized(uint8_t *at, uint64_t value, unsigned size) {
    uint64_t spread = nc_spread7(value);
    if (NC_LIKELY(size <= 8)) {
        nc_store64(at, spread | UINT64_C(0x0080808080808080) >> (64 - 8 * size));
    } else {
        nc_store64(at, spread | NC_CONTINUATION_BITS);
        at[8] = (uint8_t)(value >> 56);
        at[9] = 1;
    }
    return at + size;
}

/* May scribble on all NC_VARINT_MAX bytes. */
NC_INLINE uint8_t *nc_write_varint(uint8_t *at, uint64_t value) {
    if (value < 0x80) {
        *at = (uint8_t)value;
        return at + 1;
    }
    return nc_write_sized(at, value, nc_varint_size(value));
}

/* Writes exactly `size` bytes, padding as Perfetto's own writer does. */
NC_INLINE void nc_write_padded(uint8_t *at, uint64_t value, size_t size) {
    for (; size > 1; size--, value >>= 7)
        *at++ = (uint8_t)(value | 0x80);
    *at = (uint8_t)value;
}

/* Whether a varint's value can change by this much with only its first byte changing. */
NC_INLINE bool nc_grows_in_place(uint8_t first, ptrdiff_t growth) {
    return (size_t)((first & 0x7f) + growth) < 0x80;
}
