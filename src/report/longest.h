/* Keeps the longest of any number of slices. A slice is no shorter than those inside it, so what is
 * kept is the top of each stack. */
#pragma once

#include "model/model.h"

typedef struct {
    int64_t negated_length; /* First, to sort by. */
    int64_t time;
    uint32_t row, depth, name;
    nc_blob long_name; /* If `name` is NC_NAME_IN_TAIL. */
} nc_kept_slice;

typedef struct {
    uint32_t quota;
    int64_t shortest; /* A slice that is shorter cannot be among them. */
    uint64_t count;   /* Of all that were offered. */
    NC_ARRAY(nc_kept_slice) kept;
} nc_longest;

enum { NC_LONGEST_NAME = 200 }; /* That the page shows. */

void nc_keep_slice(nc_longest *longest, const nc_model *model, const nc_slice *slice, uint32_t row,
                   int64_t length);

NC_INLINE void nc_offer_slice(nc_longest *longest, const nc_model *model, const nc_slice *slice,
                              uint32_t row, int64_t length) {
    longest->count++;
    if (length >= longest->shortest)
        nc_keep_slice(longest, model, slice, row, length);
}

/* Leaves its quota at most, the longest first. */
void nc_sort_longest(nc_longest *longest, nc_arena *arena);
