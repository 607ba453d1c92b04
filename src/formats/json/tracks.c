#include "formats/json/tracks.h"

enum { FIRST_INVENTED_ID = 1000000000, EXPLICIT_ORDER = 1, NEVER_MERGED = 2 };

void nc_json_tracks_init(nc_json_tracks *tracks, nc_arena *arena) {
    *tracks = (nc_json_tracks){.arena = arena, .last_invented = FIRST_INVENTED_ID - 1};
    nc_pool_init(&tracks->texts, arena);
}

uint32_t nc_add_json_track(nc_json_tracks *tracks, nc_json_track_kind kind, uint32_t parent,
                           nc_bytes name) {
    const uint32_t text = name.size > 0 ? nc_pool_add(&tracks->texts, name) : NC_NO_STRING;
    *NC_PUSH(tracks->arena, tracks->all) =
        (nc_json_track){.kind = kind, .parent = parent, .name = text, .named_at = INT64_MIN};
    return tracks->all.count - 1;
}

uint32_t nc_json_named_track(nc_json_tracks *tracks, nc_json_track_kind kind, uint32_t parent,
                             nc_bytes name) {
    const uint64_t key = (uint64_t)kind << 32 | nc_pool_add(&tracks->texts, name);
    const uint32_t index =
        nc_map_intern(tracks->arena, &tracks->by_name, key, parent, tracks->all.count);
    return index < tracks->all.count ? index : nc_add_json_track(tracks, kind, parent, name);
}

static uint32_t numbered_track(nc_json_tracks *tracks, nc_json_track_kind kind, uint32_t parent,
                               int64_t id) {
    const uint32_t index =
        nc_map_intern(tracks->arena, &tracks->by_number, (uint64_t)id, parent, tracks->all.count);
    if (NC_UNLIKELY(index == tracks->all.count)) {
        nc_add_json_track(tracks, kind, parent, NC_NO_BYTES);
        tracks->all.at[index].id = id;
        nc_map_put(tracks->arena, &tracks->used_ids, (uint64_t)id, 0, 0);
    }
    return index;
}

/* An id that is a string is also the name, whatever the metadata says, as in the trace processor.
 */
static uint32_t with_name_of_id(nc_json_tracks *tracks, uint32_t index, const nc_json_value *id) {
    nc_json_track *track = &tracks->all.at[index];
    if (NC_UNLIKELY(id->type == NC_JSON_STRING) && !track->is_named_by_id) {
        nc_name_json_track(tracks, index, id->text, INT64_MAX);
        track->is_named_by_id = id->text.size > 0;
    }
    return index;
}

static uint32_t track_without_id(nc_json_tracks *tracks, nc_json_track_kind kind, uint32_t parent,
                                 const nc_json_value *id) {
    const uint32_t index = nc_json_named_track(tracks, kind, parent, id->text);
    tracks->all.at[index].needs_id = true;
    return with_name_of_id(tracks, index, id);
}

/* False if it is text, or too large. Anything else that is no number is 0. */
NC_INLINE bool read_id(const nc_json_value *value, int64_t *id) {
    *id = 0;
    if (nc_json_integer(value, id))
        return *id != INT64_MIN;
    return nc_json_scaled(value, 0, id) ||
           (value->type != NC_JSON_STRING && value->type != NC_JSON_NUMBER);
}

uint32_t nc_json_process(nc_json_tracks *tracks, const nc_json_value *pid) {
    int64_t id;
    if (!read_id(pid, &id) || id > UINT32_MAX)
        return track_without_id(tracks, NC_PROCESS_TRACK, NC_NONE, pid);
    return with_name_of_id(tracks, numbered_track(tracks, NC_PROCESS_TRACK, NC_NONE, NC_MAX(id, 0)),
                           pid);
}

uint32_t nc_find_json_thread(nc_json_tracks *tracks, const nc_json_value *pid,
                             const nc_json_value *tid) {
    const uint32_t process = nc_json_process(tracks, pid);
    int64_t id;
    if (!read_id(tid, &id) || (id == 0 && tid->type == NC_JSON_STRING))
        return track_without_id(tracks, NC_THREAD_TRACK, process, tid);
    id = id == tracks->all.at[process].id ? 0 : id;
    return with_name_of_id(tracks, numbered_track(tracks, NC_THREAD_TRACK, process, id), tid);
}

void nc_name_json_track(nc_json_tracks *tracks, uint32_t track, nc_bytes name, int64_t time) {
    nc_json_track *named = &tracks->all.at[track];
    if (name.size == 0 || time < named->named_at || named->is_named_by_id)
        return;
    named->name = nc_pool_add(&tracks->texts, name);
    named->named_at = time;
}

void nc_label_json_track(nc_json_tracks *tracks, uint32_t track, nc_bytes labels) {
    if (labels.size > 0)
        tracks->all.at[track].labels = nc_pool_add(&tracks->texts, labels);
}

void nc_rank_json_track(nc_json_tracks *tracks, uint32_t track, int64_t rank) {
    tracks->all.at[track].rank = (int32_t)NC_MAX(NC_MIN(rank, INT32_MAX), INT32_MIN);
    tracks->all.at[track].has_rank = tracks->has_ranks = true;
}

static int64_t invent_id(nc_json_tracks *tracks) {
    while (nc_map_find(&tracks->used_ids, (uint64_t)++tracks->last_invented, 0) != NC_NONE) {
    }
    return tracks->last_invented;
}

/* The trace processor puts the events of a tid outside 32 bits on the main thread. Here they keep a
 * thread of their own, which has that name unless it was given one. */
static void settle_thread(nc_json_tracks *tracks, nc_json_track *thread) {
    const uint32_t main = nc_map_find(&tracks->by_number, 0, thread->parent);
    if (thread->id != (uint32_t)thread->id && !thread->name && main != NC_NONE)
        thread->name = tracks->all.at[main].name;
    if (thread->id == 0)
        thread->id = tracks->all.at[thread->parent].id;
    tracks->has_thread_zero |= thread->id == 0;
}

void nc_settle_json_tracks(nc_json_tracks *tracks) {
    NC_EACH (track, tracks->all) {
        if (track->needs_id)
            track->id = invent_id(tracks);
        if (track->kind == NC_THREAD_TRACK)
            settle_thread(tracks, track);
    }
}

static void put_text(const nc_json_tracks *tracks, uint32_t field, uint32_t text, nc_buffer *out) {
    if (text != NC_NO_STRING)
        nc_put_bytes(out, field, nc_pool_get(&tracks->texts, text));
}

/* The field is an int32. */
static uint64_t pid_of(const nc_json_track *process) {
    return (uint64_t)(int32_t)process->id;
}

static void describe_process(const nc_json_tracks *tracks, const nc_json_track *track,
                             nc_buffer *out) {
    nc_nest process = nc_open(out, TrackDescriptor_process_tag, 0);
    nc_put_number(out, ProcessDescriptor_pid_tag, pid_of(track));
    put_text(tracks, ProcessDescriptor_process_name_tag, track->name, out);
    put_text(tracks, ProcessDescriptor_process_labels_tag, track->labels, out);
    nc_close(out, process);
}

static void describe_thread(const nc_json_tracks *tracks, const nc_json_track *track,
                            nc_buffer *out) {
    nc_nest thread = nc_open(out, TrackDescriptor_thread_tag, 0);
    nc_put_number(out, ThreadDescriptor_pid_tag, pid_of(&tracks->all.at[track->parent]));
    nc_put_number(out, ThreadDescriptor_tid_tag, (uint64_t)track->id);
    put_text(tracks, ThreadDescriptor_thread_name_tag, track->name, out);
    nc_close(out, thread);
}

void nc_describe_json_track(const nc_json_tracks *tracks, uint32_t index, nc_buffer *out) {
    const nc_json_track *track = &tracks->all.at[index];
    nc_nest descriptor = nc_open(out, TracePacket_track_descriptor_tag, 0);
    nc_put_number(out, TrackDescriptor_uuid_tag, nc_uuid_of_track(index));
    if (track->parent != NC_NONE)
        nc_put_number(out, TrackDescriptor_parent_uuid_tag, nc_uuid_of_track(track->parent));
    if (track->has_rank)
        nc_put_number(out, TrackDescriptor_sibling_order_rank_tag, (uint64_t)track->rank);
    if (track->kind == NC_PROCESS_TRACK)
        describe_process(tracks, track, out);
    else if (track->kind == NC_THREAD_TRACK)
        describe_thread(tracks, track, out);
    else
        put_text(tracks, TrackDescriptor_name_tag, track->name, out);
    if (track->kind == NC_COUNTER_TRACK)
        nc_put_bytes(out, TrackDescriptor_counter_tag, NC_NO_BYTES);
    if (track->kind == NC_LANE_TRACK)
        nc_put_number(out, TrackDescriptor_sibling_merge_behavior_tag, NEVER_MERGED);
    nc_close(out, descriptor);
}

/* Without it, ranks do not count. */
static void describe_root(nc_buffer *out) {
    nc_nest descriptor = nc_open(out, TracePacket_track_descriptor_tag, 0);
    nc_put_number(out, TrackDescriptor_uuid_tag, 0);
    nc_put_number(out, TrackDescriptor_process_ordering_tag, EXPLICIT_ORDER);
    nc_put_number(out, TrackDescriptor_thread_ordering_tag, EXPLICIT_ORDER);
    nc_close(out, descriptor);
}

/* The trace processor calls thread 0 "swapper", whatever it is told. But a second descriptor of
 * that thread starts a new one, which is then the file's. */
static void describe_swapper(nc_buffer *out) {
    nc_nest descriptor = nc_open(out, TracePacket_track_descriptor_tag, 0);
    nc_put_number(out, TrackDescriptor_uuid_tag, nc_uuid_of_track(NC_NONE));
    nc_nest thread = nc_open(out, TrackDescriptor_thread_tag, 0);
    nc_put_number(out, ThreadDescriptor_pid_tag, 0);
    nc_put_number(out, ThreadDescriptor_tid_tag, 0);
    nc_close(out, thread);
    nc_close(out, descriptor);
}

void nc_prepare_for_json_tracks(const nc_json_tracks *tracks, nc_packets *packets,
                                nc_out_sequence *sequence) {
    if (tracks->has_ranks) {
        describe_root(nc_begin_packet(packets, sequence));
        nc_end_packet(packets);
    }
    if (tracks->has_thread_zero) {
        describe_swapper(nc_begin_packet(packets, sequence));
        nc_end_packet(packets);
    }
}
