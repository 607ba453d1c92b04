/* Tells other formats from a Perfetto trace by their first bytes. */
#pragma once

#include "formats/importer.h"

/* True once no further bytes could make this another format, so a live pipe need not wait. */
bool nc_is_surely_protobuf(nc_bytes start);

/* What the input is and what to do about it, or NULL if it may be a trace. */
const char *nc_other_format(nc_bytes start);
