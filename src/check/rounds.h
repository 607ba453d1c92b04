/* Follows the trace processor's windowed sort, to tell which events it would drop.
 *
 * A round ends when the buffers have been read after two flushes. The trace processor then gives up
 * the events of earlier rounds in order of time, until it comes to one of this round. Any that
 * arrives afterwards, and is older than the last given up, is dropped. */
#pragma once

#include "base/arena.h"

typedef struct {
    nc_arena *arena;
    NC_ARRAY(int64_t)
    times;            /* Some of those not yet given up, so `horizon` errs on the low side. */
    uint32_t earlier; /* How many of them are from earlier rounds. */
    uint32_t flushes;
    int64_t oldest;  /* Of all this round's packets. */
    int64_t horizon; /* An event before this is dropped. */
} nc_rounds;

NC_INLINE nc_rounds nc_first_round(nc_arena *arena) {
    return (nc_rounds){.arena = arena, .oldest = INT64_MAX, .horizon = INT64_MIN};
}

/* For some packets: the earliest of their times, and the first and last of their events. */
void nc_add_to_round(nc_rounds *rounds, int64_t oldest, nc_span events);

void nc_follow_service_event(nc_rounds *rounds, nc_bytes payload);
