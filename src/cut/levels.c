#include "cut/levels.h"

uint32_t nc_level_index(nc_levels *levels, uint64_t id, uint32_t scope, bool is_ftrace) {
    NC_ENTRY(levels->arena, levels->all, id, scope)->is_ftrace = is_ftrace;
    return levels->all.latest;
}

void nc_add_value(nc_levels *levels, uint32_t index, nc_value value) {
    uint32_t piece = (uint32_t)(nc_piece_at(&levels->plan->window, value.time - 1) + 1);
    nc_value *latest = NC_SLOT(levels->arena, levels->all.at[index].latest, piece);
    bool follows_another = latest->serial != 0;
    if (!latest->serial || value.time >= latest->time)
        *latest = value;
    latest->follows_another = follows_another;
}

static void carry(nc_cut_plan *plan, const nc_value *value, unsigned piece, unsigned role) {
    nc_begin_carry_group(plan);
    nc_add_carry(plan, value->serial, piece, role);
    if (value->generation == NC_NONE)
        return;
    nc_generation *generation = &plan->generations.at[value->generation];
    generation->pieces = nc_pieces_with(generation->pieces, (int)piece, (int)piece);
    generation->last_serial = NC_MAX(generation->last_serial, value->serial);
}

void nc_levels_finish(nc_levels *levels, int64_t ftrace_floor) {
    nc_cut_plan *plan = levels->plan;
    NC_EACH (level, levels->all) {
        nc_value value = {0};
        for (unsigned piece = 0; piece < plan->window.pieces; piece++) {
            bool follows_another = value.serial != 0;
            if (piece < level->latest.count && level->latest.at[piece].serial)
                value = level->latest.at[piece];
            if (!value.serial || (level->is_ftrace && value.time < ftrace_floor))
                continue;
            if (value.time < plan->window.bounds[piece])
                carry(plan, &value, piece, NC_CARRY_OPENS);
            else if (value.is_compact && (follows_another || value.follows_another))
                carry(plan, &value, piece, NC_CARRY_MOVED);
        }
    }
}
