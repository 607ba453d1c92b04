/* Events that report, after the fact, when a GPU was busy. */
#include <inttypes.h>

#include "payloads/ftrace/ftrace.h"

static void add_need(const nc_kernel_event *event, uint32_t track, uint64_t serial,
                     int64_t item_time) {
    if (!nc_wants(event->parser, NC_WANTS_SERIALS))
        return;
    nc_event *need = nc_add_event(event->parser, NC_NEED, track);
    need->time = event->time;
    need->value = event->duration;
    need->serial = serial;
    need->id = (uint64_t)item_time;
}

/* Whether these count goes by the time of their item, and not by their own. */
bool nc_claim_inner_time(nc_kernel_event *event) {
    nc_parser *parser = event->parser;
    const nc_item *item = &parser->item;
    if (event->time < 0 || event->duration < 0 || event->duration >= INT64_MAX - event->time ||
        item->role != NC_ITEM_IS_EVENT || item->time < event->kernel->all_cpus_started)
        return false;
    nc_span_merge(&parser->events_span, (nc_span){event->time, event->time + event->duration});
    add_need(event, NC_NO_ADDRESS, nc_serial_of(parser, item), item->time);
    return true;
}

static nc_event *add_busy_slice(const nc_kernel_event *event, nc_address track, nc_bytes name) {
    nc_parser *parser = event->parser;
    nc_event *slice = nc_add_event(parser, NC_COMPLETE, nc_track(parser, track));
    slice->time = event->time;
    slice->value = event->duration;
    slice->flags = NC_KEEPS_TIME;
    nc_name_slice(parser, slice, name);
    return slice;
}

/* "%12.34", whatever the locale's decimal point is. */
static nc_bytes percentage(nc_parser *parser, int64_t part, int64_t whole) {
    nc_bytes text = nc_format(parser, "%%%.2f", 100.0 * ((double)part / (double)whole));
    NC_EACH (character, parser->text)
        *character = *character == ',' ? '.' : *character;
    return text;
}

void nc_read_work_period(nc_kernel_event *event) {
    nc_parser *parser = event->parser;
    int64_t start = (int64_t)nc_field_of(event, GpuWorkPeriod_start_time_ns_tag);
    if (!nc_has_number(&event->fields, GpuWorkPeriod_start_time_ns_tag))
        return;
    event->time = nc_time_at(parser, &nc_ftrace_sites[NC_WORK_PERIOD_SITE], start);
    event->duration =
        nc_subtract_wrapping((int64_t)nc_field_of(event, GpuWorkPeriod_end_time_ns_tag), start);
    if (!nc_claim_inner_time(event) || !nc_wants(parser, NC_WANTS_SLICES))
        return;
    nc_address track = nc_global_track(parser, nc_literal(parser->catalog, "GPU Work Period"));
    track.number = nc_field_of(event, GpuWorkPeriod_gpu_id_tag) << 32 |
                   (uint32_t)nc_field_of(event, GpuWorkPeriod_uid_tag);
    int64_t active = (int64_t)nc_field_of(event, GpuWorkPeriod_total_active_duration_ns_tag);
    add_busy_slice(event, track, percentage(parser, active, event->duration));
}

/* Negative if it is out of range. */
static int64_t time_after_ticks(int64_t time, uint64_t ticks) {
    const int64_t ticks_per_second = 19200000;
    int64_t scaled;
    return nc_multiply((int64_t)ticks, NC_SECOND, &scaled)
               ? nc_add_saturating(time, scaled / ticks_per_second)
               : -1;
}

static nc_half_batch half_in(const nc_kernel_event *event) {
    const nc_parser *parser = event->parser;
    nc_half_batch half = {.field = event->field,
                          .time = parser->item.time,
                          .serial = nc_serial_of(parser, &parser->item)};
    if (event->field == FtraceEvent_kgsl_adreno_cmdbatch_sync_tag) {
        half.batch = (uint32_t)nc_field_of(event, KgslAdrenoCmdbatchSync_timestamp_tag);
        half.first_tick = nc_field_of(event, KgslAdrenoCmdbatchSync_ticks_tag);
    } else {
        half.batch = (uint32_t)nc_field_of(event, KgslAdrenoCmdbatchRetired_timestamp_tag);
        half.context = (uint32_t)nc_field_of(event, KgslAdrenoCmdbatchRetired_id_tag);
        half.priority = (uint32_t)nc_field_of(event, KgslAdrenoCmdbatchRetired_prio_tag);
        half.first_tick = nc_field_of(event, KgslAdrenoCmdbatchRetired_start_tag);
        half.last_tick = nc_field_of(event, KgslAdrenoCmdbatchRetired_retire_tag);
    }
    return half;
}

/* One event has the batch's ticks, and the other says what the time was at some tick. */
void nc_read_batch_half(nc_kernel_event *event) {
    enum { MOST_WAITING = 1 << 16 };
    nc_parser *parser = event->parser;
    const nc_half_batch half = half_in(event);
    /* A selection keeps only halves that make a slice, since others might pair anew. */
    if (nc_wants(parser, NC_WANTS_SERIALS))
        nc_add_event(parser, NC_COMPLETE, NC_NO_ADDRESS);
    nc_half_batch *waiting = NC_ENTRY(parser->arena, event->ftrace->half_batches,
                                      half.batch % MOST_WAITING, parser->machine);
    if (!waiting->field || waiting->batch != half.batch)
        *waiting = half;
    if (waiting->field == half.field)
        return;
    bool is_sync = half.field == FtraceEvent_kgsl_adreno_cmdbatch_sync_tag;
    const nc_half_batch *sync = is_sync ? &half : waiting, *retired = is_sync ? waiting : &half;
    waiting->field = 0;
    event->time = time_after_ticks(sync->time, retired->first_tick - sync->first_tick);
    event->duration = time_after_ticks(0, retired->last_tick - retired->first_tick);
    if (!nc_claim_inner_time(event) || !nc_wants(parser, NC_WANTS_SLICES))
        return;
    nc_bytes name = nc_format(parser, "GPU (Ctx=%" PRIu32 ", Prio=%" PRIu32 ")", retired->context,
                              retired->priority);
    nc_address track = nc_global_track(parser, nc_string_of(parser->catalog, name));
    add_need(event, nc_track(parser, track), waiting->serial, waiting->time);
    add_busy_slice(event, track, NC_LITERAL("GPU"))->flags |= NC_UNNESTED;
}
