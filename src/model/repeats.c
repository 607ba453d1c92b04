/* Begins that count only once, however often they are given. The trace processor remembers them
 * all, but memory must not grow with events, and a repeat follows within a few frames. */
#include "model/playing.h"

enum { REMEMBERED = 256 };

typedef struct {
    bool is_taken;
    int64_t value, time;
} sighting;

struct nc_repeats {
    NC_TABLE(sighting) recent; /* By the low bits of the value, and the track. */
};

bool nc_is_repeat(nc_model *model, uint32_t track, const nc_event *event) {
    if (!model->repeats)
        model->repeats = NC_NEW(model->arena, struct nc_repeats);
    sighting *first =
        NC_ENTRY(model->arena, model->repeats->recent, (uint64_t)event->value % REMEMBERED, track);
    if (!first->is_taken || first->value != event->value) {
        *first = (sighting){true, event->value, event->time};
        return false;
    }
    nc_report_need(
        model,
        (nc_need){model->now, {first->time, event->time}, .track = track, .form = NC_LEFT_OUT});
    return true;
}
