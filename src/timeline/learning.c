/* Learns shapes, as the masks that prove them. */
#include "timeline/plain.h"

enum { LARGEST_FRAME = 8192, MOST_PROBES = 32 };

/* Sizes in cache lines. When the store is full, all shapes are forgotten. */
enum {
    STORE_LINES = 20 * 1024,
    EARLY_LINES = STORE_LINES / 8,
    SHAPE_LINES = sizeof(nc_shape) / NC_CACHE_LINE,
    MOST_LINES = SHAPE_LINES + MOST_PROBES * sizeof(nc_probe) / NC_CACHE_LINE + 1
};

/* Learning costs about as much as this many matches save. Rationing it keeps a trace with no two
 * packets alike at the speed of the scanner. */
enum { LEARNING_COST = 128, FIRST_CREDIT = 512 * LEARNING_COST, MOST_CREDIT = 2 * FIRST_CREDIT };
enum { LEARNING_INTERVAL = 16 };

/* A packet that is not plain is scanned again by the reader. So after one, this many strangers of
 * its bucket are left to the reader at once. */
enum { REFUSALS = 15 };

void nc_init_store(nc_shapes *shapes, nc_arena *arena) {
    shapes->credit = FIRST_CREDIT;
    uint8_t *memory = nc_reserve(arena, (size_t)(NC_MAX_SKETCHES * SHAPE_LINES + STORE_LINES + 1) *
                                            NC_CACHE_LINE);
    shapes->sketches = (void *)(memory + (0 - (uintptr_t)memory) % NC_CACHE_LINE);
    memset(shapes->sketches, 0, NC_MAX_SKETCHES * sizeof(nc_shape));
    shapes->store = (uint8_t *)&shapes->sketches[NC_MAX_SKETCHES];
    shapes->sketches[NC_MAX_SKETCHES] = (nc_shape){.panes[0].expected = {1}};
    shapes->used = SHAPE_LINES;
}

static bool is_store_full(const nc_shapes *shapes) {
    return shapes->used > STORE_LINES - MOST_LINES;
}

void nc_prepare_run(nc_shapes *shapes) {
    shapes->sketch_count = 0;
    shapes->credit = NC_MIN(shapes->credit, MOST_CREDIT);
    if (is_store_full(shapes)) {
        memset(shapes->buckets, 0, sizeof shapes->buckets);
        shapes->used = SHAPE_LINES;
        shapes->era++;
        shapes->credit += FIRST_CREDIT / 2;
    }
}

typedef struct {
    nc_shape shape;
    nc_probe *probes; /* Room for MOST_PROBES. */
    nc_bytes frame;
    bool fits;
    bool fixes_phase, fixes_type;
} shape_draft;

/* Bytes are fixed in order, so only the last probe can cover this one. */
static void probe(shape_draft *draft, size_t at, uint8_t bits) {
    uint8_t *count = &draft->shape.probe_count;
    if (*count == 0 || at - draft->probes[*count - 1].at >= sizeof(uint64_t)) {
        draft->fits &= *count < MOST_PROBES;
        if (!draft->fits)
            return;
        draft->probes[(*count)++] = (nc_probe){.at = at};
    }
    nc_probe *last = &draft->probes[*count - 1];
    last->mask |= (uint64_t)bits << 8 * (at - last->at);
    last->expected = nc_load64(draft->frame.data + last->at) & last->mask;
}

static void fix(shape_draft *draft, const uint8_t *from, const uint8_t *to, uint8_t bits) {
    size_t tail = nc_tail_at(draft->frame.size);
    for (; from < to; from++) {
        size_t at = (size_t)(from - draft->frame.data);
        if (at >= NC_SHAPE_HEAD && at < tail) {
            probe(draft, at, bits);
            continue;
        }
        at -= at < NC_SHAPE_HEAD ? 0 : tail - NC_SHAPE_HEAD;
        nc_pane *pane = &draft->shape.panes[at / NC_PANE_BYTES];
        pane->mask[at % NC_PANE_BYTES] = bits;
        pane->expected[at % NC_PANE_BYTES] = *from & bits;
    }
}

/* Fixes a field's tag and extent, and its number too if `exact`. */
static void fix_field(shape_draft *draft, const nc_field *field, bool exact) {
    bool is_varint = field->type == NC_VARINT;
    const uint8_t *fixed_end = field->type == NC_DELIMITED ? nc_contents(field).data
                               : exact                     ? field->end
                                                           : field->head;
    fix(draft, field->start, fixed_end, 0xff);
    if (is_varint)
        fix(draft, fixed_end, field->end, 0x80);
}

/* A message that ends in a malformed field has no one shape. */
static void fix_legacy_event(shape_draft *draft, nc_bytes legacy) {
    const uint8_t *parsed = legacy.data;
    NC_EACH_FIELD (field, legacy) {
        fix_field(draft, &field, field.number == LegacyEvent_phase_tag);
        parsed = field.end;
    }
    draft->fits &= parsed == nc_end(legacy);
}

/* Times may hide among the fields of these two payloads, so their shapes go one level deeper. */
static void fix_payload(shape_draft *draft, const nc_field *payload) {
    nc_bytes contents = nc_contents(payload);
    const uint8_t *parsed = contents.data;
    bool is_event = payload->number == TracePacket_track_event_tag;
    NC_EACH_FIELD (field, contents) {
        fix_field(draft, &field,
                  is_event && draft->fixes_type && field.number == TrackEvent_type_tag);
        parsed = field.end;
        if (is_event && field.number == TrackEvent_legacy_event_tag && draft->fixes_phase)
            fix_legacy_event(draft, nc_contents(&field));
    }
    draft->fits &= parsed == nc_end(contents);
}

static void fix_fields(shape_draft *draft) {
    nc_bytes body = nc_find_bytes(draft->frame, Trace_packet_tag);
    fix(draft, draft->frame.data, body.data, 0xff);
    NC_EACH_FIELD (field, body) {
        fix_field(draft, &field,
                  field.number != TracePacket_timestamp_tag &&
                      field.number != TracePacket_sequence_id_tag &&
                      field.number != TracePacket_trusted_uid_tag &&
                      field.number != TracePacket_trusted_pid_tag);
        if (nc_is_message(&field, TracePacket_track_event_tag) ||
            nc_is_message(&field, TracePacket_track_descriptor_tag))
            fix_payload(draft, &field);
    }
}

static uint32_t lines_of(size_t size) {
    return (uint32_t)((size + NC_CACHE_LINE - 1) / NC_CACHE_LINE);
}

/* Returns the sketch itself if no mask can prove it. */
NC_NOINLINE static const nc_shape *learn(nc_shapes *shapes, const nc_shape *sketch, nc_bytes frame,
                                         uint16_t *bucket) {
    nc_probe probes[MOST_PROBES];
    shape_draft draft = {.shape = *sketch,
                         .probes = probes,
                         .frame = frame,
                         .fits = true,
                         .fixes_phase = nc_minds_phase(shapes, sketch->context.machine),
                         .fixes_type = shapes->describes_events};
    shapes->credit -= LEARNING_COST;
    fix_fields(&draft);
    if (!draft.fits)
        return sketch;
    size_t probe_bytes = draft.shape.probe_count * sizeof(nc_probe);
    size_t size = shapes->only_filters ? offsetof(nc_shape, is_bare_event) : sizeof(nc_shape);
    shapes->used += lines_of(probe_bytes);
    size_t way = 0;
    while (way < NC_BUCKET_WAYS - 1 && bucket[way])
        way++;
    bucket[way] = (uint16_t)shapes->used;
    uint8_t *shape = shapes->store + (size_t)shapes->used * NC_CACHE_LINE;
    shapes->used += lines_of(size);
    memcpy(shape - probe_bytes, probes, probe_bytes);
    return memcpy(shape, &draft.shape, size);
}

const nc_shape *nc_shape_of_stranger(nc_shapes *shapes, const nc_timeline *timeline, nc_bytes frame,
                                     size_t outline) {
    uint16_t *bucket = shapes->buckets[outline];
    nc_shape *sketch = &shapes->sketches[shapes->sketch_count];
    if (frame.size > LARGEST_FRAME || shapes->sketch_count == NC_MAX_SKETCHES)
        return NULL;
    uint8_t *refusals = &shapes->refusals[outline];
    if (*refusals > 0 || !nc_sketch_shape(shapes, timeline, frame, sketch)) {
        *refusals = *refusals > 0 ? *refusals - 1 : REFUSALS;
        return NULL;
    }
    shapes->sketch_count++;
    /* Past the first few, a shape that is seen once is not worth its cost, or another's place. */
    bool is_early = shapes->used < EARLY_LINES && bucket[NC_BUCKET_WAYS - 1] == 0;
    bool learns = shapes->credit >= LEARNING_COST && !is_store_full(shapes) &&
                  (is_early || ++shapes->misses % LEARNING_INTERVAL == 0);
    return learns ? learn(shapes, sketch, frame, bucket) : sketch;
}
