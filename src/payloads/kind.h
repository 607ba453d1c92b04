/* A kind of payload: what it is called, where its times are, what it holds, and how to write a
 * part of it. Each file in kinds/ defines a list of related ones, which the build collects. */
#pragma once

#include "base/output.h"
#include "packet/scan.h"
#include "timeline/sites.h"

typedef struct nc_parser nc_parser;
typedef struct nc_portion nc_portion;

typedef struct {
    uint32_t field; /* Of TracePacket. */
    const char *name;

    /* Later events need it wherever it lies, so every piece of a cut has it. */
    bool is_state;

    /* But a cut says the same in packets of its own, and so has it only inside the window. */
    bool is_restated;

    /* Its items are at its packet's time, and reading it changes how no other packet is read or
     * written, unless it has its `state_field`. A cut passes over those outside its window. */
    bool stands_alone;

    /* The field inside an event's payload that describes later ones, if any. */
    uint32_t state_field;

    const nc_site *sites; /* Up to one with no path; may be NULL. */

    /* Delivers its items. If this is NULL, it is one item with no events, at the packet's time. */
    void (*read)(nc_parser *parser, nc_bytes payload);

    /* Writes the fields of a payload with the chosen items only. May be NULL for one item. */
    void (*write)(nc_portion *portion);

    /* Why a cut cannot show it as the whole trace does; NULL if it can. */
    const char *why_inexact;
} nc_kind;

/* NC_SITES({path, clock, unit, kind}, ...) */
#define NC_SITES(...) ((const nc_site[]){__VA_ARGS__, {.unit = 0}})

/* Declares and begins the list of kinds/NAME.c, which ends with NC_LAST_KIND. */
#define NC_KINDS(name)                                                                             \
    extern const nc_kind nc_##name##_kinds[];                                                      \
    const nc_kind nc_##name##_kinds[]

#define NC_LAST_KIND                                                                               \
    { .field = 0 }

/* NULL if we do not know the field. This searches. */
const nc_kind *nc_kind_of(uint32_t field);

/* The sites of every kind, as one tree. */
const nc_site_node *nc_all_sites(nc_arena *arena);

enum {
    NC_SEQUENCE_STATE = 1, /* Flags, interned data and defaults. */
    NC_STATE_PAYLOAD = 2,  /* Also the descriptors inside an event's payload. */
    NC_EVENT_PAYLOAD = 4,
};

/* Writes these parts of a packet and the numbers that say whose it is, but not its time. Returns
 * those of the parts that it has. */
unsigned nc_put_parts(nc_buffer *out, const nc_packet *packet, unsigned parts);
