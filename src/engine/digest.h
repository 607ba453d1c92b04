/* Notices input that has changed since an earlier reading. */
#pragma once

#include "framing/unpacker.h"

/* Columns are summed side by side, which is several times faster than a CRC. */
enum { NC_DIGEST_COLUMNS = 8, NC_DIGEST_STRIPE = NC_DIGEST_COLUMNS * sizeof(uint64_t) };

/* Of the input's first `size` bytes, however they were divided. All zeros is that of none. */
typedef struct {
    uint64_t size;
    uint64_t columns[NC_DIGEST_COLUMNS];
    uint8_t unfinished[NC_DIGEST_STRIPE];
} nc_digest;

bool nc_same_digest(const nc_digest *a, const nc_digest *b);

/* Takes in the bytes up to `position`, which must be in this chunk if there are any. */
void nc_digest_extend(nc_digest *digest, const nc_chunk *chunk, uint64_t position);

_Noreturn void nc_fail_changed(nc_faults *faults);
