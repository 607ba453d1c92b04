#include "framing/source.h"

#include "packet/scan.h"

size_t nc_input_size(const normclock_options *options) {
    return nc_feeder_size(options) + nc_import_size(options) + nc_expander_size(options) +
           (options->lookahead ? NC_QUEUE_SIZE : 0);
}

bool nc_input_init(nc_input *input, nc_arena *arena, nc_spill *spill,
                   const normclock_options *options) {
    *input = (nc_input){0};
    nc_feeder_init(&input->feeder, arena, options);
    nc_import_init(&input->import, arena, spill, options);
    if (options->lookahead)
        nc_queue_init(&input->ahead, arena, spill);
    return nc_expander_init(&input->expander, arena, options);
}

void nc_input_close(nc_input *input) {
    nc_expander_close(&input->expander);
}

void nc_input_keep(nc_input *input, nc_arena *arena, nc_spill *spill) {
    input->keeps = true;
    nc_queue_init(&input->for_later, arena, spill);
    nc_expander_keep(&input->expander, arena, spill);
}

void nc_input_settle(nc_input *input) {
    nc_batches_offer(&input->expander.batches, NC_NO_BYTES);
    nc_feeder_settle(&input->feeder);
}

void nc_source_init(nc_source *source, nc_arena *arena, nc_input *input, bool is_scout) {
    *source = (nc_source){input, nc_reserve(arena, NC_DECODED_BYTES), is_scout, 0};
}

void nc_source_rewind(nc_source *source) {
    nc_input *input = source->input;
    source->position = 0;
    nc_queue_clear(&input->ahead);
    input->is_replaying = input->keeps && input->kind != NC_INPUT_UNSEEN;
    if (input->is_replaying)
        nc_expander_replay(&input->expander);
    if (nc_input_is_kept(input))
        return; /* The unpacker stays at its end, and will give that again. */
    nc_import_rewind(&input->import);
    input->kind = input->import.is_on ? NC_INPUT_PACKED : NC_INPUT_UNSEEN;
    nc_unpacker_rewind(&input->feeder.unpacker);
}

void nc_source_import(nc_source *source, const nc_foreign_format *format, const nc_bytes start[2],
                      nc_yield latest) {
    nc_input *input = source->input;
    nc_batches_offer(&input->expander.batches, NC_NO_BYTES);
    if (input->kind == NC_INPUT_PLAIN)
        nc_unpacker_pass_from(&input->feeder.unpacker, source->position);
    input->kind = NC_INPUT_PACKED;
    nc_queue_clear(&input->for_later);
    nc_import_begin(&input->import, format, start, latest);
}

uint64_t nc_source_position(const nc_source *source) {
    const nc_input *input = source->input;
    return input && input->kind == NC_INPUT_PACKED ? input->feeder.unpacker.position
                                                   : source->position;
}

bool nc_source_lends_chunk(const nc_source *source, nc_bytes bytes) {
    return (uintptr_t)bytes.data - (uintptr_t)source->buffer > NC_DECODED_BYTES;
}

void nc_source_unread(nc_source *source, nc_bytes *unread) {
    if (!nc_source_lends_chunk(source, *unread))
        return;
    source->position -= unread->size;
    *unread = NC_NO_BYTES;
}

bool nc_source_can_fork(const nc_source *source) {
    return nc_queue_is_empty(&source->input->ahead);
}

void nc_source_fork(nc_source *fork, const nc_source *source, nc_bytes *unread) {
    nc_batches_offer(&fork->input->expander.batches, NC_NO_BYTES);
    nc_expander_fork(&fork->input->expander);
    fork->position = source->position;
    if (nc_source_lends_chunk(source, *unread))
        nc_source_unread(fork, unread);
    else
        unread->data = memcpy(fork->buffer, unread->data, unread->size);
}

static nc_yield read_plain(nc_source *source, const nc_chunk *chunk, nc_bytes *bytes) {
    *bytes = nc_chunk_from(chunk, source->position);
    if (bytes->size == 0)
        return (nc_yield){.flow = nc_chunk_ends_input(chunk, source->position) ? NC_FLOW_ENDED
                                                                               : NC_FLOW_HUNGRY};
    if (source->is_scout) {
        bytes->size = NC_MIN(bytes->size, NC_DECODED_BYTES);
        bytes->data = memcpy(source->buffer, bytes->data, bytes->size);
    }
    source->position += bytes->size;
    return (nc_yield){.flow = NC_FLOW_BYTES, .size = bytes->size};
}

static size_t size_of_bytes(nc_yield parcel) {
    return parcel.flow == NC_FLOW_BYTES ? parcel.size : 0;
}

static void put_parcel(nc_queue *queue, nc_yield parcel, const uint8_t *bytes) {
    if (parcel.flow != NC_FLOW_BYTES && parcel.flow != NC_FLOW_DAMAGED)
        return;
    nc_queue_put(queue, (nc_bytes){(const uint8_t *)&parcel, sizeof parcel});
    nc_queue_put(queue, (nc_bytes){bytes, size_of_bytes(parcel)});
}

static nc_yield take_parcel(nc_queue *queue, uint8_t *to) {
    nc_yield parcel;
    nc_queue_take(queue, &parcel, sizeof parcel);
    nc_queue_take(queue, to, size_of_bytes(parcel));
    return parcel;
}

static nc_yield next_parcel(nc_source *source, const nc_chunk *chunk) {
    nc_input *input = source->input;
    if (!source->is_scout && !nc_queue_is_empty(&input->ahead))
        return take_parcel(&input->ahead, source->buffer);
    nc_yield parcel = input->is_replaying && !nc_queue_is_empty(&input->for_later)
                          ? take_parcel(&input->for_later, source->buffer)
                      : input->import.is_on
                          ? nc_import_read(&input->import, &input->feeder, chunk, &source->buffer)
                          : nc_feed(&input->feeder, chunk, &source->buffer);
    if (input->keeps && !input->is_replaying)
        put_parcel(&input->for_later, parcel, source->buffer);
    if (source->is_scout)
        put_parcel(&input->ahead, parcel, source->buffer);
    return parcel;
}

static nc_yield read_packed(nc_source *source, const nc_chunk *chunk, nc_bytes *bytes) {
    nc_yield parcel = next_parcel(source, chunk);
    *bytes = (nc_bytes){source->buffer, size_of_bytes(parcel)};
    return parcel;
}

nc_yield nc_source_read(nc_source *source, const nc_chunk *chunk, nc_bytes *bytes) {
    nc_input *input = source->input;
    if (input->kind == NC_INPUT_UNSEEN && nc_chunk_from(chunk, 0).size > 0)
        input->kind = chunk->bytes.data[0] == NC_PACKET_TAG ? NC_INPUT_PLAIN : NC_INPUT_PACKED;
    nc_batches_offer(&input->expander.batches, NC_NO_BYTES);
    nc_yield yield =
        (input->kind == NC_INPUT_PACKED ? read_packed : read_plain)(source, chunk, bytes);
    nc_batches_offer(&input->expander.batches, *bytes);
    return yield;
}
