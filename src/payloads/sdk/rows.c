/* Records the commonest track events with no item: rows of one sequence's begins, ends and instants
 * on one track. They go straight onto its tape. */
#include "payloads/sdk/steps.h"

/* Larger iids take the slow way. */
enum { MOST_IIDS = 1 << 16, SPARE_IIDS = 256 };

/* Marks an entry of a scope's `packed_names` that is filled in. */
enum { IS_KNOWN = 1 };

/* A longer iid than three bytes comes out as too large. */
NC_INLINE uint64_t small_iid(const nc_slot *slot, const uint8_t *frame) {
    uint64_t word = nc_load64(frame + slot->at) & slot->bits;
    return (word & 0x7f) | (word >> 1 & 0x3f80) | word >> 16 << 14;
}

/* Begins and ends alternate at random, so what an event lacks is an index and not a branch. */
NC_INLINE uint64_t category_index(const nc_event_shape *shape, const uint8_t *frame) {
    return small_iid(&shape->category_iid, frame) + (shape->category_iid.bits & 1);
}

NC_INLINE uint32_t entry_of(nc_indexes table, uint64_t index) {
    return NC_LIKELY(index < table.count) ? table.at[index] : 0;
}

static bool is_near(const nc_indexes *table, uint64_t index) {
    return index < MOST_IIDS && index <= table->count + SPARE_IIDS;
}

/* The `what` of the event's record, or 0 if it needs an item after all. What is interned goes into
 * the scope's tables. */
static NC_NOINLINE uint32_t look_up_strings(nc_parser *parser, const nc_plain *plain) {
    const nc_event_shape *shape = &plain->shape->event;
    const uint8_t *frame = plain->frame;
    const uint64_t iid = nc_short_value(&shape->name_iid, frame),
                   index = category_index(shape, frame);
    parser->sequence = plain->sequence;
    uint32_t name = iid ? nc_interned_string(&parser->scopes, plain->sequence,
                                             InternedData_event_names_tag, iid)
                    : shape->name.at
                        ? nc_slice_name_of(parser->catalog, nc_region_of(shape->name, frame))
                        : NC_NO_STRING;
    uint32_t style = nc_style_number(
        parser->events, (nc_style){nc_category_in_shape(parser, shape, frame),
                                   parser->cached[TracePacket_track_event_tag].source, 0});
    if (!nc_is_packable(0, name, style))
        return 0;
    nc_scope *scope = &parser->scopes.all.at[plain->sequence];
    if (shape->is_all_interned && (name || !iid) && is_near(&scope->packed_names, iid))
        *NC_SLOT(parser->arena, scope->packed_names, (uint32_t)iid) = nc_what(name, 0) + IS_KNOWN;
    if (shape->is_all_interned && is_near(&scope->styles, index))
        *NC_SLOT(parser->arena, scope->styles, (uint32_t)index) = style;
    return nc_what(name, style);
}

static NC_NOINLINE void record_whole(nc_parser *parser, const nc_plain *plain, uint32_t address,
                                     uint32_t what, uint64_t serial) {
    const nc_event_shape *shape = &plain->shape->event;
    const nc_recorded named = {.what = what};
    const nc_style *style = nc_style_in(parser->events, &named);
    nc_record_in_style(parser->events,
                       &(nc_event){.time = plain->time,
                                   .track = address,
                                   .name = nc_name_in(&named),
                                   .category = style->category,
                                   .type = (uint16_t)nc_event_type_of(shape->type),
                                   .source = style->source,
                                   .serial = serial},
                       what % NC_MOST_STYLES);
    if (nc_role_of(shape) == NC_ITEM_IS_EVENT)
        parser->events_span.first = NC_MIN(parser->events_span.first, plain->time);
    parser->events_span.last = NC_MAX(parser->events_span.last, plain->time);
    parser->latest = NC_MAX(parser->latest, plain->time);
}

/* An event before the span so far is left to record_whole(), which extends it. */
NC_INLINE nc_tape_end open_tape(const nc_parser *parser, uint32_t address) {
    nc_tape_end end = nc_open_tape(parser->events, address);
    end.late_until = NC_MAX(end.late_until, parser->events_span.first - 1);
    return end;
}

NC_INLINE void close_tape(nc_parser *parser, uint32_t address, nc_tape_end end) {
    if (!nc_close_tape(parser->events, address, end))
        return;
    parser->events_span.last = NC_MAX(parser->events_span.last, end.time);
    parser->latest = NC_MAX(parser->latest, end.time);
}

NC_INLINE bool needs_no_item(const nc_event_shape *shape, unsigned wants) {
    return shape->is_simple && !(wants & NC_WANTS_ARGUMENTS && shape->has_annotations) &&
           !(wants & NC_WANTS_FLOWS && shape->has_flows);
}

/* Returns the first event that is not like `plain`, or that needs an item. */
NC_INLINE const nc_plain *record_row(nc_parser *parser, const nc_run *run, const nc_plain *plain,
                                     uint64_t uuid, uint32_t address, unsigned wants) {
    const nc_plain *const stop = run->packets + run->count;
    const uint32_t sequence = plain->sequence;
    const nc_scope *scope = &parser->scopes.all.at[sequence];
    uint64_t serial = (run->first_ordinal + (size_t)(plain - run->packets)) << NC_INDEX_BITS;
    nc_tape_end tape = open_tape(parser, address);
    for (; plain < stop && plain->sequence == sequence; plain++, serial += 1U << NC_INDEX_BITS) {
        const nc_event_shape *shape = &plain->shape->event;
        if (NC_UNLIKELY(!needs_no_item(shape, wants) ||
                        shape->counter_count > scope->silent_extra_count) ||
            (shape->track.bits ? !uuid || nc_slot_value(&shape->track, plain->frame) != uuid
                               : scope->default_uuid != uuid))
            break;
        uint32_t name = entry_of(scope->packed_names, small_iid(&shape->name_iid, plain->frame));
        uint32_t style = entry_of(scope->styles, category_index(shape, plain->frame));
        uint32_t what = name - IS_KNOWN + style;
        if (NC_UNLIKELY(!name || !style || !shape->is_all_interned) &&
            !(what = look_up_strings(parser, plain)))
            break;
        if (nc_write_brief(&tape, plain->time, nc_event_type_of(shape->type), what,
                           wants & NC_WANTS_SERIALS, serial))
            continue;
        close_tape(parser, address, tape);
        record_whole(parser, plain, address, what, serial);
        tape = open_tape(parser, address);
    }
    close_tape(parser, address, tape);
    return plain;
}

size_t nc_record_plain_events(nc_parser *parser, const nc_run *run, size_t at) {
    const nc_plain *const first = &run->packets[at], *plain = first;
    const unsigned extras = NC_WANTS_SERIALS | NC_WANTS_FLOWS | NC_WANTS_ARGUMENTS;
    const unsigned for_a_cut = NC_WANTS_SERIALS | NC_WANTS_FLOWS, wants = parser->wants & extras;
    while (plain < run->packets + run->count && plain->sequence < parser->scopes.all.count) {
        const nc_event_shape *shape = &plain->shape->event;
        nc_scope *scope = &parser->scopes.all.at[plain->sequence];
        if (!needs_no_item(shape, wants) || scope->version != parser->scopes.version)
            break;
        uint64_t uuid = nc_uuid_of(scope, shape, plain->frame);
        if (!nc_is_straightforward(scope, shape, uuid) ||
            shape->counter_count > scope->silent_extra_count)
            break;
        if (uuid)
            nc_find_track(parser, scope, uuid);
        uint32_t address = uuid ? scope->last_address : scope->thread_address;
        const nc_plain *next = wants == 0 ? record_row(parser, run, plain, uuid, address, 0)
                               : wants == for_a_cut
                                   ? record_row(parser, run, plain, uuid, address, for_a_cut)
                                   : record_row(parser, run, plain, uuid, address, wants);
        if (next == plain)
            break;
        plain = next;
    }
    if (parser->totals.at && plain > first) {
        parser->unclaimed = (size_t)(plain[-1].frame - first->frame) + plain[-1].shape->size;
        nc_count_items(parser, parser->cached[TracePacket_track_event_tag].source,
                       (size_t)(plain - first), parser->unclaimed);
    }
    return (size_t)(plain - run->packets);
}
