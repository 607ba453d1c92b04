#include "packet/snapshot.h"

#include <pb_decode.h>
#include <pb_encode.h>

#include "trace.pb.h"
#include "wire/write.h"

static bool decode_message(nc_bytes bytes, ClockReading *reading) {
    pb_istream_t stream = pb_istream_from_buffer(bytes.data, bytes.size);
    return pb_decode(&stream, ClockReading_fields, reading);
}

/* Perfetto takes a number in any wire type, where nanopb insists on the schema's. */
static bool decode_as_varints(nc_bytes bytes, ClockReading *reading) {
    uint8_t varints[ClockReading_size + NC_VARINT_MAX], *at = varints;
    nc_message message;
    nc_decode(&message, bytes);
    for (unsigned number = 1; number <= ClockReading_unit_multiplier_ns_tag; number++) {
        *at++ = (uint8_t)NC_TAG(number, NC_VARINT);
        at = nc_write_varint(at, nc_number_of(&message, number));
    }
    return decode_message(nc_between(varints, at), reading) && reading->clock_id != 0;
}

/* Takes a varint field with this number, if that comes next. NULL if it is malformed. */
NC_INLINE const uint8_t *take_number(const uint8_t *at, const uint8_t *end, const uint8_t *limit,
                                     unsigned number, uint64_t *value) {
    return at && at < end && *at == NC_TAG(number, NC_VARINT) ? nc_read_varint(at + 1, limit, value)
                                                              : at;
}

/* What every producer writes: varints in order. nanopb takes ten times as long over them. Bytes may
 * be read up to `limit`. */
NC_INLINE bool decode_usual(nc_bytes bytes, const uint8_t *limit, ClockReading *reading) {
    const uint8_t *at = bytes.data, *end = nc_end(bytes);
    *reading = (ClockReading){0};
    at = take_number(at, end, limit, ClockReading_clock_id_tag, &reading->clock_id);
    at = take_number(at, end, limit, ClockReading_timestamp_tag, &reading->timestamp);
    at = take_number(at, end, limit, ClockReading_is_incremental_tag, &reading->is_incremental);
    at = take_number(at, end, limit, ClockReading_unit_multiplier_ns_tag,
                     &reading->unit_multiplier_ns);
    return at == end && reading->clock_id != 0;
}

NC_INLINE nc_reading reading_of(const ClockReading *reading) {
    return (nc_reading){
        .clock.id = (uint32_t)reading->clock_id,
        .value = (int64_t)reading->timestamp,
        .unit = reading->unit_multiplier_ns ? (int64_t)reading->unit_multiplier_ns : 1,
        .incremental = reading->is_incremental != 0,
    };
}

NC_INLINE bool decode_reading(nc_bytes bytes, const uint8_t *limit, nc_reading *reading) {
    ClockReading usual, other;
    if (NC_LIKELY(decode_usual(bytes, limit, &usual)))
        *reading = reading_of(&usual);
    else if (decode_message(bytes, &other) || decode_as_varints(bytes, &other))
        *reading = reading_of(&other);
    else
        return false;
    return true;
}

bool nc_decode_snapshot(nc_faults *faults, nc_bytes bytes, nc_snapshot *snapshot) {
    const uint8_t *parsed = bytes.data;
    snapshot->primary = 0;
    snapshot->has_primary = snapshot->is_placeholder = false;
    snapshot->count = 0;
    NC_EACH_FIELD (field, bytes) {
        parsed = field.end;
        if (field.number == ClockSnapshot_primary_trace_clock_tag && nc_is_number(&field)) {
            snapshot->primary = (uint32_t)field.value;
            snapshot->has_primary = true;
        }
        if (!nc_is_message(&field, ClockSnapshot_clocks_tag))
            continue;
        nc_reading reading;
        if (!decode_reading(nc_contents(&field), nc_end(bytes), &reading))
            return false;
        if (snapshot->count == NC_MAX_READINGS)
            nc_fail_limit(faults, NC_MAX_READINGS, "clocks in one snapshot");
        snapshot->readings[snapshot->count++] = reading;
        snapshot->is_placeholder |= reading.clock.id == NC_PLACEHOLDER_CLOCK;
    }
    snapshot->count = snapshot->is_placeholder ? 0 : snapshot->count;
    return parsed == nc_end(bytes);
}

typedef struct {
    const nc_reading *readings;
    size_t count;
} reading_list;

static bool encode_readings(pb_ostream_t *stream, const pb_field_t *field, void *const *context) {
    const reading_list *list = *context;
    bool written = true;
    for (size_t i = 0; i < list->count; i++) {
        ClockReading reading = {.has_clock_id = true,
                                .clock_id = list->readings[i].clock.id,
                                .has_timestamp = true,
                                .timestamp = (uint64_t)list->readings[i].value};
        written &= pb_encode_tag_for_field(stream, field) &&
                   pb_encode_submessage(stream, ClockReading_fields, &reading);
    }
    return written;
}

static ClockSnapshot snapshot_of(reading_list *list, uint32_t primary) {
    return (ClockSnapshot){.clocks = {.funcs.encode = encode_readings, .arg = list},
                           .has_primary_trace_clock = primary != 0,
                           .primary_trace_clock = primary};
}

static void put_message(nc_buffer *out, uint32_t number, const pb_msgdesc_t *fields,
                        const void *message) {
    nc_put_tag(out, number, NC_DELIMITED);
    pb_ostream_t stream = pb_ostream_from_buffer(out->at, (size_t)(out->end - out->at));
    if (!pb_encode_submessage(&stream, fields, message))
        nc_buffer_overflow(out);
    out->at += stream.bytes_written;
}

void nc_put_snapshot(nc_buffer *out, const nc_reading *readings, size_t count, uint32_t primary) {
    reading_list list = {readings, count};
    ClockSnapshot snapshot = snapshot_of(&list, primary);
    put_message(out, TracePacket_clock_snapshot_tag, ClockSnapshot_fields, &snapshot);
}

void nc_put_earliest_sync(nc_buffer *out, uint32_t clock, int64_t offset) {
    /* Later syncs must not read less than this one. */
    nc_reading host = {.clock.id = clock,
                       .value = nc_subtract_wrapping(NC_EARLIEST_READING, NC_MIN(offset, 0))};
    nc_reading client = {.clock.id = clock, .value = nc_add_wrapping(host.value, offset)};
    reading_list hosts = {&host, 1}, clients = {&client, 1};
    SyncRound round = {.has_client = true,
                       .client = snapshot_of(&clients, 0),
                       .has_host = true,
                       .host = snapshot_of(&hosts, 0)};
    nc_nest sync = nc_open(out, TracePacket_remote_clock_sync_tag, 0);
    put_message(out, RemoteClockSync_rounds_tag, SyncRound_fields, &round);
    put_message(out, RemoteClockSync_rounds_tag, SyncRound_fields, &round);
    nc_close(out, sync);
}
