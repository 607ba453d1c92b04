/* Turns packets into events with names: the rows of a list, and what a report draws. */
#pragma once

#include "events/items.h"
#include "events/track_event.h"

typedef enum {
    NC_ROW_PACKET,
    NC_ROW_SLICE_BEGIN = NC_SLICE_BEGIN,
    NC_ROW_SLICE_END = NC_SLICE_END,
    NC_ROW_INSTANT = NC_INSTANT,
    NC_ROW_COUNTER = NC_COUNTER,
    NC_ROW_GPU_COUNTER,
    NC_ROW_POWER_RAIL,
    NC_ROW_GPU_MEM_TOTAL,
    NC_ROW_SCHED_SWITCH,
    NC_ROW_SCHED_WAKING,
    NC_ROW_FTRACE,
    NC_ROW_LOG,
    NC_ROW_SAMPLE,
} nc_row_kind;

typedef struct {
    int64_t time;
    nc_row_kind kind;
    uint32_t machine; /* An index. */
    int64_t cpu;      /* This and the owner's ids may be NC_NO_ID. */
    nc_owner owner;
    nc_bytes name;
    enum { NC_NO_VALUE, NC_WHOLE_VALUE, NC_REAL_VALUE } value_kind;
    int64_t whole;
    double real;
} nc_row;

typedef void nc_row_taker(void *context, const nc_row *row);

typedef struct {
    nc_stage *stage;
    nc_row_taker *take;
    void (*see_entry)(void *context, const nc_entry *entry); /* Before its rows; may be NULL. */
    void *context;
    nc_dictionary dictionary;
    nc_items items;
    nc_blob text; /* A name that had to be put together. */
} nc_rows;

/* Once for each reading. `more_interned` is for nc_dictionary_init(). */
void nc_rows_begin(nc_rows *rows, nc_stage *stage, uint64_t more_interned, nc_row_taker *take,
                   void *context);

void nc_rows_of_entry(nc_rows *rows, const nc_entry *entry);

/* Private to this folder. */
void nc_rows_of_items(nc_rows *rows, const nc_entry *entry, const nc_row *common);
void nc_rows_of_payload(nc_rows *rows, const nc_entry *entry, const nc_row *common);
void nc_set_counter(nc_rows *rows, uint32_t sequence, const nc_track_event *event, nc_row *row);

NC_INLINE void nc_describe_event(nc_rows *rows, uint32_t sequence, const nc_track_event *event,
                                 nc_row *row) {
    nc_advance_totals(&rows->dictionary, event);
    row->kind =
        event->type == 0 || event->type > NC_COUNTER ? NC_ROW_INSTANT : (nc_row_kind)event->type;
    row->owner = nc_event_owner(&rows->dictionary, sequence, event);
    row->name = nc_event_name(&rows->dictionary, sequence, event);
    row->value_kind = NC_NO_VALUE;
    if (NC_UNLIKELY(event->type == NC_COUNTER))
        nc_set_counter(rows, sequence, event, row);
}

/* Inline, so that `take` can be too: most rows of most traces come this way. */
NC_INLINE void nc_rows_of_run(nc_rows *rows, const nc_run *run, nc_row_taker *take) {
    nc_row row = {.cpu = NC_NO_ID};
    nc_track_event event;
    for (const nc_plain *plain = run->packets; plain < run->packets + run->count; plain++) {
        if (NC_LIKELY(plain->shape->event.is_simple)) {
            nc_read_plain_event(&rows->dictionary, plain, true, &event);
            nc_describe_event(rows, plain->sequence, &event, &row);
            row.time = plain->time;
            take(rows->context, &row);
        } else {
            nc_entry entry;
            nc_plain_to_entry(rows->stage->timeline, plain, &entry);
            nc_rows_of_entry(rows, &entry);
        }
    }
}

/* Whether a placed packet with this payload gives a row of any kind but `packet`, by its time. */
bool nc_is_event_payload(uint32_t field, nc_bytes payload);
