/* What a cut needs to know of sys_write. */
#pragma once

#include "payloads/event.h"

/* On the origin of a write's own end: its exit or its line. Only counters use the bit otherwise. */
enum { NC_ENDS_WRITE = NC_IS_REAL };
