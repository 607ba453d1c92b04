/* A trace put into containers and compressed as a file gives what the plain one gives. Cut short,
 * it gives a part of that; damaged, the same whatever the chunking. */
#include "fuzz/support/support.h"

enum { MOST_LAYERS = 3 };

static void put_in_containers(bytes *to, view trace, uint64_t *state) {
    bytes packed = {0}, packet = {0};
    while (trace.size > 0) {
        view run_of_packets = trace;
        wire_field frame;
        for (uint64_t count = 1 + next_random(state) % 20; count > 0 && next_field(&trace, &frame);)
            count--;
        run_of_packets.size -= trace.size;
        uint64_t kind = next_random(state) % 4;
        if (kind > ZSTD) {
            append(to, run_of_packets.data, run_of_packets.size);
            continue;
        }
        append_compressed(&packed, run_of_packets, (compression)kind);
        append_message(&packet, kind == ZSTD ? 133 : 50, &packed, false);
        append_message(to, 1, &packet, false);
    }
    release(&packed), release(&packet);
}

static void compress_file(bytes *to, view trace, uint64_t *state) {
    do {
        size_t size =
            next_random(state) % 2 ? trace.size : (size_t)(next_random(state) % (trace.size + 1));
        append_compressed(to, (view){trace.data, size}, next_random(state) % 2 ? GZIP : ZSTD);
        trace = (view){trace.data + size, trace.size - size};
    } while (trace.size > 0);
}

static void require_chunking_unseen(normclock_options options, view input, uint64_t chunking,
                                    result *whole) {
    *whole = run(options, input, 0);
    result chunked = run(options, input, chunking);
    require_same(whole, &chunked);
    release_result(&chunked);
}

/* Until an event fixes the trace clock, packets wait, and may meet their machine's sync meanwhile.
 * So a trace that ends before then may differ from the start of the whole. */
static void require_start_of(normclock_options options, const generated *made, const result *cut,
                             const result *whole) {
    view rest = view_of(&made->trace);
    bool may_wait = made->has_other_machines;
    wire_field frame, index;
    for (uint64_t left = cut->summary.packets; left > 0; left--) {
        REQUIRE(next_field(&rest, &frame));
        may_wait &=
            !find_field(frame.contents, TRUTH_FIELD, &index) || made->times[index.value] < 0;
    }
    result start =
        run(options, (view){view_of(&made->trace).data, made->trace.size - rest.size}, 0);
    REQUIRE(equal(view_of(&cut->output), view_of(&start.output)));
    REQUIRE(may_wait ||
            (cut->output.size <= whole->output.size &&
             equal(view_of(&cut->output), (view){whole->output.data, cut->output.size})));
    release_result(&start);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    static generated made;
    view input = {data, size}, settings = take_settings(&input);
    uint64_t state = draw(&settings, 1 << 24), layers = 1 + draw(&settings, 3),
             chunking = 1 + draw(&settings, 255);
    normclock_options options = small_options();
    bytes contained = {0}, file = {0};
    generate(&input, &made);
    if (layers & 1)
        put_in_containers(&contained, view_of(&made.trace), &state);
    if (layers & 2)
        compress_file(&file, view_of(layers & 1 ? &contained : &made.trace), &state);
    for (uint64_t more = layers & 2 ? next_random(&state) % MOST_LAYERS : 0; more > 0; more--) {
        bytes inner = file;
        file = (bytes){0};
        compress_file(&file, view_of(&inner), &state);
        release(&inner);
    }
    bytes *wrapped = layers & 2 ? &file : &contained;

    result plain = run(options, view_of(&made.trace), 0), done;
    require_chunking_unseen(options, view_of(wrapped), chunking, &done);
    REQUIRE(done.status == NORMCLOCK_DONE && equal(view_of(&done.output), view_of(&plain.output)));
    release_result(&done), release_result(&plain);

    /* A scout that starts and stops again and again takes turns with the main reader. */
    options.lookahead = 1 + next_random(&state) % 1000;
    options.salvage = next_random(&state) % 2;
    plain = run(options, view_of(layers & 1 ? &contained : &made.trace), 0);
    require_chunking_unseen(options, view_of(wrapped), chunking, &done);
    require_same(&done, &plain);
    release_result(&done), release_result(&plain);

    options.salvage = false;
    options.lookahead = 0;
    REQUIRE(wrapped->size > 0);
    plain = run(options, view_of(&made.trace), 0);
    require_chunking_unseen(options,
                            (view){wrapped->data, (size_t)(next_random(&state) % wrapped->size)},
                            chunking, &done);
    REQUIRE(done.status == NORMCLOCK_DONE);
    require_start_of(options, &made, &done, &plain);
    release_result(&done), release_result(&plain);

    options.lookahead = 300;
    options.salvage = draw(&settings, 2);
    wrapped->data[next_random(&state) % wrapped->size] ^= (uint8_t)draw(&settings, 256);
    require_chunking_unseen(options, view_of(wrapped), chunking, &done);
    release_result(&done), release(&contained), release(&file), release(&made.trace);
    return 0;
}
