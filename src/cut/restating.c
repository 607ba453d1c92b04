#include "cut/restating.h"

#include "kernel.pb.h"

/* NC_NONE if the track is not the SDK's. A sandboxed thread has no id that an event could give. */
static uint32_t descriptor_of(const nc_plan *plan, uint32_t index) {
    const nc_track_state *track = &plan->model.tracks.at[index];
    const nc_address *address = nc_address_at(plan->query->catalog, track->address);
    if (!track->is_threads_own)
        return address->kind == NC_OF_DESCRIPTOR ? address->base : NC_NONE;
    const nc_task *thread = &plan->model.final->threads.at[track->thread].task;
    return thread->id > UINT32_MAX ? thread->descriptor : NC_NONE;
}

bool nc_takes_track_events(const nc_plan *plan, uint32_t track) {
    return plan->model.tracks.at[track].is_threads_own || descriptor_of(plan, track) != NC_NONE;
}

bool nc_can_name_owner(nc_owner owner) {
    return !owner.thread || (owner.process && owner.process->id != 0 && owner.thread->id != 0);
}

static nc_nest open_track_event(nc_plan *plan, const nc_edge *edge, nc_bytes name) {
    nc_buffer *out = nc_buffer_emptied(&plan->scratch);
    nc_nest event = nc_open(out, TracePacket_track_event_tag, 0);
    if (edge->category)
        nc_put_bytes(out, TrackEvent_categories_tag,
                     nc_text_of(plan->query->catalog, edge->category));
    if (name.data)
        nc_put_bytes(out, TrackEvent_name_tag, name);
    return event;
}

static void add_track_event(nc_plan *plan, const nc_edge *edge, nc_nest event, unsigned piece) {
    nc_close(&plan->scratch, event);
    nc_add_packet(plan, edge->origin, piece, NC_NEAR_THE_EDGE, nc_buffer_bytes(&plan->scratch));
}

void nc_restate_on(nc_plan *plan, uint64_t uuid, const nc_edge *edge, nc_bytes name,
                   unsigned piece) {
    nc_nest event = open_track_event(plan, edge, name);
    nc_put_number(&plan->scratch, TrackEvent_type_tag, edge->phase);
    nc_put_number(&plan->scratch, TrackEvent_track_uuid_tag, uuid);
    add_track_event(plan, edge, event, piece);
}

static void add_legacy_event(nc_plan *plan, nc_owner owner, const nc_edge *edge, nc_bytes name,
                             unsigned piece) {
    static const uint8_t letters[] = {[NC_BEGINS] = 'B', [NC_ENDS] = 'E', [NC_IS_INSTANT] = 'I'};
    nc_buffer *out = &plan->scratch;
    nc_nest event = open_track_event(plan, edge, name);
    nc_nest legacy = nc_open(out, TrackEvent_legacy_event_tag, 0);
    nc_put_number(out, LegacyEvent_phase_tag, letters[edge->phase]);
    nc_put_number(out, LegacyEvent_pid_override_tag, (uint64_t)owner.process->id);
    nc_put_number(out, LegacyEvent_tid_override_tag, (uint64_t)owner.thread->id);
    nc_close(out, legacy);
    add_track_event(plan, edge, event, piece);
}

static void insert_event(nc_plan *plan, const nc_edge *edge, nc_event_nest nest, unsigned piece) {
    nc_close_ftrace_event(&plan->scratch, nest);
    nc_plan_edit(plan, edge->origin.serial, piece,
                 (nc_edit){.kind = NC_INSERT, .bytes = nc_buffer_bytes(&plan->scratch)});
    nc_carry(plan, edge->origin, piece, NC_NEAR_THE_EDGE);
}

/* This has no category, but needs no process. Its types are numbered as a track event's are. */
static void insert_probe(nc_plan *plan, nc_owner owner, const nc_edge *edge, nc_bytes name,
                         unsigned piece) {
    nc_buffer *out = nc_buffer_emptied(&plan->scratch);
    nc_event_nest nest = nc_open_ftrace_event(out, owner.thread->id, FtraceEvent_kprobe_event_tag);
    if (name.data)
        nc_put_bytes(out, KprobeEvent_name_tag, name);
    nc_put_number(out, KprobeEvent_type_tag, edge->phase);
    insert_event(plan, edge, nest, piece);
}

/* Only a line, however empty, both ends a write and tells the reader that it is over. */
static void insert_line(nc_plan *plan, nc_owner owner, const nc_edge *edge, unsigned piece) {
    nc_buffer *out = nc_buffer_emptied(&plan->scratch);
    insert_event(plan, edge, nc_open_ftrace_event(out, owner.thread->id, FtraceEvent_print_tag),
                 piece);
}

void nc_restate_edge(nc_plan *plan, const nc_edge *edge, nc_bytes name, unsigned piece) {
    uint32_t descriptor = descriptor_of(plan, edge->track);
    if (descriptor != NC_NONE) {
        nc_restate_on(plan, plan->query->catalog->descriptors.at[descriptor].uuid, edge, name,
                      piece);
        return;
    }
    nc_owner owner =
        nc_owner_of_thread(plan->model.final, plan->model.tracks.at[edge->track].thread);
    /* Added packets come before an item's insertions, and a line's own slice must come after. */
    bool follows_line =
        !edge->category && edge->phase == NC_BEGINS && edge->origin.flags & NC_SHARES_ITEM;
    if (nc_is_idle_alone(edge->origin))
        insert_line(plan, owner, edge, piece);
    else if (nc_can_name_owner(owner) && !follows_line)
        add_legacy_event(plan, owner, edge, name, piece);
    else
        insert_probe(plan, owner, edge, name, piece);
}

void nc_remove_item(nc_plan *plan, nc_origin origin, unsigned piece) {
    if (origin.flags & NC_FROM_FTRACE)
        nc_plan_edit(plan, origin.serial, piece, (nc_edit){.kind = NC_REPLACE});
    else
        nc_leave_out(plan, origin.serial, piece);
}

nc_event_nest nc_open_ftrace_event(nc_buffer *out, int64_t tid, uint32_t field) {
    nc_nest outer = nc_open(out, FtraceBundle_event_tag, 0);
    nc_put_number(out, FtraceEvent_pid_tag, (uint32_t)tid);
    return (nc_event_nest){outer, nc_open(out, field, 0)};
}

void nc_close_ftrace_event(nc_buffer *out, nc_event_nest nest) {
    nc_close(out, nest.inner);
    nc_close(out, nest.outer);
}

void nc_replace_item(nc_plan *plan, nc_origin origin, unsigned piece) {
    nc_plan_edit(plan, origin.serial, piece,
                 (nc_edit){.kind = NC_REPLACE, .bytes = nc_buffer_bytes(&plan->scratch)});
}
