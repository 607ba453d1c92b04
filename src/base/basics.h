/* What every layer uses: byte ranges, compiler hints and checked arithmetic. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

#define NC_INLINE static inline __attribute__((always_inline, unused))
#define NC_NOINLINE __attribute__((noinline))
#define NC_PRINTF(format_at) __attribute__((format(printf, format_at, (format_at) + 1)))
#define NC_LIKELY(condition) __builtin_expect(!!(condition), 1)
#define NC_UNLIKELY(condition) __builtin_expect(!!(condition), 0)

#define NC_COUNT(array) (sizeof(array) / sizeof((array)[0]))
#define NC_MIN(a, b) ((a) < (b) ? (a) : (b))
#define NC_MAX(a, b) ((a) > (b) ? (a) : (b))

#define NC_KIB ((size_t)1024)
#define NC_MIB (1024 * NC_KIB)
#define NC_MICROSECOND INT64_C(1000)
#define NC_MILLISECOND INT64_C(1000000)
#define NC_SECOND INT64_C(1000000000)

/* Input may be mapped and not yet in any cache, so the hot loops ask for it this far ahead. */
enum { NC_CACHE_LINE = 64, NC_PREFETCH_DISTANCE = 2048 };

/* No index. */
#define NC_NONE UINT32_MAX

typedef struct {
    const uint8_t *data;
    size_t size;
} nc_bytes;

#define NC_NO_BYTES NC_LITERAL("")
#define NC_ABSENT ((nc_bytes){NULL, 0}) /* Where that differs from empty. */
#define NC_LITERAL(text) ((nc_bytes){(const uint8_t *)(text), sizeof(text) - 1})

NC_INLINE nc_bytes nc_between(const uint8_t *from, const uint8_t *to) {
    return (nc_bytes){from, (size_t)(to - from)};
}

NC_INLINE nc_bytes nc_string(const char *text) {
    return (nc_bytes){(const uint8_t *)text, strlen(text)};
}

NC_INLINE const uint8_t *nc_end(nc_bytes bytes) {
    return bytes.data + bytes.size;
}

NC_INLINE nc_bytes nc_after(nc_bytes bytes, size_t count) {
    return (nc_bytes){bytes.data + count, bytes.size - count};
}

NC_INLINE bool nc_starts_with(nc_bytes bytes, nc_bytes prefix) {
    return bytes.size >= prefix.size && memcmp(bytes.data, prefix.data, prefix.size) == 0;
}

NC_INLINE bool nc_same_bytes(nc_bytes a, nc_bytes b) {
    return a.size == b.size && nc_starts_with(a, b);
}

/* Little-endian, at any alignment. */
NC_INLINE uint64_t nc_load64(const uint8_t *at) {
    uint64_t word;
    memcpy(&word, at, sizeof word);
#if __BYTE_ORDER__ == __ORDER_BIG_ENDIAN__
    word = __builtin_bswap64(word);
#endif
    return word;
}

NC_INLINE uint32_t nc_load32(const uint8_t *at) {
    return at[0] | (uint32_t)at[1] << 8 | (uint32_t)at[2] << 16 | (uint32_t)at[3] << 24;
}

NC_INLINE void nc_store64(uint8_t *at, uint64_t word) {
#if __BYTE_ORDER__ == __ORDER_BIG_ENDIAN__
    word = __builtin_bswap64(word);
#endif
    memcpy(at, &word, sizeof word);
}

/* These three are false on overflow. */
NC_INLINE bool nc_add(int64_t a, int64_t b, int64_t *sum) {
    return !__builtin_add_overflow(a, b, sum);
}

NC_INLINE bool nc_subtract(int64_t a, int64_t b, int64_t *difference) {
    return !__builtin_sub_overflow(a, b, difference);
}

NC_INLINE bool nc_multiply(int64_t a, int64_t b, int64_t *product) {
    return !__builtin_mul_overflow(a, b, product);
}

NC_INLINE int64_t nc_add_saturating(int64_t a, int64_t b) {
    int64_t sum;
    return nc_add(a, b, &sum) ? sum : b < 0 ? INT64_MIN : INT64_MAX;
}

NC_INLINE int64_t nc_subtract_saturating(int64_t a, int64_t b) {
    int64_t difference;
    return nc_subtract(a, b, &difference) ? difference : b > 0 ? INT64_MIN : INT64_MAX;
}

/* For running totals, which producers may wrap on purpose. */
NC_INLINE int64_t nc_add_wrapping(int64_t a, int64_t b) {
    return (int64_t)((uint64_t)a + (uint64_t)b);
}

NC_INLINE int64_t nc_subtract_wrapping(int64_t a, int64_t b) {
    return (int64_t)((uint64_t)a - (uint64_t)b);
}

NC_INLINE int64_t nc_divide_rounding(int64_t value, int64_t unit) {
    int64_t rest = value % unit;
    return value / unit + (rest >= unit - rest) - (-rest > unit + rest);
}

/* The earliest and the latest of some times. */
typedef struct {
    int64_t first, last;
} nc_span;

#define NC_EMPTY_SPAN ((nc_span){INT64_MAX, INT64_MIN})

NC_INLINE bool nc_span_is_empty(nc_span span) {
    return span.first > span.last;
}

NC_INLINE void nc_span_add(nc_span *span, int64_t time) {
    span->first = NC_MIN(span->first, time);
    span->last = NC_MAX(span->last, time);
}

NC_INLINE void nc_span_merge(nc_span *span, nc_span other) {
    span->first = NC_MIN(span->first, other.first);
    span->last = NC_MAX(span->last, other.last);
}
