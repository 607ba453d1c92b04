/* Cuts windows out of a trace. A survey reads it once to learn what each piece needs from outside
 * itself, and a second reading writes the pieces. */
#pragma once

#include "timeline/consumer.h"

nc_consumer *nc_cut_new(nc_stage *stage);
