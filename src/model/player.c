/* Takes each event to the part of the model that it is about. */
#include "model/playing.h"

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

NC_INLINE void play_on_track(nc_model *model, const nc_event *event, uint32_t track) {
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

NC_INLINE void enter(nc_model *model, const nc_event *event, nc_bytes tail, uint32_t thread) {
    model->tail = tail;
    model->now = (nc_origin){event->time,  event->serial, model->now.order + 1,
                             event->flags, event->source, thread};
}

NC_INLINE void show_and_play(nc_model *model, const nc_event *event, uint32_t track) {
    if (model->observer.event && event->type > NC_COMPLETE)
        model->observer.event(model->observer.context, event, track);
    play_on_track(model, event, track);
}

void nc_play_taped(nc_model *model, uint32_t track, const nc_recorded *record) {
    nc_event event;
    nc_bytes tail = nc_recall_event(model->recording, record, &event);
    enter(model, &event, tail, NC_NONE);
    show_and_play(model, &event, track);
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
        enter(model, &event, tail, NC_NONE);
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
        enter(model, &event, NC_NO_BYTES, thread);
        if (model->observer.event)
            model->observer.event(model->observer.context, &event, track);
        play_scheduling(model, &event, track);
        return;
    }
    if (track != NC_NONE && nc_is_tape_due(model, &model->tracks.at[track], event.time))
        nc_play_tape(model, track, event.time);
    enter(model, &event, tail, thread);
    show_and_play(model, &event, track);
}

static void play_recording(nc_model *model, nc_recording *events) {
    model->recording = events;
    nc_sorter_rewind(&events->sorted);
    for (uint32_t tape = 1; tape < events->tapes.count; tape++) {
        nc_tape_rewind(&events->tapes.at[tape].records);
        events->tapes.at[tape].time = 0;
    }
    nc_play_sorted(model);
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
