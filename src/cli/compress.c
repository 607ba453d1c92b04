#include "cli/compress.h"

#include <errno.h>
#include <libdeflate.h>
#include <stdlib.h>
#include <zstd.h>

#include "cli/io.h"
#include "cli/threads.h"

enum { GZIP_LEVEL = 4, ZSTD_LEVEL = 2 };
enum { PACKED_ROOM = COMPRESSED_BLOCK + COMPRESSED_BLOCK / 64 };
enum { CODEC_BYTES = 2 << 20 }; /* More than either library needs at our levels. */

typedef struct {
    uint8_t *plain, *packed;
    size_t size;
    int fd;
    bool is_packed;
} cli_slot;

typedef struct {
    cli_compressor *owner;
    pthread_t thread;
    struct libdeflate_compressor *gzip;
    ZSTD_CCtx *zstd;
} cli_worker;

struct cli_compressor {
    cli_codec codec;
    pthread_mutex_t lock;
    pthread_cond_t has_work, has_room;
    uint64_t submitted, claimed, written; /* Blocks so far; block N is in slot N % slot_count. */
    bool is_writing, is_closing;
    int error;
    size_t cores, threads, slot_count;
    cli_worker caller, workers[MOST_THREADS];
    cli_slot slots[2 * MOST_THREADS + 2];
};

static size_t slots_for(size_t cores) {
    return 2 * cores + 2;
}

static size_t memory_for(size_t cores) {
    return slots_for(cores) * (COMPRESSED_BLOCK + PACKED_ROOM) +
           cores * (CODEC_BYTES + STACK_BYTES);
}

size_t compressor_memory(const cli_compressor *self) {
    return memory_for(self->cores);
}

cli_compressor *compressor_new(cli_codec codec) {
    cli_compressor *self = calloc(1, sizeof *self);
    if (!self)
        return NULL;
    self->codec = codec;
    self->cores = usable_cores(memory_for(1));
    self->slot_count = slots_for(self->cores);
    self->caller.owner = self;
    pthread_mutex_init(&self->lock, NULL);
    pthread_cond_init(&self->has_work, NULL);
    pthread_cond_init(&self->has_room, NULL);
    return self;
}

/* Returns 0 if memory is short. */
static size_t pack(cli_worker *worker, cli_slot *block) {
    if (!block->packed && !(block->packed = malloc(PACKED_ROOM)))
        return 0;
    if (worker->owner->codec == CODEC_GZIP) {
        if (!worker->gzip && !(worker->gzip = libdeflate_alloc_compressor(GZIP_LEVEL)))
            return 0;
        return libdeflate_gzip_compress(worker->gzip, block->plain, block->size, block->packed,
                                        PACKED_ROOM);
    }
    if (!worker->zstd && !(worker->zstd = ZSTD_createCCtx()))
        return 0;
    ZSTD_CCtx_setParameter(worker->zstd, ZSTD_c_compressionLevel, ZSTD_LEVEL);
    ZSTD_CCtx_setParameter(worker->zstd, ZSTD_c_checksumFlag, 1);
    size_t size =
        ZSTD_compress2(worker->zstd, block->packed, PACKED_ROOM, block->plain, block->size);
    return ZSTD_isError(size) ? 0 : size;
}

/* Whoever finds the oldest block packed writes it, and any that are ready behind it. */
static void write_ready(cli_compressor *self) {
    cli_slot *oldest;
    while (!self->is_writing &&
           (oldest = &self->slots[self->written % self->slot_count])->is_packed) {
        int error = self->error;
        self->is_writing = true;
        pthread_mutex_unlock(&self->lock);
        if (!error && oldest->size == 0)
            error = ENOMEM;
        else if (!error && !write_all(oldest->fd, oldest->packed, oldest->size, AT_CURRENT_OFFSET))
            error = errno;
        pthread_mutex_lock(&self->lock);
        self->error = error;
        self->is_writing = oldest->is_packed = false;
        self->written++;
        pthread_cond_signal(&self->has_room);
    }
}

/* Called with the lock held. */
static void do_next_block(cli_worker *worker) {
    cli_compressor *self = worker->owner;
    cli_slot *block = &self->slots[self->claimed++ % self->slot_count];
    pthread_mutex_unlock(&self->lock);
    size_t size = pack(worker, block);
    pthread_mutex_lock(&self->lock);
    block->size = size;
    block->is_packed = true;
    write_ready(self);
}

static void *work(void *context) {
    cli_compressor *self = ((cli_worker *)context)->owner;
    pthread_mutex_lock(&self->lock);
    while (self->claimed < self->submitted || !self->is_closing) {
        if (self->claimed < self->submitted)
            do_next_block(context);
        else
            pthread_cond_wait(&self->has_work, &self->lock);
    }
    pthread_mutex_unlock(&self->lock);
    return NULL;
}

static void start_worker(cli_compressor *self) {
    cli_worker *worker = &self->workers[self->threads];
    worker->owner = self;
    self->threads += start_thread(&worker->thread, work, worker);
}

int compressor_submit(cli_compressor *self, int fd, uint8_t **block, size_t size) {
    if (size == COMPRESSED_BLOCK && self->cores > 1 && self->threads < self->cores)
        start_worker(self);
    pthread_mutex_lock(&self->lock);
    while (self->submitted - self->written == self->slot_count)
        pthread_cond_wait(&self->has_room, &self->lock);
    cli_slot *free_slot = &self->slots[self->submitted++ % self->slot_count];
    uint8_t *spare = free_slot->plain;
    free_slot->plain = *block;
    free_slot->size = size;
    free_slot->fd = fd;
    *block = spare;
    if (self->threads > 0)
        pthread_cond_signal(&self->has_work);
    else
        do_next_block(&self->caller);
    int error = self->error;
    pthread_mutex_unlock(&self->lock);
    return error;
}

static void free_worker(cli_worker *worker) {
    libdeflate_free_compressor(worker->gzip);
    ZSTD_freeCCtx(worker->zstd);
}

int compressor_finish(cli_compressor *self) {
    pthread_mutex_lock(&self->lock);
    self->is_closing = true;
    pthread_cond_broadcast(&self->has_work);
    pthread_mutex_unlock(&self->lock);
    for (size_t i = 0; i < self->threads; i++) {
        pthread_join(self->workers[i].thread, NULL);
        free_worker(&self->workers[i]);
    }
    free_worker(&self->caller);
    for (size_t i = 0; i < self->slot_count; i++) {
        free(self->slots[i].plain);
        free(self->slots[i].packed);
    }
    int error = self->error;
    free(self);
    return error;
}
