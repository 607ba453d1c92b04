/* The system call that writes an atrace line would enclose what the line begins, so the line ends
 * it. Either that or its exit does so, once, however many have been entered. */
#include "model/writes.h"

#include "model/playing.h"

void nc_play_write(nc_model *model, uint32_t track, const nc_event *event) {
    bool was_writing = model->tracks.at[track].is_writing;
    model->tracks.at[track].is_writing = event->value;
    if (event->value) {
        nc_slice *entered = nc_begin_slice(model, track, &(nc_event){.name = event->name});
        /* An earlier call has lost its exit, and only this one keeps the next from ending it. */
        for (uint32_t above = 1; entered && above <= entered->depth; above++)
            if ((entered - above)->name == entered->name)
                (entered - above)->begin.flags |= NC_IS_TANGLED;
    } else if (was_writing) {
        model->now.flags |= NC_ENDS_WRITE | NC_IS_RECEIVED;
        nc_end_slice(model, track, &(nc_event){.type = NC_END, .name = event->name});
    }
}
