/* Finds the slices that are open at each bound.
 *
 * Begins and ends pair up in the order of their times, which need not be the order of the stream.
 * So each lane keeps its latest edges back, and pairs only those older than any disorder that it
 * has seen. If an edge still comes too late, the survey is made again, knowing how late. */
#pragma once

#include "cut/plan.h"

typedef struct {
    int64_t time;
    uint64_t bits; /* The serial, a hash of the name or 0 for none, and 1 for a begin. */
} nc_edge;

enum { NC_EDGE_NAME_BITS = 23 };

typedef enum {
    NC_LANE_STACK, /* An end closes the latest begin that has its name, if both have one. */
    NC_LANE_SET,   /* Names are ids. A begin with one that is open already is ignored. */
    NC_LANE_QUEUE  /* Names are numbers. An end closes the oldest begin, unless that is higher. */
} nc_lane_order;

typedef struct {
    NC_ARRAY(nc_edge) kept, open;
    uint32_t orphans_plus_one; /* From here up, the open slices have lost their parent, */
    int64_t orphaned_at;       /* which ends them too as soon as time moves on. */
    nc_lane_order order;
    int64_t latest, lateness;
    int64_t paired_until;
    uint32_t pairs_at; /* Once this many are kept. */
    uint16_t next_bound;
    bool is_ftrace, knows_lateness;
} nc_lane;

typedef struct {
    nc_cut_plan *plan;
    nc_arena *arena;
    NC_TABLE(nc_lane) all;
    int64_t horizon;      /* No later edge matters. */
    int64_t ftrace_floor; /* The trace processor ignores ftrace from before this. */
    bool was_too_late;
} nc_lanes;

/* The lateness of each lane, from a survey that failed. */
typedef NC_ARRAY(int64_t) nc_lateness;

void nc_lanes_init(nc_lanes *lanes, nc_cut_plan *plan, nc_arena *arena);
uint32_t nc_lane_index(nc_lanes *lanes, const nc_lateness *known, uint64_t id, uint32_t scope,
                       nc_lane_order order, bool is_ftrace);
void nc_lane_pair_old(nc_lanes *lanes, nc_lane *lane);

NC_INLINE void nc_add_edge(nc_lanes *lanes, uint32_t index, int64_t time, uint64_t serial,
                           uint32_t name, bool is_begin) {
    if (time > lanes->horizon)
        return;
    nc_lane *lane = &lanes->all.at[index];
    if (NC_UNLIKELY(time < lane->latest)) {
        lane->lateness = NC_MAX(lane->lateness, lane->latest - time);
        lanes->was_too_late |= time < lane->paired_until;
    }
    lane->latest = NC_MAX(lane->latest, time);
    name &= (1U << NC_EDGE_NAME_BITS) - 1;
    *NC_PUSH(lanes->arena, lane->kept) =
        (nc_edge){time, (serial << NC_EDGE_NAME_BITS | name) << 1 | is_begin};
    if (NC_UNLIKELY(lane->kept.count >= lane->pairs_at))
        nc_lane_pair_old(lanes, lane);
}

/* Adds the last carries to the plan. False if the survey must be made again, with `known`. */
bool nc_lanes_finish(nc_lanes *lanes, nc_lateness *known);
