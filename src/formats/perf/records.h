/* Reads each record into the profile. */
#pragma once

#include "formats/perf/profile.h"

/* False if it is too short for its type. */
bool nc_read_perf_record(nc_profile *profile, nc_perf_record *record);

/* For a search after damage: whether it is a sample, of about the time of those before it. */
bool nc_is_likely_sample(const nc_profile *profile, const nc_perf_record *record);
