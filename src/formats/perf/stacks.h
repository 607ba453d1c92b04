/* Interns call chains, with their frames, mappings and function names. */
#pragma once

#include "formats/perf/tasks.h"

typedef struct nc_stacks nc_stacks;

nc_stacks *nc_stacks_new(nc_perf_tasks *tasks);

/* The iid of a sample's stack; 0 if it has none. */
uint32_t nc_intern_stack(nc_stacks *stacks, nc_out_sequence *sequence, const nc_happening *sample);

uint32_t nc_intern_mapping(nc_stacks *stacks, nc_out_sequence *sequence, nc_mapping *mapping);
