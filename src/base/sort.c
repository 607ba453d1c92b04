#include "base/sort.h"

NC_INLINE int64_t key_of(const uint8_t *item) {
    int64_t key;
    memcpy(&key, item, sizeof key);
    return key;
}

NC_INLINE const uint8_t *run_end(const uint8_t *at, const uint8_t *end, size_t size) {
    if (at == end)
        return end;
    while (at + size < end && key_of(at) <= key_of(at + size))
        at += size;
    return at + size;
}

/* Merges neighbouring runs in pairs, and returns how many runs that leaves. */
NC_INLINE size_t merge_runs(const uint8_t *from, const uint8_t *end, uint8_t *to, size_t size) {
    size_t runs = 0;
    for (; from < end; runs++) {
        const uint8_t *left = from, *middle = run_end(from, end, size);
        const uint8_t *right = middle, *stop = run_end(middle, end, size);
        for (; left < middle && right < stop; to += size) {
            bool take_right = key_of(right) < key_of(left);
            memcpy(to, take_right ? right : left, size);
            right += take_right ? size : 0;
            left += take_right ? 0 : size;
        }
        nc_bytes rest = left < middle ? nc_between(left, middle) : nc_between(right, stop);
        to = (uint8_t *)memcpy(to, rest.data, rest.size) + rest.size;
        from = stop;
    }
    return runs;
}

void nc_sort(nc_arena *arena, void *items, size_t count, size_t size) {
    size_t bytes = count * size;
    uint8_t *from = items;
    if (count < 2 || run_end(from, from + bytes, size) == from + bytes)
        return;
    uint8_t *spare = nc_block_take(arena, bytes), *to = spare;
    for (size_t runs = 0; runs != 1;) {
        /* A constant size turns the copy of the commonest item into two moves. */
        runs = size == 16 ? merge_runs(from, from + bytes, to, 16)
                          : merge_runs(from, from + bytes, to, size);
        uint8_t *merged = to;
        to = from;
        from = merged;
    }
    if (from != items)
        memcpy(items, from, bytes);
    nc_block_give(arena, spare, bytes);
}
