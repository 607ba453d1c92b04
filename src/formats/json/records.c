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
    nc_blob *blocks = &records->kept;
    blocks->count = 0;
    NC_ROOM(records->by_time.arena, *blocks, NC_RECORD_SLACK);
    for (size_t size; (size = NC_MIN(body.size, NC_SPILL_BLOCK)) > 0; body = nc_after(body, size)) {
        const uint32_t block = nc_spill_put(records->by_time.spill, (nc_bytes){body.data, size});
        nc_blob_append(records->by_time.arena, blocks,
                       (nc_bytes){(const uint8_t *)&block, sizeof block});
    }
    return nc_blob_bytes(blocks);
}

/* Most bodies are short, and a copy of a fixed size takes a few instructions. */
NC_INLINE void copy_with_slack(void *to, const void *from, size_t size) {
    if (NC_LIKELY(size <= NC_RECORD_SLACK))
        memcpy(to, from, NC_RECORD_SLACK);
    else
        memcpy(to, from, size);
}

NC_INLINE size_t head_size(bool has_extra) {
    return sizeof(nc_json_record) + (has_extra ? sizeof(nc_json_extra) : 0);
}

void nc_add_json_record(nc_json_records *records, const nc_json_record *record,
                        const nc_json_extra *extra, nc_bytes body) {
    const nc_bytes tail = NC_LIKELY(body.size <= LONGEST_KEPT_BODY) ? body : put_by(records, body);
    const size_t size = nc_record_size(head_size(extra) + tail.size);
    nc_json_record *added = nc_sorter_add(&records->by_time, record->time, size);
    *added = *record;
    added->size = (uint32_t)size;
    added->body_size = (uint32_t)body.size;
    added->has_extra = extra;
    if (extra)
        memcpy(added + 1, extra, sizeof *extra);
    copy_with_slack((uint8_t *)added + head_size(extra), tail.data, tail.size);
}

void nc_put_json_body(const nc_json_records *records, const nc_json_record *record,
                      nc_buffer *out) {
    const uint8_t *tail = (const uint8_t *)record + head_size(record->has_extra);
    if (NC_LIKELY(record->body_size <= LONGEST_KEPT_BODY)) {
        copy_with_slack(nc_buffer_room(out, record->body_size + NC_RECORD_SLACK), tail,
                        record->body_size);
        out->at += record->body_size;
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

static int64_t rank_of(const nc_json_record *record) {
    const int64_t depths = NC_MOST_OPEN_SLICES + 1, longest = INT64_MAX / 2 / depths;
    if (!record->lasts)
        return record->rank;
    return record->depth -
           NC_MIN(nc_subtract_saturating(record->end, record->time), longest) * depths;
}

static void add_by_rank(nc_json_records *records, const nc_json_record *record) {
    const int64_t rank = rank_of(record);
    nc_json_record *copy = nc_sorter_add(&records->by_rank, rank, record->size);
    copy_with_slack(copy, record, record->size);
    copy->time = rank;
}

NC_INLINE nc_json_record *keep(nc_json_records *records, const nc_json_record *record) {
    records->kept.count = 0;
    NC_ROOM(records->by_time.arena, records->kept, record->size + NC_RECORD_SLACK);
    copy_with_slack(records->kept.at, record, record->size);
    return (void *)records->kept.at;
}

/* NULL after the last of this time. */
static const nc_json_record *next_in_tie(nc_json_records *records) {
    const nc_json_record *tied = nc_sorter_next(&records->by_rank);
    records->is_in_tie = tied;
    if (!tied) {
        nc_sorter_clear(&records->by_rank);
        return NULL;
    }
    nc_json_record *copy = keep(records, tied);
    copy->time = records->time;
    return copy;
}

NC_INLINE bool is_next_tied(nc_json_records *records) {
    records->ahead = nc_sorter_next(&records->by_time);
    return records->ahead && records->ahead->time == records->time;
}

const nc_json_record *nc_next_json_record(nc_json_records *records) {
    const nc_json_record *next = records->is_in_tie ? next_in_tie(records) : NULL;
    if (next)
        return next;
    if (!records->ahead) {
        nc_sorter_clear(&records->by_time);
        return NULL;
    }
    records->time = records->ahead->time;
    next = keep(records, records->ahead);
    if (!is_next_tied(records))
        return next;
    add_by_rank(records, next);
    do {
        add_by_rank(records, records->ahead);
    } while (is_next_tied(records));
    nc_sorter_rewind(&records->by_rank);
    return next_in_tie(records);
}
