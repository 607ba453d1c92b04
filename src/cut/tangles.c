/* Finds the slices whose own events would not give them once others have gone.
 *
 * On a track that takes track events, only the edge that is at fault is restated. A slice on any
 * other is set aside. */
#include "cut/restating.h"
#include "model/writes.h"

/* An edge whose item may serve other slices too. The slice's name follows it, if it has one. */
typedef struct {
    int64_t serial;
    uint32_t size;
    bool is_selected, has_name;
    nc_pieces pieces;
    nc_edge edge;
    nc_origin begin; /* The slice's. */
    uint64_t name_size;
} record;

static bool is_tangled(nc_origin origin) {
    return origin.flags & NC_IS_TANGLED;
}

/* A reader then pops the wrong slice, at whichever event happens to come next. */
static bool outlasts_an_ancestor(const nc_slice *slice) {
    for (const nc_slice *above = slice; slice->end.order == 0 && (above = nc_parent_of(above));)
        if (nc_end_of_slice(above) < nc_end_of_slice(slice) && slice->duration > 0)
            return true;
    return false;
}

static bool must_go_aside(const nc_plan *plan, const nc_slice *slice) {
    if (nc_takes_track_events(plan, slice->track))
        return slice->begin.source == plan->track_events &&
               (is_tangled(slice->begin) || outlasts_an_ancestor(slice));
    return is_tangled(slice->begin) || nc_is_borrowed(slice->end) ||
           nc_is_of_broken_chain(plan->query->selection, &plan->model, slice);
}

static void note_edge(nc_plan *plan, const nc_slice *slice, record noted, nc_origin origin,
                      nc_phase phase) {
    nc_bytes name = nc_name_of_slice(&plan->model, slice);
    noted.serial = (int64_t)origin.serial;
    noted.edge = (nc_edge){origin, slice->track, slice->category, phase};
    noted.begin = slice->begin;
    noted.has_name = name.data != NULL;
    noted.name_size = name.size;
    nc_sorter_put(&plan->shared_edges, &noted, sizeof noted, name.data ? name : NC_NO_BYTES);
}

/* Each step of binder's lock counts only after the one before. */
static nc_origin with_lock_tangled(const nc_plan *plan, nc_origin origin) {
    if (origin.serial &&
        (origin.source == plan->locks_taken || origin.source == plan->locks_released))
        origin.flags |= NC_IS_TANGLED;
    return origin;
}

/* A reader notes that a thread is writing, and forgets it only at the write's own end. A begin that
 * is restated leaves no such note, and so its own end has no effect. */
static void tangle_write(nc_origin *begin, nc_origin *end) {
    if (end->order && !(end->flags & NC_ENDS_WRITE))
        begin->flags |= NC_IS_TANGLED;
    else if (end->order && is_tangled(*begin))
        end->flags = NC_FROM_FTRACE | NC_IS_BORROWED;
}

static void note_edges(nc_plan *plan, const nc_slice *slice, record noted) {
    const unsigned doubtful = NC_IS_TANGLED | NC_SHARES_ITEM;
    nc_origin begin = with_lock_tangled(plan, slice->begin),
              end = with_lock_tangled(plan, slice->end);
    if (slice->name == plan->write_call && slice->name && begin.flags & NC_FROM_FTRACE)
        tangle_write(&begin, &end);
    bool is_instant = slice->duration == 0 && (end.order == 0 || nc_is_borrowed(end));
    if (nc_is_borrowed(end) && is_instant) {
        begin.flags |= NC_IS_TANGLED;
        end.flags = 0;
    }
    /* A parent that is written with its duration has no item at its end. */
    if (nc_is_borrowed(end) && !end.serial)
        end = (nc_origin){nc_end_of_slice(slice), begin.serial, plan->model.now.order,
                          NC_IS_BORROWED,         NC_NONE,      begin.thread};
    if (begin.flags & doubtful && begin.serial)
        note_edge(plan, slice, noted, begin, is_instant ? NC_IS_INSTANT : NC_BEGINS);
    if (end.flags & (doubtful | NC_IS_BORROWED) && end.serial)
        note_edge(plan, slice, noted, end, NC_ENDS);
}

/* Its item would mean more at a piece's start than it has come to mean by then. */
static void restate_carried_begin(nc_plan *plan, const nc_slice *slice, nc_pieces pieces) {
    nc_edge begin = {slice->begin, slice->track, slice->category, NC_BEGINS};
    int home = nc_piece_at(plan->window, slice->begin.time);
    for (int piece = NC_MAX(pieces.first, home + 1); piece <= pieces.last; piece++) {
        nc_restate_edge(plan, &begin, nc_name_of_slice(&plan->model, slice), (unsigned)piece);
        nc_remove_item(plan, slice->begin, (unsigned)piece);
    }
}

bool nc_untangle_slice(nc_plan *plan, const nc_slice *slice, bool is_selected, nc_pieces pieces) {
    /* A cut that keeps everything leaves each slice on its track, and its window as it is. */
    if (!plan->query->selection) {
        if (slice->begin.flags & NC_FROM_FTRACE && nc_takes_track_events(plan, slice->track))
            restate_carried_begin(plan, slice, pieces);
        return false;
    }
    if (!is_selected || !must_go_aside(plan, slice)) {
        note_edges(plan, slice, (record){.is_selected = is_selected, .pieces = pieces});
        return false;
    }
    bool has_owner = nc_can_name_owner(nc_owner_of(&plan->model, slice->track));
    if (has_owner)
        nc_set_slice_aside(plan, slice, pieces);
    else if (pieces.first <= pieces.last)
        nc_note(plan->arena->faults, NORMCLOCK_INEXACT_CUT,
                "a slice that only its parent ends, on a thread whose process is not known");
    return has_owner;
}

static bool spoils_item(const record *noted) {
    nc_origin origin = noted->edge.origin;
    if (nc_is_borrowed(origin))
        return false;
    return noted->is_selected ? is_tangled(origin) : !nc_is_idle_alone(origin);
}

static void restate(nc_plan *plan, const record *noted) {
    const nc_edge *edge = &noted->edge;
    nc_bytes name = {(const uint8_t *)(noted + 1), (size_t)noted->name_size};
    name = noted->has_name ? name : NC_ABSENT;
    if (nc_takes_track_events(plan, edge->track)) {
        for (int piece = noted->pieces.first; piece <= noted->pieces.last; piece++)
            nc_restate_edge(plan, edge, name, (unsigned)piece);
        return;
    }
    /* On other tracks, an item is spoilt only for ends and instants. */
    nc_slice slice = {.begin = noted->begin,
                      .end = edge->origin,
                      .duration = edge->origin.time - noted->begin.time,
                      .track = edge->track,
                      .name = nc_string_of(plan->query->catalog, name),
                      .category = edge->category};
    nc_set_slice_aside(plan, &slice, noted->pieces);
    for (int piece = noted->pieces.first; piece <= noted->pieces.last; piece++)
        nc_remove_item(plan, slice.begin, (unsigned)piece);
}

/* An item that would also do for a slice what it must not goes, and its other edges are restated.
 */
static void plan_item(nc_plan *plan, nc_bytes records) {
    const record *spoiler = NULL, *noted;
    for (const uint8_t *at = records.data; at < nc_end(records); at += noted->size)
        if (spoils_item(noted = (const void *)at))
            spoiler = noted;
    for (const uint8_t *at = records.data; at < nc_end(records); at += noted->size) {
        noted = (const void *)at;
        if (noted->is_selected && (spoiler || nc_is_borrowed(noted->edge.origin)))
            restate(plan, noted);
        for (int piece = noted->pieces.first; spoiler && piece <= noted->pieces.last; piece++)
            nc_remove_item(plan, spoiler->edge.origin, (unsigned)piece);
    }
}

void nc_plan_shared_items(nc_plan *plan) {
    nc_blob records = {0};
    int64_t serial = 0;
    nc_sorter_rewind(&plan->shared_edges);
    for (const record *noted; (noted = nc_sorter_next(&plan->shared_edges));) {
        if (noted->serial != serial) {
            plan_item(plan, nc_blob_bytes(&records));
            records.count = 0;
            serial = noted->serial;
        }
        nc_blob_append(plan->arena, &records, (nc_bytes){(const uint8_t *)noted, noted->size});
    }
    plan_item(plan, nc_blob_bytes(&records));
    NC_FREE(plan->arena, records);
    nc_sorter_clear(&plan->shared_edges);
}
