/* Finds slices that lack their ends. Any recording stops in the middle of a few, so only a pile of
 * them shows that ends are missing. */
#include <inttypes.h>
#include <stdio.h>

#include "check/diagnosis.h"

/* Messages are plain ASCII. */
static void note_slice(nc_unended *unended, const nc_model *model, const nc_slice *slice) {
    if (unended->count++ > 0 && slice->begin.time >= unended->time)
        return;
    nc_bytes name = nc_name_of_slice(model, slice);
    size_t size = NC_MIN(name.size, sizeof unended->name - 1);
    for (size_t i = 0; i < size; i++)
        unended->name[i] = (char)(name.data[i] >= ' ' && name.data[i] <= '~' ? name.data[i] : '?');
    unended->name[size] = '\0';
    unended->time = slice->begin.time;
}

static bool repeats_parent(const nc_slice *slice) {
    const nc_slice *parent = nc_parent_of(slice);
    return parent && parent->duration == NC_UNENDED && parent->name == slice->name &&
           slice->name != NC_NAME_IN_TAIL;
}

void nc_diagnose_odd_slice(nc_diagnosis *diagnosis, const nc_model *model, const nc_slice *slice) {
    if (slice->duration != NC_UNENDED) {
        nc_tally_add(&diagnosis->flaws[NC_TRUNCATED_SLICES], 1, NC_NOWHERE);
        return;
    }
    diagnosis->unended++;
    if (!model->tracks.at[slice->track].is_threads_main)
        return; /* Such as a state that holds to the end. */
    const int64_t middle = diagnosis->span.first / 2 + diagnosis->span.last / 2;
    if (repeats_parent(slice) && repeats_parent(slice - 1) && slice[-2].begin.time < middle)
        note_slice(&diagnosis->piled, model, slice - 2);
    else if (slice->begin.time < middle)
        note_slice(&diagnosis->lasting, model, slice);
}

void nc_find_unended_slices(nc_diagnosis *diagnosis) {
    const nc_unended *piled = &diagnosis->piled, *lasting = &diagnosis->lasting;
    const bool is_pile = piled->count > 0;
    if (!is_pile && lasting->count == 0)
        return;
    nc_finding *finding =
        nc_add_finding(diagnosis, is_pile ? NC_WARNING : NC_NOTE, "unended_slices", NULL,
                       (nc_tally){diagnosis->unended, NC_NOWHERE});
    if (is_pile)
        NC_WRITE(finding->message,
                 "%" PRIu64 " slices never end, and some pile up inside others of their own name, "
                 "first \"%s\" at %" PRId64 ". Unless that is recursion, ends are missing, and the "
                 "slices after each are nested too deep.",
                 diagnosis->unended, piled->name, piled->time);
    else
        NC_WRITE(finding->message,
                 "%" PRIu64 " slice%s with no end, %" PRIu64
                 " of them on a thread and open for over half the trace, first \"%s\" at %" PRId64
                 ". That is right for work that outlasts the recording, such as a main loop.",
                 diagnosis->unended, nc_plural(diagnosis->unended), lasting->count, lasting->name,
                 lasting->time);
    NC_WRITE(finding->remedy, "If it should have ended, see that the producer ends it on every "
                              "path, early returns and exceptions included.");
}
