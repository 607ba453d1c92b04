#include "model/scheduling.h"

#include "model/playing.h"

/* The values of a generic kernel's task states that matter here. */
enum { TASK_RUNNING = 3, TASK_SLEEPING = 4, TASK_DEAD = 7 };

static nc_ftrace_start start_of(const nc_catalog *catalog, uint32_t machine) {
    return machine < catalog->ftrace_starts.count ? catalog->ftrace_starts.at[machine]
                                                  : (nc_ftrace_start){0};
}

/* An early compact switch still says who runs. */
bool nc_is_early_ftrace(const nc_model *model, const nc_event *record) {
    if (!(record->flags & NC_FROM_FTRACE) || record->track == NC_NO_ADDRESS)
        return false;
    nc_ftrace_start start =
        start_of(model->catalog, nc_address_at(model->catalog, record->track)->machine);
    bool says_who_runs = record->type == NC_SWITCH && record->flags & NC_IS_COMPACT;
    return record->time < start.tracing_started ||
           (record->time < start.all_cpus_started && !says_who_runs);
}

static const nc_task *task_of(const nc_model *model, uint32_t thread) {
    return &model->tasks.threads.at[thread].task;
}

static NC_NOINLINE uint32_t find_cpu(nc_model *model, uint32_t machine, uint32_t number) {
    if (!model->scheduler)
        model->scheduler = NC_NEW(model->arena, struct nc_scheduler);
    struct nc_scheduler *scheduler = model->scheduler;
    uint32_t known = scheduler->cpus.count;
    nc_cpu_state *cpu = NC_ENTRY(model->arena, scheduler->cpus, number, machine);
    if (scheduler->cpus.count > known)
        *cpu = (nc_cpu_state){.machine = machine, .number = number, .thread = NC_NONE};
    return scheduler->guesses[number % NC_CPU_GUESSES] = scheduler->cpus.latest;
}

/* Its index. */
NC_INLINE uint32_t cpu_of(nc_model *model, uint32_t thread, const nc_event *event) {
    const uint32_t machine = task_of(model, thread)->machine, number = (uint32_t)event->id;
    const struct nc_scheduler *scheduler = model->scheduler;
    if (NC_UNLIKELY(!scheduler))
        return find_cpu(model, machine, number);
    const uint32_t guess = scheduler->guesses[number % NC_CPU_GUESSES];
    const nc_cpu_state *cpu = &scheduler->cpus.at[guess];
    return NC_LIKELY(cpu->number == number && cpu->machine == machine)
               ? guess
               : find_cpu(model, machine, number);
}

/* NULL if nobody will ask. */
NC_INLINE nc_thread_state *set_activity(nc_model *model, uint32_t thread, const nc_cpu_state *cpu,
                                        nc_activity activity) {
    if (!model->now.serial || task_of(model, thread)->id == 0)
        return NULL;
    nc_thread_state *state = NC_SLOT(model->arena, model->scheduler->threads, thread);
    nc_set_origin(&state->since, &model->now);
    state->cpu = (uint32_t)(cpu - model->scheduler->cpus.at);
    state->activity = (uint8_t)activity;
    return state;
}

NC_INLINE void report_stint(nc_model *model, const nc_cpu_state *cpu, const nc_origin *end) {
    if (!cpu->has_stint || !model->observer.stint)
        return;
    nc_stint stint;
    stint.begin = cpu->since;
    nc_set_origin(&stint.end, end);
    stint.thread = cpu->thread;
    stint.machine = cpu->machine;
    stint.cpu = cpu->number;
    model->observer.stint(model->observer.context, &stint);
}

/* A switch from another thread than the one that ran leaves that stint with no duration. A cut
 * that lacked the switch would show it as the CPU's last. */
static void report_lost_switch(nc_model *model, const nc_cpu_state *cpu) {
    nc_origin at_the_edge = model->now;
    at_the_edge.flags |= NC_ENTANGLED;
    nc_report_need(model,
                   (nc_need){at_the_edge, {cpu->since.time, model->now.time}, .track = NC_NONE});
}

NC_INLINE void start_running(nc_model *model, uint32_t thread, nc_cpu_state *cpu,
                             int64_t priority) {
    nc_set_origin(&cpu->since, &model->now);
    cpu->thread = thread;
    cpu->has_stint = true;
    nc_thread_state *state = set_activity(model, thread, cpu, NC_RUNNING);
    if (state)
        state->priority = (int32_t)priority;
}

static void play_switch(nc_model *model, uint32_t thread, uint32_t previous, nc_cpu_state *cpu,
                        const nc_event *event) {
    if (event->flags & NC_IS_COMPACT) {
        previous = cpu->thread;
        if (previous == NC_NONE ||
            event->time < start_of(model->catalog, cpu->machine).all_cpus_started) {
            cpu->since = model->now;
            cpu->thread = thread;
            return;
        }
    }
    if (NC_UNLIKELY(previous == NC_NONE))
        return;
    if (cpu->has_stint && task_of(model, previous)->id != task_of(model, cpu->thread)->id)
        report_lost_switch(model, cpu);
    else
        report_stint(model, cpu, &model->now);
    nc_thread_state *left = set_activity(
        model, previous, cpu, event->flags & NC_FALLS_ASLEEP ? NC_AT_REST : NC_SET_ASIDE);
    if (left)
        left->state = (uint32_t)event->value;
    start_running(model, thread, cpu, event->value >> 32);
}

static void play_waking(nc_model *model, uint32_t thread, const nc_cpu_state *cpu,
                        const nc_event *event) {
    if (event->flags & NC_IS_COMPACT && cpu->thread == NC_NONE)
        return;
    /* Waking a thread that is runnable changes nothing; one that was preempted counts as not. */
    const nc_thread_state *before = NC_SLOT(model->arena, model->scheduler->threads, thread);
    if (before->activity == NC_RUNNING || before->activity == NC_WOKEN ||
        (before->activity == NC_SET_ASIDE && before->state == 0))
        return;
    nc_thread_state *state = set_activity(model, thread, cpu, NC_WOKEN);
    if (state)
        state->priority = (int32_t)(event->value >> 32);
}

static void play_task_state(nc_model *model, uint32_t thread, nc_cpu_state *cpu, int64_t state) {
    if (state == TASK_RUNNING) {
        if (cpu->has_stint && cpu->thread == thread)
            return;
        report_stint(model, cpu, &model->now);
        if (cpu->has_stint)
            set_activity(model, cpu->thread, cpu, NC_AT_REST);
        start_running(model, thread, cpu, 0);
        return;
    }
    if (cpu->has_stint && cpu->thread == thread) {
        report_stint(model, cpu, &model->now);
        cpu->has_stint = false;
        cpu->thread = NC_NONE;
    }
    set_activity(model, thread, cpu,
                 state == TASK_SLEEPING || state >= TASK_DEAD ? NC_AT_REST : NC_SET_ASIDE);
}

void nc_play_scheduling(nc_model *model, uint32_t thread, uint32_t previous,
                        const nc_event *event) {
    bool is_birth = event->type == NC_NEW_THREAD || event->type == NC_NEW_PROCESS;
    if (event->type >= NC_FIRST_IDENTITY_EVENT &&
        !(is_birth && event->flags & NC_FROM_FTRACE && event->serial))
        return;
    if (event->type == NC_WAKING && !event->serial)
        return; /* Only a cut asks who is runnable. */
    const uint32_t index = cpu_of(model, thread, event);
    nc_cpu_state *cpu = &model->scheduler->cpus.at[index];
    if (event->type == NC_SWITCH)
        play_switch(model, thread, previous, cpu, event);
    else if (event->type == NC_TASK_STATE)
        play_task_state(model, thread, cpu, event->value);
    else
        play_waking(model, thread, cpu, event);
}

void nc_finish_scheduling(nc_model *model) {
    struct nc_scheduler *scheduler = model->scheduler;
    if (!scheduler)
        return;
    NC_EACH (cpu, scheduler->cpus)
        report_stint(model, cpu, &(nc_origin){.thread = NC_NONE});
    NC_FREE(model->arena, scheduler->cpus);
    NC_FREE(model->arena, scheduler->threads);
    nc_map_free(model->arena, &scheduler->cpus.keys);
}
