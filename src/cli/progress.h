/* Tells someone who is waiting what is going on. */
#pragma once

#include "cli/input.h"
#include "cli/options.h"

typedef struct {
    const cli_input *input;
    bool draws, may_announce;
    double started, drawn;
    double pass_started; /* Looking ahead and cutting read the input more than once. */
    uint64_t pass_offset, position;
    unsigned pass;
    double wait_started; /* 0 while no packet waits. */
} cli_progress;

void progress_begin(cli_progress *progress, const cli_command *command, const cli_input *input);

/* Before each read. */
void progress_update(cli_progress *progress, const normclock *job);

double seconds_now(void);
