/* Plays a profile's happenings in order of time, and writes its packets. */
#pragma once

#include "formats/perf/profile.h"

typedef struct nc_perf_player nc_perf_player;

/* The profile must have its clock and its features by now. */
nc_perf_player *nc_perf_player_new(nc_profile *profile);

/* Writes until there are enough packets. False once it has come to the profile's horizon; only then
 * may more records be read. */
bool nc_play_profile(nc_perf_player *player);
