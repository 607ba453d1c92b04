/* What a sequence's earlier packets define for its later ones: interned data, defaults, its thread
 * and the totals of its delta-coded counters. */
#pragma once

#include "payloads/catalog.h"
#include "timeline/shapes.h"

/* The running total of a delta-coded counter on one sequence. */
typedef struct {
    int64_t whole;
    double real;
} nc_sum;

typedef struct {
    nc_sum sum;
    int64_t base;   /* What it starts from. */
    uint32_t epoch; /* Changes whenever it starts again. */
} nc_total;

/* Legacy events keep two totals beside those of the counters. */
typedef enum { NC_COUNTER_TOTAL, NC_THREAD_TIME, NC_INSTRUCTIONS, NC_TOTAL_KINDS } nc_total_kind;

typedef struct {
    uint32_t machine;
    uint32_t generation;         /* Changes when its state is cleared. */
    uint32_t categories_version; /* Changes with the categories that it has interned. */
    uint32_t resets;             /* Changes when that happens or packets are lost. */

    bool has_thread, is_sandboxed;
    nc_ids thread;
    uint32_t thread_address;

    nc_blob event_defaults;
    uint64_t default_uuid;
    nc_indexes names, categories; /* Strings, by their iids where those are small. */

    /* The same as parts of a packed record, after one entry for none; 0 until needed. */
    nc_indexes packed_names, styles;

    /* Answers that are kept for as long as `version` is that of the descriptors. */
    uint32_t version;
    uint64_t last_uuid;
    uint32_t last_address;
    nc_ids last_ids;
    uint32_t default_extra_count; /* How many of the first default tracks are counters, */
    uint32_t silent_extra_count;  /* and how many of those give no items. */
    uint32_t default_extras[NC_SHAPE_COUNTERS]; /* Their descriptors. */
    uint32_t default_totals[NC_SHAPE_COUNTERS]; /* NC_NONE unless they are delta-coded. */
} nc_scope;

typedef struct {
    nc_blob message;
    uint32_t generation;
} nc_interned;

typedef struct {
    nc_arena *arena;
    nc_catalog *catalog;
    bool notices_all_interned; /* Even the kinds that no reader looks up. */
    uint32_t version;          /* Changes with what descriptors say. */
    NC_ARRAY(nc_scope) all;    /* By sequence. */
    nc_map spaces;             /* A number for each sequence's each kind of interned data. */
    NC_TABLE(nc_interned) interned;
    NC_TABLE(nc_total) totals;
    uint64_t ignored_interned; /* Packets that have some, on a sequence with no valid state. */
} nc_scopes;

/* Takes in a packet's flags, defaults and interned data. True if any of that data is new. */
bool nc_scopes_read(nc_scopes *scopes, const nc_entry *entry);

/* NC_ABSENT if the sequence has not defined it since it was last cleared. */
nc_bytes nc_find_interned(const nc_scopes *scopes, uint32_t sequence, uint32_t field, uint64_t iid);

/* The text in such a message. */
nc_bytes nc_interned_text(const nc_scopes *scopes, uint32_t sequence, uint32_t field, uint64_t iid);

uint32_t nc_look_up_string(nc_scopes *scopes, uint32_t sequence, uint32_t field, uint64_t iid);

/* An interned name or category, as a string of the catalog. */
NC_INLINE uint32_t nc_interned_string(nc_scopes *scopes, uint32_t sequence, uint32_t field,
                                      uint64_t iid) {
    const nc_scope *scope = &scopes->all.at[sequence];
    const nc_indexes *known =
        field == InternedData_event_names_tag ? &scope->names : &scope->categories;
    return NC_LIKELY(iid < known->count && known->at[iid])
               ? known->at[iid]
               : nc_look_up_string(scopes, sequence, field, iid);
}

/* Whether this reading has met a descriptor of the track as a counter. */
NC_INLINE bool nc_is_counter(const nc_catalog *catalog, const nc_descriptor *descriptor) {
    return descriptor->is_counter && descriptor->reading == catalog->reading;
}

uint32_t nc_total_index(nc_scopes *scopes, uint32_t sequence, nc_total_kind kind, uint64_t uuid);
void nc_restart_total(nc_scopes *scopes, uint32_t sequence, nc_total_kind kind, int64_t base);
