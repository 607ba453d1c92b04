/* What a payload says has happened, in terms that are the same for every kind of payload.
 *
 * Payloads give events in the order of the stream. The model sorts them, and only then finds which
 * thread an id stood for, and which begin an end belongs to. */
#pragma once

#include "wire/read.h"

/* Beside each, what its members mean. `track` is always an address. */
typedef enum {
    NC_BEGIN, /* `id` is its cookie, if it has one. `other`, if any, is where its end looks. */
    NC_END,   /* Ends the innermost open slice that has its name and category, if it gives them. */
    NC_COMPLETE, /* `value` is its duration: 0 for an instant. */
    NC_FLOW,     /* A flow mark for the innermost slice; with NC_UNNESTED, for the next to begin. */
    NC_COUNTER,  /* `value` holds until the track's next. */
    NC_ADDEND,   /* `value` adds to the counter; `id` is the field that it came from. */
    NC_LEVEL, /* Holds until the track's next, and has no one value: a state, a set of counters. */
    NC_TALLY, /* Every later moment depends on it. */
    NC_LINK,  /* Later events of its track depend on it, up to one with NC_UNNESTED. */

    NC_SWITCH,     /* To `track` called `name`, from `other` called `category`; `id` is the CPU. */
    NC_WAKING,     /* `id` is the CPU. */
    NC_TASK_STATE, /* `value` says whether the thread now runs, on CPU `id`. */

    NC_BINDER_SEND, /* `id` is the transaction's. */
    NC_BINDER_REPLY,
    NC_BINDER_RECEIVE,
    NC_BINDER_STEP,  /* `value` is an nc_binder_step. */
    NC_BINDER_LOCK,  /* `value` is an nc_lock_step. */
    NC_WRITE_CALL,   /* `value` says whether the thread enters the system call `name`. */
    NC_QUEUE_CREATE, /* `id` joins a queue, until the queue's first NC_QUEUE_ADD. */
    NC_QUEUE_ADD,    /* `id` joins a queue whose head is a slice. */
    NC_QUEUE_DONE,   /* The head is done: `track`'s, or with none that of the queue `id` is in. */
    NC_HOLD,         /* Begins a slice that lasts until there have been as many of the next. */
    NC_RELEASE,
    NC_CLAIM,  /* The address space `id` is this thread's. */
    NC_CHARGE, /* The counter `name` of the process whose address space is `id` is now `value`. */
    NC_NEED,   /* Its item, which is at time `id`, is needed for `value` nanoseconds. */
    NC_BUFFER_STEP, /* `value` is the step, `id` the frame, `other` the phase that it begins. */

    /* The rest say who is who. No selection leaves them out. */
    NC_THREAD_NAME,  /* `value` is an nc_authority. With no name, it only says that they exist. */
    NC_PROCESS_NAME, /* The same. */
    NC_RENAME,       /* The thread's name, and its process's if it is the main thread. */
    NC_NEW_PROCESS,
    NC_NEW_THREAD, /* In the process of the thread `other`, if that is given. */
    NC_EXIT,
    NC_ALIAS, /* `value` is the thread's id inside its process's namespace. */
} nc_event_type;

enum { NC_FIRST_IDENTITY_EVENT = NC_THREAD_NAME };

NC_INLINE bool nc_is_scheduling(unsigned type) {
    return type >= NC_SWITCH && type <= NC_TASK_STATE;
}

enum {
    NC_FROM_FTRACE = 1 << 0,
    NC_HAS_COOKIE = 1 << 1,
    NC_NEEDS_THREAD = 1 << 2, /* It counts only on a track that belongs to a thread. */
    NC_UNNESTED = 1 << 3,  /* A complete slice stands alone; a begin is ignored inside another. */
    NC_ENTANGLED = 1 << 4, /* Its item also begins or ends another slice. */
    NC_ONLY_ONCE = 1 << 5, /* A begin is ignored if its track has had one with its `value`. */
    NC_IN_MICROSECONDS = 1 << 6, /* The unit that its duration was written in. */
    NC_IS_REAL = 1 << 7,         /* `value` holds a double's bits. */
    NC_NEEDS_NEXT = 1 << 8,      /* What it shows depends on its track's next event, */
    NC_NEEDS_PREVIOUS = 1 << 9,  /* or on the one before. */
    NC_IS_COMPACT = 1 << 10,     /* A scheduling event that does not say which thread ran. */
    NC_IS_ONE_WAY = 1 << 11,     /* A binder transaction that has no reply. */
    NC_KEEPS_TIME = 1 << 12,     /* Its item cannot be written at another time. */
    NC_FALLS_ASLEEP = 1 << 13,   /* A switch away from a thread that has nothing to do. */
    NC_IS_ALLOCATION =
        1 << 13,              /* Not on a switch: one item gives a counter and may begin a slice. */
    NC_IS_SENT = 1 << 14,     /* An origin that a later binder event means nothing without, */
    NC_IS_RECEIVED = 1 << 15, /* and that of the later event. */
};

/* For slices' edges, in bits that only other events use. */
enum {
    NC_SHARES_ITEM = NC_NEEDS_NEXT,    /* Its item gives other events too. */
    NC_IS_TANGLED = NC_NEEDS_PREVIOUS, /* What it does depends on other slices' events. */
    NC_IS_BORROWED = NC_IS_COMPACT,    /* An end that is really a parent's. */
};

/* A name holds unless a later one has at least its authority. */
typedef enum {
    NC_NAMED_BY_NOBODY,
    NC_THREAD_NAMED_BY_KERNEL,
    NC_THREAD_NAMED_BY_LIST,
    NC_THREAD_NAMED_BY_TYPE,
    NC_THREAD_NAMED_BY_ITSELF,
    NC_THREAD_IS_IDLE,

    NC_PROCESS_NAMED_BY_TYPE = 1,
    NC_PROCESS_NAMED_BY_ITSELF,
    NC_PROCESS_IS_RENDERER,
    NC_PROCESS_NAMED_BY_SYSTEM,
} nc_authority;

/* What a thread tells the binder driver, and what it is told. */
typedef enum {
    NC_WILL_SEND,
    NC_WILL_REPLY,
    NC_TOLD_OF_FAILURE,
    NC_TOLD_OF_COMPLETION,
    NC_TOLD_OF_REPLY,
    NC_TOLD_OF_TRANSACTION,
} nc_binder_step;

/* `other` of a legacy async event, whose address has the number NC_HAS_LANES. */
enum { NC_KEEPS_LANE = 1, NC_LEAVES_LANE };

#define NC_HAS_LANES UINT64_MAX

typedef enum { NC_LOCK_WAITS, NC_LOCK_HOLDS, NC_LOCK_RELEASES } nc_lock_step;

typedef enum {
    NC_DEQUEUE = 1,
    NC_QUEUE = 2,
    NC_ACQUIRE = 4,
    NC_LATCH = 5,
    NC_PRESENT = 8
} nc_buffer_step;

/* It begins as nc_record_head does. */
typedef struct __attribute__((may_alias)) {
    int64_t time;
    uint32_t size;
    uint32_t track;
    uint32_t name, category; /* Strings of the catalog. */
    uint16_t type, flags;
    uint32_t source;

    uint64_t serial; /* Its item's, if anybody wants to find that again. */
    int64_t value;   /* Of a switch: the state left behind, with the priority in the high half. */
    uint64_t id;
    uint64_t other;
} nc_event;

/* The name is in the tail, because the catalog has grown as large as it may. */
#define NC_NAME_IN_TAIL NC_NONE

/* The tail is a message with these fields. */
enum {
    NC_TAIL_NAME = 1,
    NC_TAIL_ARGUMENT, /* A member of a JSON object. */
    NC_TAIL_FLOW,     /* An nc_flow_mark. */
    NC_TAIL_LISTING,  /* A thread's or a process's entry in a process tree. */
};

typedef enum {
    NC_FLOW_OUT,  /* Starts the flow, unless it has started. */
    NC_FLOW_STEP, /* Continues it, if it has started. */
    NC_FLOW_IN,   /* Arrives from the latest start or step. */
    NC_FLOW_JOIN, /* Starts it or continues it. */
    NC_FLOW_END,  /* Arrives, and frees the id. */
} nc_flow_role;

typedef struct {
    uint64_t id;      /* Unique among flows. */
    uint64_t written; /* The id as the event has it. */
    uint64_t role;
} nc_flow_mark;

/* An item's serial is its packet's ordinal, above its list and its position in that. */
enum { NC_POSITION_BITS = 28, NC_INDEX_BITS = 30 };

NC_INLINE uint32_t nc_item_index(unsigned list, uint32_t position) {
    return list << NC_POSITION_BITS | position;
}

NC_INLINE uint64_t nc_ordinal_of(uint64_t serial) {
    return serial >> NC_INDEX_BITS;
}

NC_INLINE uint32_t nc_index_of(uint64_t serial) {
    return (uint32_t)serial & ((1U << NC_INDEX_BITS) - 1);
}
