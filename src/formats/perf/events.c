#include "formats/perf/events.h"

#include "clock/reading.h"

/* Bit fields of a perf_event_attr. */
enum { INHERITS = 1, USES_FREQUENCY = 10, HAS_TRAILERS = 18, NAMES_CLOCK = 25 };

enum { BRANCHES_HAVE_INDEX = 1 << 17, BRANCHES_HAVE_COUNTERS = 1 << 19, WORDS_PER_BRANCH = 3 };

enum {
    MOST_EVENTS = UINT16_MAX,
    FIRST_UNNAMED_CLOCK = 1000, /* For those of Linux that Perfetto has no number for. */
    FIELDS_BEFORE_ID = NC_SAMPLE_IP | NC_SAMPLE_TID | NC_SAMPLE_TIME | NC_SAMPLE_ADDRESS,
    TRAILER_FIELDS = NC_SAMPLE_TID | NC_SAMPLE_TIME | NC_SAMPLE_ID | NC_SAMPLE_STREAM_ID |
                     NC_SAMPLE_CPU | NC_SAMPLE_IDENTIFIER,
    READ_TIMES = NC_READ_TIME_ENABLED | NC_READ_TIME_RUNNING,
};

uint32_t nc_clock_of_linux(uint32_t id) {
    static const uint32_t clocks[] = {
        [0] = NC_REALTIME,        [1] = NC_MONOTONIC,        [4] = NC_MONOTONIC_RAW,
        [5] = NC_REALTIME_COARSE, [6] = NC_MONOTONIC_COARSE, [7] = NC_BOOTTIME};
    return id < NC_COUNT(clocks) && clocks[id] ? clocks[id]
                                               : FIRST_UNNAMED_CLOCK + (id & UINT8_MAX);
}

/* A big-endian machine fills a word with bit fields from the top. */
static bool has_flag(const nc_cursor *attr, uint64_t flags, unsigned bit) {
    return flags >> (attr->is_big_endian ? 63 - bit : bit) & 1;
}

void nc_add_event_id(nc_perf_events *events, uint64_t id, uint64_t event) {
    if (event < events->all.count)
        nc_map_put(events->arena, &events->by_id, id, 0, (uint32_t)event);
}

void nc_add_perf_event(nc_perf_events *events, nc_cursor attr, nc_cursor ids) {
    if (events->all.count == MOST_EVENTS)
        nc_fail_limit(events->arena->faults, MOST_EVENTS, "kinds of event in a profile");
    nc_perf_event event = {.type = nc_next32(&attr)};
    nc_next32(&attr); /* Its size. */
    event.config = nc_next64(&attr);
    const uint64_t rate = nc_next64(&attr);
    event.fields = nc_next64(&attr);
    event.read_format = nc_next64(&attr);
    const uint64_t flags = nc_next64(&attr);
    nc_next_array(&attr, 3, NC_WORD); /* Wake-ups and breakpoints. */
    event.branch_format = nc_next64(&attr);
    event.user_registers = nc_next64(&attr);
    nc_next32(&attr); /* How much stack to copy. */
    const uint32_t clock = nc_next32(&attr);

    event.period = has_flag(&attr, flags, USES_FREQUENCY) ? 0 : rate;
    event.clock = has_flag(&attr, flags, NAMES_CLOCK) ? nc_clock_of_linux(clock) : NC_PERF_CLOCK;
    event.is_inherited = has_flag(&attr, flags, INHERITS);
    event.has_trailers = has_flag(&attr, flags, HAS_TRAILERS);
    *NC_PUSH(events->arena, events->all) = event;
    while (ids.left.size >= NC_WORD)
        nc_add_event_id(events, nc_next64(&ids), events->all.count - 1);
}

nc_perf_event *nc_event_with_id(const nc_perf_events *events, uint64_t id) {
    return nc_item_or_null(events->all.at, sizeof *events->all.at,
                           nc_map_find(&events->by_id, id, 0));
}

/* Each of these bits stands for a word. */
static size_t size_of(uint64_t fields) {
    size_t size = 0;
    for (; fields; fields &= fields - 1)
        size += NC_WORD;
    return size;
}

/* The recorder puts the id at one offset for all events, or leaves it out if it does not matter. */
static bool records_name_events(const nc_perf_events *events) {
    return events->all.count > 1 && events->all.at->fields & (NC_SAMPLE_ID | NC_SAMPLE_IDENTIFIER);
}

const nc_perf_event *nc_event_of_sample(const nc_perf_events *events, nc_cursor body) {
    const nc_perf_event *first = events->all.at;
    if (!records_name_events(events))
        return first;
    if (!(first->fields & NC_SAMPLE_IDENTIFIER))
        nc_next_bytes(&body, size_of(first->fields & FIELDS_BEFORE_ID));
    const uint64_t id = nc_next64(&body);
    return id ? nc_event_with_id(events, id) : first;
}

NC_INLINE uint64_t next_if(nc_cursor *body, uint64_t is_present) {
    return is_present ? nc_next64(body) : 0;
}

NC_INLINE void read_thread_and_time(nc_cursor *body, uint64_t fields, nc_perf_stamp *stamp) {
    *stamp = (nc_perf_stamp){.pid = NC_NONE, .tid = NC_NONE, .cpu = NC_NONE};
    if (fields & NC_SAMPLE_TID) {
        stamp->pid = nc_next32(body);
        stamp->tid = nc_next32(body);
    }
    /* perf gives samples that it has made up times at the very end, which are no times. */
    const uint64_t time = next_if(body, fields & NC_SAMPLE_TIME);
    stamp->time = time < INT64_MAX ? (int64_t)time : 0;
}

NC_INLINE void read_ids_and_cpu(nc_cursor *body, uint64_t fields, nc_perf_stamp *stamp) {
    next_if(body, fields & NC_SAMPLE_ID);
    next_if(body, fields & NC_SAMPLE_STREAM_ID);
    if (fields & NC_SAMPLE_CPU) {
        stamp->cpu = nc_next32(body);
        nc_next32(body);
    }
}

/* A group has its times once, before its readings. A lone reading has them after its value. */
static void find_readings(const nc_perf_event *event, nc_cursor *body, nc_perf_sample *sample) {
    uint64_t count = 1, fields = event->read_format & (READ_TIMES | NC_READ_ID | NC_READ_LOST);
    if (event->read_format & NC_READ_GROUP) {
        count = nc_next64(body);
        nc_next_bytes(body, size_of(fields & READ_TIMES));
        fields &= ~(uint64_t)READ_TIMES;
    }
    sample->readings = nc_cursor_like(body, nc_next_array(body, count, NC_WORD + size_of(fields)));
    sample->reading_count = (uint32_t)count;
}

nc_perf_reading nc_next_reading(const nc_perf_event *event, nc_cursor *readings) {
    nc_perf_reading reading = {.value = nc_next64(readings)};
    if (!(event->read_format & NC_READ_GROUP))
        nc_next_bytes(readings, size_of(event->read_format & READ_TIMES));
    reading.id = next_if(readings, event->read_format & NC_READ_ID);
    next_if(readings, event->read_format & NC_READ_LOST);
    return reading;
}

/* simpleperf empties the copy once it has unwound it. `rest` follows the call chain. */
static bool has_stack_copy(const nc_perf_event *event, nc_cursor rest) {
    if (event->fields & NC_SAMPLE_RAW)
        nc_next_bytes(&rest, nc_next32(&rest));
    if (event->fields & NC_SAMPLE_BRANCHES) {
        const uint64_t count = nc_next64(&rest);
        next_if(&rest, event->branch_format & BRANCHES_HAVE_INDEX);
        nc_next_array(&rest, count,
                      WORDS_PER_BRANCH * NC_WORD +
                          size_of(event->branch_format & BRANCHES_HAVE_COUNTERS));
    }
    if (next_if(&rest, event->fields & NC_SAMPLE_USER_REGISTERS))
        nc_next_bytes(&rest, size_of(event->user_registers));
    return nc_next64(&rest) > 0;
}

bool nc_decode_sample(const nc_perf_event *event, nc_cursor body, nc_perf_sample *sample) {
    const uint64_t fields = event->fields;
    next_if(&body, fields & NC_SAMPLE_IDENTIFIER);
    sample->ip = next_if(&body, fields & NC_SAMPLE_IP);
    read_thread_and_time(&body, fields, &sample->stamp);
    next_if(&body, fields & NC_SAMPLE_ADDRESS);
    read_ids_and_cpu(&body, fields, &sample->stamp);
    sample->period = fields & NC_SAMPLE_PERIOD ? nc_next64(&body) : event->period;
    sample->reading_count = 0;
    if (fields & NC_SAMPLE_READ)
        find_readings(event, &body, sample);
    const uint64_t depth = next_if(&body, fields & NC_SAMPLE_CHAIN);
    sample->chain = nc_cursor_like(&body, nc_next_array(&body, depth, NC_WORD));
    sample->has_stack_copy = fields & NC_SAMPLE_USER_STACK && has_stack_copy(event, body);
    return !body.has_run_out;
}

static nc_cursor last_bytes(const nc_cursor *body, size_t size) {
    return nc_cursor_like(body,
                          nc_after(body->left, body->left.size - NC_MIN(size, body->left.size)));
}

static uint64_t fields_of_trailer(const nc_perf_events *events, const nc_cursor *body) {
    const nc_perf_event *event = events->all.at;
    if (!event || !event->has_trailers)
        return 0;
    /* Without an identifier at the very end, all events have the same trailer. */
    if (event->fields & NC_SAMPLE_IDENTIFIER) {
        nc_cursor id = last_bytes(body, NC_WORD);
        const nc_perf_event *named = nc_event_with_id(events, nc_next64(&id));
        event = named ? named : event;
    }
    return event->fields & TRAILER_FIELDS;
}

nc_perf_stamp nc_take_trailer(const nc_perf_events *events, nc_cursor *body) {
    const uint64_t fields = fields_of_trailer(events, body);
    nc_cursor trailer = last_bytes(body, size_of(fields));
    nc_perf_stamp stamp;
    body->has_run_out |= trailer.left.size < size_of(fields);
    body->left.size -= trailer.left.size;
    read_thread_and_time(&trailer, fields, &stamp);
    read_ids_and_cpu(&trailer, fields, &stamp);
    return stamp;
}
