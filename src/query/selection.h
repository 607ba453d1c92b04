/* Which items the options' rules and least duration keep.
 *
 * Only the model knows which end belongs to which begin, and whose a track is. So the survey's play
 * leaves a verdict for each item that is part of a slice or of a counter, sorted by serial, and the
 * last reading meets them in step. Any other item is judged by what it says itself. */
#pragma once

#include "model/model.h"
#include "payloads/parser.h"

typedef struct nc_selection nc_selection;

/* NULL if the options select everything. */
nc_selection *nc_selection_new(nc_stage *stage, nc_catalog *catalog);

/* The survey's steps, in order: each item, the rehearsal's result, the play, and its end. That
 * fails the job if a rule has matched nothing. nc_survey_slice() is true if the slice stays. */
void nc_survey_item(nc_selection *selection, const nc_item *item);
void nc_survey_tasks(nc_selection *selection, const nc_tasks *final);
void nc_survey_event(nc_selection *selection, const nc_model *model, const nc_event *event,
                     uint32_t track);
bool nc_survey_slice(nc_selection *selection, const nc_model *model, const nc_slice *slice);
void nc_conclude_selection(nc_selection *selection);

bool nc_keeps_slice(nc_selection *selection, const nc_model *model, const nc_slice *slice);
bool nc_keeps_track(nc_selection *selection, const nc_model *model, uint32_t track,
                    uint32_t source);
bool nc_keeps_source(nc_selection *selection, uint32_t source);

/* By a rule that names it, and not only for want of one that keeps it. */
bool nc_drops_source(nc_selection *selection, uint32_t source);

/* Whether its events also serve slices that go, so that a trace must say it in other words. */
bool nc_is_of_broken_chain(const nc_selection *selection, const nc_model *model,
                           const nc_slice *slice);

/* Ask in the order of the packets. Those of one packet may come in any order. */
bool nc_keeps_item(nc_selection *selection, uint64_t serial, const nc_item *item);

/* Whether it goes for a slice's sake, and so cannot be had for anything else. Ask likewise. */
bool nc_bars_item(nc_selection *selection, uint64_t serial);

/* Whether any of its events can begin or end a slice, or change what a later one does. */
bool nc_shapes_slices(const nc_item *item);
