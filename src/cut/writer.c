/* The reading that writes the pieces. */
#include "cut/writer.h"

#include "cut/cut.h"
#include "payloads/descriptors.h"

enum { BUNDLE_SPANS_BLOCK = 8192 };

/* Our packets leave no state behind, so the trace may come to use an id that they have had. */
static void avoid_sequence(nc_writer *self, uint32_t id) {
    nc_map_intern(self->stage->tables, &self->used_sequences, id, 0, 0);
    while (!self->own_sequence ||
           nc_map_find(&self->used_sequences, self->own_sequence, 0) != NC_NONE)
        self->own_sequence++;
}

static void write_everywhere(nc_writer *self, nc_bytes frames) {
    for (unsigned piece = 0; frames.size > 0 && piece < self->plan.window->pieces; piece++) {
        nc_put(nc_begin_piece(self, piece), frames);
        nc_output_commit(self->stage->output);
    }
}

/* As a packet of its own, since it is needed where its event is not. */
static void write_leading_descriptor(nc_writer *self, const nc_entry *entry) {
    self->descriptor.count = 0;
    NC_EACH_FIELD (field, entry->frame.packet.body)
        if (field.number != TracePacket_track_event_tag)
            nc_blob_append(self->stage->tables, &self->descriptor, nc_whole(&field));
    nc_entry alone;
    nc_edit_entry(entry, nc_blob_bytes(&self->descriptor),
                  entry->outcome == NC_PLACED ? &entry->time : NULL, &alone);
    nc_parse_entry(self->parser, &alone);
    nc_log_state(self, &alone);
    nc_write_state_payload(self, &alone);
}

static void take_entry(nc_consumer *consumer, const nc_entry *entry) {
    nc_writer *self = (nc_writer *)consumer;
    if (entry->sequence >= self->logs.count)
        avoid_sequence(self, entry->frame.packet.sequence);
    nc_put_clock_packets(&self->rewriter, entry, nc_buffer_emptied(self->edit));
    /* A reader takes the machine of the first packet for the host. */
    if (entry->ordinal == 1 && self->query->catalog->first_packets.count > 1)
        nc_close(self->edit, nc_open_added_packet(self->edit, &entry->frame.packet));
    write_everywhere(self, nc_buffer_bytes(self->edit));
    if (NC_UNLIKELY(nc_has_leading_descriptor(&entry->frame.packet)) && nc_is_read(entry))
        write_leading_descriptor(self, entry);
    nc_load_exceptions(self, entry);
    self->picks.count = self->item_count = 0;
    const nc_window *window = self->plan.window;
    self->parser->taken = self->loaded.count > 0 || self->query->selection
                              ? (nc_span){INT64_MIN, INT64_MAX}
                              : (nc_span){window->bounds[0], window->bounds[window->pieces]};
    nc_parse_entry(self->parser, entry);
    self->loaded.count = 0;
    nc_log_state(self, entry);
    if (!nc_is_read(entry))
        return;
    const nc_kind *kind = self->parser->kind;
    if (kind && kind->why_inexact && nc_has_window(self->stage->options))
        nc_note(self->stage->faults, NORMCLOCK_INEXACT_CUT, "%s: %s", kind->name,
                kind->why_inexact);
    if (kind && kind->is_state && !kind->is_restated)
        nc_write_state_payload(self, entry);
    else
        nc_write_picks(self, entry);
}

/* Plain packets that go, as they are, to one piece. */
typedef struct {
    const nc_plain *first;
    int piece;
} batch;

static void write_batch(nc_writer *self, batch same, const nc_plain *end) {
    if (same.first == end || !nc_is_piece(self->plan.window, same.piece))
        return;
    size_t size = (size_t)(end[-1].frame - same.first->frame) + end[-1].shape->size;
    nc_put_plain(&self->rewriter, same.first, (size_t)(end - same.first), size,
                 nc_begin_piece(self, (unsigned)same.piece));
    nc_output_commit(self->stage->output);
}

/* What becomes of a plain packet: the piece that it goes to as it is, or one of these. */
enum { GOES_NOWHERE = -1, NEEDS_WRITING = -2, NEEDS_PARSING = -3 };

NC_INLINE int fate_of(nc_writer *self, const nc_plain *plain, uint64_t ordinal) {
    const nc_event_shape *event = &plain->shape->event;
    if (NC_UNLIKELY(ordinal >= self->next_ordinal || plain->sequence >= self->logs.count))
        return NEEDS_PARSING;
    int piece = nc_piece_at(self->plan.window, plain->time);
    if (NC_UNLIKELY(!event->is_simple) &&
        (nc_is_piece(self->plan.window, piece) || !nc_stands_alone(self->parser, plain)))
        return NEEDS_PARSING;
    self->parser->latest = NC_MAX(self->parser->latest, plain->time);
    if (NC_UNLIKELY(!event->is_simple))
        return GOES_NOWHERE;
    if (!nc_begin_plain_event(self->parser, plain, ordinal))
        return NEEDS_PARSING;
    if (!nc_is_piece(self->plan.window, piece))
        return GOES_NOWHERE;
    bool is_current = nc_is_up_to_date(&self->logs.at[plain->sequence], (unsigned)piece);
    if (NC_LIKELY(is_current && !self->query->selection) &&
        nc_deltas_hold(self->parser, (unsigned)piece))
        return piece;
    self->picks.count = self->item_count = 0;
    nc_finish_plain_event(self->parser, plain);
    if (self->picks.count == 0)
        return GOES_NOWHERE;
    uint32_t picked = 0;
    NC_EACH (pick, self->picks)
        picked += pick->choice.count;
    return is_current && picked == self->item_count && nc_deltas_hold(self->parser, (unsigned)piece)
               ? piece
               : NEEDS_WRITING;
}

/* Goes on from an event that needs nothing done, through those like it. Returns the next's index.
 */
static size_t pass_row(nc_writer *self, const nc_run *run, size_t at, int fate) {
    const nc_window *window = self->plan.window;
    const int piece = nc_piece_at(window, run->packets[at].time);
    if (fate == GOES_NOWHERE ? nc_is_piece(window, piece) : self->query->selection != NULL)
        return at + 1;
    const nc_span times = {piece < 0 ? INT64_MIN : window->bounds[piece],
                           piece == (int)window->pieces ? INT64_MAX
                                                        : window->bounds[piece + 1] - 1};
    const size_t end = (size_t)NC_MIN(run->count, self->next_ordinal - run->first_ordinal);
    const size_t next = nc_begin_row(self->parser, run, at, end, times);
    if (fate == GOES_NOWHERE || nc_deltas_hold(self->parser, (unsigned)piece))
        return next;
    nc_take_back_row(self->parser);
    return at + 1;
}

static void take_run(nc_consumer *consumer, const nc_run *run) {
    nc_writer *self = (nc_writer *)consumer;
    if (run->is_lost)
        return;
    batch same = {run->packets, GOES_NOWHERE};
    for (size_t i = 0, next; i < run->count; i = next) {
        const nc_plain *plain = &run->packets[i];
        int fate = fate_of(self, plain, run->first_ordinal + i);
        if (fate != same.piece) {
            write_batch(self, same, plain);
            same = (batch){plain, NC_MAX(fate, GOES_NOWHERE)};
        }
        next = fate >= GOES_NOWHERE && plain->shape->event.is_simple ? pass_row(self, run, i, fate)
                                                                     : i + 1;
        if (fate >= GOES_NOWHERE)
            continue;
        nc_entry entry;
        nc_plain_to_entry(self->stage->timeline, run, i, &entry);
        if (fate == NEEDS_PARSING) {
            take_entry(consumer, &entry);
        } else {
            nc_set_entry(self->parser, &entry);
            nc_log_state(self, &entry);
            nc_write_picks(self, &entry);
        }
    }
    write_batch(self, same, run->packets + run->count);
}

static void take_other(nc_consumer *consumer, const nc_frame *frame) {
    write_everywhere((nc_writer *)consumer, frame->bytes);
}

static void begin(nc_consumer *consumer) {
    nc_writer *self = (nc_writer *)consumer;
    nc_make_plan(&self->plan, self->query);
    nc_next_exception(self);
    nc_tape_rewind(&self->bundle_spans);
    self->own_sequence = self->query->catalog->highest_sequence + 1;
    nc_rewriter_begin(&self->rewriter, self->stage);
    /* The plan may want an item that the selection does not, so this reading sees them all. */
    nc_query_begin(self->query, NC_WANTS_TO_WRITE, NULL, NULL, NULL);
    self->parser->take = nc_pick_item;
    self->parser->context = self;
    self->stage->output->pieces = self->plan.window->pieces;
}

nc_consumer *nc_cut_new(nc_query *query) {
    nc_stage *stage = query->stage;
    nc_writer *self = NC_NEW(stage->buffers, nc_writer);
    self->consumer = (nc_consumer){.begin = begin,
                                   .run = take_run,
                                   .entry = take_entry,
                                   .other = take_other,
                                   .reads_events = true};
    self->query = query;
    self->stage = stage;
    self->parser = &query->parser;
    nc_buffer_init(&self->plan.scratch, stage->buffers, nc_packet_room(stage->options));
    self->edit = &self->plan.scratch;
    nc_tape_init(&self->bundle_spans, stage->lasting, stage->spill, BUNDLE_SPANS_BLOCK);
    query->catalog->bundle_spans = &self->bundle_spans;
    query->survey_wants = NC_WANTS_EVENTS | NC_WANTS_FLOWS | NC_WANTS_SERIALS;
    return &self->consumer;
}
