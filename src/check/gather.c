/* Counts while the trace goes by. */
#include "base/sort.h"
#include "check/diagnosis.h"

void nc_diagnosis_begin(nc_diagnosis *diagnosis, nc_query *query) {
    diagnosis->stage = query->stage;
    diagnosis->query = query;
    diagnosis->converter = nc_known_clocks(query->stage->timeline);
    diagnosis->span = NC_EMPTY_SPAN;
    diagnosis->filter = nc_dry_filter_new(query->stage);
    diagnosis->filter->begin(diagnosis->filter);
}

/* Only the filter, which the diagnosis runs, decides how a check ends. */
static void begin_parsing(const nc_diagnosis *diagnosis) {
    diagnosis->stage->faults->is_advisory = diagnosis->stage->options->format != NORMCLOCK_REPORT;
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

void nc_diagnose_run(nc_diagnosis *diagnosis, const nc_run *run) {
    begin_parsing(diagnosis);
    nc_parse_run(&diagnosis->query->parser, run);
    diagnosis->stage->faults->is_advisory = false;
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
        nc_sequence_facts *sequence = &diagnosis->sequences.at[first->sequence];
        sequence->packets += (uint64_t)(plain - first);
        if (run->is_lost) {
            sequence->lost += (uint64_t)(plain - first);
            count_packets(diagnosis, field, NC_NONE, (uint64_t)(plain - first));
            continue;
        }
        sequence->names_clock |= labels != 0;
        if (field && field != TracePacket_track_descriptor_tag)
            nc_span_merge(&sequence->span, span);
        count_packets(diagnosis, field, first->clock, (uint64_t)(plain - first));
    }
}

/* Returns the span of the entry's own items. */
static nc_span parse(nc_diagnosis *diagnosis, const nc_entry *entry) {
    begin_parsing(diagnosis);
    /* The parser inspects any other as it reads it. */
    if (!nc_is_read(entry) || entry->bundle.is_malformed ||
        entry->frame.packet.payload_field != TracePacket_ftrace_events_tag)
        nc_inspect_bundle(diagnosis->stage->timeline, entry);
    nc_span span = nc_parse_for_span(diagnosis->query, entry);
    diagnosis->stage->faults->is_advisory = false;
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
    /* Producers stamp descriptors with 0, or with a delta that they do not mean. */
    if (packet->payload_field &&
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
        nc_tally_add(tally, entry->frame.offset);
}

/* A merge has several too, but gives each a sequence of its own. */
static void count_config(nc_diagnosis *diagnosis, const nc_entry *entry) {
    if (diagnosis->configs.count == 0)
        diagnosis->config_sequence = entry->sequence;
    if (entry->sequence == diagnosis->config_sequence && diagnosis->configs.count++ == 1)
        diagnosis->configs.offset = entry->frame.offset;
}

void nc_diagnose_entry(nc_diagnosis *diagnosis, const nc_entry *entry) {
    const nc_packet *packet = &entry->frame.packet;
    nc_timeline *timeline = diagnosis->stage->timeline;
    uint64_t offset = entry->frame.offset;
    /* The filter goes first, since damage is noted only by whoever meets it first. */
    diagnosis->filter->entry(diagnosis->filter, entry);
    diagnose_sequence(diagnosis, entry, parse(diagnosis, entry));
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
    uint64_t unplaced_items = diagnosis->query->parser.unplaced_items;
    if (unplaced_items > 0 && diagnosis->unplaced_items.count == 0)
        diagnosis->unplaced_items.offset = offset;
    diagnosis->unplaced_items.count = unplaced_items;
    if (entry->outcome == NC_UNPLACED && entry->cause == NC_NO_PATH && nc_is_counted(entry)) {
        uint32_t id = entry->clock_id ? entry->clock_id : nc_trace_clock(timeline);
        nc_pathless *pathless =
            NC_ENTRY(diagnosis->stage->tables, diagnosis->pathless, id, entry->machine);
        if (pathless->packets.count == 0)
            pathless->clock = nc_clock_of_entry(entry, id);
        nc_tally_add(&pathless->packets, offset);
    }
}

void nc_diagnose_item(nc_diagnosis *diagnosis, const nc_item *item) {
    if (item->role <= NC_ITEM_IS_AN_END)
        nc_span_add(&diagnosis->span, item->time);
}

void nc_diagnosis_finish(nc_diagnosis *diagnosis) {
    if (!diagnosis->query->selection)
        diagnosis->span = nc_parsed_span(&diagnosis->query->parser);
    nc_measure_clocks(diagnosis);
    nc_find_faults(diagnosis);
    NC_SORT(diagnosis->stage->tables, diagnosis->findings);
    NC_SORT(diagnosis->stage->tables, diagnosis->payloads);
}
