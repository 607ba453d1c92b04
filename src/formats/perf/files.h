/* The files that a profile maps: their build ids, and the names of their functions. */
#pragma once

#include "base/pool.h"
#include "formats/perf/layout.h"
#include "formats/perf/spaces.h"

/* How an address is turned into the position of one of simpleperf's symbols. */
typedef enum { NC_BY_ADDRESS, NC_BY_FILE_OFFSET, NC_BY_MAPPING_OFFSET } nc_addressing;

/* What the recording says of a path, apart from its mappings. */
typedef struct {
    uint32_t build_id;
    bool has_two_build_ids;
    NC_ARRAY(normclock_function) functions;
    nc_addressing addressing;
    uint64_t bias;
} nc_path_facts;

typedef struct {
    uint32_t path, build_id; /* Strings; the latter only if its mapping gave it. */
    bool is_listed, was_sought;
    normclock_binary binary;
} nc_mapped_file;

typedef struct {
    nc_arena *arena;
    const normclock_binaries *binaries;
    nc_pool strings;
    NC_ARRAY(nc_path_facts) paths; /* By string. */
    NC_TABLE(nc_mapped_file) all;
    bool has_build_ids;

    uint32_t kernel_path;
    nc_bytes kernel_anchor; /* The symbol whose address the kernel's mapping has as its offset. */
    uint64_t anchor_start;
} nc_mapped_files;

void nc_mapped_files_init(nc_mapped_files *files, nc_arena *arena,
                          const normclock_binaries *binaries);

/* Its index. `build_id` may be empty. */
uint32_t nc_add_mapped_file(nc_mapped_files *files, nc_bytes path, nc_bytes build_id);

/* A build id record, of the feature or on its own. False if it is too short. */
bool nc_read_build_id(nc_mapped_files *files, nc_perf_record record);

/* The pointer lasts until the next call. */
nc_path_facts *nc_facts_of_path(nc_mapped_files *files, nc_bytes path);

nc_bytes nc_path_of(const nc_mapped_files *files, uint32_t file);
nc_bytes nc_build_id_of(const nc_mapped_files *files, uint32_t file);

NC_INLINE bool nc_is_kernel_image(const nc_mapped_files *files, uint32_t file) {
    return files->all.at[file].path == files->kernel_path;
}

/* Empty if it has no name. */
nc_bytes nc_function_at(nc_mapped_files *files, const nc_mapping *mapping, uint64_t address,
                        bool is_in_kernel);
