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

NC_INLINE bool nc_is_digit(uint8_t byte) {
    return (unsigned)(byte - '0') < 10;
}

/* For a number with an exponent or many digits. `at` is after its sign. */
const uint8_t *nc_scan_long_decimal(const uint8_t *at, nc_decimal *number);

NC_INLINE const uint8_t *nc_scan_digits(const uint8_t *at, uint64_t *digits) {
    uint64_t sum = *digits;
    for (; nc_is_digit(*at); at++)
        sum = sum * 10 + (unsigned)(*at - '0');
    *digits = sum;
    return at;
}

/* Returns the byte after it. `at` is after its sign, and at a digit. */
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
bool nc_scale_decimal(const nc_decimal *number, int power, int64_t *scaled);

/* The nearest double. `text` is the number as it was written. */
double nc_decimal_as_double(const nc_decimal *number, nc_bytes text);
