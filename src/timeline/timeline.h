/* Says which clock each packet is on and what its time is, by the trace processor's rules.
 *
 * A packet goes through two steps. Admitting it changes the state of its sequence and the clocks,
 * and happens once, in order. Placing it only reads that state, so it can be put off until the
 * trace clock is known, or tried again after a look ahead. */
#pragma once

#include "framing/reader.h"
#include "timeline/state.h"

typedef enum { NC_UNTIMED, NC_PLACED, NC_LOST, NC_UNPLACED } nc_outcome;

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
    bool has_stamp;       /* Its own timestamp was converted, whatever became of a legacy one. */
    bool is_orphaned;     /* It is a delta whose total may have gone with salvaged damage. */
    normclock_code cause; /* Why it is unplaced. */

    bool has_legacy_time; /* `legacy_us` overrides its timestamp. */
    bool lacks_legacy_base;
    int64_t legacy_us;
    nc_legacy_total legacy; /* As it stood before this packet's deltas. */

    nc_bundle bundle;
    bool added_pair;
    bool is_bundle_unplaced;
    nc_addition addition; /* What became of its snapshot. */
    bool lacks_primary;   /* That is well formed, and has no field for the trace clock. */
} nc_entry;

/* Zeroes all but its frame, in pieces: for the whole, gcc picks an instruction that takes 10 ns. */
NC_INLINE void nc_clear_entry(nc_entry *entry) {
#pragma GCC unroll 8
    for (size_t at = offsetof(nc_entry, sequence); at < sizeof *entry; at += NC_CACHE_LINE)
        memset((uint8_t *)entry + at, 0, NC_MIN(sizeof *entry - at, NC_CACHE_LINE));
}

nc_timeline *nc_timeline_new(nc_arena *arena, const normclock_options *options,
                             const nc_site_node *sites);

/* Takes `entry->frame`, a packet, and fills in what does not depend on later snapshots. */
void nc_timeline_admit(nc_timeline *timeline, nc_entry *entry);

/* True if placing the entry now would take for granted a trace clock that may yet change. */
bool nc_timeline_is_unsure(const nc_timeline *timeline, const nc_entry *entry);

/* Until the first conversion, a snapshot may choose another. */
NC_INLINE bool nc_is_trace_clock_final(const nc_timeline *timeline) {
    return timeline->is_frozen;
}

/* Whether a conversion on this machine has nothing left to settle. */
NC_INLINE bool nc_has_converted(const nc_timeline *timeline, uint32_t machine) {
    return timeline->is_frozen && nc_has_guess(&timeline->links, machine);
}

/* Says that an entry is about to be placed although it is unsure. */
NC_INLINE void nc_rely_on_trace_clock(nc_timeline *timeline) {
    timeline->is_relied_on = true;
}

/* False if the entry may wait, and does, for later snapshots: look ahead, and place it again. */
bool nc_timeline_place(nc_timeline *timeline, nc_entry *entry, bool may_wait);

/* Packets have gone missing here. */
void nc_timeline_note_gap(nc_timeline *timeline);

/* Counts a bundle that was placed, but has turned out to have events with no time. */
NC_INLINE void nc_count_unplaced_bundle(nc_timeline *timeline) {
    timeline->unplaced++;
}

/* Notes any damage in the events and lists of the entry's bundle, once for each packet. */
void nc_inspect_bundle(nc_timeline *timeline, const nc_entry *entry);

void nc_begin_foreseeing(nc_timeline *timeline);

/* Adds a packet's links to the future. Packets are counted from 1, and repeats are ignored. */
void nc_timeline_foresee(nc_timeline *timeline, const nc_packet *packet, uint64_t ordinal);

/* True once looking further ahead cannot help the entry that waits. */
bool nc_has_foreseen_enough(nc_timeline *timeline);

/* How many packets have been admitted. */
NC_INLINE uint64_t nc_packet_count(const nc_timeline *timeline) {
    return timeline->packets;
}

/* All but its `bytes` and `pieces`. */
normclock_summary nc_timeline_summary(const nc_timeline *timeline);

/* The number that the trace has for a machine. */
NC_INLINE uint32_t nc_id_of_machine(const nc_timeline *timeline, uint32_t machine) {
    return timeline->machines.at[machine].id;
}

/* A sequence's own clock of this id, or its machine's. */
NC_INLINE nc_clock_key nc_clock_of_sequence(const nc_timeline *timeline, uint32_t sequence,
                                            uint32_t id) {
    const nc_sequence *own = &timeline->sequences.at[sequence];
    return nc_clock_on(own->machine, own->id, id);
}

/* Its index, or NC_NONE. The tracing service numbers sequences from 1, so most need no hash. */
NC_INLINE uint32_t nc_find_sequence(const nc_timeline *timeline, uint32_t id, uint32_t machine) {
    const nc_indexes *known = &timeline->dense_sequences;
    return NC_LIKELY(machine == NC_HOST && id < known->count && known->at[id] != NC_NONE)
               ? known->at[id]
               : nc_map_find(&timeline->other_sequences, id, machine);
}

NC_INLINE uint32_t nc_id_of_sequence(const nc_timeline *timeline, uint32_t sequence) {
    return timeline->sequences.at[sequence].id;
}

/* The converter that has the snapshots so far. */
NC_INLINE nc_clocks *nc_known_clocks(nc_timeline *timeline) {
    return &timeline->links.clocks;
}

NC_INLINE uint32_t nc_trace_clock(const nc_timeline *timeline) {
    return timeline->trace_clock;
}

/* By a snapshot. */
NC_INLINE bool nc_is_trace_clock_named(const nc_timeline *timeline) {
    return timeline->is_named;
}

/* For each packet of another machine that has any time, once it has waited. If no sync has turned
 * up that links the machine, the guess stands after all. */
void nc_tie_machine(nc_timeline *timeline, const nc_entry *entry);

/* Whether a sync or a guess relates the machine to the host. If not, none of its packets is placed.
 */
NC_INLINE bool nc_is_tied(const nc_timeline *timeline, uint32_t machine) {
    return machine == NC_HOST || timeline->machines.at[machine].is_tied;
}

/* The machine's first sync, whether behind or ahead; NULL if none has been seen. */
const nc_first_sync *nc_known_sync(const nc_timeline *timeline, uint32_t machine);

/* What a packet's remote sync says of the output clock. */
typedef struct {
    bool has_offset;
    bool is_earliest; /* It was added to an earlier output, to hold from the start. */
    int64_t offset;
} nc_output_sync;

nc_output_sync nc_output_sync_in(nc_timeline *timeline, const nc_packet *packet);

/* A timestamp, a clock's reading, or a payload that may hold times. */
bool nc_has_any_time(const nc_timeline *timeline, const nc_packet *packet);

/* Payloads whose items the trace processor converts as soon as it reads them. */
NC_INLINE bool nc_has_converted_items(const nc_packet *packet) {
    return packet->payload_field == TracePacket_android_log_tag ||
           packet->payload_field == TracePacket_power_rails_tag;
}

NC_INLINE uint32_t nc_output_clock(const nc_timeline *timeline) {
    return timeline->options->clock ? timeline->options->clock : timeline->trace_clock;
}

NC_INLINE nc_clock_key nc_trace_clock_key(const nc_timeline *timeline) {
    return nc_clock_on(NC_HOST, 0, timeline->trace_clock);
}

/* The timestamp of a snapshot or a descriptor of extensions is not an event's. */
NC_INLINE bool nc_is_counted(const nc_entry *entry) {
    uint32_t has = entry->frame.packet.has;
    return !(has & NC_IS_CONTROL) || has & NC_HAS(NC_SERVICE_EVENT);
}

NC_INLINE nc_clock_key nc_clock_of_entry(const nc_entry *entry, uint32_t id) {
    return nc_clock_on(entry->machine, entry->frame.packet.sequence, id);
}

/* The same for the packet's own timestamp. A service event's is always on the host. */
NC_INLINE nc_clock_key nc_clock_of_label(const nc_entry *entry, uint32_t id) {
    nc_clock_key key = nc_clock_of_entry(entry, id);
    if (entry->frame.packet.has & NC_HAS(NC_SERVICE_EVENT))
        key.machine = NC_HOST;
    return key;
}

nc_clocks *nc_clocks_of_remote(nc_timeline *timeline, nc_clock_key clock);

/* The converter for times on this clock. It has the snapshots so far, and also the later ones if
 * the clock's machine is still waiting for its link to the host. */
NC_INLINE nc_clocks *nc_clocks_of(nc_timeline *timeline, nc_clock_key clock) {
    return NC_LIKELY(clock.machine == NC_HOST) ? &timeline->links.clocks
                                               : nc_clocks_of_remote(timeline, clock);
}

/* To the output clock, not shifted. */
NC_INLINE nc_conversion nc_convert(nc_timeline *timeline, nc_clock_key clock, int64_t ns,
                                   int64_t *time) {
    nc_clocks *clocks = nc_clocks_of(timeline, clock);
    return nc_clocks_convert(clocks, nc_clocks_find(clocks, clock), ns, time);
}

/* Whether nc_convert() has a path. */
NC_INLINE bool nc_has_path(nc_timeline *timeline, nc_clock_key clock) {
    nc_clocks *clocks = nc_clocks_of(timeline, clock);
    return nc_clocks_distance(clocks, nc_clocks_find(clocks, clock)) != NC_UNREACHABLE;
}

/* The number of links to the output clock, by the snapshots so far alone. */
NC_INLINE unsigned nc_distance(nc_timeline *timeline, nc_clock_key clock) {
    return nc_clocks_distance(&timeline->links.clocks,
                              nc_clocks_find(&timeline->links.clocks, clock));
}

/* The same between any two clocks. This one searches. */
NC_INLINE unsigned nc_links_between(nc_timeline *timeline, nc_clock_key from, nc_clock_key to) {
    nc_clocks *clocks = &timeline->links.clocks;
    return nc_clocks_distance_between(clocks, nc_clocks_find(clocks, from),
                                      nc_clocks_find(clocks, to));
}

/* Whether nc_convert_foreseeing() has a path. */
bool nc_will_have_path(nc_timeline *timeline, nc_clock_key clock);

/* Whether some machine's first sync leaves out the output clock. The link that the output adds for
 * that machine may then give a path to any clock, on any machine. */
bool nc_has_indirect_sync(const nc_timeline *timeline);

/* Whether any snapshot that is known, behind or ahead, lists the clock. */
bool nc_is_ever_linked(const nc_timeline *timeline, nc_clock_key clock);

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

NC_INLINE bool nc_has_shift_failed(const nc_timeline *timeline) {
    return timeline->lowest_shifted < 0;
}

/* Fails the job if what it has read shows the options to be impossible. */
void nc_timeline_conclude(nc_timeline *timeline);
