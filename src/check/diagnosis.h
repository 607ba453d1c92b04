/* What a trace holds and what is wrong with its times, for a check and for a report. */
#pragma once

#include "clock/inquiry.h"
#include "query/query.h"
#include "rewrite/rewriter.h"

/* How many, and where the first was. */
typedef struct {
    uint64_t count, offset;
} nc_tally;

#define NC_NOWHERE UINT64_MAX

NC_INLINE void nc_tally_add(nc_tally *tally, uint64_t offset) {
    if (tally->count++ == 0)
        tally->offset = offset;
}

typedef struct {
    nc_span span; /* Of its events and its service events. */
    uint64_t packets, lost, offset;
    int64_t raw_offset; /* From the numbers that it wrote to its times, at its first. */
    bool names_clock, is_timed;
} nc_sequence_facts;

typedef struct {
    nc_clock_key clock; /* On the first sequence that used it. */
    nc_tally packets;
} nc_pathless;

/* One clock, or the same id on every sequence of a machine. */
typedef struct {
    nc_clock_key key;
    uint32_t busiest; /* The index of the copy with most packets, or NC_NONE. */
    uint64_t busiest_packets;
    uint64_t copies, snapshots, packets;
    bool has_drift;
    int64_t drift_ppb; /* How much faster it runs than the next clock on its path. */
} nc_clock_facts;

/* A jump of one clock against another, between two snapshots. */
typedef struct {
    nc_span between;
    int64_t size;
    bool is_suspend;
} nc_jump;

typedef enum { NC_ERROR, NC_WARNING, NC_NOTE } nc_severity;

enum { NC_MOST_CLOCKS_SHOWN = 64, NC_MOST_JUMPS = 64 };

typedef struct {
    int64_t severity; /* First, to sort by. */
    const char *kind;
    const char *statistic; /* The trace processor's, or NULL. */
    nc_tally tally;
    char message[NC_MESSAGE_SIZE], remedy[NC_MESSAGE_SIZE];
} nc_finding;

typedef struct {
    int64_t negated_count; /* First, to sort by. */
    uint32_t field;
} nc_payload_count;

typedef struct {
    nc_stage *stage;
    nc_clocks *converter;
    nc_consumer *filter; /* Run for what it would have to say. */

    nc_query *query;
    nc_span span; /* Of the events; if there is a selection, of those that it keeps. */
    NC_ARRAY(nc_sequence_facts) sequences;
    NC_ARRAY(uint64_t) clock_packets;
    NC_TABLE(nc_payload_count) payloads;
    NC_TABLE(nc_pathless) pathless;
    nc_tally restarts, configs, scaled_trace_clock, no_sequence, unplaced_items;
    uint32_t config_sequence;

    /* These are filled in at the end. */
    NC_TABLE(nc_clock_facts) clocks;
    NC_ARRAY(nc_jump) jumps;
    uint64_t suspends, steps;
    int64_t suspended_ns;
    NC_ARRAY(nc_finding) findings;
} nc_diagnosis;

void nc_diagnosis_begin(nc_diagnosis *diagnosis, nc_query *query);

/* These also give the packets to the query's parser, which must have begun. */
void nc_diagnose_run(nc_diagnosis *diagnosis, const nc_run *run);
void nc_diagnose_entry(nc_diagnosis *diagnosis, const nc_entry *entry);

/* For each item that a selection keeps, if there is one. */
void nc_diagnose_item(nc_diagnosis *diagnosis, const nc_item *item);

void nc_diagnosis_finish(nc_diagnosis *diagnosis);

void nc_put_diagnosis_text(const nc_diagnosis *diagnosis, nc_buffer *out);
void nc_put_diagnosis_json(const nc_diagnosis *diagnosis, nc_buffer *out);

/* The steps of nc_diagnosis_finish(). */
void nc_measure_clocks(nc_diagnosis *diagnosis);
void nc_find_faults(nc_diagnosis *diagnosis);
void nc_find_stray_sequences(nc_diagnosis *diagnosis);

/* The caller writes the message and the remedy. */
nc_finding *nc_add_finding(nc_diagnosis *diagnosis, nc_severity severity, const char *kind,
                           const char *statistic, nc_tally tally);

#define NC_WRITE(field, ...) ((void)snprintf(field, sizeof(field), __VA_ARGS__))

/* When one of a link's snapshots was taken, on the output clock and shifted. */
int64_t nc_snapshot_time(const nc_diagnosis *diagnosis, nc_link link, uint32_t snapshot);

/* False if the trace does not say what the wall clock read. */
bool nc_wall_time(const nc_diagnosis *diagnosis, int64_t time, int64_t *wall);
