#include "framing/import.h"

enum { SHARE_OF_TABLES = 4 };

#define SMALLEST_ARENA (4 * NC_MIB)

_Static_assert((int)NC_SPILL_BLOCK <= (int)NC_ENOUGH_PACKETS, "enough packets fill a parcel");

size_t nc_import_size(const normclock_options *options) {
    return NC_MAX(options->limits.table_bytes / SHARE_OF_TABLES, SMALLEST_ARENA);
}

void nc_import_init(nc_import *import, nc_arena *arena, nc_spill *spill,
                    const normclock_options *options) {
    *import = (nc_import){.options = options, .spill = spill};
    nc_arena_split(arena, &import->arena, nc_import_size(options), "bytes for importing");
}

void nc_import_share(nc_import *import, nc_converted *converted, nc_arena *lasting) {
    import->converted = converted;
    import->lasting = lasting;
}

void nc_import_rewind(nc_import *import) {
    import->is_on = import->converted && import->converted->outcome;
    import->importing = NULL;
    import->given = 0;
}

static bool has_failed(const nc_import *import) {
    return import->importing->notes.status != NORMCLOCK_OK;
}

static void take(nc_import *import, nc_bytes bytes) {
    if (!import->is_taking)
        import->importing->notes.causes[NORMCLOCK_SKIPPED_DAMAGE].amount += bytes.size;
    else if (bytes.size > 0 && !has_failed(import))
        import->importer->take(import->importer, bytes);
    import->size += bytes.size;
}

void nc_import_begin(nc_import *import, const nc_foreign_format *format, const nc_bytes start[2],
                     nc_yield latest) {
    nc_arena_reset(&import->arena);
    nc_importing *importing = import->importing = NC_NEW(&import->arena, nc_importing);
    importing->options = import->options;
    importing->arena = &import->arena;
    importing->spill = import->spill;
    nc_packets_init(&importing->packets, &import->arena, import->options->limits.packet_bytes);
    import->is_on = import->is_taking = true;
    import->has_ended = false;
    import->size = 0;
    import->interruption = latest;
    if (import->converted)
        import->converted->blocks.count = 0;
    import->importer = format->open(importing);
    take(import, start[0]);
    take(import, start[1]);
}

static void meet_damage(nc_import *import, nc_yield damage) {
    nc_faults *notes = &import->importing->notes;
    notes->offset = import->size;
    if (!nc_may_skip_damage(import->importing, nc_describe_flaw(damage.flaw)))
        return;
    notes->causes[NORMCLOCK_SKIPPED_DAMAGE].amount += damage.size;
    if (damage.is_unverified)
        nc_note(notes, NORMCLOCK_UNVERIFIED_MEMBER, "corrupt, but too large to hold back");
    import->is_taking &= import->importer->skip != NULL;
    if (import->is_taking)
        import->importer->skip(import->importer);
}

static void end_input(nc_import *import, bool is_cut) {
    nc_faults *notes = &import->importing->notes;
    import->has_ended = true;
    import->importer->end(import->importer);
    notes->offset = import->size;
    if (is_cut && notes->causes[NORMCLOCK_CUT_SHORT].notice.count == 0)
        nc_note(notes, NORMCLOCK_CUT_SHORT, "the compressed file is cut short");
}

/* False if that takes another chunk. */
static bool feed_importer(nc_import *import, nc_feeder *feeder, const nc_chunk *chunk,
                          uint8_t **buffer) {
    nc_yield parcel = import->interruption;
    import->interruption.flow = NC_FLOW_BYTES;
    nc_bytes bytes = NC_NO_BYTES;
    if (has_failed(import)) {
        parcel.flow = NC_FLOW_ENDED;
    } else if (parcel.flow == NC_FLOW_BYTES &&
               (bytes = nc_feed_in_place(feeder, chunk)).size == 0) {
        parcel = nc_feed(feeder, chunk, buffer);
        bytes = (nc_bytes){*buffer, parcel.size};
    }
    switch (parcel.flow) {
    case NC_FLOW_HUNGRY: return false;
    case NC_FLOW_BYTES: take(import, bytes); break;
    case NC_FLOW_DAMAGED: meet_damage(import, parcel); break;
    default: end_input(import, parcel.flow == NC_FLOW_CUT);
    }
    return true;
}

/* Up to a block of the packets that the importer has for now. */
static nc_bytes next_packets(nc_import *import) {
    nc_buffer *out = &import->importing->packets.out;
    nc_bytes left = nc_after(nc_buffer_bytes(out), import->given);
    if (left.size < NC_SPILL_BLOCK) {
        out->at = (uint8_t *)memmove(out->start, left.data, left.size) + left.size;
        import->given = 0;
        while (!nc_packets_are_enough(&import->importing->packets) &&
               import->importer->give(import->importer)) {
        }
        left = nc_buffer_bytes(out);
    }
    left.size = NC_MIN(left.size, NC_SPILL_BLOCK);
    import->given += left.size;
    return left;
}

static void keep(nc_import *import, nc_bytes packets) {
    nc_converted *converted = import->converted;
    if (packets.size > 0) {
        nc_spilled block = {nc_spill_put(import->spill, packets), (uint32_t)packets.size};
        *NC_PUSH(import->lasting, converted->blocks) = block;
    } else if (!converted->outcome) {
        nc_import_outcome *outcome = NC_NEW(import->lasting, nc_import_outcome);
        *outcome = (nc_import_outcome){import->importing->notes, import->size};
        converted->outcome = outcome;
    }
}

static nc_yield replay(nc_import *import, uint8_t *to) {
    if (import->given == import->converted->blocks.count)
        return (nc_yield){.flow = NC_FLOW_ENDED};
    nc_spilled block = import->converted->blocks.at[import->given++];
    nc_spill_get(import->spill, block.number, to, block.size);
    return (nc_yield){.flow = NC_FLOW_BYTES, .size = block.size};
}

nc_yield nc_import_read(nc_import *import, nc_feeder *feeder, const nc_chunk *chunk,
                        uint8_t **buffer) {
    if (!import->importing)
        return replay(import, *buffer);
    nc_bytes packets;
    while ((packets = next_packets(import)).size == 0 && !import->has_ended)
        if (!feed_importer(import, feeder, chunk, buffer))
            return (nc_yield){.flow = NC_FLOW_HUNGRY};
    if (import->converted)
        keep(import, packets);
    memcpy(*buffer, packets.data, packets.size);
    return (nc_yield){.flow = packets.size ? NC_FLOW_BYTES : NC_FLOW_ENDED, .size = packets.size};
}

void nc_import_tell(const nc_import *import, nc_faults *faults) {
    if (import->is_on)
        nc_adopt_faults(faults, import->importing ? &import->importing->notes
                                                  : &import->converted->outcome->notes);
}

uint64_t nc_imported_size(const nc_import *import) {
    return import->importing ? import->size : import->converted->outcome->size;
}
