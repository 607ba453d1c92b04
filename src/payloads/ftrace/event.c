/* Reads one event of a bundle from its bytes. Most mean nothing to any one mode, so an item that
 * nobody wants is a time and no more. */
#include <inttypes.h>

#include "payloads/ftrace/reader.h"

int64_t nc_look_up_offset(nc_bundle_reader *self, int64_t raw) {
    nc_timeline *timeline = self->parser->stage->timeline;
    nc_clock_key key = nc_clock_of_entry(self->parser->entry, self->parser->entry->bundle.clock);
    nc_clocks *clocks = nc_clocks_of(timeline, key);
    uint32_t clock = nc_clocks_find(clocks, key);
    int64_t time;
    bool is_placed = nc_clocks_convert(clocks, clock, raw, &time) == NC_CONVERTED && time >= 0;
    int64_t shifted = is_placed ? nc_shift(timeline, time) : -1;
    self->has_unplaced |= shifted < 0;
    if (shifted > 0 && time > 0) {
        self->low = (uint64_t)raw;
        self->width = NC_MIN(nc_steady_for(clocks, clock, raw), (uint64_t)(INT64_MAX - shifted));
        self->offset = (uint64_t)shifted - self->low;
    }
    return shifted < 0 ? NC_NO_TIME : shifted;
}

static void name_item(nc_parser *parser, nc_bytes name) {
    parser->item.source = nc_source_named(parser, "ftrace/", name);
    parser->item.row.name = name;
}

/* An event that Perfetto has no message for says what it is itself, or the trace does. */
static NC_NOINLINE void read_unlisted_event(nc_bundle_reader *self) {
    nc_parser *parser = self->parser;
    nc_kernel_event *event = &self->event;
    const nc_generic_event *generic =
        NC_LOOK_UP(self->ftrace->generic_events, event->field, parser->machine);
    if (!generic) {
        name_item(parser, nc_format(parser, "%" PRIu32, event->field));
        return;
    }
    parser->item.source = generic->source;
    parser->item.row.name = nc_text_of(parser->catalog, generic->name);
    if (self->history)
        nc_read_generic_event(event, generic);
}

static void interpret(nc_bundle_reader *self, const nc_event_class *class) {
    nc_parser *parser = self->parser;
    nc_item *item = &parser->item;
    item->source = class->source;
    item->is_scheduling = class->is_scheduling;
    if (nc_wants(parser, NC_WANTS_ROWS))
        item->row.name =
            nc_after(nc_pool_get(&parser->catalog->sources, class->source), strlen("ftrace/"));
    if (NC_UNLIKELY(self->event.field == FtraceEvent_generic_tag)) {
        nc_bytes name = nc_find_bytes(self->event.contents, NamedThing_name_tag);
        if (name.size > 0)
            name_item(parser, name);
    }
    if (class->wants || class->is_retimed)
        nc_interpret_event(&self->event, class);
}

bool nc_read_kernel_event(nc_bundle_reader *self, const nc_field *field) {
    const uint32_t position = self->position++;
    nc_parser *parser = self->parser;
    nc_ftrace_event scanned;
    nc_scan_ftrace_event(nc_contents(field), &scanned);
    const int64_t time = nc_time_of(self, scanned.timestamp);
    const uint32_t number = scanned.event_field;
    const nc_event_class *class = number < NC_KNOWN_EVENTS ? nc_class_of(self, number) : NULL;
    const bool is_sound =
        scanned.stamp_width != 0 && (!self->looks_for_damage || nc_parses(scanned.contents));
    self->may_be_damaged |= !is_sound;
    if (NC_UNLIKELY(time == NC_NO_TIME))
        return false;
    bool has_row = self->history && (class ? number != 0 : number >= NC_FIRST_GENERIC_EVENT);
    if (number == FtraceEvent_sched_switch_tag && has_row) {
        has_row = time >= self->event.kernel->all_cpus_started;
        if (has_row && !self->history->has_switch && time >= self->tracing_started)
            *self->history = (nc_cpu_history){true, true, time};
    }
    const bool counts = nc_add_to_span(self, time, has_row);
    if (class && !class->is_retimed && !parser->take && !parser->wants)
        return false;

    nc_item *item = nc_open_kernel_item(self, nc_item_index(NC_EVENT_LIST, position), time,
                                        scanned.timestamp, counts);
    item->size = (uint32_t)(field->end - field->start);
    item->row.ids.tid = scanned.tid;
    self->event.field = number;
    self->event.tid = scanned.tid;
    self->event.contents = scanned.contents;
    self->ftrace->depends_on = parser->mention_count = 0;
    if (NC_LIKELY(class))
        interpret(self, class);
    else
        read_unlisted_event(self);
    if (NC_UNLIKELY(!self->history))
        item->event_count = 0;
    nc_deliver(parser);
    return is_sound && counts && !(class && class->is_retimed);
}
