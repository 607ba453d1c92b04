/* What a report gathers. Private to this folder. */
#pragma once

#include "check/diagnosis.h"
#include "report/buckets.h"

/* Consecutive events of one process in one bucket. */
typedef struct {
    nc_span span;
    int64_t pid, events, bytes;
    uint32_t machine;
} nc_burst;

typedef struct {
    nc_consumer consumer;
    nc_stage *stage;
    nc_query *query;
    nc_recording events;
    const nc_tasks *tasks; /* Once the events have been rehearsed. */
    nc_diagnosis diagnosis;
    nc_buckets buckets;
    nc_burst burst;
    int64_t state_bytes; /* Those that are in any cut. */
} nc_reporter;

/* The page's data, as JSON. */
void nc_put_report_data(nc_reporter *reporter, nc_buffer *out);

void nc_put_page(nc_reporter *reporter, nc_buffer *out);
