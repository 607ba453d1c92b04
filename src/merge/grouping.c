/* Gives the inputs their machines.
 *
 * Inputs of one boot share a machine, so that a process is the same in both. But a machine has one
 * set of clocks, of CPUs and of pids, and those cannot be renamed as other ids can. So an input
 * gets a machine of its own if it has been moved, or would need any of those that another one
 * needs. */
#include "base/sort.h"
#include "merge/plan.h"

/* Whether some of its times are placed only by whoever reads the merge. */
static bool needs_snapshots(const nc_member *member) {
    return member->facts.has_fixed_times ||
           (member->facts.has_samples && member->clock != NC_MONOTONIC);
}

static bool collides(const nc_merge_plan *plan, const nc_map *pids, uint32_t group,
                     const nc_facts *facts) {
    for (size_t i = 0; i < NC_KIND_WORDS; i++)
        if (plan->groups.at[group].system_kinds.words[i] & facts->system_kinds.words[i])
            return true;
    NC_EACH (pid, facts->pids) {
        if (nc_map_find(pids, *pid, group) != NC_NONE)
            return true;
    }
    return false;
}

static bool can_join(const nc_merge_plan *plan, const nc_map *pids, uint32_t group,
                     const nc_member *member) {
    const nc_member *founder = plan->groups.at[group].founder;
    if (!member->facts.has_times)
        return true;
    if (member->clock != founder->clock || member->shift != founder->shift ||
        !nc_are_of_one_boot(member, founder))
        return false;
    const char *name = nc_given_name(member, member->facts.host_id),
               *founder_name = nc_given_name(founder, founder->facts.host_id);
    if (name || founder_name)
        return name && founder_name && strcmp(name, founder_name) == 0;
    return !(plan->groups.at[group].needs_snapshots && needs_snapshots(member)) &&
           !collides(plan, pids, group, &member->facts);
}

static void join(nc_merge_plan *plan, nc_map *pids, nc_member *member) {
    uint32_t index = 0;
    while (index < plan->groups.count && !can_join(plan, pids, index, member))
        index++;
    nc_group *group = NC_SLOT(plan->arena, plan->groups, index);
    if (group->size++ == 0)
        group->founder = member;
    group->needs_snapshots |= needs_snapshots(member);
    group->has_ftrace |= member->facts.has_ftrace;
    for (size_t i = 0; i < NC_KIND_WORDS; i++)
        group->system_kinds.words[i] |= member->facts.system_kinds.words[i];
    NC_EACH (pid, member->facts.pids) {
        nc_map_put(plan->arena, pids, *pid, index, 0);
    }
    member->group = index;
    plan->packets += member->facts.packets;
}

typedef struct {
    int64_t key;
    uint32_t member;
} turn;

void nc_group_members(nc_merge_plan *plan) {
    nc_map pids = {0};
    NC_ARRAY(turn) turns = {0};
    join(plan, &pids, plan->host);
    NC_EACH_TRACE (member, plan) {
        if (member != plan->host)
            join(plan, &pids, member);
        int64_t start = nc_add_saturating(member->facts.first_snapshot, nc_distance_moved(member));
        *NC_PUSH(plan->arena, turns) =
            (turn){member->facts.has_times ? start : INT64_MAX, (uint32_t)(member - plan->members)};
    }
    /* Machine by machine. A machine's snapshots must come in order of time, so its inputs do,
     * but for one that needs its own, which comes first. */
    NC_SORT(plan->arena, turns);
    NC_EACH (each, turns) {
        const nc_member *member = &plan->members[each->member];
        each->key = 2 * (int64_t)member->group + !needs_snapshots(member);
    }
    NC_SORT(plan->arena, turns);
    NC_EACH (each, turns) {
        *NC_PUSH(plan->arena, plan->order) = each->member;
    }
}
