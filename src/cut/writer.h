/* The state of the reading that writes the pieces. Private to this folder. */
#pragma once

#include "cut/plan.h"
#include "rewrite/rewriter.h"

/* A sequence's state since it was last cleared, as packets. A piece gets them only if it comes to
 * have one of the sequence's events, and only up to that event. */
typedef struct {
    nc_blob packets;
    uint64_t forgotten;                  /* How many bytes came before those. */
    uint64_t start;                      /* The same, up to the latest clear. */
    nc_blob thread, inherited_thread;    /* Its descriptor outlasts a clear. */
    uint32_t threads, inherited_threads; /* How many descriptors there have been. */
    bool is_written;                     /* All of it, */
    unsigned written_to;                 /* to this piece. */
} nc_state_log;

NC_INLINE bool nc_is_up_to_date(const nc_state_log *log, unsigned piece) {
    return log->is_written && log->written_to == piece;
}

/* How much of a log a piece has. */
typedef struct {
    uint64_t offset;
    uint32_t threads;
} nc_log_mark;

/* Items that go into one piece, in a packet with one time. */
typedef struct {
    int64_t key; /* For sorting. */
    int64_t packet_time;
    unsigned piece;
    bool takes_packets_time;
    bool is_on_boot_clock; /* Such ftrace gets a bundle of its own, after the rest. */
    nc_choice choice;
    const struct nc_loaded *added; /* A packet to write instead, before the item with that index. */
} nc_pick;

/* An exception for the packet at hand. */
typedef struct nc_loaded {
    int64_t key; /* Its item's index, above its piece. */
    nc_exception exception;
    uint32_t bytes_at;
} nc_loaded;

typedef struct {
    nc_consumer consumer;
    nc_query *query;
    nc_stage *stage;
    nc_parser *parser;
    nc_plan plan;
    nc_tape bundle_spans;
    nc_rewriter rewriter;
    nc_buffer *edit; /* For a packet before it is rewritten. */

    nc_blob descriptor;    /* The packet at hand less its event, if it has both. */
    nc_map used_sequences; /* The ids that the trace has used so far. */
    uint32_t own_sequence;

    NC_ARRAY(nc_state_log) logs; /* By sequence. */
    NC_TABLE(nc_log_mark) marks; /* By sequence and piece. */
    size_t logged;
    uint64_t own_state_at; /* Where the state of the packet at hand begins in its log. */

    const nc_exception *next_exception; /* NULL after the last. */
    uint64_t next_ordinal;              /* Of the packet that it is for. */
    NC_ARRAY(nc_loaded) loaded;
    NC_ARRAY(nc_edit) edits; /* One for each of those; only an edit's is used. */
    nc_blob loaded_bytes;

    NC_ARRAY(nc_pick) picks;
    NC_ARRAY(nc_choice) choices;
    uint32_t item_count;
    int64_t previous_time; /* Of the item before the one at hand. */
} nc_writer;

NC_INLINE nc_buffer *nc_begin_piece(nc_writer *writer, unsigned piece) {
    nc_output_select(writer->stage->output, piece);
    return nc_output_begin(writer->stage->output);
}

/* Writes a packet like `model`, with the fields in the edit buffer, and this time if it is given.
 */
void nc_write_edited(nc_writer *writer, const nc_entry *model, const int64_t *time, unsigned piece);

/* Writes the fields in the edit buffer as a packet, on a sequence that the trace has not used. */
void nc_write_own_packet(nc_writer *writer, const nc_entry *entry, unsigned piece, int64_t time);

/* The same for the plan's packets. */
void nc_write_added_packet(nc_writer *writer, const nc_entry *entry, const nc_exception *added,
                           nc_bytes fields);
void nc_write_loaded_packet(nc_writer *writer, const nc_loaded *added);

/* Picks, in picking.c and picked.c. */

/* Writes the packets that the plan adds before this one, and readies its other exceptions. */
void nc_load_exceptions(nc_writer *writer, const nc_entry *entry);
void nc_next_exception(nc_writer *writer);

/* The parser's `take`. */
bool nc_pick_item(void *context, const nc_item *item);

/* Writes the picked items of the packet that has just been parsed. */
void nc_write_picks(nc_writer *writer, const nc_entry *entry);

/* State, in state.c. */

/* Adds the state of the packet that has just been parsed to its log. */
void nc_log_state(nc_writer *writer, const nc_entry *entry);

/* Brings a piece up to date on the sequence. If `has_own`, the caller writes the packet at hand
 * whole, with its state. */
void nc_write_logged_state(nc_writer *writer, uint32_t sequence, unsigned piece, bool has_own);

/* Writes a payload that is state to the pieces that need it. */
void nc_write_state_payload(nc_writer *writer, const nc_entry *entry);
