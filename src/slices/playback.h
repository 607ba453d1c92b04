/* A reading that records events, and then plays them for an observer. */
#pragma once

#include "query/query.h"

/* The first member of a mode's own structure. */
typedef struct {
    nc_consumer consumer;
    nc_query *query;
    nc_stage *stage;
    nc_recording events;
    nc_model model;
    bool asks_owners_last; /* Only once the play is over, which may spare it a rehearsal. */
    void (*take_slice)(void *context, const nc_slice *slice);
} nc_playback;

/* `begin` must call nc_playback_begin(). */
void nc_playback_init(nc_playback *playback, nc_query *query, void (*begin)(nc_consumer *),
                      void (*end)(nc_consumer *));

/* `take`, which may be NULL, gets the playback as its context. */
void nc_playback_begin(nc_playback *playback, unsigned wants, nc_item_taker *take);

/* Fails the job if the window misses the trace that has been read. */
void nc_playback_check_window(const nc_playback *playback);

/* Ends the recording, and finds out who is who. */
const nc_tasks *nc_playback_rehearse(nc_playback *playback);

/* Does both, and then plays. The observer gets the playback as its context, and of slices only
 * those that the window and the selection show. */
void nc_playback_play(nc_playback *playback, nc_observer observer);

NC_INLINE bool nc_shows_time(const nc_playback *playback, int64_t time) {
    return nc_piece_at(&playback->query->window, time) == 0;
}

/* Whether the window has any of the time from `begin` up to `end`, or the instant `begin`. */
NC_INLINE bool nc_shows_stretch(const nc_playback *playback, int64_t begin, int64_t end) {
    const nc_window *window = &playback->query->window;
    return begin < window->bounds[0] ? end > window->bounds[0] : nc_shows_time(playback, begin);
}

/* The trace's own number for the machine with this index; NC_NO_ID for the host. */
NC_INLINE int64_t nc_machine_id(const nc_playback *playback, uint32_t machine) {
    uint32_t id = nc_id_of_machine(playback->stage->timeline, machine);
    return id ? (int64_t)id : NC_NO_ID;
}

/* These two take NULL for nobody. */
NC_INLINE int64_t nc_id_of_task(const nc_task *task) {
    return task ? task->id : NC_NO_ID;
}

NC_INLINE nc_bytes nc_name_of_task(const nc_playback *playback, const nc_task *task) {
    return nc_text_of(playback->query->catalog, task ? task->name : NC_NO_STRING);
}
