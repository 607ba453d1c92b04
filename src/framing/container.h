/* Expands packets that hold compressed packets, for the main reader and its scout.
 *
 * A job that reads twice expands each container once: what the scout gets first is queued for the
 * main reader, and all of the first reading's for the second. */
#pragma once

#include "base/queue.h"
#include "framing/batches.h"

typedef struct {
    nc_codecs codecs;
    nc_batches batches;
    bool has_met_any;

    bool keeps, is_replaying;
    bool is_scouting;          /* Whose containers are being asked for. */
    uint64_t read, scouted;    /* How many each of the two has had in this reading, */
    uint64_t expanded;         /* and how many different ones those are. */
    nc_queue ahead, for_later; /* Only if it keeps. */
} nc_expander;

size_t nc_expander_size(const normclock_options *options);

/* False if memory is short. */
bool nc_expander_init(nc_expander *expander, nc_arena *arena, const normclock_options *options);
void nc_expander_close(nc_expander *expander);

/* Before the first of two readings. */
void nc_expander_keep(nc_expander *expander, nc_arena *arena, nc_spill *spill);

/* Before the second. */
void nc_expander_replay(nc_expander *expander);

/* The scout goes on from where the main reader is. */
NC_INLINE void nc_expander_fork(nc_expander *expander) {
    expander->scouted = expander->read;
}

/* `*size` is the room at `to`, and becomes the size of the contents. */
nc_expansion nc_expand(nc_expander *expander, const nc_packet *container, uint8_t *to,
                       size_t *size);
