#include "list/waiting.h"

enum { SHARE_OF_ARENA = 64, NAME_PART = 1024 };

/* A long row's name follows it, in parts. */
typedef struct __attribute__((may_alias)) {
    uint64_t word;
    int64_t time;
    nc_row row;
} long_record;

void nc_waiting_init(nc_waiting_rows *rows, nc_stage *stage) {
    const size_t share = stage->tables->size / SHARE_OF_ARENA;
    *rows = (nc_waiting_rows){0};
    nc_tape_init(&rows->tape, stage->tables, stage->spill, share);
    rows->slot_count = NC_ROW_SLOTS;
    while (rows->slot_count > 1 && rows->slot_count * sizeof *rows->slots > share)
        rows->slot_count /= 2;
    rows->slots = nc_reserve(stage->tables, rows->slot_count * sizeof *rows->slots);
    rows->likenesses = nc_zeroed(stage->tables, rows->slot_count * sizeof *rows->likenesses);
}

static void put_bytes(nc_tape *tape, const void *bytes, size_t size) {
    const size_t padded = nc_record_size(size);
    memcpy(memset(nc_tape_add(tape, padded), 0, padded), bytes, size);
}

static NC_NOINLINE void put_long_row(nc_waiting_rows *rows, int64_t time, const nc_row *row) {
    put_bytes(&rows->tape, &(long_record){NC_LONG_ROW, time, *row}, sizeof(long_record));
    for (size_t done = 0; done < row->name.size; done += NAME_PART)
        put_bytes(&rows->tape, row->name.data + done, NC_MIN(row->name.size - done, NAME_PART));
}

NC_INLINE int32_t narrowed(int64_t id) {
    return id == NC_NO_ID ? INT32_MIN : (int32_t)id;
}

NC_INLINE int64_t widened(int32_t id) {
    return id == INT32_MIN ? NC_NO_ID : id;
}

NC_INLINE size_t size_with_name(size_t name_size) {
    return nc_record_size(offsetof(nc_short_row, name) + name_size);
}

NC_INLINE nc_row row_in(const nc_short_row *kept, uint32_t cpu) {
    return (nc_row){.kind = kept->kind,
                    .value_kind = kept->value_kind,
                    .machine = kept->machine,
                    .cpu = cpu == NC_NO_CPU ? NC_NO_ID : cpu,
                    .ids = {widened(kept->pid), widened(kept->tid)},
                    .value = kept->value,
                    .name = {kept->name, kept->name_size}};
}

NC_INLINE bool is_short(const nc_row *row) {
    return widened(narrowed(row->ids.pid)) == row->ids.pid &&
           widened(narrowed(row->ids.tid)) == row->ids.tid && row->name.size <= NC_SHORT_NAME;
}

static void put_short_row(nc_waiting_rows *rows, uint64_t word, const nc_row *row) {
    const size_t size = sizeof word + size_with_name(row->name.size);
    uint8_t *record = nc_tape_add(&rows->tape, size);
    nc_store64(record, word);
    nc_store64(record + size - sizeof word, 0); /* The padding goes to the caller too. */
    nc_short_row *put = (void *)(record + sizeof word);
    put->value = row->value;
    put->pid = narrowed(row->ids.pid);
    put->tid = narrowed(row->ids.tid);
    put->machine = row->machine;
    put->kind = row->kind;
    put->value_kind = row->value_kind;
    put->name_size = (uint16_t)row->name.size;
    if (row->name.size > 0)
        memcpy(put->name, row->name.data, row->name.size);
}

void nc_waiting_put(nc_waiting_rows *rows, const nc_item *item) {
    const nc_row *row = &item->row;
    const uint64_t step = (uint64_t)item->time - (uint64_t)rows->time, likeness = item->likeness;
    const uint64_t cpu = row->cpu == NC_NO_ID ? NC_NO_CPU : (uint64_t)row->cpu;
    const size_t slot =
        (size_t)(likeness * NC_GOLDEN_RATIO >> (64 - NC_ROW_SLOT_BITS)) & (rows->slot_count - 1);
    const uint64_t word = step << NC_STEP_SHIFT | cpu << NC_CPU_SHIFT | slot << NC_FORM_BITS;
    const bool fits = (int64_t)(step << NC_STEP_SHIFT) >> NC_STEP_SHIFT == (int64_t)step &&
                      (cpu < NC_NO_CPU || row->cpu == NC_NO_ID);
    rows->time = item->time;
    if (NC_LIKELY(fits && likeness && rows->likenesses[slot] == likeness)) {
        nc_store64(nc_tape_add(&rows->tape, sizeof word), word | NC_REPEATED_ROW);
    } else if (fits && is_short(row)) {
        put_short_row(rows, word | (likeness ? NC_ROW_TO_REPEAT : NC_SINGLE_ROW), row);
        if (likeness)
            rows->likenesses[slot] = likeness;
    } else {
        put_long_row(rows, item->time, row);
    }
}

void nc_waiting_rewind(nc_waiting_rows *rows) {
    nc_tape_rewind(&rows->tape);
    rows->time = 0;
}

static void take_long_row(nc_waiting_rows *rows) {
    nc_tape *tape = &rows->tape;
    const long_record *record = (const void *)(tape->at - sizeof record->word);
    rows->time = record->time;
    rows->latest = record->row;
    tape->at += nc_record_size(sizeof *record) - sizeof record->word;
    for (rows->name.count = 0; rows->name.count < rows->latest.name.size;) {
        size_t size = NC_MIN(rows->latest.name.size - rows->name.count, NAME_PART);
        nc_blob_append(tape->arena, &rows->name, (nc_bytes){nc_tape_peek(tape), size});
        tape->at += nc_record_size(size);
    }
    rows->latest.name = nc_blob_bytes(&rows->name);
}

void nc_take_rest_of_row(nc_waiting_rows *rows, nc_waiting_row *taken) {
    if (taken->form == NC_LONG_ROW) {
        take_long_row(rows);
        taken->time = rows->time;
        return;
    }
    const nc_short_row *row = (const void *)rows->tape.at;
    const size_t size = size_with_name(row->name_size);
    rows->tape.at += size;
    rows->latest = row_in(row, taken->cpu);
    if (taken->form == NC_ROW_TO_REPEAT)
        memcpy(&rows->slots[taken->slot], row, size);
}

const nc_row *nc_cells_of(nc_waiting_rows *rows, const nc_waiting_row *taken) {
    if (taken->form == NC_REPEATED_ROW)
        rows->latest = row_in(&rows->slots[taken->slot], taken->cpu);
    return &rows->latest;
}
