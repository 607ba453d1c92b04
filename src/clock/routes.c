#include "clock/routes.h"

static bool comes_before(nc_clock_key a, nc_clock_key b) {
    if (a.id != b.id)
        return a.id < b.id;
    return a.sequence != b.sequence ? a.sequence < b.sequence : a.machine < b.machine;
}

/* No known way keeps paths in a changing graph in linear time, so the work is rationed. */
static void charge(nc_clocks *clocks, uint64_t steps) {
    clocks->work += steps;
    if (clocks->work > clocks->work_allowed)
        nc_fail_limit(clocks->arena->faults, clocks->work_allowed,
                      "steps spent on paths between clocks, which keep changing");
}

void nc_clocks_invalidate(nc_clocks *clocks) {
    if (++clocks->epoch == 0)
        NC_EACH (clock, clocks->clocks)
            clock->cached.width = 0;
}

static bool is_better_link(const nc_clocks *clocks, const nc_clock *clock, uint32_t next,
                           uint32_t link) {
    const nc_clock *candidate = &clocks->clocks.at[next];
    if (candidate->distance + 1 != clock->distance)
        return candidate->distance + 1 < clock->distance;
    if (next != clock->next)
        return comes_before(candidate->key, clocks->clocks.at[clock->next].key);
    bool assumed = clocks->series.at[link].assumed;
    return assumed != clocks->series.at[clock->link].assumed ? !assumed : link < clock->link;
}

static bool is_nearer(const nc_clocks *clocks, const nc_series *series, const nc_clock *clock) {
    if (clock->distance >= NC_MAX_LINKS)
        return false;
    if (clock->distance != series->nearest_distance)
        return clock->distance < series->nearest_distance;
    return comes_before(clock->key, clocks->clocks.at[series->nearest].key);
}

/* Offers one member of a series to the others. Those that come nearer by it join the queue. */
static void offer(nc_clocks *clocks, uint32_t link, uint32_t column) {
    nc_series *series = &clocks->series.at[link];
    uint32_t next = nc_series_member(clocks, series, column);
    nc_clock *offered = &clocks->clocks.at[next];
    if (!is_nearer(clocks, series, offered))
        return;
    series->nearest = next;
    series->nearest_distance = offered->distance;
    charge(clocks, series->width);

    for (uint32_t from = 0; from < series->width; from++) {
        uint32_t member = nc_series_member(clocks, series, from);
        nc_clock *clock = &clocks->clocks.at[member];
        if (clock->stepped_back || !is_better_link(clocks, clock, next, link))
            continue;
        if (offered->distance + 1 < clock->distance)
            *NC_PUSH(clocks->arena, clocks->queue) = member;
        if (clock->carries)
            nc_clocks_invalidate(clocks);
        clock->cached.width = 0;
        clock->distance = (uint8_t)(offered->distance + 1);
        clock->next = next;
        clock->link = link;
        clock->from_column = (uint8_t)from;
        clock->to_column = (uint8_t)column;
        offered->carries = true;
    }
}

static void spread(nc_clocks *clocks) {
    for (uint32_t done = 0; done < clocks->queue.count; done++) {
        uint32_t at = clocks->clocks.at[clocks->queue.at[done]].first_membership;
        for (; at != NC_NONE; at = clocks->members.at[at].next_of_clock) {
            uint32_t link = clocks->members.at[at].series;
            charge(clocks, 1);
            offer(clocks, link, at - clocks->series.at[link].first_member);
        }
    }
    clocks->queue.count = 0;
}

void nc_routes_add_series(nc_clocks *clocks, uint32_t series) {
    if (clocks->routes_stale)
        return;
    const nc_series *added = &clocks->series.at[series];
    uint32_t best = 0;
    for (uint32_t column = 1; column < added->width; column++) {
        const nc_clock *a = &clocks->clocks.at[nc_series_member(clocks, added, column)];
        const nc_clock *b = &clocks->clocks.at[nc_series_member(clocks, added, best)];
        if (a->distance != b->distance ? a->distance < b->distance : comes_before(a->key, b->key))
            best = column;
    }
    offer(clocks, series, best);
    spread(clocks);
}

void nc_routes_remove_source(nc_clocks *clocks, uint32_t clock) {
    nc_clock *source = &clocks->clocks.at[clock];
    source->stepped_back = true;
    if (clock == clocks->target)
        return;
    source->distance = NC_UNREACHABLE;
    source->cached.width = 0;
    if (source->carries) {
        clocks->routes_stale = true;
        nc_clocks_invalidate(clocks);
    }
}

void nc_routes_rebuild(nc_clocks *clocks) {
    charge(clocks, (uint64_t)clocks->clocks.count + clocks->series.count);
    NC_EACH (clock, clocks->clocks) {
        clock->distance = NC_UNREACHABLE;
        clock->carries = false;
    }
    NC_EACH (series, clocks->series)
        series->nearest_distance = NC_UNREACHABLE;
    clocks->clocks.at[clocks->target].distance = 0;
    *NC_PUSH(clocks->arena, clocks->queue) = clocks->target;
    spread(clocks);
    clocks->routes_stale = false;
}

unsigned nc_clocks_distance(nc_clocks *clocks, uint32_t clock) {
    if (clock == NC_NONE)
        return NC_UNREACHABLE;
    if (clocks->routes_stale)
        nc_routes_rebuild(clocks);
    return clocks->clocks.at[clock].distance;
}

static void enqueue_neighbours(nc_clocks *clocks, const nc_clock *clock) {
    for (uint32_t at = clock->first_membership; at != NC_NONE;
         at = clocks->members.at[at].next_of_clock) {
        const nc_series *series = &clocks->series.at[clocks->members.at[at].series];
        charge(clocks, series->width);
        for (uint32_t column = 0; column < series->width; column++) {
            uint32_t member = nc_series_member(clocks, series, column);
            if (clocks->clocks.at[member].mark != clocks->mark)
                *NC_PUSH(clocks->arena, clocks->queue) = member;
            clocks->clocks.at[member].mark = clocks->mark;
        }
    }
}

unsigned nc_clocks_distance_between(nc_clocks *clocks, uint32_t from, uint32_t to) {
    if (from == NC_NONE || to == NC_NONE)
        return NC_UNREACHABLE;
    unsigned distance = 0;
    clocks->clocks.at[from].mark = ++clocks->mark;
    *NC_PUSH(clocks->arena, clocks->queue) = from;
    for (uint32_t done = 0; distance < NC_UNREACHABLE; distance++) {
        if (clocks->clocks.at[to].mark == clocks->mark)
            break;
        for (uint32_t level_end = clocks->queue.count; done < level_end; done++)
            if (!clocks->clocks.at[clocks->queue.at[done]].stepped_back)
                enqueue_neighbours(clocks, &clocks->clocks.at[clocks->queue.at[done]]);
    }
    clocks->queue.count = 0;
    return distance;
}
