/* A generated JSON trace gives the slices and counters that its generator knows, exact to the
 * nanosecond: in any order and notation, however they overlap, on the wall clock, compressed, cut
 * short, or with an event damaged. */
#include <inttypes.h>
#include <stdarg.h>

#include "fuzz/support/support.h"

enum { MOST_EVENTS = 200, THREADS = 4, LONG_ARGUMENT = 20000 };

#define ANCHOR INT64_C(1700000000000000000)

typedef enum { COMPLETE, PAIR, INSTANT, ASYNC, COUNTER, KINDS } kind;

typedef struct {
    kind kind;
    int64_t ts, duration;
    unsigned thread;
    bool is_kept, is_seen;
} truth;

typedef struct {
    view *choices;
    truth all[MOST_EVENTS];
    size_t count;
    int64_t offset; /* From the file's times to the output's. */
    bool nests;
    bytes text;
} scene;

__attribute__((format(printf, 2, 3))) static void say(scene *self, const char *format, ...) {
    char words[128];
    va_list arguments;
    va_start(arguments, format);
    append(&self->text, words, (size_t)vsnprintf(words, sizeof words, format, arguments));
    va_end(arguments);
}

static void say_key(scene *self, const char *key) {
    static const char *const commas[] = {",", ",", ", ", ",\r\n    "};
    say(self, "%s\"%s\":%s", commas[draw(self->choices, 4)], key,
        draw(self->choices, 4) ? "" : " ");
}

static void say_time(scene *self, const char *key, int64_t ns) {
    say_key(self, key);
    switch (draw(self->choices, 6)) {
    case 0: say(self, "%" PRId64 "e-3", ns); break;
    case 1: say(self, "\"%" PRId64 ".%03d\"", ns / 1000, (int)(ns % 1000)); break;
    case 2: say(self, "%" PRId64 ".%03d4999", ns / 1000, (int)(ns % 1000)); break;
    case 3:
        say(self, "%" PRId64 ".%03d%s", (ns - !!ns) / 1000, (int)((ns - !!ns) % 1000),
            ns ? "5" : "");
        break;
    default: say(self, ns % 1000 ? "%" PRId64 ".%03d" : "%" PRId64, ns / 1000, (int)(ns % 1000));
    }
}

/* Its name is its index. */
static void say_event(scene *self, size_t index, char phase, int64_t ts) {
    const truth *event = &self->all[index];
    say(self, "{\"name\":\"%zu\"", index);
    say_time(self, "ts", ts);
    say_key(self, "ph");
    say(self, "\"%c\",\"pid\":%u", phase, 1 + event->thread / 2);
    say_key(self, "tid");
    say(self, draw(self->choices, 8) ? "%u" : "\"%u\"", 10 + event->thread);
    if (phase == 'X')
        say_time(self, "dur", event->duration);
    if (event->kind == ASYNC)
        say(self, ",\"cat\":\"c\",\"id2\":{\"local\":\"0x%zx\"}", index);
    if (phase != 'E' && phase != 'e') {
        say_key(self, "args");
        say(self, "{\"n\":%zu", index);
        const bool is_long = phase != 'C' && draw(self->choices, 256) == 255;
        say(self, "%s", is_long ? ",\"long\":\"" : "");
        for (size_t i = 0; is_long && i < LONG_ARGUMENT / 100; i++)
            say(self, "%100zu", index);
        say(self, is_long ? "\"}" : "}");
    }
    say(self, "}");
}

static bool would_cross(const scene *self, const truth *event) {
    for (const truth *other = self->all; other < event; other++) {
        const truth *first = other->ts < event->ts ? other : event;
        const truth *second = first == other ? event : other;
        if (other->thread == event->thread && other->kind <= PAIR && event->kind <= PAIR &&
            first->ts < second->ts && second->ts < first->ts + first->duration &&
            first->ts + first->duration < second->ts + second->duration)
            return true;
    }
    return false;
}

/* Times are few, so that many are equal. */
static void draw_events(scene *self, int64_t origin) {
    static const int64_t units[] = {1, 1000, 333, 1000000007};
    const int64_t unit = units[draw(self->choices, 4)];
    const uint64_t span = 2 + draw(self->choices, 60), threads = 1 + draw(self->choices, THREADS);
    for (uint64_t left = draw(self->choices, MOST_EVENTS); left > 0; left--) {
        truth *event = &self->all[self->count];
        *event = (truth){.kind = (kind)(draw(self->choices, KINDS + 2) % KINDS), .is_kept = true};
        event->ts = origin + unit * (int64_t)draw(self->choices, span);
        event->thread = (unsigned)draw(self->choices, threads);
        if (event->kind <= PAIR || event->kind == ASYNC)
            event->duration = unit * (int64_t)draw(self->choices, span);
        self->count += !(self->nests && would_cross(self, event));
    }
}

typedef enum { WHOLE, CUT, DAMAGED } ending;

static void write_events(scene *self, ending fate) {
    const size_t victim = fate == WHOLE ? SIZE_MAX : (size_t)draw(self->choices, self->count + 1);
    for (size_t index = 0; index < self->count; index++) {
        truth *event = &self->all[index];
        const size_t start = self->text.size;
        event->is_kept = index < victim || (fate == DAMAGED && index > victim);
        if (fate == CUT && index > victim)
            continue;
        say_event(self, index, "XBibC"[event->kind], event -> ts);
        if (index == victim && fate == CUT)
            self->text.size = start + 1 + (size_t)draw(self->choices, self->text.size - start - 1);
        else if (index == victim)
            self->text.data[start + 1] = '?';
        if (index != victim && (event->kind == PAIR || event->kind == ASYNC)) {
            say(self, ",");
            say_event(self, index, event->kind == PAIR ? 'E' : 'e', event->ts + event->duration);
        }
        if (index != victim)
            say(self, "%s", draw(self->choices, 8) ? ",\n" : "");
    }
}

/* The callbacks' context is the driver's. */
static scene *current;

static bool see(void *context, const normclock_event *event) {
    scene *self = current;
    (void)context;
    char expected[32];
    size_t index = 0;
    for (size_t i = 0; i < event->name.size && event->name.data[i] != ' '; i++)
        index = index * 10 + (size_t)(event->name.data[i] - '0');
    REQUIRE(index < self->count);
    truth *known = &self->all[index];
    REQUIRE(known->is_kept && !known->is_seen && event->ts == known->ts + self->offset);
    REQUIRE(event->pid == 1 + known->thread / 2);
    REQUIRE((event->kind == NORMCLOCK_COUNTER) == (known->kind == COUNTER));
    known->is_seen = true;
    if (known->kind == COUNTER) {
        REQUIRE(event->value == (double)index);
        return true;
    }
    const size_t size = (size_t)snprintf(expected, sizeof expected, "{\"n\":%zu", index);
    REQUIRE(event->duration_ns == known->duration);
    REQUIRE(event->args.size > size && memcmp(event->args.data, expected, size) == 0);
    REQUIRE(known->kind == ASYNC || event->tid == 10 + known->thread);
    REQUIRE(known->kind == ASYNC || !self->nests || event->track.size == 0);
    return true;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    static const int64_t origins[] = {0, 4458676388068751, ANCHOR + 1, 2 * ANCHOR};
    view input = {data, size}, settings = take_settings(&input);
    const uint64_t chunking = draw(&settings, 1 << 16), packing = draw(&settings, 8);
    const ending fate = draw(&settings, 2) ? WHOLE : draw(&input, 2) ? CUT : DAMAGED;
    const int64_t origin = origins[draw(&settings, 4)];
    const bool has_anchor = draw(&settings, 2);
    scene self = {.choices = &input, .nests = draw(&settings, 2)};
    normclock_options options = small_options();
    options.limits.packet_bytes *= 8; /* For the window of zstd. */
    options.limits.table_bytes *= 4;
    options.format = NORMCLOCK_EVENTS;
    options.on_event = see;
    options.salvage = fate == DAMAGED;
    options.clock = has_anchor ? 1 : 0;
    options.shift_ns = has_anchor ? 0 : (int64_t)draw(&settings, 2) * 77;
    self.offset = has_anchor && origin < ANCHOR ? ANCHOR : options.shift_ns;

    const bool comes_first = has_anchor && (fate != WHOLE || draw(&input, 2));
    draw_events(&self, origin);
    say(&self, "%s", draw(&input, 2) ? "\n" : "\xef\xbb\xbf");
    say(&self, "%s", has_anchor ? "{" : "");
    if (comes_first)
        say(&self, "\"baseTimeNanoseconds\": %" PRId64 ",", ANCHOR);
    say(&self, has_anchor ? "\"traceEvents\": [" : "[");
    say(&self, "{\"ph\":\"M\",\"name\":\"process_name\",\"pid\":1,\"args\":{\"name\":\"one\"}},");
    write_events(&self, fate);
    if (fate == WHOLE && has_anchor)
        say(&self, "],\"beginningOfTime\":%" PRId64 "}", ANCHOR / 1000);

    bytes packed = {0};
    if (packing < 2)
        append_compressed(&packed, view_of(&self.text), packing ? ZSTD : GZIP);
    current = &self;
    result done = run(options, view_of(packing < 2 ? &packed : &self.text), chunking);
    current = NULL;
    bool has_lost_any = false;
    for (const truth *event = self.all; event < self.all + self.count; event++) {
        REQUIRE(event->is_seen == event->is_kept);
        has_lost_any |= !event->is_kept;
    }
    REQUIRE(done.status == NORMCLOCK_DONE);
    REQUIRE(done.is_incomplete == (has_lost_any || (has_anchor && fate != WHOLE)));
    release_result(&done);
    release(&packed);
    release(&self.text);
    return 0;
}
