#include "cli/archive.h"

#include <archive.h>
#include <archive_entry.h>
#include <locale.h>
#include <stdio.h>
#include <stdlib.h>

#include "cli/loader.h"
#include "cli/messages.h"

/* clang-format off */
#define FUNCTIONS(each) \
    each(archive_read_new) each(archive_read_free) each(archive_error_string) \
    each(archive_read_support_filter_gzip) each(archive_read_support_filter_zstd) \
    each(archive_read_support_format_tar) each(archive_read_support_format_zip) \
    each(archive_read_set_read_callback) each(archive_read_set_seek_callback) \
    each(archive_read_set_callback_data) each(archive_read_open1) \
    each(archive_read_next_header) each(archive_read_data) \
    each(archive_entry_pathname) each(archive_entry_filetype)
/* clang-format on */

static struct { FUNCTIONS(POINTER_TO) } library;

enum { BUFFER_SIZE = 128 * 1024, PACKET_TAG = '\n' };

struct cli_archive {
    struct archive *reader;
    cli_input *input;
    uint64_t position;
    bool has_failed; /* To read the input, which has been said. */
    uint8_t buffer[BUFFER_SIZE];
};

static bool has_library(void) {
    static const char *const names[] = {FUNCTIONS(NAME_OF)};
    static bool is_loaded;
    if (is_loaded)
        return true;
    /* In the C locale, libarchive gives no name that is not ASCII. */
    (void)setlocale(LC_CTYPE, "C.UTF-8");
    return is_loaded =
               load_library("libarchive.so.13", names, sizeof names / sizeof *names, &library);
}

static la_ssize_t read_input(struct archive *reader, void *context, const void **bytes) {
    (void)reader;
    cli_archive *archive = context;
    const uint8_t *data;
    size_t size = 0;
    /* A pipe is only looked at, and must still be whole afterwards. */
    if (!archive->input->can_seek && archive->position >= archive->input->buffered &&
        archive->position >= INPUT_HEAD)
        return 0;
    archive->has_failed |= !input_read(archive->input, archive->position, 0, &data, &size);
    archive->position += size;
    *bytes = data;
    return archive->has_failed ? ARCHIVE_FATAL : (la_ssize_t)size;
}

static la_int64_t seek_input(struct archive *reader, void *context, la_int64_t offset, int whence) {
    (void)reader;
    cli_archive *archive = context;
    int64_t size = archive->input->file.st_size - (int64_t)archive->input->origin;
    int64_t base = whence == SEEK_END ? size : whence == SEEK_CUR ? (int64_t)archive->position : 0;
    if (offset < -base || offset > size - base)
        return ARCHIVE_FATAL;
    archive->position = (uint64_t)(base + offset);
    return base + offset;
}

bool archive_open(cli_archive **opened, cli_input *input) {
    const uint8_t *head;
    size_t size;
    *opened = NULL;
    if (!input_read(input, 0, 0, &head, &size))
        return false;
    if (size == 0 || head[0] == PACKET_TAG || !has_library())
        return true;
    cli_archive *archive = malloc(sizeof *archive);
    struct archive *reader = archive ? library.archive_read_new() : NULL;
    if (!reader) {
        free(archive);
        say("out of memory");
        return false;
    }
    archive->reader = reader;
    archive->input = input;
    archive->position = 0;
    archive->has_failed = false;
    library.archive_read_support_filter_gzip(reader);
    library.archive_read_support_filter_zstd(reader);
    library.archive_read_support_format_tar(reader);
    library.archive_read_support_format_zip(reader);
    library.archive_read_set_read_callback(reader, read_input);
    if (input->can_seek)
        library.archive_read_set_seek_callback(reader, seek_input);
    library.archive_read_set_callback_data(reader, archive);
    bool is_archive = library.archive_read_open1(reader) == ARCHIVE_OK,
         has_failed = archive->has_failed;
    if (is_archive && !has_failed)
        *opened = archive;
    else
        archive_close(archive);
    return !has_failed;
}

static bool fail(const cli_archive *archive) {
    const char *why = library.archive_error_string(archive->reader);
    if (!archive->has_failed)
        say("%s: the archive cannot be read: %s; unpack what you can of it, and name those files",
            archive->input->name, why ? why : "it is damaged");
    return false;
}

bool archive_next_member(cli_archive *archive, const char **path) {
    struct archive_entry *entry;
    *path = NULL;
    do {
        /* A warning here is about a name or an attribute. */
        int result = library.archive_read_next_header(archive->reader, &entry);
        if (result != ARCHIVE_OK && result != ARCHIVE_WARN)
            return result == ARCHIVE_EOF || fail(archive);
    } while (library.archive_entry_filetype(entry) == AE_IFDIR);
    const char *name = library.archive_entry_pathname(entry);
    *path = name ? name : "?";
    return true;
}

bool archive_next_bytes(cli_archive *archive, const uint8_t **data, size_t *size) {
    la_ssize_t got = library.archive_read_data(archive->reader, archive->buffer, BUFFER_SIZE);
    *data = archive->buffer;
    *size = got > 0 ? (size_t)got : 0;
    return got >= 0 || fail(archive);
}

void archive_close(cli_archive *archive) {
    if (archive)
        library.archive_read_free(archive->reader);
    free(archive);
}
