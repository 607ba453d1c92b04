#include "clock/inquiry.h"

uint32_t nc_clock_count(const nc_clocks *clocks) {
    return clocks->clocks.count;
}

nc_clock_profile nc_profile_of(nc_clocks *clocks, uint32_t index) {
    unsigned distance = nc_clocks_distance(clocks, index);
    if (index == NC_NONE)
        return (nc_clock_profile){.unit = 1, .distance = distance, .next = NC_NONE};
    const nc_clock *clock = &clocks->clocks.at[index];
    bool has_next = distance > 0 && distance != NC_UNREACHABLE;
    return (nc_clock_profile){.key = clock->key,
                              .unit = clock->cached.unit,
                              .is_listed = clock->defined,
                              .is_delta = clock->cached.keep != 0,
                              .steps_back = clock->stepped_back,
                              .distance = distance,
                              .next = has_next ? clock->next : NC_NONE};
}

nc_listings nc_listings_of(const nc_clocks *clocks, uint32_t clock) {
    nc_listings listings = {0, NC_EMPTY_SPAN};
    for (uint32_t at = clocks->clocks.at[clock].first_membership; at != NC_NONE;
         at = clocks->members.at[at].next_of_clock) {
        const nc_series *series = &clocks->series.at[clocks->members.at[at].series];
        uint32_t rows = series->assumed ? 0 : nc_series_rows(series);
        listings.count += rows;
        for (uint32_t row = 0; row < rows; row++)
            nc_span_add(&listings.span, nc_series_reading(series, row, at - series->first_member));
    }
    return listings;
}

uint32_t nc_nearest_neighbour(nc_clocks *clocks, uint32_t clock) {
    uint32_t nearest = NC_NONE;
    for (uint32_t at = clocks->clocks.at[clock].first_membership; at != NC_NONE;
         at = clocks->members.at[at].next_of_clock) {
        const nc_series *series = &clocks->series.at[clocks->members.at[at].series];
        for (uint32_t column = 0; column < series->width; column++) {
            uint32_t member = nc_series_member(clocks, series, column);
            if (member != clock && (nearest == NC_NONE || nc_clocks_distance(clocks, member) <
                                                              nc_clocks_distance(clocks, nearest)))
                nearest = member;
        }
    }
    return nearest;
}

/* NC_NONE if the series does not list the clock. */
static uint32_t column_of(const nc_clocks *clocks, const nc_series *series, uint32_t clock) {
    for (uint32_t column = 0; column < series->width; column++)
        if (nc_series_member(clocks, series, column) == clock)
            return column;
    return NC_NONE;
}

nc_link nc_link_between(const nc_clocks *clocks, uint32_t from, uint32_t to) {
    nc_link link = {0};
    if (from == NC_NONE || to == NC_NONE || from == to)
        return link;
    for (uint32_t at = clocks->clocks.at[from].first_membership; at != NC_NONE;
         at = clocks->members.at[at].next_of_clock) {
        const nc_series *series = &clocks->series.at[clocks->members.at[at].series];
        uint32_t column = column_of(clocks, series, to);
        if (!series->assumed && column != NC_NONE && nc_series_rows(series) >= link.count)
            link = (nc_link){nc_series_rows(series), series, at - series->first_member, column};
    }
    return link;
}

nc_link nc_link_of(nc_clocks *clocks, uint32_t clock) {
    if (nc_profile_of(clocks, clock).next == NC_NONE)
        return nc_link_between(clocks, clock, clocks->target);
    const nc_clock *from = &clocks->clocks.at[clock];
    const nc_series *series = &clocks->series.at[from->link];
    return (nc_link){nc_series_rows(series), series, from->from_column, from->to_column};
}

int64_t nc_link_reading(nc_link link, uint32_t snapshot) {
    return nc_series_reading(link.series, snapshot, link.from);
}

size_t nc_read_link(const nc_clocks *clocks, nc_link link, uint32_t snapshot,
                    nc_reading *readings) {
    for (uint32_t column = 0; column < link.series->width; column++) {
        const nc_clock *clock = &clocks->clocks.at[nc_series_member(clocks, link.series, column)];
        if (link.series->assumed || clock->cached.unit != 1 || nc_is_sequence_clock(clock->key.id))
            return 0;
        readings[column] =
            nc_absolute_reading(clock->key, nc_series_reading(link.series, snapshot, column));
    }
    return link.series->width;
}

uint32_t nc_number_of_link(const nc_clocks *clocks, nc_link link) {
    return (uint32_t)(link.series - clocks->series.at);
}

int64_t nc_link_time(nc_clocks *clocks, nc_link link, uint32_t snapshot) {
    uint32_t column = column_of(clocks, link.series, clocks->target);
    if (column == NC_NONE)
        column = link.to;
    int64_t time = nc_series_reading(link.series, snapshot, column);
    nc_clocks_convert(clocks, nc_series_member(clocks, link.series, column), time, &time);
    return time;
}

static int64_t advance_of(const nc_series *series, uint32_t row, uint32_t column) {
    return nc_subtract_saturating(nc_series_reading(series, row, column),
                                  nc_series_reading(series, row - 1, column));
}

bool nc_next_interval(nc_link link, nc_interval *interval) {
    const nc_series *series = link.series;
    while (++interval->snapshot < link.count) {
        if (interval->restart < series->restarts.count &&
            series->restarts.at[interval->restart].first_row == interval->snapshot) {
            interval->restart++;
            continue;
        }
        interval->advanced = advance_of(series, interval->snapshot, link.from);
        interval->elapsed = advance_of(series, interval->snapshot, link.to);
        return true;
    }
    return false;
}
