/* Writes a packet that has been put together in the edit buffer to a piece. */
#include "cut/writer.h"

void nc_write_edited(nc_writer *writer, const nc_entry *model, const int64_t *time,
                     unsigned piece) {
    nc_entry edited;
    nc_edit_entry(model, nc_buffer_bytes(writer->edit), time, &edited);
    nc_put_rewritten(&writer->rewriter, &edited, piece, nc_begin_piece(writer, piece));
    nc_output_commit(writer->stage->output);
}

void nc_write_own_packet(nc_writer *writer, const nc_entry *entry, unsigned piece, int64_t time) {
    nc_buffer *edit = writer->edit;
    nc_put_number(edit, TracePacket_sequence_id_tag, writer->own_sequence);
    if (entry->frame.packet.machine)
        nc_put_number(edit, TracePacket_machine_id_tag, entry->frame.packet.machine);
    nc_write_edited(writer, entry, &time, piece);
}

void nc_write_added_packet(nc_writer *writer, const nc_entry *entry, const nc_exception *added,
                           nc_bytes fields) {
    nc_put(nc_buffer_emptied(writer->edit), fields);
    nc_write_own_packet(writer, entry, added->piece, added->time);
}

void nc_write_loaded_packet(nc_writer *writer, const nc_loaded *added) {
    nc_write_added_packet(writer, writer->parser->entry, &added->exception,
                          writer->edits.at[added - writer->loaded.at].bytes);
}
