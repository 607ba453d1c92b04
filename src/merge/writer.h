/* Writes the members one after another. Each goes through the plain filter, which puts its times on
 * the timeline, and what comes out of that is given its machine and its ids. */
#pragma once

#include "merge/plan.h"
#include "merge/relabel.h"

/* The latest snapshot of some set of clocks, on a machine that is shared. */
typedef struct {
    int64_t reading;
    const nc_member *writer;
} nc_latest_snapshot;

typedef struct {
    nc_consumer consumer;
    const nc_merge_plan *plan;
    nc_output output;
    uint32_t machines; /* How many the inputs have had besides their hosts. */

    /* Of the machine. */
    uint32_t turn;           /* How many of its members have been written. */
    bool has_ftrace_started; /* In one of those. */
    nc_relabeller relabeller;
    nc_map series;
    NC_ARRAY(nc_latest_snapshot) latest_snapshots;

    /* Of the member. */
    const nc_member *member;
    nc_stage *stage;
    nc_consumer *filter;
    const nc_run *run; /* If the filter's output is of that alone. */
    bool has_begun, has_machine_ids /* So far. */;
    struct nc_guests *guests;
    nc_snapshot snapshot;
} nc_merge_writer;

void nc_merge_writer_init(nc_merge_writer *self, const nc_merge_plan *plan, nc_arena *arena,
                          const normclock_options *options);

/* For the job that reads the next member in the plan's order. */
nc_consumer *nc_write_member(nc_merge_writer *self, const nc_member *member, nc_stage *stage);
