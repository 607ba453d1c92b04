/* What the two peers share: the same clock converter as normclock's, so that they differ from it
 * only in decoding and encoding every packet with a protobuf library. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

/* The fields of one packet that decide its time. */
typedef struct {
    bool has_time;
    uint64_t time;
    uint32_t sequence, clock, default_clock;
} peer_packet;

void peer_add_reading(uint64_t sequence, uint64_t clock, uint64_t value, bool is_delta,
                      uint64_t unit);
void peer_end_snapshot(void);

/* True if the packet's time is now on the trace clock. */
bool peer_convert(peer_packet *packet);

/* Each peer's own part. Returns the size of the packet that it wrote. */
size_t peer_rewrite(const uint8_t *packet, size_t size, uint8_t *out, size_t capacity);

#ifdef __cplusplus
}
#endif
