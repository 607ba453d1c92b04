/* libnormclock: rewrites every timestamp of a Perfetto trace into one clock, as a stream.
 *
 * The library does no I/O and has no globals. Ask for the size of a workspace, open a job in it,
 * push the trace in pieces of any size, and say when it has ended. Output arrives through a
 * callback. Chrome's JSON and perf.data are recognised, and become Perfetto traces on the way.
 * One job belongs to one thread at a time; jobs share nothing.
 *
 * SPDX-License-Identifier: Apache-2.0
 */
#ifndef NORMCLOCK_H
#define NORMCLOCK_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

#pragma GCC visibility push(default)

#define NORMCLOCK_VERSION "0.2.0"

#define NORMCLOCK_UNBOUNDED UINT64_MAX
#define NORMCLOCK_MAX_PIECES 256
#define NORMCLOCK_MAX_INPUTS 65536
#define NORMCLOCK_LARGEST_PUSH_SIZE (2 << 20) /* That normclock_push_size() returns. */
#define NORMCLOCK_DEFAULT_MARGIN INT64_MIN    /* A tenth of the slice, on each side. */
#define NORMCLOCK_NO_ID INT64_MIN

typedef struct normclock normclock;

/* Every status from NORMCLOCK_NOT_A_TRACE on is an error, and every later call repeats it. */
typedef enum normclock_status {
    NORMCLOCK_OK,           /* Push the next bytes, or finish. */
    NORMCLOCK_SEEK,         /* Go on pushing from normclock_position(). */
    NORMCLOCK_DONE,         /* All output is written. */
    NORMCLOCK_NOT_A_TRACE,  /* Another format. Nothing was written. */
    NORMCLOCK_DAMAGED,      /* Every packet before the damage was written. */
    NORMCLOCK_LIMIT,        /* The trace is past one of the limits. */
    NORMCLOCK_IMPOSSIBLE,   /* This trace cannot do what the options ask. */
    NORMCLOCK_WRITE_FAILED, /* A callback returned false. */
    NORMCLOCK_MISUSE        /* The caller broke a rule of this header. */
} normclock_status;

typedef enum normclock_format {
    NORMCLOCK_TRACE,
    NORMCLOCK_LIST_TSV,
    NORMCLOCK_LIST_JSONL,
    NORMCLOCK_CHECK_TEXT,
    NORMCLOCK_CHECK_JSON,
    NORMCLOCK_REPORT,
    NORMCLOCK_SLICES_TSV,
    NORMCLOCK_SLICES_JSONL,
    NORMCLOCK_SUMMARY_TEXT,
    NORMCLOCK_SUMMARY_JSON,
    NORMCLOCK_EVENTS /* Calls `on_event`, and never `write`. */
} normclock_format;

/* What becomes of a packet whose time cannot be known. */
typedef enum normclock_unplaced {
    NORMCLOCK_KEEP,
    NORMCLOCK_DROP, /* All but the state that it carries. */
    NORMCLOCK_FAIL
} normclock_unplaced;

/* Which findings of a check or a report make a serious notice: such a one, or a worse. */
typedef enum normclock_gate {
    NORMCLOCK_NO_GATE,
    NORMCLOCK_ON_ERROR,
    NORMCLOCK_ON_WARNING
} normclock_gate;

/* The clock of packets that name none. A rule for a sequence beats one for all. */
typedef struct normclock_assumption {
    bool all_sequences;
    uint32_t sequence;
    uint32_t clock;
} normclock_assumption;

typedef enum normclock_origin {
    NORMCLOCK_OPEN,         /* No bound on this side. */
    NORMCLOCK_OUTPUT_CLOCK, /* Nanoseconds as they are in the output. */
    NORMCLOCK_FIRST_EVENT,
    NORMCLOCK_LAST_EVENT, /* `ns` is then zero or negative. */
    NORMCLOCK_UNIX_EPOCH,
    NORMCLOCK_WINDOW_START /* For `end` only. An open start counts as the first event. */
} normclock_origin;

typedef struct normclock_time {
    normclock_origin origin;
    int64_t ns;
} normclock_time;

typedef enum normclock_property {
    NORMCLOCK_PROCESS, /* Its name or its id. */
    NORMCLOCK_THREAD,  /* The same. */
    NORMCLOCK_CATEGORY,
    NORMCLOCK_NAME,
    NORMCLOCK_SOURCE /* A payload's name, or "ftrace/EVENT". */
} normclock_property;

/* An event stays if it matches some keeping rule of each property that has any, and no dropping
 * rule. A rule does not apply to an event that lacks its property. */
typedef struct normclock_rule {
    bool drops;
    normclock_property property;
    const char *pattern; /* A shell glob. */
} normclock_rule;

/* Bytes from a trace: not terminated, and not always UTF-8. `data` is NULL if there are none. */
typedef struct normclock_text {
    const char *data;
    size_t size;
} normclock_text;

typedef enum normclock_event_kind {
    NORMCLOCK_SLICE,
    NORMCLOCK_COUNTER, /* One value, for as long as it holds. */
    NORMCLOCK_STINT    /* A thread's time on a CPU, from one switch to the next. */
} normclock_event_kind;

typedef struct normclock_event {
    normclock_event_kind kind;
    uint32_t machine;    /* 0 for the host. */
    int64_t ts;          /* On the output clock. */
    int64_t duration_ns; /* 0 for an instant; -1 if it never ends. */
    int64_t pid, tid;    /* Either may be NORMCLOCK_NO_ID. */
    normclock_text process, thread;
    normclock_text track;
    normclock_text name; /* A slice's, or a counter's. */

    normclock_text category; /* These three are a slice's. */
    normclock_text args;     /* A JSON object. */
    uint32_t depth;

    uint32_t cpu; /* A stint's. */
    double value; /* A counter's. */
} normclock_event;

/* Receives each event once it is over, so a slice comes after those inside it. The event and its
 * texts last until the call returns. */
typedef bool normclock_on_event(void *context, const normclock_event *event);

/* The workspace's size follows from these. It is touched only as far as the trace needs it. */
typedef struct normclock_limits {
    size_t packet_bytes; /* Also an expanded container; a zstd file's window gets half. */
    size_t sequences;
    size_t snapshots;
    size_t table_bytes; /* Names, tracks and slices; a quarter more for reading other formats. */
} normclock_limits;

/* Receives whole packets or whole lines. `piece` is 0 unless the job splits. */
typedef bool normclock_write(void *context, unsigned piece, const void *data, size_t size);

/* Room outside the workspace, such as an unlinked file, for what a job must keep of each event,
 * and for compressed input that it has decoded and will need again. It reads only what it has
 * written. Without it, events stay in the workspace, up to `table_bytes`. */
typedef struct normclock_scratch {
    bool (*write)(void *context, uint64_t offset, const void *data, size_t size);
    bool (*read)(void *context, uint64_t offset, void *data, size_t size);
    void *context;
} normclock_scratch;

/* Work that another thread may do: decompressing input that the job will soon come to. */
typedef struct normclock_task {
    void (*run)(struct normclock_task *task);
    const void *strand; /* Tasks of one strand run one at a time, in order. NULL is no strand. */
} normclock_task;

/* The caller's threads. `start` has the task run once, on any thread, and `wait` returns when it
 * has run; either may run it itself. A job waits for each of its tasks before the push returns, and
 * its results are the same with helpers as without. */
typedef struct normclock_helpers {
    void (*start)(void *context, normclock_task *task);
    void (*wait)(void *context, normclock_task *task);
    void *context;
    unsigned threads; /* Besides the job's own; 0 for no helpers. */
} normclock_helpers;

typedef struct normclock_function {
    uint64_t start, size; /* The start is an offset in the program's file. */
    normclock_text name;
} normclock_function;

/* A program or a library that a profile refers to. */
typedef struct normclock_binary {
    uint64_t size, load_bias;
    const normclock_function *functions; /* By their starts. Of two with one, the last counts. */
    size_t function_count;

    /* 0, unless the offsets are not known, as in a debug file. Starts then count from the last
     * multiple of this at or before the offset at which the code is mapped. */
    uint64_t alignment;
} normclock_binary;

/* Names the frames of perf.data, and adds to a summary's binaries. `find` may be NULL. It gives
 * NULL if it has no file with that build id; what else it gives must outlive the job. */
typedef struct normclock_binaries {
    const normclock_binary *(*find)(void *context, const void *build_id, size_t size);
    void *context;
} normclock_binaries;

/* What a merge did with one input. */
typedef struct normclock_placement {
    const char *name;
    const char *skipped; /* Why it is no trace, or NULL. */
    const char *how;     /* Completes "placed by ...". */
    uint32_t machine;    /* 0 for the host. */
    int64_t moved_ns;    /* The time of its first event in the merge, less that time alone. */
} normclock_placement;

/* The words of a command that reads a trace as a job does, for a report to offer cuts with. */
typedef struct normclock_command {
    const char *const *options; /* Such as "--shift=1s". */
    size_t option_count;
    const char *const *paths; /* NULL among them is standard input. */
    size_t path_count;
} normclock_command;

/* Start from normclock_defaults(). Later releases add members at the end, and `size` tells the
 * library which of them a program knows. */
typedef struct normclock_options {
    size_t size;
    normclock_write *write;
    void *context;
    normclock_format format;
    normclock_unplaced unplaced;
    bool salvage;       /* Skip damage instead of stopping at it. */
    uint64_t lookahead; /* How many bytes of trace a packet may wait for its snapshot. */

    uint32_t clock; /* The output clock; 0 for the trace's own. */
    int64_t shift_ns;
    const normclock_assumption *assumptions; /* Copied by normclock_open(). */
    size_t assumption_count;

    normclock_time start, end; /* A half-open window. */
    int64_t split_ns;          /* If positive, a trace is written as consecutive pieces. */

    const char *input_name; /* Shown in a report; must outlive the job. May be NULL. */
    normclock_limits limits;
    uint64_t hash_seed; /* Random for untrusted input. It never affects the output. */
    bool portable;      /* Use no CPU-specific code. */
    normclock_scratch scratch;

    /* normclock_open() copies the rules, their patterns and `around`. */
    const normclock_rule *rules;
    size_t rule_count;
    int64_t min_duration_ns; /* Shorter slices are left out. */
    const char *around;      /* A glob. The window is the longest slice with such a name, */
    int64_t margin_ns;       /* and this much more on each side. */

    normclock_on_event *on_event; /* Gets `context`, as `write` does. */
    normclock_helpers helpers;

    /* For a check of a merged trace to show. They must outlive the job. */
    const normclock_placement *placements;
    size_t placement_count;

    normclock_gate fail_on;
    normclock_binaries binaries;

    /* It must outlive the job. With no paths, a report goes by `input_name` and the clocks'
     * options. */
    normclock_command command;
} normclock_options;

/* The cause of a notice. A code keeps its number, and later releases add more. */
typedef enum normclock_code {
    NORMCLOCK_ERROR,                 /* Not a notice but the error, whose kind is the status. */
    NORMCLOCK_LOST_PACKETS,          /* Their sequence had lost its state, as in a ring buffer. */
    NORMCLOCK_NO_PATH,               /* Unplaced: no snapshots link their clock to the output's. */
    NORMCLOCK_OUT_OF_RANGE,          /* Unplaced: before zero, or past 63 bits. */
    NORMCLOCK_DELTA_WITHOUT_BASE,    /* Unplaced: a delta came before its snapshot. */
    NORMCLOCK_NO_SEQUENCE_ID,        /* Unplaced: a sequence's clock, with no sequence. */
    NORMCLOCK_UNPLACED_FTRACE,       /* A bundle whose times cannot be converted. */
    NORMCLOCK_MALFORMED_PAYLOAD,     /* Kept, but its events may be missing or wrong. */
    NORMCLOCK_INVALID_SNAPSHOT,      /* Ignored. */
    NORMCLOCK_OUTPUT_STEPS_BACK,     /* The output clock was set back. */
    NORMCLOCK_LATE_TRACE_CLOCK,      /* Named after times were written on another. */
    NORMCLOCK_UNMOVED_PROTOVM,       /* The packets that it makes keep their times. */
    NORMCLOCK_UNMOVED_FIELD,         /* A time inside a payload could not be moved. */
    NORMCLOCK_REMOVED_PROCESS_START, /* It would fall before zero. */
    NORMCLOCK_CUT_SHORT,             /* The trace ends inside a packet. */
    NORMCLOCK_SKIPPED_DAMAGE,        /* By salvage. */
    NORMCLOCK_UNVERIFIED_MEMBER,     /* Salvage kept compressed data without its checksum. */
    NORMCLOCK_INEXACT_CUT,           /* A kind of payload that cannot be cut exactly. */
    NORMCLOCK_REUSED_TRACK,          /* By another process, as in traces that were joined. */
    NORMCLOCK_FAILED_GATE,           /* A finding that `fail_on` refuses. */
    NORMCLOCK_LEFT_OUT_OF_JSON,      /* Events that have no form in a Perfetto trace. */
    NORMCLOCK_LOST_RECORDS,          /* This and the rest are about perf.data. */
    NORMCLOCK_UNDECODED,             /* Such as stacks that need DWARF unwinding. */
    NORMCLOCK_TIMELESS_SAMPLES,      /* Recorded with no time. */
    NORMCLOCK_STAND_IN_CPUS,         /* Switches name no CPU, so CPUs are made up. */
    NORMCLOCK_ETM_GAP,               /* Truncated or missing data. */
    NORMCLOCK_NO_BUILD_IDS,          /* Mapped files that `binaries` could not be asked for. */
    NORMCLOCK_UNFINISHED_PROFILE     /* The recording is cut short. */
} normclock_code;

/* Something that the user should hear of, once per cause. */
typedef struct normclock_notice {
    bool serious;    /* The output is valid but incomplete: the command exits with 2. */
    uint64_t offset; /* The first occurrence, in bytes of trace (a gzip or zstd file undone). */
    uint64_t count;
    const char *text; /* Plain ASCII: the cause and what to try. */
    bool has_offset; /* False if no one place is at fault, as with an option; `offset` is then 0. */
    normclock_code code;
} normclock_notice;

typedef struct normclock_summary {
    uint32_t trace_clock, output_clock;
    uint64_t bytes, packets, lost, unplaced, snapshots, sequences;
    unsigned pieces;
} normclock_summary;

/* For other languages: normclock_defaults(), for a structure of this size. It may end early. */
void normclock_set_defaults(normclock_options *options, size_t size);

/* A plain filter with the stated limits. Set `write` before use. */
static inline normclock_options normclock_defaults(void) {
    normclock_options options;
    normclock_set_defaults(&options, sizeof options);
    return options;
}

/* Returns 0 if the limits are too large to address, or too small to work with. */
size_t normclock_workspace_size(const normclock_options *options);

/* The workspace needs malloc's alignment and no initial contents. Returns NULL if it is too
 * small or memory is short. Invalid options give a job that has failed with NORMCLOCK_MISUSE.
 * This is the only call that allocates: libdeflate takes 11 KiB, and that again for each of up to
 * 16 tasks if there are helpers. normclock_close() frees it. */
normclock *normclock_open(const normclock_options *options, void *workspace, size_t size);
void normclock_close(normclock *job);

/* Takes the bytes of input that begin at normclock_position(); they are not used after the call.
 * Output follows at once, unless a packet is waiting for a snapshot, the job cuts, or the input is
 * of another format and has to be sorted.
 *
 * Bytes that are pushed again must be the same as before. NORMCLOCK_SEEK never comes with
 * `lookahead` 0 and no window, split or selection. */
normclock_status normclock_push(normclock *job, const void *data, size_t size);

/* Says that the input ends at normclock_position(). After NORMCLOCK_SEEK, push and finish again. */
normclock_status normclock_finish(normclock *job);

/* The offset in the input of the next byte to push. */
uint64_t normclock_position(const normclock *job);

/* The size of push that is fastest just now. It grows when there is work for helpers, since they
 * rest between pushes. */
size_t normclock_push_size(const normclock *job);

/* The job will never ask for input before this offset. A caller that cannot seek must keep what
 * it has pushed from here on. It equals the position unless the job is looking ahead or cutting. */
uint64_t normclock_keep_from(const normclock *job);

/* Whether output is held up by a packet that waits for a snapshot, and that packet's offset. */
bool normclock_is_waiting(const normclock *job, uint64_t *offset);

/* The error, or NULL while there is none. */
const normclock_notice *normclock_error(const normclock *job);

/* The notices so far, in the order of their first occurrence; NULL past the last. */
const normclock_notice *normclock_notice_at(const normclock *job, size_t index);

normclock_summary normclock_summarize(const normclock *job);

/* The lower-case name of a built-in clock, or NULL. */
const char *normclock_clock_name(uint32_t clock);

/* A merge puts several traces on one timeline, and writes them as one. It is a series of jobs, each
 * of which reads one input. */
typedef struct normclock_merge normclock_merge;

typedef enum normclock_alignment {
    NORMCLOCK_BY_CLOCK, /* The system's clocks within a boot, else the wall clock. */
    NORMCLOCK_BY_NUMBERS,
    NORMCLOCK_BY_START,
    NORMCLOCK_BY_SLICE /* The end of each input's first slice of some name. */
} normclock_alignment;

typedef struct normclock_machine {
    uint32_t id; /* In the input; 0 for its host. */
    const char *name;
} normclock_machine;

/* When an input's `clock` reads T, the `other_clock` of input number `other` reads T + `offset_ns`.
 * A clock of 0 is that input's trace clock. */
typedef struct normclock_tie {
    bool is_set;
    uint32_t clock, other_clock;
    size_t other;
    int64_t offset_ns;
} normclock_tie;

typedef struct normclock_input {
    const char *name;
    bool is_optional;  /* It is skipped if it is no trace. */
    bool is_host;      /* Its clock is the output's. Otherwise that is the first input's. */
    normclock_tie tie; /* It counts only for NORMCLOCK_BY_CLOCK. */
    const normclock_machine *machines; /* Hosts of the same name share a machine. */
    size_t machine_count;
} normclock_input;

typedef struct normclock_offset {
    const char *input; /* A position from 1 among the traces, a name, or a name's end after a /. */
    int64_t ns;
} normclock_offset;

/* All that it points to must outlive the merge. */
typedef struct normclock_merging {
    const normclock_input *inputs;
    size_t input_count;
    normclock_alignment alignment;
    const char *slice; /* A glob, for NORMCLOCK_BY_SLICE. */
    const normclock_offset *offsets;
    size_t offset_count;
} normclock_merging;

/* Of the options, a merge takes the callbacks, the limits, and those that say how to read a trace:
 * `unplaced`, `salvage`, `lookahead` and the assumptions. It takes `clock` if the inputs are of one
 * boot and all have it, which its summary shows. For any other option, give its output to a job.
 * These two calls are otherwise like their namesakes for a job. */
size_t normclock_merge_workspace_size(const normclock_options *options);
normclock_merge *normclock_merge_open(const normclock_options *options,
                                      const normclock_merging *merging, void *workspace,
                                      size_t size);

/* Closes the merge's last job and opens its next, to which you push input number `*input` until the
 * job is done or fails. NULL once the merge is done or has failed, and then nothing is left open.
 */
normclock *normclock_merge_next(normclock_merge *merge, size_t *input);

/* For a merge that is given up sooner. */
void normclock_merge_close(normclock_merge *merge);

/* The error, or NULL. `*input` is the one at fault, or SIZE_MAX. */
const normclock_notice *normclock_merge_error(const normclock_merge *merge, size_t *input);

/* Whether the inputs have been placed. Each job from then on writes one, and has its notices. */
bool normclock_merge_is_writing(const normclock_merge *merge);

/* Once they have: false if a plain filter would still change the output. That happens when inputs
 * on different clocks are lined up by their numbers. */
bool normclock_merge_is_normal(const normclock_merge *merge);

normclock_placement normclock_merge_placement(const normclock_merge *merge, size_t input);

/* Of the inputs written so far. */
normclock_summary normclock_merge_summarize(const normclock_merge *merge);

#pragma GCC visibility pop

#ifdef __cplusplus
}
#endif

#endif
