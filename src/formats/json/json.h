/* Chrome's JSON trace format. */
#pragma once

#include "formats/importer.h"

extern const nc_foreign_format nc_json_format;
