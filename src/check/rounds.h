/* Follows the trace processor's windowed sort, to tell which events it would drop.
 *
 * A round ends when the buffers have been read after two flushes. The trace processor then gives up
 * the events of earlier rounds in order of time, until it comes to one of this round. Any that
 * arrives afterwards, and is older than the last given up, is dropped. */
#pragma once

#include "base/arena.h"

/* The times that are kept are of packets whose ordinals are multiples of this, so that they do not
 * depend on how the input was divided. */
enum { NC_PACKETS_PER_SAMPLE = 64 };

typedef struct {
    nc_arena *arena;
    NC_ARRAY(int64_t)
    times;            /* Some of those not yet given up, so `horizon` errs on the low side. */
    uint32_t earlier; /* How many of them are from earlier rounds. */
    uint32_t flushes;
    nc_span span;    /* Of all this round's packets. */
    int64_t horizon; /* An event before this is dropped. */
} nc_rounds;

NC_INLINE nc_rounds nc_first_round(nc_arena *arena) {
    return (nc_rounds){.arena = arena, .span = NC_EMPTY_SPAN, .horizon = INT64_MIN};
}

void nc_sample_time(nc_rounds *rounds, int64_t time);

void nc_follow_service_event(nc_rounds *rounds, nc_bytes payload);
