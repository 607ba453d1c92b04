/* The processes, threads and other tracks of a JSON trace, and their descriptors. */
#pragma once

#include "formats/json/scan.h"
#include "formats/packets.h"

typedef enum {
    NC_PROCESS_TRACK,
    NC_THREAD_TRACK,
    NC_COUNTER_TRACK,
    NC_LANE_TRACK, /* It is not merged with its namesakes, since only then can it have flows. */
    NC_OTHER_TRACK
} nc_json_track_kind;

/* Its uuid is its index plus one. */
typedef struct {
    nc_json_track_kind kind;
    uint32_t parent; /* NC_NONE if it has none. */
    int64_t id;      /* A pid or a tid; 0 for a main thread's. */
    bool needs_id;   /* The file has none that Perfetto could take. */
    bool is_named_by_id;
    bool has_rank;
    int32_t rank;
    uint32_t name, labels; /* In the pool. */
    int64_t named_at;
} nc_json_track;

enum { NC_RECENT_THREAD_BITS = 8 };

typedef struct {
    int64_t pid, tid;
    uint32_t index;
    bool is_set;
} nc_recent_thread;

typedef struct {
    nc_arena *arena;
    NC_ARRAY(nc_json_track) all;
    nc_map by_number, by_name, used_ids;
    nc_pool texts;
    nc_recent_thread recent[1 << NC_RECENT_THREAD_BITS];
    int64_t last_invented;
    bool has_ranks, has_thread_zero;
} nc_json_tracks;

void nc_json_tracks_init(nc_json_tracks *tracks, nc_arena *arena);

/* These give indexes, and add the track if it is new. */
uint32_t nc_json_process(nc_json_tracks *tracks, const nc_json_value *pid);
uint32_t nc_find_json_thread(nc_json_tracks *tracks, const nc_json_value *pid,
                             const nc_json_value *tid);
uint32_t nc_json_named_track(nc_json_tracks *tracks, nc_json_track_kind kind, uint32_t parent,
                             nc_bytes name);

NC_INLINE uint32_t nc_json_thread(nc_json_tracks *tracks, const nc_json_value *pid,
                                  const nc_json_value *tid) {
    nc_recent_thread ids;
    if (NC_UNLIKELY(!nc_json_integer(pid, &ids.pid) || !nc_json_integer(tid, &ids.tid)))
        return nc_find_json_thread(tracks, pid, tid);
    const uint64_t hash = ((uint64_t)ids.pid << 32 ^ (uint64_t)ids.tid) * NC_GOLDEN_RATIO;
    nc_recent_thread *recent = &tracks->recent[hash >> (64 - NC_RECENT_THREAD_BITS)];
    if (NC_UNLIKELY(recent->pid != ids.pid || recent->tid != ids.tid || !recent->is_set)) {
        ids.index = nc_find_json_thread(tracks, pid, tid);
        ids.is_set = true;
        *recent = ids;
    }
    return recent->index;
}

uint32_t nc_add_json_track(nc_json_tracks *tracks, nc_json_track_kind kind, uint32_t parent,
                           nc_bytes name);

/* The name with the latest time holds. */
void nc_name_json_track(nc_json_tracks *tracks, uint32_t track, nc_bytes name, int64_t time);
void nc_label_json_track(nc_json_tracks *tracks, uint32_t track, nc_bytes labels);
void nc_rank_json_track(nc_json_tracks *tracks, uint32_t track, int64_t rank);

/* Once the whole file has been read. */
void nc_settle_json_tracks(nc_json_tracks *tracks);

NC_INLINE uint64_t nc_uuid_of_track(uint32_t track) {
    return (uint64_t)track + 1;
}

/* Writes any packets that must come before the descriptors. */
void nc_prepare_for_json_tracks(const nc_json_tracks *tracks, nc_packets *packets,
                                nc_out_sequence *sequence);

/* Writes one field of a packet. */
void nc_describe_json_track(const nc_json_tracks *tracks, uint32_t index, nc_buffer *out);
