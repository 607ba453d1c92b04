/* The steps on a stack of slices that nearly every event takes, inline for the loops that play
 * those. The rarer steps are in slices.c. */
#pragma once

#include "model/playing.h"

enum { NC_DEEPEST_SLICE = 512 };

bool nc_close_overlapping(nc_model *model, nc_stack *stack, nc_origin origin, int64_t duration);
void nc_prepare_slice(nc_model *model, nc_stack *stack);
void nc_take_waiting_flows(nc_model *model, nc_stack *stack, nc_slice *slice);
void nc_take_tail(nc_model *model, nc_slice *slice);
bool nc_slice_has_name(const nc_model *model, const nc_slice *slice, uint32_t name);

NC_INLINE void nc_pop_slice(nc_model *model, nc_stack *stack) {
    const nc_slice *slice = &stack->slices.at[--stack->slices.count];
    if (NC_LIKELY(slice->duration != NC_UNENDED)) {
        stack->finished--;
        if (stack->slices.count > 0) {
            nc_slice *parent = &stack->slices.at[stack->slices.count - 1];
            parent->nested_ns = nc_add_saturating(parent->nested_ns, slice->duration);
        }
    }
    if (NC_LIKELY(model->observer.slice))
        model->observer.slice(model->observer.context, slice);
}

/* Pops what is over by now. False if a slice of this duration would outlast its parent. */
NC_INLINE bool nc_close_finished(nc_model *model, nc_stack *stack, const nc_origin *now,
                                 int64_t duration) {
    while (stack->finished > 0) {
        const nc_slice *top = &stack->slices.at[stack->slices.count - 1];
        /* An instant at this very time has asked the same. */
        if (nc_end_of_slice(top) >= now->time)
            return (duration == 0 && top->duration == 0 && top->end.order == 0) ||
                   nc_close_overlapping(model, stack, *now, duration);
        nc_pop_slice(model, stack);
    }
    return true;
}

NC_INLINE nc_slice *nc_push_slice(nc_model *model, nc_stack *stack, uint32_t track,
                                  const nc_event *event, const nc_origin *now, int64_t duration) {
    const bool nests = nc_close_finished(model, stack, now, duration);
    const bool is_too_deep = stack->slices.count >= NC_DEEPEST_SLICE;
    if (NC_UNLIKELY(!nests || is_too_deep)) {
        model->too_deep_slices += is_too_deep;
        model->overlapping_slices += !is_too_deep;
        return NULL;
    }
    if (NC_UNLIKELY(stack->slices.count == stack->prepared))
        nc_prepare_slice(model, stack);
    nc_slice *slice = &stack->slices.at[stack->slices.count];
    nc_set_origin(&slice->begin, now);
    slice->end = (nc_origin){.thread = NC_NONE};
    slice->duration = duration;
    slice->nested_ns = 0;
    slice->track = track;
    slice->depth = stack->slices.count++;
    slice->name = nc_true_name(model->catalog, event->name, NC_SLICE_NAME);
    slice->category = event->category;
    slice->tail.count = slice->flows.count = 0;
    stack->finished += duration != NC_UNENDED;
    if (NC_UNLIKELY(stack->waiting_flows.count > 0))
        nc_take_waiting_flows(model, stack, slice);
    return slice;
}

NC_INLINE nc_slice *nc_find_open_slice(const nc_model *model, const nc_stack *stack,
                                       const nc_event *end) {
    uint32_t name = end->name ? nc_true_name(model->catalog, end->name, NC_SLICE_NAME) : 0;
    for (uint32_t at = stack->slices.count; at-- > 0;) {
        nc_slice *slice = &stack->slices.at[at];
        if (slice->duration == NC_UNENDED && (!end->category || end->category == slice->category) &&
            (!name || !slice->name || nc_slice_has_name(model, slice, name)))
            return slice;
    }
    return NULL;
}

NC_INLINE bool nc_end_on_stack(nc_model *model, nc_stack *stack, const nc_event *event,
                               const nc_origin *now, bool has_tail) {
    nc_close_finished(model, stack, now, NC_UNENDED);
    nc_slice *match = nc_find_open_slice(model, stack, event);
    if (NC_UNLIKELY(!match))
        return false;
    nc_set_origin(&match->end, now);
    match->duration = now->time - match->begin.time;
    stack->finished++;
    if (has_tail)
        nc_take_tail(model, match);
    if (NC_LIKELY(match->depth + 1 == stack->slices.count))
        nc_pop_slice(model, stack);
    return true;
}

/* NC_NONE unless usual events need nothing of the track but this. */
NC_INLINE uint32_t nc_usual_stack(const nc_track_state *track) {
    return track->keeps_stack && !track->takes_name ? track->stack : NC_NONE;
}

/* A begin, an end or an instant that needs no more than this. */
typedef struct {
    int64_t time;
    nc_event_type type;
    uint32_t what;
    const uint64_t *serial; /* Read only if there are serials. */
} nc_usual_event;

NC_INLINE void nc_play_usual(nc_model *model, nc_stack *stack, nc_usual_event usual,
                             nc_resolution found, bool has_serials) {
    const nc_recorded named = {.what = usual.what};
    const nc_style *style = nc_style_in(model->recording, &named);
    const nc_event event = {.name = nc_name_in(&named), .category = style->category};
    const nc_origin now = {.time = usual.time,
                           .serial = has_serials ? *usual.serial : 0,
                           .order = has_serials ? ++model->now.order : 1,
                           .flags = has_serials ? style->flags : 0,
                           .source = style->source,
                           .thread = has_serials ? found.thread : NC_NONE};
    if (usual.type == NC_END) {
        nc_end_on_stack(model, stack, &event, &now, false);
        return;
    }
    bool is_instant = usual.type == NC_COMPLETE;
    if (nc_push_slice(model, stack, found.track, &event, &now, is_instant ? 0 : NC_UNENDED) &&
        is_instant && !model->tracks.at[found.track].is_threads_main)
        nc_pop_slice(model, stack);
}
