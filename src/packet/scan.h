/* The packet scanner: one walk over a TracePacket's own fields. */
#pragma once

#include "trace.pb.h"
#include "wire/read.h"

/* The fields that decide how a packet is read. */
typedef enum {
    NC_NO_PART,
    NC_TRACK_EVENT,
    NC_INTERNED,
    NC_DEFAULTS,
    NC_FTRACE,
    NC_SNAPSHOT,
    NC_REMOTE_SYNC,
    NC_SERVICE_EVENT,
    NC_EXTENSIONS,
    NC_TRACK_DESCRIPTOR,
    NC_THREAD_DESCRIPTOR,
    NC_SAMPLES,
    NC_CHROME_LEGACY,
    NC_MARKER,
    NC_PROTOVM,
    NC_DEFLATED,
    NC_ZSTD,
    NC_PARTS
} nc_part;

#define NC_HAS(part) (1U << (part))

enum {
    NC_HAS_TIMESTAMP = NC_HAS(NC_PARTS),
    NC_HAS_LABEL = NC_HAS_TIMESTAMP << 1,
    NC_HAS_SEQUENCE = NC_HAS_TIMESTAMP << 2,
    NC_HAS_REPEATS = NC_HAS_TIMESTAMP << 3, /* A second timestamp, label or payload. */
    NC_HAS_CLEAR = NC_HAS_TIMESTAMP << 4,
    NC_HAS_LOSS = NC_HAS_TIMESTAMP << 5,
    NC_NEEDS_STATE = NC_HAS_TIMESTAMP << 6,
    NC_HAS_LEGACY_DELTA = NC_HAS_TIMESTAMP << 7,
    NC_HAS_LEGACY_ABSOLUTE = NC_HAS_TIMESTAMP << 8,

    NC_IS_CONTAINER = NC_HAS(NC_DEFLATED) | NC_HAS(NC_ZSTD),
    NC_HAS_LEGACY_TIME = NC_HAS_LEGACY_DELTA | NC_HAS_LEGACY_ABSOLUTE,
    /* The trace processor reads no time from these, so they never advance a delta clock. */
    NC_IS_CONTROL = NC_HAS(NC_SNAPSHOT) | NC_HAS(NC_REMOTE_SYNC) | NC_HAS(NC_SERVICE_EVENT) |
                    NC_HAS(NC_EXTENSIONS),
};

/* Of a track event, and of a legacy event's flow. */
enum { NC_TYPE_BEGIN = 1, NC_TYPE_END, NC_TYPE_INSTANT, NC_TYPE_COUNTER, NC_TYPE_STATE };
enum { NC_DIRECTION_IN = 1, NC_DIRECTION_OUT, NC_DIRECTION_BOTH };

enum { NC_FLAG_CLEARED = 1, NC_FLAG_NEEDS_STATE = 2 };
enum { NC_PACKET_TAG = NC_TAG(Trace_packet_tag, NC_DELIMITED) };

typedef struct {
    nc_bytes body;
    uint32_t has;
    uint32_t label, sequence, machine;
    int64_t timestamp;
    uint32_t payload_field; /* 0 if there is none. A track event wins, else the first. */
    nc_bytes payload;
    const uint8_t *payload_start; /* Its tag, if there is one. */
    bool has_legacy_event;        /* In its track event. */

    /* Each of the rest is set only if its bit is in `has`. */
    int64_t legacy_delta_us, legacy_absolute_us;
    nc_bytes timestamp_field, label_field, sequence_field;
    nc_bytes part[NC_PARTS];
} nc_packet;

/* False if the body is not a well-formed message. */
bool nc_scan_packet(nc_bytes body, nc_packet *packet);

NC_INLINE nc_bytes nc_part_of(const nc_packet *packet, nc_part part) {
    return packet->has & NC_HAS(part) ? packet->part[part] : NC_NO_BYTES;
}

/* How many of the first bytes are frames that hold a track event after nothing but numbers. It
 * looks no further into them, and may stop sooner. */
size_t nc_size_of_leading_events(nc_bytes frames);

nc_part nc_part_of_field(uint32_t number);
