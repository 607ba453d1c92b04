#include "formats/perf/player.h"

#include "formats/perf/etm.h"
#include "formats/perf/samples.h"

typedef enum { BEGINNING, RESTING, PLAYING, FINISHING, PLAYING_ETM, AT_HORIZON, DONE } phase;

struct nc_perf_player {
    nc_profile *profile;
    phase phase;
    nc_sorter later; /* The happenings past the horizon. */
    nc_perf_tasks tasks;
    nc_stacks *stacks;
    nc_samples *samples;
};

nc_perf_player *nc_perf_player_new(nc_profile *profile) {
    nc_perf_player *player = NC_NEW(profile->arena, nc_perf_player);
    player->profile = player->tasks.profile = profile;
    player->tasks.spaces.arena = profile->arena;
    player->tasks.now = nc_span_is_empty(profile->times) ? 0 : profile->times.first;
    nc_sorter_init(&player->later, profile->arena, profile->importing->spill);
    player->stacks = nc_stacks_new(&player->tasks);
    player->samples = nc_samples_new(profile, player->stacks);
    return player;
}

/* A file with a build id is listed even if no sample falls in it, since ETM data may need it. */
static void play_mapping(nc_perf_player *player, const nc_happening *happening) {
    nc_profile *profile = player->profile;
    nc_mapping mapping = {.start = happening->words[NC_MAPPING_START_WORD],
                          .end = happening->words[NC_MAPPING_END_WORD],
                          .offset = happening->words[NC_MAPPING_OFFSET_WORD],
                          .is_jit = happening->words[NC_MAPPING_JIT_WORD],
                          .file = happening->detail};
    nc_mapped_file *file = &profile->files.all.at[mapping.file];
    if (!file->is_listed && nc_build_id_of(&profile->files, mapping.file).size > 0) {
        nc_intern_mapping(player->stacks, &profile->sequence, &mapping);
        file->is_listed = true;
    }
    nc_play_mapping(&player->tasks, happening, &mapping);
}

static void play(nc_perf_player *player, const nc_happening *happening) {
    nc_perf_tasks *tasks = &player->tasks;
    tasks->now = happening->time > 0 ? happening->time : tasks->now;
    switch (happening->kind) {
    case NC_SAMPLED: nc_put_sample(player->samples, happening); break;
    case NC_MAPPED: play_mapping(player, happening); break;
    case NC_RENAMED: nc_play_renaming(tasks, happening); break;
    case NC_FORKED: nc_play_fork(tasks, happening); break;
    case NC_EXITED: nc_play_exit(tasks, happening); break;
    case NC_SWITCHED: nc_play_switch(tasks, happening); break;
    default: nc_put_loss(player->samples, tasks->now, happening->cpu, happening->words[0]);
    }
}

static void finish(nc_perf_player *player) {
    nc_profile *profile = player->profile;
    if (profile->total_losses > profile->reported_losses) {
        const uint64_t unreported = profile->total_losses - profile->reported_losses;
        nc_note_many(profile, NORMCLOCK_LOST_RECORDS, unreported, "the recorder fell behind");
        nc_put_loss(player->samples, player->tasks.now, NC_NONE, unreported);
    }
    if (profile->files.binaries->find && !profile->files.has_build_ids)
        nc_note_many(profile, NORMCLOCK_NO_BUILD_IDS, profile->files.all.count,
                     "the recording has no build ids, as is usual in a pipe or with -z");
}

static void play_next(nc_perf_player *player) {
    nc_profile *profile = player->profile;
    const nc_happening *happening = nc_sorter_next(&profile->happenings);
    if (happening && happening->time <= profile->horizon) {
        play(player, happening);
    } else if (happening) {
        nc_sorter_put(&player->later, happening, happening->size, NC_NO_BYTES);
        profile->left_over++;
    } else {
        nc_sorter_clear(&profile->happenings);
        const nc_sorter emptied = profile->happenings;
        profile->happenings = player->later;
        player->later = emptied;
        player->phase = profile->horizon == NC_END_OF_TIME ? FINISHING : AT_HORIZON;
    }
}

/* Each step writes a few packets at most. */
static void step(nc_perf_player *player) {
    nc_profile *profile = player->profile;
    switch (player->phase) {
    case PLAYING: play_next(player); break;
    case BEGINNING:
        nc_begin_profile(profile);
        player->phase = RESTING;
        break;
    case RESTING:
        profile->importing->notes.offset = 0;
        profile->fresh = profile->left_over = 0;
        nc_sorter_rewind(&profile->happenings);
        player->phase = PLAYING;
        break;
    case FINISHING:
        finish(player);
        player->phase = profile->etm ? PLAYING_ETM : DONE;
        break;
    default: player->phase = nc_play_etm(profile) ? PLAYING_ETM : DONE;
    }
}

bool nc_play_profile(nc_perf_player *player) {
    nc_packets *packets = &player->profile->importing->packets;
    while (!nc_packets_are_enough(packets)) {
        if (nc_put_interned(packets))
            continue;
        if (player->phase >= AT_HORIZON) {
            player->phase = player->phase == DONE ? DONE : RESTING;
            return false;
        }
        if (nc_has_interned_enough(packets))
            nc_forget_interned(packets);
        step(player);
    }
    return true;
}
