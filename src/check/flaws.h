/* Flaws that need only be counted: what the recorder says that it lost, and what the trace
 * processor would refuse. */
#pragma once

#include "base/basics.h"

/* How many, and where the first was. */
typedef struct {
    uint64_t count, offset;
} nc_tally;

#define NC_NOWHERE UINT64_MAX

NC_INLINE void nc_tally_add(nc_tally *tally, uint64_t count, uint64_t offset) {
    if (tally->count == 0)
        tally->offset = offset;
    tally->count += NC_MIN(count, UINT64_MAX - tally->count);
}

typedef enum {
    NC_FTRACE_GAPS,
    NC_FTRACE_OVERRUNS,
    NC_FTRACE_DROPS,
    NC_FTRACE_UNREADABLE,
    NC_KPROBE_MISSES,

    NC_BYTES_WRITTEN, /* No flaw, but the measure of the next. */
    NC_BYTES_OVERWRITTEN,
    NC_CHUNKS_DISCARDED,
    NC_WRITER_LOSSES,
    NC_SEQUENCE_GAPS,
    NC_ABI_VIOLATIONS,
    NC_PATCHES_FAILED,
    NC_FLUSHES_FAILED,
    NC_FINAL_FLUSH_FAILED,
    NC_FILTER_ERRORS,
    NC_DISCARDING_BUFFERS,

    NC_PERF_RECORDS_LOST,
    NC_PERF_SAMPLES_SHED,
    NC_PERF_SAMPLES_SKIPPED,
    NC_PERF_STOPPED,
    NC_HEAP_PROFILE_STOPPED,
    NC_HEAP_PROFILE_GAPS,
    NC_HEAP_PROFILE_UNFINISHED,
    NC_HEAP_GRAPH_GAPS,
    NC_HEAP_GRAPH_UNFINISHED,
    NC_LOGS_FAILED,
    NC_JOURNAL_FAILED,
    NC_VIDEO_FAILED,
    NC_METATRACE_OVERRUNS,
    NC_LISTS_FAILED,

    NC_IGNORED_INTERNED,
    NC_ANONYMOUS_PACKETS,
    NC_UNTIMED_EVENTS,
    NC_REFUSED_EVENTS,
    NC_REFUSED_DESCRIPTORS,
    NC_UNPLACED_ITEMS,
    NC_LATE_PACKETS,
    NC_OVERLAPPING_SLICES,
    NC_DEEP_SLICES,
    NC_TRUNCATED_SLICES,
    NC_FLAWS
} nc_counted_flaw;

/* The latest of a count that the recorder gives as a running total. */
typedef struct {
    uint64_t total;
    uint32_t sequence;
    bool is_set;
} nc_running_total;

/* A dump that comes in numbered packets. */
typedef struct {
    uint64_t next_index;
    uint32_t field; /* Its payload, while more of it is due; else 0. */
} nc_dump;
