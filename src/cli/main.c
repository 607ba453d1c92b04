/* The command: reads the input, pushes it to the library, and says how that went. */
#include <fcntl.h>
#include <inttypes.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <unistd.h>

#include "cli/messages.h"
#include "cli/output.h"
#include "cli/pool.h"
#include "cli/progress.h"
#include "cli/scratch.h"

/* Address space to leave for writes to scratch space, the stack and the heap's slack. */
#define HEADROOM ((size_t)12 << 20)

/* Less input is done before a thread could help. */
enum { WORTH_THREADS = 64 * 1024 };

/* Reserves memory for the stated limits without touching it, halving them until that succeeds. */
static void *reserve_workspace(normclock_options *options, size_t headroom, size_t *size) {
    for (normclock_limits *limits = &options->limits; limits->sequences > 0;) {
        *size = normclock_workspace_size(options);
        char *memory = *size ? mmap(NULL, headroom + *size, PROT_READ | PROT_WRITE,
                                    MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0)
                             : MAP_FAILED;
        if (memory != MAP_FAILED) {
            munmap(memory, headroom);
            return memory + headroom;
        }
        *limits = (normclock_limits){limits->packet_bytes / 2, limits->sequences / 2,
                                     limits->snapshots / 2, limits->table_bytes / 2};
    }
    return NULL;
}

/* False if the input could not be read, or the output written. */
static bool pump(normclock *job, cli_input *input, cli_output *output, cli_pool *pool,
                 cli_progress *progress) {
    for (normclock_status status = NORMCLOCK_OK;
         status == NORMCLOCK_OK || status == NORMCLOCK_SEEK;) {
        uint64_t position = normclock_position(job), keep_from = normclock_keep_from(job);
        const uint8_t *data;
        size_t size;
        if (output->bytes > 0 && !input_is_ready(input, position, 0) && !output_flush(output))
            return false;
        progress_update(progress, job);
        input->read_size = normclock_push_size(job);
        if (!input_read(input, position, keep_from, &data, &size))
            return false;
        pool->is_worth_threads |= position + size >= WORTH_THREADS;
        status = size > 0 ? normclock_push(job, data, size) : normclock_finish(job);
    }
    clear_status();
    return output_flush(output);
}

static void tell(const cli_input *input, const normclock_notice *notice) {
    if (notice->has_offset)
        say("%s: byte %" PRIu64 ": %s", input->name, notice->offset, notice->text);
    else
        say("%s: %s", input->name, notice->text);
}

static int report(const normclock *job, const cli_command *command, const cli_input *input,
                  bool has_said_why) {
    int status = STATUS_DONE;
    const normclock_notice *notice;
    /* A diagnosis in text has said it all already. */
    bool is_quiet =
        command->quiet || (command->job.format == NORMCLOCK_CHECK_TEXT && !command->output);
    for (size_t i = 0; (notice = normclock_notice_at(job, i)); i++) {
        if (!is_quiet && !normclock_error(job))
            tell(input, notice);
        if (notice->serious)
            status = STATUS_INCOMPLETE;
    }
    if (normclock_error(job) && !has_said_why)
        tell(input, normclock_error(job));
    return normclock_error(job) ? STATUS_FAILED : status;
}

static void summarize(normclock_summary summary, const cli_input *input, const cli_output *output,
                      double seconds) {
    char number[16];
    const char *clock = normclock_clock_name(summary.output_clock);
    (void)snprintf(number, sizeof number, "clock %" PRIu32, summary.output_clock);
    say("%s: %" PRIu64 " packets on %s, %" PRIu64 " lost, %" PRIu64 " unplaced; %" PRIu64
        " sequences, %" PRIu64 " snapshots; %" PRIu64 " bytes in, %" PRIu64 " out, %.3f s",
        input->name, summary.packets, clock ? clock : number, summary.lost, summary.unplaced,
        summary.sequences, summary.snapshots, summary.bytes, output->bytes, seconds);
}

static int run(cli_command *command, cli_input *input, cli_output *output, cli_pool *pool) {
    normclock_options *options = &command->job;
    options->write = output_write;
    options->context = output;
    cli_scratch scratch;
    options->scratch = scratch_offer(&scratch, options->helpers);
    options->input_name = command->input;
    options->portable = getenv("NORMCLOCK_PORTABLE") != NULL;
    /* The kernel leaves random bytes for every process. */
    /* NOLINTNEXTLINE(performance-no-int-to-ptr) */
    memcpy(&options->hash_seed, (const void *)getauxval(AT_RANDOM), sizeof options->hash_seed);

    size_t size;
    void *workspace =
        reserve_workspace(options, HEADROOM + pool_memory(pool) + output_memory(output), &size);
    normclock *job = workspace ? normclock_open(options, workspace, size) : NULL;
    if (!job) {
        say("not enough memory; ulimit -v should allow 128 MiB at least");
        output_close(output, 0, false);
        return STATUS_FAILED;
    }
    cli_progress progress;
    progress_begin(&progress, command, input);
    int status = STATUS_FAILED;
    bool is_read = pump(job, input, output, pool, &progress);
    if (scratch_close(&scratch) && is_read)
        status = report(job, command, input, output->has_failed || scratch.has_failed);
    normclock_summary summary = normclock_summarize(job);
    normclock_close(job);
    if (!output_close(output, summary.pieces, status != STATUS_FAILED))
        return STATUS_FAILED;
    if (command->verbose)
        summarize(summary, input, output, progress_seconds(&progress));
    return status;
}

int main(int argc, char **argv) {
    static cli_output output;
    cli_command command;
    cli_input input;
    /* With standard error closed, a file of ours would take its number and get the messages. */
    while (fcntl(STDERR_FILENO, F_GETFD) < 0 && open("/dev/null", O_PATH) >= 0) {
    }
    (void)signal(SIGXFSZ, SIG_IGN); /* The write then fails, and is reported. */

    cli_parsed parsed = parse_command(argc, argv, &command);
    int status = parsed == PARSED_DONE ? STATUS_DONE : STATUS_FAILED;
    if (parsed == PARSED_RUN) {
        if (input_open(&input, command.input)) {
            cli_pool pool;
            pool_open(&pool, !input.can_seek || input.file.st_size >= WORTH_THREADS);
            command.job.helpers = pool_offer(&pool);
            if (output_open(&output, &command, &input, command.job.helpers))
                status = run(&command, &input, &output, &pool);
            else
                output_close(&output, 0, false);
            pool_close(&pool);
        }
        input_close(&input);
    }
    free_command(&command);
    return status;
}
