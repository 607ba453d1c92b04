#include "cut/writer.h"

#include "cut/cut.h"

static nc_buffer *begin_piece(nc_writer *self, unsigned piece) {
    nc_output_select(self->stage->output, piece);
    return nc_output_begin(self->stage->output);
}

static void write_entry(nc_writer *self, const nc_entry *entry, unsigned piece) {
    nc_buffer *out = begin_piece(self, piece);
    if (entry->frame.bytes.size > 0 && nc_needs_no_rewrite(&self->rewriter, entry))
        nc_put(out, entry->frame.bytes);
    else
        nc_put_rewritten(&self->rewriter, entry, piece, out);
    nc_output_commit(self->stage->output);
}

void nc_write_edited(nc_writer *writer, const nc_entry *model, nc_bytes body, const int64_t *time,
                     unsigned piece) {
    nc_entry edited;
    if (body.data == model->frame.packet.body.data && (!time || *time == model->time)) {
        write_entry(writer, model, piece);
        return;
    }
    nc_edit_entry(model, body, time, &edited);
    write_entry(writer, &edited, piece);
}

static void write_everywhere(nc_writer *self, nc_bytes frames) {
    for (unsigned piece = 0; frames.size > 0 && piece < self->plan.window.pieces; piece++) {
        nc_put(begin_piece(self, piece), frames);
        nc_output_commit(self->stage->output);
    }
}

static void write_track_event(nc_writer *self, const nc_entry *entry, nc_track_event *event,
                              int piece) {
    const nc_packet *packet = &entry->frame.packet;
    bool has_changed = nc_settle_totals(self, event, piece);
    if (!nc_is_piece(&self->plan.window, piece))
        return;
    if (!has_changed) {
        write_entry(self, entry, (unsigned)piece);
        return;
    }
    nc_buffer *edit = nc_buffer_emptied(&self->edit);
    NC_EACH_FIELD (field, packet->body) {
        if (!nc_is_message(&field, TracePacket_track_event_tag) ||
            field.end != nc_end(packet->payload)) {
            nc_put(edit, nc_whole(&field));
            continue;
        }
        nc_nest nest = nc_reopen(edit, &field);
        nc_put_event_fields(edit, packet->payload, event);
        nc_close(edit, nest);
    }
    nc_write_edited(self, entry, nc_buffer_bytes(edit), &entry->time, (unsigned)piece);
}

/* The trace processor ignores ftrace from before this event, so every piece has it. */
static bool starts_tracing(const nc_packet *packet) {
    return nc_find_number(nc_part_of(packet, NC_SERVICE_EVENT), ServiceEvent_tracing_started_tag);
}

static void write_to_all(nc_writer *self, const nc_entry *entry, int home) {
    for (unsigned piece = 0; piece < self->plan.window.pieces; piece++)
        nc_write_edited(self, entry, entry->frame.packet.body,
                        (int)piece == home ? &entry->time : nc_time_outside(self, entry, piece),
                        piece);
}

/* How many items a bundle has, if none of them is wanted; they are then left unread. */
static uint32_t count_if_outside(nc_writer *self, const nc_entry *entry) {
    const nc_window *window = &self->plan.window;
    nc_skim skim;
    if (!nc_skim_bundle(self->stage->timeline, entry, &skim) ||
        self->next_carried <= self->serial + skim.count ||
        (skim.span.last >= window->bounds[0] &&
         nc_piece_at(window, skim.span.first) < (int)window->pieces))
        return 0;
    self->items.all.count = 0;
    self->items.layout = NULL;
    return skim.count;
}

static void take_entry(nc_consumer *consumer, const nc_entry *entry) {
    nc_writer *self = (nc_writer *)consumer;
    const nc_packet *packet = &entry->frame.packet;
    const nc_window *window = &self->plan.window;
    self->serial++;
    nc_generation_of(&self->generations, self->stage->tables, entry);
    bool has_news = nc_dictionary_read(&self->dictionary, entry);
    uint32_t skipped = count_if_outside(self, entry);
    bool has_items = skipped > 0 || nc_read_items(&self->items, self->stage->timeline, entry);
    nc_put_clock_packets(&self->rewriter, entry, nc_buffer_emptied(&self->edit));
    write_everywhere(self, nc_buffer_bytes(&self->edit));

    nc_piece_set served = {{0}};
    nc_track_event event;
    bool is_placed = entry->outcome == NC_PLACED && !has_items;
    bool is_event = is_placed && packet->has & NC_HAS(NC_TRACK_EVENT);
    int home = is_placed ? nc_piece_at(window, entry->time) : -1;
    if (self->serial == self->next_carried && nc_is_moved(self, self->serial))
        home = -1;
    if (has_items ||
        (packet->has & NC_HAS(NC_FTRACE) && entry->outcome == NC_UNTIMED && !entry->is_skipped)) {
        nc_write_items(self, entry, &served);
    } else if (is_event) {
        nc_read_track_event(&self->dictionary, entry->sequence, packet->payload, true, &event);
        write_track_event(self, entry, &event, home);
    } else if ((is_placed && starts_tracing(packet)) ||
               (entry->outcome == NC_UNTIMED && packet->payload_field && !entry->is_skipped &&
                nc_payload_of(packet->payload_field).role != NC_ROLE_STATE &&
                !(packet->has & (NC_HAS(NC_TRACK_EVENT) | NC_HAS(NC_SAMPLES))))) {
        write_to_all(self, entry, home);
        return;
    } else if (nc_is_piece(window, home)) {
        write_entry(self, entry, (unsigned)home);
    }
    if (nc_is_piece(window, home))
        nc_piece_set_add(&served, (unsigned)home);
    nc_write_state(self, entry, has_news, &served);
    if (self->next_carried <= self->serial + self->items.all.count)
        nc_carry_from(self, entry, is_event ? &event : NULL);
    if (is_event && event.phase == 'X')
        nc_write_complete_event(self, entry, &event);
    self->serial += self->items.all.count + skipped;
}

/* Plain packets that go, as they are, to one piece. */
typedef struct {
    const nc_plain *first;
    int piece;
} stretch;

static void write_stretch(nc_writer *self, stretch same, const nc_plain *end) {
    if (same.first == end || !nc_is_piece(&self->plan.window, same.piece))
        return;
    size_t size = (size_t)(end[-1].frame - same.first->frame) + end[-1].shape->size;
    nc_put_plain(&self->rewriter, same.first, (size_t)(end - same.first), size,
                 begin_piece(self, (unsigned)same.piece));
    nc_output_commit(self->stage->output);
}

/* True if nothing about the event needs changing or copying, and its totals have been advanced. */
NC_INLINE bool passes_unchanged(nc_writer *self, const nc_plain *plain, int piece) {
    if (NC_UNLIKELY(!plain->shape->is_bare_event || self->serial + 1 == self->next_carried))
        return false;
    nc_track_event event;
    nc_read_plain_event(&self->dictionary, plain, true, &event);
    if (NC_UNLIKELY(event.phase == 'X'))
        return false;
    uint32_t reader = nc_is_piece(&self->plan.window, piece) ? (uint32_t)piece + 1 : 0;
    for (size_t i = 0; i < event.delta_count; i++)
        if (NC_UNLIKELY(self->dictionary.totals.at[event.deltas[i].total].piece_plus_one != reader))
            return false;
    nc_advance_totals(&self->dictionary, &event);
    self->serial++;
    return true;
}

static void take_run(nc_consumer *consumer, const nc_run *run) {
    nc_writer *self = (nc_writer *)consumer;
    const nc_plain *plain = run->packets, *end = plain + run->count;
    stretch same = {plain, -1};
    for (; plain < end; plain++) {
        int piece = nc_piece_at(&self->plan.window, plain->time);
        if (NC_UNLIKELY(piece != same.piece)) {
            write_stretch(self, same, plain);
            same = (stretch){plain, piece};
        }
        if (passes_unchanged(self, plain, piece))
            continue;
        nc_entry entry;
        write_stretch(self, same, plain);
        same.first = plain + 1;
        nc_plain_to_entry(self->stage->timeline, plain, &entry);
        take_entry(consumer, &entry);
    }
    write_stretch(self, same, end);
}

static void take_other(nc_consumer *consumer, const nc_frame *frame) {
    write_everywhere((nc_writer *)consumer, frame->bytes);
}

static void begin(nc_consumer *consumer) {
    nc_writer *self = (nc_writer *)consumer;
    nc_rewriter_begin(&self->rewriter, self->stage);
    nc_dictionary_init(&self->dictionary, self->stage->tables, UINT64_MAX);
    self->items.arena = self->stage->tables;
    self->stage->output->pieces = self->plan.window.pieces;
    nc_carries_begin(self);
}

static nc_consumer *end(nc_consumer *consumer) {
    nc_write_closers((nc_writer *)consumer);
    return NULL;
}

nc_consumer *nc_cut_new(nc_stage *stage) {
    nc_writer *self = NC_NEW(stage->buffers, nc_writer);
    self->consumer = (nc_consumer){
        begin, take_run, take_entry, take_other, end, .reads_events = true, .is_last = true};
    self->stage = stage;
    self->plan.arena = stage->lasting;
    nc_buffer_init(&self->edit, stage->buffers, nc_packet_room(stage->options));
    nc_buffer_init(&self->residue, stage->buffers, nc_packet_room(stage->options));
    return nc_survey_new(stage, &self->plan, &self->consumer);
}
