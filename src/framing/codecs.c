#include "framing/codecs.h"

#define ZSTD_STATIC_LINKING_ONLY
#include <libdeflate.h>
#include <zstd.h>
#include <zstd_errors.h>

size_t nc_codecs_size(void) {
    return ZSTD_estimateDCtxSize();
}

bool nc_codecs_init(nc_codecs *codecs, nc_arena *arena) {
    codecs->zstd_memory = nc_reserve(arena, nc_codecs_size());
    codecs->zstd = NULL;
    codecs->deflate = libdeflate_alloc_decompressor();
    return codecs->deflate != NULL;
}

void nc_codecs_close(nc_codecs *codecs) {
    libdeflate_free_decompressor(codecs->deflate);
    codecs->deflate = NULL;
}

static nc_expansion inflate_all(nc_codecs *codecs, nc_bytes from, uint8_t *to, size_t *size) {
    size_t room = *size;
    for (*size = 0; from.size > 0;) {
        size_t taken, made;
        enum libdeflate_result result =
            (from.data[0] == 0x1f ? libdeflate_gzip_decompress_ex : libdeflate_zlib_decompress_ex)(
                codecs->deflate, from.data, from.size, to + *size, room - *size, &taken, &made);
        if (result != LIBDEFLATE_SUCCESS)
            return result == LIBDEFLATE_INSUFFICIENT_SPACE ? NC_EXPANSION_TOO_LARGE
                                                           : NC_EXPANSION_CORRUPT;
        from = nc_after(from, taken);
        *size += made;
    }
    return NC_EXPANDED;
}

nc_expansion nc_decompress(nc_codecs *codecs, nc_compressed from, uint8_t *to, size_t *size) {
    if (!from.is_zstd)
        return inflate_all(codecs, from.bytes, to, size);
    if (!codecs->zstd)
        codecs->zstd = ZSTD_initStaticDCtx(codecs->zstd_memory, nc_codecs_size());
    *size = ZSTD_decompressDCtx(codecs->zstd, to, *size, from.bytes.data, from.bytes.size);
    if (!ZSTD_isError(*size))
        return NC_EXPANDED;
    return ZSTD_getErrorCode(*size) == ZSTD_error_dstSize_tooSmall ? NC_EXPANSION_TOO_LARGE
                                                                   : NC_EXPANSION_CORRUPT;
}
