/* Says which packets are plain, from what the scanner finds in them. */
#include "timeline/plain.h"

enum { V8_PROFILE_PHASE = 'P' };

bool nc_is_v8_profile(nc_bytes track_event) {
    nc_bytes legacy = nc_find_bytes(track_event, TrackEvent_legacy_event_tag);
    return nc_find_number(legacy, LegacyEvent_phase_tag) == V8_PROFILE_PHASE;
}

static bool describes_task(nc_bytes descriptor) {
    NC_EACH_FIELD (field, descriptor)
        if (field.number == TrackDescriptor_process_tag ||
            field.number == TrackDescriptor_thread_tag)
            return true;
    return false;
}

/* NC_NONE unless runs may take the machine's packets. */
NC_INLINE uint32_t machine_of(const nc_timeline *timeline, uint32_t id) {
    if (NC_LIKELY(id == 0) || id == timeline->host_id)
        return timeline->knows_host ? NC_HOST : NC_NONE;
    const nc_machine *machine = NC_LOOK_UP(timeline->machines, id, 0);
    return machine && machine->is_routine ? (uint32_t)(machine - timeline->machines.at) : NC_NONE;
}

/* Whether the filter will never move a time inside one of the host's payloads. */
static bool leaves_payloads(const nc_timeline *timeline) {
    const normclock_options *options = timeline->options;
    return !options->shift_ns &&
           (!options->clock || (timeline->is_frozen && options->clock == timeline->trace_clock));
}

NC_INLINE bool has_plain_payload(const nc_shapes *shapes, const nc_timeline *timeline,
                                 const nc_packet *packet, uint32_t machine) {
    if (NC_LIKELY(packet->has & NC_HAS(NC_TRACK_EVENT)))
        return !(packet->has_legacy_event && nc_minds_phase(shapes, machine) &&
                 nc_is_v8_profile(packet->payload));
    if (packet->has & NC_HAS(NC_TRACK_DESCRIPTOR))
        return !describes_task(packet->payload);
    if (!nc_site_child(timeline->sites, packet->payload_field))
        return packet->payload_field || shapes->only_filters;
    return shapes->only_filters && machine == NC_HOST && leaves_payloads(timeline) &&
           (!nc_has_converted_items(packet) || nc_has_converted(timeline, NC_HOST));
}

/* Plans how the body is copied, less the timestamp's value and the label. */
NC_INLINE void plan_copies(nc_shape *shape, const uint8_t *frame, const nc_packet *packet) {
    const uint8_t *first = packet->body.data, *end = nc_end(packet->body);
    const uint8_t *value = packet->timestamp_field.data + 1,
                  *after = nc_end(packet->timestamp_field);
    nc_bytes label = packet->has & NC_HAS_LABEL ? packet->label_field : nc_between(end, end);
    shape->lead = shape->rest = (nc_region){0, 0};
    if (label.data < value) {
        shape->lead = nc_region_in(frame, first, label.data);
        first = nc_end(label);
    } else if (label.data == after) {
        after = nc_end(label);
    } else {
        shape->rest = nc_region_in(frame, nc_end(label), end);
        end = label.data;
    }
    shape->before = nc_region_in(frame, first, value);
    shape->after = nc_region_in(frame, after, end);
    shape->is_short = shape->lead.size + shape->rest.size == 0 &&
                      shape->before.size <= sizeof(uint64_t) && shape->after.size <= NC_SHAPE_HEAD;
    shape->kept_size =
        (uint16_t)(packet->body.size - label.size - (packet->timestamp_field.size - 1));
}

/* Only the low 32 bits of an id count, and the loop must not see the others. */
#define SEQUENCE_ID_BITS UINT64_C(0x0f7f7f7f7f)

NC_INLINE bool find_numbers(nc_shape *shape, const uint8_t *frame, const nc_packet *packet) {
    shape->sequence = shape->timestamp = (nc_slot){0};
    if (NC_LIKELY(packet->has & NC_HAS_SEQUENCE)) {
        nc_bytes field = packet->sequence_field;
        if (field.data[0] != NC_TAG(TracePacket_sequence_id_tag, NC_VARINT))
            return false;
        shape->sequence = nc_slot_in(frame, field.data + 1, nc_end(field));
        shape->sequence.bits &= SEQUENCE_ID_BITS;
    }
    if (NC_UNLIKELY(!(packet->has & NC_HAS_TIMESTAMP)))
        return true;
    nc_bytes field = packet->timestamp_field;
    shape->timestamp = nc_slot_in(frame, field.data + 1, nc_end(field));
    plan_copies(shape, frame, packet);
    return field.data[0] == NC_TAG(TracePacket_timestamp_tag, NC_VARINT);
}

enum {
    ALLOWED = NC_HAS_TIMESTAMP | NC_HAS_SEQUENCE | NC_HAS_LABEL | NC_NEEDS_STATE |
              NC_HAS(NC_TRACK_EVENT) | NC_HAS(NC_TRACK_DESCRIPTOR) | NC_HAS(NC_INTERNED)
};

bool nc_sketch_shape(const nc_shapes *shapes, const nc_timeline *timeline, nc_bytes frame,
                     nc_shape *shape) {
    nc_field field;
    nc_packet packet;
    if (frame.data[0] != NC_PACKET_TAG ||
        nc_read_field(frame.data, nc_end(frame), &field) != NC_WHOLE ||
        field.end != nc_end(frame) || field.value == 0 ||
        !nc_scan_packet(nc_contents(&field), &packet) || packet.has & ~(uint32_t)ALLOWED)
        return false;
    bool is_timed = packet.has & NC_HAS_TIMESTAMP;
    uint32_t machine = machine_of(timeline, packet.machine);
    if (machine == NC_NONE || !(is_timed || shapes->only_filters) ||
        !has_plain_payload(shapes, timeline, &packet, machine) ||
        !find_numbers(shape, frame.data, &packet))
        return false;
    unsigned traits = (is_timed ? NC_IS_TIMED : 0) |
                      (packet.has & NC_HAS_LABEL ? NC_IS_LABELLED : 0) |
                      (packet.has & NC_NEEDS_STATE ? NC_IS_STATEFUL : 0);
    shape->context = (nc_context){packet.label, (uint16_t)machine, (uint16_t)traits};
    shape->size = (uint16_t)frame.size;
    shape->label = packet.label;
    shape->is_bare_event =
        (packet.has & (NC_HAS(NC_TRACK_EVENT) | NC_HAS(NC_INTERNED))) == NC_HAS(NC_TRACK_EVENT);
    shape->has_interned = packet.has & NC_HAS(NC_INTERNED);
    shape->payload_field = packet.payload_field;
    shape->payload = nc_region_in(frame.data, packet.payload.data, nc_end(packet.payload));
    if (shapes->describes_events && packet.has & NC_HAS(NC_TRACK_EVENT))
        nc_describe_event(&shape->event, frame.data, packet.payload, shape->is_bare_event);
    else if (shapes->describes_events)
        shape->event = (nc_event_shape){0};
    return true;
}
