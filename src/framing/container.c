#include "framing/container.h"

/* In a queue, the contents follow this. */
typedef struct {
    nc_expansion result;
    uint32_t size;
} outcome;

size_t nc_expander_size(const normclock_options *options) {
    return nc_codecs_size() + nc_batches_size(options);
}

bool nc_expander_init(nc_expander *expander, nc_arena *arena, const normclock_options *options) {
    return nc_codecs_init(&expander->codecs, arena) &&
           nc_batches_init(&expander->batches, arena, options);
}

void nc_expander_close(nc_expander *expander) {
    nc_codecs_close(&expander->codecs);
    nc_batches_close(&expander->batches);
}

void nc_expander_keep(nc_expander *expander, nc_arena *arena, nc_spill *spill) {
    expander->keeps = true;
    nc_queue_init(&expander->ahead, arena, spill);
    nc_queue_init(&expander->for_later, arena, spill);
}

void nc_expander_replay(nc_expander *expander) {
    expander->is_replaying = true;
    expander->read = expander->scouted = expander->expanded = 0;
    nc_queue_clear(&expander->ahead);
}

static outcome expand(nc_expander *expander, const nc_packet *container, uint8_t *to, size_t room) {
    nc_bytes ready = nc_batches_take(&expander->batches, container);
    if (ready.data) {
        memcpy(to, ready.data, ready.size);
        return (outcome){NC_EXPANDED, (uint32_t)ready.size};
    }
    nc_expansion result = nc_decompress(&expander->codecs, nc_compressed_in(container), to, &room);
    return (outcome){result, result == NC_EXPANDED ? (uint32_t)room : 0};
}

static void put(nc_queue *queue, outcome made, const uint8_t *contents) {
    nc_queue_put(queue, (nc_bytes){(const uint8_t *)&made, sizeof made});
    nc_queue_put(queue, (nc_bytes){contents, made.size});
}

static outcome take(nc_queue *queue, uint8_t *to) {
    outcome made;
    nc_queue_take(queue, &made, sizeof made);
    nc_queue_take(queue, to, made.size);
    return made;
}

static outcome expand_once(nc_expander *expander, const nc_packet *container, uint8_t *to,
                           size_t room) {
    uint64_t ordinal = expander->is_scouting ? expander->scouted++ : expander->read++;
    if (ordinal < expander->expanded)
        return expander->is_scouting ? expand(expander, container, to, room)
                                     : take(&expander->ahead, to);
    expander->expanded++;
    bool is_kept = expander->is_replaying && !nc_queue_is_empty(&expander->for_later);
    outcome made = is_kept ? take(&expander->for_later, to) : expand(expander, container, to, room);
    if (!expander->is_replaying)
        put(&expander->for_later, made, to);
    if (expander->is_scouting)
        put(&expander->ahead, made, to);
    return made;
}

nc_expansion nc_expand(nc_expander *expander, const nc_packet *container, uint8_t *to,
                       size_t *size) {
    expander->has_met_any = true;
    outcome made = (expander->keeps ? expand_once : expand)(expander, container, to, *size);
    *size = made.size;
    return made.result;
}
