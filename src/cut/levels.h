/* Finds the last value before each piece of whatever holds until its next event: a counter, or
 * the thread on a CPU. */
#pragma once

#include "cut/plan.h"

typedef struct {
    int64_t time;
    uint64_t serial;     /* 0 if there has been no value. */
    uint32_t generation; /* Whose state it needs, or NC_NONE. */
    bool is_compact;     /* The trace processor shows a compact switch only after another. */
    bool follows_another;
} nc_value;

typedef struct {
    NC_ARRAY(nc_value)
    latest; /* By piece: after the start of the one before, and not after its own. */
    bool is_ftrace;
} nc_level;

typedef struct {
    nc_cut_plan *plan;
    nc_arena *arena;
    NC_TABLE(nc_level) all;
} nc_levels;

NC_INLINE bool nc_level_matters(const nc_levels *levels, int64_t time) {
    return time <= levels->plan->window.bounds[levels->plan->window.pieces - 1];
}

uint32_t nc_level_index(nc_levels *levels, uint64_t id, uint32_t scope, bool is_ftrace);

/* Only for a time that matters. */
void nc_add_value(nc_levels *levels, uint32_t index, nc_value value);

/* Adds their carries to the plan. */
void nc_levels_finish(nc_levels *levels, int64_t ftrace_floor);
