/* Follows threads and processes through time, and writes their names and their switches. */
#pragma once

#include "formats/perf/profile.h"

/* An address space, and a number that no other state of any space has had. */
typedef struct {
    nc_space *mappings;
    uint64_t version;
} nc_memory;

typedef struct {
    nc_memory memory;
    uint32_t thread_count;
} nc_perf_process;

typedef struct {
    uint32_t pid, tid, name;
    uint32_t cpu;  /* That it is running on, or NC_NONE. */
    uint64_t exit; /* Which exit was its own, counting from 1; 0 while it lives. */
    bool is_announced, is_shown_dead;
} nc_perf_thread;

/* A thread is sampled for a moment after its exit, so it is kept until this many more have gone. */
enum { NC_REMEMBERED_EXITS = 1024 };

/* All but the profile and the spaces' arena starts as zeros. */
typedef struct {
    nc_profile *profile;
    int64_t now; /* 0 if the recording has no times. */

    nc_spaces spaces;
    uint64_t versions;
    nc_memory kernel; /* Its modules. */
    nc_mapping kernel_image;
    NC_SET(nc_perf_process) processes;
    NC_SET(nc_perf_thread) threads;
    NC_ARRAY(uint64_t) used_tids; /* A bit for each. */
    uint64_t exits;
    uint32_t exited[NC_REMEMBERED_EXITS];

    bool has_all_switches;
    NC_TABLE(uint32_t) running; /* By CPU: a thread, or 0. */
    nc_indexes free_stand_ins;
    uint32_t stand_ins;
} nc_perf_tasks;

void nc_play_mapping(nc_perf_tasks *tasks, const nc_happening *happening,
                     const nc_mapping *mapping);
void nc_play_renaming(nc_perf_tasks *tasks, const nc_happening *happening);
void nc_play_fork(nc_perf_tasks *tasks, const nc_happening *happening);
void nc_play_exit(nc_perf_tasks *tasks, const nc_happening *happening);
void nc_play_switch(nc_perf_tasks *tasks, const nc_happening *happening);

NC_INLINE nc_memory nc_memory_of(const nc_perf_tasks *tasks, uint32_t pid) {
    const nc_perf_process *process = NC_LOOK_UP(tasks->processes, pid, 0);
    return process ? process->memory : (nc_memory){0};
}

/* NULL if nothing is mapped there. */
nc_mapping *nc_kernel_mapping_at(nc_perf_tasks *tasks, uint64_t address);
