/* Decides which pieces each item of a packet goes to. */
#include "base/sort.h"
#include "cut/writer.h"

enum { PIECE_BITS = 16 };

void nc_next_exception(nc_writer *writer) {
    writer->next_exception = nc_sorter_next(&writer->plan.exceptions);
    writer->next_ordinal = writer->next_exception
                               ? nc_ordinal_of((uint64_t)writer->next_exception->serial)
                               : UINT64_MAX;
}

void nc_load_exceptions(nc_writer *writer, const nc_entry *entry) {
    nc_arena *arena = writer->stage->tables;
    writer->loaded.count = writer->edits.count = writer->loaded_bytes.count = 0;
    for (; writer->next_ordinal <= entry->ordinal; nc_next_exception(writer)) {
        const nc_exception *exception = writer->next_exception;
        nc_bytes bytes = {(const uint8_t *)(exception + 1), (size_t)exception->byte_count};
        if (writer->next_ordinal < entry->ordinal)
            continue;
        /* Nothing comes before the first item, so what is added there need not be kept. */
        if (exception->action == NC_ADD_PACKET && nc_index_of((uint64_t)exception->serial) == 0) {
            nc_write_added_packet(writer, entry, exception, bytes);
            continue;
        }
        /* Edits come last, so that those of one item and piece lie together. */
        int64_t key =
            (int64_t)nc_index_of((uint64_t)exception->serial) << PIECE_BITS | exception->piece;
        *NC_PUSH(arena, writer->loaded) = (nc_loaded){2 * key + (exception->action == NC_EDIT),
                                                      *exception, writer->loaded_bytes.count};
        nc_blob_append(arena, &writer->loaded_bytes, bytes);
    }
    NC_SORT(arena, writer->loaded);
    NC_EACH (loaded, writer->loaded) {
        const nc_exception *exception = &loaded->exception;
        *NC_PUSH(arena, writer->edits) =
            (nc_edit){exception->edit_kind,
                      exception->key,
                      exception->value,
                      {nc_blob_bytes(&writer->loaded_bytes).data + loaded->bytes_at,
                       (size_t)exception->byte_count}};
    }
}

static const nc_loaded *first_exception_of(const nc_writer *writer, uint32_t index) {
    uint32_t low = 0, high = writer->loaded.count;
    while (low < high) {
        uint32_t middle = (low + high) / 2;
        if (nc_index_of((uint64_t)writer->loaded.at[middle].exception.serial) < index)
            low = middle + 1;
        else
            high = middle;
    }
    return &writer->loaded.at[low];
}

static nc_pick *add_pick(nc_writer *writer, const nc_item *item, unsigned piece) {
    nc_pick *pick = NC_PUSH(writer->stage->tables, writer->picks);
    *pick = (nc_pick){.packet_time = writer->parser->time,
                      .piece = piece,
                      .takes_packets_time = !item->site,
                      .choice = {.index = item->index, .count = 1, .raw = item->raw}};
    return pick;
}

static void move(nc_writer *writer, nc_pick *pick, const nc_item *item, int64_t time) {
    static const nc_site boot_time = {.clock = NC_BOOTTIME, .unit = NC_NS};
    nc_parser *parser = writer->parser;
    pick->choice.is_moved = true;
    pick->choice.moved_by = nc_subtract_saturating(time, item->time);
    if (!item->site) {
        pick->packet_time = NC_MAX(nc_add_saturating(pick->packet_time, pick->choice.moved_by), 0);
        return;
    }
    if (nc_find_raw_time(parser, item->site, time, &pick->choice.raw) ||
        item->site->clock != NC_ON_BUNDLE_CLOCK || !parser->entry->bundle.names_clock)
        return;
    /* Ftrace's other clocks have no reading for a time inside a suspend, or any other jump. */
    int64_t raw = nc_subtract_saturating(item->time, writer->stage->options->shift_ns);
    if (nc_find_raw_time(parser, &boot_time, time, &raw)) {
        pick->choice.raw = raw;
        pick->is_on_boot_clock = true;
    }
}

/* Events of one instant go by the order of the stream, so among those it splits its packet. */
static void add_at_item(nc_writer *writer, const nc_item *item, const nc_loaded *added) {
    if (writer->item_count > 1 && item->time == writer->previous_time)
        add_pick(writer, item, added->exception.piece)->added = added;
    else
        nc_write_loaded_packet(writer, added);
}

/* An item that is carried for one of its events must not bring back a slice that was dropped. */
static bool would_add_slice(nc_writer *writer, const nc_item *item, const nc_choice *edited) {
    nc_selection *selection = writer->query->selection;
    return selection && nc_bars_item(selection, nc_serial_of(writer->parser, item)) &&
           !nc_find_edit(edited, NC_REPLACE) && !nc_find_edit(edited, NC_INSERT);
}

/* Applies the exceptions of one item and piece, and returns the next. */
static const nc_loaded *pick_by_exceptions(nc_writer *writer, const nc_item *item,
                                           const nc_loaded *first, bool is_home) {
    const nc_loaded *end = writer->loaded.at + writer->loaded.count, *next = first, *edits = first;
    bool is_wanted = is_home, is_left_out = false;
    int64_t time = item->time, again_at = NC_NO_TIME;
    for (; next < end && next->key / 2 == first->key / 2; next++) {
        const nc_exception *exception = &next->exception;
        edits += exception->action != NC_EDIT;
        is_left_out |= exception->action == NC_LEAVE_OUT;
        if (exception->action == NC_ADD_PACKET)
            add_at_item(writer, item, next);
        if (exception->action == NC_REPEAT)
            again_at = exception->time;
        if (exception->action != NC_CARRY)
            continue;
        /* Of several times, that nearest to its own. */
        time = !is_wanted                      ? exception->time
               : exception->time >= item->time ? NC_MIN(time, exception->time)
                                               : NC_MAX(time, exception->time);
        is_wanted = true;
    }
    nc_choice edited = {.edits = &writer->edits.at[edits - writer->loaded.at],
                        .edit_count = (uint32_t)(next - edits)};
    if (!is_wanted || is_left_out || would_add_slice(writer, item, &edited))
        return next;
    nc_pick *pick = add_pick(writer, item, first->exception.piece);
    pick->choice.edits = edited.edits;
    pick->choice.edit_count = edited.edit_count;
    if (time != item->time)
        move(writer, pick, item, time);
    if (again_at != NC_NO_TIME)
        move(writer, add_pick(writer, item, first->exception.piece), item, again_at);
    return next;
}

static void write_roll(void *context, unsigned piece, int64_t time) {
    nc_writer *writer = context;
    nc_write_own_packet(writer, writer->parser->entry, piece, time);
}

bool nc_pick_item(void *context, const nc_item *item) {
    nc_writer *writer = context;
    const nc_window *window = writer->plan.window;
    nc_selection *selection = writer->query->selection;
    bool is_selected =
        !selection || nc_keeps_item(selection, nc_serial_of(writer->parser, item), item);
    int home = is_selected ? nc_piece_at(window, item->time) : -1;
    writer->item_count++;
    if (item->row.ids.tid != NC_NO_ID && nc_is_piece(window, home) && writer->parser->entry)
        nc_call_latecomer(&writer->plan, item, (unsigned)home, write_roll, writer);
    if (NC_UNLIKELY(writer->loaded.count > 0)) {
        const nc_loaded *next = first_exception_of(writer, item->index),
                        *end = writer->loaded.at + writer->loaded.count;
        while (next < end && nc_index_of((uint64_t)next->exception.serial) == item->index) {
            bool is_home = next->exception.piece == home;
            home = is_home ? -1 : home;
            next = pick_by_exceptions(writer, item, next, is_home);
        }
        writer->previous_time = item->time;
    }
    if (!nc_is_piece(window, home))
        return true;
    nc_pick *last = writer->picks.count > 0 ? &writer->picks.at[writer->picks.count - 1] : NULL;
    if (last && !last->added && last->piece == (unsigned)home && !last->choice.is_moved &&
        last->choice.edit_count == 0 && last->choice.index + last->choice.count == item->index) {
        last->choice.count++;
        last->takes_packets_time |= !item->site;
    } else {
        add_pick(writer, item, (unsigned)home);
    }
    return true;
}
