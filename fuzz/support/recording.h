/* Makes a perf.data whose samples are known. */
#pragma once

#include "fuzz/support/support.h"

enum { MOST_EVENTS = 3, MOST_STEPS = 120, DEEPEST_STACK = 6, ETM_CPUS = 2 };

#define NO_CPU UINT64_MAX

typedef struct {
    const char *path, *function; /* Empty if it has none. */
    uint64_t offset;
} true_frame;

typedef struct {
    uint64_t time, event, pid, tid, cpu, count;
    size_t depth;
    true_frame frames[DEEPEST_STACK]; /* Leaf first. */
} true_sample;

typedef struct {
    uint64_t time, cpu, size;
} true_chunk;

/* The samples are in order of time, and the chunks in that of their AUX records. */
typedef struct {
    bytes file;
    size_t records_start;
    true_sample samples[MOST_STEPS];
    true_chunk chunks[ETM_CPUS * MOST_STEPS];
    size_t sample_count, chunk_count;
} recording;

void make_recording(view *choices, recording *made);

/* They name the functions of the files that have build ids. */
normclock_binaries recorded_binaries(void);
