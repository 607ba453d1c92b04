/* Offsets in a frame, which hold for every frame of one shape. */
#pragma once

#include "wire/varint.h"

/* A varint at a fixed offset in the frame. */
typedef struct {
    uint64_t bits; /* Its value's bits among its first eight bytes; 0 if the field is absent. */
    uint16_t at;
    uint8_t size;
} nc_slot;

typedef struct {
    uint16_t at, size;
} nc_region;

NC_INLINE nc_region nc_region_in(const uint8_t *frame, const uint8_t *from, const uint8_t *to) {
    return (nc_region){(uint16_t)(from - frame), (uint16_t)(to - from)};
}

NC_INLINE nc_slot nc_slot_in(const uint8_t *frame, const uint8_t *from, const uint8_t *to) {
    nc_region value = nc_region_in(frame, from, to);
    return (nc_slot){~NC_CONTINUATION_BITS >> (64 - 8 * NC_MIN(value.size, 8)), value.at,
                     (uint8_t)value.size};
}

NC_INLINE uint64_t nc_slot_value(const nc_slot *slot, const uint8_t *frame) {
    const uint8_t *at = frame + slot->at;
    uint64_t value = nc_extract(nc_load64(at), slot->bits);
    if (NC_UNLIKELY(slot->size > 8))
        value |= (uint64_t)(at[8] & 0x7f) << 56 | (uint64_t)(slot->size > 9 ? at[9] : 0) << 63;
    return value;
}

NC_INLINE nc_bytes nc_region_of(nc_region region, const uint8_t *frame) {
    return (nc_bytes){frame + region.at, region.size};
}
