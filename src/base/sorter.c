#include "base/sorter.h"

enum {
    SHARE_OF_ARENA = 64,
    SMALLEST_BUFFER = 4096,
    SMALLEST_RECORD = 16,
    SMALLEST_MERGE = 4,
    LARGEST_MERGE = 512,
    SMALLEST_READ = 1024,
    READ_AHEAD = 192,
    RECORDS_AHEAD = 16
};

#define LARGEST_BUFFER (4 * NC_MIB)

_Static_assert(LARGEST_BUFFER <= NC_LARGEST_SORTED, "an entry can give any offset");

void nc_sorter_init(nc_sorter *sorter, nc_arena *arena, nc_spill *spill) {
    size_t share = NC_MAX(arena->size / SHARE_OF_ARENA, SMALLEST_BUFFER);
    *sorter = (nc_sorter){.arena = arena,
                          .spill = spill,
                          .buffer_limit = NC_MIN(share, LARGEST_BUFFER),
                          .keys = NC_EMPTY_SPAN,
                          .current_index = NC_NONE};
}

NC_INLINE const nc_record_head *head_of(const nc_sorter_cursor *cursor) {
    return (const void *)cursor->at;
}

NC_INLINE bool has_whole_record(const nc_sorter_cursor *cursor) {
    size_t left = (size_t)(cursor->end - cursor->at);
    return left >= sizeof(nc_record_head) && nc_size_of_record(cursor->at) <= left;
}

NC_INLINE const uint8_t *record_of(const nc_sorter *sorter, uint64_t entry) {
    return sorter->buffer + nc_offset_in(entry);
}

/* A copy of a fixed size is a few instructions, and the excess is overwritten. */
NC_INLINE uint8_t *copy_record(uint8_t *to, const uint8_t *record, size_t size) {
    if (NC_LIKELY(size <= NC_RECORD_SLACK / 2))
        memcpy(to, record, NC_RECORD_SLACK / 2);
    else if (size <= NC_RECORD_SLACK)
        memcpy(to, record, NC_RECORD_SLACK);
    else
        memcpy(to, record, size);
    return to + size;
}

/* Copies the buffer's next records in order, until they fill a block. False if there are none. */
static bool gather(const nc_sorter *sorter, nc_run_reader *reader, nc_sorter_cursor *cursor) {
    const uint32_t count = sorter->entries.count;
    const uint64_t *entries = sorter->in_order;
    const size_t most = NC_MIN(sorter->used, NC_SPILL_BLOCK);
    uint32_t next = reader->loaded;
    if (next == count)
        return false;
    const size_t first_size = nc_size_of_record(record_of(sorter, entries[next]));
    reader->memory.count = 0;
    NC_ROOM(sorter->arena, reader->memory, NC_MAX(most, first_size + NC_RECORD_SLACK));
    uint8_t *to = reader->memory.at;
    const uint8_t *const end = to + reader->memory.capacity - NC_RECORD_SLACK;
    for (; next < count; next++) {
        __builtin_prefetch(record_of(sorter, entries[NC_MIN(next + RECORDS_AHEAD, count - 1)]));
        const uint8_t *record = record_of(sorter, entries[next]);
        const size_t size = nc_size_of_record(record);
        if (size > (size_t)(end - to))
            break;
        to = copy_record(to, record, size);
    }
    reader->loaded = next;
    *cursor = (nc_sorter_cursor){reader->memory.at, to};
    return true;
}

/* The runs of a merge share as much memory as the buffer has, however many they are. */
static size_t read_size_of(const nc_sorter *sorter) {
    size_t size = NC_SPILL_BLOCK;
    while (size > SMALLEST_READ && size > sorter->buffer_limit / sorter->cursors.count)
        size /= 2;
    return size;
}

/* False at the end of the cursor's records. */
static bool load_record(nc_sorter *sorter, nc_sorter_cursor *cursor, uint32_t index) {
    if (sorter->first_run + index == sorter->runs.count)
        return sorter->in_order && gather(sorter, &sorter->readers.at[index], cursor);
    while (!has_whole_record(cursor)) {
        const nc_sorted_run *run = &sorter->runs.at[sorter->first_run + index];
        nc_run_reader *reader = &sorter->readers.at[index];
        size_t left = (size_t)(cursor->end - cursor->at);
        if (reader->loaded == run->blocks.count)
            return false;
        const nc_spilled block = run->blocks.at[reader->loaded];
        const size_t size = NC_MIN(block.size - reader->loaded_of_next, read_size_of(sorter));
        if (left > 0 && cursor->at != reader->memory.at)
            memmove(reader->memory.at, cursor->at, left);
        reader->memory.count = (uint32_t)left;
        NC_ROOM(sorter->arena, reader->memory, left + size + NC_RECORD_SLACK);
        nc_spill_get_part(sorter->spill, block.number, reader->loaded_of_next,
                          reader->memory.at + left, size);
        reader->loaded_of_next += (uint32_t)size;
        if (reader->loaded_of_next == block.size) {
            reader->loaded++;
            reader->loaded_of_next = 0;
        }
        cursor->at = reader->memory.at;
        cursor->end = cursor->at + left + size;
    }
    return true;
}

/* As one subtraction with a borrow, which is the chain that every match waits for. */
NC_INLINE bool comes_first(nc_merge_entry a, nc_merge_entry b) {
#ifdef __SIZEOF_INT128__
    __extension__ typedef __int128 wide;
    return (wide)a.key * ((wide)1 << 64) + a.cursor < (wide)b.key * ((wide)1 << 64) + b.cursor;
#else
    return (a.key < b.key) | ((a.key == b.key) & (a.cursor < b.cursor));
#endif
}

/* It loses every match. */
#define EXHAUSTED ((nc_merge_entry){INT64_MAX, UINT64_MAX})

NC_INLINE nc_merge_entry entry_of(nc_sorter *sorter, nc_sorter_cursor *cursor, uint32_t index) {
    if (NC_UNLIKELY(!has_whole_record(cursor)) && !load_record(sorter, cursor, index))
        return EXHAUSTED;
    __builtin_prefetch(cursor->at + READ_AHEAD);
    return (nc_merge_entry){head_of(cursor)->key, index};
}

/* Leaves the loser and returns the winner, with no branch: nothing could predict it. */
NC_INLINE nc_merge_entry play_match(nc_merge_entry *loser, nc_merge_entry entry) {
    int64_t swaps = -(int64_t)comes_first(*loser, entry);
    int64_t key = (loser->key ^ entry.key) & swaps;
    uint64_t cursor = (loser->cursor ^ entry.cursor) & (uint64_t)swaps;
    *loser = (nc_merge_entry){loser->key ^ key, loser->cursor ^ cursor};
    return (nc_merge_entry){entry.key ^ key, entry.cursor ^ cursor};
}

/* NOLINTNEXTLINE(misc-no-recursion): no deeper than the logarithm of the number of cursors. */
static nc_merge_entry play_from(nc_sorter *sorter, uint32_t match) {
    uint32_t count = sorter->cursors.count;
    if (match >= count)
        return entry_of(sorter, &sorter->cursors.at[match - count], match - count);
    sorter->losers.at[match] = play_from(sorter, 2 * match);
    return play_match(&sorter->losers.at[match], play_from(sorter, 2 * match + 1));
}

/* Up to its nearest rival's key, a cursor that has won needs no more matches. */
NC_INLINE int64_t bound_of(const nc_sorter *sorter, uint32_t index) {
    int64_t bound = INT64_MAX;
    for (uint32_t match = (sorter->cursors.count + index) / 2; match > 0; match /= 2) {
        nc_merge_entry rival = sorter->losers.at[match];
        bound = NC_MIN(bound, rival.key + (rival.cursor > index && rival.key < INT64_MAX));
    }
    return bound;
}

NC_INLINE void make_current(nc_sorter *sorter, uint32_t index, bool may_go_on) {
    sorter->current_index = index;
    if (NC_UNLIKELY(index == NC_NONE)) {
        sorter->current = (nc_sorter_cursor){0};
        return;
    }
    sorter->current.at = sorter->cursors.at[index].at;
    sorter->current.end = sorter->cursors.at[index].end;
    sorter->bound = may_go_on ? bound_of(sorter, index) : INT64_MIN;
}

static void begin_merge(nc_sorter *sorter) {
    NC_ROOM(sorter->arena, sorter->losers, sorter->cursors.count);
    make_current(sorter, sorter->cursors.count ? (uint32_t)play_from(sorter, 1).cursor : NC_NONE,
                 true);
}

const void *nc_sorter_next_cursor(nc_sorter *sorter) {
    nc_sorter_cursor *current = &sorter->current;
    const uint32_t index = sorter->current_index;
    if (NC_UNLIKELY(index == NC_NONE))
        return NULL;
    const bool has_gone_on = current->at != sorter->after_first;
    nc_merge_entry winner = entry_of(sorter, current, index);
    for (uint32_t match = (sorter->cursors.count + index) / 2; match > 0; match /= 2)
        winner = play_match(&sorter->losers.at[match], winner);
    sorter->cursors.at[index].at = current->at;
    sorter->cursors.at[index].end = current->end;
    /* A bound costs as much as the matches, so it is not sought while turns are of one record. */
    make_current(sorter, (uint32_t)winner.cursor, (uint32_t)winner.cursor == index || has_gone_on);
    const uint8_t *record = current->at;
    if (NC_LIKELY(record))
        sorter->after_first = current->at += nc_size_of_record(record);
    return record;
}

static void add_run_cursors(nc_sorter *sorter, uint32_t first) {
    sorter->first_run = first;
    sorter->cursors.count = 0;
    for (uint32_t run = first; run < sorter->runs.count; run++) {
        nc_run_reader *reader = NC_SLOT(sorter->arena, sorter->readers, sorter->cursors.count);
        reader->loaded = reader->loaded_of_next = 0;
        *NC_PUSH(sorter->arena, sorter->cursors) = (nc_sorter_cursor){0};
    }
}

static void sort_buffer(nc_sorter *sorter) {
    if (sorter->is_disordered)
        sorter->in_order = nc_radix_sort(sorter->buffer, sorter->entries.at,
                                         sorter->entries.at + sorter->entries.count,
                                         sorter->entries.count, sorter->keys);
    sorter->is_disordered = false;
}

static void empty_buffer(nc_sorter *sorter) {
    sorter->used = sorter->entries.count = 0;
    sorter->keys = NC_EMPTY_SPAN;
    sorter->in_order = NULL;
    sorter->is_disordered = false;
}

static void replace_buffer(nc_sorter *sorter, uint8_t *buffer, size_t size) {
    nc_block_give(sorter->arena, sorter->buffer, sorter->capacity + NC_RECORD_SLACK);
    sorter->buffer = buffer;
    sorter->capacity = size - NC_RECORD_SLACK;
}

void nc_sorter_rewind(nc_sorter *sorter) {
    sort_buffer(sorter);
    add_run_cursors(sorter, 0);
    if (sorter->used > 0) {
        NC_SLOT(sorter->arena, sorter->readers, sorter->cursors.count)->loaded = 0;
        *NC_PUSH(sorter->arena, sorter->cursors) = (nc_sorter_cursor){
            sorter->buffer, sorter->buffer + (sorter->in_order ? 0 : sorter->used)};
    }
    begin_merge(sorter);
}

static void write_bytes(nc_sorter *sorter, nc_sorted_run *run, nc_bytes bytes) {
    for (size_t size; (size = NC_MIN(bytes.size, NC_SPILL_BLOCK)) > 0;
         bytes = nc_after(bytes, size)) {
        uint32_t number = nc_spill_put(sorter->spill, (nc_bytes){bytes.data, size});
        *NC_PUSH(sorter->arena, run->blocks) = (nc_spilled){number, (uint32_t)size};
    }
}

static void write_merged(nc_sorter *sorter, nc_sorted_run *run) {
    const size_t most = NC_SPILL_BLOCK - NC_RECORD_SLACK;
    uint8_t *const block = nc_block_take(sorter->arena, NC_SPILL_BLOCK), *to = block;
    for (const uint8_t *record; (record = nc_sorter_next(sorter));) {
        const size_t size = nc_size_of_record(record);
        if ((size_t)(to - block) + size > most) {
            write_bytes(sorter, run, nc_between(block, to));
            to = block;
        }
        if (size > most)
            write_bytes(sorter, run, (nc_bytes){record, size});
        else
            to = copy_record(to, record, size);
    }
    write_bytes(sorter, run, nc_between(block, to));
    nc_block_give(sorter->arena, block, NC_SPILL_BLOCK);
}

static void spill_buffer(nc_sorter *sorter) {
    nc_sorted_run run = {0};
    sort_buffer(sorter);
    if (sorter->in_order) {
        nc_run_reader *reader = NC_SLOT(sorter->arena, sorter->readers, 0);
        reader->loaded = 0;
        for (nc_sorter_cursor part; gather(sorter, reader, &part);)
            write_bytes(sorter, &run, nc_between(part.at, part.end));
    } else {
        write_bytes(sorter, &run, (nc_bytes){sorter->buffer, sorter->used});
    }
    *NC_PUSH(sorter->arena, sorter->runs) = run;
    empty_buffer(sorter);
}

static void release_runs(nc_sorter *sorter, uint32_t first) {
    for (; sorter->runs.count > first; sorter->runs.count--) {
        nc_sorted_run *run = &sorter->runs.at[sorter->runs.count - 1];
        NC_EACH (block, run->blocks)
            nc_spill_release(sorter->spill, block->number);
        NC_FREE(sorter->arena, run->blocks);
    }
}

/* Reading takes memory for each run, so enough runs of one size become one. */
static void keep_runs_few(nc_sorter *sorter) {
    size_t room = 2 * (sorter->arena->size / SHARE_OF_ARENA) / NC_SPILL_BLOCK;
    uint32_t most = (uint32_t)NC_MIN(NC_MAX(room, SMALLEST_MERGE), LARGEST_MERGE);
    while (sorter->runs.count >= most) {
        uint32_t first = sorter->runs.count - most;
        unsigned merges = sorter->runs.at[first].merges;
        if (merges != sorter->runs.at[sorter->runs.count - 1].merges)
            return;
        nc_sorted_run merged = {.merges = merges + 1};
        add_run_cursors(sorter, first);
        begin_merge(sorter);
        write_merged(sorter, &merged);
        release_runs(sorter, first);
        *NC_PUSH(sorter->arena, sorter->runs) = merged;
    }
}

void nc_sorter_make_room(nc_sorter *sorter, size_t size) {
    if (sorter->used > 0) {
        spill_buffer(sorter);
        keep_runs_few(sorter);
    }
    /* Memory that is not touched costs nothing, so the buffer has its full size from the start. */
    size_t wanted = NC_MAX(sorter->buffer_limit, size + NC_RECORD_SLACK);
    if (wanted > sorter->capacity + NC_RECORD_SLACK)
        replace_buffer(sorter, nc_block_take(sorter->arena, wanted), wanted);
    NC_ROOM(sorter->arena, sorter->entries, 2 * (sorter->buffer_limit / SMALLEST_RECORD));
    sorter->usable = sorter->buffer_limit - NC_RECORD_SLACK;
}

void nc_sorter_put(nc_sorter *sorter, const void *record, size_t size, nc_bytes tail) {
    int64_t key;
    memcpy(&key, record, sizeof key);
    nc_fill_record(nc_sorter_add(sorter, key, nc_record_size(size + tail.size)), record, size,
                   tail);
}

void nc_sorter_clear(nc_sorter *sorter) {
    release_runs(sorter, 0);
    replace_buffer(sorter, NULL, NC_RECORD_SLACK);
    NC_FREE(sorter->arena, sorter->entries);
    NC_EACH (reader, sorter->readers)
        NC_FREE(sorter->arena, reader->memory);
    empty_buffer(sorter);
    sorter->usable = 0;
}
