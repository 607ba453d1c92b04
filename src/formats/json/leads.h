/* A lead is the text from the end of one value to the start of the next, such as `, "name": `, or
 * to the end of the object. A producer has few, and mostly writes them in one order. So each lead
 * remembers which have followed it, and most keys need no scanning. */
#pragma once

#include "formats/json/short_text.h"

enum { NC_LEAD_BITS = 10, NC_GUESSES = 3, NC_SHORT_LEAD = 16, NC_LONGEST_LEAD = 48 };

typedef struct {
    uint16_t leads[NC_GUESSES]; /* The latest first. */
} nc_guesses;

typedef struct {
    uint8_t text[NC_LONGEST_LEAD];
    nc_guesses next, inner; /* After its value, and at the start of an object there. */
    uint32_t size : 8;
    uint32_t meaning : 24; /* Its key, as its user numbers those from 1; or NC_ENDS_OBJECT. */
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

/* Remembers the lead as the first of the guesses, unless it is long or means 0. */
nc_lead *nc_learn_lead(nc_leads *leads, nc_guesses *guesses, nc_bytes text, uint32_t meaning);
