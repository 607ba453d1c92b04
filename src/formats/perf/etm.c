#include "formats/perf/etm.h"

#include "formats/perf/deframer.h"
#include "formats/perf/trace_units.h"

enum { CORESIGHT = 3, FIRST_RESERVED_ID = 0x70, LONGEST_BLOCK = 16 * 1024 };

/* Flags of an AUX record. */
enum { IS_TRUNCATED = 1, IS_OVERWRITTEN = 2, HAS_GAPS = 4, IS_RAW = 0x100 };

/* A position is a unit's index above an offset in its buffer, so one sort serves all the buffers.
 */
enum { OFFSET_BITS = 48, MOST_UNITS = 1 << 14 };
#define LAST_OFFSET ((UINT64_C(1) << OFFSET_BITS) - 1)

/* These three begin as nc_record_head does. */
typedef struct __attribute__((may_alias)) {
    int64_t position;
    uint32_t size, byte_count; /* The bytes follow it. */
    uint64_t starts_copy;      /* It is the first of an AUXTRACE record's. */
} block;

typedef struct __attribute__((may_alias)) {
    int64_t position;
    uint32_t size, is_raw;
    int64_t end, time, turn;
    uint64_t input_offset;
} range;

/* The records of one CPU are in order in the input, which settles ties that times would not. */
typedef struct __attribute__((may_alias)) {
    int64_t turn;
    uint32_t size, unit;
    int64_t time;
    uint64_t starts_session, chunk_size; /* With neither, it only makes the session last. */
} step;

typedef struct nc_etm {
    NC_TABLE(nc_trace_unit) units;
    nc_sorter blocks, ranges, steps;
    int64_t turns;
    block next_block;

    bool is_matched;
    nc_deframer deframer;
    uint32_t owners[NC_TRACE_IDS]; /* The unit that has each id, or NC_NONE. */
    uint32_t ended;                /* Units whose last sessions have been written. */
} etm;

static uint32_t unit_of(nc_profile *profile, uint32_t cpu) {
    etm *self = profile->etm;
    NC_ENTRY(profile->arena, self->units, cpu, 0)->cpu = cpu;
    if (self->units.count > MOST_UNITS)
        nc_fail_limit(profile->arena->faults, MOST_UNITS, "CPUs with ETM data");
    return self->units.latest;
}

static int64_t position_of(uint32_t unit, uint64_t offset) {
    return (int64_t)((uint64_t)unit << OFFSET_BITS | NC_MIN(offset, LAST_OFFSET));
}

static uint32_t unit_at(int64_t position) {
    return (uint32_t)(position >> OFFSET_BITS);
}

static int64_t advanced(int64_t position, uint64_t size) {
    return position + (int64_t)NC_MIN(size, LAST_OFFSET - ((uint64_t)position & LAST_OFFSET));
}

static void begin_etm(nc_profile *profile) {
    etm *self = profile->etm = NC_NEW(profile->arena, etm);
    nc_sorter *sorters[] = {&self->blocks, &self->ranges, &self->steps};
    for (size_t i = 0; i < NC_COUNT(sorters); i++)
        nc_sorter_init(sorters[i], profile->arena, profile->importing->spill);
}

void nc_read_aux_info(nc_profile *profile, nc_cursor *body) {
    if (nc_next32(body) != CORESIGHT)
        return;
    nc_next32(body);
    const uint64_t version = nc_next64(body);
    const uint32_t count = (uint32_t)nc_next64(body);
    nc_next64(body); /* Whether it takes snapshots, which each AUX record also says. */
    for (uint32_t i = 0; i < count; i++) {
        nc_trace_unit unit;
        if (!nc_read_trace_unit(body, version, &unit) || body->has_run_out)
            return;
        if (!profile->etm)
            begin_etm(profile);
        const uint32_t index = unit_of(profile, unit.cpu);
        profile->etm->units.at[index] = unit;
    }
}

static void add_step(etm *self, step added) {
    nc_sorter_put(&self->steps, &added, sizeof added, NC_NO_BYTES);
}

static void note_gap(nc_profile *profile, const char *detail) {
    nc_note_many(profile, NORMCLOCK_ETM_GAP, 1, detail);
}

static void read_range(nc_profile *profile, nc_cursor *body, uint32_t unit, int64_t time) {
    etm *self = profile->etm;
    uint64_t offset = nc_next64(body);
    const uint64_t size = nc_next64(body), flags = nc_next64(body);
    if (body->has_run_out)
        return;
    if (flags & (IS_TRUNCATED | HAS_GAPS))
        note_gap(profile, "the hardware's buffer overflowed");
    if (flags & IS_OVERWRITTEN) /* A snapshot gives where it ends. */
        offset -= NC_MIN(size, offset);
    const range added = {.position = position_of(unit, offset),
                         .is_raw = (flags & IS_RAW) != 0,
                         .end = advanced(position_of(unit, offset), size),
                         .time = time,
                         .turn = self->turns++,
                         .input_offset = profile->importing->notes.offset};
    add_step(self, (step){.turn = added.turn, .unit = unit, .time = time});
    if (size > 0)
        nc_sorter_put(&self->ranges, &added, sizeof added, NC_NO_BYTES);
}

void nc_read_etm_record(nc_profile *profile, nc_perf_record *record, nc_perf_stamp stamp) {
    etm *self = profile->etm;
    if (!self || (record->type != NC_PERF_AUX && record->type != NC_PERF_ITRACE_START &&
                  record->type != NC_PERF_AUX_HARDWARE_ID))
        return;
    if (stamp.cpu == NC_NONE || stamp.time == 0) {
        nc_note_undecoded(profile, 1U << NC_ETM_BY_THREAD);
        return;
    }
    const uint32_t unit = unit_of(profile, stamp.cpu);
    nc_span_add(&profile->times, stamp.time);
    if (record->type == NC_PERF_AUX)
        read_range(profile, &record->body, unit, stamp.time);
    else if (record->type == NC_PERF_ITRACE_START)
        add_step(self, (step){.turn = self->turns++,
                              .unit = unit,
                              .time = stamp.time,
                              .starts_session = true});
    else /* Newer kernels choose the id only when they start the unit. */
        self->units.at[unit].trace_id = nc_next64(&record->body) % NC_TRACE_IDS;
}

bool nc_begin_etm_bytes(nc_profile *profile, nc_cursor *body) {
    const uint64_t offset = nc_next64(body);
    nc_next_array(body, 2, NC_WORD); /* A reference, the buffer's index and the thread. */
    const uint32_t cpu = nc_next32(body);
    if (body->has_run_out)
        return false;
    if (!profile->etm || cpu == NC_NONE) {
        nc_note_undecoded(profile, 1U << (profile->etm ? NC_ETM_BY_THREAD : NC_HARDWARE_TRACE));
        return false;
    }
    profile->etm->next_block =
        (block){.position = position_of(unit_of(profile, cpu), offset), .starts_copy = true};
    return true;
}

void nc_add_etm_bytes(nc_profile *profile, nc_bytes bytes) {
    block *next = &profile->etm->next_block;
    for (; bytes.size > 0; bytes = nc_after(bytes, next->byte_count)) {
        next->byte_count = (uint32_t)NC_MIN(bytes.size, LONGEST_BLOCK);
        nc_sorter_put(&profile->etm->blocks, next, sizeof *next,
                      (nc_bytes){bytes.data, next->byte_count});
        next->position = advanced(next->position, next->byte_count);
        next->starts_copy = false;
    }
}

/* Makes chunks of what has been counted. Ids may repeat among sinks, so the buffer's own unit has
 * the first claim. A raw range is all its own, and is counted as id 0. */
static void end_chunks(nc_profile *profile, const range *aux) {
    etm *self = profile->etm;
    const uint32_t own = unit_at(aux->position);
    for (unsigned id = !aux->is_raw; id < FIRST_RESERVED_ID; id++) {
        const uint64_t size = self->deframer.sizes[id];
        const bool is_own = aux->is_raw || self->units.at[own].trace_id == id;
        if (size > 0 && (is_own || self->owners[id] != NC_NONE))
            add_step(self, (step){.turn = aux->turn,
                                  .unit = is_own ? own : self->owners[id],
                                  .time = aux->time,
                                  .chunk_size = size});
        else if (size > 0)
            note_gap(profile, "data has a trace id that is no CPU's");
    }
    self->deframer = (nc_deframer){0};
}

/* Goes through the blocks that overlap the range, from `at` on. Returns the block that may also
 * overlap the next. */
static const block *match_range(nc_profile *profile, const range *aux, int64_t at,
                                const block *copy) {
    etm *self = profile->etm;
    bool is_whole = at == aux->position;
    while (copy && copy->position < aux->end && at < aux->end) {
        const int64_t from = NC_MAX(at, copy->position);
        const int64_t to = NC_MIN(advanced(copy->position, copy->byte_count), aux->end);
        if (from < to) {
            is_whole &= from == at;
            if (copy->starts_copy && at > aux->position)
                end_chunks(profile, aux);
            if (aux->is_raw)
                self->deframer.sizes[0] += (uint64_t)(to - from);
            else
                nc_deframe(&self->deframer,
                           (nc_bytes){(const uint8_t *)(copy + 1) + (from - copy->position),
                                      (size_t)(to - from)});
            at = to;
        }
        if (at < aux->end)
            copy = nc_sorter_next(&self->blocks);
    }
    end_chunks(profile, aux);
    if (!is_whole || at < aux->end)
        note_gap(profile, "the file lacks bytes that the hardware wrote");
    return copy;
}

static void match_ranges(nc_profile *profile) {
    etm *self = profile->etm;
    memset(self->owners, 0xff, sizeof self->owners);
    for (uint32_t unit = 0; unit < self->units.count; unit++)
        self->owners[self->units.at[unit].trace_id] = unit;
    nc_sorter_rewind(&self->blocks);
    nc_sorter_rewind(&self->ranges);
    const block *copy = nc_sorter_next(&self->blocks);
    int64_t passed = 0;
    for (const range *aux; (aux = nc_sorter_next(&self->ranges));) {
        profile->importing->notes.offset = aux->input_offset;
        copy = match_range(profile, aux, NC_MAX(passed, aux->position), copy);
        passed = NC_MAX(passed, aux->end);
    }
    nc_sorter_clear(&self->blocks);
    nc_sorter_clear(&self->ranges);
    nc_sorter_rewind(&self->steps);
    self->is_matched = true;
}

bool nc_play_etm(nc_profile *profile) {
    etm *self = profile->etm;
    if (!self->is_matched)
        match_ranges(profile);
    const step *next = self->ended == 0 ? nc_sorter_next(&self->steps) : NULL;
    if (!next) {
        nc_end_session(profile, &self->units.at[self->ended++]);
        return self->ended < self->units.count;
    }
    nc_trace_unit *unit = &self->units.at[next->unit];
    if (next->starts_session)
        nc_begin_session(profile, unit, next->time);
    if (next->chunk_size > 0)
        nc_put_chunk(profile, unit, next->time, next->chunk_size);
    unit->session_end = NC_MAX(unit->session_end, next->time);
    return true;
}
