/* Prints a double as printf's %g does, with the fewest digits from 15 on that read back the same.
 */
#include <stdio.h>
#include <stdlib.h>

#include "base/text.h"

enum { FEWEST_DIGITS = 15, MOST_DIGITS = 17, MANTISSA_BITS = 52, EXPONENT_BIAS = 1023 };

static void put_by_printf(nc_buffer *out, double value) {
    char text[40];
    for (int digits = FEWEST_DIGITS; digits <= MOST_DIGITS; digits++) {
        (void)snprintf(text, sizeof text, "%.*g", digits, value);
        if (strtod(text, NULL) == value)
            break;
    }
    for (const char *at = text; *at; at++)
        nc_put_byte(out, *at == ',' ? '.' : (uint8_t)*at);
}

#ifdef __SIZEOF_INT128__
__extension__ typedef unsigned __int128 wide;

/* `digits` divided by ten to the power of `decimals`, which is not a whole number. */
static void put_fraction(nc_buffer *out, uint64_t digits, size_t decimals) {
    uint8_t text[2 * NC_INTEGER_ROOM], *first = text + NC_INTEGER_ROOM;
    memset(text, '0', NC_INTEGER_ROOM);
    uint8_t *end = nc_write_integer(first, (int64_t)digits), *point = end - decimals;
    while (end[-1] == '0')
        end--;
    nc_put(out, nc_between(NC_MIN(first, point - 1), point));
    nc_put_byte(out, '.');
    nc_put(out, nc_between(point, end));
}

/* The same ten times as fast, for a positive number that is not whole and that %g gives no
 * exponent. It is mantissa / 2^shift, and 128 bits hold that mantissa times any scale exactly. */
static void put_exactly(nc_buffer *out, double value) {
    uint64_t bits;
    memcpy(&bits, &value, sizeof bits);
    const uint64_t hidden = UINT64_C(1) << MANTISSA_BITS, mantissa = bits % hidden + hidden;
    const unsigned shift = EXPONENT_BIAS + MANTISSA_BITS - (unsigned)(bits >> MANTISSA_BITS);
    const uint64_t fifteen_digits = UINT64_C(100000000000000);
    wide scale = 1;
    size_t decimals = 0;
    for (; (mantissa * scale * 10000) >> shift < fifteen_digits; decimals += 4)
        scale *= 10000;
    for (; (mantissa * scale) >> shift < fifteen_digits; decimals++)
        scale *= 10;
    for (int count = FEWEST_DIGITS;; count++, decimals++, scale *= 10) {
        const wide scaled = mantissa * scale, half = (wide)1 << (shift - 1);
        const wide digits =
            (scaled + half - 1 + (scaled >> shift & 1)) >> shift; /* Ties to even. */
        const bool is_below = digits << shift < scaled;
        const wide error = is_below ? scaled - (digits << shift) : (digits << shift) - scaled;
        /* The next double down is nearer if this one is a power of two. */
        if (count == MOST_DIGITS || error * (is_below && mantissa == hidden ? 4 : 2) < scale) {
            put_fraction(out, (uint64_t)digits, decimals);
            return;
        }
    }
}
#else
#define put_exactly put_by_printf
#endif

void nc_put_real(nc_buffer *out, double value) {
    const double size = value < 0 ? -value : value;
    if (size < 1e15 && value == (double)(int64_t)value) {
        nc_put_integer(out, (int64_t)value);
    } else if (size >= 1e-4 && size < 1e14) {
        nc_put(out, value < 0 ? NC_LITERAL("-") : NC_NO_BYTES);
        put_exactly(out, size);
    } else {
        put_by_printf(out, value);
    }
}
