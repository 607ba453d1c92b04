/* JSON's numbers, kept as decimals so that times are exact. */
#pragma once

#include "base/basics.h"

/* It is `digits` times ten to the power of `exponent`, and then any digits that did not fit. */
typedef struct {
    uint64_t digits;
    int32_t exponent;
    uint8_t next_digit;
    bool is_negative;
    bool is_cut;     /* Some digits did not fit. */
    bool is_integer; /* It is written as one, and fits. */
} nc_decimal;

enum { NC_POWERS_OF_TEN = 20 };
extern const uint64_t nc_powers_of_ten[NC_POWERS_OF_TEN];

NC_INLINE bool nc_is_digit(uint8_t byte) {
    return (unsigned)(byte - '0') < 10;
}

/* For a number with an exponent or many digits. `at` is after its sign. */
const uint8_t *nc_scan_long_decimal(const uint8_t *at, nc_decimal *number);

#define NC_EACH_BYTE(byte) (UINT64_MAX / UINT8_MAX * (byte))

/* The top bit of its first byte that is no digit, and perhaps of later ones. */
NC_INLINE uint64_t nc_find_non_digit(uint64_t word) {
    return ((word + NC_EACH_BYTE(0x7f - '9')) | (word - NC_EACH_BYTE('0'))) & NC_EACH_BYTE(0x80);
}

/* Of eight digits, the first in the lowest byte: neighbouring parts are joined, three times. */
NC_INLINE uint64_t nc_value_of_digits(uint64_t word) {
    word = (word & NC_EACH_BYTE(0x0f)) * (10 << 8 | 1) >> 8;
    word = (word & UINT64_C(0x00ff00ff00ff00ff)) * (100 << 16 | 1) >> 16;
    return (word & UINT64_C(0x0000ffff0000ffff)) * (UINT64_C(10000) << 32 | 1) >> 32;
}

/* It wraps if there are too many. */
NC_INLINE const uint8_t *nc_scan_digits(const uint8_t *at, uint64_t *digits) {
    uint64_t sum = *digits, word, found;
    for (; !(found = nc_find_non_digit(word = nc_load64(at))); at += sizeof word)
        sum = sum * nc_powers_of_ten[sizeof word] + nc_value_of_digits(word);
    const unsigned count = (unsigned)__builtin_ctzll(found) / 8;
    *digits = sum * nc_powers_of_ten[count] + nc_value_of_digits(word << 8 << (56 - 8 * count));
    return at + count;
}

/* Returns the byte after it. `at` is after its sign, and at a digit or its point. */
NC_INLINE const uint8_t *nc_scan_decimal(const uint8_t *at, bool is_negative, nc_decimal *number) {
    enum { DIGITS_THAT_FIT = 19, LOWER_CASE = 0x20 };
    uint64_t digits = 0;
    const uint8_t *point = nc_scan_digits(at, &digits), *end = point;
    ptrdiff_t decimals = 0;
    if (*point == '.') {
        end = nc_scan_digits(point + 1, &digits);
        decimals = end - point - 1;
    }
    number->is_negative = is_negative;
    if (NC_UNLIKELY(point - at + decimals > DIGITS_THAT_FIT || (*end | LOWER_CASE) == 'e'))
        return nc_scan_long_decimal(at, number);
    *number = (nc_decimal){digits, (int32_t)-decimals, 0, is_negative, false, end == point};
    return end;
}

/* The number times ten to this power, rounded half away from zero. False if that is too large. */
NC_INLINE bool nc_scale_decimal(const nc_decimal *number, int power, int64_t *scaled) {
    const int32_t shift = number->exponent + power;
    uint64_t size = number->digits;
    if (NC_LIKELY((uint32_t)shift < NC_POWERS_OF_TEN)) {
        if (__builtin_mul_overflow(size, nc_powers_of_ten[shift], &size) ||
            __builtin_add_overflow(size, number->next_digit >= 5 ? 1U : 0U, &size))
            return false;
    } else if (size == 0 || shift <= -NC_POWERS_OF_TEN) {
        size = 0;
    } else if (shift < 0) {
        const uint64_t unit = nc_powers_of_ten[-shift];
        size = size / unit + (size % unit >= unit / 2);
    } else {
        return false;
    }
    if (size > INT64_MAX)
        return false;
    *scaled = number->is_negative ? -(int64_t)size : (int64_t)size;
    return true;
}

/* The nearest double. `text` is the number as it was written. */
double nc_decimal_as_double(const nc_decimal *number, nc_bytes text);
