#include "formats/json/anchor.h"

#include "formats/json/dates.h"
#include "packet/snapshot.h"

/* Powers of ten that give nanoseconds. */
enum { FROM_NS = 0, FROM_US = 3, FROM_MS = 6 };

static void offer(nc_json_anchor *anchor, nc_json_anchor_kind kind, int64_t wall_time) {
    if (kind < anchor->kind)
        return;
    anchor->kind = kind;
    anchor->wall_time = wall_time;
}

static void offer_number(nc_json_anchor *anchor, nc_json_value value, int power) {
    int64_t ns;
    if (nc_json_scaled(&value, power, &ns))
        offer(anchor, NC_TIME_OF_ZERO, ns);
}

static void offer_date(nc_json_anchor *anchor, nc_json_anchor_kind kind, nc_json_value value) {
    int64_t ns;
    if (nc_read_date(nc_json_text(&value), &ns))
        offer(anchor, kind, ns);
}

void nc_seek_anchor(nc_json_anchor *anchor, nc_json_scanner *scanner, nc_bytes key,
                    const nc_json_value *value) {
    if (nc_json_is(key, "baseTimeNanoseconds")) { /* Kineto */
        offer_number(anchor, *value, FROM_NS);
    } else if (nc_json_is(key, "beginningOfTime")) { /* clang */
        offer_number(anchor, *value, FROM_US);
    } else if (nc_json_is(key, "viztracer_metadata")) {
        offer_number(anchor, nc_json_member(scanner, *value, "baseTimeNanoseconds"), FROM_NS);
    } else if (nc_json_is(key, "otherData")) { /* Bazel */
        offer_number(anchor, nc_json_member(scanner, *value, "profile_start_ts"), FROM_MS);
        if (nc_json_member(scanner, *value, "build_id").type == NC_JSON_STRING)
            offer_date(anchor, NC_DATE_OF_ZERO, nc_json_member(scanner, *value, "date"));
    } else if (nc_json_is(key, "metadata")) { /* DevTools and Chrome */
        const nc_json_value domain = nc_json_member(scanner, *value, "clock-domain");
        anchor->is_monotonic |= nc_json_is(nc_json_text(&domain), "LINUX_CLOCK_MONOTONIC");
        offer_date(anchor, NC_START_OF_RECORDING, nc_json_member(scanner, *value, "startTime"));
    }
}

/* False if it is not known. Unix times need no anchor, whatever is given. */
static bool find_wall_time(const nc_json_anchor *anchor, int64_t time, int64_t *wall_time) {
    const int64_t start = anchor->has_start ? anchor->start : time;
    *wall_time = time;
    if (anchor->unix_majority > 0)
        return true;
    const int64_t origin = anchor->kind == NC_START_OF_RECORDING ? start : 0;
    return anchor->kind != NC_NO_ANCHOR && nc_subtract(time, origin, wall_time) &&
           nc_add(*wall_time, anchor->wall_time, wall_time) && *wall_time >= 0;
}

static nc_reading reading_of(uint32_t clock, int64_t ns) {
    return nc_absolute_reading((nc_clock_key){.id = clock}, ns);
}

void nc_put_json_snapshot(const nc_json_anchor *anchor, nc_packets *packets,
                          nc_out_sequence *sequence) {
    const int64_t time = nc_first_json_time(anchor);
    nc_reading readings[4] = {reading_of(NC_TRACE_FILE, time)};
    size_t count = 1;
    int64_t wall_time;
    if (find_wall_time(anchor, time, &wall_time))
        readings[count++] = reading_of(NC_REALTIME, wall_time);
    if (anchor->is_monotonic)
        readings[count++] = reading_of(NC_MONOTONIC, time);
    if (anchor->times.first < 0)
        readings[count++] = reading_of(NC_EARLY_CLOCK, nc_early_time(anchor, 0));
    nc_put_snapshot(nc_begin_packet(packets, sequence), readings, count, NC_TRACE_FILE);
    nc_end_packet(packets);
    nc_put_boot_placeholder(packets, NC_TRACE_FILE);
}
