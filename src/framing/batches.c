#include "framing/batches.h"

enum {
    MOST_BATCHES = 16,
    MOST_CONTAINERS = 64,     /* In a batch. */
    ENOUGH_INPUT = 48 * 1024, /* For a batch to outweigh the waking of a thread. */
    MOST_OTHER_FRAMES = 64, /* In a row. Walking over more would slow a trace of few containers. */
    LARGEST_ROOM = 4 << 20,
};

typedef struct nc_batch {
    normclock_task task;
    nc_codecs codecs;
    uint8_t *buffer;
    size_t room;
    nc_compressed from[MOST_CONTAINERS];
    nc_bytes contents[MOST_CONTAINERS]; /* Absent where that failed. */
    size_t count, next;
    bool is_awaited;
} batch;

/* One for each thread to work on, and one that is ready for it. */
static size_t batch_count(const normclock_options *options) {
    size_t threads = NC_MIN(options->helpers.threads, MOST_BATCHES / 2 - 1);
    return threads > 0 ? 2 * (threads + 1) : 0;
}

static size_t batch_room(const normclock_options *options) {
    return NC_MIN(options->limits.packet_bytes, LARGEST_ROOM);
}

size_t nc_batches_size(const normclock_options *options) {
    return batch_count(options) * (sizeof(batch) + nc_codecs_size() + batch_room(options));
}

static void expand_batch(normclock_task *task) {
    batch *self = (batch *)task;
    for (size_t i = 0, used = 0; i < self->count; i++) {
        size_t size = self->room - used;
        if (nc_decompress(&self->codecs, self->from[i], self->buffer + used, &size) != NC_EXPANDED)
            return;
        self->contents[i] = (nc_bytes){self->buffer + used, size};
        used += size;
    }
}

bool nc_batches_init(nc_batches *batches, nc_arena *arena, const normclock_options *options) {
    *batches = (nc_batches){.helpers = &options->helpers,
                            .ring = nc_reserve(arena, batch_count(options) * sizeof(batch))};
    for (; batches->count < batch_count(options); batches->count++) {
        batch *each = &batches->ring[batches->count];
        each->task = (normclock_task){.run = expand_batch};
        each->room = batch_room(options);
        each->buffer = nc_reserve(arena, each->room);
        if (!nc_codecs_init(&each->codecs, arena))
            return false;
    }
    return true;
}

void nc_batches_close(nc_batches *batches) {
    while (batches->count > 0)
        nc_codecs_close(&batches->ring[--batches->count].codecs);
}

static batch *oldest(nc_batches *batches) {
    return &batches->ring[batches->retired % batches->count];
}

static void await(nc_batches *batches, batch *awaited) {
    if (!awaited->is_awaited)
        batches->helpers->wait(batches->helpers->context, &awaited->task);
    awaited->is_awaited = true;
}

static void retire_oldest(nc_batches *batches) {
    await(batches, oldest(batches));
    batches->retired++;
}

void nc_batches_offer(nc_batches *batches, nc_bytes input) {
    while (batches->retired < batches->started)
        retire_oldest(batches);
    batches->input = input;
    batches->planned = input.data;
}

static bool find_container(nc_batches *batches, nc_compressed *found) {
    nc_field frame = {.end = batches->planned};
    for (size_t others = 0; !batches->is_blocked; others++) {
        nc_packet packet;
        batches->is_blocked =
            others == MOST_OTHER_FRAMES || !nc_next_field(&frame, nc_end(batches->input));
        if (!batches->is_blocked && nc_is_message(&frame, Trace_packet_tag) &&
            nc_scan_packet(nc_contents(&frame), &packet) && packet.has & NC_IS_CONTAINER) {
            batches->planned = frame.end;
            *found = nc_compressed_in(&packet);
            return true;
        }
    }
    return false;
}

static void start_batches(nc_batches *batches) {
    while (batches->started - batches->retired < batches->count && !batches->is_blocked) {
        batch *next = &batches->ring[batches->started % batches->count];
        next->count = next->next = 0;
        for (size_t size = 0; size < ENOUGH_INPUT && next->count < MOST_CONTAINERS &&
                              find_container(batches, &next->from[next->count]);) {
            size += next->from[next->count].bytes.size;
            next->contents[next->count++] = NC_ABSENT;
        }
        if (next->count == 0)
            return;
        next->is_awaited = false;
        batches->started++;
        batches->helpers->start(batches->helpers->context, &next->task);
    }
}

/* Passes over the containers before this place. NULL if none is left. */
static batch *batch_from(nc_batches *batches, const uint8_t *place) {
    for (; batches->retired < batches->started; retire_oldest(batches)) {
        batch *first = oldest(batches);
        for (; first->next < first->count; first->next++)
            if (first->from[first->next].bytes.data >= place)
                return first;
    }
    return NULL;
}

nc_bytes nc_batches_take(nc_batches *batches, const nc_packet *container) {
    nc_compressed wanted = nc_compressed_in(container);
    if (batches->count == 0 ||
        (uintptr_t)container->body.data - (uintptr_t)batches->input.data >= batches->input.size)
        return NC_ABSENT;
    batch *first = batch_from(batches, wanted.bytes.data);
    if (batches->planned < nc_end(container->body)) {
        batches->planned = nc_end(container->body);
        batches->is_blocked = false;
    }
    start_batches(batches);
    if (!first)
        return NC_ABSENT;
    nc_compressed found = first->from[first->next];
    if (found.bytes.data != wanted.bytes.data || found.bytes.size != wanted.bytes.size ||
        found.is_zstd != wanted.is_zstd)
        return NC_ABSENT;
    await(batches, first);
    return first->contents[first->next];
}
