/* Slices and levels inside ftrace: atrace's lines, binder's calls, scheduling and counters. */
#include "cut/survey.h"

enum { BINDER_HALVES = 1 << 16, BINDER_ONE_WAY_FLAG = 1 };

/* Events that set a counter, and a bit for each of their fields that says which. */
static uint32_t counter_key_fields(uint32_t event_field) {
    switch (event_field) {
    case FtraceEvent_cpu_frequency_tag:
    case FtraceEvent_cpu_idle_tag: return 1U << 2;
    case FtraceEvent_cpu_frequency_limits_tag:
    case FtraceEvent_oom_score_adj_update_tag: return 1U << 3;
    case FtraceEvent_clock_set_rate_tag:
    case FtraceEvent_gpu_frequency_tag:
    case FtraceEvent_thermal_temperature_tag: return 1U << 1;
    case FtraceEvent_cdev_update_tag: return 1U << 2;
    case FtraceEvent_gpu_mem_total_tag: return 1U << 1 | 1U << 2;
    case FtraceEvent_rss_stat_tag: return 1U << 1 | 1U << 4;
    case FtraceEvent_rss_stat_throttled_tag: return 1U << 2 | 1U << 3;
    case FtraceEvent_ion_stat_tag:
    case FtraceEvent_dma_heap_stat_tag: return 1; /* There is only one, and no field 0. */
    default: return 0;
    }
}

typedef struct {
    nc_survey *survey;
    const nc_entry *entry;
    const nc_item *item;
    uint64_t serial;
} event;

static void add_value(const event *at, nc_key_kind kind, uint64_t id) {
    nc_levels *levels = &at->survey->levels;
    nc_add_value(
        levels, nc_level_index(levels, id, nc_key_scope(kind, at->entry->machine), true),
        (nc_value){at->item->time, at->serial, NC_NONE, at->item->kind == NC_SWITCH_ITEM, false});
}

NC_INLINE uint32_t lane_of(const event *at, nc_key_kind kind, uint64_t id) {
    nc_lanes *lanes = &at->survey->lanes;
    uint32_t scope = nc_key_scope(kind, at->entry->machine),
             lane = nc_map_find(&lanes->all.keys, id, scope);
    return lane != NC_NONE ? lane
                           : nc_lane_index(lanes, &at->survey->lateness, id, scope,
                                           kind == NC_KEY_FENCES        ? NC_LANE_QUEUE
                                           : kind == NC_KEY_ATRACE_NAME ? NC_LANE_SET
                                                                        : NC_LANE_STACK,
                                           true);
}

NC_INLINE void add_thread_edge(const event *at, bool is_begin) {
    nc_add_edge(&at->survey->lanes, lane_of(at, NC_KEY_FTRACE_THREAD, at->item->tid),
                at->item->time, at->serial, 0, is_begin);
}

static nc_bytes first_word(nc_bytes text) {
    const uint8_t *bar = memchr(text.data, '|', text.size);
    return bar ? nc_between(text.data, bar) : text;
}

static nc_bytes last_word(nc_bytes text) {
    const uint8_t *start = nc_end(text);
    while (start > text.data && start[-1] != '|')
        start--;
    return nc_between(start, nc_end(text));
}

static void survey_print(const event *at) {
    nc_atrace line = nc_parse_atrace(nc_print_text(at->item));
    if (NC_LIKELY(line.phase == 'B' || line.phase == 'E')) {
        add_thread_edge(at, line.phase == 'B');
        return;
    }
    bool has_track = line.phase == 'G' || line.phase == 'H', is_counter = line.phase == 'C';
    if (!(is_counter ? nc_level_matters(&at->survey->levels, at->item->time)
                     : has_track || line.phase == 'S' || line.phase == 'F'))
        return;
    uint64_t id = nc_hash_bytes((uint64_t)line.pid << 1 | has_track, first_word(line.rest));
    if (is_counter) {
        add_value(at, NC_KEY_ATRACE_NAME, id);
        return;
    }
    /* The cookie serves as the name, so that memory does not grow with each new one. */
    nc_add_edge(&at->survey->lanes, lane_of(at, NC_KEY_ATRACE_NAME, id), at->item->time, at->serial,
                (uint32_t)nc_hash_bytes(0, last_word(line.rest)) | 1,
                line.phase == 'S' || line.phase == 'G');
}

/* Drivers' own forms of atrace. Each says what it is by a letter, or else by a flag for a begin. */
static const struct {
    uint16_t event;
    uint8_t letter, flag;
} driver_marks[] = {{80, 0, 3},  {333, 3, 5}, {348, 5, 3}, {349, 5, 0},
                    {350, 3, 0}, {467, 2, 0}, {484, 4, 3}};

static bool survey_driver_mark(const event *at) {
    for (size_t i = 0; i < NC_COUNT(driver_marks); i++) {
        if (driver_marks[i].event != at->item->event_field)
            continue;
        uint64_t letter = nc_find_number(at->item->contents, driver_marks[i].letter);
        if (!letter)
            letter = nc_find_number(at->item->contents, driver_marks[i].flag) ? 'B' : 'E';
        if (letter == 'B' || letter == 'E')
            add_thread_edge(at, letter == 'B');
        return true;
    }
    return false;
}

/* A GPU's fences wait in a queue for each context. Drivers mark either their making or their
 * sending, so each of those has a lane, and a signal goes to both. */
static void survey_fence(const event *at) {
    uint32_t field = at->item->event_field;
    uint64_t context = nc_find_number(at->item->contents, DmaFence_context_tag);
    uint32_t number = (uint32_t)nc_find_number(at->item->contents, DmaFence_seqno_tag);
    bool is_signal = field == FtraceEvent_dma_fence_signaled_tag;
    for (unsigned is_emit = 0; is_emit < 2; is_emit++)
        if (is_signal || is_emit == (field == FtraceEvent_dma_fence_emit_tag))
            nc_add_edge(&at->survey->lanes, lane_of(at, NC_KEY_FENCES, context << 1 | is_emit),
                        at->item->time, at->serial, number, !is_signal);
}

static void join_binder_halves(nc_survey *survey, const nc_binder_half *sent,
                               const nc_binder_half *receipt) {
    const nc_window *window = &survey->plan->window;
    if (sent->time < survey->lanes.ftrace_floor)
        return;
    if (sent->kind != NC_BINDER_ONE_WAY)
        nc_add_edge(&survey->lanes, receipt->lane, receipt->time, receipt->serial, 0,
                    sent->kind == NC_BINDER_CALL);
    /* A call is carried anyway, as its sender's open slice. */
    int piece = nc_piece_at(window, receipt->time);
    if (sent->kind != NC_BINDER_CALL && nc_is_piece(window, piece) &&
        sent->time < window->bounds[piece]) {
        nc_begin_carry_group(survey->plan);
        nc_add_carry(survey->plan, sent->serial, (unsigned)piece, NC_CARRY_IN_FLIGHT);
    }
}

/* Binder's slices share a thread's track with atrace's, and an end of either closes the other.
 * What a receipt means depends on what was sent, which another CPU's bundle may tell later. */
static void survey_binder(const event *at) {
    nc_survey *survey = at->survey;
    nc_message message;
    nc_decode(&message, at->item->contents);
    nc_binder_half half = {at->item->time, at->serial,
                           (uint32_t)nc_number_of(&message, BinderTransaction_debug_id_tag),
                           lane_of(at, NC_KEY_FTRACE_THREAD, at->item->tid), NC_BINDER_RECEIPT};
    if (at->item->event_field == FtraceEvent_binder_transaction_tag) {
        half.kind = nc_number_of(&message, BinderTransaction_reply_tag) == 1 ? NC_BINDER_REPLY
                    : nc_number_of(&message, BinderTransaction_flags_tag) & BINDER_ONE_WAY_FLAG
                        ? NC_BINDER_ONE_WAY
                        : NC_BINDER_CALL;
        if (half.kind != NC_BINDER_ONE_WAY)
            add_thread_edge(at, half.kind == NC_BINDER_CALL);
    }
    if (!survey->binder)
        survey->binder = nc_zeroed(survey->lanes.arena, BINDER_HALVES * sizeof half);
    nc_binder_half *other = &survey->binder[half.id % BINDER_HALVES];
    bool is_receipt = half.kind == NC_BINDER_RECEIPT;
    if (other->kind == NC_BINDER_NONE || other->id != half.id ||
        (other->kind == NC_BINDER_RECEIPT) == is_receipt) {
        *other = half;
        return;
    }
    join_binder_halves(survey, is_receipt ? other : &half, is_receipt ? &half : other);
    other->kind = NC_BINDER_NONE;
}

static void survey_counter(const event *at) {
    uint32_t fields = counter_key_fields(at->item->event_field);
    if (!fields)
        return;
    uint64_t id = nc_mix(0, at->item->event_field);
    NC_EACH_FIELD (field, at->item->contents)
        if (field.number < 32 && fields >> field.number & 1)
            id = nc_hash_bytes(id, nc_whole(&field));
    add_value(at, NC_KEY_FTRACE_COUNTER, id);
}

NC_INLINE void survey_event(const event *at) {
    const nc_item *item = at->item;
    uint32_t field = item->kind == NC_FTRACE_ITEM ? item->event_field : 0;
    bool is_switch = item->kind == NC_SWITCH_ITEM || field == FtraceEvent_sched_switch_tag;
    if (field == FtraceEvent_binder_transaction_tag ||
        field == FtraceEvent_binder_transaction_received_tag) {
        survey_binder(at);
        return;
    }
    if (item->time > at->survey->lanes.horizon || item->kind == NC_WAKING_ITEM)
        return;
    if (field == FtraceEvent_print_tag) {
        survey_print(at);
    } else if (field == FtraceEvent_workqueue_execute_start_tag ||
               field == FtraceEvent_workqueue_execute_end_tag) {
        add_thread_edge(at, field == FtraceEvent_workqueue_execute_start_tag);
    } else if (field == FtraceEvent_dma_fence_wait_start_tag ||
               field == FtraceEvent_dma_fence_wait_end_tag) {
        add_thread_edge(at, field == FtraceEvent_dma_fence_wait_start_tag);
    } else if (field >= FtraceEvent_dma_fence_init_tag &&
               field <= FtraceEvent_dma_fence_signaled_tag) {
        survey_fence(at);
    } else if ((is_switch || !survey_driver_mark(at)) &&
               nc_level_matters(&at->survey->levels, item->time)) {
        if (is_switch)
            add_value(at, NC_KEY_FTRACE_COUNTER, at->entry->bundle.cpu);
        else
            survey_counter(at);
    }
}

void nc_survey_ftrace(nc_survey *survey, const nc_entry *entry) {
    event at = {survey, entry, NULL, survey->serial};
    NC_EACH (item, survey->items.all) {
        at.item = item;
        at.serial++;
        if (item->time != NC_NO_TIME)
            survey_event(&at);
    }
}
