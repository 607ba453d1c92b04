#include "clock/reading.h"

#include <inttypes.h>
#include <stdio.h>

#include "normclock.h"

const char *normclock_clock_name(uint32_t clock) {
    static const char *const names[] = {
        [1] = "realtime",      [2] = "realtime_coarse", [3] = "monotonic", [4] = "monotonic_coarse",
        [5] = "monotonic_raw", [6] = "boottime",        [9] = "tsc",       [10] = "perf",
        [11] = "trace_file",
    };
    return clock < NC_COUNT(names) ? names[clock] : NULL;
}

nc_clock_text nc_describe_clock(uint32_t id) {
    nc_clock_text description;
    const char *name = normclock_clock_name(id);
    if (name)
        (void)snprintf(description.text, sizeof description.text, "%s", name);
    else
        (void)snprintf(description.text, sizeof description.text, "clock %" PRIu32, id);
    return description;
}
