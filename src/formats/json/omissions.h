/* Counts what a JSON trace has and its packets do not, for one notice. */
#pragma once

#include "base/faults.h"

typedef enum {
    NC_SYSTEM_TRACE,
    NC_POWER_TRACE,
    NC_GLOBAL_SAMPLES,
    NC_HUGE_MEMBER,
    NC_NO_PHASE,
    NC_UNKNOWN_PHASE,
    NC_BAD_TS,
    NC_BAD_DUR,
    NC_MISSING_ID,
    NC_BAD_COUNTER,
    NC_LONE_END,
    NC_OMISSIONS
} nc_json_omission;

typedef struct {
    uint64_t counts[NC_OMISSIONS];
    uint64_t first_offset;
    char phases[8]; /* The first few that are unknown. */
} nc_json_omissions;

#define NC_NO_OMISSIONS ((nc_json_omissions){.first_offset = UINT64_MAX})

void nc_omit(nc_json_omissions *omissions, nc_json_omission what, uint64_t count, uint64_t offset);
void nc_omit_phase(nc_json_omissions *omissions, uint8_t phase, uint64_t offset);
void nc_note_omissions(const nc_json_omissions *omissions, nc_faults *notes);
