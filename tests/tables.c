/* The containers in base/, against plain arrays and the C library. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>
#include <fnmatch.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/glob.h"
#include "base/map.h"
#include "base/sorter.h"
#include "base/tape.h"
#include "base/text.h"

static _Alignas(max_align_t) uint8_t memory[2][32 * NC_MIB];

static uint32_t below(uint32_t limit) {
    static uint64_t state = 1;
    state = state * 6364136223846793005U + 1442695040888963407U;
    return (uint32_t)(state >> 33) % limit;
}

typedef struct {
    int64_t key;
    uint32_t size, number;
} record;

static int by_key_and_number(const void *a, const void *b) {
    const record *first = a, *second = b;
    return first->key != second->key
               ? (first->key > second->key) - (first->key < second->key)
               : (first->number > second->number) - (first->number < second->number);
}

enum { MOST_RECORDS = 200000, LONGEST_TAIL = 3 * NC_SPILL_BLOCK, PERIOD = 251 };

static void sort_and_compare(nc_sorter *sorter, uint32_t count, uint32_t disorder) {
    static record expected[MOST_RECORDS];
    static uint8_t pattern[LONGEST_TAIL + PERIOD];
    for (size_t i = 0; i < sizeof pattern; i++)
        pattern[i] = (uint8_t)(i % PERIOD);
    for (uint32_t i = 0; i < count; i++) {
        int64_t key =
            i % 5000 == 7 ? (i % 2 ? INT64_MAX : INT64_MIN) : (int64_t)(i / 3) - below(disorder);
        expected[i] = (record){key, i % 20000 == 9 ? below(LONGEST_TAIL) : below(30), i};
        nc_sorter_put(sorter, &expected[i], sizeof(record),
                      (nc_bytes){pattern + i % PERIOD, expected[i].size});
    }
    qsort(expected, count, sizeof *expected, by_key_and_number);
    for (int play = 0; play < 2; play++) {
        nc_sorter_rewind(sorter);
        for (uint32_t i = 0; i < count; i++) {
            const record *found = nc_sorter_next(sorter);
            assert_non_null(found);
            assert_int_equal(found->number, expected[i].number);
            assert_int_equal(memcmp(found + 1, pattern + found->number % PERIOD, expected[i].size),
                             0);
        }
        assert_null(nc_sorter_next(sorter));
    }
    nc_sorter_clear(sorter);
}

static void the_sorter_is_stable_however_much_it_spills(void **state) {
    (void)state;
    static const uint32_t counts[] = {0, 1, 100, MOST_RECORDS}, disorders[] = {1, 50, 1000000};
    for (size_t size = 4 * NC_MIB; size <= sizeof memory[0]; size *= 8) {
        nc_faults faults = {0};
        nc_arena arena, spilled;
        nc_arena_init(&arena, memory[0], size, &faults, 0, "bytes");
        nc_arena_init(&spilled, memory[1], sizeof memory[1], &faults, 0, "bytes");
        nc_spill spill = {.scratch = &(normclock_scratch){0}, .arena = &spilled};
        nc_sorter sorter;
        nc_sorter_init(&sorter, &arena, &spill);
        for (size_t i = 0; i < NC_COUNT(counts) * NC_COUNT(disorders); i++)
            sort_and_compare(&sorter, counts[i % NC_COUNT(counts)],
                             disorders[i / NC_COUNT(counts)]);
        assert_true(spill.blocks > 0);
        nc_arena_release(&arena);
        nc_arena_release(&spilled);
    }
}

static void the_runs_of_a_merge_share_their_memory(void **state) {
    (void)state;
    enum { RUNS = 15 };
    nc_faults faults = {0};
    nc_arena arena, spilled;
    nc_arena_init(&arena, memory[0], 32 * NC_MIB, &faults, 0, "bytes");
    nc_arena_init(&spilled, memory[1], sizeof memory[1], &faults, 0, "bytes");
    nc_spill spill = {.scratch = &(normclock_scratch){0}, .arena = &spilled};
    nc_sorter sorter;
    nc_sorter_init(&sorter, &arena, &spill);
    int64_t count = 0;
    for (; sorter.runs.count < RUNS; count++)
        nc_sorter_put(&sorter, &(record){.key = count}, sizeof(record), NC_NO_BYTES);
    const size_t before = arena.used;
    nc_sorter_rewind(&sorter);
    while (nc_sorter_next(&sorter))
        count--;
    assert_int_equal(count, 0);
    assert_in_range(arena.used - before, 1, 3 * sorter.buffer_limit);
    nc_arena_release(&arena);
    nc_arena_release(&spilled);
}

static void a_tape_gives_back_its_records_in_order(void **state) {
    (void)state;
    enum { RECORDS = 30000 };
    for (size_t block_size = 1; block_size < 4 * (size_t)NC_SPILL_BLOCK; block_size *= 50) {
        nc_faults faults = {0};
        nc_arena arena;
        nc_arena_init(&arena, memory[0], sizeof memory[0], &faults, 0, "bytes");
        nc_spill spill = {.scratch = &(normclock_scratch){0}, .arena = &arena};
        nc_tape tape;
        nc_tape_init(&tape, &arena, &spill, block_size);
        for (uint32_t i = 0; i < RECORDS; i++) {
            uint32_t size = i % 1000 == 7 ? NC_LONGEST_ON_TAPE : 16 + 8 * below(6);
            *(record *)nc_tape_add(&tape, size) = (record){0, size, i};
        }
        for (int play = 0; play < 2; play++) {
            uint32_t count = 0;
            nc_tape_rewind(&tape);
            for (const record *found; (found = nc_tape_peek(&tape)); tape.at += found->size)
                assert_int_equal(found->number, count++);
            assert_int_equal(count, RECORDS);
        }
        assert_true(spill.blocks > 0);
        nc_arena_release(&arena);
    }
}

static void reals_print_as_in_the_c_library(void **state) {
    (void)state;
    for (int round = 0; round < 200000; round++) {
        /* Short decimals, powers of two and their neighbours, and any bits at all. */
        const uint64_t exponent = UINT64_C(1005) + below(70);
        uint64_t bits =
            exponent << 52 | (round % 3 ? 0 : (uint64_t)below(1 << 26) << 26 | below(1 << 26));
        bits += (uint64_t)below(3) - 1;
        double value;
        memcpy(&value, &bits, sizeof value);
        value = round % 3 == 1 ? (double)below(100000) / -1000 - 0.125 : value;
        char expected[40], found[64] = "";
        for (int digits = 15; digits <= 17; digits++)
            if (snprintf(expected, sizeof expected, "%.*g", digits, value) > 0 &&
                strtod(expected, NULL) == value)
                break;
        uint8_t *text = (uint8_t *)found;
        nc_buffer out = {text, text, text + sizeof found - 1, NULL};
        nc_put_real(&out, value);
        *out.at = 0;
        assert_string_equal(found, expected);
    }
}

static void a_map_finds_what_is_left_after_removals(void **state) {
    (void)state;
    enum { KEYS = 500 };
    uint32_t expected[KEYS];
    nc_faults faults = {0};
    nc_arena arena;
    nc_map map = {0};
    nc_arena_init(&arena, memory[0], sizeof memory[0], &faults, 0, "bytes");
    memset(expected, 0xff, sizeof expected);
    for (uint32_t round = 0; round < 100000; round++) {
        uint32_t key = below(KEYS);
        assert_int_equal(nc_map_find(&map, key / 2, key % 2), expected[key]);
        if (expected[key] == NC_NONE)
            nc_map_put(&arena, &map, key / 2, key % 2, round);
        else
            nc_map_remove(&map, key / 2, key % 2);
        expected[key] = expected[key] == NC_NONE ? round : NC_NONE;
    }
    nc_arena_release(&arena);
}

static void patterns_match_as_in_the_c_library(void **state) {
    (void)state;
    static const char *const parts[] = {"a",    "b",    "c",     "*",   "?",
                                        "[ab]", "[!a]", "[a-c]", "\\*", "[]a]"};
    unsigned matches = 0;
    for (int round = 0; round < 100000; round++) {
        char pattern[64] = "", text[8] = "";
        for (size_t count = below(6), size = 0; count > 0; count--) {
            const char *part = parts[below(NC_COUNT(parts))];
            memcpy(pattern + size, part, strlen(part) + 1);
            size += strlen(part);
        }
        for (size_t at = below(6); at-- > 0;)
            text[at] = "abc*]"[below(5)];
        bool is_match = fnmatch(pattern, text, 0) == 0;
        assert_int_equal(nc_glob_matches(nc_string(pattern), nc_string(text)), is_match);
        matches += is_match;
    }
    assert_in_range(matches, 1000, 90000);
    assert_true(
        nc_glob_matches(NC_LITERAL("?[\xc3\xa0-\xc3\xaf]"), NC_LITERAL("\xe2\x82\xac\xc3\xa9")));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_sorter_is_stable_however_much_it_spills),
        cmocka_unit_test(the_runs_of_a_merge_share_their_memory),
        cmocka_unit_test(a_tape_gives_back_its_records_in_order),
        cmocka_unit_test(reals_print_as_in_the_c_library),
        cmocka_unit_test(a_map_finds_what_is_left_after_removals),
        cmocka_unit_test(patterns_match_as_in_the_c_library),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
