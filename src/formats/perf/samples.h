/* Writes samples and their counters. Each event has a sequence, whose defaults name it. */
#pragma once

#include "formats/perf/stacks.h"

typedef struct nc_samples nc_samples;

nc_samples *nc_samples_new(nc_profile *profile, nc_stacks *stacks);

void nc_put_sample(nc_samples *samples, const nc_happening *sample);

/* A time of 0 is none, and so is a CPU of NC_NONE. */
void nc_put_loss(nc_samples *samples, int64_t time, uint32_t cpu, uint64_t count);
