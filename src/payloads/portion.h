/* Writes a payload with only some of its items, of which some may be moved or changed. */
#pragma once

#include "payloads/reading.h"
#include "wire/write.h"

typedef enum {
    NC_SET_FIELD, /* Field number `key` of an ftrace event gets `value`. */
    NC_DISOWN,    /* An ftrace event becomes the idle thread's. */
    NC_REPLACE,  /* An ftrace item gives way to the FtraceEvent fields in `bytes`, less their times.
                  */
    NC_INSERT,   /* The same come before it. There may be several. */
    NC_END_ONLY, /* An ftrace event with a time of its own begins no slice. */
    NC_CHANGE_TRACK, /* A track event gets the type `key` and the uuid `value`. */
    NC_RENAME_FLOW,  /* The flow `key` gets the id `value`. */
    NC_START_FLOW,   /* The same, and nothing leads to it. */
} nc_edit_kind;

typedef struct {
    nc_edit_kind kind;
    uint64_t key, value;
    nc_bytes bytes;
} nc_edit;

/* Consecutive items. There is just one if it is moved or edited. */
typedef struct {
    uint32_t index, count;
    bool is_moved;
    int64_t moved_by; /* In nanoseconds. */
    int64_t raw;      /* Its new time, if it has a site for one. */
    const nc_edit *edits;
    uint32_t edit_count;
} nc_choice;

struct nc_portion {
    nc_parser *parser; /* It has just read the packet. */
    nc_bytes payload;
    unsigned piece;
    const nc_choice *choices, *end; /* In the order of their indexes. */
    nc_buffer *out;
    int64_t time;          /* The packet's, which the writer of a payload may change. */
    bool is_on_boot_clock; /* The times of a bundle's choices are, whatever its own clock. */
};

/* NULL if the item is not chosen. Ask in the order of the indexes. */
NC_INLINE const nc_choice *nc_choice_of(nc_portion *portion, uint32_t index) {
    while (portion->choices < portion->end &&
           portion->choices->index + portion->choices->count <= index)
        portion->choices++;
    return portion->choices < portion->end && portion->choices->index <= index ? portion->choices
                                                                               : NULL;
}

/* NULL if there is no choice, or it has no edit of this kind. */
const nc_edit *nc_find_edit(const nc_choice *choice, nc_edit_kind kind);

/* Writes a field that is a message, with one of that message's numbers changed or added. */
void nc_put_with_number(nc_buffer *out, const nc_field *field, uint32_t number, uint64_t value);

/* Copies the payload's fields but for these two. */
void nc_write_other_fields(nc_portion *portion, uint32_t first, uint32_t second);

/* The rest are for items that are the values of lists side by side. Each writes the chosen values
 * of one list. The trace processor reads a list only in the form that its schema declares. */
typedef enum { NC_UNPACKED, NC_PACKED } nc_packing;

void nc_write_column(nc_portion *portion, uint32_t field, nc_packing packing);
void nc_write_message_column(nc_portion *portion, uint32_t field);

/* Times that are each a delta from the one before, unpacked. */
void nc_write_delta_column(nc_portion *portion, uint32_t field);

/* Times that are each an offset from the packet's, above some low bits of flags, packed. The
 * packet gets the time of the earliest. */
void nc_write_offset_column(nc_portion *portion, uint32_t field, unsigned flag_bits);
