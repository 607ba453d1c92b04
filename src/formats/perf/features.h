/* The features: descriptions that follow a file's records, or lead a pipe's. */
#pragma once

#include "formats/perf/profile.h"

enum { NC_FEATURES = 256, NC_DIRECTORY_FEATURE = 24, NC_FIRST_RECORDS_FEATURE = 134 };

bool nc_is_feature_wanted(uint64_t feature);

/* The events must have been read, and the bytes must stay. */
void nc_read_feature(nc_profile *profile, uint32_t feature, nc_bytes body);
