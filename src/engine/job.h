/* Opens a job whose readings are not the ones that its options ask for. */
#pragma once

#include "engine/plan.h"

typedef nc_readings nc_planner(nc_stage *stage, void *context);

/* NORMCLOCK_OK while it wants more input. */
normclock_status nc_status_of(const normclock *job);

/* As normclock_open(). The options still decide how much memory the consumers have. */
normclock *nc_open_planned(const normclock_options *options, void *workspace, size_t size,
                           nc_planner *plan, void *context);
