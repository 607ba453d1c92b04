/* Keeps a binder slice whose partner a piece does not show. The partner's event cannot be carried
 * as it is, since it would show as a slice of its own, so the slice is said again in other words.
 */
#include "cut/kernel.h"

#include "cut/restating.h"
#include "model/binder.h"

/* A record for each of the two slices of a transaction, which are reported in either order. */
typedef struct {
    int64_t sent_serial;
    uint32_t size;
    bool is_sender, is_selected;
    bool is_instant;
    bool is_about_end; /* It is the receiver's end that depends on what was sent. */
    nc_pieces pieces;
    nc_origin begin; /* Of a sender, the event that sent. Its record stops here. */
    nc_origin end;
    uint32_t track, name, category;
} side;

static bool is_lock(const side *slice) {
    return !slice->is_about_end && slice->begin.flags & NC_ENTANGLED;
}

/* A restated event does nothing, unless an earlier lock or id that was never answered gives it a
 * meaning after all. A plain cut has to show it inside its window. */
static void silence(nc_plan *plan, nc_origin origin, unsigned piece, bool is_likely_to_act) {
    if (is_likely_to_act || plan->query->selection ||
        nc_piece_at(plan->window, origin.time) != (int)piece)
        nc_remove_item(plan, origin, piece);
}

static void restate_begin(nc_plan *plan, const side *slice, unsigned piece) {
    nc_edge begin = {slice->begin, slice->track, slice->category,
                     slice->is_instant ? NC_IS_INSTANT : NC_BEGINS};
    nc_restate_edge(plan, &begin, nc_text_of(plan->query->catalog, slice->name), piece);
    silence(plan, slice->begin, piece, is_lock(slice));
}

static void restate_end(nc_plan *plan, const side *slice, unsigned piece) {
    nc_edge end = {slice->end, slice->track, NC_NO_STRING, NC_ENDS};
    nc_restate_edge(plan, &end, NC_ABSENT, piece);
    silence(plan, slice->end, piece, false);
}

/* A lock that was never taken is not released, and a call that was never received does not fail.
 * A selection restates failures anyway. */
static bool needs_its_begin(const nc_plan *plan, const side *slice) {
    if (!slice->end.serial || nc_is_borrowed(slice->end))
        return false;
    if (slice->end.flags & NC_IS_TANGLED)
        return !plan->query->selection;
    return slice->end.source == plan->locks_released;
}

static void plan_piece(nc_plan *plan, const side *sender, const side *slice, unsigned piece) {
    if (!slice->is_about_end) {
        restate_begin(plan, slice, piece);
        if (needs_its_begin(plan, slice))
            restate_end(plan, slice, piece);
    } else if (sender->is_selected && sender->begin.time < plan->window->bounds[piece]) {
        /* A reply from the idle thread ends nothing there, and can still be received. */
        nc_origin sent = sender->begin;
        sent.thread = NC_NONE;
        nc_carry(plan, sent, piece, NC_NEAR_THE_EDGE);
        nc_plan_edit(plan, sent.serial, piece, (nc_edit){.kind = NC_DISOWN});
    } else {
        restate_end(plan, slice, piece);
    }
}

static void plan_pair(nc_plan *plan, const side *sender, const side *receiver) {
    nc_pieces shown = receiver->pieces, sent = sender->pieces;
    for (int piece = shown.first; piece <= shown.last; piece++)
        if (piece < sent.first || piece > sent.last)
            plan_piece(plan, sender, receiver, (unsigned)piece);
}

void nc_plan_binder(nc_plan *plan) {
    nc_sorter *sides = &nc_kernel_plan_of(plan)->binder_sides;
    side waiting = {.sent_serial = -1}, next = {0};
    nc_sorter_rewind(sides);
    for (const nc_record_head *record; (record = nc_sorter_next(sides));) {
        memcpy(&next, record, NC_MIN(record->size, sizeof next));
        if (next.sent_serial == waiting.sent_serial && next.is_sender != waiting.is_sender) {
            plan_pair(plan, next.is_sender ? &next : &waiting, next.is_sender ? &waiting : &next);
            next.sent_serial = -1;
        }
        waiting = next;
    }
    nc_sorter_clear(sides);
}

static void note_sender(nc_plan *plan, nc_origin sent, nc_pieces pieces, bool is_selected) {
    side sender = {.sent_serial = (int64_t)sent.serial,
                   .is_sender = true,
                   .is_selected = is_selected,
                   .pieces = pieces,
                   .begin = sent};
    nc_sorter_put(&nc_kernel_plan_of(plan)->binder_sides, &sender, offsetof(side, end),
                  NC_NO_BYTES);
}

static void note_receiver(nc_plan *plan, const nc_slice *slice, nc_pieces pieces, bool is_selected,
                          bool is_about_end) {
    struct nc_kernel_plan *kernel = nc_kernel_plan_of(plan);
    uint64_t received = is_about_end ? slice->end.serial : slice->begin.serial;
    const uint64_t *sent = NC_LOOK_UP(kernel->receipts, received, 0);
    if (!sent)
        return;
    side receiver = {.sent_serial = (int64_t)*sent,
                     .is_selected = is_selected,
                     .is_instant = slice->duration == 0 && !slice->end.order,
                     .is_about_end = is_about_end,
                     .pieces = pieces,
                     .begin = slice->begin,
                     .end = slice->end,
                     .track = slice->track,
                     .name = slice->name,
                     .category = slice->category};
    NC_REMOVE(plan->arena, kernel->receipts, sent, received, 0);
    nc_sorter_put(&kernel->binder_sides, &receiver, sizeof receiver, NC_NO_BYTES);
}

static const nc_pieces no_pieces = {0, -1};

void nc_note_binder_event(nc_plan *plan, const nc_event *event, uint32_t track) {
    const nc_origin *sent = nc_binder_prerequisite(&plan->model, track, event);
    /* A selection restates locks anyway. */
    if (!sent || (event->type == NC_BINDER_LOCK && plan->query->selection))
        return;
    struct nc_kernel_plan *kernel = nc_kernel_plan_of(plan);
    *NC_MEMBER(plan->arena, kernel->receipts, event->serial, 0) = sent->serial;
    if (sent->flags & NC_IS_SENT)
        return;
    /* It has no slice to go with, so only a piece that keeps everything is sure to have it. */
    bool is_kept = !plan->query->selection;
    note_sender(plan, *sent,
                is_kept ? nc_pieces_over(plan->window, (nc_span){sent->time, sent->time})
                        : no_pieces,
                is_kept);
}

void nc_plan_kernel_slice(nc_plan *plan, const nc_slice *slice, nc_pieces pieces,
                          bool is_selected) {
    if (NC_UNLIKELY(slice->begin.flags & NC_IS_ALLOCATION))
        nc_note_freed_buffer(plan, slice);
    if (NC_UNLIKELY(slice->end.flags & NC_IS_ALLOCATION) && slice->depth > 0 && is_selected)
        nc_note_inner_slice(plan, slice);
    if (NC_LIKELY(!((slice->begin.flags | slice->end.flags) & (NC_IS_SENT | NC_IS_RECEIVED))))
        return;
    if (slice->begin.flags & NC_IS_SENT) {
        bool still_sends = !(plan->query->selection && nc_is_cut_to_nothing(slice));
        note_sender(plan, slice->begin, still_sends ? pieces : no_pieces,
                    is_selected && still_sends);
    }
    if (slice->end.flags & NC_IS_SENT)
        note_sender(plan, slice->end, pieces, is_selected);
    if (slice->begin.flags & NC_IS_RECEIVED)
        note_receiver(plan, slice, pieces, is_selected, false);
    if (slice->end.flags & NC_IS_RECEIVED)
        note_receiver(plan, slice, pieces, is_selected, true);
}
