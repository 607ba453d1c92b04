/* Traces with slices on every kind of track, and tables of slices to compare. */
#pragma once

#include "fuzz/support/support.h"

enum { UNENDED = -1, NO_ID = -1, LONGEST_LABEL = 32, MOST_SLICES = 2048 };

/* A text is empty where `--slices` has none. */
typedef struct {
    int64_t ts, dur, depth, pid, tid;
    char name[LONGEST_LABEL], category[LONGEST_LABEL];
    char process[LONGEST_LABEL], thread[LONGEST_LABEL];
    const char *source; /* Of its begin. Only the generator knows this. */
} slice;

typedef struct {
    size_t count;
    slice at[MOST_SLICES];
} slice_table;

/* Appends a valid trace, and gives the slices that it was made from. */
void generate_scene(view *choices, bytes *trace, slice_table *truth);

/* The same, but with events missing, as after losses. What slices they make is not known. */
void generate_jumble(view *choices, bytes *trace);

/* From the output of NORMCLOCK_SLICES_TSV. */
void read_slices(view tsv, slice_table *table);

/* In any order. Says which differ. */
void require_same_slices(slice_table *expected, slice_table *found);
