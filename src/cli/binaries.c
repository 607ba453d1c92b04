#include "cli/binaries.h"

#include <errno.h>
#include <fts.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "cli/elf_files.h"
#include "cli/messages.h"

typedef struct cli_elf_file {
    elf_outline outline;
    char *path;
    bool is_loaded;
    elf_functions functions;
    normclock_binary binary;
} elf_file;

static bool add_file(cli_binaries *binaries, const char *path) {
    elf_file file = {0};
    if (!elf_read_outline(path, &file.outline))
        return true;
    /* The array doubles whenever its count reaches a power of two. */
    if ((binaries->count & (binaries->count - 1)) == 0) {
        elf_file *grown = reallocarray(binaries->files, 2 * binaries->count + 1, sizeof file);
        if (!grown)
            return false;
        binaries->files = grown;
    }
    file.path = strdup(path);
    binaries->files[binaries->count] = file;
    binaries->count += file.path != NULL;
    return file.path;
}

/* Links to files are followed, as in a .build-id folder, but not those to folders. What cannot be
 * read is passed over. */
static bool add_directory(cli_binaries *binaries, const char *directory) {
    char *roots[] = {strdup(directory), NULL};
    FTS *walk = roots[0] ? fts_open(roots, FTS_PHYSICAL | FTS_COMFOLLOW | FTS_NOCHDIR, NULL) : NULL;
    int error = walk ? 0 : errno;
    for (const FTSENT *entry; walk && !error && (entry = fts_read(walk));) {
        if (entry->fts_level == FTS_ROOTLEVEL && entry->fts_errno)
            error = entry->fts_errno;
        else if (entry->fts_info == FTS_F || entry->fts_info == FTS_SL)
            error = add_file(binaries, entry->fts_path) ? 0 : ENOMEM;
    }
    if (error)
        say("--binaries: %s: %s", directory, strerror(error));
    if (walk)
        (void)fts_close(walk);
    free(roots[0]);
    return !error;
}

static int compare_ids(const void *a, const void *b) {
    return memcmp(((const elf_file *)a)->outline.build_id, ((const elf_file *)b)->outline.build_id,
                  ELF_BUILD_ID_SIZE);
}

static int compare_files(const void *a, const void *b) {
    const int order = compare_ids(a, b);
    return order ? order : strcmp(((const elf_file *)a)->path, ((const elf_file *)b)->path);
}

bool binaries_open(cli_binaries *binaries, const char *const *directories, size_t count) {
    *binaries = (cli_binaries){0};
    if (count > 0 && !elf_is_available()) {
        say("--binaries needs libelf.so.1, which is not installed or, in a static build, cannot be "
            "loaded");
        return false;
    }
    for (size_t i = 0; i < count; i++)
        if (!add_directory(binaries, directories[i]))
            return false;
    if (binaries->count > 0)
        qsort(binaries->files, binaries->count, sizeof *binaries->files, compare_files);
    return true;
}

/* A stripped program and its debug file have one build id. The one knows where its code is, and the
 * other what it is called. */
static void load(elf_file *first, const elf_file *end) {
    const elf_file *code = first, *symbols = first;
    for (const elf_file *file = first; file < end && compare_ids(file, first) == 0; file++) {
        code = file->outline.has_code > code->outline.has_code ? file : code;
        symbols = file->outline.has_symbols > symbols->outline.has_symbols ? file : symbols;
    }
    if (!symbols->outline.has_symbols)
        symbols = code;
    elf_read_functions(symbols->path, &code->outline, &first->functions);
    first->binary = (normclock_binary){.size = code->outline.size,
                                       .load_bias = elf_load_bias(&code->outline),
                                       .functions = first->functions.all,
                                       .function_count = first->functions.count,
                                       .alignment = elf_origin_alignment(&code->outline)};
    first->is_loaded = true;
}

static const normclock_binary *find(void *context, const void *build_id, size_t size) {
    cli_binaries *binaries = context;
    elf_file wanted = {0};
    memcpy(wanted.outline.build_id, build_id, size < ELF_BUILD_ID_SIZE ? size : ELF_BUILD_ID_SIZE);
    elf_file *file = binaries->count == 0 ? NULL
                                          : bsearch(&wanted, binaries->files, binaries->count,
                                                    sizeof wanted, compare_ids);
    if (!file)
        return NULL;
    while (file > binaries->files && compare_ids(file - 1, file) == 0)
        file--;
    if (!file->is_loaded)
        load(file, binaries->files + binaries->count);
    return &file->binary;
}

normclock_binaries binaries_offer(cli_binaries *binaries) {
    return (normclock_binaries){.find = find, .context = binaries};
}

void binaries_close(cli_binaries *binaries) {
    for (size_t i = 0; i < binaries->count; i++) {
        elf_free_functions(&binaries->files[i].functions);
        free(binaries->files[i].path);
    }
    free(binaries->files);
}
