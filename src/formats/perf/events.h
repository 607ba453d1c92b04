/* The events that were recorded, and the layout that each gives to its records. */
#pragma once

#include "base/map.h"
#include "formats/perf/layout.h"

typedef struct {
    uint32_t type, clock;
    uint64_t config;
    uint64_t period; /* 0 if it is sampled at a frequency. */
    uint64_t fields, read_format, branch_format, user_registers;
    bool is_inherited, has_trailers;
    nc_blob name;
    struct nc_event_output *output; /* NULL until its first sample is written. */
} nc_perf_event;

typedef struct {
    nc_arena *arena;
    NC_ARRAY(nc_perf_event) all;
    nc_map by_id;
} nc_perf_events;

/* Whose a record is, and when and where it was written. */
typedef struct {
    int64_t time;           /* 0 if it has none. */
    uint32_t pid, tid, cpu; /* Or NC_NONE. */
} nc_perf_stamp;

typedef struct {
    nc_perf_stamp stamp;
    uint64_t ip, period;
    nc_cursor readings; /* For nc_next_reading(). */
    uint32_t reading_count;
    nc_cursor chain;
    bool has_stack_copy;
} nc_perf_sample;

typedef struct {
    uint64_t id, value;
} nc_perf_reading;

/* Perfetto's number for one of Linux's clocks. */
uint32_t nc_clock_of_linux(uint32_t id);

/* From a perf_event_attr of any age. */
void nc_add_perf_event(nc_perf_events *events, nc_cursor attr, nc_cursor ids);

void nc_add_event_id(nc_perf_events *events, uint64_t id, uint64_t event);

/* NULL if there is no such event. */
nc_perf_event *nc_event_with_id(const nc_perf_events *events, uint64_t id);
const nc_perf_event *nc_event_of_sample(const nc_perf_events *events, nc_cursor body);

/* False if the body is too short. */
bool nc_decode_sample(const nc_perf_event *event, nc_cursor body, nc_perf_sample *sample);

nc_perf_reading nc_next_reading(const nc_perf_event *event, nc_cursor *readings);

/* Takes the trailer off any other record of the kernel's. */
nc_perf_stamp nc_take_trailer(const nc_perf_events *events, nc_cursor *body);
