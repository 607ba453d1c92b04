/* What the files that take one bundle apart share. */
#pragma once

#include "payloads/ftrace/ftrace.h"

typedef struct {
    nc_parser *parser;
    nc_ftrace *ftrace;
    nc_cpu_history *history; /* NULL if the trace processor refuses the bundle. */
    int64_t tracing_started;
    int64_t steady_from; /* From this time on, the start of tracing no longer matters. */
    nc_span span;        /* Of the events that count. */
    nc_span aside;       /* Of the others. */
    bool looks_for_damage, may_be_damaged, has_unplaced;

    /* Readings from `low` on, for `width`, are all placed by adding `offset`. */
    uint64_t low, width, offset;
    uint64_t steady_raw; /* The lowest of those whose time is steady. */
    uint32_t position;   /* Of the next event in the list. */
    nc_kernel_event event;
} nc_bundle_reader;

int64_t nc_look_up_offset(nc_bundle_reader *self, int64_t raw);

/* Or NC_NO_TIME. */
NC_INLINE int64_t nc_time_of(nc_bundle_reader *self, uint64_t raw) {
    return NC_LIKELY(raw - self->low < self->width) ? (int64_t)(raw + self->offset)
                                                    : nc_look_up_offset(self, (int64_t)raw);
}

/* `has_row` is whether the trace processor has one for it, unless it is too early. */
NC_INLINE bool nc_add_to_span(nc_bundle_reader *self, int64_t time, bool has_row) {
    bool counts = has_row && time >= self->tracing_started;
    nc_span_add(NC_LIKELY(counts) ? &self->span : &self->aside, time);
    if (NC_UNLIKELY(!counts))
        nc_span_add(has_row ? &self->event.kernel->old_events : &self->parser->others_span, time);
    return counts;
}

NC_INLINE nc_item *nc_open_kernel_item(nc_bundle_reader *self, uint32_t index, int64_t time,
                                       uint64_t raw, bool counts) {
    nc_item *item = nc_open_item(self->parser, index, time, NC_ROW_FTRACE);
    item->role = counts ? NC_ITEM_IS_EVENT : NC_ITEM_IS_ASIDE;
    item->site = &nc_ftrace_sites[NC_EVENT_TIME_SITE];
    item->raw = (int64_t)raw;
    item->row.cpu = self->event.cpu;
    return item;
}

NC_INLINE const nc_event_class *nc_class_of(nc_bundle_reader *self, uint32_t field) {
    nc_event_class *class = &self->ftrace->classes[field];
    if (NC_UNLIKELY(!class->source))
        nc_classify_event(self->parser, field, class);
    return class;
}

/* Reads an event from its bytes, in event.c. True if the parser's item then says all that the same
 * bytes would mean at any other time, as far as `ftrace->depends_on` allows. */
bool nc_read_kernel_event(nc_bundle_reader *self, const nc_field *field);

/* Reads the events from `at` on, in repeats.c. Returns what follows them. */
const uint8_t *nc_read_kernel_events(nc_bundle_reader *self, const uint8_t *at, const uint8_t *end);

/* In compact.c. */
void nc_read_compact(nc_bundle_reader *self, nc_bytes compact);
