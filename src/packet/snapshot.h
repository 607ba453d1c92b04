/* Snapshots and remote syncs, between bytes and plain structures. */
#pragma once

#include "base/output.h"
#include "clock/reading.h"

typedef struct {
    uint32_t primary; /* 0 if it names none. */
    bool has_primary; /* It has that field, be it 0. */
    bool is_placeholder;
    size_t count;
    nc_reading readings[NC_MAX_READINGS];
} nc_snapshot;

/* The trace processor reports an error, though it drops nothing, unless BOOTTIME has a path to the
 * trace clock. An import with no BOOTTIME gives it one through this clock, which has two links, so
 * that any real snapshot outweighs it. It is not true, so its snapshots are read as empty. */
enum { NC_PLACEHOLDER_CLOCK = 0x6e6effff };

/* False if the message is malformed. */
bool nc_decode_snapshot(nc_faults *faults, nc_bytes bytes, nc_snapshot *snapshot);

/* Each writes one field of a packet. */
void nc_put_snapshot(nc_buffer *out, const nc_reading *readings, size_t count, uint32_t primary);

/* In a sync, a reading of 0 means "absent". */
enum { NC_EARLIEST_READING = 1 };

/* A sync which says how far this clock is ahead of the host's, from the earliest time there is. */
void nc_put_earliest_sync(nc_buffer *out, uint32_t clock, int64_t offset);
