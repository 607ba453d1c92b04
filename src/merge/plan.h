/* Where each input goes: its clock, its shift, its machine, and its turn to be written. */
#pragma once

#include "framing/import.h"
#include "merge/facts.h"

/* One input. */
typedef struct {
    const normclock_input *input;
    const char *skipped; /* Why, or NULL. */
    nc_facts facts;
    nc_converted converted;
    int64_t anchor; /* Its start or the end of its slice, where those line the inputs up. */

    /* It is rewritten onto `clock`, and shifted. If that is not the output clock, it stands for it,
     * number for number. */
    uint32_t clock;
    int64_t shift;
    const char *how; /* NULL until it is placed. */
    uint32_t group;
} nc_member;

/* The inputs that share a machine. The first group is the host's. */
typedef struct {
    const nc_member *founder;
    uint32_t size;
    bool has_ftrace, needs_snapshots;
    nc_kind_set system_kinds;
} nc_group;

typedef struct {
    const normclock_merging *merging;
    uint32_t wanted_clock; /* 0 for none. */
    nc_arena *arena;
    nc_member *members;
    size_t at_fault; /* The input that an error is about, or SIZE_MAX. */

    uint64_t packets; /* That have been read of all the inputs. */
    nc_member *host;
    uint32_t clock; /* The output's. */
    NC_ARRAY(nc_group) groups;
    nc_indexes order; /* Of the members that are written. */
} nc_merge_plan;

/* NOLINTBEGIN(bugprone-macro-parentheses) */
#define NC_EACH_TRACE(member, plan)                                                                \
    for (nc_member *member = (plan)->members;                                                      \
         member < (plan)->members + (plan)->merging->input_count; member++)                        \
        if (!member->skipped)
/* NOLINTEND(bugprone-macro-parentheses) */

/* These two follow each other, once every input has its facts and its anchor. */
void nc_place_members(nc_merge_plan *plan);
void nc_group_members(nc_merge_plan *plan);

bool nc_are_of_one_boot(const nc_member *a, const nc_member *b);

/* What the input calls one of its machines, or NULL. */
const char *nc_given_name(const nc_member *member, uint32_t id);

/* What is added to the time of its first event. */
int64_t nc_distance_moved(const nc_member *member);
