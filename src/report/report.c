#include "report/report.h"

#include <math.h>

#include "report/reporter.h"

/* What an absolute time adds to a packet that had a delta, roughly. */
enum { GROWTH_PER_PACKET = 4 };

static void flush_burst(nc_reporter *self) {
    nc_buckets *buckets = &self->buckets;
    nc_burst *burst = &self->burst;
    if (burst->events == 0)
        return;
    nc_buckets_cover(buckets, burst->span);
    nc_cell cell = {nc_bucket_of(buckets, burst->span.first),
                    nc_strip_index(buckets, NC_STRIP_DENSITY, 0, 0, 0), .events = burst->events,
                    .bytes = burst->bytes};
    nc_buckets_add(buckets, cell);
    if (burst->pid != NC_NO_ID) {
        cell.strip =
            nc_strip_index(buckets, NC_STRIP_PROCESS_EVENTS, burst->machine, burst->pid, 0);
        buckets->strips.at[cell.strip].total += burst->events;
        nc_buckets_add(buckets, cell);
    }
    burst->events = 0;
}

static void take_switch(nc_reporter *self, const nc_row *row) {
    nc_buckets *buckets = &self->buckets;
    nc_running *running = NC_ENTRY(buckets->arena, self->cpus, (uint64_t)row->cpu, row->machine),
               before = *running;
    *running = (nc_running){row->time, row->owner.tid, row->owner.pid, true};
    nc_name_thread(&self->rows.dictionary, row->machine, row->owner.tid, row->name);
    if (!before.is_known || before.tid == 0 || row->time <= before.since)
        return;
    bool has_process = before.pid != NC_NO_ID;
    uint32_t strip =
        nc_strip_index(buckets, has_process ? NC_STRIP_PROCESS_ON_CPU : NC_STRIP_THREAD_ON_CPU,
                       row->machine, has_process ? before.pid : before.tid, (uint32_t)row->cpu);
    int64_t duration = row->time - before.since;
    buckets->strips.at[strip].total = nc_add_saturating(buckets->strips.at[strip].total, duration);
    nc_buckets_cover(buckets, (nc_span){before.since, row->time});
    for (int64_t bucket = nc_bucket_of(buckets, before.since);
         bucket <= nc_bucket_of(buckets, row->time - 1); bucket++)
        nc_buckets_add(buckets, (nc_cell){bucket, strip, .longest = duration, .tid = before.tid});
}

static void take_gpu_value(nc_reporter *self, const nc_row *row) {
    nc_buckets *buckets = &self->buckets;
    double value = row->value_kind == NC_REAL_VALUE ? row->real : (double)row->whole;
    uint64_t name = nc_hash_bytes(0, row->name);
    if (!isfinite(value))
        return;
    uint32_t strip =
        row->kind == NC_ROW_GPU_MEM_TOTAL
            ? nc_strip_index(buckets, NC_STRIP_GPU_MEMORY, row->machine, row->owner.pid,
                             (uint32_t)name)
            : nc_strip_index(buckets, NC_STRIP_GPU_COUNTER, row->machine, (int64_t)name, 0);
    nc_blob_set(buckets->arena, &buckets->strips.at[strip].name, row->name);
    nc_buckets_cover(buckets, (nc_span){row->time, row->time});
    nc_buckets_add(buckets, (nc_cell){nc_bucket_of(buckets, row->time), strip, .highest = value,
                                      .latest = value});
}

static void take_row(void *context, const nc_row *row) {
    nc_reporter *self = context;
    nc_burst *burst = &self->burst;
    /* A packet that is no event may be stamped with anything, and must not stretch the axis. */
    if (NC_UNLIKELY(row->kind == NC_ROW_PACKET)) {
        nc_span span = self->buckets.span;
        if (row->time < span.first || row->time > span.last) {
            self->state_bytes += self->bytes_per_row;
            return;
        }
    }
    /* The kernel's events belong to the CPUs' rows, and would end a burst at every one. */
    int64_t pid = row->cpu == NC_NO_ID && row->kind != NC_ROW_GPU_MEM_TOTAL && row->owner.pid > 0
                      ? row->owner.pid
                      : NC_NO_ID;
    if (NC_UNLIKELY(burst->events == 0 || pid != burst->pid || row->machine != burst->machine ||
                    nc_bucket_of(&self->buckets, row->time ^ burst->span.first) != 0)) {
        flush_burst(self);
        *burst = (nc_burst){{row->time, row->time}, pid, 0, 0, row->machine};
    }
    nc_span_add(&burst->span, row->time);
    burst->events += row->kind != NC_ROW_PACKET;
    burst->bytes += self->bytes_per_row;
    if (row->kind == NC_ROW_SCHED_SWITCH)
        take_switch(self, row);
    else if (row->kind == NC_ROW_GPU_MEM_TOTAL || row->kind == NC_ROW_GPU_COUNTER)
        take_gpu_value(self, row);
}

static void see_entry(void *context, const nc_entry *entry) {
    nc_reporter *self = context;
    const nc_items *items = &self->rows.items;
    nc_find_binaries(&self->binaries, &self->rows.dictionary, entry);
    if (self->is_in_run)
        return;
    nc_diagnose_entry(&self->diagnosis, entry, items);
    self->bytes_per_row = (int64_t)(entry->frame.bytes.size / NC_MAX(items->all.count, 1));
    if (entry->outcome == NC_UNTIMED && items->all.count == 0)
        self->state_bytes += self->bytes_per_row;
}

static void begin(nc_consumer *consumer) {
    nc_reporter *self = (nc_reporter *)consumer;
    nc_rows_begin(&self->rows, self->stage,
                  UINT64_C(1) << InternedData_build_ids_tag | UINT64_C(1)
                                                                  << InternedData_mapping_paths_tag,
                  take_row, self);
    self->rows.see_entry = see_entry;
    nc_diagnosis_begin(&self->diagnosis, self->stage);
    nc_buckets_init(&self->buckets, self->stage->tables);
}

static void take_run(nc_consumer *consumer, const nc_run *run) {
    nc_reporter *self = (nc_reporter *)consumer;
    nc_diagnose_run(&self->diagnosis, run);
    self->bytes_per_row = (int64_t)(run->size / run->count) + GROWTH_PER_PACKET;
    self->is_in_run = true;
    nc_rows_of_run(&self->rows, run, take_row);
    self->is_in_run = false;
}

static void take_entry(nc_consumer *consumer, const nc_entry *entry) {
    nc_rows_of_entry(&((nc_reporter *)consumer)->rows, entry);
}

/* A thread's process may be named at the very end of a trace, so this waits until then. */
static void regroup_scheduling(nc_reporter *self) {
    nc_buckets *buckets = &self->buckets;
    for (uint32_t i = 0, count = buckets->cells.count; i < count; i++) {
        nc_cell cell = buckets->cells.at[i];
        nc_strip from = buckets->strips.at[cell.strip];
        if (from.kind == NC_STRIP_THREAD_ON_CPU) {
            const nc_thread *thread = nc_find_thread(&self->rows.dictionary, from.machine, from.id);
            buckets->strips.at[cell.strip].total = 0;
            cell.strip =
                nc_strip_index(buckets, NC_STRIP_PROCESS_ON_CPU, from.machine,
                               thread && thread->has_pid ? thread->pid : from.id, from.cpu);
            buckets->strips.at[cell.strip].total =
                nc_add_saturating(buckets->strips.at[cell.strip].total, from.total);
            nc_buckets_add(buckets, cell);
        }
        if (from.kind == NC_STRIP_THREAD_ON_CPU || from.kind == NC_STRIP_PROCESS_ON_CPU) {
            cell.strip = nc_strip_index(buckets, NC_STRIP_CPU, from.machine, 0, from.cpu);
            nc_buckets_add(buckets, cell);
        }
    }
}

static nc_consumer *end(nc_consumer *consumer) {
    nc_reporter *self = (nc_reporter *)consumer;
    flush_burst(self);
    regroup_scheduling(self);
    nc_buckets_sort(&self->buckets);
    nc_diagnosis_finish(&self->diagnosis);
    nc_put_page(self, nc_output_begin(self->stage->output));
    nc_output_commit(self->stage->output);
    return NULL;
}

nc_consumer *nc_report_new(nc_stage *stage) {
    nc_reporter *self = NC_NEW(stage->buffers, nc_reporter);
    self->consumer = (nc_consumer){.begin = begin,
                                   .run = take_run,
                                   .entry = take_entry,
                                   .end = end,
                                   .reads_events = true,
                                   .is_last = true};
    self->stage = stage;
    return &self->consumer;
}
