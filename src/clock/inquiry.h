/* What the converter can say of its clocks and their snapshots, for a diagnosis. */
#pragma once

#include "clock/clocks.h"

typedef struct {
    nc_clock_key key;
    int64_t unit;
    bool is_listed; /* By some snapshot. */
    bool is_delta, steps_back;
    unsigned distance; /* From the target, or NC_UNREACHABLE. */
    uint32_t next;     /* The next clock on its path; NC_NONE if there is none. */
} nc_clock_profile;

/* Clocks have the indexes below this. */
uint32_t nc_clock_count(const nc_clocks *clocks);

/* NC_NONE has the profile of a clock that nothing has mentioned. */
nc_clock_profile nc_profile_of(nc_clocks *clocks, uint32_t clock);

/* How many snapshots list a clock, and the least and greatest of their readings of it. */
typedef struct {
    uint64_t count;
    nc_span span;
} nc_listings;

nc_listings nc_listings_of(const nc_clocks *clocks, uint32_t clock);

/* The clock nearest to the target that a snapshot lists beside this one, or NC_NONE. */
uint32_t nc_nearest_neighbour(nc_clocks *clocks, uint32_t clock);

/* The snapshots of one series, as readings of two of its clocks. It holds until the next snapshot.
 * Its other members are private. */
typedef struct {
    uint32_t count; /* 0 if there is no such series. */
    const nc_series *series;
    uint32_t from, to;
} nc_link;

/* The series with most snapshots that lists both clocks. */
nc_link nc_link_between(const nc_clocks *clocks, uint32_t from, uint32_t to);

/* The first of the clock's path. One that has stepped back has no path, but may have a link. */
nc_link nc_link_of(nc_clocks *clocks, uint32_t clock);

/* The first clock's reading in one of the link's snapshots. */
int64_t nc_link_reading(nc_link link, uint32_t snapshot);

/* All the readings of one of its snapshots, and how many. 0 unless every clock in it is in plain
 * nanoseconds and belongs to no sequence. The second clock's is at `link.to`. */
size_t nc_read_link(const nc_clocks *clocks, nc_link link, uint32_t snapshot, nc_reading *readings);

/* The same for all links through one series, and small. */
uint32_t nc_number_of_link(const nc_clocks *clocks, nc_link link);

/* When a snapshot was taken, on the target. */
int64_t nc_link_time(nc_clocks *clocks, nc_link link, uint32_t snapshot);

/* From one snapshot of a link to the next. All zeros is before the first. */
typedef struct {
    uint32_t snapshot; /* The later. */
    uint32_t restart;
    int64_t advanced, elapsed; /* On the first clock, and on the second. */
} nc_interval;

/* False after the last. There is no interval where the series begins afresh. */
bool nc_next_interval(nc_link link, nc_interval *interval);
