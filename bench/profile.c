/* Writes a perf.data that is shaped like a real one: profile SHAPE BYTES
 *
 * flat: no call chains. stacks: a few busy processes. build: many short ones, each at its own
 * addresses. dwarf: a copy of the stack with each sample. */
#include "fuzz/support/support.h"

enum { IP = 1, TID = 2, TIME = 4, CHAIN = 32, CPU = 128, PERIOD = 256, USER_STACK = 1 << 13 };
enum { COMM = 3, EXIT, FORK = 7, SAMPLE = 9, MMAP = 1, FINISHED_ROUND = 68, IN_USER = 2 };
enum { CPUS = 8, ROUND = 500, LIBRARIES = 12, CALL_SITES = 4096, DEEPEST = 60, STACK_COPY = 8192 };
enum { HEADER_SIZE = 104, ATTR_SIZE = 96, RECORDS_START = HEADER_SIZE + ATTR_SIZE + 16 };
enum { SAMPLES_PER_SHORT_PROCESS = 200, LIBRARY_SIZE = 1 << 24, PAST_PIDS = 1 << 22 };

typedef struct {
    uint64_t time, pid, base, age;
    uint64_t sites[DEEPEST], depth; /* Root first. */
} cpu;

typedef struct {
    bytes out, body;
    uint64_t fields, random, last_pid;
    bool has_short_processes;
} writer;

static void put(bytes *to, uint64_t word) {
    for (int i = 0; i < 8; i++)
        append(to, &(uint8_t){(uint8_t)(word >> 8 * i)}, 1);
}

static void end_record(writer *self, uint64_t type) {
    put(&self->out, type | (uint64_t)IN_USER << 32 | (uint64_t)(self->body.size + 8) << 48);
    append(&self->out, view_of(&self->body).data, self->body.size);
    self->body.size = 0;
}

static void put_stamp(writer *self, cpu *on, uint64_t number) {
    put(&self->body, on->pid << 32 | on->pid);
    put(&self->body, ++on->time);
    put(&self->body, number);
}

static void put_task(writer *self, cpu *on, uint64_t number, uint64_t type) {
    put(&self->body, UINT64_C(1) << 32 | on->pid), put(&self->body, UINT64_C(1) << 32 | on->pid);
    put(&self->body, on->time);
    put_stamp(self, on, number), end_record(self, type);
}

static void start_process(writer *self, cpu *on, uint64_t number) {
    if (on->pid)
        put_task(self, on, number, EXIT);
    on->pid = 2 + self->last_pid++ % (PAST_PIDS - 2);
    on->base = (next_random(&self->random) % (1 << 20) + 1) << 28;
    put_task(self, on, number, FORK);
    put(&self->body, on->pid << 32 | on->pid), append(&self->body, "program", 8);
    put_stamp(self, on, number), end_record(self, COMM);
    for (uint64_t library = 0; library < LIBRARIES; library++) {
        char path[16] = {0};
        (void)snprintf(path, sizeof path, "/lib/lib%c.so", (char)('a' + library));
        put(&self->body, on->pid << 32 | on->pid);
        put(&self->body, on->base + library * LIBRARY_SIZE), put(&self->body, LIBRARY_SIZE);
        put(&self->body, 0), append(&self->body, path, sizeof path);
        put_stamp(self, on, number), end_record(self, MMAP);
    }
}

/* A few calls return, and others are made. Each function calls four others, one most of all. */
static void move_on(writer *self, cpu *on) {
    const uint64_t returns = next_random(&self->random) % 8, calls = next_random(&self->random) % 8;
    on->depth -= returns < on->depth ? returns : on->depth;
    for (uint64_t i = 0; i <= calls && on->depth < DEEPEST - next_random(&self->random) % 40; i++) {
        const uint64_t choice = next_random(&self->random) % 16;
        uint64_t callee =
            (on->depth ? on->sites[on->depth - 1] : 0) * 4 + (choice < 4 ? choice : 0);
        on->sites[on->depth++] = next_random(&callee) % CALL_SITES;
    }
}

static uint64_t address_of(const cpu *on, uint64_t level) {
    return on->base + on->sites[level] % LIBRARIES * LIBRARY_SIZE + on->sites[level] * 200 + 1;
}

static void put_sample(writer *self, cpu *on, uint64_t number) {
    static const uint8_t stack[STACK_COPY];
    if (!on->pid || (self->has_short_processes && ++on->age % SAMPLES_PER_SHORT_PROCESS == 0))
        start_process(self, on, number);
    move_on(self, on);
    on->time += 250000 + next_random(&self->random) % 1000;
    const uint64_t ip = address_of(on, on->depth - 1) + next_random(&self->random) % 8;
    put(&self->body, ip), put_stamp(self, on, number), put(&self->body, 250000);
    if (self->fields & CHAIN) {
        put(&self->body, on->depth + 1), put(&self->body, (uint64_t)-512), put(&self->body, ip);
        for (uint64_t level = on->depth - 1; level-- > 0;)
            put(&self->body, address_of(on, level));
    }
    if (self->fields & USER_STACK)
        put(&self->body, STACK_COPY), append(&self->body, stack, STACK_COPY), put(&self->body, 8);
    end_record(self, SAMPLE);
}

static void put_header(writer *self, uint64_t size) {
    const uint64_t trailers_and_clock = 1 << 18 | 1 << 25, monotonic = UINT64_C(1) << 32;
    const uint64_t words[RECORDS_START / 8 - 1] = {HEADER_SIZE,
                                                   ATTR_SIZE + 16,
                                                   HEADER_SIZE,
                                                   ATTR_SIZE + 16,
                                                   RECORDS_START,
                                                   size,
                                                   [12] = 1 | (uint64_t)ATTR_SIZE << 32,
                                                   [15] = self->fields,
                                                   [17] = trailers_and_clock,
                                                   [23] = monotonic,
                                                   HEADER_SIZE};
    append(&self->out, "PERFILE2", 8);
    for (size_t i = 0; i < sizeof words / sizeof *words; i++)
        put(&self->out, words[i]);
}

int main(int argc, char **argv) {
    enum { ROOM = 2 * STACK_COPY };
    static cpu cpus[CPUS];
    static writer self = {.fields = IP | TID | TIME | CPU | PERIOD};
    REQUIRE(argc == 3);
    const uint64_t size = strtoull(argv[2], NULL, 10) / 8 * 8;
    self.has_short_processes = strcmp(argv[1], "build") == 0;
    self.fields |= strcmp(argv[1], "dwarf") == 0 ? USER_STACK : strcmp(argv[1], "flat") ? CHAIN : 0;
    put_header(&self, size);
    /* The header has given the size, so empty records make up the last of it. */
    for (uint64_t count = 0, left = RECORDS_START + size; left > 0; count++) {
        if (left > ROOM)
            put_sample(&self, &cpus[count / ROUND % CPUS], count / ROUND % CPUS);
        else if (self.out.size == 0)
            end_record(&self, FINISHED_ROUND);
        REQUIRE(fwrite(self.out.data, 1, self.out.size, stdout) == self.out.size);
        left -= self.out.size;
        self.out.size = 0;
    }
    return fclose(stdout) != 0;
}
