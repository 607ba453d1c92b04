/* Decodes and encodes each packet with nanopb, which drops the fields that peer.proto lacks. */
#include <pb_decode.h>
#include <pb_encode.h>

#include "bench/peer.h"
#include "fuzz/support/support.h"
#include "peer.pb.h"

/* Payloads are not copied: a stream over a buffer has its position as its state. */
static bool borrow(pb_istream_t *stream, const pb_field_t *which, void **argument) {
    (void)which;
    *(view *)*argument = (view){stream->state, stream->bytes_left};
    return pb_read(stream, NULL, stream->bytes_left);
}

static bool give_back(pb_ostream_t *stream, const pb_field_t *which, void *const *argument) {
    const view *payload = *argument;
    return !payload->data || (pb_encode_tag_for_field(stream, which) &&
                              pb_encode_string(stream, payload->data, payload->size));
}

size_t peer_rewrite(const uint8_t *data, size_t size, uint8_t *out, size_t capacity) {
    PeerPacket packet = PeerPacket_init_zero;
    pb_callback_t *callbacks[] = {&packet.ftrace_events, &packet.process_tree, &packet.track_event,
                                  &packet.interned_data, &packet.track_descriptor};
    enum { PAYLOADS = sizeof callbacks / sizeof(pb_callback_t *) };
    view payloads[PAYLOADS] = {0};
    for (size_t i = 0; i < PAYLOADS; i++)
        *callbacks[i] = (pb_callback_t){.funcs.decode = borrow, .arg = &payloads[i]};
    pb_istream_t input = pb_istream_from_buffer(data, size);
    REQUIRE(pb_decode_noinit(&input, PeerPacket_fields, &packet));

    for (const PeerReading *reading = packet.snapshot.clocks;
         reading < packet.snapshot.clocks + packet.snapshot.clocks_count; reading++)
        peer_add_reading(packet.sequence, reading->clock_id, reading->timestamp,
                         reading->is_incremental, reading->unit);
    peer_end_snapshot();
    peer_packet timing = {packet.has_timestamp, packet.timestamp, packet.sequence, packet.clock_id,
                          packet.defaults.clock_id};
    packet.has_clock_id &= !peer_convert(&timing);
    packet.timestamp = timing.time;
    packet.defaults.has_clock_id = false;

    for (size_t i = 0; i < PAYLOADS; i++)
        callbacks[i]->funcs.encode = give_back;
    pb_ostream_t output = pb_ostream_from_buffer(out, capacity);
    REQUIRE(pb_encode(&output, PeerPacket_fields, &packet));
    return output.bytes_written;
}
