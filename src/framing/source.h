/* Gives the bytes of a trace to the main reader, and to a scout that reads ahead of it.
 *
 * Each has its own position in plain input, which the caller pushes again. A decoder can neither go
 * back nor be copied, so compressed input is decoded once, and what the scout takes is queued for
 * the main reader. All of it may be queued for a second reading as well. Input in another
 * format is treated as compressed, with its importer as the last decoder. */
#pragma once

#include "framing/container.h"
#include "framing/import.h"

/* What the two share. */
typedef struct {
    enum { NC_INPUT_UNSEEN, NC_INPUT_PLAIN, NC_INPUT_PACKED } kind;
    nc_feeder feeder;
    nc_import import;
    nc_expander expander;
    nc_queue ahead, for_later;
    bool keeps, is_replaying;
} nc_input;

typedef struct {
    nc_input *input;
    uint8_t *buffer;
    bool is_scout;     /* It always copies, and so can read on after the chunk has gone. */
    uint64_t position; /* In plain input. */
} nc_source;

size_t nc_input_size(const normclock_options *options);

/* False if memory is short. */
bool nc_input_init(nc_input *input, nc_arena *arena, nc_spill *spill,
                   const normclock_options *options);
void nc_input_close(nc_input *input);

/* Makes the next reading keep what it decompresses for the one after it. */
enum { NC_KEEPING_SIZE = 3 * NC_QUEUE_SIZE };
void nc_input_keep(nc_input *input, nc_arena *arena, nc_spill *spill);

/* Whether a second reading needs none of the input pushed again. */
NC_INLINE bool nc_input_is_kept(const nc_input *input) {
    return input->keeps && input->kind == NC_INPUT_PACKED;
}

/* Waits until no helper uses the chunk. */
void nc_input_settle(nc_input *input);

void nc_source_init(nc_source *source, nc_arena *arena, nc_input *input, bool is_scout);

/* Rewinds the input too, or goes back to what it has kept. */
void nc_source_rewind(nc_source *source);

/* From now on it gives the packets that an importer makes. The rest is for nc_import_begin(). */
void nc_source_import(nc_source *source, const nc_foreign_format *format, const nc_bytes start[2],
                      nc_yield latest);

/* Of the next byte of input that it wants. */
uint64_t nc_source_position(const nc_source *source);

/* False while there are bytes that the scout has decoded and could not get again. */
bool nc_source_can_fork(const nc_source *source);

/* Makes `fork` go on from where `source` is, with these bytes of it unread. */
void nc_source_fork(nc_source *fork, const nc_source *source, nc_bytes *unread);

/* The bytes are valid until the next call. They may be the chunk's own. */
nc_yield nc_source_read(nc_source *source, const nc_chunk *chunk, nc_bytes *bytes);

bool nc_source_lends_chunk(const nc_source *source, nc_bytes bytes);

/* Gives back bytes that were the chunk's own, to be pushed again. */
void nc_source_unread(nc_source *source, nc_bytes *unread);
