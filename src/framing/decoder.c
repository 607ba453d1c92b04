#include "framing/decoder.h"

#define ZSTD_STATIC_LINKING_ONLY
#include <zstd.h>
#include <zstd_errors.h>

#include "framing/inflater.h"

enum { ZSTD_BLOCK_HEADER = 3 };

size_t nc_decoder_size(size_t window_limit) {
    return NC_MAX(ZSTD_estimateDStreamSize(window_limit), nc_inflater_size());
}

void nc_decoder_init(nc_decoder *decoder, nc_arena *arena, size_t window_limit, bool meets_breaks) {
    size_t size = nc_decoder_size(window_limit);
    *decoder = (nc_decoder){.meets_breaks = meets_breaks,
                            .memory = nc_reserve(arena, size),
                            .size = size,
                            .window_limit = window_limit};
}

void nc_decoder_skip(nc_decoder *decoder) {
    if (decoder->state != NC_DECODER_START && decoder->state != NC_DECODER_PLAIN)
        decoder->state = NC_DECODER_SEEKING_MEMBER;
    /* Stray bytes are still to be searched, but a break cuts off those before it. */
    if (decoder->flaw == NC_SOUND)
        decoder->magic_size = 0;
    decoder->flaw = NC_SOUND;
    decoder->has_more_output = false;
}

void nc_decoder_rewind(nc_decoder *decoder) {
    decoder->state = NC_DECODER_START;
    decoder->flaw = NC_SOUND;
    nc_decoder_skip(decoder);
}

bool nc_decoder_is_unchecked(const nc_decoder *decoder) {
    return decoder->state == NC_DECODER_GZIP || decoder->state == NC_DECODER_ZSTD;
}

const char *nc_describe_flaw(nc_flaw flaw) {
    switch (flaw) {
    case NC_CORRUPT_GZIP: return "the gzip data is corrupt";
    case NC_CORRUPT_ZSTD: return "the zstd data is corrupt";
    case NC_STRAY_BYTES: return "stray bytes follow the compressed data";
    default:
        return "a zstd frame's window is past the limit, which zstd -d --long=31 may get round";
    }
}

static void drop_magic(nc_decoder *decoder, size_t size) {
    decoder->magic_size -= size;
    memmove(decoder->magic, decoder->magic + size, decoder->magic_size);
}

static void begin_gzip(nc_decoder *decoder) {
    decoder->gzip = nc_inflater_begin(decoder->memory, decoder->meets_breaks);
    decoder->state = NC_DECODER_GZIP;
}

static size_t decode_gzip(nc_decoder *decoder, nc_bytes *input, uint8_t *to) {
    size_t size = NC_DECODED_BYTES;
    nc_inflation result = nc_inflate(decoder->gzip, input, to, &size);
    decoder->has_more_output = result == NC_INFLATING && size == NC_DECODED_BYTES;
    if (result == NC_INFLATED)
        decoder->state = NC_DECODER_BETWEEN_MEMBERS;
    else if (result == NC_INFLATE_FAILED)
        decoder->flaw = NC_CORRUPT_GZIP;
    return size;
}

static void begin_zstd(nc_decoder *decoder) {
    decoder->zstd = ZSTD_initStaticDStream(decoder->memory, decoder->size);
    ZSTD_DCtx_setMaxWindowSize(decoder->zstd, decoder->window_limit);
    decoder->zstd_wants = ZSTD_initDStream(decoder->zstd);
    decoder->state = NC_DECODER_ZSTD;
}

/* One block at a time, and its output before the next header: zstd reports nothing of a call that
 * fails, so with more than that, how much came back would depend on the size of the reads. */
static size_t decode_zstd(nc_decoder *decoder, nc_bytes *input, void *to) {
    size_t wanted = decoder->zstd_wants;
    wanted = wanted > ZSTD_BLOCK_HEADER ? wanted - ZSTD_BLOCK_HEADER : 1;
    ZSTD_inBuffer in = {input->data, NC_MIN(input->size, wanted), 0};
    ZSTD_outBuffer out = {to, NC_DECODED_BYTES, 0};
    decoder->zstd_wants = ZSTD_decompressStream(decoder->zstd, &out, &in);
    ZSTD_ErrorCode error = ZSTD_getErrorCode(decoder->zstd_wants);
    *input = nc_after(*input, error == ZSTD_error_no_error ? in.pos : in.size);
    if (error == ZSTD_error_frameParameter_windowTooLarge || error == ZSTD_error_memory_allocation)
        decoder->flaw = NC_WINDOW_TOO_LARGE;
    else if (error != ZSTD_error_no_error)
        decoder->flaw = NC_CORRUPT_ZSTD;
    else if (decoder->zstd_wants == 0)
        decoder->state = NC_DECODER_BETWEEN_MEMBERS;
    return error == ZSTD_error_no_error ? out.pos : 0;
}

static size_t copy_plain(nc_bytes *input, uint8_t *to) {
    size_t size = NC_MIN(input->size, NC_DECODED_BYTES);
    memcpy(to, input->data, size);
    *input = nc_after(*input, size);
    return size;
}

static void begin_member(nc_decoder *decoder) {
    nc_bytes magic = {decoder->magic, decoder->magic_size};
    nc_bytes gzip = NC_LITERAL("\x1f\x8b\x08"), zstd = NC_LITERAL("\x28\xb5\x2f\xfd");
    bool is_skippable = (magic.data[0] & 0xf0) == 0x50 &&
                        nc_starts_with(nc_after(magic, 1), NC_LITERAL("\x2a\x4d\x18"));
    if (nc_starts_with(magic, gzip) || nc_starts_with(gzip, magic))
        begin_gzip(decoder);
    else if (nc_starts_with(zstd, magic) || is_skippable)
        begin_zstd(decoder);
    else if (decoder->state == NC_DECODER_START)
        decoder->state = NC_DECODER_PLAIN;
    else if (decoder->state == NC_DECODER_BETWEEN_MEMBERS)
        decoder->flaw = NC_STRAY_BYTES;
    else
        drop_magic(decoder, 1);
}

/* Looks at the start of a member. False if that takes more input. */
static bool identify(nc_decoder *decoder, nc_bytes *input, bool is_all) {
    if (decoder->magic_size < sizeof decoder->magic && input->size > 0) {
        decoder->magic[decoder->magic_size++] = input->data[0];
        *input = nc_after(*input, 1);
    }
    if (decoder->state != NC_DECODER_SEEKING_MEMBER && decoder->magic[0] == '\n')
        decoder->state = NC_DECODER_PLAIN;
    else if (decoder->state != NC_DECODER_START && decoder->magic[0] == 0)
        drop_magic(decoder, 1); /* Tapes and tar pad with zeros, and gzip allows it. */
    else if (decoder->magic_size == sizeof decoder->magic || (is_all && input->size == 0))
        begin_member(decoder);
    else
        return input->size > 0;
    return true;
}

nc_flow nc_decoder_step(nc_decoder *decoder, nc_bytes *input, bool is_all, uint8_t *to,
                        size_t *size) {
    nc_bytes magic = {decoder->magic, decoder->magic_size}, *next = magic.size ? &magic : input;
    *size = 0;
    if (decoder->flaw != NC_SOUND)
        return NC_FLOW_DAMAGED;
    bool is_used_up = next->size == 0 && !decoder->has_more_output;
    if (is_used_up && is_all && decoder->state == NC_DECODER_GZIP)
        *size = nc_inflate_rest(decoder->gzip, to);
    if (*size > 0)
        return NC_FLOW_BYTES;
    if (is_used_up)
        return !is_all                            ? NC_FLOW_HUNGRY
               : nc_decoder_is_unchecked(decoder) ? NC_FLOW_CUT
                                                  : NC_FLOW_ENDED;
    switch (decoder->state) {
    case NC_DECODER_PLAIN: *size = copy_plain(next, to); break;
    case NC_DECODER_GZIP: *size = decode_gzip(decoder, next, to); break;
    case NC_DECODER_ZSTD: *size = decode_zstd(decoder, next, to); break;
    default: return identify(decoder, input, is_all) ? NC_FLOW_BYTES : NC_FLOW_HUNGRY;
    }
    drop_magic(decoder, decoder->magic_size - magic.size);
    return NC_FLOW_BYTES;
}
