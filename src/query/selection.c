#include "query/selection.h"

#include "query/rules.h"

/* Of an item's several verdicts, the one that is latest here holds. */
typedef enum {
    NO_VERDICT,
    TRACK_GOES,
    TRACK_STAYS,
    MAKES_NO_SLICE, /* So it goes: the model might accept it once its neighbours have gone. */
    SLICE_GOES,
    SLICE_STAYS,
    IS_RESTATED, /* It goes, and the trace that is written has its slice in other words. */
} ruling;

/* In a chain, such as a queue of fences, events serve several slices. So its items stay only if all
 * of its slices do, which is known only at the end. */
enum { WITH_CHAIN = IS_RESTATED + 1 };
enum { IS_CHAIN = 1, HAS_KEPT = 2, HAS_DROPPED = 4 };

typedef struct {
    int64_t serial;
    uint32_t size;
    uint32_t ruling; /* Or WITH_CHAIN plus an address. */
} verdict;

/* An nc_judgement for each string, source or task, by its number. */
typedef NC_ARRAY(uint8_t) judgements;

struct nc_selection {
    nc_arena *arena;
    nc_catalog *catalog;
    nc_rules rules;
    int64_t least_duration;
    const nc_tasks *tasks; /* NULL until the survey has been rehearsed. */
    judgements known[NC_PROPERTIES];
    NC_ARRAY(uint8_t) chains; /* By address. */
    bool writes_trace;
    uint32_t track_events, buffer_steps; /* Their sources. */

    nc_sorter verdicts;
    const verdict *next;
    uint64_t ordinal;                                                 /* Of the packet at hand, */
    NC_ARRAY(uint8_t) lists[1 << (NC_INDEX_BITS - NC_POSITION_BITS)]; /* and its items' rulings. */
};

nc_selection *nc_selection_new(nc_stage *stage, nc_catalog *catalog) {
    if (!nc_has_selection(stage->options))
        return NULL;
    nc_selection *selection = NC_NEW(stage->lasting, nc_selection);
    selection->arena = stage->lasting;
    selection->catalog = catalog;
    selection->writes_trace = nc_cuts(stage->options);
    selection->least_duration = stage->options->min_duration_ns;
    nc_rules_init(&selection->rules, stage->lasting, stage->options);
    nc_sorter_init(&selection->verdicts, stage->lasting, stage->spill);
    return selection;
}

static nc_judgement judge_once(nc_selection *selection, normclock_property property,
                               const nc_pool *pool, uint32_t number) {
    if (!nc_has_rules(&selection->rules, property))
        return NC_PASSES;
    uint8_t *known = NC_SLOT(selection->arena, selection->known[property], number);
    if (!*known)
        *known =
            (uint8_t)nc_judge(&selection->rules, property, nc_pool_get(pool, number), NC_NO_ID);
    return *known;
}

static bool keeps_string(nc_selection *selection, normclock_property property, uint32_t string) {
    return judge_once(selection, property, &selection->catalog->strings, string) == NC_PASSES;
}

static nc_judgement judge_source(nc_selection *selection, uint32_t source) {
    return judge_once(selection, NORMCLOCK_SOURCE, &selection->catalog->sources, source);
}

bool nc_keeps_source(nc_selection *selection, uint32_t source) {
    return judge_source(selection, source) == NC_PASSES;
}

bool nc_drops_source(nc_selection *selection, uint32_t source) {
    return judge_source(selection, source) == NC_DROPPED;
}

static bool keeps_task(nc_selection *selection, normclock_property property, const nc_task *task) {
    return !task || nc_judge(&selection->rules, property,
                             nc_text_of(selection->catalog, task->name), task->id) == NC_PASSES;
}

static bool keeps_owner(nc_selection *selection, nc_owner owner) {
    return keeps_task(selection, NORMCLOCK_PROCESS, owner.process) &&
           keeps_task(selection, NORMCLOCK_THREAD, owner.thread);
}

bool nc_keeps_slice(nc_selection *selection, const nc_model *model, const nc_slice *slice) {
    /* Each rule is to see every name, so that it can tell whether it matches any. */
    bool has_name = slice->name == NC_NAME_IN_TAIL
                        ? nc_judge(&selection->rules, NORMCLOCK_NAME,
                                   nc_name_of_slice(model, slice), NC_NO_ID) == NC_PASSES
                        : keeps_string(selection, NORMCLOCK_NAME, slice->name);
    bool has_category = keeps_string(selection, NORMCLOCK_CATEGORY, slice->category);
    return has_name && has_category &&
           (slice->duration == NC_UNENDED || slice->duration >= selection->least_duration) &&
           nc_keeps_source(selection, slice->begin.source) &&
           keeps_owner(selection, nc_owner_of(model, slice->track));
}

/* The steps of graphics buffers tie many tracks together, so they all count as one chain. */
static uint32_t chain_of(const nc_selection *selection, const nc_model *model, uint32_t track,
                         uint32_t source) {
    return source == selection->buffer_steps ? NC_NO_ADDRESS : model->tracks.at[track].address;
}

/* NO_VERDICT if it is not one. */
static ruling ruling_on_chain(const nc_selection *selection, uint32_t chain) {
    unsigned state = chain < selection->chains.count ? selection->chains.at[chain] : 0;
    if (!(state & HAS_KEPT))
        return state ? SLICE_GOES : NO_VERDICT;
    return !(state & HAS_DROPPED)    ? SLICE_STAYS
           : selection->writes_trace ? IS_RESTATED
                                     : SLICE_GOES;
}

bool nc_is_of_broken_chain(const nc_selection *selection, const nc_model *model,
                           const nc_slice *slice) {
    return ruling_on_chain(selection, chain_of(selection, model, slice->track,
                                               slice->begin.source)) == IS_RESTATED;
}

bool nc_keeps_track(nc_selection *selection, const nc_model *model, uint32_t track,
                    uint32_t source) {
    ruling ruled = ruling_on_chain(selection, chain_of(selection, model, track, source));
    return ruled != NO_VERDICT ? ruled == SLICE_STAYS
                               : nc_keeps_source(selection, source) &&
                                     keeps_owner(selection, nc_owner_of(model, track));
}

static bool keeps_name_of_row(nc_selection *selection, const nc_row *row) {
    bool is_counter = row->kind >= NC_ROW_COUNTER && row->kind <= NC_ROW_POWER_RAIL;
    return !is_counter || row->name.size == 0 ||
           nc_judge(&selection->rules, NORMCLOCK_NAME, row->name, NC_NO_ID) == NC_PASSES;
}

/* An id that no event gives a task, such as a log entry's, is still an owner with no name. */
static bool keeps_owner_of_item(nc_selection *selection, const nc_item *item) {
    const nc_tasks *tasks = selection->tasks;
    const nc_row *row = &item->row;
    nc_task process = {.id = row->ids.pid}, thread = {.id = row->ids.tid};
    nc_owner owner = {&process, &thread};
    if (tasks && row->ids.pid != NC_NO_ID) {
        uint32_t index = nc_process_at(tasks, row->machine, row->ids.pid, item->time);
        owner.process = index == NC_NONE ? &process : &tasks->processes.at[index].task;
    }
    if (tasks && row->ids.tid != NC_NO_ID) {
        uint32_t index = nc_thread_at(tasks, row->machine, row->ids.tid, item->time);
        nc_owner known = index == NC_NONE ? owner : nc_owner_of_thread(tasks, index);
        owner = (nc_owner){row->ids.pid == NC_NO_ID ? known.process : owner.process, known.thread};
    }
    bool has_process = keeps_task(selection, NORMCLOCK_PROCESS, owner.process);
    return keeps_task(selection, NORMCLOCK_THREAD, owner.thread) && has_process;
}

bool nc_shapes_slices(const nc_item *item) {
    for (const nc_event *event = item->events; event < item->events + item->event_count; event++)
        if (event->type <= NC_FLOW ||
            (event->type >= NC_BINDER_SEND && event->type <= NC_BUFFER_STEP))
            return true;
    return false;
}

static void add_verdict(nc_selection *selection, uint64_t serial, uint32_t ruled) {
    if (serial)
        *(verdict *)nc_sorter_add(&selection->verdicts, (int64_t)serial, sizeof(verdict)) =
            (verdict){(int64_t)serial, sizeof(verdict), ruled};
}

/* If it has no part in a slice, it still might once others have gone. An async end frees its lane,
 * and binder's events act on whatever call the reader takes to be waiting. */
static bool may_act_otherwise(const nc_event *event) {
    if (event->type == NC_BINDER_STEP)
        return event->value == NC_TOLD_OF_FAILURE;
    return event->type == NC_BEGIN || event->type == NC_COMPLETE ||
           (event->type == NC_END && event->other) ||
           (event->type >= NC_BINDER_SEND && event->type <= NC_BINDER_LOCK);
}

void nc_survey_item(nc_selection *selection, const nc_item *item) {
    judge_source(selection, item->source);
    /* This holds unless the play shows otherwise. */
    for (const nc_event *event = item->events; event < item->events + item->event_count; event++)
        if (may_act_otherwise(event))
            add_verdict(selection, event->serial, MAKES_NO_SLICE);
    if (!nc_shapes_slices(item)) {
        keeps_name_of_row(selection, &item->row);
        keeps_owner_of_item(selection, item);
    }
}

void nc_survey_tasks(nc_selection *selection, const nc_tasks *final) {
    const nc_pool *sources = &selection->catalog->sources;
    selection->track_events = nc_pool_find(sources, NC_LITERAL("track_event"));
    selection->buffer_steps = nc_pool_find(sources, NC_LITERAL("graphics_frame_event"));
    selection->tasks = final;
    NC_EACH (process, final->processes)
        keeps_task(selection, NORMCLOCK_PROCESS, &process->task);
    NC_EACH (thread, final->threads)
        keeps_task(selection, NORMCLOCK_THREAD, &thread->task);
}

static void add_to_chain(nc_selection *selection, uint64_t serial, uint32_t chain, uint8_t state) {
    *NC_SLOT(selection->arena, selection->chains, chain) |= state;
    add_verdict(selection, serial, WITH_CHAIN + chain);
}

void nc_survey_event(nc_selection *selection, const nc_model *model, const nc_event *event,
                     uint32_t track) {
    if (track == NC_NONE)
        return;
    const nc_track_state *own = &model->tracks.at[track];
    if (event->type == NC_BUFFER_STEP || event->type == NC_NEED ||
        (event->type >= NC_QUEUE_CREATE && event->type <= NC_RELEASE))
        add_to_chain(selection, event->serial, chain_of(selection, model, track, event->source),
                     IS_CHAIN);
    bool is_counter = event->type == NC_COUNTER || event->type == NC_ADDEND;
    /* The kernel logs these on whichever thread happens to be running. */
    bool is_kernels =
        event->flags & NC_FROM_FTRACE && event->type >= NC_LEVEL && event->type <= NC_LINK;
    if (is_counter || is_kernels) {
        bool stays = (!is_counter || keeps_string(selection, NORMCLOCK_NAME, own->name)) &&
                     nc_keeps_track(selection, model, track, event->source);
        add_verdict(selection, event->serial, stays ? TRACK_STAYS : TRACK_GOES);
    }
}

bool nc_survey_slice(nc_selection *selection, const nc_model *model, const nc_slice *slice) {
    bool stays = nc_keeps_slice(selection, model, slice);
    ruling ruled = stays ? SLICE_STAYS : SLICE_GOES;
    uint32_t chain = chain_of(selection, model, slice->track, slice->begin.source);
    if (chain == NC_NO_ADDRESS || ruling_on_chain(selection, chain) != NO_VERDICT ||
        (slice->begin.flags & NC_ENTANGLED && !model->tracks.at[slice->track].is_threads_own)) {
        add_to_chain(selection, slice->begin.serial, chain, stays ? HAS_KEPT : HAS_DROPPED);
        add_to_chain(selection, slice->end.serial, chain, IS_CHAIN);
    }
    add_verdict(selection, slice->begin.serial, ruled);
    if (!nc_is_borrowed(slice->end) && (stays || !nc_is_idle_alone(slice->end)))
        add_verdict(selection, slice->end.serial, ruled);
    NC_EACH (step, slice->flows)
        add_verdict(selection, step->origin.serial, ruled);
    return stays;
}

void nc_conclude_selection(nc_selection *selection) {
    nc_require_matches(&selection->rules, selection->arena->faults);
    nc_sorter_rewind(&selection->verdicts);
    selection->next = nc_sorter_next(&selection->verdicts);
}

static uint32_t list_of(uint64_t serial) {
    return nc_index_of(serial) >> NC_POSITION_BITS;
}

static uint32_t position_of(uint64_t serial) {
    return nc_index_of(serial) & ((1U << NC_POSITION_BITS) - 1);
}

static void load_verdicts(nc_selection *selection, uint64_t ordinal) {
    selection->ordinal = ordinal;
    for (size_t list = 0; list < NC_COUNT(selection->lists); list++)
        selection->lists[list].count = 0;
    for (; selection->next && nc_ordinal_of((uint64_t)selection->next->serial) <= ordinal;
         selection->next = nc_sorter_next(&selection->verdicts)) {
        uint64_t serial = (uint64_t)selection->next->serial;
        if (nc_ordinal_of(serial) < ordinal)
            continue;
        uint32_t list = list_of(serial), site = position_of(serial);
        uint32_t given = selection->next->ruling;
        uint8_t ruled =
            (uint8_t)(given < WITH_CHAIN ? given : ruling_on_chain(selection, given - WITH_CHAIN));
        uint8_t *best = NC_SLOT(selection->arena, selection->lists[list], site);
        *best = NC_MAX(*best, ruled);
    }
}

static ruling ruling_on(nc_selection *selection, uint64_t serial) {
    if (nc_ordinal_of(serial) != selection->ordinal)
        load_verdicts(selection, nc_ordinal_of(serial));
    uint32_t list = list_of(serial), site = position_of(serial);
    return site < selection->lists[list].count ? selection->lists[list].at[site] : NO_VERDICT;
}

bool nc_bars_item(nc_selection *selection, uint64_t serial) {
    ruling ruled = ruling_on(selection, serial);
    return ruled >= MAKES_NO_SLICE && ruled != SLICE_STAYS;
}

static bool says_who_is_who(const nc_item *item) {
    for (uint32_t i = 0; item->is_scheduling && i < item->event_count; i++)
        if (item->events[i].type >= NC_RENAME)
            return true;
    return item->role == NC_ITEM_IS_IDENTITY;
}

bool nc_keeps_item(nc_selection *selection, uint64_t serial, const nc_item *item) {
    if (item->role == NC_ITEM_IS_STATE)
        return true;
    /* What is kept needs its names, so these go only if they are asked to. */
    if (says_who_is_who(item))
        return !nc_drops_source(selection, item->source);
    if (item->is_scheduling)
        return nc_keeps_source(selection, item->source);
    /* A track event's log message and instruction count go with it. Its counters have names. */
    bool is_part = item->source == selection->track_events &&
                   (item->row.kind == NC_ROW_LOG || item->row.kind == NC_NO_ROW);
    ruling ruled = ruling_on(selection, is_part ? serial - item->index : serial);
    if (ruled != NO_VERDICT)
        return ruled == SLICE_STAYS || ruled == TRACK_STAYS;
    return nc_keeps_source(selection, item->source) && keeps_name_of_row(selection, &item->row) &&
           keeps_owner_of_item(selection, item);
}
