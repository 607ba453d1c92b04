/* Rows that wait, in their order, until the trace has said who is who. */
#pragma once

#include "base/tape.h"
#include "payloads/parser.h"

typedef struct {
    nc_tape tape;
    nc_blob name; /* One that takes several records. */
} nc_waiting_rows;

/* Most rows fit this. The name follows it. */
typedef struct __attribute__((may_alias)) {
    int64_t time;
    int32_t pid, tid; /* INT32_MIN stands for NC_NO_ID, as -1 does in the next. */
    int16_t cpu;
    uint16_t name_size;
    uint16_t machine;
    uint8_t kind, value_kind; /* A value, if there is one, comes before the name. */
} nc_short_row;

/* In place of a kind: an nc_row follows, and then its name in parts. */
enum { NC_LONG_ROW = UINT8_MAX, NC_SHORT_NAME = 1024 };

void nc_waiting_init(nc_waiting_rows *rows, nc_stage *stage);

void nc_put_long_row(nc_waiting_rows *rows, int64_t time, const nc_row *row);
void nc_take_long_row(nc_waiting_rows *rows, nc_row *row);

NC_INLINE int32_t nc_narrowed(int64_t id, int32_t none) {
    return id == NC_NO_ID ? none : (int32_t)id;
}

NC_INLINE int64_t nc_widened(int32_t id, int32_t none) {
    return id == none ? NC_NO_ID : id;
}

NC_INLINE size_t nc_size_of_short_row(bool has_value, size_t name_size) {
    return nc_record_size(sizeof(nc_short_row) + has_value * sizeof(int64_t) + name_size);
}

NC_INLINE void nc_waiting_put(nc_waiting_rows *rows, int64_t time, const nc_row *row) {
    const int32_t pid = nc_narrowed(row->ids.pid, INT32_MIN),
                  tid = nc_narrowed(row->ids.tid, INT32_MIN);
    const int16_t cpu = (int16_t)nc_narrowed(row->cpu, -1);
    const bool has_value = row->value_kind != NC_NO_VALUE;
    if (NC_UNLIKELY(nc_widened(pid, INT32_MIN) != row->ids.pid ||
                    nc_widened(tid, INT32_MIN) != row->ids.tid || nc_widened(cpu, -1) != row->cpu ||
                    row->machine > UINT16_MAX || row->name.size > NC_SHORT_NAME)) {
        nc_put_long_row(rows, time, row);
        return;
    }
    nc_short_row *put = nc_tape_add(&rows->tape, nc_size_of_short_row(has_value, row->name.size));
    uint8_t *after = (uint8_t *)(put + 1);
    put->time = time;
    put->pid = pid;
    put->tid = tid;
    put->cpu = cpu;
    put->name_size = (uint16_t)row->name.size;
    put->machine = (uint16_t)row->machine;
    put->kind = row->kind;
    put->value_kind = row->value_kind;
    nc_store64(after, (uint64_t)row->value);
    after += has_value * sizeof(int64_t);
    nc_store64(after + (row->name.size & ~(size_t)7), 0); /* The padding goes to the caller too. */
    if (row->name.size > 0)
        memcpy(after, row->name.data, row->name.size);
}

/* False after the last. The row's name stays until the next call. */
NC_INLINE bool nc_waiting_take(nc_waiting_rows *rows, int64_t *time, nc_row *row) {
    const nc_short_row *taken = nc_tape_peek(&rows->tape);
    if (NC_UNLIKELY(!taken))
        return false;
    *time = taken->time;
    if (NC_UNLIKELY(taken->kind == NC_LONG_ROW)) {
        nc_row whole;
        nc_take_long_row(rows, &whole);
        *row = whole;
        return true;
    }
    const uint8_t *after = (const uint8_t *)(taken + 1);
    const bool has_value = taken->value_kind != NC_NO_VALUE;
    *row = (nc_row){.kind = taken->kind,
                    .value_kind = taken->value_kind,
                    .machine = taken->machine,
                    .cpu = nc_widened(taken->cpu, -1),
                    .ids = {nc_widened(taken->pid, INT32_MIN), nc_widened(taken->tid, INT32_MIN)},
                    .value = (int64_t)nc_load64(after),
                    .name = {after + has_value * sizeof(int64_t), taken->name_size}};
    rows->tape.at += nc_size_of_short_row(has_value, taken->name_size);
    return true;
}
