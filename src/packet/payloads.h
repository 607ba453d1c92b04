/* What each kind of payload is called, and whether it is an event or state that events need. */
#pragma once

#include "base/output.h"
#include "packet/scan.h"

typedef enum {
    NC_ROLE_EVENT, /* Also every payload that we do not know. */
    NC_ROLE_LEVEL, /* An event whose values hold until the next of its kind. */
    NC_ROLE_STATE
} nc_role;

typedef struct {
    const char *name; /* NULL if the field is unknown. */
    nc_role role;
    uint32_t state_field; /* The field inside an event that describes later ones, if any. */
} nc_payload;

nc_payload nc_payload_of(uint32_t field);

/* The name of an ftrace event's field, or NULL. */
const char *nc_ftrace_event_name(uint32_t field);

enum {
    NC_SEQUENCE_STATE = 1, /* Flags, interned data and defaults. */
    NC_STATE_PAYLOAD = 2,  /* Also the descriptors inside an event's payload. */
    NC_EVENT_PAYLOAD = 4,
};

/* Writes these parts of a packet and the numbers that say whose it is, but not its time. Returns
 * those of the parts that it has. */
unsigned nc_put_parts(nc_buffer *out, const nc_packet *packet, unsigned parts);
