/* Plays a profile's happenings in order of time, and writes its packets. */
#pragma once

#include "formats/perf/profile.h"

typedef struct nc_perf_player nc_perf_player;

/* The whole recording must have been read. */
nc_perf_player *nc_perf_player_new(nc_profile *profile);

/* Writes until there are enough packets. False once all have been written. */
bool nc_play_profile(nc_perf_player *player);
