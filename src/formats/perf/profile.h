/* What has been read of a recording, and is not written yet. A file's build ids, its symbols and
 * its tie to the wall clock come at its end, so it is read whole first. A pipe goes round by round.
 */
#pragma once

#include "base/sorter.h"
#include "formats/importer.h"
#include "formats/perf/events.h"
#include "formats/perf/files.h"

/* Beside each, what a happening's `detail` and `words` are. */
typedef enum {
    NC_SAMPLED, /* How many readings; the period, the address, their ids and values, the chain. */
    NC_MAPPED,  /* The file; the start, the end, the offset, and whether it holds JIT code. */
    NC_RENAMED, /* The name, among the profile's strings. */
    NC_FORKED,  /* The parent thread; its process. */
    NC_EXITED,
    NC_SWITCHED, /* Whether all of the CPU's switches are recorded. */
    NC_LOST,     /* Nothing; how many records. */
} nc_happening_kind;

/* The words of a sample, and of a mapping. */
enum { NC_SAMPLE_PERIOD_WORD, NC_SAMPLE_IP_WORD, NC_SAMPLE_READINGS_WORD };
enum { NC_MAPPING_START_WORD, NC_MAPPING_END_WORD, NC_MAPPING_OFFSET_WORD, NC_MAPPING_JIT_WORD };

/* A record, decoded. It begins as nc_record_head does. */
typedef struct __attribute__((may_alias)) {
    int64_t time; /* Without `has_time`, only where it sorts. */
    uint32_t size;
    uint16_t event;
    uint8_t kind;
    bool has_time;
    uint32_t pid, tid, cpu;
    uint16_t misc;
    uint32_t detail;
    _Alignas(NC_WORD) uint64_t words[]; /* Up to the record's end, also on 32-bit machines. */
} nc_happening;

/* What a recording may hold and the trace does not. */
typedef enum {
    NC_STACK_COPIES,
    NC_DEFERRED_STACKS,
    NC_BRANCH_STACKS,
    NC_RAW_PAYLOADS,
    NC_HARDWARE_TRACE,
    NC_ETM_BY_THREAD,
    NC_STRAY_SAMPLES,
    NC_BROKEN_FEATURES,
    NC_SECOND_RECORDING,
} nc_undecoded;

#define NC_END_OF_TIME INT64_MAX

typedef struct {
    nc_importing *importing;
    nc_arena *arena;
    bool is_big_endian, is_simpleperf;
    nc_perf_events events;
    nc_mapped_files files;
    nc_pool names;
    struct nc_etm *etm; /* NULL if there is none. */

    nc_sorter happenings;
    nc_span times;
    int64_t horizon; /* The happenings up to here may be played. NC_END_OF_TIME once all is read. */
    int64_t round_end;         /* The latest time of the last round. */
    uint64_t fresh, left_over; /* Happenings since the last playing, and from before it. */

    uint32_t undecoded; /* A bit for each kind. */

    /* Lost records: those reported as they went, and the total that the recorder gave later. */
    uint64_t reported_losses, total_losses;

    /* What the recording's clock and the wall clock read at one moment, if it says. */
    uint32_t tied_clock;
    int64_t tied_time, wall_time;

    uint8_t defaults[2 * NC_VARINT_MAX];
    nc_out_sequence sequence; /* For all but samples. */
} nc_profile;

void nc_profile_init(nc_profile *profile, nc_importing *importing);

NC_INLINE nc_cursor nc_cursor_in(const nc_profile *profile, nc_bytes bytes) {
    return (nc_cursor){.left = bytes, .is_big_endian = profile->is_big_endian};
}

/* Notes `count` occurrences at once. One that comes after the input has ended has no offset. */
void nc_note_many(nc_profile *profile, normclock_code cause, uint64_t count, const char *detail);

/* `kinds` has a bit for each, and they are all of one record. */
void nc_note_undecoded(nc_profile *profile, uint32_t kinds);

/* The recorder has emptied each of its buffers once more. True if it is now worth playing. */
bool nc_end_round(nc_profile *profile);

/* Writes the snapshot, and readies the sequence. */
void nc_begin_profile(nc_profile *profile);

/* A time of 0 is none. */
NC_INLINE nc_buffer *nc_begin_timed_packet(nc_profile *profile, nc_out_sequence *sequence,
                                           int64_t time) {
    nc_buffer *out = nc_begin_packet(&profile->importing->packets, sequence);
    if (time > 0)
        nc_put_number(out, TracePacket_timestamp_tag, (uint64_t)time);
    return out;
}

/* Closes the payload and its packet. */
NC_INLINE void nc_end_payload(nc_profile *profile, nc_nest payload) {
    nc_close(&profile->importing->packets.out, payload);
    nc_end_packet(&profile->importing->packets);
}
