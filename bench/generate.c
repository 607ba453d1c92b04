/* Writes a trace that is shaped like a real one: generate SHAPE BYTES */
#include "fuzz/support/support.h"

enum {
    CATEGORIES = 7,
    NAMES = 60,
    CPUS = 4,
    PROCESSES = 8,
    THREADS_EACH = 6,
    RAILS = 16,
    CONTAINER_BYTES = 512 * 1024
};

#define ANY_SITE UINT64_MAX
#define SECOND INT64_C(1000000000)
#define START (4000 * SECOND)
#define ASLEEP (300 * SECOND)

typedef struct {
    int64_t time, cleared;
    unsigned depth;
} thread;

typedef struct {
    bytes trace, packet, outer, inner, leaf;
    uint64_t random, written;
    uint64_t machine; /* 0 for the host. */
    bool is_compressed;
    bool is_global; /* Ftrace is on that clock, and has its lengths padded, as on old phones. */
} writer;

static uint64_t below(writer *self, uint64_t limit) {
    return next_random(&self->random) % limit;
}

/* Mostly small, sometimes large, as the gaps between events are. */
static uint64_t skewed(writer *self, unsigned bits) {
    return below(self, UINT64_C(2) << below(self, bits));
}

static void flush(writer *self) {
    if (self->is_compressed && self->trace.size > 0) {
        append_compressed(&self->outer, view_of(&self->trace), ZLIB);
        self->trace.size = 0;
        append_message(&self->packet, 50, &self->outer, false);
        append_message(&self->trace, 1, &self->packet, false);
    }
    REQUIRE(fwrite(view_of(&self->trace).data, 1, self->trace.size, stdout) == self->trace.size);
    self->written += self->trace.size;
    self->trace.size = 0;
}

static void finish(writer *self, uint64_t sequence) {
    append_number(&self->packet, 3, 1000);
    append_number(&self->packet, 10, sequence);
    if (self->machine)
        append_number(&self->packet, 98, self->machine);
    append_message(&self->trace, 1, &self->packet, false);
}

static void add_reading(writer *self, unsigned clock, int64_t value, int64_t delta_unit) {
    append_number(&self->inner, 1, clock);
    append_number(&self->inner, 2, (uint64_t)value);
    if (delta_unit) {
        append_number(&self->inner, 3, 1);
        append_number(&self->inner, 4, (uint64_t)delta_unit);
    }
    append_message(&self->outer, 1, &self->inner, true);
}

static void add_snapshot(writer *self, int64_t time) {
    add_reading(self, 6, time, 0);
    add_reading(self, 1, time + 1790000000 * SECOND + (time - START) / 100000, 0);
    add_reading(self, 3, time - ASLEEP, 0);
    append_message(&self->packet, 6, &self->outer, true);
    finish(self, 1);
}

/* From here on, every packet is another machine's. */
static void change_machine(writer *self) {
    self->machine = 77;
    for (int64_t time = START - 2 * SECOND; time < START; time += SECOND) {
        bytes round = {0};
        for (unsigned side = 2; side <= 3; side++) {
            add_reading(self, 6, time + side * SECOND, 0);
            append_message(&round, side, &self->outer, false);
        }
        append_message(&self->leaf, 1, &round, false);
        release(&round);
    }
    append_message(&self->packet, 107, &self->leaf, false);
    finish(self, 1);
    add_snapshot(self, START);
}

static void start_thread(writer *self, uint64_t id, thread *own, int64_t unit, unsigned names) {
    own->time = own->cleared = (own->time ? own->time : START) / unit * unit;
    append_number(&self->packet, 13, 1);
    append_number(&self->inner, 11, id);
    append_number(&self->inner, 31, 1);
    append_message(&self->outer, 11, &self->inner, true);
    append_number(&self->outer, 58, 64);
    append_message(&self->packet, 59, &self->outer, true);
    for (unsigned name = 1; name <= names; name++) {
        char text[32];
        (void)snprintf(text, sizeof text, "Scheduler::RunTask%u", name);
        append_number(&self->inner, 1, name);
        append_text(&self->inner, 2, text);
        append_message(&self->outer, 2, &self->inner, true);
    }
    for (unsigned category = 1; category <= CATEGORIES && names > 0; category++) {
        append_number(&self->inner, 1, category);
        append_text(&self->inner, 2, category % 2 ? "toplevel" : "blink");
        append_message(&self->outer, 1, &self->inner, true);
    }
    append_message(&self->packet, 12, &self->outer, true);
    add_reading(self, 3, own->time - ASLEEP, 0);
    add_reading(self, 64, (own->time - ASLEEP) / unit, unit);
    append_message(&self->packet, 6, &self->outer, true);
    finish(self, id);
    append_number(&self->outer, 1, id);
    append_number(&self->inner, 1, 100 + id % PROCESSES);
    append_number(&self->inner, 2, 1000 + id);
    append_message(&self->outer, 4, &self->inner, true);
    append_message(&self->packet, 60, &self->outer, true);
    finish(self, id);
}

/* Each call site has its own keys and texts, and one number that varies. With no sites, everything
 * does, and hardly two packets are alike. */
static void add_annotations(writer *self, uint64_t sites) {
    static const char *const keys[] = {"isolateId", "size", "stream", "target", "corr_id"};
    static const char path[] = "/home/build/.cargo/registry/src/index/runtime-1.38.0/src/worker.rs";
    uint64_t site = sites == ANY_SITE ? next_random(&self->random) : skewed(self, 6) % sites;
    for (uint64_t i = site % 4; i < sizeof keys / sizeof *keys; i++) {
        append_text(&self->inner, 10, keys[i]);
        if (i % 3 == 0)
            append_text(&self->inner, 6, path + (site / 4 * 7 + i) % sizeof path);
        else
            append_number(&self->inner, 3,
                          sites == ANY_SITE || i == 4 ? skewed(self, 40) : site << 4 * i);
        append_message(&self->outer, 4, &self->inner, false);
    }
}

typedef struct {
    const char *name;
    uint64_t threads, turn; /* A thread writes this many packets, then the next one does. */
    int64_t unit;           /* Of its deltas; 0 for absolute times. */
    uint64_t snapshot_every;
    uint64_t sites;   /* Of annotations, if events have them. */
    bool has_wrapped; /* A ring buffer has overwritten the start of all threads but one. */
} track_shape;

static void add_slice_edge(writer *self, thread *own, const track_shape *shape) {
    const bool has_thread_time = shape->unit > 1, has_text = !shape->unit;
    static const char *const texts[] = {"MessageLoop::FlushTasks", "Layout", "Painter::Draw", "GC"};
    bool begins = own->depth == 0 || (own->depth < 8 && below(self, 2));
    own->depth = begins ? own->depth + 1 : own->depth - 1;
    if (has_thread_time)
        append_number(&self->outer, 12, skewed(self, 8));
    append_number(&self->outer, 9, begins ? 1 : 2);
    if (begins && has_text) {
        append_text(&self->outer, 23, texts[below(self, 4)]);
        if (shape->sites)
            add_annotations(self, shape->sites);
    } else if (begins) {
        uint64_t name = 1 + skewed(self, 6) % NAMES;
        append_number(&self->outer, 3, 1 + name % CATEGORIES);
        append_number(&self->outer, 10, name);
        append_number(&self->inner, 1, name);
        append_number(&self->inner, 4, skewed(self, 12));
        if (name % 4 == 0)
            append_message(&self->outer, 4, &self->inner, true);
        self->inner.size = 0;
    }
    append_message(&self->packet, 11, &self->outer, !has_text);
}

static void add_track_events(writer *self, const track_shape *shape, uint64_t size) {
    thread *threads = calloc((size_t)shape->threads, sizeof *threads);
    int64_t unit = shape->unit ? shape->unit : 1, latest = START;
    REQUIRE(threads);
    append_number(&self->outer, 1, 1);
    append_number(&self->inner, 1, 1); /* The thread's time. */
    append_number(&self->inner, 5, 1);
    append_message(&self->outer, 8, &self->inner, true);
    append_message(&self->packet, 60, &self->outer, true);
    finish(self, 1);
    for (uint64_t count = 0;
         self->written + self->trace.size / (self->is_compressed ? 5 : 1) < size; count++) {
        uint64_t index = count / shape->turn % shape->threads;
        thread *own = &threads[index];
        if ((!own->time || own->time - own->cleared > SECOND / 2) &&
            (!shape->has_wrapped || index == 0))
            start_thread(self, 2 + index, own, unit, shape->turn > 1 ? NAMES : 0);
        int64_t step = (int64_t)skewed(self, unit > 1 ? 9 : 19);
        own->time += step * unit;
        latest = own->time > latest ? own->time : latest;
        append_number(&self->packet, 8, (uint64_t)(shape->unit ? step : own->time));
        if (!shape->unit)
            append_number(&self->packet, 58, 6);
        append_number(&self->packet, 13, 2);
        add_slice_edge(self, own, shape);
        finish(self, 2 + index);
        if (count % shape->snapshot_every == shape->snapshot_every - 1)
            add_snapshot(self, latest);
        if (self->trace.size >= CONTAINER_BYTES)
            flush(self);
    }
    free(threads);
}

static const char *const process_names[PROCESSES] = {
    "com.example.maps", "surfaceflinger", "system_server", "com.example.music",
    "audioserver",      "launcher",       "logd",          "netd"};
static const char *const thread_names[THREADS_EACH] = {
    "main", "RenderThread", "binder:1", "binder:2", "worker", "HeapTaskDaemon"};

static void add_process_tree(writer *self) {
    for (unsigned i = 0; i < PROCESSES * THREADS_EACH; i++) {
        unsigned pid = 1000 + i / THREADS_EACH * 100, own = i % THREADS_EACH;
        append_number(&self->inner, 1, pid + own);
        append_text(&self->inner, own ? 2 : 3,
                    own ? thread_names[own] : process_names[i / THREADS_EACH]);
        if (own)
            append_number(&self->inner, 3, pid);
        append_message(&self->outer, own ? 2 : 1, &self->inner, false);
    }
    append_message(&self->packet, 2, &self->outer, false);
    finish(self, 3);
}

static void add_print(writer *self, int64_t time, uint64_t tid, bool begins) {
    char text[64];
    (void)snprintf(text, sizeof text, begins ? "B|%u|Choreographer#doFrame %u\n" : "E|%u\n",
                   (unsigned)(tid / 100 * 100), (unsigned)skewed(self, 20));
    append_number(&self->inner, 1, (uint64_t)time);
    append_number(&self->inner, 2, tid);
    append_text(&self->leaf, 2, text);
    append_message(&self->inner, 3, &self->leaf, self->is_global);
    append_message(&self->outer, 2, &self->inner, self->is_global);
}

/* Work comes in phases, in each of which two processes are busy. */
static void add_bundle(writer *self, unsigned cpu, int64_t from, int64_t to) {
    static bytes columns[6];
    append_number(&self->outer, 1, cpu);
    for (int64_t time = from, previous = 0, length; time < to; time += length) {
        uint64_t phase = (uint64_t)(time / (SECOND / 3)) * 2654435761U >> 7,
                 own = skewed(self, 3) % THREADS_EACH;
        uint64_t process = below(self, 40)
                               ? (phase >> 3 * below(self, 2)) % (1 + phase / 64 % PROCESSES)
                               : below(self, PROCESSES);
        uint64_t tid = below(self, 8) < phase % 7 + cpu / 2 ? 0 : 1000 + process * 100 + own;
        length = 20000 + (int64_t)skewed(self, tid ? 19 : 22);
        length = length < to - time ? length : to - time;
        uint64_t values[] = {(uint64_t)(time - previous), 1, tid, 120, 0, own};
        for (size_t i = 0; i < 6; i++)
            append_varint(&columns[i], values[i]);
        previous = time;
        for (int64_t edge = 0; tid && edge < 6; edge++)
            add_print(self, time + length * edge / 6, tid, edge < 3);
    }
    for (unsigned i = 0; i < THREADS_EACH; i++)
        append_text(&self->inner, 5, thread_names[i]);
    columns[4].size = 0;
    for (unsigned i = 0; i < 6; i++)
        if (columns[i].size > 0)
            append_message(&self->inner, i + 1, &columns[i], false);
    append_message(&self->outer, 4, &self->inner, false);
    if (self->is_global) {
        append_number(&self->outer, 5, 2);
        append_number(&self->outer, 6, (uint64_t)to);
        append_number(&self->outer, 7, (uint64_t)(to + ASLEEP + (to - START) / 100000));
    }
    append_message(&self->packet, 1, &self->outer, self->is_global);
    finish(self, 2);
}

static void add_ftrace(writer *self, uint64_t size) {
    const int64_t step = size < 100000 ? SECOND / 1000 : SECOND / 40;
    add_process_tree(self);
    for (int64_t time = START; self->written < size; time += step) {
        for (unsigned cpu = 0; cpu < CPUS; cpu++)
            add_bundle(self, cpu, time, time + step);
        append_number(&self->packet, 8, (uint64_t)time);
        append_number(&self->outer, 2, 1000 + 100 * below(self, 3));
        append_number(&self->outer, 3,
                      (40 + (uint64_t)(time / (SECOND / 2) * 37 % 50) + below(self, 8)) << 20);
        append_message(&self->packet, 71, &self->outer, false);
        finish(self, 4);
        if ((time + step) % SECOND == 0)
            add_snapshot(self, time + step);
        flush(self);
    }
}

static void add_power_rails(writer *self, uint64_t size) {
    uint64_t energy[RAILS] = {0};
    for (unsigned rail = 0; rail < RAILS; rail++) {
        char name[32];
        (void)snprintf(name, sizeof name, "S%uM_VDD", rail);
        append_number(&self->inner, 1, rail);
        append_text(&self->inner, 2, name);
        append_message(&self->outer, 1, &self->inner, true);
    }
    for (int64_t time = START; self->written + self->trace.size < size; time += SECOND / 4) {
        for (unsigned rail = 0; rail < RAILS; rail++) {
            append_number(&self->inner, 1, rail);
            append_number(&self->inner, 2, (uint64_t)(time / (SECOND / 1000)));
            append_number(&self->inner, 3, energy[rail] += skewed(self, 4 + rail));
            append_message(&self->outer, 2, &self->inner, true);
        }
        append_number(&self->packet, 8, (uint64_t)time);
        append_message(&self->packet, 40, &self->outer, true);
        finish(self, 2);
        if (self->trace.size >= CONTAINER_BYTES)
            flush(self);
    }
}

static const track_shape *track_shape_named(const char *name) {
    static const track_shape shapes[] = {{"chrome", 40, 450, 1000, 1000000, 0, false},
                                         {"machine", 40, 450, 1000, 1000000, 0, false},
                                         {"ring", 40, 450, 1000, 1000000, .has_wrapped = true},
                                         {"sdk", 8, 2000, 0, 1000000, 0, false},
                                         {"annotations", 8, 2000, 0, 1000000, .sites = NAMES},
                                         {"strangers", 8, 2000, 0, 1000000, .sites = ANY_SITE},
                                         {"compressed", 8, 2000, 0, 1000000, 0, false},
                                         {"sequences", 100000, 1, 1, 1000000, 0, false},
                                         {"snapshots", 8, 100, 1, 5, 0, false}};
    size_t shape = 0;
    while (strcmp(name, shapes[shape].name) != 0) {
        shape++;
        REQUIRE(shape < sizeof shapes / sizeof *shapes);
    }
    return &shapes[shape];
}

int main(int argc, char **argv) {
    static writer self;
    REQUIRE(argc == 3);
    const char *name = argv[1];
    uint64_t size = strtoull(argv[2], NULL, 10);
    self.is_compressed = strcmp(name, "compressed") == 0;
    self.is_global = strcmp(name, "global") == 0;
    add_snapshot(&self, START);
    if (strcmp(name, "machine") == 0)
        change_machine(&self);
    if (strcmp(name, "ftrace") == 0 || self.is_global)
        add_ftrace(&self, size);
    else if (strcmp(name, "rails") == 0)
        add_power_rails(&self, size);
    else
        add_track_events(&self, track_shape_named(name), size);
    flush(&self);
    return fclose(stdout) != 0;
}
