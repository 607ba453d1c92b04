#include "list/list.h"

#include <math.h>

#include "base/text.h"
#include "events/window.h"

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

typedef enum { TS, KIND, MACHINE, CPU, PID, TID, NAME, VALUE, UTC } column;

static const word keys[] = {
    [TS] = WORD("{\"ts\":"),       [KIND] = WORD(",\"kind\":\""), [MACHINE] = WORD(",\"machine\":"),
    [CPU] = WORD(",\"cpu\":"),     [PID] = WORD(",\"pid\":"),     [TID] = WORD(",\"tid\":"),
    [NAME] = WORD(",\"name\":\""), [VALUE] = WORD(",\"value\":"), [UTC] = WORD(",\"utc\":\""),
};

/* Room for everything before the name. */
enum { NUMBERS_ROOM = 6 * (sizeof(word) + NC_INTEGER_ROOM) };

typedef struct {
    nc_consumer consumer;
    nc_stage *stage;
    nc_window window;
    nc_rows rows;
    nc_extent extent;
    bool is_json, has_begun, has_utc;
} lister;

NC_INLINE uint8_t *write_word(uint8_t *at, const word *text) {
    memcpy(at, text, sizeof *text);
    return at + text->size;
}

NC_INLINE uint8_t *write_id(uint8_t *at, column key, int64_t id, bool is_json) {
    if (!is_json)
        *at++ = '\t';
    if (id == NC_NO_ID)
        return at;
    return nc_write_integer(is_json ? write_word(at, &keys[key]) : at, id);
}

NC_INLINE void put_key(nc_buffer *out, column key, bool is_json) {
    if (is_json)
        out->at = write_word(nc_buffer_room(out, sizeof(word)), &keys[key]);
    else
        nc_put_byte(out, '\t');
}

static void put_header(lister *self) {
    self->has_begun = true;
    self->has_utc = nc_output_clock(self->stage->timeline) == NC_REALTIME;
    if (!self->is_json)
        nc_printf(&self->stage->output->buffer, "ts\tkind\tmachine\tcpu\tpid\ttid\tname\tvalue%s\n",
                  self->has_utc ? "\tutc" : "");
    nc_output_commit(self->stage->output);
}

NC_INLINE void put_row(lister *self, const nc_row *row, bool is_json) {
    nc_buffer *out = &self->stage->output->buffer;
    uint32_t machine = self->stage->timeline->machines.at[row->machine].id;
    uint8_t *at = nc_buffer_room(out, NUMBERS_ROOM);
    at = nc_write_integer(is_json ? write_word(at, &keys[TS]) : at, row->time);
    if (is_json)
        at = write_word(at, &keys[KIND]);
    else
        *at++ = '\t';
    at = write_word(at, &kinds[row->kind]);
    if (is_json)
        *at++ = '"';
    at = write_id(at, MACHINE, machine ? (int64_t)machine : NC_NO_ID, is_json);
    at = write_id(at, CPU, row->cpu, is_json);
    at = write_id(at, PID, row->owner.pid, is_json);
    out->at = write_id(at, TID, row->owner.tid, is_json);

    if (!is_json || row->name.size > 0)
        put_key(out, NAME, is_json);
    if (row->name.size > 0 && is_json) {
        nc_put_json_text(out, row->name);
        nc_put_byte(out, '"');
    } else if (row->name.size > 0) {
        nc_put_tsv_text(out, row->name, true);
    }
    /* JSON has no way to say NaN or infinity. */
    bool has_real = row->value_kind == NC_REAL_VALUE && (!is_json || isfinite(row->real));
    if (!is_json || has_real || row->value_kind == NC_WHOLE_VALUE)
        put_key(out, VALUE, is_json);
    if (row->value_kind == NC_WHOLE_VALUE)
        nc_put_integer(out, row->whole);
    else if (has_real)
        nc_put_real(out, row->real);
    if (self->has_utc) {
        put_key(out, UTC, is_json);
        nc_put_string(out, nc_utc(row->time).text);
        nc_put(out, is_json ? NC_LITERAL("\"") : NC_NO_BYTES);
    }
    nc_put(out, is_json ? NC_LITERAL("}\n") : NC_LITERAL("\n"));
}

static void take_row(void *context, const nc_row *row) {
    lister *self = context;
    nc_span_add(row->kind == NC_ROW_PACKET ? &self->extent.others : &self->extent.events,
                row->time);
    if (nc_piece_at(&self->window, row->time) != 0)
        return;
    if (NC_UNLIKELY(!self->has_begun))
        put_header(self);
    if (self->is_json)
        put_row(self, row, true);
    else
        put_row(self, row, false);
    nc_output_commit(self->stage->output);
}

static void begin(nc_consumer *consumer) {
    lister *self = (lister *)consumer;
    nc_rows_begin(&self->rows, self->stage, 0, take_row, self);
    self->extent = NC_EMPTY_EXTENT;
}

static void take_run(nc_consumer *consumer, const nc_run *run) {
    nc_rows_of_run(&((lister *)consumer)->rows, run, take_row);
}

static void take_entry(nc_consumer *consumer, const nc_entry *entry) {
    nc_rows_of_entry(&((lister *)consumer)->rows, entry);
}

static nc_consumer *end(nc_consumer *consumer) {
    lister *self = (lister *)consumer;
    if (self->has_begun || self->stage->faults->status != NORMCLOCK_OK)
        return NULL;
    if (nc_has_window(self->stage->options))
        nc_require_overlap(self->stage, &self->window, nc_span_of(&self->extent));
    put_header(self);
    return NULL;
}

nc_consumer *nc_list_new(nc_stage *stage) {
    lister *self = NC_NEW(stage->buffers, lister);
    self->consumer = (nc_consumer){.begin = begin,
                                   .run = take_run,
                                   .entry = take_entry,
                                   .end = end,
                                   .reads_events = true,
                                   .is_last = true};
    self->stage = stage;
    self->is_json = stage->options->format == NORMCLOCK_LIST_JSONL;
    return nc_find_window(stage, &self->window, &self->consumer);
}
