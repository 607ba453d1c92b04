#include "payloads/ftrace/repeats.h"

#include "base/cpu.h"

enum { SHARE_OF_ARENA = 32, LARGEST_STORE = NC_STORE_UNIT << 16, LONGEST_NAME = 256 };

_Static_assert(sizeof(nc_meaning) % NC_STORE_UNIT == 0, "a meaning fills whole units");

static nc_repeats *new_repeats(const nc_parser *parser) {
    const size_t smallest = 16 * sizeof(nc_meaning), share = parser->arena->size / SHARE_OF_ARENA;
    nc_repeats *repeats = NC_NEW(parser->arena, nc_repeats);
    repeats->loops =
        NC_FASTEST(parser->stage->options->portable, nc_portable_repeater(), nc_avx2_repeater());
    repeats->size = NC_MAX(NC_MIN(share, LARGEST_STORE), smallest);
    uint8_t *memory = nc_reserve(parser->arena, repeats->size + NC_CACHE_LINE);
    repeats->store = memory + (0 - (uintptr_t)memory) % NC_CACHE_LINE;
    memset(repeats->store, 0, repeats->used = sizeof(nc_meaning));
    return repeats;
}

/* When the store is full, everything is forgotten. */
static nc_meaning *add(nc_repeats *repeats, const nc_keyed *keyed, uint64_t context, size_t extra) {
    const nc_bytes key = nc_between(keyed->end - keyed->key_size, keyed->end);
    const size_t units = (extra + NC_STORE_UNIT - 1) / NC_STORE_UNIT;
    const size_t size = sizeof(nc_meaning) + nc_size_beyond_start(key.size) + units * NC_STORE_UNIT;
    if (repeats->used + size > repeats->size) {
        memset(repeats->slots, 0, sizeof repeats->slots);
        repeats->used = sizeof(nc_meaning);
    }
    nc_meaning *added = (void *)(repeats->store + repeats->used);
    memcpy(added->key, keyed->key, sizeof added->key);
    if (key.size > NC_KEY_START)
        memcpy(added + 1, key.data + NC_KEY_START, key.size - NC_KEY_START);
    added->context = context;
    const size_t slot = nc_slot_for(keyed->hash, context);
    if (repeats->slots[slot])
        repeats->slots[slot ^ 1] = repeats->slots[slot];
    repeats->slots[slot] = (uint16_t)(repeats->used / NC_STORE_UNIT);
    repeats->used += size;
    return added;
}

/* Binder's ids are new every time, and those who say who is who are few. */
static bool is_worth_keeping(const nc_event *event) {
    return event->type < NC_FIRST_IDENTITY_EVENT &&
           (event->type < NC_BINDER_SEND || event->type > NC_BINDER_RECEIVE);
}

/* False if the item's event cannot be recorded again from its packed form. */
static bool pack(nc_parser *parser, nc_packed *packed) {
    const nc_item *item = &parser->item;
    *packed = (nc_packed){0};
    if (item->event_count == 0)
        return true;
    nc_event event = item->events[0];
    if (item->event_count > 1 || parser->tail.count > 0 || !is_worth_keeping(&event))
        return false;
    if (!parser->events)
        return true;
    event.id |= nc_is_scheduling(event.type); /* So that there is room for any CPU. */
    if (!nc_pack(parser->events, &event, nc_style_of(parser->events, &event), packed))
        return false;
    packed->numbers[1] = nc_is_scheduling(event.type) ? 0 : event.id;
    return true;
}

static size_t size_when_kept(const nc_item *item) {
    return sizeof(nc_kept_item) + item->event_count * sizeof(nc_event) + item->row.name.size;
}

static void keep_item(nc_kept_item *kept, const nc_item *item, uint64_t likeness) {
    const nc_row *row = &item->row;
    *kept = (nc_kept_item){.likeness = likeness,
                           .ids = row->ids,
                           .value = row->value,
                           .name_size = (uint16_t)row->name.size,
                           .kind = row->kind,
                           .value_kind = row->value_kind,
                           .is_scheduling = item->is_scheduling,
                           .has_event = item->event_count > 0};
    memcpy(mempcpy(kept + 1, item->events, item->event_count * sizeof(nc_event)), row->name.data,
           row->name.size);
}

/* Keeps what the event that has just been read meant. */
static void keep(nc_bundle_reader *self, const nc_keyed *keyed) {
    nc_parser *parser = self->parser;
    const nc_item *item = &parser->item;
    nc_packed packed;
    if (self->ftrace->depends_on & NC_ON_MORE || parser->mention_count > NC_MOST_MENTIONS ||
        item->row.name.size > LONGEST_NAME || !pack(parser, &packed))
        return;
    nc_repeats *repeats = self->ftrace->repeats;
    uint64_t context = nc_context_of(self->event.kernel->generation, 0, keyed->key_size);
    if (self->ftrace->depends_on & NC_ON_ITS_CPU) {
        add(repeats, keyed, context, 0)->traits = NC_VARIES_WITH_CPU;
        context += nc_context_of(0, self->event.cpu + 1, 0);
    }
    nc_meaning *added = add(repeats, keyed, context, parser->take ? size_when_kept(item) : 0);
    added->event = packed;
    added->source = item->source;
    added->traits = self->event.field == FtraceEvent_sched_switch_tag ? NC_IS_SWITCH : 0;
    added->cpu_mask = item->event_count && nc_is_scheduling(item->events[0].type) ? UINT16_MAX : 0;
    added->mention_count = (uint8_t)parser->mention_count;
    memcpy(added->mentions, parser->mentions, sizeof added->mentions);
    if (parser->take)
        keep_item((nc_kept_item *)nc_item_of(added, keyed->key_size), item, ++repeats->items_kept);
}

/* False unless this reading has a steady time. Those near it are then known to have one too. */
static bool find_steady_readings(nc_bundle_reader *self, uint64_t raw) {
    if (nc_time_of(self, raw) < self->steady_from)
        return false;
    const int64_t lowest = (int64_t)(self->low + self->offset);
    const uint64_t too_early =
        self->steady_from > lowest ? (uint64_t)(self->steady_from - lowest) : 0;
    self->steady_raw = self->low + too_early;
    return raw - self->low < self->width;
}

static void read_keyed(nc_bundle_reader *self, const nc_keyed *next, const nc_keyed *end) {
    const nc_repeater *loops = &self->ftrace->repeats->loops;
    for (; next < end; next++) {
        if (find_steady_readings(self, next->raw) && (next = loops->repeat(self, next, end)) == end)
            return;
        nc_field field = {.end = next->end - next->size};
        const uint32_t generation = self->event.kernel->generation;
        if (nc_next_field(&field, next->end) && nc_read_kernel_event(self, &field) &&
            self->parser->item.time >= self->steady_from &&
            generation == self->event.kernel->generation)
            keep(self, next);
    }
}

const uint8_t *nc_read_kernel_events(nc_bundle_reader *self, const uint8_t *at,
                                     const uint8_t *end) {
    if (!self->ftrace->repeats)
        self->ftrace->repeats = new_repeats(self->parser);
    nc_keyed keyed[NC_KEYED_AT_ONCE];
    for (;;) {
        const nc_keyed *last = self->ftrace->repeats->loops.find_keys(self, at, end, keyed);
        nc_field field = {.end = at};
        if (last > keyed) {
            read_keyed(self, keyed, last);
            at = last[-1].end;
        } else if (nc_next_field(&field, end) && nc_is_message(&field, FtraceBundle_event_tag)) {
            nc_read_kernel_event(self, &field);
            at = field.end;
        } else {
            return at;
        }
    }
}
