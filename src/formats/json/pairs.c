/* Pairs begins with ends, so that every slice's end is known at its start. Only then can it be told
 * whether it nests among the thread's complete events. */
#include "formats/json/trace.h"

enum { MOST_SEARCHED = 512 };

typedef struct {
    uint32_t at; /* Of its record, in the thread's. */
    uint32_t name, category;
    int64_t cut_at; /* The end of a slice around it; its own too, unless an end names it. */
} open_slice;

typedef struct {
    NC_ARRAY(open_slice) slices;
    nc_blob records;
} thread;

static nc_json_record *record_of(const thread *open, uint32_t index) {
    return (void *)(open->records.at + open->slices.at[index].at);
}

/* The slice gets the end's arguments too. `end` may be NULL. */
static void add_slice(nc_json_trace *trace, const thread *open, uint32_t index,
                      const nc_json_record *end) {
    nc_json_record slice = *record_of(open, index);
    nc_buffer *body = nc_buffer_emptied(&trace->event.body);
    nc_put_json_body(&trace->unpaired, record_of(open, index), body);
    if (end)
        nc_put_json_body(&trace->unpaired, end, body);
    slice.kind = NC_SLICE_RECORD;
    slice.depth = (uint16_t)(index + 1);
    nc_end_record_at(&slice, end ? end->time : open->slices.at[index].cut_at);
    const nc_json_extra extra = {.thread_us = end ? nc_extra_of(end).thread_us : NC_TIMELESS};
    nc_add_json_record(&trace->records, &slice, extra.thread_us == NC_TIMELESS ? NULL : &extra,
                       nc_buffer_bytes(body));
}

static void remove_slices(thread *open, uint32_t first, uint32_t count) {
    open_slice *slices = open->slices.at;
    const uint32_t from = slices[first].at, next = first + count;
    const uint32_t to = next < open->slices.count ? slices[next].at : open->records.count;
    memmove(open->records.at + from, open->records.at + to, open->records.count - to);
    open->records.count -= to - from;
    open->slices.count -= count;
    for (uint32_t index = first; index < open->slices.count; index++) {
        slices[index] = slices[index + count];
        slices[index].at -= to - from;
    }
}

/* The outermost so many get no end of their own. */
static void give_up(nc_json_trace *trace, thread *open, uint32_t count) {
    for (uint32_t index = 0; index < count; index++)
        add_slice(trace, open, index, NULL);
    remove_slices(open, 0, count);
}

static void take_begin(nc_json_trace *trace, thread *open, const nc_json_record *begin) {
    const nc_json_extra names = nc_extra_of(begin);
    if (open->slices.count == NC_MOST_OPEN_SLICES)
        give_up(trace, open, NC_MOST_OPEN_SLICES / 2);
    *NC_PUSH(trace->arena, open->slices) =
        (open_slice){open->records.count, names.name, names.category, NC_ENDLESS};
    NC_ROOM(trace->arena, open->records, open->records.count + begin->size + NC_RECORD_SLACK);
    nc_blob_append(trace->arena, &open->records, (nc_bytes){(const uint8_t *)begin, begin->size});
}

static bool is_ended_by(const open_slice *slice, nc_json_extra end) {
    return (end.name ? end.name == slice->name : slice->cut_at == NC_ENDLESS) &&
           (!end.category || end.category == slice->category);
}

static void take_end(nc_json_trace *trace, thread *open, const nc_json_record *end) {
    const uint32_t count = open->slices.count;
    for (uint32_t index = count; index-- > count - NC_MIN(count, MOST_SEARCHED);) {
        if (!is_ended_by(&open->slices.at[index], nc_extra_of(end)))
            continue;
        const bool was_cut = open->slices.at[index].cut_at != NC_ENDLESS;
        add_slice(trace, open, index, end);
        remove_slices(open, index, 1);
        for (; index < open->slices.count && !was_cut; index++)
            open->slices.at[index].cut_at = NC_MIN(open->slices.at[index].cut_at, end->time);
        return;
    }
    nc_omit(&trace->omissions, NC_LONE_END, 1, (uint64_t)end->rank & INT64_MAX);
}

void nc_pair_json_events(nc_json_trace *trace) {
    NC_ARRAY(thread) threads = {0};
    nc_rewind_json_records(&trace->unpaired);
    for (const nc_json_record *record; (record = nc_next_json_record(&trace->unpaired));) {
        thread *open = NC_SLOT(trace->arena, threads, record->track);
        if (record->kind == NC_BEGIN_RECORD)
            take_begin(trace, open, record);
        else
            take_end(trace, open, record);
    }
    NC_EACH (open, threads) {
        if (open->slices.count > 0)
            give_up(trace, open, open->slices.count);
        NC_FREE(trace->arena, open->slices);
        NC_FREE(trace->arena, open->records);
    }
    NC_FREE(trace->arena, threads);
}
