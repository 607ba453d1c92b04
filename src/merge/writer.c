#include "merge/writer.h"

#include "merge/links.h"
#include "rewrite/rewriter.h"

/* A machine that an input has besides its host. */
typedef struct {
    uint32_t own_id, id;
    bool is_linked;
} guest;

typedef struct nc_guests {
    NC_TABLE(guest) all;
} guests;

void nc_merge_writer_init(nc_merge_writer *self, const nc_merge_plan *plan, nc_arena *arena,
                          const normclock_options *options) {
    self->plan = plan;
    self->relabeller.arena = arena;
    nc_output_init(&self->output, arena, nc_packet_room(options), options);
}

static const nc_group *group_of(const nc_merge_writer *self) {
    return &self->plan->groups.at[self->member->group];
}

static nc_buffer *begin_output(nc_merge_writer *self) {
    nc_buffer *out = nc_output_begin(&self->output);
    if (self->has_begun || self->turn > 0)
        return out;
    self->has_begun = true;
    if (self->member->group == NC_HOST)
        nc_put_host_links(self->plan, out);
    else
        nc_put_machine_links(self->plan, self->member, self->member->group, out);
    nc_output_commit(&self->output);
    return out;
}

static uint32_t machine_of_guest(nc_merge_writer *self, const nc_packet *packet, nc_buffer *out) {
    guest *known = NC_ENTRY(self->stage->clocks, self->guests->all, packet->machine, 0);
    if (known->id == 0)
        *known =
            (guest){.own_id = packet->machine, .id = self->plan->groups.count + self->machines++};
    /* The filter has given a sync to every machine that is tied to the host, and to no other. */
    if (packet->has & NC_HAS(NC_REMOTE_SYNC) && self->relabeller.drops_sync_hosts &&
        !known->is_linked) {
        known->is_linked = true;
        nc_put_guest_links(self->plan, self->member, known->id, out);
    }
    return known->id;
}

static uint32_t machine_of(nc_merge_writer *self, const nc_field *frame, nc_buffer *out) {
    const nc_facts *facts = &self->member->facts;
    nc_packet packet;
    bool is_guest = self->has_machine_ids && nc_is_message(frame, Trace_packet_tag) &&
                    nc_scan_packet(nc_contents(frame), &packet) && packet.machine != 0 &&
                    packet.machine != facts->host_id;
    return is_guest ? machine_of_guest(self, &packet, out) : self->member->group;
}

static void relabel(nc_merge_writer *self, nc_bytes frames, nc_buffer *out) {
    NC_EACH_FIELD (frame, frames) {
        nc_put_relabelled(&self->relabeller, &frame, machine_of(self, &frame, out), out);
        nc_output_commit(&self->output);
    }
}

static bool keeps_its_ids(const nc_merge_writer *self) {
    return self->turn == 0 && !self->has_machine_ids && !self->relabeller.drops_ranges &&
           !self->relabeller.legacy_label;
}

static bool take_frames(void *context, unsigned piece, const void *data, size_t size) {
    (void)piece;
    nc_merge_writer *self = context;
    nc_bytes frames = {data, size};
    nc_buffer *out = begin_output(self);
    if (self->run) {
        nc_put_run_relabelled(&self->relabeller, self->run, frames, self->member->group, out);
        nc_output_commit(&self->output);
    } else if (!keeps_its_ids(self)) {
        relabel(self, frames, out);
    } else if (self->member->group != NC_HOST) {
        nc_put_on_machine(&self->relabeller, frames, self->member->group, &self->output);
    } else {
        nc_output_borrow(&self->output, frames);
        nc_output_settle(&self->output);
    }
    return true;
}

/* Whether the packet would make the trace processor drop another input's events. */
static bool harms_others(const nc_merge_writer *self, const nc_packet *packet) {
    const nc_group *group = group_of(self);
    if (!(packet->has & NC_HAS(NC_SERVICE_EVENT)))
        return false;
    nc_message event;
    nc_decode(&event, packet->part[NC_SERVICE_EVENT]);
    /* The first says that all earlier events have come. Ftrace from before the others is dropped,
     * and the last of a machine counts. */
    if (nc_has_number(&event, ServiceEvent_read_tracing_buffers_completed_tag))
        return self->plan->order.count > 1;
    return (nc_has_number(&event, ServiceEvent_tracing_started_tag) ||
            nc_has_number(&event, ServiceEvent_all_data_sources_started_tag)) &&
           group->has_ftrace && (self->has_ftrace_started || !self->member->facts.has_ftrace);
}

/* The trace processor rejects a snapshot that is older than the last of the same clocks. Another
 * input has then covered that time already. */
static bool steps_back(nc_merge_writer *self, nc_bytes bytes) {
    nc_snapshot *snapshot = &self->snapshot;
    nc_decode_snapshot(self->stage->faults, bytes, snapshot);
    const nc_reading *leader = NULL;
    uint64_t clocks = 0;
    for (const nc_reading *each = snapshot->readings; each < snapshot->readings + snapshot->count;
         each++) {
        if (nc_is_sequence_clock(each->clock.id))
            return false;
        clocks += nc_mix(1, each->clock.id);
        if (!leader || each->clock.id == self->member->clock ||
            (leader->clock.id != self->member->clock && each->clock.id < leader->clock.id))
            leader = each;
    }
    if (!leader)
        return false;
    nc_arena *arena = self->relabeller.arena;
    uint32_t index = nc_map_intern(arena, &self->series, clocks, 0, self->latest_snapshots.count);
    nc_latest_snapshot *last = NC_SLOT(arena, self->latest_snapshots, index);
    if (last->writer && last->writer != self->member && leader->value < last->reading)
        return true;
    *last = (nc_latest_snapshot){leader->value, self->member};
    return false;
}

static void take_entry(nc_consumer *consumer, const nc_entry *entry) {
    nc_merge_writer *self = (nc_merge_writer *)consumer;
    const nc_packet *packet = &entry->frame.packet;
    self->has_machine_ids |= packet->machine != 0;
    if (harms_others(self, packet))
        return;
    bool is_stale = packet->has & NC_HAS(NC_SNAPSHOT) && group_of(self)->size > 1 &&
                    entry->machine == NC_HOST && !nc_is_invalid(entry->addition) &&
                    steps_back(self, packet->part[NC_SNAPSHOT]);
    /* The filter labels these on any machine but the host, which is what it takes this one for. */
    bool needs_label = packet->has & NC_HAS(NC_CHROME_LEGACY) && self->member->group != NC_HOST;
    if (!is_stale && !needs_label) {
        self->filter->entry(self->filter, entry);
        return;
    }
    nc_output_flush(self->stage->output);
    self->relabeller.drops_snapshots = is_stale;
    self->relabeller.legacy_label = needs_label ? self->member->clock : 0;
    self->filter->entry(self->filter, entry);
    nc_output_flush(self->stage->output);
    self->relabeller.drops_snapshots = false;
    self->relabeller.legacy_label = 0;
}

static void take_run(nc_consumer *consumer, const nc_run *run) {
    nc_merge_writer *self = (nc_merge_writer *)consumer;
    if (!self->relabeller.salt || self->has_machine_ids) {
        self->filter->run(self->filter, run);
        return;
    }
    nc_output_flush(self->stage->output);
    self->run = run;
    self->filter->run(self->filter, run);
    nc_output_flush(self->stage->output);
    self->run = NULL;
}

static void take_other(nc_consumer *consumer, const nc_frame *frame) {
    nc_consumer *filter = ((nc_merge_writer *)consumer)->filter;
    filter->other(filter, frame);
}

static void begin(nc_consumer *consumer) {
    nc_merge_writer *self = (nc_merge_writer *)consumer;
    self->guests = NC_NEW(self->stage->clocks, guests);
    if (self->relabeller.salt)
        self->relabeller.layouts =
            nc_zeroed(self->stage->clocks, NC_LAYOUTS * sizeof(nc_id_layout));
    self->filter->begin(self->filter);
}

static const char *base_name(const nc_member *member) {
    const char *slash = strrchr(member->input->name, '/');
    return slash ? slash + 1 : member->input->name;
}

/* Folders may be private, so the merge has only as many as tell its inputs apart. */
static const char *short_name(const nc_merge_plan *plan, const nc_member *member) {
    const char *name = member->input->name, *base = base_name(member), *start = base;
    NC_EACH_TRACE (other, plan) {
        if (strcmp(base_name(other), base) != 0 || strcmp(other->input->name, name) == 0)
            continue;
        const char *at = base, *other_at = base_name(other);
        while (at > name && other_at > other->input->name && at[-1] == other_at[-1])
            at--, other_at--;
        at -= at > name;
        while (at > name && at[-1] != '/')
            at--;
        start = NC_MIN(start, at);
    }
    return start;
}

/* Names come last, so that they outweigh any that the input has. */
static void put_names(nc_merge_writer *self, nc_buffer *out) {
    const nc_member *founder = group_of(self)->founder;
    const char *name = nc_given_name(founder, founder->facts.host_id);
    if (self->turn + 1 == group_of(self)->size)
        nc_put_machine_name(founder->group, name ? name : short_name(self->plan, founder), out);
    NC_EACH (each, self->guests->all) {
        if ((name = nc_given_name(self->member, each->own_id)))
            nc_put_machine_name(each->id, name, out);
        nc_output_commit(&self->output);
    }
    nc_output_commit(&self->output);
}

static void end(nc_consumer *consumer) {
    nc_merge_writer *self = (nc_merge_writer *)consumer;
    nc_timeline *timeline = self->stage->timeline;
    nc_output_flush(self->stage->output);
    put_names(self, begin_output(self));
    nc_output_flush(&self->output);
    if (self->turn == 0 && group_of(self)->size > 1)
        for (uint32_t i = 0; i < nc_timeline_summary(timeline).sequences; i++)
            nc_reserve_sequence(&self->relabeller, nc_id_of_sequence(timeline, i));
    self->has_ftrace_started |= self->member->facts.has_ftrace;
    self->turn++;
}

static void begin_machine(nc_merge_writer *self) {
    self->turn = self->latest_snapshots.count = self->relabeller.last_spare_sequence = 0;
    self->has_ftrace_started = false;
    nc_map_free(self->relabeller.arena, &self->relabeller.used_sequences);
    nc_map_free(self->relabeller.arena, &self->series);
}

nc_consumer *nc_write_member(nc_merge_writer *self, const nc_member *member, nc_stage *stage) {
    if (self->member && self->member->group != member->group)
        begin_machine(self);
    self->consumer = (nc_consumer){
        .begin = begin, .run = take_run, .entry = take_entry, .other = take_other, .end = end};
    self->member = member;
    self->stage = stage;
    self->filter = nc_filter_new(stage);
    self->has_begun = self->has_machine_ids = false;
    self->output.buffer.faults = stage->faults;
    stage->output->write = take_frames;
    stage->output->context = self;

    nc_relabeller *relabeller = &self->relabeller;
    nc_map_free(relabeller->arena, &relabeller->sequences);
    relabeller->drops_ranges = member->facts.has_range && group_of(self)->size > 1;
    relabeller->salt = nc_salt_of(self->turn);
    relabeller->drops_sync_hosts = member->group != NC_HOST || member->clock != self->plan->clock;
    return &self->consumer;
}
