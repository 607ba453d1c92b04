/* Everything in a trace that links clocks, fed to one converter: snapshots, remote syncs, ftrace's
 * implicit pairs, and what the trace processor assumes when those are missing. */
#pragma once

#include "clock/clocks.h"
#include "clock/sync.h"
#include "packet/bundle.h"
#include "packet/snapshot.h"

typedef struct {
    int64_t last_pair;
    bool is_bridged;
} nc_linked_machine;

typedef struct {
    nc_clocks clocks;
    NC_ARRAY(nc_linked_machine) machines;
} nc_links;

void nc_links_copy(nc_links *copy, const nc_links *links);

/* NULL if the snapshot was added; else why it is ignored, to follow the clock's name. */
const char *nc_link_snapshot(nc_links *links, nc_snapshot *snapshot, uint32_t machine,
                             uint32_t sequence, uint32_t trace_clock, nc_addition *addition);

/* Reads a sync's rounds. Given `links`, also adds its snapshots and offsets. */
void nc_read_sync(nc_sync *sync, nc_faults *faults, nc_bytes bytes, nc_links *links,
                  uint32_t machine, uint32_t trace_clock);

/* False if the bundle has no pair, or repeats the machine's last. */
bool nc_link_pair(nc_links *links, const nc_bundle *bundle, uint32_t machine, uint32_t sequence,
                  uint32_t trace_clock);

/* At a machine's first conversion, its BOOTTIME is tied to the target if nothing links them. */
void nc_link_bridge(nc_links *links, uint32_t machine);

NC_INLINE bool nc_is_bridged(const nc_links *links, uint32_t machine) {
    return machine < links->machines.count && links->machines.at[machine].is_bridged;
}
