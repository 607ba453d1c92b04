#include "framing/resync.h"

#include "packet/scan.h"

enum { MOST_FIELDS = 32, FIELDS_THAT_CONVINCE = 3 };

bool nc_holds_number(uint32_t field) {
    switch (field) {
    case TracePacket_trusted_uid_tag:
    case TracePacket_timestamp_tag:
    case TracePacket_sequence_id_tag:
    case TracePacket_sequence_flags_tag:
    case TracePacket_incremental_state_cleared_tag:
    case TracePacket_previous_packet_dropped_tag:
    case TracePacket_timestamp_clock_id_tag:
    case TracePacket_trusted_pid_tag:
    case TracePacket_first_packet_on_sequence_tag:
    case TracePacket_machine_id_tag: return true;
    default: return false;
    }
}

/* Perfetto's schema, extensions included, ends here. */
enum { LAST_FIELD = 1999 };

typedef struct {
    bool has_sequence, convinces;
} evidence;

/* Judges a body of `size` bytes from as much of it as has arrived. */
static nc_parse judge_body(nc_bytes arrived, size_t size, evidence *found) {
    size_t at = 0;
    unsigned fields = 0;
    bool has_sequence = false;
    arrived.size = NC_MIN(arrived.size, size);
    for (; at < size; fields++) {
        nc_field field;
        nc_parse parse = at < arrived.size
                             ? nc_read_head(arrived.data + at, nc_end(arrived), &field)
                             : NC_PARTIAL;
        if (parse != NC_WHOLE)
            return arrived.size == size ? NC_MALFORMED : parse;
        at = (size_t)(field.end - arrived.data);
        if (fields == MOST_FIELDS || field.number > LAST_FIELD ||
            field.type != (nc_holds_number(field.number) ? NC_VARINT : NC_DELIMITED) ||
            (field.type == NC_DELIMITED && field.value > size - at))
            return NC_MALFORMED;
        at += field.type == NC_DELIMITED ? (size_t)field.value : 0;
        has_sequence |= field.number == TracePacket_sequence_id_tag;
    }
    found->has_sequence |= has_sequence;
    found->convinces = has_sequence && fields >= FIELDS_THAT_CONVINCE;
    return fields == 0 ? NC_MALFORMED : arrived.size < size ? NC_PARTIAL : NC_WHOLE;
}

bool nc_is_from_packet(const nc_field *field) {
    evidence found = {0};
    nc_bytes body = nc_contents(field);
    if (nc_is_number(field))
        return field->number == Trace_packet_tag || nc_holds_number(field->number);
    return (field->number != Trace_packet_tag && nc_part_of_field(field->number) != NC_NO_PART) ||
           judge_body(body, body.size, &found) == NC_WHOLE;
}

static nc_parse judge_frame(nc_bytes *bytes, size_t packet_limit, evidence *found) {
    nc_field frame;
    if (bytes->size > 0 && bytes->data[0] != NC_PACKET_TAG)
        return NC_MALFORMED;
    nc_parse parse = nc_read_head(bytes->data, nc_end(*bytes), &frame);
    if (parse != NC_WHOLE)
        return parse;
    if (frame.value > packet_limit)
        return NC_MALFORMED;
    parse = judge_body(nc_between(frame.end, nc_end(*bytes)), (size_t)frame.value, found);
    if (parse == NC_WHOLE)
        *bytes = nc_between(frame.end + frame.value, nc_end(*bytes));
    return parse;
}

nc_parse nc_starts_true_packet(nc_bytes bytes, bool is_all, bool expects_sequence,
                               size_t packet_limit) {
    /* A packet with a sequence id and more stands alone. Any other needs the next as a witness. */
    evidence found = {0};
    const uint8_t *start = bytes.data;
    nc_parse parse = judge_frame(&bytes, packet_limit, &found);
    if (parse == NC_WHOLE && !found.convinces && !(is_all && bytes.size == 0))
        parse = judge_frame(
            &bytes, packet_limit - NC_MIN(packet_limit, (size_t)(bytes.data - start)), &found);
    /* Payloads hold lists of messages in field 1 too, but those have no sequence ids. */
    if (parse == NC_WHOLE && expects_sequence && !found.has_sequence)
        return NC_MALFORMED;
    return parse == NC_PARTIAL && is_all ? NC_MALFORMED : parse;
}

bool nc_holds_true_packet(nc_bytes bytes) {
    for (; bytes.size > 0; bytes = nc_after(bytes, 1)) {
        evidence found = {0};
        nc_bytes rest = bytes;
        if (judge_frame(&rest, rest.size, &found) == NC_WHOLE && found.convinces)
            return true;
    }
    return false;
}
