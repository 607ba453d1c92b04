#include "payloads/portion.h"

const nc_edit *nc_find_edit(const nc_choice *choice, nc_edit_kind kind) {
    for (uint32_t i = 0; choice && i < choice->edit_count; i++)
        if (choice->edits[i].kind == kind)
            return &choice->edits[i];
    return NULL;
}

void nc_put_with_number(nc_buffer *out, const nc_field *field, uint32_t number, uint64_t value) {
    nc_nest nest = nc_open(out, field->number, (size_t)field->value);
    nc_put_number(out, number, value);
    NC_EACH_FIELD (inner, nc_contents(field))
        if (inner.number != number)
            nc_put(out, nc_whole(&inner));
    nc_close(out, nest);
}

void nc_write_other_fields(nc_portion *portion, uint32_t first, uint32_t second) {
    NC_EACH_FIELD (field, portion->payload)
        if (field.number != first && field.number != second)
            nc_put(portion->out, nc_whole(&field));
}

/* Walks the chosen values of a list. */
typedef struct {
    nc_portion rest;
    nc_values values;
    uint32_t index;
    const nc_choice *choice;
    uint64_t value, sum; /* The sum has every value so far, chosen or not. */
} column;

static column column_of(const nc_portion *portion, uint32_t field) {
    return (column){.rest = *portion, .values = nc_values_of(portion->payload, field)};
}

static bool next_chosen(column *list) {
    while (nc_next_value(&list->values, &list->value)) {
        list->sum += list->value;
        if ((list->choice = nc_choice_of(&list->rest, list->index++)))
            return true;
    }
    return false;
}

void nc_write_column(nc_portion *portion, uint32_t field, nc_packing packing) {
    column list = column_of(portion, field);
    if (packing == NC_UNPACKED) {
        while (next_chosen(&list))
            nc_put_number(portion->out, field, list.value);
    } else if (next_chosen(&list)) {
        nc_nest nest = nc_open(portion->out, field, 0);
        do
            nc_put_varint(portion->out, list.value);
        while (next_chosen(&list));
        nc_close(portion->out, nest);
    }
}

void nc_write_message_column(nc_portion *portion, uint32_t field) {
    nc_portion rest = *portion;
    uint32_t index = 0;
    NC_EACH_FIELD (item, portion->payload)
        if (nc_is_message(&item, field) && nc_choice_of(&rest, index++))
            nc_put(portion->out, nc_whole(&item));
}

void nc_write_delta_column(nc_portion *portion, uint32_t field) {
    column list = column_of(portion, field);
    for (uint64_t written = 0; next_chosen(&list); written = list.sum)
        nc_put_number(portion->out, field, list.sum - written);
}

static int64_t time_of_offset(const column *list, unsigned flag_bits) {
    int64_t time = nc_add_wrapping(list->rest.parser->time, (int64_t)(list->value >> flag_bits));
    return nc_add_wrapping(time, list->choice->is_moved ? list->choice->moved_by : 0);
}

void nc_write_offset_column(nc_portion *portion, uint32_t field, unsigned flag_bits) {
    nc_span times = NC_EMPTY_SPAN;
    for (column list = column_of(portion, field); next_chosen(&list);)
        nc_span_add(&times, time_of_offset(&list, flag_bits));
    if (nc_span_is_empty(times))
        return;
    portion->time = times.first;
    nc_nest nest = nc_open(portion->out, field, 0);
    for (column list = column_of(portion, field); next_chosen(&list);) {
        uint64_t offset = (uint64_t)time_of_offset(&list, flag_bits) - (uint64_t)times.first;
        nc_put_varint(portion->out, offset << flag_bits | (list.value & ((1U << flag_bits) - 1)));
    }
    nc_close(portion->out, nest);
}
