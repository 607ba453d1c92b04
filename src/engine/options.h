/* The caller's options, which may have been compiled against an older or a newer header. */
#pragma once

#include "base/basics.h"
#include "normclock.h"

#define NC_LARGEST_PACKET_LIMIT (256 * NC_MIB)

/* With the defaults for any members that the caller's lack. Its `size` is ours, unless the caller
 * has set members that we lack. */
normclock_options nc_own_options(const normclock_options *given);

/* Why these own options are invalid, or NULL. */
const char *nc_fault_in(const normclock_options *options);
