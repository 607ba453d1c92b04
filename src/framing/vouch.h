/* Judges whether a frame that parses can be believed, for salvage.
 *
 * When bytes go missing from a packet, its length takes in as many of those that follow. The splice
 * often parses, with a false time or sequence, and the damage shows only after it. */
#pragma once

#include "packet/scan.h"

typedef struct {
    nc_bytes bytes; /* From the frame's start. */
    bool is_all, expects_sequence;
    size_t packet_limit; /* No more than this many bytes are asked for, or one for a large frame. */
} nc_evidence;

typedef enum {
    NC_CREDIBLE,
    NC_NEEDS_MORE, /* Never if the bytes are all. Any other answer stands whatever follows. */
    NC_REMNANT,    /* It is a part of some packet. */
    NC_BEFORE_DAMAGE,
} nc_credit;

/* The first `size` bytes are the frame. */
nc_credit nc_vouch(nc_evidence evidence, size_t size, size_t *missing);

/* Whether a part that has to be a message is not one. */
bool nc_has_damaged_payload(const nc_packet *packet);
