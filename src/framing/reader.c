#include "framing/reader.h"

#include <inttypes.h>

#include "framing/opening.h"
#include "framing/resync.h"
#include "framing/sniff.h"
#include "framing/vouch.h"

enum {
    HEADERS = 64, /* Room for the tags and lengths of a packet and its witness. */
    SEARCH_STEP = 4096,
    FIRST_SEARCH = 1 << 20, /* How far salvage looks for a packet in what seems to be no trace. */
};

/* What one look at the unread bytes found. */
typedef enum { FRAME, AGAIN, HUNGRY, GAP, END } step;

/* Twice the most that is ever carried, so that moving it to the front is seldom needed. */
static size_t carry_size(size_t packet_limit) {
    return 2 * (packet_limit + HEADERS + SEARCH_STEP);
}

size_t nc_reader_size(size_t packet_limit) {
    return carry_size(packet_limit) + packet_limit + NC_DECODED_BYTES;
}

void nc_reader_init(nc_reader *reader, nc_arena *arena, nc_input *input, nc_expander *expander,
                    const normclock_options *options, bool is_scout) {
    size_t limit = options->limits.packet_bytes;
    *reader = (nc_reader){.expander = expander,
                          .faults = arena->faults,
                          .packet_limit = limit,
                          .salvage = options->salvage,
                          .container_buffer = nc_reserve(arena, limit),
                          .carry_buffer = nc_reserve(arena, carry_size(limit))};
    nc_source_init(&reader->source, arena, input, is_scout);
    reader->contained = reader->carried = reader->fresh = reader->nothing = NC_NO_BYTES;
}

void nc_reader_rewind(nc_reader *reader) {
    nc_source_rewind(&reader->source);
    reader->contained = reader->carried = reader->fresh = NC_NO_BYTES;
    reader->offset = reader->zeros = 0;
    reader->ending.flow = NC_FLOW_BYTES;
    reader->is_identified = reader->seems_foreign = reader->has_sequence_ids =
        reader->is_searching = false;
}

void nc_reader_fork(nc_reader *fork, nc_reader *reader) {
    nc_reader own = *fork;
    *fork = *reader;
    fork->source = own.source;
    fork->faults = own.faults;
    fork->container_buffer = own.container_buffer;
    fork->carry_buffer = own.carry_buffer;
    /* Both are copied, because either reader may run on while the other still needs them. */
    fork->contained.data =
        memcpy(own.container_buffer, reader->contained.data, reader->contained.size);
    fork->carried.data = memcpy(own.carry_buffer, reader->carried.data, reader->carried.size);
    nc_source_fork(&fork->source, &reader->source, &fork->fresh);
}

void nc_reader_leave(nc_reader *reader) {
    nc_source_unread(&reader->source, &reader->fresh);
}

static void carry(nc_reader *reader, size_t size) {
    nc_bytes *carried = &reader->carried;
    if (carried->size == 0 || (size_t)(carried->data - reader->carry_buffer) >= carried->size)
        carried->data = memmove(reader->carry_buffer, carried->data, carried->size);
    memcpy(reader->carry_buffer + (nc_end(*carried) - reader->carry_buffer), reader->fresh.data,
           size);
    carried->size += size;
    reader->fresh = nc_after(reader->fresh, size);
}

/* Lengthens the view by up to `wanted` bytes, or learns that there are none. */
static step read_more(nc_reader *reader, const nc_chunk *chunk, size_t wanted) {
    if (reader->carried.size == 0 && reader->fresh.size > 0)
        carry(reader, reader->fresh.size);
    if (reader->fresh.size == 0) {
        nc_yield parcel = nc_source_read(&reader->source, chunk, &reader->fresh);
        if (parcel.flow == NC_FLOW_HUNGRY)
            return HUNGRY;
        reader->ending = parcel;
    }
    if (reader->carried.size > 0)
        carry(reader, NC_MIN(wanted, reader->fresh.size));
    return AGAIN;
}

static bool sees_all(const nc_reader *reader) {
    return reader->contained.size > 0 || reader->ending.flow != NC_FLOW_BYTES;
}

static void count_skipped(nc_reader *reader, uint64_t size) {
    reader->faults->causes[NORMCLOCK_SKIPPED_DAMAGE].amount += size;
}

static void skip(nc_reader *reader, size_t size) {
    count_skipped(reader, size);
    nc_reader_consume(reader, size);
}

/* Stops, or under salvage skips `size` bytes and searches on from there. */
static step damaged(nc_reader *reader, const char *complaint, size_t size) {
    if (!reader->salvage) {
        nc_set_damaged(reader->faults, complaint);
        return END;
    }
    nc_note(reader->faults, NORMCLOCK_SKIPPED_DAMAGE, "%s", complaint);
    reader->is_searching = true;
    skip(reader, size);
    return AGAIN;
}

static step too_large(nc_reader *reader, const char *what, size_t size) {
    if (reader->salvage)
        return damaged(reader, "a packet or container is past the size limit", size);
    nc_set_error(reader->faults, NORMCLOCK_LIMIT,
                 "%s is past the limit of %zu bytes (%zu MiB); if that is damage, try --salvage",
                 what, reader->packet_limit, reader->packet_limit / NC_MIB);
    return END;
}

/* A trace that has lost its start can pass for another protobuf, so salvage looks further. */
static step refuse_protobuf(nc_reader *reader, const nc_chunk *chunk) {
    nc_bytes start = *nc_reader_unread(reader);
    size_t wanted = reader->salvage ? NC_MIN(reader->packet_limit, FIRST_SEARCH) : 0;
    if (start.size < wanted && !sees_all(reader))
        return read_more(reader, chunk, wanted - start.size);
    if (!nc_holds_true_packet((nc_bytes){start.data, NC_MIN(start.size, wanted)}))
        nc_fail(reader->faults, NORMCLOCK_NOT_A_TRACE,
                "not a Perfetto protobuf trace but another kind of protobuf, as pprof and XPlane "
                "profiles are%s",
                reader->salvage ? "" : "; if it is a trace with a damaged start, try --salvage");
    reader->is_identified = true;
    return damaged(reader, "no packet starts here", 1);
}

static step begin_import(nc_reader *reader, const nc_foreign_format *format) {
    const nc_bytes start[] = {reader->carried, reader->fresh};
    nc_source_import(&reader->source, format, start, reader->ending);
    reader->carried = reader->fresh = NC_NO_BYTES;
    reader->ending.flow = NC_FLOW_BYTES;
    return AGAIN;
}

static step identify(nc_reader *reader, const nc_chunk *chunk) {
    nc_bytes start = *nc_reader_unread(reader);
    if (reader->source.input->import.is_on) {
        reader->is_identified = true;
        reader->salvage = false; /* The importer has seen to that. */
        return AGAIN;
    }
    if (reader->seems_foreign)
        return refuse_protobuf(reader, chunk);
    if (!nc_is_surely_protobuf(start) && start.size < NC_SNIFF_BYTES && !sees_all(reader))
        return read_more(reader, chunk, NC_SNIFF_BYTES - start.size);
    const nc_foreign_format *format = nc_is_surely_protobuf(start) ? NULL : nc_format_of(start);
    if (format)
        return begin_import(reader, format);
    const char *other = nc_other_format(start);
    if (other)
        nc_fail(reader->faults, NORMCLOCK_NOT_A_TRACE, "not a Perfetto protobuf trace but %s",
                other);
    size_t missing;
    nc_opening opening = nc_judge_opening(start, reader->packet_limit, &missing);
    if (opening == NC_OPENING_PARTIAL && !sees_all(reader))
        return read_more(reader, chunk, missing);
    bool may_be_cut = start.data[0] == NC_PACKET_TAG || reader->ending.flow != NC_FLOW_ENDED;
    reader->is_identified =
        opening == NC_OPENS_TRACE || (opening == NC_OPENING_PARTIAL && may_be_cut);
    reader->seems_foreign = !reader->is_identified;
    return AGAIN;
}

static step search(nc_reader *reader, const nc_chunk *chunk) {
    nc_bytes view = *nc_reader_unread(reader);
    const uint8_t *tag = memchr(view.data, NC_PACKET_TAG, view.size);
    if (tag != view.data) {
        skip(reader, tag ? (size_t)(tag - view.data) : view.size);
        return AGAIN;
    }
    nc_parse parse = nc_starts_true_packet(view, sees_all(reader), reader->has_sequence_ids,
                                           reader->packet_limit);
    if (parse == NC_PARTIAL)
        return read_more(reader, chunk, SEARCH_STEP);
    if (parse == NC_MALFORMED) {
        skip(reader, 1);
        return AGAIN;
    }
    /* However few bytes were skipped, any number may be missing. */
    reader->is_searching = false;
    return GAP;
}

static bool is_at_padding(nc_reader *reader) {
    return nc_reader_unread(reader)->data[0] == 0 && reader->offset > 0 &&
           reader->contained.size == 0;
}

/* Zeros may end a trace. Between packets the trace processor skips them in pairs, and so do we,
 * unless the trace is known to be damaged: then they are more likely a hole. */
static step pass_padding(nc_reader *reader) {
    nc_bytes view = *nc_reader_unread(reader);
    size_t count = 0;
    while (count < view.size && view.data[count] == 0)
        count++;
    nc_reader_consume(reader, count);
    reader->zeros += count;
    if (count == view.size)
        return AGAIN;
    uint64_t zeros = reader->zeros;
    reader->zeros = 0;
    if (!reader->salvage && zeros % 2 == 0 && view.data[count] == NC_PACKET_TAG)
        return AGAIN;
    reader->faults->offset = reader->offset - zeros;
    count_skipped(reader, zeros);
    return damaged(reader, "no packet starts here", 0);
}

static step pass_damaged_member(nc_reader *reader) {
    nc_yield damage = reader->ending;
    if (reader->carried.size > 0 && reader->salvage)
        return damaged(reader, nc_describe_flaw(damage.flaw), 1);
    if (damage.flaw == NC_WINDOW_TOO_LARGE && !reader->salvage) {
        nc_set_error(reader->faults, NORMCLOCK_LIMIT,
                     "past the limit of %zu bytes for a zstd file's window; pipe it through zstd "
                     "-d --long=31",
                     nc_window_limit(reader->packet_limit));
        return END;
    }
    if (damage.is_unverified)
        nc_note(reader->faults, NORMCLOCK_UNVERIFIED_MEMBER, "corrupt, but too large to hold back");
    count_skipped(reader, reader->zeros + damage.size);
    reader->zeros = 0;
    reader->ending.flow = NC_FLOW_BYTES;
    reader->is_identified = true; /* What follows is no file's start. */
    return damaged(reader, nc_describe_flaw(damage.flaw), 0);
}

/* Nothing more follows what is carried, or not without a break. */
static step reach_ending(nc_reader *reader) {
    size_t left = reader->carried.size;
    if (reader->ending.flow == NC_FLOW_DAMAGED)
        return pass_damaged_member(reader);
    if (left > 0 && reader->salvage)
        return damaged(reader, "a packet runs past the end of the input", 1);
    if (reader->salvage && reader->ending.flow == NC_FLOW_CUT)
        nc_note(reader->faults, NORMCLOCK_UNVERIFIED_MEMBER, "the file ends before its checksum");
    if (left > 0 || reader->ending.flow == NC_FLOW_CUT) {
        nc_note(reader->faults, NORMCLOCK_CUT_SHORT, "the %s is cut short",
                reader->ending.flow == NC_FLOW_CUT ? "compressed file" : "trace");
        reader->faults->causes[NORMCLOCK_CUT_SHORT].amount = left;
    }
    return END;
}

static step expand(nc_reader *reader, const nc_frame *frame) {
    if (reader->contained.size > 0)
        return damaged(reader, "a container holds another container", frame->bytes.size);
    size_t size = reader->packet_limit;
    nc_expansion result =
        nc_expand(reader->expander, &frame->packet, reader->container_buffer, &size);
    if (result == NC_EXPANSION_TOO_LARGE)
        return too_large(reader, "an expanded container", frame->bytes.size);
    if (result == NC_EXPANSION_CORRUPT)
        return damaged(reader, "a container's compressed data is corrupt", frame->bytes.size);
    reader->container_offset = reader->offset;
    nc_reader_consume(reader, frame->bytes.size);
    reader->contained = (nc_bytes){reader->container_buffer, size};
    return AGAIN;
}

/* Under salvage, whether the frame at the front can be believed. If not, it has been skipped. */
static step vouch(nc_reader *reader, const nc_chunk *chunk, const nc_frame *frame) {
    nc_evidence evidence = {*nc_reader_unread(reader), sees_all(reader), reader->has_sequence_ids,
                            reader->packet_limit};
    size_t missing;
    switch (nc_vouch(evidence, frame->bytes.size, &missing)) {
    case NC_NEEDS_MORE: return read_more(reader, chunk, missing);
    case NC_REMNANT: return damaged(reader, "no whole packet starts here", 1);
    case NC_BEFORE_DAMAGE: return damaged(reader, "a packet runs into damage", frame->bytes.size);
    default: break;
    }
    if (frame->is_packet && nc_has_damaged_payload(&frame->packet))
        return damaged(reader, "a packet's payload is malformed", frame->bytes.size);
    return FRAME;
}

static step take_frame(nc_reader *reader, const nc_chunk *chunk, nc_frame *frame) {
    nc_bytes *view = nc_reader_unread(reader);
    nc_field field;
    size_t missing = 1;
    nc_parse parse = nc_read_head(view->data, nc_end(*view), &field);
    if (parse == NC_MALFORMED)
        return damaged(reader, "no packet starts here", 1);
    if (parse == NC_WHOLE && field.type == NC_DELIMITED) {
        size_t arrived = (size_t)(nc_end(*view) - field.end);
        if (field.value > reader->packet_limit)
            return too_large(reader, "a packet's length", 1);
        if (field.value > arrived) {
            parse = NC_PARTIAL;
            missing = (size_t)field.value - arrived;
        } else {
            field.end += field.value;
        }
    }
    if (parse == NC_PARTIAL && view == &reader->contained)
        return damaged(reader, "a container ends inside a packet", 1);
    if (parse == NC_PARTIAL)
        return sees_all(reader) ? reach_ending(reader) : read_more(reader, chunk, missing);

    frame->bytes = nc_whole(&field);
    frame->is_packet = nc_is_message(&field, Trace_packet_tag) && field.value > 0;
    frame->is_lasting = view == &reader->fresh && nc_source_lends_chunk(&reader->source, *view);
    if (frame->is_packet && !nc_scan_packet(nc_contents(&field), &frame->packet))
        return damaged(reader, "a packet's fields are malformed", 1);
    step verdict = NC_UNLIKELY(reader->salvage) ? vouch(reader, chunk, frame) : FRAME;
    if (verdict != FRAME)
        return verdict;
    if (frame->is_packet && frame->packet.has & NC_IS_CONTAINER)
        return expand(reader, frame);
    reader->has_sequence_ids |= frame->is_packet && frame->packet.has & NC_HAS_SEQUENCE;
    return FRAME;
}

nc_read nc_reader_peek(nc_reader *reader, const nc_chunk *chunk, nc_frame *frame) {
    step result = AGAIN;
    while (result == AGAIN) {
        frame->offset = reader->faults->offset = nc_reader_offset(reader);
        if (nc_reader_unread(reader)->size == 0)
            result = sees_all(reader) ? reach_ending(reader) : read_more(reader, chunk, 0);
        else if (NC_UNLIKELY(!reader->is_identified))
            result = identify(reader, chunk);
        else if (NC_UNLIKELY(reader->is_searching))
            result = search(reader, chunk);
        else if (NC_UNLIKELY(reader->zeros > 0 || is_at_padding(reader)))
            result = pass_padding(reader);
        else
            result = take_frame(reader, chunk, frame);
    }
    return result == FRAME    ? NC_READ_FRAME
           : result == GAP    ? NC_READ_GAP
           : result == HUNGRY ? NC_READ_HUNGRY
                              : NC_READ_END;
}
