/* What the files that read and write ftrace share. */
#pragma once

#include "kernel.pb.h"
#include "payloads/portion.h"

enum {
    NC_KNOWN_EVENTS = 616,          /* Perfetto has no field of FtraceEvent from here on, */
    NC_FIRST_GENERIC_EVENT = 65536, /* until those that a trace describes itself. */
    NC_MOST_CPUS = 1024,
    NC_MOST_SYSCALLS = 550,
};

/* The lists that a bundle's items are in. */
enum { NC_EVENT_LIST, NC_SWITCH_LIST, NC_WAKING_LIST };

#define NC_KERNEL_VERSION(major, minor) ((uint64_t)(major) << 32 | (minor))

typedef struct {
    bool has_bundle;
    bool has_switch; /* Compact events say whose they are only after one. */
    int64_t first_switch;
} nc_cpu_history;

/* One machine's. */
typedef struct {
    uint32_t generation;  /* Changes with whatever gives an event's bytes another meaning. */
    uint64_t version;     /* 0 if the trace does not say. */
    const char *syscalls; /* NULL if its architecture is not known. */
    nc_indexes syscall_names;
    uint32_t write_call; /* Its name, once there has been any call. */
    NC_ARRAY(nc_cpu_history) cpus;

    int64_t tracing_started, all_cpus_started; /* As far as is known yet. */
    nc_span old_events;                        /* Those from before tracing started. */
    bool keeps_old_events; /* The recording asked for what the kernel's buffers already had. */
} nc_kernel;

/* What is worked out once for each field of FtraceEvent. */
typedef struct {
    uint32_t source;
    uint32_t wants;  /* Those of the parser's that it can say anything to. */
    bool is_retimed; /* It has a time besides its own, which counts towards the span. */
    bool is_scheduling;
    uint16_t first_rule, rule_count;
} nc_event_class;

/* The strings of a rule that are the same for every event. */
typedef struct {
    uint32_t name, category;
} nc_rule_strings;

/* Which fields of a self-describing event have a part in a slice or a counter; 0 for none. */
typedef struct {
    uint32_t source, name;
    uint8_t phase, slice_name, track_name, value, scope;
    bool is_scope_a_process;
} nc_generic_event;

/* The first to be met of the two events that put a batch of Adreno commands on the timeline. */
typedef struct {
    uint32_t field, batch, context, priority;
    int64_t time;
    uint64_t serial, first_tick, last_tick;
} nc_half_batch;

typedef struct {
    nc_bytes text;
    uint32_t number; /* A string of the catalog, or 0 until it is needed; or its new index, */
    bool is_written; /* if this is set. */
} nc_comm;

enum { NC_ON_ITS_CPU = 1, NC_ON_MORE = 2 };

/* The kernel's names for threads are short, and each bundle lists them again. */
typedef struct {
    uint64_t words[2];
    uint32_t size, string;
} nc_recent_comm;

enum { NC_RECENT_COMM_BITS = 10 };

typedef struct nc_ftrace {
    NC_ARRAY(nc_kernel) kernels;
    nc_event_class classes[NC_KNOWN_EVENTS];
    NC_ARRAY(nc_rule_strings) rule_strings;
    nc_map rule_tracks;
    NC_TABLE(nc_generic_event) generic_events;
    NC_TABLE(nc_half_batch) half_batches;
    nc_map sockets;
    uint32_t async_family, track_family, counter_family;

    struct nc_repeats *repeats;
    unsigned depends_on; /* What the event at hand has needed, besides its bytes. */
    uint32_t generations;

    NC_ARRAY(nc_comm) comms; /* Of the bundle at hand. */
    nc_recent_comm recent_comms[1 << NC_RECENT_COMM_BITS];
    nc_blob text;
    int64_t earliest; /* Of the events that count towards the span. */
} nc_ftrace;

/* The event whose item is open. */
typedef struct {
    nc_parser *parser;
    nc_ftrace *ftrace;
    nc_kernel *kernel;
    uint32_t field, tid, cpu;
    nc_bytes contents;
    nc_message fields; /* Not decoded for a print. */

    /* What a rule has worked out. */
    int64_t time, duration;
    uint64_t number;
    nc_bytes text;
} nc_kernel_event;

nc_ftrace *nc_ftrace_of(nc_parser *parser);

/* Of the packet at hand. */
nc_kernel *nc_kernel_of(nc_parser *parser);

NC_INLINE void nc_renew_kernel(nc_parser *parser, nc_kernel *kernel) {
    kernel->generation = ++parser->ftrace->generations;
}

/* Tells the model that kernel's `tracing_started` and `all_cpus_started`. */
void nc_publish_start(nc_parser *parser);

NC_INLINE uint64_t nc_field_of(const nc_kernel_event *event, unsigned number) {
    return nc_number_of(&event->fields, number);
}

NC_INLINE nc_event *nc_add_kernel_event(nc_parser *parser, nc_event_type type, uint32_t track) {
    nc_event *event = nc_add_event(parser, type, track);
    event->flags = NC_FROM_FTRACE;
    return event;
}

/* kinds/ftrace.c */

extern const nc_site nc_ftrace_sites[];
enum { NC_EVENT_TIME_SITE, NC_WORK_PERIOD_SITE, NC_VENDOR_TIME_SITE = 3 };

/* Takes the kernel's version and architecture from a SystemInfo. */
void nc_read_system_info(nc_parser *parser, nc_bytes payload);

/* bundle.c and writer.c */

void nc_read_bundle(nc_parser *parser, nc_bytes payload);
void nc_write_bundle(nc_portion *portion);

/* names.c and syscall_names.c */

/* NULL if there is no such event. */
const char *nc_ftrace_event_name(uint32_t field);

/* For uname's `machine`. NULL if it is not known. */
const char *nc_syscalls_of(nc_bytes machine);

/* NC_ABSENT if it has none. */
nc_bytes nc_syscall_name(const char *calls, uint32_t number);

/* meaning.c */

void nc_classify_event(nc_parser *parser, uint32_t field, nc_event_class *class);

/* Adds the item's events, and what its row has besides the event's name and thread. */
void nc_interpret_event(nc_kernel_event *event, const nc_event_class *class);

/* A switch's `value` and flags. */
NC_INLINE void nc_describe_switch(const nc_kernel *kernel, nc_event *event, uint64_t state,
                                  uint64_t priority) {
    enum { SLEEPING = 0x1, DEAD = 0x10, ZOMBIE = 0x20, IDLE = 0x80, IDLE_BEFORE_4_14 = 0x402 };
    uint16_t idle = kernel->version >= NC_KERNEL_VERSION(4, 14) ? IDLE : IDLE_BEFORE_4_14;
    uint16_t bits = (uint16_t)state;
    bool falls_asleep = (bits == SLEEPING) | (bits == DEAD) | (bits == ZOMBIE) | (bits == idle);
    event->value = (int64_t)(priority << 32 | (uint32_t)state);
    event->flags |= (uint16_t)(falls_asleep * NC_FALLS_ASLEEP);
}

/* atrace.c */

void nc_read_print(nc_kernel_event *event);

/* For drivers' events that stand in for atrace's lines. */
bool nc_is_driver_mark(uint32_t field);
void nc_read_driver_mark(nc_kernel_event *event);

/* generic.c */

void nc_read_event_descriptor(nc_parser *parser, nc_bytes descriptor);
void nc_read_generic_event(nc_kernel_event *event, const nc_generic_event *generic);

/* gpu.c */

void nc_read_work_period(nc_kernel_event *event);
void nc_read_batch_half(nc_kernel_event *event);

/* Counts the event's own `time` and `duration` towards the span, and has a cut that shows any of
 * that keep its item. False if the trace processor makes nothing of it. */
bool nc_claim_inner_time(nc_kernel_event *event);
