/* Rows that wait, in their order, until the trace has said who is who.
 *
 * Most of the kernel's rows are like an earlier one but for their times and CPUs. So reading keeps
 * rows in a table of slots, and a repeat is a word that names its slot. */
#pragma once

#include "base/tape.h"
#include "payloads/parser.h"

enum { NC_ROW_SLOT_BITS = 14, NC_ROW_SLOTS = 1 << NC_ROW_SLOT_BITS, NC_SHORT_NAME = 104 };

/* A row that fits a slot. */
typedef struct __attribute__((may_alias)) {
    int64_t value;
    int32_t pid, tid; /* INT32_MIN stands for NC_NO_ID. */
    uint32_t machine;
    uint8_t kind, value_kind;
    uint16_t name_size;
    uint8_t name[NC_SHORT_NAME];
} nc_short_row;

/* Each record begins with a word: from the top, the time since the row before, its CPU,
 * its slot and its form. Unless the row is repeated or long, its nc_short_row follows, up to the
 * end of the name. */
typedef enum { NC_REPEATED_ROW, NC_ROW_TO_REPEAT, NC_SINGLE_ROW, NC_LONG_ROW } nc_row_form;

enum {
    NC_FORM_BITS = 2,
    NC_CPU_SHIFT = NC_FORM_BITS + NC_ROW_SLOT_BITS,
    NC_CPU_BITS = 10,
    NC_NO_CPU = (1 << NC_CPU_BITS) - 1,
    NC_STEP_SHIFT = NC_CPU_SHIFT + NC_CPU_BITS
};

typedef struct {
    nc_tape tape;
    uint32_t slot_count;  /* A power of two. */
    uint64_t *likenesses; /* Of what reading will have in each slot. */
    nc_short_row *slots;
    int64_t time;  /* Of the latest row that was put or taken. */
    nc_row latest; /* That was taken, */
    nc_blob name;  /* and its name, if it is long. */
} nc_waiting_rows;

void nc_waiting_init(nc_waiting_rows *rows, nc_stage *stage);
void nc_waiting_put(nc_waiting_rows *rows, const nc_item *item);
void nc_waiting_rewind(nc_waiting_rows *rows);

typedef struct {
    int64_t time;
    nc_row_form form;
    uint32_t slot; /* For the first two forms. */
    uint32_t cpu;  /* For the first three. */
} nc_waiting_row;

void nc_take_rest_of_row(nc_waiting_rows *rows, nc_waiting_row *taken);

/* False after the last. */
NC_INLINE bool nc_waiting_take(nc_waiting_rows *rows, nc_waiting_row *taken) {
    const uint8_t *record = nc_tape_peek(&rows->tape);
    if (NC_UNLIKELY(!record))
        return false;
    const uint64_t word = nc_load64(record);
    rows->tape.at += sizeof word;
    rows->time += (int64_t)word >> NC_STEP_SHIFT;
    *taken = (nc_waiting_row){rows->time, (nc_row_form)(word % (1 << NC_FORM_BITS)),
                              (uint32_t)(word >> NC_FORM_BITS) % NC_ROW_SLOTS,
                              (uint32_t)(word >> NC_CPU_SHIFT) % (1 << NC_CPU_BITS)};
    if (taken->form != NC_REPEATED_ROW)
        nc_take_rest_of_row(rows, taken);
    return true;
}

/* Of the row that has just been taken. It stays until the next is. */
const nc_row *nc_cells_of(nc_waiting_rows *rows, const nc_waiting_row *taken);
