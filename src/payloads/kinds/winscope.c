/* What Winscope shows of Android's windows and input. None of it counts towards the span, and the
 * trace processor places all but transitions by their packets' times. */
#include "payloads/items.h"

/* The first of these that a packet has is its time. */
static const nc_site transition_sites[] = {
    {{96, 3}, NC_ON_TRACE_CLOCK, NC_NS, NC_SITE_TIME},  /* Sent. */
    {{96, 4}, NC_ON_TRACE_CLOCK, NC_NS, NC_SITE_TIME},  /* Dispatched. */
    {{96, 2}, NC_ON_TRACE_CLOCK, NC_NS, NC_SITE_TIME},  /* Created. */
    {{96, 5}, NC_ON_TRACE_CLOCK, NC_NS, NC_SITE_TIME},  /* Merged. */
    {{96, 6}, NC_ON_TRACE_CLOCK, NC_NS, NC_SITE_TIME},  /* Asked to merge. */
    {{96, 7}, NC_ON_TRACE_CLOCK, NC_NS, NC_SITE_TIME},  /* Aborted by the shell, */
    {{96, 8}, NC_ON_TRACE_CLOCK, NC_NS, NC_SITE_TIME},  /* or by the window manager. */
    {{96, 9}, NC_ON_TRACE_CLOCK, NC_NS, NC_SITE_TIME},  /* Finished. */
    {{96, 17}, NC_ON_TRACE_CLOCK, NC_NS, NC_SITE_TIME}, /* Starting window removed. */
    {.unit = 0},
};

/* Each packet has a part of what is known of a transition, and may be written long afterwards. */
static void read_transition(nc_parser *parser, nc_bytes payload) {
    nc_message transition;
    nc_decode(&transition, payload);
    const nc_site *site = transition_sites;
    while (site->unit && nc_number_of(&transition, site->path[1]) == 0)
        site++;
    nc_item *item =
        site->unit ? nc_open_timed_item(parser, 0, site, (int64_t)transition.value[site->path[1]],
                                        NC_ROW_PACKET)
                   : nc_open_packet_item(parser, NC_ITEM_IS_ASIDE);
    if (!item)
        return;
    item->role = NC_ITEM_IS_ASIDE;
    item->size = parser->size;
    nc_add_dependency(parser, NC_LINK,
                      nc_numbered_track(parser, nc_number_of(&transition, ShellTransition_id_tag)),
                      NC_KEEPS_TIME | NC_NEEDS_NEXT);
    nc_deliver(parser);
}

NC_KINDS(winscope) = {
    {NC_PAYLOAD(shell_transition), .sites = transition_sites, .read = read_transition},
    NC_STATE(shell_handler_mappings),
    {NC_PAYLOAD(surfaceflinger_layers_snapshot),
     .sites = NC_SITES({{93, 1}, NC_BOOTTIME, NC_NS, NC_SITE_TIME})},
    {NC_PAYLOAD(surfaceflinger_transactions),
     .sites = NC_SITES({{94, 1}, NC_BOOTTIME, NC_NS, NC_SITE_TIME},
                       {{94, 3, 5}, NC_BOOTTIME, NC_NS, NC_SITE_ASIDE})},
    {NC_PAYLOAD(winscope_extensions),
     .sites = NC_SITES(
         /* Input methods. */
         {{112, 1, 1}, NC_BOOTTIME, NC_NS, NC_SITE_TIME},
         {{112, 2, 1}, NC_BOOTTIME, NC_NS, NC_SITE_TIME},
         {{112, 3, 1}, NC_BOOTTIME, NC_NS, NC_SITE_TIME},
         /* Input events. */
         {{112, 5, 1, 2}, NC_MONOTONIC, NC_NS, NC_SITE_TIME},
         {{112, 5, 1, 17}, NC_MONOTONIC, NC_NS, NC_SITE_TIME},
         {{112, 5, 2, 2}, NC_MONOTONIC, NC_NS, NC_SITE_TIME},
         {{112, 5, 2, 17}, NC_MONOTONIC, NC_NS, NC_SITE_TIME},
         {{112, 5, 3, 2}, NC_MONOTONIC, NC_NS, NC_SITE_TIME},
         {{112, 5, 3, 3}, NC_MONOTONIC, NC_NS, NC_SITE_TIME},
         {{112, 5, 4, 2}, NC_MONOTONIC, NC_NS, NC_SITE_TIME},
         {{112, 5, 4, 3}, NC_MONOTONIC, NC_NS, NC_SITE_TIME},
         /* The window manager, and a patch of SurfaceFlinger's state. */
         {{112, 6, 1}, NC_BOOTTIME, NC_NS, NC_SITE_TIME},
         {{112, 7, 5}, NC_BOOTTIME, NC_NS, NC_SITE_TIME})},
    {NC_PAYLOAD(evdev_event), .sites = NC_SITES({{121, 2, 1}, NC_MONOTONIC, NC_NS, NC_SITE_TIME})},
    NC_LAST_KIND,
};
