/* A treap whose nodes are copied when one that is shared must change. */
#include "formats/perf/spaces.h"

#include "base/map.h"

/* Its mapping shows from `from` up to its own end or to the next node, whichever comes first. */
struct nc_space {
    uint64_t from;
    nc_space *lower, *higher;
    uint32_t priority, owners;
    nc_mapping mapping;
};

static nc_space *new_node(nc_spaces *spaces, const nc_space *contents) {
    nc_space *node = spaces->unused;
    if (node)
        spaces->unused = node->higher;
    else
        node = nc_reserve(spaces->arena, sizeof *node);
    *node = *contents;
    node->owners = 1;
    return node;
}

static nc_space *new_leaf(nc_spaces *spaces, uint64_t from, const nc_mapping *mapping) {
    const uint64_t random = nc_mix(nc_mix(spaces->arena->hash_seed, ++spaces->made), 0);
    return new_node(spaces,
                    &(nc_space){.from = from, .priority = (uint32_t)random, .mapping = *mapping});
}

nc_space *nc_copy_space(nc_space *space) {
    if (space)
        space->owners++;
    return space;
}

void nc_release_space(nc_spaces *spaces, nc_space *space) {
    for (nc_space *next; space && --space->owners == 0; space = next) {
        nc_release_space(spaces, space->lower);
        next = space->higher;
        space->higher = spaces->unused;
        spaces->unused = space;
    }
}

static nc_space *unshared(nc_spaces *spaces, nc_space *node) {
    if (node->owners == 1)
        return node;
    node->owners--;
    nc_copy_space(node->lower);
    nc_copy_space(node->higher);
    return new_node(spaces, node);
}

static void split(nc_spaces *spaces, nc_space *rest, uint64_t address, nc_space **below,
                  nc_space **from_there) {
    while (rest) {
        nc_space *node = unshared(spaces, rest);
        if (node->from < address) {
            *below = node;
            below = &node->higher;
            rest = node->higher;
        } else {
            *from_there = node;
            from_there = &node->lower;
            rest = node->lower;
        }
    }
    *below = *from_there = NULL;
}

static nc_space *join(nc_spaces *spaces, nc_space *low, nc_space *high) {
    if (!low || !high)
        return low ? low : high;
    if (low->priority > high->priority) {
        low = unshared(spaces, low);
        low->higher = join(spaces, low->higher, high);
        return low;
    }
    high = unshared(spaces, high);
    high->lower = join(spaces, low, high->lower);
    return high;
}

static nc_space *node_at(nc_space *space, uint64_t address) {
    nc_space *found = NULL;
    while (space) {
        found = space->from <= address ? space : found;
        space = space->from <= address ? space->higher : space->lower;
    }
    return found && address < found->mapping.end ? found : NULL;
}

nc_mapping *nc_mapping_at(nc_space *space, uint64_t address) {
    nc_space *node = node_at(space, address);
    return node ? &node->mapping : NULL;
}

void nc_add_mapping(nc_spaces *spaces, nc_space **space, const nc_mapping *mapping) {
    nc_space *added = new_leaf(spaces, mapping->start, mapping), *below, *hidden, *above;
    const nc_space *straddling = node_at(*space, mapping->end);
    if (straddling && straddling->from < mapping->end)
        added = join(spaces, added, new_leaf(spaces, mapping->end, &straddling->mapping));
    split(spaces, *space, mapping->start, &below, &above);
    split(spaces, above, mapping->end, &hidden, &above);
    nc_release_space(spaces, hidden);
    *space = join(spaces, join(spaces, below, added), above);
}
