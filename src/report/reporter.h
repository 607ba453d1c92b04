/* What a report gathers. Private to this folder. */
#pragma once

#include "check/diagnosis.h"
#include "report/buckets.h"
#include "report/cpus.h"
#include "report/longest.h"
#include "summary/names.h"

/* A line of the timeline: a thread, or the tracks of one name and one owner. */
typedef struct {
    uint32_t track;  /* One of those; NC_NONE for a thread. */
    uint32_t thread; /* An index, if it is one. */
    uint64_t slices;
    int64_t cpu_ns;
    int64_t covered_ns; /* By slices that end, even inside one that does not. */
} nc_report_row;

/* A GPU's counter, or its memory for one process. */
typedef struct {
    uint32_t machine, name;
    uint32_t definition; /* A counter's, as a string. */
    bool is_memory;
    int64_t gpu, pid;
    int64_t time; /* One at which that pid was in use. */
} nc_gauge;

typedef struct {
    uint32_t machine;
    int64_t tid, time;
    uint64_t samples;
} nc_sampled_thread;

typedef enum { NC_ON_THREADS, NC_ON_TRACKS, NC_NEVER_ENDING, NC_SLICE_CLASSES } nc_slice_class;

/* The values of --min-duration that the page offers: this, and ten times as much each. */
enum { NC_LEAST_MINIMUM = 1000, NC_MINIMUMS = 4 };

typedef struct {
    nc_playback playback;
    nc_arena *arena;
    nc_diagnosis diagnosis;

    /* From the reading. */
    nc_buckets sizes;      /* One strip: packets' bytes, and the change in those interned. */
    int64_t lasting_bytes; /* Of state, but for descriptors. */
    nc_source_count descriptors;
    NC_ARRAY(int64_t) interned_bytes; /* By sequence. */
    NC_TABLE(nc_gauge) gauges;
    nc_indexes gauges_of_tracks; /* The latest of each. */
    nc_buckets values;           /* By gauge. */
    NC_TABLE(nc_sampled_thread) sampled;
    nc_buckets samples; /* By those. */

    /* From the play. */
    NC_TABLE(nc_report_row) rows;
    nc_indexes rows_of_tracks, rows_of_threads;
    nc_buckets activity; /* By row: slices that end, and nanoseconds on a CPU. */
    nc_cpus cpus;
    nc_longest longest[NC_SLICE_CLASSES];
    nc_name_totals names;
    uint64_t shorter[NC_MINIMUMS]; /* How many slices each minimum would drop. */
} nc_reporter;

void nc_begin_sizes(nc_reporter *self);
void nc_size_run(nc_reporter *self, const nc_run *run);
void nc_size_entry(nc_reporter *self, const nc_entry *entry, nc_span times);
void nc_size_item(nc_reporter *self, const nc_item *item); /* Instead, under a selection. */

/* Those that any cut has, if it begins at `start` or later. */
int64_t nc_lasting_bytes(const nc_reporter *self, int64_t start);

/* Has the parser, which must have begun, report GPUs' values and samples. */
void nc_begin_readings(nc_reporter *self);

void nc_play_rows(nc_reporter *self);
uint32_t nc_row_of_thread(nc_reporter *self, uint32_t thread);

void nc_put_page(nc_reporter *reporter, nc_buffer *out);
