/* For a generated scene, a selection and a window give the slices that the same choice from the
 * whole trace's gives, both when they are printed and in the trace that is written. So they do
 * for a scene that has lost events.
 * Any input: a selection ends alike in every mode, whatever the chunking. */
#include <fnmatch.h>

#include "fuzz/support/scene.h"

enum { PROPERTIES = NORMCLOCK_SOURCE + 1, PATTERNS = 6, MOST_RULES = 3, MICROSECOND = 1000 };

static const char *const patterns[PROPERTIES][PATTERNS] = {
    {"app", "server", "100", "200", "*p*", "s?rver"},
    {"main", "render", "worker", "100", "201", "*er"},
    {"gfx", "io", "debug", "binder", "irq", "*o*"},
    {"draw", "l*", "*wait", "binder r*", "binder t*", "[0-9]*"},
    {"track_event", "ftrace/print", "ftrace/*", "ftrace/binder_[lt]*", "*/[ds]*", "[fg][rp][au]*"},
};

static bool matches_text(const char *pattern, const char *text) {
    return *text && fnmatch(pattern, text, 0) == 0;
}

static bool matches(const normclock_rule *rule, const slice *each) {
    const char *pattern = rule->pattern, *second = strchr(each->category, ',');
    char first[LONGEST_LABEL];
    (void)snprintf(first, sizeof first, "%.*s", (int)strcspn(each->category, ","), each->category);
    switch (rule->property) {
    case NORMCLOCK_PROCESS:
        return matches_text(pattern, each->process) || strtol(pattern, NULL, 10) == each->pid;
    case NORMCLOCK_THREAD:
        return matches_text(pattern, each->thread) || strtol(pattern, NULL, 10) == each->tid;
    case NORMCLOCK_CATEGORY:
        return matches_text(pattern, each->category) || matches_text(pattern, first) ||
               (second && matches_text(pattern, second + 1));
    case NORMCLOCK_NAME: return matches_text(pattern, each->name);
    default: return each->source && matches_text(pattern, each->source);
    }
}

static bool is_selected(const normclock_options *options, const slice *each) {
    bool has[PROPERTIES] = {each->pid != NO_ID, each->tid != NO_ID, *each->category, *each->name,
                            true};
    bool is_asked[PROPERTIES] = {0}, is_kept[PROPERTIES] = {0};
    for (const normclock_rule *rule = options->rules; rule < options->rules + options->rule_count;
         rule++) {
        if (rule->drops && matches(rule, each))
            return false;
        is_asked[rule->property] |= !rule->drops;
        is_kept[rule->property] |= matches(rule, each);
    }
    for (int property = 0; property < PROPERTIES; property++)
        if (has[property] && is_asked[property] && !is_kept[property])
            return false;
    return each->dur == UNENDED || each->dur >= options->min_duration_ns;
}

static void select_slices(const normclock_options *options, const slice_table *whole,
                          slice_table *selected) {
    const slice *end = whole->at + whole->count;
    selected->count = 0;
    for (const slice *each = whole->at; each < end; each++)
        if (is_selected(options, each))
            selected->at[selected->count++] = *each;
}

/* Keeps what shows from `start` up to `end`, and only that part of it. Depth is not promised. */
static void clip(slice_table *table, int64_t start, int64_t end) {
    size_t kept = 0;
    for (size_t i = 0; i < table->count; i++) {
        slice each = table->at[i];
        int64_t until = each.dur == UNENDED ? INT64_MAX : each.ts + each.dur;
        if (each.ts >= end || (each.ts < start && until <= start))
            continue;
        each.ts = each.ts < start ? start : each.ts;
        each.dur = (until < end ? until : end) - each.ts;
        each.depth = 0;
        /* What was in progress before the start may be written as an instant there. */
        if (each.dur > 0 || each.ts > start)
            table->at[kept++] = each;
    }
    table->count = kept;
}

static void read_printed(normclock_options options, view trace, slice_table *table) {
    options.format = NORMCLOCK_SLICES_TSV;
    result printed = run(options, trace, 0);
    REQUIRE(printed.status == NORMCLOCK_DONE && !printed.is_incomplete);
    read_slices(view_of(&printed.output), table);
    release_result(&printed);
}

static void require_slices(normclock_options options, view trace, const slice_table *selected,
                           int64_t start, int64_t end) {
    static slice_table expected, found;
    read_printed(options, trace, &found);
    expected.count = selected->count;
    memcpy(expected.at, selected->at, selected->count * sizeof(slice));
    clip(&expected, start, end);
    clip(&found, start, end);
    require_same_slices(&expected, &found);
}

static void draw_selection(view *choices, normclock_options *options, normclock_rule *rules) {
    options->rules = rules;
    options->rule_count = (size_t)draw(choices, MOST_RULES + 1);
    for (size_t i = 0; i < options->rule_count; i++) {
        uint64_t property = draw(choices, PROPERTIES);
        rules[i].property = (normclock_property)property;
        rules[i].drops = draw(choices, 2);
        rules[i].pattern = patterns[property][draw(choices, PATTERNS)];
    }
    options->min_duration_ns = draw(choices, 4) == 1 ? (int64_t)draw(choices, 64) * MICROSECOND : 0;
}

/* A rule that matches nothing would be an error. */
static void remove_idle_rules(normclock_options *options, normclock_rule *rules,
                              const slice_table *whole) {
    size_t count = options->rule_count;
    options->rule_count = 0;
    for (size_t i = 0; i < count; i++) {
        bool has_match = false;
        for (size_t at = 0; at < whole->count; at++)
            has_match |= matches(&rules[i], &whole->at[at]);
        if (has_match)
            rules[options->rule_count++] = rules[i];
    }
}

/* Bounds are often a slice's very begin or end, which is where the ties are. */
static void draw_window(view *settings, const slice_table *whole, normclock_options *options) {
    if (whole->count == 0 || draw(settings, 3) == 0)
        return;
    const slice *first = &whole->at[draw(settings, 256) % whole->count];
    uint64_t choice = draw(settings, 256);
    int64_t start = first->ts + (choice & 1 && first->dur > 0 ? first->dur : 0) -
                    (choice & 2 ? MICROSECOND / 2 : 0);
    int64_t length = (1 + (int64_t)draw(settings, 256)) * MICROSECOND;
    options->start = (normclock_time){NORMCLOCK_OUTPUT_CLOCK, start};
    options->end = (normclock_time){NORMCLOCK_OUTPUT_CLOCK, start + length};
    options->split_ns = choice & 4 ? length / 4 : 0;
}

static void select_from_scene(view settings, view choices, bool is_jumbled) {
    static slice_table whole, selected;
    normclock_rule rules[MOST_RULES];
    normclock_options options = small_options();
    bytes trace = {0};
    draw_selection(&choices, &options, rules);
    if (is_jumbled) {
        generate_jumble(&choices, &trace);
        read_printed(small_options(), view_of(&trace), &whole);
        options.min_duration_ns += options.min_duration_ns == 0 && draw(&settings, 2);
    } else {
        generate_scene(&choices, &trace, &whole);
    }
    remove_idle_rules(&options, rules, &whole);
    /* Without a selection, a cut leaves to the trace processor what it makes of a jumble. */
    if (!is_jumbled || options.rule_count > 0 || options.min_duration_ns > 0)
        draw_window(&settings, &whole, &options);
    select_slices(&options, &whole, &selected);

    int64_t start = options.start.ns, end = options.end.origin ? options.end.ns : INT64_MAX;
    int64_t step = options.split_ns;
    result written = run(options, view_of(&trace), draw(&settings, 256));
    options.split_ns = 0;
    require_slices(options, view_of(&trace), &selected, start, end);
    REQUIRE(written.status == NORMCLOCK_DONE && !written.is_incomplete);
    if (!step)
        require_slices(small_options(), view_of(&written.output), &selected, start, end);
    for (unsigned i = 0; step && i < written.summary.pieces; i++)
        require_slices(small_options(), view_of(&written.pieces[i]), &selected, start + i * step,
                       start + (i + 1) * step);
    release_result(&written), release(&trace);
}

static void select_from_anything(view settings, view trace) {
    static const normclock_rule choices[] = {
        {false, NORMCLOCK_PROCESS, "*"},    {true, NORMCLOCK_THREAD, "*"},
        {true, NORMCLOCK_CATEGORY, "*"},    {false, NORMCLOCK_NAME, "*a*"},
        {true, NORMCLOCK_SOURCE, "*[a-m]"}, {false, NORMCLOCK_SOURCE, "ftrace_events"}};
    normclock_options options = small_options();
    uint64_t chunking = 1 + draw(&settings, 255);
    draw_time_options(&settings, &options);
    options.rules = &choices[draw(&settings, sizeof choices / sizeof *choices)];
    options.rule_count = (size_t)draw(&settings, 2);
    options.min_duration_ns = 1 + (int64_t)draw(&settings, 256) * 100;
    options.format = (normclock_format)draw(&settings, NORMCLOCK_EVENTS);
    options.around = draw(&settings, 4) == 1 ? "*" : NULL;
    result whole = run(options, trace, 0), chunked = run(options, trace, chunking);
    require_same(&whole, &chunked);
    for (size_t i = 0; i < whole.messages.size; i++)
        REQUIRE(whole.messages.data[i] == '\n' ||
                (whole.messages.data[i] >= ' ' && whole.messages.data[i] <= '~'));
    if (whole.status == NORMCLOCK_DONE && options.format == NORMCLOCK_TRACE) {
        result again = run(small_options(), view_of(&whole.output), 0);
        REQUIRE(again.status == NORMCLOCK_DONE);
        release_result(&again);
    }
    release_result(&whole), release_result(&chunked);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    view input = {data, size}, settings = take_settings(&input);
    uint64_t kind = draw(&input, 4);
    if (kind % 2)
        select_from_scene(settings, input, kind == 3);
    else
        select_from_anything(settings, input);
    return 0;
}
