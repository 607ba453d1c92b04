/* Gives the ids of machines their indexes. */
#include "timeline/timeline.h"

enum { MAX_MACHINES = 4096 };

uint32_t nc_machine_index(nc_timeline *timeline, uint32_t id) {
    if (id == 0 || id == timeline->host_id)
        return NC_HOST;
    nc_machine *machine = NC_ENTRY(timeline->arena, timeline->machines, id, 0);
    if (timeline->machines.count > MAX_MACHINES)
        nc_fail_limit(timeline->faults, MAX_MACHINES, "machines");
    if (machine->id == 0)
        *machine = (nc_machine){.id = id, .default_clock = NC_NONE, .unlabelled_clock = NC_NONE};
    return timeline->machines.latest;
}
