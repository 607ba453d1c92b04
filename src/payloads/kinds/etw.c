/* Event Tracing for Windows: context switches, memory, and file and disk operations. */
#include "payloads/items.h"

static void add_switch(nc_parser *parser, nc_bytes bytes) {
    const int64_t anonymous = UINT32_MAX;
    nc_message change;
    nc_decode(&change, bytes);
    int64_t tids[] = {anonymous, anonymous};
    const unsigned fields[] = {CSwitchEtwEvent_new_thread_id_tag,
                               CSwitchEtwEvent_old_thread_id_tag};
    for (size_t i = 0; i < NC_COUNT(tids); i++)
        if (nc_has_number(&change, fields[i]))
            tids[i] = (uint32_t)change.value[fields[i]];
    uint64_t cpu = (uint64_t)parser->item.row.cpu;
    parser->item.is_scheduling = true;
    /* A cut can write none of the edits that ftrace's switches get, so it keeps each CPU's last. */
    if (nc_wants(parser, NC_WANTS_SERIALS)) {
        nc_add_level(parser, nc_key(EtwTraceEvent_c_switch_tag, cpu), 0);
    } else if (nc_wants(parser, NC_WANTS_SCHEDULING)) {
        nc_event *event = nc_add_event(parser, NC_SWITCH, nc_thread_by_id(parser, tids[0]));
        event->other = nc_thread_by_id(parser, tids[1]);
        event->id = cpu;
    }
}

static nc_address operations_of(nc_parser *parser, int64_t tid, const char *family) {
    nc_address track = nc_thread_track(parser, tid, NC_NO_STRING);
    track.family = nc_literal(parser->catalog, family);
    return track;
}

static const char *name_of_file_operation(uint64_t opcode) {
    enum { FIRST_OPCODE = 64 };
    static const char *const names[] = {"CreateFile",
                                        "Cleanup",
                                        "Close",
                                        "ReadFile",
                                        "WriteFile",
                                        "SetInformation",
                                        "DeleteFile",
                                        "RenameFile",
                                        "DirectoryEnumeration",
                                        "Flush",
                                        "QueryFileInformation",
                                        "FilesystemControlEvent",
                                        "EndOperation",
                                        "DirectoryNotification",
                                        NULL,
                                        "DeletePath",
                                        "RenamePath",
                                        NULL,
                                        NULL,
                                        "FltRead",
                                        " FltWrite",
                                        "FltSetInfo",
                                        "FltQueryInfo"};
    return NC_NAME_OF(names, opcode - FIRST_OPCODE);
}

/* An operation begins with a request, and its end names the same one. */
static const struct {
    unsigned field, request_field, opcode_field;
    const char *name;
} file_events[] = {
    {EtwTraceEvent_file_io_create_tag, FileIoCreateEtwEvent_irp_ptr_tag, 0, "CreateFile"},
    {EtwTraceEvent_file_io_dir_enum_tag, FileIoDirEnumEtwEvent_irp_ptr_tag,
     FileIoDirEnumEtwEvent_opcode_tag, "DirEnum"},
    {EtwTraceEvent_file_io_info_tag, FileIoInfoEtwEvent_irp_ptr_tag, FileIoInfoEtwEvent_opcode_tag,
     "Info"},
    {EtwTraceEvent_file_io_read_write_tag, FileIoReadWriteEtwEvent_irp_ptr_tag,
     FileIoReadWriteEtwEvent_opcode_tag, "ReadOrWrite"},
    {EtwTraceEvent_file_io_simple_op_tag, FileIoSimpleOpEtwEvent_irp_ptr_tag,
     FileIoSimpleOpEtwEvent_opcode_tag, "SimpleOp"},
    {EtwTraceEvent_file_io_path_operation_tag, FileIoPathOperationEtwEvent_irp_ptr_tag,
     FileIoPathOperationEtwEvent_opcode_tag, "PathOperation"},
    {EtwTraceEvent_file_io_op_end_tag, FileIoOpEndEtwEvent_irp_ptr_tag, 0, "EndOperation"},
};

static bool add_file_event(nc_parser *parser, const nc_message *event, int64_t tid) {
    size_t i = 0;
    while (i < NC_COUNT(file_events) && !nc_has_bytes(event, file_events[i].field))
        i++;
    if (i == NC_COUNT(file_events))
        return false;
    nc_message operation;
    nc_decode(&operation, nc_bytes_of(event, file_events[i].field));
    const char *known =
        name_of_file_operation(nc_number_of(&operation, file_events[i].opcode_field));
    nc_bytes name = nc_string(known ? known : file_events[i].name);
    nc_address track = operations_of(parser, tid, "file operations");
    uint64_t request = nc_number_of(&operation, file_events[i].request_field);
    if (!nc_has_number(&operation, file_events[i].request_field))
        nc_add_named_slice(parser, track, name, 0, NC_UNNESTED);
    else if (file_events[i].field == EtwTraceEvent_file_io_op_end_tag)
        nc_add_end(parser, track, request);
    else
        nc_add_begin(parser, track, name, request);
    return true;
}

static bool add_disk_event(nc_parser *parser, nc_bytes bytes, int64_t tid) {
    enum { FIRST_OPCODE = 10 };
    static const char *const names[] = {"DiskRead",      "DiskWrite", "DiskReadInit",
                                        "DiskWriteInit", "DiskFlush", "DiskFlushInit"};
    uint64_t operation = nc_find_number(bytes, DiskIoEtwEvent_opcode_tag) - FIRST_OPCODE;
    const char *name = NC_NAME_OF(names, operation);
    if (!name)
        return false;
    nc_event *slice = nc_add_named_slice(
        parser, operations_of(parser, tid, "disk operations"), nc_string(name),
        (int64_t)nc_find_number(bytes, DiskIoEtwEvent_response_time_tag), NC_UNNESTED);
    if (slice)
        slice->category = nc_literal(parser->catalog, "ETW Disk I/O");
    return true;
}

/* False if the trace processor makes no row of it. */
static bool add_events(nc_parser *parser, const nc_message *event) {
    int64_t tid = (uint32_t)nc_number_of(event, EtwTraceEvent_thread_id_tag);
    if (nc_has_bytes(event, EtwTraceEvent_c_switch_tag))
        add_switch(parser, nc_bytes_of(event, EtwTraceEvent_c_switch_tag));
    else if (nc_has_bytes(event, EtwTraceEvent_mem_info_tag))
        nc_add_level(parser, EtwTraceEvent_mem_info_tag, 0);
    else if (nc_has_bytes(event, EtwTraceEvent_ready_thread_tag))
        parser->item.is_scheduling = true;
    else
        return add_file_event(parser, event, tid) ||
               add_disk_event(parser, nc_bytes_of(event, EtwTraceEvent_disk_io_tag), tid);
    return true;
}

static void read_events(nc_parser *parser, nc_bytes payload) {
    nc_items items = nc_items_of(parser);
    uint64_t cpu = nc_find_number(payload, EtwBundle_cpu_tag);
    NC_EACH_FIELD (field, payload) {
        if (!nc_is_message(&field, EtwBundle_event_tag) ||
            !nc_next_timed_item(&items, &field, parser->kind->sites, NC_ROW_PACKET))
            continue;
        nc_message event;
        nc_decode(&event, nc_contents(&field));
        parser->item.row.cpu = (uint32_t)(nc_has_number(&event, EtwTraceEvent_cpu_tag)
                                              ? event.value[EtwTraceEvent_cpu_tag]
                                              : cpu);
        if (!add_events(parser, &event))
            parser->item.role = NC_ITEM_IS_ASIDE;
        nc_deliver(parser);
    }
    nc_finish_items(&items);
}

NC_KINDS(etw) = {
    {NC_PAYLOAD(etw_events), .read = read_events, .write = nc_write_items,
     .sites = NC_SITES({{95, 2, 1}, NC_ON_TRACE_CLOCK, NC_NS, NC_SITE_TIME}),
     .why_inexact = "threads that are waiting at the start have no state until they next run"},
    NC_LAST_KIND,
};
