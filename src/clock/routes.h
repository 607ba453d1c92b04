/* Keeps each clock's first link on its best path to the target. Private to this folder.
 *
 * Of the shortest paths, the best goes to the lowest next clock, as in the trace processor, and
 * then through the series that was seen first. */
#pragma once

#include "clock/clocks.h"

void nc_routes_add_series(nc_clocks *clocks, uint32_t series);

/* The clock has stepped back. */
void nc_routes_remove_source(nc_clocks *clocks, uint32_t clock);

void nc_routes_rebuild(nc_clocks *clocks);

/* Throws away every cached path. */
void nc_clocks_invalidate(nc_clocks *clocks);
