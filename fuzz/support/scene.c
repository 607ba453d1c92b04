/* Acts out a few threads, CPUs and queues, and writes down both what they trace and what they did.
 *
 * Each sequence and CPU buffers its packets, so the stream is not in the order of time. Two events
 * share a time only if they are in the same buffer, where their order is certain. */
#include "fuzz/support/scene.h"

#include <inttypes.h>

#include "fuzz/support/sketches.h"

#define COUNT(array) (sizeof(array) / sizeof((array)[0]))

enum { THREADS = 4, CPUS = 2, SDK_TRACKS = 4, DEEPEST = 6, MOST_STEPS = 300, MOST_ASYNC = 8 };
enum { MICROSECOND = 1000, START = 1000000, NOBODY = -1, PROCESS_UUID = 1000, TRACK_UUID = 2000 };

/* Buffers: a sequence for each thread, one for the graphics services, and ftrace for each CPU. */
enum { SERVICE = THREADS, FIRST_CPU, BUFFERS = FIRST_CPU + CPUS };

/* Fields of TracePacket. */
enum { FTRACE = 1, PROCESS_TREE, TIMESTAMP = 8, SEQUENCE = 10, TRACK_EVENT, INTERNED, FLAGS };
enum { THREAD_DESCRIPTOR = 44, GPU_STAGE = 53, TRACK_DESCRIPTOR = 60, FRAME_TIMELINE = 76 };

/* Fields of TrackEvent, and its types. */
enum { CATEGORY_IID = 3, LEGACY = 6, TYPE = 9, NAME_IID, UUID, CATEGORY = 22, NAME, FLOW = 47 };
enum { BEGINS = 1, ENDS, INSTANT };

/* Fields of FtraceEvent. */
enum { PRINT = 3, SOFTIRQ = 24, IRQ = 36, BINDER_SEND = 50, BINDER_RECEIVE = 51 };
enum { WORK_END = 57, WORK_START, FENCE_EMIT = 415, FENCE_SIGNAL, WAIT_START, WAIT_END };

static const struct {
    int pid, tid;
    const char *process, *thread;
} threads[THREADS] = {{100, 100, "app", "main"},
                      {100, 101, "app", "render"},
                      {200, 200, "server", "main"},
                      {200, 201, "server", "worker"}};

static const char *const names[] = {"draw", "load", "layout", "wait"};
static const char *const categories[] = {"gfx", "io", "gfx,debug"};

/* A process's own track, a child of another's, a child of a thread's, and a global one. */
static const struct {
    int uuid, parent, owner;
    bool is_threads;
} sdk_tracks[SDK_TRACKS] = {{PROCESS_UUID + 100, 0, 0, false},
                            {TRACK_UUID + 1, PROCESS_UUID + 200, 2, false},
                            {TRACK_UUID + 2, 101, 1, true},
                            {TRACK_UUID + 3, 0, NOBODY, false}};

typedef enum {
    BY_SDK,
    BY_LEGACY,
    BY_ATRACE,
    AS_COMPLETE, /* Written when it ends. */
    AS_WORK,
    AS_FENCE_WAIT,
    AS_CALL, /* The thread does nothing else until it has its reply. */
    AS_REPLY,
} manner;

typedef struct {
    slice *truth;
    manner how;
    int peer;
    uint64_t id;
} open_slice;

typedef struct {
    size_t depth;
    open_slice open[MOST_ASYNC];
} stack;

typedef struct {
    view *choices;
    bytes *trace;
    slice_table *truth;
    bytes buffers[BUFFERS], packet, event, leaf;
    int64_t now;
    int last_buffer; /* NOBODY if the next event must be later. */
    uint64_t next_id;
    bool is_jumbled;
    stack of_threads[THREADS], of_tracks[SDK_TRACKS], asyncs, frames;
    slice *interrupts[CPUS][2], *fence;
    uint64_t fences_emitted, fences_signalled;
} stage;

static int pick(stage *self, size_t below) {
    return (int)draw(self->choices, below);
}

static void tick(stage *self, int buffer) {
    int step = pick(self, 8);
    self->now += (int64_t)(step + (buffer != self->last_buffer)) * MICROSECOND;
    self->last_buffer = buffer;
}

static void flush(stage *self, int buffer) {
    bytes *waiting = &self->buffers[buffer];
    if (buffer >= FIRST_CPU && waiting->size > 0) {
        append_number(waiting, 1, (uint64_t)(buffer - FIRST_CPU));
        append_message(&self->packet, FTRACE, waiting, true);
        append_number(&self->packet, SEQUENCE, FIRST_CPU + 1);
        append_message(self->trace, 1, &self->packet, true);
    }
    append(self->trace, waiting->data, waiting->size);
    waiting->size = 0;
}

/* Writes `event` as this field of a packet. */
static void put_packet_at(stage *self, int buffer, unsigned field, int64_t time) {
    append_number(&self->packet, TIMESTAMP, (uint64_t)time);
    append_number(&self->packet, SEQUENCE, (uint64_t)buffer + 1);
    append_message(&self->packet, field, &self->event, false);
    append_message(&self->buffers[buffer], 1, &self->packet, false);
}

static void put_packet(stage *self, int buffer, unsigned field) {
    tick(self, buffer);
    put_packet_at(self, buffer, field, self->now);
}

/* Writes `leaf` as this field of an ftrace event. */
static void put_ftrace_on(stage *self, int cpu, int thread, unsigned field) {
    tick(self, FIRST_CPU + cpu);
    append_number(&self->event, 1, (uint64_t)self->now);
    append_number(&self->event, 2, thread == NOBODY ? 0 : (uint64_t)threads[thread].tid);
    append_message(&self->event, field, &self->leaf, false);
    append_message(&self->buffers[FIRST_CPU + cpu], 2, &self->event, false);
}

static void put_ftrace(stage *self, int thread, unsigned field) {
    put_ftrace_on(self, pick(self, CPUS), thread, field);
}

static void put_atrace(stage *self, int thread, char phase, const char *name, uint64_t cookie) {
    char line[2 * LONGEST_LABEL];
    int size = snprintf(line, sizeof line, "%c|%d%s%s", phase, threads[thread].pid,
                        *name ? "|" : "", name);
    (void)snprintf(line + size, sizeof line - (size_t)size, cookie ? "|%" PRIu64 "\n" : "\n",
                   cookie);
    append_text(&self->leaf, 2, line);
    put_ftrace(self, thread, PRINT);
}

static void set_label(char *label, const char *text) {
    (void)snprintf(label, LONGEST_LABEL, "%s", text);
}

/* A slice that begins now, in this thread's process. */
static slice *record(stage *self, const char *name, const char *category, const char *source,
                     int thread) {
    slice *made = &self->truth->at[self->truth->count++];
    *made = (slice){.ts = self->now, .dur = UNENDED, .pid = NO_ID, .tid = NO_ID, .source = source};
    set_label(made->name, name);
    set_label(made->category, category);
    if (thread != NOBODY) {
        made->pid = threads[thread].pid;
        set_label(made->process, threads[thread].process);
    }
    return made;
}

static slice *give_to(slice *made, int thread) {
    made->tid = threads[thread].tid;
    set_label(made->thread, threads[thread].thread);
    return made;
}

static slice *record_on_thread(stage *self, const char *name, const char *category,
                               const char *source, int thread) {
    slice *made = give_to(record(self, name, category, source, thread), thread);
    made->depth = (int64_t)self->of_threads[thread].depth;
    return made;
}

static void end(stage *self, slice *made) {
    made->dur = self->now - made->ts;
}

static void push(stack *onto, open_slice opened) {
    onto->open[onto->depth++] = opened;
}

static open_slice take_any(stage *self, stack *from) {
    open_slice *chosen = &from->open[pick(self, from->depth)], taken = *chosen;
    *chosen = from->open[--from->depth];
    return taken;
}

typedef struct {
    const char *name, *category;
} labels;

/* Puts them into `event`, interned or not. */
static labels add_labels(stage *self) {
    int name = pick(self, COUNT(names)), category = pick(self, COUNT(categories));
    if (pick(self, 2)) {
        append_number(&self->event, CATEGORY_IID, (uint64_t)category + 1);
        append_number(&self->event, NAME_IID, (uint64_t)name + 1);
    } else {
        append_text(&self->event, CATEGORY, categories[category]);
        append_text(&self->event, NAME, names[name]);
    }
    return (labels){names[name], categories[category]};
}

static void add_labels_of(stage *self, const slice *made) {
    append_text(&self->event, CATEGORY, made->category);
    append_text(&self->event, NAME, made->name);
}

static void put_sdk(stage *self, int sequence, int uuid, unsigned type) {
    append_number(&self->event, TYPE, type);
    append_number(&self->event, UUID, (uint64_t)uuid);
    if (type != ENDS && pick(self, 8) == 1)
        append_number(&self->event, FLOW, 1 + (uint64_t)pick(self, 2));
    put_packet(self, sequence, TRACK_EVENT);
}

/* `field` is one of LegacyEvent's, or 0. */
static void add_legacy(stage *self, char phase, unsigned field, uint64_t value) {
    append_number(&self->leaf, 2, (uint64_t)phase);
    if (field)
        append_number(&self->leaf, field, value);
    append_message(&self->event, LEGACY, &self->leaf, false);
}

static void put_legacy(stage *self, int thread, char phase, unsigned field, uint64_t value) {
    add_legacy(self, phase, field, value);
    put_packet(self, thread, TRACK_EVENT);
}

static void put_fence(stage *self, int thread, unsigned field, uint64_t number) {
    append_number(&self->leaf, 1, 7);
    append_text(&self->leaf, 2, "gpu");
    append_number(&self->leaf, 3, number);
    append_text(&self->leaf, 4, "ring");
    put_ftrace(self, thread, field);
}

static uint64_t put_binder_send(stage *self, int thread, int peer, bool is_reply, bool is_one_way) {
    append_number(&self->leaf, 1, ++self->next_id);
    append_number(&self->leaf, 3, (uint64_t)threads[peer].pid);
    append_number(&self->leaf, 4, is_reply ? (uint64_t)threads[peer].tid : 0);
    append_number(&self->leaf, 5, is_reply);
    append_number(&self->leaf, 7, is_one_way);
    put_ftrace(self, thread, BINDER_SEND);
    return self->next_id;
}

static void put_binder_receive(stage *self, int thread, uint64_t id) {
    append_number(&self->leaf, 1, id);
    put_ftrace(self, thread, BINDER_RECEIVE);
}

static void begin_on_thread(stage *self, int thread) {
    manner how = (manner)pick(self, AS_CALL);
    labels chosen = {names[pick(self, COUNT(names))], ""};
    const char *source = "track_event";
    if (how == BY_SDK || how == BY_LEGACY) {
        chosen = add_labels(self);
        how == BY_SDK ? put_sdk(self, thread, threads[thread].tid, BEGINS)
                      : put_legacy(self, thread, 'B', 0, 0);
    } else if (how == BY_ATRACE) {
        put_atrace(self, thread, 'B', chosen.name, 0);
        source = "ftrace/print";
    } else if (how == AS_COMPLETE) {
        tick(self, BUFFERS);
        self->last_buffer = NOBODY;
        chosen.category = categories[0];
    } else if (how == AS_WORK) {
        append_number(&self->leaf, 2, 0xbeef);
        put_ftrace(self, thread, WORK_START);
        chosen = (labels){"0xbeef", "workqueue"};
        source = "ftrace/workqueue_execute_start";
    } else {
        put_fence(self, thread, WAIT_START, 1);
        chosen.name = "dma_fence_wait";
        source = "ftrace/dma_fence_wait_start";
    }
    push(&self->of_threads[thread],
         (open_slice){record_on_thread(self, chosen.name, chosen.category, source, thread), how, 0,
                      0});
}

static void end_complete(stage *self, int thread, slice *made) {
    tick(self, BUFFERS);
    self->last_buffer = NOBODY;
    add_labels_of(self, made);
    add_legacy(self, 'X', 3, (uint64_t)(self->now - made->ts) / MICROSECOND);
    put_packet_at(self, thread, TRACK_EVENT, made->ts);
}

static open_slice *top_of(stage *self, int thread) {
    stack *own = &self->of_threads[thread];
    return own->depth ? &own->open[own->depth - 1] : NULL;
}

/* A call has an id once its reply is on its way. */
static bool is_calling(stage *self, int thread) {
    return top_of(self, thread) && top_of(self, thread)->how == AS_CALL;
}

static void end_on_thread(stage *self, int thread) {
    open_slice *top = top_of(self, thread);
    if (!top || (top->how == AS_CALL && !top->id))
        return;
    switch (top->how) {
    case BY_SDK: put_sdk(self, thread, threads[thread].tid, ENDS); break;
    case BY_LEGACY: put_legacy(self, thread, 'E', 0, 0); break;
    case BY_ATRACE: put_atrace(self, thread, 'E', "", 0); break;
    case AS_COMPLETE: end_complete(self, thread, top->truth); break;
    case AS_WORK: put_ftrace(self, thread, WORK_END); break;
    case AS_FENCE_WAIT: put_fence(self, thread, WAIT_END, 1); break;
    case AS_CALL: put_binder_receive(self, thread, top->id); break;
    case AS_REPLY:
        top_of(self, top->peer)->id = put_binder_send(self, thread, top->peer, true, false);
    }
    end(self, top->truth);
    self->of_threads[thread].depth--;
}

static void add_instant(stage *self, int thread) {
    enum { GLOBAL = 1, OF_PROCESS, OF_THREAD, BY_TYPE, BY_PRINT, SCOPE_FIELD = 14 };
    int kind = GLOBAL + pick(self, BY_PRINT);
    labels chosen = kind == BY_PRINT ? (labels){names[0], ""} : add_labels(self);
    const char *source = kind == BY_PRINT ? "ftrace/print" : "track_event";
    if (kind == BY_PRINT)
        put_atrace(self, thread, 'I', chosen.name, 0);
    else if (kind == BY_TYPE)
        put_sdk(self, thread, threads[thread].tid, INSTANT);
    else
        put_legacy(self, thread, 'i', SCOPE_FIELD, (uint64_t)kind);
    end(self,
        kind >= OF_THREAD
            ? record_on_thread(self, chosen.name, chosen.category, source, thread)
            : record(self, chosen.name, chosen.category, source, kind == GLOBAL ? NOBODY : thread));
    self->last_buffer = NOBODY;
}

static void call_binder(stage *self, int thread) {
    int peer = pick(self, THREADS);
    bool is_one_way = pick(self, 2);
    if (peer == thread || is_calling(self, peer) || self->of_threads[peer].depth >= DEEPEST)
        return;
    uint64_t id = put_binder_send(self, thread, peer, false, is_one_way);
    slice *sent =
        record_on_thread(self, is_one_way ? "binder transaction async" : "binder transaction",
                         "binder", "ftrace/binder_transaction", thread);
    put_binder_receive(self, peer, id);
    slice *received = record_on_thread(self, is_one_way ? "binder async rcv" : "binder reply",
                                       "binder", "ftrace/binder_transaction_received", peer);
    if (is_one_way) {
        sent->dur = received->dur = 0;
        self->last_buffer = NOBODY;
    } else {
        push(&self->of_threads[thread], (open_slice){sent, AS_CALL, peer, 0});
        push(&self->of_threads[peer], (open_slice){received, AS_REPLY, thread, 0});
    }
}

static void act_on_sdk_track(stage *self, int sequence) {
    int index = pick(self, SDK_TRACKS), owner = sdk_tracks[index].owner;
    stack *own = &self->of_tracks[index];
    unsigned type = BEGINS + (unsigned)pick(self, INSTANT);
    if (own->depth == DEEPEST || (own->depth > 0 && type == ENDS)) {
        put_sdk(self, sequence, sdk_tracks[index].uuid, ENDS);
        end(self, own->open[--own->depth].truth);
        return;
    }
    labels chosen = add_labels(self);
    put_sdk(self, sequence, sdk_tracks[index].uuid, type == INSTANT ? INSTANT : BEGINS);
    slice *made = record(self, chosen.name, chosen.category, "track_event", owner);
    made->depth = (int64_t)own->depth;
    if (sdk_tracks[index].is_threads)
        give_to(made, owner);
    if (type == INSTANT) {
        end(self, made);
        self->last_buffer = NOBODY;
    } else {
        push(own, (open_slice){.truth = made});
    }
}

static void act_asynchronously(stage *self, int thread) {
    enum { LOCAL_ID = 10 };
    if (self->asyncs.depth == MOST_ASYNC || (self->asyncs.depth > 0 && pick(self, 2))) {
        open_slice taken = take_any(self, &self->asyncs);
        int sibling = taken.peer ^ pick(self, 2);
        if (taken.how == BY_ATRACE) {
            put_atrace(self, sibling, 'F', taken.truth->name, taken.id);
        } else {
            add_labels_of(self, taken.truth);
            put_legacy(self, sibling, 'e', LOCAL_ID, taken.id);
        }
        end(self, taken.truth);
        return;
    }
    open_slice opened = {NULL, pick(self, 2) ? BY_ATRACE : BY_LEGACY, thread, ++self->next_id};
    if (opened.how == BY_ATRACE) {
        const char *name = names[pick(self, COUNT(names))];
        put_atrace(self, thread, 'S', name, opened.id);
        opened.truth = record(self, name, "", "ftrace/print", thread);
    } else {
        labels chosen = add_labels(self);
        put_legacy(self, thread, 'b', LOCAL_ID, opened.id);
        opened.truth = record(self, chosen.name, chosen.category, "track_event", thread);
    }
    push(&self->asyncs, opened);
}

static void interrupt(stage *self) {
    int cpu = pick(self, CPUS), is_soft = pick(self, 2);
    slice **current = &self->interrupts[cpu][is_soft];
    append_number(&self->leaf, 1, 1);
    if (!*current && !is_soft)
        append_text(&self->leaf, 2, "disk");
    /* The exit's field follows the entry's. */
    put_ftrace_on(self, cpu, NOBODY, (is_soft ? SOFTIRQ : IRQ) + (*current ? 1U : 0U));
    if (*current)
        end(self, *current);
    *current = *current  ? NULL
               : is_soft ? record(self, "TIMER", "irq", "ftrace/softirq_entry", NOBODY)
                         : record(self, "IRQ (disk)", "irq", "ftrace/irq_handler_entry", NOBODY);
}

/* Fences queue, and only the first in the queue is a slice. */
static void act_on_fences(stage *self) {
    bool signals = self->fence && pick(self, 2);
    put_fence(self, NOBODY, signals ? FENCE_SIGNAL : FENCE_EMIT,
              signals ? ++self->fences_signalled : ++self->fences_emitted);
    if (signals) {
        end(self, self->fence);
        self->fence = NULL;
    }
    if (!self->fence && self->fences_emitted > self->fences_signalled)
        self->fence =
            record(self, "fence", "",
                   signals ? "ftrace/dma_fence_signaled" : "ftrace/dma_fence_emit", NOBODY);
}

static void act_on_frames(stage *self, int thread) {
    enum { FIRST_OF_DISPLAY = 1, FIRST_OF_SURFACE = 3, FRAME_END = 5 };
    bool ends = self->frames.depth == MOST_ASYNC || (self->frames.depth > 0 && pick(self, 2));
    open_slice frame = ends ? take_any(self, &self->frames) : (open_slice){.id = ++self->next_id};
    unsigned field = ends ? FRAME_END : FIRST_OF_DISPLAY + (unsigned)pick(self, FRAME_END - 1);
    /* Its cookie, its token, and for a surface its display's token. */
    unsigned ids = ends ? 1 : field < FIRST_OF_SURFACE ? 2 : 3;
    for (unsigned number = 1; number <= ids; number++)
        append_number(&self->leaf, number, frame.id);
    if (!ends)
        append_number(&self->leaf, ids + 1, (uint64_t)threads[thread].pid);
    append_message(&self->event, field, &self->leaf, false);
    put_packet(self, SERVICE, FRAME_TIMELINE);
    if (ends) {
        end(self, frame.truth);
        return;
    }
    char token[LONGEST_LABEL];
    (void)snprintf(token, sizeof token, "%" PRIu64, frame.id);
    frame.truth = record(self, token, "", "frame_timeline_event", thread);
    push(&self->frames, frame);
}

static void add_gpu_stage(stage *self) {
    enum { EVENT_ID = 1, DURATION, QUEUE_IID = 13, STAGE_IID };
    int name = pick(self, COUNT(names)), duration = (1 + pick(self, 40)) * MICROSECOND;
    append_number(&self->event, EVENT_ID, ++self->next_id);
    append_number(&self->event, DURATION, (uint64_t)duration);
    append_number(&self->event, QUEUE_IID, 1);
    append_number(&self->event, STAGE_IID, (uint64_t)name + 1);
    put_packet(self, SERVICE, GPU_STAGE);
    record(self, names[name], "", "gpu_render_stage_event", NOBODY)->dur = duration;
}

static void put_step(stage *self, int thread, int cpu, const char *step, sketch_values values) {
    bool is_ftrace = *step == 'K';
    int buffer = is_ftrace ? FIRST_CPU + cpu : thread;
    self->last_buffer = self->is_jumbled ? self->last_buffer : NOBODY;
    tick(self, buffer);
    values.time = self->now;
    append_notation(&self->event, is_ftrace ? "1:$T 2:$H" : "8:$T", values);
    if (!is_ftrace)
        append_number(&self->event, SEQUENCE, (uint64_t)buffer + 1);
    append_notation(&self->event, step + is_ftrace, values);
    append_message(&self->buffers[buffer], is_ftrace ? 2 : 1, &self->event, false);
}

static void record_sketched(stage *self, int thread, const sketched_slice *each,
                            const int64_t *times, sketch_values values) {
    char name[2 * LONGEST_LABEL];
    fill_in(each->name, values, name, sizeof name);
    slice *made = record(self, name, each->category, each->source,
                         each->owner == ON_NOBODY ? NOBODY : thread);
    made->ts = times[each->begin];
    made->dur = each->end < MOST_SKETCH_STEPS ? times[each->end] - made->ts : each->end;
    made->depth = each->depth;
    if (each->owner >= BESIDE_THREAD)
        give_to(made, thread);
    if (each->owner == ON_THREAD)
        made->depth += (int64_t)self->of_threads[thread].depth;
}

/* In a jumble, steps are left out, and ids come again. */
static void play_sketch(stage *self, int thread) {
    const sketch *script = &sketches[pick(self, sketch_count)];
    sketch_values values = {0, threads[thread].pid, threads[thread].tid,
                            self->is_jumbled ? 1 + pick(self, 3) : (int64_t)++self->next_id};
    int64_t times[MOST_SKETCH_STEPS] = {0};
    int cpu = pick(self, CPUS);
    for (size_t step = 0; script->steps[step]; step++) {
        if (!self->is_jumbled || pick(self, 3))
            put_step(self, thread, cpu, script->steps[step], values);
        times[step] = self->now;
    }
    self->last_buffer = NOBODY;
    for (const sketched_slice *each = script->slices; each->name; each++)
        record_sketched(self, thread, each, times, values);
}

static void intern(stage *self, unsigned field, const char *const *texts, size_t count) {
    for (size_t i = 0; i < count; i++) {
        append_number(&self->leaf, 1, i + 1);
        append_text(&self->leaf, 2, texts[i]);
        append_message(&self->event, field, &self->leaf, false);
    }
}

static void put_state(stage *self, int sequence, unsigned field) {
    append_number(&self->packet, SEQUENCE, (uint64_t)sequence + 1);
    append_message(&self->packet, field, &self->event, false);
    append_message(self->trace, 1, &self->packet, false);
}

static void begin_sequence(stage *self, int sequence) {
    enum { CATEGORIES = 1, NAMES, GPU_SPECIFICATIONS = 24 };
    intern(self, CATEGORIES, categories, COUNT(categories));
    intern(self, sequence == SERVICE ? GPU_SPECIFICATIONS : NAMES, names, COUNT(names));
    append_number(&self->packet, FLAGS, 1);
    put_state(self, sequence, INTERNED);
}

static void add_thread_fields(bytes *to, int thread) {
    append_number(to, 1, (uint64_t)threads[thread].pid);
    append_number(to, 2, (uint64_t)threads[thread].tid);
    append_text(to, 5, threads[thread].thread);
}

static void describe_tracks(stage *self) {
    enum { OWN_UUID = 1, TRACK_NAME, PROCESS, THREAD, PARENT_UUID, PROCESS_NAME };
    for (int thread = 0; thread < THREADS; thread++) {
        begin_sequence(self, thread);
        append_number(&self->event, OWN_UUID, PROCESS_UUID + (uint64_t)threads[thread].pid);
        append_number(&self->leaf, 1, (uint64_t)threads[thread].pid);
        append_text(&self->leaf, PROCESS_NAME, threads[thread].process);
        append_message(&self->event, PROCESS, &self->leaf, false);
        put_state(self, thread, TRACK_DESCRIPTOR);
        append_number(&self->event, OWN_UUID, (uint64_t)threads[thread].tid);
        add_thread_fields(&self->leaf, thread);
        append_message(&self->event, THREAD, &self->leaf, false);
        put_state(self, thread, TRACK_DESCRIPTOR);
        add_thread_fields(&self->event, thread);
        put_state(self, thread, THREAD_DESCRIPTOR);
    }
    begin_sequence(self, SERVICE);
    for (int track = 1; track < SDK_TRACKS; track++) {
        append_number(&self->event, OWN_UUID, (uint64_t)sdk_tracks[track].uuid);
        append_text(&self->event, TRACK_NAME, names[track]);
        if (sdk_tracks[track].parent)
            append_number(&self->event, PARENT_UUID, (uint64_t)sdk_tracks[track].parent);
        put_state(self, SERVICE, TRACK_DESCRIPTOR);
    }
}

static void act(stage *self) {
    int thread = pick(self, THREADS), action = pick(self, 20);
    bool is_free = !is_calling(self, thread) && self->of_threads[thread].depth < DEEPEST;
    switch (is_free ? action : 0) {
    case 4:
    case 5:
    case 6: begin_on_thread(self, thread); break;
    case 7: add_instant(self, thread); break;
    case 8: call_binder(self, thread); break;
    case 9: act_on_sdk_track(self, thread); break;
    case 10: act_asynchronously(self, thread); break;
    case 11: interrupt(self); break;
    case 12: act_on_fences(self); break;
    case 13: act_on_frames(self, thread); break;
    case 14: add_gpu_stage(self); break;
    case 15: flush(self, pick(self, BUFFERS)); break;
    case 16:
    case 17:
    case 18:
    case 19: play_sketch(self, thread); break;
    default: end_on_thread(self, thread);
    }
}

static bool has_unwritten_slice(const stage *self) {
    for (int thread = 0; thread < THREADS; thread++)
        for (size_t at = 0; at < self->of_threads[thread].depth; at++)
            if (self->of_threads[thread].open[at].how == AS_COMPLETE)
                return true;
    return false;
}

static void play(view *choices, bytes *trace, slice_table *truth, bool is_jumbled) {
    stage self = {.is_jumbled = is_jumbled,
                  .choices = choices,
                  .trace = trace,
                  .truth = truth,
                  .now = START,
                  .last_buffer = NOBODY};
    truth->count = 0;
    append_notation(trace, sketch_prelude, (sketch_values){0});
    if (is_jumbled)
        append_notation(trace, "1{33{2{1{100{1:'raw_syscalls/sys_enter'}}}} 10:9}",
                        (sketch_values){0});
    describe_tracks(&self);
    for (int step = 0; step < MOST_STEPS && choices->size > 0; step++)
        act(&self);
    for (int turn = 0; has_unwritten_slice(&self); turn++)
        end_on_thread(&self, turn % THREADS);
    for (int buffer = 0; buffer < BUFFERS; buffer++) {
        flush(&self, buffer);
        release(&self.buffers[buffer]);
    }
    release(&self.packet), release(&self.event), release(&self.leaf);
}

void generate_scene(view *choices, bytes *trace, slice_table *truth) {
    play(choices, trace, truth, false);
}

void generate_jumble(view *choices, bytes *trace) {
    static slice_table unknown;
    play(choices, trace, &unknown, true);
}
