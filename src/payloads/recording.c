#include "payloads/recording.h"

_Static_assert(NC_ALIAS < 1 << NC_TYPE_BITS, "every type fits a packed record");

/* The tapes together take this share of the arena. */
enum { SHARE_FOR_TAPES = 16 };

/* A track gets a tape once it has had this many events. The price doubles every so many tapes, so
 * that some are left for a busy track that starts late. */
enum { FIRST_PRICE = 4, TAPES_AT_ONE_PRICE = 16 };

void nc_recording_init(nc_recording *recording, nc_arena *arena, nc_spill *spill,
                       nc_catalog *catalog, bool has_serials) {
    *recording = (nc_recording){
        .arena = arena, .catalog = catalog, .serial_words = has_serials, .has_cast = true};
    nc_sorter_init(&recording->sorted, arena, spill);
    nc_sorter_init(&recording->cast, arena, spill);
    nc_add_style(recording, (nc_style){0}); /* So that 0 can mean one that is not known yet. */
}

void nc_forget_cast(nc_recording *recording) {
    nc_sorter_clear(&recording->cast);
    recording->has_cast = false;
}

void nc_recording_clear(nc_recording *recording) {
    nc_forget_cast(recording);
    nc_sorter_clear(&recording->sorted);
    for (uint32_t tape = 1; tape < recording->tapes.count; tape++)
        nc_tape_free(&recording->tapes.at[tape].records);
    NC_FREE(recording->arena, recording->tapes);
    NC_FREE(recording->arena, recording->uses);
}

uint32_t nc_add_style(nc_recording *recording, nc_style style) {
    if (recording->styles.count == NC_MOST_STYLES)
        return NC_MOST_STYLES;
    *NC_ENTRY(recording->arena, recording->styles, (uint64_t)style.category << 32 | style.flags,
              style.source) = style;
    return recording->styles.latest;
}

static nc_address_use *use_of(nc_recording *recording, uint32_t address) {
    return NC_SLOT(recording->arena, recording->uses, address);
}

/* Whatever may mean a thread's own track has the address of its id for an anchor. */
static void anchor_to_thread(nc_recording *recording, uint32_t address, uint32_t machine,
                             int64_t tid) {
    uint32_t anchor = nc_thread_address(recording->catalog, machine, (nc_ids){NC_NO_ID, tid});
    nc_address_use *shared = use_of(recording, anchor), *own = &recording->uses.at[address];
    shared->late_until = NC_MAX(shared->late_until, own->late_until);
    own->anchor = anchor;
}

static void offer_tape(nc_recording *recording, uint32_t number) {
    const uint32_t index = NC_MAX(recording->tapes.count, 1);
    nc_address_use *use = &recording->uses.at[number];
    if (index == NC_MOST_TAPES || ++use->sorted < (uint32_t)FIRST_PRICE
                                                      << index / TAPES_AT_ONE_PRICE)
        return;
    use->sorted = 0;
    const nc_address *address = nc_address_at(recording->catalog, number);
    const nc_descriptor *descriptor = address->kind == NC_OF_DESCRIPTOR
                                          ? &recording->catalog->descriptors.at[address->base]
                                          : NULL;
    if (!descriptor || !descriptor->reading)
        return;
    size_t share = recording->arena->size / SHARE_FOR_TAPES / NC_MOST_TAPES;
    nc_tape_init(&NC_SLOT(recording->arena, recording->tapes, index)->records, recording->arena,
                 recording->sorted.spill, share);
    use->tape = (uint8_t)index;
    if (descriptor->ids.tid != NC_NO_ID)
        anchor_to_thread(recording, number, descriptor->machine,
                         descriptor->is_sandboxed ? nc_sandboxed_tid(descriptor->ids)
                                                  : descriptor->ids.tid);
}

static void add_to_cast(nc_recording *recording, const nc_event *event, nc_bytes tail) {
    /* These are too many to be worth picking, or end somebody. */
    if (event->type == NC_SWITCH || event->type == NC_EXIT)
        nc_forget_cast(recording);
    else
        nc_sorter_put(&recording->cast, event, sizeof *event, tail);
}

static NC_NOINLINE void note_earliest(nc_recording *recording, const nc_event *event) {
    nc_address_use *use = use_of(recording, event->track);
    use->earliest = event->time;
    if (recording->has_cast)
        add_to_cast(recording, event, NC_NO_BYTES);
    if (use->anchor)
        return;
    const nc_address *address = nc_address_at(recording->catalog, event->track);
    use->anchor = event->track;
    if (address->kind == NC_OF_THREAD)
        anchor_to_thread(recording, event->track, address->machine, address->ids.tid);
}

NC_INLINE void *room_in_sorter(nc_recording *recording, const nc_event *event, size_t size,
                               nc_bytes tail) {
    const uint32_t track = event->track;
    if (event->type >= NC_FIRST_IDENTITY_EVENT || nc_is_scheduling(event->type)) {
        if (recording->has_cast)
            add_to_cast(recording, event, tail);
    } else if (event->flags & NC_FROM_FTRACE) {
        nc_report_ftrace_time(recording, event->time);
    } else if (track != NC_NO_ADDRESS) {
        if (NC_UNLIKELY(track >= recording->uses.count || !recording->uses.at[track].anchor ||
                        event->time < recording->uses.at[track].earliest))
            note_earliest(recording, event);
        const nc_address_use *use = &recording->uses.at[track];
        nc_address_use *anchor = &recording->uses.at[use->anchor];
        anchor->late_until = NC_MAX(anchor->late_until, event->time);
        if (!use->tape)
            offer_tape(recording, track);
    }
    return nc_sorter_add(&recording->sorted, event->time, size);
}

NC_INLINE void *room_for(nc_recording *recording, const nc_event *event, size_t size) {
    const uint16_t tape = nc_tape_number(recording, event->track);
    if (tape && event->type < NC_SWITCH && sizeof(nc_brief) + size <= NC_LONGEST_ON_TAPE) {
        nc_address_use *anchor = &recording->uses.at[recording->uses.at[event->track].anchor];
        if (event->time > NC_MAX(anchor->late_until, recording->late_until)) {
            anchor->late_until = event->time - 1;
            recording->tapes.at[tape].time = event->time;
            nc_brief *brief = nc_tape_add(&recording->tapes.at[tape].records, sizeof *brief + size);
            *brief = (nc_brief){0};
            return brief + 1;
        }
    }
    return room_in_sorter(recording, event, size, NC_NO_BYTES);
}

void nc_record_whole_event(nc_recording *recording, const nc_event *event, nc_bytes tail) {
    const size_t size = nc_record_size(sizeof *event + tail.size);
    /* Where there are serials, a tail may hold flows, whose order matters across tracks. */
    bool must_be_sorted = event->type >= NC_FIRST_IDENTITY_EVENT || recording->serial_words;
    nc_fill_record(must_be_sorted ? room_in_sorter(recording, event, size, tail)
                                  : room_for(recording, event, size),
                   event, sizeof *event, tail);
}

void nc_record_in_style(nc_recording *recording, const nc_event *event, uint32_t style) {
    nc_packed packed;
    if (NC_LIKELY(nc_pack(recording, event, style, &packed)))
        nc_write_packed(room_for(recording, event, nc_size_when_packed(&packed)), &packed,
                        event->time, recording->serial_words, event->serial, 0);
    else
        nc_record_whole_event(recording, event, NC_NO_BYTES);
}
