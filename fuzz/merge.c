/* Slices with known times are dealt out to inputs whose ids collide and whose clocks differ, and
 * the merge must give each back with its true time, length, depth and process. Generated traces
 * that are lined up by their numbers keep their true times too. Any bytes at all merge alike
 * however they are pushed. */
#include "fuzz/support/support.h"

enum { MOST_INPUTS = 5, MOST_SLICES = 24, THREADS = 2, BOOTS = 3 };
enum { REALTIME = 1, MONOTONIC = 3, BOOTTIME = 6, DELTAS = 64 };

#define SECOND INT64_C(1000000000)
#define NOON (1790000000 * SECOND)

typedef struct {
    bytes traces[MOST_INPUTS];
    normclock_input inputs[MOST_INPUTS];
    normclock_offset offset;
    normclock_merging merging;
} job_list;

typedef struct {
    normclock_status status;
    bool is_normal;
    uint32_t clock;
    bytes output;
} merged;

static bool collect(void *context, unsigned piece, const void *data, size_t size) {
    REQUIRE(piece == 0 && size > 0);
    append(context, data, size);
    return true;
}

static normclock_status push_all(normclock *job, view input, uint64_t *chunking) {
    normclock_status status = NORMCLOCK_OK;
    while (status <= NORMCLOCK_SEEK) {
        size_t at = (size_t)normclock_position(job), left = input.size - at;
        size_t part = *chunking ? 1 + (size_t)(next_random(chunking) % 300) : left;
        status = left ? normclock_push(job, input.data + at, part < left ? part : left)
                      : normclock_finish(job);
    }
    return status;
}

static merged merge_all(job_list *list, uint64_t chunking) {
    static const char *const names[MOST_INPUTS] = {"a/x", "b/x", "c", "d/b/x", "e"};
    static void *workspace;
    merged done = {.status = NORMCLOCK_DONE};
    normclock_options options = small_options();
    options.write = collect;
    options.context = &done.output;
    options.hash_seed = chunking;
    for (size_t i = 0; i < MOST_INPUTS; i++)
        list->inputs[i].name = names[i];
    list->merging.inputs = list->inputs;
    list->merging.offsets = &list->offset;
    size_t size = normclock_merge_workspace_size(&options), input;
    workspace = workspace ? workspace : malloc(size);
    normclock_merge *merge = normclock_merge_open(&options, &list->merging, workspace, size);
    REQUIRE(merge);
    normclock_status last = NORMCLOCK_DONE;
    for (normclock *job; (job = normclock_merge_next(merge, &input));) {
        if (normclock_merge_is_writing(merge))
            done.is_normal = normclock_merge_is_normal(merge);
        last = push_all(job, view_of(&list->traces[input]), &chunking);
    }
    if (normclock_merge_error(merge, &input))
        done.status = last == NORMCLOCK_DONE ? NORMCLOCK_IMPOSSIBLE : last;
    done.clock = normclock_merge_summarize(merge).output_clock;
    return done;
}

/* The true times are on the wall clock. */
typedef struct {
    int64_t start, duration, pid;
    uint32_t depth;
    bool is_seen;
} true_slice;

typedef struct {
    unsigned boot, trace_clock, packet_clock;
    bool has_snapshot; /* Or its times are Unix times. */
    size_t count;
    true_slice slices[MOST_SLICES];
    int64_t moved; /* In the merge, from the wall clock. */
} true_input;

static int64_t reading(const true_input *input, unsigned clock, int64_t wall) {
    int64_t booted = NOON - (1000 + 77 * input->boot) * SECOND;
    return clock == REALTIME ? wall : wall - booted - (clock == MONOTONIC) * (50 * SECOND + 3);
}

static void add_packet(bytes *trace, bytes *packet, unsigned payload, bytes *contents,
                       unsigned sequence) {
    append_message(packet, payload, contents, false);
    append_number(packet, 10, sequence);
    append_message(trace, 1, packet, false);
}

static void add_snapshot(bytes *trace, const true_input *input, int64_t wall, unsigned sequence) {
    static const unsigned global[] = {BOOTTIME, REALTIME, MONOTONIC}, own[] = {DELTAS, MONOTONIC};
    bool is_own = sequence <= THREADS;
    bytes packet = {0}, snapshot = {0}, clock = {0};
    for (size_t i = 0; i < (is_own ? 2U : 3U); i++) {
        unsigned id = is_own ? own[i] : global[i];
        append_number(&clock, 1, id);
        append_number(&clock, 2, id == DELTAS ? 0 : (uint64_t)reading(input, id, wall));
        append_number(&clock, 3, id == DELTAS);
        append_message(&snapshot, 1, &clock, false);
    }
    append_number(&snapshot, 2, input->trace_clock);
    add_packet(trace, &packet, 6, &snapshot, sequence);
    release(&packet), release(&snapshot), release(&clock);
}

static void add_thread(bytes *trace, uint64_t uuid, int64_t pid, unsigned sequence) {
    bytes packet = {0}, outer = {0}, inner = {0};
    append_number(&inner, 11, uuid);
    append_message(&outer, 11, &inner, false);
    append_message(&packet, 59, &outer, false);
    append_number(&packet, 13, 1);
    append_number(&inner, 1, (uint64_t)pid);
    append_number(&inner, 2, (uint64_t)pid + sequence);
    append_number(&outer, 1, uuid);
    append_message(&outer, 4, &inner, false);
    add_packet(trace, &packet, 60, &outer, sequence);
    release(&packet), release(&outer), release(&inner);
}

/* Its name is its input's letter and its own. */
static void add_edge(bytes *trace, const true_input *input, int64_t wall, int64_t *previous,
                     unsigned sequence, uint64_t uuid, const char *name) {
    bytes packet = {0}, event = {0};
    unsigned clock = input->has_snapshot ? input->packet_clock : REALTIME;
    append_number(&packet, 8,
                  (uint64_t)(clock == DELTAS ? wall - *previous : reading(input, clock, wall)));
    *previous = wall;
    if (input->has_snapshot)
        append_number(&packet, 58, clock);
    append_number(&event, 9, name ? 1 : 2);
    if (uuid)
        append_number(&event, 11, uuid);
    if (name)
        append_text(&event, 23, name);
    add_packet(trace, &packet, 11, &event, sequence);
    release(&packet), release(&event);
}

static void make_input(view *choices, size_t index, true_input *input, bytes *trace) {
    static const unsigned clocks[] = {BOOTTIME, MONOTONIC, REALTIME, DELTAS};
    *input = (true_input){.boot = (unsigned)draw(choices, BOOTS)};
    input->has_snapshot = draw(choices, 5) > 0;
    input->trace_clock = input->has_snapshot ? clocks[draw(choices, 3)] : REALTIME;
    input->packet_clock = clocks[draw(choices, 4)];
    int64_t start = NOON + (int64_t)draw(choices, 256), pid = 100 * (1 + (int64_t)draw(choices, 6));
    uint64_t first_uuid = draw(choices, 2) << 62;
    if (input->has_snapshot)
        add_snapshot(trace, input, start, THREADS + 1);
    for (unsigned sequence = 1; sequence <= THREADS; sequence++) {
        int64_t now = start + 1 + (int64_t)draw(choices, 256), previous = start;
        add_thread(trace, first_uuid + sequence, pid, sequence);
        if (input->has_snapshot)
            add_snapshot(trace, input, start, sequence);
        true_slice *open[MOST_SLICES];
        size_t depth = 0, last = input->count + 1 + (size_t)draw(choices, MOST_SLICES / THREADS);
        for (; input->count < last || depth > 0; now += 1 + (int64_t)draw(choices, 256)) {
            uint64_t uuid = draw(choices, 2) * (first_uuid + sequence);
            if (input->count == last || (depth > 0 && draw(choices, 2))) {
                depth--;
                open[depth]->duration = now - open[depth]->start;
                add_edge(trace, input, now, &previous, sequence, uuid, NULL);
                continue;
            }
            char name[] = {(char)('a' + index), (char)('a' + input->count), '\0'};
            open[depth] = &input->slices[input->count++];
            *open[depth] = (true_slice){.start = now, .pid = pid, .depth = (uint32_t)depth};
            depth++;
            add_edge(trace, input, now, &previous, sequence, uuid, name);
        }
    }
    if (input->has_snapshot)
        add_snapshot(trace, input, start + SECOND, THREADS + 1);
}

static int64_t anchor_of(const true_input *input, normclock_alignment alignment) {
    if (alignment == NORMCLOCK_BY_SLICE)
        return input->slices[0].start + input->slices[0].duration;
    int64_t first = INT64_MAX;
    for (size_t i = 0; i < input->count; i++)
        first = input->slices[i].start < first ? input->slices[i].start : first;
    return first;
}

static void expect_moves(true_input *inputs, size_t count, normclock_alignment alignment) {
    bool is_one_boot = true;
    for (size_t i = 0; i < count; i++)
        is_one_boot &= inputs[i].has_snapshot && inputs[i].boot == inputs->boot;
    int64_t first_own = reading(inputs, inputs->trace_clock, 0);
    for (true_input *input = inputs; input < inputs + count; input++) {
        if (alignment == NORMCLOCK_BY_CLOCK)
            input->moved = is_one_boot ? first_own : 0;
        else if (alignment == NORMCLOCK_BY_NUMBERS)
            input->moved = reading(input, input->trace_clock, 0);
        else
            input->moved = first_own + anchor_of(inputs, alignment) - anchor_of(input, alignment);
    }
}

static bool check_slice(void *context, const normclock_event *event) {
    REQUIRE(event->kind == NORMCLOCK_SLICE && event->name.size == 2);
    true_input *input = (true_input *)context + (event->name.data[0] - 'a');
    true_slice *slice = &input->slices[event->name.data[1] - 'a'];
    REQUIRE(!slice->is_seen && event->ts == slice->start + input->moved);
    REQUIRE(event->duration_ns == slice->duration && event->depth == slice->depth &&
            event->pid == slice->pid);
    slice->is_seen = true;
    return true;
}

/* Its times are as they will stay, and reading them needs nothing that it lacks. */
static void require_normal(merged *done) {
    result again = run(small_options(), view_of(&done->output), 0);
    REQUIRE(again.status == NORMCLOCK_DONE && !again.is_incomplete);
    REQUIRE(again.summary.trace_clock == done->clock);
    REQUIRE(!done->is_normal || equal(view_of(&again.output), view_of(&done->output)));
    release_result(&again);
}

static void check_slices(view *choices, job_list *list, uint64_t chunking) {
    static true_input inputs[MOST_INPUTS];
    static void *workspace;
    normclock_merging *merging = &list->merging;
    merging->alignment = (normclock_alignment)(draw(choices, 2) * draw(choices, 4));
    merging->slice = "?a";
    merging->offset_count = draw(choices, 4) == 1;
    list->offset = (normclock_offset){"2", (int64_t)draw(choices, 1 << 16) - (1 << 15)};
    for (size_t i = 0; i < merging->input_count; i++)
        make_input(choices, i, &inputs[i], &list->traces[i]);
    expect_moves(inputs, merging->input_count, merging->alignment);
    inputs[1].moved += merging->offset_count ? list->offset.ns : 0;

    merged done = merge_all(list, chunking);
    REQUIRE(done.status == NORMCLOCK_DONE);
    require_normal(&done);
    normclock_options options = small_options();
    options.format = NORMCLOCK_EVENTS;
    options.on_event = check_slice;
    options.context = inputs;
    size_t size = normclock_workspace_size(&options);
    workspace = workspace ? workspace : malloc(size);
    normclock *job = normclock_open(&options, workspace, size);
    REQUIRE(job && push_all(job, view_of(&done.output), &chunking) == NORMCLOCK_DONE);
    normclock_close(job);
    for (size_t i = 0; i < merging->input_count; i++)
        for (size_t slice = 0; slice < inputs[i].count; slice++)
            REQUIRE(inputs[i].slices[slice].is_seen);
    release(&done.output);
}

/* The inputs may come in any order, so the times are compared by a sum. */
static uint64_t term_for(uint64_t index, int64_t time) {
    uint64_t state = index << 48 ^ (uint64_t)time;
    return next_random(&state);
}

/* Of each row's time and kind, those of ftrace and logs included. Samples move in microseconds. */
static uint64_t sum_of_rows(view trace) {
    normclock_options options = small_options();
    options.format = NORMCLOCK_LIST_TSV;
    result listed = run(options, trace, 0);
    uint64_t sum = 0;
    for (view text = view_of(&listed.output), line; next_line(&text, &line);) {
        char *kind;
        int64_t time = strtoll((const char *)line.data, &kind, 10);
        sum += time > 0 && strncmp(kind, "\tsample", strlen("\tsample")) != 0
                   ? term_for((uint8_t)kind[1], time)
                   : 0;
    }
    release_result(&listed);
    return sum;
}

static void check_numbers(view *choices, job_list *list, uint64_t chunking) {
    static generated made;
    uint64_t sum = 0, rows = 0;
    size_t share = choices->size / list->merging.input_count;
    list->merging.alignment = NORMCLOCK_BY_NUMBERS;
    for (size_t i = 0; i < list->merging.input_count; i++) {
        generate(&(view){choices->data + i * share, share}, &made);
        list->traces[i] = made.trace;
        made.trace = (bytes){0};
        rows += sum_of_rows(view_of(&list->traces[i]));
        for (size_t packet = 0; packet < made.count; packet++)
            sum += made.times[packet] >= 0 ? term_for(packet, made.times[packet]) : 0;
    }
    merged done = merge_all(list, chunking);
    REQUIRE(done.status == NORMCLOCK_DONE);
    result again = run(small_options(), view_of(&done.output), 0);
    view rest = view_of(&again.output);
    for (wire_field frame, index, time, label; next_field(&rest, &frame);)
        if (find_field(frame.contents, TRUTH_FIELD, &index) &&
            !find_field(frame.contents, 58, &label) && find_field(frame.contents, 8, &time))
            sum -= term_for(index.value, (int64_t)time.value);
    REQUIRE(again.status == NORMCLOCK_DONE && sum == 0);
    REQUIRE(sum_of_rows(view_of(&again.output)) == rows);
    release_result(&again), release(&done.output);
}

static void check_any_bytes(view input, job_list *list, uint64_t chunking) {
    static const normclock_machine machine = {0, "shared"};
    list->merging.alignment = (normclock_alignment)(chunking % 4);
    list->merging.slice = "*";
    for (size_t i = 0; i < list->merging.input_count; i++) {
        append(&list->traces[i], input.data, input.size - (i > 1 ? input.size / i : 0));
        list->inputs[i] = (normclock_input){
            .is_optional = i > 1, .machines = &machine, .machine_count = chunking / 4 % 2};
    }
    merged whole = merge_all(list, 0), chunked = merge_all(list, chunking);
    REQUIRE(whole.status == chunked.status &&
            equal(view_of(&whole.output), view_of(&chunked.output)));
    release(&whole.output), release(&chunked.output);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    view input = {data, size}, settings = take_settings(&input);
    job_list list = {.merging.input_count = 2 + (size_t)draw(&settings, MOST_INPUTS - 1)};
    uint64_t kind = draw(&settings, 4), chunking = draw(&settings, 256);
    if (kind == 0)
        check_any_bytes(input, &list, chunking);
    else if (kind == 1)
        check_numbers(&input, &list, chunking);
    else
        check_slices(&input, &list, chunking);
    for (size_t i = 0; i < MOST_INPUTS; i++)
        release(&list.traces[i]);
    return 0;
}
