#include "check/rounds.h"

#include "packet/scan.h"

enum { MOST_TIMES = 4096, FLUSHES_PER_ROUND = 2 };

static void thin_out(nc_rounds *rounds) {
    rounds->times.count /= 2;
    rounds->earlier /= 2;
    for (uint32_t i = 0; i < rounds->times.count; i++)
        rounds->times.at[i] = rounds->times.at[2 * i + 1];
}

void nc_sample_time(nc_rounds *rounds, int64_t time) {
    if (rounds->times.count >= MOST_TIMES)
        thin_out(rounds);
    *NC_PUSH(rounds->arena, rounds->times) = time;
}

static void end_round(nc_rounds *rounds) {
    uint32_t kept = 0;
    if (!nc_span_is_empty(rounds->span)) {
        nc_sample_time(rounds, rounds->span.first);
        nc_sample_time(rounds, rounds->span.last);
    }
    for (uint32_t i = 0; i < rounds->times.count; i++) {
        int64_t time = rounds->times.at[i];
        if (i < rounds->earlier && time <= rounds->span.first)
            rounds->horizon = NC_MAX(rounds->horizon, time);
        else
            rounds->times.at[kept++] = time;
    }
    rounds->times.count = rounds->earlier = kept;
    rounds->flushes = 0;
    rounds->span = NC_EMPTY_SPAN;
}

void nc_follow_service_event(nc_rounds *rounds, nc_bytes payload) {
    rounds->flushes += nc_find_number(payload, ServiceEvent_all_data_sources_flushed_tag) != 0;
    if (rounds->flushes >= FLUSHES_PER_ROUND &&
        nc_find_number(payload, ServiceEvent_read_tracing_buffers_completed_tag))
        end_round(rounds);
}
