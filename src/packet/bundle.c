#include "packet/bundle.h"

#include "clock/reading.h"

enum { LONGEST_STEP = 5 + 0x7f + 8 };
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

/* Nearly all of an Android trace is stepped over here, each step waiting for the last. Their
 * lengths have one byte, or are padded to four; with that known from a predicted branch, and the
 * next length loaded by index, a step takes just that one load. */
NC_INLINE const uint8_t *skip_events(const uint8_t *at, const uint8_t *end, bool are_padded) {
    const ptrdiff_t header = are_padded ? 5 - 0x80 : 2;
    if (end - at <= LONGEST_STEP)
        return at;
    const uint8_t *const stop = end - LONGEST_STEP;
    for (size_t length = at[1]; at < stop && at[0] == NC_FTRACE_EVENT_TAG;) {
        if (are_padded ? (nc_load64(at + 1) & 0xffffff80) != 0x00808080 : length >= 0x80)
            break;
        uintptr_t base = (uintptr_t)at + (uintptr_t)header + 1;
        __asm__("" : "+r"(base)); /* Or the compiler adds the length first, and loads after. */
        __builtin_prefetch(at + NC_PREFETCH_DISTANCE);
        at += header + (ptrdiff_t)length;
        length = *(const uint8_t *)(base + length); /* NOLINT(performance-no-int-to-ptr) */
    }
    return at;
}

void nc_scan_bundle(nc_bytes bytes, nc_bundle *bundle) {
    uint32_t seen = 0;
    uint64_t value[FtraceBundle_generic_event_descriptors_tag + 1] = {0};
    nc_field field = {.end = bytes.data};
    const uint8_t *parsed = bytes.data;
    for (; nc_next_field(&field, nc_end(bytes)); parsed = field.end) {
        if (field.number >= NC_COUNT(value))
            continue;
        bool is_list = field.number == FtraceBundle_event_tag ||
                       field.number == FtraceBundle_compact_sched_tag ||
                       field.number == FtraceBundle_generic_event_descriptors_tag;
        if (is_list == nc_is_number(&field))
            continue;
        seen |= 1U << field.number;
        value[field.number] = field.value;
        field.end = skip_events(skip_events(field.end, nc_end(bytes), false), nc_end(bytes), true);
    }
    const uint32_t pair = 1U << FtraceBundle_ftrace_timestamp_tag |
                          1U << FtraceBundle_boot_timestamp_tag,
                   times = 1U << FtraceBundle_event_tag | 1U << FtraceBundle_compact_sched_tag |
                           1U << FtraceBundle_last_read_event_timestamp_tag |
                           1U << FtraceBundle_previous_bundle_end_timestamp_tag;
    bundle->is_malformed = parsed != nc_end(bytes);
    bundle->cpu = (uint32_t)value[FtraceBundle_cpu_tag];
    bundle->ftrace_clock = (uint32_t)value[FtraceBundle_ftrace_clock_tag];
    bundle->clock = clock_named(bundle->ftrace_clock);
    bundle->has_cpu = seen >> FtraceBundle_cpu_tag & 1;
    bundle->has_lost_events = value[FtraceBundle_lost_events_tag];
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

void nc_scan_unusual_event(nc_bytes bytes, nc_ftrace_event *event) {
    bool has_timestamp = false;
    *event = (nc_ftrace_event){.contents = NC_NO_BYTES};
    NC_EACH_FIELD (field, bytes) {
        if (!nc_is_number(&field)) {
            event->contents = event->event_field ? event->contents : nc_contents(&field);
            event->event_field = event->event_field ? event->event_field : field.number;
        } else if (field.number == FtraceEvent_timestamp_tag && !has_timestamp) {
            has_timestamp = true;
            event->timestamp = field.value;
        } else if (field.number == FtraceEvent_pid_tag) {
            event->tid = (uint32_t)field.value;
        }
    }
}

static uint32_t add_deltas(nc_span *span, nc_bytes packed) {
    uint32_t count = 0;
    int64_t time = 0;
    for (uint64_t delta; nc_take_varint(&packed, &delta); count++)
        nc_span_add(span, time = nc_add_wrapping(time, (int64_t)delta));
    return count;
}

nc_span nc_scan_bundle_times(nc_bytes bytes, uint32_t *count) {
    nc_span span = NC_EMPTY_SPAN;
    nc_bytes compact = NC_NO_BYTES;
    uint32_t events = 0;
    NC_EACH_FIELD (field, bytes) {
        if (nc_is_message(&field, FtraceBundle_compact_sched_tag))
            compact = nc_contents(&field);
        if (!nc_is_message(&field, FtraceBundle_event_tag))
            continue;
        nc_bytes contents = nc_contents(&field);
        uint64_t time;
        if (NC_UNLIKELY(contents.size == 0 ||
                        contents.data[0] != NC_TAG(FtraceEvent_timestamp_tag, NC_VARINT) ||
                        !nc_read_varint(contents.data + 1, field.end, &time))) {
            nc_ftrace_event event;
            nc_scan_unusual_event(contents, &event);
            time = event.timestamp;
        }
        nc_span_add(&span, (int64_t)time);
        events++;
    }
    nc_message lists;
    nc_decode(&lists, compact);
    *count = events + add_deltas(&span, nc_bytes_of(&lists, CompactSched_switch_timestamp_tag)) +
             add_deltas(&span, nc_bytes_of(&lists, CompactSched_waking_timestamp_tag));
    return span;
}
