#include "model/tasks.h"

/* An id with more holders than this is searched no further, which keeps the time linear. */
enum { MOST_HOLDERS = 64 };

bool nc_is_alive(const nc_tasks *tasks, uint32_t index) {
    const nc_thread *thread = &tasks->threads.at[index];
    if (thread->task.has_ended || thread->is_displaced)
        return false;
    const nc_process *process =
        thread->process == NC_NONE ? NULL : &tasks->processes.at[thread->process];
    return !process || !(process->task.has_ended || process->is_displaced);
}

uint32_t nc_live_thread(const nc_tasks *tasks, uint32_t machine, nc_ids ids) {
    uint32_t index = nc_map_find(&tasks->newest_threads, (uint64_t)ids.tid, machine);
    for (int tried = 0; index != NC_NONE && tried < MOST_HOLDERS; tried++) {
        const nc_thread *thread = &tasks->threads.at[index];
        if (nc_is_alive(tasks, index) && (ids.pid == NC_NO_ID || thread->process == NC_NONE ||
                                          tasks->processes.at[thread->process].task.id == ids.pid))
            return index;
        index = thread->task.older;
    }
    return NC_NONE;
}

static nc_task new_task(nc_tasks *tasks, nc_map *newest, uint32_t machine, int64_t id,
                        uint32_t index) {
    nc_task task = {.id = id,
                    .machine = machine,
                    .older = nc_map_find(newest, (uint64_t)id, machine),
                    .descriptor = NC_NONE,
                    .since = tasks->now,
                    .changed_at = tasks->now,
                    .ended_at = INT64_MAX};
    nc_map_put(tasks->arena, newest, (uint64_t)id, machine, index);
    tasks->epoch += task.older != NC_NONE;
    return task;
}

static void join(nc_tasks *tasks, uint32_t index, uint32_t process) {
    while (tasks->threads.at[index].process == NC_NONE) {
        nc_thread *thread = &tasks->threads.at[index];
        thread->process = process;
        thread->task.changed_at = tasks->now;
        index = thread->sibling;
    }
}

static uint32_t add_thread(nc_tasks *tasks, uint32_t machine, int64_t tid) {
    uint32_t index = tasks->threads.count;
    nc_thread thread = {.task = new_task(tasks, &tasks->newest_threads, machine, tid, index),
                        .process = NC_NONE,
                        .track = NC_NONE,
                        .sibling = index};
    if (tid == 0 && thread.task.older == NC_NONE)
        nc_name_task(tasks, &thread.task, nc_literal(tasks->catalog, "swapper"), NC_THREAD_IS_IDLE);
    *NC_PUSH(tasks->arena, tasks->threads) = thread;
    return index;
}

static uint32_t thread_in(nc_tasks *tasks, uint32_t process, int64_t tid) {
    const nc_task *owner = &tasks->processes.at[process].task;
    uint32_t index = nc_live_thread(tasks, owner->machine, (nc_ids){owner->id, tid});
    if (index == NC_NONE)
        index = add_thread(tasks, owner->machine, tid);
    join(tasks, index, process);
    return index;
}

static uint32_t live_process(const nc_tasks *tasks, uint32_t machine, int64_t pid) {
    uint32_t index = nc_map_find(&tasks->newest_processes, (uint64_t)pid, machine);
    return index == NC_NONE || tasks->processes.at[index].task.has_ended ? NC_NONE : index;
}

static uint32_t add_process(nc_tasks *tasks, uint32_t machine, int64_t pid) {
    uint32_t index = tasks->processes.count;
    nc_process process = {.task = new_task(tasks, &tasks->newest_processes, machine, pid, index)};
    *NC_PUSH(tasks->arena, tasks->processes) = process;
    thread_in(tasks, index, pid);
    return index;
}

uint32_t nc_process_of(nc_tasks *tasks, uint32_t machine, int64_t pid) {
    uint32_t index = live_process(tasks, machine, pid);
    return index != NC_NONE ? index : add_process(tasks, machine, pid);
}

uint32_t nc_thread_of(nc_tasks *tasks, uint32_t machine, nc_ids ids) {
    if (ids.tid == 0 && ids.pid == NC_NO_ID)
        nc_process_of(tasks, machine, 0);
    if (ids.pid != NC_NO_ID)
        return thread_in(tasks, nc_process_of(tasks, machine, ids.pid), ids.tid);
    uint32_t index = nc_live_thread(tasks, machine, ids);
    return index != NC_NONE ? index : add_thread(tasks, machine, ids.tid);
}

static void retire(nc_tasks *tasks, nc_task *task) {
    task->ended_at = tasks->now;
    task->ended_by = tasks->serial;
    tasks->epoch++;
}

uint32_t nc_start_thread(nc_tasks *tasks, uint32_t machine, int64_t tid) {
    uint32_t old = nc_live_thread(tasks, machine, (nc_ids){NC_NO_ID, tid});
    if (old != NC_NONE)
        retire(tasks, &tasks->threads.at[old].task);
    return add_thread(tasks, machine, tid);
}

uint32_t nc_start_process(nc_tasks *tasks, uint32_t machine, int64_t pid) {
    uint32_t old = live_process(tasks, machine, pid);
    if (old != NC_NONE) {
        tasks->processes.at[old].is_displaced = true;
        retire(tasks, &tasks->processes.at[old].task);
    }
    while ((old = nc_live_thread(tasks, machine, (nc_ids){NC_NO_ID, pid})) != NC_NONE) {
        tasks->threads.at[old].is_displaced = true;
        retire(tasks, &tasks->threads.at[old].task);
    }
    return add_process(tasks, machine, pid);
}

void nc_end_thread(nc_tasks *tasks, uint32_t index) {
    nc_thread *thread = &tasks->threads.at[index];
    nc_task *process =
        thread->process == NC_NONE ? NULL : &tasks->processes.at[thread->process].task;
    thread->task.has_ended = true;
    retire(tasks, &thread->task);
    if (process && process->id == thread->task.id) {
        process->has_ended = true;
        retire(tasks, process);
    }
}

void nc_relate_threads(nc_tasks *tasks, uint32_t parent, uint32_t child) {
    nc_thread *old = &tasks->threads.at[parent], *young = &tasks->threads.at[child];
    if (old->process != NC_NONE) {
        join(tasks, child, old->process);
    } else if (parent != child) {
        young->sibling = old->sibling;
        old->sibling = child;
    }
}

void nc_name_task(nc_tasks *tasks, nc_task *task, uint32_t name, nc_authority authority) {
    if (name == NC_NO_STRING || authority < task->authority)
        return;
    if (name != task->name)
        task->changed_at = tasks->now;
    task->name = name;
    task->authority = (uint8_t)authority;
}

/* Threads and processes both begin with their nc_task. */
static uint32_t holder_at(const void *all, size_t size, uint32_t index, int64_t time) {
    for (int tried = 0; index != NC_NONE && tried < MOST_HOLDERS; tried++) {
        const nc_task *task = (const void *)((const uint8_t *)all + index * size);
        if (task->since <= time || task->older == NC_NONE)
            break;
        index = task->older;
    }
    return index;
}

uint32_t nc_thread_at(const nc_tasks *tasks, uint32_t machine, int64_t tid, int64_t time) {
    return holder_at(tasks->threads.at, sizeof(nc_thread),
                     nc_map_find(&tasks->newest_threads, (uint64_t)tid, machine), time);
}

uint32_t nc_process_at(const nc_tasks *tasks, uint32_t machine, int64_t pid, int64_t time) {
    return holder_at(tasks->processes.at, sizeof(nc_process),
                     nc_map_find(&tasks->newest_processes, (uint64_t)pid, machine), time);
}

bool nc_is_id_shared(const nc_tasks *tasks, uint32_t machine, int64_t tid) {
    uint32_t newest = nc_map_find(&tasks->newest_threads, (uint64_t)tid, machine);
    return newest != NC_NONE && tasks->threads.at[newest].task.older != NC_NONE;
}
