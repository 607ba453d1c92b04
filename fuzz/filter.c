/* Any input: the output does not depend on the chunking or the CPU, it is whole packets, it keeps
 * every byte that is not about time, and a second run changes nothing. */
#include "fuzz/support/support.h"

static bool has_message(view packet, unsigned number) {
    for (wire_field each; next_field(&packet, &each);)
        if (each.number == number && each.type == 2)
            return true;
    return false;
}

/* Less the fields whose numbers are bits of `times`. What does not parse is kept too. */
static void append_without(bytes *to, view message, uint32_t times) {
    for (wire_field each; next_field(&message, &each);)
        if (each.number >= 32 || !(times >> each.number & 1))
            append(to, each.whole.data, each.whole.size);
    append(to, message.data, message.size);
}

/* A bundle stays whole, unless it may get new times and lose the fields about its clock. */
static void append_bundle(bytes *to, view bundle, bool may_move) {
    enum { EVENT = 2, COMPACT = 4, UNREADABLE_PAGE = 8, FIRST_OF_CLOCK = 5, LAST_OF_CLOCK = 10 };
    for (wire_field each; may_move && next_field(&bundle, &each);) {
        if (each.type == 2 && (each.number == EVENT || each.number == UNREADABLE_PAGE))
            append_without(to, each.contents, 1 << 1);
        else if (each.type == 2 && each.number == COMPACT)
            append_without(to, each.contents, 1 << 1 | 1 << 7);
        else if (each.number < FIRST_OF_CLOCK || each.number > LAST_OF_CLOCK)
            append(to, each.whole.data, each.whole.size);
    }
    append(to, bundle.data, bundle.size);
}

static bool names_ftrace_clock(view trace) {
    for (wire_field frame, each, clock; next_field(&trace, &frame);)
        while (frame.type == 2 && next_field(&frame.contents, &each))
            if (each.number == 1 && each.type == 2 && find_field(each.contents, 5, &clock))
                return true;
    return false;
}

/* The host's packet, less its time and the payloads in which a plain run may change times. */
static void append_other_fields(bytes *to, view packet, bool may_move_ftrace) {
    for (wire_field each; next_field(&packet, &each);) {
        unsigned number = (unsigned)each.number;
        if (each.type == 2 && number == 11) {
            for (wire_field inner; next_field(&each.contents, &inner);)
                if (inner.number != 1 && inner.number != 16)
                    append(to, inner.whole.data, inner.whole.size);
        } else if (each.type == 2 && number == 1) {
            append_bundle(to, each.contents, may_move_ftrace);
        } else if (each.type == 2 ? number != 6 && number != 54 && number != 59
                                  : number != 8 && number != 58 && number != 10 && number != 98) {
            append(to, each.whole.data, each.whole.size);
        }
    }
}

/* False if the trace has containers or other machines, which other targets look after. */
static bool other_bytes(view trace, bytes *all, bool may_move_ftrace) {
    for (wire_field frame, machine; next_field(&trace, &frame);) {
        if (frame.number != 1 || frame.type != 2)
            append(all, frame.whole.data, frame.whole.size);
        else if (has_message(frame.contents, 50) || has_message(frame.contents, 133) ||
                 find_field(frame.contents, 98, &machine))
            return false;
        else
            append_other_fields(all, frame.contents, may_move_ftrace);
    }
    return trace.size == 0;
}

static void require_other_bytes_kept(view input, view output) {
    bytes before = {0}, after = {0};
    bool may_move_ftrace = names_ftrace_clock(input);
    if (other_bytes(input, &before, may_move_ftrace))
        REQUIRE(other_bytes(output, &after, may_move_ftrace) &&
                equal(view_of(&before), view_of(&after)));
    release(&before), release(&after);
}

static bool says(const result *done, const char *words) {
    return memmem(view_of(&done->messages).data, done->messages.size, words, strlen(words));
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    static const uint64_t lookaheads[4] = {NORMCLOCK_UNBOUNDED, NORMCLOCK_UNBOUNDED, 0, 100};
    view input = {data, size}, settings = take_settings(&input);
    normclock_options options = small_options();
    uint64_t chunking = 1 + draw(&settings, 1 << 16);
    options.lookahead = lookaheads[draw(&settings, 4)];
    options.salvage = draw(&settings, 2);
    options.unplaced = (normclock_unplaced)(draw(&settings, 8) % 5 % 3);
    if (draw(&settings, 4) == 1)
        draw_time_options(&settings, &options);
    bytes trace;
    draw_trace(&input, &trace);

    result whole = run(options, view_of(&trace), 0);
    options.portable = true;
    result chunked = run(options, view_of(&trace), chunking);
    require_same(&whole, &chunked);
    view rest = view_of(&whole.output);
    for (wire_field frame; next_field(&rest, &frame);) {
    }
    REQUIRE(rest.size == 0);

    bool is_plain = !options.clock && !options.shift_ns && options.unplaced == NORMCLOCK_KEEP;
    if (whole.status == NORMCLOCK_DONE && is_plain && !options.salvage && trace.size > 0 &&
        trace.data[0] == '\n')
        require_other_bytes_kept(view_of(&trace), view_of(&whole.output));
    /* A wall clock that steps back is the output's own on the second run, which reads it anew. */
    if (whole.status == NORMCLOCK_DONE && options.lookahead == NORMCLOCK_UNBOUNDED &&
        !says(&whole, "back in the output clock")) {
        result second = run(small_options(), view_of(&whole.output), chunking);
        REQUIRE(second.status == NORMCLOCK_DONE &&
                equal(view_of(&second.output), view_of(&whole.output)));
        release_result(&second);
    }
    release_result(&whole), release_result(&chunked), release(&trace);
    return 0;
}
