/* The numbers of perf.data, from Linux's perf_event.h, its perf tool, and simpleperf. */
#pragma once

#include "formats/perf/cursor.h"

typedef enum {
    NC_PERF_MMAP = 1,
    NC_PERF_LOST = 2,
    NC_PERF_COMM = 3,
    NC_PERF_EXIT = 4,
    NC_PERF_FORK = 7,
    NC_PERF_SAMPLE = 9,
    NC_PERF_MMAP2 = 10,
    NC_PERF_AUX = 11,
    NC_PERF_ITRACE_START = 12,
    NC_PERF_LOST_SAMPLES = 13,
    NC_PERF_SWITCH = 14,
    NC_PERF_SWITCH_CPU_WIDE = 15,
    NC_PERF_AUX_HARDWARE_ID = 21,

    /* The tool's own records, which have no trailer. */
    NC_PERF_ATTR = 64,
    NC_PERF_TRACING_DATA = 66,
    NC_PERF_BUILD_ID = 67,
    NC_PERF_FINISHED_ROUND = 68,
    NC_PERF_AUXTRACE_INFO = 70,
    NC_PERF_AUXTRACE = 71,
    NC_PERF_EVENT_UPDATE = 78,
    NC_PERF_FEATURE = 80,
    NC_PERF_COMPRESSED = 81,
    NC_PERF_COMPRESSED2 = 83,
    NC_PERF_PAST_LIKELY_TYPES = 128,

    NC_SIMPLEPERF_FIRST_TYPE = 32768,
    NC_SIMPLEPERF_EVENT_ID = 32774,
    NC_SIMPLEPERF_PAST_LIKELY_TYPES = 32832,
} nc_perf_record_type;

/* A record's `misc`. Above the mode, a bit's meaning depends on the record's type. */
enum {
    NC_MODE_BITS = 7,
    NC_FORK_IS_SYNTHETIC = 1 << 13,
    NC_COMM_IS_EXEC = 1 << 13,
    NC_SWITCH_IS_OUT = 1 << 13,
    NC_SWITCH_IS_PREEMPTION = 1 << 14,
    NC_MMAP_HAS_BUILD_ID = 1 << 14,
    NC_BUILD_ID_HAS_SIZE = 1 << 15,
    NC_LOSS_IS_FILTERING = 1 << 15,
};

typedef enum {
    NC_IN_UNKNOWN_MODE,
    NC_IN_KERNEL,
    NC_IN_USER,
    NC_IN_HYPERVISOR,
    NC_IN_GUEST_KERNEL,
    NC_IN_GUEST_USER,
} nc_cpu_mode;

/* An event's `sample_type`: the fields that its samples have. */
enum {
    NC_SAMPLE_IP = 1 << 0,
    NC_SAMPLE_TID = 1 << 1,
    NC_SAMPLE_TIME = 1 << 2,
    NC_SAMPLE_ADDRESS = 1 << 3,
    NC_SAMPLE_READ = 1 << 4,
    NC_SAMPLE_CHAIN = 1 << 5,
    NC_SAMPLE_ID = 1 << 6,
    NC_SAMPLE_CPU = 1 << 7,
    NC_SAMPLE_PERIOD = 1 << 8,
    NC_SAMPLE_STREAM_ID = 1 << 9,
    NC_SAMPLE_RAW = 1 << 10,
    NC_SAMPLE_BRANCHES = 1 << 11,
    NC_SAMPLE_USER_REGISTERS = 1 << 12,
    NC_SAMPLE_USER_STACK = 1 << 13,
    NC_SAMPLE_IDENTIFIER = 1 << 16,
};

/* Its `read_format`. */
enum {
    NC_READ_TIME_ENABLED = 1 << 0,
    NC_READ_TIME_RUNNING = 1 << 1,
    NC_READ_ID = 1 << 2,
    NC_READ_GROUP = 1 << 3,
    NC_READ_LOST = 1 << 4,
};

enum { NC_PERF_HEADER_SIZE = 8, NC_LONGEST_PERF_RECORD = UINT16_MAX, NC_LONGEST_BUILD_ID = 20 };

typedef struct {
    uint32_t type;
    uint16_t misc, size;
    nc_cursor body;
} nc_perf_record;

/* The caller checks `size`, and then takes the body. */
NC_INLINE nc_perf_record nc_next_perf_header(nc_cursor *cursor) {
    nc_perf_record record = {.type = nc_next32(cursor)};
    record.misc = nc_next16(cursor);
    record.size = nc_next16(cursor);
    return record;
}

NC_INLINE void nc_take_perf_body(nc_perf_record *record, nc_cursor *cursor) {
    record->body =
        nc_cursor_like(cursor, nc_next_bytes(cursor, (uint64_t)record->size - NC_PERF_HEADER_SIZE));
}
