/* A packet has one payload, but the trace processor also takes a track's descriptor that comes
 * before a track event. */
#pragma once

#include "payloads/parser.h"

NC_INLINE bool nc_has_leading_descriptor(const nc_packet *packet) {
    const uint32_t both = NC_HAS(NC_TRACK_DESCRIPTOR) | NC_HAS(NC_TRACK_EVENT);
    return (packet->has & both) == both &&
           packet->part[NC_TRACK_DESCRIPTOR].data < packet->part[NC_TRACK_EVENT].data;
}

/* Of the packet at hand. It is no item, and a reading that writes has to deal with it itself. */
void nc_read_leading_descriptor(nc_parser *parser);
