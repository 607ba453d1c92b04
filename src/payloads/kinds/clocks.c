/* The packets that say how others are read. The timeline and the scopes take them in. */
#include "payloads/items.h"

NC_KINDS(clocks) = {
    {NC_PAYLOAD(clock_snapshot), .is_state = true,
     .sites = NC_SITES({{6, 1, 2}, NC_ON_NAMED_CLOCK, NC_NS, NC_SITE_READING},
                       {{6, 2}, 0, 0, NC_SITE_PRIMARY_CLOCK})},
    {NC_PAYLOAD(remote_clock_sync), .is_state = true,
     .sites = NC_SITES({{107, 1, 2, 1, 2}, NC_ON_SYNC_CLIENT, NC_NS, NC_SITE_TIME},
                       {{107, 1, 3, 1, 2}, NC_ON_SYNC_HOST, NC_NS, NC_SITE_TIME})},
    {.field = TracePacket_defaults_tag,
     .name = "trace_packet_defaults",
     .is_state = true,
     .sites = NC_SITES({{59, 58}, 0, 0, NC_SITE_DEFAULT_CLOCK})},
    NC_STATE(interned_data),
    NC_STATE(synchronization_marker),
    NC_LAST_KIND,
};
