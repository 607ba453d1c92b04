/* Cuts a payload with many times event by event. */
#include "base/sort.h"
#include "cut/writer.h"

/* The items of one piece. */
typedef struct {
    const nc_items *items;
    const nc_keyed *first, *end;
} share;

static bool is_item_field(const nc_item_layout *layout, uint32_t field) {
    if (!layout)
        return field == FtraceBundle_event_tag || field == FtraceBundle_compact_sched_tag;
    return field == layout->item_field || (layout->is_listed && field == layout->time_field);
}

static void put_compact_list(nc_buffer *out, share chosen, nc_item_kind kind) {
    const uint8_t *fields = nc_compact_fields[kind == NC_WAKING_ITEM];
    for (size_t column = 0; column <= NC_COLUMNS && fields[column]; column++) {
        uint8_t *start = out->at;
        nc_nest list = nc_open(out, fields[column], 0);
        int64_t previous = 0;
        for (const nc_keyed *at = chosen.first; at < chosen.end; at++) {
            const nc_item *item = &chosen.items->all.at[at->index];
            if (item->kind != kind || (column == 1 + NC_COLUMN_FLAGS && !item->has_flags))
                continue;
            nc_put_varint(out, column ? item->columns[column - 1]
                                      : (uint64_t)nc_subtract_wrapping(item->raw, previous));
            previous = item->raw;
        }
        if (out->at == list.length + list.width)
            out->at = start;
        else
            nc_close(out, list);
    }
}

static void put_ftrace(nc_buffer *out, share chosen) {
    for (; chosen.first < chosen.end &&
           chosen.items->all.at[chosen.first->index].kind == NC_FTRACE_ITEM;
         chosen.first++)
        nc_put(out, chosen.items->all.at[chosen.first->index].whole);
    if (chosen.first == chosen.end)
        return;
    nc_nest compact = nc_open(out, FtraceBundle_compact_sched_tag, NC_KIB);
    NC_EACH (comm, chosen.items->comms)
        nc_put_bytes(out, CompactSched_intern_table_tag, *comm);
    put_compact_list(out, chosen, NC_SWITCH_ITEM);
    put_compact_list(out, chosen, NC_WAKING_ITEM);
    nc_close(out, compact);
}

static void put_others(nc_buffer *out, share chosen) {
    const nc_item_layout *layout = chosen.items->layout;
    bool are_samples = layout->payload_field == TracePacket_streaming_profile_packet_tag;
    bool has_deltas = are_samples || layout->payload_field == TracePacket_pixel_modem_events_tag;
    int64_t previous = 0;
    for (const nc_keyed *at = chosen.first; at < chosen.end; at++) {
        const nc_item *item = &chosen.items->all.at[at->index];
        if (are_samples)
            nc_put_number(out, layout->item_field, item->columns[0]);
        else
            nc_put(out, item->whole);
        if (layout->is_listed)
            nc_put_number(out, layout->time_field,
                          (uint64_t)nc_subtract_wrapping(item->raw, previous));
        previous = has_deltas ? item->raw : 0;
    }
}

static void sort_by_piece(nc_writer *writer) {
    const nc_window *window = &writer->plan.window;
    writer->items_by_piece.count = 0;
    NC_ROOM(writer->stage->tables, writer->items_by_piece, writer->items.all.count);
    for (uint32_t i = 0; i < writer->items.all.count; i++) {
        int64_t time = writer->items.all.at[i].time;
        int piece = nc_piece_at(window, time);
        if (time == NC_NO_TIME || !nc_is_piece(window, piece) ||
            (NC_UNLIKELY(time == window->bounds[piece]) &&
             nc_is_moved(writer, writer->serial + 1 + i)))
            continue;
        writer->items_by_piece.at[writer->items_by_piece.count++] = (nc_keyed){piece, i};
    }
    NC_SORT(writer->stage->tables, writer->items_by_piece);
}

/* What every piece's packet has: the packet's own fields, then the payload's less its items. */
static size_t gather_residue(nc_writer *writer, const nc_packet *packet) {
    nc_buffer *residue = nc_buffer_emptied(&writer->residue);
    NC_EACH_FIELD (field, packet->body)
        if (!nc_is_message(&field, packet->payload_field))
            nc_put(residue, nc_whole(&field));
    size_t outer_size = nc_buffer_bytes(residue).size;
    NC_EACH_FIELD (field, packet->payload)
        if (!is_item_field(writer->items.layout, field.number) &&
            !(packet->payload_field == TracePacket_power_rails_tag &&
              field.number == PowerRails_descriptors_tag))
            nc_put(residue, nc_whole(&field));
    return outer_size;
}

/* NULL unless the packet is of power rails. */
static nc_rails *rails_of(nc_writer *writer, const nc_entry *entry) {
    if (entry->frame.packet.payload_field != TracePacket_power_rails_tag)
        return NULL;
    return NC_ENTRY(writer->stage->tables, writer->rails, entry->sequence, 0);
}

static void keep_rail_descriptors(nc_writer *writer, const nc_entry *entry) {
    nc_rails *rails = rails_of(writer, entry);
    nc_bytes payload = entry->frame.packet.payload;
    if (!rails || nc_find_bytes(payload, PowerRails_descriptors_tag).size == 0)
        return;
    rails->descriptors.count = 0;
    rails->told = (nc_piece_set){{0}};
    NC_EACH_FIELD (field, payload)
        if (field.number == PowerRails_descriptors_tag)
            nc_blob_append(writer->stage->tables, &rails->descriptors, nc_whole(&field));
}

static void write_share(nc_writer *writer, const nc_entry *entry, size_t outer_size, share chosen,
                        unsigned piece) {
    nc_bytes residue = nc_buffer_bytes(&writer->residue);
    nc_buffer *edit = nc_buffer_emptied(&writer->edit);
    nc_put(edit, (nc_bytes){residue.data, outer_size});
    nc_nest payload =
        nc_open(edit, entry->frame.packet.payload_field, entry->frame.packet.payload.size);
    nc_rails *rails = rails_of(writer, entry);
    if (rails && !nc_piece_set_has(&rails->told, piece)) {
        nc_put(edit, nc_blob_bytes(&rails->descriptors));
        nc_piece_set_add(&rails->told, piece);
    }
    nc_put(edit, nc_after(residue, outer_size));
    if (writer->items.layout)
        put_others(edit, chosen);
    else
        put_ftrace(edit, chosen);
    nc_close(edit, payload);
    const int64_t *time = nc_time_outside(writer, entry, piece);
    nc_write_edited(writer, entry, nc_buffer_bytes(edit),
                    time || entry->outcome != NC_PLACED ? time : &entry->time, piece);
}

/* Even with no events, a bundle may link two clocks, or say where its CPU's data begins. */
static bool is_needed_empty(nc_writer *writer, const nc_entry *entry) {
    const nc_cut_plan *plan = &writer->plan;
    bool is_first = writer->first_bundles_met < plan->first_bundles.count &&
                    plan->first_bundles.at[writer->first_bundles_met] == writer->serial;
    writer->first_bundles_met += is_first;
    return is_first ||
           (entry->added_pair && nc_output_clock(writer->stage->timeline) != NC_BOOTTIME);
}

void nc_write_items(nc_writer *writer, const nc_entry *entry, nc_piece_set *served) {
    bool goes_everywhere = is_needed_empty(writer, entry);
    keep_rail_descriptors(writer, entry);
    sort_by_piece(writer);
    uint32_t count = writer->items_by_piece.count;
    const nc_keyed *sorted = writer->items_by_piece.at;
    if (count == 0 && !goes_everywhere)
        return;
    if (!goes_everywhere && !rails_of(writer, entry) && count == writer->items.all.count &&
        sorted[0].key == sorted[count - 1].key) {
        unsigned piece = (unsigned)sorted[0].key;
        nc_write_edited(writer, entry, entry->frame.packet.body,
                        nc_time_outside(writer, entry, piece), piece);
        nc_piece_set_add(served, piece);
        return;
    }
    size_t outer_size = gather_residue(writer, &entry->frame.packet);
    for (uint32_t first = 0, end = 0; first < count; first = end) {
        while (end < count && sorted[end].key == sorted[first].key)
            end++;
        write_share(writer, entry, outer_size,
                    (share){&writer->items, sorted + first, sorted + end},
                    (unsigned)sorted[first].key);
        nc_piece_set_add(served, (unsigned)sorted[first].key);
    }
    for (unsigned piece = 0; goes_everywhere && piece < writer->plan.window.pieces; piece++) {
        if (!nc_piece_set_has(served, piece))
            write_share(writer, entry, outer_size, (share){&writer->items, NULL, NULL}, piece);
        nc_piece_set_add(served, piece);
    }
}
