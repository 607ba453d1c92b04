/* The names of a split's pieces. A pattern has one %d, perhaps with a width, and any %%. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

bool is_piece_pattern(const char *pattern);

/* False if the pattern is not one, or the name does not fit. */
bool name_piece(const char *pattern, unsigned piece, char *name, size_t size);
