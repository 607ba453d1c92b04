/* Decodes the body and trailer of a gzip member with ISA-L, to the very byte that zlib would.
 *
 * It is twice as fast as zlib, but has no static library, and no package for some CPUs. So it is
 * used only if the program was linked with it. */
#pragma once

#include "framing/inflater.h"

typedef struct nc_isal nc_isal;

/* 0 if there is no ISA-L, and then the rest may not be called. */
size_t nc_isal_size(void);

void nc_isal_begin(nc_isal *self);
nc_inflation nc_isal_inflate(nc_isal *self, nc_bytes *input, uint8_t *to, size_t *size);
size_t nc_isal_rest(nc_isal *self, uint8_t *to);
