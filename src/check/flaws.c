/* Puts the counted flaws into words. */
#include <inttypes.h>
#include <stdio.h>

#include "check/diagnosis.h"

#define LARGER_FTRACE_BUFFER                                                                       \
    "Record with a larger ftrace_config { buffer_size_kb }, a shorter drain_period_ms, or fewer "  \
    "kinds of event."
#define LARGER_BUFFER "Record with larger buffers { size_kb }, or with write_into_file."
#define LARGER_SHARED_BUFFER                                                                       \
    "Record with a larger producers { shm_size_kb } or larger buffers, or write fewer events."
#define LONGER_FLUSH "Record with a longer flush_timeout_ms, and see that no producer hangs."
#define FEWER_SAMPLES                                                                              \
    "Sample less often, or record with larger buffers: ring_buffer_pages, or perf's -m."
#define LONGER_STOP                                                                                \
    "Record with larger buffers, and a longer duration or data_source_stop_timeout_ms."
#define SEE_THE_LOG "The recorder's own log says why."

/* A message reads "COUNT NOUN[s] WHAT". */
static const struct {
    nc_severity severity;
    const char *kind, *statistic, *noun, *what, *remedy;
} wording[NC_FLAWS] = {
    [NC_FTRACE_GAPS] = {NC_WARNING, "ftrace_loss", "ftrace_cpu_has_data_loss", "ftrace bundle",
                        "marked as following lost events. Scheduling and slices that span such a "
                        "gap may be wrong.",
                        LARGER_FTRACE_BUFFER},
    [NC_FTRACE_OVERRUNS] = {NC_WARNING, "ftrace_loss", "ftrace_cpu_overrun_delta", "kernel event",
                            "overwritten in the kernel's buffer before the recorder read it.",
                            LARGER_FTRACE_BUFFER},
    [NC_FTRACE_DROPS] = {NC_WARNING, "ftrace_loss", "ftrace_cpu_dropped_events_delta",
                         "kernel event", "dropped because the kernel's buffer was full.",
                         LARGER_FTRACE_BUFFER},
    [NC_FTRACE_UNREADABLE] = {NC_WARNING, "ftrace_loss", "ftrace_abi_errors", "kind",
                              "of error met by the recorder in the kernel's pages, whose events "
                              "are missing.",
                              "Record with a newer Perfetto, or on another kernel."},
    [NC_KPROBE_MISSES] = {NC_WARNING, "ftrace_loss", "ftrace_kprobe_misses_delta", "kprobe hit",
                          "missed by the kernel.", "Probe functions that are called less often."},

    [NC_CHUNKS_DISCARDED] = {NC_WARNING, "buffer_full", "traced_buf_chunks_discarded", "chunk",
                             "discarded by a full buffer, so its data stops before the recording "
                             "does.",
                             LARGER_BUFFER},
    [NC_WRITER_LOSSES] = {NC_WARNING, "packet_loss", "traced_buf_trace_writer_packet_loss",
                          "loss report", "from producers that had to drop packets.",
                          LARGER_SHARED_BUFFER},
    [NC_SEQUENCE_GAPS] = {NC_WARNING, "packet_loss", "traced_buf_sequence_packet_loss", "gap",
                          "in the middle of sequences, where packets were dropped.",
                          LARGER_SHARED_BUFFER},
    [NC_ABI_VIOLATIONS] = {NC_WARNING, "packet_loss", "traced_buf_abi_violations", "chunk",
                           "malformed, and dropped by the tracing service.",
                           "A producer is writing over its shared memory, or its SDK is at fault."},
    [NC_PATCHES_FAILED] = {NC_NOTE, "packet_loss", "traced_buf_patches_failed", "late correction",
                           "to chunks that the buffer no longer had. Their packets may be missing.",
                           LARGER_BUFFER},
    [NC_FLUSHES_FAILED] = {NC_WARNING, "failed_flush", "traced_flushes_failed", "flush request",
                           "unanswered by some producer, whose events may be late or missing.",
                           LONGER_FLUSH},
    [NC_FINAL_FLUSH_FAILED] = {NC_WARNING, "failed_flush", "traced_final_flush_failed",
                               "final flush request",
                               "unanswered by some producer, whose last events may be missing.",
                               LONGER_FLUSH},
    [NC_FILTER_ERRORS] = {NC_WARNING, "packet_loss", "filter_errors", "packet",
                          "dropped by the recorder's trace filter as malformed.",
                          "See that the filter and the producers use the same schema."},
    [NC_DISCARDING_BUFFERS] = {NC_NOTE, "risky_config", "config_write_into_file_discard", "buffer",
                               "set to DISCARD in a recording that writes into a file. Such a "
                               "buffer stops for good if it is ever full.",
                               "Record with fill_policy: RING_BUFFER."},

    [NC_PERF_RECORDS_LOST] = {NC_WARNING, "lost_samples", "perf_cpu_lost_records", "perf record",
                              "lost in the kernel's buffer.", FEWER_SAMPLES},
    [NC_PERF_SAMPLES_SHED] = {NC_WARNING, "lost_samples", "perf_samples_skipped_dataloss", "sample",
                              "dropped because the profiler could not keep up.", FEWER_SAMPLES},
    [NC_PERF_SAMPLES_SKIPPED] = {NC_NOTE, "skipped_samples", "perf_samples_skipped", "sample",
                                 "with no stack, because the profiler could not read the process. "
                                 "That is usual for one that is short-lived or not profileable.",
                                 "If one that matters is missing, mark it profileable."},
    [NC_PERF_STOPPED] = {NC_WARNING, "lost_samples", "perf_guardrail_stop_ts", "profiler",
                         "stopped early by a limit on memory.",
                         "Sample less often, or raise max_daemon_memory_kb."},
    [NC_HEAP_PROFILE_STOPPED] = {NC_WARNING, "incomplete_heap_profile", "heapprofd_buffer_overran",
                                 "error",
                                 "reported by the heap profiler: a full or corrupt buffer, a "
                                 "limit, or a process that was being profiled already.",
                                 "Record with a larger shmem_size_bytes or "
                                 "sampling_interval_bytes, or with block_client."},
    [NC_HEAP_PROFILE_GAPS] = {NC_WARNING, "incomplete_heap_profile", "heapprofd_missing_packet",
                              "gap", "in the numbers of a heap profile's packets.", LARGER_BUFFER},
    [NC_HEAP_PROFILE_UNFINISHED] = {NC_WARNING, "incomplete_heap_profile",
                                    "heapprofd_non_finalized_profile", "heap profile",
                                    "with no last packet.", LONGER_STOP},
    [NC_HEAP_GRAPH_GAPS] = {NC_WARNING, "incomplete_heap_graph", "heap_graph_missing_packet", "gap",
                            "in the numbers of a heap graph's packets, so objects are missing.",
                            LARGER_BUFFER},
    [NC_HEAP_GRAPH_UNFINISHED] = {NC_WARNING, "incomplete_heap_graph",
                                  "heap_graph_non_finalized_graph", "heap graph",
                                  "with no last packet, so objects are missing.", LONGER_STOP},
    [NC_LOGS_FAILED] = {NC_WARNING, "source_error", "android_log_num_failed", "log message",
                        "that the recorder could not parse.", SEE_THE_LOG},
    [NC_JOURNAL_FAILED] = {NC_WARNING, "source_error", "systemd_journal_num_failed",
                           "journal record", "that the recorder could not read.", SEE_THE_LOG},
    [NC_VIDEO_FAILED] = {NC_WARNING, "source_error", "android_video_size_cap_hit", "video stream",
                         "stopped by an error or by a limit on size.",
                         "Raise max_stream_size_bytes. " SEE_THE_LOG},
    [NC_METATRACE_OVERRUNS] = {NC_WARNING, "source_error", "metatrace_overruns", "overrun",
                               "of the buffer for Perfetto's own events.",
                               "Record fewer of those."},
    [NC_LISTS_FAILED] = {NC_NOTE, "source_error", "packages_list_has_read_errors", "error",
                         "in reading the device's lists of packages, users, games or flags.",
                         SEE_THE_LOG},

    [NC_IGNORED_INTERNED] = {NC_ERROR, "uncleared_state",
                             "interned_data_skipped_incremental_state_invalid", "packet",
                             "with interned data on a sequence that has not been cleared, or not "
                             "since a loss. It is ignored, so the events that refer to it have no "
                             "names or are dropped.",
                             "The producer must set SEQ_INCREMENTAL_STATE_CLEARED in "
                             "sequence_flags on a sequence's first packet, and after a loss."},
    [NC_ANONYMOUS_PACKETS] = {NC_ERROR, "no_sequence_id", "track_event_missing_sequence_id",
                              "packet",
                              "with a track event or defaults, but no sequence id. "
                              "The trace processor drops those.",
                              "The producer must set trusted_packet_sequence_id."},
    [NC_UNTIMED_EVENTS] = {NC_ERROR, "refused_event", "track_event_missing_timestamp", "event",
                           "with no timestamp, which the trace processor drops.",
                           "The producer must stamp each track event and GPU counter."},
    [NC_REFUSED_EVENTS] = {NC_WARNING, "refused_event", "track_event_counter_invalid_track_uuid",
                           "track event",
                           "that the trace processor drops, for a counter with no value or no "
                           "counter's track, or for a process or thread id of 0.",
                           "The producer must describe a counter's track before it uses it, and "
                           "give each counter a value."},
    [NC_REFUSED_DESCRIPTORS] = {NC_WARNING, "refused_descriptor", "track_descriptor_missing_uuid",
                                "track descriptor",
                                "with no uuid, or for a process or a thread but without its ids.",
                                "The producer must give every track a uuid, a process its pid, and "
                                "a thread its pid and tid."},
    [NC_UNPLACED_ITEMS] = {NC_ERROR, "unplaced_in_payload", "clock_sync_failure_no_path", "event",
                           "inside payloads, such as logs, on a clock that has no path at that "
                           "point. The trace processor drops them.",
                           "A snapshot that lists realtime and boottime must come before them, "
                           "and the wall clock must not step back."},
    [NC_LATE_PACKETS] = {NC_WARNING, "late_events", "sorter_push_event_out_of_order", "packet",
                         "with events older than some that were flushed two rounds before. The "
                         "trace processor sorts a long trace by rounds, and drops such events.",
                         "Open it with trace_processor_shell --full-sort. Have the producer answer "
                         "flushes, or record with a longer flush_period_ms."},
    [NC_OVERLAPPING_SLICES] = {NC_WARNING, "misnested_slices",
                               "slice_drop_overlapping_complete_event", "slice",
                               "dropped for beginning inside another on the same track, and ending "
                               "after it.",
                               "The producer must put slices that overlap on tracks of their own."},
    [NC_DEEP_SLICES] = {NC_WARNING, "misnested_slices", "slice_max_depth_exceeded", "slice",
                        "dropped for being inside 512 others.",
                        "See that the producer ends each slice that it begins."},
    [NC_TRUNCATED_SLICES] = {NC_NOTE, "misnested_slices", "misplaced_end_event", "slice",
                             "still open at the end of the slice around them, and ended there.",
                             "The producer must end inner slices first, or put them on tracks of "
                             "their own."},
};

/* A ring buffer is meant to overwrite, but one that lost most of a recording is too small. */
static void find_overwriting(nc_diagnosis *diagnosis) {
    nc_tally lost = diagnosis->flaws[NC_BYTES_OVERWRITTEN];
    uint64_t written = NC_MAX(diagnosis->flaws[NC_BYTES_WRITTEN].count, lost.count);
    if (lost.count == 0)
        return;
    nc_finding *finding =
        nc_add_finding(diagnosis, lost.count >= written - lost.count ? NC_ERROR : NC_WARNING,
                       "overwritten", "traced_buf_bytes_overwritten", lost);
    NC_WRITE(finding->message,
             "Ring buffers overwrote %" PRIu64 " of the %" PRIu64
             " bytes written to them (%s), so the start of the recording is missing from their "
             "sources.",
             lost.count, written, nc_percentage(lost.count, written).text);
    NC_WRITE(finding->remedy, LARGER_BUFFER);
}

void nc_word_flaws(nc_diagnosis *diagnosis) {
    find_overwriting(diagnosis);
    for (nc_counted_flaw flaw = 0; flaw < NC_FLAWS; flaw++) {
        /* Where state was lost, a ring buffer has the blame, and lost_state says how much. */
        bool is_routine =
            flaw == NC_IGNORED_INTERNED && nc_timeline_summary(diagnosis->stage->timeline).lost > 0;
        if (wording[flaw].kind)
            nc_add_counted(diagnosis, is_routine ? NC_WARNING : wording[flaw].severity,
                           wording[flaw].kind, wording[flaw].statistic, diagnosis->flaws[flaw],
                           wording[flaw].noun, wording[flaw].what, wording[flaw].remedy);
    }
}
