/* Two caches of short texts: of interned names, and of what leads from one value to the next. */
#pragma once

#include "formats/json/scan.h"
#include "formats/packets.h"

typedef uint64_t nc_json_vector __attribute__((vector_size(16)));

enum { NC_SHORT_LEAD = 16, NC_LONGEST_LEAD = 48, NC_SHORT_NAME = 32, NC_LONGEST_CACHED_NAME = 112 };

/* So many bytes of 0xff, and then as many zeros. */
extern const uint8_t nc_json_masks[2 * NC_LONGEST_CACHED_NAME];

/* It reads `room` bytes of each, which is a constant, and so takes no branch. */
NC_INLINE bool nc_same_start(const uint8_t *a, const uint8_t *b, size_t size, size_t room) {
    const uint8_t *masks = nc_json_masks + NC_LONGEST_CACHED_NAME - size;
    nc_json_vector difference = {0}, of_a, of_b, mask;
#pragma GCC unroll 8
    for (size_t at = 0; at < room; at += sizeof mask) {
        memcpy(&of_a, a + at, sizeof mask);
        memcpy(&of_b, b + at, sizeof mask);
        memcpy(&mask, masks + at, sizeof mask);
        difference |= (of_a ^ of_b) & mask;
    }
    return (difference[0] | difference[1]) == 0;
}

/* Of its size and three of its words. Padding follows the text. */
NC_INLINE size_t nc_quick_hash(nc_bytes text, uint64_t seed, unsigned bits) {
    const size_t word = sizeof(uint64_t), last = text.size - word;
    const uint64_t mixed = text.size < word
                               ? nc_load64(text.data) & ~(UINT64_MAX << 8 * text.size)
                               : nc_load64(text.data) + 3 * nc_load64(text.data + last / 2) +
                                     5 * nc_load64(text.data + last);
    return (size_t)((mixed + text.size + seed) * NC_GOLDEN_RATIO >> (64 - bits));
}

enum { NC_CACHED_NAME_BITS = 11 };

typedef struct {
    uint32_t size, field, iid;
    uint8_t text[NC_LONGEST_CACHED_NAME];
} nc_cached_name;

typedef struct {
    nc_packets *packets;
    nc_out_sequence sequence; /* That of the events. */
    nc_cached_name cache[1 << NC_CACHED_NAME_BITS];
} nc_json_names;

/* Its iid in this field of InternedData, or 0 if there is no room for more. Padding follows it. */
NC_INLINE uint32_t nc_json_iid(nc_json_names *names, uint32_t field, nc_bytes text) {
    if (NC_UNLIKELY(text.size > NC_LONGEST_CACHED_NAME))
        return nc_intern_text_if_room(names->packets, &names->sequence, field, text);
    nc_cached_name *cached = &names->cache[nc_quick_hash(text, field, NC_CACHED_NAME_BITS)];
    if (NC_UNLIKELY(
            cached->size != text.size || cached->field != field ||
            !(text.size <= NC_SHORT_NAME
                  ? nc_same_start(cached->text, text.data, text.size, NC_SHORT_NAME)
                  : nc_same_start(cached->text, text.data, text.size, sizeof cached->text)))) {
        memcpy(cached->text, text.data, text.size);
        cached->size = (uint32_t)text.size;
        cached->field = field;
        cached->iid = nc_intern_text_if_room(names->packets, &names->sequence, field, text);
    }
    return cached->iid;
}

/* A lead is the text from the end of one value to the start of the next, such as `, "name": `, or
 * to the end of the object. A producer has few, and mostly writes them in one order. So each lead
 * remembers which have followed it, and most keys need no scanning. */
enum { NC_LEAD_BITS = 10, NC_GUESSES = 3 };

typedef struct {
    uint16_t leads[NC_GUESSES]; /* The latest first. */
} nc_guesses;

typedef struct {
    uint8_t text[NC_LONGEST_LEAD];
    nc_guesses next, inner; /* After its value, and at the start of an object there. */
    uint32_t size : 8;
    uint32_t meaning : 24;
} nc_lead;

enum { NC_ENDS_OBJECT = (1 << 24) - 1 };

typedef struct {
    nc_lead all[1 << NC_LEAD_BITS];
    nc_lead spare; /* Stands for one that is not remembered. */
} nc_leads;

/* NULL unless the text begins with one of these. */
NC_INLINE nc_lead *nc_guess_lead(nc_leads *leads, const nc_guesses *guesses, const uint8_t *at) {
#pragma GCC unroll NC_GUESSES
    for (size_t i = 0; i < NC_GUESSES; i++) {
        nc_lead *lead = &leads->all[guesses->leads[i]];
        if (lead->size <= NC_SHORT_LEAD
                ? nc_same_start(lead->text, at, lead->size, NC_SHORT_LEAD) && lead->size > 0
                : nc_same_start(lead->text, at, lead->size, sizeof lead->text))
            return lead;
    }
    return NULL;
}

/* Remembers the lead as the first of the guesses, if it can. */
nc_lead *nc_learn_lead(nc_leads *leads, nc_guesses *guesses, nc_bytes text, uint32_t meaning);
