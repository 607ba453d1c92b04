/* The inputs of a merge: files, pipes, and the members of archives.
 *
 * A file is opened only while it is read. What cannot be read twice where it is goes into one
 * unlinked file, so no name in an archive ever becomes a path. */
#pragma once

#include "cli/input.h"
#include "cli/manifest.h"

typedef struct {
    const char *path; /* NULL if it is in the store. */
    uint64_t origin, size;
} cli_source;

typedef struct {
    normclock_input *inputs;
    cli_source *sources; /* One for each of those. */
    size_t count, capacity;

    int store;
    uint64_t stored;
    uint32_t manifest_clock; /* 0 unless a manifest chooses the output clock. */

    cli_input
        all; /* Stands for the FILEs, which the output must not be nor be more readable than. */
    struct stat *files;
} cli_sources;

/* These say what went wrong themselves. */
bool sources_begin(cli_sources *sources, size_t most_files);

/* Adds a FILE, or its members if it is an archive. It may have been read as far as INPUT_HEAD. */
bool sources_add(cli_sources *sources, cli_input *input);

/* Close the input whatever this returns. */
bool sources_open(const cli_sources *sources, size_t index, cli_input *input);

void sources_free(cli_sources *sources);
