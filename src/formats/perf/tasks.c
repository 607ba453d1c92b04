#include "formats/perf/tasks.h"

#include "payloads.pb.h"

typedef enum { RUNNABLE = 2, RUNNING, SLEEPING, DEAD = 7, DESTROYED } task_state;

enum { IDLE_TID = 0, PAST_LINUX_TIDS = 1 << 22 };

/* For switches that name no CPU. The trace processor allows 4,096 in all. */
enum { FIRST_STAND_IN = 1000, MOST_STAND_INS = 3000 };

static nc_buffer *begin_packet(nc_perf_tasks *tasks) {
    return nc_begin_timed_packet(tasks->profile, &tasks->profile->sequence, tasks->now);
}

static void put_state(nc_perf_tasks *tasks, uint32_t tid, uint32_t cpu, task_state state) {
    nc_buffer *out = begin_packet(tasks);
    nc_nest event = nc_open(out, TracePacket_generic_kernel_task_state_event_tag, 0);
    if (cpu != NC_NONE)
        nc_put_number(out, GenericKernelTaskStateEvent_cpu_tag, cpu);
    nc_put_number(out, GenericKernelTaskStateEvent_tid_tag, tid);
    nc_put_number(out, GenericKernelTaskStateEvent_state_tag, state);
    nc_end_payload(tasks->profile, event);
}

/* In a merge, the kernel's short name for a process must yield to any better one. A process tree's
 * would not, and a track descriptor would make a second process of the same id. */
static void put_process_name(nc_perf_tasks *tasks, uint32_t pid, nc_bytes name) {
    nc_buffer *out = begin_packet(tasks);
    nc_nest process = nc_open(out, TracePacket_process_descriptor_tag, 0);
    nc_put_number(out, ProcessDescriptor_pid_tag, pid);
    nc_put_bytes(out, ProcessDescriptor_process_name_tag, name);
    nc_end_payload(tasks->profile, process);
}

static void announce(nc_perf_tasks *tasks, nc_perf_thread *thread) {
    const nc_bytes name = nc_pool_get(&tasks->profile->names, thread->name);
    nc_buffer *out = begin_packet(tasks);
    nc_nest tree = nc_open(out, TracePacket_process_tree_tag, 0);
    nc_nest entry = nc_open(out, ProcessTree_threads_tag, 0);
    nc_put_number(out, TreeThread_tid_tag, thread->tid);
    nc_put_number(out, TreeThread_tgid_tag, thread->pid);
    if (name.size > 0)
        nc_put_bytes(out, TreeThread_name_tag, name);
    nc_close(out, entry);
    nc_end_payload(tasks->profile, tree);
    if (thread->tid == thread->pid && name.size > 0)
        put_process_name(tasks, thread->pid, name);
    thread->is_announced = true;
}

static void leave_cpu(nc_perf_tasks *tasks, nc_perf_thread *thread) {
    if (thread->cpu == NC_NONE)
        return;
    *NC_ENTRY(tasks->profile->arena, tasks->running, thread->cpu, 0) = IDLE_TID;
    if (thread->cpu - FIRST_STAND_IN < tasks->stand_ins)
        *NC_PUSH(tasks->profile->arena, tasks->free_stand_ins) = thread->cpu;
    thread->cpu = NC_NONE;
}

static void forget(nc_perf_tasks *tasks, nc_perf_thread *thread) {
    nc_arena *arena = tasks->profile->arena;
    nc_perf_process *process = NC_MEMBER(arena, tasks->processes, thread->pid, 0);
    leave_cpu(tasks, thread);
    if (--process->thread_count == 0) {
        nc_release_space(&tasks->spaces, process->memory.mappings);
        process->memory = (nc_memory){0};
        NC_REMOVE(arena, tasks->processes, process, thread->pid, 0);
    }
    NC_REMOVE(arena, tasks->threads, thread, thread->tid, 0);
}

/* Whether the id has been used before. */
static bool use_tid(nc_perf_tasks *tasks, uint32_t tid) {
    if (tid >= PAST_LINUX_TIDS)
        return false;
    uint64_t *word = NC_SLOT(tasks->profile->arena, tasks->used_tids, tid / 64);
    const bool was_used = *word >> tid % 64 & 1;
    *word |= UINT64_C(1) << tid % 64;
    return was_used;
}

/* The pointer lasts until the next call. */
static nc_perf_thread *thread_of(nc_perf_tasks *tasks, uint32_t pid, uint32_t tid) {
    nc_arena *arena = tasks->profile->arena;
    nc_perf_thread *thread = NC_LOOK_UP(tasks->threads, tid, 0);
    if (thread && thread->pid == pid)
        return thread;
    if (thread)
        forget(tasks, thread);
    use_tid(tasks, tid);
    NC_MEMBER(arena, tasks->processes, pid, 0)->thread_count++;
    thread = NC_MEMBER(arena, tasks->threads, tid, 0);
    *thread = (nc_perf_thread){.pid = pid, .tid = tid, .cpu = NC_NONE};
    return thread;
}

static nc_memory *changed_memory(nc_perf_tasks *tasks, uint32_t pid) {
    nc_memory *memory = &NC_MEMBER(tasks->profile->arena, tasks->processes, pid, 0)->memory;
    memory->version = ++tasks->versions;
    return memory;
}

/* Where the kernel hides its addresses, its image has no size. simpleperf adds a mapping of all
 * memory, for whatever is left, which must not hide the rest. */
static void map_in_kernel(nc_perf_tasks *tasks, const nc_mapping *mapping) {
    tasks->kernel.version = ++tasks->versions;
    if (nc_is_kernel_image(&tasks->profile->files, mapping->file)) {
        tasks->kernel_image = *mapping;
        tasks->kernel_image.end = mapping->end > mapping->start ? mapping->end : UINT64_MAX;
    } else if (mapping->start > 0 && mapping->end > mapping->start) {
        nc_add_mapping(&tasks->spaces, &tasks->kernel.mappings, mapping);
    }
}

nc_mapping *nc_kernel_mapping_at(nc_perf_tasks *tasks, uint64_t address) {
    nc_mapping *module = nc_mapping_at(tasks->kernel.mappings, address);
    nc_mapping *image = &tasks->kernel_image;
    return module || address < image->start || address >= image->end ? module : image;
}

void nc_play_mapping(nc_perf_tasks *tasks, const nc_happening *happening,
                     const nc_mapping *mapping) {
    if ((happening->misc & NC_MODE_BITS) == NC_IN_KERNEL) {
        map_in_kernel(tasks, mapping);
    } else if (mapping->end > mapping->start) {
        thread_of(tasks, happening->pid, happening->tid);
        nc_add_mapping(&tasks->spaces, &changed_memory(tasks, happening->pid)->mappings, mapping);
    }
}

/* An exec leaves the old mappings until new ones hide them, since samples in the middle of it still
 * have the old stack. A thread other than the first takes over the first's id in it. */
void nc_play_renaming(nc_perf_tasks *tasks, const nc_happening *happening) {
    nc_perf_thread *thread = thread_of(tasks, happening->pid, happening->tid);
    if (happening->misc & NC_COMM_IS_EXEC)
        thread->exit = 0;
    if (thread->name == happening->detail)
        return;
    thread->name = happening->detail;
    announce(tasks, thread);
}

/* A thread is ended in the trace only when its id is used again. At its exit would be too soon: it
 * may still be sampled, and the first thread's end is taken for that of its process. */
static void make_room_for(nc_perf_tasks *tasks, uint32_t pid, uint32_t tid) {
    nc_perf_thread *old = NC_LOOK_UP(tasks->threads, tid, 0);
    /* One that was born while the recorder was listing threads is reported twice. */
    if (old && old->pid == pid && !old->exit)
        return;
    if (use_tid(tasks, tid))
        put_state(tasks, tid, old ? old->cpu : NC_NONE, DESTROYED);
    if (old)
        forget(tasks, old);
}

void nc_play_fork(nc_perf_tasks *tasks, const nc_happening *happening) {
    const uint32_t pid = happening->pid, parent_pid = (uint32_t)happening->words[0];
    /* The recorder makes up a fork for each thread that it finds, and once marked that only by
     * giving it no time. */
    const bool is_real =
        !(happening->misc & NC_FORK_IS_SYNTHETIC) && (happening->time > 0 || tasks->now == 0);
    const nc_perf_thread *parent = NC_LOOK_UP(tasks->threads, happening->detail, 0);
    const uint32_t name = parent && parent->pid == parent_pid ? parent->name : NC_NO_STRING;
    if (is_real)
        make_room_for(tasks, pid, happening->tid);
    nc_perf_thread *child = thread_of(tasks, pid, happening->tid);
    if (pid != parent_pid && is_real) {
        nc_space *inherited = nc_copy_space(nc_memory_of(tasks, parent_pid).mappings);
        nc_memory *memory = changed_memory(tasks, pid);
        nc_release_space(&tasks->spaces, memory->mappings);
        memory->mappings = inherited;
    }
    if (child->name == NC_NO_STRING && name != NC_NO_STRING) {
        child->name = name;
        announce(tasks, child);
    }
}

void nc_play_exit(nc_perf_tasks *tasks, const nc_happening *happening) {
    nc_perf_thread *thread = thread_of(tasks, happening->pid, happening->tid);
    /* Where only the program's own switches are recorded, none follows. */
    if (thread->cpu != NC_NONE && !tasks->has_all_switches) {
        put_state(tasks, thread->tid, thread->cpu, DEAD);
        leave_cpu(tasks, thread);
        thread->is_shown_dead = true;
    }
    thread->exit = ++tasks->exits;
    uint32_t *slot = &tasks->exited[tasks->exits % NC_REMEMBERED_EXITS];
    nc_perf_thread *oldest = NC_LOOK_UP(tasks->threads, *slot, 0);
    if (oldest && oldest->exit > 0 && oldest->exit + NC_REMEMBERED_EXITS == tasks->exits)
        forget(tasks, oldest);
    *slot = happening->tid;
}

static uint32_t take_stand_in(nc_perf_tasks *tasks) {
    if (tasks->free_stand_ins.count > 0)
        return tasks->free_stand_ins.at[--tasks->free_stand_ins.count];
    return tasks->stand_ins < MOST_STAND_INS ? FIRST_STAND_IN + tasks->stand_ins++ : NC_NONE;
}

static nc_perf_thread *thread_on(nc_perf_tasks *tasks, uint32_t cpu) {
    const uint32_t tid = *NC_ENTRY(tasks->profile->arena, tasks->running, cpu, 0);
    return tid == IDLE_TID ? NULL : NC_LOOK_UP(tasks->threads, tid, 0);
}

static void switch_out(nc_perf_tasks *tasks, nc_perf_thread *thread, task_state state) {
    put_state(tasks, thread->tid, thread->cpu, state);
    leave_cpu(tasks, thread);
}

static void switch_in(nc_perf_tasks *tasks, nc_perf_thread *thread, uint32_t cpu) {
    if (thread->cpu != NC_NONE) /* Its switch away was lost. */
        switch_out(tasks, thread, SLEEPING);
    if (cpu == NC_NONE && (cpu = take_stand_in(tasks)) == NC_NONE)
        return;
    nc_perf_thread *previous = thread_on(tasks, cpu);
    if (previous)
        leave_cpu(tasks, previous);
    thread->cpu = cpu;
    *NC_ENTRY(tasks->profile->arena, tasks->running, cpu, 0) = thread->tid;
    put_state(tasks, thread->tid, cpu, RUNNING);
}

void nc_play_switch(nc_perf_tasks *tasks, const nc_happening *happening) {
    const bool is_out = happening->misc & NC_SWITCH_IS_OUT;
    nc_perf_thread *thread = NULL;
    tasks->has_all_switches = happening->detail;
    /* By its last switch, a thread may have lost its id. */
    if (happening->tid == NC_NONE && is_out)
        thread = thread_on(tasks, happening->cpu);
    else if (happening->tid != NC_NONE && happening->tid != IDLE_TID)
        thread = thread_of(tasks, happening->pid, happening->tid);
    if (!thread || thread->is_shown_dead)
        return;
    if (happening->cpu == NC_NONE)
        nc_note_many(tasks->profile, NORMCLOCK_STAND_IN_CPUS, 1,
                     "they are shown on made-up CPUs from 1000 up");
    if (!thread->is_announced)
        announce(tasks, thread);
    if (is_out)
        switch_out(tasks, thread, happening->misc & NC_SWITCH_IS_PREEMPTION ? RUNNABLE : SLEEPING);
    else
        switch_in(tasks, thread, happening->cpu);
}
