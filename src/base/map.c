#include "base/map.h"

enum { FIRST_CAPACITY = 16 };

uint64_t nc_hash_bytes(uint64_t seed, nc_bytes bytes) {
    uint64_t hash = nc_mix(seed, bytes.size);
    uint64_t word;
    for (; bytes.size >= sizeof word; bytes = nc_after(bytes, sizeof word)) {
        memcpy(&word, bytes.data, sizeof word);
        hash = nc_mix(hash, word);
    }
    word = 0;
    for (size_t i = 0; i < bytes.size; i++)
        word = word << 8 | bytes.data[i];
    return nc_mix(nc_mix(hash, word), 0);
}

static size_t bytes_of(const nc_map *map) {
    return ((size_t)map->mask + 1) * sizeof *map->slots;
}

static void grow(nc_arena *arena, nc_map *map) {
    nc_map old = *map;
    map->mask = old.slots ? 2 * old.mask + 1 : FIRST_CAPACITY - 1;
    map->seed = arena->hash_seed;
    map->slots = memset(nc_block_take(arena, bytes_of(map)), 0, bytes_of(map));
    for (size_t i = 0; old.slots && i <= old.mask; i++)
        if (old.slots[i].index_plus_one)
            *nc_map_probe(map, old.slots[i].id, old.slots[i].scope) = old.slots[i];
    nc_block_give(arena, old.slots, bytes_of(&old));
}

void nc_map_put(nc_arena *arena, nc_map *map, uint64_t id, uint32_t scope, uint32_t index) {
    if (map->count >= map->mask / 2)
        grow(arena, map);
    nc_map_slot *slot = nc_map_probe(map, id, scope);
    map->count += slot->index_plus_one == 0;
    *slot = (nc_map_slot){id, scope, index + 1};
}

void nc_map_copy(nc_arena *arena, nc_map *copy, const nc_map *map) {
    *copy = *map;
    if (map->slots)
        copy->slots = memcpy(nc_block_take(arena, bytes_of(map)), map->slots, bytes_of(map));
}

void nc_map_clear(nc_map *map) {
    if (map->slots)
        memset(map->slots, 0, bytes_of(map));
    map->count = 0;
}
