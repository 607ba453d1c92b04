/* Stacks of slices. Every producer of a track's slices shares its one stack. */
#include "model/playing.h"

enum { DEEPEST_SLICE = 512 };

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

NC_INLINE void pop(nc_model *model, nc_stack *stack) {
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
        pop(model, stack);
    }
    pop(model, stack);
}

static bool close_overlapping(nc_model *model, nc_stack *stack, nc_origin origin,
                              int64_t duration) {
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
            pop(model, stack);
        } else if (duration != NC_UNENDED && now < end && duration > end - now) {
            return false;
        }
    }
    return true;
}

/* Pops what is over by now. False if a slice of this duration would outlast its parent. */
NC_INLINE bool close_finished(nc_model *model, nc_stack *stack, const nc_origin *now,
                              int64_t duration) {
    while (stack->finished > 0) {
        const nc_slice *top = &stack->slices.at[stack->slices.count - 1];
        /* An instant at this very time has asked the same. */
        if (nc_end_of_slice(top) >= now->time)
            return (duration == 0 && top->duration == 0 && top->end.order == 0) ||
                   close_overlapping(model, stack, *now, duration);
        pop(model, stack);
    }
    return true;
}

static void add_flow(nc_model *model, nc_flow_steps *flows, nc_bytes mark) {
    nc_flow_step *step = NC_PUSH(model->arena, *flows);
    memcpy(&step->mark, mark.data, sizeof step->mark);
    step->origin = model->now;
}

static void take_tail(nc_model *model, nc_slice *slice) {
    NC_EACH_FIELD (field, model->tail) {
        if (field.number == NC_TAIL_FLOW)
            add_flow(model, &slice->flows, nc_contents(&field));
        else if (field.number != NC_TAIL_NAME || slice->end.order == 0)
            nc_blob_append(model->arena, &slice->tail, nc_whole(&field));
    }
}

static void take_waiting_flows(nc_model *model, nc_stack *stack, nc_slice *slice) {
    NC_EACH (step, stack->waiting_flows)
        *NC_PUSH(model->arena, slice->flows) = *step;
    stack->waiting_flows.count = 0;
}

static void prepare_slice(nc_model *model, nc_stack *stack) {
    uint32_t count = stack->slices.count;
    stack->slices.count = stack->prepared;
    *NC_PUSH(model->arena, stack->slices) = (nc_slice){0};
    stack->prepared++;
    stack->slices.count = count;
}

NC_INLINE nc_slice *push(nc_model *model, nc_stack *stack, uint32_t track, const nc_event *event,
                         const nc_origin *now, int64_t duration) {
    if (!close_finished(model, stack, now, duration) ||
        NC_UNLIKELY(stack->slices.count >= DEEPEST_SLICE)) {
        ++*(stack->slices.count >= DEEPEST_SLICE ? &model->too_deep_slices
                                                 : &model->overlapping_slices);
        return NULL;
    }
    if (NC_UNLIKELY(stack->slices.count == stack->prepared))
        prepare_slice(model, stack);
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
        take_waiting_flows(model, stack, slice);
    return slice;
}

/* The same for the event at hand, which may have a tail or name its track. */
static nc_slice *push_now(nc_model *model, nc_stack *stack, uint32_t track, const nc_event *event,
                          int64_t duration) {
    nc_slice *slice = push(model, stack, track, event, &model->now, duration);
    if (!slice)
        return NULL;
    nc_offer_name(&model->tracks.at[track], event);
    if (model->tail.size > 0)
        take_tail(model, slice);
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
        pop(model, stack);
    release_if_empty(model, stack);
    return slice;
}

static bool has_name(const nc_model *model, const nc_slice *slice, uint32_t name) {
    return name == slice->name &&
           (name != NC_NAME_IN_TAIL || nc_same_bytes(nc_name_of_slice(model, slice),
                                                     nc_find_bytes(model->tail, NC_TAIL_NAME)));
}

NC_INLINE nc_slice *find_open(const nc_model *model, const nc_stack *stack, const nc_event *end) {
    uint32_t name = end->name ? nc_true_name(model->catalog, end->name, NC_SLICE_NAME) : 0;
    for (uint32_t at = stack->slices.count; at-- > 0;) {
        nc_slice *slice = &stack->slices.at[at];
        if (slice->duration == NC_UNENDED && (!end->category || end->category == slice->category) &&
            (!name || !slice->name || has_name(model, slice, name)))
            return slice;
    }
    return NULL;
}

NC_INLINE bool end_on(nc_model *model, nc_stack *stack, const nc_event *event, const nc_origin *now,
                      bool has_tail) {
    close_finished(model, stack, now, NC_UNENDED);
    nc_slice *match = find_open(model, stack, event);
    if (NC_UNLIKELY(!match))
        return false;
    nc_set_origin(&match->end, now);
    match->duration = now->time - match->begin.time;
    stack->finished++;
    if (has_tail)
        take_tail(model, match);
    if (NC_LIKELY(match->depth + 1 == stack->slices.count))
        pop(model, stack);
    return true;
}

bool nc_end_slice(nc_model *model, uint32_t track, const nc_event *event) {
    nc_stack *stack = find_stack(model, track, event);
    if (!stack)
        return false;
    bool has_ended = end_on(model, stack, event, &model->now, model->tail.size > 0);
    release_if_empty(model, stack);
    return has_ended;
}

/* NC_NONE unless usual events need nothing of the track but this. */
NC_INLINE uint32_t usual_stack(const nc_track_state *track) {
    return track->keeps_stack && !track->takes_name ? track->stack : NC_NONE;
}

/* A begin, an end or an instant that needs no more than this. */
typedef struct {
    int64_t time;
    nc_event_type type;
    uint32_t what;
    const uint64_t *serial; /* Read only if there are serials. */
} usual_event;

NC_INLINE void play_usual(nc_model *model, nc_stack *stack, usual_event usual, nc_resolution found,
                          bool has_serials) {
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
        end_on(model, stack, &event, &now, false);
        return;
    }
    bool is_instant = usual.type == NC_COMPLETE;
    if (push(model, stack, found.track, &event, &now, is_instant ? 0 : NC_UNENDED) && is_instant &&
        !model->tracks.at[found.track].is_threads_main)
        pop(model, stack);
}

NC_INLINE size_t size_of_usual(bool has_serials) {
    return sizeof(nc_recorded) + has_serials * sizeof(uint64_t);
}

/* Sorted events of a track that has a tape must first ask whether that is due. */
static uint32_t find_usual_stack(nc_model *model, nc_resolution *found, int64_t time) {
    const nc_track_state *track = found->track == NC_NONE ? NULL : &model->tracks.at[found->track];
    if (!track || nc_is_tape_due(model, track, time))
        return NC_NONE;
    found->stack = track->tape ? NC_NONE : usual_stack(track);
    return usual_stack(track);
}

/* False, with nothing done, unless it is a usual event on a track that is ready for those. */
NC_INLINE bool play_if_usual(nc_model *model, const nc_recorded *record, int64_t ftrace_start,
                             bool has_serials) {
    if (!nc_is_usual(record, size_of_usual(has_serials)) ||
        NC_UNLIKELY(record->time >= model->observer.alarm_time ||
                    !nc_is_resolved(model, nc_track_in(record))) ||
        (NC_UNLIKELY(record->time < ftrace_start) &&
         nc_style_in(model->recording, record)->flags & NC_FROM_FTRACE))
        return false;
    nc_resolution *found = &model->resolutions.at[nc_track_in(record)];
    uint32_t stack = found->stack;
    if (stack == NC_NONE && (stack = find_usual_stack(model, found, record->time)) == NC_NONE)
        return false;
    play_usual(model, &model->stacks.at[stack],
               (usual_event){record->time, nc_type_in(record), record->what, record->words}, *found,
               has_serials);
    return true;
}

NC_INLINE void play_sorted(nc_model *model, bool has_serials) {
    nc_sorter *sorted = &model->recording->sorted;
    const int64_t ftrace_start = model->catalog->latest_ftrace_start;
    for (const nc_recorded *record; (record = nc_sorter_next(sorted));)
        if (!play_if_usual(model, record, ftrace_start, has_serials))
            nc_play_record(model, record);
}

void nc_play_sorted(nc_model *model) {
    if (model->recording->serial_words)
        play_sorted(model, true);
    else
        play_sorted(model, false);
}

/* For a track that has no stack yet, or whose first slice is to name it. */
static NC_NOINLINE void play_brief_in_full(nc_model *model, uint32_t track, usual_event usual) {
    const nc_recording *recording = model->recording;
    uint64_t words[NC_RECORD_SLACK / sizeof(uint64_t)] = {0};
    nc_recorded *record = (void *)words;
    *record = (nc_recorded){usual.time, nc_where(0, usual.type, nc_shortest_record(recording)),
                            usual.what};
    record->words[0] = recording->serial_words ? *usual.serial : 0;
    nc_play_taped(model, track, record);
}

NC_INLINE nc_stack *stack_for_tape(const nc_model *model, uint32_t track) {
    return nc_item_or_null(model->stacks.at, sizeof(nc_stack),
                           usual_stack(&model->tracks.at[track]));
}

NC_INLINE void play_tape(nc_model *model, uint32_t track, int64_t until, bool has_serials) {
    nc_track_tape *tape = &model->recording->tapes.at[model->tracks.at[track].tape];
    nc_stack *stack = stack_for_tape(model, track);
    int64_t time = tape->time;
    for (const nc_brief *brief;
         (brief = nc_tape_peek(&tape->records)) && nc_time_of_brief(brief, time) <= until;) {
        time = nc_time_of_brief(brief, time);
        if (NC_UNLIKELY(!brief->step)) {
            tape->records.at += sizeof *brief + nc_size_of_record(nc_record_after(brief));
            nc_play_taped(model, track, nc_record_after(brief));
            stack = stack_for_tape(model, track);
            continue;
        }
        tape->records.at += sizeof *brief + has_serials * sizeof(uint64_t);
        const usual_event usual = {time, nc_type_of_brief(brief), brief->what,
                                   (const void *)(brief + 1)};
        if (NC_LIKELY(stack)) {
            play_usual(model, stack, usual, (nc_resolution){.track = track, .thread = NC_NONE},
                       has_serials);
        } else {
            play_brief_in_full(model, track, usual);
            stack = stack_for_tape(model, track);
        }
    }
    tape->time = time;
}

void nc_play_tape(nc_model *model, uint32_t track, int64_t until) {
    if (model->recording->serial_words)
        play_tape(model, track, until, true);
    else
        play_tape(model, track, until, false);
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
            pop(model, stack);
}
