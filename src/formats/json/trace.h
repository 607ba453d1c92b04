/* What is gathered from a JSON trace's text, to be written once all of it has been read. */
#pragma once

#include "formats/json/anchor.h"
#include "formats/json/event.h"
#include "formats/json/omissions.h"
#include "formats/json/records.h"
#include "formats/json/tracks.h"

enum { NC_JSON_EVENT_SEQUENCE = 1, NC_JSON_TRACK_SEQUENCE, NC_JSON_FIRST_PROFILE_SEQUENCE };

/* Of the name "data", which is the only one that a sequence of profiles has. */
enum { NC_PROFILE_DATA_IID = 1 };

/* A thread's latest run of begins and ends that have one time. */
typedef struct {
    int64_t time;
    bool has_begin;
} nc_json_tie;

typedef struct {
    nc_arena *arena;
    nc_json_event event; /* The one at hand. */
    uint64_t offset;     /* Where it starts in the text. */

    nc_json_tracks tracks;
    nc_json_records records, unpaired;
    NC_ARRAY(nc_json_tie) ties; /* By track. */
    nc_json_anchor anchor;
    nc_json_omissions omissions;
    bool has_complete_events;
    nc_blob text;
} nc_json_trace;

/* Makes records of the event at hand. */
void nc_take_json_event(nc_json_trace *trace);

/* Keeps a top-level member as an attribute of the trace. */
void nc_take_json_attribute(nc_json_trace *trace, nc_bytes key, nc_bytes text);

/* Turns the begins and ends into slices. */
void nc_pair_json_events(nc_json_trace *trace);

typedef struct nc_json_writer nc_json_writer;
nc_json_writer *nc_json_writer_new(nc_json_trace *trace);

/* As an importer's `give`. */
bool nc_write_json_trace(nc_json_writer *writer);
