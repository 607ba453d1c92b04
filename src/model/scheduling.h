/* What each CPU and each thread is doing, as the trace processor's tables have it. */
#pragma once

#include "model/model.h"

typedef enum {
    NC_AT_REST, /* Asleep with nothing to do, gone, or never seen. */
    NC_RUNNING,
    NC_WOKEN,
    NC_SET_ASIDE, /* Taken off its CPU, in the kernel's `state`: runnable, or blocked. */
} nc_activity;

typedef struct {
    nc_origin since;
    uint32_t cpu; /* An index: where that event happened. */
    uint32_t state;
    int32_t priority;
    uint8_t activity;
} nc_thread_state;

typedef struct {
    nc_origin since; /* Its latest switch. */
    uint32_t machine, number;
    uint32_t thread; /* NC_NONE if that is not known. */
    bool has_stint;  /* A first compact switch only says who runs. */
} nc_cpu_state;

enum { NC_CPU_GUESSES = 256 };

struct nc_scheduler {
    NC_TABLE(nc_cpu_state) cpus;
    uint32_t guesses[NC_CPU_GUESSES];  /* Their indexes, by the low bits of their numbers. */
    NC_ARRAY(nc_thread_state) threads; /* Kept only for a cut. */
};
