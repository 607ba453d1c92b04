/* The ETMv4 or ETE unit of each CPU: how it was set up, and the track that shows its work. */
#pragma once

#include "formats/perf/profile.h"

typedef struct {
    uint32_t cpu;
    bool is_described, is_ete;
    uint8_t trace_id;
    uint32_t config, idr0, idr1, idr8, device_architecture; /* Its registers. */

    bool has_track, is_in_session;
    int64_t session_start, session_end;
} nc_trace_unit;

/* One CPU's entry in an AUXTRACE_INFO record of this version. False for an older kind of unit. */
bool nc_read_trace_unit(nc_cursor *entries, uint64_t version, nc_trace_unit *unit);

/* It ends the one before. */
void nc_begin_session(nc_profile *profile, nc_trace_unit *unit, int64_t time);

void nc_put_chunk(nc_profile *profile, nc_trace_unit *unit, int64_t time, uint64_t size);

/* If it is in one. */
void nc_end_session(nc_profile *profile, nc_trace_unit *unit);
