/* A queue of frames, each with what the timeline made of it when it was admitted. */
#pragma once

#include "timeline/timeline.h"

/* The most that is ever kept back, in bytes of trace. */
#define NC_HOLD_LIMIT NC_MIB

/* All zeros is an empty queue. */
typedef struct {
    nc_blob records;
    size_t taken, trace_bytes;
} nc_hold;

NC_INLINE bool nc_hold_is_empty(const nc_hold *hold) {
    return hold->taken == hold->records.count;
}

/* False if the frame would take the queue past its limit. */
bool nc_hold_push(nc_hold *hold, nc_arena *arena, const nc_entry *entry);

void nc_hold_peek(const nc_hold *hold, nc_entry *entry);
void nc_hold_pop(nc_hold *hold, const nc_entry *entry);
