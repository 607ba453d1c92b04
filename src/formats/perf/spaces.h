/* Address spaces: what a process has mapped where. A copy takes constant time, and shares its
 * memory with the original, since most processes inherit many mappings and change few. */
#pragma once

#include "base/arena.h"

typedef struct {
    uint64_t start, end, offset;
    uint32_t file; /* Its index among the mapped files. */
    bool is_jit;   /* Its symbols are at addresses, and not at offsets. */

    uint32_t era, sequence, iid; /* Where it was interned last. */
} nc_mapping;

/* NULL is an empty one. */
typedef struct nc_space nc_space;

/* All but the arena starts as zeros. */
typedef struct {
    nc_arena *arena;
    nc_space *unused;
    uint64_t made;
} nc_spaces;

/* It hides whatever it overlaps. */
void nc_add_mapping(nc_spaces *spaces, nc_space **space, const nc_mapping *mapping);

/* NULL if nothing is mapped there. */
nc_mapping *nc_mapping_at(nc_space *space, uint64_t address);

nc_space *nc_copy_space(nc_space *space);
void nc_release_space(nc_spaces *spaces, nc_space *space);
