/* Any input: a cut is a valid trace, whatever the chunking. For a generated trace, each piece
 * lists as the whole does between its bounds, has no event far outside them, and starts with the
 * slices that a sort of all the events shows to be open. Input that changes between the two
 * readings is an error. */
#include "fuzz/support/scene.h"

enum {
    MOST_ROWS = 16 * MOST_TRUTHS,
    THREADS = 2,
    FIRST_THREAD = 20,
    NEAR = MOST_ROWS /* What is carried takes a nanosecond each. */
};

static int64_t time_of(view row) {
    return strtoll((const char *)row.data, NULL, 10);
}

static bool has(view row, const char *words) {
    return memmem(row.data, row.size, words, strlen(words));
}

static bool is_kernels(view row) {
    return has(row, "\tftrace\t") || has(row, "\tsched_");
}

/* A cut says this at the time when it became true. */
static bool says_who_is_who(view row) {
    return has(row, "\tprocess_tree\t") || has(row, "\tgeneric_kernel_task_rename_event\t");
}

static result list(view trace) {
    normclock_options options = small_options();
    options.format = NORMCLOCK_LIST_TSV;
    result listed = run(options, trace, 0);
    REQUIRE(listed.status == NORMCLOCK_DONE);
    return listed;
}

static bytes rows_between(view rows, int64_t start, int64_t end) {
    bytes kept = {0};
    for (view row; next_line(&rows, &row);)
        if (time_of(row) > start && time_of(row) < end)
            append(&kept, row.data, row.size + 1);
    return kept;
}

static int by_time(const void *a, const void *b) {
    const view *left = a, *right = b;
    if (time_of(*left) != time_of(*right))
        return time_of(*left) < time_of(*right) ? -1 : 1;
    return left->data < right->data ? -1 : 1;
}

/* The first letters of a thread's atrace slices that are open just after this time. */
static void open_slices(view rows, int thread, int64_t time, char *stack) {
    static view edges[MOST_ROWS];
    char begin[32], end[32];
    size_t count = 0, depth = 0;
    (void)snprintf(begin, sizeof begin, "\t%d\tB|", thread);
    (void)snprintf(end, sizeof end, "\t%d\tE", thread);
    for (view row; next_line(&rows, &row);)
        if (time_of(row) <= time && (has(row, begin) || has(row, end)))
            edges[count++] = row;
    qsort(edges, count, sizeof *edges, by_time);
    for (size_t i = 0; i < count; i++) {
        if (has(edges[i], begin))
            stack[depth++] = has(edges[i], "draw") ? 'd' : 'w';
        else
            depth -= depth > 0;
    }
    stack[depth] = '\0';
}

static void require_like_the_whole(view whole, view piece, int64_t start, int64_t end) {
    static char expected[MOST_ROWS], found[MOST_ROWS];
    result listed = list(piece);
    view rows = view_of(&listed.output), row;
    bytes before = rows_between(whole, start, end), after = rows_between(rows, start, end);
    bool is_same = equal(view_of(&before), view_of(&after));
    if (!is_same)
        (void)fprintf(stderr, "the whole has\n%.*sthe piece has\n%.*s", (int)before.size,
                      view_of(&before).data, (int)after.size, view_of(&after).data);
    REQUIRE(is_same && !listed.is_incomplete);
    for (int thread = FIRST_THREAD; thread < FIRST_THREAD + THREADS; thread++) {
        open_slices(whole, thread, start, expected);
        open_slices(rows, thread, start, found);
        REQUIRE(strcmp(expected, found) == 0);
    }
    /* The kernel's clock may have no reading near a bound, as during a suspend. */
    for (next_line(&rows, &row); next_line(&rows, &row);)
        REQUIRE(says_who_is_who(row) || is_kernels(row) ||
                (time_of(row) >= start - NEAR && time_of(row) <= end + NEAR));
    release(&before), release(&after), release_result(&listed);
}

/* Bounds are often an event's very time, which is where the ties are. */
static int64_t draw_bound(view *settings, view rows) {
    int64_t time = 0;
    view row;
    next_line(&rows, &row);
    for (uint64_t skip = draw(settings, 256);
         next_line(&rows, &row) && (time = time_of(row), skip > 1);)
        skip -= 2;
    return time;
}

static void cut_anything(view settings, view trace) {
    normclock_options options = small_options();
    uint64_t chunking = 1 + draw(&settings, 255);
    draw_time_options(&settings, &options);
    options.start =
        (normclock_time){(normclock_origin)draw(&settings, 5), (int64_t)draw(&settings, 256) * 20};
    options.end =
        (normclock_time){(normclock_origin)draw(&settings, 5), (int64_t)1 << draw(&settings, 63)};
    options.split_ns = (int64_t)1 << draw(&settings, 63) >> 20;
    options.format = options.split_ns || draw(&settings, 4) ? NORMCLOCK_TRACE : NORMCLOCK_LIST_TSV;
    result whole = run(options, trace, 0), chunked = run(options, trace, chunking);
    require_same(&whole, &chunked);
    if (whole.status == NORMCLOCK_DONE && options.format == NORMCLOCK_TRACE) {
        result again =
            run(small_options(), view_of(whole.pieces ? whole.pieces : &whole.output), 0);
        REQUIRE(again.status == NORMCLOCK_DONE);
        release_result(&again);
    }
    release_result(&whole), release_result(&chunked);
}

static void cut_generated(view settings, view trace) {
    result whole = list(trace);
    int64_t a = draw_bound(&settings, view_of(&whole.output)),
            b = draw_bound(&settings, view_of(&whole.output));
    int64_t start = a < b ? a : b, end = (a < b ? b : a) + (a == b),
            pieces = (int64_t)draw(&settings, 5);
    normclock_options options = small_options();
    options.start = (normclock_time){NORMCLOCK_OUTPUT_CLOCK, start};
    options.end = (normclock_time){NORMCLOCK_OUTPUT_CLOCK, end};
    options.split_ns = pieces ? (end - start) / pieces + 1 : 0;
    result cut = run(options, trace, draw(&settings, 256));
    /* Not every row counts towards the span. */
    REQUIRE(cut.status == NORMCLOCK_DONE || has(view_of(&cut.messages), "misses the trace"));
    for (unsigned i = 0; cut.status == NORMCLOCK_DONE && i < cut.summary.pieces; i++) {
        int64_t from = start + i * options.split_ns,
                to = pieces && from + options.split_ns < end ? from + options.split_ns : end;
        require_like_the_whole(view_of(&whole.output),
                               view_of(pieces ? &cut.pieces[i] : &cut.output), from, to);
    }
    release_result(&cut), release_result(&whole);
}

/* The second reading meets items, tracks and threads that the first has not planned for. */
static void cut_changing(view settings, view trace) {
    static const normclock_rule rule = {true, NORMCLOCK_THREAD, "*"};
    static slice_table unused;
    uint64_t random = draw(&settings, UINT32_MAX), kind = draw(&settings, 4);
    bytes scene = {0}, changed = {0};
    generate_scene(&(view){trace.data, trace.size}, &scene, &unused);
    view first = kind % 2 ? view_of(&scene) : trace, other = kind % 2 ? trace : view_of(&scene);
    append(&changed, (kind < 2 ? first : other).data, (kind < 2 ? first : other).size);
    for (uint64_t flips = 1 + random % 4; kind < 2 && changed.size > 0 && flips > 0; flips--) {
        uint64_t place = next_random(&random);
        changed.data[place / 8 % changed.size] ^= (uint8_t)(1 << place % 8);
    }

    normclock_options options = small_options();
    options.lookahead = 0;
    options.start = (normclock_time){NORMCLOCK_FIRST_EVENT, (int64_t)draw(&settings, 256) * 1000};
    options.split_ns = (int64_t)1 << draw(&settings, 63) >> 10;
    options.rules = &rule;
    options.rule_count = (size_t)draw(&settings, 2);
    result steady = run(options, first, 0),
           upset = run_changing(options, first, view_of(&changed), random % 256);
    /* What follows the end of a compressed file is never looked at. */
    if (upset.status == NORMCLOCK_DONE)
        require_same(&steady, &upset);
    release_result(&steady), release_result(&upset), release(&scene), release(&changed);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    view input = {data, size}, settings = take_settings(&input);
    bytes trace;
    if (draw_trace(&input, &trace))
        cut_generated(settings, view_of(&trace));
    else
        cut_anything(settings, view_of(&trace));
    cut_changing(settings, view_of(&trace));
    release(&trace);
    return 0;
}
