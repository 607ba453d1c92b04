/* Finds sequences whose times lie far from all others because they name no clock. */
#include <inttypes.h>
#include <stdio.h>

#include "base/text.h"
#include "check/diagnosis.h"

enum { MOST_STRAYS = 5, BETTER_BY = 10 };

#define NEAR NC_SECOND
#define HOPELESS (3600 * NC_SECOND)

static bool is_near(nc_span span, nc_span rest) {
    return nc_gap_between(span, rest) <=
           NC_MAX(NEAR, nc_subtract_saturating(rest.last, rest.first));
}

static nc_span shifted(const nc_diagnosis *diagnosis, nc_span span) {
    int64_t shift = diagnosis->stage->options->shift_ns;
    return nc_span_is_empty(span) ? span
                                  : (nc_span){nc_add_saturating(span.first, shift),
                                              nc_add_saturating(span.last, shift)};
}

/* Where the trace is known to be: its snapshots, the sequences that name a clock, and those near.
 */
static nc_span trusted_span(const nc_diagnosis *diagnosis) {
    const nc_clocks *clocks = diagnosis->converter;
    nc_span trusted = shifted(diagnosis, nc_listings_of(clocks, nc_target_clock(clocks)).span);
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

static bool fits(const nc_diagnosis *diagnosis, nc_clock_key key, nc_span raw, nc_span trusted,
                 int64_t gap) {
    nc_clocks *clocks = diagnosis->converter;
    uint32_t clock = nc_clocks_find(clocks, key);
    nc_span span;
    if (clock == NC_NONE || nc_profile_of(clocks, clock).is_delta ||
        !nc_clocks_read(clocks, clock, raw.first, false, &span.first) ||
        !nc_clocks_read(clocks, clock, raw.last, false, &span.last) ||
        nc_clocks_convert(clocks, clock, span.first, &span.first) != NC_CONVERTED ||
        nc_clocks_convert(clocks, clock, span.last, &span.last) != NC_CONVERTED)
        return false;
    return nc_gap_between(shifted(diagnosis, span), trusted) < gap / BETTER_BY;
}

/* 0 if none does. The coarse and raw clocks fit wherever these three do, so they come first. */
static uint32_t clock_that_fits(const nc_diagnosis *diagnosis, uint32_t sequence, nc_span raw,
                                nc_span trusted, int64_t gap) {
    static const uint32_t likely[] = {NC_MONOTONIC, NC_REALTIME, NC_BOOTTIME};
    for (size_t i = 0; i < NC_COUNT(likely) + NC_MIN(diagnosis->clocks.count, NC_MOST_CLOCKS_SHOWN);
         i++) {
        uint32_t id =
            i < NC_COUNT(likely) ? likely[i] : diagnosis->clocks.at[i - NC_COUNT(likely)].key.id;
        if (fits(diagnosis, nc_clock_of_sequence(diagnosis->stage->timeline, sequence, id), raw,
                 trusted, gap))
            return id;
    }
    return 0;
}

bool nc_find_stray_sequences(nc_diagnosis *diagnosis) {
    unsigned found = 0;
    nc_span trusted = trusted_span(diagnosis);
    for (uint32_t i = 0; i < diagnosis->sequences.count && found < MOST_STRAYS; i++) {
        const nc_sequence_facts *facts = &diagnosis->sequences.at[i];
        uint32_t id = nc_id_of_sequence(diagnosis->stage->timeline, i);
        if (facts->names_clock || nc_span_is_empty(facts->span) || is_near(facts->span, trusted))
            continue;
        int64_t gap = nc_gap_between(facts->span, trusted);
        nc_span raw = {nc_subtract_saturating(facts->span.first, facts->raw_offset),
                       nc_subtract_saturating(facts->span.last, facts->raw_offset)};
        uint32_t clock = clock_that_fits(diagnosis, i, raw, trusted, gap);
        if (!clock && gap < HOPELESS)
            continue;
        nc_finding *finding = nc_add_finding(diagnosis, NC_ERROR, "unlabelled_clock", NULL,
                                             (nc_tally){facts->packets, facts->offset});
        found++;
        NC_WRITE(finding->message,
                 "Sequence %" PRIu32 " names no clock, and its %" PRIu64
                 " packets lie %s %s the rest. %s%s%s",
                 id, facts->packets, nc_duration(gap).text,
                 facts->span.last < trusted.first ? "before" : "after",
                 clock ? "Read on " : "Its producer probably uses a clock that no snapshot lists.",
                 clock ? nc_describe_clock(clock).text : "",
                 clock ? " they fit, so its producer probably uses that." : "");
        char name[sizeof(nc_clock_text)];
        if (normclock_clock_name(clock))
            NC_WRITE(name, "%s", normclock_clock_name(clock));
        else
            NC_WRITE(name, "%" PRIu32, clock);
        if (clock) {
            NC_WRITE(finding->options, "--assume-clock=%" PRIu32 ":%s", id, name);
            NC_WRITE(finding->remedy, "Use %s. The producer should set timestamp_clock_id.",
                     finding->options);
        } else {
            NC_WRITE(finding->remedy, "The producer must set timestamp_clock_id and write a "
                                      "snapshot of that clock with the trace clock.");
        }
    }
    return found > 0;
}
