// Decodes and encodes each packet with libprotobuf, reusing one message.
#include <cstdlib>

#include "bench/peer.h"
#include "peer.pb.h"

size_t peer_rewrite(const uint8_t *data, size_t size, uint8_t *out, size_t capacity) {
    static PeerPacket packet;
    if (!packet.ParseFromArray(data, static_cast<int>(size)))
        std::abort();
    for (const PeerReading &reading : packet.snapshot().clocks())
        peer_add_reading(packet.sequence(), reading.clock_id(), reading.timestamp(),
                         reading.is_incremental(), reading.unit());
    peer_end_snapshot();
    peer_packet timing = {packet.has_timestamp(), packet.timestamp(), packet.sequence(),
                          packet.clock_id(), packet.defaults().clock_id()};
    if (peer_convert(&timing)) {
        packet.set_timestamp(timing.time);
        packet.clear_clock_id();
    }
    if (packet.has_defaults())
        packet.mutable_defaults()->clear_clock_id();
    if (packet.ByteSizeLong() > capacity)
        std::abort();
    return static_cast<size_t>(packet.SerializeWithCachedSizesToArray(out) - out);
}
