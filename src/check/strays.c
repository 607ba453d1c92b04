/* Finds sequences whose times lie far from all others because they name no clock. */
#include <inttypes.h>
#include <stdio.h>

#include "base/text.h"
#include "check/diagnosis.h"

enum { MOST_STRAYS = 5, BETTER_BY = 10 };

#define NEAR NC_SECOND
#define HOPELESS (3600 * NC_SECOND)

static int64_t gap_between(nc_span a, nc_span b) {
    return NC_MAX(
        NC_MAX(nc_subtract_saturating(a.first, b.last), nc_subtract_saturating(b.first, a.last)),
        0);
}

static bool is_near(nc_span span, nc_span rest) {
    return gap_between(span, rest) <= NC_MAX(NEAR, nc_subtract_saturating(rest.last, rest.first));
}

/* Where the trace is known to be: its snapshots, the sequences that name a clock, and those near.
 */
static nc_span trusted_span(const nc_diagnosis *diagnosis) {
    nc_timeline *timeline = diagnosis->stage->timeline;
    const nc_clocks *clocks = &timeline->links.clocks;
    nc_span trusted = NC_EMPTY_SPAN;
    for (uint32_t at = clocks->clocks.at[clocks->target].first_membership; at != NC_NONE;
         at = clocks->members.at[at].next_of_clock) {
        const nc_series *series = &clocks->series.at[clocks->members.at[at].series];
        for (uint32_t row = 0; !series->assumed && row < nc_series_rows(series); row++)
            nc_span_add(&trusted,
                        nc_add_saturating(nc_series_reading(series, row, at - series->first_member),
                                          timeline->options->shift_ns));
    }
    const nc_sequence_facts *busiest = NULL;
    NC_EACH (sequence, diagnosis->sequences) {
        if (sequence->names_clock)
            nc_span_merge(&trusted, sequence->span);
        if (!nc_span_is_empty(sequence->span) && (!busiest || sequence->packets > busiest->packets))
            busiest = sequence;
    }
    nc_span core = nc_span_is_empty(trusted) && busiest ? busiest->span : trusted;
    NC_EACH (sequence, diagnosis->sequences)
        if (!nc_span_is_empty(sequence->span) && is_near(sequence->span, core))
            nc_span_merge(&trusted, sequence->span);
    return trusted;
}

static bool fits(nc_timeline *timeline, nc_clock_key key, nc_span raw, nc_span trusted,
                 int64_t gap) {
    nc_clocks *clocks = &timeline->links.clocks;
    uint32_t clock = nc_clocks_find(clocks, key);
    nc_span span;
    if (clock == NC_NONE || clocks->clocks.at[clock].cached.keep ||
        !nc_clocks_read(clocks, clock, raw.first, false, &span.first) ||
        !nc_clocks_read(clocks, clock, raw.last, false, &span.last) ||
        nc_clocks_convert(clocks, clock, span.first, &span.first) != NC_CONVERTED ||
        nc_clocks_convert(clocks, clock, span.last, &span.last) != NC_CONVERTED)
        return false;
    span = (nc_span){nc_add_saturating(span.first, timeline->options->shift_ns),
                     nc_add_saturating(span.last, timeline->options->shift_ns)};
    return gap_between(span, trusted) < gap / BETTER_BY;
}

/* 0 if none does. The coarse and raw clocks fit wherever these three do, so they come first. */
static uint32_t clock_that_fits(const nc_diagnosis *diagnosis, const nc_sequence *sequence,
                                nc_span raw, nc_span trusted, int64_t gap) {
    static const uint32_t likely[] = {NC_MONOTONIC, NC_REALTIME, NC_BOOTTIME};
    for (size_t i = 0; i < NC_COUNT(likely) + NC_MIN(diagnosis->clocks.count, NC_MOST_CLOCKS_SHOWN);
         i++) {
        uint32_t id =
            i < NC_COUNT(likely) ? likely[i] : diagnosis->clocks.at[i - NC_COUNT(likely)].key.id;
        if (fits(diagnosis->stage->timeline, nc_clock_on(sequence->machine, sequence->id, id), raw,
                 trusted, gap))
            return id;
    }
    return 0;
}

void nc_find_stray_sequences(nc_diagnosis *diagnosis) {
    nc_span trusted = trusted_span(diagnosis);
    for (uint32_t i = 0, found = 0; i < diagnosis->sequences.count && found < MOST_STRAYS; i++) {
        const nc_sequence_facts *facts = &diagnosis->sequences.at[i];
        const nc_sequence *sequence = &diagnosis->stage->timeline->sequences.at[i];
        if (facts->names_clock || nc_span_is_empty(facts->span) || is_near(facts->span, trusted))
            continue;
        int64_t gap = gap_between(facts->span, trusted);
        nc_span raw = {nc_subtract_saturating(facts->span.first, facts->raw_offset),
                       nc_subtract_saturating(facts->span.last, facts->raw_offset)};
        uint32_t clock = clock_that_fits(diagnosis, sequence, raw, trusted, gap);
        if (!clock && gap < HOPELESS)
            continue;
        nc_finding *finding = nc_add_finding(diagnosis, NC_ERROR, "unlabelled_clock", NULL,
                                             (nc_tally){facts->packets, facts->offset});
        found++;
        NC_WRITE(finding->message,
                 "Sequence %" PRIu32 " names no clock, and its %" PRIu64
                 " packets lie %s %s the rest. %s%s%s",
                 sequence->id, facts->packets, nc_duration(gap).text,
                 facts->span.last < trusted.first ? "before" : "after",
                 clock ? "Read on " : "Its producer probably uses a clock that no snapshot lists.",
                 clock ? nc_describe_clock(clock).text : "",
                 clock ? " they fit, so its producer probably uses that." : "");
        char name[sizeof(nc_clock_text)];
        if (normclock_clock_name(clock))
            NC_WRITE(name, "%s", normclock_clock_name(clock));
        else
            NC_WRITE(name, "%" PRIu32, clock);
        if (clock)
            NC_WRITE(finding->remedy,
                     "Use --assume-clock=%" PRIu32
                     ":%s. The producer should set timestamp_clock_id.",
                     sequence->id, name);
        else
            NC_WRITE(finding->remedy, "The producer must set timestamp_clock_id and write a "
                                      "snapshot of that clock with the trace clock.");
    }
}
