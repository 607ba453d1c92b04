/* Whatever jansson takes for a JSON value, the scanner takes for the same value. Any other text,
 * as a value or as a whole trace, gives one result however it is pushed, and that is a trace. */
#include <jansson.h>

#include "fuzz/support/support.h"

enum { DEEPEST = 98, MOST_NAMES = 4096 };

/* Field numbers. */
enum { TRACK_EVENT = 11, INTERNED = 12, ANNOTATIONS = 4, ANNOTATION_NAMES = 3 };
enum { IID = 1, TRUTH, UNSIGNED, SIGNED, REAL, STRING, TEXT = 9, ENTRIES = 11, ELEMENTS };

static void say(bytes *text, const char *words) {
    append(text, words, strlen(words));
}

#define SAY_ONE_OF(text, choices, ...)                                                             \
    do {                                                                                           \
        static const char *const list[] = {__VA_ARGS__};                                           \
        say(text, list[draw(choices, sizeof list / sizeof *list)]);                                \
    } while (0)

static void draw_space(view *choices, bytes *text) {
    SAY_ONE_OF(text, choices, "", "", "", " ", " ", "\r\n\t", "\n                    ");
}

static void draw_digits(view *choices, bytes *text) {
    for (uint64_t left = draw(choices, 4) ? draw(choices, 8) : draw(choices, 24); left > 0; left--)
        SAY_ONE_OF(text, choices, "0", "0", "1", "2", "3", "4", "5", "6", "7", "8", "9", "9");
}

static void draw_number(view *choices, bytes *text) {
    SAY_ONE_OF(text, choices, "1", "-1", "9", "-92233720368547758", "92233720368547758", "4");
    draw_digits(choices, text);
    if (draw(choices, 2)) {
        SAY_ONE_OF(text, choices, ".0", ".5", ".00000000000000000000");
        draw_digits(choices, text);
    }
    SAY_ONE_OF(text, choices, "", "", "", "", "", "", "e0", "E+3", "e-7", "e-320", "e280", "e-25");
}

static void draw_string(view *choices, bytes *text) {
    say(text, "\"");
    for (uint64_t left = draw(choices, 4) ? draw(choices, 3) : draw(choices, 16); left > 0; left--)
        SAY_ONE_OF(text, choices, "a", "b", "name", "a longer piece of text", "\\\"", "\\\\", "\\/",
                   "\\b\\f\\n\\r\\t", "\\u0041", "\\u00e9", "\\u20AC", "\\ud83d\\ude00", "\xc3\xa9",
                   "{\\\"ph\\\":", "]}", ": ");
    say(text, "\"");
}

/* NOLINTNEXTLINE(misc-no-recursion): the choices run out. */
static void draw_value(view *choices, bytes *text, unsigned depth) {
    const uint64_t kind = draw(choices, depth < 8 ? 8 : 5);
    draw_space(choices, text);
    if (kind == 0)
        SAY_ONE_OF(text, choices, "null", "true", "false", "0", "-0.0", "0.000125", "0e99");
    else if (kind < 5)
        (kind < 3 ? draw_number : draw_string)(choices, text);
    else
        say(text, kind == 5 ? "[" : "{");
    for (uint64_t left = kind < 5 ? 0 : draw(choices, 6); left > 0; left--) {
        if (kind > 5) {
            draw_string(choices, text);
            draw_space(choices, text);
            say(text, ":");
        }
        draw_value(choices, text, depth + 1);
        say(text, left > 1 ? "," : "");
    }
    say(text, kind < 5 ? "" : kind == 5 ? "]" : "}");
    draw_space(choices, text);
}

static void spoil(view *choices, bytes *text) {
    static const char marks[] = "\"\\{}[],:-.e0u N\xff";
    for (uint64_t left = 1 + draw(choices, 3); left > 0 && text->size > 0; left--)
        text->data[draw(choices, text->size)] = (uint8_t)marks[draw(choices, sizeof marks)];
}

/* NOLINTBEGIN(misc-no-recursion): no deeper than the text is long. */

static unsigned depth_of(json_t *value) {
    unsigned deepest = 0;
    const char *key;
    size_t index;
    json_t *inner;
    json_object_foreach(value, key, inner) {
        const unsigned depth = depth_of(inner);
        deepest = depth > deepest ? depth : deepest;
    }
    json_array_foreach(value, index, inner) {
        const unsigned depth = depth_of(inner);
        deepest = depth > deepest ? depth : deepest;
    }
    return deepest + (json_is_object(value) || json_is_array(value));
}

static json_t *value_of(view annotation, const view *names) {
    json_t *value = NULL;
    wire_field part;
    double real;
    for (wire_field field; next_field(&annotation, &field);) {
        memcpy(&real, &field.value, sizeof real);
        if (field.number == ELEMENTS) {
            value = value ? value : json_array();
            json_array_append_new(value, value_of(field.contents, names));
        } else if (field.number == ENTRIES) {
            value = value ? value : json_object();
            REQUIRE(find_field(field.contents, IID, &part) && part.value < MOST_NAMES);
            json_object_setn_new(value, (const char *)names[part.value].data,
                                 names[part.value].size, value_of(field.contents, names));
        } else if (field.number == TEXT) {
            value = json_loadb((const char *)field.contents.data, field.contents.size, 0, NULL);
        } else if (field.number == STRING) {
            value = json_stringn((const char *)field.contents.data, field.contents.size);
        } else if (field.number != IID) {
            value = field.number == TRUTH    ? json_boolean(field.value)
                    : field.number == SIGNED ? json_integer((json_int_t)field.value)
                                             : json_real(real);
        }
    }
    return value ? value : json_null(); /* jansson makes nothing of NaN, which stands for null. */
}

/* NOLINTEND(misc-no-recursion) */

/* Each of the trace's events has it as its one argument. */
static void require_argument(view trace, const json_t *wanted, size_t events) {
    static view names[MOST_NAMES];
    wire_field payload, field, part;
    for (wire_field packet; next_field(&trace, &packet);) {
        find_field(packet.contents, INTERNED, &payload);
        while (next_field(&payload.contents, &field)) {
            REQUIRE(find_field(field.contents, IID, &part) && part.value < MOST_NAMES);
            view *name = &names[field.number == ANNOTATION_NAMES ? part.value : 0];
            REQUIRE(find_field(field.contents, 2, &part));
            *name = part.contents;
        }
        if (!find_field(packet.contents, TRACK_EVENT, &payload))
            continue;
        REQUIRE(find_field(payload.contents, ANNOTATIONS, &field) && events-- > 0);
        json_t *found = value_of(field.contents, names);
        REQUIRE(json_equal(found, wanted));
        json_decref(found);
    }
    REQUIRE(events == 0);
}

static result run_both_ways(normclock_options options, view text, uint64_t chunking) {
    result whole = run(options, text, 0), chunked = run(options, text, chunking);
    require_same(&whole, &chunked);
    release_result(&chunked);
    chunked = run(small_options(), view_of(&whole.output), 0);
    REQUIRE(chunked.status == NORMCLOCK_DONE);
    REQUIRE(equal(view_of(&whole.output), view_of(&chunked.output)));
    release_result(&chunked);
    return whole;
}

/* The value is a top-level member, a member that is skipped, and an argument. The second event
 * meets what the scanner has learned from the first. */
static void try_value(normclock_options options, view value, uint64_t chunking) {
    static const char *const around[] = {
        "{\"top\":", ",\"traceEvents\":[{\"ph\":\"i\",\"skipped\":", ",\"ts\":1,\"args\":{\"v\":",
        "}},{\"ph\":\"i\",\"ts\":1,\"args\":{\"v\":"};
    bytes text = {0};
    for (size_t i = 0; i < sizeof around / sizeof *around; i++) {
        say(&text, around[i]);
        append(&text, value.data, value.size);
    }
    say(&text, "}}]}");
    result done = run_both_ways(options, view_of(&text), chunking);
    json_t *wanted = json_loadb((const char *)value.data, value.size,
                                JSON_DECODE_ANY | JSON_REJECT_DUPLICATES | JSON_ALLOW_NUL, NULL);
    /* jansson overlooks a zero byte after a number. */
    if (wanted && !memchr(value.data, 0, value.size) && depth_of(wanted) <= DEEPEST) {
        REQUIRE(done.status == NORMCLOCK_DONE && done.messages.size == 0);
        require_argument(view_of(&done.output), wanted, 2);
    }
    json_decref(wanted);
    release_result(&done);
    release(&text);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    view input = {data, size}, settings = take_settings(&input);
    normclock_options options = small_options();
    options.salvage = draw(&settings, 2);
    const uint64_t chunking = 1 + draw(&settings, 1 << 16), way = draw(&input, 8);
    bytes text = {0};
    if (way == 0 || way == 2) {
        say(&text, way == 0 || (input.size > 1 && memcmp(input.data, "{\"", 2) == 0) ? "" : "[{");
        append(&text, input.data, input.size);
    } else {
        draw_value(&input, &text, 0);
    }
    if (way > 5)
        spoil(&input, &text);
    if (way == 2) {
        result done = run_both_ways(options, view_of(&text), chunking);
        release_result(&done);
    } else {
        try_value(options, view_of(&text), chunking);
    }
    release(&text);
    return 0;
}
