/* Takes one event apart, and turns its arguments into debug annotations on the way. */
#pragma once

#include "formats/json/leads.h"
#include "formats/json/names.h"

typedef enum {
    NC_JSON_PH = 1,
    NC_JSON_NAME,
    NC_JSON_CAT,
    NC_JSON_PID,
    NC_JSON_TID,
    NC_JSON_TS,
    NC_JSON_DUR,
    NC_JSON_TTS,
    NC_JSON_TDUR,
    NC_JSON_ARGS,
    NC_JSON_ID,
    NC_JSON_ID2,
    NC_JSON_S,
    NC_JSON_BP,
    NC_JSON_BIND_ID,
    NC_JSON_FLOW_IN,
    NC_JSON_FLOW_OUT,
    NC_JSON_OTHER,
    NC_JSON_KEYS
} nc_json_key_id;

typedef struct {
    nc_json_scanner scanner;
    nc_json_names names;
    nc_leads leads, argument_leads; /* Their meanings are keys, and iids. */
    nc_guesses first_leads;
    nc_buffer body; /* Fields of its TrackEvent; at first, the annotations. */
    uint32_t keys;  /* A bit for each member that it has. */
    nc_json_value members[NC_JSON_KEYS];
} nc_json_event;

/* `at` is at its brace. */
const uint8_t *nc_scan_json_event(nc_json_event *event, const uint8_t *at);

/* Null if it has no such member. */
NC_INLINE const nc_json_value *nc_member_of(const nc_json_event *event, nc_json_key_id key) {
    static const nc_json_value null = {0};
    return event->keys >> key & 1 ? &event->members[key] : &null;
}

NC_INLINE nc_bytes nc_text_of_member(const nc_json_event *event, nc_json_key_id key) {
    return nc_json_text(nc_member_of(event, key));
}

/* 0 if it has none. */
NC_INLINE uint8_t nc_phase_of(const nc_json_event *event) {
    const nc_bytes phase = nc_text_of_member(event, NC_JSON_PH);
    return phase.size > 0 ? phase.data[0] : 0;
}
