#include "formats/perf/stacks.h"

#include "payloads.pb.h"

/* Words of a chain from here up are no addresses, but say which mode those after them are of. */
#define FIRST_MARK ((uint64_t)-4095)
#define KERNEL_MARK ((uint64_t)-128)
#define USER_MARK ((uint64_t)-512)
#define DEFERRED_MARK ((uint64_t)-640) /* A key to a later record follows, and no frames. */

enum {
    MOST_CACHED_FRAMES = 1 << 15,
    SHARE_FOR_CACHE = 32,
    LONGEST_CHAIN = NC_LONGEST_PERF_RECORD / NC_WORD,
    LONGEST_FRAME_FIELD = 6,
    LONGEST_ENTRY = 8 * (1 + NC_VARINT_MAX),
};

/* Most addresses come again and again, and this spares them every other look-up. */
typedef struct {
    uint64_t address, version;
    uint32_t era, sequence, iid;
    bool is_in_kernel;
} cached_frame;

struct nc_stacks {
    nc_perf_tasks *tasks;
    nc_profile *profile;
    nc_packets *packets;
    cached_frame *cache;
    size_t cache_mask;
    uint32_t *frames; /* Of the stack at hand, leaf first. */
    uint8_t *fields;
};

nc_stacks *nc_stacks_new(nc_perf_tasks *tasks) {
    nc_arena *arena = tasks->profile->arena;
    size_t count = MOST_CACHED_FRAMES;
    while (count * sizeof(cached_frame) > arena->size / SHARE_FOR_CACHE)
        count /= 2;
    nc_stacks *stacks = NC_NEW(arena, nc_stacks);
    *stacks = (nc_stacks){
        .tasks = tasks,
        .profile = tasks->profile,
        .packets = &tasks->profile->importing->packets,
        .cache = nc_zeroed(arena, count * sizeof(cached_frame)),
        .cache_mask = count - 1,
        .frames = nc_reserve(arena, LONGEST_CHAIN * sizeof(uint32_t)),
        .fields = nc_reserve(arena, LONGEST_CHAIN * LONGEST_FRAME_FIELD + NC_VARINT_MAX)};
    return stacks;
}

NC_INLINE uint8_t *write_number(uint8_t *at, unsigned field, uint64_t value) {
    *at = (uint8_t)NC_TAG(field, NC_VARINT);
    return nc_write_varint(at + 1, value);
}

/* As in the trace processor, the kernel's frames count from its start, whatever its offset. */
static uint64_t offset_of(const nc_stacks *stacks, const nc_mapping *mapping) {
    return nc_is_kernel_image(&stacks->profile->files, mapping->file) ? 0 : mapping->offset;
}

uint32_t nc_intern_mapping(nc_stacks *stacks, nc_out_sequence *sequence, nc_mapping *mapping) {
    nc_packets *packets = stacks->packets;
    if (mapping->era == packets->era && mapping->sequence == sequence->id)
        return mapping->iid;
    const nc_mapped_files *files = &stacks->profile->files;
    const nc_bytes build_id = nc_build_id_of(files, mapping->file);
    uint8_t entry[LONGEST_ENTRY], *at = entry;
    if (build_id.size > 0)
        at = write_number(at, Mapping_build_id_tag,
                          nc_intern_text(packets, sequence, InternedData_build_ids_tag, build_id));
    at = write_number(at, Mapping_start_tag, mapping->start);
    at = write_number(at, Mapping_end_tag, mapping->end);
    at = write_number(at, Mapping_exact_offset_tag, offset_of(stacks, mapping));
    at = write_number(at, Mapping_path_string_ids_tag,
                      nc_intern_text(packets, sequence, InternedData_mapping_paths_tag,
                                     nc_path_of(files, mapping->file)));
    mapping->era = packets->era;
    mapping->sequence = sequence->id;
    mapping->iid =
        nc_intern_message(packets, sequence, InternedData_mappings_tag, nc_between(entry, at));
    return mapping->iid;
}

/* An address in no mapping keeps its value, in a mapping with no name. */
static NC_NOINLINE uint32_t intern_frame(nc_stacks *stacks, nc_out_sequence *sequence,
                                         nc_space *space, uint64_t address, bool is_in_kernel) {
    nc_packets *packets = stacks->packets;
    nc_mapping *mapping =
        is_in_kernel ? nc_kernel_mapping_at(stacks->tasks, address) : nc_mapping_at(space, address);
    const nc_bytes name = nc_function_at(&stacks->profile->files, mapping, address, is_in_kernel);
    uint8_t entry[LONGEST_ENTRY], *at = entry;
    if (name.size > 0)
        at = write_number(at, Frame_function_name_id_tag,
                          nc_intern_text(packets, sequence, InternedData_function_names_tag, name));
    at = write_number(
        at, Frame_mapping_id_tag,
        mapping ? nc_intern_mapping(stacks, sequence, mapping)
                : nc_intern_message(packets, sequence, InternedData_mappings_tag, NC_NO_BYTES));
    at = write_number(at, Frame_rel_pc_tag,
                      mapping ? address - mapping->start + offset_of(stacks, mapping) : address);
    return nc_intern_message(packets, sequence, InternedData_frames_tag, nc_between(entry, at));
}

NC_INLINE uint32_t frame_of(nc_stacks *stacks, nc_out_sequence *sequence, nc_memory memory,
                            uint64_t address, bool is_in_kernel) {
    const uint64_t hash = nc_mix(address, (memory.version + sequence->id) << 32);
    cached_frame *slot = &stacks->cache[hash & stacks->cache_mask];
    const uint32_t era = stacks->packets->era;
    if (NC_UNLIKELY(slot->address != address || slot->version != memory.version ||
                    slot->era != era || slot->sequence != sequence->id ||
                    slot->is_in_kernel != is_in_kernel))
        *slot =
            (cached_frame){address,
                           memory.version,
                           era,
                           sequence->id,
                           intern_frame(stacks, sequence, memory.mappings, address, is_in_kernel),
                           is_in_kernel};
    return slot->iid;
}

static nc_cpu_mode mode_after(uint64_t mark) {
    return mark == KERNEL_MARK ? NC_IN_KERNEL : mark == USER_MARK ? NC_IN_USER : NC_IN_UNKNOWN_MODE;
}

/* Nothing is known of a guest's or a hypervisor's memory. */
static nc_memory memory_in(const nc_stacks *stacks, nc_cpu_mode mode, uint32_t pid) {
    return mode == NC_IN_KERNEL ? stacks->tasks->kernel
           : mode == NC_IN_USER ? nc_memory_of(stacks->tasks, pid)
                                : (nc_memory){0};
}

/* A caller's address is where it will go on, which may be another function; one less is in the
 * call. simpleperf has seen to that itself. */
static size_t intern_frames(nc_stacks *stacks, nc_out_sequence *sequence,
                            const nc_happening *sample, const uint64_t *word, const uint64_t *end) {
    const bool has_return_addresses = !stacks->profile->is_simpleperf;
    nc_cpu_mode mode = sample->misc & NC_MODE_BITS;
    nc_memory memory = memory_in(stacks, mode, sample->pid);
    size_t count = 0;
    for (; word < end; word++) {
        if (NC_LIKELY(*word < FIRST_MARK)) {
            const uint64_t address = *word - (has_return_addresses && count > 0 && *word > 0);
            stacks->frames[count++] =
                frame_of(stacks, sequence, memory, address, mode == NC_IN_KERNEL);
        } else if (*word == DEFERRED_MARK) {
            nc_note_undecoded(stacks->profile, 1U << NC_DEFERRED_STACKS);
            break;
        } else if (mode_after(*word) != mode) {
            mode = mode_after(*word);
            memory = memory_in(stacks, mode, sample->pid);
        }
    }
    return count;
}

uint32_t nc_intern_stack(nc_stacks *stacks, nc_out_sequence *sequence, const nc_happening *sample) {
    const uint64_t *ip = &sample->words[NC_SAMPLE_IP_WORD];
    const uint64_t *chain = &sample->words[NC_SAMPLE_READINGS_WORD + 2 * sample->detail];
    const uint64_t *end = (const uint64_t *)sample + sample->size / NC_WORD;
    size_t count = chain < end ? intern_frames(stacks, sequence, sample, chain, end) : 0;
    if (count == 0 && stacks->profile->events.all.at[sample->event].fields & NC_SAMPLE_IP)
        count = intern_frames(stacks, sequence, sample, ip, ip + 1);
    if (count == 0)
        return 0;
    uint8_t *at = stacks->fields;
    while (count > 0)
        at = write_number(at, Callstack_frame_ids_tag, stacks->frames[--count]);
    return nc_intern_message(stacks->packets, sequence, InternedData_callstacks_tag,
                             nc_between(stacks->fields, at));
}
