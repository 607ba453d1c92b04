#include "cli/run.h"

#include <inttypes.h>
#include <sys/mman.h>

#include "cli/archive.h"
#include "cli/messages.h"
#include "cli/progress.h"

/* Address space to leave for reading, writes to scratch space, the stack and the heap's slack. */
#define HEADROOM ((size_t)12 << 20)

static void complain_of_memory(void) {
    say("not enough memory; ulimit -v should allow 128 MiB at least");
}

cli_workspace reserve_workspace(const cli_session *session, normclock_options *options,
                                size_t (*size_for)(const normclock_options *)) {
    size_t headroom = HEADROOM + pool_memory(&session->pool) + output_memory(&session->output);
    for (normclock_limits *limits = &options->limits; limits->sequences > 0;) {
        size_t size = size_for(options);
        char *memory = size ? mmap(NULL, headroom + size, PROT_READ | PROT_WRITE,
                                   MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0)
                            : MAP_FAILED;
        if (memory != MAP_FAILED) {
            munmap(memory, headroom);
            return (cli_workspace){memory + headroom, size};
        }
        *limits = (normclock_limits){limits->packet_bytes / 2, limits->sequences / 2,
                                     limits->snapshots / 2, limits->table_bytes / 2};
    }
    complain_of_memory();
    return (cli_workspace){0};
}

void release_workspace(cli_workspace workspace) {
    if (workspace.memory)
        munmap(workspace.memory, workspace.size);
}

bool pump(cli_session *session, normclock *job, cli_input *input) {
    cli_output *output = &session->output;
    cli_progress progress;
    progress_begin(&progress, session->command, input);
    for (normclock_status status = NORMCLOCK_OK;
         status == NORMCLOCK_OK || status == NORMCLOCK_SEEK;) {
        uint64_t position = normclock_position(job), keep_from = normclock_keep_from(job);
        const uint8_t *data;
        size_t size;
        if (output->bytes > 0 && !input_is_ready(input, position, 0) && !output_flush(output))
            return false;
        progress_update(&progress, job);
        input->read_size = normclock_push_size(job);
        if (!input_read(input, position, keep_from, &data, &size))
            return false;
        session->pool.is_worth_threads |= position + size >= WORTH_THREADS;
        status = size > 0 ? normclock_push(job, data, size) : normclock_finish(job);
    }
    clear_status();
    return output_flush(output) && scratch_flush(&session->scratch) && !output->has_failed;
}

void tell(const char *name, const normclock_notice *notice) {
    if (notice->has_offset)
        say("%s: byte %" PRIu64 ": %s", name, notice->offset, notice->text);
    else
        say("%s: %s", name, notice->text);
}

int report(cli_session *session, const normclock *job, const char *name, bool is_quiet,
           uint64_t known_causes) {
    int status = STATUS_DONE;
    const normclock_notice *notice;
    for (size_t i = 0; (notice = normclock_notice_at(job, i)); i++) {
        uint64_t cause = UINT64_C(1) << notice->code;
        if (!is_quiet && !(known_causes & cause))
            tell(name, notice);
        session->told_causes |= cause;
        if (notice->serious)
            status = STATUS_INCOMPLETE;
    }
    return status;
}

static int report_error(normclock *job, cli_input *input, bool may_be_archive) {
    cli_archive *archive = NULL;
    bool has_head = input->can_seek || input->buffer_offset == 0;
    if (may_be_archive && has_head && normclock_finish(job) == NORMCLOCK_NOT_A_TRACE &&
        !archive_open(&archive, input))
        return STATUS_FAILED;
    bool is_archive = archive;
    archive_close(archive);
    if (is_archive)
        return STATUS_ARCHIVE;
    tell(input->name, normclock_error(job));
    return STATUS_FAILED;
}

int run_job(cli_session *session, normclock_options options, cli_input *input,
            bool may_be_archive) {
    const cli_command *command = session->command;
    cli_workspace workspace = reserve_workspace(session, &options, normclock_workspace_size);
    normclock *job = normclock_open(&options, workspace.memory, workspace.size);
    if (workspace.memory && !job)
        complain_of_memory();
    /* A diagnosis in text has said it all already. */
    bool is_quiet = command->quiet || (options.format == NORMCLOCK_CHECK_TEXT && !command->output);
    int status = STATUS_FAILED;
    if (job && pump(session, job, input))
        status = normclock_error(job)
                     ? report_error(job, input, may_be_archive)
                     : report(session, job, input->name, is_quiet, session->told_causes);
    if (job)
        session->summary = normclock_summarize(job);
    normclock_close(job);
    release_workspace(workspace);
    return status;
}
