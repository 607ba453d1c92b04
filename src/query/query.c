#include "query/query.h"

nc_query *nc_query_new(nc_stage *stage) {
    nc_query *query = NC_NEW(stage->buffers, nc_query);
    query->stage = stage;
    query->catalog = nc_catalog_new(stage->lasting);
    query->selection = nc_selection_new(stage, query->catalog);
    query->surveyed_span = NC_EMPTY_SPAN;
    if (!nc_window_needs_survey(stage->options))
        nc_set_window(stage, &query->window, NC_EMPTY_SPAN);
    return query;
}

static bool take_if_selected(void *context, const nc_item *item) {
    nc_query *query = context;
    if (nc_keeps_item(query->selection, nc_serial_of(&query->parser, item), item))
        return !query->take || query->take(query->context, item);
    return nc_shapes_slices(item);
}

void nc_query_begin(nc_query *query, unsigned wants, nc_recording *events, nc_item_taker *take,
                    void *context) {
    nc_parser *parser = &query->parser;
    bool selects = query->selection != NULL;
    nc_parser_begin(parser, query->stage, query->catalog,
                    selects ? wants | NC_WANTS_ROWS | NC_WANTS_IDENTITY : wants);
    query->take = take;
    query->context = context;
    parser->events = events;
    parser->take = selects ? take_if_selected : take;
    parser->context = selects ? query : context;
}

nc_span nc_parse_for_span(nc_query *query, const nc_entry *entry) {
    nc_parser *parser = &query->parser;
    nc_span events = parser->events_span, others = parser->others_span;
    parser->events_span = parser->others_span = NC_EMPTY_SPAN;
    nc_parse_entry(parser, entry);
    nc_span own = nc_parsed_span(parser);
    nc_span_merge(&parser->events_span, events);
    nc_span_merge(&parser->others_span, others);
    return own;
}

bool nc_selects_slice(const nc_query *query, const nc_model *model, const nc_slice *slice) {
    return !query->selection || nc_keeps_slice(query->selection, model, slice);
}

bool nc_selects_track(const nc_query *query, const nc_model *model, uint32_t track,
                      uint32_t source) {
    return !query->selection || nc_keeps_track(query->selection, model, track, source);
}

bool nc_selects_source(const nc_query *query, uint32_t source) {
    return !query->selection || nc_keeps_source(query->selection, source);
}
