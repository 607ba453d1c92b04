#include "rewrite/mover.h"

#include "base/text.h"
#include "payloads/sdk/v8_json.h"
#include "rewrite/steady.h"

/* What the fields of one message share. */
typedef struct {
    nc_bytes message;
    const nc_site *list; /* The list of deltas being summed, in and out. */
    int64_t sum_in, sum_out;
    bool has_moved, has_primary;
    int64_t moved_by;
} siblings;

typedef enum { STAYS, MOVES, GOES } fate;

static int64_t to_host(nc_mover *mover, int64_t ns) {
    int64_t time;
    if (mover->entry->machine == NC_HOST)
        return ns;
    nc_clock_key own = nc_clock_of_entry(mover->entry, mover->output_clock);
    return nc_convert_foreseeing(mover->timeline, own, ns, &time) == NC_CONVERTED ? time : ns;
}

int64_t nc_move_reading(nc_mover *mover, int64_t reading) {
    return nc_shift_reading(mover->timeline, to_host(mover, reading));
}

/* Moved by its own sync's offset, the client's readings give that sync an offset of zero. With no
 * offset, they all move as the first does, so that rounds too far apart to give one stay so. */
static int64_t sync_client_to_host(nc_mover *mover, int64_t ns) {
    if (!mover->sync.has_offset)
        mover->sync.offset = nc_subtract_wrapping(ns, to_host(mover, ns));
    mover->sync.has_offset = true;
    return nc_subtract_wrapping(ns, mover->sync.offset);
}

/* A sync that was added to an earlier output holds from the start, however far that is shifted. */
static bool is_in_earliest_sync(nc_mover *mover, const nc_site *site) {
    return (site->clock == NC_ON_SYNC_HOST || site->clock == NC_ON_SYNC_CLIENT) &&
           mover->sync.is_earliest;
}

static fate leave_unmoved(nc_mover *mover, const nc_site *site) {
    if (site->kind == NC_SITE_ASIDE)
        return GOES;
    if (site->clock == NC_ON_BUNDLE_CLOCK && mover->converts_bundle)
        mover->has_failed = true;
    else
        nc_note(mover->stage->faults, NORMCLOCK_UNMOVED_FIELD, "one in field %u has no time on %s",
                (unsigned)site->path[0], nc_describe_clock(mover->output_clock).text);
    return STAYS;
}

/* The output has the host's time on this machine's copy of the output clock. A value with no path
 * would be taken for that, which is right only for legacy times, since those need none. */
static bool is_stranded(nc_mover *mover, const nc_site *site) {
    const uint32_t exempt = NC_HAS(NC_THREAD_DESCRIPTOR) | NC_HAS(NC_TRACK_DESCRIPTOR) |
                            NC_HAS(NC_SAMPLES) | NC_HAS_LEGACY_TIME | NC_IS_CONTROL;
    const nc_entry *entry = mover->entry;
    return entry->machine != NC_HOST && !(entry->frame.packet.has & exempt) &&
           site->kind != NC_SITE_PAIRED_READING && nc_is_tied(mover->timeline, entry->machine) &&
           !nc_has_path(mover->timeline, nc_clock_of_entry(entry, mover->output_clock));
}

static fate move_ns(nc_mover *mover, const nc_site *site, nc_bytes message, int64_t *ns) {
    nc_timeline *timeline = mover->timeline;
    int64_t time = *ns;
    nc_conversion result;
    nc_clock_key source;
    if (!nc_source_of_site(mover, site, message, &source))
        return STAYS;
    if (site->clock == NC_ON_TRACE_CLOCK) {
        result = nc_convert_foreseeing(timeline, source, *ns, &time);
    } else if (nc_changes_clock(mover, site)) {
        result = nc_convert(timeline, source, *ns, &time);
    } else {
        result = is_stranded(mover, site) ? NC_PATHLESS : NC_CONVERTED;
        time = site->clock == NC_ON_SYNC_HOST     ? *ns
               : site->clock == NC_ON_SYNC_CLIENT ? sync_client_to_host(mover, *ns)
                                                  : to_host(mover, *ns);
    }
    if (result != NC_CONVERTED)
        return leave_unmoved(mover, site);

    if (is_in_earliest_sync(mover, site)) {
        *ns = time;
        return MOVES;
    }
    bool is_removable = site->kind == NC_SITE_START || site->kind == NC_SITE_ASIDE;
    int64_t shift = time == 0 ? 0 : mover->stage->options->shift_ns;
    if (is_removable && *ns >= 0 && nc_add_saturating(time, shift) < 0) {
        if (site->kind == NC_SITE_START)
            nc_note(mover->stage->faults, NORMCLOCK_REMOVED_PROCESS_START,
                    "it would fall before zero");
        return GOES;
    }
    if (nc_changes_clock(mover, site) && time < 0 && time != *ns)
        return leave_unmoved(mover, site);
    bool is_reading = site->kind == NC_SITE_READING || site->kind == NC_SITE_PAIRED_READING;
    *ns = is_reading ? nc_shift_reading(timeline, time) : nc_shift(timeline, time);
    return MOVES;
}

/* The kernel writes nonsense here for an empty buffer, and that stays. */
static fate move_seconds(nc_mover *mover, const nc_site *site, nc_bytes message, int64_t *bits) {
    double exact = nc_as_double((uint64_t)*bits) * (double)NC_SECOND;
    if (!(exact >= 1 && exact < (double)INT64_MAX))
        return STAYS;
    int64_t before = (int64_t)exact;
    before += 2 * (exact - (double)before) >= 1;
    int64_t ns = before;
    fate result = move_ns(mover, site, message, &ns);
    if (ns != before)
        *bits = (int64_t)nc_double_bits((double)ns / (double)NC_SECOND);
    return result;
}

static fate move_time(nc_mover *mover, const nc_site *site, nc_bytes message, int64_t *value) {
    int64_t ns;
    if (NC_LIKELY(site->unit == 1))
        return move_ns(mover, site, message, value);
    if (site->unit == NC_SECOND)
        return move_seconds(mover, site, message, value);
    if (!nc_multiply(*value, site->unit, &ns))
        return STAYS;
    fate result = move_ns(mover, site, message, &ns);
    *value = nc_divide_rounding(ns, site->unit);
    return result;
}

int64_t nc_move_legacy_base(nc_mover *mover, int64_t base_us) {
    const nc_site_node *thread =
        nc_site_child(mover->stage->sites, TracePacket_thread_descriptor_tag);
    if (base_us != 0)
        move_time(mover, nc_site_child(thread, ThreadDescriptor_reference_timestamp_us_tag)->site,
                  NC_NO_BYTES, &base_us);
    return base_us;
}

static int64_t move_delta(nc_mover *mover, const nc_site *site, siblings *others, int64_t delta) {
    if (others->list != site)
        *others = (siblings){.message = others->message, .list = site};
    int64_t time = others->sum_in = nc_add_wrapping(others->sum_in, delta);
    move_time(mover, site, others->message, &time);
    delta = nc_subtract_wrapping(time, others->sum_out);
    others->sum_out = time;
    return delta;
}

static fate move_value(nc_mover *mover, const nc_site *site, siblings *others, int64_t *value) {
    int64_t before = *value;
    switch (site->kind) {
    case NC_SITE_DELTAS: *value = move_delta(mover, site, others, *value); return MOVES;
    case NC_SITE_LEGACY: return mover->entry->outcome == NC_PLACED ? GOES : STAYS;
    case NC_SITE_RUNNING_TOTAL:
        *value = nc_add_wrapping(*value, mover->first_delta_us);
        mover->first_delta_us = 0;
        return MOVES;
    case NC_SITE_V8_PROFILE: return STAYS;
    case NC_SITE_DEFAULT_CLOCK: return GOES;
    case NC_SITE_PRIMARY_CLOCK:
        others->has_primary = true;
        *value = mover->output_clock;
        return MOVES;
    case NC_SITE_BUNDLE_CLOCK: return mover->converts_bundle ? GOES : STAYS;
    case NC_SITE_PAIRED_READING:
        if (mover->removes_pair)
            return GOES;
        return mover->entry->bundle.has_pair ? move_time(mover, site, others->message, value)
                                             : STAYS;
    case NC_SITE_PERIOD:
        if (others->has_moved && *value != 0) {
            *value = nc_add_wrapping(*value, others->moved_by);
            return MOVES;
        }
        break;
    default: break;
    }
    bool zero_is_unset = site->kind == NC_SITE_START
                             ? site->clock == NC_ON_TRACE_CLOCK
                             : site->kind != NC_SITE_INSTANT && site->kind != NC_SITE_READING;
    if (*value == 0 && zero_is_unset)
        return STAYS;
    fate result = move_time(mover, site, others->message, value);
    others->has_moved = result == MOVES;
    others->moved_by = nc_subtract_wrapping(*value, before);
    return result;
}

static bool is_last_of_its_number(const nc_field *field, nc_bytes message) {
    const nc_bytes rest = nc_between(field->end, nc_end(message));
    NC_EACH_FIELD (later, rest)
        if (later.number == field->number)
            return false;
    return true;
}

static void move_packed(nc_mover *mover, const nc_site *site, siblings *others,
                        const nc_field *field) {
    nc_bytes packed = nc_contents(field);
    nc_nest nest = nc_reopen(mover->out, field);
    const uint8_t *copied = packed.data, *start = copied;
    const bool is_last = is_last_of_its_number(field, others->message);
    for (uint64_t read; nc_take_varint(&packed, &read); start = packed.data) {
        int64_t value = (int64_t)read;
        if (move_value(mover, site, others, &value) == MOVES && value != (int64_t)read) {
            nc_put(mover->out, nc_between(copied, start));
            nc_put_varint(mover->out, (uint64_t)value);
            copied = packed.data;
        }
        if (site->kind == NC_SITE_DELTAS)
            nc_skip_steady_deltas(mover, site, &packed, is_last, &others->sum_in, &others->sum_out);
    }
    mover->has_met_damage |= packed.size > 0;
    nc_put(mover->out, nc_between(copied, field->end));
    nc_close(mover->out, nest);
}

static void move_v8_profile(nc_mover *mover, const nc_site *site, const nc_field *field) {
    nc_bytes json = nc_contents(field), digits;
    nc_v8_text text = nc_scan_v8_text(json);
    nc_nest nest = nc_reopen(mover->out, field);
    const uint8_t *copied = json.data;
    for (int64_t us; nc_take_v8_part(&text, NC_V8_START, NC_V8_END, &digits) != NC_V8_PARTS;) {
        const uint8_t *first = digits.data;
        if (!nc_take_v8_number(&digits, &us) || move_time(mover, site, NC_NO_BYTES, &us) != MOVES)
            continue;
        nc_put(mover->out, nc_between(copied, first));
        nc_put_integer(mover->out, us);
        copied = digits.data;
    }
    nc_put(mover->out, nc_between(copied, field->end));
    nc_close(mover->out, nest);
}

/* Only V8's annotations hold times, and the others need not even be well formed. */
static bool is_plain_annotation(const nc_mover *mover, const nc_site_node *node) {
    const nc_site *site = node->child->site;
    return site && site->kind == NC_SITE_V8_PROFILE && !mover->is_v8_profile;
}

static bool may_be_delimited(const nc_site *site) {
    return site->kind == NC_SITE_DELTAS || site->kind == NC_SITE_RUNNING_TOTAL ||
           site->kind == NC_SITE_TIMES || site->kind == NC_SITE_V8_PROFILE;
}

/* NOLINTNEXTLINE(misc-no-recursion): no deeper than NC_SITE_DEPTH. */
void nc_move_message(nc_mover *mover, const nc_site_node *node, const nc_field *parent) {
    nc_buffer *out = mover->out;
    siblings others = {.message = nc_contents(parent)};
    const uint8_t *copied = others.message.data, *parsed = copied;
    nc_nest nest = nc_reopen(out, parent);
    NC_EACH_FIELD (field, nc_contents(parent)) {
        const nc_site_node *child = nc_site_child(node, field.number);
        parsed = field.end;
        if (!child || (child->child && (mover->only_restates || is_plain_annotation(mover, child))))
            continue;
        const uint8_t *rest = child->child ? nc_move_steady_records(mover, child, &field,
                                                                    nc_end(others.message), &copied)
                                           : field.start;
        if (rest != field.start) {
            parsed = field.end = rest;
            continue;
        }
        const nc_site *site = child->site;
        int64_t value = (int64_t)field.value;
        fate result = STAYS;
        if (!nc_is_number(&field))
            result = !site || may_be_delimited(site) ? MOVES : STAYS;
        else if (site && (site->kind != NC_SITE_LEGACY || field.type == NC_VARINT))
            result = move_value(mover, site, &others, &value);
        if (result == STAYS ||
            (result == MOVES && nc_is_number(&field) && value == (int64_t)field.value))
            continue;

        nc_put(out, nc_between(copied, field.start));
        copied = field.end;
        if (result == GOES)
            continue;
        if (!site)
            nc_move_message(mover, child, &field);
        else if (nc_is_number(&field))
            nc_put_like(out, &field, (uint64_t)value);
        else if (site->kind == NC_SITE_V8_PROFILE)
            move_v8_profile(mover, site, &field);
        else
            move_packed(mover, site, &others, &field);
    }
    mover->has_met_damage |= parsed != nc_end(others.message);
    nc_put(out, nc_between(copied, parsed));
    if (node->field == TracePacket_clock_snapshot_tag && !others.has_primary &&
        node == nc_site_child(mover->stage->sites, node->field))
        nc_put_number(out, ClockSnapshot_primary_trace_clock_tag, mover->output_clock);
    if (NC_UNLIKELY(parsed != nc_end(others.message)))
        nc_put(out, nc_between(parsed, nc_end(others.message)));
    nc_close(out, nest);
}
