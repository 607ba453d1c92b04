/* What events refer to and earlier packets define: interned names, tracks, threads and counters.
 * It grows with those and never with events. */
#pragma once

#include "timeline/consumer.h"

#define NC_NO_ID INT64_MIN

typedef struct {
    int64_t pid, tid;
} nc_owner;

#define NC_NOBODY ((nc_owner){NC_NO_ID, NC_NO_ID})

typedef struct {
    nc_blob message;
    nc_bytes value; /* Its field 2: the text of a name. */
    uint32_t generation;
    uint32_t hash; /* Of the value. */
} nc_interned;

typedef struct {
    uint64_t uuid, parent;
    uint32_t machine;
    nc_owner own, inherited;
    uint32_t inherited_at; /* The dictionary's version, plus one, when that was worked out. */
    nc_blob name;
    int64_t multiplier;
    bool is_described, is_counter, is_incremental, is_parent;
} nc_track;

/* The running total of a delta-coded counter on one sequence. */
typedef struct {
    int64_t whole, base;
    double real;
    uint32_t resets_plus_one;
    uint32_t piece_plus_one; /* For the cutter: the piece whose reader has this very total. */
} nc_total;

/* The totals that legacy events keep beside the counters'. */
typedef enum {
    NC_COUNTER_TOTAL,
    NC_THREAD_TIME_TOTAL,
    NC_INSTRUCTIONS_TOTAL,
    NC_TOTAL_KINDS
} nc_total_kind;

typedef struct {
    uint32_t generation; /* Changes when its state is cleared. */
    uint32_t resets;     /* Changes when its totals are. */
    uint32_t machine;
    bool has_thread;
    nc_owner thread;
    nc_blob defaults;
    nc_bytes event_defaults;
    uint64_t default_track, last_uuid;
    uint32_t last_track_plus_one;
    NC_ARRAY(uint32_t)
    names;              /* Interned event names by their iid, plus one, where that is small. */
    uint32_t totals_at; /* The dictionary's version, plus one, when these were looked up: */
    uint32_t default_totals[NC_SHAPE_COUNTERS];
} nc_scope;

typedef struct {
    int64_t pid;
    bool has_pid;
    nc_blob name, process_name;
} nc_thread;

enum { NC_INTERNED_KINDS = 64 };

typedef struct {
    nc_arena *arena;
    uint64_t wanted_fields;    /* Of InternedData, a bit each; all ones also keeps those past 63. */
    uint32_t version;          /* Changes with any track's description. */
    NC_ARRAY(nc_scope) scopes; /* By sequence. */
    NC_TABLE(nc_interned) interned;
    uint32_t kind_count,
        kinds[NC_INTERNED_KINDS]; /* The fields of InternedData that have been seen. */
    NC_TABLE(nc_track) tracks;
    NC_TABLE(nc_total) totals;
    NC_TABLE(nc_thread) threads;
    NC_TABLE(nc_blob) labels; /* The names of rails, GPU counters and generic ftrace events. */
} nc_dictionary;

void nc_dictionary_init(nc_dictionary *dictionary, nc_arena *arena, uint64_t wanted_fields);

/* Learns what the packet defines. True if any of its interned data is new. */
bool nc_dictionary_read(nc_dictionary *dictionary, const nc_entry *entry);

NC_INLINE nc_scope *nc_scope_of(nc_dictionary *dictionary, uint32_t sequence) {
    return NC_SLOT(dictionary->arena, dictionary->scopes, sequence);
}

/* NULL if the sequence has not defined it since it was last cleared. */
const nc_interned *nc_find_interned(const nc_dictionary *dictionary, uint32_t sequence,
                                    uint32_t field, uint64_t iid);

NC_INLINE const nc_interned *nc_find_event_name(const nc_dictionary *dictionary, uint32_t sequence,
                                                uint64_t iid) {
    const nc_scope *scope = &dictionary->scopes.at[sequence];
    if (NC_UNLIKELY(iid >= scope->names.count))
        return iid ? nc_find_interned(dictionary, sequence, InternedData_event_names_tag, iid)
                   : NULL;
    return scope->names.at[iid] ? &dictionary->interned.at[scope->names.at[iid] - 1] : NULL;
}

/* A track's index, whether or not it has been described. */
NC_INLINE uint32_t nc_track_index(nc_dictionary *dictionary, nc_scope *scope, uint64_t uuid) {
    if (NC_UNLIKELY(uuid != scope->last_uuid || !scope->last_track_plus_one)) {
        (void)NC_ENTRY(dictionary->arena, dictionary->tracks, uuid, scope->machine);
        scope->last_uuid = uuid;
        scope->last_track_plus_one = dictionary->tracks.latest + 1;
    }
    return scope->last_track_plus_one - 1;
}

void nc_inherit_owner(nc_dictionary *dictionary, nc_track *track, uint32_t machine);

/* The thread or process of the track, or of the nearest of its ancestors that has one. */
NC_INLINE nc_owner nc_owner_of(nc_dictionary *dictionary, nc_track *track, uint32_t machine) {
    if (NC_UNLIKELY(track->inherited_at != dictionary->version + 1))
        nc_inherit_owner(dictionary, track, machine);
    return track->inherited;
}

uint32_t nc_total_index(nc_dictionary *dictionary, uint32_t sequence, nc_total_kind kind,
                        uint64_t uuid);

/* NULL if nothing has described the thread. A process is found by its main thread. */
NC_INLINE const nc_thread *nc_find_thread(const nc_dictionary *dictionary, uint32_t machine,
                                          int64_t tid) {
    return NC_LOOK_UP(dictionary->threads, (uint64_t)tid, machine);
}

/* Gives a thread a name that an event has for it, unless it has one. */
void nc_name_thread(nc_dictionary *dictionary, uint32_t machine, int64_t tid, nc_bytes name);

typedef enum { NC_RAIL_LABEL, NC_GPU_COUNTER_LABEL, NC_FTRACE_LABEL, NC_LABEL_KINDS } nc_label_kind;

/* Empty if there is none. */
nc_bytes nc_find_label(const nc_dictionary *dictionary, uint32_t machine, nc_label_kind kind,
                       uint64_t id);

/* The id of a rail's label, since each session numbers its rails from 0. */
NC_INLINE uint64_t nc_rail_id(uint64_t session, uint64_t index) {
    return nc_mix(0, session) ^ index;
}
