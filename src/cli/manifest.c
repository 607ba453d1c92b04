#include "cli/manifest.h"

#include <ctype.h>
#include <jansson.h>
#include <stdlib.h>
#include <string.h>

#include "cli/loader.h"
#include "cli/messages.h"
#include "cli/values.h"

/* clang-format off */
#define FUNCTIONS(each) \
    each(json_loadb) each(json_delete) each(json_object_get) each(json_array_size) \
    each(json_array_get) each(json_string_value) each(json_integer_value)
/* clang-format on */

static struct { FUNCTIONS(POINTER_TO) } library;

enum { LARGEST_MANIFEST = NORMCLOCK_LARGEST_PUSH_SIZE, MOST_FILES = 4096, VERSION = 1 };

#define KEY "perfetto_manifest"

static size_t after_spaces(const uint8_t *text, size_t at, size_t size) {
    while (at < size && isspace(text[at]))
        at++;
    return at;
}

bool is_manifest(const uint8_t *head, size_t size) {
    static const char key[] = "\"" KEY "\"";
    size_t brace = after_spaces(head, 0, size);
    if (brace == size || head[brace] != '{')
        return false;
    size_t at = after_spaces(head, brace + 1, size);
    return size - at >= strlen(key) && memcmp(head + at, key, strlen(key)) == 0;
}

const char *without_dots(const char *path) {
    while (strncmp(path, "./", 2) == 0)
        path += 2;
    return path;
}

bool manifest_load(cli_manifest **manifest, cli_input *input) {
    static const char *const names[] = {FUNCTIONS(NAME_OF)};
    const char *fault = NULL;
    if (*manifest)
        fault = "an archive can have only one " KEY;
    else if (input->end > LARGEST_MANIFEST)
        fault = "past the limit of 2 MiB for a " KEY;
    else if (!load_library("libjansson.so.4", names, sizeof names / sizeof *names, &library))
        fault = "reading a " KEY " takes the jansson library, which is not installed";
    if (fault) {
        say("%s: %s", input->name, fault);
        return false;
    }
    char *text = malloc(LARGEST_MANIFEST);
    const uint8_t *data;
    size_t size = 0;
    for (size_t part; text && size < input->end; size += part) {
        if (!input_read(input, size, size, &data, &part)) {
            free(text);
            return false;
        }
        memcpy(text + size, data, part);
    }
    json_error_t error;
    *manifest = (cli_manifest *)library.json_loadb(text, size, 0, &error);
    free(text);
    if (!*manifest)
        say("%s: line %d: %s", input->name, error.line, error.text);
    return *manifest;
}

void manifest_free(cli_manifest *manifest) {
    if (manifest)
        library.json_delete((json_t *)manifest);
}

void manifest_free_machines(normclock_input *input) {
    for (size_t i = 0; i < input->machine_count; i++)
        free((void *)input->machines[i].name);
    free((void *)input->machines);
    input->machines = NULL;
    input->machine_count = 0;
}

/* These take and give NULL for what is absent. */
static const json_t *field(const json_t *object, const char *key) {
    return library.json_object_get(object, key);
}

static const char *text_in(const json_t *object, const char *key) {
    return library.json_string_value(field(object, key));
}

static bool refuse(const cli_members *members, const char *fault, const char *what) {
    say("%s: " KEY ": %s%s", members->archive, fault, what ? what : "");
    return false;
}

/* NULL if it is not in the archive. */
static normclock_input *find_member(const cli_members *members, const char *path) {
    size_t prefix = strlen(members->archive) + 1;
    for (size_t i = members->first; path && i < members->end; i++)
        if (strcmp(members->inputs[i].name + prefix, without_dots(path)) == 0)
            return &members->inputs[i];
    return NULL;
}

static bool read_clock(const cli_members *members, const json_t *object, uint32_t *clock) {
    const char *name = text_in(object, "clock");
    return !field(object, "clock") ||
           (name && parse_clock(name, clock) && normclock_clock_name(*clock)) ||
           refuse(members, "this is no built-in clock: ", name);
}

static bool read_machines(const cli_members *members, const json_t *file, normclock_input *input) {
    const json_t *one = field(file, "machine"), *several = field(file, "machines");
    size_t count = one ? 1 : library.json_array_size(several);
    if (one && several)
        return refuse(members, "give either machine or machines for ", input->name);
    manifest_free_machines(input);
    normclock_machine *machines = calloc(count + 1, sizeof *machines);
    input->machines = machines;
    for (size_t i = 0; machines && i < count; i++) {
        const json_t *machine = one ? one : library.json_array_get(several, i);
        const char *name = text_in(machine, "name");
        json_int_t id = library.json_integer_value(field(machine, "id"));
        if (!name || !*name || id < 0 || id > UINT32_MAX)
            return refuse(members, "a machine needs a name, and an id of 32 bits, in ",
                          input->name);
        machines[i] = (normclock_machine){one ? 0 : (uint32_t)id, strdup(name)};
        input->machine_count += machines[i].name != NULL;
        if (!machines[i].name)
            break;
    }
    return (machines && input->machine_count == count) || refuse(members, "out of memory", NULL);
}

/* A file's other machines are tied to its host already, by their syncs. */
static bool means_host(const cli_members *members, const json_t *object,
                       const normclock_input *input) {
    const char *name = text_in(object, "machine");
    for (size_t i = 0; name && i < input->machine_count; i++)
        if (input->machines[i].id == 0 && strcmp(input->machines[i].name, name) == 0)
            return true;
    return !name || refuse(members, "name the clock of a file's machine 0, and not that of ", name);
}

static bool read_tie(const cli_members *members, const json_t *clocks, normclock_input *input) {
    const json_t *target = field(clocks, "sync_to"), *offset = field(clocks, "offset_ns");
    const normclock_input *other = find_member(members, text_in(target, "file"));
    if (!other)
        return refuse(members, "sync_to must name a file of the archive, for ", input->name);
    if (offset && !json_is_integer(offset))
        return refuse(members, "offset_ns must be an integer, for ", input->name);
    input->tie = (normclock_tie){.is_set = true,
                                 .other = (size_t)(other - members->inputs),
                                 .offset_ns = library.json_integer_value(offset)};
    return read_clock(members, clocks, &input->tie.clock) &&
           read_clock(members, target, &input->tie.other_clock) &&
           means_host(members, clocks, input) && means_host(members, target, other);
}

static bool read_trace_time(const cli_members *members, const json_t *time, uint32_t *clock) {
    normclock_input *host = find_member(members, text_in(time, "file"));
    uint32_t named = 0;
    if (field(time, "file") && !host)
        return refuse(members, "trace_time names no file of the archive", NULL);
    if (!read_clock(members, time, &named) || (host && !means_host(members, time, host)))
        return false;
    if (host)
        host->is_host = true;
    *clock = *clock ? *clock : named;
    return true;
}

bool manifest_apply(const cli_manifest *manifest, const cli_members *members, uint32_t *clock) {
    const json_t *top = field((const json_t *)manifest, KEY), *files = field(top, "files");
    if (library.json_integer_value(field(top, "version")) != VERSION)
        return refuse(members, "only version 1 is known", NULL);
    if (library.json_array_size(files) > MOST_FILES)
        return refuse(members, "past the limit of 4096 files", NULL);
    /* Ties name machines, so those come first. */
    for (size_t i = 0; i < library.json_array_size(files); i++) {
        const json_t *file = library.json_array_get(files, i);
        normclock_input *input = find_member(members, text_in(file, "path"));
        if (input && !read_machines(members, file, input))
            return false;
    }
    for (size_t i = 0; i < library.json_array_size(files); i++) {
        const json_t *file = library.json_array_get(files, i), *clocks = field(file, "clocks");
        normclock_input *input = find_member(members, text_in(file, "path"));
        if (input && clocks && !read_tie(members, clocks, input))
            return false;
    }
    return read_trace_time(members, field(top, "trace_time"), clock);
}
