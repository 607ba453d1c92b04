/* A small machine is played step by step. Its records go to several buffers, which are emptied in
 * any order, as the recorder does. */
#include "fuzz/support/recording.h"

enum { IP = 1, TID = 2, TIME = 4, ADDRESS = 8, READ = 16, CHAIN = 32, ID = 64, CPU = 128 };
enum { PERIOD = 256, STREAM_ID = 512, IDENTIFIER = 1 << 16 };
enum { MMAP = 1, LOST, COMM, EXIT, FORK = 7, SAMPLE = 9, MMAP2, AUX, ITRACE_START, SWITCH = 14 };
enum {
    ATTR = 64,
    BUILD_ID = 67,
    FINISHED_ROUND,
    AUX_INFO = 70,
    AUXTRACE,
    FEATURE = 80,
    COMPRESSED,
    COMPRESSED2 = 83
};
enum { BUILD_IDS = 2, CLOCK_DATA = 29, OLD_SYMBOLS = 128, SYMBOLS = 132, FEATURES };
enum { IN_KERNEL = 1, IN_USER, PROCESSES = 4, BUFFERS = 3, PAGE = 64, PAGES = 12, ATTR_SIZE = 96 };
enum { FIRST_ID = 100, FIXED_PERIOD = 7, FRAME_SIZE = 16, FIRST_TRACE_ID = 16 };

#define KERNEL_START UINT64_C(0xffffffff81000000)

static const char *const paths[] = {"/with/build-id", "/with/symbols", "//anon"};
enum { WITH_BUILD_ID, WITH_SYMBOLS, PATHS = 3 };
static const uint8_t build_id[24] = {1, 2, 3, 4, 5, 6, 7, 8};
static const normclock_function functions[] = {{PAGE, PAGE, {"first", 5}},
                                               {3 * PAGE, 2 * PAGE, {"second", 6}}};

/* What is at one page of a process. */
typedef struct {
    const char *path;
    uint64_t offset;
} page;

typedef struct {
    view *choices;
    recording *made;
    bool is_big_endian, is_pipe, is_simpleperf, has_etm;
    uint64_t event_count, fields[MOST_EVENTS], time;
    bytes body, buffers[BUFFERS], overdue, copies, records, features[FEATURES];

    page memory[PROCESSES][PAGES];
    uint64_t totals[MOST_EVENTS][BUFFERS + 1], readings[MOST_EVENTS], etm_offsets[ETM_CPUS];
} machine;

static uint64_t pick(machine *self, uint64_t below) {
    return draw(self->choices, below);
}

static void put(const machine *self, bytes *to, size_t width, uint64_t value) {
    for (size_t i = 0; i < width; i++) {
        const uint8_t byte = (uint8_t)(value >> 8 * (self->is_big_endian ? width - 1 - i : i));
        append(to, &byte, 1);
    }
}

static void word(machine *self, uint64_t value) {
    put(self, &self->body, 8, value);
}

static void halves(machine *self, uint64_t first, uint64_t second) {
    put(self, &self->body, 4, first);
    put(self, &self->body, 4, second);
}

static void text(machine *self, const char *string) {
    append(&self->body, string, strlen(string));
    put(self, &self->body, 8 - strlen(string) % 8, 0);
}

static void move(bytes *to, bytes *from) {
    append(to, view_of(from).data, from->size);
    from->size = 0;
}

static void end_record(machine *self, bytes *to, uint32_t type, uint64_t misc) {
    put(self, to, 4, type);
    put(self, to, 2, misc);
    put(self, to, 2, 8 + self->body.size);
    move(to, &self->body);
}

static void put_ids_and_cpu(machine *self, uint64_t event, uint64_t cpu) {
    if (self->fields[event] & ID)
        word(self, FIRST_ID + event);
    if (self->fields[event] & STREAM_ID)
        word(self, 1);
    if (self->fields[event] & CPU)
        halves(self, cpu, 0);
}

static void end_with_trailer(machine *self, bytes *to, uint32_t type, uint64_t misc, uint64_t pid,
                             uint64_t cpu) {
    const uint64_t event = pick(self, self->event_count);
    halves(self, pid, pid);
    word(self, self->time);
    put_ids_and_cpu(self, event, cpu);
    if (self->fields[event] & IDENTIFIER)
        word(self, FIRST_ID + event);
    end_record(self, to, type, misc);
}

static void map(machine *self, uint64_t pid, uint64_t cpu) {
    const uint64_t first = pick(self, PAGES), count = 1 + pick(self, PAGES - first);
    const uint64_t offset = PAGE * pick(self, 4), file = pick(self, PATHS);
    const bool is_long = pick(self, 2);
    for (uint64_t i = 0; i < count; i++)
        self->memory[pid - 1][first + i] = (page){paths[file], offset + PAGE * i};
    halves(self, pid, pid);
    word(self, PAGE * first), word(self, PAGE * count), word(self, offset);
    if (is_long) {
        append(&self->body, "\10\0\0\0", 4);
        append(&self->body, build_id, 20);
        halves(self, 5, 0);
    }
    text(self, paths[file]);
    end_with_trailer(self, &self->buffers[cpu], is_long ? MMAP2 : MMAP,
                     IN_USER | (is_long && file == WITH_BUILD_ID ? 1 << 14 : 0), pid, cpu);
}

static true_frame frame_at(const machine *self, uint64_t pid, uint64_t address) {
    if (address >= KERNEL_START)
        return (true_frame){"[kernel.kallsyms]", "", address - KERNEL_START};
    const page *at = address < PAGE * PAGES ? &self->memory[pid - 1][address / PAGE] : NULL;
    if (!at || !at->path)
        return (true_frame){"", "", address};
    true_frame frame = {at->path, "", at->offset + address % PAGE};
    const bool has_names = at->path == paths[WITH_BUILD_ID] ||
                           (at->path == paths[WITH_SYMBOLS] && self->is_simpleperf);
    for (size_t i = 0; i < 2 && has_names; i++)
        if (frame.offset >= functions[i].start &&
            frame.offset < functions[i].start + functions[i].size)
            frame.function = functions[i].name.data;
    return frame;
}

/* The first `in_kernel` frames are the kernel's. */
static void put_chain(machine *self, true_sample *truth, uint64_t in_kernel, uint64_t ip) {
    truth->depth = (size_t)pick(self, DEEPEST_STACK + 1);
    word(self, truth->depth + (truth->depth > 0) + (in_kernel > 0 && in_kernel < truth->depth));
    for (size_t i = 0; i < truth->depth; i++) {
        if (i == 0 || i == in_kernel)
            word(self, i < in_kernel ? (uint64_t)-128 : (uint64_t)-512);
        const uint64_t address =
            i == 0 ? ip : (i < in_kernel ? KERNEL_START : 0) + 1 + pick(self, PAGE * (PAGES + 1));
        word(self, address);
        truth->frames[i] = frame_at(self, truth->pid, address - (i > 0 && !self->is_simpleperf));
    }
    truth->depth += truth->depth == 0;
}

static void sample(machine *self, uint64_t pid, uint64_t cpu) {
    const uint64_t event = pick(self, self->event_count), fields = self->fields[event];
    const uint64_t in_kernel = pick(self, 3);
    const uint64_t ip = (in_kernel ? KERNEL_START : 0) + pick(self, PAGE * (PAGES + 1));
    const uint64_t growth = fields & (PERIOD | READ) ? 1 + pick(self, 200) : FIXED_PERIOD;
    true_sample *truth = &self->made->samples[self->made->sample_count++];
    *truth = (true_sample){self->time,
                           event,
                           pid,
                           pid + 10 * pick(self, 2),
                           fields & CPU ? cpu : NO_CPU,
                           .depth = 1,
                           .frames = {frame_at(self, pid, ip)}};
    truth->count = self->totals[event][fields & CPU ? cpu : BUFFERS] += growth;
    if (fields & IDENTIFIER)
        word(self, FIRST_ID + event);
    word(self, ip);
    halves(self, pid, truth->tid);
    word(self, self->time);
    if (fields & ADDRESS)
        word(self, 0);
    put_ids_and_cpu(self, event, cpu);
    if (fields & PERIOD)
        word(self, growth);
    if (fields & READ)
        word(self, self->readings[event] += growth);
    if (fields & CHAIN)
        put_chain(self, truth, in_kernel, ip);
    end_record(self, &self->buffers[cpu], SAMPLE, in_kernel ? IN_KERNEL : IN_USER);
}

/* Each pair of a frame either changes the source, at once or after its second byte, or is data. */
static void put_frame(machine *self, unsigned *source, uint64_t *sizes, bytes *to) {
    uint8_t frame[FRAME_SIZE] = {0};
    for (unsigned at = 0; at < FRAME_SIZE; at += 2) {
        const unsigned choice = (unsigned)pick(self, 12), seconds = at + 2 < FRAME_SIZE;
        const unsigned next = choice % (ETM_CPUS + 1), is_late = choice / (ETM_CPUS + 1);
        if (is_late > 1) {
            sizes[*source] += 1 + seconds;
            continue;
        }
        frame[at] = (uint8_t)((next == ETM_CPUS ? 0 : FIRST_TRACE_ID + next) << 1 | 1);
        frame[FRAME_SIZE - 1] |= (uint8_t)(is_late << at / 2);
        sizes[is_late ? *source : next] += seconds;
        *source = next;
    }
    append(to, frame, sizeof frame);
}

static void trace_instructions(machine *self) {
    const uint64_t cpu = pick(self, ETM_CPUS), size = FRAME_SIZE * (1 + pick(self, 3));
    const bool is_raw = pick(self, 4) == 0;
    uint64_t sizes[ETM_CPUS + 1] = {0};
    unsigned source = ETM_CPUS; /* Nobody. */
    if (pick(self, 2)) {
        halves(self, 1, 1);
        end_with_trailer(self, &self->buffers[0], ITRACE_START, 0, 1, cpu);
    }
    word(self, self->etm_offsets[cpu]), word(self, size), word(self, is_raw ? 0x100 : 0);
    end_with_trailer(self, &self->buffers[0], AUX, 0, 1, cpu);
    word(self, size), word(self, self->etm_offsets[cpu]), word(self, 0), word(self, 0);
    halves(self, cpu, 0);
    end_record(self, &self->copies, AUXTRACE, 0);
    for (uint64_t done = 0; done < size; done += FRAME_SIZE)
        put_frame(self, &source, sizes, &self->copies);
    self->etm_offsets[cpu] += size;
    for (uint64_t owner = 0; owner < ETM_CPUS; owner++) {
        const true_chunk chunk = {self->time, owner,
                                  !is_raw        ? sizes[owner]
                                  : owner == cpu ? size
                                                 : 0};
        if (chunk.size > 0)
            self->made->chunks[self->made->chunk_count++] = chunk;
    }
}

static void put_task(machine *self, uint32_t type, uint64_t pid, uint64_t parent, uint64_t cpu) {
    halves(self, pid, parent), halves(self, pid, parent), word(self, self->time);
    end_with_trailer(self, &self->buffers[cpu], type, 0, parent, cpu);
}

/* The first buffer's records come in the next round, as if it had been visited before they were. */
static void end_round(machine *self) {
    move(&self->records, &self->overdue);
    for (size_t i = 1; i < BUFFERS; i++)
        move(&self->records, &self->buffers[i]);
    move(&self->overdue, &self->buffers[0]);
    end_record(self, &self->records, FINISHED_ROUND, 0);
}

static void step(machine *self) {
    const uint64_t pid = 1 + pick(self, PROCESSES), cpu = pick(self, BUFFERS);
    const uint64_t other = 1 + (pid + pick(self, PROCESSES - 1)) % PROCESSES;
    self->time += 1 + pick(self, 200) * 20000;
    switch (pick(self, 12)) {
    case 1:
    case 2: map(self, pid, cpu); break;
    case 3:
        memcpy(self->memory[pid - 1], self->memory[other - 1], sizeof *self->memory);
        put_task(self, FORK, pid, other, cpu);
        break;
    case 4: put_task(self, EXIT, pid, other, cpu); break;
    case 5:
        halves(self, pid, pid), text(self, paths[cpu]);
        end_with_trailer(self, &self->buffers[cpu], COMM, pick(self, 2) << 13, pid, cpu);
        break;
    case 6:
        end_with_trailer(self, &self->buffers[cpu], SWITCH, pick(self, 4) << 13, pid, cpu);
        break;
    case 7:
        word(self, FIRST_ID), word(self, other);
        end_with_trailer(self, &self->buffers[cpu], LOST, 0, pid, cpu);
        break;
    case 8: (self->has_etm ? trace_instructions(self) : (void)0); break;
    default: sample(self, pid, cpu);
    }
    const uint64_t emptied = pick(self, 4 * BUFFERS);
    if (emptied == 0)
        move(&self->records, &self->overdue);
    if (emptied <= BUFFERS)
        move(&self->records, emptied < BUFFERS ? &self->buffers[emptied] : &self->copies);
    else if (emptied == BUFFERS + 1)
        end_round(self);
}

/* Events may differ in their trailers only if their records end in an identifier. */
static void choose_events(machine *self) {
    const uint64_t naming = (uint64_t[]){0, ID, IDENTIFIER, ID | IDENTIFIER}[pick(self, 4)];
    const uint64_t shared = pick(self, 1 << 10);
    self->event_count = naming ? 1 + pick(self, MOST_EVENTS) : 1;
    for (uint64_t event = 0; event < self->event_count; event++) {
        const uint64_t own = pick(self, 1 << 10), layout = naming & IDENTIFIER ? own : shared;
        self->fields[event] = IP | TID | TIME | naming | (self->has_etm ? CPU : 0) |
                              (layout & (ADDRESS | CPU | STREAM_ID)) | (own & (READ | PERIOD)) |
                              (~own & CHAIN);
    }
}

static void put_attr(machine *self, uint64_t event) {
    halves(self, 1, ATTR_SIZE);
    word(self, event), word(self, FIXED_PERIOD), word(self, self->fields[event]), word(self, 0);
    word(self, self->is_big_endian ? UINT64_C(1) << 45 | UINT64_C(1) << 38 : 1U << 18 | 1U << 25);
    while (self->body.size < ATTR_SIZE - 8)
        word(self, 0);
    halves(self, 0, 1);
}

static void put_first_records(machine *self) {
    halves(self, UINT32_MAX, 0);
    word(self, KERNEL_START), word(self, 1 << 20), word(self, KERNEL_START);
    text(self, "[kernel.kallsyms]_text");
    end_with_trailer(self, &self->buffers[BUFFERS - 1], MMAP, IN_KERNEL, 0, 0);
    if (!self->has_etm)
        return;
    halves(self, 3, 0), word(self, 1), word(self, ETM_CPUS), word(self, 0);
    for (uint64_t cpu = 0; cpu < ETM_CPUS; cpu++) {
        word(self, UINT64_C(0x4040404040404040)), word(self, cpu), word(self, 2);
        word(self, 0), word(self, FIRST_TRACE_ID + cpu);
    }
    end_record(self, &self->records, AUX_INFO, 0);
}

/* They are at addresses a page higher than their offsets. */
static void put_symbols(machine *self, unsigned feature) {
    bytes *file = &self->body, symbol = {0};
    if (feature == SYMBOLS) {
        append_text(file, 1, paths[WITH_SYMBOLS]), append_number(file, 2, 2);
        append_number(file, 3, PAGE);
    } else {
        append(file, paths[WITH_SYMBOLS], strlen(paths[WITH_SYMBOLS]) + 1);
        put(self, file, 4, 2), word(self, PAGE), put(self, file, 4, 2);
    }
    for (const normclock_function *each = functions + 2; each-- > functions;) {
        if (feature == SYMBOLS) {
            append_number(&symbol, 1, each->start + PAGE), append_number(&symbol, 2, each->size);
            append_text(&symbol, 3, each->name.data), append_message(file, 4, &symbol, false);
        } else {
            word(self, each->start + PAGE), put(self, file, 4, each->size);
            append(file, each->name.data, each->name.size + 1);
        }
    }
    if (feature == OLD_SYMBOLS)
        word(self, 0);
    put(self, &self->features[feature], 4, file->size);
    move(&self->features[feature], file);
    release(&symbol);
}

static void put_features(machine *self) {
    put(self, &self->body, 4, UINT32_MAX);
    append(&self->body, build_id, sizeof build_id);
    text(self, paths[WITH_BUILD_ID]);
    end_record(self, self->is_pipe ? &self->records : &self->features[BUILD_IDS], BUILD_ID,
               IN_USER);
    halves(self, 1, 1), word(self, UINT64_C(1790000000000000000)), word(self, 500);
    move(&self->features[CLOCK_DATA], &self->body);
    if (self->is_simpleperf)
        put_symbols(self, pick(self, 2) ? SYMBOLS : OLD_SYMBOLS);
}

static void compress_records(machine *self, uint32_t type) {
    bytes packed = {0};
    append_compressed(&packed, view_of(&self->records), ZSTD);
    self->records.size = 0;
    for (size_t at = 0, size; at < packed.size; at += size) {
        size = 1 + (size_t)pick(self, 255) + (self->choices->size == 0 ? 200 : 0);
        size = size < packed.size - at ? size : packed.size - at;
        if (type == COMPRESSED2)
            word(self, size);
        append(&self->body, packed.data + at, size);
        put(self, &self->body, type == COMPRESSED2 ? -size % 8 : 0, 0);
        end_record(self, &self->records, type, 0);
    }
    release(&packed);
}

static void write_pipe(machine *self, bytes *file) {
    put(self, file, 8, 16);
    for (uint64_t event = 0; event < self->event_count; event++) {
        put_attr(self, event), word(self, FIRST_ID + event);
        end_record(self, file, ATTR, 0);
    }
    word(self, CLOCK_DATA), move(&self->body, &self->features[CLOCK_DATA]);
    end_record(self, file, FEATURE, 0);
    self->made->records_start = file->size;
    move(file, &self->records);
}

static void put_events(machine *self, bytes *file) {
    const size_t ids = file->size;
    for (uint64_t event = 0; event < self->event_count; event++)
        word(self, FIRST_ID + event);
    for (uint64_t event = 0; move(file, &self->body), event < self->event_count; event++)
        put_attr(self, event), word(self, ids + 8 * event), word(self, 8);
}

static void write_file(machine *self, bytes *file, bool are_events_last) {
    const uint64_t count = self->event_count, events_size = count * (8 + ATTR_SIZE + 16);
    const uint64_t start = 104 + (are_events_last ? 0 : events_size);
    uint64_t bits[4] = {0}, next = start + self->records.size, features_size = 0;
    for (unsigned i = 0; i < FEATURES; i++) {
        bits[i / 64] |= (uint64_t)(self->features[i].size > 0) << i % 64;
        next += self->features[i].size > 0 ? 16 : 0;
        features_size += self->features[i].size;
    }
    const uint64_t attrs = (are_events_last ? next + features_size : 104) + 8 * count;
    const uint64_t header[] = {104,     ATTR_SIZE + 16,
                               attrs,   events_size - 8 * count,
                               start,   self->records.size,
                               0,       0,
                               bits[0], bits[1],
                               bits[2], bits[3]};
    for (size_t i = 0; i < sizeof header / sizeof *header; i++)
        put(self, file, 8, header[i]);
    if (!are_events_last)
        put_events(self, file);
    self->made->records_start = file->size;
    move(file, &self->records);
    for (unsigned i = 0; i < FEATURES; next += self->features[i++].size)
        if (self->features[i].size > 0)
            put(self, file, 8, next), put(self, file, 8, self->features[i].size);
    for (unsigned i = 0; i < FEATURES; i++)
        move(file, &self->features[i]);
    if (are_events_last)
        put_events(self, file);
}

void make_recording(view *choices, recording *made) {
    machine self = {.choices = choices, .made = made};
    const uint64_t form = draw(choices, 256), packing = draw(choices, 4);
    made->sample_count = made->chunk_count = 0;
    self.is_big_endian = form & 1;
    self.is_pipe = form & 2;
    self.is_simpleperf = !self.is_pipe && form & 4;
    self.has_etm = form & 8;
    choose_events(&self);
    put_features(&self);
    put_first_records(&self);
    self.time = 1000;
    for (int i = 0; i < MOST_STEPS && choices->size > 0; i++)
        step(&self);
    move(&self.records, &self.overdue), release(&self.overdue);
    for (size_t i = 0; i < BUFFERS; i++)
        move(&self.records, &self.buffers[i]), release(&self.buffers[i]);
    move(&self.records, &self.copies);
    if (packing > 1)
        compress_records(&self, packing == 2 ? COMPRESSED : COMPRESSED2);

    append(&made->file, self.is_big_endian ? "2ELIFREP" : "PERFILE2", 8);
    if (self.is_pipe)
        write_pipe(&self, &made->file);
    else
        write_file(&self, &made->file, form >> 4 == 1);
    for (size_t i = 0; i < FEATURES; i++)
        release(&self.features[i]);
    release(&self.body), release(&self.copies), release(&self.records);
}

static const normclock_binary *find_binary(void *context, const void *id, size_t size) {
    static const normclock_binary binary = {.functions = functions, .function_count = 2};
    (void)context;
    return size == 8 && memcmp(id, build_id, size) == 0 ? &binary : NULL;
}

normclock_binaries recorded_binaries(void) {
    return (normclock_binaries){.find = find_binary};
}
