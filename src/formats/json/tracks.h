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

typedef struct {
    nc_arena *arena;
    NC_ARRAY(nc_json_track) all;
    nc_map by_number, by_name, used_ids;
    nc_pool texts;
    nc_blob text;
    int64_t last_invented;
    bool has_ranks;
} nc_json_tracks;

void nc_json_tracks_init(nc_json_tracks *tracks, nc_arena *arena);

/* These give indexes, and add the track if it is new. */
uint32_t nc_json_process(nc_json_tracks *tracks, const nc_json_value *pid);
uint32_t nc_json_thread(nc_json_tracks *tracks, uint32_t process, const nc_json_value *tid);
uint32_t nc_json_named_track(nc_json_tracks *tracks, nc_json_track_kind kind, uint32_t parent,
                             nc_bytes name);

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

/* Each writes one field of a packet. The root's makes ranks count. */
void nc_describe_json_track(const nc_json_tracks *tracks, uint32_t index, nc_buffer *out);
void nc_describe_root_track(nc_buffer *out);
