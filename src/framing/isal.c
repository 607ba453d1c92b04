#include "framing/isal.h"

#if __has_include(<isa-l/igzip_lib.h>)
#include <isa-l/igzip_lib.h>
#include <limits.h>

#pragma weak isal_inflate_init
#pragma weak isal_inflate

enum { MOST_HELD_LITERALS = 2, LONGEST_SYMBOLS = 12 /* Bytes for those and a match. */ };

struct nc_isal {
    struct inflate_state state, copy;
};

size_t nc_isal_size(void) {
    return isal_inflate ? sizeof(nc_isal) : 0;
}

void nc_isal_begin(nc_isal *self) {
    isal_inflate_init(&self->state);
    self->state.crc_flag = ISAL_GZIP_NO_HDR_VER;
}

static nc_inflation call_isal(struct inflate_state *isal, nc_bytes *input, uint8_t *to,
                              size_t *size) {
    isal->next_in = (uint8_t *)input->data;
    isal->avail_in = (uint32_t)NC_MIN(input->size, INT_MAX);
    isal->next_out = to;
    isal->avail_out = (uint32_t)*size;
    int result = isal_inflate(isal);
    *input = nc_between(isal->next_in, nc_end(*input));
    *size -= isal->avail_out;
    return result != ISAL_DECOMP_OK                 ? NC_INFLATE_FAILED
           : isal->block_state == ISAL_BLOCK_FINISH ? NC_INFLATED
                                                    : NC_INFLATING;
}

static nc_inflation call_isal_bytewise(struct inflate_state *isal, nc_bytes *input, uint8_t *to,
                                       size_t *size) {
    nc_inflation result = NC_INFLATING;
    size_t room = *size, offered = 0;
    *size = 0;
    do {
        nc_bytes byte = {input->data, offered};
        size_t made = room - *size;
        result = call_isal(isal, &byte, to + *size, &made);
        *input = nc_after(*input, offered - byte.size);
        *size += made;
        offered = 1;
    } while (result == NC_INFLATING && input->size > 0 && *size < room);
    return result;
}

/* At damage, its fast loop counts bytes that it never wrote. With little input it is exact. */
nc_inflation nc_isal_inflate(nc_isal *self, nc_bytes *input, uint8_t *to, size_t *size) {
    nc_bytes all = *input;
    size_t room = *size;
    self->copy = self->state;
    nc_inflation result = call_isal(&self->state, input, to, size);
    if (result != NC_INFLATE_FAILED)
        return result;
    self->state = self->copy;
    *input = all;
    *size = room;
    return call_isal_bytewise(&self->state, input, to, size);
}

/* ISA-L decodes up to three symbols at once, and none of them if the last is incomplete. The whole
 * ones are literals: the bytes that stay the same whatever came before and whatever follows. */
size_t nc_isal_rest(nc_isal *self, uint8_t *to) {
    if (self->state.block_state != ISAL_BLOCK_CODED)
        return 0;
    size_t sure = MOST_HELD_LITERALS;
    for (int filler = 0; filler <= UINT8_MAX && sure > 0; filler++) {
        struct inflate_state *trial = &self->copy;
        uint8_t sequel[LONGEST_SYMBOLS], made[MOST_HELD_LITERALS];
        *trial = self->state;
        memset(trial->tmp_out_buffer, filler, sizeof trial->tmp_out_buffer);
        memset(sequel, filler, sizeof sequel);
        size_t size = sure;
        call_isal_bytewise(trial, &(nc_bytes){sequel, sizeof sequel}, made, &size);
        if (filler == 0)
            memcpy(to, made, size);
        for (sure = 0; sure < size && made[sure] == to[sure];)
            sure++;
    }
    self->state.block_state = ISAL_BLOCK_FINISH;
    return sure;
}

#else

size_t nc_isal_size(void) {
    return 0;
}

void nc_isal_begin(nc_isal *self) {
    (void)self;
}

nc_inflation nc_isal_inflate(nc_isal *self, nc_bytes *input, uint8_t *to, size_t *size) {
    (void)self, (void)input, (void)to, (void)size;
    return NC_INFLATE_FAILED;
}

size_t nc_isal_rest(nc_isal *self, uint8_t *to) {
    (void)self, (void)to;
    return 0;
}

#endif
