/* Gives a packet of one input the ids that it has in the merge. */
#pragma once

#include "base/map.h"
#include "timeline/shapes.h"
#include "wire/write.h"

enum { NC_LAYOUT_IDS = 2, NC_LAYOUTS = 4096 };

/* Where the ids are in the packets that the filter writes for one shape. */
typedef struct {
    uint64_t shape; /* Its serial. */
    uint16_t size;  /* Of the body. */
    bool is_usual;  /* The rest means something. */
    nc_region sequence;

    /* Of each id's first word. An absent id is at the body's end, and has no bits. */
    uint16_t id_at[NC_LAYOUT_IDS];
    uint64_t value_bits[NC_LAYOUT_IDS], salts[NC_LAYOUT_IDS];
} nc_id_layout;

typedef struct {
    nc_arena *arena;
    uint64_t salt; /* Changes track uuids, flow ids and legacy ids. With 0, sequences stay too. */

    nc_map sequences;      /* This input's ids, to the merge's. */
    nc_map used_sequences; /* On its machine. */
    uint32_t last_spare_sequence;

    uint32_t legacy_label; /* Unless 0, for Chrome's legacy packets that name no clock. */
    bool drops_snapshots, drops_sync_hosts;
    bool drops_ranges; /* Of interest: a viewer hides all of a machine's earlier track events. */

    nc_id_layout *layouts; /* NC_LAYOUTS of them, zeroed for each input that has a salt. */
} nc_relabeller;

/* Leaves the input's own sequence ids unused by the next input of the machine. */
void nc_reserve_sequence(nc_relabeller *self, uint32_t id);

/* Distinct for each number but 0. */
uint64_t nc_salt_of(uint32_t number);

/* Writes a frame, and any packet in it on that machine. */
void nc_put_relabelled(nc_relabeller *self, const nc_field *frame, uint32_t machine,
                       nc_buffer *out);

/* The same but faster, for what the filter has made of a run that names no machine. Needs a salt.
 */
void nc_put_run_relabelled(nc_relabeller *self, const nc_run *run, nc_bytes frames,
                           uint32_t machine, nc_buffer *out);

/* The same but faster, for whole frames that have no machine yet and need no other change. */
void nc_put_on_machine(nc_relabeller *self, nc_bytes frames, uint32_t machine, nc_output *output);
