/* What a GPU's driver reports: counters, render stages, memory, frequency and its log. */
#include <inttypes.h>

#include "payloads/items.h"

enum { FORWARDS_LOOKING = 2 };

static uint64_t counter_key(uint64_t scope, uint64_t id) {
    return nc_key(nc_key(TracePacket_gpu_counter_event_tag, scope), id);
}

static void define_counters(nc_parser *parser, nc_bytes descriptor, uint64_t scope) {
    NC_EACH_FIELD (spec, descriptor)
        if (nc_is_message(&spec, GpuCounterDescriptor_specs_tag))
            nc_define_once(
                parser,
                counter_key(scope, nc_find_number(nc_contents(&spec), NumberedName_number_tag)),
                nc_contents(&spec));
}

/* What the ids of a packet's counters belong to: an interned descriptor, or else (0) the machine.
 */
static uint64_t scope_of_counters(nc_parser *parser, const nc_message *event) {
    if (!nc_has_number(event, GpuCounterEvent_counter_descriptor_iid_tag)) {
        define_counters(parser, nc_bytes_of(event, GpuCounterEvent_counter_descriptor_tag), 0);
        return 0;
    }
    uint64_t iid = event->value[GpuCounterEvent_counter_descriptor_iid_tag];
    uint32_t generation = parser->scopes.all.at[parser->sequence].generation;
    int64_t *known = nc_number(parser, nc_key(parser->sequence, iid));
    if (*known == 0 || (uint32_t)*known != generation) {
        nc_bytes interned = nc_find_interned(&parser->scopes, parser->sequence,
                                             InternedData_gpu_counter_descriptors_tag, iid);
        if (!interned.data)
            return 0;
        /* The same descriptor means the same tracks, however often it is interned. */
        uint32_t scope = nc_string_of(parser->catalog, interned);
        *known = (int64_t)((uint64_t)scope << 32 | generation);
        define_counters(parser, nc_find_bytes(interned, Interned_value_tag), scope);
    }
    return (uint64_t)*known >> 32;
}

/* What a counter's definition says. */
typedef struct {
    uint32_t name, track, definition;
    bool is_defined, looks_back;
} counter_facts;

static counter_facts find_facts(nc_parser *parser, uint64_t scope, uint64_t id) {
    nc_message spec;
    nc_bytes definition = nc_definition(parser, counter_key(scope, id));
    nc_decode(&spec, definition.data ? definition : NC_NO_BYTES);
    nc_address track = nc_numbered_track(parser, nc_key(scope, id));
    track.name = nc_string_of(
        parser->catalog, nc_name_or_number(parser, nc_bytes_of(&spec, NumberedName_name_tag), id));
    track.is_counter = true;
    /* A value is usually for the time since the sample before it. */
    return (counter_facts){track.name, nc_track(parser, track),
                           nc_string_of(parser->catalog, definition), definition.data != NULL,
                           nc_number_of(&spec, GpuCounterSpec_value_direction_tag) !=
                               FORWARDS_LOOKING};
}

/* A definition never changes, so it is read once. Ids are small, and their facts are in a list. */
NC_INLINE counter_facts facts_of(nc_parser *parser, nc_blob *list, uint64_t scope, uint64_t id) {
    enum { MOST_LISTED = 4096 };
    counter_facts facts = {0};
    const size_t at = (size_t)id * sizeof facts;
    if (NC_LIKELY(id < MOST_LISTED && at < list->count))
        memcpy(&facts, list->at + at, sizeof facts);
    if (NC_LIKELY(facts.is_defined))
        return facts;
    facts = find_facts(parser, scope, id);
    if (facts.is_defined && id < MOST_LISTED) {
        (void)NC_SLOT(parser->arena, *list, (uint32_t)(at + sizeof facts - 1));
        memcpy(list->at + at, &facts, sizeof facts);
    }
    return facts;
}

static void read_counter(nc_items *items, const nc_field *holder, nc_blob *list, uint64_t scope) {
    nc_parser *parser = items->parser;
    uint64_t id = 0, bits = 0;
    bool is_whole = false;
    NC_EACH_FIELD (field, nc_contents(holder)) {
        if (!nc_is_number(&field))
            continue;
        id = field.number == GpuCounter_counter_id_tag ? field.value : id;
        if (field.number == GpuCounter_int_value_tag ||
            (field.number == GpuCounter_double_value_tag && !is_whole)) {
            bits = field.value;
            is_whole = field.number == GpuCounter_int_value_tag;
        }
    }
    const counter_facts facts = facts_of(parser, list, scope, id);
    nc_item *item = nc_next_item(items, holder, NC_ROW_GPU_COUNTER);
    item->role = facts.is_defined ? NC_ITEM_IS_EVENT : NC_ITEM_IS_ASIDE;
    item->row.name = nc_text_of(parser->catalog, facts.name);
    parser->gpu_counter =
        (nc_gpu_counter){parser->gpu_counter.gpu, facts.track, facts.name, facts.definition};
    nc_add_value(parser, facts.track, (int64_t)bits,
                 (is_whole ? 0 : NC_IS_REAL) | (facts.looks_back ? NC_NEEDS_NEXT : 0));
    nc_deliver(parser);
}

static void read_counters(nc_parser *parser, nc_bytes payload) {
    nc_items items = nc_items_of(parser);
    nc_message event;
    nc_decode(&event, payload);
    uint64_t scope = scope_of_counters(parser, &event);
    parser->gpu_counter.gpu = (uint32_t)nc_number_of(&event, GpuCounterEvent_gpu_id_tag);
    /* The trace processor refuses values with no time, and would take them if a cut gave one. */
    if (parser->entry->outcome != NC_PLACED)
        return;
    nc_blob list = *nc_label(parser, scope);
    NC_EACH_FIELD (field, payload)
        if (nc_is_message(&field, GpuCounterEvent_counters_tag))
            read_counter(&items, &field, &list, scope);
    *nc_label(parser, scope) = list;
    nc_finish_items(&items);
}

/* A packet may be written in several parts, and a second descriptor is an error. */
static void write_counters(nc_portion *portion) {
    nc_parser *parser = portion->parser;
    int64_t *latest = nc_number(parser, portion->piece);
    bool is_again = *latest == (int64_t)parser->ordinal;
    *latest = (int64_t)parser->ordinal;
    if (is_again)
        nc_write_items_alone(portion);
    else
        nc_write_items(portion);
}

/* The keys of what older drivers list in their specifications. */
enum { QUEUE_NAME, STAGE_NAME, STAGE_COUNT };

static void read_specifications(nc_parser *parser, nc_bytes specifications) {
    uint64_t queue = 0;
    NC_EACH_FIELD (field, specifications) {
        nc_bytes name = nc_find_bytes(nc_contents(&field), Description_name_tag);
        uint32_t string = name.size > 0 ? nc_string_of(parser->catalog, name) : NC_NO_STRING;
        if (field.number == Specifications_hw_queue_tag) {
            int64_t *known = nc_number(parser, nc_key(QUEUE_NAME, queue++));
            *known = string ? string : *known;
        } else if (field.number == Specifications_stage_tag && string) {
            /* Each list of stages continues the last. */
            enum { MOST_STAGES = 1 << 16 };
            int64_t stage = (*nc_number(parser, nc_key(STAGE_COUNT, 0)))++;
            if (stage < MOST_STAGES)
                *nc_number(parser, nc_key(STAGE_NAME, (uint64_t)stage)) = string;
        }
    }
}

static nc_bytes listed_name(nc_parser *parser, unsigned list, uint64_t id) {
    return nc_text_of(parser->catalog, (uint32_t)*nc_number(parser, nc_key(list, id)));
}

static nc_bytes interned_name(nc_parser *parser, uint32_t table, const nc_message *event,
                              unsigned number) {
    return nc_interned_text(&parser->scopes, parser->sequence, table, event->value[number]);
}

/* NC_ABSENT if its iid is unknown. */
static nc_bytes name_of_queue(nc_parser *parser, const nc_message *event) {
    if (nc_has_number(event, GpuRenderStageEvent_hw_queue_iid_tag))
        return interned_name(parser, InternedData_gpu_specifications_tag, event,
                             GpuRenderStageEvent_hw_queue_iid_tag);
    uint32_t id = (uint32_t)nc_number_of(event, GpuRenderStageEvent_hw_queue_id_tag);
    nc_bytes name = listed_name(parser, QUEUE_NAME, id);
    return name.data ? name : nc_format(parser, "Unknown GPU Queue %" PRIu32, id);
}

static nc_bytes name_of_stage(nc_parser *parser, const nc_message *event) {
    if (nc_has_number(event, GpuRenderStageEvent_name_iid_tag))
        return interned_name(parser, InternedData_event_names_tag, event,
                             GpuRenderStageEvent_name_iid_tag);
    if (nc_has_bytes(event, GpuRenderStageEvent_name_tag))
        return nc_bytes_of(event, GpuRenderStageEvent_name_tag);
    if (nc_has_number(event, GpuRenderStageEvent_stage_iid_tag))
        return interned_name(parser, InternedData_gpu_specifications_tag, event,
                             GpuRenderStageEvent_stage_iid_tag);
    uint64_t id = nc_number_of(event, GpuRenderStageEvent_stage_id_tag);
    nc_bytes name = listed_name(parser, STAGE_NAME, id);
    return name.data ? name : nc_format(parser, "render stage(%" PRIu64 ")", id);
}

static void read_stage(nc_parser *parser, nc_bytes payload) {
    nc_message event;
    nc_decode(&event, payload);
    read_specifications(parser, nc_bytes_of(&event, GpuRenderStageEvent_specifications_tag));
    nc_bytes queue = nc_has_number(&event, GpuRenderStageEvent_event_id_tag)
                         ? name_of_queue(parser, &event)
                         : NC_ABSENT;
    nc_open_packet_item(parser, queue.data ? NC_ITEM_IS_EVENT : NC_ITEM_IS_ASIDE);
    if (queue.data) {
        nc_address track = nc_global_track(parser, nc_string_of(parser->catalog, queue));
        track.number = nc_number_of(&event, GpuRenderStageEvent_gpu_id_tag);
        nc_add_named_slice(parser, track, name_of_stage(parser, &event),
                           (int64_t)nc_number_of(&event, GpuRenderStageEvent_duration_tag),
                           NC_UNNESTED);
    }
    nc_deliver(parser);
}

static void read_memory(nc_parser *parser, nc_bytes payload) {
    nc_items items = nc_items_of(parser);
    nc_message total;
    nc_decode(&total, payload);
    uint32_t pid = (uint32_t)nc_number_of(&total, GpuMemTotal_pid_tag);
    uint32_t gpu = (uint32_t)nc_number_of(&total, GpuMemTotal_gpu_id_tag);
    uint32_t name = nc_literal(parser->catalog, "GPU Memory");
    nc_address track = pid ? nc_process_track(parser, pid, name) : nc_global_track(parser, name);
    track.number = gpu;
    nc_item *item = nc_next_item(&items, NULL, NC_ROW_GPU_MEM_TOTAL);
    item->size = parser->size;
    item->row.ids.pid = pid;
    item->row.name = nc_name_or_number(parser, NC_ABSENT, gpu);
    if (pid)
        nc_sight_process(parser, pid);
    nc_add_counter(parser, track, (int64_t)nc_number_of(&total, GpuMemTotal_size_tag), 0);
    nc_deliver(parser);
}

static void read_frequency(nc_parser *parser, nc_bytes payload) {
    nc_open_packet_item(parser, NC_ITEM_IS_EVENT);
    nc_add_named_counter(
        parser,
        nc_numbered_track(parser, nc_find_number(payload, GenericGpuFrequencyEvent_gpu_id_tag)),
        NC_LITERAL("gpufreq"),
        (int64_t)nc_find_number(payload, GenericGpuFrequencyEvent_frequency_khz_tag), 0);
    nc_deliver(parser);
}

static void read_log(nc_parser *parser, nc_bytes payload) {
    static const char *const severities[] = {"UNSPECIFIED", "VERBOSE", "DEBUG",
                                             "INFO",        "WARNING", "ERROR"};
    uint64_t severity = nc_find_number(payload, GpuLog_severity_tag);
    const char *name = NC_NAME_OF(severities, severity);
    nc_open_packet_item(parser, NC_ITEM_IS_EVENT);
    nc_add_named_slice(parser, nc_named_track(parser, "GPU Log"),
                       nc_string(name ? name : "UNKNOWN_SEVERITY"), 0, 0);
    nc_deliver(parser);
}

NC_KINDS(gpu) = {
    {NC_PAYLOAD(gpu_counter_event), .state_field = GpuCounterEvent_counter_descriptor_tag,
     .stands_alone = true, .read = read_counters, .write = write_counters},
    {NC_PAYLOAD(gpu_render_stage_event), .state_field = GpuRenderStageEvent_specifications_tag,
     .read = read_stage},
    {NC_PAYLOAD(gpu_mem_total_event), .stands_alone = true, .read = read_memory},
    {NC_PAYLOAD(generic_gpu_frequency_event), .stands_alone = true, .read = read_frequency},
    {NC_PAYLOAD(gpu_log), .stands_alone = true, .read = read_log},
    NC_LAST_KIND,
};
