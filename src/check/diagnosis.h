/* What a trace holds and what is wrong with its times, for a check and for a report. */
#pragma once

#include "base/text.h"
#include "check/flaws.h"
#include "check/rounds.h"
#include "clock/inquiry.h"
#include "rewrite/rewriter.h"
#include "slices/playback.h"

typedef struct {
    nc_span span; /* Of its events and its service events. */
    uint64_t packets, lost, offset;
    int64_t raw_offset; /* From the numbers that it wrote to its times, at its first. */
    bool names_clock, is_timed;
    nc_dump dump;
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

/* The packets whose events are in some period of time. */
typedef struct {
    nc_span span; /* First, to sort by. */
    uint64_t packets;
} nc_period_facts;

/* Some slices that never end, and the earliest. */
typedef struct {
    uint64_t count;
    int64_t time;
    char name[64];
} nc_unended;

typedef enum { NC_ERROR, NC_WARNING, NC_NOTE } nc_severity;

enum { NC_MOST_CLOCKS_SHOWN = 64, NC_MOST_JUMPS = 64, NC_MOST_LOSS_RULES = 48 };

typedef struct {
    int64_t severity; /* First, to sort by. */
    const char *kind;
    const char *statistic; /* The trace processor's, or NULL. */
    nc_tally tally;
    char message[NC_MESSAGE_SIZE], remedy[NC_MESSAGE_SIZE];

    /* Filtering with these options removes the finding. It may need none. */
    char options[64];
    bool is_command;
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
    nc_tally restarts, configs, scaled_trace_clock, no_sequence;
    uint32_t config_sequence;
    bool has_started; /* The tracing service has said so. */
    nc_tally flaws[NC_FLAWS];
    nc_running_total running_totals[NC_MOST_LOSS_RULES];
    uint32_t harmless_payload; /* The latest that was found to tell of no losses. */
    nc_rounds rounds;
    NC_TABLE(nc_period_facts) periods;

    uint64_t unended;
    nc_unended piled;   /* Inside two more of the same name. */
    nc_unended lasting; /* For over half the trace. */

    /* These are filled in at the end. */
    NC_TABLE(nc_clock_facts) clocks;
    bool is_joined;
    NC_ARRAY(nc_jump) jumps;
    uint64_t suspends, steps;
    int64_t suspended_ns;
    NC_ARRAY(nc_finding) findings;
} nc_diagnosis;

void nc_diagnosis_begin(nc_diagnosis *diagnosis, nc_query *query);

/* These also give the packets to the query's parser, which must have begun. The second returns the
 * times that the entry stands for: its items', if those have their own. */
void nc_diagnose_run(nc_diagnosis *diagnosis, const nc_run *run);
nc_span nc_diagnose_entry(nc_diagnosis *diagnosis, const nc_entry *entry);

/* For each item that a selection keeps, if there is one. */
void nc_diagnose_item(nc_diagnosis *diagnosis, const nc_item *item);

/* Plays what was read. The observer must call nc_diagnose_slice(), and ask for owners last. */
void nc_diagnosis_play(nc_diagnosis *diagnosis, nc_playback *playback, nc_observer observer);

void nc_diagnose_odd_slice(nc_diagnosis *diagnosis, const nc_model *model, const nc_slice *slice);

NC_INLINE void nc_diagnose_slice(nc_diagnosis *diagnosis, const nc_model *model,
                                 const nc_slice *slice) {
    if (NC_UNLIKELY(slice->duration == NC_UNENDED || nc_is_borrowed(slice->end)))
        nc_diagnose_odd_slice(diagnosis, model, slice);
}

/* Makes the findings, and notes whether any fails the options' gate. */
void nc_diagnosis_finish(nc_diagnosis *diagnosis);

void nc_put_diagnosis_text(const nc_diagnosis *diagnosis, nc_buffer *out);
void nc_put_diagnosis_json(const nc_diagnosis *diagnosis, bool has_inputs, nc_buffer *out);

/* The rest is private to this folder, but for the last two. First, the steps for each packet. */

typedef struct {
    uint32_t field, sequence;
    nc_bytes bytes;
} nc_payload;

/* With no offset, since that of a packet in a run is not known. */
NC_INLINE void nc_count_flaws(nc_diagnosis *diagnosis, nc_counted_flaw flaw, uint64_t count) {
    if (NC_UNLIKELY(count > 0))
        nc_tally_add(&diagnosis->flaws[flaw], count, NC_NOWHERE);
}

void nc_look_for_losses(nc_diagnosis *diagnosis, const nc_payload *payload);
bool nc_is_in_one_period(nc_span span);
void nc_add_to_period(nc_diagnosis *diagnosis, nc_span span, uint64_t packets);

/* The steps of nc_diagnosis_finish(). */
void nc_count_unfinished_dumps(nc_diagnosis *diagnosis);
void nc_measure_clocks(nc_diagnosis *diagnosis);
void nc_measure_jumps(nc_diagnosis *diagnosis);
void nc_find_joins(nc_diagnosis *diagnosis);
void nc_find_faults(nc_diagnosis *diagnosis);
void nc_find_missing_parts(nc_diagnosis *diagnosis);
bool nc_find_stray_sequences(nc_diagnosis *diagnosis); /* True if there are any. */
void nc_find_stray_events(nc_diagnosis *diagnosis);
void nc_find_odd_times(nc_diagnosis *diagnosis);
void nc_find_unended_slices(nc_diagnosis *diagnosis);
void nc_word_flaws(nc_diagnosis *diagnosis);

/* The caller writes the message and the remedy. */
nc_finding *nc_add_finding(nc_diagnosis *diagnosis, nc_severity severity, const char *kind,
                           const char *statistic, nc_tally tally);

/* Its message is "COUNT NOUN[s] WHAT". NULL, with nothing added, if the count is 0. */
nc_finding *nc_add_counted(nc_diagnosis *diagnosis, nc_severity severity, const char *kind,
                           const char *statistic, nc_tally tally, const char *noun,
                           const char *what, const char *remedy);

NC_INLINE const char *nc_plural(uint64_t count) {
    return count == 1 ? "" : "s";
}

/* "12.5%" */
nc_phrase nc_percentage(uint64_t part, uint64_t whole);

/* 0 if they overlap. */
NC_INLINE int64_t nc_gap_between(nc_span a, nc_span b) {
    return NC_MAX(
        NC_MAX(nc_subtract_saturating(a.first, b.last), nc_subtract_saturating(b.first, a.last)),
        0);
}

#define NC_WRITE(field, ...) ((void)snprintf(field, sizeof(field), __VA_ARGS__))

/* When one of a link's snapshots was taken, on the output clock and shifted. */
int64_t nc_snapshot_time(const nc_diagnosis *diagnosis, nc_link link, uint32_t snapshot);

/* False if the trace does not say what the wall clock read. */
bool nc_wall_time(const nc_diagnosis *diagnosis, int64_t time, int64_t *wall);
