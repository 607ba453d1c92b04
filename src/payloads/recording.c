#include "payloads/recording.h"

_Static_assert(NC_ALIAS < 1 << NC_TYPE_BITS, "every type fits a packed record");

/* The tapes together take this share of the arena. */
enum { SHARE_FOR_TAPES = 16, SMALLEST_BLOCK = 512 };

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
        nc_tape_free(&recording->tapes.at[tape]);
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

static void offer_tape(nc_recording *recording, nc_address_use *use) {
    const uint32_t index = NC_MAX(recording->tapes.count, 1);
    if (index == NC_MOST_TAPES || ++use->sorted < (uint32_t)FIRST_PRICE << index / TAPES_AT_ONE_PRICE)
        return;
    size_t share = recording->arena->size / SHARE_FOR_TAPES / NC_MOST_TAPES;
    nc_tape_init(NC_SLOT(recording->arena, recording->tapes, index), recording->arena,
                 recording->sorted.spill, NC_MIN(NC_MAX(share, SMALLEST_BLOCK), NC_SPILL_BLOCK));
    use->tape = (uint16_t)index;
}

static void add_to_cast(nc_recording *recording, const nc_event *event, nc_bytes tail) {
    /* These are too many to be worth picking, or end somebody. */
    if (event->type == NC_SWITCH || event->type == NC_EXIT)
        nc_forget_cast(recording);
    else
        nc_sorter_put(&recording->cast, event, sizeof *event, tail);
}

static void *room_in_sorter(nc_recording *recording, const nc_event *event, size_t size,
                            nc_bytes tail) {
    const bool is_identity = event->type >= NC_FIRST_IDENTITY_EVENT;
    if (is_identity || nc_is_scheduling(event->type)) {
        if (recording->has_cast)
            add_to_cast(recording, event, tail);
    } else if (event->track != NC_NO_ADDRESS) {
        nc_address_use *use = NC_SLOT(recording->arena, recording->uses, event->track);
        const bool is_new = use->sorted == 0;
        if (is_new) {
            use->kind = (uint8_t)nc_address_at(recording->catalog, event->track)->kind;
            use->sorted = 1;
        }
        if (is_new || event->time < use->earliest) {
            use->earliest = event->time;
            if (recording->has_cast)
                add_to_cast(recording, event, NC_NO_BYTES);
        }
        use->late_until = NC_MAX(use->late_until, event->time);
        if (use->kind == NC_OF_THREAD)
            recording->late_until = NC_MAX(recording->late_until, event->time);
        else if (use->kind == NC_OF_DESCRIPTOR && !use->tape)
            offer_tape(recording, use);
    }
    return nc_sorter_add(&recording->sorted, event->time, size);
}

void *nc_room_in_sorter(nc_recording *recording, const nc_event *event, size_t size) {
    return room_in_sorter(recording, event, size, NC_NO_BYTES);
}

void nc_record_whole_event(nc_recording *recording, const nc_event *event, nc_bytes tail) {
    const size_t size = nc_record_size(sizeof *event + tail.size);
    /* Where there are serials, a tail may hold flows, whose order matters across tracks. */
    bool must_be_sorted = event->type >= NC_FIRST_IDENTITY_EVENT || recording->serial_words;
    nc_fill_record(must_be_sorted ? room_in_sorter(recording, event, size, tail)
                                  : nc_room_for(recording, event, size),
                   event, sizeof *event, tail);
}

void nc_record_event(nc_recording *recording, const nc_event *event) {
    nc_record_in_style(
        recording, event,
        nc_style_number(recording, (nc_style){event->category, event->source, event->flags}));
}
