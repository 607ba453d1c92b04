#include "payloads/catalog.h"

enum { SHARE_FOR_SLICE_NAMES = 64 };

#define MOST_FOR_SLICE_NAMES (32 * NC_MIB)

nc_catalog *nc_catalog_new(nc_arena *arena) {
    nc_catalog *catalog = NC_NEW(arena, nc_catalog);
    catalog->arena = arena;
    nc_pool_init(&catalog->strings, arena);
    nc_pool_init(&catalog->addresses, arena);
    nc_pool_init(&catalog->sources, arena);
    return catalog;
}

uint32_t nc_slice_name_of(nc_catalog *catalog, nc_bytes text) {
    size_t most = NC_MIN(catalog->arena->size / SHARE_FOR_SLICE_NAMES, MOST_FOR_SLICE_NAMES);
    if (NC_LIKELY(catalog->strings.memory < most))
        return nc_pool_add(&catalog->strings, text);
    uint32_t known = nc_pool_find(&catalog->strings, text);
    return known == NC_NO_STRING ? NC_NONE : known;
}

uint32_t nc_new_thread_address(nc_catalog *catalog, uint32_t machine, nc_ids ids) {
    uint32_t number = nc_address_number(
        catalog, &(nc_address){.ids = ids, .kind = NC_OF_THREAD, .machine = machine});
    if (nc_is_own_key(ids))
        nc_map_put(catalog->arena, &catalog->thread_addresses, nc_key_of_ids(ids), machine, number);
    return number;
}

uint32_t nc_descriptor_index(nc_catalog *catalog, uint32_t machine, uint64_t uuid) {
    nc_descriptor *descriptor = NC_ENTRY(catalog->arena, catalog->descriptors, uuid, machine);
    uint32_t index = catalog->descriptors.latest;
    if (NC_UNLIKELY(descriptor->address == NC_NO_ADDRESS)) {
        nc_address address = {.kind = NC_OF_DESCRIPTOR, .machine = machine, .base = index};
        *descriptor =
            (nc_descriptor){.uuid = uuid,
                            .machine = machine,
                            .address = nc_address_number(catalog, &address),
                            .parent = NC_NONE,
                            .name = uuid ? NC_NO_STRING : nc_literal(catalog, "Default Track"),
                            .ids = NC_NO_IDS};
    }
    return index;
}

nc_ids nc_ids_of_descriptor(const nc_catalog *catalog, uint32_t index) {
    for (int depth = 0; index != NC_NONE && depth < NC_DEEPEST_TRACK; depth++) {
        const nc_descriptor *descriptor = &catalog->descriptors.at[index];
        if (descriptor->ids.pid != NC_NO_ID)
            return descriptor->ids;
        index = descriptor->parent;
    }
    return NC_NO_IDS;
}
