/* Writes an importer's packets, and interns what they share. */
#pragma once

#include "base/pool.h"
#include "packet/scan.h"
#include "wire/write.h"

/* Set the first two members, and zero the other. It must not move once it has interned anything. */
typedef struct {
    uint32_t id;
    nc_bytes defaults; /* The fields of its TracePacketDefaults, if it has any. */
    uint32_t era;      /* In which its state was last cleared. */
} nc_out_sequence;

typedef struct {
    nc_out_sequence *sequence;
    uint32_t field, iid;
} nc_interned_entry;

typedef struct {
    nc_buffer out;
    nc_nest packet;
    uint32_t era;

    nc_arena arena; /* For the rest, and emptied with each era. */
    nc_pool pool;
    NC_ARRAY(nc_interned_entry) entries; /* By their numbers in the pool. */
    uint32_t unwritten;                  /* The first that is in no packet yet. */
    NC_TABLE(uint32_t) last_iids;
    nc_blob key;
} nc_packets;

enum { NC_ENOUGH_PACKETS = 64 * 1024 };

void nc_packets_init(nc_packets *packets, nc_arena *arena, size_t packet_limit);

NC_INLINE bool nc_packets_are_enough(const nc_packets *packets) {
    return packets->out.at - packets->out.start >= NC_ENOUGH_PACKETS;
}

/* Opens a packet, after any that start its sequence or define what has been interned. The caller
 * adds its fields to the buffer. `sequence` may be NULL. */
nc_buffer *nc_begin_packet(nc_packets *packets, nc_out_sequence *sequence);

NC_INLINE void nc_end_packet(nc_packets *packets) {
    nc_close(&packets->out, packets->packet);
}

/* Starts the sequence, unless it has started, for an importer that writes packets by itself. */
void nc_start_sequence(nc_packets *packets, nc_out_sequence *sequence);

/* A tag and a number or a length, for hot paths that have checked their room. */
NC_INLINE uint8_t *nc_write_field(uint8_t *at, uint32_t number, unsigned type, uint64_t value) {
    return nc_write_varint(nc_write_varint(at, NC_TAG(number, type)), value);
}

/* The iid of an entry in this field of InternedData. `contents` is the entry's other fields. Call
 * it between packets. */
uint32_t nc_intern_message(nc_packets *packets, nc_out_sequence *sequence, uint32_t field,
                           nc_bytes contents);

/* The same, for an entry whose only other field is number 2. */
uint32_t nc_intern_text(nc_packets *packets, nc_out_sequence *sequence, uint32_t field,
                        nc_bytes text);

/* The same, but 0 for a new one once enough has been interned. */
uint32_t nc_intern_text_if_room(nc_packets *packets, nc_out_sequence *sequence, uint32_t field,
                                nc_bytes text);

/* Writes a packet of definitions that are due. False if none are. An importer that interns while it
 * takes input calls this until then, so as not to write them all at once. */
bool nc_put_interned(nc_packets *packets);

/* Memory stays flat only if an importer then stops interning, or forgets. */
bool nc_has_interned_enough(const nc_packets *packets);

/* Every iid so far becomes void, and each sequence starts again at its next packet. */
void nc_forget_interned(nc_packets *packets);

/* After the snapshot that names `clock` as the trace clock. See NC_PLACEHOLDER_CLOCK. */
void nc_put_boot_placeholder(nc_packets *packets, uint32_t clock);
