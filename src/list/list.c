/* The kernel's events give a thread's id and not its process's, which the trace may give much
 * later. So from the first such row on, rows wait until the whole trace has said who is who. */
#include "list/list.h"

#include <math.h>

#include "list/waiting.h"
#include "slices/cells.h"
#include "slices/playback.h"

/* Copied whole, whatever its size. */
typedef struct {
    char text[15];
    uint8_t size;
} word;

#define WORD(text)                                                                                 \
    { text, sizeof(text) - 1 }

static const word kinds[] = {
    [NC_ROW_PACKET] = WORD("packet"),
    [NC_ROW_SLICE_BEGIN] = WORD("slice_begin"),
    [NC_ROW_SLICE_END] = WORD("slice_end"),
    [NC_ROW_INSTANT] = WORD("instant"),
    [NC_ROW_COUNTER] = WORD("counter"),
    [NC_ROW_GPU_COUNTER] = WORD("gpu_counter"),
    [NC_ROW_POWER_RAIL] = WORD("power_rail"),
    [NC_ROW_GPU_MEM_TOTAL] = WORD("gpu_mem_total"),
    [NC_ROW_SCHED_SWITCH] = WORD("sched_switch"),
    [NC_ROW_SCHED_WAKING] = WORD("sched_waking"),
    [NC_ROW_FTRACE] = WORD("ftrace"),
    [NC_ROW_LOG] = WORD("log"),
    [NC_ROW_SAMPLE] = WORD("sample"),
};

enum { OWNER_ROOM = 4 * NC_CELL_ROOM, COMMON_OWNER = 64, OWNER_BITS = 10 };

/* The cells from `machine` to `tid`, for rows that say the same of them. */
typedef struct {
    int64_t cpu;
    nc_ids ids;
    uint32_t machine;
    uint32_t size; /* 0 if they are not known. */
    uint8_t text[COMMON_OWNER];
} owner_cells;

/* The cells from `kind` to `value`, of the waiting row that has the same slot. The CPU's number is
 * left out, at `cpu_at`. */
enum { COMMON_LINE = 126, BEFORE_CPU = 64 };
typedef struct {
    uint8_t size; /* 0 if they are not known. */
    uint8_t cpu_at;
    uint8_t text[COMMON_LINE];
} line_cells;

typedef struct {
    nc_playback playback;
    const nc_tasks *tasks; /* Who is who; NULL while that is not known. */
    nc_waiting_rows waiting;
    nc_time_printer times;
    owner_cells *owners; /* By a hash of their ids. */
    bool is_json, is_live, is_waiting, has_begun, has_utc;
} lister;

static void put_header(lister *self) {
    nc_stage *stage = self->playback.stage;
    self->has_begun = true;
    self->has_utc = nc_output_clock(stage->timeline) == NC_REALTIME;
    if (!self->is_json)
        nc_printf(&stage->output->buffer, "ts\tkind\tmachine\tcpu\tpid\ttid\tname\tvalue%s\n",
                  self->has_utc ? "\tutc" : "");
    nc_output_commit(stage->output);
}

NC_INLINE bool lacks_process(const nc_row *row) {
    return row->ids.pid == NC_NO_ID && row->ids.tid != NC_NO_ID;
}

static bool may_change_owner(const lister *self, const nc_row *row) {
    return lacks_process(row) &&
           (self->is_live || nc_is_id_shared(self->tasks, row->machine, row->ids.tid));
}

NC_INLINE uint8_t *write_kind_cell(uint8_t *at, const word *kind, bool is_json) {
    at = nc_write_bytes(at, NC_BEFORE("kind", is_json));
    at = is_json ? nc_write_bytes(at, NC_LITERAL("\"")) : at;
    memcpy(at, kind, sizeof *kind);
    return is_json ? nc_write_bytes(at + kind->size, NC_LITERAL("\"")) : at + kind->size;
}

static uint8_t *write_machine_cell(uint8_t *at, lister *self, uint32_t machine) {
    return nc_write_id_cell(at, NC_BEFORE("machine", self->is_json),
                            nc_machine_id(&self->playback, machine), self->is_json);
}

static NC_NOINLINE uint8_t *write_new_owner(uint8_t *at, lister *self, int64_t time, nc_row row,
                                            owner_cells *owner) {
    const nc_tasks *tasks = self->tasks;
    const bool is_json = self->is_json;
    const uint32_t thread =
        lacks_process(&row) ? nc_thread_at(tasks, row.machine, row.ids.tid, time) : NC_NONE;
    const int64_t pid =
        thread == NC_NONE ? row.ids.pid : nc_id_of_task(nc_owner_of_thread(tasks, thread).process);
    uint8_t *end = write_machine_cell(at, self, row.machine);
    end = nc_write_id_cell(end, NC_BEFORE("cpu", is_json), row.cpu, is_json);
    end = nc_write_id_cell(end, NC_BEFORE("pid", is_json), pid, is_json);
    end = nc_write_id_cell(end, NC_BEFORE("tid", is_json), row.ids.tid, is_json);

    if (!may_change_owner(self, &row) && end - at <= COMMON_OWNER) {
        *owner = (owner_cells){row.cpu, row.ids, row.machine, (uint32_t)(end - at), {0}};
        memcpy(owner->text, at, owner->size);
    }
    return end;
}

NC_INLINE uint8_t *write_owner_cells(uint8_t *at, lister *self, int64_t time, const nc_row *row) {
    const uint64_t key =
        (uint64_t)row->ids.tid + ((uint64_t)row->cpu << 24) + (uint64_t)row->ids.pid * 3;
    owner_cells *owner = &self->owners[key * NC_GOLDEN_RATIO >> (64 - OWNER_BITS)];
    if (NC_UNLIKELY(owner->ids.tid != row->ids.tid || owner->ids.pid != row->ids.pid ||
                    owner->cpu != row->cpu || owner->machine != row->machine || !owner->size))
        return write_new_owner(at, self, time, *row, owner);
    const size_t size = owner->size;
    memcpy(at, owner->text, COMMON_OWNER);
    return at + size;
}

NC_INLINE void put_value_cell(nc_buffer *out, const nc_row *row, bool is_json) {
    double real = nc_as_double((uint64_t)row->value);
    nc_put(out, NC_BEFORE("value", is_json));
    if (row->value_kind == NC_WHOLE_VALUE)
        nc_put_integer(out, row->value);
    else if (row->value_kind == NC_REAL_VALUE && (!is_json || isfinite(real)))
        nc_put_real(out, real);
    else if (is_json) /* It has no way to say NaN or infinity either. */
        nc_put(out, NC_LITERAL("null"));
}

/* Returns where the cells after the time go, with room for a line_cells. */
NC_INLINE uint8_t *begin_row(lister *self, nc_buffer *out, int64_t time, bool is_json) {
    uint8_t *at = nc_buffer_room(out, 2 * (size_t)NC_CELL_ROOM + OWNER_ROOM + COMMON_LINE);
    return nc_write_time_cell(at, &self->times, time, is_json);
}

NC_INLINE void put_middle_cells(lister *self, nc_buffer *out, uint8_t *at, int64_t time,
                                const nc_row *row, bool is_json) {
    out->at = write_owner_cells(write_kind_cell(at, &kinds[row->kind], is_json), self, time, row);
    nc_put_text_cell(out, NC_BEFORE("name", is_json), row->name.size ? row->name : NC_ABSENT,
                     is_json);
    put_value_cell(out, row, is_json);
}

NC_INLINE void end_row(const lister *self, nc_output *output, int64_t time, bool is_json) {
    if (self->has_utc)
        nc_put_text_cell(&output->buffer, NC_BEFORE("utc", is_json), nc_string(nc_utc(time).text),
                         is_json);
    nc_end_row(output, is_json);
}

NC_INLINE void put_cells(lister *self, int64_t time, const nc_row *row, bool is_json) {
    nc_output *output = self->playback.stage->output;
    nc_buffer *out = &output->buffer;
    put_middle_cells(self, out, begin_row(self, out, time, is_json), time, row, is_json);
    end_row(self, output, time, is_json);
}

static void put_row(lister *self, int64_t time, const nc_row *row) {
    if (NC_UNLIKELY(!self->has_begun))
        put_header(self);
    if (self->is_json)
        put_cells(self, time, row, true);
    else
        put_cells(self, time, row, false);
}

static bool take_item(void *context, const nc_item *item) {
    lister *self = context;
    const nc_row *row = &item->row;
    /* A live pipe cannot wait, so its rows make do with what has been said so far. */
    if (NC_UNLIKELY(self->is_live) && !nc_sorter_is_empty(&self->playback.events.sorted))
        nc_play_so_far(&self->playback.model, &self->playback.events);
    if (row->kind == NC_NO_ROW || !nc_shows_time(&self->playback, item->time))
        return true;
    if (NC_UNLIKELY(!self->is_waiting && !self->tasks && lacks_process(row))) {
        nc_waiting_init(&self->waiting, self->playback.stage);
        self->is_waiting = true;
    }
    if (self->is_waiting)
        nc_waiting_put(&self->waiting, item);
    else
        put_row(self, item->time, row);
    return true;
}

/* Copies of a fixed size are faster. They may read into the next line. */
NC_INLINE uint8_t *write_line(uint8_t *at, const line_cells *line, uint32_t cpu) {
    const size_t cpu_at = line->cpu_at, rest = line->size - cpu_at;
    memcpy(at, line->text, BEFORE_CPU);
    at = nc_write_tiny_integer(at + cpu_at, cpu);
    memcpy(at, line->text + cpu_at, NC_CACHE_LINE);
    if (rest > NC_CACHE_LINE)
        memcpy(at, line->text + cpu_at, COMMON_LINE);
    return at + rest;
}

static void keep_line(lister *self, line_cells *line, nc_bytes text, const nc_row *row) {
    uint8_t cells[OWNER_ROOM];
    const uint8_t *end = write_machine_cell(
        write_kind_cell(cells, &kinds[row->kind], self->is_json), self, row->machine);
    const size_t cpu_at = (size_t)(end - cells) + NC_BEFORE("cpu", self->is_json).size;
    const size_t digits = (size_t)(nc_write_tiny_integer(cells, (uint32_t)row->cpu) - cells);
    if (text.size - digits > COMMON_LINE || cpu_at > BEFORE_CPU || may_change_owner(self, row))
        return;
    line->size = (uint8_t)(text.size - digits);
    line->cpu_at = (uint8_t)cpu_at;
    memcpy(mempcpy(line->text, text.data, cpu_at), text.data + cpu_at + digits,
           line->size - cpu_at);
}

NC_INLINE void put_waiting_rows_as(lister *self, line_cells *lines, bool is_json) {
    nc_output *output = self->playback.stage->output;
    nc_buffer *out = &output->buffer;
    for (nc_waiting_row taken; nc_waiting_take(&self->waiting, &taken);
         end_row(self, output, taken.time, is_json)) {
        uint8_t *at = begin_row(self, out, taken.time, is_json);
        line_cells *line = &lines[taken.slot];
        const bool has_line = taken.form == NC_REPEATED_ROW && taken.cpu != NC_NO_CPU;
        if (NC_LIKELY(has_line && line->size)) {
            out->at = write_line(at, line, taken.cpu);
            continue;
        }
        const nc_row *row = nc_cells_of(&self->waiting, &taken);
        put_middle_cells(self, out, at, taken.time, row, is_json);
        if (taken.form == NC_ROW_TO_REPEAT)
            line->size = 0;
        else if (has_line)
            keep_line(self, line, nc_between(at, out->at), row);
    }
}

static void put_waiting_rows(lister *self) {
    line_cells *lines =
        nc_zeroed(self->playback.stage->tables, (self->waiting.slot_count + 1) * sizeof *lines);
    nc_waiting_rewind(&self->waiting);
    if (!self->has_begun)
        put_header(self);
    if (self->is_json)
        put_waiting_rows_as(self, lines, true);
    else
        put_waiting_rows_as(self, lines, false);
}

static void begin(nc_consumer *consumer) {
    lister *self = (lister *)consumer;
    nc_playback *playback = &self->playback;
    nc_stage *stage = playback->stage;
    self->tasks = playback->query->surveyed_tasks;
    self->is_live = !self->tasks && stage->options->lookahead != NORMCLOCK_UNBOUNDED;
    nc_playback_begin(playback,
                      NC_WANTS_ROWS | (self->tasks ? 0 : NC_WANTS_IDENTITY | NC_WANTS_LIKENESS),
                      take_item);
    if (self->is_live) {
        nc_model_begin(&playback->model, stage->tables, playback->query->catalog, NULL,
                       (nc_observer){0});
        self->tasks = &playback->model.tasks;
    }
}

static void end(nc_consumer *consumer) {
    lister *self = (lister *)consumer;
    if (!self->has_begun && !self->is_waiting)
        nc_playback_check_window(&self->playback);
    if (self->is_waiting) {
        self->tasks = nc_playback_rehearse(&self->playback);
        put_waiting_rows(self);
    }
    if (!self->has_begun && self->playback.stage->faults->status == NORMCLOCK_OK)
        put_header(self);
}

nc_consumer *nc_list_new(nc_query *query) {
    lister *self = NC_NEW(query->stage->buffers, lister);
    nc_playback_init(&self->playback, query, begin, end);
    self->owners = nc_zeroed(query->stage->buffers, sizeof(owner_cells) << OWNER_BITS);
    self->times = NC_NEW_TIME_PRINTER;
    self->is_json = query->stage->options->format == NORMCLOCK_LIST_JSONL;
    return &self->playback.consumer;
}
