/* The second step for each packet: its time on the output clock. */
#include <inttypes.h>

#include "timeline/timeline.h"

/* The clock of a time that the trace processor does not convert. On a machine that nothing ties to
 * the host, taking it for the host's would be a guess. */
static nc_clock_key clock_as_it_is(const nc_timeline *timeline, uint32_t machine) {
    return nc_clock_on(nc_is_tied(timeline, machine) ? NC_HOST : machine, 0, timeline->trace_clock);
}

static bool has_sites(const nc_timeline *timeline, const nc_packet *packet) {
    return packet->has & NC_HAS_LEGACY_TIME ||
           (packet->payload_field != TracePacket_track_event_tag &&
            nc_site_child(timeline->sites, packet->payload_field));
}

enum { READINGS = NC_HAS(NC_SNAPSHOT) | NC_HAS(NC_REMOTE_SYNC) };

static bool has_inner_times(const nc_timeline *timeline, const nc_packet *packet) {
    return packet->has & (READINGS | NC_HAS_REPEATS) || has_sites(timeline, packet);
}

bool nc_has_any_time(const nc_timeline *timeline, const nc_packet *packet) {
    return packet->has & NC_HAS_TIMESTAMP || has_inner_times(timeline, packet);
}

bool nc_timeline_is_unsure(const nc_timeline *timeline, const nc_entry *entry) {
    const nc_packet *packet = &entry->frame.packet;
    if (timeline->is_frozen)
        return false;
    if (packet->has & READINGS || (entry->machine != NC_HOST && nc_has_any_time(timeline, packet)))
        return true;
    bool is_timed = packet->has & NC_HAS_TIMESTAMP && !entry->is_skipped;
    if (!timeline->options->clock)
        return is_timed && entry->clock_id;
    return (is_timed && !entry->clock_id) || (!is_timed && has_sites(timeline, packet));
}

nc_conversion nc_convert_legacy(nc_timeline *timeline, uint32_t machine, int64_t ns,
                                int64_t *time) {
    nc_conversion result = nc_convert(timeline, nc_clock_on(machine, 0, NC_MONOTONIC), ns, time);
    if (result != NC_PATHLESS)
        return result;
    return nc_convert_foreseeing(timeline, clock_as_it_is(timeline, machine), ns, time);
}

bool nc_samples_origin(nc_timeline *timeline, const nc_entry *entry, int64_t *time) {
    int64_t ns;
    return entry->legacy.total_us >= 0 &&
           nc_multiply(entry->legacy.total_us, NC_MICROSECOND, &ns) &&
           nc_convert_legacy(timeline, entry->machine, ns, time) == NC_CONVERTED;
}

int64_t nc_shift_reading(nc_timeline *timeline, int64_t reading) {
    int64_t shifted;
    if (timeline->faults->is_advisory)
        return nc_add_saturating(reading, timeline->options->shift_ns);
    if (!nc_add(reading, timeline->options->shift_ns, &shifted))
        nc_fail(timeline->faults, NORMCLOCK_IMPOSSIBLE,
                "the shift would put a time past the largest that 64 bits hold; use a smaller one");
    if (shifted < timeline->lowest_shifted && reading >= 0) {
        timeline->lowest_shifted = shifted;
        timeline->lowest_offset = timeline->faults->offset;
    }
    return shifted;
}

/* The clock that the entry's own timestamp is converted from. */
static nc_clock_key source_of(nc_timeline *timeline, const nc_entry *entry) {
    uint32_t has = entry->frame.packet.has;
    if (has & NC_HAS(NC_CHROME_LEGACY) && (!entry->clock_id || entry->clock_id == NC_MONOTONIC)) {
        nc_clock_key monotonic = nc_clock_of_entry(entry, NC_MONOTONIC);
        return nc_has_path(timeline, monotonic) ? monotonic
                                                : clock_as_it_is(timeline, entry->machine);
    }
    if (!entry->clock_id)
        return clock_as_it_is(timeline, entry->machine);
    return nc_clock_of_label(entry, entry->clock_id);
}

/* A timestamp that came before its clock's first snapshot has its unit from the future. */
static bool read_late(nc_timeline *timeline, nc_entry *entry, nc_clock_key source) {
    nc_clocks *clocks = timeline->future ? &timeline->future->clocks : &timeline->links.clocks;
    uint32_t clock = nc_clocks_find(clocks, source);
    entry->ns = entry->frame.packet.timestamp;
    entry->is_delta = nc_is_delta_clock(clocks, clock);
    entry->cause = entry->is_delta ? NORMCLOCK_DELTA_WITHOUT_BASE : NORMCLOCK_OUT_OF_RANGE;
    return clock == NC_NONE ||
           (!entry->is_delta && nc_clocks_read(clocks, clock, entry->ns, false, &entry->ns));
}

/* An imported trace's times count from its producer's zero, which is a time like any other. */
static bool has_own_zero(const nc_timeline *timeline) {
    return nc_trace_clock(timeline) == NC_TRACE_FILE && nc_is_trace_clock_named(timeline);
}

static void settle(nc_timeline *timeline, nc_entry *entry, nc_conversion result, int64_t time) {
    const bool moves = result == NC_CONVERTED && time <= 0 && has_own_zero(timeline);
    const int64_t earliest = moves ? -NC_MAX(timeline->options->shift_ns, 0) : 0;
    bool is_placed = result == NC_CONVERTED && time >= earliest;
    entry->outcome = is_placed ? NC_PLACED : NC_UNPLACED;
    entry->cause = result == NC_PATHLESS ? NORMCLOCK_NO_PATH : NORMCLOCK_OUT_OF_RANGE;
    if (is_placed)
        entry->time = (moves ? nc_shift_reading : nc_shift)(timeline, time);
}

static bool must_wait(nc_timeline *timeline, nc_clock_key clock, bool for_a_link) {
    timeline->wait = (nc_wait){clock, for_a_link};
    return timeline->may_wait && clock.id != NC_UNDEFINED_CLOCK &&
           nc_distance(timeline, clock) == NC_UNREACHABLE;
}

/* Until another machine's copy of the output clock has a path, the times inside its payloads wait
 * too. Readings of clocks only wait for the first link, which is the one that applies to them. */
static bool must_wait_for_machine(nc_timeline *timeline, const nc_entry *entry) {
    const nc_packet *packet = &entry->frame.packet;
    bool only_readings = packet->has & READINGS && !(packet->has & NC_HAS_TIMESTAMP);
    return (has_inner_times(timeline, packet) ||
            !timeline->machines.at[entry->machine].is_settled) &&
           must_wait(timeline, nc_clock_of_entry(entry, nc_output_clock(timeline)), only_readings);
}

/* Tells the hot loop which clock this sequence's next packet is likely to be on. */
static void remember_clock(nc_timeline *timeline, const nc_entry *entry, uint32_t clock) {
    nc_sequence *sequence = &timeline->sequences.at[entry->sequence];
    const nc_packet *packet = &entry->frame.packet;
    nc_machine *machine = &timeline->machines.at[entry->machine];
    if (packet->has & (NC_IS_CONTROL | NC_HAS(NC_CHROME_LEGACY)) ||
        entry->ordinal != timeline->packets)
        return;
    machine->is_routine |= entry->has_stamp && packet->payload_field &&
                           !(packet->has & NC_HAS_LEGACY_TIME) && !entry->bundle.has_times &&
                           machine->is_tied && timeline->is_frozen;
    if (packet->label || !(entry->machine == NC_HOST || machine->is_routine))
        return;
    sequence->unlabelled_clock = entry->follows_default ? NC_DEFAULT_CLOCK : clock;
    if (entry->follows_default)
        machine->unlabelled_clock = clock;
}

static bool place_timestamp(nc_timeline *timeline, nc_entry *entry) {
    nc_clocks *clocks = &timeline->links.clocks;
    nc_clock_key source = source_of(timeline, entry);
    bool is_own =
        entry->is_read && source.id == entry->clock_id && source.machine == entry->machine;
    if (!is_own)
        entry->clock = nc_clocks_find(clocks, source);
    int64_t time = 0;
    nc_conversion result =
        is_own ? nc_clocks_convert(clocks, entry->clock, entry->ns, &time) : NC_PATHLESS;
    if (result == NC_PATHLESS) {
        if (must_wait(timeline, source, false))
            return false;
        if (!is_own && !read_late(timeline, entry, source)) {
            entry->outcome = NC_UNPLACED;
            return true;
        }
        result = nc_convert_foreseeing(timeline, source, entry->ns, &time);
    }
    settle(timeline, entry, result, time);
    entry->has_stamp = entry->outcome == NC_PLACED;
    remember_clock(timeline, entry, entry->clock);
    return true;
}

static void place_legacy_time(nc_timeline *timeline, nc_entry *entry) {
    int64_t ns, time = -1;
    nc_conversion result = NC_OVERFLOWED;
    if (entry->legacy_us >= 0 && nc_multiply(entry->legacy_us, NC_MICROSECOND, &ns))
        result = nc_convert_legacy(timeline, entry->machine, ns, &time);
    settle(timeline, entry, result, time);
}

static void count_unplaced(nc_timeline *timeline, const nc_entry *entry) {
    nc_faults *faults = timeline->faults;
    uint32_t sequence = entry->frame.packet.sequence;
    if (faults->causes[entry->cause].notice.count > 0) {
        faults->causes[entry->cause].notice.count++;
        return;
    }
    nc_clock_text clock =
        nc_describe_clock(entry->clock_id ? entry->clock_id : timeline->trace_clock);
    nc_clock_text output = nc_describe_clock(nc_output_clock(timeline));
    if (entry->cause == NORMCLOCK_LOST_PACKETS)
        nc_note(faults, entry->cause, "sequence %" PRIu32 " had lost its incremental state",
                sequence);
    else if (entry->cause == NORMCLOCK_NO_PATH)
        nc_note(faults, entry->cause, "%s, on sequence %" PRIu32 ", has no path to %s", clock.text,
                sequence, output.text);
    else if (entry->cause == NORMCLOCK_DELTA_WITHOUT_BASE)
        nc_note(faults, entry->cause, "a delta on %s, on sequence %" PRIu32 ", has no snapshot yet",
                clock.text, sequence);
    else if (entry->cause == NORMCLOCK_NO_SEQUENCE_ID)
        nc_note(faults, entry->cause, "%s belongs to a sequence, but there is no sequence id",
                clock.text);
    else if (has_own_zero(timeline) && nc_is_sequence_clock(entry->clock_id))
        nc_note(faults, entry->cause,
                "a time is before zero, which Perfetto cannot hold, unless --shift or "
                "--clock=realtime makes room");
    else
        nc_note(faults, entry->cause,
                "a time on %s, on sequence %" PRIu32 ", falls before zero or overflows on %s",
                clock.text, sequence, output.text);
}

static void count(nc_timeline *timeline, nc_entry *entry) {
    bool is_event = nc_is_counted(entry);
    if (entry->outcome == NC_PLACED || entry->outcome == NC_UNTIMED || !is_event) {
        timeline->placed += entry->outcome == NC_PLACED && is_event;
        if (!entry->is_bundle_unplaced)
            return;
    } else {
        *(entry->outcome == NC_LOST ? &timeline->lost : &timeline->unplaced) += 1;
        count_unplaced(timeline, entry);
    }
    if (timeline->options->unplaced == NORMCLOCK_FAIL)
        nc_fail(timeline->faults, NORMCLOCK_IMPOSSIBLE,
                "a packet is %s, and --unplaced=fail forbids that: %s",
                entry->outcome == NC_LOST ? "lost" : "unplaced",
                timeline->faults
                    ->causes[entry->is_bundle_unplaced ? NORMCLOCK_UNPLACED_FTRACE : entry->cause]
                    .detail);
}

static void place_bundle(nc_timeline *timeline, nc_entry *entry) {
    uint32_t clock = entry->bundle.clock;
    entry->is_bundle_unplaced = !clock || !nc_has_path(timeline, nc_clock_of_entry(entry, clock));
    *(entry->is_bundle_unplaced ? &timeline->unplaced : &timeline->placed) += 1;
    if (entry->is_bundle_unplaced)
        nc_note(timeline->faults, NORMCLOCK_UNPLACED_FTRACE, "%s has no path to %s at that point",
                clock ? nc_describe_clock(clock).text : "its unknown clock",
                nc_describe_clock(nc_output_clock(timeline)).text);
}

void nc_inspect_bundle(nc_timeline *timeline, const nc_entry *entry) {
    const nc_packet *packet = &entry->frame.packet;
    if (timeline->inspected == entry->ordinal || entry->is_skipped || packet->has & NC_IS_CONTROL)
        return;
    timeline->inspected = entry->ordinal;
    const char *damage = entry->bundle.is_malformed
                             ? "an ftrace bundle is malformed"
                             : nc_damage_in_bundle(nc_part_of(packet, NC_FTRACE));
    if (damage)
        nc_note(timeline->faults, NORMCLOCK_MALFORMED_PAYLOAD, "%s", damage);
}

bool nc_timeline_place(nc_timeline *timeline, nc_entry *entry, bool may_wait) {
    const nc_packet *packet = &entry->frame.packet;
    timeline->may_wait = may_wait;
    if (NC_UNLIKELY(timeline->options->clock) && has_sites(timeline, packet) &&
        !(packet->has & NC_IS_CONTROL) && must_wait(timeline, nc_trace_clock_key(timeline), false))
        return false;
    if (NC_UNLIKELY(entry->machine != NC_HOST) && nc_has_any_time(timeline, packet)) {
        if (must_wait_for_machine(timeline, entry))
            return false;
        nc_tie_machine(timeline, entry);
    }

    bool is_open = entry->outcome == NC_UNTIMED;
    if (is_open && packet->has & NC_HAS_TIMESTAMP && !place_timestamp(timeline, entry))
        return false;
    if (is_open && entry->outcome != NC_UNPLACED && entry->has_legacy_time)
        place_legacy_time(timeline, entry);
    if (is_open && entry->outcome != NC_UNPLACED && entry->lacks_legacy_base) {
        entry->outcome = NC_LOST;
        entry->cause = NORMCLOCK_LOST_PACKETS;
    }
    if (packet->has & NC_HAS(NC_FTRACE) && entry->bundle.is_malformed)
        nc_inspect_bundle(timeline, entry);
    if (entry->bundle.has_times)
        place_bundle(timeline, entry);
    count(timeline, entry);
    return true;
}
