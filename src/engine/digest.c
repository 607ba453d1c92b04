#include "engine/digest.h"

#include "base/map.h"

bool nc_same_digest(const nc_digest *a, const nc_digest *b) {
    return a->size == b->size && memcmp(a->columns, b->columns, sizeof a->columns) == 0 &&
           memcmp(a->unfinished, b->unfinished, (size_t)(a->size % NC_DIGEST_STRIPE)) == 0;
}

static void add_stripes(nc_digest *digest, const uint8_t *at, size_t size) {
    uint64_t columns[NC_DIGEST_COLUMNS];
    memcpy(columns, digest->columns, sizeof columns);
    for (const uint8_t *end = at + size; at < end; at += NC_DIGEST_STRIPE) {
#pragma GCC unroll NC_DIGEST_COLUMNS
        for (size_t column = 0; column < NC_DIGEST_COLUMNS; column++)
            columns[column] = nc_mix(columns[column], nc_load64(at + column * sizeof *columns));
    }
    memcpy(digest->columns, columns, sizeof columns);
}

void nc_digest_extend(nc_digest *digest, const nc_chunk *chunk, uint64_t position) {
    while (digest->size < position) {
        const uint8_t *at = nc_chunk_from(chunk, digest->size).data;
        size_t size = (size_t)(position - digest->size),
               filled = (size_t)(digest->size % NC_DIGEST_STRIPE);
        if (filled == 0 && size >= NC_DIGEST_STRIPE) {
            size -= size % NC_DIGEST_STRIPE;
            add_stripes(digest, at, size);
        } else {
            size = NC_MIN(size, NC_DIGEST_STRIPE - filled);
            memcpy(digest->unfinished + filled, at, size);
            if (filled + size == NC_DIGEST_STRIPE)
                add_stripes(digest, digest->unfinished, NC_DIGEST_STRIPE);
        }
        digest->size += size;
    }
}

void nc_fail_changed(nc_faults *faults) {
    nc_fail_without_offset(
        faults, NORMCLOCK_MISUSE,
        "the input changed between two readings of it; wait until it is complete, or use a copy");
}
