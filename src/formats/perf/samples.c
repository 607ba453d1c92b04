#include "formats/perf/samples.h"

#include "payloads.pb.h"

enum { HARDWARE_EVENT, SOFTWARE_EVENT };

/* Perfetto's numbers for the kernel's own events are in the same order, but for a few. */
enum { FIRST_HARDWARE_COUNTER = 10, HARDWARE_COUNTERS = 10 };

enum { LONGEST_NAME = 200, DESCRIPTION_ROOM = LONGEST_NAME + 64 };

typedef struct nc_event_output {
    nc_out_sequence sequence;
    uint32_t own_reading; /* Among those of its group; the others are its followers. */
} event_output;

struct nc_samples {
    nc_profile *profile;
    nc_stacks *stacks;
    nc_out_sequence *latest;        /* For losses. On any other they would make an empty counter. */
    NC_TABLE(uint64_t) totals;      /* By CPU and reading, in each event. */
    nc_map counters;                /* Numbers the kernel's, by id, reading and event. */
    NC_TABLE(uint64_t) last_values; /* By that number and thread. */
};

nc_samples *nc_samples_new(nc_profile *profile, nc_stacks *stacks) {
    nc_samples *samples = NC_NEW(profile->arena, nc_samples);
    samples->profile = profile;
    samples->stacks = stacks;
    samples->latest = &profile->sequence;
    return samples;
}

/* 0 if Perfetto has none. */
static uint64_t counter_of(const nc_perf_event *event) {
    static const uint8_t software[] = {1, 3, 2, 4, 5, 6, 7, 8, 9, 20};
    if (event->type == SOFTWARE_EVENT && event->config < NC_COUNT(software))
        return software[event->config];
    return event->type == HARDWARE_EVENT && event->config < HARDWARE_COUNTERS
               ? FIRST_HARDWARE_COUNTER + event->config
               : 0;
}

/* A timebase and a follower say the same in different fields. */
typedef struct {
    uint32_t description, counter, raw_event, name;
} description_fields;

static void describe(nc_buffer *out, const nc_perf_event *event, description_fields fields) {
    nc_nest description = nc_open(out, fields.description, 0);
    if (event && counter_of(event)) {
        nc_put_number(out, fields.counter, counter_of(event));
    } else if (event) {
        nc_nest raw = nc_open(out, fields.raw_event, 0);
        nc_put_number(out, RawEvent_type_tag, event->type);
        nc_put_number(out, RawEvent_config_tag, event->config);
        nc_close(out, raw);
    }
    if (event && event->name.count > 0)
        nc_put_bytes(out, fields.name,
                     (nc_bytes){event->name.at, NC_MIN(event->name.count, LONGEST_NAME)});
    nc_close(out, description);
}

static const nc_perf_reading *readings_of(const nc_happening *sample) {
    return (const void *)&sample->words[NC_SAMPLE_READINGS_WORD];
}

/* An event's first sample shows which others are read along with it. */
static event_output *begin_event(nc_samples *samples, const nc_happening *sample) {
    static const description_fields timebase = {PerfSampleDefaults_timebase_tag,
                                                Timebase_counter_tag, Timebase_raw_event_tag,
                                                Timebase_name_tag},
                                    follower = {
                                        PerfSampleDefaults_followers_tag, FollowerEvent_counter_tag,
                                        FollowerEvent_raw_event_tag, FollowerEvent_name_tag};
    nc_profile *profile = samples->profile;
    const nc_perf_event *event = &profile->events.all.at[sample->event];
    const nc_perf_reading *readings = readings_of(sample);
    event_output *output = NC_NEW(profile->arena, event_output);
    for (uint32_t i = 0; i < sample->detail; i++)
        if (nc_event_with_id(&profile->events, readings[i].id) == event)
            output->own_reading = i;

    nc_buffer out;
    nc_buffer_init(&out, profile->arena, (sample->detail + 2) * DESCRIPTION_ROOM);
    nc_put(&out, profile->sequence.defaults);
    nc_nest defaults = nc_open(&out, PacketDefaults_perf_sample_defaults_tag, 0);
    describe(&out, event, timebase);
    for (uint32_t i = 0; i < sample->detail; i++)
        if (i != output->own_reading)
            describe(&out, nc_event_with_id(&profile->events, readings[i].id), follower);
    nc_close(&out, defaults);
    output->sequence = (nc_out_sequence){.id = profile->sequence.id + 1 + sample->event,
                                         .defaults = nc_buffer_bytes(&out)};
    samples->latest = &output->sequence;
    return output;
}

/* The trace has one running total for each CPU. */
static uint64_t add_to_total(nc_samples *samples, const nc_happening *sample, uint32_t reading,
                             uint64_t growth) {
    return *NC_ENTRY(samples->profile->arena, samples->totals,
                     (uint64_t)sample->cpu << 32 | reading, sample->event) += growth;
}

/* The kernel has one for each id, and for each thread if threads inherit the event. */
static uint64_t growth_of(nc_samples *samples, const nc_happening *sample, uint32_t index) {
    const nc_perf_reading *reading = &readings_of(sample)[index];
    const bool is_per_thread = samples->profile->events.all.at[sample->event].is_inherited;
    nc_arena *arena = samples->profile->arena;
    const uint32_t counter = nc_map_intern(arena, &samples->counters, reading->id,
                                           index << 16 | sample->event, samples->counters.count);
    uint64_t *last =
        NC_ENTRY(arena, samples->last_values, counter, is_per_thread ? sample->tid : 0);
    const uint64_t growth = reading->value - (reading->value < *last ? 0 : *last);
    *last = reading->value;
    return growth;
}

static void put_counts(nc_samples *samples, const nc_happening *sample, uint32_t own_reading,
                       nc_buffer *out) {
    if (sample->detail == 0 && sample->words[NC_SAMPLE_PERIOD_WORD] > 0)
        nc_put_number(out, PerfSample_timebase_count_tag,
                      add_to_total(samples, sample, 0, sample->words[NC_SAMPLE_PERIOD_WORD]));
    for (uint32_t i = 0; i < sample->detail; i++)
        nc_put_number(
            out, i == own_reading ? PerfSample_timebase_count_tag : PerfSample_follower_counts_tag,
            add_to_total(samples, sample, i, growth_of(samples, sample, i)));
}

void nc_put_sample(nc_samples *samples, const nc_happening *sample) {
    nc_perf_event *event = &samples->profile->events.all.at[sample->event];
    if (NC_UNLIKELY(!event->output))
        event->output = begin_event(samples, sample);
    nc_out_sequence *sequence = &event->output->sequence;
    const uint32_t stack = nc_intern_stack(samples->stacks, sequence, sample);
    const unsigned mode = sample->misc & NC_MODE_BITS;
    nc_buffer *out =
        nc_begin_timed_packet(samples->profile, sequence, sample->has_time ? sample->time : 0);
    nc_nest payload = nc_open(out, TracePacket_perf_sample_tag, 0);
    if (sample->cpu != NC_NONE)
        nc_put_number(out, PerfSample_cpu_tag, sample->cpu);
    if (event->fields & NC_SAMPLE_TID) {
        nc_put_number(out, PerfSample_pid_tag, sample->pid);
        nc_put_number(out, PerfSample_tid_tag, sample->tid);
    }
    if (stack)
        nc_put_number(out, PerfSample_callstack_iid_tag, stack);
    /* Perfetto numbers the modes as Linux does. */
    nc_put_number(out, PerfSample_cpu_mode_tag, mode <= NC_IN_GUEST_USER ? mode : 0);
    put_counts(samples, sample, event->output->own_reading, out);
    nc_end_payload(samples->profile, payload);
}

void nc_put_loss(nc_samples *samples, int64_t time, uint32_t cpu, uint64_t count) {
    nc_buffer *out = nc_begin_timed_packet(samples->profile, samples->latest, time);
    nc_nest payload = nc_open(out, TracePacket_perf_sample_tag, 0);
    if (cpu != NC_NONE)
        nc_put_number(out, PerfSample_cpu_tag, cpu);
    nc_put_number(out, PerfSample_kernel_records_lost_tag, count);
    nc_end_payload(samples->profile, payload);
}
