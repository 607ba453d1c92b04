/* What the SDK says of its tracks, threads and processes. */
#include <inttypes.h>

#include "payloads/descriptors.h"
#include "payloads/sdk/chrome_names.h"
#include "payloads/sdk/event.h"

enum { NEVER_MERGED = 2 };

static void record_name(nc_parser *parser, nc_event_type type, uint32_t address, nc_bytes name,
                        nc_authority authority) {
    if (nc_wants(parser, NC_WANTS_IDENTITY))
        nc_record_identity(
            parser,
            (nc_event){.time = parser->time,
                       .track = address,
                       .name = name.size ? nc_string_of(parser->catalog, name) : NC_NO_STRING,
                       .type = (uint16_t)type,
                       .value = authority},
            NC_NO_BYTES);
}

static nc_bytes text_or_nothing(const char *text) {
    return text ? nc_string(text) : NC_NO_BYTES;
}

static void deliver_state(nc_parser *parser) {
    nc_open_packet_item(parser, NC_ITEM_IS_STATE);
    nc_deliver(parser);
}

static nc_ids ids_of_thread(const nc_message *thread) {
    return (nc_ids){(int32_t)nc_number_of(thread, ThreadDescriptor_pid_tag),
                    (int64_t)nc_number_of(thread, ThreadDescriptor_tid_tag)};
}

static void read_thread(nc_parser *parser, const nc_message *thread, const nc_message *chrome) {
    nc_scope *scope = &parser->scopes.all.at[parser->sequence];
    nc_ids ids = ids_of_thread(thread);
    bool is_sandboxed = nc_number_of(chrome, ChromeThreadDescriptor_is_sandboxed_tid_tag);
    uint32_t address =
        nc_thread_address(parser->catalog, parser->machine,
                          (nc_ids){ids.pid, is_sandboxed ? nc_sandboxed_tid(ids) : ids.tid});
    if (parser->entry->has_state) {
        parser->describes_thread = true;
        scope->has_thread = true;
        scope->is_sandboxed = is_sandboxed;
        scope->thread = ids;
        scope->thread_address = ids.pid && (ids.tid || is_sandboxed) ? address : NC_NO_ADDRESS;
        nc_restart_total(
            &parser->scopes, parser->sequence, NC_THREAD_TIME,
            (int64_t)nc_number_of(thread, ThreadDescriptor_reference_thread_time_us_tag));
        nc_restart_total(
            &parser->scopes, parser->sequence, NC_INSTRUCTIONS,
            (int64_t)nc_number_of(thread, ThreadDescriptor_reference_instruction_count_tag));
    }
    nc_bytes name = nc_bytes_of(thread, ThreadDescriptor_thread_name_tag);
    if (name.size == 0)
        name = text_or_nothing(
            nc_chrome_thread_name(nc_number_of(thread, ThreadDescriptor_chrome_thread_type_tag)));
    record_name(parser, NC_THREAD_NAME, address, name, NC_THREAD_NAMED_BY_ITSELF);
    const char *type =
        nc_chrome_thread_name(nc_number_of(chrome, ChromeThreadDescriptor_thread_type_tag));
    if (type)
        record_name(parser, NC_THREAD_NAME, address, nc_string(type), NC_THREAD_NAMED_BY_TYPE);
}

static void record_process_type(nc_parser *parser, uint32_t address, uint64_t type) {
    bool is_renderer = type == NC_CHROME_RENDERER || type == NC_CHROME_EXTENSION_RENDERER;
    if (nc_chrome_process_name(type))
        record_name(parser, NC_PROCESS_NAME, address, nc_string(nc_chrome_process_name(type)),
                    is_renderer ? NC_PROCESS_IS_RENDERER : NC_PROCESS_NAMED_BY_TYPE);
}

static void read_process(nc_parser *parser, const nc_message *process, nc_bytes chrome) {
    uint32_t pid = (uint32_t)nc_number_of(process, ProcessDescriptor_pid_tag);
    uint32_t address = nc_track(parser, nc_process_track(parser, pid, NC_NO_STRING));
    record_name(parser, NC_PROCESS_NAME, address,
                nc_bytes_of(process, ProcessDescriptor_process_name_tag),
                NC_PROCESS_NAMED_BY_ITSELF);
    record_process_type(parser, address,
                        nc_number_of(process, ProcessDescriptor_chrome_process_type_tag));
    record_process_type(parser, address,
                        nc_find_number(chrome, ChromeProcessDescriptor_process_type_tag));
}

static void read_thread_descriptor(nc_parser *parser, nc_bytes payload) {
    nc_message thread, chrome = {0};
    nc_decode(&thread, payload);
    if (parser->entry->has_state)
        read_thread(parser, &thread, &chrome);
    deliver_state(parser);
}

static void read_process_descriptor(nc_parser *parser, nc_bytes payload) {
    nc_message process;
    nc_decode(&process, payload);
    read_process(parser, &process, NC_NO_BYTES);
    deliver_state(parser);
}

static void describe_counter(nc_parser *parser, nc_descriptor *track, nc_bytes bytes) {
    nc_message counter;
    nc_decode(&counter, bytes);
    uint64_t type = nc_number_of(&counter, CounterDescriptor_type_tag);
    track->is_counter = true;
    track->is_incremental = nc_number_of(&counter, CounterDescriptor_is_incremental_tag);
    track->multiplier = (int64_t)nc_number_of(&counter, CounterDescriptor_unit_multiplier_tag);
    track->built_in = type <= NC_INSTRUCTION_COUNTER ? (uint8_t)type : 0;
    if (!track->name && track->built_in)
        track->name =
            nc_literal(parser->catalog,
                       type == NC_THREAD_TIME_COUNTER ? "thread_time" : "thread_instruction_count");
}

static uint32_t name_in(nc_parser *parser, const nc_message *descriptor) {
    unsigned field = nc_has_bytes(descriptor, TrackDescriptor_name_tag) ? TrackDescriptor_name_tag
                     : nc_has_bytes(descriptor, TrackDescriptor_static_name_tag)
                         ? TrackDescriptor_static_name_tag
                         : TrackDescriptor_atrace_name_tag;
    return nc_string_of(parser->catalog, nc_text_in(descriptor, field));
}

/* The first descriptor of a track holds. A later one may only give it a name. */
static nc_descriptor *reserve_track(nc_parser *parser, const nc_message *descriptor, nc_ids ids,
                                    const nc_message *chrome) {
    nc_catalog *catalog = parser->catalog;
    uint64_t parent_uuid = nc_number_of(descriptor, TrackDescriptor_parent_uuid_tag);
    uint32_t parent =
        parent_uuid ? nc_descriptor_index(catalog, parser->machine, parent_uuid) : NC_NONE;
    uint32_t known = catalog->descriptors.count, name = name_in(parser, descriptor);
    parser->descriptor =
        nc_descriptor_index(catalog, parser->machine, descriptor->value[TrackDescriptor_uuid_tag]);
    nc_descriptor *track = &catalog->descriptors.at[parser->descriptor];
    if (name &&
        (!track->name || !track->reading ||
         nc_number_of(descriptor, TrackDescriptor_sibling_merge_behavior_tag) == NEVER_MERGED))
        track->name = name;
    if (track->reading == catalog->reading) {
        if (ids.pid != NC_NO_ID && track->ids.pid != NC_NO_ID && ids.pid != track->ids.pid)
            nc_note(parser->stage->faults, NORMCLOCK_REUSED_TRACK,
                    "the events of process %" PRId64 " land in process %" PRId64, ids.pid,
                    track->ids.pid);
        return track;
    }
    bool is_counter = ids.pid == NC_NO_ID && nc_has_bytes(descriptor, TrackDescriptor_counter_tag);
    /* Nothing can have been worked out from a track that nothing has mentioned. */
    parser->scopes.version +=
        is_counter || (!track->reading && catalog->descriptors.count == known);
    track->reading = catalog->reading;
    track->hash = 0;
    track->parent = parent;
    track->ids = ids;
    track->is_sandboxed = nc_number_of(chrome, ChromeThreadDescriptor_is_sandboxed_tid_tag);
    track->is_separate =
        nc_number_of(descriptor, TrackDescriptor_disallow_merging_with_system_tracks_tag);
    if (ids.pid != NC_NO_ID)
        track->trusted_pid =
            (uint32_t)nc_find_number(parser->entry->frame.packet.body, TracePacket_trusted_pid_tag);
    if (is_counter)
        describe_counter(parser, track, nc_bytes_of(descriptor, TrackDescriptor_counter_tag));
    if (parent != NC_NONE)
        catalog->descriptors.at[parent].is_parent = true;
    return track;
}

static void read_track(nc_parser *parser, nc_bytes payload) {
    nc_message descriptor, owner, chrome;
    nc_decode(&descriptor, payload);
    bool is_thread = nc_has_bytes(&descriptor, TrackDescriptor_thread_tag);
    bool is_process = !is_thread && nc_has_bytes(&descriptor, TrackDescriptor_process_tag);
    nc_decode(&owner, nc_bytes_of(&descriptor, is_thread ? TrackDescriptor_thread_tag
                                                         : TrackDescriptor_process_tag));
    nc_decode(&chrome, nc_bytes_of(&descriptor, TrackDescriptor_chrome_thread_tag));
    if (!nc_has_number(&descriptor, TrackDescriptor_uuid_tag) ||
        ((is_thread || is_process) && !nc_has_number(&owner, ThreadDescriptor_pid_tag)) ||
        (is_thread && !nc_has_number(&owner, ThreadDescriptor_tid_tag)))
        return;
    /* Async tracks come by the million, and have no bearing on the span. */
    if (!parser->wants && !is_thread && !nc_has_bytes(&descriptor, TrackDescriptor_counter_tag))
        return;
    nc_ids ids = is_thread    ? ids_of_thread(&owner)
                 : is_process ? (nc_ids){(uint32_t)owner.value[ProcessDescriptor_pid_tag], NC_NO_ID}
                              : NC_NO_IDS;
    nc_descriptor *track = reserve_track(parser, &descriptor, ids, &chrome);
    if (nc_wants(parser, NC_WANTS_TO_WRITE)) {
        uint64_t hash = nc_hash_bytes(0, payload) | 1;
        parser->is_repeat = track->hash == hash;
        track->hash = hash;
    }
    /* Its owner is settled now, and not at its first event. */
    if (is_thread || is_process)
        record_name(parser, NC_THREAD_NAME, track->address, NC_NO_BYTES, NC_NAMED_BY_NOBODY);
    if (is_thread)
        read_thread(parser, &owner, &chrome);
    else if (is_process)
        read_process(parser, &owner, nc_bytes_of(&descriptor, TrackDescriptor_chrome_process_tag));
}

void nc_read_leading_descriptor(nc_parser *parser) {
    if (!nc_wants(parser, NC_WANTS_TO_WRITE))
        read_track(parser, parser->entry->frame.packet.part[NC_TRACK_DESCRIPTOR]);
}

static void read_track_descriptor(nc_parser *parser, nc_bytes payload) {
    read_track(parser, payload);
    deliver_state(parser);
}

static void read_true_names(nc_parser *parser, nc_bytes table, nc_name_kind kind) {
    nc_catalog *catalog = parser->catalog;
    NC_EACH_FIELD (field, table) {
        uint32_t raw = nc_string_of(catalog, nc_find_bytes(nc_contents(&field), NameEntry_key_tag));
        nc_map_intern(
            catalog->arena, &catalog->true_names, raw, kind,
            nc_string_of(catalog, nc_find_bytes(nc_contents(&field), NameEntry_value_tag)));
    }
}

static void read_translation_table(nc_parser *parser, nc_bytes payload) {
    read_true_names(parser, nc_find_bytes(payload, TranslationTable_slice_name_tag), NC_SLICE_NAME);
    read_true_names(parser, nc_find_bytes(payload, TranslationTable_process_track_name_tag),
                    NC_TRACK_NAME);
    deliver_state(parser);
}

NC_KINDS(descriptors) = {
    {TracePacket_process_descriptor_tag, "process_descriptor", .is_state = true,
     .sites = NC_SITES({{43, 7}, NC_ON_TRACE_CLOCK, NC_NS, NC_SITE_START}),
     .read = read_process_descriptor},
    {TracePacket_thread_descriptor_tag, "thread_descriptor", .is_state = true,
     .sites = NC_SITES({{44, 6}, NC_MONOTONIC, NC_US, NC_SITE_TIME}),
     .read = read_thread_descriptor},
    {TracePacket_track_descriptor_tag, "track_descriptor", .is_state = true,
     .sites = NC_SITES({{60, 3, 7}, NC_ON_TRACE_CLOCK, NC_NS, NC_SITE_START},
                       {{60, 4, 6}, NC_MONOTONIC, NC_US, NC_SITE_TIME}),
     .read = read_track_descriptor},
    {TracePacket_translation_table_tag, "translation_table", .is_state = true,
     .read = read_translation_table},
    NC_LAST_KIND,
};
