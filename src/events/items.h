/* Takes apart the payloads that hold many events, each with a time of its own. */
#pragma once

#include "timeline/timeline.h"

typedef enum {
    NC_FTRACE_ITEM,
    NC_SWITCH_ITEM, /* These two come from compact scheduling data. */
    NC_WAKING_ITEM,
    NC_NESTED_ITEM, /* A message with its time inside: a log entry, a rail's sample. */
    NC_LISTED_ITEM  /* A value whose time is in a list beside it: a profile's sample, an atom. */
} nc_item_kind;

/* The columns of a compact event, after its time. */
enum {
    NC_COLUMN_PID,
    NC_COLUMN_PRIORITY,
    NC_COLUMN_COMM,
    NC_COLUMN_STATE_OR_CPU,
    NC_COLUMN_FLAGS,
    NC_COLUMNS
};

/* The fields of CompactSched: the times, then those columns. A switch has no flags. */
extern const uint8_t nc_compact_fields[2][1 + NC_COLUMNS];

#define NC_NO_TIME INT64_MIN

typedef struct {
    int64_t time; /* On the output clock and shifted, or NC_NO_TIME. */
    int64_t raw;  /* As it was written, deltas summed. */
    uint8_t kind;
    bool has_flags;
    uint32_t tid, event_field; /* Of an ftrace event. */
    union {
        struct {
            nc_bytes whole;    /* With its tag; empty for a sample. */
            nc_bytes contents; /* Of the message; for ftrace, of the event inside it. */
        };
        uint64_t columns[NC_COLUMNS]; /* A sample's call stack is its first. */
    };
} nc_item;

/* How a payload other than ftrace holds its items. */
typedef struct {
    uint32_t payload_field, item_field, time_field;
    bool is_listed;
} nc_item_layout;

typedef struct {
    nc_arena *arena;
    const nc_item_layout *layout; /* NULL for ftrace. */
    NC_ARRAY(nc_item) all;
    NC_ARRAY(nc_bytes) comms;
    uint64_t unplaced; /* Items of every packet so far whose clock had no path. */
} nc_items;

/* Fills in the packet's items, and is false if it has none. */
bool nc_read_items(nc_items *items, nc_timeline *timeline, const nc_entry *entry);

typedef struct {
    nc_span span;
    uint32_t count;
} nc_skim;

/* The span and number of an ftrace bundle's items, at a fraction of the cost of reading them.
 * False if the packet is anything else, or if it takes nc_read_items() to tell. */
bool nc_skim_bundle(nc_timeline *timeline, const nc_entry *entry, nc_skim *skim);

NC_INLINE nc_bytes nc_comm_of(const nc_items *items, const nc_item *item) {
    uint64_t index = item->columns[NC_COLUMN_COMM];
    return index < items->comms.count ? items->comms.at[index] : NC_NO_BYTES;
}

/* A line that a program wrote into ftrace, such as "B|1234|draw". */
typedef struct {
    uint8_t phase; /* 0 if the line is not one of those. */
    int64_t pid;   /* Negative if it names none. */
    nc_bytes rest; /* After the process, less the line's end. */
} nc_atrace;

/* A print event's text, less the line's end. */
nc_bytes nc_print_text(const nc_item *item);
nc_atrace nc_parse_atrace(nc_bytes text);
