/* Says again, at a piece's start, what each thread is doing.
 *
 * The events that said so cannot be carried: a switch also says who left the CPU, and a compact one
 * means nothing without the one before. So each CPU gets a chain of switches at one instant,
 * through every thread that last left it runnable or blocked, to the one that is running. */
#include "cut/kernel.h"

#include "cut/restating.h"
#include "kernel.pb.h"
#include "model/scheduling.h"

enum { USUAL_PRIORITY = 120 };

/* A thread as a scheduling event gives it. */
typedef struct {
    int64_t tid, priority;
    uint32_t name, state;
} mention;

static const mention idle = {.priority = USUAL_PRIORITY};

static mention mention_of(const nc_plan *plan, uint32_t thread) {
    const struct nc_scheduler *scheduler = plan->model.scheduler;
    const nc_task *task = &plan->model.tasks.threads.at[thread].task;
    if (task->id == 0 || thread >= scheduler->threads.count)
        return idle;
    const nc_thread_state *state = &scheduler->threads.at[thread];
    return (mention){(int32_t)task->id, state->priority, task->name,
                     state->activity == NC_WOKEN ? 0 : state->state};
}

/* The fields of its name, its id and its priority follow each other. */
static void put_mention(nc_plan *plan, uint32_t name_field, mention thread) {
    nc_buffer *out = &plan->scratch;
    if (thread.name)
        nc_put_bytes(out, name_field, nc_text_of(plan->query->catalog, thread.name));
    nc_put_number(out, name_field + 1, (uint64_t)thread.tid);
    nc_put_number(out, name_field + 2, (uint64_t)thread.priority);
}

static void put_switch(nc_plan *plan, mention from, mention to) {
    nc_event_nest nest =
        nc_open_ftrace_event(&plan->scratch, from.tid, FtraceEvent_sched_switch_tag);
    put_mention(plan, SchedSwitch_prev_comm_tag, from);
    nc_put_number(&plan->scratch, SchedSwitch_prev_state_tag, from.state);
    put_mention(plan, SchedSwitch_next_comm_tag, to);
    nc_close_ftrace_event(&plan->scratch, nest);
}

static void put_waking(nc_plan *plan, uint32_t thread, const nc_cpu_state *cpu) {
    nc_event_nest nest = nc_open_ftrace_event(&plan->scratch, 0, FtraceEvent_sched_waking_tag);
    put_mention(plan, SchedWaking_comm_tag, mention_of(plan, thread));
    nc_put_number(&plan->scratch, SchedWaking_target_cpu_tag, cpu->number);
    nc_close_ftrace_event(&plan->scratch, nest);
}

static void add_opener(nc_plan *plan, nc_origin origin) {
    origin.thread = NC_NONE;
    *NC_PUSH(plan->arena, plan->kernel->openers) = origin;
}

static void carry_openers(nc_plan *plan, nc_landing landing) {
    struct nc_kernel_plan *kernel = nc_kernel_plan_of(plan);
    NC_EACH (origin, kernel->openers)
        nc_carry(plan, *origin, kernel->piece, landing);
    kernel->openers.count = 0;
}

/* Where switches are lost, a CPU may still be thought to run a thread that has moved on. */
static bool is_out_of_date(const struct nc_scheduler *scheduler, uint32_t index) {
    const nc_cpu_state *cpu = &scheduler->cpus.at[index];
    return cpu->has_stint && cpu->thread < scheduler->threads.count &&
           scheduler->threads.at[cpu->thread].since.order > cpu->since.order;
}

/* Whether a chain shows the thread as running that a later one has to correct. */
static bool must_leave(const struct nc_kernel_plan *kernel, uint32_t thread) {
    return thread < kernel->has_moved_on.count && kernel->has_moved_on.at[thread];
}

static void restate_cpu(nc_plan *plan, uint32_t index) {
    const struct nc_kernel_plan *kernel = plan->kernel;
    const struct nc_scheduler *scheduler = plan->model.scheduler;
    const nc_cpu_state *cpu = &scheduler->cpus.at[index];
    mention from = idle;
    bool is_first = true;
    nc_buffer_emptied(&plan->scratch);
    for (uint32_t thread = kernel->last_on_cpu.at[index]; thread != NC_NONE;
         thread = kernel->earlier_on_cpu.at[thread]) {
        nc_activity activity = scheduler->threads.at[thread].activity;
        if (activity == NC_WOKEN && !must_leave(kernel, thread)) {
            put_waking(plan, thread, cpu);
        } else if (thread != cpu->thread) {
            if (!is_first || activity == NC_RUNNING)
                put_switch(plan, from, mention_of(plan, thread));
            /* If the trace has lost its switch away, so does the chain. */
            from = activity == NC_RUNNING ? idle : mention_of(plan, thread);
            is_first = false;
        }
    }
    put_switch(plan, from, mention_of(plan, cpu->thread));
    nc_replace_item(plan, cpu->since, kernel->piece);
    if (is_out_of_date(scheduler, index))
        nc_carry(plan, cpu->since, kernel->piece, NC_NEAR_THE_EDGE);
    else
        add_opener(plan, cpu->since);
}

static bool is_selected(const nc_plan *plan, nc_origin origin) {
    return nc_selects_source(plan->query, origin.source);
}

static bool has_chain(const nc_plan *plan, const nc_cpu_state *cpu) {
    return cpu->has_stint && is_selected(plan, cpu->since) && cpu->since.flags & NC_FROM_FTRACE;
}

/* The birth that takes an id from another thread may have to be carried as it is. */
static bool is_needed_as_birth(const nc_plan *plan, uint32_t thread) {
    const nc_task *task = &plan->model.tasks.threads.at[thread].task;
    return task->older != NC_NONE &&
           task->since == plan->model.scheduler->threads.at[thread].since.time;
}

static void restate_thread(nc_plan *plan, uint32_t thread) {
    struct nc_kernel_plan *kernel = plan->kernel;
    const nc_thread_state *state = &plan->model.scheduler->threads.at[thread];
    const nc_cpu_state *cpu = &plan->model.scheduler->cpus.at[state->cpu];
    if (!(state->since.flags & NC_FROM_FTRACE)) {
        /* A generic kernel's event says all there is about one thread. */
        add_opener(plan, state->since);
    } else if (has_chain(plan, cpu)) {
        *NC_SLOT(plan->arena, kernel->earlier_on_cpu, thread) = kernel->last_on_cpu.at[state->cpu];
        kernel->last_on_cpu.at[state->cpu] = thread;
    } else if (state->activity == NC_WOKEN && is_needed_as_birth(plan, thread)) {
        nc_map_put(plan->arena, &plan->births, state->since.serial, kernel->piece, 0);
        nc_add_at_its_time(plan, state->since, kernel->piece, NC_CARRY, NC_NO_BYTES);
    } else if (state->activity == NC_WOKEN) {
        nc_buffer_emptied(&plan->scratch);
        put_waking(plan, thread, cpu);
        nc_replace_item(plan, state->since, kernel->piece);
        add_opener(plan, state->since);
    }
}

void nc_plan_scheduling_at_start(nc_plan *plan, unsigned piece) {
    const struct nc_scheduler *scheduler = plan->model.scheduler;
    carry_openers(plan, NC_AT_THE_EDGE);
    plan->kernel->piece = piece;
    nc_plan_freed_buffers(plan, piece);
    if (!scheduler)
        return;
    plan->kernel->last_on_cpu.count = plan->kernel->has_moved_on.count = 0;
    (void)nc_index_slot(plan->arena, &plan->kernel->last_on_cpu, scheduler->cpus.count);
    for (uint32_t index = 0; index < scheduler->cpus.count; index++)
        if (is_out_of_date(scheduler, index))
            *NC_SLOT(plan->arena, plan->kernel->has_moved_on, scheduler->cpus.at[index].thread) =
                true;
    for (uint32_t thread = 0; thread < scheduler->threads.count; thread++)
        if (is_selected(plan, scheduler->threads.at[thread].since) &&
            (must_leave(plan->kernel, thread) ||
             (scheduler->threads.at[thread].activity != NC_AT_REST &&
              nc_holds_its_id(&plan->model.tasks, thread))))
            restate_thread(plan, thread);
    for (uint32_t index = 0; index < scheduler->cpus.count; index++) {
        const nc_cpu_state *cpu = &scheduler->cpus.at[index];
        if (has_chain(plan, cpu))
            restate_cpu(plan, index);
        else if (cpu->thread != NC_NONE &&
                 is_selected(plan,
                             cpu->since)) /* The piece skips it too, or it is a generic one. */
            add_opener(plan, cpu->since);
    }
}

/* The last switch of a piece closes each CPU's slice at the edge. */
void nc_plan_stint(nc_plan *plan, const nc_stint *stint) {
    nc_pieces pieces = nc_pieces_over(plan->window, (nc_span){stint->begin.time, stint->end.time});
    for (int piece = pieces.first; piece <= pieces.last && stint->end.serial; piece++)
        if (stint->end.time >= plan->window->bounds[piece + 1] && is_selected(plan, stint->end))
            nc_carry(plan, stint->end, (unsigned)piece, NC_AT_THE_EDGE);
}

/* Of events at one instant, the trace processor keeps the order only of one CPU's plain ones. */
static bool follows_openers(const nc_plan *plan, const nc_event *event, uint32_t track) {
    const struct nc_scheduler *scheduler = plan->model.scheduler;
    const nc_track_state *own = &plan->model.tracks.at[track];
    const nc_cpu_state *cpu = NC_LOOK_UP(scheduler->cpus, event->id, own->machine);
    if (!cpu || !has_chain(plan, cpu) || (event->flags | cpu->since.flags) & NC_IS_COMPACT)
        return false;
    if (own->thread >= scheduler->threads.count)
        return true;
    const nc_thread_state *state = &scheduler->threads.at[own->thread];
    return state->activity == NC_AT_REST || &scheduler->cpus.at[state->cpu] == cpu;
}

void nc_plan_kernel_event(nc_plan *plan, const nc_event *event, uint32_t track) {
    const struct nc_kernel_plan *kernel = plan->kernel;
    if (NC_UNLIKELY(kernel && kernel->openers.count > 0)) {
        if (event->time > plan->window->bounds[kernel->piece])
            carry_openers(plan, NC_AT_THE_EDGE);
        else if (event->type >= NC_SWITCH && event->type <= NC_TASK_STATE && track != NC_NONE &&
                 !follows_openers(plan, event, track))
            carry_openers(plan, NC_BEFORE_THE_EDGE);
    }
    if (event->type == NC_BINDER_RECEIVE || event->type == NC_BINDER_LOCK)
        nc_note_binder_event(plan, event, track);
    else if (event->type == NC_QUEUE_CREATE && track != NC_NONE)
        nc_settle_queue(plan, event, track);
    else if (event->type == NC_COUNTER && event->flags & NC_IS_ALLOCATION && track != NC_NONE)
        nc_note_allocation(plan, track);
}

void nc_finish_kernel_plan(nc_plan *plan) {
    carry_openers(plan, NC_AT_THE_EDGE);
    nc_plan_binder(plan);
}
