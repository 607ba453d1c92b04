/* Drivers' events that show more than they are carried for, or less unless another comes along. */
#include "cut/kernel.h"

#include "model/queues.h"

/* A fence that is only created is a slice until its timeline first emits one, so a piece that opens
 * with none outstanding has to be told that there has been one. */
void nc_settle_queue(nc_plan *plan, const nc_event *event, uint32_t track) {
    int piece = nc_piece_at(plan->window, event->time);
    nc_map *settled = &nc_kernel_plan_of(plan)->settled_queues;
    if (!nc_is_piece(plan->window, piece) || nc_map_find(settled, track, 0) == (uint32_t)piece)
        return;
    const nc_origin *last = nc_last_of_idle_queue(&plan->model, track, plan->window->bounds[piece]);
    if (!last || !nc_selects_track(plan->query, &plan->model, track, last->source))
        return;
    nc_map_put(plan->arena, settled, track, 0, (uint32_t)piece);
    nc_carry(plan, *last, (unsigned)piece, NC_AT_THE_EDGE);
    nc_plan_edit(plan, last->serial, (unsigned)piece, (nc_edit){.kind = NC_DISOWN});
}

/* Each thread's last change to a heap of buffers is carried, as any counter's value is. If that was
 * an allocation it also begins the buffer's slice, so the event that freed it has to come too. */
void nc_note_allocation(nc_plan *plan, uint32_t track) {
    struct nc_kernel_plan *kernel = nc_kernel_plan_of(plan);
    nc_allocation *latest = NC_ENTRY(plan->arena, kernel->allocations, track, 0);
    if (latest->begin.serial)
        nc_map_remove(&kernel->allocations_by_serial, latest->begin.serial, 0);
    *latest = (nc_allocation){.begin = plan->model.now, .track = track};
    nc_map_put(plan->arena, &kernel->allocations_by_serial, latest->begin.serial, 0,
               kernel->allocations.latest);
}

void nc_note_freed_buffer(nc_plan *plan, const nc_slice *slice) {
    struct nc_kernel_plan *kernel = nc_kernel_plan_of(plan);
    uint32_t index = nc_map_find(&kernel->allocations_by_serial, slice->begin.serial, 0);
    if (index != NC_NONE)
        kernel->allocations.at[index].end = slice->end;
}

void nc_plan_freed_buffers(nc_plan *plan, unsigned piece) {
    NC_EACH (latest, plan->kernel->allocations)
        if (latest->end.serial && nc_is_alive(&plan->model.tasks, latest->begin.thread) &&
            nc_selects_track(plan->query, &plan->model, latest->track, latest->begin.source))
            nc_carry(plan, latest->end, piece, NC_NEAR_THE_EDGE);
}

void nc_note_inner_slice(nc_plan *plan, const nc_slice *slice) {
    *NC_MEMBER(plan->arena, nc_kernel_plan_of(plan)->inner_begins, slice->end.serial, 0) =
        slice->begin;
}

nc_origin nc_begin_ended_by(nc_plan *plan, const nc_need *need) {
    struct nc_kernel_plan *kernel = plan->kernel;
    const nc_origin *begin =
        kernel ? NC_LOOK_UP(kernel->inner_begins, need->origin.serial, 0) : NULL;
    if (NC_LIKELY(!begin))
        return (nc_origin){0};
    /* Of the item's counters, this one is the last to be replaced. */
    if (need->origin.flags & NC_IS_ALLOCATION)
        NC_REMOVE(plan->arena, kernel->inner_begins, begin, need->origin.serial, 0);
    return *begin;
}
