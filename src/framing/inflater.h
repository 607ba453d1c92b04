/* Decodes one gzip member as a stream.
 *
 * zlib always reads the header, which ISA-L 2.30 misreads when it arrives in pieces. */
#pragma once

#include "base/basics.h"

typedef struct nc_inflater nc_inflater;

typedef enum { NC_INFLATING, NC_INFLATED, NC_INFLATE_FAILED } nc_inflation;

size_t nc_inflater_size(void);

/* ISA-L reads a little ahead of what it gives, which will not do for a caller that `meets_breaks`
 * in its input or goes on after damage. */
nc_inflater *nc_inflater_begin(void *memory, bool meets_breaks);

/* Takes from `input`. `*size` is the room at `to`, and becomes the size of what was made. */
nc_inflation nc_inflate(nc_inflater *inflater, nc_bytes *input, uint8_t *to, size_t *size);

/* For a member that is cut short: its last few bytes, which only the first call gives. */
size_t nc_inflate_rest(nc_inflater *inflater, uint8_t *to);
