/* Walks a packet beside the table of sites, and moves the times that must move. Private to this
 * folder. */
#pragma once

#include "rewrite/rewriter.h"

typedef struct {
    const nc_stage *stage;
    nc_timeline *timeline;
    const nc_entry *entry;
    nc_buffer *out;
    uint32_t output_clock;

    bool converts_bundle; /* From its own clock to BOOTTIME. */
    bool only_restates;   /* No time moves, so only the fields of the payloads themselves change. */
    bool removes_pair;
    bool is_v8_profile;
    bool has_failed;        /* A converted ftrace time fell before zero. */
    bool has_met_damage;    /* A message or a list did not parse to its end. */
    nc_output_sync sync;    /* Its offset is what the client's readings lose. */
    int64_t first_delta_us; /* Added to the first delta of a list of samples. */
    nc_steady *steady;
    bool is_steady_current; /* It has been checked against this packet's clocks. */
} nc_mover;

/* Whether the options or the packet's machine move anything but its timestamp. */
NC_INLINE bool nc_moves_payloads(const nc_stage *stage, const nc_entry *entry) {
    return stage->options->shift_ns || entry->machine != NC_HOST ||
           nc_output_clock(stage->timeline) != nc_trace_clock(stage->timeline);
}

/* Ftrace on another clock moves to BOOTTIME when that is the output clock. */
NC_INLINE bool nc_moves_bundle(const nc_timeline *timeline, const nc_entry *entry) {
    return entry->bundle.names_clock && nc_output_clock(timeline) == NC_BOOTTIME;
}

/* A bundle's pair of readings goes when it moves to BOOTTIME. Other packets may use the link, so it
 * becomes a snapshot if it can. */
NC_INLINE bool nc_writes_pair(const nc_timeline *timeline, const nc_entry *entry) {
    return entry->added_pair && nc_output_clock(timeline) == NC_BOOTTIME &&
           (entry->frame.packet.sequence != 0 || !nc_is_sequence_clock(entry->bundle.clock));
}

/* Writes one of a packet's fields, which is `node` in the table. */
void nc_move_message(nc_mover *mover, const nc_site_node *node, const nc_field *field);

/* The clock that a value is on, or 0 if that is none that could move. */
NC_INLINE uint32_t nc_clock_of_site(const nc_mover *mover, const nc_site *site, nc_bytes message) {
    if (site->clock == NC_ON_BUNDLE_CLOCK)
        return mover->entry->bundle.clock;
    if (site->clock < NC_ON_NAMED_CLOCK)
        return site->clock;
    if (site->clock == NC_ON_NAMED_CLOCK &&
        nc_find_number(message, ClockReading_unit_multiplier_ns_tag) > 1)
        return 0;
    return (uint32_t)nc_find_number(message, ClockReading_clock_id_tag);
}

NC_INLINE bool nc_changes_clock(const nc_mover *mover, const nc_site *site) {
    return site->clock == NC_ON_TRACE_CLOCK ||
           (site->clock == NC_ON_BUNDLE_CLOCK && mover->converts_bundle);
}

/* The clock that a site's value is converted from, which may be the output clock. False if the
 * value stays on its own. `message` is the one that holds it. */
NC_INLINE bool nc_source_of_site(const nc_mover *mover, const nc_site *site, nc_bytes message,
                                 nc_clock_key *source) {
    uint32_t clock = nc_clock_of_site(mover, site, message);
    *source = site->clock == NC_ON_TRACE_CLOCK ? nc_trace_clock_key(mover->timeline)
                                               : nc_clock_of_entry(mover->entry, clock);
    return nc_changes_clock(mover, site) || clock == mover->output_clock;
}

/* What a reading of the output clock becomes, on the packet's machine. */
int64_t nc_move_reading(nc_mover *mover, int64_t reading);

/* What a thread descriptor's base for legacy deltas becomes. */
int64_t nc_move_legacy_base(nc_mover *mover, int64_t base_us);

/* Comes before a packet that keeps deltas on its sequence's legacy total. */
void nc_keep_legacy_total(nc_rewriter *rewriter, nc_mover *mover, unsigned piece);

/* Adds a snapshot that only names the output clock, unless the output has named it already. */
void nc_name_output_clock(nc_rewriter *rewriter, const nc_packet *host_packet, nc_buffer *out);

/* Comes before each packet of another machine. */
void nc_introduce_machine(nc_rewriter *rewriter, const nc_entry *entry, nc_buffer *out);

/* Adds the snapshots that the packet needs for the syncs since its machine's last. */
void nc_put_drift(nc_rewriter *rewriter, const nc_entry *entry, nc_buffer *out);

/* Whether a reader of the output so far can convert from a clock other than the output clock. */
bool nc_output_has_path(nc_timeline *timeline, nc_clock_key clock);
