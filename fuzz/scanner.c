/* The scanner against nanopb; then the shapes, portable and not, against the scanner. */
#include "packet/scan.h"

#include <pb_decode.h>

#include "fuzz/support/support.h"

static void compare_with_nanopb(view body) {
    nc_packet packet;
    bool is_well_formed = nc_scan_packet((nc_bytes){body.data, body.size}, &packet),
         has_wide_tag = false;
    view rest = body;
    for (wire_field each; next_field(&rest, &each);)
        has_wide_tag |= each.whole.data[0] >= 0x80 && each.whole.data[1] >= 0x80;
    REQUIRE(is_well_formed == (rest.size == 0));

    /* nanopb is stricter about wire types, so only what it accepts can be compared. */
    static TracePacket decoded;
    decoded = (TracePacket)TracePacket_init_zero;
    pb_istream_t stream = pb_istream_from_buffer(body.data, body.size);
    if (!is_well_formed || has_wide_tag || !pb_decode(&stream, TracePacket_fields, &decoded))
        return;
    REQUIRE(decoded.has_timestamp == !!(packet.has & NC_HAS_TIMESTAMP) &&
            decoded.timestamp == (uint64_t)packet.timestamp);
    REQUIRE(decoded.has_timestamp_clock_id == !!(packet.has & NC_HAS_LABEL) &&
            (uint32_t)decoded.timestamp_clock_id == packet.label);
    REQUIRE(decoded.has_sequence_id == !!(packet.has & NC_HAS_SEQUENCE) &&
            (uint32_t)decoded.sequence_id == packet.sequence);
    REQUIRE((uint32_t)decoded.machine_id == packet.machine);
    REQUIRE((decoded.sequence_flags & 1 || decoded.incremental_state_cleared) ==
            !!(packet.has & NC_HAS_CLEAR));
    REQUIRE(!!(decoded.sequence_flags & 2) == !!(packet.has & NC_NEEDS_STATE));
    REQUIRE(decoded.has_clock_snapshot == !!(packet.has & NC_HAS(NC_SNAPSHOT)));
    REQUIRE(decoded.has_track_event == !!(packet.has & NC_HAS(NC_TRACK_EVENT)));
    if (!(packet.has & NC_HAS_REPEATS) && packet.has & NC_HAS_LEGACY_DELTA)
        REQUIRE(decoded.track_event.has_timestamp_delta_us &&
                decoded.track_event.timestamp_delta_us == packet.legacy_delta_us);
}

/* A start that gives every kind of label a path, on sequence 1. */
static const char start[] = "\x0a\x25\x32\x1a\x0a\x04\x08\x06\x10\x7f\x0a\x04\x08\x03\x10\x01\x0a"
                            "\x06\x08\x40\x10\x05\x18\x01"
                            "\x0a\x04\x08\x41\x10\x09\x68\x01\xda\x03\x02\x5a\x00\x50\x01";

/* The packet again and again, a bit flipped in some, so that a shape meets its near misses. */
static void compare_shapes(view settings, view before, view body) {
    bytes trace = {0};
    uint64_t state = draw(&settings, 1 << 16);
    append(&trace, start, sizeof start - 1);
    append(&trace, before.data, before.size);
    for (int copy = 0; copy < 48; copy++) {
        append_field(&trace, 1, body);
        uint64_t flip = next_random(&state);
        uint8_t *flipped = &trace.data[trace.size - 1 - flip / 16 % body.size];
        /* One copy may be malformed: a shape must not accept what the scanner refuses. */
        bool may_break = copy == 32;
        uint8_t bit = (uint8_t)(may_break ? 0x80 : 1U << flip % 16);
        *flipped ^= bit;
        nc_packet packet;
        if (!may_break &&
            !nc_scan_packet((nc_bytes){trace.data + trace.size - body.size, body.size}, &packet))
            *flipped ^= bit;
    }
    normclock_options options = small_options();
    options.format = draw(&settings, 2) ? NORMCLOCK_LIST_JSONL : NORMCLOCK_TRACE;
    options.shift_ns = draw(&settings, 2) ? 1000 : 0;
    result fastest = run(options, view_of(&trace), 0);
    /* A shape is tried only where plenty of bytes follow, so small pushes leave all to the scanner.
     */
    result scanned = run(options, view_of(&trace), 12 + 6);
    options.portable = true;
    result portable = run(options, view_of(&trace), 0);
    require_same(&fastest, &scanned);
    require_same(&fastest, &portable);
    release_result(&fastest), release_result(&scanned), release_result(&portable), release(&trace);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    view input = {data, size}, settings = take_settings(&input);
    bytes trace;
    draw_trace(&input, &trace);
    view rest = view_of(&trace), chosen = rest, before = {trace.data, 0};
    compare_with_nanopb(rest);
    uint64_t which = draw(&settings, 128);
    for (wire_field frame; next_field(&rest, &frame); which -= which > 0) {
        compare_with_nanopb(frame.contents);
        if (which > 0) {
            chosen = frame.contents;
            before.size = (size_t)(frame.whole.data - trace.data);
        }
    }
    if (chosen.size > 0 && chosen.size < 400)
        compare_shapes(settings, before, chosen);
    release(&trace);
    return 0;
}
