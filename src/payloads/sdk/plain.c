/* Reads track events from their shapes, with no scan of their packets. */
#include "payloads/sdk/steps.h"

_Static_assert(NC_END - NC_BEGIN == NC_TYPE_END - NC_TYPE_BEGIN &&
                   NC_COMPLETE - NC_BEGIN == NC_TYPE_INSTANT - NC_TYPE_BEGIN,
               "the two kinds of type are in the same order");
_Static_assert(NC_ROW_SLICE_BEGIN == (int)NC_TYPE_BEGIN && NC_ROW_INSTANT == (int)NC_TYPE_INSTANT,
               "an event's type serves as its row's kind");

NC_INLINE void enter_plain(nc_parser *parser, const nc_plain *plain, uint64_t ordinal) {
    parser->entry = NULL;
    parser->ordinal = ordinal;
    parser->time = plain->time;
    parser->machine = plain->shape->context.machine;
    parser->kind = parser->cached[TracePacket_track_event_tag].kind;
    parser->source = parser->cached[TracePacket_track_event_tag].source;
    parser->unclaimed = parser->size = plain->shape->size;
    parser->delta_count = 0;
}

NC_INLINE bool begin_plain_event(nc_parser *parser, const nc_plain *plain, uint64_t ordinal) {
    const nc_event_shape *shape = &plain->shape->event;
    const uint8_t *frame = plain->frame;
    if (NC_UNLIKELY(!shape->is_simple || plain->sequence >= parser->scopes.all.count))
        return false;
    nc_scope *scope = &parser->scopes.all.at[plain->sequence];
    parser->sequence = plain->sequence;
    if (NC_UNLIKELY(scope->version != parser->scopes.version))
        nc_refresh_scope(parser, scope);
    uint64_t uuid = nc_uuid_of(scope, shape, frame);
    if (NC_UNLIKELY(!nc_is_straightforward(scope, shape, uuid)))
        return false;

    enter_plain(parser, plain, ordinal);
    const bool needs_totals = nc_wants(parser, NC_WANTS_TO_WRITE | NC_WANTS_ROWS) ||
                              shape->counter_count > scope->silent_extra_count;
    for (size_t i = 0; i < shape->counter_count && needs_totals; i++)
        if (scope->default_totals[i] != NC_NONE)
            nc_add_delta(parser, scope->default_totals[i], frame + shape->counters[i].at,
                         nc_slot_value(&shape->counters[i], frame), false);
    return true;
}

static NC_NOINLINE void deliver_extras(nc_parser *parser, const nc_plain *plain) {
    const nc_event_shape *shape = &plain->shape->event;
    const nc_scope *scope = &parser->scopes.all.at[plain->sequence];
    const nc_delta *delta = parser->deltas;
    for (uint32_t i = 0; i < shape->counter_count; i++) {
        nc_sum sum = scope->default_totals[i] != NC_NONE
                         ? delta++->after
                         : (nc_sum){(int64_t)nc_slot_value(&shape->counters[i], plain->frame), 0};
        nc_deliver_extra(
            parser, i,
            &(nc_reading_of_counter){.descriptor = scope->default_extras[i], .sum = sum});
    }
}

NC_INLINE void finish_plain_event(nc_parser *parser, const nc_plain *plain) {
    const nc_event_shape *shape = &plain->shape->event;
    const uint8_t *frame = plain->frame;
    nc_scope *scope = &parser->scopes.all.at[plain->sequence];
    uint64_t uuid = nc_uuid_of(scope, shape, frame);
    nc_item *item = nc_open_item(parser, NC_THE_EVENT, plain->time, (nc_row_kind)shape->type);
    item->size = parser->size;
    item->role = (uint8_t)nc_role_of(shape);
    uint64_t name_iid = nc_short_value(&shape->name_iid, frame);
    nc_bytes name = shape->name.at ? nc_region_of(shape->name, frame) : NC_ABSENT;
    if (uuid && nc_wants(parser, NC_WANTS_ROWS | NC_WANTS_SLICES))
        nc_find_track(parser, scope, uuid);
    if (nc_wants(parser, NC_WANTS_ROWS)) {
        item->row.ids = uuid ? scope->last_ids : scope->thread;
        item->row.name = nc_name_for_row(parser, name_iid, name);
    }
    if (nc_wants(parser, NC_WANTS_SLICES)) {
        nc_event *added =
            nc_add_named_event(parser, nc_event_type_of(shape->type),
                               uuid ? scope->last_address : scope->thread_address, name_iid, name);
        added->category = nc_category_in_shape(parser, shape, frame);
        nc_add_tail(parser, nc_region_of(plain->shape->payload, frame), shape->has_annotations,
                    shape->has_flows);
    }
    nc_deliver(parser);
    if (NC_UNLIKELY(shape->counter_count > scope->silent_extra_count))
        deliver_extras(parser, plain);
}

bool nc_parse_plain_event(nc_parser *parser, const nc_plain *plain, uint64_t ordinal) {
    if (!begin_plain_event(parser, plain, ordinal))
        return false;
    finish_plain_event(parser, plain);
    return true;
}

bool nc_begin_plain_event(nc_parser *parser, const nc_plain *plain, uint64_t ordinal) {
    return begin_plain_event(parser, plain, ordinal);
}

void nc_finish_plain_event(nc_parser *parser, const nc_plain *plain) {
    finish_plain_event(parser, plain);
}

size_t nc_begin_row(nc_parser *parser, const nc_run *run, size_t at, size_t end, nc_span times) {
    const uint32_t sequence = run->packets[at].sequence;
    const nc_scope *scope = &parser->scopes.all.at[sequence];
    uint64_t sums[NC_SHAPE_COUNTERS] = {0};
    unsigned most_counters = 0;
    int64_t latest = parser->latest;
    while (++at < end) {
        const nc_plain *plain = &run->packets[at];
        const nc_event_shape *shape = &plain->shape->event;
        if (plain->sequence != sequence || !shape->is_simple || plain->time < times.first ||
            plain->time > times.last ||
            !nc_is_straightforward(scope, shape, nc_uuid_of(scope, shape, plain->frame)))
            break;
        latest = NC_MAX(latest, plain->time);
        most_counters = NC_MAX(most_counters, shape->counter_count);
#pragma GCC unroll NC_SHAPE_COUNTERS
        for (unsigned i = 0; i < NC_SHAPE_COUNTERS; i++)
            if (i < shape->counter_count)
                sums[i] += nc_slot_value(&shape->counters[i], plain->frame);
    }
    parser->latest = latest;
    parser->delta_count = 0;
    for (unsigned i = 0; i < most_counters; i++)
        if (scope->default_totals[i] != NC_NONE)
            nc_add_delta(parser, scope->default_totals[i], NULL, sums[i], false);
    return at;
}

void nc_take_back_row(nc_parser *parser) {
    while (parser->delta_count > 0) {
        const nc_delta *delta = &parser->deltas[--parser->delta_count];
        parser->scopes.totals.at[delta->total].sum = delta->before;
    }
}

const nc_descriptor *nc_absolute_counter_of(const nc_parser *parser, const nc_plain *plain) {
    const nc_shape *shape = plain->shape;
    const nc_descriptor *descriptor =
        NC_LOOK_UP(parser->catalog->descriptors, nc_slot_value(&shape->event.track, plain->frame),
                   shape->context.machine);
    return descriptor && descriptor->uuid && nc_is_counter(parser->catalog, descriptor) &&
                   !descriptor->is_incremental
               ? descriptor
               : NULL;
}

/* A counter with nothing but its track and its value, as its shape proves. */
static bool parse_simple_counter(nc_parser *parser, const nc_plain *plain) {
    const nc_event_shape *shape = &plain->shape->event;
    const nc_descriptor *descriptor = nc_absolute_counter_of(parser, plain);
    if (!descriptor)
        return false;
    nc_open_item(parser, NC_THE_EVENT, plain->time, NC_ROW_COUNTER)->size = parser->size;
    if (nc_wants(parser, NC_WANTS_ROWS | NC_WANTS_COUNTERS)) {
        uint64_t bits = shape->has_real_value ? nc_load64(plain->frame + shape->value.at)
                                              : nc_slot_value(&shape->value, plain->frame);
        nc_describe_counter(
            parser, &(nc_reading_of_counter){
                        .descriptor = (uint32_t)(descriptor - parser->catalog->descriptors.at),
                        .sum = {shape->has_real_value ? 0 : (int64_t)bits,
                                shape->has_real_value ? nc_as_double(bits) : 0}});
    }
    nc_deliver(parser);
    return true;
}

bool nc_parse_bare_event(nc_parser *parser, const nc_plain *plain, uint64_t ordinal) {
    const nc_shape *shape = plain->shape;
    if (!shape->is_bare_event || plain->sequence >= parser->scopes.all.count)
        return false;
    parser->sequence = plain->sequence;
    enter_plain(parser, plain, ordinal);
    if (!shape->event.is_simple_counter || !parse_simple_counter(parser, plain))
        nc_read_track_event(parser, nc_region_of(shape->payload, plain->frame));
    return true;
}
