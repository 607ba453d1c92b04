/* What a cut does for scheduling, binder and fences, beyond carrying their events. */
#pragma once

#include "cut/plan.h"

/* Before the event takes effect. */
void nc_plan_kernel_event(nc_plan *plan, const nc_event *event, uint32_t track);

/* If the item of a counter's value also ends a slice inside another, that slice's begin, without
 * which it would end the other. Else its serial is 0. Ask of every need. */
nc_origin nc_begin_ended_by(nc_plan *plan, const nc_need *need);

/* After the last event. */
void nc_finish_kernel_plan(nc_plan *plan);

/* The rest is for kernel*.c alone. */

/* A thread's latest change to a heap, and the end of the slice that it began, if any. */
typedef struct {
    nc_origin begin, end;
    uint32_t track;
} nc_allocation;

struct nc_kernel_plan {
    /* Items that open `piece`, and wait to learn whether a real event is at its very start. */
    NC_ARRAY(nc_origin) openers;
    unsigned piece;
    nc_indexes last_on_cpu, earlier_on_cpu; /* Lists of threads, which end in NC_NONE. */
    NC_ARRAY(bool) has_moved_on;            /* By thread. */

    nc_sorter binder_sides;              /* By the serial of what was sent, */
    NC_SET(uint64_t) receipts;           /* which is here, by that of what was received. */
    nc_map settled_queues;               /* By track: the latest piece that has been told. */
    NC_TABLE(nc_allocation) allocations; /* By track. */
    nc_map allocations_by_serial;
    NC_SET(nc_origin) inner_begins; /* By the serial of their ends. */
};

NC_INLINE struct nc_kernel_plan *nc_kernel_plan_of(nc_plan *plan) {
    if (NC_UNLIKELY(!plan->kernel)) {
        plan->kernel = NC_NEW(plan->arena, struct nc_kernel_plan);
        nc_sorter_init(&plan->kernel->binder_sides, plan->arena, plan->query->stage->spill);
    }
    return plan->kernel;
}

void nc_note_binder_event(nc_plan *plan, const nc_event *event, uint32_t track);
void nc_plan_binder(nc_plan *plan);

void nc_settle_queue(nc_plan *plan, const nc_event *event, uint32_t track);
void nc_note_allocation(nc_plan *plan, uint32_t track);
void nc_note_freed_buffer(nc_plan *plan, const nc_slice *slice);
void nc_note_inner_slice(nc_plan *plan, const nc_slice *slice);
void nc_plan_freed_buffers(nc_plan *plan, unsigned piece);
