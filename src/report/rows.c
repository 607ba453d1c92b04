/* Plays the events, and gives each slice and each stint to its row of the timeline. */
#include "report/reporter.h"

enum { MOST_CELLS = 45000, MOST_BUCKETS_PER_STINT = 4096, MOST_ENDED = 20000, MOST_UNENDED = 1000 };

/* Owners and names are both less than NC_NONE, and their kinds have a scope each. */
enum { THREADS_ROW, OF_THREAD, OF_PROCESS, OF_MACHINE };

static uint32_t add_row(nc_reporter *self, uint64_t key, uint32_t scope, nc_report_row row) {
    const uint32_t known = self->rows.count;
    nc_report_row *found = NC_ENTRY(self->arena, self->rows, key, scope);
    if (self->rows.count > known)
        *found = row;
    return self->rows.latest;
}

uint32_t nc_row_of_thread(nc_reporter *self, uint32_t thread) {
    uint32_t *known = nc_index_slot(self->arena, &self->rows_of_threads, thread);
    if (NC_UNLIKELY(*known == NC_NONE))
        *known =
            add_row(self, thread, THREADS_ROW, (nc_report_row){.track = NC_NONE, .thread = thread});
    return *known;
}

static NC_NOINLINE uint32_t find_row(nc_reporter *self, uint32_t index) {
    const nc_track_state *track = &self->playback.model.tracks.at[index];
    const bool has_thread = track->thread != NC_NONE, has_process = track->process != NC_NONE;
    if (has_thread && track->is_threads_main)
        return nc_row_of_thread(self, track->thread);
    uint32_t owner = has_thread ? track->thread : has_process ? track->process : track->machine;
    return add_row(self, (uint64_t)owner << 32 | track->name,
                   has_thread    ? OF_THREAD
                   : has_process ? OF_PROCESS
                                 : OF_MACHINE,
                   (nc_report_row){.track = index, .thread = NC_NONE});
}

static void see_slice(void *context, const nc_slice *slice) {
    nc_reporter *self = context;
    const nc_model *model = &self->playback.model;
    uint32_t *known = nc_index_slot(self->arena, &self->rows_of_tracks, slice->track);
    if (NC_UNLIKELY(*known == NC_NONE))
        *known = find_row(self, slice->track);
    const uint32_t index = *known;
    nc_report_row *row = &self->rows.at[index];
    nc_diagnose_slice(&self->diagnosis, model, slice);
    nc_add_slice(&self->names, model, slice);
    /* A track's slices come in the order of their ends. */
    nc_cell_at(&self->activity, index, slice->begin.time + NC_MAX(slice->duration, 0))->count++;
    row->slices++;
    if (NC_UNLIKELY(slice->duration == NC_UNENDED)) {
        nc_offer_slice(
            &self->longest[NC_NEVER_ENDING], model, slice, index,
            NC_MAX(nc_subtract_saturating(self->diagnosis.span.last, slice->begin.time), 0));
        return;
    }
    row->covered_ns =
        nc_add_saturating(row->covered_ns, NC_MAX(slice->duration - slice->nested_ns, 0));
#pragma GCC unroll NC_MINIMUMS
    for (int64_t i = 0, least = NC_LEAST_MINIMUM; i < NC_MINIMUMS; i++, least *= 10)
        self->shorter[i] += slice->duration < least;
    nc_offer_slice(&self->longest[row->track == NC_NONE ? NC_ON_THREADS : NC_ON_TRACKS], model,
                   slice, index, slice->duration);
}

/* As in the trace processor, the last stint on each CPU has no length. */
static void see_stint(void *context, const nc_stint *stint) {
    nc_reporter *self = context;
    nc_buckets *activity = &self->activity;
    const int64_t length = nc_subtract_saturating(stint->end.time, stint->begin.time);
    if (!stint->end.order || length <= 0 ||
        self->playback.model.tasks.threads.at[stint->thread].task.id == 0)
        return;
    nc_add_stint(&self->cpus, stint);
    const uint32_t row = nc_row_of_thread(self, stint->thread);
    self->rows.at[row].cpu_ns = nc_add_saturating(self->rows.at[row].cpu_ns, length);
    while (NC_UNLIKELY(nc_bucket_of(activity, length) > MOST_BUCKETS_PER_STINT))
        nc_tidy_cells(activity, 1);
    for (int64_t time = stint->begin.time; time < stint->end.time;) {
        nc_cell *cell = nc_cell_at(activity, row, time);
        const int64_t end =
            NC_MIN(stint->end.time - 1, nc_end_of_bucket(activity->width_log2, time)) + 1;
        cell->extra = nc_add_saturating(cell->extra, end - time);
        time = end;
    }
}

/* Buckets start at the width that the sizes ended with, which spares most of their widening. */
void nc_play_rows(nc_reporter *self) {
    nc_query *query = self->playback.query;
    nc_tidy_cells(&self->sizes, 0);
    const unsigned width = self->sizes.width_log2 - 1;
    self->activity = nc_new_buckets(self->arena, width, MOST_CELLS);
    self->longest[NC_ON_THREADS].quota = self->longest[NC_ON_TRACKS].quota =
        nc_afford(self->arena, MOST_ENDED);
    self->longest[NC_NEVER_ENDING].quota = nc_afford(self->arena, MOST_UNENDED);
    nc_cpus_init(&self->cpus, self->arena, nc_parsed_span(&query->parser), width - 1);
    nc_name_totals_init(&self->names, query);
    nc_diagnosis_play(&self->diagnosis, &self->playback,
                      (nc_observer){.slice = see_slice, .stint = see_stint});
    nc_cpus_finish(&self->cpus);
    for (nc_slice_class group = 0; group < NC_SLICE_CLASSES; group++)
        nc_sort_longest(&self->longest[group], self->arena);
}
