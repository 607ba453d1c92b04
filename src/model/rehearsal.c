/* Finds out who is who, before any slice is reported. */
#include "model/playing.h"

/* The commonest case, which takes no unpacking. */
NC_INLINE bool only_uses_its_track(const nc_model *model, const nc_recorded *record) {
    return nc_is_packed(record) && nc_type_in(record) < NC_SWITCH &&
           record->time >= model->catalog->latest_ftrace_start;
}

static nc_model *rehearse(nc_arena *arena, nc_recording *recording, nc_sorter *events) {
    nc_model *model = NC_NEW(arena, nc_model);
    nc_model_begin(model, arena, recording->catalog, NULL, (nc_observer){0});
    model->is_rehearsal = true;
    model->recording = recording;
    nc_sorter_rewind(events);
    for (const nc_recorded *record; (record = nc_sorter_next(events));) {
        if (only_uses_its_track(model, record)) {
            model->tasks.now = record->time;
            model->tasks.serial = 0;
            nc_resolve(model, nc_track_in(record));
        } else {
            nc_play_record(model, record);
        }
    }
    NC_FREE(arena, model->tracks);
    NC_FREE(arena, model->resolutions);
    nc_map_free(arena, &model->tracks.keys);
    return model;
}

const nc_tasks *nc_rehearse(nc_arena *arena, nc_recording *events) {
    nc_model *model = events->has_cast ? rehearse(arena, events, &events->cast) : NULL;
    nc_forget_cast(events);
    /* An event that was dropped may have been picked in place of one that counts. */
    if (model && model->tasks.epoch == NC_FIRST_EPOCH && !model->has_dropped)
        return &model->tasks;
    if (model)
        nc_model_end(model);
    return &rehearse(arena, events, &events->sorted)->tasks;
}
