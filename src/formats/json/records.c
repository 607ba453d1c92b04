#include "formats/json/records.h"

/* The sorter keeps a record of each run in memory, so a longer body goes straight to the spill, and
 * the numbers of its blocks stand for it. */
enum { LONGEST_KEPT_BODY = 16 * 1024 };

void nc_json_records_init(nc_json_records *records, nc_arena *arena, nc_spill *spill) {
    *records = (nc_json_records){0};
    nc_sorter_init(&records->by_time, arena, spill);
    nc_sorter_init(&records->by_rank, arena, spill);
}

static NC_NOINLINE nc_bytes put_by(nc_json_records *records, nc_bytes body) {
    nc_blob *blocks = &records->first;
    blocks->count = 0;
    for (size_t size; (size = NC_MIN(body.size, NC_SPILL_BLOCK)) > 0; body = nc_after(body, size)) {
        const uint32_t block = nc_spill_put(records->by_time.spill, (nc_bytes){body.data, size});
        nc_blob_append(records->by_time.arena, blocks,
                       (nc_bytes){(const uint8_t *)&block, sizeof block});
    }
    return nc_blob_bytes(blocks);
}

void nc_add_json_record(nc_json_records *records, nc_json_record *record, nc_bytes body) {
    record->body_size = (uint32_t)body.size;
    if (NC_UNLIKELY(body.size > LONGEST_KEPT_BODY))
        body = put_by(records, body);
    const size_t size = nc_record_size(sizeof *record + body.size);
    nc_fill_record(nc_sorter_add(&records->by_time, record->time, size), record, sizeof *record,
                   body);
}

void nc_put_json_body(const nc_json_records *records, const nc_json_record *record,
                      nc_buffer *out) {
    const uint8_t *tail = (const uint8_t *)(record + 1);
    if (NC_LIKELY(record->body_size <= LONGEST_KEPT_BODY)) {
        nc_put(out, (nc_bytes){tail, record->body_size});
        return;
    }
    uint32_t block;
    for (size_t left = record->body_size, size; left > 0; left -= size, tail += sizeof block) {
        size = NC_MIN(left, NC_SPILL_BLOCK);
        memcpy(&block, tail, sizeof block);
        nc_spill_get(records->by_time.spill, block, nc_buffer_room(out, size), size);
        nc_spill_release(records->by_time.spill, block);
        out->at += size;
    }
}

void nc_rewind_json_records(nc_json_records *records) {
    nc_sorter_rewind(&records->by_time);
    records->ahead = nc_sorter_next(&records->by_time);
}

static void add_by_rank(nc_json_records *records, const nc_json_record *record) {
    nc_json_record *copy = nc_sorter_add(&records->by_rank, record->rank, record->size);
    memcpy(copy, record, record->size);
    copy->time = record->rank;
    copy->rank = record->time;
}

static const nc_json_record *keep(nc_json_records *records, const nc_json_record *record) {
    nc_blob_set(records->by_time.arena, &records->first,
                (nc_bytes){(const uint8_t *)record, record->size});
    return (const void *)records->first.at;
}

/* NOLINTNEXTLINE(misc-no-recursion): once, since a tie is never empty. */
const nc_json_record *nc_next_json_record(nc_json_records *records) {
    if (records->is_in_tie) {
        const nc_json_record *tied = nc_sorter_next(&records->by_rank);
        if (tied) {
            nc_json_record *copy = (nc_json_record *)keep(records, tied);
            copy->time = tied->rank;
            copy->rank = tied->time;
            return copy;
        }
        records->is_in_tie = false;
        nc_sorter_clear(&records->by_rank);
    }
    if (!records->ahead) {
        nc_sorter_clear(&records->by_time);
        return NULL;
    }
    const nc_json_record *first = keep(records, records->ahead);
    while ((records->ahead = nc_sorter_next(&records->by_time)) &&
           records->ahead->time == first->time) {
        if (!records->is_in_tie)
            add_by_rank(records, first);
        add_by_rank(records, records->ahead);
        records->is_in_tie = true;
    }
    if (!records->is_in_tie)
        return first;
    nc_sorter_rewind(&records->by_rank);
    return nc_next_json_record(records);
}
