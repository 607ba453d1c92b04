/* Keeps times on another machine's fixed clocks right while its syncs drift.
 *
 * Such a time stays as it is, and a snapshot takes it to the machine's copy of the output clock.
 * But the output has moved that snapshot by the sync of its own moment, so each later sync that
 * changes the offset needs a snapshot too. They are added as late as can be, since a real one that
 * is older could not follow them. */
#include <limits.h>

#include "clock/inquiry.h"
#include "rewrite/mover.h"

/* A bit for each built-in clock that a time at or below this node stays on.
 * NOLINTNEXTLINE(misc-no-recursion): no deeper than NC_SITE_DEPTH. */
static unsigned fixed_clocks_of(const nc_site_node *node) {
    const nc_site *site = node->site;
    unsigned clocks = site && site->clock <= NC_BOOTTIME && site->kind != NC_SITE_ASIDE &&
                              site->kind != NC_SITE_LEGACY
                          ? 1U << site->clock
                          : 0;
    for (const nc_site_node *child = node->child; child; child = child->sibling)
        clocks |= fixed_clocks_of(child);
    return clocks;
}

static unsigned clocks_needed_by(const nc_rewriter *rewriter, const nc_entry *entry) {
    const nc_packet *packet = &entry->frame.packet;
    const nc_site_node *node = nc_site_child(rewriter->stage->sites, packet->payload_field);
    if (packet->has & NC_HAS(NC_SNAPSHOT))
        return UINT_MAX;
    if (packet->has & NC_HAS(NC_FTRACE))
        return nc_moves_bundle(rewriter->stage->timeline, entry) ||
                       entry->bundle.clock > NC_BOOTTIME
                   ? 0
                   : 1U << entry->bundle.clock;
    if (packet->has & NC_HAS(NC_TRACK_EVENT) && !packet->has_legacy_event)
        return 0;
    return node ? fixed_clocks_of(node) : 0;
}

/* The link by which a reader of the output gets from a clock to `own`, the machine's copy of the
 * output clock. The output ties that to the host directly, whatever the input did. */
static nc_link link_to_own(nc_clocks *clocks, uint32_t clock, uint32_t own) {
    for (uint32_t next; clock != NC_NONE && clock != own; clock = next) {
        if ((next = nc_profile_of(clocks, clock).next) == own)
            return nc_link_of(clocks, clock);
        nc_link direct = nc_link_between(clocks, clock, own);
        if (direct.count > 0)
            return direct;
    }
    return (nc_link){0};
}

typedef struct {
    size_t count, own; /* `own` is the index of the machine's copy of the output clock. */
    nc_reading readings[NC_MAX_READINGS];
} row;

static int64_t own_reading(const row *snapshot) {
    return snapshot->readings[snapshot->own].value;
}

static void put_later(nc_mover *mover, row snapshot, int64_t reading) {
    int64_t elapsed = nc_subtract_wrapping(reading, own_reading(&snapshot));
    for (size_t i = 0; i < snapshot.count; i++)
        snapshot.readings[i].value = nc_add_saturating(snapshot.readings[i].value, elapsed);
    snapshot.readings[snapshot.own].value = nc_move_reading(mover, reading);
    nc_nest nest = nc_open_added_packet(mover->out, &mover->entry->frame.packet);
    nc_put_snapshot(mover->out, snapshot.readings, snapshot.count, mover->output_clock);
    nc_close(mover->out, nest);
}

/* The next reading of the clock at which its offset may change; INT64_MAX if there is none. */
static int64_t next_change(nc_clocks *clocks, uint32_t clock, int64_t reading) {
    int64_t time;
    if (nc_clocks_convert(clocks, clock, reading, &time) != NC_CONVERTED || time < 0)
        return INT64_MAX;
    uint64_t steady = nc_steady_for(clocks, clock, reading);
    /* The last stretch ends only where some reading on the path would overflow. */
    return steady == 0 || steady > INT64_MAX / 2 ? INT64_MAX
                                                 : nc_add_saturating(reading, (int64_t)steady);
}

/* Adds a snapshot for each change after `base` and before `limit` that the output has none for. */
static void catch_up(nc_mover *mover, uint32_t own, const row *base, int64_t limit,
                     int64_t *covered) {
    nc_clocks *clocks = nc_known_clocks(mover->timeline);
    int64_t last = NC_MAX(*covered, own_reading(base));
    for (int64_t reading = last; (reading = next_change(clocks, own, reading)) < limit;) {
        int64_t moved = nc_move_reading(mover, reading), before = nc_move_reading(mover, last);
        if (limit == INT64_MAX && mover->entry->outcome == NC_PLACED && moved > mover->entry->time)
            return; /* A payload tells of what came before its packet. */
        *covered = reading;
        /* A reader takes no snapshot that steps back, or that the next would step back from. */
        if (nc_subtract_wrapping(moved, before) == nc_subtract_wrapping(reading, last) ||
            moved < before || (limit != INT64_MAX && moved > nc_move_reading(mover, limit)))
            continue;
        put_later(mover, *base, reading);
        last = reading;
    }
}

static bool read_row(nc_clocks *clocks, nc_link link, uint32_t snapshot, row *found) {
    found->count = nc_read_link(clocks, link, snapshot, found->readings);
    found->own = link.to;
    return found->count > 0;
}

static bool is_snapshot_of(const nc_entry *entry, const row *snapshot) {
    size_t same = 0;
    NC_EACH_FIELD (field, entry->frame.packet.part[NC_SNAPSHOT]) {
        if (!nc_is_message(&field, ClockSnapshot_clocks_tag))
            continue;
        if (same == snapshot->count ||
            (int64_t)nc_find_number(nc_contents(&field), ClockReading_timestamp_tag) !=
                snapshot->readings[same++].value)
            return false;
    }
    return same == snapshot->count;
}

void nc_put_drift(nc_rewriter *rewriter, const nc_entry *entry, nc_buffer *out) {
    nc_timeline *timeline = rewriter->stage->timeline;
    nc_clocks *clocks = nc_known_clocks(timeline);
    nc_mover mover = {rewriter->stage, timeline, entry, out,
                      .output_clock = nc_output_clock(timeline)};
    uint32_t own = nc_clocks_find(clocks, nc_clock_of_entry(entry, mover.output_clock));
    if (nc_clocks_distance(clocks, own) == NC_UNREACHABLE)
        return;
    unsigned needed = clocks_needed_by(rewriter, entry);
    for (uint32_t id = NC_REALTIME; id <= NC_BOOTTIME; id++) {
        uint32_t clock =
            needed >> id & 1 ? nc_clocks_find(clocks, nc_clock_of_entry(entry, id)) : NC_NONE;
        nc_link link = link_to_own(clocks, clock, own);
        row base;
        int64_t limit = INT64_MAX;
        if (link.count == 0 || !read_row(clocks, link, link.count - 1, &base))
            continue;
        /* The converter has this packet's snapshot already, and the output does not. */
        if (entry->frame.packet.has & NC_HAS(NC_SNAPSHOT)) {
            limit = own_reading(&base);
            if (link.count < 2 || !is_snapshot_of(entry, &base) ||
                !read_row(clocks, link, link.count - 2, &base))
                continue;
        }
        catch_up(
            &mover, own, &base, limit,
            NC_SLOT(rewriter->stage->clocks, rewriter->drifts, nc_number_of_link(clocks, link)));
    }
}
