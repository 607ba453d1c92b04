#include "cli/elf_files.h"

#include <fcntl.h>
#include <gelf.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "cli/loader.h"

/* clang-format off */
#define FUNCTIONS(each) \
    each(elf_version) each(elf_begin) each(elf_end) each(elf_getscn) each(elf_nextscn) \
    each(elf_getdata) each(elf_getdata_rawchunk) each(gelf_getehdr) each(gelf_getphdr) \
    each(gelf_getshdr) each(gelf_getnote) each(gelf_getsym)
/* clang-format on */

static struct { FUNCTIONS(POINTER_TO) } library;

typedef struct {
    int fd;
    Elf *elf;
    GElf_Ehdr header;
    uint64_t size;
} open_file;

/* Of several names for one function, that with the highest rank is shown. */
typedef struct {
    normclock_function function;
    bool has_size;
    int rank;
} symbol;

bool elf_is_available(void) {
    static const char *const names[] = {FUNCTIONS(NAME_OF)};
    return load_library("libelf.so.1", names, sizeof names / sizeof *names, &library) &&
           library.elf_version(EV_CURRENT) != EV_NONE;
}

/* Call close_file() whatever this returns. Opening a device or a pipe could do harm, or wait. */
static bool open_elf(const char *path, open_file *file) {
    struct stat status;
    *file = (open_file){.fd = -1};
    if (stat(path, &status) != 0 || !S_ISREG(status.st_mode))
        return false;
    file->size = (uint64_t)status.st_size;
    file->fd = open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
    file->elf = library.elf_begin(file->fd, ELF_C_READ, NULL);
    return library.gelf_getehdr(file->elf, &file->header);
}

static void close_file(const open_file *file) {
    library.elf_end(file->elf);
    if (file->fd >= 0)
        (void)close(file->fd);
}

static bool find_build_id(Elf_Data *notes, uint8_t *build_id) {
    GElf_Nhdr note;
    for (size_t at = 0, name, value;
         (at = library.gelf_getnote(notes, at, &note, &name, &value));) {
        const char *bytes = notes->d_buf;
        if (note.n_type == NT_GNU_BUILD_ID && note.n_namesz == sizeof ELF_NOTE_GNU &&
            memcmp(bytes + name, ELF_NOTE_GNU, sizeof ELF_NOTE_GNU) == 0) {
            memcpy(build_id, bytes + value,
                   note.n_descsz < ELF_BUILD_ID_SIZE ? note.n_descsz : ELF_BUILD_ID_SIZE);
            return true;
        }
    }
    return false;
}

/* The next section of this type after `section`, which is NULL at first. */
static Elf_Scn *next_section(Elf *elf, Elf_Scn *section, GElf_Word type, GElf_Shdr *header) {
    while ((section = library.elf_nextscn(elf, section)))
        if (library.gelf_getshdr(section, header) && header->sh_type == type)
            break;
    return section;
}

/* A debug file has its notes in sections, and a program with no sections in segments. */
static bool read_outline(const open_file *file, elf_outline *outline) {
    GElf_Shdr header;
    GElf_Phdr segment;
    bool has_id = false;
    for (Elf_Scn *notes = NULL;
         !has_id && (notes = next_section(file->elf, notes, SHT_NOTE, &header));)
        has_id = find_build_id(library.elf_getdata(notes, NULL), outline->build_id);
    for (int i = 0; library.gelf_getphdr(file->elf, i, &segment); i++) {
        if (segment.p_type == PT_NOTE && !has_id)
            has_id =
                find_build_id(library.elf_getdata_rawchunk(file->elf, (int64_t)segment.p_offset,
                                                           (size_t)segment.p_filesz, ELF_T_NHDR),
                              outline->build_id);
        if (segment.p_type != PT_LOAD || !(segment.p_flags & PF_X) ||
            outline->segment_count == ELF_MOST_SEGMENTS)
            continue;
        outline->has_code |= segment.p_filesz >= segment.p_memsz;
        outline->segments[outline->segment_count++] =
            (elf_segment){segment.p_vaddr, segment.p_memsz, segment.p_offset, segment.p_align};
    }
    outline->size = file->size;
    outline->has_symbols = next_section(file->elf, NULL, SHT_SYMTAB, &header);
    return has_id;
}

bool elf_read_outline(const char *path, elf_outline *outline) {
    open_file file;
    *outline = (elf_outline){0};
    const bool is_read = open_elf(path, &file) && read_outline(&file, outline);
    close_file(&file);
    return is_read;
}

uint64_t elf_load_bias(const elf_outline *outline) {
    return outline->segments[0].address - outline->segments[0].offset;
}

/* A segment's address and its true offset differ by a multiple of its alignment. */
uint64_t elf_origin_alignment(const elf_outline *outline) {
    return outline->has_code ? 0 : outline->segments[0].alignment;
}

/* From an address to what normclock_function counts in. False if there is no code there. */
static bool to_start(const elf_outline *code, uint64_t *start) {
    const uint64_t alignment = elf_origin_alignment(code);
    for (size_t i = 0; i < code->segment_count && (i == 0 || code->has_code); i++) {
        const elf_segment *segment = &code->segments[i];
        if (*start - segment->address < segment->size) {
            *start +=
                (alignment ? segment->address % alignment : segment->offset) - segment->address;
            return true;
        }
    }
    return false;
}

/* Assembly has labels with no type or size. On Arm, those with a $ only mark kinds of code, and the
 * lowest bit of an address is no part of it. */
static bool read_symbol(const open_file *file, const GElf_Sym *entry, const char *name,
                        symbol *read) {
    const int type = GELF_ST_TYPE(entry->st_info), binding = GELF_ST_BIND(entry->st_info);
    GElf_Shdr section;
    if ((type != STT_FUNC && type != STT_GNU_IFUNC && type != STT_NOTYPE) || !*name ||
        *name == '$' ||
        !library.gelf_getshdr(library.elf_getscn(file->elf, entry->st_shndx), &section) ||
        !(section.sh_flags & SHF_EXECINSTR))
        return false;
    const uint64_t address =
        entry->st_value - (file->header.e_machine == EM_ARM ? entry->st_value & 1 : 0);
    const uint64_t rest_of_section = section.sh_addr + section.sh_size - address;
    const int underscores = (name[0] == '_') + (name[0] == '_' && name[1] == '_');
    *read =
        (symbol){.function = {address,
                              entry->st_size ? entry->st_size : rest_of_section,
                              {name, strlen(name)}},
                 .has_size = entry->st_size > 0,
                 .rank = (entry->st_size ? 8 : 0) + (binding != STB_LOCAL ? 4 : 0) - underscores};
    return rest_of_section <= section.sh_size;
}

static int compare_symbols(const void *one, const void *other) {
    const symbol *a = one, *b = other;
    if (a->function.start != b->function.start)
        return a->function.start < b->function.start ? -1 : 1;
    return a->rank != b->rank ? a->rank - b->rank
                              : strcmp(b->function.name.data, a->function.name.data);
}

/* A label inside a function would hide the rest of it. */
static void keep_functions(symbol *symbols, size_t count, elf_functions *functions) {
    uint64_t covered = 0;
    qsort(symbols, count, sizeof *symbols, compare_symbols);
    for (const symbol *each = symbols; each < symbols + count; each++) {
        if (each->has_size)
            covered = each->function.start + each->function.size;
        if (each->has_size || each->function.start >= covered)
            functions->all[functions->count++] = each->function;
    }
}

static void read_functions(const open_file *file, const elf_outline *code,
                           elf_functions *functions) {
    GElf_Shdr header;
    Elf_Scn *section = next_section(file->elf, NULL, SHT_SYMTAB, &header);
    if (!section && !(section = next_section(file->elf, NULL, SHT_DYNSYM, &header)))
        return;
    Elf_Data *entries = library.elf_getdata(section, NULL);
    const Elf_Data *names =
        library.elf_getdata(library.elf_getscn(file->elf, header.sh_link), NULL);
    if (!entries || !names || !names->d_buf)
        return;
    const size_t most = entries->d_size / sizeof(Elf32_Sym) + 1;
    symbol *symbols = calloc(most, sizeof *symbols);
    functions->all = calloc(most, sizeof *functions->all);
    functions->names = calloc(names->d_size + 1, 1);
    if (symbols && functions->all && functions->names) {
        size_t count = 0;
        GElf_Sym entry;
        memcpy(functions->names, names->d_buf, names->d_size);
        for (int i = 0; library.gelf_getsym(entries, i, &entry); i++)
            count += entry.st_name < names->d_size &&
                     read_symbol(file, &entry, functions->names + entry.st_name, &symbols[count]) &&
                     to_start(code, &symbols[count].function.start);
        keep_functions(symbols, count, functions);
    }
    free(symbols);
}

void elf_read_functions(const char *path, const elf_outline *code, elf_functions *functions) {
    open_file file;
    *functions = (elf_functions){0};
    if (open_elf(path, &file))
        read_functions(&file, code, functions);
    close_file(&file);
}

void elf_free_functions(elf_functions *functions) {
    free(functions->all);
    free(functions->names);
}
