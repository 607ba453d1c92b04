/* Finds the end of a top-level member's value, of any size, by its quotes and brackets alone. */
#pragma once

#include "base/basics.h"

/* All zeros is before the value. */
typedef struct {
    uint64_t depth;
    bool has_begun, has_ended;
    bool is_in_string, is_escaped, is_in_line;
    uint64_t items; /* A string's lines that are no comments, or the objects in an array. */
} nc_json_extent;

/* Returns how many of the bytes belong to the value. It stops too once `depth` is past `deepest`.
 */
size_t nc_extend_json_value(nc_json_extent *extent, nc_bytes bytes, uint64_t deepest);
