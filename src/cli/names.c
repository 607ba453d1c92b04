#include "cli/names.h"

#include <limits.h>
#include <stdio.h>

bool name_piece(const char *pattern, unsigned piece, char *name, size_t size) {
    unsigned numbers = 0;
    size_t used = 0;
    for (const char *at = pattern; *at && used + 1 < size; at++) {
        if (*at != '%' || *++at == '%') {
            name[used++] = *at;
            continue;
        }
        int width = 0;
        if (at[0] == '0' && at[1] >= '1' && at[1] <= '9') {
            width = at[1] - '0';
            at += 2;
        }
        if (*at != 'd')
            return false;
        used += (size_t)snprintf(name + used, size - used, "%0*u", width, piece);
        numbers++;
    }
    if (used + 1 >= size)
        return false;
    name[used] = '\0';
    return numbers == 1;
}

bool is_piece_pattern(const char *pattern) {
    char name[PATH_MAX];
    return name_piece(pattern, 0, name, sizeof name);
}
