/* Looks for damage in the events and the compact lists of an ftrace bundle. */
#include "packet/bundle.h"

/* The lists that have a value for each switch, and for each waking. Times come first. */
static const uint8_t parallel_lists[][5] = {
    {CompactSched_switch_timestamp_tag, CompactSched_switch_next_pid_tag,
     CompactSched_switch_next_prio_tag, CompactSched_switch_next_comm_index_tag,
     CompactSched_switch_prev_state_tag},
    {CompactSched_waking_timestamp_tag, CompactSched_waking_pid_tag, CompactSched_waking_prio_tag,
     CompactSched_waking_comm_index_tag, CompactSched_waking_target_cpu_tag},
};

static const size_t NOT_A_LIST = SIZE_MAX;

/* Counts the bytes that end a varint, a word at a time while no varint is longer than a word. */
static size_t count_varints(nc_bytes packed) {
    const uint64_t ones = UINT64_C(0x0101010101010101);
    size_t count = 0;
    uint64_t value;
    for (;;) {
        uint64_t ends = packed.size >= sizeof ends ? ~nc_load64(packed.data) >> 7 & ones : 0;
        if (ends) {
            count += (size_t)(ends * ones >> 56);
            size_t whole = sizeof ends - (size_t)__builtin_clzll(ends) / 8;
            packed = nc_between(packed.data + whole, nc_end(packed));
        } else if (nc_take_varint(&packed, &value)) {
            count++;
        } else {
            return packed.size == 0 ? count : NOT_A_LIST;
        }
    }
}

static const char *damage_in_compact(nc_bytes compact) {
    static const char *const unequal = "an ftrace bundle's compact lists differ in length";
    static const char *const malformed = "an ftrace bundle's compact lists are malformed";
    if (!nc_parses(compact))
        return malformed;
    nc_message lists;
    nc_decode(&lists, compact);
    size_t rows = 0;
    for (size_t kind = 0; kind < NC_COUNT(parallel_lists); kind++) {
        for (size_t column = 0; column < NC_COUNT(parallel_lists[kind]); column++) {
            size_t count = count_varints(nc_bytes_of(&lists, parallel_lists[kind][column]));
            if (count == NOT_A_LIST)
                return malformed;
            if (column > 0 && count != rows)
                return unequal;
            rows = count;
        }
    }
    /* Older producers leave out the wakings' flags. */
    size_t flags = count_varints(nc_bytes_of(&lists, CompactSched_waking_common_flags_tag));
    return flags == NOT_A_LIST ? malformed : flags != 0 && flags != rows ? unequal : NULL;
}

static bool is_sound_event(nc_bytes bytes) {
    nc_ftrace_event event;
    nc_scan_ftrace_event(bytes, &event);
    return (event.stamp_width != 0 || nc_parses(bytes)) && nc_parses(event.contents);
}

/* The steps that follow prove the usual events sound, and leave any other to is_sound_event().
 * They check no bounds, and may read this far past the start of an event, or past its end. */
enum { LONGEST_HEAD = 48, WORD = sizeof(uint64_t) };

/* Of a field with a tag of one byte. It stops at the word's end if the varint does not. */
NC_INLINE const uint8_t *after_varint(const uint8_t *at) {
    return at + 2 + __builtin_ctzll((~nc_load64(at + 1) & NC_CONTINUATION_BITS) | 1ULL << 63) / 8;
}

NC_INLINE bool has_usual_fields(const uint8_t *at, const uint8_t *end) {
    while (at < end) {
        const unsigned tag = at[0], kind = tag & 0x87;
        if (kind == NC_VARINT && tag != kind) {
            at = after_varint(at);
            if (NC_UNLIKELY(at[-1] >= 0x80) && !(at = nc_skip_varint(at - WORD, end)))
                return false;
        } else if (NC_LIKELY(kind == NC_DELIMITED && tag != kind && at[1] < 0x80)) {
            at += 2 + at[1];
        } else {
            return false;
        }
    }
    return at == end;
}

NC_INLINE bool is_usual_event(const uint8_t *at, const uint8_t *end) {
    const uint8_t *thread = after_varint(at), *tag = after_varint(thread);
    const unsigned has_two = tag[0] >> 7, second = tag[1] & (0 - has_two);
    uint64_t size = 0;
    const uint8_t *contents = nc_read_length(tag + 1 + has_two, at + LONGEST_HEAD, &size);
    return at[0] == NC_TAG(FtraceEvent_timestamp_tag, NC_VARINT) &&
           thread[0] == NC_TAG(FtraceEvent_pid_tag, NC_VARINT) &&
           (thread[-1] | tag[-1] | second) < 0x80 && (tag[0] & 7) == NC_DELIMITED &&
           ((tag[0] & 0x78U) | second) != 0 && contents && contents <= end &&
           size == (uint64_t)(end - contents) && has_usual_fields(contents, end);
}

NC_NOINLINE static const uint8_t *skip_usual_events(const uint8_t *at, const uint8_t *end) {
    while (end - at > NC_VARINT_MAX + LONGEST_HEAD && *at == NC_FTRACE_EVENT_TAG) {
        uint64_t size;
        const uint8_t *event = nc_read_length(at + 1, at + 1 + NC_VARINT_MAX, &size);
        if (!event || size > (uint64_t)(end - event - WORD) || !is_usual_event(event, event + size))
            break;
        at = event + size;
    }
    return at;
}

const char *nc_damage_in_bundle(nc_bytes bytes) {
    const char *damage = NULL;
    NC_EACH_FIELD (field, bytes) {
        if (nc_is_message(&field, FtraceBundle_event_tag) && !is_sound_event(nc_contents(&field)))
            damage = "an ftrace event is malformed";
        else if (nc_is_message(&field, FtraceBundle_compact_sched_tag))
            damage = damage_in_compact(nc_contents(&field));
        if (damage)
            break;
        field.end = skip_usual_events(field.end, nc_end(bytes));
    }
    return damage;
}
