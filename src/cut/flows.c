/* Keeps the arrows between the slices of a piece, and makes no others.
 *
 * A reader links each step of a flow to the latest with its id. Where a piece lacks that one, the
 * step must start the flow afresh, with a new id if the piece has used the old one. */
#include "cut/plan.h"

typedef struct {
    int64_t key;
    uint32_t size;
    bool is_an_item; /* And not a part of its slice's begin or end. */
    nc_pieces pieces;
    nc_flow_step step; /* Its origin is left off if no piece has anything to do with it. */
} record;

/* A flow, as one piece's reader has it. */
typedef struct {
    uint64_t first_step; /* Of the flow that the rest is about. */
    uint64_t holder;     /* The step that the next links to; 0 for none. */
    uint64_t id;
    bool is_written_id_taken;
} reading;

void nc_note_flows(nc_plan *plan, const nc_slice *slice, nc_pieces pieces) {
    NC_EACH (step, slice->flows) {
        uint64_t serial = step->origin.serial;
        record noted = {(int64_t)step->origin.order, 0,
                        serial != slice->begin.serial && serial != slice->end.serial, pieces,
                        *step};
        bool is_aside = pieces.last < pieces.first && !noted.is_an_item;
        nc_sorter_put(&plan->flows, &noted, is_aside ? offsetof(record, step.origin) : sizeof noted,
                      NC_NO_BYTES);
    }
}

/* Steps are numbered across all flows. */
typedef struct {
    uint64_t number, previous;
    bool is_refused;
} link;

static void edit(nc_plan *plan, const record *noted, unsigned piece, nc_edit_kind kind,
                 uint64_t id) {
    nc_plan_edit(plan, noted->step.origin.serial, piece,
                 (nc_edit){kind, noted->step.mark.written, id, NC_NO_BYTES});
}

/* False if the step's item is better left out. */
static bool plan_step(nc_plan *plan, const record *noted, link step, unsigned piece,
                      reading *flow) {
    const uint64_t role = noted->step.mark.role, written = noted->step.mark.written;
    const uint64_t fresh = nc_key(noted->step.mark.id, step.number);
    bool only_arrives = role == NC_FLOW_IN || role == NC_FLOW_END;
    if (step.previous && step.previous == flow->holder) {
        if (flow->id != written)
            edit(plan, noted, piece, NC_RENAME_FLOW, flow->id);
        flow->holder = role == NC_FLOW_IN ? flow->holder : role == NC_FLOW_END ? 0 : step.number;
        flow->is_written_id_taken &= role != NC_FLOW_END || flow->id != written;
    } else if (step.is_refused || only_arrives) {
        if (noted->is_an_item)
            return false;
        if (role != NC_FLOW_END || flow->is_written_id_taken)
            edit(plan, noted, piece, NC_START_FLOW, fresh);
    } else {
        flow->id = flow->is_written_id_taken ? fresh : written;
        if (role == NC_FLOW_STEP || flow->id != written)
            edit(plan, noted, piece, NC_START_FLOW, flow->id);
        flow->holder = step.number;
        flow->is_written_id_taken = true;
    }
    return true;
}

static void plan_record(nc_plan *plan, const record *noted, link step, uint64_t first_step,
                        reading *readings) {
    const nc_origin *origin = &noted->step.origin;
    int home = nc_piece_at(plan->window, origin->time);
    bool stays_home = false;
    for (int piece = noted->pieces.first; piece <= noted->pieces.last; piece++) {
        if (readings[piece].first_step != first_step)
            readings[piece] = (reading){.first_step = first_step};
        if (!plan_step(plan, noted, step, (unsigned)piece, &readings[piece]))
            continue;
        stays_home |= piece == home;
        if (noted->is_an_item && piece != home)
            nc_carry(plan, *origin, (unsigned)piece, NC_NEAR_THE_EDGE);
    }
    if (noted->is_an_item && !stays_home && nc_is_piece(plan->window, home))
        nc_leave_out(plan, origin->serial, (unsigned)home);
}

/* What the whole trace's reader does with a step. */
static link follow(uint64_t *holder, uint64_t role, uint64_t number) {
    if (role == NC_FLOW_OUT ? *holder != 0 : *holder == 0 && role != NC_FLOW_JOIN)
        return (link){number, 0, true};
    link step = {number, *holder, false};
    *holder = role == NC_FLOW_IN ? *holder : role == NC_FLOW_END ? 0 : number;
    return step;
}

void nc_plan_flows(nc_plan *plan) {
    nc_sorter by_id;
    nc_sorter_init(&by_id, plan->arena, plan->flows.spill);
    nc_sorter_rewind(&plan->flows);
    for (const record *noted; (noted = nc_sorter_next(&plan->flows));) {
        const int64_t id = (int64_t)noted->step.mark.id;
        record *again = nc_sorter_add(&by_id, id, noted->size);
        memcpy(again, noted, noted->size);
        again->key = id;
    }
    nc_sorter_clear(&plan->flows);

    reading *readings = nc_zeroed(plan->arena, plan->window->pieces * sizeof *readings);
    uint64_t number = 0, first_step = 0, holder = 0, id = 0;
    nc_sorter_rewind(&by_id);
    for (const record *noted; (noted = nc_sorter_next(&by_id));) {
        if (++number == 1 || noted->step.mark.id != id) {
            id = noted->step.mark.id;
            first_step = number;
            holder = 0;
        }
        link step = follow(&holder, noted->step.mark.role, number);
        if (noted->size == nc_record_size(sizeof *noted))
            plan_record(plan, noted, step, first_step, readings);
    }
    nc_sorter_clear(&by_id);
}
