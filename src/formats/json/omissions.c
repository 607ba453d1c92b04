#include "formats/json/omissions.h"

#include <inttypes.h>
#include <stdio.h>

static const char *const descriptions[NC_OMISSIONS] = {
    [NC_SYSTEM_TRACE] = "in systemTraceEvents",
    [NC_POWER_TRACE] = "in powerTraceAsString",
    [NC_GLOBAL_SAMPLES] = "in samples",
    [NC_HUGE_MEMBER] = "top-level, past the size limit",
    [NC_NO_PHASE] = "with no ph",
    [NC_UNKNOWN_PHASE] = "with an unknown ph: ",
    [NC_BAD_TS] = "with no valid ts",
    [NC_BAD_DUR] = "with an invalid dur",
    [NC_MISSING_ID] = "async or flow, with no id",
    [NC_BAD_COUNTER] = "of a counter, with no number",
    [NC_LONE_END] = "E with no B",
};

void nc_omit(nc_json_omissions *omissions, nc_json_omission what, uint64_t count, uint64_t offset) {
    omissions->counts[what] += count;
    if (count > 0)
        omissions->first_offset = NC_MIN(omissions->first_offset, offset);
}

void nc_omit_phase(nc_json_omissions *omissions, uint8_t phase, uint64_t offset) {
    const char shown = (char)(phase > ' ' && phase <= '~' ? phase : '?');
    const size_t known = strlen(omissions->phases);
    if (!strchr(omissions->phases, shown) && known + 1 < sizeof omissions->phases)
        omissions->phases[known] = shown;
    nc_omit(omissions, NC_UNKNOWN_PHASE, 1, offset);
}

void nc_note_omissions(const nc_json_omissions *omissions, nc_faults *notes) {
    char list[NC_MESSAGE_SIZE] = "";
    uint64_t total = 0;
    for (size_t what = 0; what < NC_OMISSIONS; what++) {
        const size_t size = strlen(list);
        if (omissions->counts[what] > 0)
            (void)snprintf(list + size, sizeof list - size, "%s%" PRIu64 " %s%s", size ? ", " : "",
                           omissions->counts[what], descriptions[what],
                           what == NC_UNKNOWN_PHASE ? omissions->phases : "");
        total += omissions->counts[what];
    }
    if (total == 0)
        return;
    notes->offset = omissions->first_offset;
    nc_note(notes, NORMCLOCK_LEFT_OUT_OF_JSON, "%s", list);
    notes->causes[NORMCLOCK_LEFT_OUT_OF_JSON].notice.count = total;
}
