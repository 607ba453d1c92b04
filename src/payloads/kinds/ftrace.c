/* Ftrace, and the payloads that say from when on it counts. */
#include "payloads/ftrace/ftrace.h"

/* The first few are in the order that ftrace.h names them in. */
const nc_site nc_ftrace_sites[] = {
    /* clang-format off */
    {{1, 2, 1},       NC_ON_BUNDLE_CLOCK, NC_NS, NC_SITE_INSTANT},        /* event */
    {{1, 2, 488, 3},  NC_MONOTONIC_RAW,   NC_NS, NC_SITE_TIME},           /* GPU work period */
    {{1, 2, 488, 4},  NC_MONOTONIC_RAW,   NC_NS, NC_SITE_PERIOD},
    {{1, 2, 506, 11}, NC_ON_TRACE_CLOCK,  NC_NS, NC_SITE_TIME},           /* vendors' events */
    {{1, 2, 543, 3},  NC_ON_TRACE_CLOCK,  NC_NS, NC_SITE_TIME},
    {{1, 2, 596, 1},  NC_ON_TRACE_CLOCK,  NC_NS, NC_SITE_TIME},
    {{1, 2, 600, 1},  NC_ON_TRACE_CLOCK,  NC_NS, NC_SITE_TIME},
    {{1, 4, 1},       NC_ON_BUNDLE_CLOCK, NC_NS, NC_SITE_DELTAS},         /* compact switches */
    {{1, 4, 7},       NC_ON_BUNDLE_CLOCK, NC_NS, NC_SITE_DELTAS},         /* compact wakings */
    {{1, 5},          0,                  0,     NC_SITE_BUNDLE_CLOCK},
    {{1, 6},          NC_ON_BUNDLE_CLOCK, NC_NS, NC_SITE_PAIRED_READING}, /* implicit snapshot */
    {{1, 7},          NC_BOOTTIME,        NC_NS, NC_SITE_PAIRED_READING},
    {{1, 8, 1},       NC_ON_BUNDLE_CLOCK, NC_NS, NC_SITE_ASIDE},          /* unreadable page */
    {{1, 9},          NC_ON_BUNDLE_CLOCK, NC_NS, NC_SITE_ASIDE},          /* last bundle's end */
    {{1, 10},         NC_ON_BUNDLE_CLOCK, NC_NS, NC_SITE_ASIDE},
    {.unit = 0},
    /* clang-format on */
};

/* From a release such as "6.1.25-android14". */
static uint64_t version_in(nc_bytes release) {
    uint32_t parts[2] = {0};
    for (size_t at = 0, part = 0; at < release.size && part < NC_COUNT(parts); at++) {
        unsigned digit = (unsigned)release.data[at] - '0';
        if (release.data[at] == '.')
            part++;
        else if (digit < 10)
            parts[part] = 10 * parts[part] + digit;
        else
            return 0;
    }
    return NC_KERNEL_VERSION(parts[0], parts[1]);
}

void nc_read_system_info(nc_parser *parser, nc_bytes payload) {
    nc_message uname;
    nc_decode(&uname, nc_find_bytes(payload, SystemInfo_utsname_tag));
    if (!uname.messages)
        return;
    nc_kernel *kernel = nc_kernel_of(parser);
    bool is_linux = nc_same_bytes(nc_bytes_of(&uname, Utsname_sysname_tag), NC_LITERAL("Linux"));
    kernel->version = is_linux ? version_in(nc_bytes_of(&uname, Utsname_release_tag)) : 0;
    kernel->syscalls = nc_syscalls_of(nc_bytes_of(&uname, Utsname_machine_tag));
    kernel->syscall_names.count = 0;
    nc_renew_kernel(parser, kernel);
}

/* These are written when the recording ends, so what they say comes after the events. */
static void read_statistics(nc_parser *parser, nc_bytes payload) {
    enum { START_OF_TRACE = 1 };
    if (nc_find_number(payload, FtraceStats_phase_tag) == START_OF_TRACE &&
        nc_find_number(payload, FtraceStats_preserve_ftrace_buffer_tag)) {
        nc_kernel *kernel = nc_kernel_of(parser);
        kernel->keeps_old_events = true;
        kernel->tracing_started = 0;
        nc_publish_start(parser);
        nc_span_merge(&parser->events_span, kernel->old_events);
    }
    nc_open_packet_item(parser, NC_ITEM_IS_STATE);
    nc_deliver(parser);
}

static void start_tracing(nc_parser *parser) {
    nc_kernel *kernel = nc_kernel_of(parser);
    const nc_ftrace *ftrace = parser->ftrace;
    if (kernel->keeps_old_events)
        return;
    kernel->tracing_started = parser->time;
    nc_publish_start(parser);
    /* Too late to find the first event that is left, but none is earlier than this. */
    if (parser->events_span.first == ftrace->earliest && ftrace->earliest < parser->time)
        parser->events_span.first = parser->time;
}

static void read_service_event(nc_parser *parser, nc_bytes payload) {
    bool starts = nc_find_number(payload, ServiceEvent_tracing_started_tag) &&
                  parser->entry->outcome == NC_PLACED;
    if (starts)
        start_tracing(parser);
    parser->is_needed_everywhere = starts;
    nc_open_packet_item(parser, starts ? NC_ITEM_IS_STATE : NC_ITEM_IS_ASIDE);
    nc_deliver(parser);
}

NC_KINDS(ftrace) = {
    {TracePacket_ftrace_events_tag, "ftrace_events", .sites = nc_ftrace_sites,
     .read = nc_read_bundle, .write = nc_write_bundle},
    {TracePacket_ftrace_stats_tag, "ftrace_stats", .is_state = true, .read = read_statistics,
     .sites = NC_SITES({{34, 2, 6}, NC_BOOTTIME, NC_SECOND, NC_SITE_ASIDE},
                       {{34, 2, 7}, NC_BOOTTIME, NC_SECOND, NC_SITE_ASIDE})},
    {TracePacket_service_event_tag, "service_event", .read = read_service_event,
     .sites = NC_SITES({{69}, NC_BOOTTIME, NC_NS, NC_SITE_STAMP})},
    NC_LAST_KIND,
};
