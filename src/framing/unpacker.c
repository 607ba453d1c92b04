#include "framing/unpacker.h"

#define LARGEST_HELD_MEMBER (16 * NC_MIB)

static size_t hold_limit(const normclock_options *options) {
    return options->salvage ? NC_MIN(options->limits.packet_bytes, LARGEST_HELD_MEMBER) : 0;
}

static size_t hold_room(const normclock_options *options) {
    return options->salvage ? hold_limit(options) + NC_DECODED_BYTES : 0;
}

size_t nc_unpacker_size(const normclock_options *options) {
    return NC_MOST_LAYERS * (nc_decoder_size(nc_window_limit(options->limits.packet_bytes)) +
                             NC_DECODED_BYTES + hold_room(options));
}

void nc_unpacker_init(nc_unpacker *unpacker, nc_arena *arena, const normclock_options *options) {
    unpacker->hold_limit = hold_limit(options);
    for (nc_layer *layer = unpacker->layers; layer < unpacker->layers + NC_MOST_LAYERS; layer++) {
        nc_decoder_init(&layer->decoder, arena, nc_window_limit(options->limits.packet_bytes),
                        options->salvage || layer != unpacker->layers);
        layer->input_buffer = nc_reserve(arena, NC_DECODED_BYTES);
        layer->held = nc_reserve(arena, hold_room(options));
    }
}

static void empty_hold(nc_layer *layer) {
    layer->held_size = layer->released = 0;
    layer->is_releasing = false;
}

void nc_unpacker_rewind(nc_unpacker *unpacker) {
    unpacker->position = 0;
    for (nc_layer *layer = unpacker->layers; layer < unpacker->layers + NC_MOST_LAYERS; layer++) {
        nc_decoder_rewind(&layer->decoder);
        empty_hold(layer);
        layer->has_given_up_holding = false;
        layer->input = NC_NO_BYTES;
        layer->input_flow = NC_FLOW_BYTES;
    }
}

void nc_unpacker_pass_from(nc_unpacker *unpacker, uint64_t position) {
    unpacker->position = position;
    for (nc_layer *layer = unpacker->layers; layer < unpacker->layers + NC_MOST_LAYERS; layer++)
        layer->decoder.state = NC_DECODER_PLAIN;
}

bool nc_unpacker_is_idle(const nc_unpacker *unpacker) {
    bool is_idle = true;
    for (size_t i = 0; i < NC_MOST_LAYERS; i++)
        is_idle &= nc_decoder_is_idle(&unpacker->layers[i].decoder) &&
                   (i == 0 || unpacker->layers[i].input.size == 0);
    return is_idle;
}

/* Returns how many of the bytes may go on now. */
static size_t hold_back(nc_layer *layer, size_t limit, nc_bytes bytes) {
    bool is_unchecked = nc_decoder_is_unchecked(&layer->decoder);
    layer->has_given_up_holding &= is_unchecked;
    if (layer->has_given_up_holding || (!is_unchecked && layer->held_size == 0))
        return bytes.size;
    memcpy(layer->held + layer->held_size, bytes.data, bytes.size);
    layer->held_size += bytes.size;
    layer->has_given_up_holding = is_unchecked && layer->held_size > limit;
    layer->is_releasing = !is_unchecked || layer->has_given_up_holding;
    return 0;
}

static nc_yield release(nc_layer *layer, uint8_t *to) {
    size_t size = NC_MIN(layer->held_size - layer->released, NC_DECODED_BYTES);
    memcpy(to, layer->held + layer->released, size);
    layer->released += size;
    if (layer->released == layer->held_size)
        empty_hold(layer);
    return (nc_yield){.flow = NC_FLOW_BYTES, .size = size};
}

static nc_yield abandon_member(nc_layer *layer, nc_yield damage) {
    damage.size += layer->held_size;
    damage.is_unverified |= layer->has_given_up_holding;
    layer->has_given_up_holding = false;
    empty_hold(layer);
    nc_decoder_skip(&layer->decoder);
    return damage;
}

/* Hungry once the layer's input is used up. */
static nc_yield decode(nc_layer *layer, size_t hold_limit, uint8_t *to) {
    bool is_all = layer->input_flow != NC_FLOW_BYTES;
    nc_yield made = {.flow = NC_FLOW_BYTES};
    while (made.flow == NC_FLOW_BYTES && made.size == 0) {
        if (layer->is_releasing)
            return release(layer, to);
        made.flow = nc_decoder_step(&layer->decoder, &layer->input, is_all, to, &made.size);
        if (made.flow == NC_FLOW_BYTES && hold_limit > 0)
            made.size = hold_back(layer, hold_limit, (nc_bytes){to, made.size});
    }
    made.flaw = layer->decoder.flaw;
    if (made.flow == NC_FLOW_DAMAGED)
        return abandon_member(layer, made);
    /* A file that was cut short has lost its checksum, and is most likely right as far as it goes.
     */
    if (made.flow == NC_FLOW_CUT && layer->held_size > 0)
        return release(layer, to);
    if (made.flow == NC_FLOW_ENDED)
        made.flow = layer->input_flow;
    return made;
}

static nc_yield read_outermost(nc_unpacker *unpacker, const nc_chunk *chunk, uint8_t *to) {
    nc_layer *layer = unpacker->layers;
    nc_bytes input = layer->input = nc_chunk_from(chunk, unpacker->position);
    if (nc_chunk_ends_input(chunk, unpacker->position + input.size))
        layer->input_flow = NC_FLOW_ENDED;
    nc_yield made = decode(layer, unpacker->hold_limit, to);
    unpacker->position += input.size - layer->input.size;
    return made;
}

/* NOLINTNEXTLINE(misc-no-recursion): as deep as there are layers. */
static nc_yield read_layer(nc_unpacker *unpacker, nc_layer *layer, const nc_chunk *chunk,
                           uint8_t *to) {
    if (layer == unpacker->layers)
        return read_outermost(unpacker, chunk, to);
    if (nc_decoder_is_idle(&layer->decoder) && layer->input.size == 0)
        return read_layer(unpacker, layer - 1, chunk, to);
    for (;;) {
        nc_yield made = decode(layer, unpacker->hold_limit, to);
        if (made.flow != NC_FLOW_HUNGRY)
            return made;
        nc_yield outer = read_layer(unpacker, layer - 1, chunk, layer->input_buffer);
        if (outer.flow == NC_FLOW_HUNGRY)
            return outer;
        if (outer.flow == NC_FLOW_DAMAGED)
            return abandon_member(layer, outer);
        layer->input = (nc_bytes){layer->input_buffer, outer.size};
        layer->input_flow = outer.flow;
    }
}

nc_yield nc_unpack(nc_unpacker *unpacker, const nc_chunk *chunk, uint8_t *to) {
    return read_layer(unpacker, &unpacker->layers[NC_MOST_LAYERS - 1], chunk, to);
}
