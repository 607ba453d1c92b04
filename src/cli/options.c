#include "cli/options.h"

#include <errno.h>
#include <getopt.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <unistd.h>

#include "cli/messages.h"
#include "cli/names.h"
#include "cli/values.h"

static const char help[] =
    "Usage: normclock [OPTION]... [FILE]...\n"
    "Put Perfetto, JSON and perf.data traces (also gzip, zip, ...) on one clock\n"
    "Normalize --clock=CLOCK               realtime, monotonic, boottime or a number\n"
    "          --shift=DURATION            move the whole timeline: 1.5s, -200ms\n"
    "          --assume-clock=[SEQ:]CLOCK  the clock of packets that name none\n"
    "          --unplaced=keep|drop|fail   what becomes of packets of unknown time\n"
    "          --lookahead=SIZE            how far to wait for a late snapshot\n"
    "Cut       --start=TIME, --end=TIME    2s, -1s, ns or ISO 8601; --end=+1s\n"
    "          --around=GLOB [--margin=DURATION]  the longest such slice's window\n"
    "          --split=DURATION            consecutive windows, to -o 'part-%d.gz'\n"
    "Shrink    --keep=, --drop=KIND:GLOB   process, thread, category, name or source\n"
    "          --min-duration=DURATION     leave out shorter slices\n"
    "Merge     --align=clock|none|start|slice:GLOB, --offset=FILE:DURATION\n"
    "Convert   --binaries=DIR              name perf.data's frames from ELF files\n"
    "Look      --list, --slices[=jsonl]    the events; whole slices with owners\n"
    "          --summary[=json], --report  where bytes and time go; as an HTML page\n"
    "          --check[=json] [--fail-on=error|warning]  what is wrong or lost\n"
    "Any job   -o FILE, -z gzip|zstd       write FILE whole or not at all; compress\n"
    "          --salvage, -q, -v, -h, -V   skip damage; quiet; verbose; help; version\n"
    "Examples: cat trace | normclock | gzip > normal.pftrace.gz\n"
    "          normclock --start=10s --end=15s -o part.pftrace huge.pftrace\n"
    "          normclock --slices --keep='process:com.app*' --min-duration=16ms trace\n"
    "Exit status: 0 done, 1 failed, 2 done but incomplete. See also: man normclock\n";

enum {
    CLOCK = 256,
    SHIFT,
    ASSUME,
    UNPLACED,
    LOOKAHEAD,
    SALVAGE,
    ALIGN,
    OFFSET,
    BINARIES,
    START,
    END,
    AROUND,
    MARGIN,
    KEEP,
    DROP,
    MIN_DURATION,
    SPLIT,
    LIST,
    SLICES,
    SUMMARY,
    CHECK,
    FAIL_ON,
    REPORT
};

static const struct option long_options[] = {
    {"output", required_argument, NULL, 'o'},
    {"compress", required_argument, NULL, 'z'},
    {"clock", required_argument, NULL, CLOCK},
    {"shift", required_argument, NULL, SHIFT},
    {"assume-clock", required_argument, NULL, ASSUME},
    {"unplaced", required_argument, NULL, UNPLACED},
    {"lookahead", required_argument, NULL, LOOKAHEAD},
    {"salvage", no_argument, NULL, SALVAGE},
    {"align", required_argument, NULL, ALIGN},
    {"offset", required_argument, NULL, OFFSET},
    {"binaries", required_argument, NULL, BINARIES},
    {"start", required_argument, NULL, START},
    {"end", required_argument, NULL, END},
    {"around", required_argument, NULL, AROUND},
    {"margin", required_argument, NULL, MARGIN},
    {"keep", required_argument, NULL, KEEP},
    {"drop", required_argument, NULL, DROP},
    {"min-duration", required_argument, NULL, MIN_DURATION},
    {"split", required_argument, NULL, SPLIT},
    {"list", optional_argument, NULL, LIST},
    {"slices", optional_argument, NULL, SLICES},
    {"summary", optional_argument, NULL, SUMMARY},
    {"check", optional_argument, NULL, CHECK},
    {"fail-on", required_argument, NULL, FAIL_ON},
    {"report", no_argument, NULL, REPORT},
    {"quiet", no_argument, NULL, 'q'},
    {"verbose", no_argument, NULL, 'v'},
    {"help", no_argument, NULL, 'h'},
    {"version", no_argument, NULL, 'V'},
    {NULL, 0, NULL, 0},
};

#define CLOCKS                                                                                     \
    "realtime, realtime_coarse, monotonic, monotonic_coarse, monotonic_raw, boottime, tsc, perf, " \
    "trace_file or a clock's number"
#define MODES "--list, --slices, --summary, --check and --report"
#define DURATIONS                                                                                  \
    "whole nanoseconds, as an integer, as decimals with ns, us, ms, s, m or h (1.5s, 1m30s), or "  \
    "as 00:01:30"

static const char *accepted_by(int option) {
    switch (option) {
    case 'o': return "a file's name";
    case 'z': return "gzip, zstd or none";
    case CLOCK: return CLOCKS " (not 63 to 127, which are reserved or private to a sequence)";
    case ASSUME: return "[SEQUENCE:]CLOCK, where CLOCK is " CLOCKS;
    case SHIFT: return DURATIONS;
    case SPLIT: return "a positive duration: " DURATIONS;
    case MARGIN:
    case MIN_DURATION: return "a duration that is not negative: " DURATIONS;
    case AROUND: return "a slice's name, or a shell glob such as 'Choreographer*'";
    case KEEP:
    case DROP:
        return "KIND:PATTERN, where KIND is process, thread, category, name or source, and PATTERN "
               "is a shell glob or an id, as in 'thread:Render*' or process:1234";
    case ALIGN: return "clock, none, start or slice:PATTERN, as in 'slice:MPI_Barrier*'";
    case OFFSET:
        return "INPUT:DURATION, where INPUT is a name or a position from 1, as in 2:-1.5ms, and "
               "DURATION is " DURATIONS;
    case BINARIES: return "a directory of ELF files";
    case FAIL_ON: return "error or warning";
    case UNPLACED: return "keep, drop or fail";
    case LOOKAHEAD: return "a number of bytes, with K, M or G if you like";
    case LIST:
    case SLICES: return "tsv or jsonl";
    case SUMMARY:
    case CHECK: return "text or json";
    case START:
    case END:
        return "nanoseconds on the output clock; a duration with ns, us, ms, s, m or h, from the "
               "first event or, if negative, from the last; or an ISO 8601 time with its zone, "
               "such as 2026-05-04T12:00:00Z; --end=+DURATION counts from the start";
    default: return "no value";
    }
}

static const char *name_of(int option) {
    const struct option *known = long_options;
    while (known->name && known->val != option)
        known++;
    return known->name;
}

/* The index of the word, or -1. No word at all is the first. */
static int choose(const char *word, const char *first, const char *second, const char *third) {
    if (!word || strcasecmp(word, first) == 0)
        return 0;
    return strcasecmp(word, second) == 0 ? 1 : third && strcasecmp(word, third) == 0 ? 2 : -1;
}

/* These two give 0 for the plain form, 1 for JSON, or -1. */
static int choose_table(const char *word) {
    int choice = choose(word, "tsv", "jsonl", "json");
    return choice > 0 ? 1 : choice;
}

static int choose_text(const char *word) {
    return choose(word, "text", "json", NULL);
}

static bool parse_assumption(const char *text, normclock_assumption *rule) {
    char sequence[16];
    const char *colon = strchr(text, ':');
    *rule = (normclock_assumption){.all_sequences = !colon};
    if (!colon)
        return parse_clock(text, &rule->clock);
    return snprintf(sequence, sizeof sequence, "%.*s", (int)(colon - text), text) <
               (int)sizeof sequence &&
           parse_number(sequence, &rule->sequence) && parse_clock(colon + 1, &rule->clock);
}

static bool parse_rule(const char *text, bool drops, normclock_rule *rule) {
    static const char *const prefixes[] = {
        [NORMCLOCK_PROCESS] = "process:",   [NORMCLOCK_THREAD] = "thread:",
        [NORMCLOCK_CATEGORY] = "category:", [NORMCLOCK_NAME] = "name:",
        [NORMCLOCK_SOURCE] = "source:",
    };
    for (size_t i = 0; i < sizeof prefixes / sizeof *prefixes; i++) {
        size_t size = strlen(prefixes[i]);
        if (strncasecmp(text, prefixes[i], size) == 0) {
            *rule = (normclock_rule){drops, (normclock_property)i, text + size};
            return *rule->pattern;
        }
    }
    return false;
}

static bool parse_alignment(const char *text, normclock_merging *merging) {
    static const char slice[] = "slice:";
    if (strncasecmp(text, slice, strlen(slice)) == 0) {
        merging->alignment = NORMCLOCK_BY_SLICE;
        merging->slice = text + strlen(slice);
        return *merging->slice;
    }
    int choice = choose(text, "clock", "none", "start");
    merging->alignment = (normclock_alignment)choice;
    return choice >= 0;
}

/* Both may hold colons. The name is the shortest that leaves a duration. */
static bool parse_offset(const char *text, normclock_offset *offset) {
    for (const char *colon = text; *text && (colon = strchr(colon + 1, ':'));)
        if (parse_duration(colon + 1, &offset->ns))
            return (offset->input = strndup(text, (size_t)(colon - text)));
    return false;
}

typedef struct {
    cli_command *command;
    int mode;
    bool has_codec, has_two_modes;
} cli_parser;

static bool set_format(cli_parser *parser, int option, normclock_format first, int choice) {
    parser->has_two_modes |= parser->mode && parser->mode != option;
    parser->mode = option;
    parser->command->job.format = (normclock_format)((int)first + choice);
    return choice >= 0;
}

static bool apply(cli_parser *parser, int option, const char *value) {
    cli_command *command = parser->command;
    normclock_options *job = &command->job;
    int choice;
    switch (option) {
    case 'o': command->output = strcmp(value, "-") == 0 ? NULL : value; return *value;
    case 'z':
        choice = choose(value, "none", "gzip", "zstd");
        command->codec = (cli_codec)choice;
        parser->has_codec = true;
        return choice >= 0;
    case CLOCK:
        return parse_clock(value, &job->clock) &&
               (job->clock < FIRST_PRIVATE_CLOCK || job->clock > LAST_PRIVATE_CLOCK);
    case SHIFT: return parse_duration(value, &job->shift_ns);
    case ASSUME: return parse_assumption(value, &command->assumptions[job->assumption_count++]);
    case UNPLACED:
        choice = choose(value, "keep", "drop", "fail");
        job->unplaced = (normclock_unplaced)choice;
        return choice >= 0;
    case LOOKAHEAD: return parse_size(value, &job->lookahead);
    case ALIGN: return parse_alignment(value, &command->merging);
    case OFFSET: return parse_offset(value, &command->offsets[command->merging.offset_count++]);
    case BINARIES: return *(command->directories[command->directory_count++] = value);
    case START: return parse_time(value, &job->start);
    case END: return parse_end(value, &job->end);
    case SPLIT: return parse_duration(value, &job->split_ns) && job->split_ns > 0;
    case AROUND: return *(job->around = value);
    case MARGIN: return parse_duration(value, &job->margin_ns) && job->margin_ns >= 0;
    case KEEP:
    case DROP: return parse_rule(value, option == DROP, &command->rules[job->rule_count++]);
    case MIN_DURATION:
        return parse_duration(value, &job->min_duration_ns) && job->min_duration_ns >= 0;
    case LIST: return set_format(parser, option, NORMCLOCK_LIST_TSV, choose_table(value));
    case SLICES: return set_format(parser, option, NORMCLOCK_SLICES_TSV, choose_table(value));
    case SUMMARY: return set_format(parser, option, NORMCLOCK_SUMMARY_TEXT, choose_text(value));
    case CHECK: return set_format(parser, option, NORMCLOCK_CHECK_TEXT, choose_text(value));
    case FAIL_ON:
        choice = choose(value, "error", "warning", NULL);
        job->fail_on = choice == 0 ? NORMCLOCK_ON_ERROR : NORMCLOCK_ON_WARNING;
        return choice >= 0;
    case REPORT: return set_format(parser, option, NORMCLOCK_REPORT, 0);
    case SALVAGE: return job->salvage = true;
    case 'q': return command->quiet = true;
    default: return command->verbose = true;
    }
}

/* A report's commands repeat these, so that they read the trace as it did. */
static bool says_how_to_read(int option) {
    static const int options[] = {CLOCK, SHIFT,  ASSUME,   UNPLACED, LOOKAHEAD, SALVAGE,
                                  ALIGN, OFFSET, BINARIES, KEEP,     DROP,      MIN_DURATION};
    for (size_t i = 0; i < sizeof options / sizeof *options; i++)
        if (options[i] == option)
            return true;
    return false;
}

static bool keep_for_report(cli_command *command, int option, const char *value) {
    if (!says_how_to_read(option))
        return true;
    char **word = &command->reading_options[command->job.command.option_count];
    const int size = option == SALVAGE ? asprintf(word, "--%s", name_of(option))
                                       : asprintf(word, "--%s=%s", name_of(option), value);
    if (size < 0)
        return false;
    command->job.command.option_count++;
    return true;
}

static void complain_of_option(int option, const char *typed) {
    char known[512] = "";
    size_t used = 0;
    for (const struct option *each = long_options; each->name; each++)
        used += (size_t)snprintf(known + used, sizeof known - used, " --%s", each->name);
    if (name_of(option))
        say("--%s takes %s", name_of(option), accepted_by(option));
    else if (option)
        say("-%c is not an option; see --help for:%s", option, known);
    else
        say("%s is unknown or ambiguous; see --help for:%s", typed, known);
}

static void complain_of_value(int option, const char *value) {
    bool takes_duration = option == SHIFT || option == SPLIT || option == START || option == END ||
                          option == MARGIN || option == MIN_DURATION;
    if (takes_duration && has_mega(value))
        say("--%s takes a duration, and the M in '%s' could mean a size; write m for minutes or ms "
            "for milliseconds",
            name_of(option), value);
    else
        say("--%s takes %s, not '%s'", name_of(option), accepted_by(option), value);
}

static const char *conflict_in(const cli_parser *parser) {
    const cli_command *command = parser->command;
    bool has_bounds = command->job.start.origin || command->job.end.origin;
    bool has_window = has_bounds || command->job.around;
    if (parser->has_two_modes)
        return "choose one of " MODES;
    if (command->job.split_ns && parser->mode)
        return "--split writes traces, so it goes with none of " MODES;
    if (has_bounds && command->job.around)
        return "--around chooses the window, so it does not go with --start or --end; widen it "
               "with --margin";
    if (command->job.margin_ns != NORMCLOCK_DEFAULT_MARGIN && !command->job.around)
        return "--margin widens the window of --around, so it needs --around=PATTERN";
    if (command->job.fail_on && parser->mode != CHECK && parser->mode != REPORT)
        return "--fail-on judges findings, so it needs --check or --report";
    if (has_window && (parser->mode == CHECK || parser->mode == REPORT))
        return "--check and --report read the whole trace; to see a window, cut it and pipe that "
               "in";
    if (command->job.format == NORMCLOCK_TRACE && command->output && promises_text(command->output))
        return "the name after -o promises text, but a trace is written in Perfetto's binary "
               "format; name it .pftrace, or add one of " MODES;
    if (command->job.split_ns && !(command->output && is_piece_pattern(command->output)))
        return "--split needs -o with one %d or %03d in the name, as in -o 'name-%d.pftrace'; "
               "write any other % as %%";
    return NULL;
}

/* A further word that names no file is more likely a slip than a missing input. */
static const char *slip_in(const cli_parser *parser, const char *word) {
    const normclock_options *job = &parser->command->job;
    if (access(word, F_OK) == 0)
        return NULL;
    if (parser->mode && (choose_table(word) >= 0 || choose_text(word) >= 0))
        return "a format follows its option after =, as in --list=jsonl or --check=json";
    if (job->rule_count > 0 || job->around)
        return "a FILE is missing; quote a PATTERN that has spaces, and repeat --keep or --drop "
               "for each further one";
    return parser->command->output || parser->mode
               ? NULL
               : "a FILE is missing; every FILE is an input, so name the output with -o";
}

static const char *take_inputs(const cli_parser *parser, char **words, size_t count) {
    cli_command *command = parser->command;
    size_t standard_inputs = 0;
    command->input_count = count ? count : 1;
    for (size_t i = 0; i < count; i++) {
        command->inputs[i] = strcmp(words[i], "-") == 0 ? NULL : words[i];
        standard_inputs += !command->inputs[i];
        const char *slip = count > 1 && command->inputs[i] ? slip_in(parser, words[i]) : NULL;
        if (slip) {
            say("%s: %s", words[i], strerror(errno));
            return slip;
        }
    }
    return standard_inputs > 1 ? "standard input can be read only once" : NULL;
}

bool reads_twice(const normclock_options *job) {
    return job->start.origin || job->end.origin || job->split_ns || job->around ||
           job->rule_count > 0 || job->min_duration_ns > 0;
}

static cli_parsed print(const char *text) {
    if (fputs(text, stdout) != EOF && fflush(stdout) == 0)
        return PARSED_DONE;
    say("standard output cannot be written");
    return PARSED_WRONG;
}

cli_parsed parse_command(int argc, char **argv, cli_command *command) {
    cli_parser parser = {.command = command};
    memset(command, 0, sizeof *command);
    command->job = normclock_defaults();
    command->job.assumptions = command->assumptions =
        calloc((size_t)argc + 1, sizeof *command->assumptions);
    command->job.rules = command->rules = calloc((size_t)argc + 1, sizeof *command->rules);
    command->merging.offsets = command->offsets =
        calloc((size_t)argc + 1, sizeof *command->offsets);
    command->inputs = calloc((size_t)argc + 1, sizeof *command->inputs);
    command->directories = calloc((size_t)argc + 1, sizeof *command->directories);
    command->reading_options = calloc((size_t)argc + 1, sizeof *command->reading_options);
    if (!command->reading_options || !command->assumptions || !command->rules ||
        !command->offsets || !command->inputs || !command->directories) {
        say("out of memory");
        return PARSED_WRONG;
    }
    for (int option; (option = getopt_long(argc, argv, ":o:z:qvhV", long_options, NULL)) != -1;) {
        if (option == 'h' || option == 'V')
            return print(option == 'h' ? help : "normclock " NORMCLOCK_VERSION "\n");
        if (option == '?' || option == ':') {
            complain_of_option(optopt, argv[optind - 1]);
            return PARSED_WRONG;
        }
        if (!apply(&parser, option, optarg) || !keep_for_report(command, option, optarg)) {
            complain_of_value(option, optarg);
            return PARSED_WRONG;
        }
    }
    const char *conflict = conflict_in(&parser);
    if (!conflict)
        conflict = take_inputs(&parser, argv + optind, (size_t)(argc - optind));
    if (conflict) {
        say("%s", conflict);
        return PARSED_WRONG;
    }
    command->job.command.options = (const char *const *)command->reading_options;
    command->job.command.paths = command->inputs;
    command->job.command.path_count = command->input_count;
    if (!parser.has_codec)
        command->codec = command->output ? codec_of(command->output) : CODEC_NONE;
    return PARSED_RUN;
}

void free_command(cli_command *command) {
    free(command->assumptions);
    free(command->rules);
    for (size_t i = 0; i < command->merging.offset_count; i++)
        free((void *)command->offsets[i].input);
    free(command->offsets);
    for (size_t i = 0; i < command->job.command.option_count; i++)
        free(command->reading_options[i]);
    free((void *)command->reading_options);
    free((void *)command->inputs);
    free((void *)command->directories);
}
