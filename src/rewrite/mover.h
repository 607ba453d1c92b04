/* Walks a packet beside the table of places, and moves the times that must move. Private to this
 * folder. */
#pragma once

#include "rewrite/rewriter.h"

typedef struct {
    nc_timeline *timeline;
    const nc_entry *entry;
    nc_buffer *out;
    uint32_t output_clock;

    bool converts_bundle;    /* From its own clock to BOOTTIME. */
    bool only_shifts_bundle; /* It is on the host's output clock already. */
    bool removes_pair;
    bool has_failed;        /* A converted ftrace time fell before zero. */
    int64_t first_delta_us; /* Added to the first delta of a list of samples. */
} nc_mover;

/* Whether the options or the packet's machine move anything but its timestamp. */
NC_INLINE bool nc_moves_payloads(const nc_timeline *timeline, const nc_entry *entry) {
    return timeline->options->shift_ns || entry->machine != NC_HOST ||
           nc_output_clock(timeline) != timeline->trace_clock;
}

/* Writes one of a packet's fields, which is `node` in the table. */
void nc_move_message(nc_mover *mover, const nc_place_node *node, const nc_field *field);

/* What a reading of the output clock becomes, on the packet's machine. */
int64_t nc_move_reading(nc_mover *mover, int64_t reading);

/* What a thread descriptor's base for legacy deltas becomes. */
int64_t nc_move_legacy_base(nc_mover *mover, int64_t base_us);

/* Comes before a packet that keeps deltas on its sequence's legacy total. */
void nc_keep_legacy_total(nc_rewriter *rewriter, nc_mover *mover, unsigned piece);
