/* The public calls of a merge: its workspace, and its series of jobs. */
#include "engine/digest.h"
#include "engine/job.h"
#include "engine/options.h"
#include "merge/links.h"
#include "merge/writer.h"
#include "query/query.h"

/* Every input goes through one of these before any goes through the next. */
typedef enum { READING_HEADS, FINDING_FACTS, FINDING_ANCHORS, WRITING, DONE } phase;

enum { MOST_TRACES = 4096 }; /* As many as there can be machines. */
enum { BYTES_PER_SEQUENCE = 256, TEXT_BYTES = NC_MESSAGE_SIZE + 64, ALIGNMENT = 64 };

struct normclock_merge {
    normclock_options options;
    normclock_merging merging;
    nc_faults faults;
    nc_arena arena;
    nc_merge_plan plan;
    nc_merge_writer writer;
    normclock_summary summary;

    bool is_by_clocks_alone; /* No input is shifted. */
    size_t traces;
    uint32_t kept_blocks; /* So much of the scratch space holds imported inputs' packets. */

    phase phase;
    size_t turn;       /* In this phase. */
    nc_member *member; /* That the job reads. */
    normclock *job;
    void *job_workspace;
    size_t job_size;
    const nc_query *query; /* Of a job that finds a start. */
    normclock_rule rule;   /* Of one that finds a slice, */
    int64_t slice_start;   /* and where the first so far begins. */
};

static size_t aligned(size_t size) {
    return (size + ALIGNMENT - 1) / ALIGNMENT * ALIGNMENT;
}

static normclock_options reading_options(const normclock_options *options) {
    normclock_options own = normclock_defaults();
    own.size = options->size;
    own.write = options->write;
    own.context = options->context;
    own.salvage = options->salvage;
    own.lookahead = options->lookahead;
    own.assumptions = options->assumptions;
    own.assumption_count = options->assumption_count;
    own.limits = options->limits;
    own.hash_seed = options->hash_seed;
    own.portable = options->portable;
    own.scratch = options->scratch;
    own.helpers = options->helpers;
    own.binaries = options->binaries;
    return own;
}

/* The job that finds a slice is the largest. */
static size_t job_size(const normclock_options *options) {
    normclock_options largest = reading_options(options);
    largest.format = NORMCLOCK_EVENTS;
    return normclock_workspace_size(&largest);
}

static uint64_t arena_size(const normclock_options *options) {
    return (uint64_t)NORMCLOCK_MAX_INPUTS * (sizeof(nc_member) + TEXT_BYTES) / 2 +
           (uint64_t)options->limits.sequences * BYTES_PER_SEQUENCE + nc_packet_room(options);
}

size_t normclock_merge_workspace_size(const normclock_options *options) {
    const normclock_options own = nc_own_options(options);
    uint64_t total = aligned(sizeof(normclock_merge)) + arena_size(&own) + ALIGNMENT;
    size_t job = job_size(&own);
    return job > 0 && total + job < SIZE_MAX / 2 ? (size_t)total + job : 0;
}

static const char *fault_in(const normclock_merging *merging) {
    if (merging->input_count == 0 || merging->input_count > NORMCLOCK_MAX_INPUTS ||
        !merging->inputs)
        return "a merge needs from 1 to NORMCLOCK_MAX_INPUTS inputs";
    if ((unsigned)merging->alignment > NORMCLOCK_BY_SLICE ||
        (merging->alignment == NORMCLOCK_BY_SLICE && !merging->slice))
        return "an alignment must be one of its enum's values, and one by slice needs a pattern";
    for (const normclock_input *input = merging->inputs;
         input < merging->inputs + merging->input_count; input++)
        if (!input->name || (input->tie.is_set && input->tie.other >= merging->input_count))
            return "an input needs a name, and can only be tied to another input";
    return NULL;
}

static void set_up(normclock_merge *merge) {
    const char *complaint = fault_in(&merge->merging);
    if (complaint)
        nc_fail_without_offset(&merge->faults, NORMCLOCK_MISUSE, "%s", complaint);
    nc_merge_plan *plan = &merge->plan;
    plan->members = nc_zeroed(&merge->arena, merge->merging.input_count * sizeof *plan->members);
    merge->is_by_clocks_alone =
        merge->merging.alignment == NORMCLOCK_BY_CLOCK && merge->merging.offset_count == 0;
    for (size_t i = 0; i < merge->merging.input_count; i++) {
        plan->members[i].input = &merge->merging.inputs[i];
        merge->is_by_clocks_alone &= !merge->merging.inputs[i].tie.is_set;
    }
    nc_merge_writer_init(&merge->writer, plan, &merge->arena, &merge->options);
}

/* An error in the step ends the merge. */
static NC_NOINLINE void attempt(normclock_merge *merge, void (*step)(normclock_merge *merge)) {
    jmp_buf escape;
    merge->faults.escape = &escape;
    merge->arena.faults = &merge->faults;
    if (setjmp(escape) == 0)
        step(merge);
    else
        normclock_merge_close(merge);
    merge->faults.escape = NULL;
}

normclock_merge *normclock_merge_open(const normclock_options *options,
                                      const normclock_merging *merging, void *workspace,
                                      size_t size) {
    size_t needed = normclock_merge_workspace_size(options);
    if (!workspace || (uintptr_t)workspace % _Alignof(max_align_t) != 0 || needed == 0 ||
        size < needed)
        return NULL;
    normclock_merge *merge = memset(workspace, 0, sizeof *merge);
    uint8_t *tables = (uint8_t *)workspace + aligned(sizeof *merge);
    merge->options = nc_own_options(options);
    options = &merge->options;
    merge->merging = *merging;
    merge->plan = (nc_merge_plan){.merging = &merge->merging,
                                  .wanted_clock = options->clock,
                                  .arena = &merge->arena,
                                  .at_fault = SIZE_MAX};
    merge->job_workspace = tables + aligned((size_t)arena_size(options));
    merge->job_size = job_size(options);
    nc_arena_init(&merge->arena, tables, (size_t)arena_size(options), &merge->faults,
                  nc_mix(options->hash_seed, (uintptr_t)workspace), "bytes for a merge's tables");
    attempt(merge, set_up);
    return merge;
}

static nc_readings readings_of_phase(normclock_merge *merge, nc_stage *stage) {
    nc_member *member = merge->member;
    if (merge->phase == READING_HEADS)
        return (nc_readings){.mode = nc_fact_finder_new(stage, &merge->arena,
                                                        merge->is_by_clocks_alone, &member->facts),
                             .has_enough = &member->facts.are_of_head};
    if (merge->phase == FINDING_FACTS)
        return (nc_readings){.mode = nc_fact_skimmer_new(stage, &merge->arena, &member->facts)};
    if (merge->phase == WRITING)
        return (nc_readings){.mode = nc_write_member(&merge->writer, member, stage)};
    if (merge->merging.alignment == NORMCLOCK_BY_SLICE)
        return nc_plan_readings(stage);
    nc_query *query = nc_query_new(stage);
    merge->query = query;
    return (nc_readings){.mode = nc_survey_new(query)};
}

/* While a job runs, a limit that the merge meets is the job's error. */
static nc_readings plan_job(nc_stage *stage, void *context) {
    normclock_merge *merge = context;
    merge->arena.faults = stage->faults;
    stage->spill->blocks = merge->kept_blocks;
    nc_readings readings = readings_of_phase(merge, stage);
    readings.converted = merge->options.scratch.write ? &merge->member->converted : NULL;
    readings.lasting = &merge->arena;
    return readings;
}

static bool see_slice(void *context, const normclock_event *event) {
    normclock_merge *merge = context;
    if (event->kind == NORMCLOCK_SLICE && event->duration_ns >= 0 &&
        event->ts < merge->slice_start) {
        merge->slice_start = event->ts;
        merge->member->anchor = event->ts + event->duration_ns;
    }
    return true;
}

static void open_job(normclock_merge *merge) {
    const nc_member *member = merge->member;
    normclock_options options = reading_options(&merge->options);
    if (merge->phase <= FINDING_FACTS) {
        options.format = NORMCLOCK_CHECK_JSON;
        options.lookahead = merge->phase == FINDING_FACTS ? 0 : options.lookahead;
    } else if (merge->phase == WRITING) {
        options.unplaced = merge->options.unplaced;
        options.clock =
            member->facts.has_times && member->clock != member->facts.clock ? member->clock : 0;
        options.shift_ns = member->shift;
    } else if (merge->merging.alignment == NORMCLOCK_BY_START) {
        options.start.origin = NORMCLOCK_FIRST_EVENT;
    } else {
        merge->rule = (normclock_rule){.property = NORMCLOCK_NAME, .pattern = merge->merging.slice};
        merge->slice_start = INT64_MAX;
        options.format = NORMCLOCK_EVENTS;
        options.on_event = see_slice;
        options.context = merge;
        options.rules = &merge->rule;
        options.rule_count = 1;
    }
    merge->job = nc_open_planned(&options, merge->job_workspace, merge->job_size, plan_job, merge);
    merge->arena.faults = merge->job ? merge->arena.faults : &merge->faults;
    if (!merge->job)
        nc_fail_without_offset(&merge->faults, NORMCLOCK_LIMIT, "not enough memory");
}

static bool is_skipped(normclock_merge *merge, normclock_status status) {
    nc_member *member = merge->member;
    if (merge->phase != READING_HEADS || !member->input->is_optional || member->facts.is_trace ||
        status > NORMCLOCK_LIMIT)
        return false;
    const char *why = status == NORMCLOCK_NOT_A_TRACE ? normclock_error(merge->job)->text
                                                      : "not a Perfetto trace";
    member->skipped =
        (const char *)nc_copy(&merge->arena, (nc_bytes){(const uint8_t *)why, strlen(why) + 1})
            .data;
    return true;
}

static void add_to_summary(normclock_merge *merge, normclock_summary part) {
    normclock_summary *sum = &merge->summary;
    const nc_facts *facts = &merge->member->facts;
    if (facts->are_of_head ? part.packets < facts->packets : part.packets != facts->packets)
        nc_fail_changed(&merge->faults);
    sum->bytes += part.bytes;
    sum->packets += part.packets;
    sum->lost += part.lost;
    sum->unplaced += part.unplaced;
    sum->snapshots += part.snapshots;
    sum->sequences += part.sequences;
}

static void take_results(normclock_merge *merge) {
    nc_member *member = merge->member;
    normclock_status status = nc_status_of(merge->job);
    bool finds_start =
        merge->phase == FINDING_ANCHORS && merge->merging.alignment == NORMCLOCK_BY_START;
    if (status < NORMCLOCK_DONE)
        nc_fail_without_offset(&merge->faults, NORMCLOCK_MISUSE, "its job was not finished");
    NC_EACH (block, member->converted.blocks)
        merge->kept_blocks = NC_MAX(merge->kept_blocks, block->number + 1);
    if (is_skipped(merge, status))
        return;
    if (merge->phase == READING_HEADS && ++merge->traces > MOST_TRACES)
        nc_fail_without_offset(
            &merge->faults, NORMCLOCK_LIMIT,
            "past the limit of %d traces in a merge; merge them in parts, and then the parts",
            MOST_TRACES);
    /* An error past the head comes again when the input is written. */
    if (merge->phase == READING_HEADS && member->facts.are_of_head)
        return;
    if (finds_start && nc_span_is_empty(merge->query->surveyed_span) &&
        status == NORMCLOCK_IMPOSSIBLE) {
        member->anchor = member->facts.earliest;
    } else if (status != NORMCLOCK_DONE) {
        const normclock_notice *error = normclock_error(merge->job);
        merge->faults.offset = error->offset;
        (error->has_offset ? nc_fail : nc_fail_without_offset)(&merge->faults, status, "%s",
                                                               error->text);
    } else if (finds_start) {
        member->anchor = merge->query->surveyed_span.first;
    } else if (merge->phase == WRITING) {
        add_to_summary(merge, normclock_summarize(merge->job));
    } else if (merge->phase == FINDING_ANCHORS && merge->slice_start == INT64_MAX) {
        nc_fail_without_offset(&merge->faults, NORMCLOCK_IMPOSSIBLE,
                               "no slice of that name ends; choose another for --align");
    }
}

static bool needs_reading(const normclock_merge *merge, const nc_member *member) {
    if (merge->phase == FINDING_ANCHORS)
        return member->facts.has_times && merge->merging.alignment >= NORMCLOCK_BY_START;
    NC_EACH_TRACE (other, &merge->plan) {
        if (merge->phase != FINDING_FACTS || !member->facts.are_of_head)
            break;
        if (other != member && (!other->facts.has_times || nc_are_of_one_boot(member, other)))
            return true;
    }
    return merge->phase == READING_HEADS;
}

/* NULL if the phase has no more. */
static nc_member *next_member(normclock_merge *merge) {
    const nc_merge_plan *plan = &merge->plan;
    if (merge->phase == WRITING)
        return merge->turn < plan->order.count ? &plan->members[plan->order.at[merge->turn++]]
                                               : NULL;
    while (merge->turn < merge->merging.input_count) {
        nc_member *member = &plan->members[merge->turn++];
        if (!member->skipped && needs_reading(merge, member))
            return member;
    }
    return NULL;
}

static void advance(normclock_merge *merge) {
    if (merge->job) {
        merge->plan.at_fault = (size_t)(merge->member - merge->plan.members);
        take_results(merge);
        merge->plan.at_fault = SIZE_MAX;
        normclock_close(merge->job);
        merge->job = NULL;
    }
    while (!(merge->member = next_member(merge))) {
        if (merge->phase == WRITING) {
            normclock_merge_close(merge);
            return;
        }
        if (merge->phase == FINDING_ANCHORS) {
            nc_place_members(&merge->plan);
            nc_group_members(&merge->plan);
            merge->summary = (normclock_summary){
                .trace_clock = merge->plan.clock, .output_clock = merge->plan.clock, .pieces = 1};
        }
        merge->phase++;
        merge->turn = 0;
    }
    open_job(merge);
}

normclock *normclock_merge_next(normclock_merge *merge, size_t *input) {
    if (merge->phase != DONE)
        attempt(merge, advance);
    if (merge->job)
        *input = (size_t)(merge->member - merge->plan.members);
    return merge->job;
}

void normclock_merge_close(normclock_merge *merge) {
    normclock_close(merge->job);
    merge->job = NULL;
    merge->phase = DONE;
    nc_arena_release(&merge->arena);
}

const normclock_notice *normclock_merge_error(const normclock_merge *merge, size_t *input) {
    *input = merge->plan.at_fault;
    return merge->faults.status == NORMCLOCK_OK ? NULL : &merge->faults.error.notice;
}

bool normclock_merge_is_writing(const normclock_merge *merge) {
    return merge->phase == WRITING;
}

bool normclock_merge_is_normal(const normclock_merge *merge) {
    NC_EACH_TRACE (member, &merge->plan) {
        if (nc_keeps_own_clock(&merge->plan, member))
            return false;
    }
    return true;
}

normclock_placement normclock_merge_placement(const normclock_merge *merge, size_t input) {
    const nc_member *member = &merge->plan.members[input];
    return (normclock_placement){member->input->name, member->skipped, member->how, member->group,
                                 member->facts.has_times ? nc_distance_moved(member) : 0};
}

normclock_summary normclock_merge_summarize(const normclock_merge *merge) {
    return merge->summary;
}
