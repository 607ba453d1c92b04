/* Plays the events of a track that has a tape. */
#include "model/stack.h"

static void play_in_full(nc_model *model, uint32_t track, const nc_recorded *record) {
    nc_event event;
    nc_bytes tail = nc_recall_event(model->recording, record, &event);
    nc_enter_event(model, &event, tail, NC_NONE);
    nc_play_on_track(model, &event, track);
}

/* For a track that has no stack yet, or whose first slice is to name it. */
static NC_NOINLINE void play_brief_in_full(nc_model *model, uint32_t track, nc_usual_event usual) {
    const nc_recording *recording = model->recording;
    uint64_t words[NC_RECORD_SLACK / sizeof(uint64_t)] = {0};
    nc_recorded *record = (void *)words;
    *record = (nc_recorded){usual.time, nc_where(0, usual.type, nc_shortest_record(recording)),
                            usual.what};
    record->words[0] = recording->serial_words ? *usual.serial : 0;
    play_in_full(model, track, record);
}

NC_INLINE nc_stack *stack_for_tape(const nc_model *model, uint32_t track) {
    return nc_item_or_null(model->stacks.at, sizeof(nc_stack),
                           nc_usual_stack(&model->tracks.at[track]));
}

NC_INLINE void play_tape(nc_model *model, uint32_t track, int64_t until, bool has_serials) {
    nc_track_tape *tape = &model->recording->tapes.at[model->tracks.at[track].tape];
    nc_stack *stack = stack_for_tape(model, track);
    int64_t time = tape->time;
    for (const nc_brief *brief;
         (brief = nc_tape_peek(&tape->records)) && nc_time_of_brief(brief, time) <= until;) {
        time = nc_time_of_brief(brief, time);
        if (NC_UNLIKELY(!brief->step)) {
            tape->records.at += sizeof *brief + nc_size_of_record(nc_record_after(brief));
            play_in_full(model, track, nc_record_after(brief));
            stack = stack_for_tape(model, track);
            continue;
        }
        tape->records.at += sizeof *brief + has_serials * sizeof(uint64_t);
        const nc_usual_event usual = {time, nc_type_of_brief(brief), brief->what,
                                      (const void *)(brief + 1)};
        if (NC_LIKELY(stack)) {
            nc_play_usual(model, stack, usual, (nc_resolution){.track = track, .thread = NC_NONE},
                          has_serials);
        } else {
            play_brief_in_full(model, track, usual);
            stack = stack_for_tape(model, track);
        }
    }
    tape->time = time;
}

void nc_play_tape(nc_model *model, uint32_t track, int64_t until) {
    if (model->recording->serial_words)
        play_tape(model, track, until, true);
    else
        play_tape(model, track, until, false);
}
