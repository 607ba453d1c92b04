#include "formats/perf/deframer.h"

/* The driver writes a frame of these where it has lost data. */
#define BARRIER "\xff\xff\xff\x7f\xff\xff\xff\x7f\xff\xff\xff\x7f\xff\xff\xff\x7f"

/* A frame is seven pairs of bytes, a single one, and a flag for each of those. The first of a pair
 * is a new id if it is odd, and its flag then says that the second is still the old source's. */
static void count_frame(nc_deframer *deframer, const uint8_t *frame) {
    if (memcmp(frame, BARRIER, NC_FRAME_SIZE) == 0) {
        deframer->id = 0;
        return;
    }
    const unsigned flags = frame[NC_FRAME_SIZE - 1];
    for (unsigned at = 0; at < NC_FRAME_SIZE; at += 2) {
        const bool has_second = at + 2 < NC_FRAME_SIZE;
        if (frame[at] & 1) {
            const uint8_t id = frame[at] >> 1;
            deframer->sizes[flags >> at / 2 & 1 ? deframer->id : id] += has_second;
            deframer->id = id;
        } else {
            deframer->sizes[deframer->id] += 1U + has_second;
        }
    }
}

void nc_deframe(nc_deframer *deframer, nc_bytes bytes) {
    while (bytes.size > 0) {
        const size_t size = NC_MIN(bytes.size, NC_FRAME_SIZE - deframer->filled);
        if (size == NC_FRAME_SIZE) {
            count_frame(deframer, bytes.data);
        } else {
            memcpy(deframer->frame + deframer->filled, bytes.data, size);
            deframer->filled = (deframer->filled + size) % NC_FRAME_SIZE;
            if (deframer->filled == 0)
                count_frame(deframer, deframer->frame);
        }
        bytes = nc_after(bytes, size);
    }
}
