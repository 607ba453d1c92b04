/* What needs no playing: GPUs' counters and memory, and how often each thread was sampled. */
#include <math.h>

#include "report/reporter.h"

enum { MOST_VALUES = 12000, MOST_SAMPLE_CELLS = 12000, NARROWEST = 10 };

/* A row of memory is named by its GPU's id. */
static int64_t number_in(nc_bytes digits) {
    uint32_t number = 0;
    for (size_t i = 0; i < digits.size; i++)
        number = 10 * number + (uint32_t)(digits.data[i] - '0');
    return number;
}

static NC_NOINLINE uint32_t find_gauge(nc_reporter *self, uint32_t id, nc_gauge gauge) {
    const uint32_t known = self->gauges.count;
    nc_gauge *found = NC_ENTRY(self->arena, self->gauges, (uint64_t)gauge.gpu << 32 | id,
                               2 * gauge.machine + gauge.is_memory);
    if (self->gauges.count > known)
        *found = gauge;
    return self->gauges.latest;
}

static uint32_t gauge_of_memory(nc_reporter *self, const nc_item *item) {
    return find_gauge(self, (uint32_t)item->row.ids.pid,
                      (nc_gauge){.machine = item->row.machine,
                                 .is_memory = true,
                                 .gpu = number_in(item->row.name),
                                 .pid = item->row.ids.pid,
                                 .time = item->time});
}

/* Several GPUs may use one track. */
NC_INLINE uint32_t gauge_of_counter(nc_reporter *self, const nc_item *item) {
    const nc_gpu_counter *counter = &self->playback.query->parser.gpu_counter;
    uint32_t *guess = nc_index_slot(self->arena, &self->gauges_of_tracks, counter->track);
    if (NC_UNLIKELY(*guess == NC_NONE || self->gauges.at[*guess].gpu != counter->gpu))
        *guess = find_gauge(self, counter->track,
                            (nc_gauge){.machine = item->row.machine,
                                       .name = counter->name,
                                       .definition = counter->definition,
                                       .gpu = counter->gpu,
                                       .pid = NC_NO_ID});
    return *guess;
}

static void take_value(nc_reporter *self, const nc_item *item) {
    const nc_row *row = &item->row;
    const double value =
        row->value_kind == NC_REAL_VALUE ? nc_as_double((uint64_t)row->value) : (double)row->value;
    if (!isfinite(value))
        return;
    const uint32_t gauge = row->kind == NC_ROW_GPU_MEM_TOTAL ? gauge_of_memory(self, item)
                                                             : gauge_of_counter(self, item);
    nc_merge_values(
        nc_cell_at(&self->values, gauge, item->time),
        &(nc_cell){.lowest = value, .highest = value, .latest = value, .latest_time = item->time});
}

static void take_sample(nc_reporter *self, const nc_item *item) {
    const nc_row *row = &item->row;
    if (item->role != NC_ITEM_IS_EVENT || row->ids.tid == NC_NO_ID)
        return;
    nc_sampled_thread *thread =
        NC_ENTRY(self->arena, self->sampled, (uint64_t)row->ids.tid, row->machine);
    *thread = (nc_sampled_thread){row->machine, row->ids.tid, item->time, thread->samples + 1};
    nc_cell_at(&self->samples, self->sampled.latest, item->time)->count++;
}

static void watch(void *context, const nc_item *item) {
    if (item->row.kind == NC_ROW_SAMPLE)
        take_sample(context, item);
    else
        take_value(context, item);
}

void nc_begin_readings(nc_reporter *self) {
    nc_parser *parser = &self->playback.query->parser;
    self->values = nc_new_buckets(self->arena, NARROWEST, MOST_VALUES);
    self->values.holds_values = true;
    self->samples = nc_new_buckets(self->arena, NARROWEST, MOST_SAMPLE_CELLS);
    parser->watch = watch;
    parser->watcher = self;
}
