/* Says which clock each packet is on and what its time is, by the trace processor's rules.
 *
 * A packet goes through two steps. Admitting it changes the state of its sequence and the clocks,
 * and happens once, in order. Placing it only reads that state, so it can be put off until the
 * trace clock is known, or tried again after a look ahead. */
#pragma once

#include "framing/reader.h"
#include "timeline/links.h"
#include "timeline/places.h"

typedef enum { NC_UNTIMED, NC_PLACED, NC_LOST, NC_UNPLACED } nc_outcome;

/* A sequence's running total for legacy track events and profile samples. */
typedef struct {
    int64_t total_us, base_us;
    uint32_t resets; /* Changes whenever the total goes back to its base. */
    uint32_t gap;
    bool has_base;
} nc_legacy_total;

typedef struct {
    /* The hot loop's clocks. They are set once a packet has been placed the slow way. */
    uint32_t unlabelled_clock; /* An index, NC_NONE or NC_DEFAULT_CLOCK. */
    uint32_t last_label, labelled_clock;
    bool is_valid;

    uint32_t id, machine;
    uint32_t defaults_clock, assumed_clock;
    nc_legacy_total legacy;
} nc_sequence;

#define NC_DEFAULT_CLOCK (NC_NONE - 1)

typedef struct {
    uint32_t id;
    uint32_t default_clock; /* 0 until a snapshot sets one. */
} nc_machine;

/* A packet, and what the timeline knows of it. */
typedef struct {
    nc_frame frame;
    uint32_t sequence, machine; /* Indexes. */
    uint64_t ordinal;           /* Counting from 1; 0 for a plain packet. */
    bool has_state;             /* Its sequence's incremental state is valid. */
    bool is_skipped;            /* It needs that state, which is not. */

    nc_outcome outcome;
    int64_t time; /* On the output clock, shifted. */

    uint32_t clock_id; /* What its timestamp is on; 0 for the trace clock as it is. */
    uint32_t clock;    /* The index of that clock, or NC_NONE. */
    int64_t ns;
    bool is_read; /* `ns` holds the timestamp in nanoseconds of that clock. */
    bool follows_default;
    bool is_delta;
    bool has_stamp;   /* Its own timestamp was converted, whatever became of a legacy one. */
    bool is_orphaned; /* It is a delta whose total may have gone with salvaged damage. */
    nc_cause cause;   /* Why it is unplaced. */

    bool has_legacy_time; /* `legacy_us` overrides its timestamp. */
    bool lacks_legacy_base;
    int64_t legacy_us;
    nc_legacy_total legacy; /* As it stood before this packet's deltas. */

    nc_bundle bundle;
    bool added_pair;
    bool is_bundle_unplaced;
    nc_addition addition; /* What became of its snapshot. */
    bool is_new_machine;  /* Nothing of its machine's has been converted yet. */
} nc_entry;

typedef struct {
    nc_arena *arena;
    nc_faults *faults;
    const normclock_options *options;
    const nc_place_node *places;

    NC_TABLE(nc_sequence) sequences;
    NC_TABLE(nc_machine) machines;
    nc_map assumptions;
    uint32_t assumed_for_all;
    uint32_t host_id;
    bool knows_host;

    uint32_t trace_clock; /* The trace processor's choice so far. */
    bool is_named, is_frozen;
    bool is_relied_on;      /* A time has been placed on the belief that it will not change. */
    uint32_t default_clock; /* The index of the host's, for the hot loop, or NC_NONE. */

    nc_links links;
    nc_links *future; /* The same, with what a look ahead has found; NULL before the first. */
    uint64_t future_packets; /* It holds the links of this many packets. */
    bool has_foreseen;       /* Looking further ahead would not help the packet at hand. */
    bool awaits_link;        /* The look ahead can stop once this clock has a path: */
    nc_clock_key awaited;

    uint64_t packets, placed, lost, unplaced;
    int64_t lowest_shifted; /* The furthest that the shift has put anything before zero. */
    uint64_t lowest_offset;
    nc_snapshot snapshot;
    nc_sync sync;
} nc_timeline;

nc_timeline *nc_timeline_new(nc_arena *arena, const normclock_options *options,
                             const nc_place_node *places);

/* Takes `entry->frame`, a packet, and fills in what does not depend on later snapshots. */
void nc_timeline_admit(nc_timeline *timeline, nc_entry *entry);

/* True if placing the entry now would take for granted a trace clock that may yet change. */
bool nc_timeline_is_unsure(const nc_timeline *timeline, const nc_entry *entry);

/* False if the entry waits for later snapshots: look ahead, set `has_foreseen`, and try again. */
bool nc_timeline_place(nc_timeline *timeline, nc_entry *entry);

void nc_begin_foreseeing(nc_timeline *timeline);

/* Adds a packet's links to the future. Packets are counted from 1, and repeats are ignored. */
void nc_timeline_foresee(nc_timeline *timeline, const nc_packet *packet, uint64_t ordinal);

uint32_t nc_machine_index(nc_timeline *timeline, uint32_t id);

NC_INLINE uint32_t nc_output_clock(const nc_timeline *timeline) {
    return timeline->options->clock ? timeline->options->clock : timeline->trace_clock;
}

/* The timestamp of a snapshot or a descriptor of extensions is not an event's. */
NC_INLINE bool nc_is_counted(const nc_entry *entry) {
    uint32_t has = entry->frame.packet.has;
    return !(has & NC_IS_CONTROL) || has & NC_HAS(NC_SERVICE_EVENT);
}

NC_INLINE nc_clock_key nc_clock_of_entry(const nc_entry *entry, uint32_t id) {
    return nc_clock_on(entry->machine, entry->frame.packet.sequence, id);
}

/* To the output clock, not shifted, by the snapshots so far. */
NC_INLINE nc_conversion nc_convert(nc_timeline *timeline, nc_clock_key clock, int64_t ns,
                                   int64_t *time) {
    nc_clocks *clocks = &timeline->links.clocks;
    return nc_clocks_convert(clocks, nc_clocks_find(clocks, clock), ns, time);
}

NC_INLINE unsigned nc_distance(nc_timeline *timeline, nc_clock_key clock) {
    return nc_clocks_distance(&timeline->links.clocks,
                              nc_clocks_find(&timeline->links.clocks, clock));
}

NC_INLINE bool nc_has_path(nc_timeline *timeline, nc_clock_key clock) {
    return nc_distance(timeline, clock) != NC_UNREACHABLE;
}

/* Like nc_convert(), but failing that by any later ones that are known. */
nc_conversion nc_convert_foreseeing(nc_timeline *timeline, nc_clock_key clock, int64_t ns,
                                    int64_t *time);

/* A legacy time, which is taken as the trace clock's if MONOTONIC has no path. */
nc_conversion nc_convert_legacy(nc_timeline *timeline, uint32_t machine, int64_t ns, int64_t *time);

/* Where profile samples are summed from, not shifted. False if that is not known. */
bool nc_samples_origin(nc_timeline *timeline, const nc_entry *entry, int64_t *time);

/* Applies the shift. A result before zero is remembered, and fails the job at its end. */
int64_t nc_shift_reading(nc_timeline *timeline, int64_t reading);

/* A time of 0 stays 0. */
NC_INLINE int64_t nc_shift(nc_timeline *timeline, int64_t time) {
    int64_t shifted = nc_add_wrapping(time, timeline->options->shift_ns);
    return NC_LIKELY(time > 0 && shifted >= 0) ? shifted
           : time == 0                         ? 0
                                               : nc_shift_reading(timeline, time);
}

/* Fails the job if what it has read shows the options to be impossible. */
void nc_timeline_conclude(nc_timeline *timeline);
