/* Judges whether a true packet begins at some byte, for salvage. */
#pragma once

#include "wire/read.h"

/* NC_PARTIAL if it takes more bytes to tell; never that when `is_all` says there are none. The
 * answer does not change with more bytes, and its cost is bounded whatever the packet's size. */
nc_parse nc_starts_true_packet(nc_bytes bytes, bool is_all, size_t packet_limit);

/* Whether these bytes would pass for a packet's fields. */
bool nc_looks_like_packet(nc_bytes body);
