#include "formats/perf/stream.h"

#define ZSTD_STATIC_LINKING_ONLY
#include <zstd.h>

#include "formats/perf/etm.h"
#include "formats/perf/records.h"

/* A payload is taken in pieces of one size, however the input is divided. */
enum { PAYLOAD_PIECE = 16 * 1024, EXPANDED_PIECE = 128 * 1024, SHARE_FOR_WINDOW = 4 };

/* In a pipe the data follows this record. simpleperf's is longer, with the data inside it. */
enum { TRACING_DATA_HEAD = 16 };

/* That of zstd's highest level. */
#define LARGEST_WINDOW (128 * NC_MIB)
#define FRAME_START NC_LITERAL("\x28\xb5\x2f\xfd")

static nc_faults *notes_of(const nc_perf_stream *stream) {
    return &stream->profile->importing->notes;
}

static bool has_failed(const nc_perf_stream *stream) {
    return notes_of(stream)->status != NORMCLOCK_OK;
}

static void skip(nc_perf_stream *stream, uint64_t size) {
    notes_of(stream)->causes[NORMCLOCK_SKIPPED_DAMAGE].amount += size;
}

static void meet_damage(nc_perf_stream *stream, const char *complaint) {
    nc_may_skip_damage(stream->profile->importing, complaint);
    stream->is_searching = true;
}

static void begin_zstd(nc_perf_stream *stream) {
    nc_arena *arena = stream->profile->arena;
    const size_t window = NC_MIN(LARGEST_WINDOW, arena->size / SHARE_FOR_WINDOW);
    const size_t size = ZSTD_estimateDStreamSize(window);
    stream->zstd = ZSTD_initStaticDStream(nc_reserve(arena, size), size);
    stream->expanded = nc_reserve(arena, EXPANDED_PIECE);
    stream->inner = NC_NEW(arena, nc_perf_stream);
    *stream->inner = (nc_perf_stream){
        .profile = stream->profile, .features = stream->features, .is_inner = true};
}

/* Nothing can be decoded from the middle of a frame, so after damage a new one must begin. */
static void expand(nc_perf_stream *stream, nc_bytes bytes, bool is_etm) {
    ZSTD_inBuffer in = {bytes.data, bytes.size, 0};
    ZSTD_outBuffer out = {stream->expanded, EXPANDED_PIECE, 0};
    while ((in.pos < in.size || out.pos == out.size) && !has_failed(stream)) {
        const size_t before = in.pos;
        out.pos = 0;
        const size_t wanted = ZSTD_decompressStream(stream->zstd, &out, &in);
        if (ZSTD_isError(wanted)) {
            meet_damage(stream->inner, "a record's zstd data is corrupt, or its window too large");
            skip(stream, in.size - before);
            ZSTD_initDStream(stream->zstd);
            return;
        }
        if (in.pos > before || out.pos > 0)
            stream->is_between_frames = wanted == 0;
        if (is_etm)
            nc_add_etm_bytes(stream->profile, (nc_bytes){stream->expanded, out.pos});
        else
            nc_take_perf_records(stream->inner, (nc_bytes){stream->expanded, out.pos});
    }
}

static bool read_compressed(nc_perf_stream *stream, nc_perf_record *record) {
    nc_cursor *body = &record->body;
    const nc_bytes bytes =
        record->type == NC_PERF_COMPRESSED2 ? nc_next_bytes(body, nc_next64(body)) : body->left;
    if (stream->is_inner || body->has_run_out)
        return false;
    if (!stream->zstd)
        begin_zstd(stream);
    /* perf never ends a frame, but each file of a directory begins one. */
    if (nc_starts_with(bytes, FRAME_START))
        ZSTD_initDStream(stream->zstd);
    expand(stream, bytes, false);
    return true;
}

static bool read_record(nc_perf_stream *stream, nc_perf_record *record) {
    nc_cursor *body = &record->body;
    switch (record->type) {
    case NC_PERF_COMPRESSED:
    case NC_PERF_COMPRESSED2: return read_compressed(stream, record);
    case NC_PERF_FINISHED_ROUND:
        stream->is_paused = stream->heeds_rounds && nc_end_round(stream->profile);
        break;
    case NC_PERF_FEATURE: {
        const uint64_t feature = nc_next64(body);
        if (nc_is_feature_wanted(feature))
            nc_blob_set(stream->profile->arena, &stream->features[feature], body->left);
        break;
    }
    case NC_PERF_TRACING_DATA:
        stream->payload = NC_UNREAD_PAYLOAD;
        stream->payload_left = record->size <= TRACING_DATA_HEAD ? nc_next32(body) : 0;
        break;
    case NC_PERF_AUXTRACE: {
        const uint64_t size = nc_next64(body);
        stream->payload =
            nc_begin_etm_bytes(stream->profile, body) ? NC_FRESH_ETM : NC_UNREAD_PAYLOAD;
        stream->payload_left = body->has_run_out ? 0 : size;
        break;
    }
    default: return nc_read_perf_record(stream->profile, record);
    }
    return !body->has_run_out;
}

/* This and take_record() return how many bytes they have used, or 0 if they need more. */
static size_t take_payload(nc_perf_stream *stream, nc_bytes bytes) {
    const nc_bytes piece = {bytes.data, (size_t)NC_MIN(stream->payload_left, PAYLOAD_PIECE)};
    if (bytes.size < piece.size)
        return 0;
    /* Where simpleperf compresses records, it puts each payload in a frame between theirs. */
    if (stream->payload == NC_FRESH_ETM)
        stream->payload = stream->is_between_frames && nc_starts_with(piece, FRAME_START)
                              ? NC_COMPRESSED_ETM
                              : NC_PLAIN_ETM;
    if (stream->payload == NC_COMPRESSED_ETM)
        expand(stream, piece, true);
    else if (stream->payload == NC_PLAIN_ETM)
        nc_add_etm_bytes(stream->profile, piece);
    stream->payload_left -= piece.size;
    return piece.size;
}

static bool is_likely_type(uint32_t type) {
    return (type > 0 && type < NC_PERF_PAST_LIKELY_TYPES) ||
           (type > NC_SIMPLEPERF_FIRST_TYPE && type < NC_SIMPLEPERF_PAST_LIKELY_TYPES);
}

static size_t skip_byte(nc_perf_stream *stream, const char *complaint) {
    if (!stream->is_searching)
        meet_damage(stream, complaint);
    skip(stream, 1);
    return 1;
}

static size_t take_record(nc_perf_stream *stream, nc_bytes bytes) {
    nc_cursor cursor = nc_cursor_in(stream->profile, bytes);
    nc_perf_record record = nc_next_perf_header(&cursor);
    if (cursor.has_run_out)
        return 0;
    if (record.size < NC_PERF_HEADER_SIZE || !is_likely_type(record.type) ||
        (stream->is_searching && (record.type != NC_PERF_SAMPLE || record.size % NC_WORD != 0)))
        return skip_byte(stream, "a record has an impossible type or size");
    nc_take_perf_body(&record, &cursor);
    if (cursor.has_run_out)
        return 0;
    if (stream->is_searching && !nc_is_likely_sample(stream->profile, &record))
        return skip_byte(stream, NULL);
    stream->is_searching = false;
    if (!read_record(stream, &record))
        return skip_byte(stream, "a record is too short for its type");
    return record.size;
}

static size_t take_whole_parts(nc_perf_stream *stream, nc_bytes bytes) {
    size_t used = 0;
    for (size_t size = 1; size > 0 && !stream->is_paused && !has_failed(stream); used += size) {
        if (!stream->is_inner)
            notes_of(stream)->offset = stream->offset;
        size = stream->payload_left ? take_payload(stream, nc_after(bytes, used))
                                    : take_record(stream, nc_after(bytes, used));
        stream->offset += size;
    }
    return used;
}

size_t nc_take_perf_records(nc_perf_stream *stream, nc_bytes bytes) {
    nc_arena *arena = stream->profile->arena;
    nc_blob *held = &stream->held;
    size_t taken = 0;
    if (held->count > 0) {
        /* That is enough to finish any part that begins in the held bytes. */
        const size_t before = held->count, added = NC_MIN(bytes.size, NC_LONGEST_PERF_RECORD);
        nc_blob_append(arena, held, (nc_bytes){bytes.data, added});
        const size_t used = take_whole_parts(stream, nc_blob_bytes(held));
        if (used < before) {
            held->count -= (uint32_t)used;
            memmove(held->at, held->at + used, used > 0 ? held->count : 0);
            return added;
        }
        held->count = 0;
        taken = used - before;
    }
    taken += take_whole_parts(stream, nc_after(bytes, taken));
    if (stream->is_paused || has_failed(stream))
        return taken;
    nc_blob_set(arena, held, nc_after(bytes, taken));
    return bytes.size;
}

bool nc_end_perf_records(nc_perf_stream *stream, bool is_cut) {
    /* perf does not always empty its compressor at the end. */
    const bool is_inner_cut = stream->inner && nc_end_perf_records(stream->inner, true);
    const uint64_t held = stream->held.count;
    const bool is_inside_record = !stream->is_searching && (held > 0 || stream->payload_left > 0);
    if (is_inside_record && !is_cut)
        meet_damage(stream, "the last record goes past the end of the records");
    skip(stream, stream->is_searching ? held : 0);
    stream->held.count = 0;
    stream->payload_left = 0;
    stream->is_searching = false;
    return (is_inside_record && is_cut) || is_inner_cut;
}
