/* Interns the names of events, categories and arguments, with a cache for the short ones. */
#pragma once

#include "formats/json/short_text.h"
#include "formats/packets.h"

enum { NC_CACHED_NAME_BITS = 11, NC_SHORT_NAME = 32 };

typedef struct {
    uint32_t size, field, iid;
    uint8_t text[NC_LONGEST_SHORT_TEXT];
} nc_cached_name;

typedef struct {
    nc_packets *packets;
    nc_out_sequence sequence; /* That of the events. */
    nc_cached_name cache[1 << NC_CACHED_NAME_BITS];
} nc_json_names;

/* Its iid in this field of InternedData, or 0 if there is no room for more. Padding follows it. */
NC_INLINE uint32_t nc_json_iid(nc_json_names *names, uint32_t field, nc_bytes text) {
    if (NC_UNLIKELY(text.size > NC_LONGEST_SHORT_TEXT))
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
