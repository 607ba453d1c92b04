/* Keeps a reading's events until the model plays them.
 *
 * Most are packed into a few words and go to a sorter. But the SDK writes each track nearly in
 * order, so a busy one gets a tape, and only its events that come late are sorted. An event is late
 * unless it follows, in time, every sorted one that may be on its track; so where times are equal,
 * the tape's events come first. */
#pragma once

#include "base/sorter.h"
#include "base/tape.h"
#include "payloads/catalog.h"
#include "payloads/event.h"

/* What many events have in common. */
typedef struct {
    uint32_t category, source;
    uint16_t flags;
} nc_style;

/* A packed event. One that has a tail or does not fit is recorded as its nc_event instead. */
typedef struct __attribute__((may_alias)) {
    int64_t time;
    uint32_t where;   /* From the top: its track, its type and its size in words. */
    uint32_t what;    /* Its name, above its style. */
    uint64_t words[]; /* Its serial, if any has one; `value`, `id` and `other` up to the last. */
} nc_recorded;

enum { NC_TYPE_BITS = 6, NC_TRACK_SHIFT = NC_WORD_COUNT_BITS + NC_TYPE_BITS, NC_STYLE_BITS = 13 };
enum { NC_MOST_STYLES = 1 << NC_STYLE_BITS, NC_MOST_TAPES = 256 };

/* What has been recorded for one address. */
typedef struct {
    int64_t earliest;
    int64_t late_until; /* An event up to this time is late. */
    uint32_t sorted;    /* How many have gone to the sorter, up to some large number. */
    uint16_t tape;      /* 0 for none; the first is not used. */
    uint8_t kind;       /* The address's. */
} nc_address_use;

typedef struct {
    nc_arena *arena;
    nc_catalog *catalog;
    unsigned serial_words; /* 0 or 1. */
    nc_sorter sorted;
    NC_TABLE(nc_style) styles;
    NC_ARRAY(nc_tape) tapes;
    NC_ARRAY(nc_address_use) uses;
    int64_t late_until; /* For all tracks, since a thread's id may mean any of them. */

    /* The first use of each address, and the events that say who is who. So long as no id changes
     * its meaning, a rehearsal needs no others. */
    nc_sorter cast;
    bool has_cast;
} nc_recording;

void nc_recording_init(nc_recording *recording, nc_arena *arena, nc_spill *spill,
                       nc_catalog *catalog, bool has_serials);

/* Forgets every event. */
void nc_recording_clear(nc_recording *recording);

void nc_forget_cast(nc_recording *recording);

/* 0 if the address has none. */
NC_INLINE uint16_t nc_tape_number(const nc_recording *recording, uint32_t address) {
    return address < recording->uses.count ? recording->uses.at[address].tape : 0;
}

/* Writing */

uint32_t nc_add_style(nc_recording *recording, nc_style style);

/* NC_MOST_STYLES once there are too many. */
NC_INLINE uint32_t nc_style_number(nc_recording *recording, nc_style style) {
    uint32_t number = nc_map_find(&recording->styles.keys,
                                  (uint64_t)style.category << 32 | style.flags, style.source);
    return NC_LIKELY(number != NC_NONE) ? number : nc_add_style(recording, style);
}

void *nc_room_in_sorter(nc_recording *recording, const nc_event *event, size_t size);

/* Where the event's record goes. */
NC_INLINE void *nc_room_for(nc_recording *recording, const nc_event *event, size_t size) {
    if (event->flags & NC_FROM_FTRACE && NC_LIKELY(!recording->has_cast)) {
        recording->late_until = NC_MAX(recording->late_until, event->time);
        return nc_sorter_add(&recording->sorted, event->time, size);
    }
    uint16_t tape = nc_tape_number(recording, event->track);
    if (NC_LIKELY(tape && event->type < NC_SWITCH && size <= NC_LONGEST_ON_TAPE)) {
        nc_address_use *use = &recording->uses.at[event->track];
        if (NC_LIKELY(event->time > NC_MAX(use->late_until, recording->late_until))) {
            use->late_until = event->time - 1;
            return nc_tape_add(&recording->tapes.at[tape], size);
        }
    }
    nc_event copy = *event; /* So that the caller's can stay in registers. */
    return nc_room_in_sorter(recording, &copy, size);
}

void nc_record_whole_event(nc_recording *recording, const nc_event *event, nc_bytes tail);

/* For a caller that knows the number of the event's style. */
NC_INLINE void nc_record_in_style(nc_recording *recording, const nc_event *event, uint32_t style) {
    if (NC_UNLIKELY(event->track >> (32 - NC_TRACK_SHIFT) | event->name >> (32 - NC_STYLE_BITS) |
                    style >> NC_STYLE_BITS)) {
        nc_event copy = *event;
        nc_record_whole_event(recording, &copy, NC_NO_BYTES);
        return;
    }
    const unsigned numbers = event->other ? 3 : event->id ? 2 : event->value != 0;
    const unsigned serial_words = recording->serial_words;
    const unsigned words = (unsigned)(sizeof(nc_recorded) / sizeof(uint64_t)) + serial_words + numbers;
    nc_recorded *record = nc_room_for(recording, event, words * sizeof(uint64_t));
    record->time = event->time;
    record->where =
        event->track << NC_TRACK_SHIFT | (uint32_t)event->type << NC_WORD_COUNT_BITS | words;
    record->what = event->name << NC_STYLE_BITS | style;
    record->words[0] = event->serial;
    if (!__builtin_constant_p(numbers) || numbers > 0) {
        record->words[serial_words] = (uint64_t)event->value;
        record->words[serial_words + 1] = event->id;
        record->words[serial_words + 2] = event->other;
    }
}

void nc_record_event(nc_recording *recording, const nc_event *event);

/* Reading */

NC_INLINE bool nc_is_packed(const nc_recorded *record) {
    return record->where & NC_WORD_COUNT;
}

/* These four are for a packed record. */
NC_INLINE uint32_t nc_track_in(const nc_recorded *record) {
    return record->where >> NC_TRACK_SHIFT;
}

NC_INLINE nc_event_type nc_type_in(const nc_recorded *record) {
    return (nc_event_type)(record->where >> NC_WORD_COUNT_BITS & ((1U << NC_TYPE_BITS) - 1));
}

NC_INLINE uint32_t nc_name_in(const nc_recorded *record) {
    return record->what >> NC_STYLE_BITS;
}

NC_INLINE const nc_style *nc_style_in(const nc_recording *recording, const nc_recorded *record) {
    return &recording->styles.at[record->what & (NC_MOST_STYLES - 1)];
}

/* The size of a packed record whose `value`, `id` and `other` are 0. */
NC_INLINE size_t nc_shortest_record(const nc_recording *recording) {
    return sizeof(nc_recorded) + recording->serial_words * sizeof(uint64_t);
}

/* Returns the record's tail. */
NC_INLINE nc_bytes nc_recall_event(const nc_recording *recording, const nc_recorded *record,
                                   nc_event *event) {
    if (!nc_is_packed(record)) {
        const nc_event *whole = (const void *)record;
        *event = *whole;
        return (nc_bytes){(const uint8_t *)(whole + 1), whole->size - sizeof *whole};
    }
    const nc_style *style = nc_style_in(recording, record);
    const uint64_t *number = record->words + recording->serial_words;
    const size_t numbers =
        (record->where & NC_WORD_COUNT) - nc_shortest_record(recording) / sizeof(uint64_t);
    event->time = record->time;
    event->track = nc_track_in(record);
    event->name = nc_name_in(record);
    event->category = style->category;
    event->type = (uint16_t)nc_type_in(record);
    event->flags = style->flags;
    event->source = style->source;
    /* With masks, since a branch could not be predicted. */
    event->serial = record->words[0] & (0 - (uint64_t)recording->serial_words);
    event->value = (int64_t)(number[0] & (0 - (uint64_t)(numbers > 0)));
    event->id = number[1] & (0 - (uint64_t)(numbers > 1));
    event->other = number[2] & (0 - (uint64_t)(numbers > 2));
    return NC_NO_BYTES;
}
