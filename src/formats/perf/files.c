#include "formats/perf/files.h"

#define KERNEL_PATH NC_LITERAL("[kernel.kallsyms]")

enum { BUILD_ID_FIELD = 24, SHORT_BUILD_ID = 8, MD5_BUILD_ID = 16 };

void nc_mapped_files_init(nc_mapped_files *files, nc_arena *arena,
                          const normclock_binaries *binaries) {
    *files = (nc_mapped_files){.arena = arena, .binaries = binaries, .kernel_anchor = NC_NO_BYTES};
    nc_pool_init(&files->strings, arena);
    files->kernel_path = nc_pool_add(&files->strings, KERNEL_PATH);
}

static uint32_t add_build_id(nc_mapped_files *files, nc_bytes id) {
    files->has_build_ids |= id.size > 0;
    return id.size > 0 ? nc_pool_add(&files->strings, id) : NC_NO_STRING;
}

uint32_t nc_add_mapped_file(nc_mapped_files *files, nc_bytes path, nc_bytes build_id) {
    if (nc_starts_with(path, KERNEL_PATH)) {
        nc_bytes anchor = nc_after(path, KERNEL_PATH.size);
        files->kernel_anchor = nc_pool_get(&files->strings, nc_pool_add(&files->strings, anchor));
        path = KERNEL_PATH;
    }
    const uint32_t name = nc_pool_add(&files->strings, path), id = add_build_id(files, build_id);
    nc_mapped_file *file = NC_ENTRY(files->arena, files->all, name, id);
    file->path = name;
    file->build_id = id;
    return files->all.latest;
}

nc_path_facts *nc_facts_of_path(nc_mapped_files *files, nc_bytes path) {
    const uint32_t name = nc_pool_add(&files->strings, path);
    return NC_SLOT(files->arena, files->paths, name);
}

/* Older records pad an id with zeros, and do not say how long it is. */
static size_t likely_size(const uint8_t *id) {
    size_t size = NC_LONGEST_BUILD_ID;
    while (size > 0 && id[size - 1] == 0)
        size--;
    return size > MD5_BUILD_ID     ? NC_LONGEST_BUILD_ID
           : size > SHORT_BUILD_ID ? MD5_BUILD_ID
           : size > 0              ? SHORT_BUILD_ID
                                   : 0;
}

bool nc_read_build_id(nc_mapped_files *files, nc_perf_record record) {
    nc_next32(&record.body); /* The machine, which the mode also tells from a guest. */
    nc_bytes id = nc_next_bytes(&record.body, BUILD_ID_FIELD);
    if (record.body.has_run_out)
        return false;
    if ((record.misc & NC_MODE_BITS) >= NC_IN_GUEST_KERNEL)
        return true;
    id.size = record.misc & NC_BUILD_ID_HAS_SIZE
                  ? NC_MIN(id.data[NC_LONGEST_BUILD_ID], (size_t)NC_LONGEST_BUILD_ID)
                  : likely_size(id.data);
    const uint32_t build_id = add_build_id(files, id);
    nc_path_facts *facts = nc_facts_of_path(files, nc_up_to_null(record.body.left));
    facts->has_two_build_ids |= facts->build_id && facts->build_id != build_id;
    facts->build_id = build_id;
    return true;
}

static const nc_path_facts *facts_of(const nc_mapped_files *files, uint32_t path) {
    static const nc_path_facts none = {0};
    return path < files->paths.count ? &files->paths.at[path] : &none;
}

nc_bytes nc_path_of(const nc_mapped_files *files, uint32_t file) {
    return nc_pool_get(&files->strings, files->all.at[file].path);
}

/* A file that was replaced during the recording could be either, so it is neither. */
nc_bytes nc_build_id_of(const nc_mapped_files *files, uint32_t file) {
    const nc_path_facts *facts = facts_of(files, files->all.at[file].path);
    uint32_t id = files->all.at[file].build_id;
    if (id == NC_NO_STRING && !facts->has_two_build_ids)
        id = facts->build_id;
    return id == NC_NO_STRING ? NC_NO_BYTES : nc_pool_get(&files->strings, id);
}

static nc_bytes name_of(const normclock_function *function) {
    return (nc_bytes){(const uint8_t *)function->name.data, function->name.size};
}

static nc_bytes find_function(const normclock_function *functions, size_t count,
                              uint64_t position) {
    size_t low = 0;
    for (size_t high = count; low < high;) {
        const size_t middle = low + (high - low) / 2;
        if (functions[middle].start <= position)
            low = middle + 1;
        else
            high = middle;
    }
    if (low == 0 || position - functions[low - 1].start >= functions[low - 1].size)
        return NC_NO_BYTES;
    return name_of(&functions[low - 1]);
}

static nc_bytes embedded_name(const nc_path_facts *facts, const nc_mapping *mapping,
                              uint64_t address) {
    uint64_t position = address;
    if (facts->addressing != NC_BY_ADDRESS && !mapping->is_jit)
        position += facts->bias - mapping->start +
                    (facts->addressing == NC_BY_FILE_OFFSET ? mapping->offset : 0);
    return find_function(facts->functions.at, facts->functions.count, position);
}

/* The kernel is loaded at a random address, which only the anchor gives away. */
static bool find_anchor(nc_mapped_files *files, const normclock_binary *kernel) {
    const nc_bytes anchor = files->kernel_anchor.size ? files->kernel_anchor : NC_LITERAL("_stext");
    for (size_t i = 0; i < kernel->function_count; i++) {
        files->anchor_start = kernel->functions[i].start;
        if (nc_same_bytes(name_of(&kernel->functions[i]), anchor))
            return true;
    }
    return false;
}

static const normclock_binary *binary_of(nc_mapped_files *files, uint32_t index) {
    nc_mapped_file *file = &files->all.at[index];
    if (file->was_sought)
        return &file->binary;
    const normclock_binaries *binaries = files->binaries;
    const nc_bytes id = nc_build_id_of(files, index);
    const normclock_binary *found =
        binaries->find && id.size > 0 ? binaries->find(binaries->context, id.data, id.size) : NULL;
    if (found && (!nc_is_kernel_image(files, index) || find_anchor(files, found)))
        file->binary = *found;
    file->was_sought = id.size > 0;
    return &file->binary;
}

static nc_bytes name_in_binary(nc_mapped_files *files, const nc_mapping *mapping,
                               uint64_t address) {
    const normclock_binary *binary = binary_of(files, mapping->file);
    uint64_t position = address - mapping->start;
    if (nc_is_kernel_image(files, mapping->file))
        position = address - (files->kernel_anchor.size ? mapping->offset : mapping->start) +
                   files->anchor_start;
    else
        position += binary->alignment ? mapping->offset % binary->alignment : mapping->offset;
    return find_function(binary->functions, binary->function_count, position);
}

nc_bytes nc_function_at(nc_mapped_files *files, const nc_mapping *mapping, uint64_t address,
                        bool is_in_kernel) {
    nc_bytes name = NC_NO_BYTES;
    if (mapping)
        name = embedded_name(facts_of(files, files->all.at[mapping->file].path), mapping, address);
    if (mapping && name.size == 0)
        name = name_in_binary(files, mapping, address);
    /* simpleperf's list for the kernel covers its modules too. */
    const nc_path_facts *kernel = facts_of(files, files->kernel_path);
    if (is_in_kernel && name.size == 0)
        name = find_function(kernel->functions.at, kernel->functions.count, address);
    return name;
}
