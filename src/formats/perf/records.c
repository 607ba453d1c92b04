#include "formats/perf/records.h"

#include "formats/perf/etm.h"

enum {
    FILE_IDENTITY_SIZE = 24, /* In an MMAP2: the device and inode, or the build id. */
    BUILD_ID_OFFSET = 4,
    SIMPLEPERF_JIT_PROTECTION = 0x4000,
    UPDATE_OF_NAME = 2,
};

#define LONGEST_LIKELY_GAP (3600 * NC_SECOND)

/* The recorder describes what was there before it began with a time of 0, which sorts first.
 * Where records have no times at all, they keep their order among those that have. */
static nc_happening *add(nc_profile *profile, nc_happening_kind kind, const nc_perf_record *record,
                         const nc_perf_stamp *stamp, size_t words) {
    int64_t time = stamp->time;
    if (NC_LIKELY(time > 0))
        nc_span_add(&profile->times, time);
    else if (kind == NC_SAMPLED || profile->events.all.count == 0 ||
             !profile->events.all.at->has_trailers)
        time = NC_MAX(profile->times.last, 0);
    const size_t size = sizeof(nc_happening) + words * NC_WORD;
    nc_happening *happening = nc_sorter_add(&profile->happenings, time, size);
    profile->fresh++;
    *happening = (nc_happening){.time = time,
                                .size = (uint32_t)size,
                                .kind = (uint8_t)kind,
                                .has_time = stamp->time > 0,
                                .pid = stamp->pid,
                                .tid = stamp->tid,
                                .cpu = stamp->cpu,
                                .misc = record->misc};
    return happening;
}

static void note_what_is_left_out(nc_profile *profile, const nc_perf_event *event,
                                  const nc_perf_sample *sample) {
    const uint32_t kinds = (sample->has_stack_copy ? 1U << NC_STACK_COPIES : 0) |
                           (event->fields & NC_SAMPLE_BRANCHES ? 1U << NC_BRANCH_STACKS : 0) |
                           (event->fields & NC_SAMPLE_RAW ? 1U << NC_RAW_PAYLOADS : 0);
    if (kinds)
        nc_note_undecoded(profile, kinds);
    if (sample->stamp.time == 0)
        nc_note_many(profile, NORMCLOCK_TIMELESS_SAMPLES, 1, "they are written without one");
}

static bool read_sample(nc_profile *profile, const nc_perf_record *record) {
    const nc_perf_event *event = nc_event_of_sample(&profile->events, record->body);
    nc_perf_sample sample;
    if (!event) {
        nc_note_undecoded(profile, 1U << NC_STRAY_SAMPLES);
        return true;
    }
    if (!nc_decode_sample(event, record->body, &sample))
        return false;
    note_what_is_left_out(profile, event, &sample);
    const size_t depth = sample.chain.left.size / NC_WORD;
    nc_happening *happening =
        add(profile, NC_SAMPLED, record, &sample.stamp, 2 + 2 * sample.reading_count + depth);
    uint64_t *word = happening->words;
    happening->event = (uint16_t)(event - profile->events.all.at);
    happening->detail = sample.reading_count;
    *word++ = sample.period;
    *word++ = sample.ip;
    for (uint32_t i = 0; i < sample.reading_count; i++) {
        const nc_perf_reading reading = nc_next_reading(event, &sample.readings);
        *word++ = reading.id;
        *word++ = reading.value;
    }
    nc_copy_words(word, &sample.chain);
    return true;
}

bool nc_is_likely_sample(const nc_profile *profile, const nc_perf_record *record) {
    const nc_perf_event *event = nc_event_of_sample(&profile->events, record->body);
    nc_perf_sample sample;
    if (!event || !nc_decode_sample(event, record->body, &sample))
        return false;
    return nc_span_is_empty(profile->times) ||
           (sample.stamp.time > profile->times.first - LONGEST_LIKELY_GAP &&
            sample.stamp.time - LONGEST_LIKELY_GAP < profile->times.last);
}

/* Most records say whom they are about, which need not be who wrote them. */
static void read_thread(nc_cursor *body, nc_perf_stamp *stamp) {
    stamp->pid = nc_next32(body);
    stamp->tid = nc_next32(body);
}

static void read_mapping(nc_profile *profile, nc_perf_record *record, nc_perf_stamp stamp) {
    nc_cursor *body = &record->body;
    read_thread(body, &stamp);
    const uint64_t start = nc_next64(body), size = nc_next64(body), offset = nc_next64(body);
    nc_bytes build_id = NC_NO_BYTES;
    uint32_t protection = 0;
    if (record->type == NC_PERF_MMAP2) {
        const nc_bytes identity = nc_next_bytes(body, FILE_IDENTITY_SIZE);
        if (record->misc & NC_MMAP_HAS_BUILD_ID && identity.size > 0)
            build_id = (nc_bytes){identity.data + BUILD_ID_OFFSET,
                                  NC_MIN(identity.data[0], (size_t)NC_LONGEST_BUILD_ID)};
        protection = nc_next32(body);
        nc_next32(body); /* Flags. */
    }
    if (body->has_run_out || (record->misc & NC_MODE_BITS) >= NC_IN_GUEST_KERNEL)
        return;
    const uint32_t file = nc_add_mapped_file(&profile->files, nc_up_to_null(body->left), build_id);
    const uint64_t words[] = {start, start + NC_MIN(size, UINT64_MAX - start), offset,
                              protection & SIMPLEPERF_JIT_PROTECTION};
    nc_happening *happening = add(profile, NC_MAPPED, record, &stamp, NC_COUNT(words));
    happening->detail = file;
    memcpy(happening->words, words, sizeof words);
}

static void read_name(nc_profile *profile, nc_perf_record *record, nc_perf_stamp stamp) {
    read_thread(&record->body, &stamp);
    if (record->body.has_run_out)
        return;
    const uint32_t name = nc_pool_add(&profile->names, nc_up_to_null(record->body.left));
    add(profile, NC_RENAMED, record, &stamp, 0)->detail = name;
}

static void read_birth_or_death(nc_profile *profile, nc_perf_record *record, nc_perf_stamp stamp) {
    nc_cursor *body = &record->body;
    stamp.pid = nc_next32(body);
    const uint32_t parent_pid = nc_next32(body);
    stamp.tid = nc_next32(body);
    const uint32_t parent_tid = nc_next32(body);
    if (body->has_run_out)
        return;
    nc_happening *happening =
        add(profile, record->type == NC_PERF_FORK ? NC_FORKED : NC_EXITED, record, &stamp, 1);
    happening->detail = parent_tid;
    happening->words[0] = parent_pid;
}

/* perf ends a file with each event's total, which has no time and repeats the kernel's reports. */
static void read_loss(nc_profile *profile, nc_perf_record *record, nc_perf_stamp stamp) {
    if (record->type == NC_PERF_LOST)
        nc_next64(&record->body); /* The event. */
    const uint64_t count = nc_next64(&record->body);
    if (record->misc & NC_LOSS_IS_FILTERING || count == 0)
        return;
    if (record->type == NC_PERF_LOST_SAMPLES)
        profile->total_losses += count;
    if (record->type == NC_PERF_LOST || stamp.time > 0) {
        profile->reported_losses += count;
        nc_note_many(profile, NORMCLOCK_LOST_RECORDS, count, "the recorder fell behind");
        add(profile, NC_LOST, record, &stamp, 1)->words[0] = count;
    }
}

static void read_kernel_record(nc_profile *profile, nc_perf_record *record) {
    const nc_perf_stamp stamp = nc_take_trailer(&profile->events, &record->body);
    if (record->body.has_run_out)
        return;
    switch (record->type) {
    case NC_PERF_MMAP:
    case NC_PERF_MMAP2: read_mapping(profile, record, stamp); break;
    case NC_PERF_COMM: read_name(profile, record, stamp); break;
    case NC_PERF_FORK:
    case NC_PERF_EXIT: read_birth_or_death(profile, record, stamp); break;
    case NC_PERF_LOST:
    case NC_PERF_LOST_SAMPLES: read_loss(profile, record, stamp); break;
    case NC_PERF_SWITCH:
    case NC_PERF_SWITCH_CPU_WIDE:
        if (stamp.time > 0)
            add(profile, NC_SWITCHED, record, &stamp, 0)->detail = record->type != NC_PERF_SWITCH;
        break;
    default: nc_read_etm_record(profile, record, stamp);
    }
}

static void read_attr(nc_profile *profile, nc_cursor *body) {
    nc_cursor start = *body;
    nc_next32(&start); /* Its type, before its size. */
    const nc_cursor attr = nc_cursor_like(body, nc_next_bytes(body, nc_next32(&start)));
    body->has_run_out |= start.has_run_out;
    if (!body->has_run_out)
        nc_add_perf_event(&profile->events, attr, *body);
}

static void read_event_update(nc_profile *profile, nc_cursor *body) {
    const uint64_t kind = nc_next64(body);
    nc_perf_event *event = nc_event_with_id(&profile->events, nc_next64(body));
    if (event && kind == UPDATE_OF_NAME)
        nc_blob_set(profile->arena, &event->name, nc_up_to_null(body->left));
}

/* simpleperf opens more events as it finds more threads and CPUs. */
static void read_event_ids(nc_profile *profile, nc_cursor *body) {
    nc_cursor pairs = nc_cursor_like(body, nc_next_array(body, nc_next64(body), 2 * NC_WORD));
    while (pairs.left.size > 0) {
        const uint64_t event = nc_next64(&pairs);
        nc_add_event_id(&profile->events, nc_next64(&pairs), event);
    }
}

bool nc_read_perf_record(nc_profile *profile, nc_perf_record *record) {
    switch (record->type) {
    case NC_PERF_SAMPLE: return read_sample(profile, record);
    case NC_PERF_BUILD_ID: return nc_read_build_id(&profile->files, *record);
    case NC_PERF_ATTR: read_attr(profile, &record->body); break;
    case NC_PERF_EVENT_UPDATE: read_event_update(profile, &record->body); break;
    case NC_SIMPLEPERF_EVENT_ID: read_event_ids(profile, &record->body); break;
    case NC_PERF_AUXTRACE_INFO: nc_read_aux_info(profile, &record->body); break;
    default:
        if (record->type <= NC_PERF_SWITCH_CPU_WIDE || record->type == NC_PERF_AUX_HARDWARE_ID)
            read_kernel_record(profile, record);
    }
    return !record->body.has_run_out;
}
