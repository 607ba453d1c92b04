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
    _Alignas(16) uint32_t category; /* A size of 16 is quicker to index. */
    uint32_t source;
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

/* What a tape has for a usual event. Its serial follows, if any has one. One with no `step` is
 * followed by a whole record instead. */
typedef struct __attribute__((may_alias)) {
    uint32_t step; /* The time since the event before it, above its type plus one. */
    uint32_t what;
} nc_brief;

enum { NC_BRIEF_TYPE_BITS = 2, NC_LONGEST_STEP = UINT32_MAX >> NC_BRIEF_TYPE_BITS };

typedef struct {
    nc_tape records;
    int64_t time; /* Of the last that was written or read. */
} nc_track_tape;

/* What has been recorded for one address. */
typedef struct {
    int64_t earliest;
    int64_t late_until; /* An event up to this time is late. Only an anchor's counts. */
    uint32_t anchor; /* The same for all addresses that may mean one track; 0 until it is used. */
    uint32_t sorted : 24; /* How many have gone to the sorter, while it had no tape. */
    uint32_t tape : 8;    /* 0 for none; the first is not used. */
} nc_address_use;

typedef struct {
    nc_arena *arena;
    nc_catalog *catalog;
    unsigned serial_words; /* 0 or 1. */
    nc_sorter sorted;
    NC_TABLE(nc_style) styles;
    NC_ARRAY(nc_track_tape) tapes;
    NC_ARRAY(nc_address_use) uses;
    int64_t late_until; /* For all tracks: the latest ftrace, whose addresses are not looked at. */

    /* The first use of each address, and the events that say who is who. So long as no id changes
     * its meaning, a rehearsal needs no others. With ftrace, some nearly always does. */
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
    return address < recording->uses.count ? (uint16_t)recording->uses.at[address].tape : 0;
}

/* Writing */

uint32_t nc_add_style(nc_recording *recording, nc_style style);

/* NC_MOST_STYLES once there are too many. */
NC_INLINE uint32_t nc_style_number(nc_recording *recording, nc_style style) {
    uint32_t number = nc_map_find(&recording->styles.keys,
                                  (uint64_t)style.category << 32 | style.flags, style.source);
    return NC_LIKELY(number != NC_NONE) ? number : nc_add_style(recording, style);
}

void nc_record_whole_event(nc_recording *recording, const nc_event *event, nc_bytes tail);

/* For a caller that knows the number of the event's style. */
void nc_record_in_style(nc_recording *recording, const nc_event *event, uint32_t style);

NC_INLINE uint32_t nc_style_of(nc_recording *recording, const nc_event *event) {
    return nc_style_number(recording, (nc_style){event->category, event->source, event->flags});
}

NC_INLINE void nc_record_event(nc_recording *recording, const nc_event *event) {
    nc_record_in_style(recording, event, nc_style_of(recording, event));
}

/* False if the event does not fit a packed record. */
NC_INLINE bool nc_is_packable(uint32_t track, uint32_t name, uint32_t style) {
    return !(track >> (32 - NC_TRACK_SHIFT) | name >> (32 - NC_STYLE_BITS) |
             style >> NC_STYLE_BITS);
}

NC_INLINE uint32_t nc_where(uint32_t track, unsigned type, size_t size) {
    return track << NC_TRACK_SHIFT | type << NC_WORD_COUNT_BITS |
           (uint32_t)(size / sizeof(uint64_t));
}

NC_INLINE uint32_t nc_what(uint32_t name, uint32_t style) {
    return name << NC_STYLE_BITS | style;
}

/* The size of a packed record whose `value`, `id` and `other` are 0. */
NC_INLINE size_t nc_shortest_record(const nc_recording *recording) {
    return sizeof(nc_recorded) + recording->serial_words * sizeof(uint64_t);
}

/* An event that has been packed but for its time and serial, to be recorded many times. */
typedef struct {
    uint32_t where, what;
    uint64_t numbers[3];
} nc_packed;

/* False if it does not fit. */
NC_INLINE bool nc_pack(const nc_recording *recording, const nc_event *event, uint32_t style,
                       nc_packed *packed) {
    const bool is_flagged = event->flags & ~NC_FROM_FTRACE; /* So it must not look usual. */
    const size_t numbers = event->other ? 3 : event->id ? 2 : event->value != 0 || is_flagged;
    packed->where = nc_where(event->track, event->type,
                             nc_shortest_record(recording) + numbers * sizeof(uint64_t));
    packed->what = nc_what(event->name, style);
    packed->numbers[0] = (uint64_t)event->value;
    packed->numbers[1] = event->id;
    packed->numbers[2] = event->other;
    return nc_is_packable(event->track, event->name, style);
}

NC_INLINE size_t nc_size_when_packed(const nc_packed *packed) {
    return (packed->where & NC_WORD_COUNT) * sizeof(uint64_t);
}

/* `cpu` is added to the event's `id`. */
NC_INLINE void nc_write_packed(nc_recorded *record, const nc_packed *packed, int64_t time,
                               unsigned serial_words, uint64_t serial, uint32_t cpu) {
    uint64_t *number = record->words + serial_words;
    record->time = time;
    record->where = packed->where;
    record->what = packed->what;
    record->words[0] = serial;
    number[0] = packed->numbers[0];
    number[1] = packed->numbers[1] + cpu;
    number[2] = packed->numbers[2];
}

/* Ftrace may go straight into the sorter, since it has no cast, if its latest time is reported. */
NC_INLINE void nc_report_ftrace_time(nc_recording *recording, int64_t time) {
    recording->late_until = NC_MAX(recording->late_until, time);
}

/* The end of an address's tape, for a caller that writes many usual events in a row. */
typedef struct {
    uint8_t *at;
    const uint8_t *end;
    int64_t time;
    int64_t late_until; /* As it was when this was opened. */
} nc_tape_end;

/* With no tape, every event is late. */
NC_INLINE nc_tape_end nc_open_tape(const nc_recording *recording, uint32_t address) {
    const uint16_t number = nc_tape_number(recording, address);
    if (!number)
        return (nc_tape_end){NULL, NULL, 0, INT64_MAX};
    const nc_track_tape *tape = &recording->tapes.at[number];
    const nc_address_use *anchor = &recording->uses.at[recording->uses.at[address].anchor];
    return (nc_tape_end){tape->records.at, tape->records.end, tape->time,
                         NC_MAX(anchor->late_until, recording->late_until)};
}

/* False, with nothing done, if the event is late, follows a long pause, or finds the block full. */
NC_INLINE bool nc_write_brief(nc_tape_end *tape, int64_t time, unsigned type, uint32_t what,
                              bool has_serial, uint64_t serial) {
    const size_t size = sizeof(nc_brief) + has_serial * sizeof serial;
    const uint64_t step = (uint64_t)time - (uint64_t)tape->time;
    if (NC_UNLIKELY(time <= tape->late_until || step > NC_LONGEST_STEP ||
                    (size_t)(tape->end - tape->at) < size))
        return false;
    nc_brief *brief = (void *)tape->at;
    brief->step = ((uint32_t)step << NC_BRIEF_TYPE_BITS) + type + 1;
    brief->what = what;
    if (has_serial)
        memcpy(brief + 1, &serial, sizeof serial);
    tape->at += size;
    tape->time = time;
    return true;
}

/* False if nothing has been written. */
NC_INLINE bool nc_close_tape(nc_recording *recording, uint32_t address, nc_tape_end end) {
    const nc_address_use *use = end.at ? &recording->uses.at[address] : NULL;
    nc_track_tape *tape = use ? &recording->tapes.at[use->tape] : NULL;
    if (!tape || tape->records.at == end.at)
        return false;
    tape->records.at = end.at;
    tape->time = end.time;
    recording->uses.at[use->anchor].late_until = end.time - 1;
    return true;
}

/* Reading */

NC_INLINE const nc_recorded *nc_record_after(const nc_brief *brief) {
    return (const void *)(brief + 1);
}

NC_INLINE int64_t nc_time_of_brief(const nc_brief *brief, int64_t time_before) {
    return NC_LIKELY(brief->step) ? time_before + (brief->step >> NC_BRIEF_TYPE_BITS)
                                  : nc_record_after(brief)->time;
}

NC_INLINE nc_event_type nc_type_of_brief(const nc_brief *brief) {
    return (nc_event_type)(brief->step % (1U << NC_BRIEF_TYPE_BITS) - 1);
}

NC_INLINE bool nc_is_packed(const nc_recorded *record) {
    return record->where & NC_WORD_COUNT;
}

/* These five are for a packed record. */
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

NC_INLINE uint64_t nc_other_in(const nc_recording *recording, const nc_recorded *record) {
    const size_t at = recording->serial_words + 2;
    return nc_size_of_record(record) > sizeof *record + at * sizeof(uint64_t) ? record->words[at]
                                                                              : 0;
}

/* A begin, an end or an instant, with no number, tail or flag that asks for more. */
NC_INLINE bool nc_is_usual(const nc_recorded *record, size_t shortest) {
    _Static_assert(NC_BEGIN == 0 && NC_FLOW == 3, "the fourth type always has a tail");
    const uint32_t below_track = (1U << NC_TRACK_SHIFT) - 1;
    return (record->where & (below_track - nc_where(0, NC_FLOW, 0))) == nc_where(0, 0, shortest);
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
