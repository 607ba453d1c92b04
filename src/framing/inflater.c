#include "framing/inflater.h"

#define ZLIB_CONST
#include <limits.h>
#include <zlib.h>

#include "framing/isal.h"

enum { GZIP_WRAPPER = 16, ZLIB_IS_BEFORE_A_BLOCK = 128 };

struct nc_inflater {
    enum { ALL_BY_ZLIB, HEADER_BY_ZLIB, BODY_BY_ISAL } stage;
    z_stream zlib;
    size_t used;
    /* zlib documents 32 KiB for the window and about 7 KiB for its state. */
    _Alignas(max_align_t) uint8_t heap[48 * 1024];
};

static nc_isal *isal_of(nc_inflater *inflater) {
    return (nc_isal *)(inflater + 1);
}

size_t nc_inflater_size(void) {
    return sizeof(nc_inflater) + nc_isal_size();
}

static voidpf allocate(voidpf context, uInt count, uInt size) {
    nc_inflater *inflater = context;
    size_t bytes = ((size_t)count * size + sizeof(max_align_t) - 1) / sizeof(max_align_t) *
                   sizeof(max_align_t);
    if (bytes > sizeof inflater->heap - inflater->used)
        return Z_NULL;
    inflater->used += bytes;
    return inflater->heap + inflater->used - bytes;
}

static void release(voidpf context, voidpf memory) {
    (void)context, (void)memory;
}

nc_inflater *nc_inflater_begin(void *memory, bool meets_breaks) {
    nc_inflater *inflater = memory;
    inflater->stage = nc_isal_size() > 0 && !meets_breaks ? HEADER_BY_ZLIB : ALL_BY_ZLIB;
    inflater->used = 0;
    inflater->zlib = (z_stream){.zalloc = allocate, .zfree = release, .opaque = inflater};
    /* Should this fail, so does the first call of inflate(). */
    (void)inflateInit2(&inflater->zlib, GZIP_WRAPPER + MAX_WBITS);
    return inflater;
}

static nc_inflation inflate_by_zlib(nc_inflater *inflater, nc_bytes *input, uint8_t *to,
                                    size_t *size) {
    z_stream *zlib = &inflater->zlib;
    zlib->next_in = input->data;
    zlib->avail_in = (uInt)NC_MIN(input->size, UINT_MAX);
    zlib->next_out = to;
    zlib->avail_out = (uInt)*size;
    int result = inflate(zlib, inflater->stage == HEADER_BY_ZLIB ? Z_BLOCK : Z_NO_FLUSH);
    *input = nc_between(zlib->next_in, nc_end(*input));
    *size -= zlib->avail_out;
    if (result != Z_OK && result != Z_BUF_ERROR)
        return result == Z_STREAM_END ? NC_INFLATED : NC_INFLATE_FAILED;
    if (inflater->stage == HEADER_BY_ZLIB && zlib->data_type & ZLIB_IS_BEFORE_A_BLOCK) {
        nc_isal_begin(isal_of(inflater));
        inflater->stage = BODY_BY_ISAL;
    }
    return NC_INFLATING;
}

nc_inflation nc_inflate(nc_inflater *inflater, nc_bytes *input, uint8_t *to, size_t *size) {
    return inflater->stage == BODY_BY_ISAL ? nc_isal_inflate(isal_of(inflater), input, to, size)
                                           : inflate_by_zlib(inflater, input, to, size);
}

size_t nc_inflate_rest(nc_inflater *inflater, uint8_t *to) {
    return inflater->stage == BODY_BY_ISAL ? nc_isal_rest(isal_of(inflater), to) : 0;
}
