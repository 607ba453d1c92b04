/* The names of clocks, and one clock's reading in a snapshot. */
#pragma once

#include "base/basics.h"

enum {
    NC_REALTIME = 1,
    NC_REALTIME_COARSE = 2,
    NC_MONOTONIC = 3,
    NC_MONOTONIC_COARSE = 4,
    NC_MONOTONIC_RAW = 5,
    NC_BOOTTIME = 6,
    NC_PERF_CLOCK = 10,
    NC_TRACE_FILE = 11,
    NC_UNDEFINED_CLOCK = 63, /* The label of an unplaced delta: no snapshot defines it. */
    NC_FIRST_SEQUENCE_CLOCK = 64,
    NC_FIRST_GLOBAL_CLOCK = 128,
};

/* The year 2000. No machine has been up for that long. */
#define NC_EARLIEST_UNIX_TIME (946684800 * NC_SECOND)

enum { NC_HOST = 0, NC_MAX_READINGS = 256 };

typedef struct {
    uint32_t id;
    uint32_t sequence; /* 0 unless the clock is private to a sequence. */
    uint32_t machine;  /* In order of appearance, NC_HOST first. */
} nc_clock_key;

typedef struct {
    nc_clock_key clock;
    bool incremental;
    int64_t value, unit;
} nc_reading;

NC_INLINE bool nc_is_sequence_clock(uint32_t id) {
    return id >= NC_FIRST_SEQUENCE_CLOCK && id < NC_FIRST_GLOBAL_CLOCK;
}

NC_INLINE nc_clock_key nc_clock_on(uint32_t machine, uint32_t sequence, uint32_t id) {
    return (nc_clock_key){id, nc_is_sequence_clock(id) ? sequence : 0, machine};
}

NC_INLINE nc_reading nc_absolute_reading(nc_clock_key clock, int64_t ns) {
    return (nc_reading){.clock = clock, .value = ns, .unit = 1};
}

/* "boottime", or "clock 200". */
typedef struct {
    char text[24];
} nc_clock_text;

nc_clock_text nc_describe_clock(uint32_t id);
