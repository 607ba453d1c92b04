/* What an ftrace bundle says of its CPU and its clock. */
#pragma once

#include "packet/scan.h"

typedef struct {
    uint32_t cpu, ftrace_clock;
    uint32_t clock; /* 0 if the bundle names one that nobody knows. */
    bool has_cpu, has_times, has_descriptors, names_clock;
    bool is_malformed; /* Its own fields do not parse to its end. */
    bool has_lost_events;
    bool has_pair; /* Readings of its clock and of BOOTTIME at one instant. */
    int64_t pair_ftrace, pair_boot;
    int64_t data_start; /* The end of the previous bundle, or 0. */
} nc_bundle;

void nc_scan_bundle(nc_bytes bytes, nc_bundle *bundle);

/* Opens each event and compact list, which nc_scan_bundle() steps over. NULL if all are sound;
 * else what is wrong with the first that is not. */
const char *nc_damage_in_bundle(nc_bytes bytes);

enum { NC_FTRACE_EVENT_TAG = NC_TAG(FtraceBundle_event_tag, NC_DELIMITED) };

typedef struct {
    uint64_t timestamp;
    uint32_t tid, event_field;
    nc_bytes contents; /* Of the event inside it. */
    unsigned
        stamp_width; /* Not 0 if it is just a timestamp, a thread and an event, in that order. */
} nc_ftrace_event;

void nc_scan_unusual_event(nc_bytes bytes, nc_ftrace_event *event);

/* As in the trace processor, the first timestamp counts. */
NC_INLINE void nc_scan_ftrace_event(nc_bytes bytes, nc_ftrace_event *event) {
    const uint8_t *end = nc_end(bytes), *thread = NULL, *rest = NULL;
    uint64_t tid = 0;
    nc_field field = {0};
    if (NC_LIKELY(bytes.size > 0 && bytes.data[0] == NC_TAG(FtraceEvent_timestamp_tag, NC_VARINT)))
        thread = nc_read_varint(bytes.data + 1, end, &event->timestamp);
    if (NC_LIKELY(thread && thread < end && *thread == NC_TAG(FtraceEvent_pid_tag, NC_VARINT)))
        rest = nc_read_varint(thread + 1, end, &tid);
    if (NC_UNLIKELY(!rest || nc_read_field(rest, end, &field) != NC_WHOLE || field.end != end ||
                    nc_is_number(&field))) {
        nc_scan_unusual_event(bytes, event);
        return;
    }
    event->tid = (uint32_t)tid;
    event->event_field = field.number;
    event->contents = nc_contents(&field);
    event->stamp_width = (unsigned)(thread - bytes.data) - 1;
}

/* The lowest and highest of a bundle's times as they are written, and how many there are. */
nc_span nc_scan_bundle_times(nc_bytes bytes, uint32_t *count);
