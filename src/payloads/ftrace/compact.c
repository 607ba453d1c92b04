/* Reads a bundle's compact scheduling. */
#include "payloads/ftrace/compact.h"

#include "payloads/ftrace/reader.h"

NC_INLINE bool take_row(nc_bytes *columns, unsigned count, uint64_t *row) {
#pragma GCC unroll 8
    for (unsigned column = 0; column < count; column++) {
        const uint8_t *at = columns[column].data, *end = nc_end(columns[column]);
        at = column <= NC_TID_COLUMN ? nc_read_uneven_varint(at, end, &row[column])
                                     : nc_read_varint(at, end, &row[column]);
        if (NC_UNLIKELY(!at))
            return false;
        columns[column] = nc_between(at, end);
    }
    return true;
}

NC_INLINE size_t size_of_columns(const nc_bytes *columns) {
    size_t size = 0;
#pragma GCC unroll 8
    for (unsigned column = 0; column < NC_FLAGS_COLUMN; column++)
        size += columns[column].size;
    return size;
}

/* SIZE_MAX if it may not be a list of varints. Only a run of four bytes that all go on can be part
 * of one that is too long, and in these lists even that is rare. */
static size_t count_values(nc_bytes packed) {
    const uint64_t low_half = NC_CONTINUATION_BITS >> 32, each_byte = NC_CONTINUATION_BITS >> 7;
    size_t count = 0, at = 0;
    for (; at + sizeof(uint64_t) <= packed.size; at += sizeof(uint64_t)) {
        uint64_t stops = ~nc_load64(packed.data + at) & NC_CONTINUATION_BITS;
        if (NC_UNLIKELY(!(stops & low_half) || !(stops >> 32)))
            return SIZE_MAX;
        count += (size_t)((stops >> 7) * each_byte >> 56);
    }
    size_t run = 0;
    for (; at < packed.size && run < 4; at++) {
        run = packed.data[at] < 0x80 ? 0 : run + 1;
        count += run == 0;
    }
    return run == 0 ? count : SIZE_MAX;
}

static bool are_of_one_length(const nc_message *lists, unsigned list, size_t rows) {
    for (unsigned column = NC_TID_COLUMN; column < NC_COLUMNS; column++) {
        size_t count = count_values(nc_bytes_of(lists, nc_column_field(list, column)));
        if (count != rows && (column != NC_FLAGS_COLUMN || count != 0))
            return false;
    }
    return true;
}

/* The trace processor skips a CPU's compact events up to and with its first switch. */
NC_INLINE bool has_compact_row(nc_bundle_reader *self, unsigned list, int64_t time) {
    nc_cpu_history *history = self->history;
    if (NC_UNLIKELY(!history))
        return false;
    if (NC_LIKELY(history->has_switch && time >= history->first_switch) ||
        time < self->tracing_started)
        return true;
    if (list == NC_SWITCH_LIST)
        *history = (nc_cpu_history){true, true, time};
    return false;
}

static uint32_t look_up_comm(nc_parser *parser, nc_bytes text) {
    nc_recent_comm key = {.size = (uint32_t)text.size};
    if (text.size > sizeof key.words)
        return nc_string_of(parser->catalog, text);
    if (text.size < sizeof *key.words) {
        for (size_t at = 0; at < text.size; at++)
            key.words[0] = key.words[0] << 8 | text.data[at];
    } else {
        key.words[0] = nc_load64(text.data);
        key.words[1] = nc_load64(nc_end(text) - sizeof *key.words);
    }
    nc_recent_comm *recent =
        &parser->ftrace
             ->recent_comms[nc_key(key.words[0], key.words[1]) >> (64 - NC_RECENT_COMM_BITS)];
    if (!recent->string || recent->size != key.size || recent->words[0] != key.words[0] ||
        recent->words[1] != key.words[1]) {
        key.string = nc_string_of(parser->catalog, text);
        *recent = key;
    }
    return recent->string;
}

NC_INLINE uint32_t name_of(nc_parser *parser, nc_comm *comm) {
    if (NC_UNLIKELY(!comm->number))
        comm->number = look_up_comm(parser, comm->text);
    return comm->number;
}

NC_INLINE void describe_row(nc_bundle_reader *self, unsigned list, const uint64_t *row,
                            nc_comm *comm, nc_event *event) {
    event->track = nc_thread_by_id(self->parser, (uint32_t)row[NC_TID_COLUMN]);
    event->type = list == NC_SWITCH_LIST ? NC_SWITCH : NC_WAKING;
    event->flags = NC_FROM_FTRACE | NC_IS_COMPACT;
    event->id = self->event.cpu;
    event->value = (int64_t)(row[NC_PRIORITY_COLUMN] << 32);
    if (list == NC_WAKING_LIST) /* It does not name its thread. */
        return;
    event->name = name_of(self->parser, comm);
    nc_describe_switch(self->event.kernel, event, row[NC_DETAIL_COLUMN], row[NC_PRIORITY_COLUMN]);
}

/* Its top bit tells it from those of events that repeat. */
NC_INLINE uint64_t likeness_of(uint32_t machine, unsigned list, uint64_t tid, uint64_t name) {
    enum { TID_BITS = 24, NAME_BITS = 24, MACHINE_BITS = 12 };
    if (NC_UNLIKELY(tid >> TID_BITS | name >> NAME_BITS | machine >> MACHINE_BITS))
        return 0;
    return UINT64_C(1) << 63 |
           (((uint64_t)list << MACHINE_BITS | machine) << NAME_BITS | name) << TID_BITS | tid;
}

/* What is made of each row. */
typedef enum { ITS_TIME, ITS_NAME, ITS_EVENT, ITS_ITEM } reading;

/* A list's rows have two styles at most: with NC_FALLS_ASLEEP and without. */
typedef struct {
    uint32_t source, styles[2];
} list_facts;

NC_INLINE void record_row(nc_bundle_reader *self, unsigned list, const uint64_t *row, nc_comm *comm,
                          const list_facts *facts, int64_t time, uint32_t index) {
    nc_parser *parser = self->parser;
    nc_event event = {
        .time = time, .source = facts->source, .serial = parser->ordinal << NC_INDEX_BITS | index};
    nc_packed packed;
    describe_row(self, list, row, comm, &event);
    const uint32_t style = facts->styles[!!(event.flags & NC_FALLS_ASLEEP)];
    if (NC_LIKELY(nc_pack(parser->events, &event, style, &packed))) {
        nc_write_packed(nc_sorter_add(&parser->events->sorted, time, nc_size_when_packed(&packed)),
                        &packed, time, parser->events->serial_words, event.serial, 0);
    } else {
        nc_event copy = event; /* So that the other can stay in registers. */
        copy.serial = nc_wants(parser, NC_WANTS_SERIALS) ? copy.serial : 0;
        nc_record_event(parser->events, &copy);
    }
}

NC_INLINE void read_rows(nc_bundle_reader *self, const nc_message *lists, unsigned list,
                         reading made) {
    nc_parser *parser = self->parser;
    const bool is_switch = list == NC_SWITCH_LIST;
    const bool wants_events = nc_wants(parser, is_switch ? NC_WANTS_SCHEDULING : NC_WANTS_WAKINGS);
    const bool wants_names = is_switch && !wants_events && nc_wants(parser, NC_WANTS_IDENTITY);
    const unsigned count = made == ITS_TIME   ? NC_TIME_COLUMN + 1
                           : made == ITS_NAME ? NC_COMM_COLUMN + 1
                                              : NC_FLAGS_COLUMN;
    list_facts facts = {
        nc_class_of(self, is_switch ? FtraceEvent_sched_switch_tag : FtraceEvent_sched_waking_tag)
            ->source,
        {0}};
    for (unsigned sleeps = 0; made == ITS_EVENT && sleeps <= is_switch; sleeps++)
        facts.styles[sleeps] = nc_style_number(
            parser->events,
            (nc_style){0, facts.source,
                       (uint16_t)(NC_FROM_FTRACE | NC_IS_COMPACT | sleeps * NC_FALLS_ASLEEP)});
    nc_bytes columns[NC_FLAGS_COLUMN];
#pragma GCC unroll 8
    for (unsigned column = 0; column < NC_FLAGS_COLUMN; column++)
        columns[column] = nc_bytes_of(lists, nc_column_field(list, column));
    size_t left = size_of_columns(columns);
    uint64_t raw = 0, row[NC_FLAGS_COLUMN];
    uint32_t position = 0, unplaced = 0;
    for (; columns[NC_TIME_COLUMN].size > 0; position++) {
        if (NC_UNLIKELY(!take_row(columns, count, row))) {
            self->may_be_damaged = true;
            break;
        }
        int64_t time = nc_time_of(self, raw += row[NC_TIME_COLUMN]);
        if (NC_UNLIKELY(time == NC_NO_TIME)) {
            unplaced++;
            continue;
        }
        bool counts = nc_add_to_span(self, time, has_compact_row(self, list, time));
        if (made == ITS_TIME)
            continue;
        nc_comm *comm = row[NC_COMM_COLUMN] < self->ftrace->comms.count
                            ? &self->ftrace->comms.at[row[NC_COMM_COLUMN]]
                            : NULL;
        const bool is_valid = comm && self->history;
        if (made != ITS_EVENT && wants_names && is_valid && time >= self->tracing_started &&
            parser->events)
            nc_sight_again(parser,
                           (nc_mention){nc_thread_by_id(parser, (uint32_t)row[NC_TID_COLUMN]),
                                        name_of(parser, comm)},
                           time);
        if (made == ITS_EVENT && is_valid)
            record_row(self, list, row, comm, &facts, time, nc_item_index(list, position));
        if (made != ITS_ITEM)
            continue;

        nc_item *item = nc_open_kernel_item(self, nc_item_index(list, position), time, raw, counts);
        item->source = facts.source;
        item->is_scheduling = true;
        item->size = (uint32_t)(left - size_of_columns(columns));
        left -= item->size;
        item->row.kind = is_switch ? NC_ROW_SCHED_SWITCH : NC_ROW_SCHED_WAKING;
        item->row.ids.tid = (int32_t)row[NC_TID_COLUMN];
        if (comm)
            item->row.name = comm->text;
        if (comm && nc_wants(parser, NC_WANTS_LIKENESS))
            item->likeness =
                likeness_of(parser->machine, list, row[NC_TID_COLUMN], name_of(parser, comm));
        if (is_valid && wants_events)
            describe_row(self, list, row, comm, nc_add_event(parser, NC_SWITCH, NC_NO_ADDRESS));
        nc_deliver(parser);
    }
    if (made != ITS_ITEM && parser->totals.at && position > unplaced)
        nc_count_items(parser, facts.source, position - unplaced, left);
    if (self->looks_for_damage)
        self->may_be_damaged |= !are_of_one_length(lists, list, position);
}

static NC_NOINLINE void read_times(nc_bundle_reader *self, const nc_message *lists, unsigned list) {
    read_rows(self, lists, list, ITS_TIME);
}

void nc_read_compact(nc_bundle_reader *self, nc_bytes compact) {
    nc_parser *parser = self->parser;
    nc_message lists;
    nc_decode(&lists, compact);
    self->may_be_damaged |= self->looks_for_damage && !nc_parses(compact);
    if (parser->take || parser->events)
        nc_read_comms(parser, compact);
    if (parser->take) {
        read_rows(self, &lists, NC_SWITCH_LIST, ITS_ITEM);
        read_rows(self, &lists, NC_WAKING_LIST, ITS_ITEM);
        return;
    }
    if (parser->events && nc_wants(parser, NC_WANTS_SCHEDULING))
        read_rows(self, &lists, NC_SWITCH_LIST, ITS_EVENT);
    else if (parser->events && nc_wants(parser, NC_WANTS_IDENTITY))
        read_rows(self, &lists, NC_SWITCH_LIST, ITS_NAME);
    else
        read_times(self, &lists, NC_SWITCH_LIST);
    if (parser->events && nc_wants(parser, NC_WANTS_WAKINGS))
        read_rows(self, &lists, NC_WAKING_LIST, ITS_EVENT);
    else
        read_times(self, &lists, NC_WAKING_LIST);
}
