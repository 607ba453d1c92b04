/* A hash table from a two-part key to an index. The hash is seeded, so a trace cannot choose ids
 * that collide, and nothing iterates over the table, so the seed never shows in the output. */
#pragma once

#include "base/arena.h"

typedef struct {
    uint64_t id;
    uint32_t scope;
    uint32_t index; /* NC_NONE if the slot is free. */
} nc_map_slot;

/* All zeros is an empty map. */
typedef struct {
    nc_map_slot *slots;
    uint32_t mask, count;
    uint64_t seed;
} nc_map;

#define NC_GOLDEN_RATIO UINT64_C(0x9e3779b97f4a7c15)

NC_INLINE uint64_t nc_mix(uint64_t state, uint64_t value) {
    uint64_t mixed = (state ^ value) * NC_GOLDEN_RATIO;
    return mixed ^ mixed >> 32;
}

uint64_t nc_hash_bytes(uint64_t seed, nc_bytes bytes);

NC_INLINE uint32_t nc_map_home(const nc_map *map, uint64_t id, uint32_t scope) {
    return (uint32_t)nc_mix(nc_mix(map->seed, id), scope);
}

NC_INLINE nc_map_slot *nc_map_probe(const nc_map *map, uint64_t id, uint32_t scope) {
    for (uint32_t at = nc_map_home(map, id, scope);; at++) {
        nc_map_slot *slot = &map->slots[at & map->mask];
        if ((slot->id == id && slot->scope == scope) || slot->index == NC_NONE)
            return slot;
    }
}

/* NC_NONE if the key is absent. */
NC_INLINE uint32_t nc_map_find(const nc_map *map, uint64_t id, uint32_t scope) {
    return map->slots ? nc_map_probe(map, id, scope)->index : NC_NONE;
}

void nc_map_put(nc_arena *arena, nc_map *map, uint64_t id, uint32_t scope, uint32_t index);

/* The key's index, which becomes `fresh` if the key is new. */
NC_INLINE uint32_t nc_map_intern(nc_arena *arena, nc_map *map, uint64_t id, uint32_t scope,
                                 uint32_t fresh) {
    uint32_t index = nc_map_find(map, id, scope);
    if (NC_LIKELY(index != NC_NONE))
        return index;
    nc_map_put(arena, map, id, scope, fresh);
    return fresh;
}

void nc_map_remove(nc_map *map, uint64_t id, uint32_t scope);
void nc_map_copy(nc_arena *arena, nc_map *copy, const nc_map *map);
void nc_map_clear(nc_map *map);
void nc_map_free(nc_arena *arena, nc_map *map);

/* Items found by key and kept in the order of their first use. A new one is zeroed. */
#define NC_TABLE(type)                                                                             \
    struct {                                                                                       \
        type *at; /* NOLINT(bugprone-macro-parentheses) */                                         \
        uint32_t count, capacity;                                                                  \
        nc_map keys;                                                                               \
        uint32_t latest; /* The index of the item that was looked up last. */                      \
    }

#define NC_ENTRY(arena, table, id, scope)                                                          \
    ((table).latest = nc_map_intern(arena, &(table).keys, id, scope, (table).count),               \
     NC_SLOT(arena, table, (table).latest))

/* NULL if there is no such item. */
#define NC_LOOK_UP(table, id, scope)                                                               \
    ((__typeof__((table).at))nc_item_or_null((table).at, sizeof *(table).at,                       \
                                             nc_map_find(&(table).keys, id, scope)))

NC_INLINE void *nc_item_or_null(void *items, size_t size, uint32_t index) {
    return index == NC_NONE ? NULL : (uint8_t *)items + index * size;
}

/* Items that come and go, in memory for as many as exist at once. */
#define NC_SET(type)                                                                               \
    struct {                                                                                       \
        type *at; /* NOLINT(bugprone-macro-parentheses) */                                         \
        uint32_t count, capacity;                                                                  \
        nc_map keys;                                                                               \
        uint32_t latest;                                                                           \
        nc_indexes unused;                                                                         \
    }

typedef NC_ARRAY(uint32_t) nc_indexes;

uint32_t nc_set_index(nc_arena *arena, nc_map *keys, nc_indexes *unused, uint32_t count,
                      uint64_t id, uint32_t scope);

/* Finds or adds an item. One that is added is zeroed, or as it was when it was removed. */
#define NC_MEMBER(arena, set, id, scope)                                                           \
    ((set).latest = nc_set_index(arena, &(set).keys, &(set).unused, (set).count, id, scope),       \
     NC_SLOT(arena, set, (set).latest))

#define NC_REMOVE(arena, set, item, id, scope)                                                     \
    (*NC_PUSH(arena, (set).unused) = (uint32_t)((item) - (set).at),                                \
     nc_map_remove(&(set).keys, id, scope))

/* As NC_SLOT(), but new items are NC_NONE. */
static inline uint32_t *nc_index_slot(nc_arena *arena, nc_indexes *indexes, uint32_t at) {
    while (NC_UNLIKELY(indexes->count <= at))
        *NC_PUSH(arena, *indexes) = NC_NONE;
    return &indexes->at[at];
}
