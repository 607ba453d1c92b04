/* What is told about packets and their times: the rewriter, the lister, the cutter and the rest. */
#pragma once

#include "base/spill.h"
#include "timeline/shapes.h"

/* What a consumer has to work with. */
typedef struct {
    const normclock_options *options;
    nc_faults *faults;
    nc_arena *buffers;     /* For a few things of a fixed size. */
    nc_arena *lasting;     /* For tables that one reading of the input leaves to the next. */
    nc_arena *tables;      /* Emptied before each reading. */
    nc_timeline *timeline; /* Made anew for each reading. */
    nc_output *output;
    nc_spill *spill;
    nc_arena *clocks; /* Emptied likewise. The only one of the plain filter that can grow. */
    const nc_site_node *sites;
} nc_stage;

NC_INLINE bool nc_has_window(const normclock_options *options) {
    return options->start.origin != NORMCLOCK_OPEN || options->end.origin != NORMCLOCK_OPEN ||
           options->split_ns > 0 || options->around;
}

NC_INLINE bool nc_has_selection(const normclock_options *options) {
    return options->rule_count > 0 || options->min_duration_ns > 0;
}

/* Whether the job writes a trace that may lack some packets. */
NC_INLINE bool nc_cuts(const normclock_options *options) {
    return options->format == NORMCLOCK_TRACE &&
           (nc_has_window(options) || nc_has_selection(options));
}

/* Whether the job is the plain filter, which writes every packet and looks inside few. */
NC_INLINE bool nc_only_filters(const normclock_options *options) {
    return options->format == NORMCLOCK_TRACE && !nc_cuts(options);
}

/* The size of the output buffer, and of any other that must hold one rewritten packet. */
NC_INLINE size_t nc_packet_room(const normclock_options *options) {
    size_t largest_page = options->format == NORMCLOCK_REPORT ? 2 * NC_MIB : 0;
    return NC_MAX(options->limits.packet_bytes, largest_page) + 4 * (size_t)NC_OUTPUT_BATCH;
}

typedef struct nc_consumer nc_consumer;

/* The first member of each consumer's own structure. */
struct nc_consumer {
    void (*begin)(nc_consumer *self); /* Before its reading; may be NULL. */
    void (*run)(nc_consumer *self, const nc_run *run);
    void (*entry)(nc_consumer *self, const nc_entry *entry);
    void (*other)(nc_consumer *self, const nc_frame *frame); /* Not a packet; may be NULL. */

    /* After its reading, which for the last may have been ended by damage. May be NULL. */
    void (*end)(nc_consumer *self);

    /* How many of these bytes are whole frames that nobody need see. The times of later packets
     * then mean nothing, and the job must not look ahead. May be NULL. */
    size_t (*skip)(nc_consumer *self, nc_bytes frames);

    bool reads_events; /* It wants nc_event_shape filled in. */
};
