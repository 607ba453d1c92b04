#include "report/report.h"

#include "payloads/reading.h"
#include "report/reporter.h"

static bool take_selected(void *context, const nc_item *item) {
    nc_reporter *self = context;
    nc_count_items(&self->playback.query->parser, item->source, 1, item->size);
    nc_diagnose_item(&self->diagnosis, item);
    nc_size_item(self, item);
    return true;
}

static void begin(nc_consumer *consumer) {
    nc_reporter *self = (nc_reporter *)consumer;
    nc_query *query = self->playback.query;
    self->arena = query->stage->tables;
    nc_playback_begin(&self->playback,
                      NC_WANTS_IDENTITY | NC_WANTS_SLICES | NC_WANTS_SCHEDULING |
                          NC_WANTS_BINARIES | NC_WANTS_READINGS,
                      query->selection ? take_selected : NULL);
    nc_start_totals(&query->parser,
                    query->selection ? NC_EMPTY_SPAN : (nc_span){INT64_MIN, INT64_MAX});
    nc_diagnosis_begin(&self->diagnosis, query);
    nc_begin_sizes(self);
    nc_begin_readings(self);
}

static void take_run(nc_consumer *consumer, const nc_run *run) {
    nc_reporter *self = (nc_reporter *)consumer;
    nc_diagnose_run(&self->diagnosis, run);
    nc_size_run(self, run);
}

static void take_entry(nc_consumer *consumer, const nc_entry *entry) {
    nc_reporter *self = (nc_reporter *)consumer;
    nc_size_entry(self, entry, nc_diagnose_entry(&self->diagnosis, entry));
}

static void end(nc_consumer *consumer) {
    nc_reporter *self = (nc_reporter *)consumer;
    nc_output *output = self->playback.stage->output;
    nc_play_rows(self);
    nc_diagnosis_finish(&self->diagnosis);
    nc_put_page(self, nc_output_begin(output));
    nc_output_commit(output);
}

nc_consumer *nc_report_new(nc_query *query) {
    nc_reporter *self = NC_NEW(query->stage->buffers, nc_reporter);
    nc_playback_init(&self->playback, query, begin, end);
    self->playback.consumer.run = take_run;
    self->playback.consumer.entry = take_entry;
    return &self->playback.consumer;
}
