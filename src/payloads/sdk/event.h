/* A track event, as the files that read and write one share it. */
#pragma once

#include "payloads/portion.h"

/* The items of a track event. V8's samples come after all of these. */
enum {
    NC_THE_EVENT,
    NC_ITS_LOG_MESSAGE,
    NC_FIRST_EXTRA,
    NC_FIRST_SAMPLE = NC_FIRST_EXTRA + NC_MOST_EXTRAS
};

enum { NC_THREAD_TIME_COUNTER = 1, NC_INSTRUCTION_COUNTER = 2 };

/* A value for a counter's track. */
typedef struct {
    uint32_t descriptor;
    bool is_real;
    uint64_t bits;
    const uint8_t *value_at;
    nc_sum sum; /* Before it is multiplied, with any earlier deltas. */
} nc_reading_of_counter;

typedef struct {
    nc_bytes bytes;
    uint64_t type;
    uint32_t phase; /* Of a legacy event; else 0. */
    bool has_own_uuid, has_annotations, has_flows, has_extras;
    uint64_t uuid; /* Its own or the default; 0 for none. */
    uint64_t name_iid;
    nc_bytes name, log; /* May be NC_ABSENT. */
    unsigned category_count;
    const uint8_t *first_category; /* Where its field starts; `category` is the last. */
    nc_field category, value, thread_time, instructions; /* Number 0 if absent. */
    nc_message legacy;
} nc_track_event;

void nc_decode_track_event(const nc_scope *scope, nc_bytes bytes, nc_track_event *event);

/* Strings of the catalog. A name that is not interned is left to nc_name_slice(). */
uint32_t nc_category_of(nc_parser *parser, const nc_track_event *event);
uint32_t nc_category_by_iid(nc_parser *parser, uint64_t iid);
uint32_t nc_category_by_iids(nc_parser *parser, nc_bytes fields); /* From the first to the last. */

/* The event's own counter, if it is one, and then its extra ones. Returns how many, or -1 if the
 * trace processor would refuse the event. It changes no total. */
int nc_find_counters(nc_parser *parser, const nc_track_event *event,
                     nc_reading_of_counter counters[1 + NC_MOST_EXTRAS]);

NC_INLINE nc_sum nc_add_delta(nc_parser *parser, uint32_t total, const uint8_t *value_at,
                              uint64_t bits, bool is_real) {
    nc_sum *sum = &parser->scopes.totals.at[total].sum;
    nc_delta *delta = &parser->deltas[parser->delta_count++];
    *delta = (nc_delta){.value_at = value_at, .total = total, .is_real = is_real, .before = *sum};
    if (is_real)
        sum->real += nc_as_double(bits);
    else
        sum->whole = nc_add_wrapping(sum->whole, (int64_t)bits);
    return delta->after = *sum;
}

/* These add to the tail of the item at hand. */
void nc_add_arguments(nc_parser *parser, nc_bytes event);
void nc_add_flow_marks(nc_parser *parser, nc_bytes event);
void nc_add_flow_mark(nc_parser *parser, uint64_t id, uint64_t written, nc_flow_role role);

/* Adds the events of a legacy phase, on behalf of the track `owner`, and says what its row is. */
void nc_read_legacy_event(nc_parser *parser, const nc_track_event *event, uint32_t owner);

/* Adds a slice's event with the track event's name, category, arguments and flows. */
nc_event *nc_add_slice_event(nc_parser *parser, const nc_track_event *event, nc_event_type type,
                             uint32_t track);

/* Delivers the samples in a legacy event of phase P. */
void nc_read_v8_profile(nc_parser *parser, const nc_track_event *event);

/* Writes an annotation of that event, with the chosen samples only. */
void nc_write_v8_annotation(nc_portion *portion, const nc_track_event *event,
                            const nc_field *field);

void nc_write_track_event(nc_portion *portion);
