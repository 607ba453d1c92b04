/* Where the library's output goes: standard output, a file, or a file for each piece. */
#pragma once

#include <sys/stat.h>

#include "cli/compress.h"

typedef struct {
    bool is_open, has_data;
    int fd;
    uint8_t *block;
    size_t filled;
} cli_piece;

typedef struct {
    const cli_command *command;
    const struct stat *input;
    cli_compressor *compressor;
    size_t block_size; /* 0 if writes go straight through. */
    bool has_failed, is_terminal;
    uint64_t bytes;
    cli_piece pieces[NORMCLOCK_MAX_PIECES];
} cli_output;

/* These say what went wrong themselves. */
bool output_open(cli_output *output, const cli_command *command, const struct stat *input);
normclock_write output_write;

/* Files appear only if `is_wanted`, and if nothing has failed. */
bool output_close(cli_output *output, unsigned pieces, bool is_wanted);
