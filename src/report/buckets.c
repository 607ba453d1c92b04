#include "report/buckets.h"

#include <math.h>

#include "base/sort.h"

/* Times that keep jumping about are quicker to find in fewer cells, down to a share of the most.
 */
enum { SEARCHES_PER_CELL = 2, LEAST_SHARE = 4 };

static void merge_neighbours(nc_buckets *buckets, nc_strip *strip, unsigned doublings) {
    nc_cell *last = NULL;
    NC_EACH (cell, strip->cells) {
        cell->bucket >>= doublings;
        if (!last || last->bucket != cell->bucket) {
            last = last ? last + 1 : cell;
            *last = *cell;
        } else if (buckets->holds_values) {
            nc_merge_values(last, cell);
        } else {
            last->count += cell->count;
            last->extra = nc_add_saturating(last->extra, cell->extra);
        }
    }
    strip->ordered = strip->cells.count = last ? (uint32_t)(last + 1 - strip->cells.at) : 0;
    strip->latest = strip->ordered - 1;
    buckets->cell_count += strip->ordered;
}

static uint64_t limit_of(const nc_buckets *buckets) {
    return buckets->most_cells + 2 * (uint64_t)buckets->strips.count;
}

void nc_tidy_cells(nc_buckets *buckets, unsigned doublings) {
    buckets->searches = 0;
    NC_EACH (strip, buckets->strips)
        NC_SORT(buckets->arena, strip->cells);
    do {
        buckets->width_log2 += doublings;
        buckets->cell_count = 0;
        NC_EACH (strip, buckets->strips)
            merge_neighbours(buckets, strip, doublings);
        doublings = 1;
    } while (buckets->cell_count > limit_of(buckets) && buckets->width_log2 < NC_WIDEST_BUCKET);
}

/* The first of the ordered cells that is not before this bucket. It is often the next. */
static uint32_t index_of(nc_buckets *buckets, const nc_strip *strip, int64_t bucket) {
    const nc_cell *cells = strip->cells.at;
    uint32_t low = 0, count = strip->ordered;
    if (count == 0 || cells[count - 1].bucket < bucket)
        return count;
    if (strip->latest + 1 < count && cells[strip->latest + 1].bucket == bucket)
        return strip->latest + 1;
    buckets->searches++;
    for (uint32_t half; (half = count / 2) > 0; count -= half)
        low += half * (cells[low + half - 1].bucket < bucket);
    return low;
}

nc_cell *nc_find_cell(nc_buckets *buckets, uint32_t index, int64_t time) {
    if (buckets->cell_count > limit_of(buckets) / 2 * 3)
        nc_tidy_cells(buckets, 0);
    else if (buckets->searches > SEARCHES_PER_CELL * limit_of(buckets) &&
             buckets->cell_count > limit_of(buckets) / LEAST_SHARE + buckets->strips.count &&
             buckets->width_log2 < NC_WIDEST_BUCKET)
        nc_tidy_cells(buckets, 1);
    nc_strip *strip = NC_SLOT(buckets->arena, buckets->strips, index);
    const int64_t bucket = nc_bucket_of(buckets, time);
    strip->latest = index_of(buckets, strip, bucket);
    if (strip->latest < strip->ordered && strip->cells.at[strip->latest].bucket == bucket)
        return &strip->cells.at[strip->latest];

    strip->ordered += strip->latest == strip->cells.count;
    strip->latest = strip->cells.count;
    buckets->cell_count++;
    nc_cell *cell = NC_PUSH(buckets->arena, strip->cells);
    *cell = buckets->holds_values ? (nc_cell){bucket, .lowest = INFINITY, .highest = -INFINITY,
                                              .latest_time = INT64_MIN}
                                  : (nc_cell){bucket, .count = 0, .extra = 0};
    return cell;
}
