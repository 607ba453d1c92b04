/* The rows of track events, and which reader any other packet goes to. */
#include "events/rows.h"

enum { INFO_PRIORITY = 4, LOWEST_PRIORITY = 2 };

void nc_rows_begin(nc_rows *rows, nc_stage *stage, uint64_t more_interned, nc_row_taker *take,
                   void *context) {
    *rows =
        (nc_rows){.stage = stage, .take = take, .context = context, .items.arena = stage->tables};
    nc_dictionary_init(&rows->dictionary, stage->tables,
                       more_interned | UINT64_C(1) << InternedData_event_names_tag |
                           UINT64_C(1) << InternedData_log_message_body_tag |
                           UINT64_C(1) << InternedData_gpu_counter_descriptors_tag);
}

void nc_set_counter(nc_rows *rows, uint32_t sequence, const nc_track_event *event, nc_row *row) {
    nc_dictionary *dictionary = &rows->dictionary;
    uint32_t index = nc_track_index(dictionary, &dictionary->scopes.at[sequence], event->uuid);
    const nc_track *track = &dictionary->tracks.at[index];
    nc_total value = {.whole = event->is_real ? 0 : (int64_t)event->value,
                      .real = event->is_real ? nc_as_double(event->value) : 0};
    if (event->own_total != NC_NONE)
        value = dictionary->totals.at[event->own_total];
    int64_t multiplier = NC_MAX(track->multiplier, 1);
    bool is_whole = value.real == 0 && nc_multiply(value.whole, multiplier, &row->whole);
    row->value_kind = is_whole ? NC_WHOLE_VALUE : NC_REAL_VALUE;
    row->real = ((double)value.whole + value.real) * (double)multiplier;
    if (track->name.count > 0)
        row->name = nc_blob_bytes(&track->name);
}

/* The event's name serves as the tag. */
static void take_log_message(nc_rows *rows, uint32_t sequence, nc_bytes log, nc_row row) {
    const nc_interned *body =
        nc_find_interned(&rows->dictionary, sequence, InternedData_log_message_body_tag,
                         nc_find_number(log, LogMessage_body_iid_tag));
    int64_t priority = (int64_t)nc_find_number(log, LogMessage_priority_tag);
    nc_arena *arena = rows->dictionary.arena;
    nc_blob_set(arena, &rows->text, row.name);
    nc_blob_append(arena, &rows->text, row.name.size ? NC_LITERAL(": ") : NC_NO_BYTES);
    nc_blob_append(arena, &rows->text, body ? body->value : NC_NO_BYTES);
    row.kind = NC_ROW_LOG;
    row.name = nc_blob_bytes(&rows->text);
    row.value_kind = NC_WHOLE_VALUE;
    row.whole = priority < LOWEST_PRIORITY ? INFO_PRIORITY : priority;
    rows->take(rows->context, &row);
}

static void take_track_event(nc_rows *rows, const nc_entry *entry, nc_row row) {
    nc_track_event event;
    nc_read_track_event(&rows->dictionary, entry->sequence, entry->frame.packet.payload, true,
                        &event);
    nc_describe_event(rows, entry->sequence, &event, &row);
    if (event.type == NC_SLICE_BEGIN && event.phase == 'X' &&
        nc_multiply((int64_t)nc_find_number(event.legacy, LegacyEvent_duration_us_tag),
                    NC_MICROSECOND, &row.whole))
        row.value_kind = NC_WHOLE_VALUE;
    rows->take(rows->context, &row);
    if (event.log.size > 0)
        take_log_message(rows, entry->sequence, event.log, row);
}

void nc_rows_of_entry(nc_rows *rows, const nc_entry *entry) {
    const nc_packet *packet = &entry->frame.packet;
    nc_row row = {.time = entry->time,
                  .machine = entry->machine,
                  .cpu = NC_NO_ID,
                  .owner = NC_NOBODY,
                  .name = NC_NO_BYTES};
    nc_dictionary_read(&rows->dictionary, entry);
    bool has_items = nc_read_items(&rows->items, rows->stage->timeline, entry);
    if (rows->see_entry)
        rows->see_entry(rows->context, entry);
    if (has_items)
        nc_rows_of_items(rows, entry, &row);
    else if (entry->outcome == NC_PLACED && packet->has & NC_HAS(NC_TRACK_EVENT))
        take_track_event(rows, entry, row);
    else if (entry->outcome == NC_PLACED && packet->payload_field)
        nc_rows_of_payload(rows, entry, &row);
}
