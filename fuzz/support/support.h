/* What the fuzz targets, the unit tests and the benchmark share. It reads and writes protobuf by
 * itself, plainly, so that an oracle does not inherit the library's mistakes. */
#pragma once

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "normclock.h"

#define REQUIRE(condition)                                                                         \
    ((condition)                                                                                   \
         ? (void)0                                                                                 \
         : ((void)fprintf(stderr, "%s:%d: %s\n", __FILE__, __LINE__, #condition), abort()))

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

typedef struct {
    const uint8_t *data;
    size_t size;
} view;

/* All zeros is empty. */
typedef struct {
    uint8_t *data;
    size_t size, capacity;
} bytes;

view view_of(const bytes *all);
bool equal(view a, view b);
void append(bytes *to, const void *data, size_t size);
void append_varint(bytes *to, uint64_t value);
void append_number(bytes *to, unsigned field, uint64_t value);
void append_field(bytes *to, unsigned field, view contents);
void append_text(bytes *to, unsigned field, const char *text);

/* Empties `inner`. A padded length has four bytes, as from Perfetto's own writer. */
void append_message(bytes *to, unsigned field, bytes *inner, bool is_padded);
void release(bytes *all);

typedef struct {
    uint64_t number, value;
    unsigned type;
    view contents, whole;
} wire_field;

/* False at the end, or at a malformed field. */
bool next_field(view *message, wire_field *next);

/* The last one with this number. */
bool find_field(view message, unsigned number, wire_field *found);

/* Choices, drawn from a fuzzer's input; zeros once that runs out. */
uint64_t draw(view *choices, uint64_t below);
uint64_t next_random(uint64_t *state);

typedef enum { GZIP, ZLIB, ZSTD } compression;
void append_compressed(bytes *to, view plain, compression kind);

typedef struct {
    normclock_status status;
    bool is_incomplete; /* There was a serious notice. */
    normclock_summary summary;
    bytes output, messages;
    bytes *pieces; /* For a split. */
} result;

/* The defaults, with limits that make a small workspace. */
normclock_options small_options(void);

/* The caller releases `space`. */
normclock_scratch scratch_in(bytes *space);

/* A `chunking` of 0 pushes all at once; any other is a seed for the sizes of the pushes. */
result run(normclock_options options, view input, uint64_t chunking);

/* The same, but after the job's first NORMCLOCK_SEEK the input is `later`. */
result run_changing(normclock_options options, view input, view later, uint64_t chunking);

void release_result(result *done);

/* Requires the two to be alike in every way that a user could see. */
void require_same(const result *a, const result *b);

/* A generated packet has its index in `times` as its trusted_pid. */
enum { TRUTH_LOST = -1, TRUTH_UNPLACED = -2, MOST_TRUTHS = 1024, TRUTH_FIELD = 79 };

typedef struct {
    bytes trace;
    size_t count;
    int64_t times[MOST_TRUTHS];
    size_t ftrace_count;
    int64_t ftrace_times[8 * MOST_TRUTHS];
    unsigned trace_clock;
    bool has_unplaced, has_other_machines;
} generated;

/* A valid trace with most of what producers do, and its true times. */
void generate(view *choices, generated *made);

/* The rest of the input as it is, or a trace generated from it. True for the second. */
bool draw_trace(view *choices, bytes *trace);

/* A target that takes a trace has its settings in the first eight bytes of its input. */
view take_settings(view *input);

/* A change of clock, a shift and an assumed clock, each or none. */
void draw_time_options(view *settings, normclock_options *options);

/* Splits off the next line, without its end. */
bool next_line(view *text, view *line);

/* No control characters but tab and newline. */
bool is_printable_utf8(view text);
bool is_json(view text);
