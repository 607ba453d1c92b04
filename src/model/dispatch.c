/* Takes an event on a track to the part of the model that it is about. */
#include "model/playing.h"

void nc_play_on_track(nc_model *model, const nc_event *event, uint32_t track) {
    if (model->observer.event && event->type > NC_COMPLETE)
        model->observer.event(model->observer.context, event, track);
    if (event->type >= NC_QUEUE_CREATE && event->type <= NC_NEED) {
        nc_play_queue(model, track, event);
        return;
    }
    if (NC_UNLIKELY(track == NC_NONE) ||
        (event->flags & NC_NEEDS_THREAD && model->tracks.at[track].thread == NC_NONE))
        return;
    if (NC_UNLIKELY(model->tracks.at[track].has_lanes) && event->type <= NC_COMPLETE)
        nc_play_in_lane(model, track, event);
    else if (event->type == NC_BEGIN)
        nc_begin_slice(model, track, event);
    else if (event->type == NC_END)
        nc_end_slice(model, track, event);
    else if (event->type == NC_COMPLETE)
        nc_complete_slice(model, track, event);
    else if (event->type == NC_FLOW)
        nc_play_flow(model, track, event);
    else if (event->type < NC_SWITCH)
        nc_play_level(model, track, event);
    else if (event->type == NC_WRITE_CALL)
        nc_play_write(model, track, event);
    else if (event->type < NC_QUEUE_CREATE)
        nc_play_binder(model, track, event);
    else
        nc_play_buffer_step(model, track, event);
}
