#include "cli/values.h"

#include <ctype.h>
#include <string.h>
#include <strings.h>
#include <time.h>

#define SECOND INT64_C(1000000000)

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

/* A decimal and one of the units. */
static bool parse_quantity(const char *text, const cli_unit *units, uint64_t *value) {
    uint64_t whole = 0, part;
    bool has_whole = isdigit((unsigned char)*text);
    if (has_whole && !take_digits(&text, &whole))
        return false;
    bool has_point = take(&text, '.');
    const char *fraction = text;
    size_t digits = strspn(text, "0123456789");
    const char *name = text + digits + strspn(text + digits, " ");
    if ((!has_whole && digits == 0) || (has_point && *name == '\0'))
        return false;
    for (; units->name; units++)
        if (strcasecmp(name, units->name) == 0)
            return scale_fraction(fraction, digits, units->size, &part) &&
                   !__builtin_mul_overflow(whole, units->size, value) &&
                   !__builtin_add_overflow(*value, part, value);
    return false;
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
    for (*clock = 1; *clock < 64; ++*clock)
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
    return parse_quantity(text, units, bytes);
}

bool parse_duration(const char *text, int64_t *ns) {
    static const cli_unit units[] = {{"", 1},
                                     {"ns", 1},
                                     {"us", 1000},
                                     {"\xc2\xb5s", 1000},
                                     {"\xce\xbcs", 1000},
                                     {"ms", 1000000},
                                     {"s", SECOND},
                                     {"m", 60 * SECOND},
                                     {"min", 60 * SECOND},
                                     {"h", 3600 * SECOND},
                                     {NULL, 0}};
    bool is_negative = take(&text, '-');
    uint64_t size;
    if (!is_negative)
        take(&text, '+');
    if (!parse_quantity(text, units, &size) || size > INT64_MAX)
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
        size_t digits = strspn(text, "0123456789");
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
    bool has_unit = text[strspn(text, "+-0123456789 ")] != '\0';
    time->origin = !has_unit      ? NORMCLOCK_OUTPUT_CLOCK
                   : *text == '-' ? NORMCLOCK_LAST_EVENT
                                  : NORMCLOCK_FIRST_EVENT;
    return has_unit || time->ns >= 0;
}
