/* An archive's perfetto_manifest: JSON that names its members' machines and ties their clocks. */
#pragma once

#include "cli/input.h"
#include "normclock.h"

typedef struct cli_manifest cli_manifest;

/* The inputs from `first` up to `end` came from this archive, and are named ARCHIVE/PATH. */
typedef struct {
    const char *archive;
    normclock_input *inputs;
    size_t first, end;
} cli_members;

bool is_manifest(const uint8_t *head, size_t size);

/* A member's path without the ./ that tar puts before it. */
const char *without_dots(const char *path);

/* These two say what went wrong themselves. `*manifest` is NULL unless one was loaded before. */
bool manifest_load(cli_manifest **manifest, cli_input *input);

/* Sets `*clock` if it names the output clock and that is still 0. */
bool manifest_apply(const cli_manifest *manifest, const cli_members *members, uint32_t *clock);

void manifest_free(cli_manifest *manifest);
void manifest_free_machines(normclock_input *input);
