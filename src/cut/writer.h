/* The state of the reading that writes the pieces. Private to this folder. */
#pragma once

#include "cut/plan.h"
#include "packet/payloads.h"
#include "rewrite/rewriter.h"

typedef struct {
    int64_t key;
    uint32_t index;
} nc_keyed;

/* A copy of a carried event, which has no time yet and needs little or no state. */
typedef struct {
    uint32_t sequence, machine; /* Indexes. */
    nc_bytes thread;            /* A packet that must come first, or nothing. */
    nc_bytes as_it_is, opener, closer;
    int64_t duration_us; /* If not 0, it replaces that of a legacy event. */

    /* For ftrace, those three are the fields of an event, and these make its bundle. */
    bool is_ftrace, is_reply;
    uint32_t cpu, tid, clock, ftrace_clock;
    nc_bytes envelope;

} nc_stored;

typedef struct {
    uint64_t bits[NORMCLOCK_MAX_PIECES / 64];
} nc_piece_set;

/* The trace processor reports an error for rails' descriptors that come without a sample, so they
 * wait for a piece's first. */
typedef struct {
    nc_blob descriptors;
    nc_piece_set told;
} nc_rails;

/* The total that a piece's reader has. */
typedef struct {
    int64_t whole;
    double real;
    uint32_t resets_plus_one;
} nc_piece_total;

typedef struct {
    nc_consumer consumer;
    nc_stage *stage;
    nc_cut_plan plan;
    nc_rewriter rewriter;
    nc_buffer edit,
        residue; /* For a packet before it is rewritten, and the part that pieces share. */

    nc_dictionary dictionary;
    nc_items items;
    nc_generations generations;
    uint64_t serial;
    uint32_t first_bundles_met;
    NC_ARRAY(nc_keyed) items_by_piece;
    NC_TABLE(uint64_t) descriptors; /* A hash of the last one of each track. */
    NC_TABLE(nc_piece_total) totals;
    NC_TABLE(nc_rails) rails; /* By sequence. */

    NC_ARRAY(nc_keyed) carries; /* In the order of their serials. */
    uint32_t carries_met;
    uint64_t next_carried; /* The serial of the next. */
    NC_ARRAY(nc_stored) stored;
    uint64_t copies;
    NC_ARRAY(nc_keyed) referred;    /* The interned data of the event being copied, by field. */
    NC_ARRAY(uint64_t) referred_by; /* For each interned message, the last copy that needed it. */
} nc_writer;

/* Writes a packet like `model`, with these fields, and this time if it is given. */
void nc_write_edited(nc_writer *writer, const nc_entry *model, nc_bytes body, const int64_t *time,
                     unsigned piece);

NC_INLINE void nc_piece_set_add(nc_piece_set *set, unsigned piece) {
    set->bits[piece / 64] |= UINT64_C(1) << piece % 64;
}

NC_INLINE bool nc_piece_set_has(const nc_piece_set *set, unsigned piece) {
    return set->bits[piece / 64] >> piece % 64 & 1;
}

/* Writes the packet's state to the pieces that need it, but for those that are `served`. `has_news`
 * says that some of its interned data is new. */
void nc_write_state(nc_writer *writer, const nc_entry *entry, bool has_news,
                    const nc_piece_set *served);

/* The time for what a piece keeps of a packet that is not in it, or NULL for none. */
const int64_t *nc_time_outside(const nc_writer *writer, const nc_entry *entry, unsigned piece);

/* Writes the entry's items to their pieces, and says which those are. */
void nc_write_items(nc_writer *writer, const nc_entry *entry, nc_piece_set *served);

/* Advances the event's totals. If they go to `piece`, its deltas become what that piece needs,
 * and the result says whether any has changed. */
bool nc_settle_totals(nc_writer *writer, nc_track_event *event, int piece);

/* Writes a track event's fields, with the deltas that `event` has now and no legacy time. */
void nc_put_event_fields(nc_buffer *out, nc_bytes bytes, const nc_track_event *event);

void nc_carries_begin(nc_writer *writer);

/* Whether the event with this serial, which is not before the next carried one, leaves its place.
 */
bool nc_is_moved(const nc_writer *writer, uint64_t serial);

/* Copies whatever of the entry is carried, and writes the groups that are then complete. */
void nc_carry_from(nc_writer *writer, const nc_entry *entry, const nc_track_event *event);
void nc_write_closers(nc_writer *writer);

/* The event must have been settled. */
void nc_store_track_event(nc_writer *writer, const nc_entry *entry, const nc_track_event *event,
                          nc_stored *stored);
void nc_store_ftrace(nc_writer *writer, const nc_entry *entry, const nc_item *item,
                     nc_stored *stored);

/* A legacy event that has its duration in it is written again to each later piece that it reaches.
 */
void nc_write_complete_event(nc_writer *writer, const nc_entry *entry, const nc_track_event *event);

/* Keeps what is in the edit buffer. */
NC_INLINE nc_bytes nc_keep_edit(nc_writer *writer) {
    nc_bytes kept = nc_copy(writer->stage->tables, nc_buffer_bytes(&writer->edit));
    nc_buffer_emptied(&writer->edit);
    return kept;
}
