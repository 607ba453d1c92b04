/* Stacks of slices. Every producer of a track's slices shares its one stack. */
#include "model/stack.h"

/* Async tracks come by the million, so only the first few keep an empty stack. Threads and tracks
 * that have a tape always do. */
enum { MOST_KEPT_STACKS = 1024 };

static uint32_t scope_of(uint32_t track, const nc_event *event) {
    return 2 * track + !!(event->flags & NC_HAS_COOKIE);
}

/* NULL if it would be empty. */
NC_INLINE nc_stack *find_stack(nc_model *model, uint32_t track, const nc_event *event) {
    if (NC_UNLIKELY(event->flags & NC_HAS_COOKIE))
        return NC_LOOK_UP(model->stacks, event->id, scope_of(track, event));
    return nc_item_or_null(model->stacks.at, sizeof(nc_stack), model->tracks.at[track].stack);
}

static nc_stack *add_stack(nc_model *model, uint32_t track, const nc_event *event) {
    bool has_cookie = event->flags & NC_HAS_COOKIE;
    uint64_t cookie = has_cookie ? event->id : 0;
    nc_stack *stack = NC_MEMBER(model->arena, model->stacks, cookie, scope_of(track, event));
    stack->cookie = cookie;
    stack->scope = scope_of(track, event);
    if (has_cookie)
        return stack;
    nc_track_state *own = &model->tracks.at[track];
    own->stack = model->stacks.latest;
    own->keeps_stack = own->is_threads_main || own->tape || model->kept_stacks < MOST_KEPT_STACKS;
    model->kept_stacks += own->keeps_stack && !own->is_threads_main;
    return stack;
}

NC_INLINE void release_if_empty(nc_model *model, nc_stack *stack) {
    nc_track_state *track = &model->tracks.at[stack->scope / 2];
    bool has_cookie = stack->scope % 2;
    if (stack->slices.count > 0 || (track->keeps_stack && !has_cookie) ||
        stack->waiting_flows.count > 0)
        return;
    if (!has_cookie)
        track->stack = NC_NONE;
    NC_REMOVE(model->arena, model->stacks, stack, stack->cookie, stack->scope);
}

/* Slices that are still open when their parent is over end with it. */
static void cut_short(nc_model *model, nc_stack *stack, uint32_t parent, nc_origin now) {
    int64_t end = nc_end_of_slice(&stack->slices.at[parent]);
    nc_need trigger = {now, {end, end}, .track = stack->slices.at[parent].track};
    trigger.origin.flags |= NC_ENTANGLED;
    nc_report_need(model, trigger);
    nc_origin *parents_end = &stack->slices.at[parent].end;
    parents_end->flags |= NC_SHARES_ITEM;
    while (stack->slices.count > parent + 1) {
        nc_slice *child = &stack->slices.at[stack->slices.count - 1];
        if (child->duration == NC_UNENDED) {
            child->end = *parents_end;
            child->end.flags = (child->end.flags & NC_FROM_FTRACE) | NC_IS_BORROWED;
        } else {
            child->begin.flags |= NC_IS_TANGLED;
        }
        stack->finished += child->duration == NC_UNENDED;
        child->duration = NC_MAX(end - child->begin.time, 0);
        nc_pop_slice(model, stack);
    }
    nc_pop_slice(model, stack);
}

bool nc_close_overlapping(nc_model *model, nc_stack *stack, nc_origin origin, int64_t duration) {
    const int64_t now = origin.time;
    bool has_open_child = false;
    for (uint32_t at = stack->slices.count; at-- > 0 && stack->finished > 0;) {
        const nc_slice *slice = &stack->slices.at[at];
        int64_t end = nc_end_of_slice(slice);
        if (slice->duration == NC_UNENDED) {
            has_open_child = true;
        } else if (has_open_child) {
            if (now > end) {
                cut_short(model, stack, at, origin);
                has_open_child = false;
            }
        } else if (end < now || (end == now && (slice->duration != 0 || duration != 0))) {
            nc_pop_slice(model, stack);
        } else if (duration != NC_UNENDED && now < end && duration > end - now) {
            return false;
        }
    }
    return true;
}

static void add_flow(nc_model *model, nc_flow_steps *flows, nc_bytes mark) {
    nc_flow_step *step = NC_PUSH(model->arena, *flows);
    memcpy(&step->mark, mark.data, sizeof step->mark);
    step->origin = model->now;
}

void nc_take_tail(nc_model *model, nc_slice *slice) {
    NC_EACH_FIELD (field, model->tail) {
        if (field.number == NC_TAIL_FLOW)
            add_flow(model, &slice->flows, nc_contents(&field));
        else if (field.number != NC_TAIL_NAME || slice->end.order == 0)
            nc_blob_append(model->arena, &slice->tail, nc_whole(&field));
    }
}

void nc_take_waiting_flows(nc_model *model, nc_stack *stack, nc_slice *slice) {
    NC_EACH (step, stack->waiting_flows)
        *NC_PUSH(model->arena, slice->flows) = *step;
    stack->waiting_flows.count = 0;
}

void nc_prepare_slice(nc_model *model, nc_stack *stack) {
    uint32_t count = stack->slices.count;
    stack->slices.count = stack->prepared;
    *NC_PUSH(model->arena, stack->slices) = (nc_slice){0};
    stack->prepared++;
    stack->slices.count = count;
}

/* The same for the event at hand, which may have a tail or name its track. */
static nc_slice *push_now(nc_model *model, nc_stack *stack, uint32_t track, const nc_event *event,
                          int64_t duration) {
    nc_slice *slice = nc_push_slice(model, stack, track, event, &model->now, duration);
    if (!slice)
        return NULL;
    nc_offer_name(&model->tracks.at[track], event);
    if (model->tail.size > 0)
        nc_take_tail(model, slice);
    return slice;
}

nc_slice *nc_begin_slice(nc_model *model, uint32_t track, const nc_event *event) {
    uint32_t home = track;
    if (NC_UNLIKELY(event->other && event->type == NC_BEGIN) &&
        (home = nc_resolve(model, (uint32_t)event->other)) == NC_NONE)
        return NULL;
    if (NC_UNLIKELY(event->flags & NC_ONLY_ONCE) && nc_is_repeat(model, track, event))
        return NULL;
    nc_stack *stack = find_stack(model, home, event);
    if (NC_UNLIKELY(!stack))
        stack = add_stack(model, home, event);
    else if (NC_UNLIKELY(event->flags & NC_UNNESTED) && stack->slices.count > 0)
        return NULL;
    return push_now(model, stack, track, event, NC_UNENDED);
}

nc_slice *nc_complete_slice(nc_model *model, uint32_t track, const nc_event *event) {
    const nc_event alone = {.flags = NC_HAS_COOKIE, .id = UINT64_MAX};
    const nc_event *key = event->flags & NC_UNNESTED ? &alone : event;
    nc_stack *stack = find_stack(model, track, key);
    if (NC_UNLIKELY(!stack))
        stack = add_stack(model, track, key);
    nc_slice *slice = push_now(model, stack, track, event, NC_MAX(event->value, 0));
    /* Nothing else may ever come to pop it. */
    if (slice && (key == &alone || (event->value <= 0 && !model->tracks.at[track].is_threads_main)))
        nc_pop_slice(model, stack);
    release_if_empty(model, stack);
    return slice;
}

bool nc_slice_has_name(const nc_model *model, const nc_slice *slice, uint32_t name) {
    return name == slice->name &&
           (name != NC_NAME_IN_TAIL || nc_same_bytes(nc_name_of_slice(model, slice),
                                                     nc_find_bytes(model->tail, NC_TAIL_NAME)));
}

bool nc_end_slice(nc_model *model, uint32_t track, const nc_event *event) {
    nc_stack *stack = find_stack(model, track, event);
    if (!stack)
        return false;
    bool has_ended = nc_end_on_stack(model, stack, event, &model->now, model->tail.size > 0);
    release_if_empty(model, stack);
    return has_ended;
}

nc_slice *nc_innermost_slice(nc_model *model, uint32_t track) {
    nc_stack *stack = find_stack(model, track, &(nc_event){0});
    return stack && stack->slices.count > 0 ? &stack->slices.at[stack->slices.count - 1] : NULL;
}

nc_stack *nc_stack_of_cookie(nc_model *model, uint32_t track, uint64_t cookie) {
    return find_stack(model, track, &(nc_event){.flags = NC_HAS_COOKIE, .id = cookie});
}

void nc_play_flow(nc_model *model, uint32_t track, const nc_event *event) {
    nc_bytes mark = nc_find_bytes(model->tail, NC_TAIL_FLOW);
    nc_slice *slice = nc_innermost_slice(model, track);
    if (event->flags & NC_UNNESTED) {
        nc_stack *stack = find_stack(model, track, event);
        add_flow(model, &(stack ? stack : add_stack(model, track, event))->waiting_flows, mark);
    } else if (slice) {
        add_flow(model, &slice->flows, mark);
    }
}

void nc_finish_slices(nc_model *model) {
    NC_EACH (stack, model->stacks)
        while (stack->slices.count > 0)
            nc_pop_slice(model, stack);
}
