/* What the run loop and the learning of shapes share. Private to this folder. */
#pragma once

#include "timeline/shapes.h"

/* Scans a frame, and fills in all of its shape but the mask. False if it is not a
 * plain packet. Once that is true of a shape, it stays so for the rest of the trace. */
bool nc_sketch_shape(nc_shapes *shapes, const nc_timeline *timeline, nc_bytes frame,
                     nc_shape *shape);

/* Makes room for the shapes of a new run, and retires the lanes if they may be out of date. */
void nc_prepare_run(nc_shapes *shapes, const nc_timeline *timeline);

/* The shape of a frame that matches none of its bucket's, or NULL if the run must end before it. */
const nc_shape *nc_shape_of_stranger(nc_shapes *shapes, const nc_timeline *timeline, nc_bytes frame,
                                     uint16_t *bucket);

/* Sets up a packet's lane, with a path that covers its timestamp if it is to get
 * a time. False if the packet must take the slow way. */
bool nc_open_lane(nc_shapes *shapes, nc_timeline *timeline, uint64_t key, const nc_plain *plain);

/* Among many sequences, opening a lane waits for memory three times. This overlaps those waits. */
void nc_prefetch_lanes(nc_timeline *timeline, nc_plain *first, const nc_plain *end);

NC_INLINE uint64_t nc_sequence_id_of(const nc_plain *plain) {
    const nc_slot *slot = &plain->shape->sequence;
    return nc_extract(nc_load64(plain->frame + slot->at), slot->bits);
}

/* Whether it matters that an event is a V8 profile, whose times are inside its text. */
NC_INLINE bool nc_minds_phase(const nc_shapes *shapes, uint32_t machine) {
    return shapes->minds_phase || machine != NC_HOST;
}
