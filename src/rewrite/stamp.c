/* Chooses each packet's timestamp and label, so that a reader of the output finds the time that we
 * did, or none where we found none. */
#include "rewrite/stamp.h"

static uint32_t label_of_unplaced(const nc_stage *stage, const nc_entry *entry) {
    const nc_timeline *timeline = stage->timeline;
    const nc_packet *packet = &entry->frame.packet;
    if (entry->is_orphaned || (entry->is_delta && entry->outcome == NC_UNPLACED))
        return NC_UNDEFINED_CLOCK;
    if (!(packet->has & NC_HAS_TIMESTAMP))
        return NC_MONOTONIC;
    if (entry->follows_default && packet->has & NC_HAS_LABEL &&
        entry->clock_id == nc_output_clock(timeline))
        return 0;
    if (entry->clock_id || entry->outcome == NC_LOST)
        return entry->clock_id;
    if (packet->has & NC_HAS(NC_CHROME_LEGACY))
        return NC_MONOTONIC;
    return stage->options->clock ? nc_trace_clock(timeline) : 0;
}

/* A reader takes a legacy time as it is if it has no path. */
static bool needs_no_path(const nc_entry *entry, uint32_t label) {
    uint32_t has = entry->frame.packet.has;
    if (has & NC_HAS_TIMESTAMP && !entry->has_stamp)
        return has & NC_HAS(NC_CHROME_LEGACY) && (label == NC_MONOTONIC || label == 0);
    return entry->has_legacy_time;
}

/* Whether a clock with no path may have one in the output, which links each tied machine's copy of
 * the output clock straight to the host's. */
static bool may_be_newly_linked(nc_timeline *timeline, const nc_entry *entry, uint32_t label) {
    uint32_t output = nc_output_clock(timeline);
    bool is_new_link = entry->machine != NC_HOST && nc_is_tied(timeline, entry->machine) &&
                       nc_distance(timeline, nc_clock_of_entry(entry, output)) > 1;
    if (is_new_link && (label == 0 || label == output))
        return true;
    return (is_new_link || nc_has_indirect_sync(timeline)) &&
           nc_is_ever_linked(timeline, nc_clock_of_label(entry, label));
}

/* An unplaced packet keeps its value. Its clock's label is only true beside that value if the
 * output leaves that clock's relation to the output clock as it was. */
static bool outlives_its_clock(const nc_stage *stage, const nc_entry *entry) {
    nc_timeline *timeline = stage->timeline;
    if (entry->outcome != NC_UNPLACED || entry->cause == NORMCLOCK_NO_SEQUENCE_ID)
        return false;
    const normclock_options *options = stage->options;
    uint32_t label = label_of_unplaced(stage, entry);
    bool is_pathless = entry->cause == NORMCLOCK_NO_PATH;
    if ((is_pathless || options->clock) && needs_no_path(entry, label))
        return true;
    bool is_moved = entry->machine != NC_HOST && nc_is_tied(timeline, entry->machine);
    /* With no clock of its own it was read on the host's, which no label on its machine can say. */
    if (is_pathless)
        return (is_moved && !entry->clock_id) || may_be_newly_linked(timeline, entry, label);
    bool is_converted =
        entry->has_legacy_time || (label != 0 && label != nc_output_clock(timeline));
    return is_moved || (options->shift_ns && is_converted);
}

/* Without a label, a second reader would convert these again. Chrome's legacy packets are read on
 * MONOTONIC where there is no default clock, and a sync can give that a path with no snapshot. */
static bool names_output_clock(const nc_rewriter *rewriter, const nc_entry *entry) {
    nc_timeline *timeline = rewriter->stage->timeline;
    uint32_t has = entry->frame.packet.has;
    if (has & NC_HAS(NC_SERVICE_EVENT))
        return nc_output_clock(timeline) != NC_BOOTTIME;
    if (!(has & NC_HAS(NC_CHROME_LEGACY)))
        return false;
    return entry->machine != NC_HOST ||
           (!rewriter->has_named_clock &&
            (rewriter->machines.count > 0 ||
             nc_has_path(timeline, nc_clock_of_entry(entry, NC_MONOTONIC))));
}

nc_stamp nc_stamp_of(const nc_rewriter *rewriter, const nc_entry *entry) {
    nc_timeline *timeline = rewriter->stage->timeline;
    const nc_packet *packet = &entry->frame.packet;
    uint32_t clock = nc_output_clock(timeline);
    bool is_hidden = outlives_its_clock(rewriter->stage, entry);
    if (entry->outcome == NC_PLACED || (entry->has_stamp && !is_hidden))
        return (nc_stamp){true, true, names_output_clock(rewriter, entry), entry->time, clock};
    if (entry->outcome == NC_UNTIMED)
        return (nc_stamp){0};
    /* A label hides a legacy delta from the trace processor only beside a timestamp. */
    bool needs_time = (entry->is_orphaned || is_hidden) && !(packet->has & NC_HAS_TIMESTAMP);
    uint32_t label = is_hidden ? NC_UNDEFINED_CLOCK : label_of_unplaced(rewriter->stage, entry);
    return (nc_stamp){needs_time, !(packet->has & NC_HAS_LABEL) || label != packet->label, true, 0,
                      label};
}
