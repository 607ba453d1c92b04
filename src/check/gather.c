/* Counts while the trace goes by. */
#include "base/sort.h"
#include "check/diagnosis.h"
#include "payloads.pb.h"

void nc_diagnosis_begin(nc_diagnosis *diagnosis, nc_query *query) {
    diagnosis->stage = query->stage;
    diagnosis->query = query;
    diagnosis->converter = nc_known_clocks(query->stage->timeline);
    diagnosis->span = NC_EMPTY_SPAN;
    diagnosis->rounds = nc_first_round(query->stage->tables);
    diagnosis->filter = nc_dry_filter_new(query->stage);
    diagnosis->filter->begin(diagnosis->filter);
}

/* Only the filter, which the diagnosis runs, decides how a check ends. */
static void begin_parsing(const nc_diagnosis *diagnosis) {
    diagnosis->stage->faults->is_advisory = diagnosis->stage->options->format != NORMCLOCK_REPORT;
}

static void catch_up(nc_diagnosis *diagnosis, nc_counted_flaw flaw, uint64_t total) {
    nc_count_flaws(diagnosis, flaw, total - diagnosis->flaws[flaw].count);
}

static void end_parsing(nc_diagnosis *diagnosis) {
    const nc_parser *parser = &diagnosis->query->parser;
    diagnosis->stage->faults->is_advisory = false;
    nc_tally *unplaced = &diagnosis->flaws[NC_UNPLACED_ITEMS];
    nc_tally_add(unplaced, parser->unplaced_items - unplaced->count,
                 diagnosis->stage->faults->offset);
    catch_up(diagnosis, NC_REFUSED_EVENTS, parser->refused_events);
    catch_up(diagnosis, NC_IGNORED_INTERNED, parser->scopes.ignored_interned);
}

static void count_packets(nc_diagnosis *diagnosis, uint32_t field, uint32_t clock, uint64_t count) {
    nc_arena *tables = diagnosis->stage->tables;
    if (field) {
        nc_payload_count *payload = NC_ENTRY(tables, diagnosis->payloads, field, 0);
        payload->field = field;
        payload->negated_count -= (int64_t)count;
    }
    if (clock != NC_NONE)
        *NC_SLOT(tables, diagnosis->clock_packets, clock) += count;
}

/* Producers stamp descriptors with 0, or with a delta that they do not mean. */
static bool may_be_event(uint32_t field) {
    return field && field != TracePacket_track_descriptor_tag;
}

/* For packets whose events lie within one period, and all or none before the sort's horizon. */
static void count_events(nc_diagnosis *diagnosis, nc_span span, uint64_t packets) {
    nc_add_to_period(diagnosis, span, packets);
    nc_count_flaws(diagnosis, NC_LATE_PACKETS,
                   span.first < diagnosis->rounds.horizon ? packets : 0);
}

static void place_run(nc_diagnosis *diagnosis, const nc_run *run, nc_span events,
                      uint64_t packets) {
    for (size_t at = (size_t)(0 - run->first_ordinal) % NC_PACKETS_PER_SAMPLE; at < run->count;
         at += NC_PACKETS_PER_SAMPLE)
        nc_sample_time(&diagnosis->rounds, run->packets[at].time);
    if (nc_is_in_one_period(events) && events.first >= diagnosis->rounds.horizon) {
        count_events(diagnosis, events, packets);
        return;
    }
    for (const nc_plain *plain = run->packets; plain < run->packets + run->count; plain++)
        if (may_be_event(plain->shape->payload_field))
            count_events(diagnosis, (nc_span){plain->time, plain->time}, 1);
}

/* They are of one sequence and one payload. */
static void inspect_plain(nc_diagnosis *diagnosis, const nc_plain *plain, const nc_plain *end) {
    const uint32_t field = plain->shape->payload_field;
    if (NC_LIKELY(field == TracePacket_track_event_tag)) {
        if (nc_id_of_sequence(diagnosis->stage->timeline, plain->sequence) == 0)
            for (; plain < end; plain++)
                nc_count_flaws(diagnosis, NC_ANONYMOUS_PACKETS, !plain->shape->sequence.bits);
        return;
    }
    for (; plain < end; plain++)
        nc_look_for_losses(diagnosis,
                           &(nc_payload){field, plain->sequence,
                                         nc_region_of(plain->shape->payload, plain->frame)});
}

void nc_diagnose_run(nc_diagnosis *diagnosis, const nc_run *run) {
    begin_parsing(diagnosis);
    nc_parse_run(&diagnosis->query->parser, run);
    end_parsing(diagnosis);
    nc_span events = NC_EMPTY_SPAN;
    uint64_t event_count = 0;
    for (const nc_plain *plain = run->packets, *end = plain + run->count; plain < end;) {
        const nc_plain *first = plain;
        uint32_t field = first->shape->payload_field, labels = 0;
        nc_span span = NC_EMPTY_SPAN;
        for (; plain < end && plain->sequence == first->sequence && plain->clock == first->clock &&
               plain->shape->payload_field == field;
             plain++) {
            nc_span_add(&span, plain->time);
            labels |= plain->shape->label;
        }
        const uint64_t count = (uint64_t)(plain - first);
        nc_sequence_facts *sequence = &diagnosis->sequences.at[first->sequence];
        sequence->packets += count;
        count_packets(diagnosis, field, run->is_lost ? NC_NONE : first->clock, count);
        if (run->is_lost) {
            sequence->lost += count;
            continue;
        }
        sequence->names_clock |= labels != 0;
        nc_span_merge(&diagnosis->rounds.span, span);
        if (may_be_event(field)) {
            nc_span_merge(&sequence->span, span);
            nc_span_merge(&events, span);
            event_count += count;
        }
        inspect_plain(diagnosis, first, plain);
    }
    if (!run->is_lost)
        place_run(diagnosis, run, events, event_count);
}

/* Returns the span of the entry's own items. */
static nc_span parse(nc_diagnosis *diagnosis, const nc_entry *entry) {
    begin_parsing(diagnosis);
    /* The parser inspects any other as it reads it. */
    if (!nc_is_read(entry) || entry->bundle.is_malformed ||
        entry->frame.packet.payload_field != TracePacket_ftrace_events_tag)
        nc_inspect_bundle(diagnosis->stage->timeline, entry);
    nc_span span = nc_parse_for_span(diagnosis->query, entry);
    end_parsing(diagnosis);
    return span;
}

static void diagnose_sequence(nc_diagnosis *diagnosis, const nc_entry *entry, nc_span items) {
    const nc_packet *packet = &entry->frame.packet;
    nc_sequence_facts *sequence =
        NC_SLOT(diagnosis->stage->tables, diagnosis->sequences, entry->sequence);
    if (sequence->packets++ == 0) {
        sequence->span = NC_EMPTY_SPAN;
        sequence->offset = entry->frame.offset;
    }
    sequence->lost += entry->outcome == NC_LOST;
    /* Times inside a payload are on a clock that the format fixes. */
    if (!nc_span_is_empty(items) && (entry->outcome != NC_PLACED || items.first != entry->time)) {
        nc_span_merge(&sequence->span, items);
        sequence->names_clock = true;
    }
    if (entry->outcome != NC_PLACED)
        return;
    sequence->names_clock |= !entry->follows_default || entry->has_legacy_time;
    if (!sequence->is_timed)
        sequence->raw_offset = nc_subtract_saturating(entry->time, packet->timestamp);
    sequence->is_timed = true;
    if (may_be_event(packet->payload_field) &&
        !(packet->has &
          (NC_HAS(NC_TRACK_DESCRIPTOR) | NC_HAS(NC_CHROME_LEGACY) | NC_HAS(NC_EXTENSIONS))))
        nc_span_add(&sequence->span, entry->time);
}

static void diagnose_snapshot(nc_diagnosis *diagnosis, const nc_entry *entry) {
    nc_verdict verdict = entry->addition.verdict;
    nc_tally *tally = verdict == NC_SNAPSHOT_RESTARTED            ? &diagnosis->restarts
                      : verdict == NC_SNAPSHOT_SCALED_TRACE_CLOCK ? &diagnosis->scaled_trace_clock
                      : verdict == NC_SNAPSHOT_NO_SEQUENCE        ? &diagnosis->no_sequence
                                                                  : NULL;
    if (tally)
        nc_tally_add(tally, 1, entry->frame.offset);
}

/* A merge has several too, but gives each a sequence of its own. */
static void count_config(nc_diagnosis *diagnosis, const nc_entry *entry) {
    if (diagnosis->configs.count == 0)
        diagnosis->config_sequence = entry->sequence;
    if (entry->sequence == diagnosis->config_sequence && diagnosis->configs.count++ == 1)
        diagnosis->configs.offset = entry->frame.offset;
}

/* One that could have been in a run counts as it would there. */
static nc_span times_of(const nc_diagnosis *diagnosis, const nc_entry *entry, nc_span items) {
    const nc_kind *kind = diagnosis->query->parser.kind;
    if (kind && kind->sites && kind->field != TracePacket_track_event_tag &&
        kind->field != TracePacket_track_descriptor_tag)
        return kind->is_state ? NC_EMPTY_SPAN : items;
    return entry->outcome == NC_PLACED ? (nc_span){entry->time, entry->time} : NC_EMPTY_SPAN;
}

static void place_entry(nc_diagnosis *diagnosis, const nc_entry *entry, nc_span items) {
    const nc_packet *packet = &entry->frame.packet;
    if (packet->has & NC_HAS(NC_SERVICE_EVENT)) {
        nc_bytes event = packet->part[NC_SERVICE_EVENT];
        diagnosis->has_started |= nc_find_number(event, ServiceEvent_tracing_started_tag) != 0;
        nc_follow_service_event(&diagnosis->rounds, event);
    }
    if (packet->has & NC_IS_CONTROL || nc_span_is_empty(items))
        return;
    nc_span_merge(&diagnosis->rounds.span, items);
    if (entry->ordinal % NC_PACKETS_PER_SAMPLE == 0 || entry->bundle.has_times)
        nc_sample_time(&diagnosis->rounds, items.last);
    if (!may_be_event(packet->payload_field))
        return;
    /* Either end of a bundle may be a stray. */
    const bool is_whole = nc_is_in_one_period(items);
    count_events(diagnosis, (nc_span){items.first, is_whole ? items.last : items.first}, 1);
    if (!is_whole)
        nc_add_to_period(diagnosis, (nc_span){items.last, items.last}, 1);
}

static void inspect_entry(nc_diagnosis *diagnosis, const nc_entry *entry, bool had_events) {
    const nc_packet *packet = &entry->frame.packet;
    const uint32_t field = packet->payload_field;
    /* The service says of every sequence's first packet that it may follow a loss. */
    nc_count_flaws(diagnosis, NC_SEQUENCE_GAPS, packet->has & NC_HAS_LOSS && had_events);
    nc_count_flaws(diagnosis, NC_ANONYMOUS_PACKETS,
                   packet->has & (NC_HAS(NC_TRACK_EVENT) | NC_HAS(NC_DEFAULTS)) &&
                       !(packet->has & NC_HAS_SEQUENCE) && entry->outcome < NC_LOST);
    if (!nc_is_read(entry))
        return;
    nc_count_flaws(diagnosis, NC_FTRACE_GAPS, entry->bundle.has_lost_events);
    nc_count_flaws(diagnosis, NC_UNTIMED_EVENTS,
                   entry->outcome == NC_UNTIMED &&
                       (field == TracePacket_track_event_tag ||
                        (field == TracePacket_gpu_counter_event_tag &&
                         nc_find_bytes(packet->payload, GpuCounterEvent_counters_tag).size > 0)));
    if (field != TracePacket_track_event_tag && field != TracePacket_ftrace_events_tag)
        nc_look_for_losses(diagnosis, &(nc_payload){field, entry->sequence, packet->payload});
}

nc_span nc_diagnose_entry(nc_diagnosis *diagnosis, const nc_entry *entry) {
    const nc_packet *packet = &entry->frame.packet;
    nc_timeline *timeline = diagnosis->stage->timeline;
    uint64_t offset = entry->frame.offset;
    /* The filter goes first, since damage is noted only by whoever meets it first. */
    diagnosis->filter->entry(diagnosis->filter, entry);
    const nc_span items = parse(diagnosis, entry);
    const bool had_events = entry->sequence < diagnosis->sequences.count &&
                            !nc_span_is_empty(diagnosis->sequences.at[entry->sequence].span);
    diagnose_sequence(diagnosis, entry, items);
    const nc_span times = times_of(diagnosis, entry, items);
    place_entry(diagnosis, entry, times);
    inspect_entry(diagnosis, entry, had_events);
    diagnose_snapshot(diagnosis, entry);

    uint32_t clock =
        entry->outcome == NC_PLACED || entry->outcome == NC_UNPLACED ? entry->clock : NC_NONE;
    if (entry->bundle.has_times || entry->has_legacy_time)
        clock = nc_clocks_find(
            diagnosis->converter,
            nc_clock_of_entry(entry, entry->has_legacy_time ? NC_MONOTONIC : entry->bundle.clock));
    count_packets(diagnosis, packet->payload_field, clock, 1);
    if (packet->payload_field == TracePacket_trace_config_tag)
        count_config(diagnosis, entry);
    if (entry->outcome == NC_UNPLACED && entry->cause == NORMCLOCK_NO_PATH &&
        nc_is_counted(entry)) {
        uint32_t id = entry->clock_id ? entry->clock_id : nc_trace_clock(timeline);
        nc_pathless *pathless =
            NC_ENTRY(diagnosis->stage->tables, diagnosis->pathless, id, entry->machine);
        if (pathless->packets.count == 0)
            pathless->clock = nc_clock_of_entry(entry, id);
        nc_tally_add(&pathless->packets, 1, offset);
    }
    return times;
}

void nc_diagnose_item(nc_diagnosis *diagnosis, const nc_item *item) {
    if (item->role <= NC_ITEM_IS_AN_END)
        nc_span_add(&diagnosis->span, item->time);
}

static void settle_span(nc_diagnosis *diagnosis) {
    if (!diagnosis->query->selection)
        diagnosis->span = nc_parsed_span(&diagnosis->query->parser);
}

void nc_diagnosis_play(nc_diagnosis *diagnosis, nc_playback *playback, nc_observer observer) {
    settle_span(diagnosis);
    playback->asks_owners_last = true;
    nc_playback_play(playback, observer);
    nc_tally_add(&diagnosis->flaws[NC_OVERLAPPING_SLICES], playback->model.overlapping_slices,
                 NC_NOWHERE);
    nc_tally_add(&diagnosis->flaws[NC_DEEP_SLICES], playback->model.too_deep_slices, NC_NOWHERE);
}

static void apply_gate(const nc_diagnosis *diagnosis) {
    nc_faults *faults = diagnosis->stage->faults;
    const normclock_gate gate = diagnosis->stage->options->fail_on;
    NC_EACH (finding, diagnosis->findings)
        if ((gate != NORMCLOCK_NO_GATE && finding->severity == NC_ERROR) ||
            (gate == NORMCLOCK_ON_WARNING && finding->severity == NC_WARNING))
            nc_note(faults, NORMCLOCK_FAILED_GATE, "the worst is %s", finding->kind);
    faults->causes[NORMCLOCK_FAILED_GATE].notice.has_offset = false;
    faults->causes[NORMCLOCK_FAILED_GATE].notice.offset = 0;
}

void nc_diagnosis_finish(nc_diagnosis *diagnosis) {
    settle_span(diagnosis);
    nc_count_unfinished_dumps(diagnosis);
    nc_measure_clocks(diagnosis);
    nc_find_joins(diagnosis);
    nc_measure_jumps(diagnosis);
    nc_find_faults(diagnosis);
    nc_find_missing_parts(diagnosis);
    if (!nc_find_stray_sequences(diagnosis) && !diagnosis->is_joined)
        nc_find_stray_events(diagnosis);
    nc_find_odd_times(diagnosis);
    nc_word_flaws(diagnosis);
    nc_find_unended_slices(diagnosis);
    NC_SORT(diagnosis->stage->tables, diagnosis->findings);
    NC_SORT(diagnosis->stage->tables, diagnosis->payloads);
    apply_gate(diagnosis);
}
