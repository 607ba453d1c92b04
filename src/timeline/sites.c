#include "timeline/sites.h"

static nc_site_node *child_for(nc_arena *arena, nc_site_node *node, uint32_t field) {
    nc_site_node **link = &node->child;
    while (*link && (*link)->field != field)
        link = &(*link)->sibling;
    if (!*link) {
        *link = NC_NEW(arena, nc_site_node);
        (*link)->field = field;
        (*link)->next_in_chain = node->chains[field % NC_SITE_CHAINS];
        node->chains[field % NC_SITE_CHAINS] = *link;
        node->child_bits[field >= 64] |= UINT64_C(1) << (field % 64);
    }
    return *link;
}

void nc_add_site(nc_arena *arena, nc_site_node *root, const nc_site *site) {
    nc_site_node *node = root;
    for (size_t depth = 0; depth < NC_SITE_DEPTH && site->path[depth]; depth++)
        node = child_for(arena, node, site->path[depth]);
    node->site = site;
}
