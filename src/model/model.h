/* The one model of a trace: it plays events in the order of their times, with the trace processor's
 * meaning, and tells an observer of the slices, levels and scheduling that they make.
 *
 * It keeps only what is in progress. A name may be given long after a thread's slices, so events
 * are rehearsed first, and each later play knows from the start how everybody ends up. */
#pragma once

#include "model/tasks.h"
#include "payloads/recording.h"

/* The event that began or ended something. Unless serials were wanted, only its time and its source
 * are sure to be given, and `order` says only whether there is such an event. */
typedef struct {
    int64_t time;
    uint64_t serial; /* Its item's. 0 if there is no such event, or serials were not wanted. */
    uint64_t order;  /* Its position in the play, from 1; 0 if there is none. See nc_play(). */
    uint16_t flags;  /* The event's. */
    uint32_t source;
    uint32_t thread; /* The one whose id it gave, or its process's main thread, or NC_NONE. */
} nc_origin;

enum { NC_UNENDED = -1 };

typedef struct {
    nc_flow_mark mark;
    nc_origin origin;
} nc_flow_step;

typedef NC_ARRAY(nc_flow_step) nc_flow_steps;

typedef struct {
    nc_origin begin, end; /* A complete slice has no `end`. */
    int64_t duration;     /* Or NC_UNENDED. */
    int64_t nested_ns;    /* The time of its children that have ended. */
    uint32_t track, depth;
    uint32_t name, category; /* Use nc_name_of_slice(), since the name may be in the tail. */
    nc_blob tail;            /* Those of its events, one after the other. */
    nc_flow_steps flows;
} nc_slice;

/* Slices that nest. */
typedef struct {
    NC_ARRAY(nc_slice) slices;
    uint32_t prepared; /* This many have blobs that can be used again. */
    uint32_t finished; /* How many have a duration. */
    uint32_t scope;    /* With `cookie`, its key. */
    uint64_t cookie;
    nc_flow_steps waiting_flows;
} nc_stack;

typedef struct {
    uint32_t machine;
    uint32_t thread, process; /* Indexes, or NC_NONE. With a thread, ask nc_owner_of(). */
    uint32_t name;
    uint32_t address; /* One that has meant it. */
    uint32_t stack;   /* For slices with no cookie; NC_NONE while there is none. */
    uint32_t level;   /* NC_NONE until there is one. */
    uint16_t tape;    /* Of the recording; 0 for none. */
    bool is_counter;
    bool is_threads_own;
    bool is_threads_main; /* Its own, or one that the SDK keeps beside that. */
    bool has_lanes;
    bool keeps_stack; /* Even while that is empty. */
    bool is_writing;  /* Its thread is in sys_write. */
    bool takes_name;  /* From its first slice or state. */
} nc_track_state;

/* A counter's value, from `begin` up to `until`. */
typedef struct {
    nc_origin begin;
    int64_t until; /* INT64_MAX for its last. */
    int64_t value; /* A double's bits, if `begin` has NC_IS_REAL. */
    uint32_t track;
} nc_level;

/* A thread's time on a CPU. */
typedef struct {
    nc_origin begin, end; /* The last on each CPU has no `end`. */
    uint32_t thread, machine, cpu;
} nc_stint;

typedef enum {
    NC_AS_IT_IS,
    NC_WITH_TOTAL, /* Field number `key` must say `value`, which is the sum so far. */
    NC_DISOWNED,   /* It must begin or end nothing on its own thread. */
    NC_LEFT_OUT,   /* A cut that does not show all of `when` is right only without it. */
} nc_need_form;

/* A cut that shows any moment of `when` is right only if it has this item. */
typedef struct {
    nc_origin origin;
    nc_span when;
    uint32_t track; /* Whose sake it is for, or NC_NONE. */
    nc_need_form form;
    uint64_t key, value;
} nc_need;

/* Any of the callbacks may be NULL. What they are given stays only until they return. */
typedef struct {
    void *context;
    void (*slice)(void *context, const nc_slice *slice); /* Once it has left its stack. */
    void (*level)(void *context, const nc_level *level); /* Once it is replaced. */
    void (*stint)(void *context, const nc_stint *stint);
    void (*need)(void *context, const nc_need *need); /* Beyond a slice's own begin and end. */

    /* Before it takes effect, each event but the edges of slices and those about who is who.
     * `track` may be NC_NONE. */
    void (*event)(void *context, const nc_event *event, uint32_t track);

    /* Before the first event at or after `alarm_time`, and else at the end. Returns the next such
     * time, or INT64_MAX for none. */
    int64_t (*alarm)(void *context);
    int64_t alarm_time;
} nc_observer;

typedef struct {
    uint32_t track, thread, epoch;
    uint32_t stack; /* NC_NONE unless usual events need nothing of the track but that. */
} nc_resolution;

typedef struct nc_model nc_model;

struct nc_model {
    nc_arena *arena;
    nc_catalog *catalog;
    nc_observer observer;
    nc_tasks tasks;
    const nc_tasks *final; /* As they stand after the last event. */
    bool is_rehearsal;
    nc_recording *recording; /* The one being played. */

    nc_origin now; /* The event at hand, */
    nc_bytes tail; /* and its tail. */

    NC_TABLE(nc_track_state) tracks;
    NC_ARRAY(nc_resolution) resolutions; /* By address. */
    nc_indexes taped_tracks;
    NC_SET(nc_stack) stacks;
    uint32_t kept_stacks;
    uint64_t overlapping_slices, too_deep_slices; /* Dropped, as the trace processor does. */
    struct nc_lanes *lanes;
    struct nc_levels *levels;
    struct nc_scheduler *scheduler;
    struct nc_binder *binder;
    struct nc_queues *queues;
    struct nc_buffers *buffers;
    struct nc_repeats *repeats;
};

/* Plays the events only to find out who is who. */
const nc_tasks *nc_rehearse(nc_arena *arena, nc_recording *events);

/* Whether some slice's track depends on a process that its thread may get only later. */
bool nc_slices_need_final(const nc_catalog *catalog);

/* With no `final`, names are as they stand at each moment. */
void nc_model_begin(nc_model *model, nc_arena *arena, nc_catalog *catalog, const nc_tasks *final,
                    nc_observer observer);

/* Plays every event, and then reports what is still in progress. Each track's events are played in
 * order, and so are all that have flows or come from the kernel. The others may lag behind, up to
 * the next alarm. */
void nc_play(nc_model *model, nc_recording *events);

/* Plays and forgets the events so far, for a caller that cannot wait for the rest. */
void nc_play_so_far(nc_model *model, nc_recording *events);

/* Gives back the memory of a model that has played. */
void nc_model_end(nc_model *model);

/* Whose a track is, in the end. Either may be NULL. */
typedef struct {
    const nc_task *process, *thread;
} nc_owner;

NC_INLINE nc_owner nc_owner_of_thread(const nc_tasks *tasks, uint32_t index) {
    const nc_thread *thread = &tasks->threads.at[index];
    return (nc_owner){thread->process == NC_NONE ? NULL
                                                 : &tasks->processes.at[thread->process].task,
                      &thread->task};
}

NC_INLINE nc_owner nc_owner_of(const nc_model *model, uint32_t track_index) {
    const nc_track_state *track = &model->tracks.at[track_index];
    if (track->thread != NC_NONE)
        return nc_owner_of_thread(model->final, track->thread);
    return (nc_owner){
        track->process == NC_NONE ? NULL : &model->final->processes.at[track->process].task, NULL};
}

/* NC_ABSENT if it has none. */
NC_INLINE nc_bytes nc_name_of_slice(const nc_model *model, const nc_slice *slice) {
    return NC_UNLIKELY(slice->name == NC_NAME_IN_TAIL)
               ? nc_find_bytes(nc_blob_bytes(&slice->tail), NC_TAIL_NAME)
               : nc_text_of(model->catalog, slice->name);
}

/* For a slice that is on its stack, or is being reported. NULL if it has none. */
NC_INLINE const nc_slice *nc_parent_of(const nc_slice *slice) {
    return slice->depth > 0 ? slice - 1 : NULL;
}

NC_INLINE bool nc_is_borrowed(nc_origin end) {
    return end.flags & NC_IS_BORROWED;
}

/* Whether it is an end that shares its item, and does nothing without its begin. */
NC_INLINE bool nc_is_idle_alone(nc_origin end) {
    return end.flags & NC_SHARES_ITEM && end.flags & NC_IS_RECEIVED;
}

/* INT64_MAX if it never ends. */
NC_INLINE int64_t nc_end_of_slice(const nc_slice *slice) {
    return slice->duration == NC_UNENDED ? INT64_MAX : slice->begin.time + slice->duration;
}
