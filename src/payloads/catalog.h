/* The numbers that events use in place of strings, tracks and sources. They hold for a whole job.
 * Its memory grows with names and tracks, and never with events. */
#pragma once

#include "base/pool.h"
#include "base/tape.h"

#define NC_NO_ID INT64_MIN

/* A process and a thread as the trace numbers them. Either may be NC_NO_ID. */
typedef struct {
    int64_t pid, tid;
} nc_ids;

#define NC_NO_IDS ((nc_ids){NC_NO_ID, NC_NO_ID})

typedef enum {
    NC_OF_NOBODY,
    NC_OF_THREAD,     /* `ids.pid` is its process, if that is given. */
    NC_OF_PROCESS,    /* `ids.pid` */
    NC_OF_DESCRIPTOR, /* `base` is the descriptor's index. */
    NC_OF_PROCESS_OF, /* The process of the address `base`. */
    NC_SHARED_BY,     /* Nobody's, but the address `base` is used. */
} nc_address_kind;

/* How an event names its track. Ids are used again, so the track that it means depends on the time.
 * It has no padding, since its bytes are its key. */
typedef struct {
    nc_ids ids;
    uint64_t number; /* Tells apart tracks of one name. */
    uint32_t kind, machine, base;
    uint32_t name;   /* Shown. With this and `family` none, it is the owner's own track. */
    uint32_t family; /* Not shown, but it too tells tracks apart. */
    uint32_t is_counter;
} nc_address;

enum { NC_NO_ADDRESS = NC_NO_STRING };

/* A track of the SDK, which may be used before it is described, or never described. */
typedef struct {
    uint64_t uuid;
    uint32_t machine, address;
    uint32_t parent; /* An index, or NC_NONE. */
    uint32_t name;
    nc_ids ids;
    int64_t trusted_pid, multiplier;
    uint64_t hash;    /* Of its latest descriptor. */
    uint32_t reading; /* The latest that has met a descriptor of it; 0 for none. */
    bool is_parent, is_counter, is_incremental, is_sandboxed, is_separate;
    uint8_t built_in; /* Which of the SDK's own counters it is; 0 for none. */
} nc_descriptor;

/* The trace processor drops ftrace before the first, and makes nothing of it before the other. */
typedef struct {
    int64_t tracing_started, all_cpus_started;
} nc_ftrace_start;

/* The times of a sound ftrace bundle's items. */
typedef struct {
    uint64_t ordinal;
    nc_span span;
} nc_bundle_span;

/* A binary that profiles refer to. */
typedef struct {
    uint32_t path, build_id;
} nc_binary;

typedef struct {
    nc_arena *arena;
    uint32_t reading; /* Counting from 1. */
    nc_pool strings, addresses, sources;
    nc_map thread_addresses;
    NC_TABLE(nc_descriptor) descriptors;
    NC_TABLE(nc_binary) binaries;
    nc_map true_names;  /* For names that a trace has obfuscated, by string and nc_name_kind. */
    nc_map definitions; /* Strings that describe ids, for items that come before them. */
    uint32_t highest_sequence;
    NC_ARRAY(uint64_t) first_packets; /* By machine, the ordinal of the first that has a time. */

    nc_tape *bundle_spans; /* What a survey leaves for a cut, as nc_bundle_span; else NULL. */
    NC_ARRAY(nc_ftrace_start) ftrace_starts; /* By machine. */
    int64_t latest_ftrace_start;             /* None of those times is later. */
} nc_catalog;

typedef enum { NC_SLICE_NAME, NC_TRACK_NAME } nc_name_kind;

NC_INLINE uint32_t nc_true_name(const nc_catalog *catalog, uint32_t name, nc_name_kind kind) {
    uint32_t found = nc_map_find(&catalog->true_names, name, kind);
    return NC_LIKELY(found == NC_NONE) ? name : found;
}

nc_catalog *nc_catalog_new(nc_arena *arena);

NC_INLINE nc_bytes nc_text_of(const nc_catalog *catalog, uint32_t string) {
    return nc_pool_get(&catalog->strings, string);
}

NC_INLINE uint32_t nc_string_of(nc_catalog *catalog, nc_bytes text) {
    return text.data ? nc_pool_add(&catalog->strings, text) : NC_NO_STRING;
}

NC_INLINE uint32_t nc_literal(nc_catalog *catalog, const char *text) {
    return text ? nc_pool_add(&catalog->strings, nc_string(text)) : NC_NO_STRING;
}

/* A slice's name may be new at every event, so only so many are kept: NC_NONE past that. */
uint32_t nc_slice_name_of(nc_catalog *catalog, nc_bytes text);

NC_INLINE uint32_t nc_address_number(nc_catalog *catalog, const nc_address *address) {
    return nc_pool_add(&catalog->addresses, (nc_bytes){(const uint8_t *)address, sizeof *address});
}

NC_INLINE const nc_address *nc_address_at(const nc_catalog *catalog, uint32_t number) {
    return (const void *)nc_pool_get(&catalog->addresses, number).data;
}

uint32_t nc_new_thread_address(nc_catalog *catalog, uint32_t machine, nc_ids ids);

/* The ids themselves, where they fit. */
NC_INLINE bool nc_is_own_key(nc_ids ids) {
    return (uint64_t)ids.tid <= UINT32_MAX &&
           (ids.pid == NC_NO_ID || (uint64_t)ids.pid < UINT32_MAX);
}

NC_INLINE uint64_t nc_key_of_ids(nc_ids ids) {
    return (uint64_t)ids.tid << 32 | (ids.pid == NC_NO_ID ? UINT32_MAX : (uint32_t)ids.pid);
}

/* The address of a thread's own track. */
NC_INLINE uint32_t nc_thread_address(nc_catalog *catalog, uint32_t machine, nc_ids ids) {
    uint32_t found = nc_is_own_key(ids)
                         ? nc_map_find(&catalog->thread_addresses, nc_key_of_ids(ids), machine)
                         : NC_NONE;
    return NC_LIKELY(found != NC_NONE) ? found : nc_new_thread_address(catalog, machine, ids);
}

uint32_t nc_descriptor_index(nc_catalog *catalog, uint32_t machine, uint64_t uuid);

/* The ids on the track's descriptor, or on that of its nearest ancestor that has any. */
nc_ids nc_ids_of_descriptor(const nc_catalog *catalog, uint32_t index);

/* The trace processor's id for a thread whose own is only unique inside its process. */
NC_INLINE int64_t nc_sandboxed_tid(nc_ids ids) {
    return (int64_t)((uint64_t)ids.pid << 32 | (uint64_t)ids.tid);
}

enum { NC_DEEPEST_TRACK = 100 };
