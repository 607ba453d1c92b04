/* The first step for each packet: machines, sequences, snapshots and running totals. */
#include "timeline/timeline.h"

nc_timeline *nc_timeline_new(nc_arena *arena, const normclock_options *options,
                             const nc_site_node *sites) {
    /* The scratch space at its end stays untouched until a snapshot needs it. */
    nc_timeline *timeline = nc_reserve(arena, sizeof *timeline);
    memset(timeline, 0, offsetof(nc_timeline, snapshot));
    timeline->arena = timeline->links.arena = arena;
    timeline->faults = arena->faults;
    timeline->options = options;
    timeline->sites = sites;
    timeline->trace_clock = NC_BOOTTIME;
    NC_ENTRY(arena, timeline->machines, 0, 0)->unlabelled_clock = NC_NONE;
    nc_clocks_init(&timeline->links.clocks, arena, options->limits.snapshots,
                   nc_clock_on(NC_HOST, 0, nc_output_clock(timeline)));
    for (size_t i = 0; i < options->assumption_count; i++) {
        const normclock_assumption *rule = &options->assumptions[i];
        if (rule->all_sequences)
            timeline->assumed_for_all = rule->clock;
        else
            nc_map_put(arena, &timeline->assumptions, rule->sequence, 0, (uint32_t)i);
    }
    return timeline;
}

static uint32_t admit_machine(nc_timeline *timeline, const nc_packet *packet) {
    if (!timeline->knows_host && (packet->machine || !(packet->has & NC_HAS(NC_MARKER)))) {
        timeline->knows_host = true;
        timeline->host_id = timeline->machines.at[NC_HOST].id = packet->machine;
    }
    if (NC_LIKELY(packet->machine == 0))
        return NC_HOST;
    uint32_t index = nc_machine_index(timeline, packet->machine);
    nc_machine *machines = timeline->machines.at;
    if (machines[index].default_clock == NC_NONE)
        machines[index].default_clock = machines[NC_HOST].default_clock;
    return index;
}

static uint32_t add_sequence(nc_timeline *timeline, uint32_t id, uint32_t machine) {
    enum { DENSE_IDS = 1024, IDS_PER_SEQUENCE = 4 };
    uint32_t index = timeline->sequences.count, rule = nc_map_find(&timeline->assumptions, id, 0);
    if (index == timeline->options->limits.sequences)
        nc_fail_limit(timeline->faults, index, "sequences");
    *NC_PUSH(timeline->arena, timeline->sequences) = (nc_sequence){
        .id = id,
        .machine = machine,
        .unlabelled_clock = NC_NONE,
        .assumed_clock = rule == NC_NONE ? timeline->assumed_for_all
                                         : timeline->options->assumptions[rule].clock};
    if (machine == NC_HOST && id / IDS_PER_SEQUENCE < index + DENSE_IDS)
        *nc_index_slot(timeline->arena, &timeline->dense_sequences, id) = index;
    else
        nc_map_put(timeline->arena, &timeline->other_sequences, id, machine, index);
    return index;
}

static nc_sequence *admit_sequence(nc_timeline *timeline, nc_entry *entry) {
    const nc_packet *packet = &entry->frame.packet;
    entry->sequence = nc_find_sequence(timeline, packet->sequence, entry->machine);
    if (NC_UNLIKELY(entry->sequence == NC_NONE))
        entry->sequence = add_sequence(timeline, packet->sequence, entry->machine);
    nc_sequence *sequence = &timeline->sequences.at[entry->sequence];
    if (!(packet->has & NC_HAS_SEQUENCE))
        return sequence;
    if (packet->has & (NC_HAS_CLEAR | NC_HAS_LOSS)) {
        sequence->is_valid = packet->has & NC_HAS_CLEAR;
        sequence->legacy = (nc_legacy_total){.resets = sequence->legacy.resets + 1,
                                             .gap = nc_gap_count(&timeline->links.clocks)};
    }
    if (packet->has & (NC_HAS_CLEAR | NC_HAS(NC_DEFAULTS))) {
        sequence->unlabelled_clock = NC_NONE;
        sequence->defaults_clock = (uint32_t)nc_find_number(nc_part_of(packet, NC_DEFAULTS),
                                                            PacketDefaults_timestamp_clock_id_tag);
    }
    return sequence;
}

static void set_trace_clock(nc_timeline *timeline, uint32_t id) {
    if (id != timeline->trace_clock && timeline->is_relied_on)
        nc_note(timeline->faults, NORMCLOCK_LATE_TRACE_CLOCK, "%s is named too far into the trace",
                nc_describe_clock(id).text);
    timeline->trace_clock = id;
    timeline->is_named = true;
    nc_clock_key target = nc_clock_on(NC_HOST, 0, nc_output_clock(timeline));
    nc_clocks_set_target(&timeline->links.clocks, target);
    if (timeline->future)
        nc_clocks_set_target(&timeline->future->clocks, target);
}

/* The first attempt at a conversion freezes the trace clock. */
static void attempt_conversion(nc_timeline *timeline, uint32_t machine) {
    nc_clocks *clocks = &timeline->links.clocks;
    if (NC_UNLIKELY(!timeline->is_frozen && !timeline->is_named)) {
        /* The trace clock is then TRACE_FILE, which is BOOTTIME unless a snapshot lists it. */
        nc_clock_key file = nc_clock_on(NC_HOST, 0, NC_TRACE_FILE);
        uint32_t listed = nc_clocks_find(clocks, file);
        if (nc_is_listed_clock(clocks, listed))
            set_trace_clock(timeline, NC_TRACE_FILE);
        else
            nc_clocks_assume_equal(clocks, file, nc_clock_on(NC_HOST, 0, NC_BOOTTIME));
    }
    timeline->is_frozen = true;
    if (NC_UNLIKELY(!nc_has_guess(&timeline->links, machine)))
        nc_note_first_conversion(timeline, machine);
}

static uint32_t default_clock_of(const nc_snapshot *snapshot) {
    bool has_boot = false, has_file = false;
    for (size_t i = 0; i < snapshot->count; i++) {
        has_boot |= snapshot->readings[i].clock.id == NC_BOOTTIME;
        has_file |= snapshot->readings[i].clock.id == NC_TRACE_FILE;
    }
    if (snapshot->primary && !nc_is_sequence_clock(snapshot->primary))
        return snapshot->primary;
    return has_boot && !has_file ? NC_BOOTTIME : 0;
}

static void admit_snapshot(nc_timeline *timeline, nc_entry *entry) {
    const nc_packet *packet = &entry->frame.packet;
    nc_snapshot *snapshot = &timeline->snapshot;
    if (!nc_decode_snapshot(timeline->faults, packet->part[NC_SNAPSHOT], snapshot)) {
        nc_note(timeline->faults, NORMCLOCK_INVALID_SNAPSHOT, "its fields are malformed");
        entry->addition.verdict = NC_SNAPSHOT_MALFORMED;
        return;
    }
    entry->lacks_primary = !snapshot->has_primary;
    uint32_t named = default_clock_of(snapshot), before = timeline->trace_clock;
    bool chooses = named && !timeline->is_frozen && entry->machine == NC_HOST;
    nc_addition addition;
    const char *fault = nc_link_snapshot(&timeline->links, snapshot, entry->machine,
                                         packet->sequence, chooses ? named : before, &addition);
    entry->addition = addition;
    if (fault)
        nc_note(timeline->faults, NORMCLOCK_INVALID_SNAPSHOT, "%s %s",
                nc_describe_clock(addition.clock).text, fault);
    if (addition.verdict == NC_SNAPSHOT_TARGET_STEPPED_BACK)
        nc_note(timeline->faults, NORMCLOCK_OUTPUT_STEPS_BACK, "%s reads less than it did before",
                nc_describe_clock(addition.clock).text);
    /* A snapshot that is invalid only for the clock that it names has still named it. */
    if (!named ||
        (fault && !(addition.verdict == NC_SNAPSHOT_SCALED_TRACE_CLOCK && addition.clock == named)))
        return;
    if (chooses)
        set_trace_clock(timeline, named);
    nc_machine *machine = &timeline->machines.at[entry->machine];
    if (machine->default_clock != named)
        machine->unlabelled_clock = NC_NONE;
    machine->default_clock = named;
}

static void choose_clock(nc_timeline *timeline, nc_entry *entry, const nc_sequence *sequence) {
    const nc_packet *packet = &entry->frame.packet;
    entry->clock_id = packet->label;
    if (packet->has & NC_HAS(NC_SERVICE_EVENT) && !packet->label)
        entry->clock_id =
            nc_site_child(timeline->sites, TracePacket_service_event_tag)->site->clock;
    if (!entry->clock_id)
        entry->clock_id = sequence->defaults_clock;
    if (entry->is_skipped)
        return;
    uint32_t default_clock = timeline->machines.at[entry->machine].default_clock;
    if (!(packet->has & NC_IS_CONTROL) &&
        (entry->clock_id || default_clock || packet->has & NC_HAS(NC_CHROME_LEGACY)))
        attempt_conversion(timeline, entry->machine);
    if (!entry->clock_id)
        entry->clock_id = sequence->assumed_clock;
    entry->follows_default = !entry->clock_id;
    if (!entry->clock_id)
        entry->clock_id = default_clock;
}

static void give_up(nc_entry *entry, nc_outcome outcome, normclock_code cause) {
    entry->outcome = outcome;
    entry->cause = cause;
}

/* A delta advances its total here, even if its time has to wait. */
static void read_timestamp(nc_timeline *timeline, nc_entry *entry) {
    const nc_packet *packet = &entry->frame.packet;
    nc_clocks *clocks = &timeline->links.clocks;
    if (nc_is_sequence_clock(entry->clock_id) && packet->sequence == 0) {
        give_up(entry, NC_UNPLACED, NORMCLOCK_NO_SEQUENCE_ID);
        return;
    }
    entry->clock = nc_clocks_find(clocks, nc_clock_of_entry(entry, entry->clock_id));
    if (!nc_is_listed_clock(clocks, entry->clock))
        return;
    entry->is_delta = nc_is_delta_clock(clocks, entry->clock);
    entry->is_orphaned = entry->is_delta && nc_has_had_gap(clocks, entry->clock);
    entry->is_read = true;
    if (entry->is_orphaned)
        give_up(entry, NC_LOST, NORMCLOCK_LOST_PACKETS);
    else if (!nc_clocks_read(clocks, entry->clock, packet->timestamp,
                             !(packet->has & NC_IS_CONTROL), &entry->ns))
        give_up(entry, NC_UNPLACED, NORMCLOCK_OUT_OF_RANGE);
}

static void admit_thread(nc_timeline *timeline, const nc_packet *packet, nc_sequence *sequence) {
    nc_bytes bytes = nc_part_of(packet, NC_THREAD_DESCRIPTOR);
    bool is_legacy = packet->has & NC_HAS(NC_THREAD_DESCRIPTOR);
    if (!is_legacy)
        bytes = nc_find_bytes(packet->part[NC_TRACK_DESCRIPTOR], TrackDescriptor_thread_tag);
    nc_message thread;
    nc_decode(&thread, bytes);
    if (!is_legacy && !(nc_has_number(&thread, ThreadDescriptor_pid_tag) &&
                        nc_has_number(&thread, ThreadDescriptor_tid_tag)))
        return;
    int64_t base = (int64_t)nc_number_of(&thread, ThreadDescriptor_reference_timestamp_us_tag);
    sequence->legacy = (nc_legacy_total){base, base, sequence->legacy.resets + 1,
                                         nc_gap_count(&timeline->links.clocks), true};
}

static void admit_legacy_times(nc_timeline *timeline, nc_entry *entry, nc_sequence *sequence) {
    const nc_packet *packet = &entry->frame.packet;
    nc_legacy_total *legacy = &sequence->legacy;
    bool is_orphaned = legacy->gap != nc_gap_count(&timeline->links.clocks);
    entry->legacy = *legacy;
    if (packet->has & NC_HAS(NC_SAMPLES)) {
        entry->is_orphaned |= is_orphaned;
        uint64_t delta;
        nc_values deltas =
            nc_values_of(packet->part[NC_SAMPLES], StreamingProfile_timestamp_delta_us_tag);
        while (entry->legacy.total_us >= 0 && nc_next_value(&deltas, &delta))
            legacy->total_us = nc_add_saturating(legacy->total_us, (int64_t)delta);
        attempt_conversion(timeline, entry->machine);
    } else if (packet->has & NC_HAS_LEGACY_DELTA) {
        entry->lacks_legacy_base = !legacy->has_base;
        entry->is_orphaned |= legacy->has_base && is_orphaned;
        entry->has_legacy_time = legacy->has_base;
        if (legacy->has_base)
            legacy->total_us = nc_add_saturating(legacy->total_us, packet->legacy_delta_us);
        entry->legacy_us = legacy->total_us;
    } else if (packet->legacy_absolute_us) {
        entry->has_legacy_time = true;
        entry->legacy_us = packet->legacy_absolute_us;
    }
    if (entry->is_orphaned)
        give_up(entry, NC_LOST, NORMCLOCK_LOST_PACKETS);
    if (entry->has_legacy_time)
        attempt_conversion(timeline, entry->machine);
}

static void admit_payload(nc_timeline *timeline, nc_entry *entry, nc_sequence *sequence) {
    const nc_packet *packet = &entry->frame.packet;
    if (packet->has & (NC_HAS(NC_THREAD_DESCRIPTOR) | NC_HAS(NC_TRACK_DESCRIPTOR)) &&
        sequence->is_valid)
        admit_thread(timeline, packet, sequence);
    if (packet->has & (NC_HAS(NC_SAMPLES) | NC_HAS_LEGACY_TIME))
        admit_legacy_times(timeline, entry, sequence);
    if (packet->has & NC_HAS(NC_FTRACE)) {
        nc_scan_bundle(packet->part[NC_FTRACE], &entry->bundle);
        entry->added_pair = nc_link_pair(&timeline->links, &entry->bundle, entry->machine,
                                         packet->sequence, timeline->trace_clock);
    }
    if (entry->bundle.has_times || nc_has_converted_items(packet))
        attempt_conversion(timeline, entry->machine);
}

void nc_timeline_admit(nc_timeline *timeline, nc_entry *entry) {
    const nc_packet *packet = &entry->frame.packet;
    nc_clear_entry(entry);
    entry->ordinal = ++timeline->packets;
    nc_clocks_move_to(&timeline->links.clocks, entry->ordinal);
    entry->clock = NC_NONE;
    entry->machine = admit_machine(timeline, packet);
    nc_sequence *sequence = admit_sequence(timeline, entry);
    entry->has_state = sequence->is_valid;
    entry->is_skipped =
        packet->has & NC_NEEDS_STATE && !sequence->is_valid && !(packet->has & NC_IS_CONTROL);

    if (packet->has & NC_HAS(NC_SNAPSHOT))
        admit_snapshot(timeline, entry);
    else if (packet->has & NC_HAS(NC_REMOTE_SYNC))
        nc_read_sync(&timeline->sync, timeline->faults, packet->part[NC_REMOTE_SYNC],
                     &timeline->links, entry->machine, timeline->trace_clock);
    if (NC_UNLIKELY(timeline->future))
        nc_timeline_foresee(timeline, packet, timeline->packets);

    if (packet->has & NC_HAS_TIMESTAMP) {
        choose_clock(timeline, entry, sequence);
        if (!entry->is_skipped && entry->clock_id)
            read_timestamp(timeline, entry);
    }
    if (!entry->is_skipped && !(packet->has & NC_IS_CONTROL))
        admit_payload(timeline, entry, sequence);
    else if (entry->is_skipped && packet->has & (NC_HAS_TIMESTAMP | NC_HAS_LEGACY_TIME))
        give_up(entry, NC_LOST, NORMCLOCK_LOST_PACKETS);
}

void nc_timeline_note_gap(nc_timeline *timeline) {
    nc_clocks_note_gap(&timeline->links.clocks);
}
