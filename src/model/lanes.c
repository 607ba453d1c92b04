/* The trace processor gives each id of a legacy async slice the first lane that it takes to be
 * free. It counts begins and ends without matching them, so a lane may pass to another id with
 * slices still open in it, and that is what ends those. */
#include "model/playing.h"

/* The trace processor remembers every id, but memory must not grow with events. */
enum { MOST_REMEMBERED_IDS = 200000 };

/* Those of one track whose ids began with one name. */
typedef struct {
    NC_ARRAY(uint64_t) ids;
    NC_ARRAY(uint32_t) depths;
    NC_ARRAY(uint8_t) is_free;
    uint32_t lowest_free; /* Or lower. */
} lane_set;

typedef struct {
    uint32_t track, lane;
} holding;

struct nc_lanes {
    NC_TABLE(lane_set) sets;  /* By the track that shows them. */
    NC_SET(holding) holdings; /* By id and track. */
    nc_map first_names;       /* By id and process. */
};

static uint32_t first_name_of(nc_model *model, uint32_t base, const nc_event *event) {
    nc_map *names = &model->lanes->first_names;
    uint32_t name = event->name == NC_NAME_IN_TAIL ? NC_NO_STRING : event->name;
    uint32_t process = model->tracks.at[base].process;
    if (names->count >= MOST_REMEMBERED_IDS)
        nc_map_clear(names);
    return nc_map_intern(model->arena, names, event->id, process, name);
}

static holding take_lane(nc_model *model, uint32_t base, const nc_event *event) {
    struct nc_lanes *lanes = model->lanes;
    uint32_t track = nc_renamed_track(model, base, first_name_of(model, base, event));
    lane_set *set = NC_ENTRY(model->arena, lanes->sets, track, 0);
    uint32_t count = set->ids.count;
    const uint8_t *found =
        count ? memchr(set->is_free.at + set->lowest_free, true, count - set->lowest_free) : NULL;
    uint32_t lane = set->lowest_free = found ? (uint32_t)(found - set->is_free.at) : count;
    if (found) {
        holding *old = NC_LOOK_UP(lanes->holdings, set->ids.at[lane], base);
        NC_REMOVE(model->arena, lanes->holdings, old, set->ids.at[lane], base);
    }
    *NC_SLOT(model->arena, set->ids, lane) = event->id;
    *NC_SLOT(model->arena, set->depths, lane) = 0;
    *NC_SLOT(model->arena, set->is_free, lane) = true;
    return *NC_MEMBER(model->arena, lanes->holdings, event->id, base) = (holding){track, lane};
}

/* Whichever id takes the lane next may end them, and their own then cannot. */
static void tangle_open_slices(nc_model *model, uint32_t track, uint32_t lane) {
    nc_stack *stack = nc_stack_of_cookie(model, track, lane);
    for (uint32_t at = 0; stack && at < stack->slices.count; at++)
        if (stack->slices.at[at].duration == NC_UNENDED)
            stack->slices.at[at].begin.flags |= NC_IS_TANGLED;
}

void nc_play_in_lane(nc_model *model, uint32_t base, const nc_event *event) {
    if (!model->lanes)
        model->lanes = NC_NEW(model->arena, struct nc_lanes);
    const holding *known = NC_LOOK_UP(model->lanes->holdings, event->id, base);
    holding held = known ? *known : take_lane(model, base, event);
    nc_event in_lane = *event;
    in_lane.id = held.lane;
    in_lane.other = 0;
    if (event->type == NC_COMPLETE && event->other == NC_LEAVES_LANE)
        model->now.flags |= NC_IS_TANGLED;
    if (event->type == NC_BEGIN)
        nc_begin_slice(model, held.track, &in_lane);
    else if (event->type == NC_END)
        nc_end_slice(model, held.track, &in_lane);
    else
        nc_complete_slice(model, held.track, &in_lane);

    lane_set *set = NC_LOOK_UP(model->lanes->sets, held.track, 0);
    uint32_t *depth = &set->depths.at[held.lane];
    *depth += event->type == NC_BEGIN;
    *depth -= event->other == NC_LEAVES_LANE && *depth > 0;
    /* Its count would keep such a lane for ever, but an empty one is as good as new. */
    const nc_stack *stack = nc_stack_of_cookie(model, held.track, held.lane);
    if (event->other == NC_KEEPS_LANE && !(stack && stack->slices.count > 0))
        *depth = 0;
    set->is_free.at[held.lane] = *depth == 0;
    if (*depth > 0)
        return;
    set->lowest_free = NC_MIN(set->lowest_free, held.lane);
    tangle_open_slices(model, held.track, held.lane);
}
