/* Writes a bundle with some of its items. Compact lists stay compact, with only the names that
 * they still use. */
#include "payloads/ftrace/compact.h"

static uint64_t raw_time_of(const nc_choice *choice, uint64_t written) {
    return choice->is_moved ? (uint64_t)choice->raw : written;
}

static nc_nest open_event(nc_buffer *out, uint64_t raw, uint32_t tid) {
    nc_nest nest = nc_open(out, FtraceBundle_event_tag, 0);
    nc_put_number(out, FtraceEvent_timestamp_tag, raw);
    nc_put_number(out, FtraceEvent_pid_tag, tid);
    return nest;
}

static void put_event(nc_buffer *out, uint64_t raw, uint32_t tid, uint32_t field,
                      nc_bytes contents) {
    nc_nest nest = open_event(out, raw, tid);
    nc_put_bytes(out, field, contents);
    nc_close(out, nest);
}

static void put_replacement(nc_buffer *out, const nc_edit *edit, uint64_t raw) {
    NC_EACH_FIELD (field, edit->bytes)
        nc_put_with_number(out, &field, FtraceEvent_timestamp_tag, raw);
}

/* The totals of network counters come in 32 bits, so a larger one takes several events. */
static void put_total(nc_buffer *out, const nc_ftrace_event *event, uint64_t raw,
                      const nc_edit *edit) {
    enum { MOST_PARTS = 1024 };
    nc_field inner = {.number = event->event_field,
                      .type = NC_DELIMITED,
                      .value = event->contents.size,
                      .end = nc_end(event->contents)};
    uint64_t left = edit->value;
    for (int count = 0; count == 0 || (left > 0 && count < MOST_PARTS); count++) {
        uint64_t part = NC_MIN(left, UINT32_MAX);
        nc_nest nest = open_event(out, raw, event->tid);
        nc_put_with_number(out, &inner, (uint32_t)edit->key, part);
        nc_close(out, nest);
        left -= part;
    }
}

static void write_event(nc_buffer *out, const nc_field *field, const nc_choice *choice) {
    if (NC_LIKELY(!choice->is_moved && choice->edit_count == 0)) {
        nc_put(out, nc_whole(field));
        return;
    }
    nc_ftrace_event event;
    nc_scan_ftrace_event(nc_contents(field), &event);
    uint64_t raw = raw_time_of(choice, event.timestamp);
    const nc_edit *edit;
    for (edit = choice->edits; edit < choice->edits + choice->edit_count; edit++)
        if (edit->kind == NC_INSERT)
            put_replacement(out, edit, raw);
    if ((edit = nc_find_edit(choice, NC_REPLACE))) {
        put_replacement(out, edit, raw);
    } else if ((edit = nc_find_edit(choice, NC_SET_FIELD))) {
        put_total(out, &event, raw, edit);
    } else if (nc_find_edit(choice, NC_END_ONLY)) {
        put_total(out, &event, raw, &(nc_edit){.key = FwtpPerfettoSlice_begin_tag});
    } else if (nc_find_edit(choice, NC_DISOWN)) {
        put_event(out, raw, 0, event.event_field, event.contents);
        /* A fence is no thread's, so it is signalled at once instead. */
        if (event.event_field == FtraceEvent_dma_fence_emit_tag)
            put_event(out, raw, 0, FtraceEvent_dma_fence_signaled_tag, event.contents);
    } else {
        nc_put_with_number(out, field, FtraceEvent_timestamp_tag, raw);
    }
}

/* NULL unless the item is chosen and stays in its compact list. */
NC_INLINE const nc_choice *compact_choice(nc_portion *rest, unsigned list, uint32_t position) {
    const nc_choice *choice = nc_choice_of(rest, nc_item_index(list, position));
    return choice && choice->edit_count > 0 && nc_find_edit(choice, NC_REPLACE) ? NULL : choice;
}

static void write_replaced_rows(nc_portion rest, const nc_message *lists, unsigned list) {
    nc_bytes times = nc_bytes_of(lists, nc_column_field(list, NC_TIME_COLUMN));
    uint64_t raw = 0, delta;
    for (uint32_t position = 0; nc_take_varint(&times, &delta); position++) {
        const nc_choice *choice = nc_choice_of(&rest, nc_item_index(list, position));
        const nc_edit *edit = nc_find_edit(choice, NC_REPLACE);
        raw += delta;
        if (edit)
            put_replacement(rest.out, edit, raw_time_of(choice, raw));
    }
}

/* Gives each name that is still used its new index, and writes it. */
static void write_comms(nc_portion rest, const nc_message *lists) {
    nc_ftrace *ftrace = rest.parser->ftrace;
    uint32_t count = 0;
    for (unsigned list = NC_SWITCH_LIST; list <= NC_WAKING_LIST; list++) {
        nc_bytes indexes = nc_bytes_of(lists, nc_column_field(list, NC_COMM_COLUMN));
        uint64_t index;
        for (uint32_t position = 0; nc_take_varint(&indexes, &index); position++) {
            if (!compact_choice(&rest, list, position) || index >= ftrace->comms.count ||
                ftrace->comms.at[index].is_written)
                continue;
            ftrace->comms.at[index].is_written = true;
            ftrace->comms.at[index].number = count++;
            nc_put_bytes(rest.out, CompactSched_intern_table_tag, ftrace->comms.at[index].text);
        }
    }
}

static void write_column(nc_portion rest, const nc_message *lists, unsigned list, unsigned column) {
    const nc_ftrace *ftrace = rest.parser->ftrace;
    nc_buffer *out = rest.out;
    uint32_t field = nc_column_field(list, column);
    nc_bytes values = nc_bytes_of(lists, field);
    uint8_t *start = out->at;
    nc_nest nest = nc_open(out, field, values.size);
    const uint8_t *first_value = out->at;
    uint64_t value, raw = 0, written = 0;
    for (uint32_t position = 0; nc_take_varint(&values, &value); position++) {
        const nc_choice *choice = compact_choice(&rest, list, position);
        raw += value;
        if (!choice)
            continue;
        if (column == NC_TIME_COLUMN) {
            value = raw_time_of(choice, raw) - written;
            written += value;
        } else if (column == NC_COMM_COLUMN && value < ftrace->comms.count) {
            value = ftrace->comms.at[value].number;
        }
        nc_put_varint(out, value);
    }
    if (out->at == first_value)
        out->at = start;
    else
        nc_close(out, nest);
}

static void write_compact(nc_portion *portion, nc_bytes compact) {
    nc_buffer *out = portion->out;
    nc_message lists;
    nc_decode(&lists, compact);
    nc_read_comms(portion->parser, compact);
    write_replaced_rows(*portion, &lists, NC_SWITCH_LIST);
    write_replaced_rows(*portion, &lists, NC_WAKING_LIST);

    uint8_t *start = out->at;
    nc_nest nest = nc_open(out, FtraceBundle_compact_sched_tag, compact.size);
    const uint8_t *first_field = out->at;
    write_comms(*portion, &lists);
    for (unsigned list = NC_SWITCH_LIST; list <= NC_WAKING_LIST; list++)
        for (unsigned column = 0; column < NC_COLUMNS && nc_column_field(list, column); column++)
            write_column(*portion, &lists, list, column);
    if (out->at == first_field)
        out->at = start;
    else
        nc_close(out, nest);
}

void nc_write_bundle(nc_portion *portion) {
    nc_bytes compact = NC_NO_BYTES;
    uint32_t position = 0;
    NC_EACH_FIELD (field, portion->payload) {
        if (nc_is_message(&field, FtraceBundle_event_tag)) {
            const nc_choice *choice =
                nc_choice_of(portion, nc_item_index(NC_EVENT_LIST, position++));
            if (choice)
                write_event(portion->out, &field, choice);
        } else if (nc_is_message(&field, FtraceBundle_compact_sched_tag)) {
            compact = nc_contents(&field);
        } else if (!portion->is_on_boot_clock || field.number == FtraceBundle_cpu_tag) {
            nc_put(portion->out, nc_whole(&field));
        }
    }
    if (compact.size > 0 && portion->choices < portion->end)
        write_compact(portion, compact);
}
