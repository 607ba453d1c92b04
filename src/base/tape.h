/* Records that need no sorting: they are read in the order of their adding, through the spill. */
#pragma once

#include "base/record.h"
#include "base/spill.h"

typedef struct {
    nc_arena *arena;
    nc_spill *spill;
    size_t block_size;
    NC_ARRAY(nc_spilled) blocks;
    uint32_t next_block; /* To be read. */
    bool is_closed;

    nc_blob memory;
    uint8_t *at, *end; /* What is left of it to write, and later to read. */
} nc_tape;

/* It keeps about `block_size` bytes in memory, up to a block of the spill. */
void nc_tape_init(nc_tape *tape, nc_arena *arena, nc_spill *spill, size_t block_size);

#define NC_LONGEST_ON_TAPE (NC_SPILL_BLOCK - NC_RECORD_SLACK)

void nc_tape_make_room(nc_tape *tape, size_t size);

/* Where to write a record of this size, head included. */
NC_INLINE void *nc_tape_add(nc_tape *tape, size_t size) {
    if (NC_UNLIKELY(size > (size_t)(tape->end - tape->at)))
        nc_tape_make_room(tape, size);
    tape->at += size;
    return tape->at - size;
}

/* Starts reading from the first record. Nothing can be added afterwards. */
void nc_tape_rewind(nc_tape *tape);

bool nc_tape_load(nc_tape *tape);

/* The next record, or NULL after the last. To pass it, add its size to `at`. */
NC_INLINE const void *nc_tape_peek(nc_tape *tape) {
    return NC_LIKELY(tape->at < tape->end) || nc_tape_load(tape) ? tape->at : NULL;
}

void nc_tape_free(nc_tape *tape);
