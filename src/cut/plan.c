/* Plays the survey's events, and finds what is in progress at each bound. */
#include "cut/kernel.h"
#include "cut/restating.h"

static void note_use_of_track(nc_plan *plan, uint32_t track, nc_pieces pieces) {
    const nc_address *address =
        nc_address_at(plan->query->catalog, plan->model.tracks.at[track].address);
    if (address->kind != NC_OF_DESCRIPTOR)
        return;
    nc_track_use *use = NC_SLOT(plan->arena, plan->track_uses, address->base);
    if (!use->has_slices || use->pieces.last < use->pieces.first)
        *use = (nc_track_use){.has_slices = true, .pieces = pieces};
    else if (pieces.first <= pieces.last)
        use->pieces = (nc_pieces){NC_MIN(use->pieces.first, pieces.first),
                                  NC_MAX(use->pieces.last, pieces.last)};
}

/* What else an entangled item does is hidden only at the very edge. */
static void carry_if_outside(nc_plan *plan, nc_origin origin, int piece) {
    if (origin.serial && nc_piece_at(plan->window, origin.time) != piece)
        nc_carry(plan, origin, (unsigned)piece,
                 origin.flags & NC_ENTANGLED ? NC_AT_THE_EDGE : NC_NEAR_THE_EDGE);
}

/* What a kernel event ends there has not begun, and a slice that ends at the very edge must begin
 * before that. */
static void carry_begin(nc_plan *plan, const nc_slice *slice, int piece) {
    nc_origin begin = slice->begin;
    if (begin.flags & NC_FROM_FTRACE)
        begin.flags &= (uint16_t)~NC_ENTANGLED;
    else if (NC_UNLIKELY(slice->end.time == plan->window->bounds[piece]))
        begin.flags |= NC_IS_TANGLED;
    carry_if_outside(plan, begin, piece);
}

static void carry_end(nc_plan *plan, nc_origin end, int piece) {
    const unsigned stays_outside = NC_ENTANGLED | NC_KEEPS_TIME;
    /* It comes with the parent, or is restated. */
    if (nc_is_borrowed(end))
        return;
    carry_if_outside(plan, end, piece);
    if ((end.flags & stays_outside) == stays_outside && nc_piece_at(plan->window, end.time) > piece)
        nc_plan_edit(plan, end.serial, (unsigned)piece, (nc_edit){.kind = NC_END_ONLY});
}

/* A reader ends such a slice only at its lane's next event, which in a piece may take another lane.
 * The parent's end is sure to find the right one. */
static void repeat_parents_end(nc_plan *plan, nc_origin end) {
    const int piece = nc_piece_at(plan->window, end.time);
    if (!nc_is_piece(plan->window, piece) || plan->window->bounds[piece + 1] == INT64_MAX)
        return;
    end.time = plan->window->bounds[piece + 1];
    nc_add_at_its_time(plan, end, (unsigned)piece, NC_REPEAT, NC_NO_BYTES);
}

static NC_NOINLINE void plan_in_full(nc_plan *plan, const nc_slice *slice) {
    bool is_selected = nc_selects_slice(plan->query, &plan->model, slice);
    nc_pieces pieces =
        is_selected
            ? nc_pieces_over(plan->window, (nc_span){slice->begin.time, nc_end_of_slice(slice)})
            : (nc_pieces){0, -1};
    if (!plan->model.tracks.at[slice->track].is_threads_own)
        note_use_of_track(plan, slice->track, pieces);
    if (slice->flows.count > 0)
        nc_note_flows(plan, slice, pieces);
    nc_plan_kernel_slice(plan, slice, pieces, is_selected);
    if ((plan->query->selection || slice->begin.flags & NC_IS_TANGLED) &&
        nc_untangle_slice(plan, slice, is_selected, pieces))
        return;
    if (nc_is_borrowed(slice->end) && plan->model.tracks.at[slice->track].has_lanes &&
        !plan->query->selection)
        repeat_parents_end(plan, slice->end);
    for (int piece = pieces.first; piece <= pieces.last; piece++) {
        carry_begin(plan, slice, piece);
        carry_end(plan, slice->end, piece);
    }
}

/* Most slices are a thread's, depend on nothing, and cross no edge. */
static void plan_slice(void *context, const nc_slice *slice) {
    nc_plan *plan = context;
    if (NC_UNLIKELY((slice->begin.flags | slice->end.flags) & ~NC_FROM_FTRACE ||
                    slice->flows.count > 0 || plan->query->selection ||
                    !plan->model.tracks.at[slice->track].is_threads_own ||
                    nc_piece_at(plan->window, slice->begin.time) !=
                        nc_piece_at(plan->window, nc_end_of_slice(slice))))
        plan_in_full(plan, slice);
}

/* A counter is no more once its owner is gone. */
static int64_t last_moment_of(const nc_plan *plan, uint32_t track) {
    if (track == NC_NONE || !plan->model.tracks.at[track].is_counter)
        return INT64_MAX;
    nc_owner owner = nc_owner_of(&plan->model, track);
    const nc_task *task = owner.process && owner.process->has_ended ? owner.process : owner.thread;
    return task && task->has_ended ? task->ended_at - 1 : INT64_MAX;
}

static void plan_need(void *context, const nc_need *need) {
    nc_plan *plan = context;
    nc_origin begin = nc_begin_ended_by(plan, need);
    nc_pieces pieces = nc_pieces_over(plan->window, need->when);
    int home = nc_piece_at(plan->window, need->origin.time);
    if (NC_UNLIKELY(need->form == NC_LEFT_OUT)) {
        if (nc_is_piece(plan->window, home) && need->when.first < plan->window->bounds[home])
            nc_leave_out(plan, need->origin.serial, (unsigned)home);
        return;
    }
    if (pieces.last < pieces.first || (pieces.first == home && pieces.last == home))
        return;
    if (need->track == NC_NONE
            ? !nc_selects_source(plan->query, need->origin.source)
            : !nc_selects_track(plan->query, &plan->model, need->track, need->origin.source))
        return;
    pieces.last = NC_MIN(pieces.last, nc_piece_at(plan->window, last_moment_of(plan, need->track)));
    for (int piece = pieces.first; piece <= pieces.last; piece++) {
        carry_if_outside(plan, need->origin, piece);
        if (piece > home)
            carry_if_outside(plan, begin, piece);
        if (piece != home && need->form != NC_AS_IT_IS)
            nc_plan_edit(plan, need->origin.serial, (unsigned)piece,
                         (nc_edit){need->form == NC_DISOWNED ? NC_DISOWN : NC_SET_FIELD, need->key,
                                   need->value, NC_NO_BYTES});
    }
}

static void note_taken_names(nc_plan *plan) {
    const nc_catalog *catalog = plan->query->catalog;
    NC_EACH (track, plan->model.tracks) {
        const nc_address *address = nc_address_at(catalog, track->address);
        if (address->kind == NC_OF_DESCRIPTOR && track->name &&
            !catalog->descriptors.at[address->base].name)
            NC_SLOT(plan->arena, plan->track_uses, address->base)->taken_name = track->name;
    }
}

static void plan_stint(void *context, const nc_stint *stint) {
    nc_plan_stint(context, stint);
}

static void plan_event(void *context, const nc_event *event, uint32_t track) {
    nc_plan *plan = context;
    if (NC_UNLIKELY(event->type == NC_BUFFER_STEP)) {
        /* Those that are carried to the same instant have to know of it. */
        int piece = nc_piece_at(plan->window, event->time);
        if (nc_is_piece(plan->window, piece) && event->time == plan->window->bounds[piece])
            nc_carry(plan, plan->model.now, (unsigned)piece, NC_AT_THE_EDGE);
    }
    nc_plan_kernel_event(plan, event, track);
}

static int64_t reach_edge(void *context) {
    nc_plan *plan = context;
    unsigned edge = plan->next_edge++;
    if (edge > 0)
        nc_call_roll_at_end(plan, edge - 1);
    if (edge == plan->window->pieces)
        return INT64_MAX;
    if (plan->window->bounds[edge] != INT64_MIN) {
        nc_call_roll_at_start(plan, edge);
        nc_plan_scheduling_at_start(plan, edge);
    }
    return plan->window->bounds[edge + 1];
}

void nc_make_plan(nc_plan *plan, nc_query *query) {
    nc_stage *stage = query->stage;
    plan->query = query;
    plan->arena = stage->lasting;
    plan->window = &query->window;
    nc_sorter_init(&plan->exceptions, plan->arena, stage->spill);
    nc_sorter_init(&plan->carried, plan->arena, stage->spill);
    nc_sorter_init(&plan->flows, plan->arena, stage->spill);
    nc_sorter_init(&plan->shared_edges, plan->arena, stage->spill);
    plan->track_events = nc_pool_find(&query->catalog->sources, NC_LITERAL("track_event"));
    plan->write_call = nc_pool_find(&query->catalog->strings, NC_LITERAL("sys_write"));
    plan->locks_taken = nc_pool_find(&query->catalog->sources, NC_LITERAL("ftrace/binder_locked"));
    plan->locks_released =
        nc_pool_find(&query->catalog->sources, NC_LITERAL("ftrace/binder_unlock"));
    nc_model_begin(&plan->model, plan->arena, query->catalog, query->surveyed_tasks,
                   (nc_observer){.context = plan,
                                 .slice = plan_slice,
                                 .stint = plan_stint,
                                 .need = plan_need,
                                 .event = plan_event,
                                 .alarm = reach_edge,
                                 .alarm_time = plan->window->bounds[0]});
    nc_play(&plan->model, &query->surveyed);
    nc_finish_kernel_plan(plan);
    nc_plan_shared_items(plan);
    nc_call_roll_of_selection(plan);
    note_taken_names(plan);
    nc_model_end(&plan->model);
    nc_recording_clear(&query->surveyed);
    nc_plan_flows(plan);
    nc_time_carried_items(plan);
    nc_sorter_rewind(&plan->exceptions);
}
