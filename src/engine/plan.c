#include "engine/plan.h"

#include "check/check.h"
#include "cut/cut.h"
#include "engine/options.h"
#include "engine/stream.h"
#include "list/list.h"
#include "report/report.h"
#include "rewrite/rewriter.h"
#include "slices/events.h"
#include "slices/slices.h"
#include "summary/summary.h"

enum { BYTES_PER_SEQUENCE = 1024, BYTES_PER_SNAPSHOT = 200, MOST_SEQUENCES = 1 << 25 };

/* The index of scratch space is this much smaller than the tables, and enough for a TiB by default.
 */
enum { TABLES_PER_INDEX = 16 };

#define SMALLEST_PACKET_LIMIT (64 * NC_KIB)
#define FIXED_CLOCK_BYTES (10 * NC_MIB) /* Shapes, and packets held for the trace clock. */
#define FIXED_BYTES NC_MIB

bool nc_lay_out(const normclock_options *options, nc_layout *layout) {
    const normclock_limits *limits = &options->limits;
    if (limits->packet_bytes < SMALLEST_PACKET_LIMIT ||
        limits->packet_bytes > NC_LARGEST_PACKET_LIMIT || limits->sequences > MOST_SEQUENCES ||
        (uint64_t)limits->snapshots >> 32 || (uint64_t)limits->table_bytes >> 40 ||
        (uint64_t)options->assumption_count >> 24)
        return false;
    bool only_filters = nc_only_filters(options);
    unsigned packet_buffers = !only_filters ? 3 : options->unplaced == NORMCLOCK_DROP ? 2 : 1;
    uint64_t clocks = FIXED_CLOCK_BYTES + (uint64_t)limits->sequences * BYTES_PER_SEQUENCE +
                      (uint64_t)limits->snapshots * BYTES_PER_SNAPSHOT;
    uint64_t tables = only_filters ? 0 : limits->table_bytes;
    uint64_t spilled = options->scratch.write
                           ? NC_MAX(NC_SPILL_INDEX_BYTES, tables / TABLES_PER_INDEX)
                           : NC_MAX(limits->table_bytes, limits->packet_bytes);
    uint64_t total = FIXED_BYTES + clocks + 2 * tables + spilled + nc_stream_size(options) +
                     (only_filters ? 0 : NC_KEEPING_SIZE) +
                     (uint64_t)packet_buffers * nc_packet_room(options) +
                     options->assumption_count * sizeof *options->assumptions;
    *layout = (nc_layout){(size_t)clocks, (size_t)tables, (size_t)spilled, (size_t)total};
    return total < SIZE_MAX / 2;
}

static nc_consumer *new_mode(nc_query *query) {
    switch (query->stage->options->format) {
    case NORMCLOCK_TRACE: return nc_cut_new(query);
    case NORMCLOCK_LIST_TSV:
    case NORMCLOCK_LIST_JSONL: return nc_list_new(query);
    case NORMCLOCK_SLICES_TSV:
    case NORMCLOCK_SLICES_JSONL: return nc_slices_new(query);
    case NORMCLOCK_SUMMARY_TEXT:
    case NORMCLOCK_SUMMARY_JSON: return nc_summary_new(query);
    case NORMCLOCK_EVENTS: return nc_events_new(query);
    case NORMCLOCK_REPORT: return nc_report_new(query);
    default: return nc_check_new(query);
    }
}

nc_readings nc_plan_readings(nc_stage *stage) {
    if (nc_only_filters(stage->options))
        return (nc_readings){.mode = nc_filter_new(stage)};
    nc_query *query = nc_query_new(stage);
    nc_consumer *mode = new_mode(query);
    return (nc_readings){.survey = nc_survey_new(query), .mode = mode};
}
