/* The dates that producers write. */
#pragma once

#include "base/basics.h"

/* Reads "2023-06-04T05:13:20.473Z", or Java's "Tue Aug 16 13:12:51 CEST 2022", as Unix time. False
 * for anything else, and for a zone that is missing or could mean two. */
bool nc_read_date(nc_bytes text, int64_t *ns);
