#include "base/map.h"

enum { FIRST_CAPACITY = 16 };

enum { FREE_BYTE = NC_NONE & UINT8_MAX };

uint64_t nc_hash_bytes(uint64_t seed, nc_bytes bytes) {
    uint64_t hash = nc_mix(seed, bytes.size), last = 0;
    if (bytes.size >= sizeof last) {
        /* The last word overlaps the one before it. */
        last = nc_load64(nc_end(bytes) - sizeof last);
        for (size_t at = 0; at + sizeof last < bytes.size; at += sizeof last)
            hash = nc_mix(hash, nc_load64(bytes.data + at));
    } else {
        for (size_t at = 0; at < bytes.size; at++)
            last = last << 8 | bytes.data[at];
    }
    return nc_mix(nc_mix(hash, last), 0);
}

static size_t bytes_of(const nc_map *map) {
    return ((size_t)map->mask + 1) * sizeof *map->slots;
}

static void grow(nc_arena *arena, nc_map *map) {
    nc_map old = *map;
    map->mask = old.slots ? 2 * old.mask + 1 : FIRST_CAPACITY - 1;
    map->seed = arena->hash_seed;
    map->slots = memset(nc_block_take(arena, bytes_of(map)), FREE_BYTE, bytes_of(map));
    for (size_t i = 0; old.slots && i <= old.mask; i++)
        if (old.slots[i].index != NC_NONE)
            *nc_map_probe(map, old.slots[i].id, old.slots[i].scope) = old.slots[i];
    nc_block_give(arena, old.slots, bytes_of(&old));
}

void nc_map_put(nc_arena *arena, nc_map *map, uint64_t id, uint32_t scope, uint32_t index) {
    if (map->count >= map->mask / 2)
        grow(arena, map);
    nc_map_slot *slot = nc_map_probe(map, id, scope);
    map->count += slot->index == NC_NONE;
    *slot = (nc_map_slot){id, scope, index};
}

void nc_map_remove(nc_map *map, uint64_t id, uint32_t scope) {
    uint32_t hole = (uint32_t)(nc_map_probe(map, id, scope) - map->slots);
    /* Later slots move up, unless that would put one before its home. */
    for (uint32_t at = (hole + 1) & map->mask; map->slots[at].index != NC_NONE;
         at = (at + 1) & map->mask) {
        uint32_t home = nc_map_home(map, map->slots[at].id, map->slots[at].scope);
        if (((at - home) & map->mask) >= ((at - hole) & map->mask)) {
            map->slots[hole] = map->slots[at];
            hole = at;
        }
    }
    map->slots[hole].index = NC_NONE;
    map->count--;
}

uint32_t nc_set_index(nc_arena *arena, nc_map *keys, nc_indexes *unused, uint32_t count,
                      uint64_t id, uint32_t scope) {
    uint32_t index = nc_map_find(keys, id, scope);
    if (index != NC_NONE)
        return index;
    index = unused->count > 0 ? unused->at[--unused->count] : count;
    nc_map_put(arena, keys, id, scope, index);
    return index;
}

void nc_map_copy(nc_arena *arena, nc_map *copy, const nc_map *map) {
    *copy = *map;
    if (map->slots)
        copy->slots = memcpy(nc_block_take(arena, bytes_of(map)), map->slots, bytes_of(map));
}

void nc_map_clear(nc_map *map) {
    if (map->slots)
        memset(map->slots, FREE_BYTE, bytes_of(map));
    map->count = 0;
}

void nc_map_free(nc_arena *arena, nc_map *map) {
    nc_block_give(arena, map->slots, bytes_of(map));
    *map = (nc_map){0};
}
