#include "framing/vouch.h"

#include "framing/resync.h"
#include "packet/bundle.h"

enum {
    MOST_WITNESSES = 3,
    LONGEST_HOLE = 1 << 20, /* More zeros than this are taken for padding. */
};

typedef struct {
    nc_field field;
    bool is_packet;
    uint32_t has;
} frame;

static size_t offset_of(const nc_evidence *evidence, const uint8_t *at) {
    return (size_t)(at - evidence->bytes.data);
}

static bool scan_frame(frame *found) {
    nc_packet packet = {0};
    found->is_packet = nc_is_message(&found->field, Trace_packet_tag) && found->field.value > 0;
    bool is_scanned = !found->is_packet || nc_scan_packet(nc_contents(&found->field), &packet);
    found->has = packet.has;
    return is_scanned;
}

/* Damage often parses as a field that is legal but unheard of, or leaves half a packet. Either
 * must be followed by a packet. */
static nc_credit judge_remnant(const nc_evidence *evidence, const frame *suspect) {
    if (suspect->is_packet && (suspect->has & NC_HAS_SEQUENCE || !evidence->expects_sequence ||
                               !(suspect->has & NC_HAS_TIMESTAMP)))
        return NC_CREDIBLE;
    if (!suspect->is_packet && nc_is_from_packet(&suspect->field))
        return NC_REMNANT;
    if (suspect->field.end == nc_end(evidence->bytes))
        return evidence->is_all ? NC_CREDIBLE : NC_NEEDS_MORE;
    return *suspect->field.end == NC_PACKET_TAG ? NC_CREDIBLE : NC_REMNANT;
}

/* Padding casts no doubt, nor do zeros that lie wholly between two packets. */
static nc_credit judge_zeros(const nc_evidence *evidence, const uint8_t *first, size_t *missing) {
    size_t wanted = NC_MIN(offset_of(evidence, first) + LONGEST_HOLE, evidence->packet_limit);
    if (evidence->bytes.size < wanted && !evidence->is_all) {
        *missing = wanted - evidence->bytes.size;
        return NC_NEEDS_MORE;
    }
    const uint8_t *at = first, *end = evidence->bytes.data + NC_MIN(wanted, evidence->bytes.size);
    while (at < end && *at == 0)
        at++;
    bool may_begin_inside = first[-1] == 0 && at > first + 1;
    return at >= end || (!may_begin_inside && *at == NC_PACKET_TAG) ? NC_CREDIBLE
                                                                    : NC_BEFORE_DAMAGE;
}

/* A trace may be cut short inside a true packet. */
static nc_credit judge_partial(const nc_evidence *evidence, nc_bytes rest) {
    if (!evidence->is_all)
        return NC_NEEDS_MORE;
    return nc_starts_true_packet(rest, false, false, evidence->packet_limit) == NC_MALFORMED
               ? NC_BEFORE_DAMAGE
               : NC_CREDIBLE;
}

/* Reads the frame after `witness` into it. If there is none to judge by, it is left empty. */
static nc_credit call_witness(const nc_evidence *evidence, frame *witness, size_t *missing) {
    nc_bytes rest = nc_between(witness->field.end, nc_end(evidence->bytes));
    *witness = (frame){0};
    if (rest.size > 0 && rest.data[0] == 0)
        return judge_zeros(evidence, rest.data, missing);
    nc_field field;
    nc_parse parse = nc_read_head(rest.data, nc_end(rest), &field);
    if (parse != NC_WHOLE)
        return parse == NC_PARTIAL ? judge_partial(evidence, rest) : NC_BEFORE_DAMAGE;
    uint64_t length = nc_is_number(&field) ? 0 : field.value;
    if (length > evidence->packet_limit)
        return NC_BEFORE_DAMAGE;
    size_t end = offset_of(evidence, field.end) + (size_t)length;
    if (end >= evidence->packet_limit)
        return NC_CREDIBLE;
    if (end > evidence->bytes.size) {
        *missing = end - evidence->bytes.size;
        return judge_partial(evidence, rest);
    }
    field.end += length;
    witness->field = field;
    nc_credit credit = scan_frame(witness) ? judge_remnant(evidence, witness) : NC_REMNANT;
    return credit == NC_REMNANT ? NC_BEFORE_DAMAGE : credit;
}

nc_credit nc_vouch(nc_evidence evidence, size_t size, size_t *missing) {
    frame current = {0};
    if (nc_read_field(evidence.bytes.data, evidence.bytes.data + size, &current.field) != NC_WHOLE)
        return NC_REMNANT;
    scan_frame(&current);
    *missing = 1;
    nc_credit credit = judge_remnant(&evidence, &current);
    /* A container's contents are checked as they are expanded. */
    if (!current.is_packet || current.has & NC_IS_CONTAINER)
        return credit;
    evidence.expects_sequence |= (current.has & NC_HAS_SEQUENCE) != 0;
    for (int called = 0; called < MOST_WITNESSES && credit == NC_CREDIBLE; called++) {
        credit = call_witness(&evidence, &current, missing);
        if (!current.field.end || current.has & NC_HAS_SEQUENCE ||
            (current.is_packet && !evidence.expects_sequence))
            break;
    }
    return credit;
}

static bool is_damaged_part(nc_part part, nc_bytes message) {
    if (part == NC_MARKER || part == NC_DEFLATED || part == NC_ZSTD)
        return false;
    NC_EACH_FIELD (field, message) {
        bool is_message = part == NC_INTERNED || (part == NC_TRACK_EVENT &&
                                                  field.number == TrackEvent_debug_annotations_tag);
        if (is_message && !nc_parses(nc_contents(&field)))
            return true;
    }
    return !nc_parses(message) || (part == NC_FTRACE && nc_damage_in_bundle(message));
}

bool nc_has_damaged_payload(const nc_packet *packet) {
    NC_EACH_FIELD (field, packet->body) {
        nc_part part = nc_part_of_field(field.number);
        if (part != NC_NO_PART && is_damaged_part(part, nc_contents(&field)))
            return true;
    }
    return false;
}
