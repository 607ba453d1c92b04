/* Blocks put by for later: in the caller's scratch space, or in the workspace if it offers none. */
#pragma once

#include "base/arena.h"

enum { NC_SPILL_BLOCK = 64 * 1024 };

typedef struct {
    const normclock_scratch *scratch;
    nc_arena *arena;
    uint32_t blocks;             /* How many numbers have been handed out. */
    NC_ARRAY(uint32_t) released; /* Numbers to use again, so that the space stays small. */
    NC_ARRAY(nc_blob) in_arena;  /* By number, where there is no scratch space. */
} nc_spill;

typedef struct {
    uint32_t number, size;
} nc_spilled;

/* What its arena needs when the blocks themselves are elsewhere. */
#define NC_SPILL_INDEX_BYTES (16 * NC_MIB)

/* Keeps up to NC_SPILL_BLOCK bytes, and returns the number to ask for them by. */
uint32_t nc_spill_put(nc_spill *spill, nc_bytes bytes);

/* Reads `size` bytes of a block, after the first `skipped`. The block stays. */
void nc_spill_get_part(nc_spill *spill, uint32_t block, size_t skipped, void *to, size_t size);

NC_INLINE void nc_spill_get(nc_spill *spill, uint32_t block, void *to, size_t size) {
    nc_spill_get_part(spill, block, 0, to, size);
}

void nc_spill_release(nc_spill *spill, uint32_t block);
