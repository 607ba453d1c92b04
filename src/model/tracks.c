/* Finds the track, and so the thread or process, that an address means at the time. */
#include "model/playing.h"

/* The kinds of key in the table of tracks. */
typedef enum { OF_NOBODY, OF_THREAD, OF_PROCESS, OF_DESCRIPTOR, RENAMED } key_kind;

static uint64_t key_of(key_kind kind, uint32_t number) {
    return (uint64_t)kind << 32 | number;
}

static uint32_t add_track(nc_model *model, uint64_t key, uint32_t scope, nc_track_state track) {
    track.stack = track.level = NC_NONE;
    if (track.process != NC_NONE)
        track.name = nc_true_name(model->catalog, track.name, NC_TRACK_NAME);
    *NC_ENTRY(model->arena, model->tracks, key, scope) = track;
    return model->tracks.latest;
}

uint32_t nc_renamed_track(nc_model *model, uint32_t track, uint32_t name) {
    uint32_t found = nc_map_find(&model->tracks.keys, key_of(RENAMED, name), track);
    nc_track_state renamed = model->tracks.at[track];
    renamed.name = name;
    renamed.tape = 0;
    renamed.keeps_stack = false;
    return found != NC_NONE ? found : add_track(model, key_of(RENAMED, name), track, renamed);
}

uint32_t nc_track_of_thread(nc_model *model, uint32_t index) {
    const nc_thread *thread = &model->tasks.threads.at[index];
    if (thread->track == NC_NONE) {
        nc_ids ids = {NC_NO_ID, thread->task.id};
        model->tasks.threads.at[index].track =
            add_track(model, key_of(OF_THREAD, NC_NO_ADDRESS), index,
                      (nc_track_state){
                          .machine = thread->task.machine,
                          .thread = index,
                          .process = NC_NONE,
                          .address = nc_thread_address(model->catalog, thread->task.machine, ids),
                          .is_threads_own = true,
                          .is_threads_main = true});
    }
    return thread->track;
}

/* Addresses that differ only in how they say whose the track is mean the same one. */
static uint32_t owned_track(nc_model *model, uint32_t number, key_kind kind, uint32_t owner) {
    const nc_address *address = nc_address_at(model->catalog, number);
    if (kind == OF_THREAD && !address->name && !address->family && !address->is_counter)
        return nc_track_of_thread(model, owner);
    nc_address rest = {.number = address->number,
                       .machine = address->machine,
                       .name = address->name,
                       .family = address->family,
                       .is_counter = address->is_counter};
    uint64_t key = key_of(kind, nc_address_number(model->catalog, &rest));
    uint32_t found = nc_map_find(&model->tracks.keys, key, owner);
    return found != NC_NONE
               ? found
               : add_track(model, key, owner,
                           (nc_track_state){.machine = address->machine,
                                            .thread = kind == OF_THREAD ? owner : NC_NONE,
                                            .process = kind == OF_PROCESS ? owner : NC_NONE,
                                            .name = address->name,
                                            .address = number,
                                            .is_counter = address->is_counter,
                                            .has_lanes =
                                                address->number == NC_HAS_LANES && !address->name});
}

static bool has_whole_ancestry(const nc_catalog *catalog, uint32_t index) {
    for (int depth = 0; depth < NC_DEEPEST_TRACK; depth++) {
        index = catalog->descriptors.at[index].parent;
        if (index == NC_NONE)
            return true;
        if (!catalog->descriptors.at[index].reading)
            return false;
    }
    return false;
}

/* A process in a namespace knows only the ids that it has in there. */
static int64_t outer_id(const nc_model *model, const nc_descriptor *descriptor, int64_t id) {
    uint32_t outer =
        nc_map_find(&model->tasks.aliases, (uint64_t)descriptor->trusted_pid << 32 | (uint32_t)id,
                    descriptor->machine);
    return descriptor->trusted_pid > 0 && outer != NC_NONE ? outer : NC_NO_ID;
}

/* A second track for the same thread or process means that the id has been used again. */
static void find_own_task(nc_model *model, uint32_t index, nc_track_state *track) {
    nc_tasks *tasks = &model->tasks;
    const nc_descriptor *descriptor = &model->catalog->descriptors.at[index];
    int64_t pid = outer_id(model, descriptor, descriptor->ids.pid);
    nc_ids ids = {pid != NC_NO_ID ? pid : descriptor->ids.pid, descriptor->ids.tid};
    if (ids.tid == NC_NO_ID) {
        track->process = nc_process_of(tasks, track->machine, ids.pid);
        if (tasks->processes.at[track->process].task.descriptor != NC_NONE)
            track->process = nc_start_process(tasks, track->machine, ids.pid);
        tasks->processes.at[track->process].task.descriptor = index;
        return;
    }
    int64_t tid = outer_id(model, descriptor, ids.tid);
    ids.tid = tid != NC_NO_ID ? tid : descriptor->is_sandboxed ? nc_sandboxed_tid(ids) : ids.tid;
    track->thread = nc_thread_of(tasks, track->machine, ids);
    if (tasks->threads.at[track->thread].task.descriptor != NC_NONE) {
        nc_start_thread(tasks, track->machine, ids.tid);
        track->thread = nc_thread_of(tasks, track->machine, ids);
    }
    tasks->threads.at[track->thread].task.descriptor = index;
}

/* It keeps the owner that it has when it is first used.
 * NOLINTNEXTLINE(misc-no-recursion): no deeper than NC_DEEPEST_TRACK. */
static uint32_t described_track(nc_model *model, uint32_t index) {
    uint64_t key = key_of(OF_DESCRIPTOR, index);
    uint32_t found = nc_map_find(&model->tracks.keys, key, 0);
    if (found != NC_NONE || !has_whole_ancestry(model->catalog, index))
        return found;
    const nc_descriptor *descriptor = &model->catalog->descriptors.at[index];
    nc_track_state track = {.machine = descriptor->machine,
                            .thread = NC_NONE,
                            .process = NC_NONE,
                            .name = descriptor->name,
                            .address = descriptor->address,
                            .is_counter = descriptor->is_counter};
    uint32_t parent =
        descriptor->parent == NC_NONE ? NC_NONE : described_track(model, descriptor->parent);
    if (descriptor->ids.pid != NC_NO_ID) {
        find_own_task(model, index, &track);
        track.is_threads_main = track.thread != NC_NONE;
    } else {
        track.takes_name = !track.name;
        track.thread = parent == NC_NONE ? NC_NONE : model->tracks.at[parent].thread;
        track.process = parent == NC_NONE ? NC_NONE : model->tracks.at[parent].process;
    }
    if (descriptor->ids.tid == NC_NO_ID || descriptor->is_separate)
        return add_track(model, key, 0, track);
    found = nc_track_of_thread(model, track.thread);
    nc_map_put(model->arena, &model->tracks.keys, key, 0, found);
    return found;
}

/* An address's first event is always a sorted one, so this comes before any on its tape is due. */
static void attach_tape(nc_model *model, uint32_t track, uint32_t address) {
    uint16_t tape = nc_tape_number(model->recording, address);
    if (!tape || track == NC_NONE || model->is_rehearsal || model->tracks.at[track].tape)
        return;
    model->tracks.at[track].tape = tape;
    *NC_PUSH(model->arena, model->taped_tracks) = track;
    /* Another address may have found the track's stack, and must now mind its tape. */
    if (model->tracks.at[track].stack != NC_NONE)
        for (uint32_t i = 0; i < model->resolutions.count; i++)
            model->resolutions.at[i].stack = NC_NONE;
}

/* The trace processor finds a thread's process only at the end, so a track of the process of a
 * thread that has none yet is the thread's. */
static uint32_t track_of_process_of(nc_model *model, uint32_t number, uint32_t base) {
    const nc_track_state *track = &model->tracks.at[base];
    uint32_t thread = track->thread;
    uint32_t process = thread == NC_NONE ? track->process : model->tasks.threads.at[thread].process;
    if (process == NC_NONE && thread != NC_NONE && thread < model->final->threads.count &&
        model->final->threads.at[thread].process < model->final->processes.count)
        process = model->final->threads.at[thread].process;
    return process != NC_NONE  ? owned_track(model, number, OF_PROCESS, process)
           : thread != NC_NONE ? owned_track(model, number, OF_THREAD, thread)
                               : NC_NONE;
}

bool nc_slices_need_final(const nc_catalog *catalog) {
    for (uint32_t number = NC_NO_ADDRESS + 1; number < catalog->addresses.strings.count; number++) {
        const nc_address *address = nc_address_at(catalog, number);
        if (address->kind == NC_OF_PROCESS_OF && !address->is_counter)
            return true;
    }
    return false;
}

/* NOLINTNEXTLINE(misc-no-recursion): a base has no base of its own. */
uint32_t nc_resolve_anew(nc_model *model, uint32_t number) {
    nc_resolution found = {NC_NONE, NC_NONE, 0, NC_NONE};
    const nc_address *address =
        number == NC_NO_ADDRESS ? NULL : nc_address_at(model->catalog, number);
    uint32_t base = NC_NONE;
    if (address && (address->kind == NC_OF_PROCESS_OF || address->kind == NC_SHARED_BY)) {
        base = nc_resolve_anew(model, address->base);
        found.thread = model->resolutions.at[address->base].thread;
    }
    switch (address ? (int)address->kind : -1) {
    case NC_OF_NOBODY: found.track = owned_track(model, number, OF_NOBODY, 0); break;
    case NC_OF_THREAD:
        found.thread = nc_thread_of(&model->tasks, address->machine, address->ids);
        found.track = owned_track(model, number, OF_THREAD, found.thread);
        break;
    case NC_OF_PROCESS:
        found.track = owned_track(model, number, OF_PROCESS,
                                  nc_process_of(&model->tasks, address->machine, address->ids.pid));
        found.thread = nc_live_thread(&model->tasks, address->machine,
                                      (nc_ids){address->ids.pid, address->ids.pid});
        break;
    case NC_OF_DESCRIPTOR:
        found.track = described_track(model, address->base);
        attach_tape(model, found.track, number);
        break;
    case NC_OF_PROCESS_OF:
        found.track = base == NC_NONE ? NC_NONE : track_of_process_of(model, number, base);
        break;
    case NC_SHARED_BY:
        found.track = base == NC_NONE ? NC_NONE : owned_track(model, number, OF_NOBODY, 0);
        break;
    default: break;
    }
    found.epoch = model->tasks.epoch;
    *NC_SLOT(model->arena, model->resolutions, number) = found;
    return found.track;
}
