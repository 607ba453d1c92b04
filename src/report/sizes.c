/* How many bytes a cut would write for each stretch of time. It goes by packets, since to look at
 * every event of a bundle would cost more than all the rest of a report.
 *
 * A cut has the packets in its window, the state that lasts for the whole trace, and what has been
 * interned by its start and not cleared. */
#include "report/reporter.h"

enum { MOST_CELLS = 6000, NARROWEST = 10, FRAME_HEAD = 2 };

/* A packet with many times is spread evenly over them, in parts of no less than this. */
enum { SMALLEST_PART = 64 };

/* A packet's ids and flags take no more, and a smaller payload has no descriptor worth counting. */
enum { LONGEST_ENVELOPE = 24, SMALLEST_DESCRIBING = 1024 };

/* As a run and an entry both know it. */
typedef struct {
    int64_t time;
    uint32_t sequence, field;
    size_t kept; /* Its body, less its label and its timestamp's value. */
    nc_bytes payload;
    bool is_bare_event;
} packet_facts;

void nc_begin_sizes(nc_reporter *self) {
    self->sizes = nc_new_buckets(self->arena, NARROWEST, MOST_CELLS);
}

static nc_cell *add_bytes(nc_reporter *self, int64_t time, int64_t bytes) {
    nc_cell *cell = nc_cell_at(&self->sizes, 0, time);
    cell->count += bytes;
    return cell;
}

static void spread_bytes(nc_reporter *self, nc_span times, int64_t bytes) {
    const int64_t length = nc_subtract_saturating(times.last, times.first);
    const int64_t parts = NC_MIN(nc_bucket_of(&self->sizes, length), bytes / SMALLEST_PART) + 1;
    for (int64_t part = 0; part < parts; part++)
        add_bytes(self, times.first + part * (length / parts) + length / parts / 2,
                  bytes / parts + (part < bytes % parts));
}

static void add_interned(nc_reporter *self, uint32_t sequence, int64_t time, int64_t bytes) {
    *NC_SLOT(self->arena, self->interned_bytes, sequence) += bytes;
    nc_cell_at(&self->sizes, 0, time)->extra += bytes;
}

NC_INLINE int64_t size_in_cut(int64_t time, size_t kept) {
    return (int64_t)(FRAME_HEAD + kept + nc_varint_size((uint64_t)time));
}

static const nc_kind *kind_of(const nc_reporter *self, uint32_t field) {
    return field < NC_CACHED_KINDS ? self->playback.query->parser.cached[field].kind : NULL;
}

/* Returns the cell that has it, if any does. */
static nc_cell *add_packet(nc_reporter *self, const packet_facts *packet) {
    const nc_kind *kind = kind_of(self, packet->field);
    const size_t beside = packet->kept - NC_MIN(packet->payload.size, packet->kept);
    if (packet->field == TracePacket_track_descriptor_tag) {
        self->descriptors.items++;
        self->descriptors.bytes += packet->kept + FRAME_HEAD;
        return NULL;
    }
    if (kind && kind->is_state && !kind->is_restated) {
        self->lasting_bytes += size_in_cut(packet->time, packet->kept);
        return NULL;
    }
    if (kind && kind->state_field && packet->payload.size >= SMALLEST_DESCRIBING)
        self->lasting_bytes += (int64_t)nc_find_bytes(packet->payload, kind->state_field).size;
    if (!packet->is_bare_event && beside > LONGEST_ENVELOPE)
        add_interned(self, packet->sequence, packet->time, (int64_t)beside);
    return self->playback.query->selection
               ? NULL
               : add_bytes(self, packet->time, size_in_cut(packet->time, packet->kept));
}

/* Most packets are bare events in the same bucket as the one before, and are summed here. */
void nc_size_run(nc_reporter *self, const nc_run *run) {
    const nc_plain *plain = run->packets, *const end = plain + (run->is_lost ? 0 : run->count);
    while (plain < end) {
        const nc_shape *shape = plain->shape;
        const int64_t time = plain->time;
        nc_cell *cell = add_packet(self, &(packet_facts){time, plain->sequence,
                                                         shape->payload_field, shape->kept_size,
                                                         nc_region_of(shape->payload, plain->frame),
                                                         shape->is_bare_event});
        const uint64_t same_bits = UINT64_MAX << self->sizes.width_log2;
        int64_t bytes = 0;
        for (plain++; cell && plain < end && !((uint64_t)(plain->time ^ time) & same_bits) &&
                      plain->shape->is_bare_event;
             plain++)
            bytes += size_in_cut(plain->time, plain->shape->kept_size);
        if (cell)
            cell->count += bytes;
    }
}

void nc_size_entry(nc_reporter *self, const nc_entry *entry, nc_span times) {
    const nc_packet *packet = &entry->frame.packet;
    const nc_parser *parser = &self->playback.query->parser;
    const uint32_t parts = packet->has & (NC_HAS(NC_TRACK_EVENT) | NC_HAS(NC_INTERNED));
    const int64_t size = (int64_t)entry->frame.bytes.size;
    const int64_t time = nc_span_is_empty(times) ? parser->latest : times.first;
    size_t kept = packet->body.size;
    if (entry->outcome >= NC_LOST)
        return;
    kept -= packet->has & NC_HAS_LABEL ? packet->label_field.size : 0;
    kept -= packet->has & NC_HAS_TIMESTAMP ? packet->timestamp_field.size - 1 : 0;
    if (packet->has & NC_HAS_CLEAR && entry->sequence < self->interned_bytes.count)
        add_interned(self, entry->sequence, time, -self->interned_bytes.at[entry->sequence]);

    if (times.first == times.last ||
        (nc_span_is_empty(times) &&
         packet->has & (NC_HAS(NC_INTERNED) | NC_HAS(NC_TRACK_DESCRIPTOR))))
        add_packet(self, &(packet_facts){time, entry->sequence, packet->payload_field, kept,
                                         packet->payload, parts == NC_HAS(NC_TRACK_EVENT)});
    else if (nc_span_is_empty(times))
        self->lasting_bytes += size;
    else if (!self->playback.query->selection)
        spread_bytes(self, times, size);
}

/* A cut describes each track once, however often the trace does. */
int64_t nc_lasting_bytes(const nc_reporter *self, int64_t start) {
    const nc_source_count all = self->descriptors;
    const uint64_t tracks = NC_MIN(self->playback.query->catalog->descriptors.count, all.items);
    int64_t bytes = self->lasting_bytes + (int64_t)(tracks ? all.bytes / all.items * tracks : 0);
    NC_EACH (strip, self->sizes.strips)
        NC_EACH (cell, strip->cells)
            bytes += cell->bucket < nc_bucket_of(&self->sizes, start) ? cell->extra : 0;
    return bytes;
}

void nc_size_item(nc_reporter *self, const nc_item *item) {
    if (item->role != NC_ITEM_IS_STATE)
        add_bytes(self, item->time, item->size);
}
