/* What a summary adds up, and how it is printed. */
#pragma once

#include "slices/playback.h"

/* In each of these, `rank` is a key that sorts the largest first. */
typedef struct {
    int64_t rank;
    uint64_t events, bytes;
    uint32_t source;
} nc_source_total;

typedef struct {
    int64_t rank;
    uint64_t events;
    int64_t cpu_ns;
    const nc_task *process; /* NULL for the threads whose process is not known. */
} nc_process_total;

/* Of the slices with one name. It is a record of a sorter, in which the name follows it. */
typedef struct __attribute__((may_alias)) {
    int64_t rank;
    uint32_t size;
    uint32_t name_size; /* NC_NONE for the slices with no name. */
    uint64_t count;
    int64_t total_ns, self_ns;
    int64_t max_ns, max_ts; /* Of the longest, and among those the earliest. */
} nc_slice_total;

NC_INLINE nc_bytes nc_name_of_total(const nc_slice_total *record) {
    return record->name_size == NC_NONE
               ? NC_ABSENT
               : (nc_bytes){(const uint8_t *)(record + 1), record->name_size};
}

/* By the time that it is printed, each list is in order and has no empty rows. */
typedef struct {
    nc_playback playback;
    nc_span span;
    uint64_t events, bytes;
    NC_ARRAY(nc_source_total) sources;
    NC_ARRAY(nc_process_total) processes;
    nc_sorter slices;
    uint64_t slice_names;
} nc_totals;

/* What the caller knows of it, or NULL. */
NC_INLINE const normclock_binary *nc_file_of(const nc_totals *totals, const nc_binary *binary) {
    const normclock_binaries *binaries = &totals->playback.stage->options->binaries;
    const nc_bytes id = nc_text_of(totals->playback.query->catalog, binary->build_id);
    return binaries->find && id.size > 0 ? binaries->find(binaries->context, id.data, id.size)
                                         : NULL;
}

void nc_print_summary_text(nc_totals *totals);
void nc_print_summary_json(nc_totals *totals);
