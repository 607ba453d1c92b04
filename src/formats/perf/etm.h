/* Arm's ETM and ETE: sessions, and the chunks of trace in each. Instructions are not decoded.
 *
 * The hardware fills a buffer for each CPU. AUX records say when each range of it was filled, and
 * AUXTRACE records carry copies of it. Either may come first, and either may be missing. */
#pragma once

#include "formats/perf/profile.h"

/* The body of an AUXTRACE_INFO record, which says what kind of hardware it is. */
void nc_read_aux_info(nc_profile *profile, nc_cursor *body);

/* Any record of the kernel's; those that are not about ETM are ignored. */
void nc_read_etm_record(nc_profile *profile, nc_perf_record *record, nc_perf_stamp stamp);

/* The body of an AUXTRACE record, after its size. False if its bytes are not wanted. */
bool nc_begin_etm_bytes(nc_profile *profile, nc_cursor *body);
void nc_add_etm_bytes(nc_profile *profile, nc_bytes bytes);

/* Once all has been read: writes a few packets. False if there are no more. */
bool nc_play_etm(nc_profile *profile);
