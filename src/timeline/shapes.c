#include "base/cpu.h"
#include "timeline/consumer.h"
#include "timeline/plain.h"

nc_shapes *nc_shapes_new(nc_arena *arena, const normclock_options *options, bool describes_events) {
    nc_shapes *shapes = NC_NEW(arena, nc_shapes);
    shapes->take_run = NC_FASTEST(options->portable, nc_take_run_portable, nc_take_run_avx2);
    shapes->reach = NC_RUN_LENGTH;
    shapes->describes_events = describes_events;
    shapes->only_filters = nc_only_filters(options);
    shapes->minds_phase = options->shift_ns || !shapes->only_filters;
    nc_init_store(shapes, arena);
    return shapes;
}

void nc_plain_to_entry(const nc_timeline *timeline, const nc_run *run, size_t index,
                       nc_entry *entry) {
    const nc_plain *plain = &run->packets[index];
    nc_field frame;
    nc_clear_entry(entry);
    entry->frame.bytes = (nc_bytes){plain->frame, plain->shape->size};
    entry->frame.offset = timeline->faults->offset;
    entry->frame.is_packet = true;
    entry->frame.is_lasting = false;
    if (nc_read_field(plain->frame, nc_end(entry->frame.bytes), &frame) == NC_WHOLE)
        nc_scan_packet(nc_contents(&frame), &entry->frame.packet);
    entry->sequence = plain->sequence;
    entry->machine = plain->shape->context.machine;
    entry->ordinal = run->first_ordinal + index;
    entry->has_state = timeline->sequences.at[plain->sequence].is_valid;
    entry->outcome = NC_PLACED;
    entry->has_stamp = true;
    entry->time = plain->time;
    entry->clock = plain->clock;
    entry->clock_id = nc_key_of_clock(&timeline->links.clocks, plain->clock).id;
}
