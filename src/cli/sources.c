#include "cli/sources.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "cli/archive.h"
#include "cli/io.h"
#include "cli/messages.h"
#include "cli/permissions.h"
#include "cli/scratch.h"

enum { MOST_NESTING = 3, LONGEST_MEMBER_NAME = 1024 };

static bool run_out_of_memory(void) {
    say("out of memory");
    return false;
}

bool sources_begin(cli_sources *sources, size_t most_files) {
    *sources = (cli_sources){.store = -1, .files = calloc(most_files, sizeof *sources->files)};
    sources->all = (cli_input){.name = "the merge", .fd = -1, .files = sources->files};
    return sources->files || run_out_of_memory();
}

void sources_free(cli_sources *sources) {
    for (size_t i = 0; i < sources->count; i++) {
        free((void *)sources->inputs[i].name);
        manifest_free_machines(&sources->inputs[i]);
    }
    free(sources->inputs);
    free(sources->sources);
    free(sources->files);
    if (sources->store >= 0)
        close(sources->store);
}

bool sources_open(const cli_sources *sources, size_t index, cli_input *input) {
    const cli_source *source = &sources->sources[index];
    return source->path ? input_open(input, source->path)
                        : input_open_part(input, sources->inputs[index].name, sources->store,
                                          source->origin, source->size);
}

static bool has_room(cli_sources *sources, const char *name) {
    if (sources->count == NORMCLOCK_MAX_INPUTS) {
        say("%s: past the limit of %d files and members of archives", name, NORMCLOCK_MAX_INPUTS);
        return false;
    }
    if (sources->count < sources->capacity)
        return true;
    size_t capacity = 2 * sources->capacity + 16;
    void *inputs = reallocarray(sources->inputs, capacity, sizeof *sources->inputs);
    sources->inputs = inputs ? inputs : sources->inputs;
    void *grown = inputs ? reallocarray(sources->sources, capacity, sizeof(cli_source)) : NULL;
    if (!grown) {
        run_out_of_memory();
        return false;
    }
    sources->sources = grown;
    sources->capacity = capacity;
    return true;
}

static bool append(cli_sources *sources, const char *name, cli_source source, bool is_member) {
    if (!has_room(sources, name))
        return false;
    char *copy = strdup(name);
    if (!copy)
        return run_out_of_memory();
    sources->inputs[sources->count] = (normclock_input){.name = copy, .is_optional = is_member};
    sources->sources[sources->count++] = source;
    return true;
}

static bool store(cli_sources *sources, const void *data, size_t size) {
    if (sources->store < 0)
        sources->store = scratch_open_file();
    if (sources->store < 0 || !write_all(sources->store, data, size, (off_t)sources->stored)) {
        scratch_complain(errno);
        return false;
    }
    sources->stored += size;
    return true;
}

static bool store_input(cli_sources *sources, cli_input *input) {
    const uint8_t *data;
    size_t size = 1;
    for (uint64_t position = 0; size > 0; position += size)
        if (!input_read(input, position, position, &data, &size) || !store(sources, data, size))
            return false;
    return true;
}

static bool store_member(cli_sources *sources, cli_archive *archive) {
    const uint8_t *data;
    for (size_t size = 1; size > 0;)
        if (!archive_next_bytes(archive, &data, &size) || !store(sources, data, size))
            return false;
    return true;
}

/* An archive that is being unpacked. */
typedef struct {
    unsigned depth;
    size_t first; /* Its first source. */
    cli_manifest *manifest;
} cli_folder;

static bool add_members(cli_sources *sources, cli_archive *archive, const char *name,
                        unsigned depth);

/* `folder` is NULL unless this is a member. */
/* NOLINTNEXTLINE(misc-no-recursion): no deeper than MOST_NESTING. */
static bool add_source(cli_sources *sources, cli_input *input, cli_source source,
                       cli_folder *folder) {
    const uint8_t *head;
    size_t size;
    if (!input_read(input, 0, 0, &head, &size))
        return false;
    if (folder && is_manifest(head, size))
        return manifest_load(&folder->manifest, input);
    cli_archive *archive;
    if (!archive_open(&archive, input))
        return false;
    if (!archive)
        return append(sources, input->name, source, folder);
    bool is_added = add_members(sources, archive, input->name, folder ? folder->depth + 1 : 1);
    archive_close(archive);
    return is_added;
}

/* Adds what has been stored from `origin` on. */
/* NOLINTNEXTLINE(misc-no-recursion) */
static bool add_stored(cli_sources *sources, const char *name, uint64_t origin,
                       cli_folder *folder) {
    cli_source source = {.origin = origin, .size = sources->stored - origin};
    cli_input part;
    bool is_added = input_open_part(&part, name, sources->store, origin, source.size) &&
                    add_source(sources, &part, source, folder);
    input_close(&part);
    return is_added;
}

/* NOLINTNEXTLINE(misc-no-recursion) */
static bool add_member(cli_sources *sources, cli_archive *archive, const char *archive_name,
                       const char *path, cli_folder *folder) {
    char *name;
    if (asprintf(&name, "%s/%.*s", archive_name, LONGEST_MEMBER_NAME, without_dots(path)) < 0)
        return run_out_of_memory();
    uint64_t origin = sources->stored;
    bool is_added = store_member(sources, archive) && add_stored(sources, name, origin, folder);
    free(name);
    return is_added;
}

/* NOLINTNEXTLINE(misc-no-recursion) */
static bool add_members(cli_sources *sources, cli_archive *archive, const char *name,
                        unsigned depth) {
    if (depth > MOST_NESTING) {
        say("%s: past the limit of %d archives inside each other; unpack the outermost first", name,
            MOST_NESTING);
        return false;
    }
    cli_folder folder = {.depth = depth, .first = sources->count};
    const char *path;
    bool is_sound;
    while ((is_sound = archive_next_member(archive, &path)) && path &&
           (is_sound = add_member(sources, archive, name, path, &folder))) {
    }
    cli_members members = {name, sources->inputs, folder.first, sources->count};
    is_sound = is_sound && (!folder.manifest ||
                            manifest_apply(folder.manifest, &members, &sources->manifest_clock));
    manifest_free(folder.manifest);
    return is_sound;
}

bool sources_add(cli_sources *sources, cli_input *input) {
    sources->files[sources->all.file_count++] = input->file;
    narrow_permissions(&sources->all.file, input);
    if (input->can_seek && input->owns_fd)
        return add_source(sources, input, (cli_source){.path = input->name}, NULL);
    uint64_t origin = sources->stored;
    return store_input(sources, input) && add_stored(sources, input->name, origin, NULL);
}
