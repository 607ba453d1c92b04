#include "base/cpu.h"
#include "rewrite/mover.h"
#include "rewrite/stamp.h"

void nc_rewriter_begin(nc_rewriter *rewriter, nc_stage *stage) {
    *rewriter = (nc_rewriter){.stage = stage,
                              .write_run = NC_FASTEST(stage->options->portable,
                                                      nc_write_run_portable, nc_write_run_avx2)};
}

void nc_put_plain(const nc_rewriter *rewriter, const nc_plain *packets, size_t count, size_t size,
                  nc_buffer *out) {
    out->at = rewriter->write_run(packets, count,
                                  nc_buffer_room(out, size + count * NC_VARINT_MAX + NC_OVERREACH));
}

void nc_edit_entry(const nc_entry *entry, nc_bytes body, const int64_t *time, nc_entry *edited) {
    *edited = *entry;
    edited->frame.bytes = NC_NO_BYTES;
    nc_scan_packet(body, &edited->frame.packet);
    edited->outcome = time ? NC_PLACED : NC_UNTIMED;
    edited->has_stamp = time != NULL;
    edited->time = time ? *time : 0;
    edited->is_orphaned = false;
    nc_scan_bundle(nc_part_of(&edited->frame.packet, NC_FTRACE), &edited->bundle);
}

/* The parts of a packet that are rewritten whatever the options. */
enum {
    ALWAYS_WALKED =
        NC_HAS(NC_DEFAULTS) | NC_HAS(NC_SNAPSHOT) | NC_HAS(NC_SAMPLES) | NC_HAS_LEGACY_TIME
};

bool nc_needs_no_rewrite(const nc_rewriter *rewriter, const nc_entry *entry) {
    const nc_timeline *timeline = rewriter->stage->timeline;
    return !(entry->frame.packet.has & (NC_HAS_TIMESTAMP | ALWAYS_WALKED)) &&
           !nc_moves_bundle(timeline, entry) && !nc_moves_payloads(rewriter->stage, entry);
}

NC_INLINE const uint8_t *sooner(const uint8_t *next, const uint8_t *at, const uint8_t *field) {
    return field >= at && field < next ? field : next;
}

/* The next field from `at` on that may change. In most packets, the scanner has found them all. */
NC_INLINE const uint8_t *next_to_change(const nc_packet *packet, const uint8_t *at, bool walks) {
    const uint8_t *next = nc_end(packet->body);
    if (NC_UNLIKELY(packet->has & (NC_HAS_REPEATS | NC_HAS(NC_DEFAULTS))))
        return at;
    if (packet->has & NC_HAS_TIMESTAMP)
        next = sooner(next, at, packet->timestamp_field.data);
    if (packet->has & NC_HAS_LABEL)
        next = sooner(next, at, packet->label_field.data);
    return walks && packet->payload_field ? sooner(next, at, packet->payload_start) : next;
}

static void put_fields(nc_mover *mover, nc_stamp stamp, bool walks) {
    const nc_packet *packet = &mover->entry->frame.packet;
    nc_buffer *out = mover->out;
    const uint8_t *copied = packet->body.data;
    if (stamp.sets_time && !(packet->has & NC_HAS_TIMESTAMP))
        nc_put_number(out, TracePacket_timestamp_tag, (uint64_t)stamp.time);
    for (nc_field field = {.end = copied};;) {
        field.end = next_to_change(packet, field.end, walks);
        if (!nc_next_field(&field, nc_end(packet->body)))
            break;
        const nc_site_node *node = NULL;
        bool is_time = false;
        if (nc_is_number(&field)) {
            is_time = stamp.sets_time && field.number == TracePacket_timestamp_tag;
            if (!is_time &&
                !(stamp.sets_label && field.number == TracePacket_timestamp_clock_id_tag))
                continue;
        } else if (!walks || !(node = nc_site_child(mover->stage->sites, field.number)) ||
                   !node->child) {
            continue;
        }
        nc_put(out, nc_between(copied, field.start));
        copied = field.end;
        if (node)
            nc_move_message(mover, node, &field);
        else if (is_time && field.start == packet->timestamp_field.data)
            nc_put_number(out, TracePacket_timestamp_tag, (uint64_t)stamp.time);
    }
    nc_put(out, nc_between(copied, nc_end(packet->body)));
    if (stamp.sets_label && stamp.has_label)
        nc_put_number(out, TracePacket_timestamp_clock_id_tag, stamp.label);
}

/* A packet with no time keeps its padding, as it does when it needs no rewrite at all. */
static nc_nest open_frame(nc_buffer *out, const nc_frame *frame, nc_stamp stamp) {
    nc_field original;
    if (!stamp.sets_time &&
        nc_read_field(frame->bytes.data, nc_end(frame->bytes), &original) == NC_WHOLE)
        return nc_reopen(out, &original);
    return nc_open(out, Trace_packet_tag, frame->packet.body.size);
}

/* A GPU's driver may write a snapshot every few packets, and all that changes in one is that it
 * comes to name the output clock. False if this is not so simple. */
static bool put_named_snapshot(const nc_stage *stage, const nc_entry *entry, nc_buffer *out) {
    const nc_packet *packet = &entry->frame.packet;
    const nc_bytes frame = entry->frame.bytes;
    const uint32_t clock = nc_output_clock(stage->timeline);
    const uint8_t growth = (uint8_t)(1 + nc_varint_size(clock));
    if ((packet->has & ~(uint32_t)NC_HAS_SEQUENCE) != NC_HAS(NC_SNAPSHOT) || frame.size == 0 ||
        (frame.data[0] | *packet->payload_start) >= 0x80 ||
        !nc_grows_in_place(frame.data[1], growth) ||
        !nc_grows_in_place(packet->payload_start[1], growth) ||
        packet->body.size + growth > stage->options->limits.packet_bytes)
        return false;
    uint8_t *copy = out->at;
    nc_put(out, nc_between(frame.data, nc_end(packet->payload)));
    copy[1] += growth;
    copy[packet->payload_start + 1 - frame.data] += growth;
    nc_put_number(out, ClockSnapshot_primary_trace_clock_tag, clock);
    nc_put(out, nc_between(nc_end(packet->payload), nc_end(frame)));
    return true;
}

void nc_put_rewritten(nc_rewriter *rewriter, const nc_entry *entry, unsigned piece,
                      nc_buffer *out) {
    nc_timeline *timeline = rewriter->stage->timeline;
    const nc_packet *packet = &entry->frame.packet;
    bool moves = nc_moves_payloads(rewriter->stage, entry),
         bundle = nc_moves_bundle(timeline, entry);
    if (entry->lacks_primary && !moves && put_named_snapshot(rewriter->stage, entry, out))
        return;
    nc_mover mover = {rewriter->stage,
                      timeline,
                      entry,
                      out,
                      nc_output_clock(timeline),
                      .only_restates = !moves && !bundle,
                      .steady = &rewriter->steady};
    mover.is_v8_profile =
        moves && packet->has_legacy_event && nc_is_v8_profile(nc_part_of(packet, NC_TRACK_EVENT));
    if (moves && packet->has & NC_HAS(NC_PROTOVM))
        nc_note(rewriter->stage->faults, NORMCLOCK_UNMOVED_PROTOVM,
                "a ProtoVM keeps times inside its program");
    if (moves && packet->has & NC_HAS(NC_REMOTE_SYNC)) {
        mover.sync = nc_output_sync_in(timeline, packet);
        mover.sync.has_offset &= entry->machine != NC_HOST;
    }
    if (packet->has & (NC_HAS(NC_SAMPLES) | NC_HAS_LEGACY_DELTA))
        nc_keep_legacy_total(rewriter, &mover, piece);

    nc_stamp stamp = nc_stamp_of(rewriter, entry);
    mover.converts_bundle = bundle && entry->bundle.clock && !entry->is_bundle_unplaced;
    for (uint8_t *start = out->at;; out->at = start) {
        /* The pair stays only where it cannot be written as a snapshot and is still needed. */
        mover.removes_pair = bundle && entry->bundle.has_pair &&
                             (mover.converts_bundle || packet->sequence != 0 ||
                              !nc_is_sequence_clock(entry->bundle.clock));
        nc_nest nest = open_frame(out, &entry->frame, stamp);
        put_fields(&mover, stamp, moves || bundle || packet->has & ALWAYS_WALKED);
        size_t limit = rewriter->stage->options->limits.packet_bytes;
        if ((size_t)(out->at - nest.length) - nest.width > limit)
            nc_fail_limit(rewriter->stage->faults, limit,
                          "bytes in a packet, once its times are absolute");
        nc_close(out, nest);
        if (mover.has_met_damage && packet->has & NC_HAS(NC_FTRACE))
            nc_inspect_bundle(timeline, entry);
        if (!mover.has_failed)
            return;
        /* It stays on its own clock, where the snapshots still place those events that can be. */
        nc_note(rewriter->stage->faults, NORMCLOCK_UNPLACED_FTRACE,
                "some of its events fall before zero");
        nc_count_unplaced_bundle(timeline);
        mover.has_failed = mover.converts_bundle = false;
        mover.is_steady_current = false;
    }
}
