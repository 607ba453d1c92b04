/* Reads a track event, from its bytes or from its shape, into one structure. */
#pragma once

#include "events/dictionary.h"

enum { NC_SLICE_BEGIN = 1, NC_SLICE_END = 2, NC_INSTANT = 3, NC_COUNTER = 4 };

/* A field that adds to a running total. */
typedef struct {
    uint32_t total; /* An index into the dictionary's. */
    bool is_real;
    uint64_t bits;
    const uint8_t *value_at; /* Just after its tag. */
} nc_delta;

/* As many extra counters as the trace processor takes, the event's own, and the two legacy ones. */
enum { NC_MOST_DELTAS = 8 + 1 + 2 };

typedef struct {
    uint8_t type;  /* A legacy phase is given as the type that it acts like. */
    uint8_t phase; /* Of a legacy event; else 0. */
    bool is_real;  /* `value` holds a double's bits. */
    uint8_t delta_count;
    uint32_t own_total; /* Of an incremental counter; else NC_NONE. */
    uint64_t uuid;      /* Its own or the default; 0 for the sequence's thread. */
    uint64_t name_iid, value;
    nc_bytes name, legacy, log;
    nc_bytes bytes; /* All of it, if it has a phase. */
    nc_delta deltas[NC_MOST_DELTAS];
} nc_track_event;

/* Neither changes a total: nc_advance_totals() does. */
void nc_read_track_event(nc_dictionary *dictionary, uint32_t sequence, nc_bytes bytes,
                         bool wants_totals, nc_track_event *event);

void nc_find_default_totals(nc_dictionary *dictionary, uint32_t sequence);
void nc_add_own_delta(nc_dictionary *dictionary, uint32_t sequence, const uint8_t *value_at,
                      nc_track_event *event);

/* For a plain packet that is a bare event. */
NC_INLINE void nc_read_plain_event(nc_dictionary *dictionary, const nc_plain *plain,
                                   bool wants_totals, nc_track_event *event) {
    const nc_event_shape *shape = &plain->shape->event;
    if (NC_UNLIKELY(!shape->is_simple)) {
        nc_read_track_event(dictionary, plain->sequence,
                            nc_stretch_of(plain->shape->payload, plain->frame), wants_totals,
                            event);
        return;
    }
    nc_scope *scope = &dictionary->scopes.at[plain->sequence];
    event->type = shape->type;
    event->phase = 0;
    event->is_real = false;
    event->delta_count = 0;
    event->own_total = NC_NONE;
    event->uuid =
        shape->track.bits ? nc_slot_value(&shape->track, plain->frame) : scope->default_track;
    event->name_iid =
        nc_extract(nc_load64(plain->frame + shape->name_iid.at), shape->name_iid.bits);
    event->name = nc_stretch_of(shape->name, plain->frame);
    event->legacy.size = event->log.size = 0;
    if (wants_totals && shape->counter_count > 0) {
        if (NC_UNLIKELY(scope->totals_at != dictionary->version + 1))
            nc_find_default_totals(dictionary, plain->sequence);
        for (size_t i = 0; i < shape->counter_count; i++)
            if (scope->default_totals[i] != NC_NONE)
                event->deltas[event->delta_count++] =
                    (nc_delta){scope->default_totals[i], false,
                               nc_slot_value(&shape->counters[i], plain->frame),
                               plain->frame + shape->counters[i].at};
    }
    if (NC_UNLIKELY(event->type == NC_COUNTER)) {
        event->is_real = shape->is_real;
        event->value = shape->is_real ? nc_load64(plain->frame + shape->value.at)
                                      : nc_slot_value(&shape->value, plain->frame);
        if (wants_totals)
            nc_add_own_delta(dictionary, plain->sequence, plain->frame + shape->value.at, event);
    }
}

NC_INLINE void nc_advance_totals(nc_dictionary *dictionary, const nc_track_event *event) {
    for (const nc_delta *delta = event->deltas; delta < event->deltas + event->delta_count;
         delta++) {
        nc_total *total = &dictionary->totals.at[delta->total];
        if (delta->is_real)
            total->real += nc_as_double(delta->bits);
        else
            total->whole = nc_add_wrapping(total->whole, (int64_t)delta->bits);
    }
}

nc_owner nc_legacy_owner(nc_bytes legacy, nc_owner owner);

/* The process and thread that the event belongs to, as far as they are known. */
NC_INLINE nc_owner nc_event_owner(nc_dictionary *dictionary, uint32_t sequence,
                                  const nc_track_event *event) {
    nc_scope *scope = &dictionary->scopes.at[sequence];
    nc_owner owner = scope->has_thread ? scope->thread : NC_NOBODY;
    if (event->uuid) {
        uint32_t track = nc_track_index(dictionary, scope, event->uuid);
        owner = nc_owner_of(dictionary, &dictionary->tracks.at[track], scope->machine);
    }
    return NC_UNLIKELY(event->legacy.size) ? nc_legacy_owner(event->legacy, owner) : owner;
}

NC_INLINE nc_bytes nc_event_name(const nc_dictionary *dictionary, uint32_t sequence,
                                 const nc_track_event *event) {
    const nc_interned *interned = nc_find_event_name(dictionary, sequence, event->name_iid);
    return interned ? interned->value : event->name;
}
