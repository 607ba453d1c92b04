#include "timeline/links.h"

void nc_links_copy(nc_links *copy, const nc_links *links) {
    *copy = (nc_links){.arena = links->arena};
    nc_clocks_copy(&copy->clocks, &links->clocks);
    NC_ASSIGN(links->arena, copy->machines, links->machines.at, links->machines.count);
    copy->has_indirect_sync = links->has_indirect_sync;
}

const char *nc_link_snapshot(nc_links *links, nc_snapshot *snapshot, uint32_t machine,
                             uint32_t sequence, uint32_t trace_clock, nc_addition *addition) {
    for (size_t i = 0; i < snapshot->count; i++) {
        nc_clock_key *clock = &snapshot->readings[i].clock;
        *clock = nc_clock_on(machine, sequence, clock->id);
        *addition = (nc_addition){NC_SNAPSHOT_NO_SEQUENCE, clock->id};
        if (nc_is_sequence_clock(clock->id) && sequence == 0)
            return "belongs to a sequence, but the packet has no sequence id";
    }
    *addition = nc_clocks_add(&links->clocks, snapshot->readings, snapshot->count, trace_clock);
    switch (addition->verdict) {
    case NC_SNAPSHOT_GLOBAL_DELTA: return "is global, so it cannot be incremental";
    case NC_SNAPSHOT_CHANGED_UNIT: return "has changed its unit or its kind";
    case NC_SNAPSHOT_DUPLICATE: return "is listed twice";
    case NC_SNAPSHOT_SCALED_TRACE_CLOCK: return "is the trace clock, so its unit must be 1 ns";
    case NC_SNAPSHOT_OVERFLOW: return "has a reading that overflows 64 bits of nanoseconds";
    default: return NULL;
    }
}

/* A sync's readings are plain nanoseconds, whatever else they say. */
static void read_side(nc_sync *sync, nc_faults *faults, nc_bytes bytes, bool is_client,
                      nc_snapshot *side, uint32_t machine) {
    nc_decode_snapshot(faults, bytes, side);
    for (nc_reading *reading = side->readings; reading < side->readings + side->count; reading++) {
        nc_synced_clock *clock = nc_sync_clock(sync, reading->clock.id);
        if (!clock)
            nc_fail_limit(faults, NC_MAX_READINGS, "clocks in one remote sync");
        *(is_client ? &clock->client : &clock->host) = (uint64_t)reading->value;
        *reading = nc_absolute_reading(nc_clock_on(machine, 0, clock->id), reading->value);
    }
}

static void link_offsets(nc_links *links, const nc_sync *sync, uint32_t machine,
                         uint32_t trace_clock) {
    nc_clocks *clocks = &links->clocks;
    nc_first_sync found = {0};
    bool has_target = false;
    for (const nc_synced_clock *clock = sync->clocks; clock < sync->clocks + sync->count; clock++) {
        int64_t offset, anchor = (int64_t)clock->anchor;
        if (!nc_sync_offset(clock, &offset))
            continue;
        nc_reading pair[] = {nc_absolute_reading(nc_clock_on(NC_HOST, 0, clock->id), anchor),
                             nc_absolute_reading(nc_clock_on(machine, 0, clock->id),
                                                 nc_add_wrapping(anchor, offset))};
        if (nc_is_invalid(nc_clocks_add(clocks, pair, NC_COUNT(pair), trace_clock)))
            continue;
        found.position = nc_clocks_position(clocks);
        has_target |= clock->id == nc_key_of_clock(clocks, nc_target_clock(clocks)).id;
        if (clock->id < NC_COUNT(found.offsets)) {
            found.has_offset[clock->id] = true;
            found.offsets[clock->id] = offset;
        }
    }
    if (found.position == 0 || nc_first_sync_of(links, machine))
        return;
    NC_SLOT(links->arena, links->machines, machine)->first_sync = found;
    links->has_indirect_sync |= !has_target;
}

void nc_read_sync(nc_sync *sync, nc_faults *faults, nc_bytes bytes, nc_links *links,
                  uint32_t machine, uint32_t trace_clock) {
    nc_snapshot side;
    sync->count = 0;
    NC_EACH_FIELD (field, bytes) {
        if (!nc_is_message(&field, RemoteClockSync_rounds_tag))
            continue;
        nc_bytes round = nc_contents(&field);
        read_side(sync, faults, nc_find_bytes(round, SyncRound_host_tag), false, &side, machine);
        read_side(sync, faults, nc_find_bytes(round, SyncRound_client_tag), true, &side, machine);
        nc_sync_end_round(sync);
        if (links)
            nc_clocks_add(&links->clocks, side.readings, side.count, trace_clock);
    }
    if (links && machine != NC_HOST)
        link_offsets(links, sync, machine, trace_clock);
}

bool nc_link_pair(nc_links *links, const nc_bundle *bundle, uint32_t machine, uint32_t sequence,
                  uint32_t trace_clock) {
    if (!bundle->has_pair || !bundle->has_cpu)
        return false;
    nc_linked_machine *linked = NC_SLOT(links->arena, links->machines, machine);
    if (linked->last_pair == bundle->pair_ftrace)
        return false;
    linked->last_pair = bundle->pair_ftrace;
    nc_reading pair[] = {
        nc_absolute_reading(nc_clock_on(machine, sequence, bundle->clock), bundle->pair_ftrace),
        nc_absolute_reading(nc_clock_on(machine, 0, NC_BOOTTIME), bundle->pair_boot)};
    return !nc_is_invalid(nc_clocks_add(&links->clocks, pair, NC_COUNT(pair), trace_clock));
}

static bool reaches_target(nc_clocks *clocks, nc_clock_key key) {
    return nc_clocks_distance(clocks, nc_clocks_find(clocks, key)) != NC_UNREACHABLE;
}

static nc_guess guess_now(nc_clocks *clocks, uint32_t machine) {
    uint32_t target = nc_key_of_clock(clocks, nc_target_clock(clocks)).id;
    nc_clock_key boot = nc_clock_on(machine, 0, NC_BOOTTIME);
    nc_clock_key wall = nc_clock_on(machine, 0, NC_REALTIME);
    if (reaches_target(clocks, boot))
        return NC_GUESS_NOTHING;
    if (machine != NC_HOST && reaches_target(clocks, nc_clock_on(NC_HOST, 0, NC_REALTIME)) &&
        nc_clocks_distance_between(clocks, nc_clocks_find(clocks, boot),
                                   nc_clocks_find(clocks, wall)) != NC_UNREACHABLE)
        return reaches_target(clocks, wall) ? NC_GUESS_NOTHING : NC_GUESS_WALL_CLOCKS;
    return target == NC_BOOTTIME || target == NC_TRACE_FILE ? NC_GUESS_BOOTTIMES : NC_GUESS_NOTHING;
}

nc_guess nc_make_guess(nc_links *links, uint32_t machine) {
    nc_linked_machine *linked = NC_SLOT(links->arena, links->machines, machine);
    if (linked->guess == NC_NO_GUESS_YET)
        linked->guess = guess_now(&links->clocks, machine);
    return linked->guess;
}

void nc_link_guessed(nc_links *links, uint32_t machine, nc_guess guess) {
    nc_clocks *clocks = &links->clocks;
    if (guess == NC_GUESS_WALL_CLOCKS)
        nc_clocks_assume_equal(clocks, nc_clock_on(machine, 0, NC_REALTIME),
                               nc_clock_on(NC_HOST, 0, NC_REALTIME));
    else if (guess == NC_GUESS_BOOTTIMES)
        nc_clocks_assume_equal(clocks, nc_clock_on(machine, 0, NC_BOOTTIME),
                               nc_key_of_clock(clocks, nc_target_clock(clocks)));
}
