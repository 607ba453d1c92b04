/* Plays a recording in the order of time, and keeps track of who is who. */
#include "model/stack.h"

void nc_model_begin(nc_model *model, nc_arena *arena, nc_catalog *catalog, const nc_tasks *final,
                    nc_observer observer) {
    *model = (nc_model){.arena = arena,
                        .catalog = catalog,
                        .observer = observer,
                        .tasks = {.arena = arena, .catalog = catalog, .epoch = NC_FIRST_EPOCH},
                        .final = final ? final : &model->tasks};
    if (!observer.alarm)
        model->observer.alarm_time = INT64_MAX;
}

NC_INLINE uint32_t thread_meant_by(nc_model *model, uint64_t address) {
    uint32_t track = nc_resolve(model, (uint32_t)address);
    return track == NC_NONE ? NC_NONE : model->tracks.at[track].thread;
}

NC_INLINE void name_thread(nc_model *model, uint32_t thread, uint32_t name,
                           nc_authority authority) {
    nc_task *task = thread == NC_NONE ? NULL : &model->tasks.threads.at[thread].task;
    if (task && (task->name != name || task->authority < authority))
        nc_name_task(&model->tasks, task, name, authority);
}

static void name_from_listing(nc_model *model, nc_task *task, const nc_event *event) {
    nc_name_task(&model->tasks, task, event->name, (nc_authority)event->value);
    if (model->is_rehearsal && model->tail.size > 0) {
        nc_blob_set(model->arena, &task->listing, nc_find_bytes(model->tail, NC_TAIL_LISTING));
        task->listed_name = event->name;
    }
}

static void play_birth(nc_model *model, const nc_event *event) {
    nc_tasks *tasks = &model->tasks;
    const nc_address *address = nc_address_at(model->catalog, event->track);
    int64_t id = address->kind == NC_OF_PROCESS ? address->ids.pid : address->ids.tid;
    uint32_t parent = thread_meant_by(model, event->other), thread;
    if (event->type == NC_NEW_PROCESS) {
        uint32_t process = nc_start_process(tasks, address->machine, id);
        nc_name_task(tasks, &tasks->processes.at[process].task, event->name,
                     NC_PROCESS_NAMED_BY_SYSTEM);
        thread = nc_thread_of(tasks, address->machine, (nc_ids){id, id});
    } else {
        thread = nc_start_thread(tasks, address->machine, id);
        if (parent != NC_NONE)
            nc_relate_threads(tasks, parent, thread);
    }
    name_thread(model, thread, event->name, NC_THREAD_NAMED_BY_KERNEL);
    model->now.thread = thread;
    if (!model->is_rehearsal)
        nc_play_scheduling(model, thread, parent, event);
}

static void play_exit(nc_model *model, const nc_event *event) {
    const nc_address *address = nc_address_at(model->catalog, event->track);
    uint32_t thread = nc_live_thread(&model->tasks, address->machine, address->ids);
    if (thread == NC_NONE)
        return;
    model->now.thread = thread;
    if (!model->is_rehearsal)
        nc_play_scheduling(model, thread, NC_NONE, event);
    nc_end_thread(&model->tasks, thread);
}

static void play_alias(nc_model *model, const nc_event *event) {
    const nc_address *address = nc_address_at(model->catalog, event->track);
    nc_map_put(model->arena, &model->tasks.aliases,
               (uint64_t)address->ids.pid << 32 | (uint32_t)event->value, address->machine,
               (uint32_t)address->ids.tid & INT32_MAX);
}

static void play_name(nc_model *model, const nc_event *event) {
    nc_tasks *tasks = &model->tasks;
    uint32_t index = nc_resolve(model, event->track);
    if (index == NC_NONE)
        return;
    const nc_track_state *track = &model->tracks.at[index];
    nc_thread *thread = track->thread == NC_NONE ? NULL : &tasks->threads.at[track->thread];
    uint32_t process_index = thread ? thread->process : track->process;
    nc_task *process = process_index == NC_NONE ? NULL : &tasks->processes.at[process_index].task;
    if (event->type == NC_THREAD_NAME && thread) {
        name_from_listing(model, &thread->task, event);
    } else if (event->type == NC_PROCESS_NAME && process) {
        name_from_listing(model, process, event);
    } else if (event->type == NC_RENAME && thread) {
        nc_name_task(tasks, &thread->task, event->name, NC_THREAD_NAMED_BY_KERNEL);
        if (process && process->id == thread->task.id)
            nc_name_task(tasks, process, event->name, NC_PROCESS_NAMED_BY_SYSTEM);
    }
}

static void play_identity(nc_model *model, const nc_event *event) {
    switch (event->type) {
    case NC_NEW_PROCESS:
    case NC_NEW_THREAD: play_birth(model, event); break;
    case NC_EXIT: play_exit(model, event); break;
    case NC_ALIAS: play_alias(model, event); break;
    default: play_name(model, event);
    }
}

NC_INLINE void play_scheduling(nc_model *model, const nc_event *event, uint32_t track) {
    uint32_t thread = model->tracks.at[track].thread, previous = NC_NONE;
    if (thread == NC_NONE)
        return;
    name_thread(model, thread, event->name, NC_THREAD_NAMED_BY_KERNEL);
    if (event->type == NC_SWITCH && event->other) {
        previous = thread_meant_by(model, event->other);
        name_thread(model, previous, event->category, NC_THREAD_NAMED_BY_KERNEL);
    }
    if (!model->is_rehearsal)
        nc_play_scheduling(model, thread, previous, event);
}

static void play_tapes(nc_model *model, int64_t until) {
    for (uint32_t i = 0; i < model->taped_tracks.count; i++)
        nc_play_tape(model, model->taped_tracks.at[i], until);
}

static void ring_alarms(nc_model *model, int64_t time) {
    nc_observer *observer = &model->observer;
    while (observer->alarm_time <= time && observer->alarm_time != INT64_MAX) {
        play_tapes(model, nc_subtract_saturating(observer->alarm_time, 1));
        observer->alarm_time = observer->alarm(observer->context);
    }
}

void nc_play_record(nc_model *model, const nc_recorded *record) {
    nc_event event;
    nc_bytes tail = nc_recall_event(model->recording, record, &event);
    if (nc_is_dropped(model, &event))
        return;
    if (NC_UNLIKELY(event.time >= model->observer.alarm_time))
        ring_alarms(model, event.time);
    model->tasks.now = event.time;
    model->tasks.serial = event.type >= NC_FIRST_IDENTITY_EVENT ? event.serial : 0;
    if (event.type >= NC_FIRST_IDENTITY_EVENT) {
        nc_enter_event(model, &event, tail, NC_NONE);
        play_identity(model, &event);
        return;
    }
    uint32_t track = nc_resolve(model, event.track);
    uint32_t thread = model->resolutions.at[event.track].thread;
    if (model->is_rehearsal) {
        if (nc_is_scheduling(event.type) && track != NC_NONE)
            play_scheduling(model, &event, track);
        return;
    }
    if (track != NC_NONE && nc_is_scheduling(event.type)) {
        nc_enter_event(model, &event, NC_NO_BYTES, thread);
        if (model->observer.event)
            model->observer.event(model->observer.context, &event, track);
        play_scheduling(model, &event, track);
        return;
    }
    if (track != NC_NONE && nc_is_tape_due(model, &model->tracks.at[track], event.time))
        nc_play_tape(model, track, event.time);
    nc_enter_event(model, &event, tail, thread);
    nc_play_on_track(model, &event, track);
}

NC_INLINE size_t size_of_usual(bool has_serials) {
    return sizeof(nc_recorded) + has_serials * sizeof(uint64_t);
}

/* Sorted events of a track that has a tape must first ask whether that is due. */
static uint32_t find_usual_stack(nc_model *model, nc_resolution *found, int64_t time) {
    const nc_track_state *track = found->track == NC_NONE ? NULL : &model->tracks.at[found->track];
    if (!track || nc_is_tape_due(model, track, time))
        return NC_NONE;
    found->stack = track->tape ? NC_NONE : nc_usual_stack(track);
    return nc_usual_stack(track);
}

/* False, with nothing done, unless it is a usual event on a track that is ready for those. */
NC_INLINE bool play_if_usual(nc_model *model, const nc_recorded *record, int64_t ftrace_start,
                             bool has_serials) {
    if (!nc_is_usual(record, size_of_usual(has_serials)) ||
        NC_UNLIKELY(record->time >= model->observer.alarm_time ||
                    !nc_is_resolved(model, nc_track_in(record))) ||
        (NC_UNLIKELY(record->time < ftrace_start) &&
         nc_style_in(model->recording, record)->flags & NC_FROM_FTRACE))
        return false;
    nc_resolution *found = &model->resolutions.at[nc_track_in(record)];
    uint32_t stack = found->stack;
    if (stack == NC_NONE && (stack = find_usual_stack(model, found, record->time)) == NC_NONE)
        return false;
    nc_play_usual(model, &model->stacks.at[stack],
                  (nc_usual_event){record->time, nc_type_in(record), record->what, record->words},
                  *found, has_serials);
    return true;
}

NC_INLINE void play_sorted_with(nc_model *model, bool has_serials) {
    nc_sorter *sorted = &model->recording->sorted;
    const int64_t ftrace_start = model->catalog->latest_ftrace_start;
    for (const nc_recorded *record; (record = nc_sorter_next(sorted));)
        if (!play_if_usual(model, record, ftrace_start, has_serials))
            nc_play_record(model, record);
}

static void play_sorted(nc_model *model) {
    if (model->recording->serial_words)
        play_sorted_with(model, true);
    else
        play_sorted_with(model, false);
}

static void play_recording(nc_model *model, nc_recording *events) {
    model->recording = events;
    nc_sorter_rewind(&events->sorted);
    for (uint32_t tape = 1; tape < events->tapes.count; tape++) {
        nc_tape_rewind(&events->tapes.at[tape].records);
        events->tapes.at[tape].time = 0;
    }
    play_sorted(model);
    ring_alarms(model, INT64_MAX);
    play_tapes(model, INT64_MAX);
}

/* They are only about who is who, so there are no tapes. */
void nc_play_so_far(nc_model *model, nc_recording *events) {
    play_recording(model, events);
    nc_recording_clear(events);
}

void nc_play(nc_model *model, nc_recording *events) {
    play_recording(model, events);
    model->tail = NC_NO_BYTES;
    nc_finish_scheduling(model);
    nc_finish_binder(model);
    nc_finish_queues(model);
    nc_finish_buffers(model);
    nc_finish_levels(model);
    nc_finish_slices(model);
}

void nc_model_end(nc_model *model) {
    nc_arena *arena = model->arena;
    NC_EACH (stack, model->stacks) {
        stack->slices.count = stack->prepared;
        NC_EACH (slice, stack->slices) {
            NC_FREE(arena, slice->tail);
            NC_FREE(arena, slice->flows);
        }
        NC_FREE(arena, stack->slices);
        NC_FREE(arena, stack->waiting_flows);
    }
    NC_FREE(arena, model->stacks);
    NC_FREE(arena, model->tracks);
    NC_FREE(arena, model->taped_tracks);
    NC_FREE(arena, model->resolutions);
    NC_FREE(arena, model->tasks.threads);
    NC_FREE(arena, model->tasks.processes);
    nc_map_free(arena, &model->stacks.keys);
    nc_map_free(arena, &model->tracks.keys);
    nc_map_free(arena, &model->tasks.newest_threads);
    nc_map_free(arena, &model->tasks.newest_processes);
}
