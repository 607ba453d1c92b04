#include "formats/packets.h"

#include "packet/snapshot.h"

enum {
    IID_FIELD = 1, /* In every kind of entry. */
    TEXT_FIELD = 2,
    DEFINITIONS_PER_PACKET = 16 * 1024, /* In bytes. */
    SHARE_FOR_PACKETS = 8,
    SHARE_FOR_INTERNING = 4,
    ROOM_TO_GROW = 4, /* Tables leave their outgrown selves behind. */
};

#define MOST_INTERNED (32 * NC_MIB)

/* An entry is in the pool with this before its contents. */
typedef struct {
    uint32_t sequence, field;
} key_head;

void nc_packets_init(nc_packets *packets, nc_arena *arena, size_t packet_limit) {
    *packets = (nc_packets){0};
    nc_buffer_init(&packets->out, arena,
                   2 * NC_ENOUGH_PACKETS + NC_MIN(packet_limit, arena->size / SHARE_FOR_PACKETS));
    nc_arena_split(arena, &packets->arena, arena->size / SHARE_FOR_INTERNING,
                   "bytes for an imported trace's names");
    nc_forget_interned(packets);
}

bool nc_has_interned_enough(const nc_packets *packets) {
    return packets->pool.memory > NC_MIN(MOST_INTERNED, packets->arena.size / ROOM_TO_GROW);
}

void nc_forget_interned(nc_packets *packets) {
    nc_arena_reset(&packets->arena);
    *packets = (nc_packets){.out = packets->out,
                            .era = packets->era + 1,
                            .arena = packets->arena,
                            .unwritten = NC_NO_STRING + 1};
    nc_pool_init(&packets->pool, &packets->arena);
}

static nc_buffer *open_packet(nc_packets *packets, const nc_out_sequence *sequence,
                              unsigned flags) {
    nc_buffer *out = &packets->out;
    packets->packet = nc_open(out, Trace_packet_tag, 0);
    if (sequence) {
        nc_put_number(out, TracePacket_sequence_id_tag, sequence->id);
        nc_put_number(out, TracePacket_sequence_flags_tag, flags);
    }
    return out;
}

void nc_start_sequence(nc_packets *packets, nc_out_sequence *sequence) {
    if (sequence->era == packets->era)
        return;
    sequence->era = packets->era;
    nc_buffer *out = open_packet(packets, sequence, NC_FLAG_CLEARED);
    if (sequence->defaults.size > 0)
        nc_put_bytes(out, TracePacket_defaults_tag, sequence->defaults);
    nc_end_packet(packets);
}

static nc_buffer *continue_sequence(nc_packets *packets, nc_out_sequence *sequence) {
    if (sequence)
        nc_start_sequence(packets, sequence);
    return open_packet(packets, sequence, NC_FLAG_NEEDS_STATE);
}

bool nc_put_interned(nc_packets *packets) {
    if (packets->unwritten >= packets->entries.count)
        return false;
    nc_out_sequence *sequence = packets->entries.at[packets->unwritten].sequence;
    nc_buffer *out = continue_sequence(packets, sequence);
    nc_nest definitions = nc_open(out, TracePacket_interned_data_tag, 0);
    do {
        const nc_interned_entry *entry = &packets->entries.at[packets->unwritten];
        nc_nest definition = nc_open(out, entry->field, 0);
        nc_put_number(out, IID_FIELD, entry->iid);
        nc_put(out, nc_after(nc_pool_get(&packets->pool, packets->unwritten), sizeof(key_head)));
        nc_close(out, definition);
    } while (++packets->unwritten < packets->entries.count &&
             packets->entries.at[packets->unwritten].sequence == sequence &&
             out->at - definitions.length < DEFINITIONS_PER_PACKET);
    nc_close(out, definitions);
    nc_end_packet(packets);
    return true;
}

nc_buffer *nc_begin_packet(nc_packets *packets, nc_out_sequence *sequence) {
    while (nc_put_interned(packets)) {
    }
    return continue_sequence(packets, sequence);
}

static nc_bytes make_key(nc_packets *packets, const nc_out_sequence *sequence, uint32_t field,
                         nc_bytes contents) {
    key_head head = {sequence->id, field};
    nc_blob_set(&packets->arena, &packets->key, (nc_bytes){(const uint8_t *)&head, sizeof head});
    nc_blob_append(&packets->arena, &packets->key, contents);
    return nc_blob_bytes(&packets->key);
}

static nc_bytes make_text_key(nc_packets *packets, const nc_out_sequence *sequence, uint32_t field,
                              nc_bytes text) {
    uint8_t head[2 * NC_VARINT_MAX] = {NC_TAG(TEXT_FIELD, NC_DELIMITED)};
    make_key(packets, sequence, field, nc_between(head, nc_write_varint(head + 1, text.size)));
    nc_blob_append(&packets->arena, &packets->key, text);
    return nc_blob_bytes(&packets->key);
}

static uint32_t intern(nc_packets *packets, nc_out_sequence *sequence, uint32_t field,
                       nc_bytes key) {
    nc_arena *arena = &packets->arena;
    uint32_t number = nc_pool_add(&packets->pool, key);
    nc_interned_entry *entry = NC_SLOT(arena, packets->entries, number);
    if (!entry->sequence) {
        uint32_t *last_iid = NC_ENTRY(arena, packets->last_iids, field, sequence->id);
        *entry = (nc_interned_entry){sequence, field, ++*last_iid};
    }
    return entry->iid;
}

uint32_t nc_intern_message(nc_packets *packets, nc_out_sequence *sequence, uint32_t field,
                           nc_bytes contents) {
    return intern(packets, sequence, field, make_key(packets, sequence, field, contents));
}

uint32_t nc_intern_text(nc_packets *packets, nc_out_sequence *sequence, uint32_t field,
                        nc_bytes text) {
    return intern(packets, sequence, field, make_text_key(packets, sequence, field, text));
}

uint32_t nc_intern_text_if_room(nc_packets *packets, nc_out_sequence *sequence, uint32_t field,
                                nc_bytes text) {
    nc_bytes key = make_text_key(packets, sequence, field, text);
    if (!nc_has_interned_enough(packets))
        return intern(packets, sequence, field, key);
    return packets->entries.at[nc_pool_find(&packets->pool, key)].iid;
}

/* The readings are left out, so that they are 0 after any shift, and never step back in a merge. */
void nc_put_boot_placeholder(nc_packets *packets, uint32_t clock) {
    const uint32_t links[][2] = {{NC_BOOTTIME, NC_PLACEHOLDER_CLOCK},
                                 {NC_PLACEHOLDER_CLOCK, clock}};
    for (size_t i = 0; i < NC_COUNT(links) && clock != NC_BOOTTIME; i++) {
        nc_buffer *out = nc_begin_packet(packets, NULL);
        nc_nest snapshot = nc_open(out, TracePacket_clock_snapshot_tag, 0);
        for (size_t end = 0; end < 2; end++) {
            nc_nest reading = nc_open(out, ClockSnapshot_clocks_tag, 0);
            nc_put_number(out, ClockReading_clock_id_tag, links[i][end]);
            nc_close(out, reading);
        }
        nc_put_number(out, ClockSnapshot_primary_trace_clock_tag, clock);
        nc_close(out, snapshot);
        nc_end_packet(packets);
    }
}
