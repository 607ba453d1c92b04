/* What the timeline remembers. It is private to this folder, and is in a header only so that the
 * questions in timeline.h can be inlined. */
#pragma once

#include "timeline/links.h"
#include "timeline/sites.h"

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
    bool is_settled;        /* The look ahead for its sync is over. */
    bool is_tied;
    bool is_routine; /* One of its packets has been placed, and the next need nothing more. */
    uint32_t unlabelled_clock; /* The index of its default clock, for the hot loop, or NC_NONE. */
} nc_machine;

typedef struct {
    nc_clock_key clock;
    bool ends_at_a_path; /* Otherwise a later snapshot may still be the better one. */
} nc_wait;

typedef struct {
    nc_arena *arena;
    nc_faults *faults;
    const normclock_options *options;
    const nc_site_node *sites;

    NC_ARRAY(nc_sequence) sequences;
    nc_indexes dense_sequences; /* Their indexes, by id, as far as the host's are dense. */
    nc_map other_sequences;
    NC_TABLE(nc_machine) machines;
    nc_map assumptions;
    uint32_t assumed_for_all;
    uint32_t host_id;
    bool knows_host;

    uint32_t trace_clock; /* The trace processor's choice so far. */
    bool is_named, is_frozen;
    bool is_relied_on; /* A time has been placed on the belief that it will not change. */

    nc_links links;
    nc_links *future; /* The same, with what a look ahead has found; NULL before the first. */
    uint64_t future_packets;      /* It holds the links of this many packets. */
    NC_TABLE(bool) future_states; /* Of the sequences of machines whose tie is not known yet. */
    bool may_wait;                /* Looking further ahead might help the packet at hand. */
    nc_wait wait;                 /* What it waits for, if it does. */

    uint64_t packets, placed, lost, unplaced;
    uint64_t inspected; /* The ordinal of the last packet whose bundle was searched for damage. */
    int64_t lowest_shifted; /* The furthest that the shift has put anything before zero. */
    uint64_t lowest_offset;
    nc_snapshot snapshot;
    nc_sync sync;
} nc_timeline;

uint32_t nc_machine_index(nc_timeline *timeline, uint32_t id);

/* The trace processor's guess stands at once for the host, and for a machine that has synced. */
void nc_note_first_conversion(nc_timeline *timeline, uint32_t machine);
