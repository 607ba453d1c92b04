/* Remembers the shapes of plain packets, so that most need no scanning at all.
 *
 * A packet is plain if its timestamp is all that it says about time. Its shape is its tags, its
 * lengths and the widths of its numbers. A trace has a few hundred, and one masked comparison
 * proves that a packet has a known one, where a scan would take a mispredicted branch or two. Any
 * other is scanned, and stays in its run with a sketch: a shape that serves that packet alone. */
#pragma once

#include "timeline/event_shape.h"
#include "timeline/timeline.h"

/* A shape has two panes for the head of a frame, and one for its tail. Any fields that begin
 * between the two are covered by probes. */
enum { NC_PANE_BYTES = 32, NC_SHAPE_HEAD = 2 * NC_PANE_BYTES };

NC_INLINE size_t nc_tail_at(size_t frame_size) {
    return NC_MAX(frame_size, NC_SHAPE_HEAD + NC_PANE_BYTES) - NC_PANE_BYTES;
}

/* The hot loops load and copy whole vectors, up to this far past a frame. */
enum { NC_OVERREACH = 128 };

enum { NC_IS_TIMED = 1, NC_IS_LABELLED = 2, NC_IS_STATEFUL = 4 };

/* With a sequence's id, this decides how a packet is placed. It is compared as one word. */
typedef struct {
    uint32_t label;
    uint16_t machine; /* An index. */
    uint16_t traits;
} nc_context;

/* One masked comparison of a vector. */
typedef struct {
    uint8_t mask[NC_PANE_BYTES], expected[NC_PANE_BYTES];
} nc_pane;

/* The same of a word. A shape's probes come just before it in memory. */
typedef struct {
    uint64_t mask, expected;
    size_t at;
} nc_probe;

typedef struct {
    _Alignas(NC_CACHE_LINE) nc_pane panes[3];

    /* All that the filter needs is in one cache line. */
    nc_slot timestamp, sequence;
    nc_context context;
    uint16_t size;      /* Of the frame. */
    uint16_t kept_size; /* Of the body, less the timestamp's value and the label. */
    /* What is kept: `lead` ends at a label before the timestamp, `rest` follows one after it. */
    nc_region lead, before, after, rest;
    bool is_short; /* It keeps only a word `before`, and NC_SHAPE_HEAD `after`, or less. */
    uint8_t probe_count;

    /* The plain filter does not keep the rest. */
    bool is_bare_event; /* A track event, with no interned data beside it. */
    bool has_interned;
    uint32_t label, payload_field;
    nc_region payload;
    nc_event_shape event;
} nc_shape;

/* A plain packet that has been placed. */
typedef struct {
    int64_t time;
    const uint8_t *frame;
    const nc_shape *shape;
    uint32_t sequence, clock; /* Indexes. */
} nc_plain;

/* In the plain filter's runs, these stand for the time of a packet that has none or is lost. It
 * stays as it is, or gains its `clock` as a label. */
enum { NC_STAYS_AS_IT_IS = -1, NC_GAINS_LABEL = -2 };

enum { NC_RUN_LENGTH = 256, NC_RUN_BYTES = 128 * 1024 };

/* Consecutive plain packets. But for the plain filter, they are either all
 * placed or all lost. Their shapes may change once the run has been handed on. */
typedef struct {
    uint64_t first_ordinal;
    size_t count;
    size_t size;  /* Of their frames together. */
    bool is_lost; /* They all are, so their times and clocks mean nothing. */
    bool is_full; /* Another may follow at once. */
    const struct nc_shapes *shapes;
    nc_plain packets[NC_RUN_LENGTH];
} nc_run;

enum { NC_SHAPE_BUCKETS = 8192, NC_BUCKET_WAYS = 4, NC_MAX_SKETCHES = 64 };

typedef struct nc_shapes nc_shapes;

/* Places packets from the start of `bytes` for as long as they are plain. */
typedef void nc_run_taker(nc_shapes *shapes, nc_timeline *timeline, nc_bytes bytes, nc_run *run);
nc_run_taker nc_take_run_portable, nc_take_run_avx2;

struct nc_shapes {
    nc_run_taker *take_run;
    uint8_t *store;  /* Learned shapes, one after another. The first matches nothing. */
    uint32_t used;   /* In cache lines. */
    uint32_t era;    /* How often the store has been emptied. */
    uint32_t credit; /* Learning costs credit, which matches earn. */
    uint32_t misses, late_hits;
    size_t reach; /* How many packets the next run may have. */
    bool describes_events, only_filters, minds_phase;
    nc_shape *sketches; /* Of this run's packets that matched no shape. */
    uint32_t sketch_count;
    uint16_t buckets[NC_SHAPE_BUCKETS]
                    [NC_BUCKET_WAYS]; /* Where shapes are in the store, in cache lines. */
    uint8_t refusals[NC_SHAPE_BUCKETS];
};

nc_shapes *nc_shapes_new(nc_arena *arena, const normclock_options *options, bool describes_events);

/* Tells a learned shape from every other that the reading has had. 0 for a sketch. */
NC_INLINE uint64_t nc_serial_of_shape(const nc_shapes *shapes, const nc_shape *shape) {
    ptrdiff_t offset = (const uint8_t *)shape - shapes->store;
    return offset < 0 ? 0 : (uint64_t)shapes->era << 32 | (size_t)offset / NC_CACHE_LINE;
}

/* The same packet as the slow way would have given it. */
void nc_plain_to_entry(const nc_timeline *timeline, const nc_run *run, size_t index,
                       nc_entry *entry);

/* Legacy events of this phase hold times inside JSON text. */
bool nc_is_v8_profile(nc_bytes track_event);
