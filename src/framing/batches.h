/* Has the caller's helpers expand the containers that follow the one at hand.
 *
 * It only ever saves work: the reader still finds each container, and expands any that a helper has
 * not, so damage is reported as it is without helpers. */
#pragma once

#include "framing/codecs.h"

typedef struct {
    const normclock_helpers *helpers;
    struct nc_batch *ring;
    size_t count;              /* 0 without helpers. */
    uint64_t started, retired; /* Batches so far. */
    nc_bytes input;            /* The only bytes that tasks may read. */
    const uint8_t *planned;    /* The frames before this have been looked at. */
    bool is_blocked;           /* No container lies soon after them. */
} nc_batches;

size_t nc_batches_size(const normclock_options *options);

/* False if memory is short. */
bool nc_batches_init(nc_batches *batches, nc_arena *arena, const normclock_options *options);
void nc_batches_close(nc_batches *batches);

/* Waits for the helpers to leave the bytes that were offered before, and offers these. */
void nc_batches_offer(nc_batches *batches, nc_bytes input);

/* The container's contents until the next call, or NC_ABSENT. */
nc_bytes nc_batches_take(nc_batches *batches, const nc_packet *container);
