/* Takes each event to what reads it, and reads those about threads: who they are, when they run,
 * their system calls and their binder transactions. */
#include <inttypes.h>

#include "payloads/ftrace/rules.h"

static uint32_t string_in(const nc_kernel_event *event, unsigned field) {
    return nc_string_of(event->parser->catalog, nc_text_in(&event->fields, field));
}

static uint32_t thread_in(const nc_kernel_event *event, unsigned field) {
    return nc_thread_by_id(event->parser, (uint32_t)nc_field_of(event, field));
}

static nc_event *add_own_event(const nc_kernel_event *event, nc_event_type type) {
    return nc_add_kernel_event(event->parser, type, nc_thread_by_id(event->parser, event->tid));
}

static void sight(const nc_kernel_event *event, unsigned tid, unsigned comm) {
    nc_parser *parser = event->parser;
    if (nc_wants(parser, NC_WANTS_IDENTITY) && parser->item.role == NC_ITEM_IS_EVENT &&
        parser->item.time >= event->kernel->all_cpus_started)
        nc_sight_thread(parser, thread_in(event, tid), nc_text_in(&event->fields, comm));
}

/* NULL if scheduling is not wanted. */
static nc_event *read_arrival(const nc_kernel_event *event, nc_event_type type, unsigned tid,
                              unsigned comm) {
    nc_row *row = &event->parser->item.row;
    row->kind = type == NC_SWITCH ? NC_ROW_SCHED_SWITCH : NC_ROW_SCHED_WAKING;
    row->name = nc_bytes_of(&event->fields, comm);
    row->ids.tid = (int32_t)nc_field_of(event, tid);
    if (!nc_wants(event->parser, type == NC_SWITCH ? NC_WANTS_SCHEDULING : NC_WANTS_WAKINGS)) {
        sight(event, tid, comm);
        return NULL;
    }
    nc_event *arrival = nc_add_kernel_event(event->parser, type, thread_in(event, tid));
    arrival->name = string_in(event, comm);
    arrival->id = event->cpu;
    return arrival;
}

static void read_switch(nc_kernel_event *event) {
    nc_event *arrival =
        read_arrival(event, NC_SWITCH, SchedSwitch_next_pid_tag, SchedSwitch_next_comm_tag);
    if (!arrival) {
        sight(event, SchedSwitch_prev_pid_tag, SchedSwitch_prev_comm_tag);
        return;
    }
    arrival->other = thread_in(event, SchedSwitch_prev_pid_tag);
    arrival->category = string_in(event, SchedSwitch_prev_comm_tag);
    nc_describe_switch(event->kernel, arrival, nc_field_of(event, SchedSwitch_prev_state_tag),
                       nc_field_of(event, SchedSwitch_next_prio_tag));
}

static void read_waking(nc_kernel_event *event) {
    nc_event *arrival = read_arrival(event, NC_WAKING, SchedWaking_pid_tag, SchedWaking_comm_tag);
    if (arrival)
        arrival->value = (int64_t)(nc_field_of(event, SchedWaking_prio_tag) << 32);
}

static void read_birth(nc_kernel_event *event) {
    enum { CLONE_THREAD = 0x10000 };
    if ((uint32_t)nc_field_of(event, TaskNewtask_pid_tag) == 0)
        return;
    bool is_thread = nc_field_of(event, TaskNewtask_clone_flags_tag) & CLONE_THREAD;
    nc_event *birth = nc_add_kernel_event(event->parser, is_thread ? NC_NEW_THREAD : NC_NEW_PROCESS,
                                          thread_in(event, TaskNewtask_pid_tag));
    birth->name = string_in(event, TaskNewtask_comm_tag);
    birth->other = nc_thread_by_id(event->parser, event->tid);
    birth->id = event->cpu;
}

static void read_rename(nc_kernel_event *event) {
    nc_add_kernel_event(event->parser, NC_RENAME, thread_in(event, TaskRename_pid_tag))->name =
        string_in(event, TaskRename_newcomm_tag);
}

static void read_exit(nc_kernel_event *event) {
    nc_add_kernel_event(event->parser, NC_EXIT, thread_in(event, SchedProcessFree_pid_tag));
}

static void read_transaction(nc_kernel_event *event) {
    enum { ONE_WAY = 1 };
    bool is_reply = nc_field_of(event, BinderTransaction_reply_tag) == 1;
    nc_event *send = add_own_event(event, is_reply ? NC_BINDER_REPLY : NC_BINDER_SEND);
    send->id = (uint32_t)nc_field_of(event, BinderTransaction_debug_id_tag);
    if (nc_field_of(event, BinderTransaction_flags_tag) & ONE_WAY)
        send->flags |= NC_IS_ONE_WAY;
}

static void read_receipt(nc_kernel_event *event) {
    add_own_event(event, NC_BINDER_RECEIVE)->id =
        (uint32_t)nc_field_of(event, BinderTransaction_debug_id_tag);
}

static void read_binder_step(nc_kernel_event *event) {
    static const struct {
        uint32_t code;
        nc_binder_step step;
    } steps[] = {
        {0x40406300, NC_WILL_SEND},           /* BC_TRANSACTION */
        {0x40486311, NC_WILL_SEND},           /* BC_TRANSACTION_SG */
        {0x40406301, NC_WILL_REPLY},          /* BC_REPLY */
        {0x40486312, NC_WILL_REPLY},          /* BC_REPLY_SG */
        {0x80407202, NC_TOLD_OF_TRANSACTION}, /* BR_TRANSACTION */
        {0x80487202, NC_TOLD_OF_TRANSACTION}, /* BR_TRANSACTION_SEC_CTX */
        {0x80407203, NC_TOLD_OF_REPLY},       /* BR_REPLY */
        {0x7206, NC_TOLD_OF_COMPLETION},      /* BR_TRANSACTION_COMPLETE */
        {0x7213, NC_TOLD_OF_COMPLETION},      /* BR_ONEWAY_SPAM_SUSPECT */
        {0x7205, NC_TOLD_OF_FAILURE},         /* BR_DEAD_REPLY */
        {0x7211, NC_TOLD_OF_FAILURE},         /* BR_FAILED_REPLY */
        {0x7212, NC_TOLD_OF_FAILURE},         /* BR_FROZEN_REPLY */
        {0x7214, NC_TOLD_OF_FAILURE},         /* BR_TRANSACTION_PENDING_FROZEN */
    };
    uint32_t code = (uint32_t)nc_field_of(event, BinderCommand_cmd_tag);
    for (size_t i = 0; i < NC_COUNT(steps); i++)
        if (steps[i].code == code)
            add_own_event(event, NC_BINDER_STEP)->value = steps[i].step;
}

static void read_binder_lock(nc_kernel_event *event) {
    add_own_event(event, NC_BINDER_LOCK)->value =
        event->field == FtraceEvent_binder_lock_tag     ? NC_LOCK_WAITS
        : event->field == FtraceEvent_binder_locked_tag ? NC_LOCK_HOLDS
                                                        : NC_LOCK_RELEASES;
}

static void read_syscall(nc_kernel_event *event) {
    nc_parser *parser = event->parser;
    nc_kernel *kernel = event->kernel;
    uint32_t number = (uint32_t)nc_field_of(event, SysEnter_id_tag);
    if (number >= NC_MOST_SYSCALLS)
        return;
    uint32_t *name = NC_SLOT(parser->arena, kernel->syscall_names, number);
    if (NC_UNLIKELY(!*name)) {
        nc_bytes known = nc_syscall_name(kernel->syscalls, number);
        *name =
            nc_string_of(parser->catalog, known.data ? nc_format(parser, "sys_%.*s", NC_TEXT(known))
                                                     : nc_format(parser, "sys_%" PRIu32, number));
    }
    nc_bytes text = nc_text_of(parser->catalog, *name);
    /* The stream may have a line before the call that wrote it. */
    if (NC_UNLIKELY(!kernel->write_call)) {
        kernel->write_call = nc_literal(parser->catalog, "sys_write");
        nc_renew_kernel(parser, kernel);
    }
    if (*name == kernel->write_call) {
        nc_event *call = add_own_event(event, NC_WRITE_CALL);
        call->name = *name;
        call->value = event->field == FtraceEvent_sys_enter_tag;
        return;
    }
    bool never_returns = nc_same_bytes(text, NC_LITERAL("sys_rt_sigreturn"));
    nc_event_type type = event->field == FtraceEvent_sys_exit_tag ? NC_END
                         : never_returns                          ? NC_COMPLETE
                                                                  : NC_BEGIN;
    add_own_event(event, type)->name = *name;
}

static void read_gpu_memory(nc_kernel_event *event) {
    nc_parser *parser = event->parser;
    nc_row *row = &parser->item.row;
    uint32_t pid = (uint32_t)nc_field_of(event, GpuMemTotal_pid_tag);
    uint32_t gpu = (uint32_t)nc_field_of(event, GpuMemTotal_gpu_id_tag);
    row->kind = NC_ROW_GPU_MEM_TOTAL;
    row->ids = (nc_ids){pid, NC_NO_ID};
    if (nc_wants(parser, NC_WANTS_ROWS | NC_WANTS_READINGS))
        row->name = nc_decimal(parser, gpu);
    event->ftrace->depends_on |= parser->watch ? NC_ON_MORE : 0; /* A repeat is not watched. */
    uint32_t name = nc_literal(parser->catalog, "GPU Memory");
    nc_address track = pid ? nc_process_track(parser, pid, name) : nc_global_track(parser, name);
    track.number = gpu;
    nc_add_counter(parser, track, (int64_t)nc_field_of(event, GpuMemTotal_size_tag),
                   NC_FROM_FTRACE);
}

typedef struct {
    void (*read)(nc_kernel_event *event);
    unsigned wants;
} event_reader;

enum { WANTS_THREADS = NC_WANTS_ROWS | NC_WANTS_IDENTITY | NC_WANTS_SCHEDULING };

/* For the events that no rule describes. Those that have times of their own are always read. */
static const event_reader readers[NC_KNOWN_EVENTS] = {
    [FtraceEvent_sched_switch_tag] = {read_switch, WANTS_THREADS},
    [FtraceEvent_sched_waking_tag] = {read_waking, WANTS_THREADS},
    [FtraceEvent_task_newtask_tag] = {read_birth, NC_WANTS_IDENTITY},
    [FtraceEvent_task_rename_tag] = {read_rename, NC_WANTS_IDENTITY},
    [FtraceEvent_sched_process_free_tag] = {read_exit, NC_WANTS_IDENTITY},
    [FtraceEvent_binder_transaction_tag] = {read_transaction, NC_WANTS_SLICES},
    [FtraceEvent_binder_transaction_received_tag] = {read_receipt, NC_WANTS_SLICES},
    [FtraceEvent_binder_command_tag] = {read_binder_step, NC_WANTS_SLICES},
    [FtraceEvent_binder_return_tag] = {read_binder_step, NC_WANTS_SLICES},
    [FtraceEvent_binder_lock_tag] = {read_binder_lock, NC_WANTS_SLICES},
    [FtraceEvent_binder_locked_tag] = {read_binder_lock, NC_WANTS_SLICES},
    [FtraceEvent_binder_unlock_tag] = {read_binder_lock, NC_WANTS_SLICES},
    [FtraceEvent_sys_enter_tag] = {read_syscall, NC_WANTS_SLICES},
    [FtraceEvent_sys_exit_tag] = {read_syscall, NC_WANTS_SLICES},
    [FtraceEvent_gpu_mem_total_tag] = {read_gpu_memory,
                                       NC_WANTS_ROWS | NC_WANTS_READINGS | NC_WANTS_COUNTERS},
    [FtraceEvent_gpu_work_period_tag] = {nc_read_work_period, 0},
    [FtraceEvent_kgsl_adreno_cmdbatch_sync_tag] = {nc_read_batch_half, 0},
    [FtraceEvent_kgsl_adreno_cmdbatch_retired_tag] = {nc_read_batch_half, 0},
};

void nc_classify_event(nc_parser *parser, uint32_t field, nc_event_class *class) {
    const char *known = nc_ftrace_event_name(field);
    nc_bytes name = known ? nc_string(known) : nc_format(parser, "%" PRIu32, field);
    class->source = nc_source_named(parser, "ftrace/", name);
    class->is_scheduling =
        nc_starts_with(name, NC_LITERAL("sched_")) || nc_starts_with(name, NC_LITERAL("task_"));
    if (field == FtraceEvent_print_tag || nc_is_driver_mark(field)) {
        class->wants = NC_WANTS_ROWS | NC_WANTS_IDENTITY | NC_WANTS_SLICES | NC_WANTS_COUNTERS;
    } else if (readers[field].read) {
        class->wants = readers[field].wants;
        class->is_retimed = !class->wants;
    } else {
        nc_find_rules(field, class);
    }
    class->wants &= parser->wants;
}

void nc_interpret_event(nc_kernel_event *event, const nc_event_class *class) {
    if (NC_LIKELY(event->field == FtraceEvent_print_tag)) {
        nc_read_print(event);
        return;
    }
    nc_decode(&event->fields, event->contents);
    if (class->rule_count > 0)
        nc_apply_rules(event, class);
    else if (readers[event->field].read)
        readers[event->field].read(event);
    else
        nc_read_driver_mark(event);
}
