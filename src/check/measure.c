/* What the snapshots say of each clock: its drift, and where it jumps. */
#include "check/diagnosis.h"

/* Smaller changes are the time between two readings, or NTP at work. */
#define SMALLEST_JUMP (50 * NC_MILLISECOND)
enum { SLEW_DIVISOR = 1000 };

static bool find_column(const nc_clocks *clocks, const nc_series *series, uint32_t clock,
                        uint32_t *column) {
    for (*column = 0; *column < series->width; ++*column)
        if (nc_series_member(clocks, series, *column) == clock)
            return true;
    return false;
}

/* The series with most snapshots that lists both clocks. */
static bool link_between(const nc_clocks *clocks, uint32_t from, uint32_t to, nc_link *link) {
    link->series = NULL;
    if (from == NC_NONE || to == NC_NONE || from == to)
        return false;
    for (uint32_t at = clocks->clocks.at[from].first_membership; at != NC_NONE;
         at = clocks->members.at[at].next_of_clock) {
        const nc_series *series = &clocks->series.at[clocks->members.at[at].series];
        uint32_t column;
        if (!series->assumed && find_column(clocks, series, to, &column) &&
            (!link->series || nc_series_rows(series) >= nc_series_rows(link->series)))
            *link = (nc_link){series, at - series->first_member, column};
    }
    return link->series != NULL;
}

bool nc_link_of(nc_clocks *clocks, uint32_t clock, nc_link *link) {
    unsigned distance = nc_clocks_distance(clocks, clock);
    if (distance == 0 || distance == NC_UNREACHABLE)
        return link_between(clocks, clock, clocks->target, link);
    const nc_clock *from = &clocks->clocks.at[clock];
    *link = (nc_link){&clocks->series.at[from->link], from->from_column, from->to_column};
    return true;
}

int64_t nc_time_of_row(nc_timeline *timeline, nc_link link, uint32_t row) {
    nc_clocks *clocks = &timeline->links.clocks;
    uint32_t column = link.to;
    if (!find_column(clocks, link.series, clocks->target, &column))
        column = link.to;
    int64_t time = nc_series_reading(link.series, row, column);
    nc_clocks_convert(clocks, nc_series_member(clocks, link.series, column), time, &time);
    return nc_add_saturating(time, timeline->options->shift_ns);
}

bool nc_wall_time(nc_timeline *timeline, int64_t time, int64_t *wall) {
    nc_clocks *clocks = &timeline->links.clocks;
    nc_link link;
    *wall = time;
    if (nc_output_clock(timeline) == NC_REALTIME)
        return true;
    if (!nc_link_of(clocks, nc_clocks_find(clocks, nc_clock_on(NC_HOST, 0, NC_REALTIME)), &link))
        return false;
    uint32_t row = 0;
    while (row + 1 < nc_series_rows(link.series) && nc_time_of_row(timeline, link, row + 1) <= time)
        row++;
    *wall = nc_add_saturating(nc_series_reading(link.series, row, link.from),
                              nc_subtract_saturating(time, nc_time_of_row(timeline, link, row)));
    return *wall >= 0;
}

/* From one snapshot to the next. */
typedef struct {
    uint32_t row, restart;
    int64_t elapsed, gained;
} interval;

static int64_t advance_of(nc_link link, uint32_t row, uint32_t column) {
    return nc_subtract_saturating(nc_series_reading(link.series, row, column),
                                  nc_series_reading(link.series, row - 1, column));
}

static bool next_interval(nc_link link, interval *step) {
    for (step->row++; step->restart < link.series->restarts.count &&
                      link.series->restarts.at[step->restart].first_row == step->row;
         step->row++)
        step->restart++;
    if (step->row >= nc_series_rows(link.series))
        return false;
    step->elapsed = advance_of(link, step->row, link.to);
    step->gained = nc_subtract_saturating(advance_of(link, step->row, link.from), step->elapsed);
    return true;
}

static bool is_jump(interval step, bool may_slew) {
    int64_t least = NC_MAX(SMALLEST_JUMP, may_slew ? step.elapsed / SLEW_DIVISOR : 0);
    return step.gained >= least || step.gained <= -least;
}

static void measure_drift(nc_clocks *clocks, nc_clock_facts *facts) {
    nc_link link;
    double elapsed = 0, gained = 0;
    if (!nc_link_of(clocks, facts->busiest, &link))
        return;
    for (interval step = {0}; next_interval(link, &step);) {
        if (is_jump(step, true) || step.elapsed < 0)
            continue;
        elapsed += (double)step.elapsed;
        gained += (double)step.gained;
    }
    /* Over less time than this, the noise of reading the clocks is all that there is to see. */
    facts->has_drift = elapsed >= (double)NC_SECOND;
    facts->drift_ppb = facts->has_drift ? (int64_t)(gained / elapsed * 1e9) : 0;
}

static void find_jumps(nc_diagnosis *diagnosis, uint32_t from, uint32_t to, bool are_suspends) {
    nc_timeline *timeline = diagnosis->stage->timeline;
    nc_clocks *clocks = &timeline->links.clocks;
    nc_link link;
    if (!link_between(clocks, nc_clocks_find(clocks, nc_clock_on(NC_HOST, 0, from)),
                      nc_clocks_find(clocks, nc_clock_on(NC_HOST, 0, to)), &link))
        return;
    uint64_t *count = are_suspends ? &diagnosis->suspends : &diagnosis->steps;
    for (interval step = {0}; next_interval(link, &step);) {
        bool went_back = advance_of(link, step.row, link.from) < 0;
        if (are_suspends ? !is_jump(step, false) || step.gained < 0
                         : !is_jump(step, true) && !went_back)
            continue;
        if (are_suspends)
            diagnosis->suspended_ns = nc_add_saturating(diagnosis->suspended_ns, step.gained);
        if (++*count <= NC_MOST_JUMPS / 2)
            *NC_PUSH(diagnosis->stage->tables, diagnosis->jumps) =
                (nc_jump){{nc_time_of_row(timeline, link, step.row - 1),
                           nc_time_of_row(timeline, link, step.row)},
                          step.gained,
                          are_suspends};
    }
}

static nc_clock_facts *facts_of(nc_diagnosis *diagnosis, nc_clock_key key) {
    uint32_t known = diagnosis->clocks.count;
    nc_clock_facts *facts =
        NC_ENTRY(diagnosis->stage->tables, diagnosis->clocks, key.id, key.machine);
    if (diagnosis->clocks.count > known)
        *facts = (nc_clock_facts){.key = key, .busiest = NC_NONE};
    return facts;
}

void nc_measure_clocks(nc_diagnosis *diagnosis) {
    nc_clocks *clocks = &diagnosis->stage->timeline->links.clocks;
    facts_of(diagnosis, clocks->clocks.at[clocks->target].key);
    for (uint32_t index = 0; index < clocks->clocks.count; index++) {
        const nc_clock *clock = &clocks->clocks.at[index];
        uint64_t packets =
            index < diagnosis->clock_packets.count ? diagnosis->clock_packets.at[index] : 0;
        if (!clock->defined && packets == 0 && index != clocks->target)
            continue;
        nc_clock_facts *facts = facts_of(diagnosis, clock->key);
        if (facts->copies++ == 0 || packets > facts->busiest_packets) {
            facts->busiest = index;
            facts->busiest_packets = packets;
        }
        facts->packets += packets;
        for (uint32_t at = clock->first_membership; at != NC_NONE;
             at = clocks->members.at[at].next_of_clock) {
            const nc_series *series = &clocks->series.at[clocks->members.at[at].series];
            facts->snapshots += series->assumed ? 0 : nc_series_rows(series);
        }
    }
    NC_EACH (pathless, diagnosis->pathless) {
        nc_clock_facts *facts = facts_of(diagnosis, pathless->clock);
        facts->packets = NC_MAX(facts->packets, pathless->packets.count);
    }
    for (uint32_t i = 0; i < NC_MIN(diagnosis->clocks.count, NC_MOST_CLOCKS_SHOWN); i++)
        measure_drift(clocks, &diagnosis->clocks.at[i]);

    uint32_t boot = nc_clocks_find(clocks, nc_clock_on(NC_HOST, 0, NC_BOOTTIME));
    bool has_boot = boot != NC_NONE && clocks->clocks.at[boot].defined;
    find_jumps(diagnosis, NC_BOOTTIME, NC_MONOTONIC, true);
    find_jumps(diagnosis, NC_REALTIME, has_boot ? NC_BOOTTIME : NC_MONOTONIC, false);
}
