/* The second half of the hot loop: gives plain packets what the slow way would. */
#pragma once

#include "timeline/plain.h"

NC_INLINE uint32_t sequence_id_of(const nc_plain *plain) {
    const nc_slot *slot = &plain->shape->sequence;
    return (uint32_t)nc_extract(nc_load64(plain->frame + slot->at), slot->bits);
}

NC_INLINE int64_t timestamp_of(const nc_plain *plain) {
    return (int64_t)nc_slot_value(&plain->shape->timestamp, plain->frame);
}

NC_INLINE bool is_alike(const nc_plain *plain, uint32_t id, const nc_context *context) {
    return memcmp(&plain->shape->context, context, sizeof *context) == 0 &&
           sequence_id_of(plain) == id;
}

NC_NOINLINE static bool find_labelled_clock(nc_timeline *timeline, nc_sequence *sequence,
                                            uint32_t label) {
    uint32_t clock = nc_clocks_find(&timeline->links.clocks,
                                    nc_clock_on(sequence->machine, sequence->id, label));
    if (clock == NC_NONE || !nc_has_converted(timeline, sequence->machine) ||
        (sequence->id == 0 && nc_is_sequence_clock(label)))
        return false;
    sequence->last_label = label;
    sequence->labelled_clock = clock;
    return true;
}

NC_INLINE uint32_t clock_for(nc_timeline *timeline, nc_sequence *sequence, uint32_t label) {
    if (!label)
        return sequence->unlabelled_clock == NC_DEFAULT_CLOCK
                   ? timeline->machines.at[sequence->machine].unlabelled_clock
                   : sequence->unlabelled_clock;
    return NC_LIKELY(label == sequence->last_label) ||
                   find_labelled_clock(timeline, sequence, label)
               ? sequence->labelled_clock
               : NC_NONE;
}

NC_INLINE bool gets_no_time(const nc_sequence *sequence, nc_context context) {
    return !(context.traits & NC_IS_TIMED) ||
           (!sequence->is_valid && context.traits & NC_IS_STATEFUL);
}

/* Takes packets that have no time, or are lost, for as long as they are alike. The trace's first
 * lost packet is left to the slow way, which words the notice. */
NC_NOINLINE static nc_plain *pass_alike(nc_timeline *timeline, const nc_sequence *sequence,
                                        nc_plain *plain, const nc_plain *end) {
    const nc_plain *const first = plain;
    const nc_context context = plain->shape->context;
    const uint32_t id = sequence->id, index = (uint32_t)(sequence - timeline->sequences.at);
    const uint32_t label = context.label ? context.label : sequence->defaults_clock;
    const bool is_lost = context.traits & NC_IS_TIMED, has_label = context.traits & NC_IS_LABELLED;
    normclock_notice *notice = &timeline->faults->causes[NORMCLOCK_LOST_PACKETS].notice;
    if (is_lost && (notice->count == 0 || timeline->options->unplaced != NORMCLOCK_KEEP ||
                    (has_label && label != context.label)))
        return plain;
    do {
        plain->time = is_lost && !has_label ? NC_GAINS_LABEL : NC_STAYS_AS_IT_IS;
        plain->sequence = index;
        plain->clock = label;
    } while (++plain < end && is_alike(plain, id, &context));
    const uint64_t count = (uint64_t)(plain - first), lost = is_lost ? count : 0;
    timeline->placed -= count; /* The whole run is about to be added. */
    timeline->lost += lost;
    notice->count += lost;
    return plain;
}

/* Places packets for as long as they share a sequence and a context, and so a clock. */
NC_INLINE nc_plain *place_alike(const nc_shapes *shapes, nc_timeline *timeline, nc_plain *plain,
                                const nc_plain *end, int64_t shift) {
    const nc_context context = plain->shape->context;
    const uint32_t id = sequence_id_of(plain);
    const uint32_t sequence = nc_find_sequence(timeline, id, context.machine);
    if (NC_UNLIKELY(sequence == NC_NONE))
        return plain;
    nc_sequence *state = &timeline->sequences.at[sequence];
    if (NC_UNLIKELY(gets_no_time(state, context)))
        return shapes->only_filters ? pass_alike(timeline, state, plain, end) : plain;
    const uint32_t clock = clock_for(timeline, state, context.label);
    int64_t ns;
    nc_cached_path *cached =
        clock == NC_NONE ? NULL
                         : nc_path_for(&timeline->links.clocks, clock, timestamp_of(plain), &ns);
    if (NC_UNLIKELY(!cached))
        return plain;
    nc_cached_path path = *cached;
    do {
        int64_t time = nc_path_time(&path, ns);
        if (shift && (time == 0 || (time = nc_add_wrapping(time, shift)) < 0))
            break;
        nc_path_advance(&path, ns);
        plain->time = time;
        plain->sequence = sequence;
        plain->clock = clock;
    } while (NC_LIKELY(++plain < end && is_alike(plain, id, &context) &&
                       nc_path_covers(&path, timestamp_of(plain), &ns)));
    nc_path_update(cached, &path);
    return plain;
}

/* For a run of lost packets alone. Outside the filter, no plain packet lacks a timestamp. */
NC_INLINE nc_plain *pass_lost(nc_timeline *timeline, nc_plain *plain, const nc_plain *end) {
    for (const nc_plain *before = NULL; plain < end && plain != before;) {
        const nc_context context = plain->shape->context;
        const uint32_t sequence =
            nc_find_sequence(timeline, sequence_id_of(plain), context.machine);
        before = plain;
        if (sequence != NC_NONE && gets_no_time(&timeline->sequences.at[sequence], context))
            plain = pass_alike(timeline, &timeline->sequences.at[sequence], plain, end);
    }
    return plain;
}

enum { CACHED_SEQUENCES = 4096 };

NC_INLINE void prefetch_key(const nc_map *map, const nc_plain *plain) {
    uint32_t home = nc_map_home(map, sequence_id_of(plain), plain->shape->context.machine);
    __builtin_prefetch(&map->slots[home & map->mask]);
}

/* Among many sequences, a change of sequence waits for memory. This overlaps those waits. */
NC_INLINE void prefetch_sequences(nc_timeline *timeline, nc_plain *first, const nc_plain *end) {
    if (timeline->other_sequences.count > CACHED_SEQUENCES)
        for (const nc_plain *plain = first; plain < end; plain++)
            prefetch_key(&timeline->other_sequences, plain);
    for (nc_plain *plain = first; plain < end; plain++) {
        uint32_t index =
            nc_find_sequence(timeline, sequence_id_of(plain), plain->shape->context.machine);
        plain->sequence = index == NC_NONE ? 0 : index;
        __builtin_prefetch(&timeline->sequences.at[plain->sequence]);
    }
    for (const nc_plain *plain = first; plain < end; plain++) {
        const nc_sequence *sequence = &timeline->sequences.at[plain->sequence];
        nc_prefetch_path(&timeline->links.clocks, plain->shape->context.label
                                                      ? sequence->labelled_clock
                                                      : sequence->unlabelled_clock);
    }
}

/* Returns the first packet that must take the slow way. */
NC_NOINLINE static nc_plain *place(const nc_shapes *shapes, nc_timeline *timeline, nc_plain *plain,
                                   const nc_plain *end) {
    const int64_t shift = timeline->options->shift_ns;
    if (NC_UNLIKELY(timeline->sequences.count > CACHED_SEQUENCES) && end - plain > 1 &&
        sequence_id_of(plain) != sequence_id_of(end - 1))
        prefetch_sequences(timeline, plain, end);
    for (const nc_plain *before = NULL; plain < end && plain != before;) {
        before = plain;
        plain = shift ? place_alike(shapes, timeline, plain, end, shift)
                      : place_alike(shapes, timeline, plain, end, 0);
    }
    return plain;
}
