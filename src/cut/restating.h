/* Says again, in other words, the slices that their own events would not give in a piece. */
#pragma once

#include "cut/plan.h"

typedef enum { NC_BEGINS = NC_TYPE_BEGIN, NC_ENDS, NC_IS_INSTANT } nc_phase;

/* A slice's begin or end, or all of an instant. */
typedef struct {
    nc_origin origin;
    uint32_t track, category;
    nc_phase phase;
} nc_edge;

/* restating.c */

/* Whether track events can join its slices: it is a thread's own, or the SDK's. */
bool nc_takes_track_events(const nc_plan *plan, uint32_t track);

/* A track event can say whose a thread is, but not that nobody knows. */
bool nc_can_name_owner(nc_owner owner);

/* On such a track, just before the origin's item. `name` may be NC_ABSENT. */
void nc_restate_edge(nc_plan *plan, const nc_edge *edge, nc_bytes name, unsigned piece);

/* The same, on the track with this uuid. */
void nc_restate_on(nc_plan *plan, uint64_t uuid, const nc_edge *edge, nc_bytes name,
                   unsigned piece);

/* Leaves the item out, but not what has been restated before it. */
void nc_remove_item(nc_plan *plan, nc_origin origin, unsigned piece);

/* An FtraceEvent with no time, as NC_REPLACE takes it, and the event inside that. */
typedef struct {
    nc_nest outer, inner;
} nc_event_nest;

nc_event_nest nc_open_ftrace_event(nc_buffer *out, int64_t tid, uint32_t field);
void nc_close_ftrace_event(nc_buffer *out, nc_event_nest nest);

/* Has the plan's scratch buffer take the item's place. */
void nc_replace_item(nc_plan *plan, nc_origin origin, unsigned piece);

/* side_tracks.c */

/* Gives the slice a new track, with the name and the owner of its own, and removes its items. */
void nc_set_slice_aside(nc_plan *plan, const nc_slice *slice, nc_pieces pieces);

/* tangles.c */

/* Its parent ends it as it begins. A selection restates it as an instant, and removes its item. */
NC_INLINE bool nc_is_cut_to_nothing(const nc_slice *slice) {
    return slice->duration == 0 && nc_is_borrowed(slice->end);
}

/* For every slice of a selection, kept or not, and else for those with a tangled begin. True if it
 * has been set aside, and is not to be carried. */
bool nc_untangle_slice(nc_plan *plan, const nc_slice *slice, bool is_selected, nc_pieces pieces);

/* After the last slice. */
void nc_plan_shared_items(nc_plan *plan);
