/* The phases of a graphics buffer. Each step begins one and ends the one before: the app draws
 * from its dequeue, the GPU from its queue, and SurfaceFlinger has it from its latch until it is
 * presented. A layer then displays it until the layer's next. */
#include "base/text.h"
#include "model/playing.h"

typedef struct {
    nc_buffer_step phase; /* The step that began it; 0 between phases. */
    uint32_t track;       /* The phase's. */
    nc_origin begin;
    nc_origin acquire, present; /* The latest. */

    /* A phase has been left open for good, and the buffer has not been between phases since. */
    bool is_astray;
} buffer;

struct nc_buffers {
    NC_TABLE(buffer) all;
};

static uint32_t name_for(nc_model *model, int64_t number) {
    uint8_t digits[NC_INTEGER_ROOM];
    uint32_t name =
        nc_slice_name_of(model->catalog, nc_between(digits, nc_write_integer(digits, number)));
    return name == NC_NAME_IN_TAIL ? NC_NO_STRING : name;
}

static void need(nc_model *model, nc_origin origin, nc_span when) {
    nc_report_need(model, (nc_need){origin, when, .track = NC_NONE});
}

static void end_phase(nc_model *model, uint32_t track) {
    nc_end_slice(model, track, &(nc_event){.type = NC_END});
}

/* The app's phase is named only afterwards, when its frame is known. */
static void name_drawing(nc_model *model, const buffer *state, int64_t frame) {
    nc_slice *slice = nc_innermost_slice(model, state->track);
    if (!slice)
        return;
    slice->name = name_for(model, frame);
    slice->begin.flags = state->begin.flags;
}

/* Each step that is kept begins a phase, so the steps that end those are needed in turn. */
static void need_for_good(nc_model *model, nc_origin step) {
    step.flags |= NC_IS_TANGLED;
    need(model, step, (nc_span){step.time, INT64_MAX});
}

/* A cut that shows the open phase must not let a later step end it, so it needs this one. */
static void abandon_phase(nc_model *model, buffer *state, nc_buffer_step step) {
    if (state->phase == NC_DEQUEUE && step != NC_QUEUE) {
        name_drawing(model, state, 0);
        need(model, model->now, (nc_span){state->begin.time, model->now.time});
    }
    if (state->phase == 0)
        return;
    state->is_astray = true;
    need_for_good(model, state->begin);
    need_for_good(model, state->present);
}

/* With no frame, a phase is named after its time, which must then stay. */
static void begin_slice(nc_model *model, uint32_t track, const nc_event *event) {
    nc_event begin = {.type = NC_BEGIN,
                      .name = name_for(model, event->id ? (int64_t)event->id : event->time)};
    nc_slice *slice = nc_begin_slice(model, track, &begin);
    if (slice && event->id == 0)
        slice->begin.flags |= NC_KEEPS_TIME;
}

static void begin_phase(nc_model *model, buffer *state, uint32_t track, const nc_event *event) {
    abandon_phase(model, state, (nc_buffer_step)event->value);
    begin_slice(model, track, event);
    state->phase = (nc_buffer_step)event->value;
    state->track = track;
    state->begin = model->now;
}

static void queue(nc_model *model, buffer *state, uint32_t track, const nc_event *event) {
    if (state->phase == NC_DEQUEUE) {
        /* If the GPU has finished already, it has no phase. */
        bool is_drawn = state->acquire.time > state->begin.time;
        if (is_drawn) {
            /* The two would seem to be at once if both were moved to a cut's start. */
            nc_origin dequeue = state->begin;
            dequeue.flags |= NC_KEEPS_TIME;
            need(model, dequeue, (nc_span){event->time, event->time});
            need(model, state->acquire, (nc_span){event->time, event->time});
            if (state->is_astray)
                need_for_good(model, dequeue);
        }
        name_drawing(model, state, (int64_t)event->id);
        end_phase(model, state->track);
        state->phase = 0;
        if (is_drawn)
            return;
    }
    begin_phase(model, state, track, event);
}

static void end_phase_if(nc_model *model, buffer *state, nc_buffer_step phase) {
    if (state->phase != phase)
        return;
    end_phase(model, state->track);
    state->phase = 0;
}

void nc_play_buffer_step(nc_model *model, uint32_t track, const nc_event *event) {
    if (!model->buffers)
        model->buffers = NC_NEW(model->arena, struct nc_buffers);
    buffer *state = NC_ENTRY(model->arena, model->buffers->all, track, 0);
    uint32_t next = event->other ? nc_resolve(model, (uint32_t)event->other) : NC_NONE;
    switch (event->value) {
    case NC_QUEUE: queue(model, state, next, event); break;
    case NC_ACQUIRE:
        end_phase_if(model, state, NC_QUEUE);
        state->acquire = model->now;
        break;
    case NC_PRESENT:
        end_phase_if(model, state, NC_LATCH);
        end_phase(model, next);
        begin_slice(model, next, event);
        state->present = model->now;
        break;
    default: begin_phase(model, state, next, event); break;
    }
    if (state->is_astray)
        need_for_good(model, model->now);
    state->is_astray &= state->phase != 0;
}

void nc_finish_buffers(nc_model *model) {
    if (model->buffers)
        NC_FREE(model->arena, model->buffers->all);
}
