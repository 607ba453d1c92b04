/* The offsets between two machines' clocks, from the rounds of one remote sync. */
#pragma once

#include "clock/reading.h"

typedef struct {
    uint32_t id;
    uint64_t host, client;                   /* In the round being read; 0 if absent. */
    uint64_t previous_host, previous_client; /* In the round before it. */
    uint64_t anchor;                         /* The host's latest reading. */
    uint64_t sum;
    int64_t estimates;
} nc_synced_clock;

/* All zeros is a sync with no rounds yet. */
typedef struct {
    size_t count;
    nc_synced_clock clocks[NC_MAX_READINGS];
} nc_sync;

/* NULL if the sync lists too many clocks. */
nc_synced_clock *nc_sync_clock(nc_sync *sync, uint32_t id);

void nc_sync_end_round(nc_sync *sync);

/* The client's reading less the host's. False if no two rounds were close enough to tell. */
bool nc_sync_offset(const nc_synced_clock *clock, int64_t *offset);
