/* What the parts of the model share. Each acts at `model->now`. */
#pragma once

#include "model/model.h"

uint32_t nc_resolve_anew(nc_model *model, uint32_t address);

NC_INLINE bool nc_is_resolved(const nc_model *model, uint32_t address) {
    return address < model->resolutions.count &&
           model->resolutions.at[address].epoch == model->tasks.epoch;
}

/* The track that an address means now; NC_NONE if the trace processor would refuse it.
 *
 * This may create a thread or a process, and a rehearsal must create the same. So only the player
 * may be the first to resolve an address that has an owner. */
NC_INLINE uint32_t nc_resolve(nc_model *model, uint32_t address) {
    return NC_LIKELY(nc_is_resolved(model, address)) ? model->resolutions.at[address].track
                                                     : nc_resolve_anew(model, address);
}

/* Member by member, since a wide copy of what has only just been written would stall. */
NC_INLINE void nc_set_origin(nc_origin *origin, const nc_origin *now) {
    origin->time = now->time;
    origin->serial = now->serial;
    origin->order = now->order;
    origin->flags = now->flags;
    origin->source = now->source;
    origin->thread = now->thread;
}

/* A track like another but for its name. */
uint32_t nc_renamed_track(nc_model *model, uint32_t track, uint32_t name);

NC_INLINE void nc_offer_name(nc_track_state *track, const nc_event *event) {
    if (NC_UNLIKELY(track->takes_name))
        track->name = event->name == NC_NAME_IN_TAIL ? NC_NO_STRING : event->name;
    track->takes_name = false;
}

/* A thread's own track. */
uint32_t nc_track_of_thread(nc_model *model, uint32_t thread);

/* Of `event`, these use the name, the category, the flags, the cookie and a duration. They give
 * the slice, which stays until the next call, or NULL if the event is refused. */
nc_slice *nc_begin_slice(nc_model *model, uint32_t track, const nc_event *event);
nc_slice *nc_complete_slice(nc_model *model, uint32_t track, const nc_event *event);

/* Makes this the event at hand. */
NC_INLINE void nc_enter_event(nc_model *model, const nc_event *event, nc_bytes tail,
                              uint32_t thread) {
    model->tail = tail;
    model->now = (nc_origin){event->time,  event->serial, model->now.order + 1,
                             event->flags, event->source, thread};
}

/* For the event at hand, unless it is scheduling or says who is who. */
void nc_play_on_track(nc_model *model, const nc_event *event, uint32_t track);

/* Plays the track's tape up to and with this time. */
void nc_play_tape(nc_model *model, uint32_t track, int64_t until);

NC_INLINE bool nc_is_tape_due(const nc_model *model, const nc_track_state *track, int64_t time) {
    nc_track_tape *tape = track->tape ? &model->recording->tapes.at[track->tape] : NULL;
    const nc_brief *next = tape ? nc_tape_peek(&tape->records) : NULL;
    return next && nc_time_of_brief(next, tape->time) <= time;
}

/* For the sorted events. */
void nc_play_record(nc_model *model, const nc_recorded *record);

/* False if nothing matches. */
bool nc_end_slice(nc_model *model, uint32_t track, const nc_event *event);

/* The top of the track's stack, or NULL. */
nc_slice *nc_innermost_slice(nc_model *model, uint32_t track);

/* May be NULL if it is empty. */
nc_stack *nc_stack_of_cookie(nc_model *model, uint32_t track, uint64_t cookie);

/* For a begin with NC_ONLY_ONCE. */
bool nc_is_repeat(nc_model *model, uint32_t track, const nc_event *event);

void nc_play_in_lane(nc_model *model, uint32_t base, const nc_event *event);
void nc_play_flow(nc_model *model, uint32_t track, const nc_event *event);
void nc_finish_slices(nc_model *model);

NC_INLINE void nc_report_need(nc_model *model, nc_need need) {
    if (model->observer.need && need.origin.serial)
        model->observer.need(model->observer.context, &need);
}

/* The player has resolved `event->track` as `track`, and has given threads their names. */
void nc_play_level(nc_model *model, uint32_t track, const nc_event *event);
void nc_finish_levels(nc_model *model);

bool nc_is_early_ftrace(const nc_model *model, const nc_event *record);

/* Whether the trace processor makes nothing of an event, since it comes before ftrace's start. */
NC_INLINE bool nc_is_dropped(const nc_model *model, const nc_event *record) {
    return NC_UNLIKELY(record->time < model->catalog->latest_ftrace_start) &&
           nc_is_early_ftrace(model, record);
}

/* `previous` is the thread that `event->other` means, or NC_NONE. */
void nc_play_scheduling(nc_model *model, uint32_t thread, uint32_t previous, const nc_event *event);
void nc_finish_scheduling(nc_model *model);

void nc_play_binder(nc_model *model, uint32_t track, const nc_event *event);
void nc_play_write(nc_model *model, uint32_t track, const nc_event *event);
void nc_play_queue(nc_model *model, uint32_t track, const nc_event *event);
void nc_play_buffer_step(nc_model *model, uint32_t track, const nc_event *event);

/* These report what the parts above still need. They come before nc_finish_slices(). */
void nc_finish_binder(nc_model *model);
void nc_finish_queues(nc_model *model);
void nc_finish_buffers(nc_model *model);
