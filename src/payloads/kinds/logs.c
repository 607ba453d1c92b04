/* Android's log, systemd's journal and ProtoLog. */
#include <inttypes.h>
#include <stdio.h>

#include "payloads/items.h"

static void append(nc_parser *parser, nc_bytes text) {
    nc_blob_append(parser->arena, &parser->text, text);
}

static void append_argument(nc_parser *parser, nc_bytes bytes) {
    enum { LONGEST_NUMBER = 64 };
    char number[LONGEST_NUMBER];
    nc_message argument;
    nc_decode(&argument, bytes);
    append(parser, nc_bytes_of(&argument, LogArgument_name_tag));
    append(parser, NC_LITERAL("="));
    if (nc_has_bytes(&argument, LogArgument_string_value_tag)) {
        append(parser, NC_LITERAL("\""));
        append(parser, nc_bytes_of(&argument, LogArgument_string_value_tag));
        append(parser, NC_LITERAL("\""));
        return;
    }
    if (nc_has_number(&argument, LogArgument_float_value_tag))
        (void)snprintf(number, sizeof number, "%f",
                       nc_as_float(argument.value[LogArgument_float_value_tag]));
    else
        (void)snprintf(number, sizeof number, "%" PRId64,
                       (int64_t)nc_number_of(&argument, LogArgument_int_value_tag));
    append(parser, nc_string(number));
}

/* "tag: message name=value" */
static nc_bytes line_of(nc_parser *parser, const nc_message *entry, nc_bytes bytes) {
    parser->text.count = 0;
    append(parser, nc_bytes_of(entry, LogEntry_tag_tag));
    append(parser, NC_LITERAL(": "));
    uint32_t message_at = parser->text.count;
    append(parser, nc_bytes_of(entry, LogEntry_text_tag));
    NC_EACH_FIELD (field, bytes) {
        if (!nc_is_message(&field, LogEntry_arguments_tag))
            continue;
        append(parser, parser->text.count == message_at ? NC_NO_BYTES : NC_LITERAL(" "));
        append_argument(parser, nc_contents(&field));
    }
    return nc_blob_bytes(&parser->text);
}

static void read_android_log(nc_parser *parser, nc_bytes payload) {
    enum { INFO_PRIORITY = 4 };
    nc_items items = nc_items_of(parser);
    NC_EACH_FIELD (field, payload) {
        if (!nc_is_message(&field, AndroidLog_entries_tag) ||
            !nc_next_timed_item(&items, &field, parser->kind->sites, NC_ROW_LOG))
            continue;
        nc_row *row = &parser->item.row;
        nc_message entry;
        nc_decode(&entry, nc_contents(&field));
        uint64_t priority = nc_number_of(&entry, LogEntry_priority_tag);
        nc_set_value(row, priority ? (int64_t)priority : INFO_PRIORITY);
        row->ids = (nc_ids){nc_id_of(&entry, LogEntry_pid_tag), nc_id_of(&entry, LogEntry_tid_tag)};
        if (nc_wants(parser, NC_WANTS_ROWS))
            row->name = line_of(parser, &entry, nc_contents(&field));
        if (row->ids.tid != NC_NO_ID)
            nc_sight_ids(parser, row->ids);
        nc_deliver(parser);
    }
    nc_finish_items(&items);
}

static void read_journal_entry(nc_parser *parser, nc_bytes payload) {
    nc_message entry;
    nc_decode(&entry, payload);
    bool is_tally = nc_has_number(&entry, SystemdJournaldEvent_num_total_tag) ||
                    nc_has_number(&entry, SystemdJournaldEvent_num_failed_tag);
    nc_item *item = nc_open_packet_item(parser, is_tally ? NC_ITEM_IS_ASIDE : NC_ITEM_IS_EVENT);
    int64_t pid = (uint32_t)nc_number_of(&entry, SystemdJournaldEvent_pid_tag);
    int64_t tid = nc_id_of(&entry, SystemdJournaldEvent_tid_tag);
    if (pid != 0) {
        item->row.ids = (nc_ids){pid, tid == NC_NO_ID ? pid : tid};
        nc_sight_ids(parser, item->row.ids);
    }
    nc_deliver(parser);
}

NC_KINDS(logs) = {
    {NC_PAYLOAD(android_log), .read = read_android_log, .write = nc_write_items,
     .sites = NC_SITES({{39, 1, 5}, NC_REALTIME, NC_NS, NC_SITE_TIME})},
    {NC_PAYLOAD(journald_event), .read = read_journal_entry},
    {NC_PAYLOAD(protolog_message)},
    NC_STATE(protolog_viewer_config),
    NC_LAST_KIND,
};
