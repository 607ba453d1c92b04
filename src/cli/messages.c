#include "cli/messages.h"

#include <limits.h>
#include <stdarg.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdio.h>

static atomic_bool is_status_shown;

void show_status(const char *text) {
    (void)fprintf(stderr, "\r%s\033[K", text);
    is_status_shown = true;
}

void clear_status(void) {
    if (atomic_exchange(&is_status_shown, false))
        (void)fputs("\r\033[K", stderr);
}

void say(const char *format, ...) {
    char text[PATH_MAX + 1024], visible[4 * sizeof text];
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);

    char *to = visible;
    for (const unsigned char *at = (const unsigned char *)text; *at; at++) {
        bool is_c1 = at[0] == 0xc2 && at[1] >= 0x80 && at[1] < 0xa0;
        at += is_c1;
        if (*at < ' ' || *at == 0x7f || is_c1)
            to += snprintf(to, 5, "\\x%02x", *at);
        else
            *to++ = (char)*at;
    }
    *to = '\0';
    clear_status();
    (void)fprintf(stderr, "normclock: %s\n", visible);
}
