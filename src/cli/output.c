#include "cli/output.h"

#include <errno.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "cli/files.h"
#include "cli/io.h"
#include "cli/messages.h"
#include "cli/names.h"

/* A split's packets go to their pieces in no order, so each piece gathers its own. */
enum { PIECE_BLOCK = 64 * 1024 };

/* Only the pieces in recent use keep a block for the compressor. */
enum { MOST_OPEN_BLOCKS = 16 };

static bool fail(cli_output *output, int error) {
    const char *path = output->command->output;
    if (!output->has_failed)
        say("%s: %s", path ? path : "standard output", strerror(error));
    output->has_failed = true;
    return false;
}

static bool is_fit(cli_output *output, cli_piece *piece) {
    int fd = piece->fd;
    const cli_command *command = output->command;
    struct stat file;
    if (fstat(fd, &file) != 0)
        return fail(output, errno);
    if (input_is_file(output->input, &file)) {
        say("standard output is the input file, which would grow for ever; write to another");
        return false;
    }
    output->is_terminal = S_ISCHR(file.st_mode) && isatty(fd);
    if (output->is_terminal &&
        (command->job.format == NORMCLOCK_TRACE || command->codec != CODEC_NONE)) {
        say("binary data is not written to a terminal; use -o FILE or a pipe, or read the trace "
            "with --list or --check");
        return false;
    }
    piece->is_file = S_ISREG(file.st_mode);
    if (S_ISFIFO(file.st_mode))
        widen_pipe(fd);
    return true;
}

static bool open_piece(cli_output *output, unsigned index) {
    const char *path = output->command->output;
    cli_piece *piece = &output->pieces[index];
    char name[PATH_MAX];
    if (output->command->job.split_ns && !name_piece(path, index, name, sizeof name))
        return fail(output, ENAMETOOLONG);
    piece->fd = !path ? STDOUT_FILENO
                      : files_create(output->command->job.split_ns ? name : path, output->input);
    piece->is_open = piece->fd >= 0 && is_fit(output, piece);
    output->has_failed |= !piece->is_open;
    return piece->is_open;
}

bool output_open(cli_output *output, const cli_command *command, const cli_input *input,
                 normclock_helpers helpers) {
    *output = (cli_output){.command = command, .input = input};
    writer_open(&output->writer, helpers);
    if (command->codec != CODEC_NONE && !(output->compressor = compressor_new(command->codec)))
        return fail(output, ENOMEM);
    return open_piece(output, 0);
}

size_t output_memory(const cli_output *output) {
    bool splits = output->command->job.split_ns;
    size_t size = WRITER_BYTES + (splits ? NORMCLOCK_MAX_PIECES * (size_t)PIECE_BLOCK : 0);
    if (output->compressor)
        size += compressor_memory(output->compressor) +
                (splits ? MOST_OPEN_BLOCKS : 1) * (size_t)COMPRESSED_BLOCK;
    return size;
}

static bool has_memory(cli_output *output, cli_block *block, size_t capacity) {
    return block->data || (block->data = malloc(capacity)) || fail(output, ENOMEM);
}

typedef bool block_sender(cli_output *output, cli_piece *piece);

/* Adds to one of a piece's blocks, and sends it whenever it is full. */
static bool fill(cli_output *output, cli_piece *piece, cli_block *block, size_t capacity,
                 block_sender *send, const uint8_t *data, size_t size) {
    for (size_t done = 0, part; done < size; done += part) {
        if (!has_memory(output, block, capacity))
            return false;
        part = capacity - block->filled;
        part = part < size - done ? part : size - done;
        memcpy(block->data + block->filled, data + done, part);
        block->filled += part;
        if (block->filled == capacity && !send(output, piece))
            return false;
    }
    return true;
}

static bool send_uncompressed(cli_output *output, cli_piece *piece) {
    cli_block *block = &piece->uncompressed;
    int error = compressor_submit(output->compressor, piece->fd, &block->data, block->filled);
    block->filled = 0;
    piece->has_data = true;
    return !error || fail(output, error);
}

static bool close_block(cli_output *output, cli_piece *piece) {
    bool is_sent = piece->uncompressed.filled == 0 || send_uncompressed(output, piece);
    free(piece->uncompressed.data);
    piece->uncompressed.data = NULL;
    piece->last_use = 0;
    return is_sent;
}

static bool open_block(cli_output *output, cli_piece *piece) {
    bool is_open = piece->last_use > 0;
    piece->last_use = ++output->uses;
    cli_piece *oldest = piece;
    size_t open = 0;
    for (cli_piece *each = output->pieces; !is_open && each < output->pieces + NORMCLOCK_MAX_PIECES;
         each++) {
        open += each->last_use > 0;
        if (each->last_use > 0 && each->last_use < oldest->last_use)
            oldest = each;
    }
    return open <= MOST_OPEN_BLOCKS || close_block(output, oldest);
}

/* A pipe's reader needs the other core more than we do, and a device may cost nothing. */
static bool write_plain(cli_output *output, cli_piece *piece, const uint8_t *data, size_t size) {
    if (!piece->is_file)
        return write_all(piece->fd, data, size, AT_CURRENT_OFFSET) || fail(output, errno);
    int error = writer_put(&output->writer, piece->fd, data, size, AT_CURRENT_OFFSET);
    return !error || fail(output, error);
}

bool output_flush(cli_output *output) {
    int error = writer_flush(&output->writer);
    return !error || fail(output, error);
}

static bool pass_on(cli_output *output, cli_piece *piece, const uint8_t *data, size_t size) {
    if (!output->compressor)
        return write_plain(output, piece, data, size);
    return open_block(output, piece) && fill(output, piece, &piece->uncompressed, COMPRESSED_BLOCK,
                                             send_uncompressed, data, size);
}

static bool send_gathered(cli_output *output, cli_piece *piece) {
    size_t size = piece->gathered.filled;
    piece->gathered.filled = 0;
    return size == 0 || pass_on(output, piece, piece->gathered.data, size);
}

bool output_write(void *context, unsigned index, const void *data, size_t size) {
    cli_output *output = context;
    cli_piece *piece = &output->pieces[index];
    output->bytes += size;
    if (!piece->is_open && !open_piece(output, index))
        return false;
    if (output->is_terminal)
        clear_status();
    if (output->command->job.split_ns)
        return fill(output, piece, &piece->gathered, PIECE_BLOCK, send_gathered, data, size);
    return pass_on(output, piece, data, size);
}

static void complete_piece(cli_output *output, unsigned index) {
    cli_piece *piece = &output->pieces[index];
    if (!(piece->is_open || open_piece(output, index)) || !send_gathered(output, piece) ||
        !output->compressor)
        return;
    /* Even nothing must be compressed, for gzip and zstd to accept the file. */
    if (!piece->has_data && has_memory(output, &piece->uncompressed, COMPRESSED_BLOCK))
        send_uncompressed(output, piece);
    close_block(output, piece);
}

bool output_close(cli_output *output, unsigned pieces, bool is_wanted) {
    /* What a failed job wrote to standard output is whole packets, so it is completed too. */
    bool completes = is_wanted || (!output->command->output && output->bytes > 0);
    for (unsigned i = 0; completes && i < pieces && !output->has_failed; i++)
        complete_piece(output, i);
    int error =
        output->compressor ? compressor_finish(output->compressor) : writer_close(&output->writer);
    if (error)
        fail(output, error);
    for (unsigned i = 0; i < NORMCLOCK_MAX_PIECES; i++) {
        free(output->pieces[i].gathered.data);
        free(output->pieces[i].uncompressed.data);
    }
    if (!output->command->output && close(STDOUT_FILENO) != 0 && errno != EINTR)
        fail(output, errno);
    if (is_wanted && !output->has_failed)
        return files_commit();
    files_discard();
    return false;
}
