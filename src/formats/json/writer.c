/* Writes the sorted records as packets, in order of time.
 *
 * A slice becomes a begin and an end, which must nest. One that would not on its own track goes to
 * a lane: another track, beneath that one. */
#include "formats/json/trace.h"

enum {
    DEEPEST = 512,      /* The trace processor drops a slice below so many. */
    SEARCHED_LANES = 8, /* Any further lane is used again only once it is empty. */
    THREAD_TIME_TAG_SIZE = 2,
};

typedef struct {
    int64_t time, thread_us;
} open_end;

/* Of any track. */
typedef struct {
    NC_ARRAY(open_end) ends; /* Of the slices in progress, outermost first. */
    uint32_t endless;        /* How many more lie around those. */
    bool is_spare;           /* It is a lane that is not searched. */

    nc_indexes lanes, empty_lanes;
    uint32_t latest_lane; /* Where its latest slice went, which may be itself, */
    int64_t latest_start; /* and when that began. */
    nc_out_sequence *profiles;
} track_state;

typedef struct {
    int64_t time;
    uint32_t track;
} due_end;

struct nc_json_writer {
    nc_json_trace *trace;
    nc_packets *packets;
    nc_out_sequence *events, descriptors;
    bool has_begun;
    uint32_t described, profile_sequences;
    NC_ARRAY(track_state) tracks;
    NC_ARRAY(due_end) due; /* A heap. Some have been written already. */
    const nc_json_record *record;
};

static void push_due(nc_json_writer *self, due_end end) {
    (void)NC_PUSH(self->trace->arena, self->due);
    uint32_t at = self->due.count - 1;
    for (; at > 0 && end.time < self->due.at[(at - 1) / 2].time; at = (at - 1) / 2)
        self->due.at[at] = self->due.at[(at - 1) / 2];
    self->due.at[at] = end;
}

static due_end pop_due(nc_json_writer *self) {
    due_end *heap = self->due.at;
    const uint32_t count = --self->due.count;
    const due_end first = heap[0], last = heap[count];
    uint32_t at = 0;
    for (uint32_t child; (child = 2 * at + 1) < count; at = child) {
        child += heap[child + 1].time < heap[child].time;
        if (last.time <= heap[child].time)
            break;
        heap[at] = heap[child];
    }
    heap[at] = last;
    return first;
}

static void describe(nc_json_writer *self, nc_out_sequence *sequence, uint32_t track) {
    nc_describe_json_track(&self->trace->tracks, track, nc_begin_packet(self->packets, sequence));
    nc_end_packet(self->packets);
}

/* Writes a packet, but for the last `size` bytes of its track event. A `type` of 0 is left to
 * those. This is the hot path, so the lengths are worked out first, and the room is checked once.
 */
NC_INLINE void start_event(nc_json_writer *self, const nc_out_sequence *sequence, int64_t time,
                           uint32_t track, unsigned type, size_t size) {
    enum { TAG = 1, SHORT_FIELD = 2, LABEL_FIELD = 3, MOST_BYTES = 64 };
    const bool is_early = time < 0;
    const uint64_t stamp = (uint64_t)(is_early ? nc_early_time(&self->trace->anchor, time) : time);
    const uint64_t uuid = nc_uuid_of_track(track);
    const size_t event = (type ? SHORT_FIELD : 0U) + TAG + nc_varint_size(uuid) + size;
    const size_t packet = TAG + nc_varint_size(stamp) + (is_early ? LABEL_FIELD : 0U) + TAG +
                          nc_varint_size(sequence->id) + SHORT_FIELD + TAG + nc_varint_size(event) +
                          event;
    uint8_t *at = nc_buffer_room(&self->packets->out, MOST_BYTES);
    at = nc_write_field(at, Trace_packet_tag, NC_DELIMITED, packet);
    at = nc_write_field(at, TracePacket_timestamp_tag, NC_VARINT, stamp);
    if (NC_UNLIKELY(is_early))
        at = nc_write_field(at, TracePacket_timestamp_clock_id_tag, NC_VARINT, NC_EARLY_CLOCK);
    at = nc_write_field(at, TracePacket_sequence_id_tag, NC_VARINT, sequence->id);
    at = nc_write_field(at, TracePacket_sequence_flags_tag, NC_VARINT, NC_FLAG_NEEDS_STATE);
    at = nc_write_field(at, TracePacket_track_event_tag, NC_DELIMITED, event);
    if (type)
        at = nc_write_field(at, TrackEvent_type_tag, NC_VARINT, type);
    self->packets->out.at = nc_write_field(at, TrackEvent_track_uuid_tag, NC_VARINT, uuid);
}

static void write_event(nc_json_writer *self, nc_out_sequence *sequence, uint32_t track,
                        unsigned type) {
    const nc_json_record *record = self->record;
    const int64_t time =
        record->time == NC_TIMELESS ? nc_first_json_time(&self->trace->anchor) : record->time;
    start_event(self, sequence, time, track, type, record->body_size);
    nc_put_json_body(&self->trace->records, record, &self->packets->out);
}

NC_INLINE void offer_if_empty(nc_json_writer *self, uint32_t lane) {
    const track_state *state = &self->tracks.at[lane];
    if (state->is_spare && state->ends.count == 0 && state->endless < DEEPEST)
        *NC_PUSH(self->trace->arena,
                 self->tracks.at[self->trace->tracks.all.at[lane].parent].empty_lanes) = lane;
}

NC_INLINE bool is_due(const track_state *state, int64_t time) {
    return state->ends.count > 0 && state->ends.at[state->ends.count - 1].time <= time;
}

static void end_slices(nc_json_writer *self, uint32_t track, int64_t time) {
    track_state *state = &self->tracks.at[track];
    while (is_due(state, time)) {
        const open_end end = state->ends.at[--state->ends.count];
        const bool is_timed = end.thread_us != NC_TIMELESS;
        start_event(self, self->events, end.time, track, NC_TYPE_END,
                    is_timed ? THREAD_TIME_TAG_SIZE + nc_varint_size((uint64_t)end.thread_us) : 0);
        if (is_timed)
            nc_put_number(&self->packets->out, TrackEvent_thread_time_absolute_us_tag,
                          (uint64_t)end.thread_us);
        offer_if_empty(self, track);
    }
}

/* Ends of the record's own time are written only now, so that a flow can still find its slice. */
NC_INLINE bool make_room(nc_json_writer *self, uint32_t track, int64_t end) {
    const track_state *state = &self->tracks.at[track];
    if (is_due(state, self->record->time))
        end_slices(self, track, self->record->time);
    return state->endless + state->ends.count < DEEPEST &&
           (state->ends.count == 0 || end <= state->ends.at[state->ends.count - 1].time);
}

static uint32_t add_lane(nc_json_writer *self, uint32_t track) {
    nc_arena *arena = self->trace->arena;
    const bool is_spare = self->tracks.at[track].lanes.count == SEARCHED_LANES;
    const uint32_t lane =
        nc_add_json_track(&self->trace->tracks, is_spare ? NC_OTHER_TRACK : NC_LANE_TRACK, track,
                          NC_LITERAL("Overlapping slices"));
    NC_SLOT(arena, self->tracks, lane)->is_spare = is_spare;
    if (!is_spare)
        *NC_PUSH(arena, self->tracks.at[track].lanes) = lane;
    describe(self, &self->descriptors, self->described++);
    return lane;
}

static uint32_t find_lane(nc_json_writer *self, uint32_t track, int64_t end) {
    track_state *state = &self->tracks.at[track];
    if (NC_LIKELY(make_room(self, track, end)))
        return track;
    NC_EACH (lane, state->lanes)
        if (make_room(self, *lane, end))
            return *lane;
    return state->empty_lanes.count > 0 ? state->empty_lanes.at[--state->empty_lanes.count]
                                        : add_lane(self, track);
}

static void write_slice(nc_json_writer *self) {
    const nc_json_record *slice = self->record;
    const bool is_instant = slice->kind == NC_INSTANT_RECORD;
    const int64_t end = slice->lasts ? slice->end : slice->time;
    const uint32_t lane = find_lane(self, slice->track, end);
    write_event(self, self->events, lane, is_instant ? NC_TYPE_INSTANT : NC_TYPE_BEGIN);
    self->tracks.at[slice->track].latest_lane =
        self->tracks.at[lane].is_spare ? slice->track : lane;
    self->tracks.at[slice->track].latest_start = slice->time;
    if (is_instant || end == NC_ENDLESS) {
        self->tracks.at[lane].endless += !is_instant;
        offer_if_empty(self, lane);
        return;
    }
    *NC_PUSH(self->trace->arena, self->tracks.at[lane].ends) =
        (open_end){end, nc_extra_of(slice).thread_us};
    push_due(self, (due_end){end, lane});
}

/* One that comes with a slice follows it to its lane. */
static void write_flow(nc_json_writer *self) {
    const nc_json_record *flow = self->record;
    const track_state *state = &self->tracks.at[flow->track];
    write_event(self, self->events,
                state->latest_start == flow->time ? state->latest_lane : flow->track, 0);
}

static void write_profile(nc_json_writer *self) {
    const uint32_t track = self->record->track;
    track_state *state = &self->tracks.at[track];
    if (!state->profiles) {
        state->profiles = NC_NEW(self->trace->arena, nc_out_sequence);
        state->profiles->id = NC_JSON_FIRST_PROFILE_SEQUENCE + self->profile_sequences++;
        nc_intern_text(self->packets, state->profiles, InternedData_debug_annotation_names_tag,
                       NC_LITERAL("data"));
        describe(self, state->profiles, track);
    }
    write_event(self, state->profiles, track, 0);
}

static void write_record(nc_json_writer *self) {
    switch (self->record->kind) {
    case NC_FLOW_RECORD: write_flow(self); break;
    case NC_EVENT_RECORD: write_event(self, self->events, self->record->track, 0); break;
    case NC_PROFILE_RECORD: write_profile(self); break;
    case NC_PACKET_RECORD:
        nc_put_json_body(&self->trace->records, self->record,
                         nc_begin_packet(self->packets, &self->descriptors));
        nc_end_packet(self->packets);
        break;
    default: write_slice(self);
    }
    self->record = nc_next_json_record(&self->trace->records);
}

nc_json_writer *nc_json_writer_new(nc_json_trace *trace) {
    nc_json_writer *self = NC_NEW(trace->arena, nc_json_writer);
    self->trace = trace;
    self->packets = trace->event.names.packets;
    self->events = &trace->event.names.sequence;
    self->descriptors.id = NC_JSON_TRACK_SEQUENCE;
    nc_settle_json_tracks(&trace->tracks);
    for (uint32_t track = 0; track < trace->tracks.all.count; track++)
        *NC_PUSH(trace->arena, self->tracks) = (track_state){.latest_lane = track};
    nc_rewind_json_records(&trace->records);
    self->record = nc_next_json_record(&trace->records);
    return self;
}

/* False once all that comes before the events is written. */
static bool write_preamble(nc_json_writer *self) {
    if (nc_put_interned(self->packets))
        return true;
    if (!self->has_begun) {
        self->has_begun = true;
        nc_start_sequence(self->packets, self->events);
        nc_put_json_snapshot(&self->trace->anchor, self->packets, self->events);
        nc_prepare_for_json_tracks(&self->trace->tracks, self->packets, &self->descriptors);
    }
    if (self->described == self->trace->tracks.all.count)
        return false;
    describe(self, &self->descriptors, self->described++);
    return true;
}

bool nc_write_json_trace(nc_json_writer *self) {
    if (write_preamble(self))
        return true;
    while (!nc_packets_are_enough(self->packets)) {
        if (self->due.count > 0 && (!self->record || self->due.at[0].time < self->record->time)) {
            const due_end end = pop_due(self);
            end_slices(self, end.track, end.time);
        } else if (self->record) {
            write_record(self);
        } else {
            return false;
        }
    }
    return true;
}
