/* What an ftrace bundle says of its CPU and its clock. */
#pragma once

#include "packet/scan.h"

typedef struct {
    uint32_t cpu, ftrace_clock;
    uint32_t clock; /* 0 if the bundle names one that nobody knows. */
    bool has_cpu, has_times, has_descriptors, names_clock;
    bool has_pair; /* Readings of its clock and of BOOTTIME at one instant. */
    int64_t pair_ftrace, pair_boot;
    int64_t data_start; /* The end of the previous bundle, or 0. */
} nc_bundle;

void nc_scan_bundle(nc_bytes bytes, nc_bundle *bundle);
