/* Turns the many mentions of a thread into a few events. */
#include "payloads/reading.h"

static void record_sighting(nc_parser *parser, uint32_t address, uint32_t name, int64_t time) {
    nc_record_event(parser->events, &(nc_event){.time = time,
                                                .track = address,
                                                .name = name,
                                                .type = NC_THREAD_NAME,
                                                .value = NC_THREAD_NAMED_BY_KERNEL});
}

static void close_sighting(nc_parser *parser, uint32_t address) {
    nc_sighting *sighting = &parser->sightings.at[address];
    if (sighting->is_open && sighting->span.last > sighting->span.first)
        record_sighting(parser, address, sighting->name, sighting->span.last);
    sighting->is_open = false;
}

void nc_start_sighting(nc_parser *parser, nc_mention mention, int64_t time) {
    (void)NC_SLOT(parser->arena, parser->sightings, mention.address);
    close_sighting(parser, mention.address);
    parser->sightings.at[mention.address] = (nc_sighting){{time, time}, mention.name, true};
    record_sighting(parser, mention.address, mention.name, time);
}

void nc_sight_thread(nc_parser *parser, uint32_t address, nc_bytes name) {
    if (!parser->events)
        return;
    const uint32_t latest = NC_SLOT(parser->arena, parser->sightings, address)->name;
    const nc_bytes known = nc_text_of(parser->catalog, latest);
    const bool is_same = name.data && known.data && nc_same_bytes(known, name);
    const nc_mention mention = {address, is_same ? latest : nc_string_of(parser->catalog, name)};
    if (parser->mention_count++ < NC_MOST_MENTIONS)
        parser->mentions[parser->mention_count - 1] = mention;
    nc_sight_again(parser, mention, parser->item.time);
}

void nc_parser_flush(nc_parser *parser) {
    for (uint32_t address = 0; address < parser->sightings.count; address++)
        close_sighting(parser, address);
}
