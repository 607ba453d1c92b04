/* The command line. */
#pragma once

#include "normclock.h"

typedef enum { CODEC_NONE, CODEC_GZIP, CODEC_ZSTD } cli_codec;

typedef struct {
    normclock_options job;
    normclock_merging merging; /* But for its inputs. */
    const char **inputs;       /* At least one. NULL is standard input. */
    size_t input_count;
    const char *output; /* NULL for standard output. */
    cli_codec codec;
    bool quiet, verbose;
    normclock_assumption *assumptions;
    normclock_rule *rules;
    normclock_offset *offsets;
    const char **directories; /* Of --binaries. */
    size_t directory_count;
    char **reading_options; /* Those that a report repeats in the commands that it offers. */
} cli_command;

typedef enum { PARSED_RUN, PARSED_DONE, PARSED_WRONG } cli_parsed;

/* Prints the help, the version, or what is wrong. */
cli_parsed parse_command(int argc, char **argv, cli_command *command);

/* Whether there is a window, a split or a selection. */
bool reads_twice(const normclock_options *job);

/* Call it whatever parse_command() has returned. */
void free_command(cli_command *command);
