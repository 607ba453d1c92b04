/* What the survey leaves for the writer.
 *
 * Both number events alike: each packet takes one serial number, and its items the next ones. */
#pragma once

#include "events/window.h"

typedef struct {
    int16_t first, last;
} nc_pieces;

#define NC_NO_PIECES ((nc_pieces){INT16_MAX, -1})

NC_INLINE bool nc_pieces_have(nc_pieces pieces, int piece) {
    return piece >= pieces.first && piece <= pieces.last;
}

NC_INLINE nc_pieces nc_pieces_with(nc_pieces pieces, int first, int last) {
    return (nc_pieces){(int16_t)NC_MIN(pieces.first, first), (int16_t)NC_MAX(pieces.last, last)};
}

NC_INLINE nc_pieces nc_all_pieces(const nc_window *window) {
    return (nc_pieces){0, (int16_t)(window->pieces - 1)};
}

/* A sequence from one clearing of its state to the next. Its state goes only to the pieces that
 * hold its events, and only until the last of those. */
typedef struct {
    uint64_t last_serial;
    nc_pieces pieces;
} nc_generation;

/* The generations are numbered in the order in which they begin. */
typedef struct {
    NC_ARRAY(uint32_t) current; /* By sequence. */
    uint32_t count;
} nc_generations;

NC_INLINE uint32_t nc_generation_of(nc_generations *all, nc_arena *arena, const nc_entry *entry) {
    bool is_new = entry->sequence >= all->current.count;
    uint32_t *current = NC_SLOT(arena, all->current, entry->sequence);
    if (is_new || entry->frame.packet.has & NC_HAS_CLEAR)
        *current = all->count++;
    return *current;
}

typedef struct {
    nc_span span; /* Of its events. It has no end if a slice has none. */
    uint32_t lane_plus_one, level_plus_one;
    bool has_events, is_parent;
} nc_track_use;

enum {
    NC_CARRY_OPENS = 1,  /* The piece that starts at the bound shows it from its start. */
    NC_CARRY_CLOSES = 2, /* The piece that ends at the bound ends its slice there. */
    NC_CARRY_MOVED = 4,  /* It is at the bound already, and is moved only to come after the rest. */
    NC_CARRY_IN_FLIGHT = 8, /* A binder message that is sent before the bound and received after. */
};

/* An event that matters at a bound. */
typedef struct {
    uint64_t serial;
    uint32_t group;
    uint32_t stored; /* For the writer: its copy, once it has been met. */
    uint16_t bound;
    uint8_t role;
} nc_carry;

/* Carries that must be written in their order, because they share a time and a track. */
typedef struct {
    uint32_t first, count;
    uint32_t missing;
} nc_carry_group;

typedef struct {
    nc_arena *arena;
    nc_window window;
    NC_ARRAY(nc_generation) generations;
    NC_TABLE(nc_track_use) tracks;
    NC_ARRAY(nc_carry) carries;
    NC_ARRAY(nc_carry_group) groups;
    NC_ARRAY(uint64_t) first_bundles; /* The serial of each CPU's first. */
    uint32_t spare_sequence;          /* An id that the trace does not use. */
} nc_cut_plan;

NC_INLINE void nc_begin_carry_group(nc_cut_plan *plan) {
    *NC_PUSH(plan->arena, plan->groups) = (nc_carry_group){.first = plan->carries.count};
}

NC_INLINE void nc_add_carry(nc_cut_plan *plan, uint64_t serial, unsigned bound, unsigned role) {
    *NC_PUSH(plan->arena, plan->carries) = (nc_carry){.serial = serial,
                                                      .group = plan->groups.count - 1,
                                                      .bound = (uint16_t)bound,
                                                      .role = (uint8_t)role};
    plan->groups.at[plan->groups.count - 1].count++;
}

/* Returns the consumer that comes first. */
nc_consumer *nc_survey_new(nc_stage *stage, nc_cut_plan *plan, nc_consumer *writer);
