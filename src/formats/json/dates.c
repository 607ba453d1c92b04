#include "formats/json/dates.h"

#include <time.h>

#include "formats/json/number.h"

enum { MINUTE = 60, HOUR = 60 * MINUTE, FIRST_YEAR = 1900, MONTHS = 12, NAME_SIZE = 3 };

typedef struct {
    nc_bytes text; /* What is left. */
    bool is_valid;
    struct tm time;
    int64_t fraction_ns;
    int zone; /* In seconds ahead of UTC. */
} date;

static bool take(date *self, const char *word) {
    const bool is_there = nc_starts_with(self->text, nc_string(word));
    self->text = nc_after(self->text, is_there ? strlen(word) : 0);
    return is_there;
}

static bool is_at_digit(const date *self) {
    return self->text.size > 0 && nc_is_digit(*self->text.data);
}

static int take_digit(date *self) {
    self->text = nc_after(self->text, 1);
    return self->text.data[-1] - '0';
}

/* The number has exactly this many digits. */
static int take_number(date *self, int digits, int largest, const char *then) {
    int number = 0;
    for (; digits > 0 && is_at_digit(self); digits--)
        number = number * 10 + take_digit(self);
    self->is_valid &= digits == 0 && number <= largest && take(self, then);
    return number;
}

static void take_year(date *self, const char *then) {
    self->time.tm_year = take_number(self, 4, 9999, then) - FIRST_YEAR;
}

static void take_time_of_day(date *self) {
    self->time.tm_hour = take_number(self, 2, 23, ":");
    self->time.tm_min = take_number(self, 2, 59, ":");
    self->time.tm_sec = take_number(self, 2, 60, "");
    for (int64_t unit = take(self, ".") ? NC_SECOND : 0; is_at_digit(self);)
        self->fraction_ns += (unit /= 10) * take_digit(self);
}

/* False if there is none. */
static bool take_offset(date *self) {
    const int sign = take(self, "+") ? 1 : take(self, "-") ? -1 : 0;
    if (sign == 0)
        return false;
    self->zone = sign * HOUR * take_number(self, 2, 23, ":");
    self->zone += sign * MINUTE * take_number(self, 2, 59, "");
    return true;
}

static void take_iso_date(date *self) {
    take_year(self, "-");
    self->time.tm_mon = take_number(self, 2, MONTHS, "-") - 1;
    self->time.tm_mday = take_number(self, 2, 31, "T");
    take_time_of_day(self);
    self->is_valid &= take(self, "Z") || take_offset(self);
}

/* CST and IST are among those that could mean several. */
static bool take_zone_name(date *self) {
    static const struct {
        char name[5];
        int8_t hours;
    } zones[] = {{"UTC", 0},  {"GMT", 0},  {"WET", 0},   {"WEST", 1},  {"BST", 1},   {"CET", 1},
                 {"CEST", 2}, {"EET", 2},  {"EEST", 3},  {"MSK", 3},   {"HKT", 8},   {"SGT", 8},
                 {"JST", 9},  {"KST", 9},  {"AEST", 10}, {"AEDT", 11}, {"NZST", 12}, {"NZDT", 13},
                 {"EDT", -4}, {"EST", -5}, {"CDT", -5},  {"MDT", -6},  {"MST", -7},  {"PDT", -7},
                 {"PST", -8}, {"HST", -10}};
    for (size_t i = 0; i < NC_COUNT(zones); i++) {
        if (take(self, zones[i].name)) {
            self->zone = zones[i].hours * HOUR;
            take_offset(self);
            return true;
        }
    }
    return false;
}

static void take_java_date(date *self) {
    static const char *const months[MONTHS] = {" Jan ", " Feb ", " Mar ", " Apr ",
                                               " May ", " Jun ", " Jul ", " Aug ",
                                               " Sep ", " Oct ", " Nov ", " Dec "};
    self->text = nc_after(self->text, NC_MIN(self->text.size, NAME_SIZE));
    while (self->time.tm_mon < MONTHS && !take(self, months[self->time.tm_mon]))
        self->time.tm_mon++;
    self->time.tm_mday = take_number(self, 2, 31, " ");
    take_time_of_day(self);
    self->is_valid &= take(self, " ") && take_zone_name(self) && take(self, " ");
    take_year(self, "");
}

/* Years count from March here, so that a leap day comes last. timegm() may read files. */
static int64_t days_since_1970(const struct tm *time) {
    enum { DAYS_BEFORE_1970 = 719468, MARCH = 2 };
    const int64_t year = time->tm_year + FIRST_YEAR - (time->tm_mon < MARCH);
    const int month = (time->tm_mon + MONTHS - MARCH) % MONTHS;
    return year * 365 + year / 4 - year / 100 + year / 400 + (153 * month + 2) / 5 + time->tm_mday -
           1 - DAYS_BEFORE_1970;
}

bool nc_read_date(nc_bytes text, int64_t *ns) {
    date self = {.text = text, .is_valid = true};
    (is_at_digit(&self) ? take_iso_date : take_java_date)(&self);
    const struct tm *time = &self.time;
    const int in_day = time->tm_hour * HOUR + time->tm_min * MINUTE + time->tm_sec - self.zone;
    return self.is_valid && self.text.size == 0 && (unsigned)time->tm_mon < MONTHS &&
           nc_multiply(days_since_1970(time) * 24 * HOUR + in_day, NC_SECOND, ns) &&
           nc_add(*ns, self.fraction_ns, ns);
}
