/* What a first reading of an input shows of its clocks and its ids. */
#pragma once

#include "base/map.h"
#include "timeline/consumer.h"

enum { NC_BUILTIN_CLOCKS = NC_TRACE_FILE + 1 };

/* Kinds of payload, a bit for each. Fields from the last on share its bit. */
enum { NC_KIND_WORDS = 3 };
typedef struct {
    uint64_t words[NC_KIND_WORDS];
} nc_kind_set;

typedef struct {
    /* They are of its first packets alone, which tie it to the wall clock. That is all there is to
     * know of an input that has a machine to itself and is not moved. */
    bool are_of_head;

    bool is_trace;  /* Some packet could hardly be part of another kind of file. */
    bool has_times; /* Clocks' readings count. */
    bool has_snapshots, has_machine_ids, has_wall_labels, has_ftrace, has_range;
    bool has_placeholder; /* For a path from BOOTTIME. */
    bool has_fixed_times,
        has_samples; /* Times that stay on a clock of their own, or on MONOTONIC. */
    uint32_t host_id;
    uint64_t packets;

    uint32_t clock;         /* Its trace clock. */
    int64_t earliest;       /* Of its packets' times and that clock's readings, but for zero. */
    int64_t first_snapshot; /* That clock's first reading, or else the earliest. */

    /* A bit for each built-in clock of the host. */
    uint32_t listed, reached, measured;
    int64_t ahead[NC_BUILTIN_CLOCKS]; /* Of the trace clock at the first snapshot, if measured. */

    nc_kind_set system_kinds; /* Payloads that fill tracks of which a machine has only one. */
    nc_indexes pids;          /* That have track events; NC_NONE for such events of nobody's. */
} nc_facts;

NC_INLINE bool nc_has_clock(uint32_t clocks, uint32_t id) {
    return id < NC_BUILTIN_CLOCKS && clocks >> id & 1;
}

/* The facts are complete once the reading has ended, or they `are_of_head`. Their list grows in
 * `arena`. The job must not be the plain filter, whose runs say less. */
nc_consumer *nc_fact_finder_new(nc_stage *stage, nc_arena *arena, bool may_stop, nc_facts *facts);

/* Adds what the rest of the input needs of a machine, for which it can skip the track events. */
nc_consumer *nc_fact_skimmer_new(nc_stage *stage, nc_arena *arena, nc_facts *of_head);
