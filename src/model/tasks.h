/* Processes and threads, with the trace processor's rules for their names and lifetimes.
 *
 * An id may be used again, so one is found by its id only while the events are being played. Its
 * index never changes, and is the same in every play of the same events. */
#pragma once

#include "payloads/catalog.h"
#include "payloads/event.h"

/* What a thread and a process have in common. */
typedef struct {
    int64_t id;
    uint32_t machine;
    uint32_t name;
    uint8_t authority;
    bool has_ended;
    uint32_t older;      /* The one that had this id before, or NC_NONE. */
    uint32_t descriptor; /* The SDK's track for it, or NC_NONE. */
    int64_t since;       /* The time of the first event that mentions it. */
    int64_t changed_at;  /* When it was last given another name or process. */
    int64_t ended_at;    /* Or was displaced; INT64_MAX if neither. */
    uint64_t ended_by;   /* The serial of the item that did that. */
    nc_blob listing;     /* Its latest entry in a process tree, if a cut is being planned. */
    uint32_t listed_name;
} nc_task;

typedef struct {
    nc_task task;
    uint32_t process;  /* NC_NONE while nothing has said. */
    uint32_t track;    /* Its own; NC_NONE until that is used. */
    uint32_t sibling;  /* Threads that must share a process not yet known form a ring. */
    bool is_displaced; /* A process has started with its id. */
} nc_thread;

typedef struct {
    nc_task task;
    bool is_displaced; /* Another has started with its id. */
} nc_process;

typedef struct {
    nc_arena *arena;
    nc_catalog *catalog;
    int64_t now;
    uint64_t serial; /* Of the item at hand. */
    uint32_t epoch;  /* Changes whenever an id may have come to mean another task. */
    NC_ARRAY(nc_thread) threads;
    NC_ARRAY(nc_process) processes;
    nc_map newest_threads, newest_processes; /* By id and machine. */
    nc_map aliases; /* From a process and an id inside its namespace, to the id outside. */
} nc_tasks;

enum { NC_FIRST_EPOCH = 1 };

/* These create what they do not find. `ids.pid` may be NC_NO_ID. */
uint32_t nc_thread_of(nc_tasks *tasks, uint32_t machine, nc_ids ids);
uint32_t nc_process_of(nc_tasks *tasks, uint32_t machine, int64_t pid);

uint32_t nc_start_thread(nc_tasks *tasks, uint32_t machine, int64_t tid);
uint32_t nc_start_process(nc_tasks *tasks, uint32_t machine, int64_t pid);
void nc_end_thread(nc_tasks *tasks, uint32_t thread);

/* NC_NONE if no such thread is alive. */
uint32_t nc_live_thread(const nc_tasks *tasks, uint32_t machine, nc_ids ids);

/* A new thread has whatever process its parent has, or comes to have. */
void nc_relate_threads(nc_tasks *tasks, uint32_t parent, uint32_t child);

void nc_name_task(nc_tasks *tasks, nc_task *task, uint32_t name, nc_authority authority);

bool nc_is_alive(const nc_tasks *tasks, uint32_t thread);

/* It is alive, and no later thread has been born with its id. */
NC_INLINE bool nc_holds_its_id(const nc_tasks *tasks, uint32_t thread) {
    return nc_is_alive(tasks, thread) && tasks->threads.at[thread].task.ended_at == INT64_MAX;
}

/* Once every event has been played: who had this id at that time. NC_NONE if nobody ever did. */
uint32_t nc_thread_at(const nc_tasks *tasks, uint32_t machine, int64_t tid, int64_t time);
uint32_t nc_process_at(const nc_tasks *tasks, uint32_t machine, int64_t pid, int64_t time);

/* Whether several threads have had this id. */
bool nc_is_id_shared(const nc_tasks *tasks, uint32_t machine, int64_t tid);
