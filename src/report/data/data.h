/* Writes the page's data as JSON. Each list stops at a budget of bytes, and leaves what it does not
 * use to the next, so the page is small for any trace.
 *
 * A list is {"rows": [...], "count": how many there would be}. Times are nanoseconds after
 * `origin`, which is a string because JavaScript's numbers are too short for it. Cells are flat
 * arrays, and each begins with its bucket less the one before; the first counts from the origin's.
 */
#pragma once

#include "report/reporter.h"

/* In KiB. With the page's own code and the diagnosis, they stay under 2 MB. */
enum {
    NC_COMMAND_BUDGET = 20,
    NC_SMALL_BUDGET = 12, /* For each of the six other lists. */
    NC_BINARY_BUDGET = 30,
    NC_NAME_BUDGET = 30,
    NC_SIZE_BUDGET = 100,
    NC_GAUGE_BUDGET = 150,
    NC_SAMPLE_BUDGET = 40,
    NC_CPU_BUDGET = 330,
    NC_ACTIVITY_BUDGET = 300,
    NC_UNENDED_BUDGET = 20,
    NC_SLICE_BUDGET = 450,
    NC_ROW_BUDGET = 180,
};

typedef struct {
    int64_t key;
    uint32_t index;
} nc_ranked;

typedef NC_ARRAY(nc_ranked) nc_ranking;

typedef struct {
    nc_reporter *reporter;
    nc_arena *arena;
    const nc_catalog *catalog;
    const nc_model *model;
    nc_buffer *out;
    nc_span axis;

    size_t limit;  /* On the page's size, at the end of the list at hand. */
    uint8_t *item; /* Where its latest item began. */
    bool is_full;

    NC_TABLE(uint32_t) rows; /* Those that lists have referred to, by their numbers on the page. */
} nc_page_data;

void nc_put_report_data(nc_reporter *reporter, nc_buffer *out);
void nc_put_tables(nc_page_data *data);
void nc_put_clocks(nc_page_data *data);
void nc_put_timeline(nc_page_data *data); /* Last, since it can use any room that is left. */

/* Writes `"name":{"rows":[`. */
void nc_begin_list(nc_page_data *data, const char *name, size_t budget_kib);

/* Takes back the last item if it did not fit, and is then false. Otherwise separates the next. */
bool nc_next_row(nc_page_data *data);

/* Leaves the list's object open for more members. */
void nc_end_rows(nc_page_data *data, uint64_t count);
void nc_end_list(nc_page_data *data, uint64_t count);

/* An item that may be long must stop once this is false. */
NC_INLINE bool nc_has_room(const nc_page_data *data) {
    return nc_buffer_bytes(data->out).size <= data->limit;
}

/* These two put a comma first, unless an array has just begun. A long name loses its end. */
void nc_put_whole(nc_page_data *data, int64_t number);
void nc_put_name(nc_page_data *data, nc_bytes name);

NC_INLINE int64_t nc_after_origin(const nc_page_data *data, int64_t time) {
    return nc_subtract_saturating(time, data->axis.first);
}

/* Two values: the id and the name, or nulls. */
void nc_put_process(nc_page_data *data, const nc_task *process);
void nc_put_task(nc_page_data *data, const nc_task *task);

void nc_put_machine(nc_page_data *data, uint32_t machine);
nc_owner nc_owner_of_row(const nc_page_data *data, const nc_report_row *row);
