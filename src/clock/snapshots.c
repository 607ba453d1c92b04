/* Stores snapshots in their series. */
#include "clock/routes.h"

/* Keeping paths may cost this much at the outset, and this much more for each reading. */
enum { FREE_STEPS = 1 << 24, STEPS_PER_READING = 512 };

static uint32_t intern_clock(nc_clocks *clocks, nc_clock_key key) {
    uint32_t known = clocks->clocks.count;
    nc_clock *clock =
        NC_ENTRY(clocks->arena, clocks->clocks, (uint64_t)key.sequence << 32 | key.id, key.machine);
    if (clocks->clocks.count > known)
        *clock = (nc_clock){
            .key = key, .cached.unit = 1, .first_membership = NC_NONE, .distance = NC_UNREACHABLE};
    return clocks->clocks.latest;
}

void nc_clocks_init(nc_clocks *clocks, nc_arena *arena, uint64_t snapshot_limit,
                    nc_clock_key target) {
    *clocks = (nc_clocks){.arena = arena,
                          .target = NC_NONE,
                          .last_series = NC_NONE,
                          .snapshot_limit = snapshot_limit,
                          .work_allowed = FREE_STEPS};
    nc_clocks_set_target(clocks, target);
}

void nc_clocks_copy(nc_clocks *copy, const nc_clocks *clocks) {
    nc_arena *arena = clocks->arena;
    *copy = *clocks;
    copy->clocks.at = NULL, copy->clocks.capacity = 0;
    copy->series.at = NULL, copy->series.capacity = 0;
    copy->members.at = NULL, copy->members.capacity = 0;
    copy->queue.at = NULL, copy->queue.capacity = 0;
    NC_ASSIGN(arena, copy->clocks, clocks->clocks.at, clocks->clocks.count);
    NC_ASSIGN(arena, copy->series, clocks->series.at, clocks->series.count);
    NC_ASSIGN(arena, copy->members, clocks->members.at, clocks->members.count);
    nc_map_copy(arena, &copy->clocks.keys, &clocks->clocks.keys);
    nc_map_copy(arena, &copy->series_by_members, &clocks->series_by_members);
    NC_EACH (series, copy->series) {
        nc_series original = *series;
        series->rows.at = NULL, series->rows.capacity = 0;
        series->restarts.at = NULL, series->restarts.capacity = 0;
        NC_ASSIGN(arena, series->rows, original.rows.at, original.rows.count);
        if (original.restarts.count > 0)
            NC_ASSIGN(arena, series->restarts, original.restarts.at, original.restarts.count);
    }
}

void nc_clocks_set_target(nc_clocks *clocks, nc_clock_key target) {
    uint32_t clock = intern_clock(clocks, target);
    if (clock == clocks->target)
        return;
    clocks->target = clock;
    clocks->routes_stale = true;
    nc_clocks_invalidate(clocks);
}

void nc_clocks_note_gap(nc_clocks *clocks) {
    clocks->gap++;
    nc_clocks_invalidate(clocks);
}

typedef struct {
    size_t count;
    uint32_t clock[NC_MAX_READINGS];
    int64_t ns[NC_MAX_READINGS];
} row;

static nc_verdict judge(nc_clocks *clocks, const nc_reading *reading, uint32_t index,
                        uint32_t trace_clock) {
    nc_clock *clock = &clocks->clocks.at[index];
    if (clock->mark == clocks->mark)
        return NC_SNAPSHOT_DUPLICATE;
    clock->mark = clocks->mark;
    if (reading->incremental && !nc_is_sequence_clock(reading->clock.id))
        return NC_SNAPSHOT_GLOBAL_DELTA;
    if (reading->unit != 1 && (reading->clock.id == trace_clock ||
                               reading->clock.id == clocks->clocks.at[clocks->target].key.id))
        return NC_SNAPSHOT_SCALED_TRACE_CLOCK;
    if (clock->defined &&
        (clock->cached.unit != reading->unit || (clock->cached.keep != 0) != reading->incremental))
        return NC_SNAPSHOT_CHANGED_UNIT;
    return NC_SNAPSHOT_ADDED;
}

static bool has_members(const nc_clocks *clocks, const nc_series *series, const row *added) {
    if (series->width != added->count)
        return false;
    for (uint32_t column = 0; column < series->width; column++)
        if (nc_series_member(clocks, series, column) != added->clock[column])
            return false;
    return true;
}

static uint32_t new_series(nc_clocks *clocks, const row *added) {
    uint32_t index = clocks->series.count;
    *NC_PUSH(clocks->arena, clocks->series) = (nc_series){.first_member = clocks->members.count,
                                                          .width = (uint32_t)added->count,
                                                          .nearest_distance = NC_UNREACHABLE};
    for (size_t column = 0; column < added->count; column++) {
        nc_clock *clock = &clocks->clocks.at[added->clock[column]];
        *NC_PUSH(clocks->arena, clocks->members) =
            (nc_membership){added->clock[column], index, clock->first_membership};
        clock->first_membership = clocks->members.count - 1;
    }
    return index;
}

static uint32_t series_of(nc_clocks *clocks, const row *added) {
    if (clocks->last_series != NC_NONE &&
        has_members(clocks, &clocks->series.at[clocks->last_series], added))
        return clocks->last_series;
    nc_bytes members = {(const uint8_t *)added->clock, added->count * sizeof *added->clock};
    uint64_t hash = nc_hash_bytes(clocks->arena->hash_seed, members);
    for (uint32_t attempt = 0;; attempt++) {
        uint32_t index = nc_map_intern(clocks->arena, &clocks->series_by_members, hash, attempt,
                                       clocks->series.count);
        if (index == clocks->series.count)
            return new_series(clocks, added);
        if (has_members(clocks, &clocks->series.at[index], added))
            return index;
    }
}

/* A step back is a new recording if it is the trace clock's, or in a sequence's own snapshot.
 * Any other clock that steps back reads the same at two instants, so it is no longer a source. */
static nc_addition handle_steps_back(nc_clocks *clocks, nc_series *series, const row *added,
                                     uint32_t trace_clock) {
    const int64_t *last = &series->rows.at[series->rows.count - series->width];
    bool is_private = false, trace_clock_stepped = false, stepped = false;
    nc_addition addition = {NC_SNAPSHOT_ADDED, 0};
    for (size_t column = 0; column < added->count; column++) {
        uint32_t id = clocks->clocks.at[added->clock[column]].key.id;
        is_private |= nc_is_sequence_clock(id);
        stepped |= added->ns[column] < last[column];
        trace_clock_stepped |= added->ns[column] < last[column] && id == trace_clock;
    }
    if (trace_clock_stepped || (stepped && is_private)) {
        *NC_PUSH(clocks->arena, series->restarts) =
            (nc_restart){nc_series_rows(series), clocks->position};
        series->shared = series->was_shared;
        return (nc_addition){NC_SNAPSHOT_RESTARTED, 0};
    }
    for (size_t column = 0; stepped && column < added->count; column++) {
        uint32_t clock = added->clock[column];
        if (added->ns[column] >= last[column])
            continue;
        nc_routes_remove_source(clocks, clock);
        if (addition.verdict != NC_SNAPSHOT_TARGET_STEPPED_BACK)
            addition = (nc_addition){clock == clocks->target ? NC_SNAPSHOT_TARGET_STEPPED_BACK
                                                             : NC_SNAPSHOT_STEPPED_BACK,
                                     clocks->clocks.at[clock].key.id};
    }
    return addition;
}

static void append(nc_clocks *clocks, uint32_t index, const row *added) {
    nc_series *series = &clocks->series.at[index];
    NC_ROOM(clocks->arena, series->rows, series->rows.count + added->count);
    memcpy(&series->rows.at[series->rows.count], added->ns, added->count * sizeof *added->ns);
    series->rows.count += series->width;
    series->row_count++;
    clocks->work_allowed += (uint64_t)STEPS_PER_READING * series->width;

    /* Only paths through its last row have changed. Usually they are its own clocks' alone. */
    for (size_t column = 0; column < added->count; column++) {
        nc_clock *clock = &clocks->clocks.at[added->clock[column]];
        if (clock->link == index && added->clock[column] != clocks->target)
            clock->cached.width = 0;
    }
    if (series->shared)
        nc_clocks_invalidate(clocks);
    series->shared = false;
    if (series->rows.count == series->width)
        nc_routes_add_series(clocks, index);
}

/* A snapshot is likely to list the clocks that the last one did. */
static uint32_t clock_in_column(nc_clocks *clocks, size_t column, nc_clock_key key) {
    if (clocks->last_series != NC_NONE && column < clocks->series.at[clocks->last_series].width) {
        uint32_t clock =
            nc_series_member(clocks, &clocks->series.at[clocks->last_series], (uint32_t)column);
        if (memcmp(&clocks->clocks.at[clock].key, &key, sizeof key) == 0)
            return clock;
    }
    return intern_clock(clocks, key);
}

nc_addition nc_clocks_add(nc_clocks *clocks, const nc_reading *readings, size_t count,
                          uint32_t trace_clock) {
    if (++clocks->snapshots > clocks->snapshot_limit)
        nc_fail_limit(clocks->arena->faults, clocks->snapshot_limit, "snapshots");
    row added;
    added.count = count;
    clocks->mark++;
    for (size_t i = 0; i < count; i++) {
        added.clock[i] = clock_in_column(clocks, i, readings[i].clock);
        nc_verdict verdict = judge(clocks, &readings[i], added.clock[i], trace_clock);
        if (verdict == NC_SNAPSHOT_ADDED &&
            (readings[i].unit < 0 ||
             !nc_multiply(readings[i].value, readings[i].unit, &added.ns[i])))
            verdict = NC_SNAPSHOT_OVERFLOW;
        if (verdict != NC_SNAPSHOT_ADDED)
            return (nc_addition){verdict, readings[i].clock.id};
    }
    nc_addition addition = {NC_SNAPSHOT_ADDED, 0};
    if (count == 0)
        return addition;

    for (size_t i = 0; i < count; i++) {
        nc_clock *clock = &clocks->clocks.at[added.clock[i]];
        clock->defined = true;
        clock->cached.unit = readings[i].unit;
        clock->cached.keep = readings[i].incremental ? -1 : 0;
        clock->cached.total = added.ns[i] & clock->cached.keep;
        clock->gap = clocks->gap;
    }
    uint32_t index = clocks->last_series = series_of(clocks, &added);
    if (clocks->series.at[index].rows.count > 0)
        addition = handle_steps_back(clocks, &clocks->series.at[index], &added, trace_clock);
    append(clocks, index, &added);
    return addition;
}

void nc_clocks_assume_equal(nc_clocks *clocks, nc_clock_key a, nc_clock_key b) {
    row added;
    added.count = 2;
    added.clock[0] = intern_clock(clocks, a);
    added.clock[1] = intern_clock(clocks, b);
    added.ns[0] = added.ns[1] = 0;
    uint32_t index = new_series(clocks, &added);
    clocks->series.at[index].assumed = true;
    append(clocks, index, &added);
}
