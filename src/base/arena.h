/* Hands out parts of the caller's workspace, and arrays that grow in it. */
#pragma once

#include "base/faults.h"

typedef struct {
    uint8_t *base;
    size_t size, used;
    void *outgrown[8 * sizeof(size_t)]; /* Lists of blocks to use again, by log2 of their size. */
    uint64_t hash_seed;
    nc_faults *faults;
    const char *purpose; /* Completes "past the limit of N ...". */
} nc_arena;

void nc_arena_init(nc_arena *arena, void *memory, size_t size, nc_faults *faults, uint64_t seed,
                   const char *purpose);

/* A smaller arena inside this one, with a limit of its own. */
void nc_arena_split(nc_arena *arena, nc_arena *part, size_t size, const char *purpose);

void nc_arena_reset(nc_arena *arena);

/* Gives the memory back to its owner. */
void nc_arena_release(nc_arena *arena);

/* Leaves the memory untouched, so that a large buffer costs only what is used of it. */
void *nc_reserve(nc_arena *arena, size_t size);

void *nc_zeroed(nc_arena *arena, size_t size);
#define NC_NEW(arena, type) ((type *)nc_zeroed(arena, sizeof(type)))

nc_bytes nc_copy(nc_arena *arena, nc_bytes bytes);

/* Blocks are rounded up to a power of two, so that one given back suits the next taker. */
void *nc_block_take(nc_arena *arena, size_t size);
void nc_block_give(nc_arena *arena, void *block, size_t size);

/* All zeros is an empty array. Growing moves it: hold indexes across a push, not pointers. */
#define NC_ARRAY(type)                                                                             \
    struct {                                                                                       \
        type *at; /* NOLINT(bugprone-macro-parentheses) */                                         \
        uint32_t count, capacity;                                                                  \
    }

void *nc_array_grow(nc_arena *arena, void *at, uint32_t count, uint32_t *capacity, size_t item,
                    size_t wanted);

#define NC_ROOM(arena, array, wanted)                                                              \
    ((size_t)(wanted) > (array).capacity                                                           \
         ? (void)((array).at = nc_array_grow(arena, (array).at, (array).count, &(array).capacity,  \
                                             sizeof *(array).at, wanted))                          \
         : (void)0)

/* Appends an item with no contents yet, and points to it. */
#define NC_PUSH(arena, array)                                                                      \
    (NC_ROOM(arena, array, (size_t)(array).count + 1), &(array).at[(array).count++])

/* Extends the array with zeroed items until it has this index, and points to that item. */
#define NC_SLOT(arena, array, index)                                                               \
    (NC_UNLIKELY((index) >= (array).count)                                                         \
         ? (void)(NC_ROOM(arena, array, (size_t)(index) + 1),                                      \
                  memset(&(array).at[(array).count], 0,                                            \
                         ((index) + 1 - (array).count) * sizeof *(array).at),                      \
                  (array).count = (index) + 1)                                                     \
         : (void)0,                                                                                \
     &(array).at[index])

#define NC_ASSIGN(arena, array, items, item_count)                                                 \
    ((array).count = 0, NC_ROOM(arena, array, NC_MAX((size_t)(item_count), 1)),                    \
     (array).count = (uint32_t)(item_count),                                                       \
     (item_count) ? (void)memcpy((array).at, items, (item_count) * sizeof *(array).at) : (void)0)

#define NC_FREE(arena, array)                                                                      \
    (nc_block_give(arena, (array).at, (array).capacity * sizeof *(array).at), (array).at = NULL,   \
     (array).count = (array).capacity = 0)

/* NOLINTBEGIN(bugprone-macro-parentheses) */
#define NC_EACH(item, array)                                                                       \
    for (__typeof__(&*(array).at) item = (array).at; item && item < (array).at + (array).count;    \
         item++)
/* NOLINTEND(bugprone-macro-parentheses) */

/* Bytes kept from a packet. Replacing them uses the same memory again. */
typedef NC_ARRAY(uint8_t) nc_blob;

void nc_blob_set(nc_arena *arena, nc_blob *blob, nc_bytes bytes);
void nc_blob_append(nc_arena *arena, nc_blob *blob, nc_bytes bytes);

NC_INLINE nc_bytes nc_blob_bytes(const nc_blob *blob) {
    return blob->at ? (nc_bytes){blob->at, blob->count} : NC_NO_BYTES;
}
