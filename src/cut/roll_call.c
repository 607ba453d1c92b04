/* Tells a piece who is who, since the events that said so may lie anywhere.
 *
 * Everybody alive at its start is listed at the time of their first mention, with the names that
 * they end up with. Those who change after its end are listed again. The SDK's descriptors are all
 * kept, so what they say needs no repeating. */
#include "cut/plan.h"
#include "payloads.pb.h"

enum { FULL_TREE = 32 * 1024, TASK_SLEEPING = 4 };

/* A process tree that is being put together in the plan's scratch buffer. */
typedef struct {
    nc_plan *plan;
    const nc_tasks *final;
    unsigned piece;
    bool is_open;
    uint32_t machine;
    int64_t time;
    nc_nest nest;
    nc_roll_taker *take; /* NULL if its packets go into the plan. */
    void *context;
} roll;

static roll new_roll(nc_plan *plan, unsigned piece) {
    return (roll){.plan = plan, .final = plan->model.final, .piece = piece};
}

static void finish(roll *call) {
    if (!call->is_open)
        return;
    nc_close(&call->plan->scratch, call->nest);
    call->is_open = false;
    nc_origin origin = {.time = call->time, .serial = nc_first_serial(call->plan, call->machine)};
    if (call->take)
        call->take(call->context, call->piece, call->time);
    else
        nc_add_at_its_time(call->plan, origin, call->piece, NC_ADD_PACKET,
                           nc_buffer_bytes(&call->plan->scratch));
}

static nc_buffer *begin(roll *call, uint32_t field, uint32_t machine, int64_t time) {
    finish(call);
    nc_buffer *out = nc_buffer_emptied(&call->plan->scratch);
    call->is_open = true;
    call->machine = machine;
    call->time = time;
    call->nest = nc_open(out, field, 0);
    return out;
}

static nc_buffer *tree_at(roll *call, uint32_t machine, int64_t time) {
    nc_buffer *out = &call->plan->scratch;
    bool fits = call->is_open && call->machine == machine && call->time == time &&
                nc_buffer_bytes(out).size < FULL_TREE;
    return fits ? out : begin(call, TracePacket_process_tree_tag, machine, time);
}

/* This also names the process of a main thread, and needs no parent as a tree's entry does. */
static void rename_task(roll *call, const nc_task *task, int64_t time) {
    nc_buffer *out =
        begin(call, TracePacket_generic_kernel_task_rename_event_tag, task->machine, time);
    nc_put_number(out, GenericRename_tid_tag, (uint64_t)task->id);
    nc_put_bytes(out, GenericRename_comm_tag, nc_text_of(call->final->catalog, task->name));
    finish(call);
}

/* Just after its birth, and whatever ended the task that had its id before. */
static int64_t first_moment_of(const nc_task *task) {
    return nc_add_saturating(task->since, 1);
}

static bool can_be_listed(const nc_task *task) {
    return task->id > 0 && task->id <= INT32_MAX;
}

static void put_thread(roll *call, const nc_task *thread, int64_t pid, int64_t time) {
    nc_buffer *out = tree_at(call, thread->machine, time);
    nc_nest entry = nc_open(out, ProcessTree_threads_tag, 0);
    nc_put_number(out, TreeThread_tid_tag, (uint64_t)thread->id);
    nc_put_number(out, TreeThread_tgid_tag, (uint64_t)pid);
    if (thread->name && thread->authority <= NC_THREAD_NAMED_BY_LIST)
        nc_put_bytes(out, TreeThread_name_tag, nc_text_of(call->final->catalog, thread->name));
    NC_EACH_FIELD (field, nc_blob_bytes(&thread->listing))
        if (field.number == TreeThread_nstid_tag)
            nc_put(out, nc_whole(&field));
    nc_close(out, entry);
}

static void list_process(roll *call, uint32_t index, int64_t time) {
    const nc_task *process = &call->final->processes.at[index].task;
    if (process->listing.count > 0)
        nc_put_bytes(tree_at(call, process->machine, time), ProcessTree_processes_tag,
                     nc_blob_bytes(&process->listing));
    if (process->authority != NC_PROCESS_NAMED_BY_SYSTEM || process->name == process->listed_name ||
        !can_be_listed(process))
        return;
    uint32_t main_thread = nc_thread_at(call->final, process->machine, process->id, process->since);
    put_thread(call, &call->final->threads.at[main_thread].task, process->id, time);
    rename_task(call, process, time);
}

/* `process` may be NC_NONE. */
static void list_thread(roll *call, uint32_t index, uint32_t process, int64_t time) {
    const nc_task *thread = &call->final->threads.at[index].task;
    bool is_described =
        thread->descriptor != NC_NONE || thread->authority > NC_THREAD_NAMED_BY_LIST;
    bool has_name = thread->name && thread->authority <= NC_THREAD_NAMED_BY_LIST;
    if (!can_be_listed(thread) || (is_described && !has_name && thread->listing.count == 0))
        return;
    const nc_task *owner = process == NC_NONE ? NULL : &call->final->processes.at[process].task;
    bool is_implied = owner && owner->id == thread->id &&
                      (owner->listing.count > 0 || owner->descriptor != NC_NONE);
    if (owner && (has_name || !is_implied))
        put_thread(call, thread, owner->id, NC_MAX(time, first_moment_of(owner)));
    else if (!owner && has_name)
        rename_task(call, thread, time);
}

static bool lives(const nc_process *process) {
    return !process->task.has_ended && !process->is_displaced;
}

void nc_call_roll_at_start(nc_plan *plan, unsigned piece) {
    const nc_tasks *now = &plan->model.tasks;
    roll call = new_roll(plan, piece);
    for (uint32_t index = 0; index < now->processes.count; index++)
        if (lives(&now->processes.at[index]))
            list_process(&call, index, first_moment_of(&now->processes.at[index].task));
    for (uint32_t index = 0; index < now->threads.count; index++)
        if (nc_holds_its_id(now, index))
            list_thread(&call, index, now->threads.at[index].process,
                        first_moment_of(&now->threads.at[index].task));
    finish(&call);
}

static void list_as_it_ends(roll *call, uint32_t index, int64_t end_of_piece) {
    const nc_thread *thread = &call->final->threads.at[index];
    const nc_task *process =
        thread->process == NC_NONE ? NULL : &call->final->processes.at[thread->process].task;
    if (process && process->since >= end_of_piece) {
        /* In the piece, its id still means an earlier one. */
        if (process->older != NC_NONE)
            return;
        list_process(call, thread->process, process->since);
    }
    list_thread(call, index, thread->process, NC_MAX(thread->task.changed_at, thread->task.since));
}

void nc_call_roll_at_end(nc_plan *plan, unsigned piece) {
    const nc_tasks *now = &plan->model.tasks, *final = plan->model.final;
    const int64_t end = plan->window->bounds[piece + 1];
    roll call = new_roll(plan, piece);
    for (uint32_t index = 0; index < now->processes.count; index++)
        if (lives(&now->processes.at[index]) && final->processes.at[index].task.changed_at >= end)
            list_process(&call, index, final->processes.at[index].task.changed_at);
    for (uint32_t index = 0; index < now->threads.count; index++) {
        if (nc_holds_its_id(now, index) && final->threads.at[index].task.changed_at >= end)
            list_as_it_ends(&call, index, end);
    }
    finish(&call);
}

void nc_call_latecomer(nc_plan *plan, const nc_item *item, unsigned piece, nc_roll_taker *take,
                       void *context) {
    const nc_tasks *final = plan->model.final;
    const int64_t end = plan->window->bounds[piece + 1];
    uint32_t index = nc_thread_at(final, item->row.machine, item->row.ids.tid, item->time);
    if (index == NC_NONE || final->threads.at[index].task.since < end ||
        nc_map_find(&plan->introduced, index, piece) != NC_NONE)
        return;
    nc_map_put(plan->arena, &plan->introduced, index, piece, 0);
    roll call = new_roll(plan, piece);
    call.take = take;
    call.context = context;
    list_as_it_ends(&call, index, end);
    finish(&call);
}

/* With a window, its entry may lie outside. */
static bool is_listed_anyway(const nc_plan *plan, const nc_thread *thread) {
    const nc_task *process =
        thread->process == NC_NONE ? NULL : &plan->model.final->processes.at[thread->process].task;
    bool is_listed = thread->task.listing.count > 0
                         ? thread->task.name == thread->task.listed_name
                         : process && process->id == thread->task.id &&
                               process->listing.count > 0 && !thread->task.name;
    return is_listed && !nc_has_window(plan->query->stage->options);
}

void nc_call_roll_of_selection(nc_plan *plan) {
    const nc_tasks *final = plan->model.final;
    uint32_t lists = nc_pool_find(&final->catalog->sources, NC_LITERAL("process_tree"));
    if (!plan->query->selection || (lists && nc_drops_source(plan->query->selection, lists)))
        return;
    for (uint32_t index = 0; index < final->threads.count; index++) {
        const nc_thread *thread = &final->threads.at[index];
        int64_t time = NC_MAX(first_moment_of(&thread->task), thread->task.changed_at);
        int piece = nc_piece_at(plan->window, thread->task.changed_at);
        bool is_gone = time >= thread->task.ended_at ||
                       (thread->process != NC_NONE &&
                        time >= final->processes.at[thread->process].task.ended_at);
        if (!nc_is_piece(plan->window, piece) || is_gone || is_listed_anyway(plan, thread))
            continue;
        roll call = new_roll(plan, (unsigned)piece);
        list_thread(&call, index, thread->process, time);
        finish(&call);
    }
}

/* A birth also makes its thread runnable, and what ended that is not carried. The start says again
 * what the thread is doing, unless it is asleep. */
static void put_to_sleep(roll *call, const nc_task *displaced) {
    nc_plan *plan = call->plan;
    const int64_t time = displaced->ended_at + 1;
    if (time == plan->window->bounds[call->piece] ||
        nc_map_find(&plan->births, displaced->ended_by, call->piece) != NC_NONE)
        return;
    nc_map_put(plan->arena, &plan->births, displaced->ended_by, call->piece, 0);
    nc_buffer *out =
        begin(call, TracePacket_generic_kernel_task_state_event_tag, displaced->machine, time);
    nc_put_number(out, GenericKernelTaskStateEvent_tid_tag, (uint64_t)displaced->id);
    nc_put_number(out, GenericKernelTaskStateEvent_state_tag, TASK_SLEEPING);
    finish(call);
}

/* That is its exit, or the birth that took its id. */
static void carry_end(roll *call, const nc_task *task) {
    if (task->ended_at >= call->plan->window->bounds[call->piece] || !task->ended_by)
        return;
    nc_add_at_its_time(call->plan, (nc_origin){.time = task->ended_at, .serial = task->ended_by},
                       call->piece, NC_CARRY, NC_NO_BYTES);
    if (!task->has_ended)
        put_to_sleep(call, task);
}

bool nc_introduce_thread(nc_plan *plan, uint32_t index, unsigned piece) {
    const nc_tasks *final = plan->model.final;
    const nc_thread *thread = &final->threads.at[index];
    const nc_task *task = &thread->task;
    const nc_task *process =
        thread->process == NC_NONE ? NULL : &final->processes.at[thread->process].task;
    const int64_t start = plan->window->bounds[piece], last = plan->window->bounds[piece + 1] - 1;
    bool is_process_gone = process && process->ended_at < start;
    if (task->ended_at >= start && !is_process_gone)
        return false;
    bool is_outdated = nc_thread_at(final, task->machine, task->id, last) != index ||
                       (is_process_gone &&
                        nc_process_at(final, task->machine, process->id, last) != thread->process);
    if (nc_map_find(&plan->introduced, index, piece) != NC_NONE)
        return is_outdated;
    nc_map_put(plan->arena, &plan->introduced, index, piece, 0);

    /* The caller may be using the scratch buffer. */
    nc_buffer callers = plan->scratch;
    plan->scratch.start = callers.at;
    roll call = new_roll(plan, piece);
    if (is_process_gone)
        list_process(&call, thread->process, first_moment_of(process));
    list_thread(&call, index, thread->process, first_moment_of(task));
    finish(&call);
    if (is_outdated)
        carry_end(&call, task);
    if (is_outdated && process)
        carry_end(&call, process);
    plan->scratch = callers;
    return is_outdated;
}
