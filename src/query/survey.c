/* The reading that comes before a mode's own, if anything must be known first. */
#include "query/around.h"
#include "query/query.h"

typedef struct {
    nc_consumer consumer;
    nc_query *query;
    nc_around *around; /* May be NULL. */
    unsigned wants;
    nc_model model;
} survey;

static bool take_item(void *context, const nc_item *item) {
    nc_survey_item(context, item);
    return true;
}

static void begin(nc_consumer *consumer) {
    survey *self = (survey *)consumer;
    nc_query *query = self->query;
    nc_parser_begin(&query->parser, query->stage, query->catalog, self->wants);
    nc_recording_init(&query->surveyed, query->stage->lasting, query->stage->spill, query->catalog,
                      self->wants & NC_WANTS_SERIALS);
    query->parser.events = self->wants ? &query->surveyed : NULL;
    query->parser.take = query->selection ? take_item : NULL;
    query->parser.context = query->selection;
}

static void take_run(nc_consumer *consumer, const nc_run *run) {
    nc_parse_run(&((survey *)consumer)->query->parser, run);
}

static void take_entry(nc_consumer *consumer, const nc_entry *entry) {
    nc_parse_entry(&((survey *)consumer)->query->parser, entry);
}

static void see_event(void *context, const nc_event *event, uint32_t track) {
    survey *self = context;
    nc_survey_event(self->query->selection, &self->model, event, track);
}

static void see_slice(void *context, const nc_slice *slice) {
    survey *self = context;
    nc_selection *selection = self->query->selection;
    bool is_selected = !selection || nc_survey_slice(selection, &self->model, slice);
    if (self->around)
        nc_consider_slice(self->around, &self->model, slice, is_selected);
}

static void play(survey *self) {
    nc_query *query = self->query;
    if (query->selection)
        nc_survey_tasks(query->selection, query->surveyed_tasks);
    nc_model_begin(&self->model, query->stage->tables, query->catalog, query->surveyed_tasks,
                   (nc_observer){.context = self,
                                 .slice = see_slice,
                                 .event = query->selection ? see_event : NULL,
                                 .alarm_time = INT64_MAX});
    nc_play(&self->model, &query->surveyed);
    nc_model_end(&self->model);
    if (query->selection)
        nc_conclude_selection(query->selection);
}

static void end(nc_consumer *consumer) {
    survey *self = (survey *)consumer;
    nc_query *query = self->query;
    nc_stage *stage = query->stage;
    nc_parser_flush(&query->parser);
    nc_span span = query->surveyed_span = nc_parsed_span(&query->parser);
    if (self->wants)
        query->surveyed_tasks = nc_rehearse(stage->lasting, &query->surveyed);
    if (query->selection || self->around)
        play(self);
    if (!query->survey_wants)
        nc_recording_clear(&query->surveyed);

    if (self->around)
        nc_set_window_around(stage, &query->window, nc_found_slice(self->around, span.last));
    else
        nc_set_window(stage, &query->window, span);
    nc_require_overlap(stage, &query->window, span);
    nc_divide_window(stage, &query->window, span);
}

nc_consumer *nc_survey_new(nc_query *query) {
    const normclock_options *options = query->stage->options;
    unsigned wants = query->survey_wants;
    if (options->around)
        wants |= NC_WANTS_IDENTITY | NC_WANTS_SLICES;
    if (query->selection)
        wants |= NC_WANTS_EVENTS | NC_WANTS_ROWS | NC_WANTS_FLOWS | NC_WANTS_SERIALS;
    if (!wants && !nc_window_needs_survey(options))
        return NULL;
    survey *self = NC_NEW(query->stage->buffers, survey);
    self->consumer = (nc_consumer){
        .begin = begin, .run = take_run, .entry = take_entry, .end = end, .reads_events = true};
    self->query = query;
    self->around = nc_around_new(query->stage->lasting, options);
    self->wants = wants;
    return &self->consumer;
}
