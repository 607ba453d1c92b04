#include "framing/container.h"

#define ZSTD_STATIC_LINKING_ONLY
#include <libdeflate.h>
#include <zstd.h>
#include <zstd_errors.h>

size_t nc_expander_size(void) {
    return ZSTD_estimateDCtxSize();
}

bool nc_expander_init(nc_expander *expander, nc_arena *arena) {
    expander->zstd_memory = nc_reserve(arena, nc_expander_size());
    expander->zstd = NULL;
    expander->deflate = libdeflate_alloc_decompressor();
    return expander->deflate != NULL;
}

void nc_expander_close(nc_expander *expander) {
    libdeflate_free_decompressor(expander->deflate);
    expander->deflate = NULL;
}

static nc_expansion inflate_all(nc_expander *expander, nc_bytes from, uint8_t *to, size_t *size) {
    size_t room = *size;
    for (*size = 0; from.size > 0;) {
        size_t taken, made;
        enum libdeflate_result result =
            (from.data[0] == 0x1f ? libdeflate_gzip_decompress_ex : libdeflate_zlib_decompress_ex)(
                expander->deflate, from.data, from.size, to + *size, room - *size, &taken, &made);
        if (result != LIBDEFLATE_SUCCESS)
            return result == LIBDEFLATE_INSUFFICIENT_SPACE ? NC_EXPANSION_TOO_LARGE
                                                           : NC_EXPANSION_CORRUPT;
        from = nc_after(from, taken);
        *size += made;
    }
    return NC_EXPANDED;
}

nc_expansion nc_expand(nc_expander *expander, const nc_packet *container, uint8_t *to,
                       size_t *size) {
    if (container->has & NC_HAS(NC_DEFLATED))
        return inflate_all(expander, container->part[NC_DEFLATED], to, size);
    if (!expander->zstd)
        expander->zstd = ZSTD_initStaticDCtx(expander->zstd_memory, nc_expander_size());
    nc_bytes from = container->part[NC_ZSTD];
    *size = ZSTD_decompressDCtx(expander->zstd, to, *size, from.data, from.size);
    if (!ZSTD_isError(*size))
        return NC_EXPANDED;
    return ZSTD_getErrorCode(*size) == ZSTD_error_dstSize_tooSmall ? NC_EXPANSION_TOO_LARGE
                                                                   : NC_EXPANSION_CORRUPT;
}
