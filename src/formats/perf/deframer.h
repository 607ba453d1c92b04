/* Counts each source's bytes in CoreSight's frames, which interleave the trace of several CPUs. */
#pragma once

#include "base/basics.h"

enum { NC_FRAME_SIZE = 16, NC_TRACE_IDS = 128 };

/* All zeros is a fresh one. Bytes before the first id count for id 0, as padding does. */
typedef struct {
    uint64_t sizes[NC_TRACE_IDS];
    uint8_t id;
    uint8_t frame[NC_FRAME_SIZE];
    size_t filled;
} nc_deframer;

void nc_deframe(nc_deframer *deframer, nc_bytes bytes);
