#include "cut/survey.h"

#include "packet/payloads.h"

static void begin(nc_consumer *consumer) {
    nc_survey *self = (nc_survey *)consumer;
    nc_cut_plan *plan = self->plan;
    nc_arena *tables = self->stage->tables;
    memset(&self->dictionary, 0, sizeof *self - offsetof(nc_survey, dictionary));
    plan->generations.count = plan->tracks.count = plan->carries.count = plan->groups.count =
        plan->first_bundles.count = 0;
    nc_map_clear(&plan->tracks.keys);
    nc_dictionary_init(&self->dictionary, tables,
                       UINT64_C(1) << InternedData_event_names_tag |
                           UINT64_C(1) << InternedData_event_categories_tag);
    nc_lanes_init(&self->lanes, plan, tables);
    self->levels = (nc_levels){.plan = plan, .arena = tables};
    self->items.arena = tables;
    self->extent = NC_EMPTY_EXTENT;
}

NC_INLINE void need_state(nc_survey *self, uint32_t sequence, int first, int last) {
    nc_generation *generation = &self->plan->generations.at[self->generations.current.at[sequence]];
    generation->pieces = nc_pieces_with(generation->pieces, first, last);
    generation->last_serial = self->serial;
}

NC_INLINE void need_state_at(nc_survey *self, uint32_t sequence, int64_t time) {
    int piece = nc_piece_at(&self->plan->window, time);
    if (nc_is_piece(&self->plan->window, piece))
        need_state(self, sequence, piece, piece);
}

NC_INLINE nc_track_use *use_of(nc_survey *self, uint32_t sequence, uint64_t uuid) {
    nc_cut_plan *plan = self->plan;
    nc_last_track *last = &self->last_tracks.at[sequence];
    if (NC_UNLIKELY(last->uuid != uuid)) {
        nc_track_use *use =
            NC_ENTRY(plan->arena, plan->tracks, uuid, self->dictionary.scopes.at[sequence].machine);
        if (!use->has_events)
            *use = (nc_track_use){.span = NC_EMPTY_SPAN, .has_events = true};
        *last = (nc_last_track){uuid, plan->tracks.latest + 1};
    }
    return &plan->tracks.at[last->use_plus_one - 1];
}

NC_INLINE uint32_t name_hash(nc_survey *self, uint32_t sequence, const nc_track_event *event) {
    const nc_interned *interned = nc_find_event_name(&self->dictionary, sequence, event->name_iid);
    return interned           ? interned->hash | 1
           : event->name.size ? (uint32_t)nc_hash_bytes(0, event->name) | 1
                              : 0;
}

static uint64_t category_hash(nc_survey *self, uint32_t sequence, nc_bytes event) {
    uint64_t hash = 0;
    nc_values iids = nc_values_of(event, TrackEvent_category_iids_tag);
    for (uint64_t iid; nc_next_value(&iids, &iid);) {
        const nc_interned *category =
            nc_find_interned(&self->dictionary, sequence, InternedData_event_categories_tag, iid);
        hash = nc_hash_bytes(hash, category ? category->value : NC_NO_BYTES);
    }
    NC_EACH_FIELD (field, event)
        if (field.number == TrackEvent_categories_tag)
            hash = nc_hash_bytes(hash, nc_contents(&field));
    return hash;
}

/* A slice with no track of its own belongs to a thread, or  to an id in a legacy event. */
static void survey_trackless_slice(nc_survey *self, uint32_t sequence, const nc_track_event *event,
                                   int64_t time) {
    nc_owner owner = nc_event_owner(&self->dictionary, sequence, event);
    uint32_t name = name_hash(self, sequence, event),
             machine = self->dictionary.scopes.at[sequence].machine;
    nc_key_kind kind = NC_KEY_THREAD;
    uint64_t id = (uint64_t)owner.tid;
    bool is_flat = event->phase == 'S' || event->phase == 'F';
    if (event->phase != 0 && event->phase != 'B' && event->phase != 'E') {
        nc_message legacy;
        nc_decode(&legacy, event->legacy);
        bool is_local = nc_has_number(&legacy, LegacyEvent_local_id_tag);
        uint64_t own_id = nc_number_of(&legacy, LegacyEvent_local_id_tag) ^
                          nc_number_of(&legacy, LegacyEvent_global_id_tag) ^
                          nc_number_of(&legacy, LegacyEvent_unscoped_id_tag);
        kind = NC_KEY_LEGACY_ASYNC;
        id = nc_mix(is_flat ? name : category_hash(self, sequence, event->bytes),
                    is_local ? (uint64_t)owner.pid : 0);
        id = nc_hash_bytes(nc_mix(id, own_id), nc_bytes_of(&legacy, LegacyEvent_id_scope_tag));
    }
    nc_add_edge(&self->lanes,
                nc_lane_index(&self->lanes, &self->lateness, id, nc_key_scope(kind, machine),
                              is_flat ? NC_LANE_SET : NC_LANE_STACK, false),
                time, self->serial, name, event->type == NC_SLICE_BEGIN);
}

NC_INLINE void survey_track_event(nc_survey *self, uint32_t sequence, const nc_track_event *event,
                                  int64_t time) {
    bool is_slice = event->type == NC_SLICE_BEGIN || event->type == NC_SLICE_END;
    uint8_t phase = event->phase;
    if (NC_UNLIKELY(!event->uuid || phase)) {
        if (event->uuid)
            use_of(self, sequence, event->uuid)->span = (nc_span){0, INT64_MAX};
        if (phase == 'X')
            return;
        if (!event->uuid || (phase != 'B' && phase != 'E')) {
            if (is_slice)
                survey_trackless_slice(self, sequence, event, time);
            return;
        }
    }
    nc_track_use *use = use_of(self, sequence, event->uuid);
    nc_span_add(&use->span, time);
    if (time > self->lanes.horizon)
        return;
    if (NC_LIKELY(is_slice)) {
        if (NC_UNLIKELY(!use->lane_plus_one))
            use->lane_plus_one =
                1 + nc_lane_index(
                        &self->lanes, &self->lateness, event->uuid,
                        nc_key_scope(NC_KEY_TRACK, self->dictionary.scopes.at[sequence].machine),
                        NC_LANE_STACK, false);
        nc_add_edge(&self->lanes, use->lane_plus_one - 1, time, self->serial,
                    name_hash(self, sequence, event), event->type == NC_SLICE_BEGIN);
    } else if (event->type == NC_COUNTER && nc_level_matters(&self->levels, time)) {
        if (!use->level_plus_one)
            use->level_plus_one =
                1 + nc_level_index(
                        &self->levels, event->uuid,
                        nc_key_scope(NC_KEY_TRACK, self->dictionary.scopes.at[sequence].machine),
                        false);
        nc_add_value(&self->levels, use->level_plus_one - 1,
                     (nc_value){time, self->serial, NC_NONE, false, false});
    }
}

static void add_payload_value(nc_survey *self, const nc_entry *entry, int64_t time, uint64_t serial,
                              uint64_t a, uint64_t b) {
    if (time == NC_NO_TIME || !nc_level_matters(&self->levels, time))
        return;
    uint64_t id = nc_mix(nc_mix(nc_mix(0, entry->frame.packet.payload_field), a), b);
    nc_add_value(
        &self->levels,
        nc_level_index(&self->levels, id, nc_key_scope(NC_KEY_PAYLOAD, entry->machine), false),
        (nc_value){time, serial, self->generations.current.at[entry->sequence], false, false});
}

static void survey_payload_levels(nc_survey *self, const nc_entry *entry) {
    const nc_packet *packet = &entry->frame.packet;
    if (packet->payload_field == TracePacket_gpu_mem_total_event_tag) {
        add_payload_value(self, entry, entry->time, self->serial,
                          nc_find_number(packet->payload, GpuMemTotal_gpu_id_tag),
                          nc_find_number(packet->payload, GpuMemTotal_pid_tag));
    } else if (packet->payload_field == TracePacket_gpu_counter_event_tag) {
        uint64_t gpu = nc_find_number(packet->payload, GpuCounterEvent_gpu_id_tag);
        NC_EACH_FIELD (field, packet->payload)
            if (nc_is_message(&field, GpuCounterEvent_counters_tag))
                add_payload_value(self, entry, entry->time, self->serial, gpu,
                                  nc_find_number(nc_contents(&field), GpuCounter_counter_id_tag));
    } else if (nc_payload_of(packet->payload_field).role == NC_ROLE_LEVEL) {
        /* One source writes its counters at several rates: a packet for each set of them. */
        uint64_t fields = 0;
        NC_EACH_FIELD (field, packet->payload)
            fields |= UINT64_C(1) << field.number % 64;
        add_payload_value(self, entry, entry->time, self->serial, entry->sequence, fields);
    }
}

/* The trace processor ignores ftrace from before tracing started, and from before every CPU's
 * first bundle. A slice that begins there is not open later. */
static void survey_ftrace_floor(nc_survey *self, const nc_entry *entry) {
    const nc_packet *packet = &entry->frame.packet;
    nc_timeline *timeline = self->stage->timeline;
    bool is_first_bundle = entry->bundle.has_cpu &&
                           nc_map_find(&self->cpus, entry->bundle.cpu, entry->machine) == NC_NONE;
    int64_t time;
    if (is_first_bundle)
        nc_map_put(self->stage->tables, &self->cpus, entry->bundle.cpu, entry->machine, 0);
    is_first_bundle &= entry->bundle.data_start != 0 &&
                       nc_convert(timeline, nc_clock_of_entry(entry, entry->bundle.clock),
                                  entry->bundle.data_start, &time) == NC_CONVERTED;
    if (is_first_bundle) {
        self->data_start =
            NC_MAX(self->data_start, nc_add_saturating(time, timeline->options->shift_ns));
        *NC_PUSH(self->plan->arena, self->plan->first_bundles) = self->serial;
    } else if (packet->payload_field == TracePacket_ftrace_stats_tag) {
        self->keeps_old_ftrace |=
            nc_find_number(packet->payload, FtraceStats_preserve_ftrace_buffer_tag) != 0;
    } else if (entry->outcome == NC_PLACED && nc_find_number(nc_part_of(packet, NC_SERVICE_EVENT),
                                                             ServiceEvent_tracing_started_tag)) {
        self->tracing_started = entry->time;
    }
    self->lanes.ftrace_floor =
        NC_MAX(self->data_start, self->keeps_old_ftrace ? 0 : self->tracing_started);
}

static void survey_items(nc_survey *self, const nc_entry *entry) {
    const nc_window *window = &self->plan->window;
    nc_span inside = NC_EMPTY_SPAN;
    NC_EACH (item, self->items.all)
        if (item->time != NC_NO_TIME && nc_is_piece(window, nc_piece_at(window, item->time)))
            nc_span_add(&inside, item->time);
    if (entry->frame.packet.payload_field == TracePacket_power_rails_tag) {
        uint64_t session = nc_find_number(entry->frame.packet.payload, PowerRails_session_uuid_tag),
                 serial = self->serial;
        NC_EACH (item, self->items.all)
            add_payload_value(self, entry, item->time, ++serial, session,
                              nc_find_number(item->contents, RailSample_index_tag));
    }
    if (!nc_span_is_empty(inside))
        need_state(self, entry->sequence, nc_piece_at(window, inside.first),
                   nc_piece_at(window, inside.last));
}

/* Whether every piece gets some of this packet, which may then need its sequence's state. */
static bool goes_everywhere(const nc_entry *entry, bool has_items) {
    const nc_packet *packet = &entry->frame.packet;
    nc_payload payload = nc_payload_of(packet->payload_field);
    if (!packet->payload_field ||
        packet->has & (NC_HAS(NC_TRACK_DESCRIPTOR) | NC_HAS(NC_THREAD_DESCRIPTOR) |
                       NC_HAS(NC_SNAPSHOT) | NC_HAS(NC_TRACK_EVENT)))
        return false;
    return payload.role == NC_ROLE_STATE || packet->has & NC_HAS(NC_FTRACE) ||
           (entry->outcome == NC_UNTIMED && !has_items) ||
           (payload.state_field && nc_find_bytes(packet->payload, payload.state_field).size > 0);
}

static void take_entry(nc_consumer *consumer, const nc_entry *entry) {
    nc_survey *self = (nc_survey *)consumer;
    const nc_packet *packet = &entry->frame.packet;
    self->serial++;
    if (nc_generation_of(&self->generations, self->stage->tables, entry) ==
        self->plan->generations.count)
        *NC_PUSH(self->plan->arena, self->plan->generations) = (nc_generation){0, NC_NO_PIECES};
    (void)NC_SLOT(self->stage->tables, self->last_tracks, entry->sequence);
    nc_dictionary_read(&self->dictionary, entry);
    bool has_items = nc_read_items(&self->items, self->stage->timeline, entry);
    nc_extent_add_entry(&self->extent, entry, &self->items);
    if (!(packet->has & NC_HAS(NC_TRACK_EVENT)))
        survey_ftrace_floor(self, entry);
    if (goes_everywhere(entry, has_items))
        need_state(self, entry->sequence, 0, (int)self->plan->window.pieces - 1);
    if (has_items && self->items.layout)
        survey_items(self, entry);
    else if (has_items)
        nc_survey_ftrace(self, entry);
    self->serial += self->items.all.count;
    if (has_items || entry->outcome != NC_PLACED)
        return;
    need_state_at(self, entry->sequence, entry->time);
    if (packet->has & NC_HAS(NC_TRACK_EVENT)) {
        nc_track_event event;
        nc_read_track_event(&self->dictionary, entry->sequence, packet->payload, false, &event);
        survey_track_event(self, entry->sequence, &event, entry->time);
    } else {
        survey_payload_levels(self, entry);
    }
}

static void take_run(nc_consumer *consumer, const nc_run *run) {
    nc_survey *self = (nc_survey *)consumer;
    nc_span span = NC_EMPTY_SPAN;
    for (const nc_plain *plain = run->packets; plain < run->packets + run->count; plain++) {
        if (NC_UNLIKELY(!plain->shape->is_bare_event)) {
            nc_entry entry;
            nc_plain_to_entry(self->stage->timeline, plain, &entry);
            take_entry(consumer, &entry);
            continue;
        }
        nc_track_event event;
        self->serial++;
        nc_span_add(&span, plain->time);
        need_state_at(self, plain->sequence, plain->time);
        nc_read_plain_event(&self->dictionary, plain, false, &event);
        survey_track_event(self, plain->sequence, &event, plain->time);
    }
    nc_span_merge(&self->extent.events, span);
}

static uint32_t spare_sequence(const nc_timeline *timeline, nc_arena *arena) {
    nc_map used = {0};
    uint32_t id = 0;
    NC_EACH (sequence, timeline->sequences) {
        nc_map_put(arena, &used, sequence->id, 0, 0);
        id = NC_MAX(id, sequence->id);
    }
    while (id == 0 || nc_map_find(&used, id, 0) != NC_NONE)
        id++;
    return id;
}

static nc_consumer *end(nc_consumer *consumer) {
    nc_survey *self = (nc_survey *)consumer;
    nc_cut_plan *plan = self->plan;
    nc_require_overlap(self->stage, &plan->window, nc_span_of(&self->extent));
    if (!nc_lanes_finish(&self->lanes, &self->lateness))
        return consumer;
    nc_levels_finish(&self->levels, self->lanes.ftrace_floor);
    NC_EACH (use, plan->tracks)
        if (use->lane_plus_one && self->lanes.all.at[use->lane_plus_one - 1].open.count > 0)
            use->span.last = INT64_MAX;
    NC_EACH (track, self->dictionary.tracks) {
        nc_track_use *use =
            track->is_parent ? NC_LOOK_UP(plan->tracks, track->uuid, track->machine) : NULL;
        if (use)
            use->is_parent = true;
    }
    plan->spare_sequence = spare_sequence(self->stage->timeline, self->stage->tables);
    return self->writer;
}

nc_consumer *nc_survey_new(nc_stage *stage, nc_cut_plan *plan, nc_consumer *writer) {
    nc_survey *self = NC_NEW(stage->buffers, nc_survey);
    self->consumer = (nc_consumer){
        .begin = begin, .run = take_run, .entry = take_entry, .end = end, .reads_events = true};
    self->stage = stage;
    self->plan = plan;
    self->writer = writer;
    return nc_find_window(stage, &plan->window, &self->consumer);
}
