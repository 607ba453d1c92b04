/* A site is where a time is written inside a packet. Each kind of payload lists its own. */
#pragma once

#include "base/arena.h"

/* A site's clock is a built-in id, or one of these. */
enum {
    NC_ON_TRACE_CLOCK = 256, /* Taken as it is, so it moves with every shift and change of clock. */
    NC_ON_BUNDLE_CLOCK,
    NC_ON_NAMED_CLOCK, /* The one that field 1 beside it names. */
    NC_ON_SYNC_CLIENT,
    NC_ON_SYNC_HOST,
};

typedef enum {
    NC_SITE_TIME,          /* Zero means that it is not set. */
    NC_SITE_TIMES,         /* A list of those, which may be packed. */
    NC_SITE_INSTANT,       /* Zero is a time too. */
    NC_SITE_READING,       /* A clock's reading: it moves even from zero. */
    NC_SITE_DELTAS,        /* A list that is summed from zero. */
    NC_SITE_PERIOD,        /* It moves as far as the time before it. */
    NC_SITE_START,         /* Removed if it would fall before zero. */
    NC_SITE_ASIDE,         /* The same, but it places no event, so nobody is told. */
    NC_SITE_LEGACY,        /* It becomes the packet's timestamp. */
    NC_SITE_RUNNING_TOTAL, /* Deltas on the sequence's legacy total, which is what moves. */
    NC_SITE_V8_PROFILE,    /* JSON text with a start and an end, in a legacy event of phase P. */
    NC_SITE_STAMP,         /* The packet's timestamp is on this clock unless it has a label. */
    /* The rest are not times, but say which clock others are on. */
    NC_SITE_DEFAULT_CLOCK,
    NC_SITE_PRIMARY_CLOCK,
    NC_SITE_BUNDLE_CLOCK,
    NC_SITE_PAIRED_READING,
} nc_site_kind;

enum { NC_SITE_DEPTH = 5, NC_SITE_CHAINS = 16 };

typedef struct {
    uint16_t path[NC_SITE_DEPTH]; /* Field numbers from TracePacket down; zeros after the last. */
    uint16_t clock;
    int64_t unit; /* In nanoseconds. A field in seconds is a double. */
    nc_site_kind kind;
} nc_site;

/* All sites as a tree, for walking beside a packet. */
typedef struct nc_site_node {
    uint32_t field;
    /* Bit (field % 64) of each child, to dismiss most fields at once. The second is from 64 on. */
    uint64_t child_bits[2];
    struct nc_site_node *child, *sibling;
    struct nc_site_node *chains[NC_SITE_CHAINS], *next_in_chain; /* The children, hashed. */
    const nc_site *site; /* NULL for a message on the way to one. */
} nc_site_node;

void nc_add_site(nc_arena *arena, nc_site_node *root, const nc_site *site);

NC_INLINE const nc_site_node *nc_site_child(const nc_site_node *node, uint32_t field) {
    if (!(node->child_bits[field >= 64] >> (field % 64) & 1))
        return NULL;
    for (node = node->chains[field % NC_SITE_CHAINS]; node && node->field != field;)
        node = node->next_in_chain;
    return node;
}
