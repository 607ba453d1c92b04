/* Writes what is in progress at a bound: copies of earlier events, and ends for open slices. */
#include "base/sort.h"
#include "cut/writer.h"

enum { GUESSES = 8 };

static void look_to_next(nc_writer *writer) {
    bool has_more = writer->carries_met < writer->carries.count;
    writer->next_carried =
        has_more ? (uint64_t)writer->carries.at[writer->carries_met].key : UINT64_MAX;
}

void nc_carries_begin(nc_writer *writer) {
    nc_cut_plan *plan = &writer->plan;
    for (uint32_t i = 0; i < plan->carries.count; i++)
        *NC_PUSH(writer->stage->tables, writer->carries) =
            (nc_keyed){(int64_t)plan->carries.at[i].serial, i};
    NC_SORT(writer->stage->tables, writer->carries);
    NC_EACH (group, plan->groups)
        group->missing = group->count;
    look_to_next(writer);
}

bool nc_is_moved(const nc_writer *writer, uint64_t serial) {
    uint32_t at = writer->carries_met;
    for (uint32_t end = writer->carries.count; at < end;) {
        uint32_t middle = at + (end - at) / 2;
        if ((uint64_t)writer->carries.at[middle].key < serial)
            at = middle + 1;
        else
            end = middle;
    }
    for (; at < writer->carries.count && (uint64_t)writer->carries.at[at].key == serial; at++)
        if (writer->plan.carries.at[writer->carries.at[at].index].role & NC_CARRY_MOVED)
            return true;
    return false;
}

/* The reading of the bundle's clock at this time. Each guess is corrected by its own error, which
 * is exact once it uses the right snapshots. A snapshot can jump over the time: the guesses then
 * fall on each side in turn, and the one outside the piece is taken. */
static int64_t bundle_time(nc_writer *writer, const nc_stored *stored, int64_t time, bool is_end) {
    nc_timeline *timeline = writer->stage->timeline;
    nc_clock_key clock =
        nc_clock_on(stored->machine, timeline->sequences.at[stored->sequence].id, stored->clock);
    time = nc_subtract_saturating(time, timeline->options->shift_ns);
    int64_t raw = time, got;
    for (int attempt = 0; attempt < GUESSES; attempt++) {
        if (nc_convert(timeline, clock, raw, &got) != NC_CONVERTED || got == time ||
            (attempt >= GUESSES - 2 && (got > time) == is_end))
            break;
        raw = nc_add_saturating(raw, nc_subtract_saturating(time, got));
    }
    return raw;
}

static void write_stored(nc_writer *writer, const nc_stored *stored, nc_bytes fields,
                         unsigned piece, const int64_t *time) {
    nc_entry model = {.sequence = stored->sequence, .machine = stored->machine};
    if (!stored->is_ftrace) {
        if (stored->thread.size > 0)
            nc_write_edited(writer, &model, stored->thread, NULL, piece);
        nc_write_edited(writer, &model, fields, time, piece);
        return;
    }
    nc_buffer *edit = nc_buffer_emptied(&writer->edit);
    nc_nest bundle = nc_open(edit, TracePacket_ftrace_events_tag, 0);
    nc_put_number(edit, FtraceBundle_cpu_tag, stored->cpu);
    if (stored->ftrace_clock)
        nc_put_number(edit, FtraceBundle_ftrace_clock_tag, stored->ftrace_clock);
    nc_nest event = nc_open(edit, FtraceBundle_event_tag, 0);
    bool is_end = *time > writer->plan.window.bounds[piece];
    nc_put_number(edit, FtraceEvent_timestamp_tag,
                  (uint64_t)bundle_time(writer, stored, *time, is_end));
    nc_put_number(edit, FtraceEvent_pid_tag, stored->tid);
    nc_put(edit, fields);
    nc_close(edit, event);
    nc_close(edit, bundle);
    nc_put(edit, stored->envelope);
    nc_write_edited(writer, &model, nc_buffer_bytes(edit), NULL, piece);
}

static void write_group(nc_writer *writer, const nc_carry_group *group) {
    const nc_carry *first = &writer->plan.carries.at[group->first], *end = first + group->count;
    for (const nc_carry *carry = first; carry < end && carry->role != NC_CARRY_CLOSES; carry++) {
        nc_stored stored = writer->stored.at[carry->stored];
        /* Events of one time keep their order only on one CPU. */
        stored.cpu = writer->stored.at[end[-1].stored].cpu;
        /* Sending a reply ends the sender's slice, which has ended already: let nobody send it. */
        if (carry->role == NC_CARRY_IN_FLIGHT && stored.is_reply)
            stored.tid = 0;
        write_stored(writer, &stored,
                     carry->role & NC_CARRY_OPENS ? stored.opener : stored.as_it_is, carry->bound,
                     &writer->plan.window.bounds[carry->bound]);
    }
}

void nc_write_closers(nc_writer *writer) {
    for (uint32_t i = writer->plan.carries.count; i-- > 0;) {
        const nc_carry *carry = &writer->plan.carries.at[i];
        if (carry->role & NC_CARRY_CLOSES && writer->plan.groups.at[carry->group].missing == 0 &&
            writer->stored.at[carry->stored].closer.size > 0)
            write_stored(writer, &writer->stored.at[carry->stored],
                         writer->stored.at[carry->stored].closer, carry->bound - 1U,
                         &writer->plan.window.bounds[carry->bound]);
    }
}

/* Without a time of its own, a rail's sample takes the packet's. */
static void store_rail(nc_writer *writer, const nc_entry *entry, const nc_item *item) {
    const nc_packet *packet = &entry->frame.packet;
    nc_buffer *edit = &writer->edit;
    nc_put_parts(edit, packet, 0);
    nc_nest rails = nc_open(edit, TracePacket_power_rails_tag, 0);
    NC_EACH_FIELD (field, packet->payload)
        if (nc_is_number(&field))
            nc_put(edit, nc_whole(&field));
    nc_put(edit,
           nc_blob_bytes(
               &NC_ENTRY(writer->stage->tables, writer->rails, entry->sequence, 0)->descriptors));
    nc_nest sample = nc_open(edit, PowerRails_samples_tag, 0);
    NC_EACH_FIELD (field, item->contents)
        if (field.number != RailSample_timestamp_ms_tag)
            nc_put(edit, nc_whole(&field));
    nc_close(edit, sample);
    nc_close(edit, rails);
}

static void store(nc_writer *writer, const nc_entry *entry, const nc_track_event *event,
                  nc_stored *stored) {
    const nc_item *item = writer->next_carried > writer->serial
                              ? &writer->items.all.at[writer->next_carried - writer->serial - 1]
                              : NULL;
    *stored =
        (nc_stored){.sequence = entry->sequence, .machine = entry->machine, .closer = NC_NO_BYTES};
    nc_buffer_emptied(&writer->edit);
    if (event) {
        nc_store_track_event(writer, entry, event, stored);
    } else if (item && !writer->items.layout) {
        nc_store_ftrace(writer, entry, item, stored);
    } else {
        if (item && item->kind == NC_NESTED_ITEM)
            store_rail(writer, entry, item);
        else
            nc_put_parts(&writer->edit, &entry->frame.packet, NC_EVENT_PAYLOAD);
        stored->opener = stored->as_it_is = nc_keep_edit(writer);
    }
}

void nc_carry_from(nc_writer *writer, const nc_entry *entry, const nc_track_event *event) {
    while (writer->next_carried <= writer->serial + writer->items.all.count) {
        uint64_t serial = writer->next_carried;
        uint32_t index = writer->stored.count;
        store(writer, entry, event, NC_PUSH(writer->stage->tables, writer->stored));
        /* A packet that holds several counters is carried for each, but written once. */
        nc_piece_set written = {{0}};
        for (; writer->next_carried == serial; writer->carries_met++, look_to_next(writer)) {
            nc_carry *carry =
                &writer->plan.carries.at[writer->carries.at[writer->carries_met].index];
            nc_carry_group *group = &writer->plan.groups.at[carry->group];
            carry->stored = index;
            if (--group->missing > 0 || carry->role == NC_CARRY_CLOSES ||
                nc_piece_set_has(&written, carry->bound))
                continue;
            nc_piece_set_add(&written, carry->bound);
            write_group(writer, group);
        }
    }
}

void nc_write_complete_event(nc_writer *writer, const nc_entry *entry,
                             const nc_track_event *event) {
    const nc_window *window = &writer->plan.window;
    int64_t duration, end;
    if (!nc_multiply((int64_t)nc_find_number(event->legacy, LegacyEvent_duration_us_tag),
                     NC_MICROSECOND, &duration) ||
        !nc_add(entry->time, duration, &end))
        return;
    for (int piece = nc_piece_at(window, entry->time) + 1;
         nc_is_piece(window, piece) && window->bounds[piece] < end; piece++) {
        nc_stored stored = {.sequence = entry->sequence,
                            .machine = entry->machine,
                            .duration_us =
                                nc_divide_rounding(end - window->bounds[piece], NC_MICROSECOND)};
        nc_store_track_event(writer, entry, event, &stored);
        write_stored(writer, &stored, stored.opener, (unsigned)piece, &window->bounds[piece]);
    }
}
