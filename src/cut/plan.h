/* What a cut does besides writing each item into the piece that its time falls in.
 *
 * The planner plays the survey's events, and lists exceptions by the serials of their items. The
 * writer then meets the items in that order, so the plan need not fit in memory. */
#pragma once

#include "payloads/portion.h"
#include "query/query.h"

/* Where an item from outside a piece goes. "The edge" is the start or the end, whichever it lies
 * beyond. No item is moved away from the piece. */
typedef enum {
    NC_NEAR_THE_EDGE, /* In the nanoseconds just outside it, in the true order of such items. */
    NC_AT_THE_EDGE,
    NC_BEFORE_THE_EDGE, /* A nanosecond before the start. */
    NC_AT_ITS_TIME,
} nc_landing;

/* NC_REPEAT writes an item that the piece has a second time. */
typedef enum { NC_CARRY, NC_LEAVE_OUT, NC_EDIT, NC_ADD_PACKET, NC_REPEAT } nc_action;

/* A record of the sorter. Bytes follow it for an edit that has any, and for an added packet. */
typedef struct {
    int64_t serial;
    uint32_t size;
    uint16_t piece;
    uint8_t action, edit_kind;
    int64_t time;
    uint64_t key, value;
    uint64_t byte_count;
} nc_exception;

/* Empty if `last` is before `first`. */
typedef struct {
    int first, last;
} nc_pieces;

typedef struct {
    bool has_slices;
    nc_pieces pieces;    /* Those that have any of them. */
    uint32_t taken_name; /* From an event that a piece may lack. */
} nc_track_use;

typedef struct nc_plan {
    nc_query *query;
    nc_arena *arena;
    const nc_window *window;
    nc_model model;
    nc_sorter exceptions;
    nc_sorter carried; /* Those whose times depend on how many there are. */
    nc_sorter flows;
    nc_sorter shared_edges;
    uint32_t track_events, locks_taken, locks_released; /* Sources. */
    uint32_t write_call;                                /* Its name. */
    nc_buffer scratch;                                  /* For putting bytes together. */
    unsigned next_edge;
    NC_ARRAY(nc_track_use) track_uses; /* By descriptor. */
    nc_map introduced; /* Threads that are gone or to come, by the pieces that name them. */
    nc_map births;     /* By serial and piece: those whose threads need no putting to sleep. */
    struct nc_kernel_plan *kernel;
    struct nc_side_tracks *side_tracks;
} nc_plan;

/* Needs the survey to have ended. */
void nc_make_plan(nc_plan *plan, nc_query *query);

/* Puts an item into a piece that it lies outside, or that the selection would keep it out of.
 * Asking twice is harmless. */
void nc_carry(nc_plan *plan, nc_origin origin, unsigned piece, nc_landing landing);

void nc_add_exception(nc_plan *plan, nc_exception exception, nc_bytes bytes);

/* Carries an item or adds a packet as it is, with no word of its thread. */
void nc_add_at_its_time(nc_plan *plan, nc_origin origin, unsigned piece, nc_action action,
                        nc_bytes bytes);

/* These two are about an item that the piece has, whether as its own or carried. */
void nc_leave_out(nc_plan *plan, uint64_t serial, unsigned piece);
void nc_plan_edit(nc_plan *plan, uint64_t serial, unsigned piece, nc_edit edit);

/* Adds a packet with these fields just before the origin's item, on its machine and on a sequence
 * of our own. Its time is the origin's, or placed like an item's if that is outside. */
void nc_add_packet(nc_plan *plan, nc_origin origin, unsigned piece, nc_landing landing,
                   nc_bytes fields);

/* That of the machine's first item, for packets that may go anywhere. */
NC_INLINE uint64_t nc_first_serial(const nc_plan *plan, uint32_t machine) {
    const nc_catalog *catalog = plan->query->catalog;
    return machine < catalog->first_packets.count
               ? catalog->first_packets.at[machine] << NC_INDEX_BITS
               : 0;
}

/* The pieces that show any moment of a span. */
NC_INLINE nc_pieces nc_pieces_over(const nc_window *window, nc_span span) {
    return (nc_pieces){NC_MAX(nc_piece_at(window, span.first), 0),
                       NC_MIN(nc_piece_at(window, span.last), (int)window->pieces - 1)};
}

/* Gives the carried items their times. */
void nc_time_carried_items(nc_plan *plan);

/* Flows, in flows.c. */
void nc_note_flows(nc_plan *plan, const nc_slice *slice, nc_pieces pieces);
void nc_plan_flows(nc_plan *plan);

/* Who is who, in roll_call.c. The play must have reached the piece's start, or its end. */
void nc_call_roll_at_start(nc_plan *plan, unsigned piece);
void nc_call_roll_at_end(nc_plan *plan, unsigned piece);

/* Once the play is over. A selection may leave out the only events that name a thread or its
 * process, so those who change inside a piece are listed too. */
void nc_call_roll_of_selection(nc_plan *plan);

/* Is to write the fields in the scratch buffer as a packet. */
typedef void nc_roll_taker(void *context, unsigned piece, int64_t time);

/* Once the plan is made: names the item's thread, if no event does so until after the piece. */
void nc_call_latecomer(nc_plan *plan, const nc_item *item, unsigned piece, nc_roll_taker *take,
                       void *context);

/* For a thread that an item carried into the piece belongs to. True if its id means another by
 * then, so that the item must keep its time. */
bool nc_introduce_thread(nc_plan *plan, uint32_t thread, unsigned piece);

/* Scheduling and binder, in kernel.c. */

/* When every event before the piece's start has been played, and none after. */
void nc_plan_scheduling_at_start(nc_plan *plan, unsigned piece);
void nc_plan_stint(nc_plan *plan, const nc_stint *stint);

/* For every slice, kept or not. */
void nc_plan_kernel_slice(nc_plan *plan, const nc_slice *slice, nc_pieces pieces, bool is_selected);
