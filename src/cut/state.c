/* What a piece keeps of the packets that are not in it. */
#include "cut/writer.h"

const int64_t *nc_time_outside(const nc_writer *writer, const nc_entry *entry, unsigned piece) {
    const int64_t *bounds = &writer->plan.window.bounds[piece];
    if (entry->outcome != NC_PLACED)
        return NULL;
    return entry->time < bounds[0] ? &bounds[0] : entry->time >= bounds[1] ? &bounds[1] : NULL;
}

/* The snapshot of a sequence's delta clock is of no use once its times are absolute. */
static bool links_other_clocks(nc_writer *writer, nc_bytes bytes) {
    nc_snapshot *snapshot = &writer->stage->timeline->snapshot;
    unsigned global = 0, incremental = 0;
    nc_decode_snapshot(writer->stage->faults, bytes, snapshot);
    for (size_t i = 0; i < snapshot->count; i++) {
        global += !nc_is_sequence_clock(snapshot->readings[i].clock.id);
        incremental += snapshot->readings[i].incremental;
    }
    return global > 1 || incremental == 0;
}

/* A descriptor is needed once, unless it changes, and only where its track has events. */
static nc_pieces pieces_for_track(nc_writer *writer, const nc_entry *entry, bool *is_thread) {
    const nc_window *window = &writer->plan.window;
    nc_bytes descriptor = entry->frame.packet.part[NC_TRACK_DESCRIPTOR];
    uint64_t uuid = nc_find_number(descriptor, TrackDescriptor_uuid_tag);
    const nc_track *track = NC_LOOK_UP(writer->dictionary.tracks, uuid, entry->machine);
    const nc_track_use *use = NC_LOOK_UP(writer->plan.tracks, uuid, entry->machine);
    uint64_t *last = NC_ENTRY(writer->stage->tables, writer->descriptors, uuid, entry->machine);
    uint64_t hash = nc_hash_bytes(0, descriptor) | 1;
    *is_thread = !track || track->own.tid != NC_NO_ID;
    if (*last == hash)
        return NC_NO_PIECES;
    *last = hash;
    if (!track || !use || track->is_counter || track->own.pid != NC_NO_ID || use->is_parent)
        return nc_all_pieces(window);
    return nc_pieces_with(NC_NO_PIECES, NC_MAX(nc_piece_at(window, use->span.first), 0),
                          NC_MIN(nc_piece_at(window, use->span.last), (int)window->pieces - 1));
}

void nc_write_state(nc_writer *writer, const nc_entry *entry, bool has_news,
                    const nc_piece_set *served) {
    const nc_packet *packet = &entry->frame.packet;
    const nc_generation *generation =
        &writer->plan.generations.at[writer->generations.current.at[entry->sequence]];
    nc_pieces with_state =
        writer->serial <= generation->last_serial ? generation->pieces : NC_NO_PIECES;
    nc_payload payload = nc_payload_of(packet->payload_field);
    bool changes_state =
        has_news || packet->has & (NC_HAS_CLEAR | NC_HAS_LOSS | NC_HAS(NC_DEFAULTS));
    bool is_read = !entry->is_skipped && (entry->outcome < NC_LOST || packet->has & NC_IS_CONTROL);
    bool has_payload = is_read && (payload.role == NC_ROLE_STATE || payload.state_field ||
                                   packet->has & NC_HAS_REPEATS);

    if (packet->payload_field == TracePacket_power_rails_tag && writer->items.all.count > 0)
        has_payload = false;

    /* Some payloads are a sequence's state as well: a thread, a base for deltas. */
    bool goes_with_state = has_payload;
    nc_pieces with_payload = has_payload ? nc_all_pieces(&writer->plan.window) : NC_NO_PIECES;
    if (has_payload && packet->has & NC_HAS(NC_SNAPSHOT)) {
        if (!links_other_clocks(writer, packet->part[NC_SNAPSHOT]))
            with_payload = NC_NO_PIECES;
    } else if (has_payload && packet->has & NC_HAS(NC_TRACK_DESCRIPTOR)) {
        with_payload = pieces_for_track(writer, entry, &goes_with_state);
    }
    nc_pieces all = changes_state || goes_with_state
                        ? nc_pieces_with(with_payload, with_state.first, with_state.last)
                        : with_payload;

    unsigned written_parts = 0, found = 0;
    for (int piece = all.first; piece <= all.last; piece++) {
        bool has_state = nc_pieces_have(with_state, piece);
        unsigned parts = has_state ? NC_SEQUENCE_STATE : 0;
        if (nc_pieces_have(with_payload, piece) || (has_state && goes_with_state))
            parts |= NC_STATE_PAYLOAD;
        if (!parts || nc_piece_set_has(served, (unsigned)piece))
            continue;
        if (parts != written_parts) {
            found = nc_put_parts(nc_buffer_emptied(&writer->edit), packet, parts);
            /* A later generation may rely on the thread, which counts only on a valid sequence. */
            if (!has_state && entry->has_state &&
                packet->has & (NC_HAS(NC_TRACK_DESCRIPTOR) | NC_HAS(NC_THREAD_DESCRIPTOR)))
                nc_put_number(&writer->edit, TracePacket_sequence_flags_tag, NC_FLAG_CLEARED);
            written_parts = parts;
        }
        if (found & NC_STATE_PAYLOAD || (found && changes_state))
            nc_write_edited(writer, entry, nc_buffer_bytes(&writer->edit),
                            nc_time_outside(writer, entry, (unsigned)piece), (unsigned)piece);
    }
}
