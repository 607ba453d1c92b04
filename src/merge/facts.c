#include "merge/facts.h"

#include "payloads.pb.h"

/* Small field numbers are every protobuf's. */
enum { FIRST_RARE_FIELD = TracePacket_trace_config_tag };

enum { TASK_DESTROYED = 8 };

enum { FIRST_HEAD = 32, HEAD_GROWTH = 8 };

typedef struct {
    nc_consumer consumer;
    nc_stage *stage;
    nc_arena *arena;
    nc_facts *facts;
    nc_facts *of_head; /* To be completed, if the reading only skims. */
    nc_map seen_pids;
    bool has_track_events;
    uint64_t head; /* In packets. It grows until it is enough. */
    int64_t first_readings[NC_BUILTIN_CLOCKS];
    nc_snapshot snapshot;
} finder;

/* Whether two inputs on one machine can both have this payload and yet show as they do alone. */
static bool can_be_shared(uint32_t field) {
    switch (field) {
    case 0:
    case TracePacket_track_event_tag:
    case TracePacket_track_descriptor_tag:
    case TracePacket_process_descriptor_tag:
    case TracePacket_thread_descriptor_tag:
    case TracePacket_track_event_range_of_interest_tag:
    case TracePacket_translation_table_tag:
    case TracePacket_extension_descriptor_tag:
    case TracePacket_clock_snapshot_tag:
    case TracePacket_remote_clock_sync_tag:
    case TracePacket_service_event_tag:
    case TracePacket_concurrent_session_event_tag:
    case TracePacket_synchronization_marker_tag:
    case TracePacket_trace_config_tag:
    case TracePacket_trace_stats_tag:
    case TracePacket_trace_uuid_tag:
    case TracePacket_trace_provenance_tag:
    case TracePacket_trace_attributes_tag:
    case TracePacket_trigger_tag:
    case TracePacket_chrome_trigger_tag:
    case TracePacket_clone_snapshot_trigger_tag:
    case TracePacket_chrome_events_tag:
    case TracePacket_chrome_metadata_tag:
    case TracePacket_chrome_benchmark_metadata_tag:
    case TracePacket_ui_state_tag:
    case TracePacket_system_info_tag:
    case TracePacket_cpu_info_tag:
    case TracePacket_packages_list_tag:
    case TracePacket_process_tree_tag:
    case TracePacket_module_symbols_tag:
    case TracePacket_deobfuscation_mapping_tag:
    case TracePacket_perf_sample_tag:
    case TracePacket_streaming_profile_packet_tag: return true;
    default: return false;
    }
}

/* A profile has these even if it has no switches. */
static bool only_frees_an_id(uint32_t field, nc_bytes payload) {
    return field == TracePacket_generic_kernel_task_state_event_tag &&
           nc_find_number(payload, GenericKernelTaskStateEvent_state_tag) == TASK_DESTROYED;
}

static void see_pid(finder *self, uint32_t pid) {
    nc_indexes *pids = &self->facts->pids;
    if (nc_map_intern(self->stage->clocks, &self->seen_pids, pid, 0, pids->count) == pids->count)
        *NC_PUSH(self->arena, *pids) = pid;
}

static void see_descriptor(finder *self, nc_bytes descriptor) {
    NC_EACH_FIELD (field, descriptor) {
        if (nc_is_message(&field, TrackDescriptor_process_tag) ||
            nc_is_message(&field, TrackDescriptor_thread_tag))
            see_pid(self, (uint32_t)nc_find_number(nc_contents(&field), ThreadDescriptor_pid_tag));
    }
}

static void see_payload(finder *self, uint32_t field, nc_bytes payload) {
    self->has_track_events |= field == TracePacket_track_event_tag;
    if (field == TracePacket_track_descriptor_tag)
        see_descriptor(self, payload);
    else if (field == TracePacket_thread_descriptor_tag)
        see_pid(self, (uint32_t)nc_find_number(payload, ThreadDescriptor_pid_tag));
    self->facts->has_samples |= field == TracePacket_streaming_profile_packet_tag;
    if (can_be_shared(field) || only_frees_an_id(field, payload))
        return;
    self->facts->has_fixed_times |= nc_site_child(self->stage->sites, field) != NULL;
    if (field == TracePacket_generic_kernel_task_state_event_tag) /* Both fill the CPUs' tracks. */
        field = TracePacket_ftrace_events_tag;
    uint32_t bit = NC_MIN(field, 64 * NC_KIND_WORDS - 1);
    self->facts->system_kinds.words[bit / 64] |= UINT64_C(1) << bit % 64;
}

/* Zero, which only says that a time is not set, comes out as the largest. */
static int64_t earlier(int64_t a, int64_t b) {
    return (uint64_t)a - 1 < (uint64_t)b - 1 ? a : b;
}

static void measure(finder *self, uint32_t id) {
    nc_timeline *timeline = self->stage->timeline;
    nc_facts *facts = self->facts;
    nc_clock_key clock = nc_clock_on(NC_HOST, 0, id);
    int64_t reading = self->first_readings[id], time = reading;
    if (id == facts->clock && nc_has_clock(facts->listed, id))
        facts->earliest = earlier(facts->earliest, reading);
    else if (id != facts->clock &&
             (!nc_has_clock(facts->listed, id) ||
              nc_links_between(timeline, nc_trace_clock_key(timeline), clock) == NC_UNREACHABLE))
        return;
    facts->reached |= 1U << id;
    if ((id == facts->clock || nc_convert(timeline, clock, reading, &time) == NC_CONVERTED) &&
        nc_subtract(reading, time, &facts->ahead[id]))
        facts->measured |= 1U << id;
}

static void measure_clocks(finder *self) {
    nc_facts *facts = self->facts;
    facts->clock = nc_trace_clock(self->stage->timeline);
    facts->host_id = nc_id_of_machine(self->stage->timeline, NC_HOST);
    facts->reached = facts->measured = 0;
    for (uint32_t id = NC_REALTIME; id < NC_BUILTIN_CLOCKS; id++)
        measure(self, id);
    facts->first_snapshot = nc_has_clock(facts->listed, facts->clock)
                                ? self->first_readings[facts->clock]
                                : facts->earliest;
}

/* A head is a number of packets, so that the facts do not depend on the size of the pushes. */
static void end_head(finder *self) {
    const uint32_t both = 1U << NC_REALTIME | 1U << NC_BOOTTIME;
    nc_facts *facts = self->facts;
    facts->packets = self->head;
    self->head *= HEAD_GROWTH;
    if (!facts->is_trace || !facts->earliest || !nc_is_trace_clock_final(self->stage->timeline))
        return;
    measure_clocks(self);
    facts->are_of_head = (facts->measured & both) == both;
}

static bool is_evidence(uint32_t sequence, uint32_t payload) {
    return sequence || payload == TracePacket_track_event_tag || payload >= FIRST_RARE_FIELD;
}

static void see_plain(finder *self, const nc_plain *plain, const nc_plain *end) {
    nc_facts *facts = self->facts;
    int64_t earliest = facts->earliest;
    bool has_events = false, host_has_events = false;
    for (facts->has_times |= plain < end; plain < end; plain++) {
        const nc_shape *shape = plain->shape;
        earliest = earlier(earliest, plain->time);
        if (NC_LIKELY(shape->payload_field == TracePacket_track_event_tag)) {
            has_events = true;
            host_has_events |= shape->context.machine == NC_HOST;
            continue;
        }
        facts->is_trace |= is_evidence(nc_id_of_sequence(self->stage->timeline, plain->sequence),
                                       shape->payload_field);
        if (shape->context.machine == NC_HOST)
            see_payload(self, shape->payload_field, nc_region_of(shape->payload, plain->frame));
    }
    facts->earliest = earliest;
    facts->is_trace |= has_events;
    self->has_track_events |= host_has_events;
}

static void take_run(nc_consumer *consumer, const nc_run *run) {
    finder *self = (finder *)consumer;
    for (size_t seen = 0, upto; seen < run->count && !self->facts->are_of_head; seen = upto) {
        uint64_t in_head = self->head - run->first_ordinal + 1;
        upto = (size_t)NC_MIN(in_head, run->count);
        see_plain(self, run->packets + seen, run->packets + upto);
        if (upto == in_head)
            end_head(self);
    }
}

static void see_snapshot(finder *self, nc_bytes bytes) {
    nc_facts *facts = self->facts;
    nc_decode_snapshot(self->stage->faults, bytes, &self->snapshot);
    facts->has_snapshots = true;
    facts->has_placeholder |= self->snapshot.is_placeholder;
    for (size_t i = 0; i < self->snapshot.count; i++) {
        const nc_reading *reading = &self->snapshot.readings[i];
        uint32_t id = reading->clock.id;
        if (id < NC_BUILTIN_CLOCKS && !nc_has_clock(facts->listed, id) &&
            nc_multiply(reading->value, reading->unit, &self->first_readings[id]))
            facts->listed |= 1U << id;
    }
}

static bool shows_trace(const nc_entry *entry) {
    const nc_packet *packet = &entry->frame.packet;
    if (packet->has & NC_HAS_TIMESTAMP)
        return is_evidence(packet->sequence, packet->payload_field);
    return (entry->bundle.has_times && entry->bundle.has_cpu) ||
           (packet->has & NC_HAS_SEQUENCE && packet->payload_field >= FIRST_RARE_FIELD) ||
           packet->payload_field == TracePacket_module_symbols_tag ||
           packet->payload_field == TracePacket_deobfuscation_mapping_tag;
}

static void see_entry(finder *self, const nc_entry *entry) {
    nc_facts *facts = self->facts;
    const nc_packet *packet = &entry->frame.packet;
    facts->is_trace |= shows_trace(entry);
    facts->has_machine_ids |= packet->machine != 0;
    facts->has_times |=
        nc_has_any_time(self->stage->timeline, packet) &&
        (packet->has & NC_HAS_TIMESTAMP || packet->payload_field != TracePacket_process_tree_tag);
    if (entry->outcome == NC_PLACED)
        facts->earliest = earlier(facts->earliest, entry->time);
    if (entry->machine != NC_HOST)
        return;
    facts->has_wall_labels |= entry->clock_id == NC_REALTIME;
    facts->has_ftrace |= entry->bundle.has_times;
    facts->has_range |= packet->payload_field == TracePacket_track_event_range_of_interest_tag;
    see_payload(self, packet->payload_field, packet->payload);
    if (packet->has & NC_HAS(NC_SNAPSHOT) && !nc_is_invalid(entry->addition))
        see_snapshot(self, packet->part[NC_SNAPSHOT]);
}

static void take_entry(nc_consumer *consumer, const nc_entry *entry) {
    finder *self = (finder *)consumer;
    if (self->facts->are_of_head)
        return;
    see_entry(self, entry);
    if (entry->ordinal == self->head)
        end_head(self);
}

static void end(nc_consumer *consumer) {
    finder *self = (finder *)consumer;
    nc_facts *facts = self->facts;
    if (facts->are_of_head)
        return;
    facts->packets = nc_packet_count(self->stage->timeline);
    measure_clocks(self);
    if (!self->has_track_events)
        facts->pids.count = 0;
    else if (facts->pids.count == 0)
        see_pid(self, NC_NONE);
}

static size_t skip_events(nc_consumer *consumer, nc_bytes frames) {
    return ((finder *)consumer)->has_track_events ? nc_size_of_leading_events(frames) : 0;
}

static void end_skimming(nc_consumer *consumer) {
    finder *self = (finder *)consumer;
    const nc_facts *all = self->facts;
    nc_facts *facts = self->of_head;
    end(consumer);
    NC_FREE(self->arena, facts->pids);
    facts->pids = all->pids;
    facts->system_kinds = all->system_kinds;
    facts->has_ftrace = all->has_ftrace;
    facts->has_range = all->has_range;
    facts->has_fixed_times = all->has_fixed_times;
    facts->has_samples = all->has_samples;
}

nc_consumer *nc_fact_finder_new(nc_stage *stage, nc_arena *arena, bool may_stop, nc_facts *facts) {
    finder *self = NC_NEW(stage->buffers, finder);
    self->consumer = (nc_consumer){.run = take_run, .entry = take_entry, .end = end};
    self->stage = stage;
    self->arena = arena;
    self->facts = facts;
    self->head = may_stop ? FIRST_HEAD : UINT64_MAX;
    NC_FREE(arena, facts->pids);
    *facts = (nc_facts){0};
    return &self->consumer;
}

nc_consumer *nc_fact_skimmer_new(nc_stage *stage, nc_arena *arena, nc_facts *of_head) {
    nc_consumer *consumer =
        nc_fact_finder_new(stage, arena, false, NC_NEW(stage->buffers, nc_facts));
    ((finder *)consumer)->of_head = of_head;
    consumer->skip = skip_events;
    consumer->end = end_skimming;
    return consumer;
}
