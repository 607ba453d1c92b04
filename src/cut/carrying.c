/* Puts items into pieces that they lie outside, and gives them their times there. */
#include "cut/plan.h"

/* An exception whose time is still its origin's. */
typedef struct {
    int64_t key; /* Openers from the latest back, and then closers from the earliest on. */
    uint32_t size;
    uint16_t flags; /* Its origin's. */
    bool is_step;   /* A graphics buffer's, at the start. */
    nc_exception exception;
} carried;

static void add_landing(nc_plan *plan, nc_origin origin, unsigned piece, nc_landing landing,
                        nc_action action, nc_bytes bytes) {
    const int64_t start = plan->window->bounds[piece], end = plan->window->bounds[piece + 1];
    nc_exception exception = {.serial = (int64_t)origin.serial,
                              .piece = (uint16_t)piece,
                              .action = (uint8_t)action,
                              .time = origin.time,
                              .byte_count = bytes.size};
    bool is_opener = origin.time < start;
    if (origin.serial == 0)
        return;
    bool is_outdated =
        is_opener && origin.thread != NC_NONE && nc_introduce_thread(plan, origin.thread, piece);
    bool is_step = landing == NC_AT_THE_EDGE && origin.time <= start &&
                   (origin.flags & (NC_ENTANGLED | NC_FROM_FTRACE)) == NC_ENTANGLED;
    if (is_step) {
        carried record = {-(int64_t)origin.order, 0, origin.flags, true, exception};
        nc_sorter_put(&plan->carried, &record, sizeof record, bytes);
    } else if (landing == NC_AT_ITS_TIME || is_outdated || origin.flags & NC_KEEPS_TIME ||
               (!is_opener && origin.time < end)) {
        nc_add_exception(plan, exception, bytes);
    } else if (landing == NC_NEAR_THE_EDGE) {
        carried record = {is_opener ? -(int64_t)origin.order : (int64_t)origin.order, 0,
                          origin.flags, false, exception};
        nc_sorter_put(&plan->carried, &record, sizeof record, bytes);
    } else {
        exception.time = !is_opener ? end : start - (landing == NC_BEFORE_THE_EDGE);
        nc_add_exception(plan, exception, bytes);
    }
}

void nc_carry(nc_plan *plan, nc_origin origin, unsigned piece, nc_landing landing) {
    add_landing(plan, origin, piece, landing, NC_CARRY, NC_NO_BYTES);
}

void nc_add_packet(nc_plan *plan, nc_origin origin, unsigned piece, nc_landing landing,
                   nc_bytes fields) {
    add_landing(plan, origin, piece, landing, NC_ADD_PACKET, fields);
}

/* The one that was placed last beside an edge. */
typedef struct {
    int64_t time, true_time;
    uint64_t ordinal;
} neighbour;

/* Each gets a nanosecond of its own, because the order of the stream need not be that of time.
 * Items of one packet and one instant stay together. */
static int64_t time_beside(neighbour *last, const carried *record) {
    const nc_exception *exception = &record->exception;
    uint64_t ordinal = nc_ordinal_of((uint64_t)exception->serial);
    bool is_together = ordinal == last->ordinal && exception->time == last->true_time;
    int64_t time = record->key < 0 ? NC_MAX(last->time - !is_together, exception->time)
                                   : NC_MIN(last->time + !is_together, exception->time);
    if (record->flags & NC_IN_MICROSECONDS && record->key < 0)
        time -= (time - exception->time) % NC_MICROSECOND;
    *last = (neighbour){time, exception->time, ordinal};
    return time;
}

/* A step also shows as an instant, unless it is at the very start. But only the stream orders
 * those, so one whose order matters keeps its time if it would come after a later one.
 * `first_serial` is the lowest that is there, or 0 once any has kept its time. */
static int64_t time_of_step(uint64_t *first_serial, const carried *record, int64_t start) {
    uint64_t serial = (uint64_t)record->exception.serial;
    bool keeps_time =
        record->flags & NC_KEEPS_TIME || (record->flags & NC_IS_TANGLED && serial > *first_serial);
    *first_serial = keeps_time ? 0 : NC_MIN(*first_serial, serial);
    return keeps_time ? record->exception.time : start;
}

/* Across tracks, the order of the play need not be that of time. It still breaks ties. */
static void sort_by_time(nc_plan *plan, nc_sorter *by_time) {
    nc_sorter_init(by_time, plan->arena, plan->carried.spill);
    nc_sorter_rewind(&plan->carried);
    for (const carried *record; (record = nc_sorter_next(&plan->carried));) {
        carried again = *record;
        int64_t time = NC_MAX(record->exception.time, 0);
        again.key = record->key < 0 ? ~time : time;
        nc_sorter_put(
            by_time, &again, sizeof again,
            (nc_bytes){(const uint8_t *)(record + 1), (size_t)again.exception.byte_count});
    }
    nc_sorter_clear(&plan->carried);
    nc_sorter_rewind(by_time);
}

void nc_time_carried_items(nc_plan *plan) {
    const nc_window *window = plan->window;
    neighbour(*last)[2] = nc_zeroed(plan->arena, window->pieces * sizeof *last);
    uint64_t *first_steps = nc_zeroed(plan->arena, window->pieces * sizeof *first_steps);
    for (unsigned piece = 0; piece < window->pieces; piece++) {
        first_steps[piece] = UINT64_MAX;
        last[piece][0].time = window->bounds[piece];
        last[piece][1].time = nc_subtract_saturating(window->bounds[piece + 1], 1);
    }
    nc_sorter by_time;
    sort_by_time(plan, &by_time);
    for (const carried *record; (record = nc_sorter_next(&by_time));) {
        nc_exception exception = record->exception;
        unsigned piece = exception.piece;
        exception.time = record->is_step
                             ? time_of_step(&first_steps[piece], record, window->bounds[piece])
                             : time_beside(&last[piece][record->key >= 0], record);
        nc_add_exception(plan, exception,
                         (nc_bytes){(const uint8_t *)(record + 1), (size_t)exception.byte_count});
    }
    nc_sorter_clear(&by_time);
}
