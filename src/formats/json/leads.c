#include "formats/json/leads.h"

enum { SLOTS_TRIED = 4 };

static bool is_taken(const nc_lead *lead, nc_bytes text) {
    return lead->size > 0 && !(lead->size == text.size &&
                               nc_same_start(lead->text, text.data, text.size, sizeof lead->text));
}

nc_lead *nc_learn_lead(nc_leads *leads, nc_guesses *guesses, nc_bytes text, uint32_t meaning) {
    if (text.size > NC_LONGEST_LEAD || meaning == 0)
        return &leads->spare;
    size_t index = nc_quick_hash(text, 0, NC_LEAD_BITS);
    for (size_t tried = 1; tried < SLOTS_TRIED && is_taken(&leads->all[index], text); tried++)
        index = (index + 1) % NC_COUNT(leads->all);
    nc_lead *lead = &leads->all[index];
    memmove(guesses->leads + 1, guesses->leads, sizeof *guesses - sizeof *guesses->leads);
    guesses->leads[0] = (uint16_t)index;
    memcpy(lead->text, text.data, sizeof lead->text);
    lead->size = (uint8_t)text.size;
    lead->meaning = meaning & NC_ENDS_OBJECT;
    return lead;
}
