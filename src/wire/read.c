#include "wire/read.h"

void nc_decode(nc_message *message, nc_bytes bytes) {
    uint32_t numbers = 0, messages = 0;
    NC_EACH_FIELD (field, bytes) {
        if (field.number >= NC_LOW_FIELDS)
            continue;
        uint32_t bit = 1U << field.number;
        numbers = nc_is_number(&field) ? numbers | bit : numbers & ~bit;
        messages = nc_is_number(&field) ? messages & ~bit : messages | bit;
        message->value[field.number] = field.value;
        message->end[field.number] = field.end;
    }
    message->numbers = numbers;
    message->messages = messages;
}

bool nc_parses(nc_bytes message) {
    const uint8_t *parsed = message.data;
    NC_EACH_FIELD (field, message)
        parsed = field.end;
    return parsed == nc_end(message);
}

uint64_t nc_find_number(nc_bytes message, uint32_t number) {
    uint64_t found = 0;
    NC_EACH_FIELD (field, message)
        if (field.number == number && nc_is_number(&field))
            found = field.value;
    return found;
}

nc_bytes nc_find_bytes(nc_bytes message, uint32_t number) {
    nc_bytes found = NC_NO_BYTES;
    NC_EACH_FIELD (field, message)
        if (nc_is_message(&field, number))
            found = nc_contents(&field);
    return found;
}

bool nc_next_occurrence(nc_values *values, uint64_t *value) {
    nc_bytes rest = values->rest;
    NC_EACH_FIELD (field, rest) {
        if (field.number != values->number)
            continue;
        values->rest = nc_between(field.end, nc_end(rest));
        values->packed = nc_contents(&field);
        *value = field.value;
        if (nc_is_number(&field) || nc_take_varint(&values->packed, value))
            return true;
    }
    values->rest.size = 0;
    return false;
}
