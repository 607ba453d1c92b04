/* A shift by whole milliseconds moves every event by just that, and shifting back gives the plain
 * output again. A change of clock gives the times that a list on that clock has. */
#include "fuzz/support/support.h"

static result list(normclock_options options, view trace) {
    options.format = NORMCLOCK_LIST_TSV;
    result listed = run(options, trace, 0);
    REQUIRE(listed.status == NORMCLOCK_DONE);
    return listed;
}

static void require_moved(view before, view after, int64_t shift) {
    view old_line, new_line;
    REQUIRE(next_line(&before, &old_line) && next_line(&after, &new_line));
    while (next_line(&before, &old_line)) {
        char *old_rest, *new_rest;
        REQUIRE(next_line(&after, &new_line));
        REQUIRE(strtoll((const char *)old_line.data, &old_rest, 10) + shift ==
                strtoll((const char *)new_line.data, &new_rest, 10));
        REQUIRE(equal((view){(uint8_t *)old_rest, (size_t)(before.data - (uint8_t *)old_rest)},
                      (view){(uint8_t *)new_rest, (size_t)(after.data - (uint8_t *)new_rest)}));
    }
    REQUIRE(after.size == 0);
}

static void require_same_rows_on(uint32_t clock, view trace) {
    normclock_options options = small_options();
    options.clock = clock;
    result moved = run(options, trace, 0);
    if (moved.status == NORMCLOCK_DONE) {
        result direct = list(options, trace),
               indirect = list(small_options(), view_of(&moved.output));
        REQUIRE(equal(view_of(&direct.output), view_of(&indirect.output)));
        release_result(&direct), release_result(&indirect);
    }
    release_result(&moved);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    static generated made;
    view input = {data, size}, settings = take_settings(&input);
    int64_t shift = ((int64_t)draw(&settings, 1 << 20) - 400000) * 1000000;
    normclock_options options = small_options();
    generate(&input, &made);

    result plain = run(options, view_of(&made.trace), 0);
    options.shift_ns = shift;
    result there = run(options, view_of(&made.trace), draw(&settings, 256));
    options.shift_ns = -shift;
    result back = run(options, view_of(&there.output), 0);
    REQUIRE(there.status == NORMCLOCK_DONE && back.status == NORMCLOCK_DONE);
    REQUIRE(equal(view_of(&back.output), view_of(&plain.output)));

    result before = list(small_options(), view_of(&made.trace)),
           after = list(small_options(), view_of(&there.output));
    require_moved(view_of(&before.output), view_of(&after.output), shift);
    require_same_rows_on((uint32_t[]){1, 3, 5, 6}[draw(&settings, 4)], view_of(&made.trace));

    release_result(&plain), release_result(&there), release_result(&back);
    release_result(&before), release_result(&after), release(&made.trace);
    return 0;
}
