/* The public calls: a job's workspace, and its readings of the input. */
#include "engine/job.h"

#include "engine/delivery.h"
#include "engine/digest.h"
#include "engine/options.h"
#include "engine/stream.h"
#include "payloads/kind.h"

/* A job goes through these in order, and may skip the first. */
typedef enum { SURVEYING, READING, DONE } phase;

struct normclock {
    normclock_options options;
    nc_faults faults;
    nc_arena workspace, clocks, lasting, tables, spilled;
    nc_spill spill;
    nc_output output;
    nc_delivery delivery;
    nc_stage stage;
    nc_stream stream;
    nc_planner *plan;
    void *plan_context;
    nc_readings readings;
    phase phase;
    uint64_t end; /* Of the input, once it is known. */
    nc_digest digest, surveyed_digest;
};

/* Small enough to be in the second-level cache still, when it is read. */
enum { CACHED_PUSH_SIZE = 256 * 1024 };

enum { JOB_SIZE = (sizeof(normclock) + 63) / 64 * 64 };

size_t normclock_workspace_size(const normclock_options *options) {
    const normclock_options own = nc_own_options(options);
    nc_layout layout;
    return nc_lay_out(&own, &layout) ? JOB_SIZE + layout.total : 0;
}

static nc_consumer *consumer_of(const normclock *job) {
    return job->phase == SURVEYING ? job->readings.survey : job->readings.mode;
}

static void begin_reading(normclock *job, phase next) {
    job->phase = next;
    job->surveyed_digest = job->digest;
    job->digest = (nc_digest){0};
    nc_arena_reset(&job->clocks);
    nc_arena_reset(&job->tables);
    nc_forget_notices(&job->faults);
    job->stage.timeline = nc_timeline_new(&job->clocks, &job->options, job->stage.sites);
    nc_stream_begin(&job->stream, consumer_of(job));
}

static bool set_up(normclock *job, const nc_layout *layout) {
    normclock_options *options = &job->options;
    nc_arena *workspace = &job->workspace;
    nc_arena_split(workspace, &job->clocks, layout->clocks, "bytes for sequences and clocks");
    nc_arena_split(workspace, &job->lasting, layout->tables, "bytes for tracks and slices");
    nc_arena_split(workspace, &job->tables, layout->tables, "bytes for names and tracks");
    nc_arena_split(workspace, &job->spilled, layout->spilled, "bytes for events that are put by");
    job->spill = (nc_spill){.scratch = &options->scratch, .arena = &job->spilled};
    nc_output_init(&job->output, workspace, nc_packet_room(options), options);
    if (options->format == NORMCLOCK_TRACE)
        nc_deliver_traces(&job->delivery, &job->output, options);
    job->stage = (nc_stage){.options = options,
                            .faults = &job->faults,
                            .buffers = workspace,
                            .lasting = &job->lasting,
                            .tables = &job->tables,
                            .output = &job->output,
                            .spill = &job->spill,
                            .clocks = &job->clocks,
                            .sites = nc_all_sites(workspace)};

    const char *complaint = nc_fault_in(options);
    if (complaint)
        nc_fail_without_offset(&job->faults, NORMCLOCK_MISUSE, "%s", complaint);
    if (options->assumption_count > 0) {
        nc_bytes rules = {(const uint8_t *)options->assumptions,
                          options->assumption_count * sizeof *options->assumptions};
        options->assumptions = (const void *)nc_copy(workspace, rules).data;
    }
    if (!nc_stream_init(&job->stream, &job->stage))
        return false;
    job->readings = job->plan(&job->stage, job->plan_context);
    nc_import_share(&job->stream.input.import, job->readings.converted, job->readings.lasting);
    if (job->readings.survey && options->scratch.write)
        nc_input_keep(&job->stream.input, workspace, &job->spill);
    begin_reading(job, job->readings.survey ? SURVEYING : READING);
    return true;
}

static NC_NOINLINE bool try_to_set_up(normclock *job, const nc_layout *layout) {
    jmp_buf escape;
    job->faults.escape = &escape;
    bool has_memory = true;
    if (setjmp(escape) == 0)
        has_memory = set_up(job, layout);
    job->faults.escape = NULL;
    return has_memory;
}

normclock *nc_open_planned(const normclock_options *options, void *workspace, size_t size,
                           nc_planner *plan, void *context) {
    nc_layout layout;
    if (!workspace || (uintptr_t)workspace % _Alignof(max_align_t) != 0 ||
        !nc_lay_out(options, &layout) || size < JOB_SIZE + layout.total)
        return NULL;
    normclock *job = memset(workspace, 0, sizeof *job);
    job->options = *options;
    job->end = UINT64_MAX;
    job->plan = plan;
    job->plan_context = context;
    nc_arena_init(&job->workspace, (uint8_t *)workspace + JOB_SIZE, layout.total, &job->faults,
                  nc_mix(options->hash_seed, (uintptr_t)workspace), "bytes of workspace");
    if (try_to_set_up(job, &layout))
        return job;
    normclock_close(job);
    return NULL;
}

static nc_readings plan_by_options(nc_stage *stage, void *context) {
    (void)context;
    return nc_plan_readings(stage);
}

normclock *normclock_open(const normclock_options *options, void *workspace, size_t size) {
    const normclock_options own = nc_own_options(options);
    return nc_open_planned(&own, workspace, size, plan_by_options, NULL);
}

void normclock_close(normclock *job) {
    if (!job)
        return;
    nc_input_close(&job->stream.input);
    nc_arena_release(&job->workspace);
}

/* Damage ends the mode's reading as the end of input would, so that all before it is written. In a
 * survey it ends the job. */
static void end_reading(normclock *job) {
    nc_consumer *consumer = consumer_of(job);
    nc_import_tell(&job->stream.input.import, &job->faults);
    bool is_whole = job->faults.status == NORMCLOCK_OK, is_survey = job->phase == SURVEYING;
    if (is_whole)
        nc_timeline_conclude(job->stage.timeline);
    nc_word_notices(&job->faults);
    if (consumer->end && (is_whole || !is_survey))
        consumer->end(consumer);
    if (is_survey && is_whole)
        begin_reading(job, READING);
    else
        job->phase = DONE;
}

/* True at the end of the reading. A job that reads only once pays for no digest. */
static bool read_chunk(normclock *job, const nc_chunk *chunk) {
    bool has_ended = nc_stream_run(&job->stream, chunk);
    if (!job->readings.survey || nc_input_is_kept(&job->stream.input))
        return has_ended;
    nc_digest_extend(&job->digest, chunk, nc_source_position(&job->stream.reader.source));
    if (has_ended && job->phase == READING &&
        !nc_same_digest(&job->digest, &job->surveyed_digest)) {
        job->faults.status = NORMCLOCK_OK; /* Any damage that ended it is new too. */
        nc_fail_changed(&job->faults);
    }
    return has_ended;
}

normclock_status nc_status_of(const normclock *job) {
    return job->faults.status == NORMCLOCK_OK && job->phase == DONE ? NORMCLOCK_DONE
                                                                    : job->faults.status;
}

static normclock_status feed(normclock *job, nc_bytes bytes, bool is_last) {
    if (job->faults.status != NORMCLOCK_OK)
        return job->faults.status;
    if (job->phase == DONE && bytes.size == 0)
        return NORMCLOCK_DONE;
    const uint64_t start = normclock_position(job), stop = start + bytes.size;
    jmp_buf escape;
    job->faults.escape = &escape;
    if (setjmp(escape) == 0) {
        if (job->phase == DONE || stop > job->end ||
            (is_last && job->end != UINT64_MAX && stop != job->end))
            nc_fail(&job->faults, NORMCLOCK_MISUSE, "the input does not end where it ended before");
        if (is_last)
            job->end = stop;
        nc_chunk chunk = {bytes, start, stop == job->end};
        while (job->phase != DONE && read_chunk(job, &chunk))
            end_reading(job);
        if (job->readings.has_enough && *job->readings.has_enough)
            job->phase = DONE;
    }
    nc_input_settle(&job->stream.input);
    /* A second failure lands above as well, but has muted the output by then. */
    nc_output_flush(&job->output);
    nc_word_notices(&job->faults);
    job->faults.escape = NULL;
    if (job->faults.status != NORMCLOCK_OK)
        return job->faults.status;
    return job->phase == DONE                ? NORMCLOCK_DONE
           : normclock_position(job) == stop ? NORMCLOCK_OK
                                             : NORMCLOCK_SEEK;
}

normclock_status normclock_push(normclock *job, const void *data, size_t size) {
    return feed(job, size ? (nc_bytes){data, size} : NC_NO_BYTES, false);
}

normclock_status normclock_finish(normclock *job) {
    return feed(job, NC_NO_BYTES, true);
}

uint64_t normclock_position(const normclock *job) {
    return nc_stream_position(&job->stream);
}

uint64_t normclock_keep_from(const normclock *job) {
    bool will_read_again = job->phase == SURVEYING && !nc_input_is_kept(&job->stream.input);
    return will_read_again ? 0 : nc_stream_keep_from(&job->stream);
}

size_t normclock_push_size(const normclock *job) {
    const nc_input *input = &job->stream.input;
    bool decompresses =
        (input->kind == NC_INPUT_PACKED && !nc_unpacker_is_idle(&input->feeder.unpacker)) ||
        input->expander.has_met_any;
    return decompresses && job->options.helpers.threads > 0 ? NORMCLOCK_LARGEST_PUSH_SIZE
                                                            : CACHED_PUSH_SIZE;
}

bool normclock_is_waiting(const normclock *job, uint64_t *offset) {
    *offset = nc_reader_offset(&job->stream.reader);
    return nc_stream_is_waiting(&job->stream);
}

const normclock_notice *normclock_error(const normclock *job) {
    return job->faults.status == NORMCLOCK_OK ? NULL : &job->faults.error.notice;
}

const normclock_notice *normclock_notice_at(const normclock *job, size_t index) {
    return index < job->faults.seen ? &job->faults.causes[job->faults.order[index]].notice : NULL;
}

normclock_summary normclock_summarize(const normclock *job) {
    const nc_timeline *timeline = job->stage.timeline;
    if (!timeline)
        return (normclock_summary){0};
    normclock_summary summary = nc_timeline_summary(timeline);
    const nc_import *import = &job->stream.input.import;
    summary.bytes = import->is_on ? nc_imported_size(import) : job->stream.reader.offset;
    summary.pieces = job->output.pieces;
    return summary;
}
