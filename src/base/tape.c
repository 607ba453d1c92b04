#include "base/tape.h"

enum { FIRST_MEMORY = 256, SMALLEST_BLOCK = 512 };

void nc_tape_init(nc_tape *tape, nc_arena *arena, nc_spill *spill, size_t block_size) {
    *tape = (nc_tape){.arena = arena,
                      .spill = spill,
                      .block_size = NC_MIN(NC_MAX(block_size, SMALLEST_BLOCK), NC_SPILL_BLOCK)};
    NC_ROOM(arena, tape->memory, FIRST_MEMORY);
    tape->at = tape->end = tape->memory.at;
}

static void spill_memory(nc_tape *tape) {
    uint32_t number = nc_spill_put(tape->spill, nc_blob_bytes(&tape->memory));
    *NC_PUSH(tape->arena, tape->blocks) = (nc_spilled){number, tape->memory.count};
    tape->memory.count = 0;
}

void nc_tape_make_room(nc_tape *tape, size_t size) {
    nc_blob *memory = &tape->memory;
    memory->count = (uint32_t)(tape->at - memory->at);
    if (memory->count > 0 && memory->count + size + NC_RECORD_SLACK > tape->block_size)
        spill_memory(tape);
    NC_ROOM(tape->arena, *memory, memory->count + size + NC_RECORD_SLACK);
    tape->at = memory->at + memory->count;
    tape->end = memory->at + memory->capacity - NC_RECORD_SLACK;
}

void nc_tape_rewind(nc_tape *tape) {
    if (!tape->is_closed) {
        tape->memory.count = (uint32_t)(tape->at - tape->memory.at);
        /* The memory is about to be needed for the blocks that come first. */
        if (tape->blocks.count > 0)
            spill_memory(tape);
    }
    tape->is_closed = true;
    tape->next_block = 0;
    tape->at = tape->memory.at;
    tape->end = tape->at + tape->memory.count;
}

bool nc_tape_load(nc_tape *tape) {
    if (tape->next_block == tape->blocks.count)
        return false;
    nc_spilled block = tape->blocks.at[tape->next_block++];
    nc_spill_get(tape->spill, block.number, tape->memory.at, block.size);
    tape->at = tape->memory.at;
    tape->end = tape->at + block.size;
    return true;
}

void nc_tape_free(nc_tape *tape) {
    NC_EACH (block, tape->blocks)
        nc_spill_release(tape->spill, block->number);
    NC_FREE(tape->arena, tape->blocks);
    NC_FREE(tape->arena, tape->memory);
}
