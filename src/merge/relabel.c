#include "merge/relabel.h"

#include "packet/scan.h"

/* What a field is, if it is anything that a merge changes. The first few are messages. */
typedef enum {
    PLAIN,
    PACKET,
    EVENT,
    LEGACY_EVENT,
    DESCRIPTOR,
    DEFAULTS,
    SYNC,
    SYNC_ROUND,
    MESSAGES,
    ID = MESSAGES, /* Perhaps packed. */
    FIXED_ID,
    SEQUENCE,
    MACHINE,
    SNAPSHOT,
    RANGE,
    SYNC_HOST
} role;

enum { FIELDS = 128 };
enum { MACHINE_TAG = NC_TAG(TracePacket_machine_id_tag, NC_VARINT), MACHINE_TAG_SIZE = 2 };

static const uint8_t roles[MESSAGES][FIELDS] = {
    [PACKET] = {[TracePacket_track_event_tag] = EVENT,
                [TracePacket_track_descriptor_tag] = DESCRIPTOR,
                [TracePacket_defaults_tag] = DEFAULTS,
                [TracePacket_remote_clock_sync_tag] = SYNC,
                [TracePacket_sequence_id_tag] = SEQUENCE,
                [TracePacket_machine_id_tag] = MACHINE,
                [TracePacket_clock_snapshot_tag] = SNAPSHOT,
                [TracePacket_track_event_range_of_interest_tag] = RANGE},
    [EVENT] = {[TrackEvent_track_uuid_tag] = ID,
               [TrackEvent_extra_counter_track_uuids_tag] = ID,
               [TrackEvent_extra_double_counter_track_uuids_tag] = ID,
               [TrackEvent_flow_ids_old_tag] = ID,
               [TrackEvent_terminating_flow_ids_old_tag] = ID,
               [TrackEvent_flow_ids_tag] = FIXED_ID,
               [TrackEvent_terminating_flow_ids_tag] = FIXED_ID,
               [TrackEvent_legacy_event_tag] = LEGACY_EVENT},
    [LEGACY_EVENT] = {[LegacyEvent_unscoped_id_tag] = ID,
                      [LegacyEvent_local_id_tag] = ID,
                      [LegacyEvent_global_id_tag] = ID,
                      [LegacyEvent_bind_id_tag] = ID},
    [DESCRIPTOR] = {[TrackDescriptor_uuid_tag] = ID, [TrackDescriptor_parent_uuid_tag] = ID},
    [DEFAULTS] = {[PacketDefaults_track_event_tag] = EVENT},
    [SYNC] = {[RemoteClockSync_rounds_tag] = SYNC_ROUND},
    [SYNC_ROUND] = {[SyncRound_host_tag] = SYNC_HOST},
};

NC_INLINE role role_of(role message, const nc_field *field) {
    return field->number < FIELDS ? (role)roles[message][field->number] : PLAIN;
}

/* 56 bits, so that a random id keeps its width. Multiplying by an odd number loses nothing. */
uint64_t nc_salt_of(uint32_t number) {
    return number * UINT64_C(0x9e3779b97f4a7c15) << 8 >> 8;
}

void nc_reserve_sequence(nc_relabeller *self, uint32_t id) {
    nc_map_put(self->arena, &self->used_sequences, id, 0, 0);
}

static uint32_t sequence_for(nc_relabeller *self, uint32_t id) {
    uint32_t known = nc_map_find(&self->sequences, id, 0);
    if (NC_LIKELY(known != NC_NONE) || id == 0)
        return id ? known : 0;
    uint32_t fresh = id;
    while (fresh == NC_NONE || nc_map_find(&self->used_sequences, fresh, 0) != NC_NONE)
        fresh = ++self->last_spare_sequence;
    nc_reserve_sequence(self, fresh);
    nc_map_put(self->arena, &self->sequences, id, 0, fresh);
    return fresh;
}

/* 0 is the track of events that have none. */
static uint64_t salted(const nc_relabeller *self, uint64_t id) {
    return id ? id ^ self->salt : 0;
}

/* A random id is this wide, and can be salted in place by changing its first word. */
static bool is_wide(const nc_field *id) {
    return id->end - id->head >= (ptrdiff_t)sizeof(uint64_t);
}

static uint64_t salt_in_word(const nc_relabeller *self, const nc_field *id) {
    return id->type == NC_VARINT ? nc_spread7(self->salt) : self->salt;
}

static void put_id(const nc_relabeller *self, const nc_field *id, nc_buffer *out) {
    if (!is_wide(id) || id->value == 0) {
        nc_put_like(out, id, salted(self, id->value));
        return;
    }
    nc_put(out, nc_whole(id));
    nc_store64(out->at - (id->end - id->head), nc_load64(id->head) ^ salt_in_word(self, id));
}

static void put_packed_ids(const nc_relabeller *self, const nc_field *field, bool are_fixed,
                           nc_buffer *out) {
    nc_bytes rest = nc_contents(field);
    nc_nest list = nc_reopen(out, field);
    for (uint64_t id; !are_fixed && nc_take_varint(&rest, &id);)
        nc_put_varint(out, salted(self, id));
    for (; are_fixed && rest.size >= sizeof(uint64_t); rest = nc_after(rest, sizeof(uint64_t))) {
        nc_store64(nc_buffer_room(out, sizeof(uint64_t)), salted(self, nc_load64(rest.data)));
        out->at += sizeof(uint64_t);
    }
    nc_put(out, rest);
    nc_close(out, list);
}

static bool stays(const nc_relabeller *self, role kind, const nc_field *field) {
    switch (kind) {
    case PLAIN: return true;
    case ID:
    case FIXED_ID: return self->salt == 0;
    case SEQUENCE: return self->salt == 0 || !nc_is_number(field);
    case MACHINE: return !nc_is_number(field);
    case SNAPSHOT: return !self->drops_snapshots;
    case RANGE: return !self->drops_ranges;
    case SYNC_HOST: return !self->drops_sync_hosts;
    default: return nc_is_number(field);
    }
}

/* NOLINTNEXTLINE(misc-no-recursion): the table of roles has no cycle. */
static void put_fields(nc_relabeller *self, role message, nc_bytes fields, nc_buffer *out) {
    const uint8_t *copied = fields.data;
    NC_EACH_FIELD (field, fields) {
        role kind = role_of(message, &field);
        if (stays(self, kind, &field))
            continue;
        nc_put(out, nc_between(copied, field.start));
        copied = field.end;
        if (kind < MESSAGES) {
            nc_nest nest = nc_reopen(out, &field);
            put_fields(self, kind, nc_contents(&field), out);
            nc_close(out, nest);
        } else if (kind == SEQUENCE) {
            nc_put_like(out, &field, sequence_for(self, (uint32_t)field.value));
        } else if ((kind == ID || kind == FIXED_ID) && nc_is_number(&field)) {
            put_id(self, &field, out);
        } else if (kind == ID || kind == FIXED_ID) {
            put_packed_ids(self, &field, kind == FIXED_ID, out);
        }
    }
    nc_put(out, nc_between(copied, nc_end(fields)));
}

static bool is_unlabelled_legacy(nc_bytes body) {
    const uint32_t timed_legacy = NC_HAS(NC_CHROME_LEGACY) | NC_HAS_TIMESTAMP;
    nc_packet packet;
    return nc_scan_packet(body, &packet) &&
           (packet.has & (timed_legacy | NC_HAS_LABEL)) == timed_legacy;
}

void nc_put_relabelled(nc_relabeller *self, const nc_field *frame, uint32_t machine,
                       nc_buffer *out) {
    if (!nc_is_message(frame, Trace_packet_tag) || frame->value == 0) {
        nc_put(out, nc_whole(frame));
        return;
    }
    nc_nest packet = nc_open(out, Trace_packet_tag, nc_contents(frame).size);
    if (machine != 0)
        nc_put_number(out, TracePacket_machine_id_tag, machine);
    put_fields(self, PACKET, nc_contents(frame), out);
    if (self->legacy_label && is_unlabelled_legacy(nc_contents(frame)))
        nc_put_number(out, TracePacket_timestamp_clock_id_tag, self->legacy_label);
    nc_close(out, packet);
}

/* False unless they can all be salted in place. */
static bool find_ids(const nc_relabeller *self, const uint8_t *body, nc_bytes event,
                     nc_id_layout *layout) {
    size_t count = 0;
    NC_EACH_FIELD (field, event) {
        role kind = role_of(EVENT, &field);
        if (kind == PLAIN)
            continue;
        if (kind < MESSAGES || !nc_is_number(&field) || !is_wide(&field) || count == NC_LAYOUT_IDS)
            return false;
        layout->id_at[count] = (uint16_t)(field.head - body);
        layout->value_bits[count] = field.type == NC_VARINT ? ~NC_CONTINUATION_BITS : UINT64_MAX;
        layout->salts[count++] = salt_in_word(self, &field);
    }
    return true;
}

NC_NOINLINE static bool find_layout(const nc_relabeller *self, nc_bytes body,
                                    nc_id_layout *layout) {
    *layout = (nc_id_layout){.size = (uint16_t)body.size};
    for (size_t i = 0; i < NC_LAYOUT_IDS; i++)
        layout->id_at[i] = layout->size;
    bool has_event = false;
    NC_EACH_FIELD (field, body) {
        role kind = role_of(PACKET, &field);
        if (kind == SEQUENCE && field.type == NC_VARINT && !layout->sequence.at)
            layout->sequence = nc_region_in(body.data, field.head, field.end);
        else if (kind == EVENT && !has_event && !nc_is_number(&field) &&
                 find_ids(self, body.data, nc_contents(&field), layout))
            has_event = true;
        else if (kind != PLAIN)
            return false;
    }
    return layout->sequence.at;
}

/* The filter writes the placed packets of one shape alike, but for the widths of their times. */
NC_INLINE const nc_id_layout *layout_of(nc_relabeller *self, const nc_shapes *shapes,
                                        const nc_shape *shape, nc_bytes body) {
    uint64_t serial = nc_serial_of_shape(shapes, shape);
    nc_id_layout *layout = &self->layouts[serial % NC_LAYOUTS];
    if (NC_UNLIKELY(layout->shape != serial || layout->size != body.size || !serial)) {
        layout->is_usual = find_layout(self, body, layout);
        layout->shape = serial;
    }
    return layout;
}

/* May read and write a block too many. The filter's buffer has that room after a run. */
NC_INLINE void copy_loosely(uint8_t *to, const uint8_t *from, size_t size) {
    enum { BLOCK = 64 };
    memcpy(to, from, BLOCK);
    for (size_t at = BLOCK; at < size; at += BLOCK)
        memcpy(to + at, from + at, BLOCK);
}

/* What the packets of one sequence get. Each is at most a word. */
typedef struct {
    uint64_t machine_field, sequence;
    size_t machine_size, sequence_size;
} labels;

static labels labels_of(uint32_t machine, uint32_t sequence) {
    uint8_t bytes[2 * NC_VARINT_MAX];
    labels made = {0};
    made.sequence_size =
        (size_t)(nc_write_varint(memset(bytes, 0, sizeof bytes), sequence) - bytes);
    made.sequence = nc_load64(bytes);
    if (machine)
        made.machine_size =
            (size_t)(nc_write_varint(nc_write_varint(bytes, MACHINE_TAG), machine) - bytes);
    made.machine_field = nc_load64(bytes);
    return made;
}

/* Writes what nc_put_relabelled() would, and returns its end. NULL if an id may be zero. */
NC_INLINE uint8_t *write_usual(const nc_id_layout *restrict layout, nc_bytes body, labels given,
                               uint8_t *restrict to) {
    const size_t head = layout->sequence.at, tail = head + layout->sequence.size;
    const size_t growth = given.sequence_size - layout->sequence.size;
    *to++ = NC_PACKET_TAG;
    to = nc_write_varint(to, given.machine_size + body.size + growth);
    nc_store64(to, given.machine_field);
    to += given.machine_size;
    copy_loosely(to, body.data, body.size);
    nc_store64(to + head, given.sequence);
    /* The service appends the sequence, so that little follows it. */
    if (NC_LIKELY(body.size - tail <= sizeof(uint64_t)))
        memcpy(to + (tail + growth), body.data + tail, sizeof(uint64_t));
    else
        copy_loosely(to + (tail + growth), body.data + tail, body.size - tail);
    bool may_be_zero = false;
#pragma GCC unroll 2
    for (size_t i = 0; i < NC_LAYOUT_IDS; i++) {
        const size_t at = layout->id_at[i];
        const uint64_t word = nc_load64(body.data + at), bits = layout->value_bits[i];
        may_be_zero |= (word & bits) < (bits & 1);
        nc_store64(to + (at + (at > head ? growth : 0)), word ^ layout->salts[i]);
    }
    return may_be_zero ? NULL : to + (body.size + growth);
}

void nc_put_run_relabelled(nc_relabeller *self, const nc_run *run, nc_bytes frames,
                           uint32_t machine, nc_buffer *out) {
    const uint8_t *at = frames.data, *const end = nc_end(frames);
    const nc_shapes *const shapes = run->shapes;
    uint32_t last_sequence = NC_NONE;
    labels given = {0};
    for (const nc_plain *plain = run->packets; at < end; plain++) {
        uint64_t size = 0;
        const uint8_t *start = at, *first = nc_read_length(at + 1, end, &size);
        const nc_bytes body = {first, (size_t)size};
        at = nc_end(body);
        if (NC_LIKELY(plain->time >= 0)) {
            if (NC_UNLIKELY(plain->sequence != last_sequence)) {
                uint32_t id = (uint32_t)nc_slot_value(&plain->shape->sequence, plain->frame);
                given = labels_of(machine, sequence_for(self, id));
                last_sequence = plain->sequence;
            }
            const nc_id_layout *layout = layout_of(self, shapes, plain->shape, body);
            uint8_t *to = nc_buffer_room(out, body.size + NC_OVERREACH);
            if (NC_LIKELY(layout->is_usual && (to = write_usual(layout, body, given, to)))) {
                out->at = to;
                continue;
            }
        }
        NC_EACH_FIELD (frame, nc_between(start, at))
            nc_put_relabelled(self, &frame, machine, out);
    }
}

/* The filter writes a label last, and would move it there again. Looks at the last eight bytes. */
static bool may_end_in_label(const uint8_t *end) {
    const uint64_t tag = NC_TAG(TracePacket_timestamp_clock_id_tag, NC_VARINT);
    const uint64_t ones = UINT64_MAX / 0xff, word = nc_load64(end - sizeof word);
    uint64_t differences =
        (word ^ ones * (tag & 0x7f) ^ NC_CONTINUATION_BITS) | (word >> 8 ^ ones * (tag >> 7));
    return (differences - ones) & ~differences & NC_CONTINUATION_BITS;
}

void nc_put_on_machine(nc_relabeller *self, nc_bytes frames, uint32_t machine, nc_output *output) {
    enum { SHORTEST = 6, SHORT = 62 };
    nc_buffer *out = nc_output_begin(output);
    uint8_t suffix[2 * NC_VARINT_MAX];
    uint8_t *after_tag = nc_write_varint(suffix, MACHINE_TAG);
    const size_t added = (size_t)(nc_write_varint(after_tag, machine) - suffix);
    const uint64_t suffix_word = nc_load64(suffix);
    for (const uint8_t *at = frames.data, *end = nc_end(frames); at < end;) {
        /* A copy of a fixed size is faster, and the next frame overwrites its excess. */
        uint8_t *to = out->at, *full = out->start + NC_OUTPUT_BATCH;
        while (end - at >= 2 + SHORT && to < full && at[0] == NC_PACKET_TAG && at[1] >= SHORTEST &&
               at[1] <= SHORT && !may_end_in_label(at + 2 + at[1])) {
            size_t size = at[1];
            memcpy(to, at, 2 + SHORT);
            to[1] = (uint8_t)(size + added);
            nc_store64(to + 2 + size, suffix_word);
            to += 2 + size + added;
            at += 2 + size;
        }
        out->at = to;
        nc_field frame;
        if (nc_read_field(at, end, &frame) != NC_WHOLE)
            break;
        at = frame.end;
        if (nc_is_message(&frame, Trace_packet_tag) && frame.value >= SHORTEST &&
            !may_end_in_label(at)) {
            nc_put_byte(out, NC_PACKET_TAG);
            nc_put_varint(out, frame.value + added);
            nc_put(out, nc_contents(&frame));
            nc_put(out, (nc_bytes){suffix, added});
        } else {
            nc_put_relabelled(self, &frame, machine, out);
        }
        nc_output_commit(output);
    }
    nc_output_commit(output);
}
