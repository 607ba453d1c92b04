#include "payloads/kind.h"

#include "wire/write.h"

#define KINDS(name) extern const nc_kind nc_##name##_kinds[];
#include "kinds.inc"
#undef KINDS

static const nc_kind *const lists[] = {
#define KINDS(name) nc_##name##_kinds,
#include "kinds.inc"
#undef KINDS
};

const nc_kind *nc_kind_of(uint32_t field) {
    for (size_t list = 0; list < NC_COUNT(lists); list++)
        for (const nc_kind *kind = lists[list]; kind->field; kind++)
            if (kind->field == field)
                return kind;
    return NULL;
}

const nc_site_node *nc_all_sites(nc_arena *arena) {
    nc_site_node *root = NC_NEW(arena, nc_site_node);
    for (size_t list = 0; list < NC_COUNT(lists); list++)
        for (const nc_kind *kind = lists[list]; kind->field; kind++)
            for (const nc_site *site = kind->sites; site && site->path[0]; site++)
                nc_add_site(arena, root, site);
    return root;
}

static bool put_inner_state(nc_buffer *out, const nc_field *payload, uint32_t state_field) {
    uint8_t *start = out->at;
    nc_bytes contents = nc_contents(payload);
    nc_nest nest = nc_open(out, payload->number, 0);
    bool found = false;
    NC_EACH_FIELD (field, contents) {
        /* The numbers beside a descriptor say which CPU, GPU or session it is for. */
        bool is_state = nc_is_message(&field, state_field);
        bool names_owner = nc_is_number(&field) &&
                           (payload->number == TracePacket_ftrace_events_tag
                                ? field.number == FtraceBundle_cpu_tag
                                : payload->number == TracePacket_power_rails_tag ||
                                      payload->number == TracePacket_gpu_counter_event_tag);
        if (is_state || names_owner)
            nc_put(out, nc_whole(&field));
        found |= is_state;
    }
    nc_close(out, nest);
    if (!found)
        out->at = start;
    return found;
}

static bool is_sequence_state(uint32_t field) {
    return field == TracePacket_sequence_flags_tag ||
           field == TracePacket_incremental_state_cleared_tag ||
           field == TracePacket_previous_packet_dropped_tag ||
           field == TracePacket_first_packet_on_sequence_tag ||
           field == TracePacket_interned_data_tag || field == TracePacket_defaults_tag;
}

unsigned nc_put_parts(nc_buffer *out, const nc_packet *packet, unsigned parts) {
    const uint32_t changes_state =
        NC_HAS_CLEAR | NC_HAS_LOSS | NC_HAS(NC_INTERNED) | NC_HAS(NC_DEFAULTS);
    unsigned found = packet->has & changes_state ? parts & NC_SEQUENCE_STATE : 0;
    NC_EACH_FIELD (field, packet->body) {
        unsigned part = NC_SEQUENCE_STATE;
        if (!is_sequence_state(field.number) && nc_is_number(&field)) {
            bool is_time = field.number == TracePacket_timestamp_tag ||
                           field.number == TracePacket_timestamp_clock_id_tag;
            if (!is_time)
                nc_put(out, nc_whole(&field));
            continue;
        }
        if (!is_sequence_state(field.number)) {
            const nc_kind *kind = nc_kind_of(field.number);
            part = kind && kind->is_state ? NC_STATE_PAYLOAD : NC_EVENT_PAYLOAD;
            found |= parts & part;
            if (kind && kind->state_field &&
                (parts & (NC_STATE_PAYLOAD | NC_EVENT_PAYLOAD)) == NC_STATE_PAYLOAD &&
                put_inner_state(out, &field, kind->state_field))
                found |= NC_STATE_PAYLOAD;
        }
        if (parts & part)
            nc_put(out, nc_whole(&field));
    }
    return found;
}
