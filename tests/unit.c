/* The library through its public header, and the parts that no trace shows from outside. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>
#include <inttypes.h>
#include <time.h>

#include "base/queue.h"
#include "base/text.h"
#include "clock/clocks.h"
#include "fuzz/support/support.h"

/* Replaces the C library's allocator, for every library in the process, with one that counts. */
static size_t allocations;

#pragma GCC visibility push(default)
/* NOLINTBEGIN(readability-inconsistent-declaration-parameter-name) */
void *malloc(size_t size) {
    static _Alignas(max_align_t) uint8_t heap[512 << 20];
    static size_t used;
    size_t whole = (size + 2 * sizeof(max_align_t) - 1) / sizeof(max_align_t) * sizeof(max_align_t);
    REQUIRE(whole < sizeof heap - used);
    memcpy(heap + used, &size, sizeof size);
    used += whole;
    allocations++;
    return heap + used - whole + sizeof(max_align_t);
}

void free(void *memory) {
    (void)memory;
}

void *calloc(size_t count, size_t size) {
    return realloc(NULL, count * size); /* The heap starts as zeros, and nothing is used twice. */
}

void *realloc(void *memory, size_t size) {
    size_t old = 0;
    void *volatile grown = malloc(size);
    if (memory) {
        memcpy(&old, (uint8_t *)memory - sizeof(max_align_t), sizeof old);
        memcpy(grown, memory, old < size ? old : size);
    }
    return grown;
}
/* NOLINTEND(readability-inconsistent-declaration-parameter-name) */
#pragma GCC visibility pop

static _Alignas(max_align_t) uint8_t workspace[64 << 20];

static bool discard(void *context, unsigned piece, const void *data, size_t size) {
    (void)piece, (void)data;
    size_t *room = context;
    if (room && *room < size)
        return false;
    if (room)
        *room -= size;
    return true;
}

static normclock *open_job(normclock_options options) {
    options.write = discard;
    normclock *job = normclock_open(&options, workspace, sizeof workspace);
    assert_non_null(job);
    return job;
}

static normclock_status push_all(normclock *job, view input) {
    normclock_status status = NORMCLOCK_OK;
    while (status <= NORMCLOCK_SEEK) {
        size_t at = (size_t)normclock_position(job), size = NC_MIN(input.size - at, 1000);
        status = size ? normclock_push(job, input.data + at, size) : normclock_finish(job);
    }
    return status;
}

static bytes some_trace(void) {
    static generated made;
    uint8_t choices[4096];
    uint64_t state = 7;
    for (size_t i = 0; i < sizeof choices; i++)
        choices[i] = (uint8_t)next_random(&state);
    generate(&(view){choices, sizeof choices}, &made);
    return made.trace;
}

static void nothing_is_allocated_after_set_up(void **state) {
    (void)state;
    bytes trace = some_trace(), packed = {0}, packet = {0}, contained = {0}, file = {0};
    for (compression kind = GZIP; kind <= ZSTD; kind++) {
        append_compressed(&packed, view_of(&trace), kind);
        append_message(&packet, kind == ZSTD ? 133 : 50, &packed, false);
        append_message(&contained, 1, &packet, false);
    }
    append_compressed(&file, view_of(&contained), GZIP);
    append_compressed(&file, view_of(&contained), ZSTD);
    enum { SPLIT = NORMCLOCK_EVENTS, SELECTION };
    for (int mode = 0; mode <= SELECTION; mode++) {
        normclock_options options = small_options();
        options.format = mode >= SPLIT ? NORMCLOCK_TRACE : (normclock_format)mode;
        options.split_ns = mode == SPLIT ? NC_SECOND : 0;
        options.rules = &(normclock_rule){true, NORMCLOCK_SOURCE, "ftrace/*"};
        options.rule_count = mode == SELECTION;
        options.clock = mode % 2 ? NC_REALTIME : 0;
        size_t before = allocations;
        normclock *job = open_job(options);
        assert_int_equal(allocations, before + 1);
        assert_int_equal(push_all(job, view_of(&file)), NORMCLOCK_DONE);
        assert_int_equal(allocations, before + 1);
        normclock_close(job);
    }
}

static void errors_are_sticky_and_have_offsets(void **state) {
    (void)state;
    normclock *job = open_job(small_options());
    assert_int_equal(normclock_push(job, "\x0a\x02\x50\x01\x07", 5), NORMCLOCK_DAMAGED);
    assert_int_equal(normclock_error(job)->offset, 4);
    assert_int_equal(normclock_error(job)->code, NORMCLOCK_ERROR);
    assert_int_equal(normclock_push(job, "\x0a\x00", 2), NORMCLOCK_DAMAGED);
    assert_int_equal(normclock_finish(job), NORMCLOCK_DAMAGED);
    normclock_close(job);
}

/* The numbers are part of the shared library's interface. */
static void notices_have_codes(void **state) {
    (void)state;
    static const char trace[] =
        "\x0a\x07\x40\x01\xd0\x03\x05\x50\x01" /* A time on an unknown clock. */
        "\x0a\x05\x50";                        /* The start of a packet. */
    normclock *job = open_job(small_options());
    assert_int_equal(push_all(job, (view){(const uint8_t *)trace, sizeof trace - 1}),
                     NORMCLOCK_DONE);
    uint64_t codes = 0;
    for (size_t i = 0; normclock_notice_at(job, i); i++)
        codes |= UINT64_C(1) << normclock_notice_at(job, i)->code;
    assert_int_equal(codes, 1 << NORMCLOCK_NO_PATH | 1 << NORMCLOCK_CUT_SHORT);
    assert_int_equal(codes, 1 << 2 | 1 << 14);
    normclock_close(job);
}

static void a_check_with_no_scratch_space_counts_every_refused_event(void **state) {
    (void)state;
    static const uint8_t first[] = {0x0a, 8, 0x40, 1, 0x50, 1, 0x5a, 2, 0x48, 3}; /* An instant. */
    static const uint8_t last[] = {0x0a, 8, 0x40, 9, 0x50, 1, 0x5a, 2, 0x48, 3};  /* Another. */
    static const uint8_t refused[] = {0x0a, 8,    0x40, 5,    0x50,
                                      1,    0x5a, 2,    0x48, 4}; /* A bare counter. */
    bytes trace = {0};
    append(&trace, first, sizeof first);
    append(&trace, last, sizeof last);
    for (int i = 0; i < 50; i++)
        append(&trace, refused, sizeof refused);
    normclock_options options = small_options();
    options.format = NORMCLOCK_CHECK_JSON;
    const char *words = "\"refused_event\",\"severity\":\"warning\",\"count\":50,";
    result checked = run(options, view_of(&trace), 0);
    assert_non_null(memmem(checked.output.data, checked.output.size, words, strlen(words)));
}

static void a_failed_write_ends_the_job(void **state) {
    (void)state;
    bytes trace = some_trace();
    for (size_t limit = 0; limit < trace.size / 2; limit += 997) {
        size_t room = limit;
        normclock_options options = small_options();
        options.context = &room;
        normclock *job = open_job(options);
        assert_int_equal(push_all(job, view_of(&trace)), NORMCLOCK_WRITE_FAILED);
        normclock_close(job);
    }
}

static void misuse_is_refused(void **state) {
    (void)state;
    normclock_options options = small_options(), wrong[13];
    assert_null(normclock_open(&options, workspace, normclock_workspace_size(&options) - 1));
    assert_null(normclock_open(&options, workspace + 1, sizeof workspace - 1));
    for (size_t i = 0; i < NC_COUNT(wrong); i++)
        wrong[i] = options;
    wrong[0].clock = 64;
    wrong[1].split_ns = -1;
    wrong[2].assumption_count = 1;
    wrong[3].format = (normclock_format)99;
    wrong[4].format = NORMCLOCK_LIST_TSV, wrong[4].split_ns = 1;
    wrong[5].format = NORMCLOCK_REPORT, wrong[5].end.origin = NORMCLOCK_LAST_EVENT;
    wrong[6].format = NORMCLOCK_EVENTS;
    wrong[7].rule_count = 1;
    wrong[8].rule_count = 1, wrong[8].rules = &(normclock_rule){.pattern = NULL};
    wrong[9].rule_count = 1, wrong[9].rules = &(normclock_rule){true, (normclock_property)99, "*"};
    wrong[10].min_duration_ns = -1;
    wrong[11].around = "*", wrong[11].margin_ns = -1;
    wrong[12].around = "*", wrong[12].start.origin = NORMCLOCK_FIRST_EVENT;
    for (size_t i = 0; i < NC_COUNT(wrong); i++) {
        normclock *job = open_job(wrong[i]);
        assert_int_equal(normclock_finish(job), NORMCLOCK_MISUSE);
        assert_int_equal(normclock_summarize(job).packets, 0);
        normclock_close(job);
    }
    normclock *job = open_job(options);
    assert_int_equal(normclock_finish(job), NORMCLOCK_DONE);
    assert_int_equal(normclock_push(job, "\x0a\x00", 2), NORMCLOCK_MISUSE);
    normclock_close(job);
    options.limits.packet_bytes = 1;
    assert_int_equal(normclock_workspace_size(&options), 0);
}

static normclock_status run_with(const normclock_options *options, view trace) {
    normclock *job = normclock_open(options, workspace, normclock_workspace_size(options));
    normclock_status status = push_all(job, trace);
    normclock_close(job);
    return status;
}

static void options_may_be_of_an_older_or_a_newer_header(void **state) {
    (void)state;
    bytes trace = some_trace();
    struct {
        normclock_options known;
        uint64_t newer;
    } options = {small_options(), 0};
    options.known.write = discard;
    options.known.size = sizeof options;
    assert_int_equal(run_with(&options.known, view_of(&trace)), NORMCLOCK_DONE);
    options.newer = 1;
    assert_int_equal(run_with(&options.known, view_of(&trace)), NORMCLOCK_MISUSE);
    options.known.size = 0;
    assert_int_equal(run_with(&options.known, view_of(&trace)), NORMCLOCK_DONE);

    options.known.rule_count = 1;
    assert_int_equal(run_with(&options.known, view_of(&trace)), NORMCLOCK_MISUSE);
    options.known.size = offsetof(normclock_options, rule_count);
    assert_int_equal(run_with(&options.known, view_of(&trace)), NORMCLOCK_DONE);

    normclock_set_defaults(&options.known, offsetof(normclock_options, rule_count));
    assert_true(options.known.lookahead == NORMCLOCK_UNBOUNDED && options.known.rule_count == 1);
    normclock_set_defaults(&options.known, sizeof options);
    assert_true(options.known.size == sizeof options && options.newer == 0);
}

static void a_full_table_is_a_limit(void **state) {
    (void)state;
    bytes trace = some_trace();
    normclock_options options = small_options();
    options.format = NORMCLOCK_LIST_TSV;
    options.limits.table_bytes = 1000;
    normclock *job = open_job(options);
    assert_int_equal(push_all(job, view_of(&trace)), NORMCLOCK_LIMIT);
    assert_non_null(strstr(normclock_error(job)->text, "past the limit of 1000 bytes for"));
    normclock_close(job);
}

static void rules_are_copied(void **state) {
    (void)state;
    bytes trace = some_trace();
    char pattern[] = "track_event", around[] = "*";
    normclock_rule rule = {false, NORMCLOCK_SOURCE, pattern};
    normclock_options options = small_options();
    options.rules = &rule;
    options.rule_count = 1;
    options.around = around;
    normclock *job = open_job(options);
    pattern[0] = around[0] = '!';
    rule.property = NORMCLOCK_THREAD;
    assert_int_equal(push_all(job, view_of(&trace)), NORMCLOCK_DONE);
    normclock_close(job);
}

static void offsets_go_past_four_gibibytes(void **state) {
    (void)state;
    static uint8_t frames[1 << 16] = {0x12, 0xfc, 0xff, 0x03};
    normclock *job = open_job(small_options());
    assert_int_equal(normclock_push(job, "\x0a\x02\x50\x01", 4), NORMCLOCK_OK);
    for (int i = 0; i < 80000; i++)
        assert_int_equal(normclock_push(job, frames, sizeof frames), NORMCLOCK_OK);
    assert_int_equal(normclock_push(job, "\x07", 1), NORMCLOCK_DAMAGED);
    assert_true(normclock_error(job)->offset == 4 + UINT64_C(80000) * sizeof frames);
    normclock_close(job);
}

static void a_second_reading_must_see_the_same_bytes(void **state) {
    (void)state;
    bytes trace = some_trace();
    static const uint8_t other_field[202] = {0x12, 0xc7, 0x01};
    append(&trace, other_field, sizeof other_field);
    normclock_options options = small_options();
    options.lookahead = 0;
    options.start = (normclock_time){NORMCLOCK_FIRST_EVENT, 0};
    for (size_t from_end = 1; from_end < 200; from_end++) {
        normclock *job = open_job(options);
        assert_int_equal(normclock_push(job, trace.data, trace.size), NORMCLOCK_OK);
        assert_int_equal(normclock_finish(job), NORMCLOCK_SEEK);
        trace.data[trace.size - from_end] ^= 0x80;
        assert_int_equal(normclock_push(job, trace.data, trace.size), NORMCLOCK_MISUSE);
        assert_non_null(strstr(normclock_error(job)->text, "changed"));
        normclock_close(job);
    }
}

static void a_waiting_packet_must_come_back_the_same(void **state) {
    (void)state;
    static const char waits[] = "\x0a\x08\x40\x05\xd0\x03\xc8\x01\x50\x01";
    static const char other[] = "\x0a\x08\x5a\x04\x08\x01\x48\x03\x50\x02";
    normclock *job = open_job(small_options());
    uint64_t offset;
    assert_int_equal(normclock_push(job, waits, sizeof waits - 1), NORMCLOCK_OK);
    assert_true(normclock_is_waiting(job, &offset) && offset == 0);
    assert_int_equal(normclock_finish(job), NORMCLOCK_SEEK);
    assert_int_equal(normclock_push(job, other, sizeof other - 1), NORMCLOCK_MISUSE);
    assert_non_null(strstr(normclock_error(job)->text, "changed"));
    normclock_close(job);
}

static void a_queue_gives_its_bytes_in_order_and_uses_its_blocks_again(void **state) {
    (void)state;
    enum { LAG = 2 * NC_QUEUE_RING, LARGEST = 3 * NC_SPILL_BLOCK, PERIOD = 251 };
    static uint8_t pattern[LARGEST + PERIOD], taken[LARGEST];
    for (size_t i = 0; i < sizeof pattern; i++)
        pattern[i] = (uint8_t)(i % PERIOD);
    nc_faults faults = {0};
    nc_arena arena;
    nc_spill spill = {.scratch = &(normclock_scratch){0}, .arena = &arena};
    nc_queue queue;
    nc_arena_init(&arena, workspace, sizeof workspace, &faults, 0, "bytes");
    nc_queue_init(&queue, &arena, &spill);
    uint64_t random = 1;
    for (int round = 0; round < 3000; round++) {
        size_t size = (size_t)(next_random(&random) % LARGEST),
               lag = round / 500 % 2 ? LAG : LARGEST;
        if (queue.put - queue.taken < lag) {
            nc_queue_put(&queue, (nc_bytes){pattern + queue.put % PERIOD, size});
            continue;
        }
        const uint8_t *expected = pattern + queue.taken % PERIOD;
        nc_queue_take(&queue, taken, size);
        assert_int_equal(memcmp(taken, expected, size), 0);
    }
    assert_in_range(spill.blocks, 1, LAG / NC_SPILL_BLOCK);
    nc_arena_release(&arena);
}

static uint32_t add_pair(nc_clocks *clocks, nc_clock_key from, uint32_t to, int64_t reading) {
    nc_reading pair[] = {nc_absolute_reading(from, 0),
                         nc_absolute_reading(nc_clock_on(NC_HOST, 0, to), reading)};
    assert_false(nc_is_invalid(nc_clocks_add(clocks, pair, 2, NC_BOOTTIME)));
    return nc_clocks_find(clocks, from);
}

static void a_snapshot_keeps_the_paths_that_it_does_not_change(void **state) {
    (void)state;
    nc_faults faults = {0};
    nc_arena arena;
    nc_clocks clocks;
    int64_t time = 0;
    nc_arena_init(&arena, workspace, sizeof workspace, &faults, 0, "bytes");
    nc_clocks_init(&clocks, &arena, 100, nc_clock_on(NC_HOST, 0, NC_BOOTTIME));
    add_pair(&clocks, nc_clock_on(NC_HOST, 0, NC_MONOTONIC), NC_BOOTTIME, 100);
    uint32_t own = add_pair(&clocks, nc_clock_on(NC_HOST, 1, 64), NC_MONOTONIC, 10);
    assert_int_equal(nc_clocks_convert(&clocks, own, 1, &time), NC_CONVERTED);
    for (int64_t round = 0; round < 3; round++) {
        add_pair(&clocks, nc_clock_on(NC_HOST, 2, 64), NC_MONOTONIC, round);
        add_pair(&clocks, nc_clock_on(NC_HOST, 0, 200), NC_BOOTTIME, round);
    }
    const nc_cached_path *path = &clocks.clocks.at[own].cached;
    assert_true(path->epoch == clocks.epoch && nc_is_in_range(path, 1) && path->offset == 110);
    add_pair(&clocks, nc_clock_on(NC_HOST, 0, NC_MONOTONIC), NC_BOOTTIME, 200);
    assert_int_equal(nc_clocks_convert(&clocks, own, 1, &time), NC_CONVERTED);
    assert_int_equal(time, 211);
}

static void numbers_and_dates_agree_with_the_c_library(void **state) {
    (void)state;
    uint64_t random = 1;
    for (int i = 0; i < 20000; i++) {
        int64_t value = (int64_t)next_random(&random) >> i % 64, ns = value < 0 ? ~value : value;
        char expected[64], found[NC_INTEGER_ROOM];
        (void)snprintf(expected, sizeof expected, "%" PRId64, value);
        *nc_write_integer((uint8_t *)found, value) = '\0';
        assert_string_equal(found, expected);
        struct tm date;
        size_t size = strftime(expected, sizeof expected, "%FT%T",
                               gmtime_r(&(time_t){ns / NC_SECOND}, &date));
        (void)snprintf(expected + size, sizeof expected - size, ".%09dZ", (int)(ns % NC_SECOND));
        assert_string_equal(nc_utc(ns).text, expected);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(nothing_is_allocated_after_set_up),
        cmocka_unit_test(errors_are_sticky_and_have_offsets),
        cmocka_unit_test(notices_have_codes),
        cmocka_unit_test(a_check_with_no_scratch_space_counts_every_refused_event),
        cmocka_unit_test(a_failed_write_ends_the_job),
        cmocka_unit_test(misuse_is_refused),
        cmocka_unit_test(options_may_be_of_an_older_or_a_newer_header),
        cmocka_unit_test(a_full_table_is_a_limit),
        cmocka_unit_test(a_second_reading_must_see_the_same_bytes),
        cmocka_unit_test(a_waiting_packet_must_come_back_the_same),
        cmocka_unit_test(a_queue_gives_its_bytes_in_order_and_uses_its_blocks_again),
        cmocka_unit_test(rules_are_copied),
        cmocka_unit_test(offsets_go_past_four_gibibytes),
        cmocka_unit_test(a_snapshot_keeps_the_paths_that_it_does_not_change),
        cmocka_unit_test(numbers_and_dates_agree_with_the_c_library),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
