#include "packet/scan.h"

/* Each part plus one, by field number. */
static const uint8_t parts[] = {
    [TracePacket_track_event_tag] = NC_TRACK_EVENT + 1,
    [TracePacket_interned_data_tag] = NC_INTERNED + 1,
    [TracePacket_defaults_tag] = NC_DEFAULTS + 1,
    [TracePacket_ftrace_events_tag] = NC_FTRACE + 1,
    [TracePacket_clock_snapshot_tag] = NC_SNAPSHOT + 1,
    [TracePacket_remote_clock_sync_tag] = NC_REMOTE_SYNC + 1,
    [TracePacket_service_event_tag] = NC_SERVICE_EVENT + 1,
    [TracePacket_extension_descriptor_tag] = NC_EXTENSIONS + 1,
    [TracePacket_track_descriptor_tag] = NC_TRACK_DESCRIPTOR + 1,
    [TracePacket_thread_descriptor_tag] = NC_THREAD_DESCRIPTOR + 1,
    [TracePacket_streaming_profile_packet_tag] = NC_SAMPLES + 1,
    [TracePacket_chrome_events_tag] = NC_CHROME_LEGACY + 1,
    [TracePacket_chrome_metadata_tag] = NC_CHROME_LEGACY + 1,
    [TracePacket_synchronization_marker_tag] = NC_MARKER + 1,
    [TracePacket_protovms_tag] = NC_PROTOVM + 1,
    [TracePacket_compressed_packets_tag] = NC_DEFLATED + 1,
    [TracePacket_zstd_compressed_packets_tag] = NC_ZSTD + 1,
};

nc_part nc_part_of_field(uint32_t number) {
    return number < sizeof parts && parts[number] ? (nc_part)(parts[number] - 1) : NC_PARTS;
}

NC_INLINE uint32_t scan_legacy_times(nc_packet *packet) {
    nc_bytes event = packet->part[NC_TRACK_EVENT];
    uint32_t has = 0;
    NC_EACH_FIELD (field, event) {
        if (field.type != NC_VARINT)
            continue;
        if (field.number == TrackEvent_timestamp_delta_us_tag) {
            has |= NC_HAS_LEGACY_DELTA;
            packet->legacy_delta_us = (int64_t)field.value;
        } else if (field.number == TrackEvent_timestamp_absolute_us_tag) {
            has |= NC_HAS_LEGACY_ABSOLUTE;
            packet->legacy_absolute_us = (int64_t)field.value;
        }
    }
    return has;
}

NC_INLINE uint32_t scan_message(nc_packet *packet, const nc_field *field, uint32_t has) {
    nc_part part = nc_part_of_field(field->number);
    if (part != NC_PARTS) {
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
    }
    return has;
}

bool nc_scan_packet(nc_bytes body, nc_packet *packet) {
    uint32_t has = 0, flags = 0, dropped = 0;
    bool cleared = false;
    packet->body = body;
    packet->label = packet->sequence = packet->machine = packet->payload_field = 0;
    packet->timestamp = 0;
    packet->payload = nc_between(body.data, body.data);

    for (nc_field field = {.end = body.data}; field.end < nc_end(body);) {
        if (nc_read_field(field.end, nc_end(body), &field) != NC_WHOLE)
            return false;
        if (!nc_is_number(&field)) {
            has = scan_message(packet, &field, has);
        } else if (field.number == TracePacket_timestamp_tag) {
            has |= has & NC_HAS_TIMESTAMP ? NC_HAS_REPEATS : NC_HAS_TIMESTAMP;
            packet->timestamp = (int64_t)field.value;
            packet->timestamp_field = nc_whole(&field);
        } else if (field.number == TracePacket_sequence_id_tag) {
            has |= NC_HAS_SEQUENCE;
            packet->sequence = (uint32_t)field.value;
        } else if (field.number == TracePacket_sequence_flags_tag) {
            flags = (uint32_t)field.value;
        } else if (field.number == TracePacket_timestamp_clock_id_tag) {
            has |= has & NC_HAS_LABEL ? NC_HAS_REPEATS : NC_HAS_LABEL;
            packet->label = (uint32_t)field.value;
            packet->label_field = nc_whole(&field);
        } else if (field.number == TracePacket_incremental_state_cleared_tag) {
            cleared = field.value != 0;
        } else if (field.number == TracePacket_previous_packet_dropped_tag) {
            dropped = (uint32_t)field.value;
        } else if (field.number == TracePacket_machine_id_tag) {
            packet->machine = (uint32_t)field.value;
        }
    }
    if (has & NC_HAS(NC_TRACK_EVENT))
        has |= scan_legacy_times(packet);
    has |= cleared || flags & NC_FLAG_CLEARED ? NC_HAS_CLEAR : dropped ? NC_HAS_LOSS : 0;
    packet->has = has | (flags & NC_FLAG_NEEDS_STATE ? NC_NEEDS_STATE : 0);
    return true;
}
