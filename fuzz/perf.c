/* A generated perf.data has known true samples and ETM chunks, in any layout, byte order, mode and
 * order of records. Damaged or cut short, it gives a sound trace, whatever the size of the pushes.
 */
#include "fuzz/support/recording.h"

enum { MOST_IIDS = MOST_STEPS * DEEPEST_STACK + 1, TABLES = 20, SEQUENCES = 2 + MOST_EVENTS };
enum { FUNCTIONS = 5, FRAMES = 6, STACKS = 7, PATHS = 17, MAPPINGS = 19 };

/* A plain reader of the output. */
typedef struct {
    view interned[SEQUENCES][TABLES][MOST_IIDS];
    size_t samples, chunks;
} reader;

static uint64_t number_in(view message, unsigned number, uint64_t otherwise) {
    wire_field found;
    return find_field(message, number, &found) ? found.value : otherwise;
}

static view part_of(view message, unsigned number) {
    wire_field found;
    return find_field(message, number, &found) ? found.contents : (view){0};
}

static view look_up(const reader *self, uint64_t sequence, unsigned table, uint64_t iid) {
    REQUIRE(iid < MOST_IIDS && (iid == 0 || self->interned[sequence][table][iid].data));
    return self->interned[sequence][table][iid];
}

static bool is_text(view entry, const char *text) {
    return equal(part_of(entry, 2), (view){(const uint8_t *)text, strlen(text)});
}

static void check_frame(const reader *self, uint64_t sequence, uint64_t iid,
                        const true_frame *truth) {
    const view frame = look_up(self, sequence, FRAMES, iid);
    const view mapping = look_up(self, sequence, MAPPINGS, number_in(frame, 3, 0));
    REQUIRE(number_in(frame, 4, 0) == truth->offset);
    REQUIRE(is_text(look_up(self, sequence, PATHS, number_in(mapping, 7, 0)), truth->path));
    REQUIRE(is_text(look_up(self, sequence, FUNCTIONS, number_in(frame, 2, 0)), truth->function));
}

static void check_sample(reader *self, const recording *made, view packet, view sample) {
    REQUIRE(self->samples < made->sample_count);
    const true_sample *truth = &made->samples[self->samples++];
    const uint64_t sequence = number_in(packet, 10, 0);
    REQUIRE(number_in(packet, 8, 0) == truth->time && sequence == 2 + truth->event);
    REQUIRE(number_in(sample, 1, NO_CPU) == truth->cpu && number_in(sample, 2, 0) == truth->pid);
    REQUIRE(number_in(sample, 3, 0) == truth->tid && number_in(sample, 6, 0) == truth->count);
    view stack = look_up(self, sequence, STACKS, number_in(sample, 4, 0));
    size_t left = truth->depth;
    for (wire_field field; next_field(&stack, &field);) {
        REQUIRE(field.number == 1 || left > 0);
        if (field.number == 2)
            check_frame(self, sequence, field.value, &truth->frames[--left]);
    }
    REQUIRE(left == 0);
}

static void check_chunk(reader *self, const recording *made, view packet, view event) {
    REQUIRE(self->chunks < made->chunk_count);
    const true_chunk *truth = &made->chunks[self->chunks++];
    REQUIRE(number_in(packet, 8, 0) == truth->time);
    REQUIRE((uint32_t)number_in(event, 11, 0) == truth->cpu);
    REQUIRE(number_in(part_of(event, 4), 4, 0) == truth->size);
}

static void check_truth(const recording *made, view trace) {
    reader *self = calloc(1, sizeof *self);
    REQUIRE(self);
    for (wire_field packet, entry; next_field(&trace, &packet);) {
        const uint64_t sequence = number_in(packet.contents, 10, 0);
        REQUIRE(sequence < SEQUENCES);
        for (view entries = part_of(packet.contents, 12); next_field(&entries, &entry);) {
            const uint64_t iid = number_in(entry.contents, 1, 0);
            REQUIRE(entry.number < TABLES && iid > 0 && iid < MOST_IIDS);
            self->interned[sequence][entry.number][iid] = entry.contents;
        }
        const view sample = part_of(packet.contents, 66), event = part_of(packet.contents, 11);
        if (sample.data && !number_in(sample, 17, 0))
            check_sample(self, made, packet.contents, sample);
        if (number_in(event, 9, 0) == 3)
            check_chunk(self, made, packet.contents, event);
    }
    REQUIRE(self->samples == made->sample_count && self->chunks == made->chunk_count);
    free(self);
}

static void damage(view *choices, bytes *file) {
    enum { MAGIC_SIZE = 8 };
    for (uint64_t left = draw(choices, 5); left > 0; left--) {
        const size_t at = MAGIC_SIZE + (size_t)draw(choices, file->size - MAGIC_SIZE);
        file->data[at] = (uint8_t)(draw(choices, 2) ? draw(choices, 256) : file->data[at] + 8U);
    }
    if (draw(choices, 3) == 0)
        file->size -= (size_t)draw(choices, file->size - MAGIC_SIZE);
}

static void check_any_input(normclock_options options, view file, uint64_t chunking) {
    result whole = run(options, file, 0), divided = run(options, file, chunking);
    REQUIRE(whole.status == divided.status && whole.status != NORMCLOCK_MISUSE);
    if (whole.status <= NORMCLOCK_DAMAGED) {
        require_same(&whole, &divided);
        result again = run(small_options(), view_of(&whole.output), 0);
        REQUIRE(again.status == NORMCLOCK_DONE && !again.is_incomplete);
        REQUIRE(equal(view_of(&again.output), view_of(&whole.output)));
        release_result(&again);
    }
    release_result(&whole), release_result(&divided);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    enum { DAMAGE_CHOICES = 32 };
    static recording made;
    view input = {data, size}, settings = take_settings(&input);
    view harm = {input.data, input.size < DAMAGE_CHOICES ? input.size : DAMAGE_CHOICES};
    input = (view){input.data + harm.size, input.size - harm.size};
    const uint64_t chunking = 1 + draw(&settings, 1 << 16);
    normclock_options options = small_options();
    options.limits.table_bytes = 1 << 25;
    options.binaries = recorded_binaries();

    make_recording(&input, &made);
    result converted = run(options, view_of(&made.file), chunking);
    REQUIRE(converted.status == NORMCLOCK_DONE && !converted.is_incomplete);
    check_truth(&made, view_of(&converted.output));
    release_result(&converted);

    options.salvage = draw(&settings, 2);
    damage(&harm, &made.file);
    check_any_input(options, view_of(&made.file), chunking);

    /* The choices themselves, as the records of a pipe or the whole of a file. */
    made.file.size = draw(&settings, 2) ? made.records_start : 8;
    append(&made.file, data, size);
    check_any_input(options, view_of(&made.file), chunking);
    release(&made.file);
    return 0;
}
