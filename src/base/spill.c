#include "base/spill.h"

static uint64_t offset_of(uint32_t block) {
    return (uint64_t)block * NC_SPILL_BLOCK;
}

static uint32_t unused_block(nc_spill *spill) {
    if (spill->released.count > 0)
        return spill->released.at[--spill->released.count];
    return spill->blocks++;
}

static void keep_in_arena(nc_spill *spill, uint32_t block, nc_bytes bytes) {
    nc_blob *memory = NC_SLOT(spill->arena, spill->in_arena, block);
    nc_blob_set(spill->arena, memory, bytes);
}

uint32_t nc_spill_put(nc_spill *spill, nc_bytes bytes) {
    const normclock_scratch *scratch = spill->scratch;
    uint32_t block = unused_block(spill);
    if (!scratch->write)
        keep_in_arena(spill, block, bytes);
    else if (!scratch->write(scratch->context, offset_of(block), bytes.data, bytes.size))
        nc_fail(spill->arena->faults, NORMCLOCK_WRITE_FAILED, "scratch space could not be written");
    return block;
}

void nc_spill_get_part(nc_spill *spill, uint32_t block, size_t skipped, void *to, size_t size) {
    const normclock_scratch *scratch = spill->scratch;
    if (!scratch->write)
        memcpy(to, spill->in_arena.at[block].at + skipped, size);
    else if (!scratch->read(scratch->context, offset_of(block) + skipped, to, size))
        nc_fail(spill->arena->faults, NORMCLOCK_WRITE_FAILED, "scratch space could not be read");
}

void nc_spill_release(nc_spill *spill, uint32_t block) {
    *NC_PUSH(spill->arena, spill->released) = block;
}
