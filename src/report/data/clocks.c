/* How the clocks move against each other, and where each sequence lies. */
#include <inttypes.h>

#include "base/sort.h"
#include "report/data/data.h"

enum { MOST_OFFSETS = 128, MOST_OFFSET_CLOCKS = 16 };

static void put_sequences(nc_page_data *data) {
    const nc_diagnosis *diagnosis = &data->reporter->diagnosis;
    nc_ranking order = {0};
    for (uint32_t i = 0; i < diagnosis->sequences.count; i++)
        if (!nc_span_is_empty(diagnosis->sequences.at[i].span))
            *NC_PUSH(data->arena, order) =
                (nc_ranked){-(int64_t)diagnosis->sequences.at[i].packets, i};
    NC_SORT(data->arena, order);
    nc_begin_list(data, "sequences", NC_SMALL_BUDGET);
    for (uint32_t i = 0; i < order.count && nc_next_row(data); i++) {
        const nc_sequence_facts *facts = &diagnosis->sequences.at[order.at[i].index];
        nc_printf(data->out, "%" PRIu32 ",%" PRId64 ",%" PRId64 ",%" PRIu64 ",%" PRIu64 "]",
                  nc_id_of_sequence(diagnosis->stage->timeline, order.at[i].index),
                  nc_after_origin(data, facts->span.first), nc_after_origin(data, facts->span.last),
                  facts->packets, facts->lost);
    }
    nc_end_list(data, order.count);
}

static int64_t offset_at(const nc_diagnosis *diagnosis, nc_link link, uint32_t snapshot) {
    return nc_subtract_saturating(nc_link_reading(link, snapshot),
                                  nc_snapshot_time(diagnosis, link, snapshot));
}

/* For each clock of the diagnosis, how its offset from the output clock changes from the first. */
static void put_offsets(nc_page_data *data) {
    const nc_diagnosis *diagnosis = &data->reporter->diagnosis;
    nc_begin_list(data, "offsets", NC_SMALL_BUDGET);
    for (uint32_t i = 0;
         i < NC_MIN(diagnosis->clocks.count, MOST_OFFSET_CLOCKS) && nc_next_row(data); i++) {
        nc_link link = nc_link_of(diagnosis->converter, diagnosis->clocks.at[i].busiest);
        const uint64_t rows = link.count, points = NC_MIN(rows, MOST_OFFSETS);
        for (uint64_t point = 0; rows > 1 && point < points; point++) {
            uint32_t row = (uint32_t)(point * (rows - 1) / (points - 1));
            nc_put_whole(data, nc_after_origin(data, nc_snapshot_time(diagnosis, link, row)));
            nc_put_whole(data, nc_subtract_saturating(offset_at(diagnosis, link, row),
                                                      offset_at(diagnosis, link, 0)));
        }
        nc_put_byte(data->out, ']');
    }
    nc_end_list(data, diagnosis->clocks.count);
}

static void put_jumps(nc_page_data *data) {
    const nc_diagnosis *diagnosis = &data->reporter->diagnosis;
    nc_begin_list(data, "jumps", 0);
    for (uint32_t i = 0; i < diagnosis->jumps.count && nc_next_row(data); i++) {
        const nc_jump *jump = &diagnosis->jumps.at[i];
        nc_printf(data->out, "%" PRId64 ",%" PRId64 ",%" PRId64 ",\"%s\"]",
                  nc_after_origin(data, jump->between.first),
                  nc_after_origin(data, jump->between.last), jump->size,
                  jump->is_suspend ? "suspend" : "step");
    }
    nc_end_list(data, diagnosis->jumps.count);
}

void nc_put_clocks(nc_page_data *data) {
    put_jumps(data);
    put_offsets(data);
    put_sequences(data);
}
