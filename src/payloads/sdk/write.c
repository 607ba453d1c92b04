/* Writes a track event into a piece that lacks some of those before it. */
#include "payloads/sdk/event.h"

/* What the piece's reader has. */
static nc_sum *written_sum(nc_parser *parser, uint32_t index, unsigned piece) {
    const nc_total *total = &parser->scopes.totals.at[index];
    nc_total *written = NC_ENTRY(parser->arena, parser->written_totals, index, piece);
    if (written->epoch != total->epoch)
        *written = (nc_total){.sum.whole = total->base, .epoch = total->epoch};
    return &written->sum;
}

bool nc_deltas_hold(nc_parser *parser, unsigned piece) {
    nc_sum *sums[NC_MOST_DELTAS];
    NC_ROOM(parser->arena, parser->written_totals, parser->written_totals.count + NC_MOST_DELTAS);
    for (uint32_t i = 0; i < parser->delta_count; i++) {
        const nc_delta *delta = &parser->deltas[i];
        sums[i] = written_sum(parser, delta->total, piece);
        if (sums[i]->whole != delta->before.whole ||
            nc_double_bits(sums[i]->real) != nc_double_bits(delta->before.real))
            return false;
    }
    for (uint32_t i = 0; i < parser->delta_count; i++)
        *sums[i] = parser->deltas[i].after;
    return true;
}

/* The value that brings the piece's reader to the true total. */
static uint64_t settled(nc_portion *portion, const uint8_t *value_at, uint64_t bits) {
    nc_parser *parser = portion->parser;
    for (const nc_delta *delta = parser->deltas; delta < parser->deltas + parser->delta_count;
         delta++) {
        if (delta->value_at != value_at)
            continue;
        nc_sum *written = written_sum(parser, delta->total, portion->piece);
        int64_t whole = nc_subtract_wrapping(delta->after.whole, written->whole);
        double real = delta->after.real - written->real;
        if (!delta->is_real) {
            written->whole = delta->after.whole;
            return (uint64_t)whole;
        }
        *written = delta->after;
        return nc_double_bits(real + (double)whole);
    }
    return bits;
}

static const nc_edit *edit_of_flow(const nc_choice *choice, uint64_t id) {
    for (uint32_t i = 0; choice && i < choice->edit_count; i++)
        if (choice->edits[i].kind >= NC_RENAME_FLOW && choice->edits[i].key == id)
            return &choice->edits[i];
    return NULL;
}

static void write_flow_ids(nc_buffer *out, const nc_choice *choice, const nc_field *field) {
    nc_values ids = nc_values_of(nc_whole(field), field->number);
    for (uint64_t id; nc_next_value(&ids, &id);) {
        const nc_edit *edit = edit_of_flow(choice, id);
        nc_put_like(out, field, edit ? edit->value : id);
    }
}

static void write_legacy(nc_buffer *out, const nc_track_event *event, const nc_choice *choice,
                         const nc_field *legacy) {
    bool is_flow = event->phase == 's' || event->phase == 't' || event->phase == 'f';
    uint32_t id_field = is_flow ? LegacyEvent_unscoped_id_tag : LegacyEvent_bind_id_tag;
    const nc_edit *edit = edit_of_flow(choice, nc_number_of(&event->legacy, id_field));
    bool starts = edit && edit->kind == NC_START_FLOW;
    bool is_dead_end =
        starts && !is_flow &&
        nc_number_of(&event->legacy, LegacyEvent_flow_direction_tag) == NC_DIRECTION_IN;
    bool changes_track = nc_find_edit(choice, NC_CHANGE_TRACK);
    nc_nest nest = nc_open(out, legacy->number, (size_t)legacy->value);
    NC_EACH_FIELD (field, nc_contents(legacy)) {
        if (changes_track && field.number != LegacyEvent_name_iid_tag &&
            field.number != LegacyEvent_bind_id_tag &&
            field.number != LegacyEvent_flow_direction_tag)
            continue;
        if (is_dead_end &&
            (field.number == id_field || field.number == LegacyEvent_flow_direction_tag))
            continue;
        if (edit && field.number == id_field)
            nc_put_number(out, id_field, edit->value);
        else if (starts &&
                 field.number == (is_flow ? LegacyEvent_phase_tag : LegacyEvent_flow_direction_tag))
            nc_put_number(out, field.number, is_flow ? 's' : NC_DIRECTION_OUT);
        else if (field.number == LegacyEvent_duration_us_tag && event->phase == 'X' && choice &&
                 choice->moved_by > 0)
            nc_put_number(out, field.number,
                          field.value - (uint64_t)(choice->moved_by / NC_MICROSECOND));
        else
            nc_put(out, nc_whole(&field));
    }
    nc_close(out, nest);
}

/* With no `choice`, the event is there for what it says of others, and must add no row. */
static void write_field(nc_portion *portion, const nc_track_event *event, const nc_choice *choice,
                        const nc_field *field) {
    switch (field->number) {
    case TrackEvent_timestamp_delta_us_tag:
    case TrackEvent_timestamp_absolute_us_tag: return;
    case TrackEvent_legacy_event_tag: write_legacy(portion->out, event, choice, field); return;
    case TrackEvent_flow_ids_tag:
    case TrackEvent_flow_ids_old_tag:
    case TrackEvent_terminating_flow_ids_tag:
    case TrackEvent_terminating_flow_ids_old_tag:
        write_flow_ids(portion->out, choice, field);
        return;
    case TrackEvent_counter_value_tag:
    case TrackEvent_double_counter_value_tag:
    case TrackEvent_extra_counter_values_tag:
    case TrackEvent_extra_double_counter_values_tag:
    case TrackEvent_thread_time_delta_us_tag:
    case TrackEvent_thread_time_absolute_us_tag:
    case TrackEvent_instruction_count_delta_tag:
        if (choice && nc_is_number(field))
            nc_put_like(portion->out, field, settled(portion, field->head, field->value));
        return;
    default:
        if (event->phase == 'P')
            nc_write_v8_annotation(portion, event, field);
        else
            nc_put(portion->out, nc_whole(field));
    }
}

/* The first becomes an event of its own, and the others its extra values. */
/* The extra counters of an event, with a bit for each that goes into the portion. */
typedef struct {
    nc_reading_of_counter counters[1 + NC_MOST_EXTRAS];
    unsigned all, chosen;
} extras;

/* The SDK's own counters measure the slice, so they go wherever it does. */
static void choose_extras(nc_portion rest, const nc_track_event *event, bool has_event,
                          extras *found) {
    const int own = event->type == NC_TYPE_COUNTER;
    const int count = event->has_extras ? nc_find_counters(rest.parser, event, found->counters) : 0;
    found->all = found->chosen = 0;
    for (int i = own; i < count; i++) {
        bool is_built_in =
            rest.parser->catalog->descriptors.at[found->counters[i].descriptor].built_in;
        found->all |= 1U << i;
        if (nc_choice_of(&rest, (uint32_t)(NC_FIRST_EXTRA + i - own)) || (has_event && is_built_in))
            found->chosen |= 1U << i;
    }
}

/* Each names its track. With no event, the first becomes one. */
static void write_extras(nc_portion *portion, const extras *found, bool has_event) {
    nc_buffer *out = portion->out;
    for (unsigned i = 0; found->chosen >> i; i++) {
        const nc_reading_of_counter *counter = &found->counters[i];
        if (!(found->chosen >> i & 1))
            continue;
        uint64_t bits = settled(portion, counter->value_at, counter->bits);
        if (!has_event)
            nc_put_number(out, TrackEvent_type_tag, NC_TYPE_COUNTER);
        nc_put_number(out,
                      !has_event         ? TrackEvent_track_uuid_tag
                      : counter->is_real ? TrackEvent_extra_double_counter_track_uuids_tag
                                         : TrackEvent_extra_counter_track_uuids_tag,
                      portion->parser->catalog->descriptors.at[counter->descriptor].uuid);
        if (counter->is_real)
            nc_put_fixed(out,
                         has_event ? TrackEvent_extra_double_counter_values_tag
                                   : TrackEvent_double_counter_value_tag,
                         NC_FIXED64, bits);
        else
            nc_put_number(
                out, has_event ? TrackEvent_extra_counter_values_tag : TrackEvent_counter_value_tag,
                bits);
        has_event = true;
    }
}

static bool is_about_extras(uint32_t field) {
    return field == TrackEvent_extra_counter_values_tag ||
           field == TrackEvent_extra_counter_track_uuids_tag ||
           field == TrackEvent_extra_double_counter_values_tag ||
           field == TrackEvent_extra_double_counter_track_uuids_tag;
}

void nc_write_track_event(nc_portion *portion) {
    nc_parser *parser = portion->parser;
    nc_track_event event;
    nc_decode_track_event(&parser->scopes.all.at[parser->sequence], portion->payload, &event);
    const nc_choice *choice = nc_choice_of(portion, NC_THE_EVENT);
    extras found;
    choose_extras(*portion, &event, choice, &found);
    if (!choice && event.phase != 'P' && !parser->is_needed_everywhere) {
        write_extras(portion, &found, false);
        return;
    }
    const bool lacks_extras = choice && found.chosen != found.all;
    const nc_edit *change = nc_find_edit(choice, NC_CHANGE_TRACK);
    if (change) {
        nc_put_number(portion->out, TrackEvent_type_tag, change->key);
        nc_put_number(portion->out, TrackEvent_track_uuid_tag, change->value);
    }
    NC_EACH_FIELD (field, portion->payload)
        if (!(change &&
              (field.number == TrackEvent_type_tag || field.number == TrackEvent_track_uuid_tag)) &&
            !(lacks_extras && is_about_extras(field.number)))
            write_field(portion, &event, choice, &field);
    if (lacks_extras)
        write_extras(portion, &found, true);
}
