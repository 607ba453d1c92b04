#include "timeline/places.h"

static nc_place_node *child_for(nc_arena *arena, nc_place_node *node, uint32_t field) {
    nc_place_node **link = &node->child;
    while (*link && (*link)->field != field)
        link = &(*link)->sibling;
    if (!*link) {
        *link = NC_NEW(arena, nc_place_node);
        (*link)->field = field;
        (*link)->next_in_chain = node->chains[field % NC_PLACE_CHAINS];
        node->chains[field % NC_PLACE_CHAINS] = *link;
        node->child_bits[field >= 64] |= UINT64_C(1) << (field % 64);
    }
    return *link;
}

void nc_add_place(nc_arena *arena, nc_place_node *root, const nc_place *place) {
    nc_place_node *node = root;
    for (size_t depth = 0; depth < NC_PLACE_DEPTH && place->path[depth]; depth++)
        node = child_for(arena, node, place->path[depth]);
    node->place = place;
}
