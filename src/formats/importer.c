#include "formats/importer.h"

#include "formats/json/json.h"
#include "formats/perf/reader.h"

const nc_foreign_format *nc_format_of(nc_bytes start) {
    static const nc_foreign_format *const formats[] = {&nc_json_format, &nc_perf_format, NULL};
    start.size = NC_MIN(start.size, NC_SNIFF_BYTES);
    for (const nc_foreign_format *const *format = formats; *format; format++)
        if ((*format)->recognises(start))
            return *format;
    return NULL;
}

bool nc_may_skip_damage(nc_importing *importing, const char *complaint) {
    if (importing->options->salvage)
        nc_note(&importing->notes, NORMCLOCK_SKIPPED_DAMAGE, "%s", complaint);
    else
        nc_set_damaged(&importing->notes, complaint);
    return importing->options->salvage;
}
