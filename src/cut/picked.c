/* Writes the packet at hand for each piece, with the items that were picked for it. */
#include "base/sort.h"
#include "cut/writer.h"

static void sort_picks(nc_writer *writer) {
    NC_EACH (pick, writer->picks)
        pick->key = pick->choice.index;
    NC_SORT(writer->stage->tables, writer->picks);
    NC_EACH (pick, writer->picks)
        pick->key = pick->packet_time;
    NC_SORT(writer->stage->tables, writer->picks);
    NC_EACH (pick, writer->picks)
        pick->key = 2 * pick->piece + pick->is_on_boot_clock;
    NC_SORT(writer->stage->tables, writer->picks);
}

static void write_whole(nc_writer *writer, const nc_entry *entry, unsigned piece) {
    nc_write_logged_state(writer, entry->sequence, piece, true);
    nc_buffer *out = nc_begin_piece(writer, piece);
    if (nc_needs_no_rewrite(&writer->rewriter, entry))
        nc_put(out, entry->frame.bytes);
    else
        nc_put_rewritten(&writer->rewriter, entry, piece, out);
    nc_output_commit(writer->stage->output);
}

/* Writes the packet with the items in `writer->choices`. */
static void write_portion(nc_writer *writer, const nc_entry *entry, unsigned piece, int64_t time,
                          bool is_timed, bool is_on_boot_clock) {
    const nc_packet *packet = &entry->frame.packet;
    const nc_kind *kind = writer->parser->kind;
    nc_write_logged_state(writer, entry->sequence, piece, false);
    nc_buffer *edit = nc_buffer_emptied(writer->edit);
    nc_portion portion = {writer->parser,
                          packet->payload,
                          piece,
                          writer->choices.at,
                          writer->choices.at + writer->choices.count,
                          edit,
                          time,
                          is_on_boot_clock};
    nc_nest payload = nc_open(edit, packet->payload_field, packet->payload.size);
    if (kind && kind->write)
        kind->write(&portion);
    else
        nc_put(edit, packet->payload);
    nc_close(edit, payload);
    nc_put_parts(edit, packet, 0);
    nc_write_edited(writer, entry, is_timed || portion.time != time ? &portion.time : NULL, piece);
}

/* Writes the picks that share the first's piece and time, and returns the next. */
static const nc_pick *write_group(nc_writer *writer, const nc_entry *entry, const nc_pick *first) {
    nc_parser *parser = writer->parser;
    const nc_pick *pick = first, *end = writer->picks.at + writer->picks.count;
    bool is_plain = !parser->needs_editing, takes_packets_time = false;
    uint32_t count = 0;
    writer->choices.count = 0;
    if (first->added) {
        nc_write_loaded_packet(writer, first->added);
        return first + 1;
    }
    for (; pick < end && !pick->added && pick->piece == first->piece &&
           pick->packet_time == first->packet_time &&
           pick->is_on_boot_clock == first->is_on_boot_clock;
         pick++) {
        *NC_PUSH(writer->stage->tables, writer->choices) = pick->choice;
        count += pick->choice.count;
        is_plain &= !pick->choice.is_moved && pick->choice.edit_count == 0;
        takes_packets_time |= pick->takes_packets_time;
    }
    /* A packet with no time takes the latest so far, which is another in a piece. */
    bool needs_stamp = entry->outcome == NC_UNTIMED && takes_packets_time &&
                       !(entry->frame.packet.has & NC_HAS(NC_SAMPLES));
    if (is_plain && count == writer->item_count && !needs_stamp &&
        nc_deltas_hold(parser, first->piece))
        write_whole(writer, entry, first->piece);
    else
        write_portion(writer, entry, first->piece, first->packet_time,
                      needs_stamp || entry->outcome == NC_PLACED, first->is_on_boot_clock);
    return pick;
}

void nc_write_picks(nc_writer *writer, const nc_entry *entry) {
    const nc_parser *parser = writer->parser;
    const nc_kind *kind = parser->kind;
    const nc_packet *packet = &entry->frame.packet;
    bool has_descriptors = kind && kind->state_field && !parser->needs_editing &&
                           nc_find_bytes(packet->payload, kind->state_field).size > 0;
    NC_ROOM(writer->stage->tables, writer->choices, 1);
    NC_ROOM(writer->stage->tables, writer->picks, 1);
    if (writer->picks.count > 1)
        sort_picks(writer);
    const nc_pick *pick = writer->picks.at,
                  *end = pick + (kind || !parser->is_needed_everywhere ? writer->picks.count : 0);
    bool is_everywhere = parser->is_needed_everywhere || has_descriptors;
    for (unsigned piece = 0; is_everywhere && piece < writer->plan.window->pieces; piece++) {
        writer->choices.count = 0;
        if (pick < end && pick->piece == piece && !pick->is_on_boot_clock && !pick->added) {
            pick = write_group(writer, entry, pick);
        } else if (parser->is_needed_everywhere || (kind && kind->write)) {
            write_portion(writer, entry, piece, parser->time, entry->outcome == NC_PLACED, false);
        } else {
            nc_put_parts(nc_buffer_emptied(writer->edit), packet, NC_STATE_PAYLOAD);
            nc_write_edited(writer, entry, entry->outcome == NC_PLACED ? &entry->time : NULL,
                            piece);
        }
        while (pick < end && pick->piece == piece)
            pick = write_group(writer, entry, pick);
    }
    while (pick < end)
        pick = write_group(writer, entry, pick);
}
