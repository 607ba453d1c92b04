/* What a piece keeps of the packets that are not in it. */
#include "cut/writer.h"

/* Past this, a log goes to every piece, so that it can be forgotten. */
#define MOST_LOGGED (32 * NC_MIB)

static uint64_t end_of(const nc_state_log *log) {
    return log->forgotten + log->packets.count;
}

static void forget(nc_writer *writer, nc_state_log *log) {
    writer->logged -= log->packets.count;
    log->forgotten = end_of(log);
    log->packets.count = 0;
}

static void write_frames(nc_writer *writer, nc_bytes frames, unsigned piece) {
    /* One by one, since only a packet is sure to fit. */
    NC_EACH_FIELD (frame, frames) {
        nc_put(nc_begin_piece(writer, piece), nc_whole(&frame));
        nc_output_commit(writer->stage->output);
    }
}

void nc_write_logged_state(nc_writer *writer, uint32_t sequence, unsigned piece, bool has_own) {
    nc_state_log *log = NC_SLOT(writer->stage->tables, writer->logs, sequence);
    if (nc_is_up_to_date(log, piece))
        return;
    nc_log_mark *mark = NC_ENTRY(writer->stage->tables, writer->marks, sequence, piece);
    if (mark->offset <= log->start && mark->threads != log->inherited_threads)
        write_frames(writer, nc_blob_bytes(&log->inherited_thread), piece);
    uint64_t from = NC_MAX(mark->offset, log->forgotten),
             to = has_own ? writer->own_state_at : end_of(log);
    if (from < to)
        write_frames(writer,
                     (nc_bytes){log->packets.at + (from - log->forgotten), (size_t)(to - from)},
                     piece);
    *mark = (nc_log_mark){end_of(log), log->threads};
    log->is_written = true;
    log->written_to = piece;
}

/* Rewrites the packet in the edit buffer. The result stays until something is written. */
static nc_bytes rewritten(nc_writer *writer, const nc_entry *entry, bool is_timed) {
    nc_entry edited;
    nc_buffer out = *nc_output_begin(writer->stage->output);
    out.start = out.at;
    nc_edit_entry(entry, nc_buffer_bytes(writer->edit), is_timed ? &entry->time : NULL, &edited);
    nc_put_rewritten(&writer->rewriter, &edited, 0, &out);
    return nc_buffer_bytes(&out);
}

void nc_log_state(nc_writer *writer, const nc_entry *entry) {
    const nc_parser *parser = writer->parser;
    const nc_packet *packet = &entry->frame.packet;
    nc_arena *arena = writer->stage->tables;
    nc_state_log *log = NC_SLOT(arena, writer->logs, entry->sequence);
    writer->own_state_at = end_of(log);
    if (!parser->has_new_interned && !parser->describes_thread &&
        !(packet->has & (NC_HAS_CLEAR | NC_HAS_LOSS | NC_HAS(NC_DEFAULTS))))
        return;
    if (packet->has & NC_HAS_CLEAR) {
        forget(writer, log);
        log->start = log->forgotten;
        nc_blob_set(arena, &log->inherited_thread, nc_blob_bytes(&log->thread));
        log->inherited_threads = log->threads;
    } else if (writer->logged > MOST_LOGGED) {
        for (unsigned piece = 0; piece < writer->plan.window->pieces; piece++)
            nc_write_logged_state(writer, entry->sequence, piece, false);
        forget(writer, log);
        NC_FREE(arena, log->packets);
    }
    bool is_timed = parser->describes_thread && entry->outcome == NC_PLACED;
    if (parser->describes_thread) {
        /* It counts only on a sequence whose state is valid. */
        nc_put_parts(nc_buffer_emptied(writer->edit), packet, NC_STATE_PAYLOAD);
        nc_put_number(writer->edit, TracePacket_sequence_flags_tag, NC_FLAG_CLEARED);
        nc_blob_set(arena, &log->thread, rewritten(writer, entry, is_timed));
        log->threads++;
    }
    nc_put_parts(nc_buffer_emptied(writer->edit), packet,
                 NC_SEQUENCE_STATE | (parser->describes_thread ? NC_STATE_PAYLOAD : 0));
    nc_bytes frame = rewritten(writer, entry, is_timed);
    nc_blob_append(arena, &log->packets, frame);
    writer->logged += frame.size;
    log->is_written = false;
}

/* The snapshot of a sequence's delta clock is of no use once its times are absolute. */
static bool links_other_clocks(nc_bytes snapshot) {
    unsigned global = 0, incremental = 0;
    NC_EACH_FIELD (field, snapshot) {
        if (!nc_is_message(&field, ClockSnapshot_clocks_tag))
            continue;
        global += !nc_is_sequence_clock(
            (uint32_t)nc_find_number(nc_contents(&field), ClockReading_clock_id_tag));
        incremental += nc_find_number(nc_contents(&field), ClockReading_is_incremental_tag) != 0;
    }
    return global > 1 || incremental == 0;
}

/* A descriptor is needed once, unless it changes, and one for slices only where they are. */
static nc_pieces pieces_for(const nc_writer *writer, const nc_entry *entry) {
    const nc_parser *parser = writer->parser;
    const nc_packet *packet = &entry->frame.packet;
    const nc_pieces all = {0, (int)writer->plan.window->pieces - 1}, none = {0, -1};
    if (packet->payload_field == TracePacket_clock_snapshot_tag)
        return entry->machine != NC_HOST || links_other_clocks(packet->payload) ? all : none;
    if (parser->is_repeat)
        return none;
    if (parser->descriptor >= writer->plan.track_uses.count)
        return all;
    const nc_descriptor *track = &parser->catalog->descriptors.at[parser->descriptor];
    const nc_track_use *use = &writer->plan.track_uses.at[parser->descriptor];
    return use->has_slices && !track->is_parent && !track->is_counter && track->ids.pid == NC_NO_ID
               ? use->pieces
               : all;
}

static void put_state_payload(nc_writer *writer, const nc_packet *packet) {
    const nc_parser *parser = writer->parser;
    nc_buffer *edit = nc_buffer_emptied(writer->edit);
    uint32_t name = parser->descriptor < writer->plan.track_uses.count
                        ? writer->plan.track_uses.at[parser->descriptor].taken_name
                        : NC_NO_STRING;
    nc_put_parts(edit, packet, name ? 0 : NC_STATE_PAYLOAD | NC_EVENT_PAYLOAD);
    if (!name)
        return;
    nc_nest descriptor = nc_open(edit, packet->payload_field, packet->payload.size);
    nc_put_bytes(edit, TrackDescriptor_name_tag, nc_text_of(parser->catalog, name));
    nc_put(edit, packet->payload);
    nc_close(edit, descriptor);
}

void nc_write_state_payload(nc_writer *writer, const nc_entry *entry) {
    const nc_packet *packet = &entry->frame.packet;
    bool describes_thread = writer->parser->describes_thread;
    bool may_need_state =
        describes_thread || !(packet->has & (NC_HAS(NC_TRACK_DESCRIPTOR) | NC_IS_CONTROL));
    nc_pieces pieces = pieces_for(writer, entry);
    if (pieces.first <= pieces.last)
        put_state_payload(writer, packet);
    for (int piece = pieces.first; piece <= pieces.last; piece++) {
        if (may_need_state)
            nc_write_logged_state(writer, entry->sequence, (unsigned)piece, false);
        if (!describes_thread)
            nc_write_edited(writer, entry, entry->outcome == NC_PLACED ? &entry->time : NULL,
                            (unsigned)piece);
    }
}
