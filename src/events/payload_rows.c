/* The rows of everything but track events. */
#include <inttypes.h>
#include <stdio.h>

#include "base/text.h"
#include "events/rows.h"
#include "packet/payloads.h"

static void append(nc_rows *rows, nc_bytes text) {
    nc_blob_append(rows->dictionary.arena, &rows->text, text);
}

static void append_number(nc_rows *rows, int64_t number) {
    uint8_t digits[NC_INTEGER_ROOM];
    append(rows, nc_between(digits, nc_write_integer(digits, number)));
}

static nc_bytes name_or_number(nc_rows *rows, nc_bytes name, uint64_t number) {
    if (name.size > 0)
        return name;
    rows->text.count = 0;
    append_number(rows, (int64_t)number);
    return nc_blob_bytes(&rows->text);
}

static nc_bytes string_or_nothing(const char *text) {
    return text ? nc_string(text) : NC_NO_BYTES;
}

NC_INLINE void set_thread(const nc_rows *rows, nc_row *row, int64_t tid) {
    const nc_thread *thread = nc_find_thread(&rows->dictionary, row->machine, tid);
    row->owner = (nc_owner){thread && thread->has_pid ? thread->pid : NC_NO_ID, tid};
}

static void set_whole(nc_row *row, uint64_t value) {
    row->value_kind = NC_WHOLE_VALUE;
    row->whole = (int64_t)value;
}

static int64_t id_or_none(const nc_message *message, unsigned number) {
    return nc_has_number(message, number) ? (int32_t)message->value[number] : NC_NO_ID;
}

static void set_gpu_memory(nc_rows *rows, nc_row *row, nc_bytes bytes) {
    nc_message total;
    nc_decode(&total, bytes);
    row->kind = NC_ROW_GPU_MEM_TOTAL;
    row->owner = (nc_owner){(uint32_t)nc_number_of(&total, GpuMemTotal_pid_tag), NC_NO_ID};
    row->name =
        name_or_number(rows, NC_NO_BYTES, (uint32_t)nc_number_of(&total, GpuMemTotal_gpu_id_tag));
    set_whole(row, nc_number_of(&total, GpuMemTotal_size_tag));
}

static void set_ftrace_event(nc_rows *rows, const nc_item *item, nc_row *row) {
    bool is_switch = item->event_field == FtraceEvent_sched_switch_tag;
    if (is_switch || item->event_field == FtraceEvent_sched_waking_tag) {
        nc_message sched;
        nc_decode(&sched, item->contents);
        row->kind = is_switch ? NC_ROW_SCHED_SWITCH : NC_ROW_SCHED_WAKING;
        row->name =
            nc_bytes_of(&sched, is_switch ? SchedSwitch_next_comm_tag : SchedWaking_comm_tag);
        set_thread(rows, row,
                   (int32_t)nc_number_of(&sched, is_switch ? SchedSwitch_next_pid_tag
                                                           : SchedWaking_pid_tag));
        return;
    }
    if (item->event_field == FtraceEvent_gpu_mem_total_tag) {
        set_gpu_memory(rows, row, item->contents);
        return;
    }
    row->kind = NC_ROW_FTRACE;
    set_thread(rows, row, item->tid);
    if (item->event_field == FtraceEvent_print_tag) {
        row->name = nc_print_text(item);
        nc_atrace line = row->owner.pid == NC_NO_ID ? nc_parse_atrace(row->name) : (nc_atrace){0};
        /* Only these two are sure to name the writer's own process. */
        if ((line.phase == 'B' || line.phase == 'E') && line.pid > 0)
            row->owner.pid = line.pid;
        return;
    }
    nc_bytes name = item->event_field == FtraceEvent_generic_tag
                        ? nc_find_bytes(item->contents, NamedThing_name_tag)
                        : string_or_nothing(nc_ftrace_event_name(item->event_field));
    if (name.size == 0)
        name = nc_find_label(&rows->dictionary, row->machine, NC_FTRACE_LABEL, item->event_field);
    row->name = name_or_number(rows, name, item->event_field);
}

static void append_log_argument(nc_rows *rows, nc_bytes bytes, bool is_first) {
    nc_message argument;
    nc_decode(&argument, bytes);
    append(rows, is_first ? NC_NO_BYTES : NC_LITERAL(" "));
    append(rows, nc_bytes_of(&argument, LogArgument_name_tag));
    append(rows, NC_LITERAL("="));
    if (nc_has_bytes(&argument, LogArgument_string_value_tag)) {
        append(rows, NC_LITERAL("\""));
        append(rows, nc_bytes_of(&argument, LogArgument_string_value_tag));
        append(rows, NC_LITERAL("\""));
    } else if (nc_has_number(&argument, LogArgument_float_value_tag)) {
        uint32_t bits = (uint32_t)argument.value[LogArgument_float_value_tag];
        float value;
        char text[64];
        memcpy(&value, &bits, sizeof value);
        (void)snprintf(text, sizeof text, "%f", (double)value);
        append(rows, nc_string(text));
    } else {
        append_number(rows, (int64_t)nc_number_of(&argument, LogArgument_int_value_tag));
    }
}

static void set_log_entry(nc_rows *rows, nc_bytes bytes, nc_row *row) {
    enum { INFO_PRIORITY = 4 };
    nc_message log;
    nc_decode(&log, bytes);
    rows->text.count = 0;
    append(rows, nc_bytes_of(&log, LogEntry_tag_tag));
    append(rows, NC_LITERAL(": "));
    uint32_t text_at = rows->text.count;
    append(rows, nc_bytes_of(&log, LogEntry_text_tag));
    NC_EACH_FIELD (field, bytes)
        if (nc_is_message(&field, LogEntry_arguments_tag))
            append_log_argument(rows, nc_contents(&field), rows->text.count == text_at);
    uint64_t priority = nc_number_of(&log, LogEntry_priority_tag);
    row->kind = NC_ROW_LOG;
    row->name = nc_blob_bytes(&rows->text);
    row->owner = (nc_owner){id_or_none(&log, LogEntry_pid_tag), id_or_none(&log, LogEntry_tid_tag)};
    set_whole(row, priority ? priority : INFO_PRIORITY);
}

static void set_rail(nc_rows *rows, uint64_t session, nc_bytes bytes, nc_row *row) {
    uint64_t index = nc_find_number(bytes, RailSample_index_tag);
    row->kind = NC_ROW_POWER_RAIL;
    row->name = name_or_number(
        rows,
        nc_find_label(&rows->dictionary, row->machine, NC_RAIL_LABEL, nc_rail_id(session, index)),
        index);
    set_whole(row, nc_find_number(bytes, RailSample_energy_tag));
}

void nc_rows_of_items(nc_rows *rows, const nc_entry *entry, const nc_row *common) {
    const nc_packet *packet = &entry->frame.packet;
    const nc_scope *scope = &rows->dictionary.scopes.at[entry->sequence];
    bool is_rails = packet->payload_field == TracePacket_power_rails_tag;
    uint64_t session = is_rails ? nc_find_number(packet->payload, PowerRails_session_uuid_tag) : 0;
    NC_EACH (item, rows->items.all) {
        if (item->time == NC_NO_TIME)
            continue;
        nc_row row = *common;
        row.time = item->time;
        row.cpu = rows->items.layout ? NC_NO_ID : (int64_t)entry->bundle.cpu;
        if (item->kind == NC_FTRACE_ITEM) {
            set_ftrace_event(rows, item, &row);
        } else if (item->kind == NC_SWITCH_ITEM || item->kind == NC_WAKING_ITEM) {
            row.kind = item->kind == NC_SWITCH_ITEM ? NC_ROW_SCHED_SWITCH : NC_ROW_SCHED_WAKING;
            row.name = nc_comm_of(&rows->items, item);
            set_thread(rows, &row, (int32_t)item->columns[NC_COLUMN_PID]);
        } else if (packet->payload_field == TracePacket_android_log_tag) {
            set_log_entry(rows, item->contents, &row);
        } else if (is_rails) {
            set_rail(rows, session, item->contents, &row);
        } else if (packet->payload_field == TracePacket_streaming_profile_packet_tag) {
            row.kind = NC_ROW_SAMPLE;
            row.owner = scope->has_thread ? scope->thread : NC_NOBODY;
        } else {
            row.name = nc_string(nc_payload_of(packet->payload_field).name);
        }
        rows->take(rows->context, &row);
    }
}

static nc_bytes gpu_counter_name(nc_rows *rows, const nc_entry *entry, uint64_t descriptor_iid,
                                 uint64_t id) {
    const nc_interned *interned =
        nc_find_interned(&rows->dictionary, entry->sequence,
                         InternedData_gpu_counter_descriptors_tag, descriptor_iid);
    nc_bytes specs = interned ? interned->value : NC_NO_BYTES;
    NC_EACH_FIELD (spec, specs)
        if (spec.number == GpuCounterDescriptor_specs_tag &&
            nc_find_number(nc_contents(&spec), NumberedName_number_tag) == id)
            return nc_find_bytes(nc_contents(&spec), NumberedName_name_tag);
    return nc_find_label(&rows->dictionary, entry->machine, NC_GPU_COUNTER_LABEL, id);
}

static void take_gpu_counters(nc_rows *rows, const nc_entry *entry, nc_row row) {
    nc_bytes payload = entry->frame.packet.payload;
    uint64_t descriptor_iid = nc_find_number(payload, GpuCounterEvent_counter_descriptor_iid_tag);
    row.kind = NC_ROW_GPU_COUNTER;
    NC_EACH_FIELD (field, payload) {
        if (!nc_is_message(&field, GpuCounterEvent_counters_tag))
            continue;
        nc_message counter;
        nc_decode(&counter, nc_contents(&field));
        uint64_t id = nc_number_of(&counter, GpuCounter_counter_id_tag);
        row.name = name_or_number(rows, gpu_counter_name(rows, entry, descriptor_iid, id), id);
        set_whole(&row, nc_number_of(&counter, GpuCounter_int_value_tag));
        row.real = nc_as_double(nc_number_of(&counter, GpuCounter_double_value_tag));
        if (!nc_has_number(&counter, GpuCounter_int_value_tag))
            row.value_kind = NC_REAL_VALUE;
        rows->take(rows->context, &row);
    }
}

bool nc_is_event_payload(uint32_t field, nc_bytes payload) {
    switch (field) {
    case TracePacket_track_event_tag:
    case TracePacket_gpu_mem_total_event_tag:
    case TracePacket_stack_sample_tag: return true;
    case TracePacket_gpu_counter_event_tag:
        return nc_find_bytes(payload, GpuCounterEvent_counters_tag).size > 0;
    /* The sampler also reports lost records and its own troubles this way, with no thread. */
    case TracePacket_perf_sample_tag: {
        nc_message sample;
        nc_decode(&sample, payload);
        return nc_has_number(&sample, PerfSample_tid_tag) ||
               !(nc_has_number(&sample, PerfSample_kernel_records_lost_tag) ||
                 nc_has_bytes(&sample, PerfSample_producer_event_tag));
    }
    default: return false;
    }
}

void nc_rows_of_payload(nc_rows *rows, const nc_entry *entry, const nc_row *common) {
    const nc_packet *packet = &entry->frame.packet;
    nc_row row = *common;
    if (!nc_is_event_payload(packet->payload_field, packet->payload)) {
        row.name =
            name_or_number(rows, string_or_nothing(nc_payload_of(packet->payload_field).name),
                           packet->payload_field);
    } else if (packet->payload_field == TracePacket_gpu_counter_event_tag) {
        take_gpu_counters(rows, entry, row);
        return;
    } else if (packet->payload_field == TracePacket_gpu_mem_total_event_tag) {
        set_gpu_memory(rows, &row, packet->payload);
    } else {
        nc_message sample;
        nc_decode(&sample, packet->payload_field == TracePacket_perf_sample_tag ? packet->payload
                                                                                : NC_NO_BYTES);
        row.kind = NC_ROW_SAMPLE;
        row.cpu = id_or_none(&sample, PerfSample_cpu_tag);
        row.owner = (nc_owner){id_or_none(&sample, PerfSample_pid_tag),
                               id_or_none(&sample, PerfSample_tid_tag)};
    }
    rows->take(rows->context, &row);
}
