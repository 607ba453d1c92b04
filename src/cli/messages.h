/* Lines on standard error. */
#pragma once

enum { STATUS_DONE = 0, STATUS_FAILED = 1, STATUS_INCOMPLETE = 2 };

/* Writes "normclock: " and one line, with any control characters in it made visible. */
void say(const char *format, ...) __attribute__((format(printf, 1, 2)));

/* Shows a line that the next one replaces. */
void show_status(const char *text);
void clear_status(void);
