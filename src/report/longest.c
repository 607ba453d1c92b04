#include "report/longest.h"

#include "base/sort.h"

enum { DIGIT_BITS = 8, DIGITS = 1 << DIGIT_BITS };

/* The length of the slice at this rank from the longest, found a digit at a time. Leaves `rank`
 * counting among those of that very length. */
static uint64_t length_at(const nc_longest *longest, uint32_t *rank) {
    uint64_t length = 0;
    for (int shift = 64 - DIGIT_BITS; shift >= 0; shift -= DIGIT_BITS) {
        uint32_t counts[DIGITS + 1] = {0};
        NC_EACH (slice, longest->kept)
            counts[NC_MIN(((uint64_t)-slice->negated_length ^ length) >> shift, DIGITS)]++;
        uint64_t digit = DIGITS - 1;
        for (; counts[digit] < *rank; digit--)
            *rank -= counts[digit];
        length |= digit << shift;
    }
    return length;
}

static void trim(nc_longest *longest, nc_arena *arena) {
    uint32_t ties = longest->quota, count = 0;
    const int64_t least = (int64_t)length_at(longest, &ties);
    NC_EACH (slice, longest->kept) {
        const bool is_tie = -slice->negated_length == least && ties > 0;
        ties -= is_tie;
        if (is_tie || -slice->negated_length > least)
            longest->kept.at[count++] = *slice;
        else if (slice->long_name.at)
            NC_FREE(arena, slice->long_name);
    }
    longest->kept.count = count;
    longest->shortest = nc_add_saturating(least, 1);
}

void nc_sort_longest(nc_longest *longest, nc_arena *arena) {
    if (longest->kept.count > longest->quota)
        trim(longest, arena);
    NC_SORT(arena, longest->kept);
}

void nc_keep_slice(nc_longest *longest, const nc_model *model, const nc_slice *slice, uint32_t row,
                   int64_t length) {
    nc_kept_slice *kept = NC_PUSH(model->arena, longest->kept);
    *kept = (nc_kept_slice){-length, slice->begin.time, row, slice->depth, slice->name, {0}};
    if (slice->name == NC_NAME_IN_TAIL) {
        nc_bytes name = nc_name_of_slice(model, slice);
        name.size = NC_MIN(name.size, NC_LONGEST_NAME + 1);
        nc_blob_set(model->arena, &kept->long_name, name);
    }
    if (longest->kept.count == longest->quota / 2 * 3)
        trim(longest, model->arena);
}
