/* Where times live inside packets. Each kind of payload lists its own. */
#pragma once

#include "base/arena.h"

/* A place's clock is a built-in id, or one of these. */
enum {
    NC_ON_TRACE_CLOCK = 256, /* Taken as it is, so it moves with every shift and change of clock. */
    NC_ON_BUNDLE_CLOCK,
    NC_ON_NAMED_CLOCK, /* The one that field 1 beside it names. */
    NC_ON_SYNC_CLIENT,
    NC_ON_SYNC_HOST,
};

typedef enum {
    NC_PLACE_TIME,          /* Zero means that it is not set. */
    NC_PLACE_TIMES,         /* A list of those, which may be packed. */
    NC_PLACE_INSTANT,       /* Zero is a time too. */
    NC_PLACE_READING,       /* A clock's reading: it moves even from zero. */
    NC_PLACE_DELTAS,        /* A list that is summed from zero. */
    NC_PLACE_PERIOD,        /* It moves as far as the time before it. */
    NC_PLACE_START,         /* Removed if it would fall before zero. */
    NC_PLACE_ASIDE,         /* The same, but it places no event, so nobody is told. */
    NC_PLACE_LEGACY,        /* It becomes the packet's timestamp. */
    NC_PLACE_RUNNING_TOTAL, /* Deltas on the sequence's legacy total, which is what moves. */
    NC_PLACE_V8_PROFILE,    /* JSON text with a start and an end, in a legacy event of phase P. */
    NC_PLACE_STAMP,         /* The packet's timestamp is on this clock unless it has a label. */
    /* The rest are not times, but say which clock others are on. */
    NC_PLACE_DEFAULT_CLOCK,
    NC_PLACE_PRIMARY_CLOCK,
    NC_PLACE_BUNDLE_CLOCK,
    NC_PLACE_PAIRED_READING,
} nc_place_kind;

enum { NC_PLACE_DEPTH = 5, NC_PLACE_CHAINS = 16 };

typedef struct {
    uint16_t path[NC_PLACE_DEPTH]; /* Field numbers from TracePacket down; zeros after the last. */
    uint16_t clock;
    int64_t unit; /* In nanoseconds. A field in seconds is a double. */
    nc_place_kind kind;
} nc_place;

/* All places as a tree, for walking beside a packet. */
typedef struct nc_place_node {
    uint32_t field;
    /* Bit (field % 64) of each child, to dismiss most fields at once. The second is from 64 on. */
    uint64_t child_bits[2];
    struct nc_place_node *child, *sibling;
    struct nc_place_node *chains[NC_PLACE_CHAINS], *next_in_chain; /* The children, hashed. */
    const nc_place *place; /* NULL for a message on the way to one. */
} nc_place_node;

void nc_add_place(nc_arena *arena, nc_place_node *root, const nc_place *place);

NC_INLINE const nc_place_node *nc_place_child(const nc_place_node *node, uint32_t field) {
    if (!(node->child_bits[field >= 64] >> (field % 64) & 1))
        return NULL;
    for (node = node->chains[field % NC_PLACE_CHAINS]; node && node->field != field;)
        node = node->next_in_chain;
    return node;
}
