/* What is drawn against time. Rows are numbered as lists refer to them, and described last. */
#include <inttypes.h>

#include "base/sort.h"
#include "payloads.pb.h"
#include "report/data/data.h"

enum { MOST_ACTIVE_ROWS = 800, MOST_CPUS = 384, USUAL_SLICE_SIZE = 30, MOST_UNITS = 8 };

static void put_row_number(nc_page_data *data, uint32_t row) {
    *NC_ENTRY(data->arena, data->rows, row, 0) = row;
    nc_put_whole(data, data->rows.latest);
}

/* The width, and where the origin's bucket begins. */
static void put_grid(nc_page_data *data, unsigned width_log2) {
    const int64_t width = INT64_C(1) << width_log2;
    nc_put_whole(data, width);
    nc_put_whole(data, -(data->axis.first & (width - 1)));
}

static void end_buckets(nc_page_data *data, const nc_buckets *buckets, uint64_t count) {
    nc_end_rows(data, count);
    nc_put_string(data->out, ",\"grid\":[");
    put_grid(data, buckets->width_log2);
    nc_put_string(data->out, "]}");
}

static void put_real(nc_page_data *data, double value) {
    nc_put_byte(data->out, ',');
    nc_put_real(data->out, value);
}

/* One number, unless the bucket has several values. */
static void put_values(nc_page_data *data, const nc_cell *cell) {
    if (cell->lowest == cell->highest) {
        put_real(data, cell->latest);
        return;
    }
    nc_put_string(data->out, ",[");
    nc_put_real(data->out, cell->latest);
    put_real(data, cell->lowest);
    put_real(data, cell->highest);
    nc_put_byte(data->out, ']');
}

/* Ends a row with a strip's cells. Sizes and activity have their extra too, activity's in
 * thousandths of the bucket. */
static void end_with_cells(nc_page_data *data, const nc_buckets *buckets, uint32_t index) {
    const nc_strip strip =
        index < buckets->strips.count ? buckets->strips.at[index] : (nc_strip){0};
    const double width = (double)(INT64_C(1) << buckets->width_log2);
    int64_t previous = nc_bucket_of(buckets, data->axis.first);
    nc_put_string(data->out, ",[");
    for (uint32_t i = 0; i < strip.cells.count && nc_has_room(data); i++) {
        const nc_cell *cell = &strip.cells.at[i];
        if (cell->bucket < previous || cell->bucket > nc_bucket_of(buckets, data->axis.last))
            continue;
        nc_put_whole(data, cell->bucket - previous);
        previous = cell->bucket;
        if (buckets->holds_values)
            put_values(data, cell);
        else
            nc_put_whole(data, cell->count);
        if (buckets == &data->reporter->sizes)
            nc_put_whole(data, cell->extra);
        if (buckets == &data->reporter->activity)
            nc_put_whole(data, (int64_t)(NC_MIN((double)cell->extra / width, 1) * 2000 + 1) / 2);
    }
    nc_put_string(data->out, "]]");
}

static void put_sizes(nc_page_data *data) {
    nc_buckets *sizes = &data->reporter->sizes;
    nc_begin_list(data, "sizes", NC_SIZE_BUDGET);
    nc_next_row(data);
    nc_put_whole(data, nc_lasting_bytes(data->reporter, data->axis.first));
    end_with_cells(data, sizes, 0);
    end_buckets(data, sizes, 1);
}

static void put_units(nc_page_data *data, nc_bytes definition, uint32_t field) {
    nc_values units = nc_values_of(definition.data ? definition : NC_NO_BYTES, field);
    uint64_t unit;
    nc_put_string(data->out, ",[");
    for (unsigned i = 0; i < MOST_UNITS && nc_next_value(&units, &unit); i++)
        nc_put_whole(data, (uint32_t)unit);
    nc_put_byte(data->out, ']');
}

static void put_gauge(nc_page_data *data, const nc_gauge *gauge) {
    const nc_tasks *tasks = data->model->final;
    const nc_bytes definition = nc_text_of(data->catalog, gauge->definition);
    const uint32_t process = gauge->is_memory && gauge->pid
                                 ? nc_process_at(tasks, gauge->machine, gauge->pid, gauge->time)
                                 : NC_NONE;
    nc_put_whole(data, gauge->is_memory);
    nc_put_machine(data, gauge->machine);
    nc_put_whole(data, gauge->gpu);
    if (process != NC_NONE) {
        nc_put_process(data, &tasks->processes.at[process].task);
    } else {
        nc_put_whole(data, gauge->pid);
        nc_put_name(data, nc_text_of(data->catalog, gauge->name));
    }
    put_units(data, definition, GpuCounterSpec_numerator_units_tag);
    put_units(data, definition, GpuCounterSpec_denominator_units_tag);
}

/* Memory comes first, the largest first, and counters in the order of the trace. */
static void put_gauges(nc_page_data *data) {
    nc_reporter *reporter = data->reporter;
    nc_ranking order = {0};
    nc_tidy_cells(&reporter->values, 0);
    for (uint32_t i = 0; i < reporter->gauges.count; i++) {
        double peak = 0;
        NC_EACH (cell, reporter->values.strips.at[i].cells)
            peak = NC_MAX(peak, cell->highest);
        *NC_PUSH(data->arena, order) =
            (nc_ranked){reporter->gauges.at[i].is_memory ? -1 - (int64_t)(peak / 2) : 0, i};
    }
    NC_SORT(data->arena, order);
    nc_begin_list(data, "gauges", NC_GAUGE_BUDGET);
    for (uint32_t i = 0; i < order.count && nc_next_row(data); i++) {
        put_gauge(data, &reporter->gauges.at[order.at[i].index]);
        end_with_cells(data, &reporter->values, order.at[i].index);
    }
    end_buckets(data, &reporter->values, order.count);
}

static void put_samples(nc_page_data *data) {
    nc_reporter *reporter = data->reporter;
    nc_ranking order = {0};
    for (uint32_t i = 0; i < reporter->sampled.count; i++)
        *NC_PUSH(data->arena, order) = (nc_ranked){-(int64_t)reporter->sampled.at[i].samples, i};
    NC_SORT(data->arena, order);
    nc_tidy_cells(&reporter->samples, 0);
    nc_begin_list(data, "samples", NC_SAMPLE_BUDGET);
    for (uint32_t i = 0; i < NC_MIN(order.count, MOST_ACTIVE_ROWS); i++) {
        const nc_sampled_thread *each = &reporter->sampled.at[order.at[i].index];
        uint32_t thread = nc_thread_at(data->model->final, each->machine, each->tid, each->time);
        if (thread == NC_NONE || !nc_next_row(data))
            continue;
        put_row_number(data, nc_row_of_thread(reporter, thread));
        nc_put_whole(data, (int64_t)each->samples);
        end_with_cells(data, &reporter->samples, order.at[i].index);
    }
    end_buckets(data, &reporter->samples, order.count);
}

static void put_cpu_tier(nc_page_data *data, unsigned width) {
    const nc_cpus *cpus = &data->reporter->cpus;
    put_grid(data, width);
    for (uint32_t i = 0; i < NC_MIN(cpus->all.count, MOST_CPUS) && nc_has_room(data); i++) {
        int64_t previous = data->axis.first >> width;
        nc_put_string(data->out, ",[");
        NC_EACH (cell, nc_tier_of_cpu(cpus, &cpus->all.at[i], width)->cells) {
            nc_put_whole(data, cell->bucket - previous);
            put_row_number(data, nc_row_of_thread(data->reporter, cell->thread));
            nc_put_whole(data, cell->share);
            nc_put_whole(data, cell->busy);
            previous = cell->bucket;
        }
        nc_put_byte(data->out, ']');
    }
    nc_put_byte(data->out, ']');
}

/* Every second tier, from the widest, so that it is the narrowest that may not fit. */
static void put_cpus(nc_page_data *data) {
    const nc_cpus *cpus = &data->reporter->cpus;
    nc_begin_list(data, "cpus", NC_SMALL_BUDGET);
    for (uint32_t i = 0; i < NC_MIN(cpus->all.count, MOST_CPUS) && nc_next_row(data); i++) {
        nc_put_machine(data, (uint32_t)(cpus->all.at[i].key >> 32));
        nc_put_whole(data, (uint32_t)cpus->all.at[i].key);
        nc_put_whole(data, cpus->all.at[i].busy_ns);
        nc_put_byte(data->out, ']');
    }
    nc_end_list(data, cpus->all.count);

    const unsigned tiers = cpus->all.count ? (cpus->widest - cpus->narrowest + 1) / 2 + 1 : 0;
    nc_begin_list(data, "cpuTiers", NC_CPU_BUDGET);
    for (unsigned tier = tiers; tier-- > 0 && nc_next_row(data);)
        put_cpu_tier(data, NC_MIN(cpus->narrowest + 2 * tier, cpus->widest));
    nc_end_list(data, tiers);
}

/* A thread that was never on a CPU is as busy as its slices are long. */
static int64_t busy_ns_of(const nc_report_row *row) {
    return row->cpu_ns > 0 ? row->cpu_ns : row->covered_ns;
}

/* Threads and other tracks take turns, so that neither crowds out the other. */
static void put_activity(nc_page_data *data) {
    nc_reporter *reporter = data->reporter;
    nc_ranking orders[2] = {{0}, {0}};
    for (uint32_t i = 0; i < reporter->rows.count; i++) {
        const nc_report_row *row = &reporter->rows.at[i];
        const bool is_thread = row->track == NC_NONE;
        *NC_PUSH(data->arena, orders[is_thread]) =
            (nc_ranked){is_thread ? -busy_ns_of(row) : -(int64_t)row->slices, i};
    }
    NC_SORT(data->arena, orders[0]);
    NC_SORT(data->arena, orders[1]);
    nc_tidy_cells(&reporter->activity, 0);
    nc_begin_list(data, "activity", NC_ACTIVITY_BUDGET);
    for (uint32_t turn = 0; turn < 2 * MOST_ACTIVE_ROWS; turn++) {
        const nc_ranking *order = &orders[turn % 2];
        if (turn / 2 >= order->count || !nc_next_row(data))
            continue;
        put_row_number(data, order->at[turn / 2].index);
        end_with_cells(data, &reporter->activity, order->at[turn / 2].index);
    }
    end_buckets(data, &reporter->activity, reporter->rows.count);
}

/* A name is written once in a list, and after that by its number among the list's names. */
static void put_slices(nc_page_data *data, const char *name, nc_slice_class group, size_t budget) {
    const nc_longest *longest = &data->reporter->longest[group];
    nc_map numbers = {0};
    uint32_t names = 0;
    nc_begin_list(data, name, budget);
    for (uint32_t i = 0; i < longest->kept.count && nc_next_row(data); i++) {
        const nc_kept_slice *slice = &longest->kept.at[i];
        const bool is_known = slice->name != NC_NAME_IN_TAIL;
        const uint32_t number =
            is_known ? nc_map_intern(data->arena, &numbers, slice->name, 0, names) : names;
        put_row_number(data, slice->row);
        nc_put_whole(data, nc_after_origin(data, slice->time));
        nc_put_whole(data, -slice->negated_length);
        nc_put_whole(data, slice->depth);
        if (number < names)
            nc_put_whole(data, number);
        else
            nc_put_name(data, is_known ? nc_text_of(data->catalog, slice->name)
                                       : nc_blob_bytes(&slice->long_name));
        names += number == names;
        nc_put_byte(data->out, ']');
    }
    nc_end_list(data, longest->count);
}

/* Slices on other tracks get a quarter of the room, and any that threads' will not need. */
static void put_all_slices(nc_page_data *data) {
    put_slices(data, "unended", NC_NEVER_ENDING, NC_UNENDED_BUDGET);
    const size_t end = data->limit + NC_SLICE_BUDGET * NC_KIB,
                 size = nc_buffer_bytes(data->out).size;
    const size_t wanted =
        data->reporter->longest[NC_ON_THREADS].kept.count * (size_t)USUAL_SLICE_SIZE;
    data->limit = end - NC_MIN(wanted, (end - size) / 4 * 3);
    put_slices(data, "trackSlices", NC_ON_TRACKS, 0);
    data->limit = end;
    put_slices(data, "threadSlices", NC_ON_THREADS, 0);
}

static void put_rows(nc_page_data *data) {
    nc_begin_list(data, "rows", NC_ROW_BUDGET);
    for (uint32_t i = 0; i < data->rows.count && nc_next_row(data); i++) {
        const nc_report_row *row = &data->reporter->rows.at[data->rows.at[i]];
        const nc_owner owner = nc_owner_of_row(data, row);
        const nc_track_state *track =
            row->track == NC_NONE ? NULL : &data->model->tracks.at[row->track];
        nc_put_machine(data, track ? track->machine : owner.thread->machine);
        nc_put_process(data, owner.process);
        nc_put_task(data, owner.thread);
        nc_put_whole(data, (int64_t)row->slices);
        nc_put_whole(data, row->cpu_ns);
        nc_put_whole(data, row->covered_ns);
        if (track)
            nc_put_name(data, nc_text_of(data->catalog, track->name));
        nc_put_byte(data->out, ']');
    }
    nc_end_list(data, data->reporter->rows.count);
}

void nc_put_timeline(nc_page_data *data) {
    put_sizes(data);
    put_gauges(data);
    put_samples(data);
    put_activity(data);
    put_cpus(data);
    put_all_slices(data);
    put_rows(data);
}
