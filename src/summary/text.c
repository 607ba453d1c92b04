/* The summary for people: the top of each table, with names last so that columns stay straight. */
#include <inttypes.h>
#include <stdio.h>

#include "base/text.h"
#include "payloads/binaries.h"
#include "summary/totals.h"

enum { TOP = 10, LONGEST_NAME = 100 };

/* "1.5 MB" */
static nc_phrase size_phrase(uint64_t bytes) {
    static const char units[][3] = {"kB", "MB", "GB", "TB", "PB", "EB"};
    nc_phrase phrase;
    size_t unit = 0;
    uint64_t tenths = bytes / 100;
    for (; tenths >= 10000; tenths /= 1000)
        unit++;
    if (bytes < 1000)
        (void)snprintf(phrase.text, sizeof phrase.text, "%" PRIu64 " B", bytes);
    else
        (void)snprintf(phrase.text, sizeof phrase.text, "%" PRIu64 ".%" PRIu64 " %s", tenths / 10,
                       tenths % 10, units[unit]);
    return phrase;
}

/* The name ends the row. */
static void put_name(nc_buffer *out, nc_bytes name) {
    size_t size = NC_MIN(name.size, LONGEST_NAME);
    while (size > 0 && size < name.size && (name.data[size] & 0xc0) == 0x80)
        size--; /* Not in the middle of a character. */
    nc_put_string(out, "  ");
    nc_put_tsv_text(out, name.data ? (nc_bytes){name.data, size} : NC_LITERAL("(no name)"), false);
    nc_put_string(out, size < name.size ? "...\n" : "\n");
}

static void put_rest(nc_buffer *out, uint64_t rows) {
    if (rows > TOP)
        nc_printf(out, "  and %" PRIu64 " more\n", rows - TOP);
}

static void put_sources(nc_buffer *out, const nc_totals *totals) {
    nc_printf(out, "\n%10s %6s %11s  source\n", "bytes", "share", "events");
    for (uint32_t row = 0; row < NC_MIN(totals->sources.count, TOP); row++) {
        const nc_source_total *each = &totals->sources.at[row];
        unsigned permille =
            (unsigned)(1000.0 * (double)each->bytes / (double)NC_MAX(totals->bytes, 1) + 0.5);
        nc_printf(out, "%10s %3u.%u%% %11" PRIu64, size_phrase(each->bytes).text, permille / 10,
                  permille % 10, each->events);
        put_name(out, nc_pool_get(&totals->playback.query->catalog->sources, each->source));
    }
    put_rest(out, totals->sources.count);
}

static void put_processes(nc_buffer *out, const nc_totals *totals) {
    nc_printf(out, "\n%10s %11s %10s  process\n", "CPU time", "events", "pid");
    for (uint32_t row = 0; row < NC_MIN(totals->processes.count, TOP); row++) {
        const nc_process_total *each = &totals->processes.at[row];
        nc_printf(out, "%10s %11" PRIu64, each->cpu_ns ? nc_duration(each->cpu_ns).text : "-",
                  each->events);
        if (each->process) {
            nc_printf(out, " %10" PRId64, each->process->id);
            put_name(out, nc_name_of_task(&totals->playback, each->process));
        } else {
            nc_printf(out, " %10s  (threads of no known process)\n", "-");
        }
    }
    put_rest(out, totals->processes.count);
}

static void put_slices(nc_buffer *out, nc_totals *totals) {
    nc_printf(out, "\n%10s %11s %10s %10s  slice\n", "total", "self", "longest", "count");
    const nc_slice_total *each;
    for (int row = 0; row < TOP && (each = nc_sorter_next(&totals->slices)); row++) {
        nc_printf(out, "%10s %11s %10s %10" PRIu64, nc_duration(each->total_ns).text,
                  nc_duration(each->self_ns).text, nc_duration(each->max_ns).text, each->count);
        put_name(out, nc_name_of_total(each));
    }
    put_rest(out, totals->slice_names);
}

static void put_file(nc_buffer *out, const normclock_binary *file) {
    if (file)
        nc_printf(out, "%10s %#11" PRIx64, size_phrase(file->size).text, file->load_bias);
    else
        nc_printf(out, "%10s %11s", "-", "-");
}

static void put_binaries(nc_buffer *out, const nc_totals *totals) {
    const nc_catalog *catalog = totals->playback.query->catalog;
    const bool has_files = totals->playback.stage->options->binaries.find;
    nc_printf(out, "\n%s  build id and binary\n", has_files ? "      size   load bias" : "");
    for (uint32_t row = 0; row < NC_MIN(catalog->binaries.count, TOP); row++) {
        if (has_files)
            put_file(out, nc_file_of(totals, &catalog->binaries.at[row]));
        nc_put_byte(out, ' ');
        uint8_t *id = out->at;
        nc_put_build_id(out, nc_text_of(catalog, catalog->binaries.at[row].build_id));
        *id = out->at[-1] = ' '; /* In place of its quotes. */
        put_name(out, nc_text_of(catalog, catalog->binaries.at[row].path));
    }
    put_rest(out, catalog->binaries.count);
}

void nc_print_summary_text(nc_totals *totals) {
    const nc_catalog *catalog = totals->playback.query->catalog;
    nc_output *output = totals->playback.stage->output;
    nc_buffer *out = &output->buffer;
    nc_printf(out, "%" PRIu64 " event%s in %s", totals->events, totals->events == 1 ? "" : "s",
              size_phrase(totals->bytes).text);
    if (!nc_span_is_empty(totals->span))
        nc_printf(out, ", over %s from %" PRId64,
                  nc_duration(totals->span.last - totals->span.first).text, totals->span.first);
    nc_put_byte(out, '\n');
    if (totals->sources.count > 0)
        put_sources(out, totals);
    if (totals->processes.count > 0)
        put_processes(out, totals);
    if (totals->slice_names > 0)
        put_slices(out, totals);
    if (catalog->binaries.count > 0)
        put_binaries(out, totals);
    nc_output_commit(output);
}
