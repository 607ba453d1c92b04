/* Interns the names of events, categories and arguments, with a cache for the short ones. */
#pragma once

#include "formats/packets.h"

enum { NC_CACHED_NAME_WORDS = 7, NC_CACHED_NAME_BITS = 11 };

typedef struct {
    uint32_t shape; /* Its size and its kind. */
    uint32_t iid;
    uint64_t words[NC_CACHED_NAME_WORDS];
} nc_cached_name;

typedef struct {
    nc_packets *packets;
    nc_out_sequence sequence; /* That of the events. */
    nc_cached_name cache[1 << NC_CACHED_NAME_BITS];
} nc_json_names;

/* The first eight bytes of text that padding follows, or as many as it has. */
NC_INLINE uint64_t nc_first_word(nc_bytes text) {
    const uint64_t word = nc_load64(text.data);
    return text.size < sizeof word ? word & ~(UINT64_MAX << 8 * text.size) : word;
}

/* Its iid in this field of InternedData, or 0 if there is no room for more. Padding follows it. */
NC_INLINE uint32_t nc_json_iid(nc_json_names *names, uint32_t field, nc_bytes text) {
    const size_t word = sizeof(uint64_t);
    if (NC_UNLIKELY(text.size > NC_CACHED_NAME_WORDS * word))
        return nc_intern_text_if_room(names->packets, &names->sequence, field, text);
    const uint32_t shape = (uint32_t)text.size << 8 | field;
    const size_t whole_words = text.size ? (text.size - 1) / word : 0;
    const uint64_t last = nc_first_word(nc_after(text, whole_words * word));
    uint64_t hash = last + shape;
    for (size_t i = 0; i < whole_words; i++)
        hash = (hash << 5 | hash >> 59) ^ nc_load64(text.data + i * word);
    nc_cached_name *cached = &names->cache[hash * NC_GOLDEN_RATIO >> (64 - NC_CACHED_NAME_BITS)];

    uint64_t difference = (cached->shape ^ shape) | (cached->words[whole_words] ^ last);
    for (size_t i = 0; i < whole_words; i++)
        difference |= cached->words[i] ^ nc_load64(text.data + i * word);
    if (NC_UNLIKELY(difference)) {
        cached->shape = shape;
        cached->iid = nc_intern_text_if_room(names->packets, &names->sequence, field, text);
        for (size_t i = 0; i < whole_words; i++)
            cached->words[i] = nc_load64(text.data + i * word);
        cached->words[whole_words] = last;
    }
    return cached->iid;
}

/* The three fields that have to do with one kind of name. */
typedef struct {
    uint32_t interned, iid, text;
} nc_name_fields;

NC_INLINE void nc_put_json_name(nc_json_names *names, nc_buffer *out, nc_name_fields fields,
                                nc_bytes text) {
    const uint32_t iid = nc_json_iid(names, fields.interned, text);
    if (NC_LIKELY(iid))
        nc_put_number(out, fields.iid, iid);
    else
        nc_put_bytes(out, fields.text, text);
}
