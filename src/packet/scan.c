#include "packet/scan.h"

/* Each part, by field number. */
static const uint8_t parts[] = {
    [TracePacket_track_event_tag] = NC_TRACK_EVENT,
    [TracePacket_interned_data_tag] = NC_INTERNED,
    [TracePacket_defaults_tag] = NC_DEFAULTS,
    [TracePacket_ftrace_events_tag] = NC_FTRACE,
    [TracePacket_clock_snapshot_tag] = NC_SNAPSHOT,
    [TracePacket_remote_clock_sync_tag] = NC_REMOTE_SYNC,
    [TracePacket_service_event_tag] = NC_SERVICE_EVENT,
    [TracePacket_extension_descriptor_tag] = NC_EXTENSIONS,
    [TracePacket_track_descriptor_tag] = NC_TRACK_DESCRIPTOR,
    [TracePacket_thread_descriptor_tag] = NC_THREAD_DESCRIPTOR,
    [TracePacket_streaming_profile_packet_tag] = NC_SAMPLES,
    [TracePacket_chrome_events_tag] = NC_CHROME_LEGACY,
    [TracePacket_chrome_metadata_tag] = NC_CHROME_LEGACY,
    [TracePacket_synchronization_marker_tag] = NC_MARKER,
    [TracePacket_protovms_tag] = NC_PROTOVM,
    [TracePacket_compressed_packets_tag] = NC_DEFLATED,
    [TracePacket_zstd_compressed_packets_tag] = NC_ZSTD,
};

nc_part nc_part_of_field(uint32_t number) {
    return number < sizeof parts ? (nc_part)parts[number] : NC_NO_PART;
}

/* Short ones, which come in rows, and are most of the fields of the events that have no shape. */
NC_INLINE const uint8_t *skip_annotations(const uint8_t *at, const uint8_t *end) {
    while (end - at >= 2 && at[0] == NC_TAG(TrackEvent_debug_annotations_tag, NC_DELIMITED) &&
           at[1] < 0x80 && at[1] <= end - at - 2)
        at += 2 + at[1];
    return at;
}

NC_INLINE uint32_t scan_legacy_times(nc_packet *packet) {
    enum {
        OF_INTEREST = 1 << TrackEvent_timestamp_delta_us_tag | 1 << TrackEvent_legacy_event_tag |
                      1 << TrackEvent_timestamp_absolute_us_tag
    };
    const uint8_t *at = packet->part[NC_TRACK_EVENT].data;
    const uint8_t *const end = nc_end(packet->part[NC_TRACK_EVENT]);
    uint32_t has = 0;
    for (uint64_t tag, value; (at = skip_annotations(at, end)) < end;) {
        const uint8_t *head = nc_read_tag(at, end, &tag);
        if (!head || !(at = nc_skip_value(tag, head, end)))
            break;
        const uint32_t number = (uint32_t)(tag >> 3);
        if (NC_LIKELY(!(OF_INTEREST >> number % 32 & 1)))
            continue;
        packet->has_legacy_event |= number == TrackEvent_legacy_event_tag;
        if ((tag & 7) != NC_VARINT || !nc_read_varint(head, end, &value))
            continue;
        if (number == TrackEvent_timestamp_delta_us_tag) {
            has |= NC_HAS_LEGACY_DELTA;
            packet->legacy_delta_us = (int64_t)value;
        } else if (number == TrackEvent_timestamp_absolute_us_tag) {
            has |= NC_HAS_LEGACY_ABSOLUTE;
            packet->legacy_absolute_us = (int64_t)value;
        }
    }
    return has;
}

NC_INLINE uint32_t scan_message(nc_packet *packet, const nc_field *field, uint32_t has) {
    nc_part part = nc_part_of_field(field->number);
    if (part != NC_NO_PART) {
        packet->part[part] = nc_contents(field);
        has |= has & NC_HAS(part) ? NC_HAS_REPEATS : NC_HAS(part);
    }
    if (part == NC_INTERNED || part == NC_DEFAULTS)
        return has;
    if (packet->payload_field)
        has |= NC_HAS_REPEATS;
    if (!packet->payload_field || part == NC_TRACK_EVENT ||
        field->number == packet->payload_field) {
        packet->payload_field = field->number;
        packet->payload = nc_contents(field);
        packet->payload_start = field->start;
    }
    return has;
}

/* What is only settled at the packet's end. */
typedef struct {
    uint32_t has, flags;
    bool is_cleared, has_dropped;
} findings;

NC_INLINE void scan_number(nc_packet *packet, const nc_field *field, findings *found) {
    switch (field->number) {
    case TracePacket_timestamp_tag:
        found->has |= found->has & NC_HAS_TIMESTAMP ? NC_HAS_REPEATS : NC_HAS_TIMESTAMP;
        packet->timestamp = (int64_t)field->value;
        packet->timestamp_field = nc_whole(field);
        break;
    case TracePacket_sequence_id_tag:
        found->has |= NC_HAS_SEQUENCE;
        packet->sequence = (uint32_t)field->value;
        packet->sequence_field = nc_whole(field);
        break;
    case TracePacket_timestamp_clock_id_tag:
        found->has |= found->has & NC_HAS_LABEL ? NC_HAS_REPEATS : NC_HAS_LABEL;
        packet->label = (uint32_t)field->value;
        packet->label_field = nc_whole(field);
        break;
    case TracePacket_sequence_flags_tag: found->flags = (uint32_t)field->value; break;
    case TracePacket_incremental_state_cleared_tag: found->is_cleared = field->value != 0; break;
    case TracePacket_previous_packet_dropped_tag:
        found->has_dropped = (uint32_t)field->value != 0;
        break;
    case TracePacket_machine_id_tag: packet->machine = (uint32_t)field->value; break;
    default: break;
    }
}

/* Returns the field's end, or NULL if it is malformed. */
NC_INLINE const uint8_t *scan_field(nc_packet *packet, findings *found, uint64_t tag,
                                    const uint8_t *start, const uint8_t *head, const uint8_t *end) {
    nc_field field = {.start = start};
    if (nc_read_contents(nc_read_value(tag, head, end, &field), end, &field) != NC_WHOLE)
        return NULL;
    if (nc_is_number(&field))
        scan_number(packet, &field, found);
    else
        found->has = scan_message(packet, &field, found->has);
    return field.end;
}

/* Each of the usual tags gets a copy of scan_field() with only its own steps. */
#define USUAL(name, type)                                                                          \
    if (tag == NC_TAG(TracePacket_##name##_tag, type))                                             \
    return scan_field(packet, found, NC_TAG(TracePacket_##name##_tag, type), at, head, end)

NC_INLINE const uint8_t *scan_next(nc_packet *packet, findings *found, const uint8_t *at,
                                   const uint8_t *end) {
    uint64_t tag;
    const uint8_t *head = nc_read_tag(at, end, &tag);
    if (NC_UNLIKELY(!head))
        return NULL;
    USUAL(timestamp, NC_VARINT);
    USUAL(sequence_id, NC_VARINT);
    USUAL(trusted_uid, NC_VARINT);
    USUAL(track_event, NC_DELIMITED);
    USUAL(sequence_flags, NC_VARINT);
    USUAL(trusted_pid, NC_VARINT);
    USUAL(timestamp_clock_id, NC_VARINT);
    return scan_field(packet, found, tag, at, head, end);
}

bool nc_scan_packet(nc_bytes body, nc_packet *packet) {
    findings found = {0};
    packet->body = body;
    packet->label = packet->sequence = packet->machine = packet->payload_field = 0;
    packet->timestamp = 0;
    packet->has_legacy_event = false;
    packet->payload = nc_between(body.data, body.data);

    for (const uint8_t *at = body.data, *end = nc_end(body); at < end;)
        if (!(at = scan_next(packet, &found, at, end)))
            return false;
    if (found.has & NC_HAS(NC_TRACK_EVENT))
        found.has |= scan_legacy_times(packet);
    found.has |= found.is_cleared || found.flags & NC_FLAG_CLEARED ? NC_HAS_CLEAR
                 : found.has_dropped                               ? NC_HAS_LOSS
                                                                   : 0;
    packet->has = found.has | (found.flags & NC_FLAG_NEEDS_STATE ? NC_NEEDS_STATE : 0);
    return true;
}

size_t nc_size_of_leading_events(nc_bytes frames) {
    enum { EVENT_TAG = NC_TAG(TracePacket_track_event_tag, NC_DELIMITED) };
    enum { WIRE_TYPE = 0x07 };
    const uint8_t *frame = frames.data, *const end = nc_end(frames);
    while (frame < end && *frame == NC_PACKET_TAG) {
        uint64_t size, ignored;
        const uint8_t *at = nc_read_length(frame + 1, end, &size);
        if (!at || size >= (size_t)(end - at))
            break;
        const uint8_t *const next = at + size;
        while (at && at < next && *at != EVENT_TAG) {
            at = *at & WIRE_TYPE ? NULL : nc_skip_varint(at, end);
            at = at ? nc_read_uneven_varint(at, end, &ignored) : NULL;
        }
        if (!at || at >= next)
            break;
        frame = next;
    }
    return (size_t)(frame - frames.data);
}
