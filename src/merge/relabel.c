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
            nc_put_like(out, &field, salted(self, field.value));
        } else if (kind == ID || kind == FIXED_ID) {
            put_packed_ids(self, &field, kind == FIXED_ID, out);
        }
    }
    nc_put(out, nc_between(copied, nc_end(fields)));
}

/* The usual packet is a track event whose ids are random, and so keep their width. */
enum { MOST_PATCHES = 8 };
typedef struct {
    size_t count;
    struct {
        const uint8_t *at;
        uint64_t flipped;
    } words[MOST_PATCHES];
} patches;

NC_INLINE bool find_patches(const nc_relabeller *self, nc_bytes event, patches *found) {
    NC_EACH_FIELD (field, event) {
        role kind = role_of(EVENT, &field);
        if (NC_LIKELY(kind == PLAIN))
            continue;
        if (kind < MESSAGES || !nc_is_number(&field) || field.value == 0 ||
            field.end - field.head < (ptrdiff_t)sizeof(uint64_t) || found->count == MOST_PATCHES)
            return false;
        found->words[found->count].at = field.head;
        found->words[found->count++].flipped =
            field.type == NC_VARINT ? nc_spread7(self->salt) : self->salt;
    }
    return true;
}

/* False if it is not that, and then nothing is written. */
NC_INLINE bool put_usual(nc_relabeller *self, nc_bytes body, uint32_t machine, nc_buffer *out) {
    patches found;
    found.count = 0;
    const uint8_t *id = NULL, *after_id = NULL;
    uint32_t sequence = 0;
    NC_EACH_FIELD (field, body) {
        role kind = role_of(PACKET, &field);
        if (kind == SEQUENCE && field.type == NC_VARINT && !id) {
            id = field.head, after_id = field.end;
            sequence = (uint32_t)field.value;
        } else if (kind != PLAIN &&
                   !(kind == EVENT && find_patches(self, nc_contents(&field), &found))) {
            return false;
        }
    }
    if (!id)
        return false;
    sequence = sequence_for(self, sequence);
    ptrdiff_t growth = (ptrdiff_t)nc_varint_size(sequence) - (after_id - id);
    size_t size = (size_t)((ptrdiff_t)body.size + growth) +
                  (machine ? MACHINE_TAG_SIZE + nc_varint_size(machine) : 0);
    uint8_t *to = nc_buffer_room(out, size + 3 * (size_t)NC_VARINT_MAX);
    *to++ = NC_PACKET_TAG;
    to = nc_write_varint(to, size);
    if (machine)
        to = nc_write_varint(nc_write_varint(to, MACHINE_TAG), machine);
    memcpy(to, body.data, (size_t)(id - body.data));
    uint8_t *tail = nc_write_varint(to + (id - body.data), sequence);
    out->at = mempcpy(tail, after_id, (size_t)(nc_end(body) - after_id));
    for (size_t i = 0; i < found.count; i++) {
        const uint8_t *at = found.words[i].at;
        nc_store64(to + (at - body.data) + (at > id ? growth : 0),
                   nc_load64(at) ^ found.words[i].flipped);
    }
    return true;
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
    if (self->salt && !self->legacy_label && put_usual(self, nc_contents(frame), machine, out))
        return;
    nc_nest packet = nc_open(out, Trace_packet_tag, nc_contents(frame).size);
    if (machine != 0)
        nc_put_number(out, TracePacket_machine_id_tag, machine);
    put_fields(self, PACKET, nc_contents(frame), out);
    if (self->legacy_label && is_unlabelled_legacy(nc_contents(frame)))
        nc_put_number(out, TracePacket_timestamp_clock_id_tag, self->legacy_label);
    nc_close(out, packet);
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
