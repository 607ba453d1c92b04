/* What the run loop and the learning of shapes share. Private to this folder. */
#pragma once

#include "timeline/shapes.h"

/* Scans a frame, and fills in all of its shape but the mask. False if it is not a
 * plain packet. Once that is true of a shape, it stays so for the rest of the trace. */
bool nc_sketch_shape(const nc_shapes *shapes, const nc_timeline *timeline, nc_bytes frame,
                     nc_shape *shape);

void nc_init_store(nc_shapes *shapes, nc_arena *arena);

/* Makes room for the shapes of a new run. */
void nc_prepare_run(nc_shapes *shapes);

/* The shape of a frame that matches none of its bucket's, or NULL if the run must end before it. */
const nc_shape *nc_shape_of_stranger(nc_shapes *shapes, const nc_timeline *timeline, nc_bytes frame,
                                     size_t outline);

/* Whether it matters that an event is a V8 profile, whose times are inside its text. */
NC_INLINE bool nc_minds_phase(const nc_shapes *shapes, uint32_t machine) {
    return shapes->minds_phase || machine != NC_HOST;
}
