/* Any input: a list is well-formed whatever the names in it, its two formats have the same rows,
 * and the list of a generated trace is the list of its normalized output. */
#include "fuzz/support/support.h"

static void require_same_rows(view tsv, view jsonl) {
    view header, row, object;
    REQUIRE(is_printable_utf8(tsv));
    bool has_header = next_line(&tsv, &header);
    while (has_header && next_line(&tsv, &row)) {
        size_t tabs = 0;
        for (size_t i = 0; i < row.size; i++)
            if (row.data[i] == '\t' && ++tabs == 6)
                REQUIRE(!strchr("=+-@\"", row.data[i + 1]));
        REQUIRE(tabs == (header.data[header.size - 1] == 'c' ? 8U : 7U));
        REQUIRE(next_line(&jsonl, &object) && is_json(object));
        REQUIRE(strtoll((const char *)row.data, NULL, 10) ==
                strtoll((const char *)object.data + strlen("{\"ts\":"), NULL, 10));
    }
    REQUIRE(jsonl.size == 0);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    view input = {data, size}, settings = take_settings(&input);
    normclock_options options = small_options();
    uint64_t chunking = 1 + draw(&settings, 255);
    draw_time_options(&settings, &options);
    options.salvage = draw(&settings, 2);
    bytes trace;
    bool is_generated = draw_trace(&input, &trace);

    options.format = NORMCLOCK_LIST_TSV;
    result tsv = run(options, view_of(&trace), 0),
           chunked = run(options, view_of(&trace), chunking);
    require_same(&tsv, &chunked);
    options.format = NORMCLOCK_LIST_JSONL;
    result jsonl = run(options, view_of(&trace), 0);
    require_same_rows(view_of(&tsv.output), view_of(&jsonl.output));

    if (is_generated && !options.clock && !options.shift_ns && !options.assumption_count) {
        result normal = run(small_options(), view_of(&trace), 0),
               again = run(options, view_of(&normal.output), 0);
        REQUIRE(equal(view_of(&again.output), view_of(&jsonl.output)));
        release_result(&normal), release_result(&again);
    }
    release_result(&tsv), release_result(&chunked), release_result(&jsonl), release(&trace);
    return 0;
}
