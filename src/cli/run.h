/* Runs one job: pushes the input to it, and says how that went. */
#pragma once

#include "cli/output.h"
#include "cli/pool.h"
#include "cli/scratch.h"

/* What all the jobs of a command share. */
typedef struct {
    cli_command *command;
    cli_pool pool;
    cli_scratch scratch;
    cli_output output;
    double started;
    uint64_t told_causes; /* Of notices about inputs, which those about their merge would repeat. */
    normclock_summary summary;
} cli_session;

typedef struct {
    void *memory;
    size_t size;
} cli_workspace;

/* Reserves memory for the stated limits without touching it, halving them until that succeeds. It
 * says so if none will. */
cli_workspace reserve_workspace(const cli_session *session, normclock_options *options,
                                size_t (*size_for)(const normclock_options *));
void release_workspace(cli_workspace workspace);

/* False if the input could not be read, or the output written, which has then been said. */
bool pump(cli_session *session, normclock *job, cli_input *input);

void tell(const char *name, const normclock_notice *notice);

/* Tells a finished job's notices, but for those of `known_causes`, and returns its exit status. */
int report(cli_session *session, const normclock *job, const char *name, bool is_quiet,
           uint64_t known_causes);

/* An exit status, or STATUS_ARCHIVE if the input is one and `may_be_archive`. */
enum { STATUS_ARCHIVE = -1 };
int run_job(cli_session *session, normclock_options options, cli_input *input, bool may_be_archive);
