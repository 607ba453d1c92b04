#include "framing/feeder.h"

static size_t parcel_room(const normclock_options *options) {
    return options->helpers.threads > 0 ? NC_DECODED_BYTES : 0;
}

size_t nc_feeder_size(const normclock_options *options) {
    return nc_unpacker_size(options) + NC_FEEDER_PARCELS * parcel_room(options);
}

static void unpack_parcel(normclock_task *task) {
    nc_parcel_task *parcel = (nc_parcel_task *)task;
    parcel->yield = nc_unpack(&parcel->feeder->unpacker, &parcel->feeder->chunk, parcel->buffer);
}

void nc_feeder_init(nc_feeder *feeder, nc_arena *arena, const normclock_options *options) {
    nc_unpacker_init(&feeder->unpacker, arena, options);
    feeder->helpers = &options->helpers;
    for (size_t i = 0; i < NC_FEEDER_PARCELS; i++)
        feeder->parcels[i] = (nc_parcel_task){.task = {unpack_parcel, feeder},
                                              .feeder = feeder,
                                              .buffer = nc_reserve(arena, parcel_room(options))};
}

static void start_parcels(nc_feeder *feeder) {
    while (feeder->started - feeder->taken < NC_FEEDER_PARCELS)
        feeder->helpers->start(feeder->helpers->context,
                               &feeder->parcels[feeder->started++ % NC_FEEDER_PARCELS].task);
}

static nc_parcel_task *take_parcel(nc_feeder *feeder) {
    nc_parcel_task *parcel = &feeder->parcels[feeder->taken++ % NC_FEEDER_PARCELS];
    feeder->helpers->wait(feeder->helpers->context, &parcel->task);
    return parcel;
}

void nc_feeder_settle(nc_feeder *feeder) {
    while (feeder->taken < feeder->started)
        take_parcel(feeder);
}

nc_yield nc_feed(nc_feeder *feeder, const nc_chunk *chunk, uint8_t **buffer) {
    if (feeder->taken == feeder->started) {
        if (feeder->helpers->threads == 0 ||
            nc_chunk_from(chunk, feeder->unpacker.position).size == 0)
            return nc_unpack(&feeder->unpacker, chunk, *buffer);
        feeder->chunk = *chunk;
        start_parcels(feeder);
    }
    nc_parcel_task *parcel = take_parcel(feeder);
    nc_yield yield = parcel->yield;
    uint8_t *filled = parcel->buffer;
    parcel->buffer = *buffer;
    *buffer = filled;
    if (yield.flow == NC_FLOW_BYTES || yield.flow == NC_FLOW_DAMAGED)
        start_parcels(feeder);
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
