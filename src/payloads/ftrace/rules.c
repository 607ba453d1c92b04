/* The slices and counters that the trace processor makes of the kernel's events. A track whose
 * values all come in one event has one rule, since a cut then carries them together. */
#include "payloads/ftrace/rules.h"

#include <inttypes.h>

/* clang-format off */

static const nc_word softirqs[] = {
    {0, "HI"}, {1, "TIMER"}, {2, "NET_TX"}, {3, "NET_RX"}, {4, "BLOCK"}, {5, "BLOCK_IOPOLL"},
    {6, "TASKLET"}, {7, "SCHED"}, {8, "HRTIMER"}, {9, "RCU"}, {NC_OTHER_NUMBERS, NULL}};

static const nc_word memory_kinds[] = {
    {0, "rss.file"}, {1, "rss.anon"}, {2, "swap"}, {3, "rss.shmem"}, {4, "unreclaimable"},
    {NC_OTHER_NUMBERS, "unknown"}};

static const nc_word memory_events[] = {
    {0, "min_flt"}, {1, "maj_flt"}, {2, "read_io"}, {3, "compaction"}, {4, "reclaim"},
    {5, "swp_flt"}, {6, "kern_alloc"}, {NC_OTHER_NUMBERS, NULL}};

static const nc_word thermal_zones[] = {
    {0, "BIG"}, {1, "MID"}, {2, "LITTLE"}, {3, "GPU"}, {4, "ISP"}, {5, "TPU"}, {6, "AUR"},
    {NC_OTHER_NUMBERS, NULL}};

static const nc_word runtime_states[] = {
    {0, "Active"}, {1, "Resuming"}, {2, NULL}, {3, "Suspending"},
    {NC_OTHER_NUMBERS, "Invalid State"}};

static const nc_word gpu_power_states[] = {
    {0, "OFF"}, {1, "PG"}, {2, "ON"}, {NC_OTHER_NUMBERS, "Unknown"}};

static const nc_word tcp_states[] = {
    {0, "TCP_UNKNOWN"}, {4, "TCP_FIN_WAIT1"}, {5, "TCP_FIN_WAIT2"}, {6, "TCP_TIME_WAIT"},
    {3, "TCP_SYN_RECV"}, {7, "TCP_CLOSE"}, {8, "TCP_CLOSE_WAIT"}, {9, "TCP_LAST_ACK"},
    {10, "TCP_LISTEN"}, {11, "TCP_CLOSING"}, {12, "TCP_NEW_SYN_RECV"}, {NC_OTHER_NUMBERS, NULL}};

static const nc_word scsi_commands[] = {
    {0, "TEST UNIT READY"}, {3, "REQUEST SENSE"}, {4, "FORMAT UNIT"}, {8, "READ (6)"},
    {10, "WRITE (6)"}, {18, "INQUIRY"}, {27, "START STOP UNIT"}, {29, "SEND DIAGNOSTIC"},
    {37, "READ CAPACITY (10)"}, {40, "READ (10)"}, {42, "WRITE (10)"}, {47, "VERIFY"},
    {52, "PRE-FETCH (10)"}, {53, "SYNCHRONIZE CACHE (10)"}, {59, "WRITE BUFFER"},
    {60, "READ BUFFER"}, {66, "UNMAP"}, {85, "MODE SELECT (10)"}, {90, "MODE SENSE (10)"},
    {136, "READ (16)"}, {138, "WRITE (16)"}, {144, "PRE-FETCH (16)"},
    {145, "SYNCHRONIZE CACHE (16)"}, {158, "READ CAPACITY (16)"}, {160, "REPORT LUNS"},
    {162, "SECURITY PROTOCOL IN"}, {181, "SECURITY PROTOCOL OUT"}, {NC_OTHER_NUMBERS, "UNDEFINED"}};

static const nc_word virtio_gpu_commands[] = {
    {0x100, "GET_DISPLAY_INFO"}, {0x101, "RESOURCE_CREATE_2D"}, {0x102, "RESOURCE_UNREF"},
    {0x103, "SET_SCANOUT"}, {0x104, "RESOURCE_FLUSH"}, {0x105, "TRANSFER_TO_HOST_2D"},
    {0x106, "RESOURCE_ATTACH_BACKING"}, {0x107, "RESOURCE_DETACH_BACKING"},
    {0x108, "GET_CAPSET_INFO"}, {0x109, "GET_CAPSET"}, {0x10a, "GET_EDID"},
    {0x10b, "RESOURCE_ASSIGN_UUID"}, {0x10c, "RESOURCE_CREATE_BLOB"}, {0x10d, "SET_SCANOUT_BLOB"},
    {0x200, "CTX_CREATE"}, {0x201, "CTX_DESTROY"}, {0x202, "CTX_ATTACH_RESOURCE"},
    {0x203, "CTX_DETACH_RESOURCE"}, {0x204, "RESOURCE_CREATE_3D"}, {0x205, "TRANSFER_TO_HOST_3D"},
    {0x206, "TRANSFER_FROM_HOST_3D"}, {0x207, "SUBMIT_3D"}, {0x208, "RESOURCE_MAP_BLOB"},
    {0x209, "RESOURCE_UNMAP_BLOB"}, {0x300, "UPDATE_CURSOR"}, {0x301, "MOVE_CURSOR"},
    {NC_OTHER_NUMBERS, ""}};

static const nc_word virtio_video_commands[] = {
    {0x100, "QUERY_CAPABILITY"}, {0x101, "STREAM_CREATE"}, {0x102, "STREAM_DESTROY"},
    {0x103, "STREAM_DRAIN"}, {0x104, "RESOURCE_CREATE"}, {0x105, "RESOURCE_QUEUE"},
    {0x106, "RESOURCE_DESTROY_ALL"}, {0x107, "QUEUE_CLEAR"}, {0x108, "GET_PARAMS"},
    {0x109, "SET_PARAMS"}, {0x10a, "QUERY_CONTROL"}, {0x10b, "GET_CONTROL"}, {0x10c, "SET_CONTROL"},
    {0x10d, "GET_PARAMS_EXT"}, {0x10e, "SET_PARAMS_EXT"}, {NC_OTHER_NUMBERS, "Unknown"}};

static const nc_word virtio_video_queues[] = {
    {0x100, "INPUT"}, {0x101, "OUTPUT"}, {NC_OTHER_NUMBERS, "Unknown"}};

/* clang-format on */

enum { KPROBE_BEGINS = 1, KPROBE_ENDS, KPROBE_INSTANT };
enum { CHECKPOINT_BEGINS, CHECKPOINT_GOES_ON, CHECKPOINT_ENDS };
enum { TCP_ESTABLISHED = 1, TCP_SYN_SENT = 2, TCP_STATES = 13 };
enum { VIDEO_COMMAND_NS = 100000 };

static bool has_text(const nc_kernel_event *event, unsigned field, const char *text) {
    return nc_same_bytes(nc_bytes_of(&event->fields, field), nc_string(text));
}

static bool yield(nc_kernel_event *event, uint64_t number) {
    event->number = number;
    return true;
}

static uint64_t hash_of(const nc_kernel_event *event, uint64_t seed, unsigned field) {
    return nc_hash_bytes(seed, nc_bytes_of(&event->fields, field));
}

static bool is_from_5_10(nc_kernel_event *event) {
    return event->kernel->version >= NC_KERNEL_VERSION(5, 10);
}

static bool is_from_6_1(nc_kernel_event *event) {
    return event->kernel->version >= NC_KERNEL_VERSION(6, 1);
}

static bool is_from_5_10_to_6_1(nc_kernel_event *event) {
    return is_from_5_10(event) && !is_from_6_1(event);
}

static bool length_in_kib(nc_kernel_event *event) {
    return yield(event, nc_field_of(event, IonStat_len_tag) / NC_KIB);
}

static bool ion_heap_change(nc_kernel_event *event) {
    uint64_t length = nc_field_of(event, IonHeapGrow_len_tag);
    return yield(event, event->field == FtraceEvent_ion_heap_grow_tag ? length : -length);
}

static bool ion_heap_total(nc_kernel_event *event) {
    ion_heap_change(event);
    return yield(event, event->number + nc_field_of(event, IonHeapGrow_total_allocated_tag));
}

static bool is_own_memory(nc_kernel_event *event) {
    if (event->field == FtraceEvent_rss_stat_throttled_tag)
        return nc_field_of(event, RssStatThrottled_curr_tag);
    return (!nc_has_number(&event->fields, RssStat_curr_tag) ||
            !nc_has_number(&event->fields, RssStat_mm_id_tag) ||
            nc_field_of(event, RssStat_curr_tag));
}

static bool is_others_memory(nc_kernel_event *event) {
    return !is_own_memory(event);
}

static bool oom_score(nc_kernel_event *event) {
    int16_t score = (int16_t)nc_field_of(event, OomScoreAdjUpdate_oom_score_adj_tag);
    return yield(event, (uint64_t)score);
}

static bool kgsl_frequency(nc_kernel_event *event) {
    return yield(event, nc_field_of(event, KgslGpuFrequency_gpu_freq_tag) * 1000);
}

static bool is_ip_packet(nc_kernel_event *event) {
    enum { IP = 0x800, IPV6 = 0x86dd };
    uint64_t protocol = nc_field_of(event, KfreeSkb_protocol_tag);
    return protocol == IP || protocol == IPV6;
}

/* Streams are numbered in the order of their first events. */
static bool tcp_stream(nc_kernel_event *event) {
    enum { INET = 2, INET6 = 10, TCP = 6 };
    uint64_t family = nc_field_of(event, InetSockSetState_family_tag);
    nc_map *sockets = &event->ftrace->sockets;
    return nc_field_of(event, InetSockSetState_protocol_tag) == TCP &&
           (family == INET || family == INET6) &&
           nc_field_of(event, InetSockSetState_newstate_tag) < TCP_STATES &&
           nc_field_of(event, InetSockSetState_oldstate_tag) < TCP_STATES &&
           yield(event, nc_map_intern(event->parser->arena, sockets,
                                      nc_field_of(event, InetSockSetState_skaddr_tag),
                                      event->parser->machine, sockets->count + 1));
}

static bool ufs_commands_in_flight(nc_kernel_event *event) {
    uint64_t doorbell = nc_field_of(event, UfshcdCommand_doorbell_tag);
    return yield(event, doorbell ? (uint64_t)__builtin_popcountll(doorbell)
                                 : nc_field_of(event, UfshcdCommand_str_t_tag) != 1);
}

static bool ufs_group(nc_kernel_event *event) {
    uint32_t group = (uint32_t)nc_field_of(event, UfshcdCommand_group_id_tag);
    event->text = group ? nc_format(event->parser, " (GID=0x%" PRIx32 ")", group) : NC_NO_BYTES;
    return true;
}

/* The trace processor puts the states in the order of how much is on. */
static bool ufs_clock_state(nc_kernel_event *event) {
    static const uint8_t levels[] = {0, 3, 1, 2};
    uint64_t state = nc_field_of(event, UfshcdClkGating_state_tag);
    return yield(event, state < NC_COUNT(levels) ? levels[state] : 0);
}

static bool suspend_step(nc_kernel_event *event) {
    /* This one's value is a CPU, and it ends on another. */
    uint64_t value = has_text(event, SuspendResume_action_tag, "timekeeping_freeze")
                         ? 0
                         : nc_field_of(event, SuspendResume_val_tag);
    nc_bytes action = nc_bytes_of(&event->fields, SuspendResume_action_tag);
    event->text = nc_format(event->parser, "%.*s(%" PRId32 ")", NC_TEXT(action), (int32_t)value);
    return yield(event, has_text(event, SuspendResume_action_tag, "suspend_enter")
                            ? 0
                            : nc_hash_bytes(0, event->text));
}

/* A suspend that fails while freezing never says that it has ended. */
static bool ends_failed_suspend(nc_kernel_event *event) {
    return has_text(event, SuspendResume_action_tag, "thaw_processes") && yield(event, 0);
}

static bool device_and_driver(nc_kernel_event *event) {
    return yield(event, hash_of(event, hash_of(event, 0, DevicePmCallbackStart_device_tag),
                                DevicePmCallbackStart_driver_tag));
}

static bool place_in_file(nc_kernel_event *event) {
    bool begins = event->field == FtraceEvent_android_fs_dataread_start_tag;
    unsigned inode = begins ? AndroidFsDatareadStart_ino_tag : AndroidFsDatareadEnd_ino_tag;
    unsigned offset = begins ? AndroidFsDatareadStart_offset_tag : AndroidFsDatareadEnd_offset_tag;
    return yield(event, nc_key(nc_field_of(event, inode), nc_field_of(event, offset)));
}

static bool mali_state(nc_kernel_event *event) {
    event->text = nc_string(nc_ftrace_event_name(event->field) + strlen("mali_mali_PM_MCU_"));
    return true;
}

static bool virtio_gpu_queue(nc_kernel_event *event) {
    bool is_control = has_text(event, VirtioGpuCmdQueue_name_tag, "control");
    event->text = nc_string(is_control ? "Control" : "Cursor");
    return is_control || has_text(event, VirtioGpuCmdQueue_name_tag, "cursor");
}

static bool is_bound_fence(nc_kernel_event *event) {
    return !has_text(event, DmaFenceInit_timeline_tag, "unbound");
}

static bool job_fence(nc_kernel_event *event) {
    bool is_done = event->field == FtraceEvent_drm_sched_job_done_tag;
    unsigned context =
        is_done ? DrmSchedJobDone_fence_context_tag : DrmSchedJobRun_fence_context_tag;
    unsigned seqno = is_done ? DrmSchedJobDone_fence_seqno_tag : DrmSchedJobRun_fence_seqno_tag;
    return yield(event, nc_key(nc_field_of(event, context), nc_field_of(event, seqno)));
}

static bool sensor_delay(nc_kernel_event *event) {
    return yield(event, nc_field_of(event, CrosEcSensorhubData_current_time_tag) -
                            nc_field_of(event, CrosEcSensorhubData_current_timestamp_tag));
}

/* clang-format off */

#define RULE(first, what, ...) {.event = FtraceEvent_##first##_tag, .type = (what), __VA_ARGS__}
#define BEGIN(event, ...) RULE(event, NC_BEGIN, __VA_ARGS__)
#define END(event, ...) RULE(event, NC_END, __VA_ARGS__)
#define INSTANT(event, ...) RULE(event, NC_COMPLETE, __VA_ARGS__)
#define COUNTER(event, ...) RULE(event, NC_COUNTER, __VA_ARGS__)
#define PAIR(begin, end, ...) BEGIN(begin, __VA_ARGS__), END(end, __VA_ARGS__)

#define UP_TO(last) .last_event = FtraceEvent_##last##_tag

/* TEXT(format, fields...) */
#define TEXT(...) TEXT_WITH(__VA_ARGS__, 0)
#define TEXT_WITH(text, ...) {.format = (text), .fields = {__VA_ARGS__}}

/* It ends whatever is innermost. */
#define ANY .category = NULL

/* The event ends one slice, and may make another. */
#define ENTANGLED .flags = NC_ENTANGLED

/* One event gives a counter and a slice's edge, and a cut may carry it for either. */
#define WITH_COUNTER .flags = NC_IS_ALLOCATION

#define ON_CPU(title) .track = TEXT(title " %u", NC_ITS_CPU)
#define OF_ITS_THREAD .thread = NC_ITS_THREAD
#define OF_ITS_PROCESS OF_ITS_THREAD, .is_of_process = true
#define RSS(message) .when = {message##_size_tag, NC_IS_ABOVE, -1}, .words = memory_kinds, \
    .id = message##_mm_id_tag, .value = message##_size_tag
#define IRQS ON_CPU("Irq Cpu"), .category = "irq"
#define SOFTIRQS ON_CPU("SoftIrq Cpu"), .category = "irq"
#define HYPERVISOR ON_CPU("pkVM Hypervisor CPU"), .name = TEXT("hyp"), .category = "pkvm_hyp"
#define HOTPLUG .track = TEXT("CPU Hotplug %u", CpuhpEnter_cpu_tag)
#define SUSPENDS .track = TEXT("Suspend/Resume Latency"), .id = NC_PREPARED
#define WAKELOCK TEXT("Wakelock(%s)", WakeupSourceActivate_name_tag)
#define CHECKPOINTS .process = NC_ITS_THREAD, .track = TEXT("f2fs_ckpt %u", NC_ITS_THREAD), \
    ENTANGLED
#define IDLE_FUNCTIONS .when = {NC_ITS_THREAD, NC_IS, 0}, \
    .track = TEXT("swapper%u -funcgraph", NC_ITS_CPU)
#define THREAD_FUNCTIONS .when = {NC_ITS_THREAD, NC_IS_NOT, 0}, OF_ITS_THREAD, \
    .track = TEXT("Funcgraph")
#define STREAMS .prepare = tcp_stream, .track = TEXT("TCP stream#%u", NC_PREPARED), ENTANGLED
#define UFS_TAGS .track = TEXT("io.ufs.command.tag[%3]", UfshcdCommand_tag_tag)
#define FENCES .prepare = is_bound_fence, .id = DmaFenceInit_seqno_tag, .name = TEXT("fence"), \
    .track = TEXT("fence-%s-%u", DmaFenceInit_timeline_tag, DmaFenceInit_context_tag)
#define VIRTIO_GPU .prepare = virtio_gpu_queue, .id = VirtioGpuCmdQueue_seqno_tag, \
    .track = TEXT("Virtgpu %s Queue", NC_PREPARED)
#define VIRTIO_GPU_FREE .prepare = virtio_gpu_queue, .value = VirtioGpuCmdQueue_num_free_tag, \
    .track = TEXT("Virtgpu %s Free", NC_PREPARED)
#define VIDEO_QUEUES .words = virtio_video_queues, .id = VirtioVideoResourceQueue_resource_id_tag, \
    .key = VirtioVideoResourceQueue_queue_type_tag, \
    .track = TEXT("virtio_video stream #%u %w", VirtioVideoResourceQueue_stream_id_tag, \
        VirtioVideoResourceQueue_queue_type_tag)
#define VIDEO_COMMAND(title) .track = TEXT("virtio_video stream #%u " title, \
        VirtioVideoCmd_stream_id_tag), \
    .name = TEXT("%w", VirtioVideoCmd_type_tag), .words = virtio_video_commands, \
    .duration = VIDEO_COMMAND_NS, .flags = NC_UNNESTED | NC_KEEPS_TIME
#define V4L2(title) .category = "Video 4 Linux 2", \
    .name = TEXT(title " minor=%d seq=%u type=%u index=%u", V4l2Qbuf_minor_tag, \
        V4l2Qbuf_sequence_tag, V4l2Qbuf_type_tag, V4l2Qbuf_index_tag), \
    .longest_name = 63
#define VB2(title) .category = "Video 4 Linux 2", \
    .name = TEXT("vb2_v4l2_" title " minor=%d seq=%u type=0 index=0", Vb2V4l2Qbuf_minor_tag, \
        Vb2V4l2Qbuf_sequence_tag), \
    .longest_name = 63
#define PANEL(title, field) .track = TEXT(title "[%u]", field), .name = TEXT(title)
#define FIRMWARE .track = TEXT("Firmware"), .time = FwtpPerfettoSlice_timestamp_tag, ENTANGLED
#define TIPC .category = "tipc"

const nc_rule nc_rules[] = {
    /* Interrupts, timers and deferred work */
    BEGIN(irq_handler_entry, IRQS, .name = TEXT("IRQ (%s)", IrqHandlerEntry_name_tag),
          .longest_name = 254),
    END(irq_handler_exit, IRQS),
    BEGIN(local_timer_entry, IRQS, .name = TEXT("IRQ (LocalTimer)")),
    END(local_timer_exit, IRQS),
    BEGIN(softirq_entry, SOFTIRQS, .name = TEXT("%w", SoftirqEntry_vec_tag), .words = softirqs),
    END(softirq_exit, SOFTIRQS),
    BEGIN(hrtimer_expire_entry, ON_CPU("Hrtimer Cpu"), .category = "hrtimer",
          .name = TEXT("%k", HrtimerExpireEntry_function_tag)),
    END(hrtimer_expire_exit, ON_CPU("Hrtimer Cpu"), .category = "hrtimer"),
    BEGIN(workqueue_execute_start, .category = "workqueue",
          .name = TEXT("%k", WorkqueueExecuteStart_function_tag)),
    END(workqueue_execute_end, .category = "workqueue"),
    INSTANT(signal_generate, .thread = SignalGenerate_pid_tag, .name = TEXT("signal_generate")),
    INSTANT(signal_deliver, .name = TEXT("signal_deliver")),

    /* Functions */
    BEGIN(funcgraph_entry, IDLE_FUNCTIONS, .name = TEXT("%k", FuncgraphEntry_func_tag)),
    BEGIN(funcgraph_entry, THREAD_FUNCTIONS, .name = TEXT("%k", FuncgraphEntry_func_tag)),
    END(funcgraph_exit, IDLE_FUNCTIONS, .name = TEXT("%k", FuncgraphExit_func_tag)),
    END(funcgraph_exit, THREAD_FUNCTIONS, .name = TEXT("%k", FuncgraphExit_func_tag)),
    BEGIN(kprobe_event, .when = {KprobeEvent_type_tag, NC_IS, KPROBE_BEGINS},
          .name = TEXT("%s", KprobeEvent_name_tag)),
    END(kprobe_event, .when = {KprobeEvent_type_tag, NC_IS, KPROBE_ENDS},
        .name = TEXT("%s", KprobeEvent_name_tag)),
    INSTANT(kprobe_event, .when = {KprobeEvent_type_tag, NC_IS, KPROBE_INSTANT},
            .name = TEXT("%s", KprobeEvent_name_tag)),

    /* CPUs */
    COUNTER(cpu_frequency, .track = TEXT("cpufreq"), .key = CpuFrequency_cpu_id_tag,
            .value = CpuFrequency_state_tag),
    COUNTER(cpu_idle, .track = TEXT("cpuidle"), .key = CpuIdle_cpu_id_tag,
            .value = CpuIdle_state_tag),
    COUNTER(cpu_frequency_limits,
            .track = TEXT("Cpu %u Max Freq Limit", CpuFrequencyLimits_cpu_id_tag),
            .value = CpuFrequencyLimits_max_freq_tag),
    COUNTER(cpu_frequency_limits,
            .track = TEXT("Cpu %u Min Freq Limit", CpuFrequencyLimits_cpu_id_tag),
            .value = CpuFrequencyLimits_min_freq_tag),
    COUNTER(dcvsh_freq, .track = TEXT("cpufreq_throttle"), .key = DcvshFreq_cpu_tag,
            .value = DcvshFreq_freq_tag),
    COUNTER(sched_cpu_util_cfs, .track = TEXT("Cpu %u Util", SchedCpuUtilCfs_cpu_tag),
            .value = SchedCpuUtilCfs_cpu_util_tag),
    BEGIN(cpuhp_enter, HOTPLUG, .category = "cpu", .name = TEXT("cpuhp(%d)", CpuhpEnter_idx_tag)),
    BEGIN(cpuhp_multi_enter, HOTPLUG, .category = "cpu",
          .name = TEXT("cpuhp(%d)", CpuhpEnter_idx_tag)),
    END(cpuhp_exit, HOTPLUG),
    PAIR(hyp_enter, hyp_exit, HYPERVISOR),
    PAIR(hypervisor_hyp_enter, hypervisor_hyp_exit, HYPERVISOR),

    /* Memory */
    BEGIN(mm_vmscan_direct_reclaim_begin, .name = TEXT("mm_vmscan_direct_reclaim")),
    END(mm_vmscan_direct_reclaim_end, ANY),
    BEGIN(mm_vmscan_memcg_reclaim_begin, .name = TEXT("mm_vmscan_memcg_reclaim")),
    END(mm_vmscan_memcg_reclaim_end, ANY),
    BEGIN(mm_shrink_slab_start, .name = TEXT("mm_vmscan_shrink_slab")),
    END(mm_shrink_slab_end, ANY),
    PAIR(pixel_mm_kswapd_wake, pixel_mm_kswapd_done, .name = TEXT("kswapd_efficiency")),
    BEGIN(cma_alloc_start, .prepare = is_from_5_10, .name = TEXT("mm_cma_alloc")),
    END(cma_alloc_info, .prepare = is_from_5_10_to_6_1),
    END(cma_alloc_finish, .prepare = is_from_6_1),
    INSTANT(mark_victim, .thread = MarkVictim_pid_tag, .name = TEXT("mem.oom_kill")),
    COUNTER(oom_score_adj_update, .prepare = oom_score, .is_of_process = true,
            .thread = OomScoreAdjUpdate_pid_tag, .track = TEXT("oom_score_adj"),
            .value = NC_PREPARED),
    COUNTER(rss_stat, RSS(RssStat), .prepare = is_own_memory, OF_ITS_PROCESS,
            .track = TEXT("mem.%w", RssStat_member_tag)),
    RULE(rss_stat, NC_CHARGE, RSS(RssStat), .prepare = is_others_memory,
         .name = TEXT("mem.%w", RssStat_member_tag)),
    RULE(rss_stat, NC_CLAIM, .when = {RssStat_curr_tag, NC_IS_NOT, 0}, .id = RssStat_mm_id_tag),
    COUNTER(rss_stat_throttled, RSS(RssStatThrottled), .prepare = is_own_memory, OF_ITS_PROCESS,
            .track = TEXT("mem.%w", RssStatThrottled_member_tag)),
    RULE(rss_stat_throttled, NC_CHARGE, RSS(RssStatThrottled), .prepare = is_others_memory,
         .name = TEXT("mem.%w", RssStatThrottled_member_tag)),
    RULE(rss_stat_throttled, NC_CLAIM, .when = {RssStatThrottled_curr_tag, NC_IS_NOT, 0},
         .id = RssStatThrottled_mm_id_tag),
    COUNTER(dmabuf_rss_stat, OF_ITS_PROCESS, .track = TEXT("mem.dmabuf_rss"),
            .value = DmabufRssStat_rss_tag),
    COUNTER(mm_event_record, OF_ITS_PROCESS,
            .track = TEXT("mem.mm.%w.count", MmEventRecord_type_tag), .words = memory_events,
            .value = MmEventRecord_count_tag),
    RULE(ion_heap_shrink, NC_COUNTER, UP_TO(ion_heap_grow), .prepare = ion_heap_total,
         .track = TEXT("mem.ion.%s", IonHeapGrow_heap_name_tag), .value = NC_PREPARED),
    RULE(ion_heap_shrink, NC_COUNTER, UP_TO(ion_heap_grow), .prepare = ion_heap_change,
         OF_ITS_THREAD, .track = TEXT("mem.ion_change.%s", IonHeapGrow_heap_name_tag),
         .value = NC_PREPARED),
    COUNTER(ion_stat, .track = TEXT("mem.ion"), .value = IonStat_total_allocated_tag),
    COUNTER(ion_stat, OF_ITS_THREAD, .track = TEXT("mem.ion_change"), .value = IonStat_len_tag,
            WITH_COUNTER),
    BEGIN(ion_stat, .when = {IonStat_len_tag, NC_IS_ABOVE, 0}, .prepare = length_in_kib,
          .track = TEXT("mem.ion_buffer"), .id = IonStat_buffer_id_tag,
          .name = TEXT("%u kB", NC_PREPARED), WITH_COUNTER),
    END(ion_stat, .when = {IonStat_len_tag, NC_IS_BELOW, 1}, .track = TEXT("mem.ion_buffer"),
        .id = IonStat_buffer_id_tag, WITH_COUNTER),
    COUNTER(dma_heap_stat, .track = TEXT("mem.dma_heap"), .value = DmaHeapStat_total_allocated_tag),
    COUNTER(dma_heap_stat, OF_ITS_THREAD, .track = TEXT("mem.dma_heap_change"),
            .value = DmaHeapStat_len_tag, WITH_COUNTER),
    BEGIN(dma_heap_stat, .when = {DmaHeapStat_len_tag, NC_IS_ABOVE, 0}, .prepare = length_in_kib,
          .track = TEXT("mem.dma_buffer"), .id = DmaHeapStat_inode_tag,
          .name = TEXT("%u kB", NC_PREPARED), WITH_COUNTER),
    END(dma_heap_stat, .when = {DmaHeapStat_len_tag, NC_IS_BELOW, 1},
        .track = TEXT("mem.dma_buffer"), .id = DmaHeapStat_inode_tag, WITH_COUNTER),
    COUNTER(fastrpc_dma_stat, .track = TEXT("mem.fastrpc[%u]", FastrpcDmaStat_cid_tag),
            .value = FastrpcDmaStat_total_allocated_tag),
    COUNTER(fastrpc_dma_stat, OF_ITS_THREAD,
            .track = TEXT("mem.fastrpc_change[%u]", FastrpcDmaStat_cid_tag),
            .value = FastrpcDmaStat_len_tag),

    /* Power and heat */
    COUNTER(clock_set_rate, .track = TEXT("%s Frequency", ClockSetRate_name_tag),
            .value = ClockSetRate_state_tag),
    RULE(clock_enable, NC_COUNTER, UP_TO(clock_disable),
         .track = TEXT("%s State", ClockEnable_name_tag), .value = ClockEnable_state_tag),
    COUNTER(devfreq_frequency, .track = TEXT("%s", DevfreqFrequency_dev_name_tag),
            .key = NC_ITS_FIELD, .value = DevfreqFrequency_freq_tag),
    COUNTER(thermal_temperature,
            .track = TEXT("%s Temperature", ThermalTemperature_thermal_zone_tag),
            .value = ThermalTemperature_temp_tag),
    COUNTER(cdev_update, .track = TEXT("%s Cooling Device", CdevUpdate_type_tag),
            .value = CdevUpdate_target_tag),
    COUNTER(thermal_exynos_acpm_bulk,
            .track = TEXT("%w Temperature", ThermalExynosAcpmBulk_tz_id_tag),
            .words = thermal_zones, .value = ThermalExynosAcpmBulk_current_temp_tag,
            .time = ThermalExynosAcpmBulk_timestamp_tag),
    COUNTER(thermal_exynos_acpm_high_overhead,
            .track = TEXT("%w Temperature", ThermalExynosAcpmHighOverhead_tz_id_tag),
            .words = thermal_zones, .value = ThermalExynosAcpmHighOverhead_current_temp_tag),
    COUNTER(bcl_irq_trigger, .track = TEXT("bcl_irq_throttle"),
            .value = BclIrqTrigger_throttle_tag),
    COUNTER(param_set_value_cpm, .track = TEXT("%s", ParamSetValueCpm_body_tag),
            .key = NC_ITS_FIELD, .value = ParamSetValueCpm_value_tag,
            .time = ParamSetValueCpm_timestamp_tag),
    RULE(wakeup_source_activate, NC_HOLD, .track = WAKELOCK, .name = WAKELOCK, .longest_name = 31),
    RULE(wakeup_source_deactivate, NC_RELEASE, .track = WAKELOCK),
    BEGIN(suspend_resume, .when = {SuspendResume_start_tag, NC_IS_NOT, 0}, .prepare = suspend_step,
          SUSPENDS, .name = TEXT("%s", NC_PREPARED), .longest_name = 63),
    END(suspend_resume, .when = {SuspendResume_start_tag, NC_IS, 0}, .prepare = suspend_step,
        SUSPENDS),
    END(suspend_resume, .when = {SuspendResume_start_tag, NC_IS, 0}, .prepare = ends_failed_suspend,
        SUSPENDS),
    BEGIN(device_pm_callback_start, .prepare = device_and_driver, SUSPENDS,
          .name = TEXT("%s %s", DevicePmCallbackStart_device_tag,
              DevicePmCallbackStart_driver_tag)),
    END(device_pm_callback_end, .prepare = device_and_driver, SUSPENDS),
    BEGIN(suspend_resume_minimal, .when = {SuspendResumeMinimal_start_tag, NC_IS_NOT, 0},
          .track = TEXT("Suspend/Resume Minimal"), .name = TEXT("Suspended")),
    END(suspend_resume_minimal, .when = {SuspendResumeMinimal_start_tag, NC_IS, 0},
        .track = TEXT("Suspend/Resume Minimal")),
    END(rpm_status, .track = TEXT("%s", RpmStatus_name_tag), ENTANGLED),
    BEGIN(rpm_status, .track = TEXT("%s", RpmStatus_name_tag), ENTANGLED,
          .name = TEXT("%w", RpmStatus_status_tag), .words = runtime_states),

    /* Storage */
    PAIR(block_io_start, block_io_done, .track = TEXT("block_io"), .key = BlockIoStart_dev_tag,
         .name = TEXT("block_io")),
    BEGIN(android_fs_dataread_start, .prepare = place_in_file, .track = TEXT("android_fs"),
          .id = NC_PREPARED, .name = TEXT("android_fs_data_read")),
    END(android_fs_dataread_end, .prepare = place_in_file, .track = TEXT("android_fs"),
        .id = NC_PREPARED),
    END(f2fs_write_checkpoint,
        .when = {F2fsWriteCheckpoint_phase_tag, NC_IS_NOT, CHECKPOINT_GOES_ON}, CHECKPOINTS),
    BEGIN(f2fs_write_checkpoint, .when = {F2fsWriteCheckpoint_phase_tag, NC_IS, CHECKPOINT_BEGINS},
          CHECKPOINTS, .name = TEXT("F2fs Write Checkpoint")),
    RULE(f2fs_iostat, NC_LEVEL, .track = TEXT("f2fs_iostat"), .key = F2fsIostat_dev_tag),
    RULE(f2fs_iostat_latency, NC_LEVEL, .track = TEXT("f2fs_iostat_latency"),
         .key = F2fsIostatLatency_dev_tag),
    COUNTER(ufshcd_command, .prepare = ufs_commands_in_flight,
            .track = TEXT("io.ufs.command.count"), .value = NC_PREPARED, WITH_COUNTER),
    BEGIN(ufshcd_command, .when = {UfshcdCommand_str_t_tag, NC_IS, 0}, .prepare = ufs_group,
          UFS_TAGS, .name = TEXT("%w%s", UfshcdCommand_opcode_tag, NC_PREPARED),
          .words = scsi_commands),
    END(ufshcd_command, .when = {UfshcdCommand_str_t_tag, NC_IS_NOT, 0}, UFS_TAGS, WITH_COUNTER),
    COUNTER(ufshcd_clk_gating, .prepare = ufs_clock_state,
            .track = TEXT("io.ufs.clkgating (OFF:0/REQ_OFF/REQ_ON/ON:3)"), .value = NC_PREPARED),

    /* Networks */
    RULE(netif_receive_skb, NC_ADDEND, .track = TEXT("%s Received", NetifReceiveSkb_name_tag),
         .value = NetifReceiveSkb_len_tag),
    RULE(net_dev_xmit, NC_ADDEND, .when = {NetDevXmit_rc_tag, NC_IS, 0},
         .track = TEXT("%s Transmitted", NetDevXmit_name_tag), .value = NetDevXmit_len_tag),
    RULE(kfree_skb, NC_TALLY, .prepare = is_ip_packet, .track = TEXT("Kfree Skb IP Prot")),
    BEGIN(napi_gro_receive_entry, ON_CPU("Napi Gro Cpu"), .category = "napi_gro",
          .name = TEXT("%s", NapiGroReceiveEntry_name_tag)),
    END(napi_gro_receive_exit, ON_CPU("Napi Gro Cpu"), .category = "napi_gro"),
    END(inet_sock_set_state, STREAMS),
    BEGIN(inet_sock_set_state, STREAMS, .category = "tcp_state",
          .when = {InetSockSetState_newstate_tag, NC_IS, TCP_SYN_SENT},
          .name = TEXT("TCP_SYN_SENT(pid=%u)", NC_ITS_THREAD)),
    BEGIN(inet_sock_set_state, STREAMS, .category = "tcp_state",
          .when = {InetSockSetState_newstate_tag, NC_IS, TCP_ESTABLISHED},
          .name = TEXT("TCP_ESTABLISHED(sport=%u,dport=%u)", InetSockSetState_sport_tag,
              InetSockSetState_dport_tag)),
    BEGIN(inet_sock_set_state, STREAMS, .category = "tcp_state",
          .name = TEXT("%w", InetSockSetState_newstate_tag), .words = tcp_states),
    INSTANT(tcp_retransmit_skb, .track = TEXT("TCP Retransmit Skb"), .category = "tcp_event",
            .name = TEXT("sport=%u,dport=%u", TcpRetransmitSkb_sport_tag,
                TcpRetransmitSkb_dport_tag)),

    /* GPUs */
    COUNTER(gpu_frequency, .track = TEXT("gpufreq"), .key = GpuFrequency_gpu_id_tag,
            .value = GpuFrequency_state_tag),
    COUNTER(kgsl_gpu_frequency, .prepare = kgsl_frequency, .track = TEXT("gpufreq"),
            .key = KgslGpuFrequency_gpu_id_tag, .value = NC_PREPARED),
    RULE(dma_fence_init, NC_QUEUE_CREATE, FENCES),
    RULE(dma_fence_emit, NC_QUEUE_ADD, FENCES),
    RULE(dma_fence_signaled, NC_QUEUE_DONE, FENCES),
    BEGIN(dma_fence_wait_start, .name = TEXT("dma_fence_wait")),
    END(dma_fence_wait_end, ANY),
    INSTANT(drm_sched_job, .name = TEXT("drm_sched_job_queue")),
    INSTANT(drm_sched_job_queue, .name = TEXT("drm_sched_job_queue")),
    RULE(drm_run_job, NC_QUEUE_ADD, .flags = NC_HAS_COOKIE,
         .track = TEXT("sched-%s", DrmRunJob_name_tag), .name = TEXT("job"),
         .id = DrmRunJob_fence_tag),
    RULE(drm_sched_process_job, NC_QUEUE_DONE, .id = DrmSchedProcessJob_fence_tag),
    RULE(drm_sched_job_run, NC_QUEUE_ADD, .flags = NC_HAS_COOKIE, .prepare = job_fence,
         .track = TEXT("sched-%s", DrmSchedJobRun_name_tag), .name = TEXT("job"),
         .id = NC_PREPARED),
    RULE(drm_sched_job_done, NC_QUEUE_DONE, .prepare = job_fence, .id = NC_PREPARED),
    PAIR(mali_mali_CSF_INTERRUPT_START, mali_mali_CSF_INTERRUPT_END, ON_CPU("Mali Irq Cpu"),
         .name = TEXT("mali_CSF_INTERRUPT")),
    RULE(mali_mali_PM_MCU_HCTL_CORES_DOWN_SCALE_NOTIFY_PEND, NC_END,
         UP_TO(mali_mali_PM_MCU_RESET_WAIT), ENTANGLED, .track = TEXT("mali_mcu_state")),
    RULE(mali_mali_PM_MCU_HCTL_CORES_DOWN_SCALE_NOTIFY_PEND, NC_BEGIN,
         UP_TO(mali_mali_PM_MCU_RESET_WAIT), ENTANGLED, .prepare = mali_state,
         .track = TEXT("mali_mcu_state"), .name = TEXT("%s", NC_PREPARED)),
    COUNTER(mali_gpu_power_state, .track = TEXT("mali_gpu_power_state"),
            .value = MaliGpuPowerState_to_state_tag),
    END(gpu_power_state, ENTANGLED, .track = TEXT("powervr_gpu_power_state")),
    BEGIN(gpu_power_state, ENTANGLED, .track = TEXT("powervr_gpu_power_state"),
          .name = TEXT("%w", GpuPowerState_new_state_tag), .words = gpu_power_states),
    COUNTER(virtio_gpu_cmd_queue, VIRTIO_GPU_FREE),
    BEGIN(virtio_gpu_cmd_queue, VIRTIO_GPU, .flags = NC_KEEPS_TIME,
          .name = TEXT("%w", VirtioGpuCmdQueue_type_tag), .words = virtio_gpu_commands),
    COUNTER(virtio_gpu_cmd_response, VIRTIO_GPU_FREE),
    END(virtio_gpu_cmd_response, VIRTIO_GPU),

    /* Displays and video */
    INSTANT(drm_vblank_event, .track = TEXT("vblank-%u", DrmVblankEvent_crtc_tag),
            .name = TEXT("signal")),
    INSTANT(drm_vblank_event_delivered, .track = TEXT("vblank-%u", DrmVblankEvent_crtc_tag),
            .name = TEXT("deliver")),
    INSTANT(dpu_disp_dpu_underrun, .track = TEXT("underrun[%u]", DpuDispDpuUnderrun_id_tag),
            .name = TEXT("disp_dpu_underrun")),
    INSTANT(dpu_disp_dpu_line_underrun,
            .track = TEXT("line_underrun[%u]", DpuDispDpuUnderrun_id_tag),
            .name = TEXT("disp_line_dpu_underrun")),
    INSTANT(dpu_disp_frame_start_timeout,
            PANEL("frame_start_timeout", DpuDispFrameStartTimeout_output_id_tag)),
    INSTANT(dpu_disp_frame_done_timeout,
            PANEL("frame_done_timeout", DpuDispFrameDoneTimeout_output_id_tag)),
    INSTANT(dpu_disp_frame_start_missing,
            PANEL("frame_start_missing", DpuDispFrameStartMissing_output_id_tag)),
    INSTANT(dpu_disp_frame_done_missing,
            PANEL("frame_done_missing", DpuDispFrameDoneMissing_output_id_tag)),
    INSTANT(gram_collision, PANEL("ddic_underrun", GramCollision_panel_index_tag)),
    INSTANT(panel_settings_full, PANEL("panel_settings_full", PanelSettingsFull_panel_index_tag)),
    INSTANT(panel_settings_lite, PANEL("panel_settings_lite", PanelSettingsLite_panel_index_tag)),
    BEGIN(dpu_disp_vblank_irq_enable, .when = {DpuDispVblankIrqEnable_enable_tag, NC_IS_NOT, 0},
          .track = TEXT("vblank_irq_en[%u]", DpuDispVblankIrqEnable_output_id_tag),
          .name = TEXT("disp_vblank_irq_enable")),
    END(dpu_disp_vblank_irq_enable, .when = {DpuDispVblankIrqEnable_enable_tag, NC_IS, 0},
        .track = TEXT("vblank_irq_en[%u]", DpuDispVblankIrqEnable_output_id_tag)),
    INSTANT(v4l2_qbuf, V4L2("VIDIOC_QBUF")),
    INSTANT(v4l2_dqbuf, V4L2("VIDIOC_DQBUF")),
    INSTANT(vb2_v4l2_buf_queue, VB2("buf_queue")),
    INSTANT(vb2_v4l2_buf_done, VB2("buf_done")),
    INSTANT(vb2_v4l2_qbuf, VB2("qbuf")),
    INSTANT(vb2_v4l2_dqbuf, VB2("qbuf")),
    RULE(virtio_video_cmd, NC_COMPLETE, VIDEO_COMMAND("Requests")),
    RULE(virtio_video_cmd_done, NC_COMPLETE, VIDEO_COMMAND("Responses")),
    BEGIN(virtio_video_resource_queue, VIDEO_QUEUES,
          .name = TEXT("Resource #%d", VirtioVideoResourceQueue_resource_id_tag)),
    END(virtio_video_resource_queue_done, VIDEO_QUEUES),

    /* Buses, sensors and firmware */
    BEGIN(i2c_read, .when = {I2cRead_msg_nr_tag, NC_IS, 0},
          .name = TEXT("i2c-%u", I2cRead_adapter_nr_tag)),
    BEGIN(i2c_write, .when = {I2cWrite_msg_nr_tag, NC_IS, 0},
          .name = TEXT("i2c-%u", I2cWrite_adapter_nr_tag)),
    END(i2c_result, .name = TEXT("i2c-%u", I2cResult_adapter_nr_tag)),
    INSTANT(google_icc_event, .track = TEXT("Interconnect Events"), .category = "google_icc_event",
            .name = TEXT("%s", GoogleIccEvent_event_tag)),
    INSTANT(google_irm_event, .track = TEXT("Interconnect Events"), .category = "google_irm_event",
            .name = TEXT("%s", GoogleIrmEvent_event_tag)),
    COUNTER(cros_ec_sensorhub_data, .prepare = sensor_delay, .value = NC_PREPARED,
            .track = TEXT("cros_ec.cros_ec_sensorhub_data.%u",
                CrosEcSensorhubData_ec_sensor_num_tag)),
    COUNTER(fwtp_perfetto_counter, .track = TEXT("%s", FwtpPerfettoCounter_name_tag),
            .key = NC_ITS_FIELD, .value = FwtpPerfettoCounter_value_tag,
            .time = FwtpPerfettoCounter_timestamp_tag),
    END(fwtp_perfetto_slice, FIRMWARE),
    BEGIN(fwtp_perfetto_slice, FIRMWARE, .when = {FwtpPerfettoSlice_begin_tag, NC_IS_NOT, 0},
          .name = TEXT("%s", FwtpPerfettoSlice_name_tag),
          .category_field = FwtpPerfettoSlice_category_tag),

    /* Secure worlds */
    BEGIN(scm_call_start, .name = TEXT("scm id=%x", ScmCallStart_x0_tag)),
    END(scm_call_end, ANY),
    BEGIN(trusty_smc, TIPC, .name = TEXT("trusty_smc:r0= %u", TrustySmc_r0_tag)),
    END(trusty_smc_done, TIPC, ENTANGLED),
    INSTANT(trusty_smc_done, TIPC, .name = TEXT("trusty_smc_done:r0= %u", TrustySmcDone_ret_tag)),
    BEGIN(trusty_std_call32, TIPC, .name = TEXT("trusty_std")),
    END(trusty_std_call32_done, TIPC, ENTANGLED),
    INSTANT(trusty_std_call32_done, TIPC, .when = {TrustyStdCall32Done_ret_tag, NC_IS_BELOW, 0},
            .name = TEXT("trusty_err_std: err= %d", TrustyStdCall32Done_ret_tag)),
    BEGIN(trusty_share_memory, TIPC,
          .name = TEXT("trusty_share_mem: len= %u nents= %u lend= %u", TrustyShareMemory_len_tag,
              TrustyShareMemory_nents_tag, TrustyShareMemory_lend_tag)),
    END(trusty_share_memory_done, TIPC, ENTANGLED),
    INSTANT(trusty_share_memory_done, TIPC,
            .name = TEXT("trusty_share_mem: handle= %u ret= %d", TrustyShareMemoryDone_handle_tag,
                TrustyShareMemoryDone_ret_tag)),
    BEGIN(trusty_reclaim_memory, TIPC,
          .name = TEXT("trusty_reclaim_mem: id=%u", TrustyReclaimMemory_id_tag)),
    END(trusty_reclaim_memory_done, TIPC, ENTANGLED),
    INSTANT(trusty_reclaim_memory_done, TIPC,
            .when = {TrustyReclaimMemoryDone_ret_tag, NC_IS_BELOW, 0},
            .name = TEXT("trusty_reclaim_mem_err: err= %d", TrustyReclaimMemoryDone_ret_tag)),
    INSTANT(trusty_irq, TIPC, .name = TEXT("trusty_irq: irq= %d", TrustyIrq_irq_tag)),
    INSTANT(trusty_enqueue_nop, TIPC,
            .name = TEXT("trusty_enqueue_nop: arg1= %u arg2= %u arg3=%u",
                TrustyEnqueueNop_arg1_tag, TrustyEnqueueNop_arg2_tag, TrustyEnqueueNop_arg3_tag)),
    INSTANT(trusty_ipc_handle_event, TIPC,
            .name = TEXT("trusty_ipc_handle_event: chan=%u srv_name=%s event=%u",
                TrustyIpcHandleEvent_chan_tag, TrustyIpcHandleEvent_srv_name_tag,
                TrustyIpcHandleEvent_event_id_tag)),
    BEGIN(trusty_ipc_connect, TIPC, .name = TEXT("tipc_connect: %s", TrustyIpcConnect_port_tag)),
    END(trusty_ipc_connect_end, TIPC, ENTANGLED),
    INSTANT(trusty_ipc_connect_end, TIPC, .when = {TrustyIpcConnectEnd_err_tag, NC_IS_NOT, 0},
            .name = TEXT("tipc_err_connect:err= %d", TrustyIpcConnectEnd_err_tag)),
    INSTANT(trusty_ipc_write, TIPC, .when = {TrustyIpcWrite_shm_cnt_tag, NC_IS, 0},
            .name = TEXT("tipc_write: %s", TrustyIpcWrite_srv_name_tag)),
    INSTANT(trusty_ipc_write, TIPC, .when = {TrustyIpcWrite_shm_cnt_tag, NC_IS_NOT, 0},
            .name = TEXT("tipc_write: %s shm_cnt:[%u]", TrustyIpcWrite_srv_name_tag,
                TrustyIpcWrite_shm_cnt_tag)),
    INSTANT(trusty_ipc_write, TIPC, .when = {TrustyIpcWrite_len_or_err_tag, NC_IS_BELOW, 0},
            .name = TEXT("tipc_err_write:len_or_err= %d", TrustyIpcWrite_len_or_err_tag)),
    BEGIN(trusty_ipc_read, TIPC, .name = TEXT("tipc_read: %s", TrustyIpcRead_srv_name_tag)),
    END(trusty_ipc_read_end, TIPC, ENTANGLED),
    INSTANT(trusty_ipc_read_end, TIPC, .when = {TrustyIpcReadEnd_len_or_err_tag, NC_IS_BELOW, 1},
            .name = TEXT("tipc_err_read:len_or_err= %d", TrustyIpcReadEnd_len_or_err_tag)),
    INSTANT(trusty_ipc_poll, TIPC, .name = TEXT("tipc_poll: %s", TrustyIpcPoll_srv_name_tag)),
    INSTANT(trusty_ipc_rx, TIPC, .name = TEXT("tipc_rx")),
};

/* clang-format on */

const size_t nc_rule_count = NC_COUNT(nc_rules);
