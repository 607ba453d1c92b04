/* Finds times that are placed as the trace says, but can hardly be what the producer meant. */
#include <inttypes.h>
#include <stdio.h>

#include "base/sort.h"
#include "check/diagnosis.h"

/* A period is 18 minutes, and a trace that fills this many has no one middle to be far from. */
enum { PERIOD_BITS = 40, MOST_PERIODS = 4096, PACKETS_PER_STRAY = 10 };

/* No producer keeps up a packet in this few nanoseconds, over this many. */
enum { SHORTEST_PACE = 20, FEWEST_FOR_PACE = 100 };

#define FAR (3600 * NC_SECOND)
#define YEAR (INT64_C(31557600) * NC_SECOND)
#define UNIX_TIMES ((nc_span){40 * YEAR, 100 * YEAR}) /* From 2010 to 2070. */

void nc_add_to_period(nc_diagnosis *diagnosis, nc_span span, uint64_t packets) {
    if (diagnosis->periods.count >= MOST_PERIODS)
        return;
    nc_period_facts *period = NC_ENTRY(diagnosis->stage->tables, diagnosis->periods,
                                       (uint64_t)(span.first >> PERIOD_BITS), 0);
    if (period->packets == 0)
        period->span = span;
    nc_span_merge(&period->span, span);
    period->packets += packets;
}

bool nc_is_in_one_period(nc_span span) {
    return span.first >> PERIOD_BITS == span.last >> PERIOD_BITS;
}

/* Joins those that are near, and leaves out those that hold only packets that are no events. */
static void join_periods(nc_diagnosis *diagnosis) {
    nc_period_facts *all = diagnosis->periods.at;
    uint32_t count = 0;
    NC_SORT(diagnosis->stage->tables, diagnosis->periods);
    NC_EACH (period, diagnosis->periods) {
        if (period->span.last < diagnosis->span.first || period->span.first > diagnosis->span.last)
            continue;
        if (count > 0 &&
            nc_subtract_saturating(period->span.first, all[count - 1].span.last) < FAR) {
            nc_span_merge(&all[count - 1].span, period->span);
            all[count - 1].packets += period->packets;
        } else {
            all[count++] = *period;
        }
    }
    diagnosis->periods.count = count;
}

void nc_find_stray_events(nc_diagnosis *diagnosis) {
    if (diagnosis->periods.count >= MOST_PERIODS)
        return;
    join_periods(diagnosis);
    const nc_period_facts *bulk = diagnosis->periods.at;
    NC_EACH (period, diagnosis->periods)
        bulk = period->packets > bulk->packets ? period : bulk;
    nc_tally strays = {0};
    int64_t furthest = 0;
    NC_EACH (period, diagnosis->periods) {
        if (period == bulk)
            continue;
        nc_tally_add(&strays, period->packets, NC_NOWHERE);
        furthest = NC_MAX(furthest, nc_gap_between(period->span, bulk->span));
    }
    if (strays.count == 0 || strays.count > bulk->packets / PACKETS_PER_STRAY)
        return;
    int64_t length = nc_subtract_saturating(bulk->span.last, bulk->span.first);
    if (furthest < length)
        return;
    nc_finding *finding = nc_add_finding(diagnosis, NC_WARNING, "stray_events", NULL, strays);
    NC_WRITE(finding->message,
             "%" PRIu64 " packet%s with events up to %s from all the others, which lie within %s. "
             "A viewer opens on the whole span, and shows the rest as a sliver.",
             strays.count, nc_plural(strays.count), nc_duration(furthest).text,
             nc_duration(length).text);
    NC_WRITE(finding->options, "--start=%" PRId64 " --end=%" PRId64, bulk->span.first,
             nc_add_saturating(bulk->span.last, 1));
    NC_WRITE(finding->remedy,
             "Cut them away with %s. Their producer probably wrote a stale time, or another "
             "clock's.",
             finding->options);
}

static bool is_unix_time(int64_t ns) {
    return ns >= UNIX_TIMES.first && ns <= UNIX_TIMES.last;
}

static void find_unix_times(nc_diagnosis *diagnosis, int64_t first) {
    uint32_t clock = nc_output_clock(diagnosis->stage->timeline);
    int64_t wall;
    if (clock < NC_MONOTONIC || clock > NC_BOOTTIME || !is_unix_time(first) ||
        nc_wall_time(diagnosis, diagnosis->span.first, &wall))
        return;
    nc_finding *finding =
        nc_add_finding(diagnosis, NC_WARNING, "unix_times", NULL, (nc_tally){1, NC_NOWHERE});
    NC_WRITE(finding->message,
             "The times are on %s, which counts from a boot, but start at %" PRId64
             " years. As Unix times they start at %.19s UTC, so they probably are those. They will "
             "not line up with anything else on that clock.",
             nc_describe_clock(clock).text, first / YEAR, nc_utc(first).text);
    bool is_unlabelled = !nc_is_trace_clock_named(diagnosis->stage->timeline);
    if (is_unlabelled)
        NC_WRITE(finding->options, "--assume-clock=realtime --clock=realtime");
    NC_WRITE(finding->remedy,
             "%s%s%sThe producer should write a snapshot that names realtime as the trace clock.",
             is_unlabelled ? "Use " : "", finding->options, is_unlabelled ? ". " : "");
}

/* NULL if no sequence's pace is past belief. */
static const nc_sequence_facts *too_quick(const nc_diagnosis *diagnosis) {
    NC_EACH (sequence, diagnosis->sequences) {
        int64_t length = nc_subtract_saturating(sequence->span.last, sequence->span.first);
        if (sequence->packets >= FEWEST_FOR_PACE && length > 0 &&
            (uint64_t)length / SHORTEST_PACE < sequence->packets)
            return sequence;
    }
    return NULL;
}

/* As nanoseconds, Unix microseconds are three weeks after a boot, which is odd only in a trace that
 * is very short and has no snapshot. */
static void find_microseconds(nc_diagnosis *diagnosis, int64_t first) {
    const int64_t length = nc_subtract_saturating(diagnosis->span.last, diagnosis->span.first);
    const nc_sequence_facts *quick = too_quick(diagnosis);
    int64_t scaled = 0;
    bool is_date = nc_timeline_summary(diagnosis->stage->timeline).snapshots == 0 && length > 0 &&
                   length < 100 * NC_MILLISECOND && nc_multiply(first, NC_MICROSECOND, &scaled) &&
                   is_unix_time(scaled);
    if (!is_date && !(quick && length < NC_SECOND))
        return;
    nc_finding *finding =
        nc_add_finding(diagnosis, NC_WARNING, "microseconds", NULL, (nc_tally){1, NC_NOWHERE});
    if (is_date)
        NC_WRITE(finding->message,
                 "The whole trace lasts %s. Read as microseconds it lasts %s and starts at %.19s "
                 "UTC, so its times are probably in those.",
                 nc_duration(length).text, nc_duration(length * NC_MICROSECOND).text,
                 nc_utc(scaled).text);
    else
        NC_WRITE(finding->message,
                 "One sequence has %" PRIu64 " packets within %s, faster than a thread can write "
                 "them. Its times are probably in microseconds, or a coarser unit.",
                 quick->packets, nc_duration(quick->span.last - quick->span.first).text);
    NC_WRITE(finding->remedy, "The producer must write nanoseconds, or use a clock of its own (64 "
                              "to 127) whose snapshot gives unit_multiplier_ns.");
}

void nc_find_odd_times(nc_diagnosis *diagnosis) {
    if (nc_span_is_empty(diagnosis->span))
        return;
    int64_t first =
        nc_subtract_saturating(diagnosis->span.first, diagnosis->stage->options->shift_ns);
    find_unix_times(diagnosis, first);
    find_microseconds(diagnosis, first);
}
