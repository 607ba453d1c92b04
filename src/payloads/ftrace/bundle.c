/* Takes a bundle apart into items. Most of an Android trace comes through here. */
#include "payloads/ftrace/reader.h"

/* A ring buffer keeps more of a quiet CPU, so events mean nothing until every CPU has begun. */
static void read_first_bundle(nc_bundle_reader *self) {
    nc_parser *parser = self->parser;
    int64_t data_start = parser->entry->bundle.data_start;
    self->history->has_bundle = true;
    parser->is_needed_everywhere = true;
    int64_t time = data_start ? nc_time_of(self, (uint64_t)data_start) : 0;
    self->event.kernel->all_cpus_started = NC_MAX(self->event.kernel->all_cpus_started, time);
    nc_publish_start(parser);
}

/* Reads the events, and returns the compact lists. */
static nc_bytes read_fields(nc_bundle_reader *self, nc_bytes payload) {
    const bool may_repeat = self->history && (self->parser->take || self->parser->wants);
    nc_bytes compact = NC_NO_BYTES;
    NC_EACH_FIELD (field, payload) {
        if (nc_is_message(&field, FtraceBundle_compact_sched_tag)) {
            self->may_be_damaged |= compact.size > 0;
            compact = nc_contents(&field);
        } else if (nc_is_message(&field, FtraceBundle_event_tag) && may_repeat) {
            field.end = nc_read_kernel_events(self, field.start, nc_end(payload));
        } else if (nc_is_message(&field, FtraceBundle_event_tag)) {
            nc_read_kernel_event(self, &field);
        }
    }
    return compact;
}

static void leave_span(const nc_bundle_reader *self) {
    const nc_parser *parser = self->parser;
    nc_bundle_span left = {parser->ordinal, self->span};
    nc_span_merge(&left.span, self->aside);
    if (!self->may_be_damaged && !self->has_unplaced && self->looks_for_damage)
        memcpy(nc_tape_add(parser->catalog->bundle_spans, sizeof left), &left, sizeof left);
}

/* True if the survey found that none of the bundle's items will be taken. */
static bool passes_over(nc_parser *parser) {
    nc_tape *spans = parser->catalog->bundle_spans;
    const nc_bundle_span *next;
    while ((next = nc_tape_peek(spans)) && next->ordinal < parser->ordinal)
        spans->at += sizeof *next;
    if (!next || next->ordinal != parser->ordinal ||
        (next->span.first <= parser->taken.last && next->span.last >= parser->taken.first))
        return false;
    parser->latest = NC_MAX(parser->latest, next->span.last);
    return true;
}

void nc_read_bundle(nc_parser *parser, nc_bytes payload) {
    const nc_bundle *bundle = &parser->entry->bundle;
    nc_bundle_reader self;
    self.event.parser = self.parser = parser;
    self.event.ftrace = self.ftrace = nc_ftrace_of(parser);
    self.event.kernel = nc_kernel_of(parser);
    self.event.cpu = bundle->cpu;
    self.history = bundle->has_cpu && bundle->cpu < NC_MOST_CPUS
                       ? NC_SLOT(parser->arena, self.event.kernel->cpus, bundle->cpu)
                       : NULL;
    self.tracing_started = self.event.kernel->tracing_started;
    self.span = self.aside = NC_EMPTY_SPAN;
    self.low = self.width = self.offset = self.position = 0;
    self.looks_for_damage = parser->take || parser->wants;
    self.may_be_damaged = bundle->is_malformed;
    self.has_unplaced = false;
    if (parser->events && parser->events->has_cast)
        nc_forget_cast(parser->events);

    parser->is_needed_everywhere = bundle->has_descriptors || parser->entry->added_pair;
    if (self.history && !self.history->has_bundle)
        read_first_bundle(&self);
    if (bundle->has_descriptors)
        NC_EACH_FIELD (field, payload)
            if (nc_is_message(&field, FtraceBundle_generic_event_descriptors_tag))
                nc_read_event_descriptor(parser, nc_contents(&field));
    const bool writes = nc_wants(parser, NC_WANTS_TO_WRITE);
    if (writes && !parser->is_needed_everywhere && passes_over(parser))
        return;

    self.steady_from = NC_MAX(self.tracing_started, self.event.kernel->all_cpus_started);

    nc_bytes compact = read_fields(&self, payload);
    if (compact.size > 0)
        nc_read_compact(&self, compact);
    if (NC_UNLIKELY(self.looks_for_damage && self.may_be_damaged && !bundle->is_malformed))
        nc_inspect_bundle(parser->stage->timeline, parser->entry);

    if (parser->catalog->bundle_spans && !writes)
        leave_span(&self);
    if (parser->events)
        nc_report_ftrace_time(parser->events, NC_MAX(self.span.last, self.aside.last));
    nc_span_merge(&parser->events_span, self.span);
    parser->latest = NC_MAX(parser->latest, NC_MAX(self.span.last, self.aside.last));
    self.ftrace->earliest = NC_MIN(self.ftrace->earliest, self.span.first);
}
