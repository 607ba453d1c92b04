/* Parses the values of options, exactly. Each is false if the text is not such a value. */
#pragma once

#include "normclock.h"

/* Those below are built in. These are reserved, or private to a sequence. */
enum { FIRST_PRIVATE_CLOCK = 63, LAST_PRIVATE_CLOCK = 127 };

bool parse_number(const char *text, uint32_t *number);
bool parse_clock(const char *text, uint32_t *clock);
bool parse_size(const char *text, uint64_t *bytes);
bool parse_duration(const char *text, int64_t *ns);
bool parse_time(const char *text, normclock_time *time);

/* A time, or +DURATION from the window's start. */
bool parse_end(const char *text, normclock_time *time);

/* Whether a number has the unit M, which could mean minutes, millions or megabytes. */
bool has_mega(const char *text);
