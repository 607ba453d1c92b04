#include "engine/hold.h"

enum { STATE_AT = offsetof(nc_entry, sequence), STATE_SIZE = sizeof(nc_entry) - STATE_AT };

/* A record is this, the entry's state and the frame. */
typedef struct {
    uint64_t offset;
    uint32_t size, is_packet;
} header;

/* Tiny packets would otherwise cost a hundred times their size. */
enum { MOST_BYTES = 4 * NC_HOLD_LIMIT };

bool nc_hold_push(nc_hold *hold, nc_arena *arena, const nc_entry *entry) {
    const nc_frame *frame = &entry->frame;
    if (frame->bytes.size > NC_HOLD_LIMIT - hold->trace_bytes ||
        hold->records.count + sizeof(header) + STATE_SIZE + frame->bytes.size > MOST_BYTES)
        return false;
    header head = {frame->offset, (uint32_t)frame->bytes.size, frame->is_packet};
    nc_blob_append(arena, &hold->records, (nc_bytes){(const uint8_t *)&head, sizeof head});
    nc_blob_append(arena, &hold->records,
                   (nc_bytes){(const uint8_t *)entry + STATE_AT, STATE_SIZE});
    nc_blob_append(arena, &hold->records, frame->bytes);
    hold->trace_bytes += frame->bytes.size;
    return true;
}

void nc_hold_peek(const nc_hold *hold, nc_entry *entry) {
    const uint8_t *record = hold->records.at + hold->taken;
    header head;
    memcpy(&head, record, sizeof head);
    memcpy((uint8_t *)entry + STATE_AT, record + sizeof head, STATE_SIZE);
    nc_bytes bytes = {record + sizeof head + STATE_SIZE, head.size};
    entry->frame = (nc_frame){.bytes = bytes, .offset = head.offset, .is_packet = head.is_packet};
    if (head.is_packet)
        nc_scan_packet(nc_find_bytes(bytes, Trace_packet_tag), &entry->frame.packet);
}

void nc_hold_pop(nc_hold *hold, const nc_entry *entry) {
    hold->taken += sizeof(header) + STATE_SIZE + entry->frame.bytes.size;
}
