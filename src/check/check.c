#include "check/check.h"

#include "check/diagnosis.h"

typedef struct {
    nc_consumer consumer;
    nc_query *query;
    nc_diagnosis diagnosis;
} checker;

static bool take_item(void *context, const nc_item *item) {
    nc_diagnose_item(context, item);
    return true;
}

static void begin(nc_consumer *consumer) {
    checker *self = (checker *)consumer;
    nc_query_begin(self->query, NC_WANTS_SOUNDNESS, NULL, self->query->selection ? take_item : NULL,
                   &self->diagnosis);
    nc_diagnosis_begin(&self->diagnosis, self->query);
}

static void take_run(nc_consumer *consumer, const nc_run *run) {
    nc_diagnose_run(&((checker *)consumer)->diagnosis, run);
}

static void take_entry(nc_consumer *consumer, const nc_entry *entry) {
    nc_diagnose_entry(&((checker *)consumer)->diagnosis, entry);
}

static void end(nc_consumer *consumer) {
    checker *self = (checker *)consumer;
    nc_stage *stage = self->query->stage;
    nc_buffer *out = nc_output_begin(stage->output);
    nc_diagnosis_finish(&self->diagnosis);
    if (stage->options->format == NORMCLOCK_CHECK_JSON)
        nc_put_diagnosis_json(&self->diagnosis, out);
    else
        nc_put_diagnosis_text(&self->diagnosis, out);
    nc_output_commit(stage->output);
}

nc_consumer *nc_check_new(nc_query *query) {
    checker *self = NC_NEW(query->stage->buffers, checker);
    self->consumer = (nc_consumer){
        .begin = begin, .run = take_run, .entry = take_entry, .end = end, .reads_events = true};
    self->query = query;
    return &self->consumer;
}
