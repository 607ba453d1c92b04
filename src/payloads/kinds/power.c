/* Batteries, power rails, and what the device estimates of its energy and its idle states. */
#include "payloads/items.h"

static void deliver_charge(nc_items *items, nc_bytes battery, const char *measure, int64_t value,
                           unsigned flags) {
    nc_parser *parser = items->parser;
    nc_next_item(items, NULL, NC_ROW_COUNTER);
    nc_add_named_counter(
        parser, nc_global_track(parser, NC_NO_STRING),
        nc_format(parser, "batt.%.*s%s%s", NC_TEXT(battery), battery.size ? "." : "", measure),
        value, flags);
    nc_deliver(parser);
}

static void deliver_if_given(nc_items *items, const nc_message *counters, unsigned number,
                             const char *measure) {
    if (nc_has_number(counters, number))
        deliver_charge(items, nc_bytes_of(counters, BatteryCounters_name_tag), measure,
                       (int64_t)counters->value[number], 0);
}

static void read_battery(nc_parser *parser, nc_bytes payload) {
    const uint64_t uv_per_volt = 1000000;
    const int64_t pw_per_mw = 1000000000;
    nc_items items = nc_items_of(parser);
    nc_message counters;
    nc_decode(&counters, payload);
    nc_bytes name = nc_bytes_of(&counters, BatteryCounters_name_tag);
    uint64_t uv = nc_number_of(&counters, BatteryCounters_voltage_uv_tag);
    uint64_t uwh = nc_number_of(&counters, BatteryCounters_energy_counter_uwh_tag);
    uint64_t ua = nc_number_of(&counters, BatteryCounters_current_ua_tag);

    deliver_if_given(&items, &counters, BatteryCounters_charge_counter_uah_tag, "charge_uah");
    if (items.count == 0 && nc_has_number(&counters, BatteryCounters_energy_counter_uwh_tag) &&
        (int64_t)uv > 0)
        deliver_charge(&items, name, "charge_uah", (int64_t)(uwh * uv_per_volt) / (int64_t)uv, 0);
    if (nc_has_number(&counters, BatteryCounters_capacity_percent_tag)) {
        double percent = nc_as_float(counters.value[BatteryCounters_capacity_percent_tag]);
        deliver_charge(&items, name, "capacity_pct", (int64_t)nc_double_bits(percent), NC_IS_REAL);
    }
    deliver_if_given(&items, &counters, BatteryCounters_current_ua_tag, "current_ua");
    deliver_if_given(&items, &counters, BatteryCounters_current_avg_ua_tag, "current.avg_ua");
    deliver_if_given(&items, &counters, BatteryCounters_voltage_uv_tag, "voltage_uv");
    if (nc_has_number(&counters, BatteryCounters_current_ua_tag) &&
        nc_has_number(&counters, BatteryCounters_voltage_uv_tag)) {
        int64_t mw = (int64_t)(ua * uv) / pw_per_mw;
        deliver_charge(&items, name, "power_mw", mw < 0 ? -mw : mw, 0);
    }
    nc_finish_items(&items);
}

/* Rails and residencies each have a list of descriptors and a list of samples. The trace processor
 * reports an error for descriptors that come with no sample, so a cut writes each of them just
 * before its first sample in the piece. */
enum { SAMPLES = PowerRails_samples_tag };

/* A descriptor and its samples begin with the same numbers. */
static uint64_t key_of(const nc_parser *parser, uint64_t session, nc_bytes message) {
    uint32_t field = parser->kind->field;
    uint64_t within = field == TracePacket_power_rails_tag
                          ? session
                          : nc_find_number(message, StateResidency_state_index_tag);
    return nc_key(nc_key(field, within), nc_find_number(message, RailSample_index_tag));
}

/* A sample counts towards the span only if it is described, which may be later. */
static void count_if_described(nc_parser *parser, uint64_t key) {
    if (nc_definition(parser, key).data)
        return;
    nc_blob *kept = nc_label(parser, key);
    nc_span span = NC_EMPTY_SPAN;
    if (kept->count > 0)
        memcpy(&span, kept->at, sizeof span);
    nc_span_add(&span, parser->item.time);
    nc_blob_set(parser->arena, kept, (nc_bytes){(const uint8_t *)&span, sizeof span});
    parser->item.role = NC_ITEM_IS_ASIDE;
}

static void read_descriptors(nc_parser *parser, nc_bytes payload, uint64_t session) {
    NC_EACH_FIELD (field, payload) {
        if (!nc_is_message(&field, parser->kind->state_field))
            continue;
        uint64_t key = key_of(parser, session, nc_contents(&field));
        nc_define(parser, key, nc_contents(&field));
        const nc_blob *waiting = nc_label(parser, key);
        nc_span span = NC_EMPTY_SPAN;
        if (waiting->count > 0)
            memcpy(&span, waiting->at, sizeof span);
        nc_span_merge(&parser->events_span, span);
    }
    parser->needs_editing = true;
}

static void write_described(nc_portion *portion) {
    nc_parser *parser = portion->parser;
    nc_portion rest = *portion;
    uint64_t session = nc_find_number(portion->payload, PowerRails_session_uuid_tag);
    uint32_t index = 0;
    NC_EACH_FIELD (field, portion->payload) {
        if (!nc_is_message(&field, SAMPLES) || !nc_choice_of(&rest, index++))
            continue;
        uint64_t key = key_of(parser, session, nc_contents(&field));
        nc_bytes descriptor = nc_definition(parser, key);
        uint32_t version = nc_string_of(parser->catalog, descriptor);
        int64_t *written = nc_number(parser, nc_key(key, portion->piece));
        if (*written != version)
            nc_put_bytes(portion->out, parser->kind->state_field, descriptor);
        *written = version;
    }
    nc_write_items_alone(portion);
}

static void read_rails(nc_parser *parser, nc_bytes payload) {
    nc_items items = nc_items_of(parser);
    uint64_t session = nc_find_number(payload, PowerRails_session_uuid_tag);
    read_descriptors(parser, payload, session);
    NC_EACH_FIELD (field, payload) {
        if (!nc_is_message(&field, SAMPLES) ||
            !nc_next_timed_item(&items, &field, parser->kind->sites, NC_ROW_POWER_RAIL))
            continue;
        nc_bytes sample = nc_contents(&field);
        uint64_t key = key_of(parser, session, sample);
        nc_bytes descriptor = nc_definition(parser, key);
        nc_bytes name =
            descriptor.data ? nc_find_bytes(descriptor, NumberedName_name_tag) : NC_ABSENT;
        count_if_described(parser, key);
        nc_add_named_counter(
            parser, nc_numbered_track(parser, key),
            nc_name_or_number(parser, name, nc_find_number(sample, RailSample_index_tag)),
            (int64_t)nc_find_number(sample, RailSample_energy_tag), 0);
        nc_deliver(parser);
    }
    nc_finish_items(&items);
}

static void read_residencies(nc_parser *parser, nc_bytes payload) {
    nc_items items = nc_items_of(parser);
    read_descriptors(parser, payload, 0);
    NC_EACH_FIELD (field, payload) {
        if (!nc_is_message(&field, SAMPLES))
            continue;
        uint64_t key = key_of(parser, 0, nc_contents(&field));
        nc_next_item(&items, &field, NC_ROW_PACKET);
        count_if_described(parser, key);
        nc_add_level(parser, key, 0);
        nc_deliver(parser);
    }
    nc_finish_items(&items);
}

static void read_estimate(nc_parser *parser, nc_bytes payload) {
    nc_items items = nc_items_of(parser);
    nc_message estimate;
    nc_decode(&estimate, payload);
    uint64_t consumer =
        nc_number_of(&estimate, AndroidEnergyEstimationBreakdown_energy_consumer_id_tag);
    /* The trace processor reads nothing beside a descriptor. */
    if (nc_has_bytes(&estimate, parser->kind->state_field) ||
        !nc_has_number(&estimate, AndroidEnergyEstimationBreakdown_energy_uws_tag)) {
        nc_finish_items(&items);
        return;
    }
    nc_next_item(&items, NULL, NC_ROW_PACKET);
    nc_add_level(parser, consumer, 0);
    nc_deliver(parser);
    NC_EACH_FIELD (field, payload) {
        if (!nc_is_message(&field, AndroidEnergyEstimationBreakdown_per_uid_breakdown_tag))
            continue;
        nc_next_item(&items, &field, NC_NO_ROW);
        nc_add_level(
            parser,
            nc_key(consumer + 1, nc_find_number(nc_contents(&field), EnergyUidBreakdown_uid_tag)),
            0);
        nc_deliver(parser);
    }
}

NC_KINDS(power) = {
    {NC_PAYLOAD(battery), .read = read_battery, .write = nc_write_items},
    {NC_PAYLOAD(power_rails), .state_field = PowerRails_descriptors_tag, .read = read_rails,
     .write = write_described, .sites = NC_SITES({{40, 2, 2}, NC_BOOTTIME, NC_MS, NC_SITE_TIME})},
    {NC_PAYLOAD(entity_state_residency), .state_field = EntityStateResidency_power_entity_state_tag,
     .read = read_residencies, .write = write_described,
     .sites = NC_SITES({{91, 2, 5}, NC_BOOTTIME, NC_MS, NC_SITE_ASIDE})},
    {NC_PAYLOAD(android_energy_estimation_breakdown),
     .state_field = AndroidEnergyEstimationBreakdown_energy_consumer_descriptor_tag,
     .read = read_estimate, .write = nc_write_items},
    NC_LAST_KIND,
};
