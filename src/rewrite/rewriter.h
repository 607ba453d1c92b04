/* Writes packets with their times on the output clock, and every other byte as it was. */
#pragma once

#include "timeline/consumer.h"
#include "wire/write.h"

typedef struct {
    bool is_set;
    uint32_t resets;
    int64_t total_us; /* As the input had it. */
    int64_t moved_us; /* How far the output is from that. */
} nc_written_total;

/* What the output has told its reader of another machine. */
typedef struct {
    bool is_linked; /* Its copy of the output clock reads the same as the host's. */
    bool is_known, has_default_clock;
    bool has_converted;
} nc_written_machine;

/* How the records of a list begin, up to the tag after their time, and how their times move. */
typedef struct {
    uint64_t mask[2], expected[2];
    unsigned time_at, time_width, moved_width; /* The last is 0 until there is a layout. */
    uint64_t time_bits, low, range, offset;    /* Each spread as a varint is. */
} nc_record_layout;

/* The values of a site, from `low` up to `low + width`, that all move by `offset`. */
typedef struct {
    const nc_site *site;
    nc_span span; /* It follows from these nanoseconds having `ns_offset` to the output clock. */
    int64_t ns_offset;
    int64_t low;
    uint64_t width;
    int64_t offset;
    nc_record_layout layout;
} nc_steady;

/* Writes a run's packets at `to`, and returns the end. */
typedef uint8_t *nc_run_writer(const nc_plain *packets, size_t count, uint8_t *to);
nc_run_writer nc_write_run_portable, nc_write_run_avx2;

typedef struct {
    nc_stage *stage;
    nc_run_writer *write_run;
    nc_steady steady; /* The next packet is likely to move as the last did. */
    bool has_announced, has_named_clock;
    NC_ARRAY(nc_written_machine) machines;
    NC_ARRAY(int64_t) drifts; /* By series of snapshots: the latest sync that it has been given. */
    /* The legacy total that a reader of the output has, by sequence and piece. */
    NC_TABLE(nc_written_total) totals;
} nc_rewriter;

/* Once for each reading of the input. */
void nc_rewriter_begin(nc_rewriter *rewriter, nc_stage *stage);

/* Writes the packets about clocks, if any, that must come before this one. */
void nc_put_clock_packets(nc_rewriter *rewriter, const nc_entry *entry, nc_buffer *out);

/* True if the packet is right as it is. */
bool nc_needs_no_rewrite(const nc_rewriter *rewriter, const nc_entry *entry);

void nc_put_rewritten(nc_rewriter *rewriter, const nc_entry *entry, unsigned piece, nc_buffer *out);

void nc_put_plain(const nc_rewriter *rewriter, const nc_plain *packets, size_t count, size_t size,
                  nc_buffer *out);

/* Makes `edited` the same packet as `entry` but for its fields, and placed at `*time` if that is
 * given. Its legacy times must be gone or unchanged. */
void nc_edit_entry(const nc_entry *entry, nc_bytes body, const int64_t *time, nc_entry *edited);

/* Starts a packet that we add, on the same sequence and machine as `packet`. */
nc_nest nc_open_added_packet(nc_buffer *out, const nc_packet *packet);

/* The filter: the consumer that writes every packet. */
nc_consumer *nc_filter_new(nc_stage *stage);

/* The same with its output thrown away, for its notices and errors. It takes only entries: a run of
 * plain packets gives neither. */
nc_consumer *nc_dry_filter_new(nc_stage *stage);
