#include <libdeflate.h>
#include <zstd.h>

#include "fuzz/support/support.h"

view view_of(const bytes *all) {
    return (view){all->data ? all->data : (const uint8_t *)"", all->size};
}

bool equal(view a, view b) {
    return a.size == b.size && (a.size == 0 || memcmp(a.data, b.data, a.size) == 0);
}

static uint8_t *room(bytes *to, size_t size) {
    if (!to->data || to->size + size > to->capacity) {
        to->capacity = 2 * (to->size + size) + 64;
        uint8_t *grown = realloc(to->data, to->capacity);
        REQUIRE(grown);
        to->data = grown;
    }
    return to->data + to->size;
}

void append(bytes *to, const void *data, size_t size) {
    if (size > 0)
        memcpy(room(to, size), data, size);
    to->size += size;
}

static void append_padded(bytes *to, uint64_t value, unsigned width) {
    uint8_t *at = room(to, 10);
    for (unsigned i = 1; value > 0x7f || i < width; i++, value >>= 7)
        *at++ = (uint8_t)(value | 0x80);
    *at++ = (uint8_t)value;
    to->size = (size_t)(at - to->data);
}

void append_varint(bytes *to, uint64_t value) {
    append_padded(to, value, 1);
}

void append_number(bytes *to, unsigned number, uint64_t value) {
    append_varint(to, (uint64_t)number << 3);
    append_varint(to, value);
}

static void append_delimited(bytes *to, unsigned number, view contents, unsigned width) {
    append_varint(to, (uint64_t)number << 3 | 2);
    append_padded(to, contents.size, width);
    append(to, contents.data, contents.size);
}

void append_field(bytes *to, unsigned number, view contents) {
    append_delimited(to, number, contents, 1);
}

void append_text(bytes *to, unsigned number, const char *text) {
    append_field(to, number, (view){(const uint8_t *)text, strlen(text)});
}

void append_message(bytes *to, unsigned number, bytes *inner, bool is_padded) {
    append_delimited(to, number, view_of(inner), is_padded ? 4 : 1);
    inner->size = 0;
}

void release(bytes *all) {
    free(all->data);
    *all = (bytes){0};
}

static bool take_varint(view *from, uint64_t *value) {
    *value = 0;
    for (unsigned shift = 0; from->size > 0 && shift < 64; shift += 7) {
        uint8_t byte = *from->data++;
        from->size--;
        *value |= (uint64_t)(byte & 0x7f) << shift;
        if (byte < 0x80)
            return true;
    }
    return false;
}

bool next_field(view *message, wire_field *next) {
    view rest = *message;
    uint64_t tag, size = 0;
    *next = (wire_field){0};
    if (!take_varint(&rest, &tag) || (uint32_t)(tag >> 3) == 0)
        return false;
    next->number = (uint32_t)(tag >> 3);
    next->type = tag & 7;
    if (next->type == 1 || next->type == 5)
        size = next->type == 1 ? 8 : 4;
    else if ((next->type != 0 && next->type != 2) ||
             !take_varint(&rest, next->type ? &size : &next->value))
        return false;
    if (size > rest.size)
        return false;
    for (size_t i = 0; next->type != 2 && i < size; i++)
        next->value |= (uint64_t)rest.data[i] << 8 * i;
    next->contents = (view){rest.data, next->type == 2 ? (size_t)size : 0};
    next->whole = (view){message->data, message->size - rest.size + (size_t)size};
    *message = (view){rest.data + size, rest.size - (size_t)size};
    return true;
}

bool find_field(view message, unsigned number, wire_field *found) {
    *found = (wire_field){0};
    for (wire_field next; next_field(&message, &next);)
        if (next.number == number)
            *found = next;
    return found->number != 0;
}

uint64_t draw(view *choices, uint64_t below) {
    uint64_t value = 0;
    for (uint64_t rest = below - 1; rest > 0 && choices->size > 0; rest >>= 8) {
        value = value << 8 | *choices->data++;
        choices->size--;
    }
    return value % below;
}

uint64_t next_random(uint64_t *state) {
    uint64_t value = *state += UINT64_C(0x9e3779b97f4a7c15);
    value = (value ^ value >> 30) * UINT64_C(0xbf58476d1ce4e5b9);
    value = (value ^ value >> 27) * UINT64_C(0x94d049bb133111eb);
    return value ^ value >> 31;
}

void append_compressed(bytes *to, view plain, compression kind) {
    static struct libdeflate_compressor *deflater;
    size_t most = plain.size + plain.size / 8 + 512;
    uint8_t *at = room(to, most);
    if (!deflater)
        deflater = libdeflate_alloc_compressor(6);
    size_t size = kind == ZSTD
                      ? ZSTD_compress(at, most, plain.data, plain.size, 1)
                      : (kind == GZIP ? libdeflate_gzip_compress : libdeflate_zlib_compress)(
                            deflater, plain.data, plain.size, at, most);
    REQUIRE(size > 0 && size <= most);
    to->size += size;
}
