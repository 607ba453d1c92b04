#include "slices/playback.h"

static void take_run(nc_consumer *consumer, const nc_run *run) {
    nc_parse_run(&((nc_playback *)consumer)->query->parser, run);
}

static void take_entry(nc_consumer *consumer, const nc_entry *entry) {
    nc_parse_entry(&((nc_playback *)consumer)->query->parser, entry);
}

void nc_playback_init(nc_playback *playback, nc_query *query, void (*begin)(nc_consumer *),
                      void (*end)(nc_consumer *)) {
    playback->consumer = (nc_consumer){
        .begin = begin, .run = take_run, .entry = take_entry, .end = end, .reads_events = true};
    playback->query = query;
    playback->stage = query->stage;
}

void nc_playback_begin(nc_playback *playback, unsigned wants, nc_item_taker *take) {
    nc_recording_init(&playback->events, playback->stage->tables, playback->stage->spill,
 playback->query->catalog, false);
    nc_query_begin(playback->query, wants, &playback->events, take, playback);
}

void nc_playback_check_window(const nc_playback *playback) {
    const nc_query *query = playback->query;
    /* After damage, the window may well lie in what was not read. */
    if (playback->stage->faults->status == NORMCLOCK_OK)
        nc_require_overlap(playback->stage, &query->window, nc_parsed_span(&query->parser));
}

const nc_tasks *nc_playback_rehearse(nc_playback *playback) {
    nc_parser_flush(&playback->query->parser);
    return nc_rehearse(playback->stage->tables, &playback->events);
}

void nc_playback_play(nc_playback *playback, nc_observer observer) {
    nc_playback_check_window(playback);
    const nc_tasks *final = nc_playback_rehearse(playback);
    observer.context = playback;
    nc_model_begin(&playback->model, playback->stage->tables, playback->query->catalog, final,
                   observer);
    nc_play(&playback->model, &playback->events);
}
