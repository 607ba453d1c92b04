/* Finds out who is who, before any slice is reported. */
#include "model/playing.h"

NC_INLINE bool keeps_its_name(const nc_model *model, uint32_t address, uint32_t name) {
    if (!nc_is_resolved(model, address))
        return false;
    const uint32_t thread = model->resolutions.at[address].thread;
    const nc_task *task = name && thread != NC_NONE ? &model->tasks.threads.at[thread].task : NULL;
    return !name || (task && (task->name == name ? task->authority >= NC_THREAD_NAMED_BY_KERNEL
                                                 : task->authority > NC_THREAD_NAMED_BY_KERNEL));
}

/* The commonest case: it uses a track that is known, or calls a thread what it is called. */
NC_INLINE bool changes_nothing(const nc_model *model, const nc_recorded *record) {
    if (!nc_is_packed(record) || (int)nc_type_in(record) >= NC_FIRST_IDENTITY_EVENT)
        return false;
    if (!nc_is_scheduling(nc_type_in(record)))
        return nc_is_resolved(model, nc_track_in(record));
    const uint32_t previous = (uint32_t)nc_other_in(model->recording, record);
    return keeps_its_name(model, nc_track_in(record), nc_name_in(record)) &&
           (!previous ||
            keeps_its_name(model, previous, nc_style_in(model->recording, record)->category));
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
