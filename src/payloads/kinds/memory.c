/* Dumps of a process's memory: heap profiles, heap graphs and maps. */
#include "payloads/binaries.h"
#include "payloads/items.h"

static const nc_site profile_sites[] = {
    {{37, 5, 9}, NC_MONOTONIC_COARSE, NC_NS, NC_SITE_TIME},     /* A dump, */
    {{37, 5, 15}, NC_MONOTONIC_COARSE, NC_NS, NC_SITE_TIME},    /* the start of its period, */
    {{37, 5, 2, 4}, NC_MONOTONIC_COARSE, NC_NS, NC_SITE_ASIDE}, /* and each of its samples. */
    {.unit = 0},
};

/* Dumps are running totals, and the trace processor shows what each adds to the last. A gap in the
 * packets' numbers is an error, so a cut has every packet, and leaves out only dumps. */
static void read_heap_profile(nc_parser *parser, nc_bytes payload) {
    nc_items items = nc_items_of(parser);
    parser->is_needed_everywhere = true;
    NC_EACH_FIELD (field, payload) {
        if (nc_is_message(&field, HeapProfile_strings_tag) && nc_wants(parser, NC_WANTS_BINARIES))
            nc_keep_profile_string(parser, nc_contents(&field));
        if (!nc_is_message(&field, HeapProfile_process_dumps_tag) ||
            !nc_next_timed_item(&items, &field, &profile_sites[0], NC_ROW_PACKET))
            continue;
        nc_bytes dump = nc_contents(&field);
        uint64_t pid = nc_find_number(dump, ProcessHeapSamples_pid_tag);
        if (nc_find_bytes(dump, ProcessHeapSamples_samples_tag).size == 0)
            parser->item.role = NC_ITEM_IS_ASIDE;
        parser->item.row.ids.pid = (uint32_t)pid;
        nc_sight_process(parser, (uint32_t)pid);
        nc_add_dependency(parser, NC_LINK, nc_numbered_track(parser, nc_key(parser->sequence, pid)),
                          NC_KEEPS_TIME);
        nc_deliver(parser);
    }
    nc_finish_items(&items);
    if (nc_wants(parser, NC_WANTS_BINARIES))
        nc_read_mappings(parser, payload, HeapProfile_mappings_tag);
}

/* The packets of one graph stay or go together, so all count as being at the time of its first. */
static void read_heap_graph(nc_parser *parser, nc_bytes payload) {
    nc_message graph;
    nc_decode(&graph, payload);
    nc_item *item = nc_open_packet_item(parser, NC_ITEM_IS_EVENT);
    int64_t *unfinished = nc_number(parser, parser->sequence);
    if (*unfinished != 0 && nc_number_of(&graph, HeapGraph_index_tag) > 0)
        item->time = *unfinished;
    *unfinished = nc_number_of(&graph, HeapGraph_continued_tag) ? item->time : 0;
    item->row.ids.pid = nc_id_of(&graph, HeapGraph_pid_tag);
    nc_sight_process(parser, (uint32_t)nc_number_of(&graph, HeapGraph_pid_tag));
    nc_deliver(parser);
}

/* It names the process of a heap graph, and has a row beside the graph's. */
static void read_process_metadata(nc_parser *parser, nc_bytes payload) {
    nc_message metadata;
    nc_decode(&metadata, payload);
    int64_t pid = (uint32_t)nc_number_of(&metadata, ArtProcessMetadata_pid_tag);
    nc_bytes name = nc_text_in(&metadata, ArtProcessMetadata_process_name_tag);
    nc_record_identity(
        parser,
        (nc_event){.time = parser->time,
                   .type = NC_PROCESS_NAME,
                   .track = nc_track(parser, nc_process_track(parser, pid, NC_NO_STRING)),
                   .name = nc_string_of(parser->catalog, name),
                   .value = NC_PROCESS_NAMED_BY_ITSELF},
        NC_NO_BYTES);
    nc_span_add(&parser->events_span, parser->time);
    nc_deliver_as_packet(parser, NC_ITEM_IS_STATE);
}

static void read_smaps(nc_parser *parser, nc_bytes payload) {
    nc_message smaps;
    nc_decode(&smaps, payload);
    bool has_entries = nc_has_bytes(&smaps, SmapsPacket_entries_tag) ||
                       nc_has_bytes(&smaps, SmapsPacket_packed_entries_tag);
    nc_item *item = nc_open_packet_item(parser, has_entries ? NC_ITEM_IS_EVENT : NC_ITEM_IS_ASIDE);
    item->row.ids.pid = nc_id_of(&smaps, SmapsPacket_pid_tag);
    nc_sight_process(parser, (uint32_t)nc_number_of(&smaps, SmapsPacket_pid_tag));
    nc_deliver(parser);
}

NC_KINDS(memory) = {
    {NC_PAYLOAD(profile_packet), .sites = profile_sites, .read = read_heap_profile,
     .write = nc_write_items},
    {NC_PAYLOAD(heap_graph), .read = read_heap_graph},
    {NC_PAYLOAD(art_process_metadata), .is_state = true, .read = read_process_metadata},
    {NC_PAYLOAD(smaps_packet), .read = read_smaps},
    {NC_PAYLOAD(memory_tracker_snapshot)},
    {NC_PAYLOAD(streaming_allocation),
     .sites = NC_SITES({{74, 4}, NC_MONOTONIC_COARSE, NC_NS, NC_SITE_TIMES})},
    {NC_PAYLOAD(streaming_free)},
    NC_LAST_KIND,
};
