/* Short scripts for the kinds of track that a scene does not act out freely. Each leaves its tracks
 * as it found them, so it may be played any number of times. */
#pragma once

#include "fuzz/support/support.h"

enum { MOST_SKETCH_STEPS = 10, MOST_SKETCH_SLICES = 10 };

typedef enum {
    ON_NOBODY,
    ON_PROCESS,
    BESIDE_THREAD, /* On a track of the thread's that is not its own. */
    ON_THREAD,
} ownership;

typedef struct {
    int begin, end; /* Steps. An end of 100 or more is a duration in nanoseconds instead. */
    const char *name, *category, *source;
    ownership owner;
    int depth; /* On a thread, below the slices that are open there. */
} sketched_slice;

/* A step is fields in the notation of the tests: an ftrace event's if it starts with "K", else a
 * packet's. In steps and names, $T is the time and $U 500 ns later, $P the process, $H the thread
 * and $I a new id. */
typedef struct {
    const char *steps[MOST_SKETCH_STEPS];
    sketched_slice slices[MOST_SKETCH_SLICES];
} sketch;

extern const sketch sketches[];
extern const size_t sketch_count;

/* The packets that the sketches need before them. */
extern const char sketch_prelude[];

typedef struct {
    int64_t time, pid, tid, id;
} sketch_values;

/* Replaces each $ and its letter. */
void fill_in(const char *text, sketch_values values, char *filled, size_t size);

void append_notation(bytes *to, const char *text, sketch_values values);
