/* Lines the inputs up in time. */
#include <inttypes.h>
#include <stdlib.h>

#include "base/text.h"
#include "merge/plan.h"

/* Two clocks of a snapshot are read this close together, and few machines boot so. */
#define SAME_INSTANT (100 * NC_MICROSECOND)

/* Linux steers its clocks by 500 ppm at most. More than a minute of that would match other boots.
 */
#define LONGEST_STEERING (60 * NC_SECOND)
enum { SHARE_STEERED = 2000 };

/* Those that count from the boot, best first. */
static const uint32_t boot_clocks[] = {NC_BOOTTIME, NC_MONOTONIC, NC_MONOTONIC_RAW};

const char *nc_given_name(const nc_member *member, uint32_t id) {
    const normclock_input *input = member->input;
    for (size_t i = 0; i < input->machine_count; i++)
        if (input->machines[i].id == id ||
            (id == member->facts.host_id && input->machines[i].id == 0))
            return input->machines[i].name;
    return NULL;
}

/* What the wall clock read when this one read zero. */
static bool find_origin(const nc_facts *facts, uint32_t clock, int64_t *origin) {
    return nc_has_clock(facts->measured, NC_REALTIME) && nc_has_clock(facts->measured, clock) &&
           nc_add_saturating(facts->earliest, facts->ahead[clock]) < NC_EARLIEST_UNIX_TIME &&
           nc_subtract(facts->ahead[NC_REALTIME], facts->ahead[clock], origin);
}

static int64_t distance(int64_t a, int64_t b) {
    return nc_subtract_saturating(NC_MAX(a, b), NC_MIN(a, b));
}

static int64_t wall_start_of(const nc_facts *facts) {
    return nc_add_saturating(facts->first_snapshot, facts->ahead[NC_REALTIME]);
}

/* The raw clock is not steered as the wall clock is, so its origin wanders between snapshots. */
static int64_t leeway_of(uint32_t clock, const nc_facts *a, const nc_facts *b) {
    const int64_t apart = NC_MIN(distance(wall_start_of(a), wall_start_of(b)), LONGEST_STEERING);
    return SAME_INSTANT + (clock == NC_MONOTONIC_RAW ? apart / SHARE_STEERED : 0);
}

bool nc_are_of_one_boot(const nc_member *a, const nc_member *b) {
    for (size_t i = 0; i < NC_COUNT(boot_clocks); i++) {
        const uint32_t clock = boot_clocks[i];
        int64_t one, other;
        if (find_origin(&a->facts, clock, &one) && find_origin(&b->facts, clock, &other))
            return distance(one, other) <= leeway_of(clock, &a->facts, &b->facts);
    }
    const char *name = nc_given_name(a, a->facts.host_id),
               *other_name = nc_given_name(b, b->facts.host_id);
    return a == b || (name && other_name && strcmp(name, other_name) == 0);
}

int64_t nc_distance_moved(const nc_member *member) {
    bool is_converted = nc_has_clock(member->facts.measured, member->clock);
    return nc_add_saturating(member->shift, is_converted ? member->facts.ahead[member->clock] : 0);
}

static nc_faults *blame(nc_merge_plan *plan, const nc_member *member) {
    plan->at_fault = (size_t)(member - plan->members);
    return plan->arena->faults;
}

static void place(nc_member *member, uint32_t clock, const char *how) {
    member->clock = clock;
    member->how = how;
}

static bool is_tied(const nc_merge_plan *plan, const nc_member *member) {
    return member->input->tie.is_set && plan->merging->alignment == NORMCLOCK_BY_CLOCK;
}

static bool is_free(const nc_merge_plan *plan, const nc_member *member) {
    return member->facts.has_times && !is_tied(plan, member);
}

static unsigned claim_to_be_host(const nc_merge_plan *plan, const nc_member *member) {
    return is_free(plan, member) ? 1U + member->input->is_host : 0;
}

static void choose_host(nc_merge_plan *plan) {
    NC_EACH_TRACE (member, plan) {
        if (!plan->host || claim_to_be_host(plan, member) > claim_to_be_host(plan, plan->host))
            plan->host = member;
    }
    if (!plan->host)
        nc_fail_without_offset(plan->arena->faults, NORMCLOCK_NOT_A_TRACE,
                               "there is no Perfetto trace among the inputs");
    plan->clock = plan->host->facts.clock;
}

static bool reaches(const nc_member *member, uint32_t clock) {
    return member->facts.clock == clock || nc_has_clock(member->facts.reached, clock);
}

static void place_by_wall_clock(nc_merge_plan *plan, nc_member *member) {
    const nc_facts *facts = &member->facts;
    if (reaches(member, NC_REALTIME) || (facts->has_wall_labels && facts->earliest == 0))
        place(member, NC_REALTIME, "the wall clock");
    else if (facts->earliest >= NC_EARLIEST_UNIX_TIME)
        place(member, facts->clock, "its numbers, which are Unix times");
    else if (facts->clock == NC_PERF_CLOCK)
        nc_fail_without_offset(blame(plan, member), NORMCLOCK_IMPOSSIBLE,
                               "nothing ties perf's default clock to the other inputs; record with "
                               "-k mono, or try --align=start or --align=none, and --offset");
    else
        nc_fail_without_offset(blame(plan, member), NORMCLOCK_IMPOSSIBLE,
                               "nothing ties it to the other inputs, since it has no wall clock "
                               "and its times are not Unix times; try --align=start, "
                               "--align=slice:PATTERN or --align=none, and --offset");
}

/* Each input's own snapshots convert it more exactly than the merge's would. */
static bool can_all_reach(const nc_merge_plan *plan, uint32_t clock) {
    bool can = clock != 0 && clock <= NC_BOOTTIME;
    NC_EACH_TRACE (member, plan) {
        can &= !is_free(plan, member) || reaches(member, clock);
    }
    return can;
}

static void place_by_clocks(nc_merge_plan *plan) {
    bool is_one_boot = true;
    if (can_all_reach(plan, plan->wanted_clock))
        plan->clock = plan->wanted_clock;
    else if (!can_all_reach(plan, plan->clock) && !can_all_reach(plan, NC_REALTIME) &&
             can_all_reach(plan, NC_MONOTONIC))
        plan->clock = NC_MONOTONIC; /* The only clock that simpleperf has. */
    NC_EACH_TRACE (member, plan) {
        /* Any clock after these may mean something else in each trace. */
        if (is_free(plan, member) && member != plan->host)
            is_one_boot &= plan->clock <= NC_BOOTTIME && nc_are_of_one_boot(member, plan->host) &&
                           reaches(member, plan->clock);
    }
    if (!is_one_boot)
        plan->clock = NC_REALTIME;
    NC_EACH_TRACE (member, plan) {
        if (is_free(plan, member) && is_one_boot)
            place(member, plan->clock,
                  member == plan->host ? "its own clock" : "the clocks of the same boot");
        else if (is_free(plan, member))
            place_by_wall_clock(plan, member);
    }
}

/* Its clock is its producer's own, and zero is a time on it. */
static bool is_imported(const nc_facts *facts) {
    return facts->clock == NC_TRACE_FILE && nc_has_clock(facts->listed, NC_TRACE_FILE);
}

/* A trace with no clock of the system's is on whatever clock it is said to be on. */
static int64_t lead_of(nc_merge_plan *plan, const nc_member *member, uint32_t clock) {
    const nc_facts *facts = &member->facts;
    if (nc_has_clock(facts->measured, clock))
        return facts->ahead[clock];
    if (clock != 0 && facts->has_snapshots && !is_imported(facts))
        nc_fail_without_offset(blame(plan, member), NORMCLOCK_IMPOSSIBLE,
                               "the manifest names its %s, which has no path to its trace clock",
                               nc_describe_clock(clock).text);
    return 0;
}

static void place_by_tie(nc_merge_plan *plan, nc_member *member, const nc_member *other) {
    const normclock_tie *tie = &member->input->tie;
    int64_t to_other = nc_subtract_saturating(lead_of(plan, member, tie->clock),
                                              lead_of(plan, other, tie->other_clock));
    member->shift =
        nc_add_saturating(nc_add_saturating(to_other, tie->offset_ns), nc_distance_moved(other));
    place(member, member->facts.clock, "the manifest");
}

/* Each chain of ties is followed to an input that is placed, and then placed from that end. */
static void place_by_ties(nc_merge_plan *plan) {
    nc_indexes chain = {0};
    NC_EACH_TRACE (member, plan) {
        nc_member *last = member;
        for (; !last->how; last = &plan->members[last->input->tie.other]) {
            if (last->skipped || !last->input->tie.is_set ||
                chain.count == plan->merging->input_count)
                nc_fail_without_offset(
                    blame(plan, member), NORMCLOCK_IMPOSSIBLE,
                    "the manifest's ties lead from it in a circle, or to a file that is no trace");
            *NC_PUSH(plan->arena, chain) = (uint32_t)(last - plan->members);
        }
        while (chain.count > 0) {
            nc_member *next = &plan->members[chain.at[--chain.count]];
            place_by_tie(plan, next, last);
            last = next;
        }
    }
}

/* How far before zero its first time would be. */
static int64_t shortfall_of(const nc_member *member) {
    if (is_imported(&member->facts) && member->facts.first_snapshot == 0)
        return NC_MAX(nc_subtract_saturating(0, nc_distance_moved(member)), 0);
    int64_t time = nc_add_saturating(member->facts.earliest, nc_distance_moved(member));
    return member->facts.earliest > 0 && time < 1 ? nc_subtract_saturating(1, time) : 0;
}

static void place_by_anchors(nc_merge_plan *plan) {
    static const char *const hows[] = {[NORMCLOCK_BY_NUMBERS] = "its numbers as they are",
                                       [NORMCLOCK_BY_START] = "its earliest event",
                                       [NORMCLOCK_BY_SLICE] = "the end of its slice"};
    int64_t shortfall = 0;
    NC_EACH_TRACE (member, plan) {
        if (!member->facts.has_times)
            continue;
        place(member, member->facts.clock, hows[plan->merging->alignment]);
        member->shift = nc_subtract_saturating(plan->host->anchor, member->anchor);
        shortfall = NC_MAX(shortfall, shortfall_of(member));
    }
    NC_EACH_TRACE (member, plan) {
        member->shift = nc_add_saturating(member->shift, shortfall);
    }
}

static bool is_called(const nc_member *member, const char *wanted) {
    const char *name = member->input->name;
    size_t size = strlen(name), wanted_size = strlen(wanted);
    return size >= wanted_size && strcmp(name + size - wanted_size, wanted) == 0 &&
           (size == wanted_size || name[size - wanted_size - 1] == '/');
}

/* A position wins over a name, and a whole name over the end of another. */
static nc_member *find_input(nc_merge_plan *plan, const char *wanted, size_t offset) {
    bool is_number = wanted[strspn(wanted, "0123456789")] == '\0';
    uint64_t position = is_number ? strtoull(wanted, NULL, 10) : 0, passed = 0, matches = 0;
    nc_member *found = NULL;
    NC_EACH_TRACE (member, plan) {
        if (++passed == position)
            return member;
    }
    NC_EACH_TRACE (member, plan) {
        if (strcmp(member->input->name, wanted) == 0)
            return member;
        matches += is_called(member, wanted);
        found = is_called(member, wanted) ? member : found;
    }
    if (matches != 1)
        nc_fail_without_offset(plan->arena->faults, NORMCLOCK_IMPOSSIBLE,
                               "--offset number %zu names %s of the inputs; give one's whole name, "
                               "or its position from 1 to %" PRIu64,
                               offset + 1, matches ? "several" : "none", passed);
    return found;
}

void nc_place_members(nc_merge_plan *plan) {
    const normclock_merging *merging = plan->merging;
    choose_host(plan);
    if (merging->alignment == NORMCLOCK_BY_CLOCK)
        place_by_clocks(plan);
    else
        place_by_anchors(plan);
    NC_EACH_TRACE (member, plan) {
        if (!member->facts.has_times)
            place(member, plan->clock, "nothing, since it has no times");
    }
    place_by_ties(plan);
    for (size_t i = 0; i < merging->offset_count; i++) {
        nc_member *member = find_input(plan, merging->offsets[i].input, i);
        member->shift = nc_add_saturating(member->shift, merging->offsets[i].ns);
    }
    NC_EACH_TRACE (member, plan) {
        if (member->shift < 0 && shortfall_of(member) > 0)
            nc_fail_without_offset(blame(plan, member), NORMCLOCK_IMPOSSIBLE,
                                   "its offset would put it %s before zero; move the other inputs "
                                   "later instead",
                                   nc_duration(shortfall_of(member)).text);
    }
}
