/* Runs an importer on the decompressed input, and gives its packets in parcels. */
#pragma once

#include "formats/importer.h"
#include "framing/feeder.h"

/* What came of an import, besides its packets. */
typedef struct {
    nc_faults notes;
    uint64_t size; /* Of the input, decompressed. */
} nc_import_outcome;

/* An input's packets, which one job leaves in scratch space for later ones. All zeros is none. */
typedef struct {
    NC_ARRAY(nc_spilled) blocks;
    const nc_import_outcome *outcome; /* NULL until they are all there. */
} nc_converted;

typedef struct {
    const normclock_options *options;
    nc_spill *spill;
    nc_arena arena;
    bool is_on;

    nc_importing *importing; /* NULL if the packets are an earlier job's. */
    nc_importer *importer;
    nc_yield interruption; /* One that came before the importer did. */
    bool is_taking, has_ended;
    uint64_t size;
    size_t given; /* Of the importer's buffer in bytes, or of `converted` in blocks. */

    nc_converted *converted; /* May be NULL. */
    nc_arena *lasting;       /* For that. */
} nc_import;

size_t nc_import_size(const normclock_options *options);
void nc_import_init(nc_import *import, nc_arena *arena, nc_spill *spill,
                    const normclock_options *options);

/* Before a job's first reading: it takes the packets from `converted` if they are there, and else
 * leaves them there, should the input be imported. */
void nc_import_share(nc_import *import, nc_converted *converted, nc_arena *lasting);

void nc_import_rewind(nc_import *import);

/* The input so far is these two pieces, and then `latest`, unless that gave bytes. */
void nc_import_begin(nc_import *import, const nc_foreign_format *format, const nc_bytes start[2],
                     nc_yield latest);

/* As nc_feed(), but it never gives damage or a cut: those are among the notes. */
nc_yield nc_import_read(nc_import *import, nc_feeder *feeder, const nc_chunk *chunk,
                        uint8_t **buffer);

/* Adds the importer's notices and error to the job's, at the end of a reading. */
void nc_import_tell(const nc_import *import, nc_faults *faults);

/* Of the decompressed input so far. */
uint64_t nc_imported_size(const nc_import *import);
