/* Where the library's output goes: standard output, a file, or a file for each piece. */
#pragma once

#include "cli/compress.h"
#include "cli/input.h"
#include "cli/writer.h"

typedef struct {
    uint8_t *data;
    size_t filled;
} cli_block;

typedef struct {
    bool is_open, is_file, has_data;
    int fd;
    cli_block gathered, uncompressed;
    uint64_t last_use; /* Of `uncompressed`; 0 while that is closed. */
} cli_piece;

typedef struct {
    const cli_command *command;
    const cli_input *input;
    cli_compressor *compressor;
    cli_writer writer;
    bool has_failed, is_terminal;
    uint64_t bytes, uses;
    cli_piece pieces[NORMCLOCK_MAX_PIECES];
} cli_output;

/* These say what went wrong themselves. */
bool output_open(cli_output *output, const cli_command *command, const cli_input *input,
                 normclock_helpers helpers);
normclock_write output_write;

/* Waits until a file has all that was written, unless that is being compressed. */
bool output_flush(cli_output *output);

/* The most address space that it will ask for from now on. */
size_t output_memory(const cli_output *output);

/* Files appear only if `is_wanted`, and if nothing has failed. */
bool output_close(cli_output *output, unsigned pieces, bool is_wanted);
