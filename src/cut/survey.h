/* The survey's state. Private to this folder. */
#pragma once

#include "cut/lanes.h"
#include "cut/levels.h"

/* What a lane or a level is keyed by. */
typedef enum {
    NC_KEY_TRACK,
    NC_KEY_THREAD,
    NC_KEY_LEGACY_ASYNC,
    NC_KEY_FTRACE_THREAD,
    NC_KEY_ATRACE_NAME,
    NC_KEY_FENCES,
    NC_KEY_FTRACE_COUNTER,
    NC_KEY_PAYLOAD,
    NC_KEY_KINDS
} nc_key_kind;

NC_INLINE uint32_t nc_key_scope(nc_key_kind kind, uint32_t machine) {
    return machine * NC_KEY_KINDS + kind;
}

/* Half of a binder message, waiting for the other half. */
typedef struct {
    int64_t time;
    uint64_t serial;
    uint32_t id, lane;
    enum {
        NC_BINDER_NONE,
        NC_BINDER_CALL,
        NC_BINDER_REPLY,
        NC_BINDER_ONE_WAY,
        NC_BINDER_RECEIPT
    } kind;
} nc_binder_half;

typedef struct {
    uint64_t uuid;
    uint32_t use_plus_one;
} nc_last_track;

typedef struct {
    nc_consumer consumer;
    nc_stage *stage;
    nc_cut_plan *plan;
    nc_consumer *writer;
    nc_lateness lateness;

    /* The rest is made anew for each reading. */
    nc_dictionary dictionary;
    nc_items items;
    nc_extent extent;
    nc_generations generations;
    nc_lanes lanes;
    nc_levels levels;
    uint64_t serial;
    NC_ARRAY(nc_last_track) last_tracks; /* By sequence. */
    nc_binder_half *binder;
    nc_map cpus;
    int64_t tracing_started, data_start;
    bool keeps_old_ftrace;
} nc_survey;

/* Takes the items of an ftrace bundle. */
void nc_survey_ftrace(nc_survey *survey, const nc_entry *entry);
