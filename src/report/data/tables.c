/* The totals: by source, by process and by slice name, and the binaries. */
#include <inttypes.h>

#include "base/sort.h"
#include "payloads/binaries.h"
#include "report/data/data.h"

/* Dropping state does nothing, and to drop a bundle's own bytes is to drop all of ftrace. */
static bool can_be_dropped(const nc_parser *parser, uint32_t source) {
    for (size_t field = 0; field < NC_CACHED_KINDS; field++)
        if (parser->cached[field].source == source && parser->cached[field].kind &&
            parser->cached[field].kind->is_state)
            return false;
    return parser->totals.at[source].items > 0;
}

static void put_sources(nc_page_data *data) {
    const nc_parser *parser = &data->reporter->playback.query->parser;
    nc_ranking order = {0};
    nc_source_count all = {0};
    for (uint32_t i = 0; i < parser->totals.count; i++) {
        all.items += parser->totals.at[i].items;
        all.bytes += parser->totals.at[i].bytes;
        if (parser->totals.at[i].bytes > 0)
            *NC_PUSH(data->arena, order) = (nc_ranked){-(int64_t)parser->totals.at[i].bytes, i};
    }
    NC_SORT(data->arena, order);
    nc_begin_list(data, "sources", NC_SMALL_BUDGET);
    for (uint32_t i = 0; i < order.count && nc_next_row(data); i++) {
        const uint32_t source = order.at[i].index;
        nc_put_name(data, nc_pool_get(&data->catalog->sources, source));
        nc_printf(data->out, ",%" PRIu64 ",%" PRIu64 ",%d]", parser->totals.at[source].items,
                  parser->totals.at[source].bytes, can_be_dropped(parser, source));
    }
    nc_end_rows(data, order.count);
    nc_printf(data->out, ",\"events\":%" PRIu64 ",\"bytes\":%" PRIu64 "}", all.items, all.bytes);
}

typedef struct {
    int64_t key;
    const nc_task *process;
    int64_t cpu_ns, slices, samples;
} process_total;

typedef NC_TABLE(process_total) process_totals;

static void add_to_process(nc_page_data *data, process_totals *all, process_total part) {
    if (!part.process)
        return;
    process_total *total = NC_ENTRY(data->arena, *all, (uintptr_t)part.process, 0);
    *total = (process_total){0, part.process, nc_add_saturating(total->cpu_ns, part.cpu_ns),
                             total->slices + part.slices, total->samples + part.samples};
}

static void put_processes(nc_page_data *data) {
    const nc_tasks *tasks = data->model->final;
    process_totals all = {0};
    NC_EACH (row, data->reporter->rows)
        add_to_process(data, &all,
                       (process_total){0, nc_owner_of_row(data, row).process, row->cpu_ns,
                                       (int64_t)row->slices, 0});
    NC_EACH (each, data->reporter->sampled) {
        uint32_t thread = nc_thread_at(tasks, each->machine, each->tid, each->time);
        if (thread != NC_NONE)
            add_to_process(data, &all,
                           (process_total){.process = nc_owner_of_thread(tasks, thread).process,
                                           .samples = (int64_t)each->samples});
    }
    /* The sort is stable, so the counts break ties, as in a trace with no scheduling. */
    NC_EACH (each, all)
        each->key = -each->slices - each->samples;
    NC_SORT(data->arena, all);
    NC_EACH (each, all)
        each->key = -each->cpu_ns;
    NC_SORT(data->arena, all);
    nc_begin_list(data, "processes", NC_SMALL_BUDGET);
    for (const process_total *each = all.at;
         all.at && each < all.at + all.count && nc_next_row(data); each++) {
        nc_put_machine(data, each->process->machine);
        nc_put_process(data, each->process);
        nc_printf(data->out, ",%" PRId64 ",%" PRId64 ",%" PRId64 "]", each->cpu_ns, each->slices,
                  each->samples);
    }
    nc_end_list(data, all.count);
}

static void put_names(nc_page_data *data) {
    nc_reporter *reporter = data->reporter;
    nc_sorter ranking;
    nc_sorter_init(&ranking, data->arena, reporter->playback.stage->spill);
    const uint64_t count = nc_rank_names(&reporter->names, &ranking);
    nc_sorter_rewind(&ranking);
    nc_begin_list(data, "names", NC_NAME_BUDGET);
    for (const nc_slice_total *total; (total = nc_sorter_next(&ranking)) && nc_next_row(data);) {
        nc_put_name(data, nc_name_of_total(total));
        nc_printf(data->out, ",%" PRIu64 ",%" PRId64 ",%" PRId64 ",%" PRId64 ",%" PRId64 "]",
                  total->count, total->total_ns, total->self_ns, total->max_ns,
                  nc_after_origin(data, total->max_ts));
    }
    nc_end_list(data, count);

    nc_begin_list(data, "minimums", 0);
    for (int64_t i = 0, least = NC_LEAST_MINIMUM; i < NC_MINIMUMS && nc_next_row(data);
         i++, least *= 10)
        nc_printf(data->out, "%" PRId64 ",%" PRIu64 "]", least, reporter->shorter[i]);
    nc_end_list(data, NC_MINIMUMS);
}

static void put_binaries(nc_page_data *data) {
    const nc_catalog *catalog = data->catalog;
    nc_begin_list(data, "binaries", NC_BINARY_BUDGET);
    for (uint32_t i = 0; i < catalog->binaries.count && nc_next_row(data); i++) {
        nc_put_name(data, nc_text_of(catalog, catalog->binaries.at[i].path));
        nc_put_byte(data->out, ',');
        nc_put_build_id(data->out, nc_text_of(catalog, catalog->binaries.at[i].build_id));
        nc_put_byte(data->out, ']');
    }
    nc_end_list(data, catalog->binaries.count);
}

void nc_put_tables(nc_page_data *data) {
    put_sources(data);
    put_processes(data);
    put_names(data);
    put_binaries(data);
}
