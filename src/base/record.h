/* A record: a key and a size, and then whatever its owner wants. */
#pragma once

#include "base/basics.h"

/* The start of every record. Records are a multiple of 8 bytes long, and 16 at least. */
typedef struct __attribute__((may_alias)) {
    int64_t key;
    uint32_t size; /* Of the whole record, in bytes; or see NC_WORD_COUNT. */
} nc_record_head;

/* A short record may give its size in these bits, in words, and use the others as it likes. */
enum { NC_WORD_COUNT = 7, NC_WORD_COUNT_BITS = 3 };

/* This many bytes after any record may be read, and after a new one written. */
enum { NC_RECORD_SLACK = 64 };

NC_INLINE size_t nc_size_of_record(const void *record) {
    uint32_t size = ((const nc_record_head *)record)->size, words = size & NC_WORD_COUNT;
    return words ? words * sizeof(uint64_t) : size;
}

/* With its padding. */
NC_INLINE size_t nc_record_size(size_t size) {
    return (size + 7) & ~(size_t)7;
}

/* Writes a structure that begins as nc_record_head does, with `tail` after it. */
NC_INLINE void nc_fill_record(void *to, const void *start, size_t size, nc_bytes tail) {
    const size_t whole = nc_record_size(size + tail.size);
    /* The padding is zeros, which also end a tail that is a message. */
    nc_store64((uint8_t *)to + whole - sizeof(uint64_t), 0);
    memcpy(to, start, size);
    if (tail.size > 0)
        memcpy((uint8_t *)to + size, tail.data, tail.size);
    ((nc_record_head *)to)->size = (uint32_t)whole;
}
