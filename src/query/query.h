/* What every mode but the plain filter stands on: the events of the input, the window, and the
 * selection.
 *
 * A job makes one reading or two. The first is a survey, if anything must be known before a mode
 * can write: the trace's span, the slices that a selection leaves out, or what a cut must carry. */
#pragma once

#include "query/selection.h"
#include "query/window.h"

typedef struct {
    nc_stage *stage;
    nc_catalog *catalog;
    nc_window window;        /* Set before the last reading begins. */
    nc_selection *selection; /* NULL if the options select everything. */

    /* What the survey records in `surveyed`, on top of what the options need. A mode that sets this
     * when it is made always gets a survey. */
    unsigned survey_wants;
    nc_recording surveyed;
    const nc_tasks *surveyed_tasks; /* From a rehearsal of those; NULL if none were recorded. */
    nc_span surveyed_span;

    nc_parser parser;    /* Of the reading in progress. */
    nc_item_taker *take; /* The mode's, which a selection stands in front of. */
    void *context;
} nc_query;

nc_query *nc_query_new(nc_stage *stage);

/* NULL if no survey is needed. Ask once the mode has been made. */
nc_consumer *nc_survey_new(nc_query *query);

/* Starts the parser for a mode's own reading. `take`, which may be NULL, sees only the items that
 * the selection keeps, and only their counters and scheduling reach `events`, which may be NULL
 * too. Every slice's events do, so that each pairs as it does in the whole trace: ask
 * nc_selects_slice() of what they make. None of this knows of the window. */
void nc_query_begin(nc_query *query, unsigned wants, nc_recording *events, nc_item_taker *take,
                    void *context);

/* Parses a packet, and returns the span of its items' times. It costs less than a `take`. */
nc_span nc_parse_for_span(nc_query *query, const nc_entry *entry);

/* For any play, once the survey has ended. Both are true with no selection. */
bool nc_selects_slice(const nc_query *query, const nc_model *model, const nc_slice *slice);
bool nc_selects_track(const nc_query *query, const nc_model *model, uint32_t track,
                      uint32_t source);

/* Whether the selection keeps anything of this source. */
bool nc_selects_source(const nc_query *query, uint32_t source);
