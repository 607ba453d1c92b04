#include "packet/payloads.h"

#include "wire/write.h"

static const nc_payload payloads[] = {
    [1] = {"ftrace_events", NC_ROLE_EVENT, 11},
    [2] = {"process_tree", NC_ROLE_STATE, 0},
    [4] = {"inode_file_map", NC_ROLE_STATE, 0},
    [5] = {"chrome_events", NC_ROLE_STATE, 0},
    [6] = {"clock_snapshot", NC_ROLE_STATE, 0},
    [7] = {"sys_stats", NC_ROLE_LEVEL, 0},
    [9] = {"process_stats", NC_ROLE_LEVEL, 0},
    [11] = {"track_event", NC_ROLE_EVENT, 0},
    [12] = {"interned_data", NC_ROLE_STATE, 0},
    [33] = {"trace_config", NC_ROLE_STATE, 0},
    [34] = {"ftrace_stats", NC_ROLE_STATE, 0},
    [35] = {"trace_stats", NC_ROLE_STATE, 0},
    [36] = {"synchronization_marker", NC_ROLE_STATE, 0},
    [37] = {"profile_packet", NC_ROLE_EVENT, 0},
    [38] = {"battery", NC_ROLE_LEVEL, 0},
    [39] = {"android_log", NC_ROLE_EVENT, 0},
    [40] = {"power_rails", NC_ROLE_EVENT, 1},
    [43] = {"process_descriptor", NC_ROLE_STATE, 0},
    [44] = {"thread_descriptor", NC_ROLE_STATE, 0},
    [45] = {"system_info", NC_ROLE_STATE, 0},
    [46] = {"trigger", NC_ROLE_EVENT, 0},
    [47] = {"packages_list", NC_ROLE_STATE, 0},
    [48] = {"chrome_benchmark_metadata", NC_ROLE_STATE, 0},
    [49] = {"perfetto_metatrace", NC_ROLE_EVENT, 0},
    [51] = {"chrome_metadata", NC_ROLE_STATE, 0},
    [52] = {"gpu_counter_event", NC_ROLE_EVENT, 1},
    [53] = {"gpu_render_stage_event", NC_ROLE_EVENT, 7},
    [54] = {"streaming_profile_packet", NC_ROLE_EVENT, 0},
    [56] = {"heap_graph", NC_ROLE_EVENT, 0},
    [57] = {"graphics_frame_event", NC_ROLE_EVENT, 0},
    [59] = {"trace_packet_defaults", NC_ROLE_STATE, 0},
    [60] = {"track_descriptor", NC_ROLE_STATE, 0},
    [61] = {"module_symbols", NC_ROLE_STATE, 0},
    [62] = {"vulkan_memory_event", NC_ROLE_EVENT, 0},
    [63] = {"gpu_log", NC_ROLE_EVENT, 0},
    [64] = {"deobfuscation_mapping", NC_ROLE_STATE, 0},
    [65] = {"vulkan_api_event", NC_ROLE_EVENT, 0},
    [66] = {"perf_sample", NC_ROLE_EVENT, 0},
    [67] = {"cpu_info", NC_ROLE_STATE, 0},
    [68] = {"smaps_packet", NC_ROLE_EVENT, 0},
    [69] = {"service_event", NC_ROLE_EVENT, 0},
    [70] = {"initial_display_state", NC_ROLE_LEVEL, 0},
    [71] = {"gpu_mem_total_event", NC_ROLE_EVENT, 0},
    [72] = {"extension_descriptor", NC_ROLE_STATE, 0},
    [73] = {"memory_tracker_snapshot", NC_ROLE_EVENT, 0},
    [74] = {"streaming_allocation", NC_ROLE_EVENT, 0},
    [75] = {"streaming_free", NC_ROLE_EVENT, 0},
    [76] = {"frame_timeline_event", NC_ROLE_EVENT, 0},
    [77] = {"android_energy_estimation_breakdown", NC_ROLE_EVENT, 1},
    [78] = {"ui_state", NC_ROLE_STATE, 0},
    [82] = {"translation_table", NC_ROLE_STATE, 0},
    [83] = {"android_game_intervention_list", NC_ROLE_STATE, 0},
    [84] = {"statsd_atom", NC_ROLE_EVENT, 0},
    [86] = {"android_system_property", NC_ROLE_LEVEL, 0},
    [88] = {"network_packet", NC_ROLE_EVENT, 0},
    [89] = {"trace_uuid", NC_ROLE_STATE, 0},
    [90] = {"track_event_range_of_interest", NC_ROLE_STATE, 0},
    [91] = {"entity_state_residency", NC_ROLE_EVENT, 1},
    [92] = {"network_packet_bundle", NC_ROLE_EVENT, 0},
    [93] = {"surfaceflinger_layers_snapshot", NC_ROLE_EVENT, 0},
    [94] = {"surfaceflinger_transactions", NC_ROLE_EVENT, 0},
    [95] = {"etw_events", NC_ROLE_EVENT, 0},
    [96] = {"shell_transition", NC_ROLE_EVENT, 0},
    [97] = {"shell_handler_mappings", NC_ROLE_STATE, 0},
    [99] = {"v8_js_code", NC_ROLE_STATE, 0},
    [100] = {"v8_internal_code", NC_ROLE_STATE, 0},
    [101] = {"v8_wasm_code", NC_ROLE_STATE, 0},
    [102] = {"v8_reg_exp_code", NC_ROLE_STATE, 0},
    [103] = {"v8_code_move", NC_ROLE_STATE, 0},
    [104] = {"protolog_message", NC_ROLE_EVENT, 0},
    [105] = {"protolog_viewer_config", NC_ROLE_STATE, 0},
    [107] = {"remote_clock_sync", NC_ROLE_STATE, 0},
    [109] = {"chrome_trigger", NC_ROLE_EVENT, 0},
    [110] = {"pixel_modem_events", NC_ROLE_EVENT, 0},
    [111] = {"pixel_modem_token_database", NC_ROLE_STATE, 0},
    [112] = {"winscope_extensions", NC_ROLE_EVENT, 0},
    [113] = {"clone_snapshot_trigger", NC_ROLE_EVENT, 0},
    [114] = {"bluetooth_trace_event", NC_ROLE_EVENT, 0},
    [115] = {"kernel_wakelock_data", NC_ROLE_STATE, 0},
    [116] = {"app_wakelock_bundle", NC_ROLE_EVENT, 0},
    [117] = {"generic_kernel_task_state_event", NC_ROLE_EVENT, 0},
    [118] = {"generic_kernel_cpu_freq_event", NC_ROLE_EVENT, 0},
    [119] = {"cpu_per_uid_data", NC_ROLE_STATE, 0},
    [120] = {"generic_kernel_task_rename_event", NC_ROLE_STATE, 0},
    [121] = {"evdev_event", NC_ROLE_EVENT, 0},
    [122] = {"generic_kernel_process_tree", NC_ROLE_STATE, 0},
    [123] = {"user_list", NC_ROLE_STATE, 0},
    [124] = {"trace_provenance", NC_ROLE_STATE, 0},
    [125] = {"protovms", NC_ROLE_STATE, 0},
    [126] = {"trace_attributes", NC_ROLE_STATE, 0},
    [127] = {"android_aflags", NC_ROLE_STATE, 0},
    [128] = {"gpu_info", NC_ROLE_STATE, 0},
    [129] = {"generic_gpu_frequency_event", NC_ROLE_EVENT, 0},
    [130] = {"interrupt_info", NC_ROLE_STATE, 0},
    [131] = {"art_process_metadata", NC_ROLE_STATE, 0},
    [132] = {"journald_event", NC_ROLE_EVENT, 0},
    [134] = {"concurrent_session_event", NC_ROLE_EVENT, 0},
    [135] = {"stack_sample", NC_ROLE_EVENT, 0},
};

nc_payload nc_payload_of(uint32_t field) {
    if (field < NC_COUNT(payloads))
        return payloads[field];
    return (nc_payload){.name = field == TracePacket_video_frame_tag ? "video_frame" : NULL};
}

static bool put_inner_state(nc_buffer *out, const nc_field *payload, uint32_t state_field) {
    uint8_t *start = out->at;
    nc_bytes contents = nc_contents(payload);
    nc_nest nest = nc_open(out, payload->number, 0);
    bool found = false;
    NC_EACH_FIELD (field, contents) {
        /* The numbers beside a descriptor say which CPU, GPU or session it is for. */
        bool is_state = nc_is_message(&field, state_field);
        bool names_owner = nc_is_number(&field) &&
                           (payload->number == TracePacket_ftrace_events_tag
                                ? field.number == FtraceBundle_cpu_tag
                                : payload->number == TracePacket_power_rails_tag ||
                                      payload->number == TracePacket_gpu_counter_event_tag);
        if (is_state || names_owner)
            nc_put(out, nc_whole(&field));
        found |= is_state;
    }
    nc_close(out, nest);
    if (!found)
        out->at = start;
    return found;
}

static bool is_sequence_state(uint32_t field) {
    return field == TracePacket_sequence_flags_tag ||
           field == TracePacket_incremental_state_cleared_tag ||
           field == TracePacket_previous_packet_dropped_tag ||
           field == TracePacket_first_packet_on_sequence_tag ||
           field == TracePacket_interned_data_tag || field == TracePacket_defaults_tag;
}

unsigned nc_put_parts(nc_buffer *out, const nc_packet *packet, unsigned parts) {
    const uint32_t changes_state =
        NC_HAS_CLEAR | NC_HAS_LOSS | NC_HAS(NC_INTERNED) | NC_HAS(NC_DEFAULTS);
    unsigned found = packet->has & changes_state ? parts & NC_SEQUENCE_STATE : 0;
    NC_EACH_FIELD (field, packet->body) {
        unsigned part = NC_SEQUENCE_STATE;
        if (!is_sequence_state(field.number) && nc_is_number(&field)) {
            bool is_time = field.number == TracePacket_timestamp_tag ||
                           field.number == TracePacket_timestamp_clock_id_tag;
            if (!is_time)
                nc_put(out, nc_whole(&field));
            continue;
        }
        if (!is_sequence_state(field.number)) {
            nc_payload payload = nc_payload_of(field.number);
            part = payload.role == NC_ROLE_STATE ? NC_STATE_PAYLOAD : NC_EVENT_PAYLOAD;
            found |= parts & part;
            if (payload.state_field &&
                (parts & (NC_STATE_PAYLOAD | NC_EVENT_PAYLOAD)) == NC_STATE_PAYLOAD &&
                put_inner_state(out, &field, payload.state_field))
                found |= NC_STATE_PAYLOAD;
        }
        if (parts & part)
            nc_put(out, nc_whole(&field));
    }
    return found;
}
