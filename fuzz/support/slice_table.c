#include <inttypes.h>

#include "fuzz/support/scene.h"

static void take_text(view *row, char *text) {
    const uint8_t *tab = memchr(row->data, '\t', row->size);
    REQUIRE(tab && tab - row->data < LONGEST_LABEL);
    size_t size = (size_t)(tab - row->data);
    memcpy(text, row->data, size);
    text[size] = '\0';
    *row = (view){tab + 1, row->size - size - 1};
}

static int64_t take_number(view *row) {
    char text[LONGEST_LABEL];
    take_text(row, text);
    return *text ? strtoll(text, NULL, 10) : NO_ID;
}

void read_slices(view tsv, slice_table *table) {
    view row;
    REQUIRE(next_line(&tsv, &row));
    for (table->count = 0; next_line(&tsv, &row);) {
        REQUIRE(table->count < MOST_SLICES);
        slice *next = &table->at[table->count++];
        next->source = NULL;
        next->ts = take_number(&row);
        next->dur = take_number(&row);
        next->depth = take_number(&row);
        take_text(&row, next->name);
        take_text(&row, next->category);
        REQUIRE(take_number(&row) == NO_ID);
        next->pid = take_number(&row);
        take_text(&row, next->process);
        next->tid = take_number(&row);
        take_text(&row, next->thread);
    }
}

typedef struct {
    char text[8 * LONGEST_LABEL];
} description;

static description describe(const slice *each) {
    description line;
    (void)snprintf(line.text, sizeof line.text,
                   "%12" PRId64 " for %" PRId64 " at depth %" PRId64 ": %s (%s) of %" PRId64
                   " %s, %" PRId64 " %s",
                   each->ts, each->dur, each->depth, each->name, each->category, each->pid,
                   each->process, each->tid, each->thread);
    return line;
}

static int in_order(const void *a, const void *b) {
    const slice *left = a, *right = b;
    if (left->ts != right->ts)
        return left->ts < right->ts ? -1 : 1;
    return strcmp(describe(left).text, describe(right).text);
}

void require_same_slices(slice_table *expected, slice_table *found) {
    size_t differences = 0;
    qsort(expected->at, expected->count, sizeof(slice), in_order);
    qsort(found->at, found->count, sizeof(slice), in_order);
    for (size_t i = 0, j = 0; i < expected->count || j < found->count;) {
        int order = i == expected->count ? 1
                    : j == found->count  ? -1
                                         : in_order(&expected->at[i], &found->at[j]);
        if (order != 0)
            (void)fprintf(stderr, "%s %s\n", order < 0 ? "missing" : "extra  ",
                          describe(order < 0 ? &expected->at[i] : &found->at[j]).text);
        differences += order != 0;
        i += order <= 0;
        j += order >= 0;
    }
    REQUIRE(differences == 0);
}
