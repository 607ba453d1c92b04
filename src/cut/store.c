/* Copies a carried event so that it stands alone, and makes the event that would end its slice. */
#include "base/text.h"
#include "cut/writer.h"

enum { DEEPEST_MESSAGE = 16 };

static void refer_to(nc_writer *writer, uint32_t sequence, uint64_t iid) {
    nc_dictionary *dictionary = &writer->dictionary;
    for (uint32_t kind = 0; kind < dictionary->kind_count; kind++) {
        const nc_interned *interned =
            nc_find_interned(dictionary, sequence, dictionary->kinds[kind], iid);
        if (!interned)
            continue;
        uint32_t index = (uint32_t)(interned - dictionary->interned.at);
        uint64_t *referrer = NC_SLOT(writer->stage->tables, writer->referred_by, index);
        if (*referrer != writer->copies)
            *NC_PUSH(writer->stage->tables, writer->referred) =
                (nc_keyed){dictionary->kinds[kind], index};
        *referrer = writer->copies;
    }
}

/* Extensions may refer to interned data from any field, so every number is taken for an iid.
 * NOLINTNEXTLINE(misc-no-recursion): no deeper than DEEPEST_MESSAGE. */
static void find_references(nc_writer *writer, uint32_t sequence, nc_bytes message, unsigned depth,
                            bool is_interned) {
    NC_EACH_FIELD (field, message) {
        if (field.type == NC_VARINT && !(is_interned && field.number == Interned_iid_tag))
            refer_to(writer, sequence, field.value);
        else if (field.type == NC_DELIMITED && depth < DEEPEST_MESSAGE)
            find_references(writer, sequence, nc_contents(&field), depth + 1, false);
    }
}

static void put_envelope(nc_writer *writer, const nc_packet *packet) {
    NC_EACH_FIELD (field, packet->body)
        if (field.number == TracePacket_trusted_uid_tag ||
            field.number == TracePacket_trusted_pid_tag ||
            field.number == TracePacket_machine_id_tag)
            nc_put(&writer->edit, nc_whole(&field));
    nc_put_number(&writer->edit, TracePacket_sequence_id_tag, writer->plan.spare_sequence);
}

/* Wraps the event that is in the edit buffer, and keeps the packet. */
static nc_bytes keep_event(nc_writer *writer, const nc_entry *entry, nc_nest event,
                           unsigned flags) {
    nc_buffer *edit = &writer->edit;
    writer->copies++;
    writer->referred.count = 0;
    find_references(writer, entry->sequence, nc_between(event.length + event.width, edit->at), 0,
                    false);
    nc_close(edit, event);
    nc_nest interned = nc_open(edit, TracePacket_interned_data_tag, 0);
    for (uint32_t i = 0; i < writer->referred.count; i++) {
        nc_keyed referred = writer->referred.at[i];
        nc_bytes message = nc_blob_bytes(&writer->dictionary.interned.at[referred.index].message);
        nc_put_bytes(edit, (uint32_t)referred.key, message);
        find_references(writer, entry->sequence, message, DEEPEST_MESSAGE, true);
    }
    nc_close(edit, interned);
    nc_put_bytes(edit, TracePacket_defaults_tag,
                 nc_blob_bytes(&writer->dictionary.scopes.at[entry->sequence].defaults));
    nc_put_number(edit, TracePacket_sequence_flags_tag, flags);
    put_envelope(writer, &entry->frame.packet);
    return nc_keep_edit(writer);
}

static void put_legacy_end(nc_buffer *out, nc_bytes legacy) {
    nc_nest nest = nc_open(out, TrackEvent_legacy_event_tag, 0);
    NC_EACH_FIELD (field, legacy) {
        if (field.number == LegacyEvent_phase_tag)
            nc_put_number(out, field.number,
                          field.value == 'B'   ? 'E'
                          : field.value == 'b' ? 'e'
                                               : 'F');
        else if (field.number != LegacyEvent_bind_id_tag &&
                 field.number != LegacyEvent_flow_direction_tag)
            nc_put(out, nc_whole(&field));
    }
    nc_close(out, nest);
}

static void put_end(nc_buffer *out, nc_bytes begin, const nc_track_event *event) {
    bool is_legacy = event->phase != 0;
    NC_EACH_FIELD (field, begin) {
        bool names_it = field.number == TrackEvent_name_iid_tag ||
                        field.number == TrackEvent_name_tag ||
                        field.number == TrackEvent_category_iids_tag ||
                        field.number == TrackEvent_categories_tag;
        if (field.number == TrackEvent_track_uuid_tag || (is_legacy && names_it))
            nc_put(out, nc_whole(&field));
    }
    if (is_legacy)
        put_legacy_end(out, event->legacy);
    else
        nc_put_number(out, TrackEvent_type_tag, NC_SLICE_END);
}

void nc_store_track_event(nc_writer *writer, const nc_entry *entry, const nc_track_event *event,
                          nc_stored *stored) {
    nc_buffer *edit = nc_buffer_emptied(&writer->edit);
    const nc_scope *scope = &writer->dictionary.scopes.at[entry->sequence];
    nc_bytes bytes = entry->frame.packet.payload;

    /* On a sequence that has just been cleared, a delta is the whole total. */
    nc_track_event whole = *event;
    bool needs_thread = !event->uuid || event->legacy.size > 0;
    for (nc_delta *delta = whole.deltas; delta < whole.deltas + whole.delta_count; delta++) {
        const nc_total *total = &writer->dictionary.totals.at[delta->total];
        delta->bits = delta->is_real ? nc_double_bits(total->real + (double)total->whole)
                                     : (uint64_t)total->whole;
        needs_thread = true;
    }
    unsigned flags = NC_FLAG_CLEARED | NC_FLAG_NEEDS_STATE;
    if (needs_thread && scope->has_thread) {
        nc_nest thread = nc_open(edit, TracePacket_thread_descriptor_tag, 0);
        nc_put_number(edit, ThreadDescriptor_pid_tag, (uint64_t)scope->thread.pid);
        nc_put_number(edit, ThreadDescriptor_tid_tag, (uint64_t)scope->thread.tid);
        nc_close(edit, thread);
        nc_put_number(edit, TracePacket_sequence_flags_tag, NC_FLAG_CLEARED);
        put_envelope(writer, &entry->frame.packet);
        stored->thread = nc_keep_edit(writer);
        flags = NC_FLAG_NEEDS_STATE;
    }
    nc_nest nest = nc_open(edit, TracePacket_track_event_tag, bytes.size);
    nc_put_event_fields(edit, bytes, &whole);
    if (stored->duration_us) {
        /* The last of a repeated field is the one that counts. */
        nc_nest legacy = nc_open(edit, TrackEvent_legacy_event_tag, 0);
        nc_put(edit, event->legacy);
        nc_put_number(edit, LegacyEvent_duration_us_tag, (uint64_t)stored->duration_us);
        nc_close(edit, legacy);
    }
    stored->opener = stored->as_it_is = keep_event(writer, entry, nest, flags);
    if (event->type != NC_SLICE_BEGIN)
        return;
    nest = nc_open(edit, TracePacket_track_event_tag, 0);
    put_end(edit, bytes, event);
    stored->closer = keep_event(writer, entry, nest, flags);
}

static nc_bytes keep_print(nc_writer *writer, const char *phase, int64_t pid, nc_bytes rest) {
    nc_buffer *edit = &writer->edit;
    nc_nest print = nc_open(edit, FtraceEvent_print_tag, 0);
    nc_nest text = nc_open(edit, FtracePrint_text_tag, 0);
    nc_put_string(edit, phase);
    nc_put_byte(edit, '|');
    nc_put_integer(edit, pid);
    nc_put(edit, rest.size ? NC_LITERAL("|") : NC_NO_BYTES);
    nc_put(edit, rest);
    nc_put_byte(edit, '\n');
    nc_close(edit, text);
    nc_close(edit, print);
    return nc_keep_edit(writer);
}

/* The trace processor skips a CPU's first compact switch, but not a full one. */
static void put_full_switch(nc_buffer *out, const nc_items *items, const nc_item *item) {
    nc_nest nest = nc_open(out, FtraceEvent_sched_switch_tag, 0);
    nc_put_bytes(out, SchedSwitch_prev_comm_tag, NC_LITERAL("swapper"));
    nc_put_number(out, SchedSwitch_prev_pid_tag, 0);
    nc_put_number(out, SchedSwitch_prev_state_tag, 0);
    nc_put_bytes(out, SchedSwitch_next_comm_tag, nc_comm_of(items, item));
    nc_put_number(out, SchedSwitch_next_pid_tag, item->columns[NC_COLUMN_PID]);
    nc_put_number(out, SchedSwitch_next_prio_tag, item->columns[NC_COLUMN_PRIORITY]);
    nc_close(out, nest);
}

void nc_store_ftrace(nc_writer *writer, const nc_entry *entry, const nc_item *item,
                     nc_stored *stored) {
    const nc_packet *packet = &entry->frame.packet;
    bool is_compact = item->kind != NC_FTRACE_ITEM;
    stored->is_ftrace = true;
    stored->cpu = entry->bundle.cpu;
    stored->tid = is_compact ? 0 : item->tid;
    /* Other clocks stand still during a suspend, and so have no reading for a bound inside one. */
    bool has_boot = nc_has_path(writer->stage->timeline, nc_clock_of_entry(entry, NC_BOOTTIME));
    stored->clock = has_boot ? NC_BOOTTIME : entry->bundle.clock;
    stored->ftrace_clock = has_boot ? 0 : entry->bundle.ftrace_clock;
    nc_put_parts(&writer->edit, packet, 0);
    stored->envelope = nc_keep_edit(writer);
    if (is_compact)
        put_full_switch(&writer->edit, &writer->items, item);
    else if (item->event_field)
        nc_put_bytes(&writer->edit, item->event_field, item->contents);
    stored->opener = stored->as_it_is = nc_keep_edit(writer);
    if (is_compact || (item->event_field >= FtraceEvent_dma_fence_init_tag &&
                       item->event_field <= FtraceEvent_dma_fence_signaled_tag))
        return;

    nc_atrace line = nc_parse_atrace(
        item->event_field == FtraceEvent_print_tag ? nc_print_text(item) : NC_NO_BYTES);
    bool is_async = line.phase == 'S' || line.phase == 'G';
    stored->closer = keep_print(writer,
                                !is_async           ? "E"
                                : line.phase == 'S' ? "F"
                                                    : "H",
                                NC_MAX(line.pid, 0), is_async ? line.rest : NC_NO_BYTES);
    stored->is_reply = item->event_field == FtraceEvent_binder_transaction_tag &&
                       nc_find_number(item->contents, BinderTransaction_reply_tag);
    /* A receipt opens a slice only after its call, which is not in the piece. */
    if (item->event_field == FtraceEvent_binder_transaction_received_tag)
        stored->opener = keep_print(writer, "B", 0, NC_LITERAL("binder reply"));
}
