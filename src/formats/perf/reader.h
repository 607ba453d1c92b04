/* Reads the recordings of Linux perf and of simpleperf: perf.data, as a file or as a pipe. */
#pragma once

#include "formats/importer.h"

extern const nc_foreign_format nc_perf_format;
