/* Keeps delta-coded counters right in a piece that lacks some of their events. */
#include "cut/writer.h"

static nc_piece_total *total_in_piece(nc_writer *writer, uint32_t index, uint32_t piece) {
    const nc_total *total = &writer->dictionary.totals.at[index];
    nc_piece_total *own = NC_ENTRY(writer->stage->tables, writer->totals, index, piece);
    if (own->resets_plus_one != total->resets_plus_one)
        *own = (nc_piece_total){total->base, 0, total->resets_plus_one};
    return own;
}

bool nc_settle_totals(nc_writer *writer, nc_track_event *event, int piece) {
    uint32_t reader = nc_is_piece(&writer->plan.window, piece) ? (uint32_t)piece + 1 : 0;
    nc_track_event original = *event;
    bool has_changed = false;
    for (nc_delta *delta = event->deltas; delta < event->deltas + event->delta_count; delta++) {
        nc_total *total = &writer->dictionary.totals.at[delta->total];
        if (total->piece_plus_one == reader)
            continue;
        if (total->piece_plus_one)
            *total_in_piece(writer, delta->total, total->piece_plus_one - 1) =
                (nc_piece_total){total->whole, total->real, total->resets_plus_one};
        total->piece_plus_one = reader;
        if (!reader)
            continue;
        const nc_piece_total *own = total_in_piece(writer, delta->total, reader - 1);
        int64_t missed = nc_subtract_wrapping(total->whole, own->whole);
        double missed_real = total->real - own->real;
        has_changed |= missed != 0 || missed_real != 0;
        delta->bits = delta->is_real
                          ? nc_double_bits(nc_as_double(delta->bits) + missed_real + (double)missed)
                          : delta->bits + (uint64_t)missed;
    }
    nc_advance_totals(&writer->dictionary, &original);
    return has_changed;
}

void nc_put_event_fields(nc_buffer *out, nc_bytes bytes, const nc_track_event *event) {
    const uint8_t *parsed = bytes.data;
    NC_EACH_FIELD (field, bytes) {
        const nc_delta *delta = event->deltas, *end = delta + event->delta_count;
        while (delta < end && delta->value_at != field.head)
            delta++;
        parsed = field.end;
        if (delta < end && delta->is_real)
            nc_put_double(out, field.number, nc_as_double(delta->bits));
        else if (delta < end)
            nc_put_number(out, field.number, delta->bits);
        else if (field.number != TrackEvent_timestamp_delta_us_tag &&
                 field.number != TrackEvent_timestamp_absolute_us_tag)
            nc_put(out, nc_whole(&field));
    }
    nc_put(out, nc_between(parsed, nc_end(bytes)));
}
