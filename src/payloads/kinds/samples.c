/* Samples of call stacks: perf's, Chrome's streamed ones, and those of any other profiler. */
#include "payloads/items.h"

/* A summary counts a sample for its process. */
static void sight_sampled(nc_parser *parser, nc_ids ids) {
    nc_sight_ids(parser, ids);
    if (nc_wants(parser, NC_WANTS_ONLY_OWNED))
        nc_add_event(parser, NC_TALLY, nc_thread_address(parser->catalog, parser->machine, ids));
}

static void read_perf_sample(nc_parser *parser, nc_bytes payload) {
    nc_message sample;
    nc_decode(&sample, payload);
    /* The sampler also reports lost records and its own troubles this way. */
    bool is_report = nc_number_of(&sample, PerfSample_kernel_records_lost_tag) > 0 ||
                     nc_has_bytes(&sample, PerfSample_producer_event_tag);
    nc_item *item = nc_open_packet_item(parser, is_report ? NC_ITEM_IS_ASIDE : NC_ITEM_IS_EVENT);
    if (item->row.kind != NC_NO_ROW && (!is_report || nc_has_number(&sample, PerfSample_tid_tag))) {
        item->row.kind = NC_ROW_SAMPLE;
        item->row.name = NC_NO_BYTES;
        item->row.cpu = nc_id_of(&sample, PerfSample_cpu_tag);
        item->row.ids =
            (nc_ids){nc_id_of(&sample, PerfSample_pid_tag), nc_id_of(&sample, PerfSample_tid_tag)};
    }
    if (!is_report) {
        sight_sampled(parser, (nc_ids){(uint32_t)nc_number_of(&sample, PerfSample_pid_tag),
                                       (uint32_t)nc_number_of(&sample, PerfSample_tid_tag)});
        if (nc_has_number(&sample, PerfSample_timebase_count_tag))
            nc_add_level(parser,
                         nc_key(parser->sequence, nc_number_of(&sample, PerfSample_cpu_tag)), 0);
    }
    nc_deliver(parser);
}

/* A part of a stack sample, which may be in it or interned. The iid's field follows the part's. */
static nc_bytes part_of(nc_parser *parser, const nc_message *sample, unsigned number,
                        uint32_t table) {
    if (nc_has_bytes(sample, number) || !nc_has_number(sample, number + 1))
        return nc_bytes_of(sample, number);
    nc_bytes part =
        nc_find_interned(&parser->scopes, parser->sequence, table, sample->value[number + 1]);
    return part.data ? part : NC_NO_BYTES;
}

static void read_stack_sample(nc_parser *parser, nc_bytes payload) {
    nc_items items = nc_items_of(parser);
    nc_message sample, task, execution;
    nc_decode(&sample, payload);
    nc_decode(&task, part_of(parser, &sample, StackSample_task_context_tag,
                             InternedData_stack_sample_task_contexts_tag));
    nc_decode(&execution, part_of(parser, &sample, StackSample_execution_context_tag,
                                  InternedData_stack_sample_execution_contexts_tag));
    nc_item *item = nc_next_item(&items, NULL, NC_ROW_SAMPLE);
    item->size = parser->size;
    item->row.name = NC_NO_BYTES;
    item->row.cpu = nc_id_of(&execution, ExecutionContext_cpu_tag);
    item->row.ids =
        (nc_ids){nc_id_of(&task, TaskContext_pid_tag), nc_id_of(&task, TaskContext_tid_tag)};
    if (item->row.ids.tid != NC_NO_ID)
        sight_sampled(parser, item->row.ids);

    /* Its weights are counters. Samples with the same descriptors on one CPU have the same ones. */
    if (nc_wants(parser, NC_WANTS_SERIALS)) {
        uint64_t key = nc_key(parser->sequence, (uint64_t)item->row.cpu);
        bool has_weight = false;
        NC_EACH_FIELD (field, payload) {
            if (field.number == StackSample_primary_weight_tag ||
                field.number == StackSample_follower_weights_tag) {
                has_weight = true;
                key = nc_key(key, field.number);
            } else if (field.number >= StackSample_primary_descriptor_tag) {
                key = nc_hash_bytes(key, nc_whole(&field));
            }
        }
        if (has_weight)
            nc_add_level(parser, key, 0);
    }
    nc_deliver(parser);
}

/* Each time is a delta from the one before, and the first from the sequence's running total. */
static void read_streamed_samples(nc_parser *parser, nc_bytes payload) {
    const nc_scope *scope = &parser->scopes.all.at[parser->sequence];
    nc_values stacks = nc_values_of(payload, StreamingProfile_callstack_iid_tag);
    nc_values deltas = nc_values_of(payload, StreamingProfile_timestamp_delta_us_tag);
    int64_t origin, us = 0, ns;
    if (!nc_samples_origin(parser->stage->timeline, parser->entry, &origin))
        return;
    uint64_t stack, delta;
    uint32_t index = 0;
    for (; nc_next_value(&stacks, &stack) && nc_next_value(&deltas, &delta); index++) {
        us = nc_add_saturating(us, (int64_t)delta);
        if (!nc_multiply(us, NC_MICROSECOND, &ns) || !nc_add(origin, ns, &ns) ||
            (ns = nc_shifted_time(parser, ns)) == NC_NO_TIME)
            continue;
        nc_item *item = nc_open_item(parser, index, ns, NC_ROW_SAMPLE);
        item->size = 2 + nc_varint_size(stack) + nc_varint_size(delta);
        if (scope->has_thread) {
            item->row.ids = scope->thread;
            sight_sampled(parser, scope->thread);
        }
        nc_deliver(parser);
    }
    if (index == 0)
        nc_deliver_as_packet(parser, NC_ITEM_IS_ASIDE);
}

static void write_streamed_samples(nc_portion *portion) {
    nc_write_other_fields(portion, StreamingProfile_callstack_iid_tag,
                          StreamingProfile_timestamp_delta_us_tag);
    nc_write_column(portion, StreamingProfile_callstack_iid_tag, NC_UNPACKED);
    nc_write_delta_column(portion, StreamingProfile_timestamp_delta_us_tag);
}

NC_KINDS(samples) = {
    {NC_PAYLOAD(perf_sample), .stands_alone = true, .read = read_perf_sample},
    {NC_PAYLOAD(stack_sample), .stands_alone = true, .read = read_stack_sample},
    {NC_PAYLOAD(streaming_profile_packet), .read = read_streamed_samples,
     .write = write_streamed_samples,
     .sites = NC_SITES({{54, 2}, NC_MONOTONIC, NC_US, NC_SITE_RUNNING_TOTAL})},
    NC_LAST_KIND,
};
