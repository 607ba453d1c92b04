#include "summary/summary.h"

#include "base/sort.h"
#include "payloads/reading.h"
#include "summary/names.h"

typedef struct {
    nc_totals totals;
    nc_name_totals names;
    NC_ARRAY(uint64_t) events_by_track;
    NC_ARRAY(int64_t) cpu_ns_by_thread;
} summarizer;

static bool take_item(void *context, const nc_item *item) {
    const nc_playback *playback = context;
    nc_parser *parser = &playback->query->parser;
    if (nc_shows_time(playback, item->time))
        nc_count_items(parser, item->source, 1, item->size);
    else
        parser->unclaimed -= NC_MIN(item->size, parser->unclaimed);
    return true;
}

NC_INLINE void count_on_track(summarizer *self, uint32_t track, uint64_t events) {
    *NC_SLOT(self->totals.playback.stage->tables, self->events_by_track, track) += events;
}

/* Those that make slices are counted with their slice, once it is known to be selected. */
static void see_event(void *context, const nc_event *event, uint32_t track) {
    summarizer *self = context;
    bool stands_alone = event->type == NC_COUNTER || event->type == NC_ADDEND ||
                        event->type == NC_SWITCH || event->type == NC_WAKING ||
                        event->type == NC_TASK_STATE || event->type == NC_TALLY;
    if (stands_alone && track != NC_NONE && nc_shows_time(&self->totals.playback, event->time))
        count_on_track(self, track, 1);
}

static void see_slice(void *context, const nc_slice *slice) {
    summarizer *self = context;
    nc_add_slice(&self->names, &self->totals.playback.model, slice);
    count_on_track(self, slice->track, slice->end.order ? 2 : 1);
}

/* As in the trace processor, the last stint on each CPU has no length. */
static void see_stint(void *context, const nc_stint *stint) {
    summarizer *self = context;
    const nc_playback *playback = &self->totals.playback;
    const int64_t *bounds = playback->query->window.bounds;
    int64_t begin = NC_MAX(stint->begin.time, bounds[0]), end = NC_MIN(stint->end.time, bounds[1]);
    if (!stint->end.order || begin >= end)
        return;
    int64_t *cpu_ns = NC_SLOT(playback->stage->tables, self->cpu_ns_by_thread, stint->thread);
    *cpu_ns = nc_add_saturating(*cpu_ns, end - begin);
}

/* NULL for nobody, and for the idle thread. Threads of no known process share the first row. */
static nc_process_total *total_of(nc_totals *totals, nc_owner owner) {
    const nc_tasks *tasks = totals->playback.model.final;
    if (owner.thread ? owner.thread->id == 0 : !owner.process)
        return NULL;
    uint32_t row =
        owner.process ? (uint32_t)((const nc_process *)owner.process - tasks->processes.at) + 1 : 0;
    nc_process_total *total = NC_SLOT(totals->playback.stage->tables, totals->processes, row);
    total->process = owner.process;
    return total;
}

static void rank_processes(summarizer *self) {
    nc_totals *totals = &self->totals;
    const nc_model *model = &totals->playback.model;
    nc_process_total *total;
    for (uint32_t track = 0; track < self->events_by_track.count; track++)
        if ((total = total_of(totals, nc_owner_of(model, track))))
            total->events += self->events_by_track.at[track];
    for (uint32_t thread = 0; thread < self->cpu_ns_by_thread.count; thread++)
        if ((total = total_of(totals, nc_owner_of_thread(model->final, thread))))
            total->cpu_ns = nc_add_saturating(total->cpu_ns, self->cpu_ns_by_thread.at[thread]);

    uint32_t kept = 0;
    NC_EACH (each, totals->processes) {
        each->rank = -(int64_t)each->events;
        if (each->events > 0 || each->cpu_ns > 0)
            totals->processes.at[kept++] = *each;
    }
    totals->processes.count = kept;
    /* The sort is stable, so events break ties, as in a trace with no scheduling. */
    NC_SORT(model->arena, totals->processes);
    NC_EACH (each, totals->processes)
        each->rank = -each->cpu_ns;
    NC_SORT(model->arena, totals->processes);
}

static void rank_sources(nc_totals *totals) {
    const nc_parser *parser = &totals->playback.query->parser;
    NC_EACH (each, parser->totals) {
        totals->events += each->items;
        totals->bytes += each->bytes;
        if (each->items > 0 || each->bytes > 0)
            *NC_PUSH(parser->arena, totals->sources) =
                (nc_source_total){-(int64_t)each->bytes, each->items, each->bytes,
                                  (uint32_t)(each - parser->totals.at)};
    }
    NC_SORT(parser->arena, totals->sources);
}

static nc_span shown_span(const nc_query *query) {
    nc_span span = nc_parsed_span(&query->parser);
    return (nc_span){NC_MAX(span.first, query->window.bounds[0]),
                     NC_MIN(span.last, query->window.bounds[1])};
}

static void begin(nc_consumer *consumer) {
    summarizer *self = (summarizer *)consumer;
    nc_playback *playback = &self->totals.playback;
    nc_name_totals_init(&self->names, playback->query);
    nc_sorter_init(&self->totals.slices, playback->stage->tables, playback->stage->spill);
    const nc_query *query = playback->query;
    bool counts_all = !query->selection && !nc_has_window(playback->stage->options);
    nc_playback_begin(playback, NC_WANTS_EVENTS | NC_WANTS_ONLY_OWNED | NC_WANTS_BINARIES,
                      counts_all ? NULL : take_item);
    /* What is in no item, such as interned data or a bundle's header, counts for the packet's
     * source. Under a selection it cannot be told from the items that were left out. */
    nc_span window = {query->window.bounds[0], query->window.bounds[1]};
    window.last = window.last == INT64_MAX ? INT64_MAX : nc_subtract_saturating(window.last, 1);
    nc_start_totals(&playback->query->parser, query->selection ? NC_EMPTY_SPAN : window);
}

static void end(nc_consumer *consumer) {
    summarizer *self = (summarizer *)consumer;
    nc_totals *totals = &self->totals;
    nc_stage *stage = totals->playback.stage;
    if (stage->faults->status != NORMCLOCK_OK)
        return; /* Totals up to the damage would pass for the whole trace's. */
    totals->playback.asks_owners_last = true;
    nc_playback_play(&totals->playback,
                     (nc_observer){.event = see_event, .slice = see_slice, .stint = see_stint});
    totals->span = shown_span(totals->playback.query);
    rank_sources(totals);
    rank_processes(self);
    totals->slice_names = nc_rank_names(&self->names, &totals->slices);
    nc_sorter_rewind(&totals->slices);
    if (stage->options->format == NORMCLOCK_SUMMARY_JSON)
        nc_print_summary_json(totals);
    else
        nc_print_summary_text(totals);
}

nc_consumer *nc_summary_new(nc_query *query) {
    summarizer *self = NC_NEW(query->stage->buffers, summarizer);
    nc_playback *playback = &self->totals.playback;
    nc_playback_init(playback, query, begin, end);
    return &playback->consumer;
}
