#include "engine/stream.h"

#include "engine/digest.h"

size_t nc_stream_size(const normclock_options *options) {
    size_t limit = options->limits.packet_bytes;
    size_t readers = options->lookahead ? 2 : 1;
    return readers * nc_reader_size(limit) + nc_input_size(options) + sizeof(nc_scout);
}

bool nc_stream_init(nc_stream *stream, nc_stage *stage) {
    stream->stage = stage;
    nc_reader_init(&stream->reader, stage->buffers, &stream->input, &stream->input.expander,
                   stage->options, false);
    return nc_input_init(&stream->input, stage->buffers, stage->spill, stage->options);
}

void nc_stream_begin(nc_stream *stream, nc_consumer *consumer) {
    nc_stage *stage = stream->stage;
    nc_reader_rewind(&stream->reader);
    if (stream->scout)
        stream->scout->state = NC_SCOUT_UNUSED;
    stream->consumer = consumer;
    stream->shapes = nc_shapes_new(stage->clocks, stage->options, consumer->reads_events);
    stream->hold = (nc_hold){0};
    stream->holding = NC_NOT_HOLDING;
    stream->frame = NC_FRAME_IS_NEW;
    if (consumer->begin)
        consumer->begin(consumer);
}

bool nc_stream_is_waiting(const nc_stream *stream) {
    return stream->scout && stream->scout->state == NC_SCOUT_HUNGRY;
}

uint64_t nc_stream_keep_from(const nc_stream *stream) {
    const nc_scout *scout = stream->scout;
    uint64_t position = nc_source_position(&stream->reader.source);
    /* The scout may be ahead in packets, from its own buffer, and yet behind in the input. */
    if (scout && scout->state != NC_SCOUT_UNUSED && scout->state != NC_SCOUT_AT_THE_END &&
        scout->packets >= nc_packet_count(stream->stage->timeline))
        return NC_MIN(position, nc_source_position(&scout->reader.source));
    return position;
}

uint64_t nc_stream_position(const nc_stream *stream) {
    return nc_source_position(nc_stream_is_waiting(stream) ? &stream->scout->reader.source
                                                           : &stream->reader.source);
}

static bool look_ahead(nc_stream *stream, const nc_chunk *chunk) {
    nc_stage *stage = stream->stage;
    if (!stream->scout) {
        stream->scout = NC_NEW(stage->buffers, nc_scout);
        nc_scout_init(stream->scout, stage->buffers, &stream->input, &stream->input.expander,
                      stage->options);
    }
    uint64_t current = nc_packet_count(stage->timeline) + (stream->frame == NC_FRAME_IS_NEW);
    stream->input.expander.is_scouting = true;
    bool has_seen_enough = nc_scout_run(stream->scout, &stream->reader, current, stage, chunk);
    stream->input.expander.is_scouting = false;
    return has_seen_enough;
}

/* Places an admitted entry and hands it on. False if it has to wait for more input. */
static bool deliver(nc_stream *stream, nc_entry *entry, const nc_chunk *chunk) {
    nc_timeline *timeline = stream->stage->timeline;
    nc_consumer *consumer = stream->consumer;
    stream->stage->faults->offset = entry->frame.offset;
    if (!entry->frame.is_packet) {
        if (consumer->other)
            consumer->other(consumer, &entry->frame);
        return true;
    }
    if (NC_UNLIKELY(!nc_timeline_place(timeline, entry, stream->stage->options->lookahead > 0))) {
        if (stream->frame != NC_NO_FRAME_IS_LEFT && !look_ahead(stream, chunk))
            return false;
        nc_timeline_place(timeline, entry, false);
    }
    consumer->entry(consumer, entry);
    if (NC_UNLIKELY(nc_has_shift_failed(timeline) && !stream->stage->output->muted)) {
        nc_output_flush(stream->stage->output);
        stream->stage->output->muted = true;
    }
    return true;
}

static bool release(nc_stream *stream, const nc_chunk *chunk) {
    nc_entry held;
    if (stream->holding == NC_HOLDING)
        stream->holding = NC_NOT_HOLDING;
    for (; !nc_hold_is_empty(&stream->hold); nc_hold_pop(&stream->hold, &held)) {
        nc_hold_peek(&stream->hold, &held);
        if (!deliver(stream, &held, chunk))
            return false;
    }
    return true;
}

/* True if the entry has been put by. */
static bool hold(nc_stream *stream, const nc_entry *entry) {
    nc_timeline *timeline = stream->stage->timeline;
    bool is_unsure = entry->frame.is_packet && nc_timeline_is_unsure(timeline, entry);
    if (nc_is_trace_clock_final(timeline) || !(is_unsure || stream->holding == NC_HOLDING))
        return false;
    bool is_held = stream->holding != NC_GAVE_UP_HOLDING &&
                   nc_hold_push(&stream->hold, stream->stage->clocks, entry);
    stream->holding = is_held ? NC_HOLDING : NC_GAVE_UP_HOLDING;
    if (!is_held)
        nc_rely_on_trace_clock(timeline);
    return is_held;
}

static void take_runs(nc_stream *stream) {
    nc_reader *reader = &stream->reader;
    nc_run run;
    do {
        if (NC_UNLIKELY(stream->consumer->skip))
            nc_reader_consume(reader,
                              stream->consumer->skip(stream->consumer, *nc_reader_view(reader)));
        stream->shapes->take_run(stream->shapes, stream->stage->timeline, *nc_reader_view(reader),
                                 &run);
        if (run.count == 0)
            return;
        stream->stage->faults->offset = nc_reader_offset(reader);
        stream->consumer->run(stream->consumer, &run);
        nc_reader_consume(reader, run.size);
    } while (run.is_full);
}

/* What the timeline made of the entry holds only for the bytes that it was admitted with. */
static void recheck(nc_stream *stream, nc_read read) {
    stream->frame = NC_FRAME_IS_ADMITTED;
    if (read != NC_READ_FRAME ||
        nc_hash_bytes(0, stream->entry.frame.bytes) != stream->admitted_sum)
        nc_fail_changed(stream->stage->faults);
}

static bool pause_at_entry(nc_stream *stream) {
    if (stream->frame == NC_FRAME_IS_ADMITTED)
        stream->frame = NC_FRAME_IS_PAUSED;
    stream->admitted_sum = nc_hash_bytes(0, stream->entry.frame.bytes);
    return false;
}

static bool read_frames(nc_stream *stream, const nc_chunk *chunk) {
    nc_timeline *timeline = stream->stage->timeline;
    nc_entry *entry = &stream->entry;
    for (;;) {
        nc_read read = nc_reader_peek(&stream->reader, chunk, &entry->frame);
        if (read == NC_READ_HUNGRY)
            return false;
        if (NC_UNLIKELY(stream->frame == NC_FRAME_IS_PAUSED))
            recheck(stream, read);
        if (read == NC_READ_END) {
            stream->frame = NC_NO_FRAME_IS_LEFT;
            return release(stream, chunk);
        }
        if (read == NC_READ_GAP) {
            nc_timeline_note_gap(timeline);
            continue;
        }
        bool is_held = false;
        if (stream->frame == NC_FRAME_IS_NEW) {
            if (entry->frame.is_packet) {
                nc_timeline_admit(timeline, entry);
                stream->frame = NC_FRAME_IS_ADMITTED;
            }
            is_held = hold(stream, entry);
        }
        if (!is_held && !(release(stream, chunk) && deliver(stream, entry, chunk)))
            return pause_at_entry(stream);
        stream->frame = NC_FRAME_IS_NEW;
        nc_reader_consume(&stream->reader, entry->frame.bytes.size);
        if (!is_held)
            take_runs(stream);
    }
}

bool nc_stream_run(nc_stream *stream, const nc_chunk *chunk) {
    bool may_read = !nc_stream_is_waiting(stream) || look_ahead(stream, chunk);
    bool has_ended = may_read && read_frames(stream, chunk);
    nc_reader_leave(&stream->reader);
    nc_input_settle(&stream->input);
    return has_ended;
}
