#include "payloads/ftrace/repeat_loop.h"

const uint8_t *nc_repeat_events_avx2(nc_bundle_reader *self, const uint8_t *at,
                                     const uint8_t *end) {
    return repeat_events(self, at, end);
}
