#include "cli/writer.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "cli/io.h"

enum { WORTH_A_THREAD = 1 << 20 };

static void write_block(normclock_task *task) {
    cli_write *block = (cli_write *)task;
    if (block->writer->has_stopped || write_all(block->fd, block->data, block->size, block->offset))
        return;
    block->error = errno;
    block->writer->has_stopped = true;
}

void writer_open(cli_writer *writer, normclock_helpers helpers) {
    *writer = (cli_writer){.helpers = helpers};
}

static bool has_blocks(cli_writer *writer) {
    if (!writer->memory && writer->helpers.threads > 0 && writer->bytes >= WORTH_A_THREAD &&
        (writer->memory = malloc(WRITER_BYTES)))
        for (size_t i = 0; i < WRITER_BLOCKS; i++)
            writer->blocks[i] = (cli_write){.task = {write_block, writer},
                                            .writer = writer,
                                            .data = writer->memory + i * WRITER_BLOCK};
    return writer->memory;
}

static cli_write *block_at(cli_writer *writer, uint64_t number) {
    return &writer->blocks[number % WRITER_BLOCKS];
}

static void finish_oldest(cli_writer *writer) {
    cli_write *block = block_at(writer, writer->finished++);
    writer->helpers.wait(writer->helpers.context, &block->task);
    block->size = 0;
    if (!writer->error)
        writer->error = block->error;
}

static void send_newest(cli_writer *writer) {
    if (block_at(writer, writer->started)->size == 0)
        return;
    writer->helpers.start(writer->helpers.context, &block_at(writer, writer->started++)->task);
    if (writer->started - writer->finished == WRITER_BLOCKS)
        finish_oldest(writer);
}

int writer_flush(cli_writer *writer) {
    send_newest(writer);
    while (writer->finished < writer->started)
        finish_oldest(writer);
    return writer->error;
}

static bool can_follow(const cli_write *block, int fd, size_t size, off_t offset) {
    return block->fd == fd && size <= WRITER_BLOCK - block->size &&
           (offset == AT_CURRENT_OFFSET || offset == block->offset + (off_t)block->size);
}

static void gather(cli_writer *writer, int fd, const uint8_t *data, size_t size, off_t offset) {
    if (!can_follow(block_at(writer, writer->started), fd, size, offset))
        send_newest(writer);
    cli_write *block = block_at(writer, writer->started);
    if (block->size == 0) {
        block->fd = fd;
        block->offset = offset;
    }
    memcpy(block->data + block->size, data, size);
    block->size += size;
}

int writer_put(cli_writer *writer, int fd, const void *data, size_t size, off_t offset) {
    bool is_direct = !has_blocks(writer) || size > WRITER_BLOCK;
    size_t to_boundary = WRITER_BLOCK - (size_t)(writer->bytes % WRITER_BLOCK);
    writer->bytes += size;
    if (is_direct) {
        if (!writer_flush(writer) && !write_all(fd, data, size, offset))
            writer->error = errno;
    } else if (size > to_boundary && offset == AT_CURRENT_OFFSET && fd != STDOUT_FILENO) {
        /* The page cache takes aligned blocks faster. */
        gather(writer, fd, data, to_boundary, offset);
        send_newest(writer);
        gather(writer, fd, (const uint8_t *)data + to_boundary, size - to_boundary, offset);
    } else {
        gather(writer, fd, data, size, offset);
    }
    return writer->error;
}

int writer_await(cli_writer *writer, off_t offset, size_t size) {
    for (const cli_write *block = writer->blocks; block < writer->blocks + WRITER_BLOCKS; block++)
        if (block->size > 0 && offset < block->offset + (off_t)block->size &&
            block->offset < offset + (off_t)size)
            return writer_flush(writer);
    return writer->error;
}

int writer_close(cli_writer *writer) {
    writer_flush(writer);
    free(writer->memory);
    writer->memory = NULL;
    return writer->error;
}
