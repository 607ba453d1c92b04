#include "slices/events.h"

#include "slices/arguments.h"
#include "slices/playback.h"

typedef struct {
    nc_playback playback;
    nc_joiner joiner;
} caller;

static normclock_text public_text(nc_bytes bytes) {
    return (normclock_text){(const char *)bytes.data, bytes.size};
}

static normclock_text public_string(const nc_playback *playback, uint32_t string) {
    return public_text(nc_text_of(playback->query->catalog, string));
}

/* `end` is INT64_MAX for never. */
static normclock_event event_of(const nc_playback *playback, nc_owner owner, uint32_t machine,
                                int64_t begin, int64_t end) {
    return (normclock_event){.machine = nc_id_of_machine(playback->stage->timeline, machine),
                             .ts = begin,
                             .duration_ns = end == INT64_MAX ? NC_UNENDED : end - begin,
                             .pid = nc_id_of_task(owner.process),
                             .tid = nc_id_of_task(owner.thread),
                             .process = public_text(nc_name_of_task(playback, owner.process)),
                             .thread = public_text(nc_name_of_task(playback, owner.thread))};
}

static normclock_event event_on(const nc_playback *playback, uint32_t index, int64_t begin,
                                int64_t end) {
    const nc_track_state *track = &playback->model.tracks.at[index];
    normclock_event event =
        event_of(playback, nc_owner_of(&playback->model, index), track->machine, begin, end);
    event.track = public_string(playback, track->name);
    return event;
}

static void call(const nc_playback *playback, normclock_event_kind kind, normclock_event *event) {
    const normclock_options *options = playback->stage->options;
    event->kind = kind;
    if (!options->on_event(options->context, event))
        nc_fail_without_offset(playback->stage->faults, NORMCLOCK_WRITE_FAILED,
                               "on_event stopped the job");
}

static void take_slice(void *context, const nc_slice *slice) {
    caller *self = context;
    const nc_playback *playback = &self->playback;
    /* Nothing is written in this format, so the output's buffer is free. */
    nc_buffer *arguments = nc_buffer_emptied(&playback->stage->output->buffer);
    nc_put_arguments(arguments, &self->joiner, nc_blob_bytes(&slice->tail));
    normclock_event event =
        event_on(playback, slice->track, slice->begin.time, nc_end_of_slice(slice));
    event.name = public_text(nc_name_of_slice(&playback->model, slice));
    event.category = public_string(playback, slice->category);
    event.args = public_text(nc_buffer_bytes(arguments));
    event.depth = slice->depth;
    call(playback, NORMCLOCK_SLICE, &event);
}

static void take_level(void *context, const nc_level *level) {
    const nc_playback *playback = context;
    if (!nc_shows_stretch(playback, level->begin.time, level->until))
        return;
    normclock_event event = event_on(playback, level->track, level->begin.time, level->until);
    event.name = event.track;
    event.value = level->begin.flags & NC_IS_REAL ? nc_as_double((uint64_t)level->value)
                                                  : (double)level->value;
    call(playback, NORMCLOCK_COUNTER, &event);
}

static void take_stint(void *context, const nc_stint *stint) {
    const nc_playback *playback = context;
    int64_t end = stint->end.order ? stint->end.time : INT64_MAX;
    if (!nc_shows_stretch(playback, stint->begin.time, end))
        return;
    normclock_event event =
        event_of(playback, nc_owner_of_thread(playback->model.final, stint->thread), stint->machine,
                 stint->begin.time, end);
    event.cpu = stint->cpu;
    call(playback, NORMCLOCK_STINT, &event);
}

static void begin(nc_consumer *consumer) {
    caller *self = (caller *)consumer;
    self->joiner.arena = self->playback.stage->tables;
    nc_playback_begin(&self->playback, NC_WANTS_EVENTS | NC_WANTS_ARGUMENTS, NULL);
}

static void end(nc_consumer *consumer) {
    nc_playback_play((nc_playback *)consumer,
                     (nc_observer){.slice = take_slice, .level = take_level, .stint = take_stint});
}

nc_consumer *nc_events_new(nc_query *query) {
    caller *self = NC_NEW(query->stage->buffers, caller);
    nc_playback_init(&self->playback, query, begin, end);
    return &self->playback.consumer;
}
