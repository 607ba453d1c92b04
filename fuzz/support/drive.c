/* Runs one job as a careless but lawful caller would. */
#include "fuzz/support/support.h"

normclock_options small_options(void) {
    normclock_options options = normclock_defaults();
    options.limits = (normclock_limits){1 << 18, 1000, 10000, 1 << 22};
    return options;
}

static bool collect(void *context, unsigned piece, const void *data, size_t size) {
    result *done = context;
    REQUIRE(size > 0 && piece < (done->pieces ? NORMCLOCK_MAX_PIECES : 1));
    append(done->pieces ? &done->pieces[piece] : &done->output, data, size);
    return true;
}

static void *workspace_of(size_t size) {
    static void *workspace;
    static size_t capacity;
    if (size > capacity) {
        free(workspace);
        workspace = malloc(capacity = size);
    }
    REQUIRE(workspace);
    return workspace;
}

static void record(result *done, const normclock_notice *notice) {
    char line[600];
    append(&done->messages, line,
           (size_t)snprintf(line, sizeof line, "%llu: %s\n", (unsigned long long)notice->offset,
                            notice->text));
}

/* Each chunk is a block of its own, freed at once, so that a sanitizer sees any stray read. */
static normclock_status push_chunk(normclock *job, const uint8_t *data, size_t size) {
    uint8_t *chunk = malloc(size);
    REQUIRE(chunk);
    normclock_status status = normclock_push(job, memcpy(chunk, data, size), size);
    free(chunk);
    return status;
}

result run(normclock_options options, view input, uint64_t chunking) {
    return run_changing(options, input, input, chunking);
}

result run_changing(normclock_options options, view input, view later, uint64_t chunking) {
    result done = {.pieces = options.split_ns ? calloc(NORMCLOCK_MAX_PIECES, sizeof(bytes)) : NULL};
    options.write = collect;
    options.context = &done;
    options.hash_seed = chunking;
    size_t size = normclock_workspace_size(&options);
    REQUIRE(size > 0);
    normclock *job = normclock_open(&options, workspace_of(size), size);
    REQUIRE(job);

    bool may_seek = options.lookahead || options.start.origin || options.end.origin ||
                    options.split_ns || options.around || options.rule_count ||
                    options.min_duration_ns;
    size_t largest = chunking ? (size_t)1 << chunking % 12 : SIZE_MAX;
    for (uint64_t kept = 0; done.status <= NORMCLOCK_SEEK;) {
        size_t at = (size_t)normclock_position(job), left = input.size - at;
        REQUIRE(at <= input.size && at >= kept && normclock_keep_from(job) >= kept);
        kept = normclock_keep_from(job);
        size_t part = chunking ? 1 + (size_t)(next_random(&chunking) % largest) : left;
        done.status = left ? push_chunk(job, input.data + at, part < left ? part : left)
                           : normclock_finish(job);
        REQUIRE(done.status != NORMCLOCK_SEEK || may_seek);
        input = done.status == NORMCLOCK_SEEK ? later : input;
    }
    REQUIRE(normclock_finish(job) == done.status);
    REQUIRE((done.status == NORMCLOCK_DONE) == !normclock_error(job));
    if (normclock_error(job))
        record(&done, normclock_error(job));
    for (size_t i = 0; normclock_notice_at(job, i); i++) {
        REQUIRE(normclock_notice_at(job, i)->code != NORMCLOCK_ERROR);
        record(&done, normclock_notice_at(job, i));
        done.is_incomplete |= normclock_notice_at(job, i)->serious;
    }
    done.summary = normclock_summarize(job);
    normclock_close(job);
    /* To see what a failing input did. */
    if (getenv("NORMCLOCK_SHOW_RUNS")) {
        static int runs;
        char name[32];
        for (int side = 0; side < 2; side++) {
            (void)snprintf(name, sizeof name, "run-%d.%s", runs, side ? "out" : "in");
            FILE *file = fopen(name, "wb");
            view shown = side ? view_of(&done.output) : input;
            REQUIRE(file && fwrite(shown.data, 1, shown.size, file) == shown.size &&
                    fclose(file) == 0);
        }
        (void)fprintf(stderr, "run %d: status %d\n%.*s", runs++, done.status,
                      (int)done.messages.size, view_of(&done.messages).data);
    }
    return done;
}

void release_result(result *done) {
    for (size_t i = 0; done->pieces && i < NORMCLOCK_MAX_PIECES; i++)
        release(&done->pieces[i]);
    free(done->pieces);
    release(&done->output);
    release(&done->messages);
}

void require_same(const result *a, const result *b) {
    REQUIRE(a->status == b->status);
    REQUIRE(equal(view_of(&a->output), view_of(&b->output)));
    REQUIRE(equal(view_of(&a->messages), view_of(&b->messages)));
    for (size_t i = 0; a->pieces && i < NORMCLOCK_MAX_PIECES; i++)
        REQUIRE(equal(view_of(&a->pieces[i]), view_of(&b->pieces[i])));
}

view take_settings(view *input) {
    view settings = {input->data, input->size < 8 ? input->size : 8};
    *input = (view){input->data + settings.size, input->size - settings.size};
    return settings;
}

void draw_time_options(view *settings, normclock_options *options) {
    static const uint32_t clocks[8] = {0, 0, 0, 0, 1, 3, 6, 200};
    static const int64_t shifts[4] = {0, 0, 1500000001, -999};
    static const normclock_assumption rules[] = {{true, 0, 3}, {false, 1, 1}};
    uint64_t choice = draw(settings, 256);
    options->clock = clocks[choice % 8];
    options->shift_ns = shifts[choice / 8 % 4];
    options->assumptions = rules;
    options->assumption_count = choice / 32 == 7 ? 2 : 0;
}

bool next_line(view *text, view *line) {
    const uint8_t *end = memchr(text->data, '\n', text->size);
    REQUIRE(end || text->size == 0);
    if (!end)
        return false;
    *line = (view){text->data, (size_t)(end - text->data)};
    *text = (view){end + 1, text->size - line->size - 1};
    return true;
}
