/* What a report gathers. Private to this folder. */
#pragma once

#include "check/diagnosis.h"
#include "report/buckets.h"

/* A binary that profiles refer to. */
typedef struct {
    nc_blob path, build_id;
} nc_binary;

typedef struct {
    NC_TABLE(nc_binary) all;
    NC_TABLE(nc_blob) strings; /* Of heap profiles that intern their own. */
    nc_blob path;
} nc_binaries;

void nc_find_binaries(nc_binaries *binaries, nc_dictionary *dictionary, const nc_entry *entry);

typedef struct {
    int64_t since, tid, pid;
    bool is_known;
} nc_running;

/* Consecutive events of one process in one bucket. */
typedef struct {
    nc_span span;
    int64_t pid, events, bytes;
    uint32_t machine;
} nc_burst;

typedef struct {
    nc_consumer consumer;
    nc_stage *stage;
    nc_rows rows;
    nc_diagnosis diagnosis;
    nc_buckets buckets;
    nc_binaries binaries;
    NC_TABLE(nc_running) cpus;
    nc_burst burst;
    int64_t bytes_per_row, state_bytes;
    bool is_in_run;
} nc_reporter;

/* The page's data, as JSON. */
void nc_put_report_data(nc_reporter *reporter, nc_buffer *out);

void nc_put_page(nc_reporter *reporter, nc_buffer *out);
