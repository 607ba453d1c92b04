/* Finds that a file is not one whole recording: it is empty, stops early, or is several joined. */
#include <inttypes.h>
#include <stdio.h>

#include "check/diagnosis.h"

static bool only_describes(uint32_t field) {
    const nc_kind *kind = nc_kind_of(field);
    return (kind && kind->is_state) || field == TracePacket_service_event_tag;
}

static void find_emptiness(nc_diagnosis *diagnosis) {
    uint64_t packets = nc_timeline_summary(diagnosis->stage->timeline).packets;
    NC_EACH (payload, diagnosis->payloads)
        if (!only_describes(payload->field))
            return;
    nc_finding *finding =
        nc_add_finding(diagnosis, NC_ERROR, "empty", NULL, (nc_tally){1, NC_NOWHERE});
    NC_WRITE(finding->message, "%s",
             packets == 0 ? "The trace has no packets."
                          : "The trace has no events: its packets only describe the recording.");
    NC_WRITE(finding->remedy, "%s",
             packets == 0 ? "See that the recorder had finished, and that the copy is whole."
                          : "See that the config names data sources and categories that exist, and "
                            "that the program ran while it was recorded.");
}

static bool has_payload(const nc_diagnosis *diagnosis, uint32_t field) {
    return NC_LOOK_UP(diagnosis->payloads, field, 0) != NULL;
}

/* A file that is cut between two packets shows it in no other way. */
static void find_missing_ending(nc_diagnosis *diagnosis) {
    const nc_faults *faults = diagnosis->stage->faults;
    if (faults->causes[NORMCLOCK_CUT_SHORT].notice.count > 0 || !diagnosis->has_started ||
        diagnosis->configs.count == 0 || has_payload(diagnosis, TracePacket_trace_stats_tag))
        return;
    nc_finding *finding =
        nc_add_finding(diagnosis, NC_ERROR, "no_ending", NULL, (nc_tally){1, NC_NOWHERE});
    NC_WRITE(finding->message,
             "The tracing service began this trace, but the statistics that it writes at the end "
             "are missing. The file was probably cut short, or is still being written.");
    NC_WRITE(finding->remedy, "Copy it again once the recorder has finished.");
}

/* The furthest that any series of snapshots goes back. */
static int64_t longest_step_back(const nc_diagnosis *diagnosis) {
    nc_clocks *clocks = diagnosis->converter;
    int64_t longest = 0;
    for (uint32_t clock = 0; clock < nc_clock_count(clocks); clock++) {
        nc_link link = nc_link_of(clocks, clock);
        for (uint32_t row = 1; row < link.count; row++)
            longest = NC_MAX(longest, nc_subtract_saturating(nc_link_time(clocks, link, row - 1),
                                                             nc_link_time(clocks, link, row)));
    }
    return longest;
}

static bool needs_snapshots(const nc_diagnosis *diagnosis) {
    NC_EACH (clock, diagnosis->clocks)
        if (clock > diagnosis->clocks.at && clock->packets > 0)
            return true;
    return false;
}

/* A producer may write one snapshot a little late. It takes more to show a join: a second config,
 * a track of two processes, or a step back over much of the trace. */
void nc_find_joins(nc_diagnosis *diagnosis) {
    const nc_tally restarts = diagnosis->restarts;
    const nc_span span = diagnosis->span;
    const int64_t step = restarts.count > 0 ? longest_step_back(diagnosis) : 0;
    const bool has_reuse =
        diagnosis->stage->faults->causes[NORMCLOCK_REUSED_TRACK].notice.count > 0;
    const char *apart = "Give normclock the parts as separate files, so that it keeps their ids "
                        "and their clocks apart.";
    const bool goes_far_back =
        step >= NC_MAX(NC_SECOND, nc_subtract_saturating(span.last, span.first) / 2);
    diagnosis->is_joined = diagnosis->configs.count > 1 || has_reuse || goes_far_back;
    char what[NC_MESSAGE_SIZE / 2];
    NC_WRITE(what,
             "earlier than the one before, by up to %s%s. The trace processor rejects such a "
             "snapshot, and may then misplace or drop events.",
             nc_duration(step).text,
             diagnosis->is_joined ? ": traces were probably concatenated" : "");
    if (diagnosis->is_joined && restarts.count > 0) {
        nc_add_counted(diagnosis, NC_WARNING, "concatenated", "invalid_clock_snapshots", restarts,
                       "snapshot", what, apart);
    } else if (diagnosis->configs.count > 1) {
        nc_add_counted(diagnosis, NC_WARNING, "concatenated", NULL,
                       (nc_tally){diagnosis->configs.count - 1, diagnosis->configs.offset},
                       "trace config",
                       "after the first: traces were probably concatenated, and may share "
                       "sequence ids.",
                       apart);
    } else if (restarts.count > 0 && needs_snapshots(diagnosis)) {
        nc_add_counted(diagnosis, NC_WARNING, "early_snapshot", "invalid_clock_snapshots", restarts,
                       "snapshot", what,
                       "Pipe the trace through normclock, which places each event by its own "
                       "snapshot.")
            ->is_command = true;
    }
}

void nc_find_missing_parts(nc_diagnosis *diagnosis) {
    if (diagnosis->stage->faults->status != NORMCLOCK_OK)
        return; /* The rest was not read. */
    find_emptiness(diagnosis);
    find_missing_ending(diagnosis);
}
