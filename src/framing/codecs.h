/* Decompresses one container. */
#pragma once

#include "base/arena.h"
#include "packet/scan.h"

/* For one thread at a time. */
typedef struct {
    struct libdeflate_decompressor *deflate;
    void *zstd_memory;
    struct ZSTD_DCtx_s *zstd;
} nc_codecs;

typedef struct {
    nc_bytes bytes;
    bool is_zstd;
} nc_compressed;

typedef enum { NC_EXPANDED, NC_EXPANSION_CORRUPT, NC_EXPANSION_TOO_LARGE } nc_expansion;

NC_INLINE nc_compressed nc_compressed_in(const nc_packet *container) {
    bool is_zstd = !(container->has & NC_HAS(NC_DEFLATED));
    return (nc_compressed){container->part[is_zstd ? NC_ZSTD : NC_DEFLATED], is_zstd};
}

size_t nc_codecs_size(void);

/* False if memory is short. */
bool nc_codecs_init(nc_codecs *codecs, nc_arena *arena);
void nc_codecs_close(nc_codecs *codecs);

/* `*size` is the room at `to`, and becomes the size of the contents. */
nc_expansion nc_decompress(nc_codecs *codecs, nc_compressed from, uint8_t *to, size_t *size);
