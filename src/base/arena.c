#include "base/arena.h"

/* AddressSanitizer sees one workspace, so the gaps between its parts are poisoned by hand. */
#if defined(__has_feature)
#if __has_feature(address_sanitizer)
#define SANITIZED
#endif
#endif
#if defined(__SANITIZE_ADDRESS__) || defined(SANITIZED)
#include <sanitizer/asan_interface.h>
enum { GAP = 32 };
#else
#define ASAN_POISON_MEMORY_REGION(at, size) ((void)0)
#define ASAN_UNPOISON_MEMORY_REGION(at, size) ((void)0)
enum { GAP = 0 };
#endif

enum { ALIGNMENT = 16, SMALLEST_BLOCK_LOG2 = 4 };

void nc_arena_init(nc_arena *arena, void *memory, size_t size, nc_faults *faults, uint64_t seed,
                   const char *purpose) {
    *arena = (nc_arena){
        .base = memory, .size = size, .hash_seed = seed, .faults = faults, .purpose = purpose};
}

void nc_arena_split(nc_arena *arena, nc_arena *part, size_t size, const char *purpose) {
    nc_arena_init(part, nc_reserve(arena, size), size, arena->faults, arena->hash_seed, purpose);
}

void nc_arena_release(nc_arena *arena) {
    ASAN_UNPOISON_MEMORY_REGION(arena->base, arena->used);
    arena->used = 0;
}

void nc_arena_reset(nc_arena *arena) {
    nc_arena_release(arena);
    memset(arena->outgrown, 0, sizeof arena->outgrown);
}

static _Noreturn void exhausted(const nc_arena *arena) {
    nc_fail_limit(arena->faults, arena->size, arena->purpose);
}

void *nc_reserve(nc_arena *arena, size_t size) {
    size_t left = arena->size - arena->used;
    if (size > left || left - size < ALIGNMENT + GAP)
        exhausted(arena);
    size_t padded = (size + GAP + ALIGNMENT - 1) & ~(size_t)(ALIGNMENT - 1);
    uint8_t *memory = arena->base + arena->used;
    arena->used += padded;
    ASAN_POISON_MEMORY_REGION(memory + size, padded - size);
    return memory;
}

void *nc_zeroed(nc_arena *arena, size_t size) {
    return memset(nc_reserve(arena, size), 0, size);
}

nc_bytes nc_copy(nc_arena *arena, nc_bytes bytes) {
    return (nc_bytes){memcpy(nc_reserve(arena, bytes.size), bytes.data, bytes.size), bytes.size};
}

static unsigned block_log2(size_t size) {
    return size <= 1U << SMALLEST_BLOCK_LOG2 ? SMALLEST_BLOCK_LOG2
                                             : 64 - (unsigned)__builtin_clzll(size - 1);
}

void *nc_block_take(nc_arena *arena, size_t size) {
    if (size > arena->size || size > SIZE_MAX / 2)
        exhausted(arena);
    unsigned log2 = block_log2(size);
    void *block = arena->outgrown[log2];
    if (!block)
        return nc_reserve(arena, (size_t)1 << log2);
    ASAN_UNPOISON_MEMORY_REGION(block, (size_t)1 << log2);
    memcpy(&arena->outgrown[log2], block, sizeof block);
    return block;
}

void nc_block_give(nc_arena *arena, void *block, size_t size) {
    if (!block)
        return;
    unsigned log2 = block_log2(size);
    memcpy(block, &arena->outgrown[log2], sizeof block);
    arena->outgrown[log2] = block;
    ASAN_POISON_MEMORY_REGION(block, (size_t)1 << log2);
}

/* The arena's last block grows where it is, with no copy and no second set of pages. */
static bool extend_last(nc_arena *arena, const uint8_t *block, size_t size, size_t wanted) {
    if (!block || wanted > SIZE_MAX / 2 ||
        block + ((size_t)1 << block_log2(size)) + GAP != arena->base + arena->used)
        return false;
    arena->used = (size_t)(block - arena->base);
    ASAN_UNPOISON_MEMORY_REGION(block, ((size_t)1 << block_log2(size)) + GAP);
    return nc_reserve(arena, (size_t)1 << block_log2(wanted)) == block;
}

void *nc_array_grow(nc_arena *arena, void *at, uint32_t count, uint32_t *capacity, size_t item,
                    size_t wanted) {
    if (wanted > arena->size / item || wanted > UINT32_MAX / 4)
        exhausted(arena);
    void *grown = at;
    if (!extend_last(arena, at, *capacity * item, wanted * item)) {
        grown = nc_block_take(arena, wanted * item);
        if (count > 0)
            memcpy(grown, at, count * item);
        nc_block_give(arena, at, *capacity * item);
    }
    *capacity = (uint32_t)(((size_t)1 << block_log2(wanted * item)) / item);
    return grown;
}

void nc_blob_set(nc_arena *arena, nc_blob *blob, nc_bytes bytes) {
    blob->count = 0;
    nc_blob_append(arena, blob, bytes);
}

void nc_blob_append(nc_arena *arena, nc_blob *blob, nc_bytes bytes) {
    if (bytes.size == 0)
        return;
    NC_ROOM(arena, *blob, blob->count + bytes.size);
    memcpy(blob->at + blob->count, bytes.data, bytes.size);
    blob->count += (uint32_t)bytes.size;
}
