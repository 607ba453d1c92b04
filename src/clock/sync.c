#include "clock/sync.h"

/* Rounds at least this far apart belong to different exchanges. */
#define EXCHANGE_INTERVAL ((uint64_t)(30 * NC_SECOND))

nc_synced_clock *nc_sync_clock(nc_sync *sync, uint32_t id) {
    for (size_t i = 0; i < sync->count; i++)
        if (sync->clocks[i].id == id)
            return &sync->clocks[i];
    if (sync->count == NC_MAX_READINGS)
        return NULL;
    sync->clocks[sync->count] = (nc_synced_clock){.id = id};
    return &sync->clocks[sync->count++];
}

static uint64_t midpoint(uint64_t a, uint64_t b) {
    return (uint64_t)((int64_t)(a + b) / 2);
}

void nc_sync_end_round(nc_sync *sync) {
    uint64_t elapsed = 0;
    for (size_t i = 0; i < sync->count; i++)
        if (sync->clocks[i].id == NC_BOOTTIME)
            elapsed = sync->clocks[i].client - sync->clocks[i].previous_client;

    for (nc_synced_clock *clock = sync->clocks; clock < sync->clocks + sync->count; clock++) {
        /* Four readings in turn make two round trips, one begun by each side. */
        if (elapsed < EXCHANGE_INTERVAL && clock->previous_client && clock->previous_host &&
            clock->client && clock->host) {
            clock->sum += midpoint(clock->previous_client, clock->client) - clock->previous_host;
            clock->sum += clock->client - midpoint(clock->previous_host, clock->host);
            clock->estimates += 2;
        }
        if (clock->host)
            clock->anchor = clock->host;
        clock->previous_host = clock->host;
        clock->previous_client = clock->client;
        clock->host = clock->client = 0;
    }
}

bool nc_sync_offset(const nc_synced_clock *clock, int64_t *offset) {
    if (clock->estimates == 0)
        return false;
    *offset = (int64_t)clock->sum / clock->estimates;
    return true;
}
