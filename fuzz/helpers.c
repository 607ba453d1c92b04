/* Helpers and scratch space change nothing that a user could see, in whatever order the tasks run,
 * on sound input or damaged. With scratch space, a compressed file is pushed only once. */
#include "fuzz/support/support.h"

enum { MOST_TASKS = 32, FILLER_FIELD = 900, FILLER_BYTES = 30000, MOST_COPIES = 6 };

typedef struct {
    normclock_task *waiting[MOST_TASKS]; /* Oldest first. */
    size_t count, unawaited;
    uint64_t state;
} crew;

/* The one at this index, or an older one of its strand. */
static void run_one(crew *self, size_t index) {
    const void *strand = self->waiting[index]->strand;
    for (size_t i = 0; strand && i < index; i++)
        index = self->waiting[i]->strand == strand ? i : index;
    normclock_task *task = self->waiting[index];
    memmove(&self->waiting[index], &self->waiting[index + 1],
            (--self->count - index) * sizeof(normclock_task *));
    task->run(task);
}

static bool is_waiting(const crew *self, const normclock_task *task) {
    for (size_t i = 0; i < self->count; i++)
        if (self->waiting[i] == task)
            return true;
    return false;
}

static void start(void *context, normclock_task *task) {
    crew *self = context;
    REQUIRE(self->count < MOST_TASKS && !is_waiting(self, task));
    self->waiting[self->count++] = task;
    self->unawaited++;
    if (next_random(&self->state) % 3 == 0)
        run_one(self, (size_t)(next_random(&self->state) % self->count));
}

static void wait_for(void *context, normclock_task *task) {
    crew *self = context;
    REQUIRE(self->unawaited-- > 0);
    while (is_waiting(self, task))
        run_one(self, (size_t)(next_random(&self->state) % self->count));
}

/* Bytes that do not compress, so that there is more than one task's worth. */
static void add_filler(bytes *trace, uint64_t *state) {
    bytes noise = {0}, packet = {0};
    for (uint64_t size = next_random(state) % FILLER_BYTES; noise.size < size;)
        append_varint(&noise, next_random(state));
    append_message(&packet, FILLER_FIELD, &noise, false);
    append_message(trace, 1, &packet, false);
    release(&noise), release(&packet);
}

static void put_in_containers(bytes *trace, uint64_t *state) {
    bytes contained = {0}, packed = {0}, packet = {0};
    for (view rest = view_of(trace); rest.size > 0;) {
        view some = rest;
        wire_field frame;
        for (uint64_t count = 1 + next_random(state) % 90; count > 0 && next_field(&rest, &frame);)
            count--;
        some.size -= rest.size;
        uint64_t kind = next_random(state) % 4;
        if (kind > ZSTD) {
            append(&contained, some.data, some.size);
            continue;
        }
        append_compressed(&packed, some, (compression)kind);
        append_message(&packet, kind == ZSTD ? 133 : 50, &packed, false);
        append_message(&contained, 1, &packet, false);
    }
    release(trace), release(&packed), release(&packet);
    *trace = contained;
}

static void compress_file(bytes *trace, uint64_t *state) {
    bytes file = {0};
    view plain = view_of(trace);
    size_t half = (size_t)(next_random(state) % (plain.size + 1));
    append_compressed(&file, (view){plain.data, half}, next_random(state) % 2 ? GZIP : ZSTD);
    append_compressed(&file, (view){plain.data + half, plain.size - half},
                      next_random(state) % 2 ? GZIP : ZSTD);
    release(trace);
    *trace = file;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    static generated made;
    view input = {data, size}, settings = take_settings(&input);
    uint64_t state = draw(&settings, 1 << 16), layers = 1 + draw(&settings, 3),
             chunking = draw(&settings, 2) * (11 + 12 * next_random(&state) % 1200),
             choice = draw(&settings, 256);
    bytes trace = {0}, space = {0};
    generate(&input, &made);
    for (uint64_t copies = 1 + draw(&settings, MOST_COPIES); copies > 0; copies--) {
        append(&trace, view_of(&made.trace).data, made.trace.size);
        add_filler(&trace, &state);
    }
    if (layers & 1)
        put_in_containers(&trace, &state);
    if (layers & 2)
        compress_file(&trace, &state);
    REQUIRE(trace.size > 0);
    if (choice & 1)
        trace.data[next_random(&state) % trace.size] ^= (uint8_t)draw(&settings, 256);

    normclock_options options = small_options();
    options.salvage = choice & 2;
    options.lookahead = choice & 4 ? next_random(&state) % FILLER_BYTES : NORMCLOCK_UNBOUNDED;
    options.start.origin = choice & 8 ? NORMCLOCK_FIRST_EVENT : NORMCLOCK_OPEN;
    result alone = run(options, view_of(&trace), 0);

    crew helpers = {.state = state};
    options.helpers = (normclock_helpers){start, wait_for, &helpers, (unsigned)choice >> 6};
    options.scratch = scratch_in(&space);
    bool is_pushed_once = layers & 2 && trace.data[0] != '\n';
    result helped = run_changing(options, view_of(&trace),
                                 is_pushed_once ? (view){NULL, 0} : view_of(&trace), chunking);
    REQUIRE(helpers.unawaited == 0);
    require_same(&alone, &helped);
    release_result(&alone), release_result(&helped);
    release(&trace), release(&space), release(&made.trace);
    return 0;
}
