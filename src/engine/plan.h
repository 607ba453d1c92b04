/* What follows from a job's options: whether they make sense, its memory, and its readings. */
#pragma once

#include "framing/import.h"
#include "timeline/consumer.h"

typedef struct {
    size_t clocks, tables, spilled, total;
} nc_layout;

/* False if the limits are too large to address, or too small to work with. */
bool nc_lay_out(const normclock_options *options, nc_layout *layout);

/* A job reads its input once for the mode that the options ask for, and once before that if the
 * mode needs a survey. */
typedef struct {
    nc_consumer *survey; /* May be NULL. */
    nc_consumer *mode;
    const bool *has_enough; /* If given, the job is done after a push that has made it true. */

    /* If given, where jobs on one input share its imported packets, and the arena for that. */
    nc_converted *converted;
    nc_arena *lasting;
} nc_readings;

nc_readings nc_plan_readings(nc_stage *stage);
