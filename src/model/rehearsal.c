/* Finds out who is who, before any slice is reported. */
#include "model/playing.h"

/* The commonest case: it only uses a track that is known. */
NC_INLINE bool changes_nothing(const nc_model *model, const nc_recorded *record) {
    return nc_is_packed(record) && nc_type_in(record) < NC_SWITCH &&
           nc_is_resolved(model, nc_track_in(record));
}

static nc_model *rehearse(nc_arena *arena, nc_recording *recording, nc_sorter *events) {
    nc_model *model = NC_NEW(arena, nc_model);
    nc_model_begin(model, arena, recording->catalog, NULL, (nc_observer){0});
    model->is_rehearsal = true;
    model->recording = recording;
    nc_sorter_rewind(events);
    for (const nc_recorded *record; (record = nc_sorter_next(events));)
        if (!changes_nothing(model, record))
            nc_play_record(model, record);
    NC_FREE(arena, model->tracks);
    NC_FREE(arena, model->resolutions);
    nc_map_free(arena, &model->tracks.keys);
    return model;
}

const nc_tasks *nc_rehearse(nc_arena *arena, nc_recording *events) {
    nc_model *model = events->has_cast ? rehearse(arena, events, &events->cast) : NULL;
    nc_forget_cast(events);
    if (model && model->tasks.epoch == NC_FIRST_EPOCH)
        return &model->tasks;
    if (model)
        nc_model_end(model);
    return &rehearse(arena, events, &events->sorted)->tasks;
}
