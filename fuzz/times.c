/* A generated trace: every time is the true one. With a stretch of it overwritten, salvage loses
 * times but gives no wrong one. */
#include "fuzz/support/support.h"

static size_t require_ftrace_times(const generated *made, view bundle, size_t seen) {
    wire_field each, time, list;
    view compact = {0};
    while (next_field(&bundle, &each)) {
        if (each.number == 2)
            REQUIRE(find_field(each.contents, 1, &time) &&
                    (int64_t)time.value == made->ftrace_times[seen++]);
        compact = each.number == 4 ? each.contents : compact;
        REQUIRE(each.number != 5 || made->trace_clock != 6);
    }
    if (!find_field(compact, 1, &list) && !find_field(compact, 7, &list))
        return seen;
    uint64_t sum = 0;
    for (unsigned shift = 0; list.contents.size > 0; list.contents.data++, list.contents.size--) {
        sum += (uint64_t)(*list.contents.data & 0x7f) << shift;
        shift = *list.contents.data < 0x80 ? 0 : shift + 7;
        if (shift == 0)
            REQUIRE((int64_t)sum == made->ftrace_times[seen++]);
    }
    return seen;
}

static void require_true_times(const generated *made, view output, bool is_whole) {
    size_t seen = 0, ftrace_seen = 0;
    for (wire_field frame, index, time, label, bundle; next_field(&output, &frame);) {
        if (is_whole && find_field(frame.contents, 1, &bundle))
            ftrace_seen = require_ftrace_times(made, bundle.contents, ftrace_seen);
        if (!find_field(frame.contents, TRUTH_FIELD, &index))
            continue;
        REQUIRE(index.value < made->count);
        bool is_placed = !find_field(frame.contents, 58, &label);
        int64_t truth = made->times[index.value];
        seen++;
        REQUIRE(is_whole ? is_placed == (truth >= 0)
                         : truth >= 0 || !is_placed || truth == TRUTH_LOST);
        if (is_placed && truth >= 0)
            REQUIRE(find_field(frame.contents, 8, &time) && (int64_t)time.value == truth);
    }
    REQUIRE(!is_whole || (seen == made->count && ftrace_seen == made->ftrace_count));
}

/* Zeroes one event. A snapshot or a descriptor that goes would change what the truth is. */
static bool damage(const generated *made, bytes *trace, uint64_t which) {
    view rest = view_of(trace);
    for (wire_field frame, index; made->count > 0 && next_field(&rest, &frame);) {
        if (!find_field(frame.contents, TRUTH_FIELD, &index) || index.value != which % made->count)
            continue;
        memset(trace->data + (frame.whole.data - trace->data), 0, frame.whole.size);
        return true;
    }
    return false;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    static generated made;
    view input = {data, size}, settings = take_settings(&input);
    normclock_options options = small_options();
    uint64_t chunking = draw(&settings, 2) * draw(&settings, 256);
    options.portable = draw(&settings, 2);
    generate(&input, &made);

    result done = run(options, view_of(&made.trace), chunking);
    REQUIRE(done.status == NORMCLOCK_DONE && done.is_incomplete == made.has_unplaced);
    REQUIRE(done.summary.trace_clock == made.trace_clock);
    require_true_times(&made, view_of(&done.output), true);
    release_result(&done);

    options.salvage = true;
    if (damage(&made, &made.trace, draw(&settings, 1 << 16))) {
        done = run(options, view_of(&made.trace), chunking);
        REQUIRE(done.status == NORMCLOCK_DONE && done.is_incomplete);
        require_true_times(&made, view_of(&done.output), false);
        release_result(&done);
    }
    release(&made.trace);
    return 0;
}
