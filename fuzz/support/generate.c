/* Makes valid traces, and works out each time by looking it up among all the snapshots so far. */
#include "fuzz/support/support.h"

enum { REALTIME = 1, MONOTONIC = 3, MONOTONIC_RAW = 5, BOOTTIME = 6, DELTA = 64, SCALED = 65 };
enum {
    LATE_CLOCK = 200,
    MISSING_CLOCK = 300,
    THREADS = 4,
    MOST_SNAPSHOTS = 64,
    REMOTE_CLOCK = 400,
    FIRST_REMOTE = 77,
    REMOTES = 2,
    MOST_SYNCS = 3,
    NAMES = 3
};

#define SECOND INT64_C(1000000000)
#define LATE_OFFSET (5 * SECOND)
#define REMOTE_OFFSET (700 * SECOND)

typedef struct {
    bool is_valid, has_started;
    unsigned base_clock;
    int64_t unit, total, legacy_us;
} thread;

/* Another machine. Its syncs are planned at the outset, and written whenever the choices say. */
typedef struct {
    bool is_planned, has_snapshot;
    size_t syncs, written;
    int64_t ahead[MOST_SYNCS]; /* Of the host, on the trace clock, from each sync on. */
} remote;

typedef struct {
    view *choices;
    generated *made;
    bytes packet, outer, inner, leaf;
    int64_t readings[MOST_SNAPSHOTS][BOOTTIME + 1];
    size_t snapshots;
    thread threads[THREADS];
    remote remotes[REMOTES];
} maker;

static uint64_t pick(maker *self, uint64_t below) {
    return draw(self->choices, below);
}

static void nest(maker *self, bytes *to, unsigned number, bytes *inner) {
    append_message(to, number, inner, pick(self, 4) == 1);
}

static void finish(maker *self, unsigned sequence) {
    append_number(&self->packet, 10, sequence);
    nest(self, &self->made->trace, 1, &self->packet);
}

static void finish_timed(maker *self, unsigned sequence, int64_t time) {
    append_number(&self->packet, TRUTH_FIELD, self->made->count);
    self->made->times[self->made->count++] = time;
    self->made->has_unplaced |= time == TRUTH_UNPLACED;
    finish(self, sequence);
}

static int64_t convert(const maker *self, unsigned clock, int64_t ns) {
    size_t row = 0;
    while (row + 1 < self->snapshots && self->readings[row + 1][clock] <= ns)
        row++;
    return ns - self->readings[row][clock] + self->readings[row][self->made->trace_clock];
}

/* Near a snapshot, and often on one. */
static int64_t some_time(maker *self, unsigned clock) {
    int64_t reading = self->readings[pick(self, self->snapshots)][clock];
    return reading + (pick(self, 4) ? (int64_t)pick(self, 1 << 16) * 20000 - SECOND / 10
                                    : (int64_t)pick(self, 3) - 1);
}

static void add_reading(maker *self, bytes *to, unsigned clock, int64_t value, int64_t unit) {
    append_number(&self->leaf, 1, clock);
    append_number(&self->leaf, 2, (uint64_t)value);
    if (clock == DELTA)
        append_number(&self->leaf, 3, 1);
    if (unit != 1)
        append_number(&self->leaf, 4, (uint64_t)unit);
    nest(self, to, 1, &self->leaf);
}

static void add_snapshot(maker *self) {
    static const unsigned clocks[] = {BOOTTIME, MONOTONIC, REALTIME, MONOTONIC_RAW};
    static const int64_t first[] = {900 * SECOND, 500 * SECOND, 1790000000 * SECOND, 499 * SECOND};
    if (self->snapshots == MOST_SNAPSHOTS)
        return;
    int64_t *now = self->readings[self->snapshots], asleep = pick(self, 4) ? 0 : 3 * SECOND;
    for (size_t i = 0; i < 4; i++) {
        unsigned clock = clocks[i];
        now[clock] = !self->snapshots ? first[i]
                                      : self->readings[self->snapshots - 1][clock] + SECOND +
                                            (int64_t)pick(self, 256) +
                                            (clock == BOOTTIME || clock == REALTIME ? asleep : 0);
        add_reading(self, &self->outer, clock, now[clock], 1);
    }
    if (self->made->trace_clock != BOOTTIME || pick(self, 2))
        append_number(&self->outer, 2, self->made->trace_clock);
    self->snapshots++;
    nest(self, &self->packet, 6, &self->outer);
    finish(self, 1);
}

static void add_descriptor(maker *self, unsigned index, bool is_counter) {
    append_number(&self->outer, 1, (is_counter ? 200 : 100) + index);
    if (is_counter) {
        append_text(&self->outer, 2, "count\t\xff");
        append_number(&self->outer, 5, 100 + index);
        append_number(&self->inner, 5, 1);
    } else {
        append_number(&self->inner, 1, 10 + index / 2 * 2);
        append_number(&self->inner, 2, 10 + index);
        append_number(&self->inner, 6, (uint64_t)self->threads[index].legacy_us);
    }
    nest(self, &self->outer, is_counter ? 8 : 4, &self->inner);
    nest(self, &self->packet, 60, &self->outer);
    finish(self, 2 + index);
}

static void start_thread(maker *self, unsigned index) {
    thread *own = &self->threads[index];
    if (!own->has_started)
        *own = (thread){.has_started = true,
                        .base_clock = pick(self, 2) ? BOOTTIME : MONOTONIC,
                        .unit = pick(self, 2) ? 1000 : 1};
    own->is_valid = true;
    own->total = some_time(self, own->base_clock) / 1000 * 1000;
    own->legacy_us = some_time(self, MONOTONIC) / 1000;
    append_number(&self->packet, 13, 1);
    append_number(&self->inner, 11, 100 + index);
    append_number(&self->inner, 31, 200 + index);
    nest(self, &self->outer, 11, &self->inner);
    append_number(&self->outer, 58, DELTA);
    nest(self, &self->packet, 59, &self->outer);
    for (unsigned name = 1; name <= NAMES; name++) {
        char text[] = {(char)('a' + pick(self, 26)), (char)('0' + name), '\0'};
        append_number(&self->inner, 1, name);
        append_text(&self->inner, 2, text);
        nest(self, &self->outer, 2, &self->inner);
    }
    nest(self, &self->packet, 12, &self->outer);
    add_reading(self, &self->outer, own->base_clock, own->total, 1);
    add_reading(self, &self->outer, DELTA, own->total / own->unit, own->unit);
    add_reading(self, &self->outer, SCALED, own->total / 1000, 1000);
    if (self->made->trace_clock != BOOTTIME)
        append_number(&self->outer, 2, self->made->trace_clock);
    nest(self, &self->packet, 6, &self->outer);
    finish(self, 2 + index);
    add_descriptor(self, index, false);
    add_descriptor(self, index, true);
}

static void add_event(maker *self, unsigned index) {
    uint64_t type = 1 + pick(self, 4);
    append_number(&self->outer, 9, type);
    if (type == 4) {
        append_number(&self->outer, 11, 200 + index);
        append_number(&self->outer, 30, pick(self, 200) - 20);
    } else {
        if (type != 2)
            append_number(&self->outer, 10, 1 + pick(self, NAMES));
        if (pick(self, 4) == 1)
            append_number(&self->outer, 11, 50 + pick(self, 2));
        if (pick(self, 2))
            append_number(&self->outer, 12, pick(self, 200));
    }
    nest(self, &self->packet, 11, &self->outer);
}

static int64_t stamp_delta(maker *self, thread *own) {
    int64_t delta = (int64_t)pick(self, pick(self, 2) ? 100 : 1 << 20);
    append_number(&self->packet, 8, (uint64_t)delta);
    own->total += own->is_valid ? delta * own->unit : 0;
    return own->is_valid ? convert(self, own->base_clock, own->total) : 0;
}

static int64_t stamp_labelled(maker *self, const thread *own) {
    static const unsigned labels[] = {BOOTTIME, MONOTONIC,  REALTIME,
                                      SCALED,   LATE_CLOCK, MISSING_CLOCK};
    unsigned label = labels[pick(self, pick(self, 8) == 1 ? 6 : 5)];
    unsigned clock = label == SCALED && own->has_started ? own->base_clock
                     : label < DELTA                     ? label
                                                         : self->made->trace_clock;
    int64_t ns =
        some_time(self, clock) / (label == SCALED ? 1000 : 1) * (label == SCALED ? 1000 : 1);
    bool label_first = pick(self, 4) == 1;
    if (label_first)
        append_number(&self->packet, 58, label);
    append_number(&self->packet, 8,
                  (uint64_t)(label == SCALED       ? ns / 1000
                             : label == LATE_CLOCK ? ns - LATE_OFFSET
                                                   : ns));
    if (!label_first)
        append_number(&self->packet, 58, label);
    return label == MISSING_CLOCK ? TRUTH_UNPLACED : convert(self, clock, ns);
}

static int64_t stamp_legacy(maker *self, thread *own) {
    bool is_delta = pick(self, 2);
    int64_t us = is_delta ? (int64_t)pick(self, 5000) - 100 : some_time(self, MONOTONIC) / 1000;
    append_number(&self->outer, is_delta ? 1 : 16, (uint64_t)us);
    own->legacy_us += is_delta && own->is_valid ? us : 0;
    return convert(self, MONOTONIC, 1000 * (is_delta ? own->legacy_us : us));
}

static void add_thread_event(maker *self, unsigned index) {
    thread *own = &self->threads[index];
    uint64_t style = pick(self, 8);
    if (!own->has_started && pick(self, 8) != 1)
        start_thread(self, index);
    if (pick(self, 64) == 1) {
        append_number(&self->packet, 42, 1);
        own->is_valid = false;
    }
    int64_t time = style < 5   ? stamp_delta(self, own)
                   : style < 7 ? stamp_labelled(self, own)
                               : stamp_legacy(self, own);
    append_number(&self->packet, 13, 2);
    add_event(self, index);
    finish_timed(self, 2 + index, own->is_valid ? time : TRUTH_LOST);
}

static void add_samples(maker *self, unsigned index) {
    for (uint64_t left = 1 + pick(self, 4); left > 0; left--) {
        uint64_t delta = pick(self, 1 << 18);
        append_number(&self->outer, 1, left);
        append_number(&self->outer, 2, delta);
        self->threads[index].legacy_us += (int64_t)delta;
    }
    nest(self, &self->packet, 54, &self->outer);
    finish(self, 2 + index);
}

static int64_t ftrace_time(maker *self, unsigned clock) {
    int64_t ns = some_time(self, clock);
    self->made->ftrace_times[self->made->ftrace_count++] =
        self->made->trace_clock == BOOTTIME ? convert(self, clock, ns) : ns;
    return ns;
}

static void add_compact(maker *self, unsigned clock) {
    uint64_t count = 1 + pick(self, 3);
    bool wakes = pick(self, 2);
    append_text(&self->inner, 5, "worker");
    int64_t previous = 0;
    for (uint64_t i = 0; i < count; i++) {
        int64_t ns = ftrace_time(self, clock);
        append_varint(&self->leaf, (uint64_t)(ns - previous));
        previous = ns;
    }
    nest(self, &self->inner, wakes ? 7 : 1, &self->leaf);
    static const unsigned columns[2][4] = {{2, 3, 4, 6}, {8, 9, 10, 11}};
    for (size_t column = 0; column < 4; column++) {
        for (uint64_t i = 0; i < count; i++)
            append_varint(&self->leaf, column == 3 ? 0 : 10 + pick(self, 4));
        nest(self, &self->inner, columns[wakes][column], &self->leaf);
    }
    nest(self, &self->outer, 4, &self->inner);
}

static void add_ftrace(maker *self) {
    static const char *const lines[] = {
        "B|10|draw\n",    "E|10\n",        "B|10|wait",     "E",
        "C|10|level|5\n", "S|10|load|7\n", "F|10|load|7\n", "hello"};
    unsigned clock = pick(self, 2) ? BOOTTIME : MONOTONIC_RAW;
    append_number(&self->outer, 1, pick(self, 3));
    for (uint64_t left = pick(self, 5); left > 0; left--) {
        append_number(&self->inner, 1, (uint64_t)ftrace_time(self, clock));
        append_number(&self->inner, 2, 20 + pick(self, 2));
        append_text(&self->leaf, 2, lines[pick(self, 8)]);
        nest(self, &self->inner, 3, &self->leaf);
        nest(self, &self->outer, 2, &self->inner);
    }
    if (pick(self, 2))
        add_compact(self, clock);
    if (clock == MONOTONIC_RAW)
        append_number(&self->outer, 5, 4);
    nest(self, &self->packet, 1, &self->outer);
    finish(self, 20);
}

static void add_logs(maker *self) {
    for (uint64_t left = 1 + pick(self, 3); left > 0; left--) {
        append_number(&self->inner, 5, (uint64_t)some_time(self, REALTIME));
        append_text(&self->inner, 6, "=tag");
        append_text(&self->inner, 8, "</script>\n");
        nest(self, &self->outer, 1, &self->inner);
    }
    nest(self, &self->packet, 39, &self->outer);
    int64_t time = some_time(self, self->made->trace_clock);
    append_number(&self->packet, 8, (uint64_t)time);
    finish_timed(self, 21, time);
}

static void finish_remote(maker *self, unsigned index, unsigned sequence) {
    self->made->has_other_machines = true;
    append_number(&self->packet, 98, FIRST_REMOTE + index);
    finish(self, sequence);
}

/* On the host's trace clock. */
static int64_t time_of_sync(const maker *self, size_t sync) {
    return self->readings[0][self->made->trace_clock] + (int64_t)(1 + sync) * SECOND / 2;
}

/* Two rounds, in which each side reads its clock 50 ns after the other. */
static void add_sync(maker *self, unsigned index) {
    remote *own = &self->remotes[index];
    int64_t last = time_of_sync(self, own->written), ahead = own->ahead[own->written++];
    for (int64_t host = last - 100; host <= last; host += 100) {
        bytes side = {0};
        add_reading(self, &side, self->made->trace_clock, host - 50 + ahead, 1);
        nest(self, &self->inner, 2, &side);
        add_reading(self, &side, self->made->trace_clock, host, 1);
        nest(self, &self->inner, 3, &side);
        nest(self, &self->outer, 1, &self->inner);
        release(&side);
    }
    nest(self, &self->packet, 107, &self->outer);
    finish_remote(self, index, 1);
}

/* By the syncs so far; before the first, by all that will come; with none, by equal BOOTTIMEs. */
static int64_t host_time(const maker *self, const remote *own, int64_t ns) {
    if (own->syncs == 0)
        return self->made->trace_clock == BOOTTIME ? ns : TRUTH_UNPLACED;
    size_t sync = (own->written ? own->written : own->syncs) - 1;
    while (sync > 0 && time_of_sync(self, sync) + own->ahead[sync] > ns)
        sync--;
    return ns - own->ahead[sync];
}

/* Its REMOTE_CLOCK reads LATE_OFFSET less than its copy of the trace clock. */
static void add_remote_snapshot(maker *self, unsigned index) {
    int64_t ns = self->readings[0][self->made->trace_clock] + self->remotes[index].ahead[0];
    add_reading(self, &self->outer, self->made->trace_clock, ns, 1);
    add_reading(self, &self->outer, REMOTE_CLOCK, ns - LATE_OFFSET, 1);
    nest(self, &self->packet, 6, &self->outer);
    finish_remote(self, index, 1);
    self->remotes[index].has_snapshot = true;
}

/* Ftrace is read by the links before it, so it is no later than the next one to come. */
static void add_remote_ftrace(maker *self, unsigned index) {
    const remote *own = &self->remotes[index];
    int64_t ns = (own->written ? some_time(self, BOOTTIME)
                               : self->readings[0][BOOTTIME] + (int64_t)pick(self, 1 << 16)) +
                 own->ahead[0];
    self->made->ftrace_times[self->made->ftrace_count++] = host_time(self, own, ns);
    append_number(&self->outer, 1, 0);
    append_number(&self->inner, 1, (uint64_t)ns);
    append_number(&self->inner, 2, 20);
    append_text(&self->leaf, 2, "hello");
    nest(self, &self->inner, 3, &self->leaf);
    nest(self, &self->outer, 2, &self->inner);
    nest(self, &self->packet, 1, &self->outer);
    finish_remote(self, index, 20);
}

static void add_remote_event(maker *self, unsigned index) {
    const remote *own = &self->remotes[index];
    int64_t ns = some_time(self, self->made->trace_clock) + own->ahead[0];
    bool is_labelled = own->has_snapshot && pick(self, 2);
    append_number(&self->packet, 8, (uint64_t)(is_labelled ? ns - LATE_OFFSET : ns));
    if (is_labelled)
        append_number(&self->packet, 58, REMOTE_CLOCK);
    append_number(&self->packet, 98, FIRST_REMOTE + index);
    append_number(&self->outer, 9, 3);
    nest(self, &self->packet, 11, &self->outer);
    finish_timed(self, 2, host_time(self, own, ns));
}

static void add_remote_packet(maker *self, unsigned index) {
    remote *own = &self->remotes[index];
    if (!own->is_planned) {
        *own = (remote){.is_planned = true, .syncs = (unsigned)pick(self, MOST_SYNCS + 1)};
        for (size_t sync = 0; sync < own->syncs; sync++)
            own->ahead[sync] =
                (index ? -REMOTE_OFFSET / 2 : REMOTE_OFFSET) + (int64_t)pick(self, 256);
    }
    uint64_t kind = pick(self, 6);
    if (kind == 1 && own->written < own->syncs)
        add_sync(self, index);
    else if (kind == 2 && !own->has_snapshot)
        add_remote_snapshot(self, index);
    else if (kind == 3 && self->made->trace_clock == BOOTTIME)
        add_remote_ftrace(self, index);
    else
        add_remote_event(self, index);
}

void generate(view *choices, generated *made) {
    maker self = {.choices = choices, .made = made};
    made->trace = (bytes){0};
    made->count = made->ftrace_count = 0;
    made->has_unplaced = made->has_other_machines = false;
    made->trace_clock = pick(&self, 2) ? MONOTONIC : BOOTTIME;
    add_snapshot(&self);
    for (size_t steps = 0; choices->size > 0 && steps < MOST_TRUTHS; steps++) {
        unsigned index = (unsigned)pick(&self, THREADS);
        switch (pick(&self, 20)) {
        case 1: add_snapshot(&self); break;
        case 2: start_thread(&self, index); break;
        case 3:
        case 4: add_ftrace(&self); break;
        case 5: add_logs(&self); break;
        case 6:
        case 8: add_remote_packet(&self, index % REMOTES); break;
        case 7:
            if (self.threads[index].is_valid)
                add_samples(&self, index);
            break;
        default: add_thread_event(&self, index);
        }
    }
    for (unsigned index = 0; index < REMOTES; index++)
        while (self.remotes[index].written < self.remotes[index].syncs)
            add_sync(&self, index);
    add_reading(&self, &self.outer, made->trace_clock, 600 * SECOND, 1);
    add_reading(&self, &self.outer, LATE_CLOCK, 600 * SECOND - LATE_OFFSET, 1);
    nest(&self, &self.packet, 6, &self.outer);
    finish(&self, 1);
    release(&self.packet), release(&self.outer), release(&self.inner), release(&self.leaf);
}

bool draw_trace(view *choices, bytes *trace) {
    static generated made;
    bool is_generated = draw(choices, 2);
    *trace = (bytes){0};
    if (is_generated) {
        generate(choices, &made);
        *trace = made.trace;
    } else {
        append(trace, choices->data, choices->size);
    }
    return is_generated;
}
