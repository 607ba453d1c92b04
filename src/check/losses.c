/* Reads what payloads say of the data that their producers lost. */
#include "check/diagnosis.h"
#include "payloads.pb.h"

typedef enum {
    IS_COUNT,      /* Of losses since the last such packet. */
    IS_TOTAL,      /* Of losses so far. */
    IS_UP_TO_DATE, /* The same, since before the recording: only its growth counts. */
    IS_FLAG,       /* One loss if it is not 0 or empty. */
    IS_VALUE       /* One loss if it has the rule's value. */
} meaning;

/* A field of a payload, or of one of the messages `holder` in it. */
typedef struct {
    uint32_t payload, holder, field;
    nc_counted_flaw flaw;
    meaning means;
    uint64_t value;
} rule;

enum { START_OF_TRACE = 1, FINAL_FLUSH_FAILED = 2, DISCARD = 2 };
enum { SKIPPED_READING = 1, SKIPPED_UNWINDING = 2, SKIPPED_QUEUEING = 3 };

#define CPU_STATS TracePacket_ftrace_stats_tag, FtraceStats_cpu_stats_tag
#define BUFFER_STATS TracePacket_trace_stats_tag, TraceStats_buffer_stats_tag
#define HEAP_DUMP TracePacket_profile_packet_tag, HeapProfile_process_dumps_tag

/* Those of one payload are together, and there are no more than MOST_RULES of them. */
enum { MOST_RULES = 12 };
static const rule rules[] = {
    /* clang-format off */
    {TracePacket_perf_sample_tag, 0, PerfSample_kernel_records_lost_tag, NC_PERF_RECORDS_LOST, IS_COUNT, 0},
    {TracePacket_perf_sample_tag, 0, PerfSample_sample_skipped_reason_tag, NC_PERF_SAMPLES_SKIPPED, IS_VALUE, SKIPPED_READING},
    {TracePacket_perf_sample_tag, 0, PerfSample_sample_skipped_reason_tag, NC_PERF_SAMPLES_SKIPPED, IS_VALUE, SKIPPED_UNWINDING},
    {TracePacket_perf_sample_tag, 0, PerfSample_sample_skipped_reason_tag, NC_PERF_SAMPLES_SHED, IS_VALUE, SKIPPED_QUEUEING},
    {TracePacket_perf_sample_tag, PerfSample_producer_event_tag, PerfSampleProducerEvent_source_stop_reason_tag, NC_PERF_STOPPED, IS_FLAG, 0},

    {CPU_STATS, FtraceCpuStats_overrun_tag, NC_FTRACE_OVERRUNS, IS_UP_TO_DATE, 0},
    {CPU_STATS, FtraceCpuStats_commit_overrun_tag, NC_FTRACE_DROPS, IS_UP_TO_DATE, 0},
    {CPU_STATS, FtraceCpuStats_dropped_events_tag, NC_FTRACE_DROPS, IS_UP_TO_DATE, 0},
    {TracePacket_ftrace_stats_tag, FtraceStats_kprobe_stats_tag, FtraceKprobeStats_misses_tag, NC_KPROBE_MISSES, IS_UP_TO_DATE, 0},
    {TracePacket_ftrace_stats_tag, 0, FtraceStats_ftrace_parse_errors_tag, NC_FTRACE_UNREADABLE, IS_FLAG, 0},

    {BUFFER_STATS, BufferStats_bytes_written_tag, NC_BYTES_WRITTEN, IS_TOTAL, 0},
    {BUFFER_STATS, BufferStats_bytes_overwritten_tag, NC_BYTES_OVERWRITTEN, IS_TOTAL, 0},
    {BUFFER_STATS, BufferStats_chunks_discarded_tag, NC_CHUNKS_DISCARDED, IS_TOTAL, 0},
    {BUFFER_STATS, BufferStats_trace_writer_packet_loss_tag, NC_WRITER_LOSSES, IS_TOTAL, 0},
    {BUFFER_STATS, BufferStats_abi_violations_tag, NC_ABI_VIOLATIONS, IS_TOTAL, 0},
    {BUFFER_STATS, BufferStats_patches_failed_tag, NC_PATCHES_FAILED, IS_TOTAL, 0},
    {TracePacket_trace_stats_tag, 0, TraceStats_flushes_failed_tag, NC_FLUSHES_FAILED, IS_TOTAL, 0},
    {TracePacket_trace_stats_tag, 0, TraceStats_final_flush_outcome_tag, NC_FINAL_FLUSH_FAILED, IS_VALUE, FINAL_FLUSH_FAILED},
    {TracePacket_trace_stats_tag, TraceStats_filter_stats_tag, FilterStats_errors_tag, NC_FILTER_ERRORS, IS_TOTAL, 0},

    {TracePacket_trace_config_tag, TraceConfig_buffers_tag, BufferConfig_fill_policy_tag, NC_DISCARDING_BUFFERS, IS_VALUE, DISCARD},

    {HEAP_DUMP, ProcessHeapSamples_rejected_concurrent_tag, NC_HEAP_PROFILE_STOPPED, IS_FLAG, 0},
    {HEAP_DUMP, ProcessHeapSamples_buffer_overran_tag, NC_HEAP_PROFILE_STOPPED, IS_FLAG, 0},
    {HEAP_DUMP, ProcessHeapSamples_buffer_corrupted_tag, NC_HEAP_PROFILE_STOPPED, IS_FLAG, 0},
    {HEAP_DUMP, ProcessHeapSamples_hit_guardrail_tag, NC_HEAP_PROFILE_STOPPED, IS_FLAG, 0},
    {HEAP_DUMP, ProcessHeapSamples_client_error_tag, NC_HEAP_PROFILE_STOPPED, IS_FLAG, 0},

    {TracePacket_android_log_tag, AndroidLog_stats_tag, AndroidLogPacketStats_num_failed_tag, NC_LOGS_FAILED, IS_TOTAL, 0},
    {TracePacket_journald_event_tag, 0, SystemdJournaldEvent_num_failed_tag, NC_JOURNAL_FAILED, IS_TOTAL, 0},
    {TracePacket_video_frame_error_tag, 0, VideoFrameError_reason_tag, NC_VIDEO_FAILED, IS_FLAG, 0},
    {TracePacket_perfetto_metatrace_tag, 0, PerfettoMetatrace_has_overruns_tag, NC_METATRACE_OVERRUNS, IS_FLAG, 0},
    {TracePacket_packages_list_tag, 0, PackagesList_parse_error_tag, NC_LISTS_FAILED, IS_FLAG, 0},
    {TracePacket_packages_list_tag, 0, PackagesList_read_error_tag, NC_LISTS_FAILED, IS_FLAG, 0},
    {TracePacket_android_game_intervention_list_tag, 0, AndroidGameInterventionList_parse_error_tag, NC_LISTS_FAILED, IS_FLAG, 0},
    {TracePacket_android_game_intervention_list_tag, 0, AndroidGameInterventionList_read_error_tag, NC_LISTS_FAILED, IS_FLAG, 0},
    {TracePacket_user_list_tag, 0, AndroidUserList_error_tag, NC_LISTS_FAILED, IS_FLAG, 0},
    {TracePacket_android_aflags_tag, 0, AndroidAflags_error_tag, NC_LISTS_FAILED, IS_FLAG, 0},
    /* clang-format on */
};

_Static_assert(NC_COUNT(rules) <= NC_MOST_LOSS_RULES, "each has a running total");

/* One payload's rules, and what the packet at hand says for each. */
typedef struct {
    const rule *rules;
    size_t count;
    uint64_t sums[MOST_RULES];
} reading;

/* True if some rule is about a field inside this one. */
static bool add_field(reading *self, uint32_t holder, const nc_field *field) {
    bool holds_more = false;
    for (size_t i = 0; i < self->count; i++) {
        const rule *each = &self->rules[i];
        holds_more |= each->holder == field->number;
        if (each->holder != holder || each->field != field->number)
            continue;
        if (each->means == IS_FLAG)
            self->sums[i] += field->value != 0;
        else if (nc_is_number(field))
            self->sums[i] += each->means == IS_VALUE ? field->value == each->value : field->value;
    }
    return holds_more;
}

/* A total that has fallen, or is another sequence's, is another recording's. */
static uint64_t growth_of(nc_running_total *last, const rule *each, uint64_t total,
                          const nc_payload *payload) {
    bool continues = last->is_set && last->sequence == payload->sequence && total >= last->total;
    uint64_t growth = continues ? total - last->total : each->means == IS_TOTAL ? total : 0;
    if (each->means == IS_TOTAL && total == 0)
        return 0; /* Many packets of such a payload do not give it. */
    *last = (nc_running_total){total, payload->sequence, .is_set = true};
    bool starts = each->means == IS_UP_TO_DATE &&
                  nc_find_number(payload->bytes, FtraceStats_phase_tag) == START_OF_TRACE;
    return starts ? 0 : growth;
}

static void apply_rules(nc_diagnosis *diagnosis, const nc_payload *payload) {
    const rule *first = rules, *end = rules + NC_COUNT(rules);
    if (payload->field == diagnosis->harmless_payload)
        return;
    while (first < end && first->payload != payload->field)
        first++;
    if (first == end) {
        diagnosis->harmless_payload = payload->field;
        return;
    }
    reading self = {.rules = first};
    while (first + self.count < end && first[self.count].payload == payload->field)
        self.count++;
    NC_EACH_FIELD (field, payload->bytes)
        if (add_field(&self, 0, &field))
            NC_EACH_FIELD (inner, nc_contents(&field))
                add_field(&self, field.number, &inner);

    for (const rule *each = first; each < first + self.count; each++) {
        uint64_t count = self.sums[each - first];
        if (each->means == IS_TOTAL || each->means == IS_UP_TO_DATE)
            count = growth_of(&diagnosis->running_totals[each - rules], each, count, payload);
        nc_count_flaws(diagnosis, each->flaw, count);
    }
}

/* A graph's packets count from 0, and a profiler's go on from one dump to the next. */
static void follow_dump(nc_diagnosis *diagnosis, const nc_payload *payload) {
    const bool is_graph = payload->field == TracePacket_heap_graph_tag;
    nc_dump *dump = &diagnosis->sequences.at[payload->sequence].dump;
    nc_message fields;
    nc_decode(&fields, payload->bytes);
    uint64_t index = nc_number_of(&fields, is_graph ? HeapGraph_index_tag : HeapProfile_index_tag);
    bool goes_on =
        nc_number_of(&fields, is_graph ? HeapGraph_continued_tag : HeapProfile_continued_tag);
    nc_count_flaws(diagnosis, is_graph ? NC_HEAP_GRAPH_GAPS : NC_HEAP_PROFILE_GAPS,
                   index != dump->next_index);
    *dump = (nc_dump){is_graph && !goes_on ? 0 : index + 1, goes_on ? payload->field : 0};
}

static bool is_refused_descriptor(nc_bytes bytes) {
    nc_message track, task;
    nc_decode(&track, bytes);
    if (!nc_has_number(&track, TrackDescriptor_uuid_tag))
        return true;
    if (nc_has_bytes(&track, TrackDescriptor_thread_tag)) {
        nc_decode(&task, nc_bytes_of(&track, TrackDescriptor_thread_tag));
        return !nc_has_number(&task, ThreadDescriptor_pid_tag) ||
               !nc_has_number(&task, ThreadDescriptor_tid_tag);
    }
    nc_decode(&task, nc_bytes_of(&track, TrackDescriptor_process_tag));
    return nc_has_bytes(&track, TrackDescriptor_process_tag) &&
           !nc_has_number(&task, ProcessDescriptor_pid_tag);
}

void nc_look_for_losses(nc_diagnosis *diagnosis, const nc_payload *payload) {
    switch (payload->field) {
    case TracePacket_track_descriptor_tag:
        nc_count_flaws(diagnosis, NC_REFUSED_DESCRIPTORS, is_refused_descriptor(payload->bytes));
        return;
    case TracePacket_heap_graph_tag:
    case TracePacket_profile_packet_tag: follow_dump(diagnosis, payload); break;
    case TracePacket_trace_config_tag:
        if (!nc_find_number(payload->bytes, TraceConfig_write_into_file_tag))
            return; /* Its buffers may then discard. */
        break;
    default: break;
    }
    apply_rules(diagnosis, payload);
}

void nc_count_unfinished_dumps(nc_diagnosis *diagnosis) {
    NC_EACH (sequence, diagnosis->sequences)
        if (sequence->dump.field)
            nc_tally_add(&diagnosis->flaws[sequence->dump.field == TracePacket_heap_graph_tag
                                               ? NC_HEAP_GRAPH_UNFINISHED
                                               : NC_HEAP_PROFILE_UNFINISHED],
                         1, NC_NOWHERE);
}
