/* Payloads that describe the recording, the device or its programs, and hold no event. */
#include "payloads/ftrace/ftrace.h"
#include "payloads/items.h"

static void read_system_info(nc_parser *parser, nc_bytes payload) {
    nc_read_system_info(parser, payload);
    nc_define(parser, TracePacket_system_info_tag, payload);
    nc_deliver_as_packet(parser, NC_ITEM_IS_STATE);
}

static bool asks_for_syscalls(nc_bytes source) {
    nc_bytes config = nc_find_bytes(source, ConfiguredSource_config_tag);
    nc_bytes ftrace = nc_find_bytes(config, DataSourceConfig_ftrace_config_tag);
    NC_EACH_FIELD (field, ftrace)
        if (field.number == FtraceConfig_syscall_events_tag ||
            (field.number == FtraceConfig_ftrace_events_tag &&
             (nc_starts_with(nc_contents(&field), NC_LITERAL("raw_syscalls/")) ||
              nc_same_bytes(nc_contents(&field), NC_LITERAL("sys_enter")))))
            return true;
    return false;
}

/* An atrace line ends the call that writes it, and the stream may have a line before any call. */
static void read_config(nc_parser *parser, nc_bytes payload) {
    NC_EACH_FIELD (field, payload)
        if (field.number == TraceConfig_data_sources_tag && asks_for_syscalls(nc_contents(&field)))
            nc_kernel_of(parser)->write_call = nc_literal(parser->catalog, "sys_write");
    nc_deliver_as_packet(parser, NC_ITEM_IS_STATE);
}

NC_KINDS(metadata) = {
    {NC_PAYLOAD(trace_config), .is_state = true, .read = read_config},
    NC_STATE(trace_stats),
    NC_STATE(trace_uuid),
    NC_STATE(trace_provenance),
    NC_STATE(trace_attributes),
    NC_STATE(extension_descriptor),
    NC_STATE(protovms),
    {NC_PAYLOAD(ui_state), .is_state = true, /* The viewport. */
     .sites = NC_SITES({{78, 1}, NC_ON_TRACE_CLOCK, NC_NS, NC_SITE_ASIDE},
                       {{78, 2}, NC_ON_TRACE_CLOCK, NC_NS, NC_SITE_ASIDE})},
    {NC_PAYLOAD(track_event_range_of_interest), .is_state = true,
     .sites = NC_SITES({{90, 1}, NC_ON_TRACE_CLOCK, NC_US, NC_SITE_TIME})},

    {NC_PAYLOAD(system_info), .is_state = true, .read = read_system_info},
    NC_STATE(cpu_info),
    NC_STATE(gpu_info),
    NC_STATE(interrupt_info),
    NC_STATE(inode_file_map),
    NC_STATE(user_list),
    NC_STATE(android_aflags),
    NC_STATE(android_game_intervention_list),

    NC_STATE(module_symbols),
    NC_STATE(deobfuscation_mapping),
    NC_STATE(v8_js_code),
    NC_STATE(v8_internal_code),
    NC_STATE(v8_wasm_code),
    NC_STATE(v8_reg_exp_code),
    NC_STATE(v8_code_move),

    NC_STATE(chrome_metadata),
    NC_STATE(chrome_benchmark_metadata),
    /* The trace processor takes only the metadata, and not the legacy events beside it. */
    {NC_PAYLOAD(chrome_events), .is_state = true,
     .sites = NC_SITES({{5, 1, 2}, NC_MONOTONIC, NC_US, NC_SITE_TIME})},
    NC_LAST_KIND,
};
