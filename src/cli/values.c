#include "cli/values.h"

#include <ctype.h>
#include <string.h>
#include <strings.h>
#include <time.h>

#define SECOND INT64_C(1000000000)
#define MINUTE (60 * SECOND)
#define HOUR (60 * MINUTE)
#define DIGITS "0123456789"

typedef struct {
    const char *name;
    uint64_t size;
} cli_unit;

static bool take_digits(const char **text, uint64_t *value) {
    const char *start = *text;
    for (*value = 0; isdigit((unsigned char)**text); ++*text)
        if (__builtin_mul_overflow(*value, 10, value) ||
            __builtin_add_overflow(*value, **text - '0', value))
            return false;
    return *text > start;
}

static bool take(const char **text, char wanted) {
    bool is_there = tolower((unsigned char)**text) == wanted;
    *text += is_there;
    return is_there;
}

/* The fraction's digits times the unit, which must come out whole. */
static bool scale_fraction(const char *digits, size_t count, uint64_t size, uint64_t *value) {
    for (*value = 0; count > 0; count--) {
        *value += (uint64_t)(digits[count - 1] - '0') * size;
        if (*value % 10 != 0)
            return false;
        *value /= 10;
    }
    return true;
}

typedef struct {
    uint64_t whole;
    const char *fraction; /* NULL without a point. */
    size_t digits;
} cli_decimal;

static bool take_decimal(const char **text, cli_decimal *number) {
    *number = (cli_decimal){0};
    bool has_whole = isdigit((unsigned char)**text);
    if (has_whole && !take_digits(text, &number->whole))
        return false;
    if (take(text, '.')) {
        number->fraction = *text;
        number->digits = strspn(*text, DIGITS);
        *text += number->digits;
    }
    return has_whole || number->digits > 0;
}

static bool add_scaled(cli_decimal number, uint64_t size, uint64_t *sum) {
    uint64_t whole, part;
    return scale_fraction(number.fraction, number.digits, size, &part) &&
           !__builtin_mul_overflow(number.whole, size, &whole) &&
           !__builtin_add_overflow(*sum, whole, sum) && !__builtin_add_overflow(*sum, part, sum);
}

/* Adds a decimal and one of the units to the sum. Returns that unit, or NULL. */
static const cli_unit *take_quantity(const char **text, const cli_unit *units, uint64_t *sum) {
    cli_decimal number;
    if (!take_decimal(text, &number))
        return NULL;
    const char *name = *text + strspn(*text, " ");
    size_t length = strcspn(name, DIGITS ". ");
    *text = name + length + strspn(name + length, " ");
    if (number.fraction && length == 0)
        return NULL;
    for (; units->name; units++)
        if (strlen(units->name) == length && strncasecmp(name, units->name, length) == 0)
            return add_scaled(number, units->size, sum) ? units : NULL;
    return NULL;
}

bool parse_number(const char *text, uint32_t *number) {
    uint64_t value;
    if (!take_digits(&text, &value) || *text || value > UINT32_MAX)
        return false;
    *number = (uint32_t)value;
    return true;
}

static bool is_same_name(const char *typed, const char *name) {
    for (; *typed && *name; typed++, name++)
        if ((*typed == '-' ? '_' : tolower((unsigned char)*typed)) != *name)
            return false;
    return *typed == *name;
}

bool parse_clock(const char *text, uint32_t *clock) {
    /* As they are spelled in Perfetto's configs and in C. */
    static const char *const prefixes[] = {"BUILTIN_CLOCK_", "CLOCK_"};
    for (size_t i = 0; i < sizeof prefixes / sizeof *prefixes; i++)
        if (strncasecmp(text, prefixes[i], strlen(prefixes[i])) == 0)
            text += strlen(prefixes[i]);
    if (strcasecmp(text, "utc") == 0)
        text = "realtime";
    for (*clock = 1; *clock < FIRST_PRIVATE_CLOCK; ++*clock)
        if (normclock_clock_name(*clock) && is_same_name(text, normclock_clock_name(*clock)))
            return true;
    return parse_number(text, clock) && *clock != 0;
}

bool parse_size(const char *text, uint64_t *bytes) {
    static const cli_unit units[] = {{"", 1},
                                     {"b", 1},
                                     {"k", 1ULL << 10},
                                     {"kib", 1ULL << 10},
                                     {"m", 1ULL << 20},
                                     {"mib", 1ULL << 20},
                                     {"g", 1ULL << 30},
                                     {"gib", 1ULL << 30},
                                     {"kb", 1000},
                                     {"mb", 1000000},
                                     {"gb", 1000000000},
                                     {"t", 1ULL << 40},
                                     {NULL, 0}};
    *bytes = 0;
    return take_quantity(&text, units, bytes) && *text == '\0';
}

/* 1.5s or 1m30s: the units fall, and only a number that stands alone may have none. */
static bool parse_units(const char *text, uint64_t *ns) {
    static const cli_unit units[] = {
        {"", 1},         {"ns", 1},     {"us", 1000},  {"\xc2\xb5s", 1000}, {"\xce\xbcs", 1000},
        {"ms", 1000000}, {"s", SECOND}, {"m", MINUTE}, {"min", MINUTE},     {"h", HOUR},
        {NULL, 0}};
    const cli_unit *previous = NULL;
    do {
        const cli_unit *unit = take_quantity(&text, units, ns);
        if (!unit || (previous && (unit->size >= previous->size || !*unit->name)))
            return false;
        previous = unit;
    } while (*text);
    return true;
}

/* [HOURS:]MINUTES:SECONDS, as a stopwatch shows them. */
static bool parse_stopwatch(const char *text, uint64_t *ns) {
    static const uint64_t sizes[] = {HOUR, MINUTE, SECOND};
    const uint64_t *first = strchr(text, ':') == strrchr(text, ':') ? &sizes[1] : &sizes[0];
    for (const uint64_t *size = first;; size++) {
        cli_decimal number;
        if (!take_decimal(&text, &number) || !add_scaled(number, *size, ns) ||
            (size > first && number.whole >= size[-1] / *size))
            return false;
        if (*size == SECOND)
            return *text == '\0';
        if (number.fraction || !take(&text, ':'))
            return false;
    }
}

bool has_mega(const char *text) {
    for (const char *at = text; (at = strchr(at, 'M')); at++)
        if (at > text && strchr(DIGITS ". ", at[-1]) && !isalpha((unsigned char)at[1]))
            return true;
    return false;
}

bool parse_duration(const char *text, int64_t *ns) {
    bool is_negative = take(&text, '-');
    uint64_t size = 0;
    if (!is_negative)
        take(&text, '+');
    if (has_mega(text) || !(strchr(text, ':') ? parse_stopwatch : parse_units)(text, &size) ||
        size > INT64_MAX)
        return false;
    *ns = is_negative ? -(int64_t)size : (int64_t)size;
    return true;
}

static bool take_fixed(const char **text, int digits, char separator, int *value) {
    if (separator)
        take(text, separator);
    for (*value = 0; digits > 0; digits--, ++*text) {
        if (!isdigit((unsigned char)**text))
            return false;
        *value = *value * 10 + (**text - '0');
    }
    return true;
}

static bool take_zone(const char **text, int *seconds) {
    int hours = 0, minutes = 0, sign = 0;
    take(text, ' ');
    if (!take(text, 'z')) {
        sign = take(text, '+') ? 1 : take(text, '-') ? -1 : 0;
        if (!sign || !take_fixed(text, 2, 0, &hours) ||
            (**text && !take_fixed(text, 2, ':', &minutes)))
            return false;
    }
    *seconds = sign * (hours * 3600 + minutes * 60);
    return **text == '\0' && hours < 24 && minutes < 60;
}

static bool parse_iso_8601(const char *text, int64_t *ns) {
    struct tm date = {0};
    uint64_t fraction = 0;
    int zone;
    if (!take_fixed(&text, 4, 0, &date.tm_year) || !take_fixed(&text, 2, '-', &date.tm_mon) ||
        !take_fixed(&text, 2, '-', &date.tm_mday) || !(take(&text, 't') || take(&text, ' ')) ||
        !take_fixed(&text, 2, 0, &date.tm_hour) || !take_fixed(&text, 2, ':', &date.tm_min) ||
        ((*text == ':' || isdigit((unsigned char)*text)) &&
         !take_fixed(&text, 2, ':', &date.tm_sec)))
        return false;
    if (take(&text, '.') || take(&text, ',')) {
        size_t digits = strspn(text, DIGITS);
        if (digits == 0 || !scale_fraction(text, digits, SECOND, &fraction))
            return false;
        text += digits;
    }
    date.tm_year -= 1900;
    date.tm_mon -= 1;
    struct tm typed = date;
    int64_t seconds = timegm(&date);
    /* timegm carries the 30th of February into March, which shows that it was no date. */
    return take_zone(&text, &zone) && date.tm_mon == typed.tm_mon &&
           date.tm_mday == typed.tm_mday && date.tm_hour == typed.tm_hour &&
           date.tm_min == typed.tm_min && !__builtin_mul_overflow(seconds - zone, SECOND, ns) &&
           !__builtin_add_overflow(*ns, fraction, ns);
}

bool parse_time(const char *text, normclock_time *time) {
    if (!parse_duration(text, &time->ns)) {
        time->origin = NORMCLOCK_UNIX_EPOCH;
        return parse_iso_8601(text, &time->ns);
    }
    bool has_unit = text[strspn(text, "+- " DIGITS)] != '\0';
    time->origin = !has_unit      ? NORMCLOCK_OUTPUT_CLOCK
                   : *text == '-' ? NORMCLOCK_LAST_EVENT
                                  : NORMCLOCK_FIRST_EVENT;
    return has_unit || time->ns >= 0;
}

bool parse_end(const char *text, normclock_time *time) {
    if (*text != '+')
        return parse_time(text, time);
    time->origin = NORMCLOCK_WINDOW_START;
    return parse_duration(text, &time->ns);
}
