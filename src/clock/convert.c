/* Follows a clock's path when its cache does not cover a time, and fills the cache. */
#include "clock/routes.h"

bool nc_clocks_read(nc_clocks *clocks, uint32_t clock, int64_t value, bool advance, int64_t *ns) {
    nc_clock *source = &clocks->clocks.at[clock];
    *ns = value;
    if (clock == clocks->target)
        return true;
    if (!nc_multiply(value, source->cached.unit, ns) || !nc_add(*ns, source->cached.total, ns))
        return false;
    if (advance)
        source->cached.total = *ns & source->cached.keep;
    return true;
}

typedef struct {
    uint32_t first, end;
} rows;

static rows stretch_at(const nc_series *series, uint64_t position) {
    uint32_t begun = 0;
    for (uint32_t end = series->restarts.count; begun < end;) {
        uint32_t middle = begun + (end - begun) / 2;
        if (series->restarts.at[middle].position <= position)
            begun = middle + 1;
        else
            end = middle;
    }
    return (rows){begun > 0 ? series->restarts.at[begun - 1].first_row : 0,
                  begun < series->restarts.count ? series->restarts.at[begun].first_row
                                                 : nc_series_rows(series)};
}

/* A time is usually near the one before it, so the search widens from the row that served that. */
static rows close_in(const nc_series *series, rows stretch, uint32_t column, int64_t ns) {
    uint32_t row = series->last_used;
    for (uint32_t step = 1; row >= stretch.first && row < stretch.end; step *= 2) {
        if (nc_series_reading(series, row, column) <= ns) {
            stretch.first = row;
            row += step;
        } else {
            stretch.end = NC_MAX(row, stretch.first + 1);
            row -= step;
        }
    }
    return stretch;
}

/* The last snapshot at or before the time, or else the first. */
static uint32_t row_for(const nc_series *series, rows stretch, uint32_t column, int64_t ns) {
    if (nc_series_reading(series, stretch.end - 1, column) <= ns)
        return stretch.end - 1;
    stretch = close_in(series, stretch, column, ns);
    while (stretch.end - stretch.first > 1) {
        uint32_t middle = stretch.first + (stretch.end - stretch.first) / 2;
        if (nc_series_reading(series, middle, column) <= ns)
            stretch.first = middle;
        else
            stretch.end = middle;
    }
    return stretch.first;
}

/* How far a time may move down and up, in total, before some link uses another snapshot. */
typedef struct {
    uint64_t down, up;
} slack;

static void narrow(slack *room, int64_t time, int64_t lowest, int64_t highest) {
    room->down = NC_MIN(room->down, (uint64_t)time - (uint64_t)lowest);
    room->up = NC_MIN(room->up, (uint64_t)highest - (uint64_t)time);
}

nc_conversion nc_clocks_follow_path(nc_clocks *clocks, uint32_t clock, int64_t ns, int64_t *time) {
    if (nc_clocks_distance(clocks, clock) == NC_UNREACHABLE)
        return NC_PATHLESS;
    nc_clock *source = &clocks->clocks.at[clock];
    bool cacheable = !source->cached.keep || source->gap == clocks->gap;
    slack room = {UINT64_MAX, UINT64_MAX};
    *time = ns;
    for (const nc_clock *at = source; at->distance > 0; at = &clocks->clocks.at[at->next]) {
        nc_series *series = &clocks->series.at[at->link];
        rows stretch = stretch_at(series, clocks->position);
        uint32_t row = series->last_used = row_for(series, stretch, at->from_column, *time);
        int64_t from = nc_series_reading(series, row, at->from_column), step;
        narrow(&room, *time, row == stretch.first ? INT64_MIN : from,
               row + 1 == stretch.end ? INT64_MAX
                                      : nc_series_reading(series, row + 1, at->from_column) - 1);
        if (!nc_subtract(nc_series_reading(series, row, at->to_column), from, &step) ||
            !nc_add(*time, step, time))
            return NC_OVERFLOWED;
        series->was_shared |= at != source;
        series->shared |= at != source && row + 1 == stretch.end;
        /* A restart that lies ahead takes effect with no snapshot being added. */
        cacheable &= stretch.end == nc_series_rows(series);
    }
    int64_t offset;
    if (*time < 0 || !cacheable || !nc_subtract(*time, ns, &offset) ||
        (clock == clocks->target && source->cached.unit != 1))
        return NC_CONVERTED;
    narrow(&room, *time, 0, INT64_MAX);
    source->cached.low = (int64_t)((uint64_t)ns - room.down);
    source->cached.width = room.down + room.up + 1;
    source->cached.offset = offset;
    source->cached.epoch = clocks->epoch;
    return NC_CONVERTED;
}

void nc_renew_path(nc_clocks *clocks, uint32_t clock, int64_t value) {
    int64_t ns, time;
    /* Rebuilding the routes may pass a limit, which is for a caller that knows where it is. */
    if (!clocks->routes_stale && nc_is_listed_clock(clocks, clock) &&
        nc_clocks_read(clocks, clock, value, false, &ns))
        nc_clocks_follow_path(clocks, clock, ns, &time);
}
