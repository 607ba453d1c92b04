/* Vulkan's allocations, submissions and debug names. */
#include "payloads/items.h"

enum { DRIVER = 1, DEVICE_MEMORY = 3, BUFFER, IMAGE };
enum { CREATE = 1, DESTROY, BIND, DESTROY_BOUND };

static bool changes_a_total(const nc_message *event) {
    uint64_t operation = nc_number_of(event, VulkanMemoryEvent_operation_tag);
    bool allocates = operation == CREATE || operation == DESTROY;
    switch (nc_number_of(event, VulkanMemoryEvent_source_tag)) {
    case DRIVER: return allocates && nc_number_of(event, VulkanMemoryEvent_allocation_scope_tag);
    case DEVICE_MEMORY: return allocates;
    case BUFFER:
    case IMAGE: return operation == BIND || operation == DESTROY_BOUND;
    default: return false;
    }
}

static void read_memory(nc_parser *parser, nc_bytes payload) {
    nc_message event;
    nc_decode(&event, payload);
    nc_item *item = nc_open_timed_item(
        parser, 0, parser->kind->sites,
        (int64_t)nc_number_of(&event, VulkanMemoryEvent_timestamp_tag), NC_ROW_PACKET);
    if (!item)
        return;
    item->size = parser->size;
    if (changes_a_total(&event))
        nc_add_dependency(parser, NC_TALLY, nc_numbered_track(parser, 0), 0);
    else
        item->role = NC_ITEM_IS_ASIDE;
    nc_deliver(parser);
}

static void write_memory(nc_portion *portion) {
    const nc_choice *choice = nc_choice_of(portion, 0);
    bool is_moved = choice && choice->is_moved && choice->raw != 0;
    nc_write_other_fields(portion, is_moved ? VulkanMemoryEvent_timestamp_tag : 0, 0);
    if (is_moved)
        nc_put_number(portion->out, VulkanMemoryEvent_timestamp_tag, (uint64_t)choice->raw);
}

static void read_call(nc_parser *parser, nc_bytes payload) {
    nc_message call;
    nc_decode(&call, payload);
    bool submits = nc_has_bytes(&call, VulkanApiEvent_vk_queue_submit_tag);
    nc_open_packet_item(parser, submits ? NC_ITEM_IS_EVENT : NC_ITEM_IS_ASIDE);
    if (submits) {
        nc_bytes submission = nc_bytes_of(&call, VulkanApiEvent_vk_queue_submit_tag);
        nc_add_named_slice(parser, nc_named_track(parser, "Vulkan Events"),
                           NC_LITERAL("vkQueueSubmit"),
                           (int64_t)nc_find_number(submission, VkQueueSubmit_duration_ns_tag), 0);
    } else {
        /* Render stages show an object's latest name. */
        nc_bytes naming = nc_bytes_of(&call, VulkanApiEvent_vk_debug_utils_object_name_tag);
        nc_add_level(parser,
                     nc_key(nc_find_number(naming, VkDebugUtilsObjectName_object_type_tag),
                            nc_find_number(naming, VkDebugUtilsObjectName_object_tag)),
                     NC_KEEPS_TIME);
    }
    nc_deliver(parser);
}

NC_KINDS(vulkan) = {
    {NC_PAYLOAD(vulkan_memory_event), .read = read_memory, .write = write_memory,
     .sites = NC_SITES({{62, 3}, NC_ON_TRACE_CLOCK, NC_NS, NC_SITE_TIME})},
    {NC_PAYLOAD(vulkan_api_event), .read = read_call},
    NC_LAST_KIND,
};
