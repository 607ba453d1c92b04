/* The data's head: the span, the diagnosis, and the words of a command that reads the same trace.
 */
#include "report/data/data.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>

/* As bytes, since a file's name need not be UTF-8. */
static void put_word(nc_page_data *data, const char *word) {
    if (!nc_next_row(data))
        return;
    for (const char *at = word; at && *at && nc_has_room(data); at++)
        nc_put_whole(data, (unsigned char)*at);
    nc_put_byte(data->out, ']');
}

static void put_words(nc_page_data *data, const char *name, const char *const *words,
                      size_t count) {
    nc_begin_list(data, name, NC_COMMAND_BUDGET);
    for (size_t i = 0; i < count; i++)
        put_word(data, words[i]);
    nc_end_list(data, count);
}

static NC_PRINTF(2) void put_option(nc_page_data *data, const char *format, ...) {
    char word[64];
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(word, sizeof word, format, arguments);
    va_end(arguments);
    put_word(data, word);
}

/* For a caller that gave no words. A cut needs these options for its times to mean the same. */
static void put_time_options(nc_page_data *data, const normclock_options *options) {
    const bool is_bounded = options->lookahead != NORMCLOCK_UNBOUNDED;
    nc_begin_list(data, "options", NC_COMMAND_BUDGET);
    if (options->clock)
        put_option(data, "--clock=%" PRIu32, options->clock);
    if (options->shift_ns)
        put_option(data, "--shift=%" PRId64, options->shift_ns);
    if (is_bounded)
        put_option(data, "--lookahead=%" PRIu64, options->lookahead);
    if (options->salvage)
        put_word(data, "--salvage");
    for (size_t i = 0; i < options->assumption_count; i++) {
        const normclock_assumption *rule = &options->assumptions[i];
        if (rule->all_sequences)
            put_option(data, "--assume-clock=%" PRIu32, rule->clock);
        else
            put_option(data, "--assume-clock=%" PRIu32 ":%" PRIu32, rule->sequence, rule->clock);
    }
    nc_end_list(data, options->assumption_count + !!options->clock + !!options->shift_ns +
                          is_bounded + options->salvage);
}

static void put_command(nc_page_data *data, const normclock_options *options) {
    const normclock_command *command = &options->command;
    if (command->path_count > 0) {
        put_words(data, "options", command->options, command->option_count);
        put_words(data, "paths", command->paths, command->path_count);
    } else {
        put_time_options(data, options);
        put_words(data, "paths", &options->input_name, 1);
    }
}

static void put_inputs(nc_page_data *data, const normclock_options *options) {
    nc_begin_list(data, "inputs", NC_SMALL_BUDGET);
    for (size_t i = 0; i < options->placement_count && nc_next_row(data); i++) {
        const normclock_placement *input = &options->placements[i];
        nc_put_name(data, nc_string(input->name));
        nc_put_name(data, nc_string(input->how));
        nc_put_whole(data, input->machine);
        nc_put_whole(data, input->moved_ns);
        nc_put_byte(data->out, ']');
    }
    nc_end_list(data, options->placement_count);
}

void nc_put_report_data(nc_reporter *reporter, nc_buffer *out) {
    const nc_query *query = reporter->playback.query;
    const normclock_options *options = query->stage->options;
    nc_page_data data = {.reporter = reporter,
                         .arena = reporter->arena,
                         .catalog = query->catalog,
                         .model = &reporter->playback.model,
                         .out = out,
                         .axis = reporter->diagnosis.span};
    if (nc_span_is_empty(data.axis))
        data.axis = nc_parsed_span(&query->parser);
    if (nc_span_is_empty(data.axis))
        data.axis = (nc_span){0, -1};
    nc_printf(out,
              "{\"origin\":\"%" PRId64 "\",\"length\":%" PRId64 ",\n\"check\":", data.axis.first,
              nc_add_saturating(nc_after_origin(&data, data.axis.last), 1));
    nc_put_diagnosis_json(&reporter->diagnosis, false, out);
    data.limit = nc_buffer_bytes(out).size;
    put_command(&data, options);
    put_inputs(&data, options);
    nc_put_clocks(&data);
    nc_put_tables(&data);
    nc_put_timeline(&data);
    nc_put_byte(out, '}');
}
