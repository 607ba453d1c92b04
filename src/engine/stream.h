/* One reading of the input: from chunks, through the timeline, to a consumer. */
#pragma once

#include "engine/hold.h"
#include "engine/scout.h"
#include "timeline/consumer.h"

/* Of the frame that the reader is at. */
typedef enum {
    NC_FRAME_IS_NEW,
    NC_FRAME_IS_ADMITTED, /* It is a packet, and `entry` is what the timeline made of it. */
    NC_FRAME_IS_PAUSED,   /* The same, but it waits for input, and its bytes may be pushed again. */
    NC_NO_FRAME_IS_LEFT,  /* So there is nothing ahead to look at, even if damage ended it early. */
} nc_frame_state;

/* Packets are admitted but kept back while the trace clock may yet change. */
typedef enum {
    NC_NOT_HOLDING,
    NC_HOLDING,         /* Every frame joins them, so that the order stays. */
    NC_GAVE_UP_HOLDING, /* They passed the limit, and the trace clock so far is taken as it is. */
} nc_hold_state;

typedef struct {
    nc_stage *stage;
    nc_consumer *consumer;
    nc_input input;
    nc_reader reader;
    nc_scout *scout; /* NULL until a packet waits. */
    nc_shapes *shapes;

    nc_entry entry;
    nc_frame_state frame;
    uint64_t admitted_sum; /* Of a frame that is paused. */

    nc_hold hold;
    nc_hold_state holding;
} nc_stream;

/* What the workspace must hold for it, besides the timeline's arena. */
size_t nc_stream_size(const normclock_options *options);

/* False if memory is short. */
bool nc_stream_init(nc_stream *stream, nc_stage *stage);

/* Starts from the first byte, with the stage's new timeline. */
void nc_stream_begin(nc_stream *stream, nc_consumer *consumer);

/* Reads as far as this chunk allows. True at the end of the input, or at damage. */
bool nc_stream_run(nc_stream *stream, const nc_chunk *chunk);

/* True while a packet waits for input that has not been pushed. */
bool nc_stream_is_waiting(const nc_stream *stream);

uint64_t nc_stream_position(const nc_stream *stream);
uint64_t nc_stream_keep_from(const nc_stream *stream);
