#include "cli/merge.h"

#include <inttypes.h>
#include <stdlib.h>

#include "cli/messages.h"

typedef struct {
    cli_session *session;
    const cli_sources *sources;
    normclock_options options; /* Of the job on the merged trace. */
    normclock_merge *merge;

    normclock_placement *placements; /* Of the traces. NULL until the merge writes. */
    size_t traces;
    bool is_direct; /* The merged trace is the output. Otherwise it goes to `merged`. */
    cli_scratch merged;
    uint64_t merged_size;
} cli_merger;

static bool write_merged(void *context, unsigned piece, const void *data, size_t size) {
    cli_merger *self = context;
    if (self->is_direct)
        return output_write(&self->session->output, piece, data, size);
    self->merged_size += size;
    return scratch_write(&self->merged, self->merged_size - size, data, size);
}

static bool only_filters(const normclock_options *job) {
    return job->format == NORMCLOCK_TRACE && !job->shift_ns && !reads_twice(job);
}

static void tell_skipped(const cli_merger *self) {
    for (size_t i = 0; i < self->sources->count && !self->session->command->quiet; i++) {
        normclock_placement placement = normclock_merge_placement(self->merge, i);
        if (placement.skipped)
            say("%s: skipped: %s", placement.name, placement.skipped);
    }
}

static bool begin_writing(cli_merger *self) {
    self->placements = calloc(self->sources->count, sizeof *self->placements);
    if (!self->placements) {
        say("out of memory");
        return false;
    }
    tell_skipped(self);
    for (size_t i = 0; i < self->sources->count; i++) {
        normclock_placement placement = normclock_merge_placement(self->merge, i);
        if (placement.skipped)
            continue;
        self->placements[self->traces++] = placement;
        if (self->session->command->verbose)
            say("%s: placed by %s, on machine %" PRIu32 ", moved by %+" PRId64 " ns",
                placement.name, placement.how, placement.machine, placement.moved_ns);
    }
    if (self->options.clock == normclock_merge_summarize(self->merge).output_clock)
        self->options.clock = 0;
    self->is_direct = only_filters(&self->options) && !self->options.clock &&
                      normclock_merge_is_normal(self->merge);
    return true;
}

static int run_jobs(cli_merger *self) {
    cli_session *session = self->session;
    int status = STATUS_DONE;
    size_t index;
    for (normclock *job; (job = normclock_merge_next(self->merge, &index));) {
        bool is_writing = normclock_merge_is_writing(self->merge);
        if (is_writing && !self->placements && !begin_writing(self))
            return STATUS_FAILED;
        cli_input input;
        bool is_read = sources_open(self->sources, index, &input) && pump(session, job, &input);
        input_close(&input);
        if (!is_read || self->merged.has_failed)
            return STATUS_FAILED;
        if (is_writing && !normclock_error(job) &&
            report(session, job, input.name, session->command->quiet, 0) != STATUS_DONE)
            status = STATUS_INCOMPLETE;
    }
    const normclock_notice *error = normclock_merge_error(self->merge, &index);
    if (!error)
        return scratch_flush(&self->merged) ? status : STATUS_FAILED;
    if (!self->placements)
        tell_skipped(self);
    tell(index == SIZE_MAX ? self->sources->all.name : self->sources->inputs[index].name, error);
    return STATUS_FAILED;
}

static int merge_sources(cli_merger *self) {
    normclock_merging merging = self->session->command->merging;
    merging.inputs = self->sources->inputs;
    merging.input_count = self->sources->count;
    normclock_options options = self->options;
    options.write = write_merged;
    options.context = self;
    cli_workspace workspace =
        reserve_workspace(self->session, &options, normclock_merge_workspace_size);
    self->merge = normclock_merge_open(&options, &merging, workspace.memory, workspace.size);
    if (!self->merge)
        return STATUS_FAILED;
    int status = run_jobs(self);
    self->session->summary = normclock_merge_summarize(self->merge);
    normclock_merge_close(self->merge);
    release_workspace(workspace);
    return status;
}

/* The inputs have been read as the options say, so the merged trace is read as it is. */
static int run_on_merged(cli_merger *self) {
    normclock_options options = self->options;
    options.assumption_count = 0;
    options.salvage = false;
    options.lookahead = NORMCLOCK_UNBOUNDED;
    options.input_name = self->traces == 1 ? self->placements[0].name : self->sources->all.name;
    options.placements = self->placements;
    options.placement_count = self->traces;
    cli_input input;
    int status = STATUS_FAILED;
    if (input_open_part(&input, self->sources->all.name, self->merged.fd, 0, self->merged_size))
        status = run_job(self->session, options, &input, false);
    input_close(&input);
    return status;
}

int run_merge(cli_session *session, const cli_sources *sources) {
    if (sources->count == 0) {
        say("the archive is empty");
        return STATUS_FAILED;
    }
    cli_merger self = {.session = session, .sources = sources, .options = session->command->job};
    if (!self.options.clock)
        self.options.clock = sources->manifest_clock;
    scratch_offer(&self.merged, self.options.helpers);
    int status = merge_sources(&self);
    if (status != STATUS_FAILED && !self.is_direct) {
        int last = run_on_merged(&self);
        status = last == STATUS_DONE ? status : last;
    }
    scratch_close(&self.merged);
    free(self.placements);
    return status;
}
