/* Four in five of the kernel's events are, after their timestamps, byte for byte like an earlier
 * one: the same thread writes the same line, or leaves the CPU to the same other. So what an event
 * meant is kept with those bytes as its key, and most are never taken apart. */
#pragma once

#include "payloads/ftrace/reader.h"

/* The start of a key is hashed and compared in vectors, with no branch. */
enum { NC_KEY_START = 64, NC_LONGEST_KEY = 127 };

enum { NC_SLOT_BITS = 16, NC_STORE_UNIT = NC_CACHE_LINE };

/* Reasons to look closer. */
enum { NC_VARIES_WITH_CPU = 1, NC_IS_SWITCH = 2 };

/* The rest of a longer key follows, and then an nc_kept_item if anybody takes items. */
typedef struct {
    uint64_t context; /* See nc_context_of(). */
    nc_packed event;  /* Its `where` is 0 if there is none. */
    uint32_t source;
    uint8_t traits, mention_count;
    uint16_t cpu_mask; /* All ones if the event's `id` is its CPU. */
    nc_mention mentions[NC_MOST_MENTIONS];
    uint8_t key[NC_KEY_START]; /* With zeros after a short one. */
} nc_meaning;

/* Its event follows, if it has one, and then its row's name. */
typedef struct {
    uint64_t likeness;
    nc_ids ids;
    int64_t value;
    uint16_t name_size;
    uint8_t kind, value_kind;
    bool is_scheduling, has_event;
} nc_kept_item;

/* An event whose key has been found and hashed. */
typedef struct {
    uint8_t key[NC_KEY_START]; /* As in its meaning. */
    uint64_t raw, hash;
    const uint8_t *end;
    uint8_t key_size;
    uint8_t size; /* Of its whole field. */
} nc_keyed;

/* Meanings are seldom in the CPU's cache, so those of this many events are asked for together. */
enum { NC_KEYED_AT_ONCE = 32 };

typedef struct nc_repeats nc_repeats;

typedef struct {
    /* Fills `keyed` with the usual events from `at` on, and returns its end. */
    nc_keyed *(*find_keys)(const nc_bundle_reader *self, const uint8_t *at, const uint8_t *end,
                           nc_keyed *keyed);

    /* Reads them for as long as they are known, in order, and at a steady time. Returns the first
     * that is not. */
    const nc_keyed *(*repeat)(nc_bundle_reader *self, const nc_keyed *next, const nc_keyed *end);
} nc_repeater;

nc_repeater nc_portable_repeater(void);
nc_repeater nc_avx2_repeater(void);

struct nc_repeats {
    nc_repeater loops;
    uint8_t *store; /* Its first meaning matches nothing. */
    size_t used, size;
    uint64_t items_kept;
    uint16_t slots[1 << NC_SLOT_BITS]; /* Where meanings are in the store, in its units. */
};

NC_INLINE const nc_meaning *nc_meaning_in(const nc_repeats *repeats, size_t slot) {
    return (const void *)(repeats->store + (size_t)repeats->slots[slot] * NC_STORE_UNIT);
}

/* What must be the same besides the key's bytes. `cpu` is 0 for any, or its number plus one. */
NC_INLINE uint64_t nc_context_of(uint32_t generation, uint32_t cpu, size_t key_size) {
    return (uint64_t)generation << 32 | cpu << 8 | key_size;
}

/* A key is in this slot, or in the other of its pair. */
NC_INLINE size_t nc_slot_for(uint64_t hash, uint64_t context) {
    return (size_t)(((hash + context) * NC_GOLDEN_RATIO) >> (64 - NC_SLOT_BITS));
}

NC_INLINE size_t nc_size_beyond_start(size_t key_size) {
    return key_size > NC_KEY_START ? NC_STORE_UNIT : 0;
}

NC_INLINE const nc_kept_item *nc_item_of(const nc_meaning *known, size_t key_size) {
    return (const void *)((const uint8_t *)(known + 1) + nc_size_beyond_start(key_size));
}
