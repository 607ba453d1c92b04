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
        buckets->strips.at[cell.strip].time = burst->span.first;
        nc_buckets_add(buckets, cell);
    }
    burst->events = 0;
}

static void add_stint(nc_buckets *buckets, uint32_t strip, const nc_stint *stint) {
    int64_t duration = stint->end.time - stint->begin.time;
    buckets->strips.at[strip].total = nc_add_saturating(buckets->strips.at[strip].total, duration);
    for (int64_t bucket = nc_bucket_of(buckets, stint->begin.time);
         bucket <= nc_bucket_of(buckets, stint->end.time - 1); bucket++)
        nc_buckets_add(buckets,
                       (nc_cell){bucket, strip, .longest = duration, .thread = stint->thread});
}

static void take_stint(void *context, const nc_stint *stint) {
    nc_reporter *self = context;
    nc_buckets *buckets = &self->buckets;
    const nc_thread *thread = &self->tasks->threads.at[stint->thread];
    bool is_idle = thread->task.id == 0, has_process = thread->process != NC_NONE;
    if (is_idle || !stint->end.order || stint->end.time <= stint->begin.time)
        return;
    nc_buckets_cover(buckets, (nc_span){stint->begin.time, stint->end.time});
    add_stint(
        buckets,
        nc_strip_index(buckets, has_process ? NC_STRIP_PROCESS_ON_CPU : NC_STRIP_THREAD_ON_CPU,
                       stint->machine, has_process ? thread->process : stint->thread, stint->cpu),
        stint);
    add_stint(buckets, nc_strip_index(buckets, NC_STRIP_CPU, stint->machine, 0, stint->cpu), stint);
}

static void take_gpu_value(nc_reporter *self, const nc_item *item) {
    nc_buckets *buckets = &self->buckets;
    const nc_row *row = &item->row;
    double value = (double)row->value;
    if (row->value_kind == NC_REAL_VALUE)
        memcpy(&value, &row->value, sizeof value);
    uint64_t name = nc_hash_bytes(0, row->name);
    if (row->value_kind == NC_NO_VALUE || !isfinite(value))
        return;
    uint32_t strip =
        row->kind == NC_ROW_GPU_MEM_TOTAL
            ? nc_strip_index(buckets, NC_STRIP_GPU_MEMORY, row->machine, row->ids.pid,
                             (uint32_t)name)
            : nc_strip_index(buckets, NC_STRIP_GPU_COUNTER, row->machine, (int64_t)name, 0);
    nc_blob_set(buckets->arena, &buckets->strips.at[strip].name, row->name);
    buckets->strips.at[strip].time = item->time;
    nc_buckets_cover(buckets, (nc_span){item->time, item->time});
    nc_buckets_add(buckets, (nc_cell){nc_bucket_of(buckets, item->time), strip, .highest = value,
                                      .latest = value});
}

static void add_to_burst(nc_reporter *self, const nc_item *item) {
    const nc_row *row = &item->row;
    nc_burst *burst = &self->burst;
    /* The kernel's events belong to the CPUs' rows, and would end a burst at every one. */
    int64_t pid = row->cpu == NC_NO_ID && row->kind != NC_ROW_GPU_MEM_TOTAL && row->ids.pid > 0
                      ? row->ids.pid
                      : NC_NO_ID;
    if (NC_UNLIKELY(burst->events == 0 || pid != burst->pid || row->machine != burst->machine ||
                    nc_bucket_of(&self->buckets, item->time ^ burst->span.first) != 0)) {
        flush_burst(self);
        *burst = (nc_burst){{item->time, item->time}, pid, 0, 0, row->machine};
    }
    nc_span_add(&burst->span, item->time);
    burst->events += row->kind != NC_NO_ROW;
    const nc_kind *kind = self->query->parser.kind;
    bool grows = item->size > 0 && kind && kind->field == TracePacket_track_event_tag;
    burst->bytes += item->size + (grows ? GROWTH_PER_PACKET : 0);
}

static bool take_item(void *context, const nc_item *item) {
    nc_reporter *self = context;
    nc_span axis = self->buckets.span;
    nc_diagnose_item(&self->diagnosis, item);
    /* What is no event may be stamped with anything, and must not stretch the axis. */
    bool is_off_axis = item->role > NC_ITEM_IS_AN_END &&
                       (item->role > NC_ITEM_IS_ASIDE || item->row.kind == NC_ROW_PACKET ||
                        item->row.kind == NC_NO_ROW);
    if (NC_LIKELY(!is_off_axis))
        add_to_burst(self, item);
    else if (item->role > NC_ITEM_IS_ASIDE || item->time < axis.first || item->time > axis.last)
        self->state_bytes += item->size;
    else
        self->burst.bytes += item->size;
    if (item->row.kind == NC_ROW_GPU_MEM_TOTAL || item->row.kind == NC_ROW_GPU_COUNTER)
        take_gpu_value(self, item);
    return true;
}

static void begin(nc_consumer *consumer) {
    nc_reporter *self = (nc_reporter *)consumer;
    nc_recording_init(&self->events, self->stage->tables, self->stage->spill, self->query->catalog,
                      false);
    nc_query_begin(self->query,
                   NC_WANTS_ROWS | NC_WANTS_IDENTITY | NC_WANTS_SCHEDULING | NC_WANTS_BINARIES,
                   &self->events, take_item, self);
    nc_diagnosis_begin(&self->diagnosis, self->query);
    nc_buckets_init(&self->buckets, self->stage->tables);
}

static void take_run(nc_consumer *consumer, const nc_run *run) {
    nc_reporter *self = (nc_reporter *)consumer;
    nc_diagnose_run(&self->diagnosis, run);
}

static void take_entry(nc_consumer *consumer, const nc_entry *entry) {
    nc_reporter *self = (nc_reporter *)consumer;
    nc_diagnose_entry(&self->diagnosis, entry);
}

static void play_scheduling(nc_reporter *self) {
    nc_arena *tables = self->stage->tables;
    nc_model model;
    nc_parser_flush(&self->query->parser);
    self->tasks = nc_rehearse(tables, &self->events);
    nc_model_begin(&model, tables, self->query->catalog, self->tasks,
                   (nc_observer){.context = self, .stint = take_stint, .alarm_time = INT64_MAX});
    nc_play(&model, &self->events);
    nc_model_end(&model);
}

static void end(nc_consumer *consumer) {
    nc_reporter *self = (nc_reporter *)consumer;
    flush_burst(self);
    play_scheduling(self);
    nc_buckets_sort(&self->buckets);
    nc_diagnosis_finish(&self->diagnosis);
    nc_put_page(self, nc_output_begin(self->stage->output));
    nc_output_commit(self->stage->output);
}

nc_consumer *nc_report_new(nc_query *query) {
    nc_reporter *self = NC_NEW(query->stage->buffers, nc_reporter);
    self->consumer = (nc_consumer){
        .begin = begin, .run = take_run, .entry = take_entry, .end = end, .reads_events = true};
    self->stage = query->stage;
    self->query = query;
    return &self->consumer;
}
