/* Writes protobuf fields into a buffer. */
#pragma once

#include "base/output.h"
#include "wire/read.h"

NC_INLINE void nc_put_varint(nc_buffer *out, uint64_t value) {
    out->at = nc_write_varint(nc_buffer_room(out, NC_VARINT_MAX), value);
}

NC_INLINE void nc_put_tag(nc_buffer *out, uint32_t number, unsigned type) {
    nc_put_varint(out, NC_TAG((uint64_t)number, type));
}

NC_INLINE void nc_put_number(nc_buffer *out, uint32_t number, uint64_t value) {
    nc_put_tag(out, number, NC_VARINT);
    nc_put_varint(out, value);
}

NC_INLINE void nc_put_bytes(nc_buffer *out, uint32_t number, nc_bytes bytes) {
    nc_put_tag(out, number, NC_DELIMITED);
    nc_put_varint(out, bytes.size);
    nc_put(out, bytes);
}

NC_INLINE void nc_put_fixed(nc_buffer *out, uint32_t number, unsigned type, uint64_t value) {
    nc_put_tag(out, number, type);
    nc_store64(nc_buffer_room(out, sizeof value), value);
    out->at += type == NC_FIXED64 ? sizeof(uint64_t) : sizeof(uint32_t);
}

NC_INLINE void nc_put_double(nc_buffer *out, uint32_t number, double value) {
    nc_put_fixed(out, number, NC_FIXED64, nc_double_bits(value));
}

/* Writes a field that was read with a new value, in the same wire type if that can hold it. */
NC_INLINE void nc_put_like(nc_buffer *out, const nc_field *field, uint64_t value) {
    if (field->type == NC_FIXED64 || (field->type == NC_FIXED32 && value <= UINT32_MAX))
        nc_put_fixed(out, field->number, field->type, value);
    else
        nc_put_number(out, field->number, value);
}

/* A delimited field whose length is not known yet. */
typedef struct {
    uint8_t *length;
    unsigned width;
    bool padded;
} nc_nest;

NC_INLINE nc_nest nc_reserve_length(nc_buffer *out, unsigned width, bool padded) {
    nc_nest nest = {nc_buffer_room(out, width), width, padded};
    out->at += width;
    return nest;
}

/* A good guess at the size saves moving the contents afterwards. */
NC_INLINE nc_nest nc_open(nc_buffer *out, uint32_t number, size_t likely_size) {
    nc_put_tag(out, number, NC_DELIMITED);
    return nc_reserve_length(out, nc_varint_size(likely_size), false);
}

/* Opens a field like one that was read, with the same tag and the same padding of its length. */
NC_INLINE nc_nest nc_reopen(nc_buffer *out, const nc_field *field) {
    unsigned width = (unsigned)(nc_contents(field).data - field->head);
    if (NC_LIKELY(field->head == field->start + 1))
        nc_put_byte(out, *field->start);
    else
        nc_put(out, nc_between(field->start, field->head));
    return nc_reserve_length(out, width, width > nc_varint_size(field->value));
}

NC_INLINE void nc_close(nc_buffer *out, nc_nest nest) {
    size_t size = (size_t)(out->at - nest.length) - nest.width;
    unsigned width = NC_MAX(nc_varint_size(size), nest.padded ? nest.width : 0);
    if (NC_UNLIKELY(width != nest.width)) {
        nc_buffer_room(out, NC_VARINT_MAX);
        memmove(nest.length + width, nest.length + nest.width, size);
        out->at = nest.length + width + size;
    }
    nc_write_padded(nest.length, size, width);
}
