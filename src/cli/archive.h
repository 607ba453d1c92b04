/* Reads the members of a zip or tar archive, which may itself be gzip or zstd, with libarchive. */
#pragma once

#include "cli/input.h"

typedef struct cli_archive cli_archive;

/* These say what went wrong themselves. */

/* `*archive` is NULL if the input is none, or there is no libarchive to tell. */
bool archive_open(cli_archive **archive, cli_input *input);

/* Goes on to the next member that is no folder; a link has no bytes. `*path` is NULL after the
 * last. */
bool archive_next_member(cli_archive *archive, const char **path);

/* `*size` is 0 at the member's end. */
bool archive_next_bytes(cli_archive *archive, const uint8_t **data, size_t *size);

void archive_close(cli_archive *archive);
