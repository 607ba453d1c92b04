/* Expands a packet that holds compressed packets. */
#pragma once

#include "base/arena.h"
#include "packet/scan.h"

typedef struct {
    struct libdeflate_decompressor *deflate;
    void *zstd_memory;
    struct ZSTD_DCtx_s *zstd;
} nc_expander;

typedef enum { NC_EXPANDED, NC_EXPANSION_CORRUPT, NC_EXPANSION_TOO_LARGE } nc_expansion;

size_t nc_expander_size(void);

/* False if memory is short. */
bool nc_expander_init(nc_expander *expander, nc_arena *arena);
void nc_expander_close(nc_expander *expander);

/* `*size` is the room at `to`, and becomes the size of the contents. */
nc_expansion nc_expand(nc_expander *expander, const nc_packet *container, uint8_t *to,
                       size_t *size);
