/* V8's CPU profiles: a start, and then chunks whose samples each count from the one before. */
#include "payloads/sdk/event.h"
#include "payloads/sdk/v8_json.h"

/* What is remembered of a profile. Each piece of a cut also has the sum that its reader has. */
enum { STARTS, START_TIME, SUM_US, SUM_BEFORE_US, OF_PIECES };
enum { PIECE_STARTS, PIECE_SUM_US, NUMBERS_OF_A_PIECE };

static int64_t *number_of(nc_parser *parser, const nc_track_event *event, unsigned which) {
    uint64_t profile = nc_key(nc_number_of(&event->legacy, LegacyEvent_unscoped_id_tag),
                              (uint64_t)parser->scopes.all.at[parser->sequence].thread.pid);
    return nc_number(parser, nc_key(profile, which));
}

/* NC_ABSENT unless the field is the annotation that holds a profile. */
static nc_bytes profile_in(nc_parser *parser, const nc_field *field) {
    nc_message annotation;
    nc_decode(&annotation,
              field->number == TrackEvent_debug_annotations_tag ? nc_contents(field) : NC_NO_BYTES);
    nc_bytes name =
        nc_interned_text(&parser->scopes, parser->sequence, InternedData_debug_annotation_names_tag,
                         nc_number_of(&annotation, DebugAnnotation_name_iid_tag));
    return name.data && nc_same_bytes(name, NC_LITERAL("data"))
               ? nc_text_in(&annotation, DebugAnnotation_legacy_json_value_tag)
               : NC_ABSENT;
}

static void read_start(nc_parser *parser, const nc_track_event *event, nc_bytes digits) {
    static const nc_site monotonic = {.clock = NC_MONOTONIC, .unit = NC_US};
    int64_t us,
        time = nc_take_v8_number(&digits, &us) ? nc_time_at(parser, &monotonic, us) : NC_NO_TIME;
    if (time == NC_NO_TIME)
        return;
    ++*number_of(parser, event, STARTS);
    *number_of(parser, event, START_TIME) = time;
    *number_of(parser, event, SUM_US) = 0;
}

static void read_samples(nc_parser *parser, const nc_track_event *event, nc_bytes deltas) {
    const nc_scope *scope = &parser->scopes.all.at[parser->sequence];
    nc_ids thread = scope->has_thread ? scope->thread : NC_NO_IDS;
    int64_t start = *number_of(parser, event, START_TIME), sum = *number_of(parser, event, SUM_US);
    *number_of(parser, event, SUM_BEFORE_US) = sum;
    uint32_t index = NC_FIRST_SAMPLE;
    for (int64_t delta, time; nc_take_v8_number(&deltas, &delta); index++) {
        sum = nc_add_saturating(sum, delta);
        if (!nc_multiply(sum, NC_MICROSECOND, &time) || !nc_add(start, time, &time) || time < 0)
            continue;
        nc_open_item(parser, index, time, NC_ROW_SAMPLE)->row.ids = thread;
        nc_deliver(parser);
    }
    *number_of(parser, event, SUM_US) = sum;
}

void nc_read_v8_profile(nc_parser *parser, const nc_track_event *event) {
    NC_EACH_FIELD (field, event->bytes) {
        nc_bytes json = profile_in(parser, &field);
        if (!json.data)
            continue;
        nc_v8_text text = nc_scan_v8_text(json);
        parser->needs_editing = true;
        parser->is_needed_everywhere = text.part[NC_V8_START].data || text.part[NC_V8_NODES].data;
        if (text.part[NC_V8_START].data)
            read_start(parser, event, text.part[NC_V8_START]);
        else if (*number_of(parser, event, STARTS) > 0)
            read_samples(parser, event, text.part[NC_V8_DELTAS]);
        return;
    }
}

static void write_list(nc_portion *portion, const nc_track_event *event, nc_bytes list,
                       bool are_deltas) {
    nc_parser *parser = portion->parser;
    nc_portion rest = *portion;
    unsigned numbers = OF_PIECES + portion->piece * NUMBERS_OF_A_PIECE;
    int64_t sum = *number_of(parser, event, SUM_BEFORE_US),
            starts = *number_of(parser, event, STARTS);
    bool has_restarted = *number_of(parser, event, numbers + PIECE_STARTS) != starts;
    int64_t written = has_restarted ? 0 : *number_of(parser, event, numbers + PIECE_SUM_US), value;
    nc_bytes separator = NC_NO_BYTES;
    for (uint32_t index = NC_FIRST_SAMPLE; nc_take_v8_number(&list, &value); index++) {
        sum = nc_add_saturating(sum, value);
        if (!nc_choice_of(&rest, index))
            continue;
        nc_put(portion->out, separator);
        separator = NC_LITERAL(",");
        nc_put_integer(portion->out, are_deltas ? nc_subtract_saturating(sum, written) : value);
        written = sum;
    }
    if (are_deltas) {
        *number_of(parser, event, numbers + PIECE_STARTS) = starts;
        *number_of(parser, event, numbers + PIECE_SUM_US) = written;
    }
}

static void write_text(nc_portion *portion, const nc_track_event *event, nc_bytes json) {
    nc_v8_text text = nc_scan_v8_text(json);
    const uint8_t *copied = json.data;
    nc_bytes list;
    for (nc_v8_part part;
         (part = nc_take_v8_part(&text, NC_V8_SAMPLES, NC_V8_COLUMNS, &list)) != NC_V8_PARTS;
         copied = nc_end(list)) {
        nc_put(portion->out, nc_between(copied, list.data));
        write_list(portion, event, list, part == NC_V8_DELTAS);
    }
    nc_put(portion->out, nc_between(copied, nc_end(json)));
}

void nc_write_v8_annotation(nc_portion *portion, const nc_track_event *event,
                            const nc_field *field) {
    nc_bytes json = profile_in(portion->parser, field);
    if (!json.data) {
        nc_put(portion->out, nc_whole(field));
        return;
    }
    nc_nest annotation = nc_open(portion->out, field->number, (size_t)field->value);
    NC_EACH_FIELD (inner, nc_contents(field))
        if (inner.number != DebugAnnotation_legacy_json_value_tag)
            nc_put(portion->out, nc_whole(&inner));
    nc_nest text = nc_open(portion->out, DebugAnnotation_legacy_json_value_tag, json.size);
    write_text(portion, event, json);
    nc_close(portion->out, text);
    nc_close(portion->out, annotation);
}
