/* Sorts any number of records in bounded memory, by putting sorted runs by in the spill.
 *
 * The sort is stable, so records with one key simply queue. */
#pragma once

#include "base/radix.h"
#include "base/spill.h"

typedef struct {
    NC_ARRAY(nc_spilled) blocks;
    unsigned merges; /* How often its records have been merged from other runs. */
} nc_sorted_run;

/* What is at hand of a run, or of the buffer. */
typedef struct {
    const uint8_t *at, *end;
} nc_sorter_cursor;

typedef struct {
    nc_blob memory;          /* The run's current part, after what was left of the one before. */
    uint32_t loaded;         /* In whole blocks; of the buffer, in records. */
    uint32_t loaded_of_next; /* In bytes. */
} nc_run_reader;

typedef struct {
    int64_t key;
    uint64_t cursor; /* Its index, which also breaks ties. */
} nc_merge_entry;

typedef struct {
    nc_arena *arena;
    nc_spill *spill;
    size_t buffer_limit;

    uint8_t *buffer;
    size_t used, usable, capacity;
    NC_ARRAY(uint64_t) entries; /* One for each record of the buffer, and as many to spare. */
    const uint64_t *in_order;   /* Those entries once they are sorted; NULL if the buffer is. */
    nc_span keys;
    bool is_disordered;
    NC_ARRAY(nc_sorted_run) runs;

    NC_ARRAY(nc_sorter_cursor) cursors;
    NC_ARRAY(nc_run_reader) readers;
    NC_ARRAY(nc_merge_entry) losers; /* Of each match in a tournament of the cursors. */
    uint32_t first_run;              /* That of the first cursor. */
    nc_sorter_cursor current;
    uint32_t current_index;
    const uint8_t *after_first; /* Where it stood after the first record of its turn. */
    int64_t bound; /* The current cursor's records come next while their keys are below this. */
} nc_sorter;

/* Its memory is a small part of the arena's size, and 8 MiB at most, until it merges. */
void nc_sorter_init(nc_sorter *sorter, nc_arena *arena, nc_spill *spill);

void nc_sorter_make_room(nc_sorter *sorter, size_t size);

/* Where to write a record with this key and size, head included. */
NC_INLINE void *nc_sorter_add(nc_sorter *sorter, int64_t key, size_t size) {
    if (NC_UNLIKELY(sorter->used + size > sorter->usable))
        nc_sorter_make_room(sorter, size);
    const size_t offset = sorter->used;
    sorter->used = offset + size;
    sorter->is_disordered |= key < sorter->keys.last;
    nc_span_add(&sorter->keys, key);
    sorter->entries.at[sorter->entries.count++] = nc_entry_for((uint64_t)key, offset);
    return sorter->buffer + offset;
}

/* The end of the buffer, for a loop that adds many records and keeps track of their keys itself. */
typedef struct {
    uint8_t *at;
    const uint8_t *buffer;
    uint64_t *entry;
} nc_sorter_end;

/* With room for records of this many bytes together, 3 KiB at most. */
NC_INLINE nc_sorter_end nc_open_sorter(nc_sorter *sorter, size_t room) {
    if (NC_UNLIKELY(sorter->used + room > sorter->usable))
        nc_sorter_make_room(sorter, room);
    return (nc_sorter_end){sorter->buffer + sorter->used, sorter->buffer,
                           sorter->entries.at + sorter->entries.count};
}

/* Passes the record that has been written at the end. A size of 0 means that there is none. */
NC_INLINE void nc_advance_sorter(nc_sorter_end *end, int64_t key, size_t size) {
    *end->entry = nc_entry_for((uint64_t)key, (size_t)(end->at - end->buffer));
    end->entry += size != 0;
    end->at += size;
}

/* The records must have come in order, with keys in this span. */
NC_INLINE void nc_close_sorter(nc_sorter *sorter, nc_sorter_end end, nc_span keys) {
    if (end.at == sorter->buffer + sorter->used)
        return;
    sorter->used = (size_t)(end.at - sorter->buffer);
    sorter->entries.count = (uint32_t)(end.entry - sorter->entries.at);
    sorter->is_disordered |= keys.first < sorter->keys.last;
    nc_span_merge(&sorter->keys, keys);
}

/* Adds a structure that begins as nc_record_head does, with `tail` after it. */
void nc_sorter_put(nc_sorter *sorter, const void *record, size_t size, nc_bytes tail);

NC_INLINE bool nc_sorter_is_empty(const nc_sorter *sorter) {
    return sorter->used == 0 && sorter->runs.count == 0;
}

/* Starts reading from the first record. Nothing can be added until the sorter is cleared. */
void nc_sorter_rewind(nc_sorter *sorter);

const void *nc_sorter_next_cursor(nc_sorter *sorter);

/* NULL after the last. The record stays until the next call. */
NC_INLINE const void *nc_sorter_next(nc_sorter *sorter) {
    const nc_record_head *head = (const void *)sorter->current.at;
    size_t left = (size_t)(sorter->current.end - sorter->current.at);
    if (NC_UNLIKELY(left < sizeof *head || nc_size_of_record(head) > left ||
                    head->key >= sorter->bound))
        return nc_sorter_next_cursor(sorter);
    sorter->current.at += nc_size_of_record(head);
    return head;
}

/* Forgets every record. */
void nc_sorter_clear(nc_sorter *sorter);
