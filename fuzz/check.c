/* Any input: a check ends as the filter does and has its counts, it has a finding whenever the
 * filter has a warning, and a report's data is JSON that cannot leave its script element. Neither
 * depends on how the input is divided. */
#include "fuzz/support/support.h"

static const char *find(const bytes *text, const char *words) {
    return memmem(view_of(text).data, text->size, words, strlen(words));
}

static uint64_t number_after(const bytes *json, const char *key) {
    const char *at = find(json, key);
    REQUIRE(at);
    return strtoull(at + strlen(key), NULL, 10);
}

static void require_safe_page(const bytes *page) {
    const char *start = find(page, "{\"origin\":");
    REQUIRE(start && page->size < 2000000);
    const char *end = memchr(start, '<', page->size - (size_t)(start - (const char *)page->data));
    REQUIRE(end && memcmp(end, "</script>", 9) == 0);
    REQUIRE(is_json((view){(const uint8_t *)start, (size_t)(end - start)}));
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    view input = {data, size}, settings = take_settings(&input);
    normclock_options options = small_options();
    uint64_t chunking = 1 + draw(&settings, 255);
    draw_time_options(&settings, &options);
    options.salvage = draw(&settings, 2);
    options.lookahead = draw(&settings, 8) == 1 ? 0 : options.lookahead;
    options.input_name = "</script>\xff";
    bytes trace, space = {0};
    /* Only then does a check play slices. */
    if (chunking % 2)
        options.scratch = scratch_in(&space);
    draw_trace(&input, &trace);

    result filtered = run(options, view_of(&trace), 0);
    options.format = NORMCLOCK_CHECK_JSON;
    result json = run(options, view_of(&trace), 0),
           chunked = run(options, view_of(&trace), chunking);
    require_same(&json, &chunked);
    REQUIRE(json.status == filtered.status);
    if (json.status == NORMCLOCK_DONE) {
        REQUIRE(json.is_incomplete == filtered.is_incomplete && is_json(view_of(&json.output)));
        REQUIRE(number_after(&json.output, "\"packets\":") == filtered.summary.packets);
        REQUIRE(number_after(&json.output, "\"lost\":") == filtered.summary.lost);
        REQUIRE(number_after(&json.output, "\"unplaced\":") == filtered.summary.unplaced);
        REQUIRE(!filtered.is_incomplete || !find(&json.output, "\"findings\":[]"));

        options.format = draw(&settings, 2) ? NORMCLOCK_CHECK_TEXT : NORMCLOCK_REPORT;
        result other = run(options, view_of(&trace), 0);
        REQUIRE(other.status == NORMCLOCK_DONE && is_printable_utf8(view_of(&other.output)));
        if (options.format == NORMCLOCK_REPORT) {
            require_safe_page(&other.output);
            result divided = run(options, view_of(&trace), chunking);
            require_same(&other, &divided);
            release_result(&divided);
        }
        release_result(&other);
    }
    release_result(&filtered), release_result(&json), release_result(&chunked), release(&trace);
    release(&space);
    return 0;
}
