/* Keeps the unpacker a few parcels ahead of the readers, on the caller's helpers. */
#pragma once

#include "framing/unpacker.h"

enum { NC_FEEDER_PARCELS = 4 };

typedef struct nc_feeder nc_feeder;

typedef struct {
    normclock_task task;
    nc_feeder *feeder;
    uint8_t *buffer;
    nc_yield yield;
} nc_parcel_task;

struct nc_feeder {
    nc_unpacker unpacker; /* It is the helpers' until the feeder has settled. */
    const normclock_helpers *helpers;
    nc_chunk chunk;
    nc_parcel_task parcels[NC_FEEDER_PARCELS];
    uint64_t started, taken; /* Parcels so far. */
};

size_t nc_feeder_size(const normclock_options *options);
void nc_feeder_init(nc_feeder *feeder, nc_arena *arena, const normclock_options *options);

/* As nc_unpack(), but it may exchange the buffer for another of the same size. */
nc_yield nc_feed(nc_feeder *feeder, const nc_chunk *chunk, uint8_t **buffer);

/* The next parcel where it lies in the chunk, if it needs no unpacking. Otherwise none. */
nc_bytes nc_feed_in_place(nc_feeder *feeder, const nc_chunk *chunk);

/* Waits for the helpers, and drops what they have made. That is nothing once nc_feed() has been
 * hungry or has ended. */
void nc_feeder_settle(nc_feeder *feeder);
