/* Takes placed packets apart into items, and items into events, for one reading of the input.
 *
 * An item is the smallest thing with a time of its own that a cut can keep or leave: a track
 * event, one event of an ftrace bundle, one log entry. It gives no events, or one, or a few. */
#pragma once

#include "payloads/kind.h"
#include "payloads/recording.h"
#include "payloads/scope.h"
#include "timeline/consumer.h"

/* What is left out is not worked out, which is much of what makes a mode fast. */
enum {
    NC_WANTS_ROWS = 1 << 0, /* Each item's name, ids and value. */
    NC_WANTS_IDENTITY = 1 << 1,
    NC_WANTS_SLICES = 1 << 2,
    NC_WANTS_ARGUMENTS = 1 << 3,
    NC_WANTS_FLOWS = 1 << 4,
    NC_WANTS_COUNTERS = 1 << 5,
    NC_WANTS_SCHEDULING = 1 << 6, /* Who runs. */
    NC_WANTS_SERIALS = 1 << 7,    /* Also the events that only say what a cut needs. */
    NC_WANTS_TO_WRITE = 1 << 8,
    NC_WANTS_BINARIES = 1 << 9,
    NC_WANTS_WAKINGS = 1 << 10,
    NC_WANTS_SOUNDNESS = 1 << 11,  /* Only that damage in ftrace and refused events are noted. */
    NC_WANTS_ONLY_OWNED = 1 << 12, /* Of counters, only those of a thread or a process. */
    NC_WANTS_LIKENESS = 1 << 13,
    NC_WANTS_READINGS = 1 << 14, /* GPUs' values and samples, for the parser's `watch`. */

    NC_WANTS_EVENTS = NC_WANTS_IDENTITY | NC_WANTS_SLICES | NC_WANTS_COUNTERS |
                      NC_WANTS_SCHEDULING | NC_WANTS_WAKINGS,
};

typedef enum {
    NC_ROW_PACKET,
    NC_ROW_SLICE_BEGIN,
    NC_ROW_SLICE_END,
    NC_ROW_INSTANT,
    NC_ROW_COUNTER,
    NC_ROW_GPU_COUNTER,
    NC_ROW_POWER_RAIL,
    NC_ROW_GPU_MEM_TOTAL,
    NC_ROW_SCHED_SWITCH,
    NC_ROW_SCHED_WAKING,
    NC_ROW_FTRACE,
    NC_ROW_LOG,
    NC_ROW_SAMPLE,
    NC_NO_ROW,
} nc_row_kind;

typedef enum { NC_NO_VALUE, NC_WHOLE_VALUE, NC_REAL_VALUE } nc_value_kind;

/* An item as `--list` shows it. */
typedef struct {
    uint8_t kind, value_kind;
    uint32_t machine; /* An index. */
    int64_t cpu;      /* May be NC_NO_ID. */
    nc_ids ids;       /* As far as the item itself says. */
    int64_t value;    /* A double's bits, if it is real. */
    nc_bytes name;
} nc_row;

typedef enum {
    NC_ITEM_IS_EVENT,    /* It counts towards the trace's span. */
    NC_ITEM_IS_AN_END,   /* It can be the last event, but not the first. */
    NC_ITEM_IS_ASIDE,    /* The trace processor has no row for it in a table with a timeline. */
    NC_ITEM_IS_IDENTITY, /* The same, and it says who is who, so only its source can be dropped. */
    NC_ITEM_IS_STATE,    /* The same, and nothing can drop it. */
} nc_item_role;

enum { NC_MOST_EVENTS = 4 };

typedef struct {
    int64_t time; /* On the output clock, and shifted. */
    uint32_t index, source;
    uint32_t size; /* Its share of the packet's bytes. */
    uint8_t role;
    bool is_scheduling; /* Or a change of who is who that has a row: only its source is selected. */

    /* Where its time is written, and as what. With no site, it is the packet's. */
    const nc_site *site;
    int64_t raw;

    nc_row row;
    uint64_t likeness; /* Unless it is 0, items that share it have one row, but for the CPU. */
    uint32_t event_count;
    nc_event events[NC_MOST_EVENTS]; /* The parser's tail goes with the last. */
} nc_item;

/* False leaves the item's events out, but for those that say who is who. */
typedef bool nc_item_taker(void *context, const nc_item *item);

/* A field of the track event at hand that adds to a running total. */
typedef struct {
    const uint8_t *value_at; /* Just after its tag. */
    uint32_t total;
    bool is_real;
    nc_sum before, after;
} nc_delta;

/* As many extra counters as the trace processor takes, the event's own, and the two legacy ones. */
enum { NC_MOST_EXTRAS = 8, NC_MOST_DELTAS = NC_MOST_EXTRAS + 1 + 2 };

/* A stretch of time in which ftrace has called a thread by one name. */
typedef struct {
    nc_span span;
    uint32_t name;
    bool is_open;
} nc_sighting;

/* A thread's address, and its name or NC_NO_STRING. */
typedef struct {
    uint32_t address, name;
} nc_mention;

enum { NC_MOST_MENTIONS = 2 };

typedef struct {
    uint64_t items, bytes;
} nc_source_count;

/* Several categories as one string. */
typedef struct {
    uint32_t string, version;
} nc_joined;

/* The GPU counter whose item is at hand. Its definition is a string of the catalog. */
typedef struct {
    uint32_t gpu, track, name, definition;
} nc_gpu_counter;

enum { NC_CACHED_KINDS = 256 };

struct nc_parser {
    nc_stage *stage;
    nc_arena *arena;
    nc_catalog *catalog;
    unsigned wants;
    nc_recording *events; /* May be NULL, if only `take` looks at them. */
    nc_item_taker *take;  /* May be NULL. */
    void *context;
    /* May be NULL. Unlike `take`, it costs the other items nothing. */
    void (*watch)(void *watcher, const nc_item *reading);
    void *watcher;
    nc_gpu_counter gpu_counter;
    nc_span taken; /* A writer has no use for ftrace outside this. */

    /* The packet at hand. `entry` is NULL for a track event that needs nothing else of it. */
    const nc_entry *entry;
    const nc_kind *kind; /* NULL if it is unknown. */
    uint64_t ordinal;
    uint32_t sequence, machine, source, size;
    int64_t time; /* For one that has none, the latest so far, as in the trace processor. */
    bool has_new_interned;
    bool is_needed_everywhere; /* In every piece of a cut, even with none of its items. */
    bool needs_editing;        /* Even with all of its items. */
    bool is_repeat;            /* A descriptor that says nothing new. */
    uint32_t descriptor;       /* Its index, if it is one; else NC_NONE. */
    bool describes_thread;     /* It says which thread its sequence is. */
    uint32_t delta_count;
    nc_delta deltas[NC_MOST_DELTAS];

    nc_item item;
    nc_blob tail, text;

    nc_span events_span, others_span;
    int64_t latest;
    uint64_t unplaced_items; /* Those whose clock had no path. */
    uint64_t refused_events; /* Track events that the trace processor drops. */
    nc_scopes scopes;
    NC_ARRAY(nc_sighting) sightings;       /* By address. */
    nc_mention mentions[NC_MOST_MENTIONS]; /* The first few since the count was reset. */
    unsigned mention_count;

    /* By source; kept only after nc_start_totals(). With a `take`, that must count the items. */
    NC_ARRAY(nc_source_count) totals;
    nc_span rest_counts; /* When the bytes that are in no item count for their packet's source. */
    size_t unclaimed;    /* Those of the packet at hand, so far. */

    NC_TABLE(nc_joined) joined_categories;
    NC_TABLE(nc_blob) labels;
    NC_TABLE(int64_t) numbers;
    NC_TABLE(nc_total) written_totals; /* What each piece's reader has. */
    struct nc_ftrace *ftrace;
    struct {
        const nc_kind *kind;
        uint32_t source;
    } cached[NC_CACHED_KINDS];
};

void nc_parser_begin(nc_parser *parser, nc_stage *stage, nc_catalog *catalog, unsigned wants);

NC_INLINE void nc_start_totals(nc_parser *parser, nc_span rest_counts) {
    NC_ROOM(parser->arena, parser->totals, 1);
    parser->rest_counts = rest_counts;
}

/* Whether the trace processor looks at the packet's payload at all. */
NC_INLINE bool nc_is_read(const nc_entry *entry) {
    return entry->frame.packet.payload_field && !entry->is_skipped &&
           (entry->outcome < NC_LOST || entry->frame.packet.has & NC_IS_CONTROL);
}

void nc_parse_entry(nc_parser *parser, const nc_entry *entry);
void nc_parse_run(nc_parser *parser, const nc_run *run);

/* False, with nothing done, unless the packet is a track event that needs no entry. */
bool nc_parse_plain_event(nc_parser *parser, const nc_plain *plain, uint64_t ordinal);

/* For a parser that records slices and has no use for items or flows. Records the run's events from
 * this one on, for as long as they need no item, and returns the index of the first that does. */
size_t nc_record_plain_events(nc_parser *parser, const nc_run *run, size_t at);

/* As nc_parse_plain_event(), for any other track event that has nothing beside it in its packet.
 * Not for writing. */
bool nc_parse_bare_event(nc_parser *parser, const nc_plain *plain, uint64_t ordinal);

/* The same in two steps, of which the first only adds to the totals. The second may be left out. */
bool nc_begin_plain_event(nc_parser *parser, const nc_plain *plain, uint64_t ordinal);
void nc_finish_plain_event(nc_parser *parser, const nc_plain *plain);

/* Does the first step for the events after the one at `at`, while they are of its sequence and in
 * this span. They count as one for nc_deltas_hold(). Returns the index after them. */
size_t nc_begin_row(nc_parser *parser, const nc_run *run, size_t at, size_t end, nc_span times);

/* Undoes that, but for the latest time. */
void nc_take_back_row(nc_parser *parser);

/* Whether a writer that has no use for the packet's own time need not parse it. */
bool nc_stands_alone(nc_parser *parser, const nc_plain *plain);

/* Gives such an event its entry after all, so that it can be written with changes. */
void nc_set_entry(nc_parser *parser, const nc_entry *entry);

/* Whether the deltas of the track event at hand are right for a piece's reader as they are. If so,
 * the caller must write them there. */
bool nc_deltas_hold(nc_parser *parser, unsigned piece);

/* Gives the events that were being saved up. */
void nc_parser_flush(nc_parser *parser);

/* From the first event to the last, as the trace processor's bounds are. Failing any, of the other
 * timed packets. */
nc_span nc_parsed_span(const nc_parser *parser);

/* Moves `raw`, a value at this site, to one that falls at `time`, or else as near as it can get
 * without passing that. True if it is exact. */
bool nc_find_raw_time(nc_parser *parser, const nc_site *site, int64_t time, int64_t *raw);

NC_INLINE uint64_t nc_serial_of(const nc_parser *parser, const nc_item *item) {
    return parser->ordinal << NC_INDEX_BITS | item->index;
}
