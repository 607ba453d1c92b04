#include "framing/source.h"

#define ZLIB_CONST
#define ZSTD_STATIC_LINKING_ONLY
#include <limits.h>
#include <zlib.h>
#include <zstd.h>
#include <zstd_errors.h>

/* zlib documents 32 KiB for the window and about 7 KiB for its state. */
typedef struct {
    z_stream stream;
    size_t used;
    _Alignas(max_align_t) uint8_t heap[48 * 1024];
} gzip_decoder;

enum { ZSTD_BLOCK_HEADER = 3, GZIP_WRAPPER = 16 };

size_t nc_decoder_size(size_t window_limit) {
    return NC_MAX(ZSTD_estimateDStreamSize(window_limit), sizeof(gzip_decoder));
}

void nc_decoder_init(nc_decoder *decoder, nc_arena *arena, size_t window_limit) {
    size_t size = nc_decoder_size(window_limit);
    *decoder = (nc_decoder){nc_reserve(arena, size), size, window_limit, NULL};
}

void nc_source_init(nc_source *source, nc_arena *arena, nc_decoder *decoder, bool always_copies) {
    *source = (nc_source){.decoder = decoder,
                          .faults = arena->faults,
                          .buffer = nc_reserve(arena, NC_SOURCE_BUFFER),
                          .parked = nc_reserve(arena, decoder->size),
                          .always_copies = always_copies};
}

void nc_source_rewind(nc_source *source) {
    source->state = NC_SOURCE_START;
    source->position = source->magic_size = source->parked_size = 0;
    source->has_more_output = source->failed = false;
    source->decoder->owner = NULL;
}

static void park(const nc_source *owner, nc_source *keeper) {
    const uint8_t *memory = owner->decoder->memory;
    keeper->parked_size = owner->state == NC_SOURCE_GZIP ? sizeof(gzip_decoder)
                          : owner->state == NC_SOURCE_ZSTD
                              ? ZSTD_sizeof_DStream((const void *)memory)
                              : 0;
    memcpy(keeper->parked, memory, keeper->parked_size);
}

static void *take_decoder(nc_source *source) {
    nc_decoder *decoder = source->decoder;
    if (decoder->owner != source) {
        if (decoder->owner)
            park(decoder->owner, decoder->owner);
        memcpy(decoder->memory, source->parked, source->parked_size);
        decoder->owner = source;
    }
    return decoder->memory;
}

bool nc_source_lends_chunk(const nc_source *source, nc_bytes bytes) {
    return (uintptr_t)bytes.data - (uintptr_t)source->buffer > NC_SOURCE_BUFFER;
}

void nc_source_unread(nc_source *source, nc_bytes *unread) {
    if (!nc_source_lends_chunk(source, *unread))
        return;
    source->position -= unread->size;
    *unread = NC_NO_BYTES;
}

void nc_source_fork(nc_source *fork, nc_source *source, nc_bytes *unread) {
    take_decoder(source);
    nc_source own = *fork;
    *fork = *source;
    fork->buffer = own.buffer;
    fork->parked = own.parked;
    fork->always_copies = own.always_copies;
    park(source, fork);
    if (nc_source_lends_chunk(source, *unread))
        nc_source_unread(fork, unread);
    else
        unread->data = memcpy(fork->buffer, unread->data, unread->size);
}

static nc_bytes rest_of(const nc_source *source, const nc_chunk *chunk) {
    uint64_t taken = source->position - chunk->offset;
    return taken < chunk->bytes.size ? nc_after(chunk->bytes, (size_t)taken) : NC_NO_BYTES;
}

static nc_bytes next_input(const nc_source *source, const nc_chunk *chunk) {
    return source->magic_size ? (nc_bytes){source->magic, source->magic_size}
                              : rest_of(source, chunk);
}

static void take_input(nc_source *source, size_t size) {
    if (source->magic_size == 0) {
        source->position += size;
        return;
    }
    source->magic_size -= size;
    memmove(source->magic, source->magic + size, source->magic_size);
}

static voidpf gzip_allocate(voidpf context, uInt count, uInt size) {
    gzip_decoder *gzip = context;
    size_t bytes = ((size_t)count * size + sizeof(max_align_t) - 1) / sizeof(max_align_t) *
                   sizeof(max_align_t);
    if (bytes > sizeof gzip->heap - gzip->used)
        return Z_NULL;
    gzip->used += bytes;
    return gzip->heap + gzip->used - bytes;
}

static void gzip_free(voidpf context, voidpf memory) {
    (void)context, (void)memory;
}

static void fail_member(nc_source *source, const char *complaint) {
    source->failed = true;
    source->complaint = complaint;
    source->state = NC_SOURCE_SEEKING_MEMBER;
}

static void begin_gzip(nc_source *source) {
    gzip_decoder *gzip = take_decoder(source);
    gzip->used = 0;
    gzip->stream = (z_stream){.zalloc = gzip_allocate, .zfree = gzip_free, .opaque = gzip};
    if (inflateInit2(&gzip->stream, GZIP_WRAPPER + MAX_WBITS) != Z_OK)
        nc_fail_limit(source->faults, sizeof gzip->heap, "bytes for zlib's state");
    source->state = NC_SOURCE_GZIP;
}

static size_t decode_gzip(nc_source *source, nc_bytes input) {
    z_stream *stream = &((gzip_decoder *)take_decoder(source))->stream;
    stream->next_in = input.data;
    stream->avail_in = (uInt)NC_MIN(input.size, UINT_MAX);
    stream->next_out = source->buffer;
    stream->avail_out = NC_SOURCE_BUFFER;
    int result = inflate(stream, Z_NO_FLUSH);
    take_input(source, (size_t)(stream->next_in - input.data));
    source->has_more_output = result == Z_OK && stream->avail_out == 0;
    if (result == Z_STREAM_END)
        source->state = NC_SOURCE_BETWEEN_MEMBERS;
    else if (result != Z_OK && result != Z_BUF_ERROR)
        fail_member(source, "the gzip data is corrupt");
    return NC_SOURCE_BUFFER - stream->avail_out;
}

static void begin_zstd(nc_source *source) {
    ZSTD_DStream *zstd = ZSTD_initStaticDStream(take_decoder(source), source->decoder->size);
    ZSTD_DCtx_setMaxWindowSize(zstd, source->decoder->window_limit);
    source->zstd_wants = ZSTD_initDStream(zstd);
    source->state = NC_SOURCE_ZSTD;
}

/* One block at a time, and its output before the next header: zstd reports nothing of a call that
 * fails, so with more than that, how much came back would depend on the size of the reads. */
static size_t decode_zstd(nc_source *source, nc_bytes input) {
    size_t wanted = source->zstd_wants;
    wanted = wanted > ZSTD_BLOCK_HEADER ? wanted - ZSTD_BLOCK_HEADER : 1;
    ZSTD_inBuffer in = {input.data, NC_MIN(input.size, wanted), 0};
    ZSTD_outBuffer out = {source->buffer, NC_SOURCE_BUFFER, 0};
    source->zstd_wants = ZSTD_decompressStream(take_decoder(source), &out, &in);
    ZSTD_ErrorCode error = ZSTD_getErrorCode(source->zstd_wants);
    if (error == ZSTD_error_frameParameter_windowTooLarge || error == ZSTD_error_memory_allocation)
        nc_fail_limit(source->faults, source->decoder->window_limit,
                      "bytes for a zstd file's window; pipe it through zstd -d --long=31");
    take_input(source, error == ZSTD_error_no_error ? in.pos : in.size);
    if (error != ZSTD_error_no_error)
        fail_member(source, "the zstd data is corrupt");
    else if (source->zstd_wants == 0)
        source->state = NC_SOURCE_BETWEEN_MEMBERS;
    return error == ZSTD_error_no_error ? out.pos : 0;
}

/* Looks at the start of a member. False if that takes more input. */
static bool identify(nc_source *source, const nc_chunk *chunk, bool at_end) {
    nc_bytes next = next_input(source, chunk);
    if (next.size == 0)
        return false;
    if (source->state != NC_SOURCE_SEEKING_MEMBER && next.data[0] == '\n') {
        source->state = NC_SOURCE_PLAIN;
        return true;
    }
    if (source->state != NC_SOURCE_START && next.data[0] == 0) {
        take_input(source, 1); /* Tapes and tar pad with zeros, and gzip allows it. */
        return true;
    }
    nc_bytes rest = rest_of(source, chunk);
    size_t more = NC_MIN(rest.size, sizeof source->magic - source->magic_size);
    memcpy(source->magic + source->magic_size, rest.data, more);
    source->magic_size += more;
    source->position += more;
    if (source->magic_size < sizeof source->magic && (more > 0 || !at_end))
        return more > 0;

    nc_bytes magic = {source->magic, source->magic_size};
    nc_bytes gzip = NC_LITERAL("\x1f\x8b\x08"), zstd = NC_LITERAL("\x28\xb5\x2f\xfd");
    bool is_skippable = (magic.data[0] & 0xf0) == 0x50 &&
                        nc_starts_with(nc_after(magic, 1), NC_LITERAL("\x2a\x4d\x18"));
    if (nc_starts_with(magic, gzip) || nc_starts_with(gzip, magic))
        begin_gzip(source);
    else if (nc_starts_with(zstd, magic) || is_skippable)
        begin_zstd(source);
    else if (source->state == NC_SOURCE_START)
        source->state = NC_SOURCE_PLAIN;
    else if (source->state == NC_SOURCE_BETWEEN_MEMBERS)
        fail_member(source, "stray bytes follow the compressed data");
    else
        take_input(source, 1);
    return true;
}

static nc_bytes read_plain(nc_source *source, nc_bytes input) {
    if (source->always_copies || source->magic_size > 0) {
        input.size = NC_MIN(input.size, NC_SOURCE_BUFFER);
        input.data = memcpy(source->buffer, input.data, input.size);
    }
    take_input(source, input.size);
    return input;
}

nc_source_result nc_source_read(nc_source *source, const nc_chunk *chunk, nc_bytes *bytes) {
    for (*bytes = NC_NO_BYTES; bytes->size == 0;) {
        bool at_end = chunk->is_last && source->position == chunk->offset + chunk->bytes.size;
        nc_bytes input = next_input(source, chunk);
        bool in_member = source->state == NC_SOURCE_GZIP || source->state == NC_SOURCE_ZSTD;
        if (source->failed) {
            source->failed = false;
            return NC_SOURCE_DAMAGED;
        }
        if (input.size == 0 && !source->has_more_output)
            return !at_end ? NC_SOURCE_HUNGRY : in_member ? NC_SOURCE_CUT : NC_SOURCE_END;
        if (source->state == NC_SOURCE_PLAIN)
            *bytes = read_plain(source, input);
        else if (source->state == NC_SOURCE_GZIP)
            *bytes = (nc_bytes){source->buffer, decode_gzip(source, input)};
        else if (source->state == NC_SOURCE_ZSTD)
            *bytes = (nc_bytes){source->buffer, decode_zstd(source, input)};
        else if (!identify(source, chunk, at_end))
            return NC_SOURCE_HUNGRY;
    }
    return NC_SOURCE_BYTES;
}
