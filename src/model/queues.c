#include "model/queues.h"

#include "model/address_spaces.h"
#include "model/playing.h"

/* A queue whose ends are not being recorded only grows, so its newest are not kept beyond this. */
enum { LONGEST_QUEUE = 1 << 16, FARTHEST_JOB = 256 };

typedef struct {
    nc_origin origin;
    uint64_t id;
} entry;

typedef struct {
    NC_ARRAY(entry) entries;
    uint32_t head; /* The entries before it are done. */
    uint32_t track, name;
    nc_origin last_added;
    int64_t emptied_at;
} queue;

struct nc_queues {
    NC_TABLE(queue) all; /* By track. */
    nc_map by_job;
    nc_address_spaces address_spaces;
};

static bool is_empty(const queue *self) {
    return self->head == self->entries.count;
}

static void report(nc_model *model, const queue *self, const entry *done, int64_t until) {
    nc_report_need(model,
                   (nc_need){done->origin, {done->origin.time, until}, .track = self->track});
}

static void begin_slice(nc_model *model, const queue *self, const nc_event *event) {
    nc_begin_slice(model, self->track, &(nc_event){.type = NC_BEGIN, .name = event->name});
}

static void end_slice(nc_model *model, const queue *self) {
    nc_end_slice(model, self->track, &(nc_event){.type = NC_END});
}

/* False if there is no room for it. */
static bool add(nc_model *model, queue *self, const nc_event *event) {
    if (self->head > 0 && self->head >= self->entries.count / 2) {
        self->entries.count -= self->head;
        memmove(self->entries.at, self->entries.at + self->head,
                self->entries.count * sizeof(entry));
        self->head = 0;
    }
    if (self->entries.count - self->head == LONGEST_QUEUE)
        return false;
    if (is_empty(self))
        begin_slice(model, self, event);
    self->name = event->name;
    *NC_PUSH(model->arena, self->entries) = (entry){model->now, event->id};
    return true;
}

static void remove_all(nc_model *model, queue *self, int64_t until) {
    for (; !is_empty(self); self->head++)
        report(model, self, &self->entries.at[self->head], until);
}

static void remove_head(nc_model *model, queue *self) {
    report(model, self, &self->entries.at[self->head++], model->now.time);
    model->now.flags |= NC_ENTANGLED;
    end_slice(model, self);
    self->emptied_at = model->now.time;
    if (is_empty(self))
        return;
    /* A cut that has what is outstanding has no need of the event that began the head's turn. */
    model->now.serial = 0;
    begin_slice(model, self, &(nc_event){.name = self->name});
}

/* Once a timeline has emitted a fence, those that were only created no longer count. */
static void play_add(nc_model *model, queue *self, const nc_event *event) {
    if (!self->last_added.order && !is_empty(self)) {
        end_slice(model, self);
        remove_all(model, self, event->time);
    }
    self->last_added = model->now;
    if (add(model, self, event) && event->flags & NC_HAS_COOKIE)
        nc_map_intern(model->arena, &model->queues->by_job, event->id, 0,
                      (uint32_t)(self - model->queues->all.at));
}

/* Any job's end ends the head's turn, but a cut has to have the event that added that very job. */
static void bring_to_front(queue *self, uint64_t job) {
    entry *head = &self->entries.at[self->head];
    for (uint32_t at = 0; at < NC_MIN(self->entries.count - self->head, FARTHEST_JOB); at++) {
        if (head[at].id != job)
            continue;
        entry found = head[at];
        head[at] = *head;
        *head = found;
        return;
    }
}

static void play_job_done(nc_model *model, uint64_t job) {
    uint32_t index = nc_map_find(&model->queues->by_job, job, 0);
    if (index == NC_NONE)
        return;
    nc_map_remove(&model->queues->by_job, job, 0);
    queue *self = &model->queues->all.at[index];
    if (is_empty(self))
        return;
    bring_to_front(self, job);
    remove_head(model, self);
}

static void play_release(nc_model *model, queue *self) {
    if (is_empty(self))
        return;
    report(model, self, &self->entries.at[--self->entries.count], model->now.time);
    if (is_empty(self))
        end_slice(model, self);
}

static void play_need(nc_model *model, uint32_t track, const nc_event *event) {
    nc_origin item = model->now;
    item.time = (int64_t)event->id;
    item.flags |= NC_KEEPS_TIME;
    nc_report_need(model,
                   (nc_need){item, {event->time, event->time + event->value}, .track = track});
}

void nc_play_queue(nc_model *model, uint32_t track, const nc_event *event) {
    if (NC_UNLIKELY(!model->queues))
        model->queues = NC_NEW(model->arena, struct nc_queues);
    if (event->type == NC_CLAIM || event->type == NC_CHARGE) {
        nc_play_address_space(model, &model->queues->address_spaces, track, event);
        return;
    }
    if (event->type == NC_NEED) {
        play_need(model, track, event);
        return;
    }
    if (track == NC_NONE) {
        play_job_done(model, event->id);
        return;
    }
    queue *self = NC_ENTRY(model->arena, model->queues->all, track, 0);
    self->track = track;
    if (event->type == NC_QUEUE_ADD)
        play_add(model, self, event);
    else if (event->type == NC_RELEASE)
        play_release(model, self);
    else if (event->type != NC_QUEUE_DONE && !self->last_added.order)
        add(model, self, event);
    else if (event->type == NC_QUEUE_DONE && !is_empty(self) &&
             event->id >= self->entries.at[self->head].id)
        remove_head(model, self);
}

const nc_origin *nc_last_of_idle_queue(const nc_model *model, uint32_t track, int64_t time) {
    const queue *self = model->queues ? NC_LOOK_UP(model->queues->all, track, 0) : NULL;
    return self && self->last_added.order && is_empty(self) && self->emptied_at < time
               ? &self->last_added
               : NULL;
}

void nc_finish_queues(nc_model *model) {
    struct nc_queues *queues = model->queues;
    if (!queues)
        return;
    NC_EACH (self, queues->all) {
        remove_all(model, self, INT64_MAX);
        NC_FREE(model->arena, self->entries);
    }
    nc_finish_address_spaces(model, &queues->address_spaces);
    NC_FREE(model->arena, queues->all);
    nc_map_free(model->arena, &queues->all.keys);
    nc_map_free(model->arena, &queues->by_job);
}
