/* A diagnosis as text and as JSON. Findings are plain ASCII already. */
#include <inttypes.h>
#include <stdio.h>

#include "base/text.h"
#include "check/diagnosis.h"

enum { SCREEN_WIDTH = 80, CLOCKS_ON_SCREEN = 10, PAYLOADS_ON_SCREEN = 8, PAYLOADS_IN_JSON = 256 };

static const char *const severities[] = {"error", "warning", "note"};

/* "monotonic", "64", or "boottime@77" for another machine's. */
static nc_phrase short_name(const nc_diagnosis *diagnosis, nc_clock_key key) {
    nc_phrase name;
    const char *builtin = normclock_clock_name(key.id);
    int used = builtin ? snprintf(name.text, sizeof name.text, "%s", builtin)
                       : snprintf(name.text, sizeof name.text, "%" PRIu32, key.id);
    if (key.machine != NC_HOST)
        (void)snprintf(name.text + used, sizeof name.text - (size_t)used, "@%" PRIu32,
                       nc_id_of_machine(diagnosis->stage->timeline, key.machine));
    return name;
}

static void put_payload_name(nc_buffer *out, uint32_t field) {
    const nc_kind *kind = nc_kind_of(field);
    if (kind)
        nc_put_string(out, kind->name);
    else
        nc_put_integer(out, field);
}

static nc_phrase drift_of(const nc_clock_facts *facts) {
    nc_phrase drift;
    int64_t size = facts->drift_ppb < 0 ? -facts->drift_ppb : facts->drift_ppb;
    NC_WRITE(drift.text, "%s%" PRId64 ".%02d", facts->drift_ppb <= -10 ? "-" : "", size / 1000,
             (int)(size % 1000 / 10));
    return drift;
}

/* Breaks the text at spaces. Later lines are indented as far as `first` is long. */
static void put_wrapped(nc_buffer *out, const char *first, nc_bytes text) {
    size_t indent = strlen(first);
    nc_put_string(out, first);
    while (indent + text.size > SCREEN_WIDTH) {
        size_t end = SCREEN_WIDTH - indent;
        while (end > 0 && text.data[end] != ' ')
            end--;
        if (end == 0)
            break;
        nc_put(out, (nc_bytes){text.data, end});
        nc_printf(out, "\n%*s", (int)indent, "");
        text = nc_after(text, end + 1);
    }
    nc_put(out, text);
    nc_put_byte(out, '\n');
}

static void put_summary_text(const nc_diagnosis *diagnosis, nc_buffer *out) {
    nc_timeline *timeline = diagnosis->stage->timeline;
    normclock_summary counts = nc_timeline_summary(timeline);
    nc_span span = diagnosis->span, wall;
    nc_printf(out, "Trace clock  %s (%" PRIu32 ")%s",
              nc_describe_clock(nc_trace_clock(timeline)).text, nc_trace_clock(timeline),
              nc_is_trace_clock_named(timeline) ? "" : ", which no snapshot names");
    if (nc_output_clock(timeline) != nc_trace_clock(timeline))
        nc_printf(out, "; times here are on %s", nc_describe_clock(nc_output_clock(timeline)).text);
    if (nc_span_is_empty(span))
        nc_printf(out, "\nSpan         no events\n");
    else
        nc_printf(out, "\nSpan         %" PRId64 " to %" PRId64 " (%s)\n", span.first, span.last,
                  nc_duration(span.last - span.first).text);
    if (!nc_span_is_empty(span) && nc_wall_time(diagnosis, span.first, &wall.first) &&
        nc_wall_time(diagnosis, span.last, &wall.last))
        nc_printf(out, "UTC          %s to %s\n", nc_utc(wall.first).text, nc_utc(wall.last).text);
    nc_printf(out,
              "Packets      %" PRIu64 " on %" PRIu64 " sequences; %" PRIu64 " lost, %" PRIu64
              " unplaced\n",
              counts.packets, counts.sequences, counts.lost, counts.unplaced);

    uint8_t room[PAYLOADS_ON_SCREEN * 80];
    nc_buffer line = {room, room, room + sizeof room, out->faults};
    for (uint32_t i = 0; i < NC_MIN(diagnosis->payloads.count, PAYLOADS_ON_SCREEN); i++) {
        nc_printf(&line, "%s%" PRId64 " ", i ? ", " : "", -diagnosis->payloads.at[i].negated_count);
        put_payload_name(&line, diagnosis->payloads.at[i].field);
    }
    if (diagnosis->payloads.count > PAYLOADS_ON_SCREEN)
        nc_printf(&line, ", and %" PRIu32 " rarer kinds",
                  diagnosis->payloads.count - PAYLOADS_ON_SCREEN);
    if (diagnosis->payloads.count > 0)
        put_wrapped(out, "Payloads     ", nc_buffer_bytes(&line));
}

static void put_clock_text(const nc_diagnosis *diagnosis, const nc_clock_facts *facts,
                           nc_buffer *out) {
    nc_clock_profile clock = nc_profile_of(diagnosis->converter, facts->busiest);
    char name[64], unit[64];
    NC_WRITE(name, "%s", short_name(diagnosis, facts->key).text);
    if (facts->copies > 1)
        NC_WRITE(name, "%s (x%" PRIu64 ")", short_name(diagnosis, facts->key).text, facts->copies);
    NC_WRITE(unit, "%s%s", nc_duration(clock.unit).text, clock.is_delta ? " delta" : "");
    nc_printf(out, "%-17s %-10s %9" PRIu64 " %9s %10" PRIu64 "  ", name, unit, facts->snapshots,
              facts->has_drift ? drift_of(facts).text : "-", facts->packets);
    if (clock.next == NC_NONE)
        nc_put_string(out, clock.distance == 0 ? "(output)"
                           : clock.steps_back  ? "none: steps back"
                                               : "none");
    for (const char *arrow = "> "; clock.next != NC_NONE; arrow = " > ") {
        clock = nc_profile_of(diagnosis->converter, clock.next);
        nc_printf(out, "%s%s", arrow, short_name(diagnosis, clock.key).text);
    }
    nc_put_byte(out, '\n');
}

static void put_inputs_text(const normclock_options *options, nc_buffer *out) {
    for (size_t i = 0; i < options->placement_count; i++) {
        const normclock_placement *input = &options->placements[i];
        nc_printf(out, "%sInput %-6zu ", i ? "" : "\n", i + 1);
        nc_put_tsv_text(out, nc_string(input->name), false);
        nc_printf(out, "\n  Placed by %s, on machine %" PRIu32 ", moved by %+" PRId64 " ns\n",
                  input->how, input->machine, input->moved_ns);
    }
}

void nc_put_diagnosis_text(const nc_diagnosis *diagnosis, nc_buffer *out) {
    put_summary_text(diagnosis, out);
    put_inputs_text(diagnosis->stage->options, out);
    nc_printf(out, "\n%-17s %-10s %9s %9s %10s  %s\n", "Clock", "Unit", "Snapshots", "Drift ppm",
              "Packets", "Path");
    for (uint32_t i = 0; i < NC_MIN(diagnosis->clocks.count, CLOCKS_ON_SCREEN); i++)
        put_clock_text(diagnosis, &diagnosis->clocks.at[i], out);
    if (diagnosis->clocks.count > CLOCKS_ON_SCREEN)
        nc_printf(out, "and %" PRIu32 " more clocks; see --check=json\n",
                  diagnosis->clocks.count - CLOCKS_ON_SCREEN);
    if (diagnosis->findings.count == 0)
        nc_printf(out, "\nNo findings.\n");
    NC_EACH (finding, diagnosis->findings) {
        nc_printf(out, "\n%s: %s", severities[finding->severity], finding->kind);
        if (finding->tally.offset != NC_NOWHERE)
            nc_printf(out, ", from byte %" PRIu64, finding->tally.offset);
        nc_put_byte(out, '\n');
        put_wrapped(out, "  ", nc_string(finding->message));
        put_wrapped(out, "  Remedy: ", nc_string(finding->remedy));
        if (finding->statistic)
            nc_printf(out, "  Trace processor's statistic: %s\n", finding->statistic);
    }
}

static void put_clock_json(const nc_diagnosis *diagnosis, const nc_clock_facts *facts,
                           nc_buffer *out) {
    nc_clock_profile clock = nc_profile_of(diagnosis->converter, facts->busiest);
    nc_printf(out,
              "{\"id\":%" PRIu32 ",\"name\":\"%s\",\"machine\":%" PRIu32 ",\"sequences\":%" PRIu64
              ",\"unit_ns\":%" PRId64 ",\"incremental\":%s,\"steps_back\":%s,\"snapshots\":%" PRIu64
              ",\"packets\":%" PRIu64 ",\"drift_ppm\":%s,\"path\":",
              facts->key.id, short_name(diagnosis, facts->key).text,
              nc_id_of_machine(diagnosis->stage->timeline, facts->key.machine),
              nc_is_sequence_clock(facts->key.id) ? facts->copies : 0, clock.unit,
              clock.is_delta ? "true" : "false", clock.steps_back ? "true" : "false",
              facts->snapshots, facts->packets, facts->has_drift ? drift_of(facts).text : "null");
    nc_put_string(out, clock.distance == NC_UNREACHABLE ? "null" : "[");
    while (clock.next != NC_NONE) {
        clock = nc_profile_of(diagnosis->converter, clock.next);
        nc_printf(out, "\"%s\"%s", short_name(diagnosis, clock.key).text,
                  clock.distance > 0 ? "," : "");
    }
    nc_put_string(out, clock.distance == 0 ? "]}" : "}");
}

static void put_finding_json(const nc_finding *finding, nc_buffer *out) {
    nc_printf(out, "{\"kind\":\"%s\",\"severity\":\"%s\",\"count\":%" PRIu64, finding->kind,
              severities[finding->severity], finding->tally.count);
    if (finding->tally.offset != NC_NOWHERE)
        nc_printf(out, ",\"offset\":%" PRIu64, finding->tally.offset);
    if (finding->statistic)
        nc_printf(out, ",\"statistic\":\"%s\"", finding->statistic);
    nc_put_string(out, ",\"message\":");
    nc_put_json_string(out, nc_string(finding->message));
    nc_put_string(out, ",\"remedy\":");
    nc_put_json_string(out, nc_string(finding->remedy));
    if (finding->is_command || *finding->options)
        nc_printf(out, ",\"options\":\"%s\"", finding->options);
    nc_put_byte(out, '}');
}

static void put_time_json(const nc_diagnosis *diagnosis, const char *name, int64_t time,
                          nc_buffer *out) {
    int64_t wall;
    bool has_time = !nc_span_is_empty(diagnosis->span);
    if (has_time)
        nc_printf(out, ",\"%s_ts\":%" PRId64, name, time);
    else
        nc_printf(out, ",\"%s_ts\":null", name);
    if (has_time && nc_wall_time(diagnosis, time, &wall))
        nc_printf(out, ",\"%s_utc\":\"%s\"", name, nc_utc(wall).text);
}

static void put_inputs_json(const normclock_options *options, nc_buffer *out) {
    for (size_t i = 0; i < options->placement_count; i++) {
        const normclock_placement *input = &options->placements[i];
        nc_put_string(out, i ? ",{\"name\":" : ",\"inputs\":[{\"name\":");
        nc_put_json_string(out, nc_string(input->name));
        nc_printf(out, ",\"placed_by\":\"%s\",\"machine\":%" PRIu32 ",\"moved_ns\":%" PRId64 "}%s",
                  input->how, input->machine, input->moved_ns,
                  i + 1 < options->placement_count ? "" : "]");
    }
}

void nc_put_diagnosis_json(const nc_diagnosis *diagnosis, bool has_inputs, nc_buffer *out) {
    const nc_timeline *timeline = diagnosis->stage->timeline;
    normclock_summary counts = nc_timeline_summary(timeline);
    nc_span span = diagnosis->span;
    nc_printf(out,
              "{\"trace_clock\":%" PRIu32 ",\"output_clock\":%" PRIu32 ",\"packets\":%" PRIu64
              ",\"sequences\":%" PRIu64 ",\"lost\":%" PRIu64 ",\"unplaced\":%" PRIu64,
              nc_trace_clock(timeline), nc_output_clock(timeline), counts.packets, counts.sequences,
              counts.lost, counts.unplaced);
    put_time_json(diagnosis, "first", span.first, out);
    put_time_json(diagnosis, "last", span.last, out);
    if (has_inputs)
        put_inputs_json(diagnosis->stage->options, out);
    nc_put_string(out, ",\"payloads\":{");
    for (uint32_t i = 0; i < NC_MIN(diagnosis->payloads.count, PAYLOADS_IN_JSON); i++) {
        nc_put_string(out, i ? ",\"" : "\"");
        put_payload_name(out, diagnosis->payloads.at[i].field);
        nc_printf(out, "\":%" PRId64, -diagnosis->payloads.at[i].negated_count);
    }
    nc_printf(out, "},\"clock_count\":%" PRIu32 ",\"clocks\":[", diagnosis->clocks.count);
    for (uint32_t i = 0; i < NC_MIN(diagnosis->clocks.count, NC_MOST_CLOCKS_SHOWN); i++) {
        nc_put_string(out, i ? "," : "");
        put_clock_json(diagnosis, &diagnosis->clocks.at[i], out);
    }
    nc_put_string(out, "],\"findings\":[");
    NC_EACH (finding, diagnosis->findings) {
        nc_put_string(out, finding > diagnosis->findings.at ? "," : "");
        put_finding_json(finding, out);
    }
    nc_put_string(out, "]}");
}
