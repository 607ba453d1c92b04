#include "model/binder.h"

#include "model/playing.h"

/* Calls nest only a few deep, so any more have lost their ends. */
enum { DEEPEST_CALL = 64 };

typedef struct {
    nc_origin sent;
    bool is_reply, is_one_way;
} transaction;

/* How far a thread has got with a transaction, which says whether a failure ends a slice. */
typedef enum {
    WILL_SEND,
    HAS_SENT,
    AWAITS_REPLY,
    HAS_REPLY,
    HAS_RECEIVED,
    WAS_TOLD,
    WILL_REPLY,
    HAS_REPLIED,
} call_stage;

typedef struct {
    call_stage stage;
    bool is_one_way, has_slice;
    nc_origin steps[2]; /* The commands and returns that brought it here. */
} call;

typedef struct {
    NC_ARRAY(call) calls;
    nc_origin lock, locked; /* Each has an `order` while it waits for the next step. */
} client;

struct nc_binder {
    NC_SET(transaction) transactions;
    NC_ARRAY(client) clients; /* By thread. */
    uint32_t category, call_name, one_way_name, reply_name, receipt_name, wait_name, hold_name;
};

static struct nc_binder *new_binder(nc_model *model) {
    nc_catalog *catalog = model->catalog;
    struct nc_binder *binder = NC_NEW(model->arena, struct nc_binder);
    binder->category = nc_literal(catalog, "binder");
    binder->call_name = nc_literal(catalog, "binder transaction");
    binder->one_way_name = nc_literal(catalog, "binder transaction async");
    binder->reply_name = nc_literal(catalog, "binder reply");
    binder->receipt_name = nc_literal(catalog, "binder async rcv");
    binder->wait_name = nc_literal(catalog, "binder lock waiting");
    binder->hold_name = nc_literal(catalog, "binder lock held");
    return binder;
}

static bool add_slice(nc_model *model, uint32_t track, nc_event_type type, uint32_t name) {
    nc_event slice = {.type = (uint16_t)type, .name = name, .category = model->binder->category};
    return (type == NC_BEGIN ? nc_begin_slice : nc_complete_slice)(model, track, &slice) != NULL;
}

static bool end_innermost(nc_model *model, uint32_t track) {
    return nc_end_slice(model, track, &(nc_event){.type = NC_END});
}

/* NULL if there is none. */
static call *innermost_call(const client *self) {
    return self->calls.count > 0 ? &self->calls.at[self->calls.count - 1] : NULL;
}

static void push_call(nc_model *model, client *self, call next) {
    if (self->calls.count == DEEPEST_CALL)
        memmove(self->calls.at, self->calls.at + 1, --self->calls.count * sizeof next);
    *NC_PUSH(model->arena, self->calls) = next;
}

static void play_send(nc_model *model, uint32_t track, client *self, const nc_event *event) {
    struct nc_binder *binder = model->binder;
    bool is_reply = event->type == NC_BINDER_REPLY, is_one_way = event->flags & NC_IS_ONE_WAY;
    model->now.flags |= NC_IS_SENT;
    bool has_effect = is_reply     ? end_innermost(model, track)
                      : is_one_way ? add_slice(model, track, NC_COMPLETE, binder->one_way_name)
                                   : add_slice(model, track, NC_BEGIN, binder->call_name);
    if (!has_effect)
        model->now.flags &= (uint16_t)~NC_IS_SENT;
    *NC_MEMBER(model->arena, binder->transactions, event->id, model->tracks.at[track].machine) =
        (transaction){model->now, is_reply, is_one_way};

    call *current = innermost_call(self);
    if (current && (current->stage == WILL_SEND || current->stage == WILL_REPLY)) {
        current->stage = current->stage == WILL_SEND ? HAS_SENT : HAS_REPLIED;
        current->is_one_way = is_one_way;
        current->has_slice = !is_reply && !is_one_way;
    } else if (current && current->stage == HAS_RECEIVED) {
        self->calls.count--;
    }
}

static void play_receipt(nc_model *model, uint32_t track, client *self, const nc_event *event) {
    struct nc_binder *binder = model->binder;
    uint32_t machine = model->tracks.at[track].machine;
    const transaction *sent = NC_LOOK_UP(binder->transactions, event->id, machine);
    if (!sent)
        return;
    model->now.flags |= NC_IS_RECEIVED;
    if (sent->is_reply) {
        call *current = innermost_call(self);
        if (!sent->is_one_way && current && current->stage == AWAITS_REPLY)
            current->stage = HAS_REPLY;
        end_innermost(model, track);
    } else if (sent->is_one_way) {
        add_slice(model, track, NC_COMPLETE, binder->receipt_name);
    } else {
        push_call(model, self, (call){.stage = HAS_RECEIVED, .has_slice = true});
        add_slice(model, track, NC_BEGIN, binder->reply_name);
    }
    NC_REMOVE(model->arena, binder->transactions, sent, event->id, machine);
}

static void play_failure(nc_model *model, uint32_t track, client *self, const call *current) {
    if (current->stage == HAS_REPLY || current->stage == HAS_RECEIVED || current->stage == WAS_TOLD)
        return;
    if (current->has_slice) {
        for (size_t i = 0; i < NC_COUNT(current->steps); i++) {
            nc_origin step = current->steps[i];
            nc_report_need(model, (nc_need){step, {step.time, model->now.time}, .track = track});
        }
        model->now.flags |= NC_IS_TANGLED;
        end_innermost(model, track);
    }
    self->calls.count--;
}

static void play_step(nc_model *model, uint32_t track, client *self, int64_t step) {
    call *current = innermost_call(self);
    if (step == NC_WILL_SEND) {
        push_call(model, self, (call){.stage = WILL_SEND, .steps = {model->now}});
        return;
    }
    if (!current)
        return;
    call_stage stage = current->stage;
    if (step == NC_TOLD_OF_FAILURE) {
        play_failure(model, track, self, current);
    } else if (step == NC_TOLD_OF_TRANSACTION && stage == HAS_RECEIVED) {
        current->stage = WAS_TOLD;
        current->steps[0] = model->now;
    } else if (step == NC_WILL_REPLY && stage == WAS_TOLD) {
        current->stage = WILL_REPLY;
        current->steps[1] = model->now;
    } else if (step == NC_TOLD_OF_COMPLETION && stage == HAS_SENT && !current->is_one_way) {
        current->stage = AWAITS_REPLY;
    } else if (step == NC_TOLD_OF_COMPLETION
                   ? stage == HAS_SENT || stage == HAS_REPLIED || stage == WILL_SEND
                   : step == NC_TOLD_OF_REPLY && stage == HAS_REPLY) {
        self->calls.count--;
    }
}

static void play_lock(nc_model *model, uint32_t track, client *self, int64_t step) {
    const struct nc_binder *binder = model->binder;
    if (step == NC_LOCK_WAITS) {
        model->now.flags |= NC_IS_SENT;
        add_slice(model, track, NC_BEGIN, binder->wait_name);
        self->lock = model->now;
    } else if (step == NC_LOCK_HOLDS && self->lock.order) {
        model->now.flags |= NC_ENTANGLED;
        end_innermost(model, track);
        model->now.flags |= NC_IS_RECEIVED;
        add_slice(model, track, NC_BEGIN, binder->hold_name);
        self->locked = model->now;
        self->lock.order = 0;
    } else if (step == NC_LOCK_RELEASES && self->locked.order) {
        nc_end_slice(model, track,
                     &(nc_event){.name = binder->hold_name, .category = binder->category});
        self->locked.order = 0;
    }
}

void nc_play_binder(nc_model *model, uint32_t track, const nc_event *event) {
    if (NC_UNLIKELY(!model->binder))
        model->binder = new_binder(model);
    uint32_t thread = model->tracks.at[track].thread;
    if (thread == NC_NONE)
        return;
    client *self = NC_SLOT(model->arena, model->binder->clients, thread);
    switch (event->type) {
    case NC_BINDER_RECEIVE: play_receipt(model, track, self, event); break;
    case NC_BINDER_STEP: play_step(model, track, self, event->value); break;
    case NC_BINDER_LOCK: play_lock(model, track, self, event->value); break;
    default: play_send(model, track, self, event);
    }
}

const nc_origin *nc_binder_prerequisite(const nc_model *model, uint32_t track,
                                        const nc_event *event) {
    const struct nc_binder *binder = model->binder;
    if (!binder || track == NC_NONE)
        return NULL;
    const nc_track_state *own = &model->tracks.at[track];
    if (event->type == NC_BINDER_RECEIVE) {
        const transaction *found = NC_LOOK_UP(binder->transactions, event->id, own->machine);
        return found ? &found->sent : NULL;
    }
    bool takes_lock = event->type == NC_BINDER_LOCK && event->value == NC_LOCK_HOLDS &&
                      own->thread < binder->clients.count;
    return takes_lock && binder->clients.at[own->thread].lock.order
               ? &binder->clients.at[own->thread].lock
               : NULL;
}

void nc_finish_binder(nc_model *model) {
    struct nc_binder *binder = model->binder;
    if (!binder)
        return;
    NC_EACH (self, binder->clients)
        NC_FREE(model->arena, self->calls);
    NC_FREE(model->arena, binder->clients);
    NC_FREE(model->arena, binder->transactions);
    nc_map_free(model->arena, &binder->transactions.keys);
}
