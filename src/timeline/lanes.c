/* Works out, once for many plain packets, what the slow way would for each. */
#include "timeline/plain.h"

static uint32_t clock_for(nc_timeline *timeline, nc_sequence *sequence, uint32_t label) {
    if (!label)
        return sequence->unlabelled_clock == NC_DEFAULT_CLOCK
                   ? timeline->machines.at[sequence->machine].unlabelled_clock
                   : sequence->unlabelled_clock;
    if (label != sequence->last_label) {
        uint32_t clock = nc_clocks_find(&timeline->links.clocks,
                                        nc_clock_on(sequence->machine, sequence->id, label));
        if (clock == NC_NONE || !nc_has_converted(timeline, sequence->machine) ||
            (sequence->id == 0 && nc_is_sequence_clock(label)))
            return NC_NONE;
        sequence->last_label = label;
        sequence->labelled_clock = clock;
    }
    return sequence->labelled_clock;
}

/* The trace's first lost packet is left to the slow way, which words the notice. */
static bool may_keep_lost(const nc_shapes *shapes, const nc_timeline *timeline) {
    return shapes->only_filters && timeline->options->unplaced == NORMCLOCK_KEEP &&
           timeline->faults->causes[NC_LOST_PACKETS].notice.count > 0;
}

bool nc_open_lane(nc_shapes *shapes, nc_timeline *timeline, uint64_t key, const nc_plain *plain) {
    const nc_context context = plain->shape->context;
    const uint32_t id = (uint32_t)(key - plain->shape->lane_key);
    uint32_t index = nc_map_find(&timeline->sequences.keys, id, context.machine);
    if (index == NC_NONE)
        return false;
    nc_sequence *sequence = &timeline->sequences.at[index];
    nc_cached_path *path = NULL;
    uint32_t clock = NC_NONE;
    if (!(context.has & NC_HAS_TIMESTAMP)) {
        /* It stays as it is. */
    } else if (!sequence->is_valid && context.has & NC_NEEDS_STATE) {
        clock = context.label ? context.label : sequence->defaults_clock;
        if (!may_keep_lost(shapes, timeline) ||
            (context.has & NC_HAS_LABEL && clock != context.label))
            return false;
    } else {
        clock = clock_for(timeline, sequence, context.label);
        if (clock == NC_NONE)
            return false;
        path = nc_path_for(&timeline->links.clocks, clock,
                           (int64_t)nc_slot_value(&plain->shape->timestamp, plain->frame));
        if (!path)
            return false;
    }
    shapes->lanes[key % NC_LANES] = (nc_lane){key, shapes->generation, path, index, clock};
    return true;
}

void nc_prefetch_lanes(nc_timeline *timeline, nc_plain *first, const nc_plain *end) {
    const nc_map *keys = &timeline->sequences.keys;
    for (nc_plain *plain = first; plain < end; plain++) {
        plain->sequence = (uint32_t)nc_sequence_id_of(plain);
        uint32_t home = nc_map_home(keys, plain->sequence, plain->shape->context.machine);
        __builtin_prefetch(&keys->slots[home & keys->mask]);
    }
    for (nc_plain *plain = first; plain < end; plain++) {
        uint32_t index = nc_map_find(keys, plain->sequence, plain->shape->context.machine);
        plain->sequence = index == NC_NONE ? 0 : index;
        __builtin_prefetch(&timeline->sequences.at[plain->sequence]);
    }
    for (const nc_plain *plain = first; plain < end; plain++) {
        const nc_sequence *sequence = &timeline->sequences.at[plain->sequence];
        nc_prefetch_path(&timeline->links.clocks, plain->shape->label ? sequence->labelled_clock
                                                                      : sequence->unlabelled_clock);
    }
}
