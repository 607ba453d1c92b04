/* The command: opens the inputs and the output, and runs a job or a merge between them. */
#include <fcntl.h>
#include <inttypes.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/auxv.h>
#include <unistd.h>

#include "cli/binaries.h"
#include "cli/merge.h"
#include "cli/messages.h"
#include "cli/progress.h"

/* Call end_session() whatever this returns. */
static bool begin_session(cli_session *session, const cli_input *input) {
    cli_command *command = session->command;
    normclock_options *options = &command->job;
    pool_open(&session->pool, !input->can_seek || input->file.st_size >= WORTH_THREADS);
    options->helpers = pool_offer(&session->pool);
    options->write = output_write;
    options->context = &session->output;
    options->scratch = scratch_offer(&session->scratch, options->helpers);
    options->portable = getenv("NORMCLOCK_PORTABLE") != NULL;
    /* The kernel leaves random bytes for every process. */
    /* NOLINTNEXTLINE(performance-no-int-to-ptr) */
    memcpy(&options->hash_seed, (const void *)getauxval(AT_RANDOM), sizeof options->hash_seed);
    session->started = seconds_now();
    return output_open(&session->output, command, input, options->helpers);
}

static void summarize(const cli_session *session, const char *name) {
    normclock_summary summary = session->summary;
    char number[16];
    const char *clock = normclock_clock_name(summary.output_clock);
    (void)snprintf(number, sizeof number, "clock %" PRIu32, summary.output_clock);
    say("%s: %" PRIu64 " packets on %s, %" PRIu64 " lost, %" PRIu64 " unplaced; %" PRIu64
        " sequences, %" PRIu64 " snapshots; %" PRIu64 " bytes in, %" PRIu64 " out, %.3f s",
        name, summary.packets, clock ? clock : number, summary.lost, summary.unplaced,
        summary.sequences, summary.snapshots, summary.bytes, session->output.bytes,
        seconds_now() - session->started);
}

static int end_session(cli_session *session, const char *name, int status) {
    scratch_close(&session->scratch);
    if (!output_close(&session->output, session->summary.pieces, status != STATUS_FAILED))
        status = STATUS_FAILED;
    pool_close(&session->pool);
    if (status != STATUS_FAILED && session->command->verbose)
        summarize(session, name);
    return status;
}

static int run_archive(cli_session *session, cli_input *input) {
    cli_sources sources;
    int status = STATUS_FAILED;
    if (sources_begin(&sources, 1) && sources_add(&sources, input)) {
        sources.all.name = input->name;
        status = run_merge(session, &sources);
    }
    sources_free(&sources);
    return status;
}

/* It is taken for a trace until that fails, so that a live pipe never waits to be recognised. */
static int run_one(cli_session *session, const char *path) {
    cli_input input;
    int status = STATUS_FAILED;
    if (input_open(&input, path)) {
        session->command->job.input_name = path;
        if (begin_session(session, &input))
            status = run_job(session, session->command->job, &input, true);
        if (status == STATUS_ARCHIVE)
            status = run_archive(session, &input);
        status = end_session(session, input.name, status);
    }
    input_close(&input);
    return status;
}

static int run_several(cli_session *session) {
    const cli_command *command = session->command;
    cli_sources sources;
    bool is_sound = sources_begin(&sources, command->input_count);
    for (size_t i = 0; is_sound && i < command->input_count; i++) {
        cli_input input;
        is_sound = input_open(&input, command->inputs[i]) && sources_add(&sources, &input);
        input_close(&input);
    }
    int status = STATUS_FAILED;
    if (is_sound) {
        if (begin_session(session, &sources.all))
            status = run_merge(session, &sources);
        status = end_session(session, sources.all.name, status);
    }
    sources_free(&sources);
    return status;
}

static int run(cli_session *session) {
    cli_command *command = session->command;
    cli_binaries binaries;
    int status = STATUS_FAILED;
    if (binaries_open(&binaries, command->directories, command->directory_count)) {
        if (command->directory_count > 0)
            command->job.binaries = binaries_offer(&binaries);
        status = command->input_count == 1 && command->merging.offset_count == 0
                     ? run_one(session, command->inputs[0])
                     : run_several(session);
    }
    binaries_close(&binaries);
    return status;
}

int main(int argc, char **argv) {
    static cli_command command;
    static cli_session session;
    /* With standard error closed, a file of ours would take its number and get the messages. */
    while (fcntl(STDERR_FILENO, F_GETFD) < 0 && open("/dev/null", O_PATH) >= 0) {
    }
    (void)signal(SIGXFSZ, SIG_IGN); /* The write then fails, and is reported. */

    cli_parsed parsed = parse_command(argc, argv, &command);
    int status = parsed == PARSED_DONE ? STATUS_DONE : STATUS_FAILED;
    session.command = &command;
    if (parsed == PARSED_RUN)
        status = run(&session);
    free_command(&command);
    return status;
}
