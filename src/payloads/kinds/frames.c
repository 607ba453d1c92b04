/* Frames on their way to the screen: Android's frame timeline, the steps of each graphics buffer,
 * and video of the screen itself. */
#include <inttypes.h>

#include "payloads/items.h"

/* An end names only its cookie, so every frame is also known at this one address. */
static nc_address all_frames(nc_parser *parser) {
    nc_address address = nc_global_track(parser, NC_NO_STRING);
    address.family = nc_literal(parser->catalog, "frame timeline");
    return address;
}

static void begin_frame(nc_parser *parser, unsigned number, const nc_message *start) {
    bool is_surface = number >= FrameTimelineEvent_expected_surface_frame_start_tag;
    bool is_expected = number == FrameTimelineEvent_expected_display_frame_start_tag ||
                       number == FrameTimelineEvent_expected_surface_frame_start_tag;
    unsigned pid_field =
        is_surface ? ActualSurfaceFrameStart_pid_tag : ActualDisplayFrameStart_pid_tag;
    if (!nc_has_number(start, ActualSurfaceFrameStart_token_tag) ||
        !nc_has_number(start, pid_field) ||
        (is_surface && !nc_has_number(start, ActualSurfaceFrameStart_display_frame_token_tag)))
        return;
    int64_t pid = (uint32_t)start->value[pid_field];
    parser->item.role = NC_ITEM_IS_EVENT;
    parser->item.row.ids.pid = pid;
    if (!nc_wants(parser, NC_WANTS_SLICES)) {
        nc_sight_process(parser, pid);
        return;
    }
    uint32_t timeline =
        nc_literal(parser->catalog, is_expected ? "Expected Timeline" : "Actual Timeline");
    nc_event *event = nc_add_begin(
        parser, nc_process_track(parser, pid, timeline),
        nc_name_or_number(parser, NC_ABSENT, start->value[ActualSurfaceFrameStart_token_tag]),
        start->value[FrameEnd_cookie_tag]);
    event->other = nc_track(parser, all_frames(parser));
    /* An app's layers each repeat the one expectation of its frame. */
    if (is_surface && is_expected) {
        event->flags |= NC_ONLY_ONCE;
        event->value = (int64_t)start->value[ActualSurfaceFrameStart_token_tag];
    }
}

static void read_timeline(nc_parser *parser, nc_bytes payload) {
    /* Some versions of SurfaceFlinger write such times for frames that have none. */
    const int64_t first_bad_time = INT64_MAX - 10 * NC_SECOND;
    nc_message event, step;
    nc_decode(&event, payload);
    unsigned number = FrameTimelineEvent_expected_display_frame_start_tag;
    while (number < FrameTimelineEvent_frame_end_tag && !nc_has_bytes(&event, number))
        number++;
    nc_decode(&step, nc_bytes_of(&event, number));
    nc_open_packet_item(parser, NC_ITEM_IS_ASIDE);
    if (nc_has_number(&step, FrameEnd_cookie_tag) && parser->time < first_bad_time) {
        if (number == FrameTimelineEvent_frame_end_tag)
            nc_add_end(parser, all_frames(parser), step.value[FrameEnd_cookie_tag]);
        else
            begin_frame(parser, number, &step);
    }
    nc_deliver(parser);
}

static nc_address track_of_buffer(nc_parser *parser, const char *prefix, const nc_message *event) {
    nc_bytes layer = nc_bytes_of(event, BufferEvent_layer_name_tag);
    nc_bytes name = nc_format(parser, "%s%" PRIu32 " %.*s", prefix,
                              (uint32_t)event->value[BufferEvent_buffer_id_tag], NC_TEXT(layer));
    return nc_global_track(parser, nc_string_of(parser->catalog, name));
}

/* The address of the phase that a step begins, if any. */
static uint32_t phase_after(nc_parser *parser, uint64_t step, const nc_message *event) {
    nc_bytes layer = nc_bytes_of(event, BufferEvent_layer_name_tag);
    switch (step) {
    case NC_DEQUEUE: return nc_track(parser, track_of_buffer(parser, "APP_", event));
    case NC_QUEUE: return nc_track(parser, track_of_buffer(parser, "GPU_", event));
    case NC_LATCH: return nc_track(parser, track_of_buffer(parser, "SF_", event));
    case NC_PRESENT: {
        nc_bytes name = nc_format(parser, "Display_%.*s", NC_TEXT(layer));
        return nc_track(parser, nc_global_track(parser, nc_string_of(parser->catalog, name)));
    }
    default: return NC_NO_ADDRESS;
    }
}

static void add_buffer_step(nc_parser *parser, const nc_message *event) {
    static const char *const names[] = {"unspecified_event",
                                        "Dequeue",
                                        "Queue",
                                        "Post",
                                        "AcquireFenceSignaled",
                                        "Latch",
                                        "HWCCompositionQueued",
                                        "FallbackComposition",
                                        "PresentFenceSignaled",
                                        "ReleaseFenceSignaled",
                                        "Modify",
                                        "Detach",
                                        "Attach",
                                        "Cancel"};
    uint64_t step = nc_number_of(event, BufferEvent_type_tag);
    const char *name = nc_has_number(event, BufferEvent_type_tag) ? NC_NAME_OF(names, step) : NULL;
    nc_address buffer = track_of_buffer(parser, "Buffer: ", event);
    const nc_event *own =
        nc_add_named_slice(parser, buffer, nc_string(name ? name : "unknown_event"),
                           (int64_t)nc_number_of(event, BufferEvent_duration_ns_tag), 0);
    if (!own)
        return;
    uint32_t phase = phase_after(parser, step, event);
    if (phase == NC_NO_ADDRESS && step != NC_ACQUIRE)
        return;
    nc_event *added = nc_add_event(parser, NC_BUFFER_STEP, own->track);
    added->value = (int64_t)step;
    added->id = (uint32_t)nc_number_of(event, BufferEvent_frame_number_tag);
    added->other = phase;
    added->flags = (uint16_t)(NC_ENTANGLED | (own->flags & NC_KEEPS_TIME));
}

static void read_buffer_event(nc_parser *parser, nc_bytes payload) {
    nc_message event;
    nc_decode(&event, nc_find_bytes(payload, GraphicsFrameEvent_buffer_event_tag));
    bool has_buffer = nc_has_number(&event, BufferEvent_buffer_id_tag);
    nc_open_packet_item(parser, has_buffer ? NC_ITEM_IS_EVENT : NC_ITEM_IS_ASIDE);
    if (has_buffer)
        add_buffer_step(parser, &event);
    nc_deliver(parser);
}

/* A picture can be decoded only with the codec's configuration and all since the last key frame. */
static void read_video(nc_parser *parser, nc_bytes payload) {
    nc_message frame;
    nc_decode(&frame, payload);
    int64_t shown_us = (int64_t)nc_number_of(&frame, VideoFrame_pts_us_tag);
    uint64_t display = nc_number_of(&frame, VideoFrame_display_id_tag);
    uint64_t unplaced = parser->unplaced_items;
    nc_item *item = nc_open_timed_item(parser, 0, parser->kind->sites, shown_us, NC_ROW_PACKET);
    if (!item)
        item = nc_open_packet_item(parser, NC_ITEM_IS_EVENT);
    parser->unplaced_items = unplaced;
    item->size = parser->size;
    if (nc_bytes_of(&frame, VideoFrame_au_data_tag).size > 0) {
        bool is_key = nc_number_of(&frame, VideoFrame_is_key_frame_tag);
        nc_add_dependency(parser, NC_LINK, nc_numbered_track(parser, display),
                          NC_KEEPS_TIME | (is_key ? NC_UNNESTED : 0));
    } else {
        bool configures = nc_bytes_of(&frame, VideoFrame_codec_config_tag).size > 0;
        item->role = configures ? NC_ITEM_IS_EVENT : NC_ITEM_IS_ASIDE;
        nc_add_level(parser, nc_key(configures + 1U, display), NC_KEEPS_TIME);
    }
    nc_deliver(parser);
}

NC_KINDS(frames) = {
    {NC_PAYLOAD(frame_timeline_event), .read = read_timeline},
    {NC_PAYLOAD(graphics_frame_event), .read = read_buffer_event},
    {NC_PAYLOAD(video_frame), .read = read_video,
     .sites = NC_SITES({{1000, 7}, NC_MONOTONIC, NC_US, NC_SITE_TIME})},
    NC_LAST_KIND,
};
