/* What holds until something replaces it: counters, states, and events that later ones build on. */
#include "model/playing.h"

/* A longer chain is taken to go on for ever, which spares keeping it. */
enum { LONGEST_CHAIN = 4096 };

typedef struct {
    uint32_t track;
    uint16_t type;
    nc_origin latest, previous;
    int64_t value;
    uint64_t total_field;
    NC_ARRAY(nc_origin) chain;
} level;

struct nc_levels {
    NC_ARRAY(level) all;
};

static level *level_of(nc_model *model, uint32_t track) {
    if (NC_UNLIKELY(!model->levels))
        model->levels = NC_NEW(model->arena, struct nc_levels);
    uint32_t *index = &model->tracks.at[track].level;
    if (NC_UNLIKELY(*index == NC_NONE)) {
        *index = model->levels->all.count;
        *NC_PUSH(model->arena, model->levels->all) = (level){.track = track};
    }
    return &model->levels->all.at[*index];
}

static void report_chain(nc_model *model, level *state, int64_t last) {
    NC_EACH (link, state->chain) {
        link->flags |= NC_KEEPS_TIME;
        int64_t first = link->flags & NC_NEEDS_NEXT ? state->chain.at[0].time : link->time;
        nc_report_need(model, (nc_need){*link, {first, last}, .track = state->track});
    }
    state->chain.count = 0;
}

/* `next` is NULL after the last event. */
static void report_latest(nc_model *model, const level *state, const nc_origin *next) {
    const nc_origin *latest = &state->latest;
    int64_t until = next ? next->time : INT64_MAX;
    if (latest->order == 0)
        return;
    if (model->observer.level && state->type != NC_LEVEL)
        model->observer.level(model->observer.context,
                              &(nc_level){*latest, until, state->value, state->track});
    if (!model->observer.need)
        return;
    nc_need need = {
        *latest, {latest->time, NC_MAX(until - 1, latest->time)}, .track = state->track};
    if (latest->flags & NC_NEEDS_PREVIOUS)
        nc_report_need(model, (nc_need){state->previous, need.when, .track = state->track});
    if (latest->flags & NC_NEEDS_NEXT && next)
        nc_report_need(model, (nc_need){*next, need.when, .track = state->track});
    if (state->type == NC_ADDEND) {
        need.form = NC_WITH_TOTAL;
        need.key = state->total_field;
        need.value = (uint64_t)state->value;
    }
    nc_report_need(model, need);
}

void nc_play_level(nc_model *model, uint32_t track, const nc_event *event) {
    if (event->type == NC_TALLY) {
        nc_report_need(model, (nc_need){model->now, {event->time, INT64_MAX}, .track = track});
        return;
    }
    if (event->type != NC_LINK)
        nc_offer_name(&model->tracks.at[track], event);
    if (!model->observer.level && !model->observer.need)
        return;
    level *state = level_of(model, track);
    if (event->type == NC_LINK) {
        if (state->chain.count > 0 && event->flags & NC_UNNESTED)
            report_chain(model, state, state->chain.at[state->chain.count - 1].time);
        else if (state->chain.count == LONGEST_CHAIN)
            report_chain(model, state, INT64_MAX);
        *NC_PUSH(model->arena, state->chain) = model->now;
        return;
    }
    report_latest(model, state, &model->now);
    state->previous = state->latest;
    nc_set_origin(&state->latest, &model->now);
    state->type = event->type;
    state->total_field = event->id;
    state->value = nc_add_wrapping(event->type == NC_ADDEND ? state->value : 0, event->value);
}

void nc_finish_levels(nc_model *model) {
    if (!model->levels)
        return;
    NC_EACH (state, model->levels->all) {
        report_latest(model, state, NULL);
        if (state->chain.count > 0)
            report_chain(model, state, state->chain.at[state->chain.count - 1].time);
        NC_FREE(model->arena, state->chain);
    }
    NC_FREE(model->arena, model->levels->all);
}
