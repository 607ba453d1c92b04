/* Scratch space in memory. */
#include "fuzz/support/support.h"

static bool put_by(void *context, uint64_t offset, const void *data, size_t size) {
    static const uint8_t zeros[4096];
    bytes *space = context;
    while (space->size < offset + size)
        append(space, zeros, sizeof zeros);
    memcpy(space->data + offset, data, size);
    return true;
}

static bool take_back(void *context, uint64_t offset, void *data, size_t size) {
    const bytes *space = context;
    REQUIRE(offset + size <= space->size);
    memcpy(data, space->data + offset, size);
    return true;
}

normclock_scratch scratch_in(bytes *space) {
    return (normclock_scratch){put_by, take_back, space};
}
