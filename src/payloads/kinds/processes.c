/* The system's lists of its processes and threads. */
#include "payloads/reading.h"

enum { KERNEL_THREADS_PARENT = 2 };

static void record(nc_parser *parser, nc_event_type type, uint32_t address, nc_bytes name,
                   int64_t value, nc_bytes listing) {
    nc_record_identity(parser,
                       (nc_event){.time = parser->time,
                                  .track = address,
                                  .name = nc_string_of(parser->catalog, name),
                                  .type = (uint16_t)type,
                                  .value = value},
                       listing);
}

static uint32_t process_address(nc_parser *parser, int64_t pid) {
    return nc_track(parser, nc_process_track(parser, pid, NC_NO_STRING));
}

static nc_bytes up_to(nc_bytes text, size_t from, const char *stops) {
    while (from < text.size && !(text.data[from] && strchr(stops, text.data[from])))
        from++;
    return (nc_bytes){text.data, NC_MIN(from, text.size)};
}

/* A kernel worker's name ends with whatever it is doing. */
static nc_bytes without_work(nc_bytes name) {
    const nc_bytes worker = NC_LITERAL("kworker/");
    return name.data && nc_starts_with(name, worker) ? up_to(name, worker.size, "+-") : name;
}

static void record_alias(nc_parser *parser, nc_ids ids, nc_bytes entry, uint32_t field) {
    nc_values inner_ids = nc_values_of(entry, field);
    uint64_t innermost = 0;
    for (uint64_t id; nc_next_value(&inner_ids, &id);)
        innermost = id;
    if (innermost)
        record(parser, NC_ALIAS, nc_thread_address(parser->catalog, parser->machine, ids),
               NC_ABSENT, (int64_t)innermost, NC_NO_BYTES);
}

static void read_process(nc_parser *parser, nc_bytes entry) {
    nc_message process;
    nc_decode(&process, entry);
    nc_bytes name = NC_ABSENT;
    unsigned words = 0;
    NC_EACH_FIELD (field, entry)
        if (nc_is_message(&field, TreeProcess_cmdline_tag) && words++ == 0)
            name = nc_contents(&field);
    if (words == 0)
        return;
    uint32_t pid = (uint32_t)nc_number_of(&process, TreeProcess_pid_tag);
    uint32_t parent = (uint32_t)nc_number_of(&process, TreeProcess_ppid_tag);
    if (parent == KERNEL_THREADS_PARENT) {
        name = without_work(name);
        *nc_number(parser, pid) = (int64_t)parser->ordinal;
    }
    record_alias(parser, (nc_ids){pid, pid}, entry, TreeProcess_nspid_tag);
    record(parser, NC_PROCESS_NAME, process_address(parser, parent), NC_ABSENT, NC_NAMED_BY_NOBODY,
           NC_NO_BYTES);
    record(parser, NC_PROCESS_NAME, process_address(parser, pid),
           words == 1 ? up_to(name, 0, " ") : name, NC_PROCESS_NAMED_BY_SYSTEM, entry);
    if (nc_number_of(&process, TreeProcess_cmdline_is_comm_tag))
        record(parser, NC_THREAD_NAME, nc_thread_by_id(parser, pid), name, NC_THREAD_NAMED_BY_LIST,
               NC_NO_BYTES);
}

static void read_thread(nc_parser *parser, nc_bytes entry) {
    nc_message thread;
    nc_decode(&thread, entry);
    nc_ids ids = {(uint32_t)nc_number_of(&thread, TreeThread_tgid_tag),
                  (uint32_t)nc_number_of(&thread, TreeThread_tid_tag)};
    nc_bytes name = nc_text_in(&thread, TreeThread_name_tag);
    if (ids.tid == ids.pid && *nc_number(parser, (uint64_t)ids.pid) == (int64_t)parser->ordinal)
        name = without_work(name);
    bool has_aliases = (thread.numbers | thread.messages) >> TreeThread_nstid_tag & 1;
    record(parser, NC_THREAD_NAME, nc_thread_address(parser->catalog, parser->machine, ids), name,
           NC_THREAD_NAMED_BY_LIST, has_aliases ? entry : NC_NO_BYTES);
    if (has_aliases)
        record_alias(parser, ids, entry, TreeThread_nstid_tag);
}

static void read_generic_process(nc_parser *parser, nc_bytes entry) {
    nc_message process;
    nc_decode(&process, entry);
    if (nc_has_bytes(&process, GenericProcess_cmdline_tag))
        record(parser, NC_PROCESS_NAME,
               process_address(parser, (int64_t)nc_number_of(&process, GenericProcess_pid_tag)),
               up_to(nc_bytes_of(&process, GenericProcess_cmdline_tag), 0, " "),
               NC_PROCESS_NAMED_BY_SYSTEM, NC_NO_BYTES);
}

static void read_generic_thread(nc_parser *parser, nc_bytes entry) {
    nc_message thread;
    nc_decode(&thread, entry);
    nc_ids ids = {(int64_t)nc_number_of(&thread, GenericThread_pid_tag),
                  (int64_t)nc_number_of(&thread, GenericThread_tid_tag)};
    record(parser, NC_THREAD_NAME, nc_thread_address(parser->catalog, parser->machine, ids),
           nc_text_in(&thread, GenericThread_comm_tag), NC_THREAD_NAMED_BY_LIST, NC_NO_BYTES);
}

typedef void entry_reader(nc_parser *parser, nc_bytes entry);

static void read_entries(nc_parser *parser, nc_bytes tree, uint32_t number, entry_reader *read) {
    if (!parser->events || !nc_wants(parser, NC_WANTS_IDENTITY))
        return;
    NC_EACH_FIELD (field, tree)
        if (nc_is_message(&field, number))
            read(parser, nc_contents(&field));
}

static void read_tree(nc_parser *parser, nc_bytes payload) {
    bool is_generic = parser->kind->field == TracePacket_generic_kernel_process_tree_tag;
    read_entries(parser, payload, ProcessTree_processes_tag,
                 is_generic ? read_generic_process : read_process);
    read_entries(parser, payload, ProcessTree_threads_tag,
                 is_generic ? read_generic_thread : read_thread);
    nc_open_packet_item(parser, NC_ITEM_IS_IDENTITY);
    nc_deliver(parser);
}

static void read_rename(nc_parser *parser, nc_bytes payload) {
    record(parser, NC_RENAME,
           nc_thread_by_id(parser, (int64_t)nc_find_number(payload, GenericRename_tid_tag)),
           nc_find_bytes(payload, GenericRename_comm_tag), 0, NC_NO_BYTES);
    nc_open_packet_item(parser, NC_ITEM_IS_IDENTITY);
    nc_deliver(parser);
}

NC_KINDS(processes) = {
    {TracePacket_process_tree_tag, "process_tree", .is_state = true, .is_restated = true,
     .sites = NC_SITES({{2, 1, 7}, NC_BOOTTIME, NC_NS, NC_SITE_START},
                       {{2, 3}, NC_BOOTTIME, NC_NS, NC_SITE_ASIDE}),
     .read = read_tree},
    {TracePacket_generic_kernel_task_rename_event_tag, "generic_kernel_task_rename_event",
     .is_state = true, .is_restated = true, .read = read_rename},
    {TracePacket_generic_kernel_process_tree_tag, "generic_kernel_process_tree", .is_state = true,
     .read = read_tree},
    NC_LAST_KIND,
};
