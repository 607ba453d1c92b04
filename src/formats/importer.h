/* A reader of another format. It takes the decompressed input once, from start to end, and gives
 * Perfetto packets. Nothing above it knows the difference. */
#pragma once

#include "base/spill.h"
#include "formats/packets.h"

/* What an importer has to work with. */
typedef struct {
    const normclock_options *options;
    nc_arena *arena; /* Its own. To fail at once, use `arena->faults`. */
    nc_spill *spill; /* For a sorter or a tape. */
    nc_packets packets;

    /* For nc_note(), with offsets in the importer's input. They reach the job after the last
     * packet, in every reading. An error that is set here ends the input, and is reported after the
     * packets that are left. */
    nc_faults notes;
} nc_importing;

typedef struct nc_importer nc_importer;

/* The first member of each importer's own structure. What it writes must not depend on how the
 * input is divided. */
struct nc_importer {
    /* Takes all of these bytes, which last only for the call. It writes no packets. */
    void (*take)(nc_importer *self, nc_bytes bytes);

    /* Under salvage: some bytes are missing here. If this is NULL, the input ends instead. */
    void (*skip)(nc_importer *self);

    /* No more bytes come, perhaps because of an error in `notes`. It writes no packets. */
    void (*end)(nc_importer *self);

    /* Writes packets, and stops once nc_packets_are_enough(). False if it has no more for now, and
     * only then does more input come. */
    bool (*give)(nc_importer *self);
};

typedef struct {
    /* From the first NC_SNIFF_BYTES, or from the whole input if that is shorter. */
    bool (*recognises)(nc_bytes start);
    nc_importer *(*open)(nc_importing *importing);
} nc_foreign_format;

enum { NC_SNIFF_BYTES = 512 };

/* NULL if no importer reads it. */
const nc_foreign_format *nc_format_of(nc_bytes start);

/* Reports damage at `notes.offset`. True if the importer is to skip it, as under salvage, and add
 * the bytes to the amount of NORMCLOCK_SKIPPED_DAMAGE. Otherwise it must take nothing more. */
bool nc_may_skip_damage(nc_importing *importing, const char *complaint);
