/* Puts what is wrong into words, each with its likely cause and a remedy. */
#include <inttypes.h>
#include <stdio.h>

#include "check/diagnosis.h"

enum { MOST_PATHLESS = 5, CLEARS_PER_BUFFER = 10 };

nc_finding *nc_add_finding(nc_diagnosis *diagnosis, nc_severity severity, const char *kind,
                           const char *statistic, nc_tally tally) {
    nc_finding *finding = NC_PUSH(diagnosis->stage->tables, diagnosis->findings);
    *finding =
        (nc_finding){.severity = severity, .kind = kind, .statistic = statistic, .tally = tally};
    return finding;
}

nc_finding *nc_add_counted(nc_diagnosis *diagnosis, nc_severity severity, const char *kind,
                           const char *statistic, nc_tally tally, const char *noun,
                           const char *what, const char *remedy) {
    if (tally.count == 0)
        return NULL;
    nc_finding *finding = nc_add_finding(diagnosis, severity, kind, statistic, tally);
    NC_WRITE(finding->message, "%" PRIu64 " %s%s %s", tally.count, noun, nc_plural(tally.count),
             what);
    NC_WRITE(finding->remedy, "%s", remedy);
    return finding;
}

nc_phrase nc_percentage(uint64_t part, uint64_t whole) {
    nc_phrase share;
    unsigned permille = (unsigned)((double)part / (double)whole * 2000 + 1) / 2;
    NC_WRITE(share.text, "%u.%u%%", permille / 10, permille % 10);
    return share;
}

static void find_missing_link(nc_diagnosis *diagnosis, const nc_pathless *pathless) {
    nc_timeline *timeline = diagnosis->stage->timeline;
    nc_clocks *clocks = diagnosis->converter;
    uint32_t index = nc_clocks_find(clocks, pathless->clock);
    nc_clock_profile clock = nc_profile_of(clocks, index);
    uint32_t nearest = clock.is_listed ? nc_nearest_neighbour(clocks, index) : NC_NONE;
    nc_clock_profile neighbour = nc_profile_of(clocks, nearest);
    nc_clock_text name = nc_describe_clock(pathless->clock.id),
                  output = nc_describe_clock(nc_output_clock(timeline));
    nc_clock_text other = nc_describe_clock(neighbour.key.id);
    nc_finding *finding =
        nc_add_finding(diagnosis, NC_ERROR, "no_path",
                       !clock.is_listed ? "clock_sync_failure_unknown_source_clock"
                       : nc_profile_of(clocks, nc_target_clock(clocks)).is_listed
                           ? "clock_sync_failure_no_path"
                           : "clock_sync_failure_unknown_target_clock",
                       pathless->packets);

    char why[NC_MESSAGE_SIZE / 2], where[64] = "";
    NC_WRITE(finding->remedy,
             "The producer must write a clock snapshot that lists both %s and %s%s.", name.text,
             output.text, pathless->clock.sequence ? ", on the same sequence" : "");
    if (pathless->clock.id == NC_UNDEFINED_CLOCK && !clock.is_listed) {
        NC_WRITE(why, "that label marks deltas that an earlier run could not place");
        NC_WRITE(finding->options, "--unplaced=drop");
        NC_WRITE(finding->remedy, "Check the original trace, or remove them with --unplaced=drop.");
    } else if (!clock.is_listed) {
        NC_WRITE(why, "no valid snapshot lists it");
    } else if (clock.steps_back) {
        NC_WRITE(why, "it steps back, so one reading means two instants");
        NC_WRITE(finding->options, "--clock=%" PRIu32, pathless->clock.id);
        NC_WRITE(finding->remedy,
                 "Keep that clock's own times with %s, or have the producer use a steady clock "
                 "such as boottime.",
                 finding->options);
    } else if (clock.distance != NC_UNREACHABLE) {
        NC_WRITE(why, "the snapshot that links it comes later than the look-ahead allows");
        NC_WRITE(finding->remedy,
                 "Raise --lookahead, or have the producer write the snapshot first.");
    } else if (nearest == NC_NONE) {
        NC_WRITE(why, "its snapshots list no other clock");
    } else if (neighbour.distance == NC_MAX_LINKS) {
        NC_WRITE(why, "the path through %s would take more than %d links", other.text,
                 NC_MAX_LINKS);
    } else {
        NC_WRITE(why, "it is linked to %s, but the link from there to %s is missing", other.text,
                 output.text);
    }
    if (pathless->clock.sequence)
        NC_WRITE(where, " of sequence %" PRIu32, pathless->clock.sequence);
    else if (pathless->clock.machine != NC_HOST)
        NC_WRITE(where, " of machine %" PRIu32,
                 nc_id_of_machine(timeline, pathless->clock.machine));
    NC_WRITE(finding->message,
             "No path leads from %s%s to %s, which leaves %" PRIu64 " packet%s unplaced: %s.",
             name.text, where, output.text, pathless->packets.count,
             nc_plural(pathless->packets.count), why);
}

static void find_lost_starts(nc_diagnosis *diagnosis, nc_tally lost) {
    normclock_summary counts = nc_timeline_summary(diagnosis->stage->timeline);
    uint64_t sequences = 0;
    NC_EACH (sequence, diagnosis->sequences)
        sequences += sequence->lost > 0;
    nc_span span = diagnosis->span;
    int64_t period_ms =
        nc_span_is_empty(span) ? 0 : (span.last - span.first) / CLEARS_PER_BUFFER / NC_MILLISECOND;
    nc_finding *finding =
        nc_add_finding(diagnosis, 2 * lost.count > counts.packets ? NC_ERROR : NC_WARNING,
                       "lost_state", "packet_skipped_seq_needs_incremental_state_invalid", lost);
    NC_WRITE(finding->message,
             "%" PRIu64 " packet%s (%s of all), on %" PRIu64
             " sequence%s, lost the incremental state that "
             "they need. A ring buffer probably overwrote the start of each sequence, or packets "
             "were dropped.",
             lost.count, nc_plural(lost.count), nc_percentage(lost.count, counts.packets).text,
             sequences, nc_plural(sequences));
    NC_WRITE(finding->remedy,
             "Record with incremental_state_config { clear_period_ms: %" PRId64
             " }, about a tenth of the time that the buffer "
             "holds, or with a larger buffer.",
             NC_MAX(period_ms, 100));
}

static uint64_t magnitude(int64_t value) {
    return value < 0 ? 0 - (uint64_t)value : (uint64_t)value;
}

static void find_jumps(nc_diagnosis *diagnosis, bool are_suspends) {
    const nc_jump *largest = NULL;
    NC_EACH (jump, diagnosis->jumps)
        if (jump->is_suspend == are_suspends &&
            (!largest || magnitude(jump->size) > magnitude(largest->size)))
            largest = jump;
    /* On the clock that stood still or stepped, its own events are where they belong. */
    if (!largest ||
        nc_output_clock(diagnosis->stage->timeline) == (are_suspends ? NC_MONOTONIC : NC_REALTIME))
        return;
    uint64_t count = are_suspends ? diagnosis->suspends : diagnosis->steps;
    nc_finding *finding =
        nc_add_finding(diagnosis, are_suspends ? NC_NOTE : NC_WARNING,
                       are_suspends ? "suspend" : "wall_clock_step",
                       !are_suspends && largest->size < 0 ? "clock_sync_failure_no_path" : NULL,
                       (nc_tally){count, NC_NOWHERE});
    NC_WRITE(finding->options, "--clock=%s", are_suspends ? "monotonic" : "realtime");
    if (are_suspends) {
        NC_WRITE(finding->message,
                 "The machine was suspended %" PRIu64
                 " time%s, for %s in all: the longest for %s, between the snapshots at %" PRId64
                 " and %" PRId64 ". Monotonic stood still, so its events from the resume to the "
                 "next snapshot are that much early on boottime.",
                 count, nc_plural(count), nc_duration(diagnosis->suspended_ns).text,
                 nc_duration(largest->size).text, largest->between.first, largest->between.last);
        NC_WRITE(
            finding->remedy,
            "Use --clock=monotonic to see the timeline without the gaps. Record with a shorter "
            "builtin_data_sources { snapshot_interval_ms } to narrow the doubt.");
        return;
    }
    NC_WRITE(finding->message,
             "The wall clock stepped %" PRIu64
             " time%s: the most by %s %s, between the snapshots at %" PRId64 " and %" PRId64
             ". NTP or a user probably set it. Logs and other realtime events near a step are "
             "misplaced, and dropped once it has read less than before.",
             count, nc_plural(count), nc_duration(largest->size).text + (largest->size < 0),
             largest->size < 0 ? "back" : "forward", largest->between.first, largest->between.last);
    NC_WRITE(finding->remedy, "Use --clock=realtime to keep such events at their own times. Have "
                              "producers use boottime, or let NTP slew while recording.");
}

static nc_tally tally_of(const nc_faults *faults, normclock_code cause) {
    return (nc_tally){faults->causes[cause].notice.count, faults->causes[cause].notice.offset};
}

static void find_bad_snapshots(nc_diagnosis *diagnosis) {
    nc_tally no_sequence = tally_of(diagnosis->stage->faults, NORMCLOCK_NO_SEQUENCE_ID);
    if (diagnosis->no_sequence.count > 0 &&
        (no_sequence.count == 0 || diagnosis->no_sequence.offset < no_sequence.offset))
        no_sequence.offset = diagnosis->no_sequence.offset;
    no_sequence.count += diagnosis->no_sequence.count;
    nc_add_counted(
        diagnosis, NC_ERROR, "no_sequence_id", NULL, no_sequence, "packet",
        "with a sequence's clock (64 to 127) but no sequence id. The trace processor "
        "refuses the whole trace, saying that \"sequence_id is zero\". "
        "A producer that writes its own file has probably left the id out.",
        "The producer must set trusted_packet_sequence_id, or use a global clock id of 128 "
        "or more.");
    nc_add_counted(diagnosis, NC_ERROR, "unit_on_trace_clock", "invalid_clock_snapshots",
                   diagnosis->scaled_trace_clock, "snapshot",
                   "ignored for giving the trace clock a unit other than 1 ns.",
                   "The producer must leave unit_multiplier_ns off the trace clock, and put scaled "
                   "times on a sequence's clock (64 to 127).");
}

/* The causes whose notices say enough. */
static const struct {
    normclock_code cause;
    nc_severity severity;
    const char *kind, *statistic, *remedy;
} plain_causes[] = {
    {NORMCLOCK_OUT_OF_RANGE, NC_ERROR, "before_zero", "trace_sorter_negative_timestamp_dropped",
     "The producer probably stamps packets with 0 or with another clock's time: it must leave the "
     "timestamp out or name the right clock. --unplaced=drop leaves them out."},
    {NORMCLOCK_DELTA_WITHOUT_BASE, NC_ERROR, "delta_before_snapshot", NULL,
     "The producer must write the snapshot of its delta clock first, and set "
     "SEQ_NEEDS_INCREMENTAL_STATE on the deltas."},
    {NORMCLOCK_UNPLACED_FTRACE, NC_ERROR, "unplaced_ftrace", "clock_sync_failure_no_path",
     "A snapshot that links ftrace's clock must come before the first bundle. Record with the "
     "kernel's boot clock if it has one."},
    {NORMCLOCK_MALFORMED_PAYLOAD, NC_ERROR, "damaged_payload", NULL,
     "Copy the trace again, as binary. If the copy is true, the producer wrote it so."},
    {NORMCLOCK_OUTPUT_STEPS_BACK, NC_WARNING, "output_steps_back", "invalid_clock_snapshots",
     "Choose a steady clock, such as boottime, as the --clock of the original trace."},
    {NORMCLOCK_LATE_TRACE_CLOCK, NC_WARNING, "late_trace_clock", NULL,
     "The producer must write the snapshot that names the trace clock first."},
    {NORMCLOCK_UNMOVED_PROTOVM, NC_WARNING, "unmoved_times", NULL,
     "Leave out --clock and --shift, or record without a ProtoVM."},
    {NORMCLOCK_UNMOVED_FIELD, NC_WARNING, "unmoved_times", NULL,
     "Choose a --clock that the trace clock has a path to, and that began earlier."},
    {NORMCLOCK_REUSED_TRACK, NC_ERROR, "reused_track", "track_descriptor_conflicting_reservation",
     "If traces were joined, give them to normclock as separate files. Otherwise the producer must "
     "make its track uuids unique among processes."},
    {NORMCLOCK_LEFT_OUT_OF_JSON, NC_WARNING, "left_out", NULL,
     "Keep the original, if those events matter. Perfetto's own format holds the kernel's too."},
    {NORMCLOCK_CUT_SHORT, NC_ERROR, "cut_off", NULL,
     "The recording or the copy probably stopped early: copy it again. normclock keeps every whole "
     "packet, and --salvage searches the rest too."},
    {NORMCLOCK_SKIPPED_DAMAGE, NC_WARNING, "damage", NULL,
     "Copy the trace again, as binary, or write what is left with --salvage."},
    {NORMCLOCK_UNVERIFIED_MEMBER, NC_WARNING, "unverified", NULL,
     "Copy the trace again, as binary. Until then, check any time that matters against another "
     "source."},
    {NORMCLOCK_UNDECODED, NC_WARNING, "undecoded", NULL,
     "perf script decodes these. For whole stacks in the trace, record with --call-graph fp."},
    {NORMCLOCK_TIMELESS_SAMPLES, NC_ERROR, "timeless_samples", NULL, "Record with -T."},
    {NORMCLOCK_STAND_IN_CPUS, NC_WARNING, "switches_without_cpu", NULL,
     "Record with --sample-cpu."},
    {NORMCLOCK_ETM_GAP, NC_WARNING, "etm_data_lost", NULL,
     "Record with a larger AUX buffer, or trace less code with an address filter."},
    {NORMCLOCK_UNFINISHED_PROFILE, NC_WARNING, "cut_off", NULL,
     "Copy the file again, or let the recorder finish: stop it with SIGINT, not SIGKILL."},
};

/* Empty if no filtering is sure to remove the cause. */
static const char *options_against(normclock_code cause) {
    switch (cause) {
    case NORMCLOCK_OUT_OF_RANGE: return "--unplaced=drop";
    case NORMCLOCK_CUT_SHORT:
    case NORMCLOCK_SKIPPED_DAMAGE: return "--salvage";
    default: return "";
    }
}

static void add_notice(nc_diagnosis *diagnosis, normclock_code cause, nc_severity severity,
                       const char *kind, const char *statistic, const char *remedy) {
    const nc_faults *faults = diagnosis->stage->faults;
    if (faults->causes[cause].notice.count == 0)
        return;
    const char *text = faults->causes[cause].text;
    nc_finding *finding =
        nc_add_finding(diagnosis, severity, kind, statistic, tally_of(faults, cause));
    NC_WRITE(finding->message, "%.*s.", (int)strcspn(text, ";"), text);
    NC_WRITE(finding->remedy, "%s", remedy);
    NC_WRITE(finding->options, "%s", options_against(cause));
}

void nc_find_faults(nc_diagnosis *diagnosis) {
    const nc_faults *faults = diagnosis->stage->faults;
    if (faults->status != NORMCLOCK_OK) {
        nc_finding *finding = nc_add_finding(diagnosis, NC_ERROR, "damage", NULL,
                                             (nc_tally){1, faults->error.notice.offset});
        NC_WRITE(finding->message, "Reading stopped here: %.*s.",
                 (int)strcspn(faults->error.text, ";"), faults->error.text);
        NC_WRITE(finding->options, "--salvage");
        NC_WRITE(finding->remedy, "Use --salvage to skip the damage and read on.");
    }
    find_bad_snapshots(diagnosis);
    for (uint32_t i = 0; i < NC_MIN(diagnosis->pathless.count, MOST_PATHLESS); i++)
        find_missing_link(diagnosis, &diagnosis->pathless.at[i]);
    if (faults->causes[NORMCLOCK_INVALID_SNAPSHOT].notice.count >
        diagnosis->no_sequence.count + diagnosis->scaled_trace_clock.count)
        add_notice(diagnosis, NORMCLOCK_INVALID_SNAPSHOT, NC_ERROR, "invalid_snapshot",
                   "invalid_clock_snapshots",
                   "The producer must list each clock once, keep its unit and kind, and make only "
                   "clocks 64 to 127 incremental.");
    if (faults->causes[NORMCLOCK_LOST_PACKETS].notice.count > 0)
        find_lost_starts(diagnosis, tally_of(faults, NORMCLOCK_LOST_PACKETS));
    for (size_t i = 0; i < NC_COUNT(plain_causes); i++)
        add_notice(diagnosis, plain_causes[i].cause, plain_causes[i].severity, plain_causes[i].kind,
                   plain_causes[i].statistic, plain_causes[i].remedy);
    find_jumps(diagnosis, false);
    find_jumps(diagnosis, true);
}
