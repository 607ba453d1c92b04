/* Times work in memory, and prints the result.
 *
 *     library MODE FILE       seconds for one job of the library
 *     library inflate FILE    seconds for zlib to inflate the file's containers, and no more
 *     library convert COUNT   nanoseconds per cached conversion, among COUNT sequences
 */
#include <fcntl.h>
#include <sys/mman.h>
#include <time.h>
#include <unistd.h>
#include <zlib.h>

#include "clock/clocks.h"
#include "fuzz/support/support.h"
#include "trace.pb.h"

enum { CONVERSIONS = 1 << 26, ORDER = 1 << 20, WORKSPACE = 1 << 30, MILLISECOND = 1000000 };

static double now(void) {
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec + (double)time.tv_nsec / 1e9;
}

static bool discard(void *context, unsigned piece, const void *data, size_t size) {
    (void)context, (void)piece, (void)data, (void)size;
    return true;
}

static bool put_by(void *file, uint64_t offset, const void *data, size_t size) {
    return pwrite(fileno(file), data, size, (off_t)offset) == (ssize_t)size;
}

static bool take_back(void *file, uint64_t offset, void *data, size_t size) {
    return pread(fileno(file), data, size, (off_t)offset) == (ssize_t)size;
}

static normclock_options options_for(const char *mode) {
    normclock_options options = normclock_defaults();
    options.write = discard;
    options.scratch = (normclock_scratch){put_by, take_back, tmpfile()};
    REQUIRE(options.scratch.context);
    options.format = !strcmp(mode, "list")           ? NORMCLOCK_LIST_TSV
                     : !strcmp(mode, "slices")       ? NORMCLOCK_SLICES_TSV
                     : !strcmp(mode, "slices-jsonl") ? NORMCLOCK_SLICES_JSONL
                     : !strcmp(mode, "summary")      ? NORMCLOCK_SUMMARY_TEXT
                     : !strcmp(mode, "check")        ? NORMCLOCK_CHECK_TEXT
                     : !strcmp(mode, "report")       ? NORMCLOCK_REPORT
                                                     : NORMCLOCK_TRACE;
    options.clock = !strcmp(mode, "realtime") ? NC_REALTIME : 0;
    options.shift_ns = !strcmp(mode, "shift") ? MILLISECOND : 0;
    options.portable = !strcmp(mode, "portable");
    if (!strcmp(mode, "cut")) {
        const char *start = getenv("START"), *end = getenv("END");
        REQUIRE(start && end);
        options.start = (normclock_time){NORMCLOCK_OUTPUT_CLOCK, strtoll(start, NULL, 10)};
        options.end = (normclock_time){NORMCLOCK_OUTPUT_CLOCK, strtoll(end, NULL, 10)};
    }
    return options;
}

static double time_job(normclock_options options, view trace) {
    double start = now();
    size_t size = normclock_workspace_size(&options);
    void *workspace = mmap(NULL, size, PROT_READ | PROT_WRITE,
                           MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    REQUIRE(workspace != MAP_FAILED);
    normclock *job = normclock_open(&options, workspace, size);
    normclock_status status = NORMCLOCK_OK;
    while (status < NORMCLOCK_DONE) {
        size_t at = (size_t)normclock_position(job);
        status = at < trace.size ? normclock_push(job, trace.data + at, trace.size - at)
                                 : normclock_finish(job);
    }
    REQUIRE(status == NORMCLOCK_DONE);
    normclock_close(job);
    return now() - start;
}

static double time_inflate(view trace) {
    static uint8_t plain[1 << 26];
    double start = now();
    for (wire_field packet, container; next_field(&trace, &packet);) {
        uLongf size = sizeof plain;
        if (find_field(packet.contents, TracePacket_compressed_packets_tag, &container))
            REQUIRE(uncompress(plain, &size, container.contents.data, container.contents.size) ==
                    Z_OK);
    }
    return now() - start;
}

/* Each sequence has a delta clock in microseconds, and they take turns at random. */
static double time_conversion(uint32_t sequences) {
    REQUIRE(sequences > 0);
    static nc_faults faults;
    static uint8_t workspace[WORKSPACE];
    static uint32_t order[ORDER];
    nc_arena arena;
    nc_clocks clocks;
    nc_clock_key boottime = nc_clock_on(NC_HOST, 0, NC_BOOTTIME);
    nc_arena_init(&arena, workspace, WORKSPACE, &faults, 1, "bytes");
    nc_clocks_init(&clocks, &arena, UINT64_MAX, boottime);
    for (uint32_t id = 1; id <= sequences; id++) {
        nc_reading pair[] = {nc_absolute_reading(boottime, id),
                             {nc_clock_on(NC_HOST, id, NC_FIRST_SEQUENCE_CLOCK), true, 0, 1000}};
        nc_clocks_add(&clocks, pair, 2, NC_BOOTTIME);
    }
    uint64_t seed = 1, sum = 0;
    int64_t ns;
    for (size_t i = 0; i < ORDER; i++) {
        uint32_t id = 1 + (uint32_t)(next_random(&seed) % sequences);
        order[i] = nc_clocks_find(&clocks, nc_clock_on(NC_HOST, id, NC_FIRST_SEQUENCE_CLOCK));
        REQUIRE(nc_clocks_convert(&clocks, order[i], 0, &ns) == NC_CONVERTED);
    }
    nc_clock *all = clocks.clocks.at;
    double start = now();
    for (size_t i = 0; i < CONVERSIONS; i++) {
        nc_cached_path *path = &all[order[i % ORDER]].cached;
        REQUIRE(nc_path_covers(path, (int64_t)(i % 8), &ns));
        sum += (uint64_t)nc_path_advance(path, ns);
    }
    REQUIRE(sum > 0);
    return (now() - start) * 1e9 / CONVERSIONS;
}

static view load(const char *name) {
    int file = open(name, O_RDONLY);
    REQUIRE(file >= 0);
    view trace = {.size = (size_t)lseek(file, 0, SEEK_END)};
    trace.data = mmap(NULL, trace.size, PROT_READ, MAP_PRIVATE | MAP_POPULATE, file, 0);
    REQUIRE(trace.data != MAP_FAILED);
    return trace;
}

int main(int count, char **arguments) {
    REQUIRE(count == 3);
    const char *mode = arguments[1];
    printf("%.9f\n", !strcmp(mode, "convert")
                         ? time_conversion((uint32_t)strtoul(arguments[2], NULL, 10))
                     : !strcmp(mode, "inflate") ? time_inflate(load(arguments[2]))
                                                : time_job(options_for(mode), load(arguments[2])));
    return 0;
}
