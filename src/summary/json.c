/* The summary for programs: one object, with a line for each row. */
#include <inttypes.h>

#include "payloads/binaries.h"
#include "slices/cells.h"
#include "summary/totals.h"

enum { MOST_SLICE_NAMES = 1000 };

#define KEY(name) NC_BEFORE(name, true)

/* Ends the line before it, which may then leave. */
static nc_buffer *open_row(const nc_totals *totals, bool is_first, nc_bytes name) {
    nc_output *output = totals->playback.stage->output;
    nc_put_string(&output->buffer, is_first ? "\n" : ",\n");
    nc_output_commit(output);
    nc_put_text_cell(&output->buffer, NC_LITERAL("{\"name\":"), name, true);
    return &output->buffer;
}

static void put_sources(const nc_totals *totals) {
    const nc_pool *names = &totals->playback.query->catalog->sources;
    NC_EACH (each, totals->sources)
        nc_printf(open_row(totals, each == totals->sources.at, nc_pool_get(names, each->source)),
                  ",\"events\":%" PRIu64 ",\"bytes\":%" PRIu64 "}", each->events, each->bytes);
}

static void put_processes(const nc_totals *totals) {
    const nc_playback *playback = &totals->playback;
    NC_EACH (each, totals->processes) {
        const nc_task *process = each->process;
        nc_buffer *out =
            open_row(totals, each == totals->processes.at, nc_name_of_task(playback, process));
        nc_put_id_cell(out, KEY("machine"),
                       process ? nc_machine_id(playback, process->machine) : NC_NO_ID, true);
        nc_put_id_cell(out, KEY("pid"), nc_id_of_task(process), true);
        nc_printf(out, ",\"events\":%" PRIu64 ",\"cpu_ns\":%" PRId64 "}", each->events,
                  each->cpu_ns);
    }
}

static void put_slices(nc_totals *totals) {
    const nc_slice_total *each;
    for (int row = 0; row < MOST_SLICE_NAMES && (each = nc_sorter_next(&totals->slices)); row++)
        nc_printf(open_row(totals, row == 0, nc_name_of_total(each)),
                  ",\"count\":%" PRIu64 ",\"total_ns\":%" PRId64 ",\"self_ns\":%" PRId64
                  ",\"max_ns\":%" PRId64 ",\"max_ts\":%" PRId64 "}",
                  each->count, each->total_ns, each->self_ns, each->max_ns, each->max_ts);
}

static void put_binaries(const nc_totals *totals) {
    const nc_catalog *catalog = totals->playback.query->catalog;
    NC_EACH (each, catalog->binaries) {
        nc_buffer *out =
            open_row(totals, each == catalog->binaries.at, nc_text_of(catalog, each->path));
        nc_put(out, KEY("build_id"));
        nc_put_build_id(out, nc_text_of(catalog, each->build_id));
        const normclock_binary *file = nc_file_of(totals, each);
        if (totals->playback.stage->options->binaries.find) {
            nc_put_id_cell(out, KEY("size"), file ? (int64_t)file->size : NC_NO_ID, true);
            nc_put_id_cell(out, KEY("load_bias"), file ? (int64_t)file->load_bias : NC_NO_ID, true);
        }
        nc_put_byte(out, '}');
    }
}

void nc_print_summary_json(nc_totals *totals) {
    nc_output *output = totals->playback.stage->output;
    nc_buffer *out = &output->buffer;
    bool has_span = !nc_span_is_empty(totals->span);
    nc_printf(out, "{\"events\":%" PRIu64 ",\"bytes\":%" PRIu64, totals->events, totals->bytes);
    nc_put_id_cell(out, KEY("first_ts"), has_span ? totals->span.first : NC_NO_ID, true);
    nc_put_id_cell(out, KEY("last_ts"), has_span ? totals->span.last : NC_NO_ID, true);
    nc_put_string(out, ",\n\"sources\":[");
    put_sources(totals);
    nc_put_string(out, "],\n\"processes\":[");
    put_processes(totals);
    nc_put_string(out, "],\n\"slices\":[");
    put_slices(totals);
    nc_put_string(out, "],\n\"binaries\":[");
    put_binaries(totals);
    nc_put_string(out, "]}\n");
    nc_output_commit(output);
}
