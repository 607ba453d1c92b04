#include "cut/lanes.h"

#include "base/sort.h"

enum { FEW_EDGES = 2048, DEEPEST_SEARCH = 4096 };

/* A CPU's ftrace may arrive a whole drain period after another's. */
#define LEAST_MARGIN (10 * NC_SECOND)

void nc_lanes_init(nc_lanes *lanes, nc_cut_plan *plan, nc_arena *arena) {
    const nc_window *window = &plan->window;
    bool has_end = window->bounds[window->pieces] != INT64_MAX;
    *lanes = (nc_lanes){
        .plan = plan, .arena = arena, .horizon = window->bounds[window->pieces - !has_end]};
}

uint32_t nc_lane_index(nc_lanes *lanes, const nc_lateness *known, uint64_t id, uint32_t scope,
                       nc_lane_order order, bool is_ftrace) {
    nc_lane *lane = NC_ENTRY(lanes->arena, lanes->all, id, scope);
    uint32_t index = lanes->all.latest;
    if (lane->pairs_at == 0)
        *lane = (nc_lane){.pairs_at = FEW_EDGES,
                          .order = order,
                          .is_ftrace = is_ftrace,
                          .knows_lateness = index < known->count,
                          .lateness = index < known->count ? known->at[index] : 0};
    return index;
}

NC_INLINE uint64_t serial_of(nc_edge edge) {
    return edge.bits >> (NC_EDGE_NAME_BITS + 1);
}

NC_INLINE uint32_t name_of(nc_edge edge) {
    return (uint32_t)(edge.bits >> 1) & ((1U << NC_EDGE_NAME_BITS) - 1);
}

NC_INLINE void end_orphans(nc_lane *lane, int64_t time) {
    if (NC_LIKELY(!lane->orphans_plus_one) || time <= lane->orphaned_at)
        return;
    lane->open.count = NC_MIN(lane->open.count, lane->orphans_plus_one - 1);
    lane->orphans_plus_one = 0;
}

/* Records what is open at the lane's next bound. `next` are the edges from that bound on. */
static void cross_bound(nc_lanes *lanes, nc_lane *lane, const nc_edge *next, const nc_edge *end) {
    nc_cut_plan *plan = lanes->plan;
    unsigned bound = lane->next_bound++;
    int64_t time = plan->window.bounds[bound];
    unsigned role =
        (bound < plan->window.pieces ? NC_CARRY_OPENS : 0U) | (bound > 0 ? NC_CARRY_CLOSES : 0U);
    /* The trace processor ends orphans only at their track's next event, so the piece needs one. */
    if (lane->orphans_plus_one && lane->orphans_plus_one <= lane->open.count && bound > 0 &&
        time != INT64_MAX && lane->orphaned_at >= plan->window.bounds[bound - 1]) {
        nc_begin_carry_group(plan);
        nc_add_carry(plan, serial_of(lane->open.at[lane->open.count - 1]), bound, NC_CARRY_CLOSES);
    }
    end_orphans(lane, time);
    if (lane->open.count == 0 || time == INT64_MAX)
        return;
    uint64_t last_to_arrive = 0;
    nc_begin_carry_group(plan);
    NC_EACH (edge, lane->open) {
        nc_add_carry(plan, serial_of(*edge), bound, role);
        last_to_arrive = NC_MAX(last_to_arrive, serial_of(*edge));
    }
    /* Ties go by the order of the stream, and in ftrace by CPU. */
    for (; role & NC_CARRY_OPENS && next < end && next->time == time; next++)
        if (lane->is_ftrace || serial_of(*next) < last_to_arrive)
            nc_add_carry(plan, serial_of(*next), bound, NC_CARRY_MOVED);
}

/* NC_NONE if no open slice goes with the edge. */
static uint32_t partner_of(const nc_lane *lane, nc_edge edge) {
    uint32_t count = lane->open.count, lowest = count - NC_MIN(count, DEEPEST_SEARCH);
    if (lane->order == NC_LANE_QUEUE)
        return count > 0 && name_of(edge) >= name_of(lane->open.at[lowest]) ? lowest : NC_NONE;
    for (uint32_t at = count; at-- > lowest;)
        if (name_of(lane->open.at[at]) == name_of(edge) || name_of(lane->open.at[at]) == 0)
            return at;
    return NC_NONE;
}

static void pair_by_name(nc_lanes *lanes, nc_lane *lane, nc_edge edge) {
    uint32_t at = partner_of(lane, edge);
    if (edge.bits & 1) {
        if (at == NC_NONE || lane->order != NC_LANE_SET)
            *NC_PUSH(lanes->arena, lane->open) = edge;
        return;
    }
    if (at == NC_NONE)
        return;
    memmove(&lane->open.at[at], &lane->open.at[at + 1], (--lane->open.count - at) * sizeof edge);
    if (lane->order == NC_LANE_STACK && at < lane->open.count) {
        lane->orphans_plus_one = at + 1;
        lane->orphaned_at = edge.time;
    }
}

static void pair_up(nc_lanes *lanes, nc_lane *lane, const nc_edge *edge, const nc_edge *end) {
    const nc_window *window = &lanes->plan->window;
    while (edge < end && lane->is_ftrace && edge->time < lanes->ftrace_floor)
        edge++;
    for (; edge < end; edge++) {
        while (NC_UNLIKELY(lane->next_bound <= window->pieces &&
                           edge->time >= window->bounds[lane->next_bound]))
            cross_bound(lanes, lane, edge, end);
        bool is_begin = edge->bits & 1;
        end_orphans(lane, edge->time);
        if (NC_UNLIKELY((!is_begin & (name_of(*edge) != 0)) | (lane->order != NC_LANE_STACK))) {
            pair_by_name(lanes, lane, *edge);
            continue;
        }
        /* Begins and ends come in no pattern that a branch could learn. */
        uint32_t depth = lane->open.count;
        /* NOLINTNEXTLINE(clang-analyzer-core.NullDereference): an array with room has memory. */
        *NC_PUSH(lanes->arena, lane->open) = *edge;
        lane->open.count = depth + 2 * is_begin - (is_begin | (depth > 0));
    }
}

void nc_lane_pair_old(nc_lanes *lanes, nc_lane *lane) {
    int64_t margin = lane->lateness;
    if (!lane->knows_lateness && (margin > 0 || lane->is_ftrace))
        margin = NC_MAX(nc_add_saturating(margin, margin), LEAST_MARGIN);
    int64_t safe_until = lane->latest - margin;
    uint32_t old = 0;
    NC_EACH (edge, lane->kept)
        old += edge->time < safe_until;
    if (old >= lane->kept.count / 2) {
        NC_SORT(lanes->arena, lane->kept);
        /* Keep some back in any case, for the first edge out of order, and never split a tie. */
        old = NC_MIN(old, lane->kept.count - FEW_EDGES / 8);
        while (old > 0 && lane->kept.at[old - 1].time == lane->kept.at[old].time)
            old--;
        pair_up(lanes, lane, lane->kept.at, lane->kept.at + old);
        if (old > 0)
            lane->paired_until = lane->kept.at[old - 1].time;
        lane->kept.count -= old;
        memmove(lane->kept.at, lane->kept.at + old, lane->kept.count * sizeof(nc_edge));
    }
    lane->pairs_at = NC_MAX(2 * lane->kept.count, FEW_EDGES);
}

bool nc_lanes_finish(nc_lanes *lanes, nc_lateness *known) {
    /* Twice is enough, unless the input changed between the readings. */
    if (lanes->was_too_late && known->count == 0) {
        NC_EACH (lane, lanes->all)
            *NC_PUSH(lanes->plan->arena, *known) = lane->lateness;
        return false;
    }
    NC_EACH (lane, lanes->all) {
        NC_SORT(lanes->arena, lane->kept);
        if (lane->kept.count > 0)
            pair_up(lanes, lane, lane->kept.at, lane->kept.at + lane->kept.count);
        NC_FREE(lanes->arena, lane->kept);
        while (lane->open.count > 0 && lane->next_bound <= lanes->plan->window.pieces)
            cross_bound(lanes, lane, NULL, NULL);
    }
    return true;
}
