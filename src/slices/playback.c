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

/* Every slice is played, selected or not, so that each pairs and nests as in the whole trace. */
static void take_if_shown(void *context, const nc_slice *slice) {
    const nc_playback *playback = context;
    if (nc_shows_stretch(playback, slice->begin.time, nc_end_of_slice(slice)) &&
        nc_selects_slice(playback->query, &playback->model, slice))
        playback->take_slice(context, slice);
}

void nc_playback_play(nc_playback *playback, nc_observer observer) {
    nc_playback_check_window(playback);
    const nc_query *query = playback->query;
    const nc_tasks *final = NULL;
    if (!playback->asks_owners_last || query->selection || nc_slices_need_final(query->catalog))
        final = nc_playback_rehearse(playback);
    else
        nc_parser_flush(&playback->query->parser);
    observer.context = playback;
    if (nc_has_window(playback->stage->options) || playback->query->selection) {
        playback->take_slice = observer.slice;
        observer.slice = take_if_shown;
    }
    nc_model_begin(&playback->model, playback->stage->tables, playback->query->catalog, final,
                   observer);
    nc_play(&playback->model, &playback->events);
}
