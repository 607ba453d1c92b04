/* Other machines, and what ties each one's clocks to the host's: its syncs, however late they come,
 * or failing those what the trace processor would guess. */
#include "timeline/timeline.h"

const nc_first_sync *nc_known_sync(const nc_timeline *timeline, uint32_t machine) {
    const nc_first_sync *sync = nc_first_sync_of(&timeline->links, machine);
    return sync || !timeline->future ? sync : nc_first_sync_of(timeline->future, machine);
}

bool nc_has_indirect_sync(const nc_timeline *timeline) {
    return timeline->links.has_indirect_sync ||
           (timeline->future && timeline->future->has_indirect_sync);
}

static void act_on(nc_timeline *timeline, uint32_t machine, nc_guess guess) {
    timeline->machines.at[machine].is_tied |= guess != NC_GUESS_NOTHING;
    nc_link_guessed(&timeline->links, machine, guess);
    if (timeline->future)
        nc_link_guessed(timeline->future, machine, guess);
}

void nc_note_first_conversion(nc_timeline *timeline, uint32_t machine) {
    nc_guess guess = nc_make_guess(&timeline->links, machine);
    if (machine == NC_HOST || nc_first_sync_of(&timeline->links, machine))
        act_on(timeline, machine, guess);
}

static bool will_have_path(nc_timeline *timeline, const nc_entry *entry, uint32_t id) {
    return nc_will_have_path(timeline, nc_clock_of_entry(entry, id));
}

void nc_tie_machine(nc_timeline *timeline, const nc_entry *entry) {
    nc_machine *machine = &timeline->machines.at[entry->machine];
    if (!machine->is_settled && !will_have_path(timeline, entry, NC_BOOTTIME) &&
        !will_have_path(timeline, entry, nc_output_clock(timeline))) {
        bool is_ahead = timeline->future && !nc_has_guess(&timeline->links, entry->machine);
        act_on(timeline, entry->machine,
               nc_make_guess(is_ahead ? timeline->future : &timeline->links, entry->machine));
    }
    machine->is_settled = true;
    machine->is_tied |= nc_known_sync(timeline, entry->machine) != NULL;
}

nc_output_sync nc_output_sync_in(nc_timeline *timeline, const nc_packet *packet) {
    nc_output_sync found = {0};
    nc_read_sync(&timeline->sync, timeline->faults, packet->part[NC_REMOTE_SYNC], NULL, 0, 0);
    const nc_synced_clock *clock = nc_sync_clock(&timeline->sync, nc_output_clock(timeline));
    if (clock) {
        found.has_offset = nc_sync_offset(clock, &found.offset);
        found.is_earliest = clock->anchor == NC_EARLIEST_READING;
    }
    return found;
}
