#include "framing/feeder.h"

static size_t portion_room(const normclock_options *options) {
    return options->helpers.threads > 0 ? NC_DECODED_BYTES : 0;
}

size_t nc_feeder_size(const normclock_options *options) {
    return nc_unpacker_size(options) + NC_FEEDER_PORTIONS * portion_room(options);
}

static void unpack_portion(normclock_task *task) {
    nc_portion_task *portion = (nc_portion_task *)task;
    portion->yield =
        nc_unpack(&portion->feeder->unpacker, &portion->feeder->chunk, portion->buffer);
}

void nc_feeder_init(nc_feeder *feeder, nc_arena *arena, const normclock_options *options) {
    nc_unpacker_init(&feeder->unpacker, arena, options);
    feeder->helpers = &options->helpers;
    for (size_t i = 0; i < NC_FEEDER_PORTIONS; i++)
        feeder->portions[i] = (nc_portion_task){.task = {unpack_portion, feeder},
                                                .feeder = feeder,
                                                .buffer = nc_reserve(arena, portion_room(options))};
}

static void start_portions(nc_feeder *feeder) {
    while (feeder->started - feeder->taken < NC_FEEDER_PORTIONS)
        feeder->helpers->start(feeder->helpers->context,
                               &feeder->portions[feeder->started++ % NC_FEEDER_PORTIONS].task);
}

static nc_portion_task *take_portion(nc_feeder *feeder) {
    nc_portion_task *portion = &feeder->portions[feeder->taken++ % NC_FEEDER_PORTIONS];
    feeder->helpers->wait(feeder->helpers->context, &portion->task);
    return portion;
}

void nc_feeder_settle(nc_feeder *feeder) {
    while (feeder->taken < feeder->started)
        take_portion(feeder);
}

nc_yield nc_feed(nc_feeder *feeder, const nc_chunk *chunk, uint8_t **buffer) {
    if (feeder->taken == feeder->started) {
        if (feeder->helpers->threads == 0 ||
            nc_chunk_from(chunk, feeder->unpacker.position).size == 0)
            return nc_unpack(&feeder->unpacker, chunk, *buffer);
        feeder->chunk = *chunk;
        start_portions(feeder);
    }
    nc_portion_task *portion = take_portion(feeder);
    nc_yield yield = portion->yield;
    uint8_t *filled = portion->buffer;
    portion->buffer = *buffer;
    *buffer = filled;
    if (yield.flow == NC_FLOW_BYTES || yield.flow == NC_FLOW_DAMAGED)
        start_portions(feeder);
    else
        nc_feeder_settle(feeder);
    return yield;
}

nc_bytes nc_feed_in_place(nc_feeder *feeder, const nc_chunk *chunk) {
    if (feeder->taken != feeder->started || !nc_unpacker_is_idle(&feeder->unpacker))
        return NC_NO_BYTES;
    nc_bytes rest = nc_chunk_from(chunk, feeder->unpacker.position);
    rest.size = NC_MIN(rest.size, NC_DECODED_BYTES);
    feeder->unpacker.position += rest.size;
    return rest;
}
