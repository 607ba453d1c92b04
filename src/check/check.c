#include "check/check.h"

#include "check/diagnosis.h"

typedef struct {
    nc_playback playback;
    nc_diagnosis diagnosis;
} checker;

/* With no scratch space, the events of a large trace would not fit. */
static bool plays_slices(const checker *self) {
    return self->playback.stage->options->scratch.write != NULL;
}

static bool take_item(void *context, const nc_item *item) {
    nc_diagnose_item(&((checker *)context)->diagnosis, item);
    return true;
}

static void see_slice(void *context, const nc_slice *slice) {
    checker *self = context;
    nc_diagnose_slice(&self->diagnosis, &self->playback.model, slice);
}

static void begin(nc_consumer *consumer) {
    checker *self = (checker *)consumer;
    nc_query *query = self->playback.query;
    nc_item_taker *take = query->selection ? take_item : NULL;
    if (plays_slices(self))
        nc_playback_begin(&self->playback, NC_WANTS_IDENTITY | NC_WANTS_SLICES, take);
    else
        nc_query_begin(query, NC_WANTS_SOUNDNESS, NULL, take, self);
    nc_diagnosis_begin(&self->diagnosis, query);
}

static void take_run(nc_consumer *consumer, const nc_run *run) {
    nc_diagnose_run(&((checker *)consumer)->diagnosis, run);
}

static void take_entry(nc_consumer *consumer, const nc_entry *entry) {
    nc_diagnose_entry(&((checker *)consumer)->diagnosis, entry);
}

static void end(nc_consumer *consumer) {
    checker *self = (checker *)consumer;
    nc_stage *stage = self->playback.stage;
    if (plays_slices(self))
        nc_diagnosis_play(&self->diagnosis, &self->playback, (nc_observer){.slice = see_slice});
    nc_diagnosis_finish(&self->diagnosis);
    nc_buffer *out = nc_output_begin(stage->output);
    if (stage->options->format == NORMCLOCK_CHECK_JSON) {
        nc_put_diagnosis_json(&self->diagnosis, true, out);
        nc_put_byte(out, '\n');
    } else {
        nc_put_diagnosis_text(&self->diagnosis, out);
    }
    nc_output_commit(stage->output);
}

nc_consumer *nc_check_new(nc_query *query) {
    checker *self = NC_NEW(query->stage->buffers, checker);
    nc_playback_init(&self->playback, query, begin, end);
    self->playback.consumer.run = take_run;
    self->playback.consumer.entry = take_entry;
    return &self->playback.consumer;
}
