/* Tracks of our own, for slices that cannot stay on theirs. The trace processor shows those that
 * have one name and one owner together. */
#include "cut/restating.h"

/* Slices on one uuid never touch, so the order of the stream is of no account. */
typedef struct {
    uint64_t uuid;
    int64_t busy_until;
    bool is_described;
    unsigned described_in; /* The latest piece that has its descriptor. */
} lane;

/* Where each slice begins as another ends, they take turns. */
typedef struct {
    lane lanes[2];
} side_track;

struct nc_side_tracks {
    NC_TABLE(side_track) all; /* By the track that they stand beside. */
    uint64_t count;
};

enum { FOR_LANE = 1, FOR_PROCESS, FOR_THREAD };

static uint64_t unused_uuid(const nc_plan *plan, uint32_t machine, uint64_t use, uint64_t number) {
    uint64_t uuid = nc_key(use, number);
    while (!uuid || NC_LOOK_UP(plan->query->catalog->descriptors, uuid, machine))
        uuid++;
    return uuid;
}

static lane *take_lane(nc_plan *plan, const nc_slice *slice) {
    if (!plan->side_tracks)
        plan->side_tracks = NC_NEW(plan->arena, struct nc_side_tracks);
    lane *lanes = NC_ENTRY(plan->arena, plan->side_tracks->all, slice->track, 0)->lanes;
    lane *taken = &lanes[lanes[1].busy_until < lanes[0].busy_until];
    if (!taken->uuid || taken->busy_until >= slice->begin.time)
        *taken = (lane){.uuid = unused_uuid(plan, plan->model.tracks.at[slice->track].machine,
                                            FOR_LANE, plan->side_tracks->count++)};
    taken->busy_until = nc_end_of_slice(slice);
    return taken;
}

static nc_nest open_descriptor(nc_plan *plan, uint64_t uuid) {
    nc_nest nest = nc_open(nc_buffer_emptied(&plan->scratch), TracePacket_track_descriptor_tag, 0);
    nc_put_number(&plan->scratch, TrackDescriptor_uuid_tag, uuid);
    return nest;
}

static void add_descriptor(nc_plan *plan, nc_nest nest, nc_origin origin, unsigned piece) {
    nc_close(&plan->scratch, nest);
    nc_add_packet(plan, origin, piece, NC_NEAR_THE_EDGE, nc_buffer_bytes(&plan->scratch));
}

/* Returns its uuid, or 0 for nobody. A second descriptor would make a second thread or process. */
static uint64_t describe_owner(nc_plan *plan, uint32_t track, nc_origin origin, unsigned piece) {
    const nc_track_state *own = &plan->model.tracks.at[track];
    nc_owner owner = nc_owner_of(&plan->model, track);
    const nc_task *task = owner.thread ? owner.thread : owner.process;
    if (!task)
        return 0;
    if (task->descriptor != NC_NONE)
        return plan->query->catalog->descriptors.at[task->descriptor].uuid;
    if (!owner.process)
        return 0;
    uint64_t uuid = owner.thread ? unused_uuid(plan, own->machine, FOR_THREAD, own->thread)
                                 : unused_uuid(plan, own->machine, FOR_PROCESS, own->process);
    nc_buffer *out = &plan->scratch;
    nc_nest descriptor = open_descriptor(plan, uuid);
    nc_nest ids =
        nc_open(out, owner.thread ? TrackDescriptor_thread_tag : TrackDescriptor_process_tag, 0);
    if (owner.thread) {
        nc_put_number(out, ThreadDescriptor_pid_tag, (uint64_t)owner.process->id);
        nc_put_number(out, ThreadDescriptor_tid_tag, (uint64_t)owner.thread->id);
    } else {
        nc_put_number(out, ProcessDescriptor_pid_tag, (uint64_t)owner.process->id);
    }
    nc_close(out, ids);
    add_descriptor(plan, descriptor, origin, piece);
    return uuid;
}

static void describe(nc_plan *plan, uint64_t uuid, const nc_edge *begin, unsigned piece) {
    uint64_t parent = describe_owner(plan, begin->track, begin->origin, piece);
    nc_bytes name = nc_text_of(plan->query->catalog, plan->model.tracks.at[begin->track].name);
    nc_nest descriptor = open_descriptor(plan, uuid);
    nc_put_bytes(&plan->scratch, TrackDescriptor_name_tag, name.data ? name : NC_NO_BYTES);
    if (parent)
        nc_put_number(&plan->scratch, TrackDescriptor_parent_uuid_tag, parent);
    add_descriptor(plan, descriptor, begin->origin, piece);
}

static void remove_at_home(nc_plan *plan, nc_origin origin) {
    int home = nc_piece_at(plan->window, origin.time);
    if (origin.serial && nc_is_piece(plan->window, home))
        nc_remove_item(plan, origin, (unsigned)home);
}

/* A track event only changes its track, and so keeps its arguments and flows. */
static void move_edge(nc_plan *plan, uint64_t uuid, const nc_edge *edge, nc_bytes name,
                      unsigned piece) {
    if (edge->origin.source != plan->track_events) {
        nc_restate_on(plan, uuid, edge, name, piece);
        return;
    }
    nc_carry(plan, edge->origin, piece, NC_NEAR_THE_EDGE);
    nc_plan_edit(plan, edge->origin.serial, piece,
                 (nc_edit){NC_CHANGE_TRACK, edge->phase, uuid, NC_NO_BYTES});
}

/* An edge that has no item of its own goes wherever the slice's other one is. */
static nc_edge edge_at(const nc_plan *plan, const nc_slice *slice, nc_origin own, int64_t time,
                       nc_phase phase) {
    nc_origin origin = own;
    if (!own.serial || own.time != time)
        origin = (nc_origin){
            .time = time,
            .serial = slice->begin.serial ? slice->begin.serial
                      : slice->end.serial
                          ? slice->end.serial
                          : nc_first_serial(plan, plan->model.tracks.at[slice->track].machine),
            .order = own.order ? own.order : plan->model.now.order,
            .source = NC_NONE,
            .thread = slice->begin.thread};
    origin.flags = 0;
    return (nc_edge){origin, slice->track, phase == NC_ENDS ? NC_NO_STRING : slice->category,
                     phase};
}

void nc_set_slice_aside(nc_plan *plan, const nc_slice *slice, nc_pieces pieces) {
    if (pieces.last < pieces.first)
        return;
    nc_origin own_end = nc_is_borrowed(slice->end) ? (nc_origin){0} : slice->end;
    nc_edge begin = edge_at(plan, slice, slice->begin, slice->begin.time,
                            slice->duration == 0 ? NC_IS_INSTANT : NC_BEGINS);
    nc_edge end = edge_at(plan, slice, own_end, nc_end_of_slice(slice), NC_ENDS);
    if (begin.origin.source != plan->track_events)
        remove_at_home(plan, slice->begin);
    if (end.origin.source != plan->track_events || slice->duration == 0)
        remove_at_home(plan, own_end);
    lane *taken = take_lane(plan, slice);
    for (unsigned piece = (unsigned)pieces.first; piece <= (unsigned)pieces.last; piece++) {
        if (!taken->is_described || taken->described_in != piece)
            describe(plan, taken->uuid, &begin, piece);
        taken->is_described = true;
        taken->described_in = piece;
        move_edge(plan, taken->uuid, &begin, nc_name_of_slice(&plan->model, slice), piece);
        if (slice->duration > 0)
            move_edge(plan, taken->uuid, &end, NC_ABSENT, piece);
    }
}
