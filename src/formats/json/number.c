#include "formats/json/number.h"

#include <float.h>
#include <stdio.h>
#include <stdlib.h>

enum {
    LARGEST_EXPONENT = 100000000, /* Beyond the digits of any event. */
    DECISIVE_DIGITS = 768, /* After so many, it only matters to a double whether any is not 0. */
};

const uint64_t nc_powers_of_ten[NC_POWERS_OF_TEN] = {1,
                                                     10,
                                                     100,
                                                     1000,
                                                     10000,
                                                     100000,
                                                     1000000,
                                                     10000000,
                                                     100000000,
                                                     1000000000,
                                                     10000000000,
                                                     100000000000,
                                                     1000000000000,
                                                     10000000000000,
                                                     100000000000000,
                                                     1000000000000000,
                                                     10000000000000000,
                                                     100000000000000000,
                                                     1000000000000000000,
                                                     UINT64_C(10000000000000000000)};

/* False if it does not fit. */
static bool add_digit(nc_decimal *number, uint8_t digit) {
    if (!number->is_cut && number->digits <= (UINT64_MAX - digit) / 10) {
        number->digits = number->digits * 10 + digit;
        return true;
    }
    number->next_digit = number->is_cut ? number->next_digit : digit;
    number->is_cut = true;
    return false;
}

static const uint8_t *scan_exponent(const uint8_t *at, nc_decimal *number) {
    const bool is_negative = *at == '-';
    int32_t exponent = 0;
    for (at += is_negative || *at == '+'; nc_is_digit(*at); at++)
        exponent = NC_MIN(exponent * 10 + (*at - '0'), LARGEST_EXPONENT);
    number->exponent += is_negative ? -exponent : exponent;
    return at;
}

const uint8_t *nc_scan_long_decimal(const uint8_t *at, nc_decimal *number) {
    *number = (nc_decimal){.is_negative = number->is_negative};
    for (; nc_is_digit(*at); at++)
        number->exponent += !add_digit(number, (uint8_t)(*at - '0'));
    const uint8_t *point = at;
    if (*at == '.')
        while (nc_is_digit(*++at))
            number->exponent -= add_digit(number, (uint8_t)(*at - '0'));
    if (*at == 'e' || *at == 'E')
        at = scan_exponent(at + 1, number);
    number->is_integer = at == point && !number->is_cut;
    return at;
}

/* It is given no decimal point, which would depend on the locale. */
static double by_strtod(const nc_decimal *number, nc_bytes text) {
    char plain[DECISIVE_DIGITS + 16];
    int size = 0, fitted = 0;
    for (const uint8_t *at = text.data; at < nc_end(text) && *at != 'e' && *at != 'E'; at++) {
        if (nc_is_digit(*at) && size < DECISIVE_DIGITS && (size > 0 || *at != '0'))
            plain[size++] = (char)*at;
        else if (nc_is_digit(*at) && size == DECISIVE_DIGITS && *at != '0')
            plain[size++] = '1';
    }
    while (fitted < NC_POWERS_OF_TEN && number->digits >= nc_powers_of_ten[fitted])
        fitted++;
    (void)snprintf(plain + size, sizeof plain - (size_t)size, "e%d",
                   number->exponent - (size - fitted));
    return strtod(plain, NULL);
}

double nc_decimal_as_double(const nc_decimal *number, nc_bytes text) {
    /* Both operands are then exact, so the quotient is rounded once. */
    const bool is_simple = FLT_EVAL_METHOD == 0 && number->digits >> DBL_MANT_DIG == 0 &&
                           number->exponent <= 0 && number->exponent > -NC_POWERS_OF_TEN;
    const double size = is_simple
                            ? (double)number->digits / (double)nc_powers_of_ten[-number->exponent]
                            : by_strtod(number, text);
    return number->is_negative ? -size : size;
}
