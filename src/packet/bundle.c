#include "packet/bundle.h"

#include "clock/reading.h"

enum { EVENT_TAG = NC_TAG(FtraceBundle_event_tag, NC_DELIMITED) };
enum { UNSPECIFIED = 0, GLOBAL = 2, LOCAL = 3, MONO_RAW = 4 };

static uint32_t clock_named(uint32_t ftrace_clock) {
    switch (ftrace_clock) {
    case UNSPECIFIED: return NC_BOOTTIME;
    case GLOBAL:
    case LOCAL: return NC_FIRST_SEQUENCE_CLOCK;
    case MONO_RAW: return NC_MONOTONIC_RAW;
    default: return 0;
    }
}

/* Nearly all of an Android trace is stepped over here. Perfetto pads these lengths to four bytes;
 * with the width known from a predicted branch, each step waits for one load and one addition. */
NC_INLINE const uint8_t *skip_events(const uint8_t *at, const uint8_t *end) {
    while (end - at > 256 && at[0] == EVENT_TAG) {
        size_t first = at[1];
        __builtin_prefetch(at + NC_PREFETCH_DISTANCE);
        __builtin_prefetch(at + NC_PREFETCH_DISTANCE + NC_CACHE_LINE);
        if ((nc_load64(at + 1) & 0xffffff80) == 0x00808080)
            at += first - 0x80 + 5;
        else if (first < 0x80)
            at += first + 2;
        else
            break;
    }
    return at;
}

void nc_scan_bundle(nc_bytes bytes, nc_bundle *bundle) {
    uint32_t seen = 0;
    uint64_t value[FtraceBundle_generic_event_descriptors_tag + 1] = {0};
    NC_EACH_FIELD (field, bytes) {
        if (field.number >= NC_COUNT(value))
            continue;
        bool is_list = field.number == FtraceBundle_event_tag ||
                       field.number == FtraceBundle_compact_sched_tag ||
                       field.number == FtraceBundle_generic_event_descriptors_tag;
        if (is_list == nc_is_number(&field))
            continue;
        seen |= 1U << field.number;
        value[field.number] = field.value;
        field.end = skip_events(field.end, nc_end(bytes));
    }
    const uint32_t pair = 1U << FtraceBundle_ftrace_timestamp_tag |
                          1U << FtraceBundle_boot_timestamp_tag,
                   times = 1U << FtraceBundle_event_tag | 1U << FtraceBundle_compact_sched_tag |
                           1U << FtraceBundle_last_read_event_timestamp_tag |
                           1U << FtraceBundle_previous_bundle_end_timestamp_tag;
    bundle->cpu = (uint32_t)value[FtraceBundle_cpu_tag];
    bundle->ftrace_clock = (uint32_t)value[FtraceBundle_ftrace_clock_tag];
    bundle->clock = clock_named(bundle->ftrace_clock);
    bundle->has_cpu = seen >> FtraceBundle_cpu_tag & 1;
    bundle->has_times = seen & times;
    bundle->has_descriptors = seen >> FtraceBundle_generic_event_descriptors_tag & 1;
    bundle->names_clock = bundle->clock != NC_BOOTTIME;
    bundle->has_pair = (seen & pair) == pair && bundle->names_clock && bundle->clock != 0;
    bundle->pair_ftrace = (int64_t)value[FtraceBundle_ftrace_timestamp_tag];
    bundle->pair_boot = (int64_t)value[FtraceBundle_boot_timestamp_tag];
    bundle->data_start = (int64_t)value[seen >> FtraceBundle_previous_bundle_end_timestamp_tag & 1
                                            ? FtraceBundle_previous_bundle_end_timestamp_tag
                                            : FtraceBundle_last_read_event_timestamp_tag];
}
