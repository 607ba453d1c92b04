/* Reads protobuf fields as leniently as Perfetto does: a number may come in any of the three
 * numeric wire types, and a message ends at its first malformed field. */
#pragma once

#include "wire/varint.h"

enum { NC_VARINT = 0, NC_FIXED64 = 1, NC_DELIMITED = 2, NC_FIXED32 = 5 };

#define NC_TAG(number, type) ((number) << 3 | (type))

typedef struct {
    uint32_t number;
    uint32_t type;
    uint64_t value;       /* The number, or the length of a delimited field. */
    const uint8_t *start; /* Its tag. */
    const uint8_t *head;  /* Just after its tag. */
    const uint8_t *end;
} nc_field;

typedef enum { NC_WHOLE, NC_PARTIAL, NC_MALFORMED } nc_parse;

NC_INLINE nc_parse nc_varint_failure(const uint8_t *at, const uint8_t *end) {
    return end - at < NC_VARINT_MAX ? NC_PARTIAL : NC_MALFORMED;
}

/* Returns the byte after the tag, or NULL. */
NC_INLINE const uint8_t *nc_read_tag(const uint8_t *at, const uint8_t *end, uint64_t *tag) {
    if (NC_LIKELY(at < end && at[0] < 0x80)) {
        *tag = *at;
        return at + 1;
    }
    if (NC_LIKELY(end - at >= 2 && at[1] < 0x80)) {
        *tag = (at[0] & 0x7fU) | (unsigned)at[1] << 7;
        return at + 2;
    }
    return nc_read_varint(at, end, tag);
}

/* The rest of nc_read_head(), from just after the tag. */
NC_INLINE nc_parse nc_read_value(uint64_t tag, const uint8_t *at, const uint8_t *end,
                                 nc_field *field) {
    field->number = (uint32_t)(tag >> 3);
    field->type = tag & 7;
    field->head = at;
    if (NC_UNLIKELY(field->number == 0))
        return NC_MALFORMED;
    if (NC_LIKELY((tag & 5) == 0)) {
        const uint8_t *after = field->type == NC_DELIMITED ? nc_read_length(at, end, &field->value)
                                                           : nc_read_varint(at, end, &field->value);
        field->end = after ? after : end;
        return after ? NC_WHOLE : nc_varint_failure(at, end);
    }
    if ((tag & 3) != 1)
        return NC_MALFORMED;
    int size = field->type == NC_FIXED64 ? 8 : 4;
    if (end - at < size)
        return NC_PARTIAL;
    field->value = field->type == NC_FIXED64 ? nc_load64(at) : nc_load32(at);
    field->end = at + size;
    return NC_WHOLE;
}

/* Reads all of a field but the contents of a delimited one, at which `field->end` is left. */
NC_INLINE nc_parse nc_read_head(const uint8_t *at, const uint8_t *end, nc_field *field) {
    uint64_t tag;
    field->start = at;
    const uint8_t *head = nc_read_tag(at, end, &tag);
    return head ? nc_read_value(tag, head, end, field) : nc_varint_failure(at, end);
}

/* Completes a field whose head has been read with this result. */
NC_INLINE nc_parse nc_read_contents(nc_parse parse, const uint8_t *end, nc_field *field) {
    if (parse != NC_WHOLE || field->type != NC_DELIMITED)
        return parse;
    if (NC_UNLIKELY(field->value > (uint64_t)(end - field->end)))
        return NC_PARTIAL;
    field->end += field->value;
    return NC_WHOLE;
}

NC_INLINE nc_parse nc_read_field(const uint8_t *at, const uint8_t *end, nc_field *field) {
    return nc_read_contents(nc_read_head(at, end, field), end, field);
}

NC_INLINE const uint8_t *nc_skip_varint(const uint8_t *at, const uint8_t *end) {
    uint64_t value;
    return nc_read_varint(at, end, &value);
}

/* The same for a caller that wants only the end of a field, from just after its tag. NULL if the
 * field is not whole. */
NC_INLINE const uint8_t *nc_skip_value(uint64_t tag, const uint8_t *at, const uint8_t *end) {
    uint64_t size = 0;
    if (NC_UNLIKELY((uint32_t)(tag >> 3) == 0))
        return NULL;
    if ((tag & 7) == NC_VARINT)
        return nc_skip_varint(at, end);
    if (NC_LIKELY((tag & 7) == NC_DELIMITED))
        at = nc_read_length(at, end, &size);
    else if ((tag & 3) == 1)
        size = (tag & 7) == NC_FIXED64 ? sizeof(uint64_t) : sizeof(uint32_t);
    else
        return NULL;
    return NC_LIKELY(at && size <= (uint64_t)(end - at)) ? at + size : NULL;
}

NC_INLINE bool nc_next_field(nc_field *field, const uint8_t *end) {
    return field->end < end && nc_read_field(field->end, end, field) == NC_WHOLE;
}

/* NOLINTNEXTLINE(bugprone-macro-parentheses) */
#define NC_EACH_FIELD(field, message)                                                              \
    for (nc_field field = {.end = (message).data}; nc_next_field(&(field), nc_end(message));)

NC_INLINE bool nc_is_number(const nc_field *field) {
    return field->type != NC_DELIMITED;
}

NC_INLINE bool nc_is_message(const nc_field *field, uint32_t number) {
    return field->number == number && field->type == NC_DELIMITED;
}

/* Empty for a number. */
NC_INLINE nc_bytes nc_contents(const nc_field *field) {
    size_t size = nc_is_number(field) ? 0 : (size_t)field->value;
    return (nc_bytes){field->end - size, size};
}

NC_INLINE nc_bytes nc_whole(const nc_field *field) {
    return nc_between(field->start, field->end);
}

NC_INLINE double nc_as_double(uint64_t bits) {
    double value;
    memcpy(&value, &bits, sizeof value);
    return value;
}

NC_INLINE uint64_t nc_double_bits(double value) {
    uint64_t bits;
    memcpy(&bits, &value, sizeof bits);
    return bits;
}

/* The last value of each low-numbered field of a message. */
enum { NC_LOW_FIELDS = 32 };
typedef struct {
    uint32_t numbers, messages; /* A bit for each field that is present. */
    uint64_t value[NC_LOW_FIELDS];
    const uint8_t *end[NC_LOW_FIELDS];
} nc_message;

void nc_decode(nc_message *message, nc_bytes bytes);

NC_INLINE bool nc_has_number(const nc_message *message, unsigned number) {
    return message->numbers >> number & 1;
}

NC_INLINE bool nc_has_bytes(const nc_message *message, unsigned number) {
    return message->messages >> number & 1;
}

NC_INLINE uint64_t nc_number_of(const nc_message *message, unsigned number) {
    return nc_has_number(message, number) ? message->value[number] : 0;
}

NC_INLINE nc_bytes nc_bytes_of(const nc_message *message, unsigned number) {
    if (!nc_has_bytes(message, number))
        return NC_NO_BYTES;
    return nc_between(message->end[number] - message->value[number], message->end[number]);
}

/* Whether its fields run to its very end. */
bool nc_parses(nc_bytes message);

/* One field's last value; zero or empty if it is absent. */
uint64_t nc_find_number(nc_bytes message, uint32_t number);
nc_bytes nc_find_bytes(nc_bytes message, uint32_t number);

/* The values of a repeated field, packed or not. */
typedef struct {
    nc_bytes rest, packed;
    uint32_t number;
} nc_values;

NC_INLINE nc_values nc_values_of(nc_bytes message, uint32_t number) {
    return (nc_values){message, NC_NO_BYTES, number};
}

NC_INLINE bool nc_take_varint(nc_bytes *packed, uint64_t *value) {
    const uint8_t *next = nc_read_varint(packed->data, nc_end(*packed), value);
    if (next)
        *packed = nc_between(next, nc_end(*packed));
    return next != NULL;
}

bool nc_next_occurrence(nc_values *values, uint64_t *value);

NC_INLINE bool nc_next_value(nc_values *values, uint64_t *value) {
    return nc_take_varint(&values->packed, value) || nc_next_occurrence(values, value);
}
