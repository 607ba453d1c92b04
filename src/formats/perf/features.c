#include "formats/perf/features.h"

#include "base/sort.h"

enum {
    BUILD_IDS = 2,
    EVENT_NAMES = 12,
    CLOCK_DATA = 29,
    SIMPLEPERF_OLD_FILES = 128,
    SIMPLEPERF_FACTS = 129,
    SIMPLEPERF_FILES = 132,
};

typedef enum { KERNEL, KERNEL_MODULE, ELF_FILE, DEX_FILE } simpleperf_file_type;

/* Fields of simpleperf's messages for a file, a symbol, and the details of an ELF file or module.
 */
enum { FILE_PATH = 1, FILE_TYPE, FILE_START, FILE_SYMBOL, FILE_ELF = 6, FILE_MODULE };
enum { SYMBOL_START = 1, SYMBOL_SIZE, SYMBOL_NAME };
enum { DETAIL_OFFSET = 1 };

#define UNKNOWN_OFFSET UINT64_MAX

static void read_build_ids(nc_profile *profile, nc_cursor *body) {
    while (body->left.size > 0 && !body->has_run_out) {
        nc_perf_record record = nc_next_perf_header(body);
        nc_take_perf_body(&record, body);
        body->has_run_out |= !nc_read_build_id(&profile->files, record);
    }
}

/* An event is known by its first id, or else by its position. */
static void read_event_names(nc_profile *profile, nc_cursor *body) {
    nc_perf_events *events = &profile->events;
    const uint32_t count = nc_next32(body), attr_size = nc_next32(body);
    for (uint32_t i = 0; i < count && !body->has_run_out; i++) {
        nc_next_bytes(body, attr_size);
        const uint32_t id_count = nc_next32(body);
        const nc_bytes name = nc_up_to_null(nc_next_bytes(body, nc_next32(body)));
        nc_cursor ids = nc_cursor_like(body, nc_next_array(body, id_count, NC_WORD));
        nc_perf_event *event = nc_event_with_id(events, nc_next64(&ids));
        if (!event && i < events->all.count)
            event = &events->all.at[i];
        if (event)
            nc_blob_set(profile->arena, &event->name, name);
    }
}

static void read_clock_data(nc_profile *profile, nc_cursor *body) {
    const uint32_t version = nc_next32(body), clock = nc_next32(body);
    profile->wall_time = (int64_t)nc_next64(body);
    profile->tied_time = (int64_t)nc_next64(body);
    if (version == 1 && profile->wall_time > 0 && profile->tied_time > 0)
        profile->tied_clock = nc_clock_of_linux(clock);
}

/* Takes the text up to a separator, and that too. */
static nc_bytes next_part(nc_bytes *text, char separator) {
    const uint8_t *stop = memchr(text->data, separator, text->size);
    const nc_bytes part = stop ? nc_between(text->data, stop) : *text;
    *text = nc_after(*text, part.size + (stop != NULL));
    return part;
}

static uint64_t number_in(nc_bytes digits) {
    uint64_t number = 0;
    for (size_t i = 0; i < digits.size; i++)
        number = 10 * number + (uint8_t)(digits.data[i] - '0');
    return number;
}

/* Lines of "name,type,config", in the order of the events. */
static void read_event_types(nc_profile *profile, nc_bytes lines) {
    NC_EACH (event, profile->events.all) {
        nc_bytes line = next_part(&lines, '\n');
        nc_blob_set(profile->arena, &event->name, next_part(&line, ','));
    }
}

/* "key=number,key=number". What the recorder itself had no room for is in no record. */
static void read_statistics(nc_profile *profile, nc_bytes pairs) {
    while (pairs.size > 0) {
        nc_bytes pair = next_part(&pairs, ',');
        const nc_bytes key = next_part(&pair, '=');
        if (nc_same_bytes(key, NC_LITERAL("kernelspace_lost_records")) ||
            nc_starts_with(key, NC_LITERAL("userspace_lost_")))
            profile->total_losses += number_in(pair);
    }
}

static void read_simpleperf_facts(nc_profile *profile, nc_cursor *body) {
    while (body->left.size > 0) {
        const nc_bytes key = nc_next_string(body), value = nc_next_string(body);
        if (nc_same_bytes(key, NC_LITERAL("event_type_info")))
            read_event_types(profile, value);
        else if (nc_same_bytes(key, NC_LITERAL("record_stat")))
            read_statistics(profile, value);
    }
}

static void add_symbol(nc_profile *profile, nc_path_facts *file, uint64_t start, uint64_t size,
                       nc_bytes name) {
    *NC_PUSH(profile->arena, file->functions) =
        (normclock_function){start, size, {(const char *)name.data, name.size}};
}

static nc_path_facts *begin_file(nc_profile *profile, nc_bytes path) {
    nc_path_facts *file = nc_facts_of_path(&profile->files, path);
    file->functions.count = 0;
    return file;
}

/* The sort takes its keys to be signed, and the kernel's addresses have their top bit set. */
static void flip_top_bits(nc_path_facts *file) {
    NC_EACH (function, file->functions)
        function->start ^= UINT64_C(1) << 63;
}

/* The code that the symbols place at `start` is at `offset` in the file, or in a module's memory.
 */
static void end_file(nc_profile *profile, nc_path_facts *file, uint64_t type, uint64_t start,
                     uint64_t offset) {
    const bool has_offset = offset != UNKNOWN_OFFSET;
    file->addressing = type == DEX_FILE || (type == ELF_FILE && has_offset) ? NC_BY_FILE_OFFSET
                       : type == ELF_FILE || type == KERNEL_MODULE          ? NC_BY_MAPPING_OFFSET
                                                                            : NC_BY_ADDRESS;
    file->bias = type == DEX_FILE ? 0 : start - (has_offset ? offset : 0);
    flip_top_bits(file);
    NC_SORT(profile->arena, file->functions);
    flip_top_bits(file);
}

static void read_old_files(nc_profile *profile, nc_cursor *body) {
    while (body->left.size > 0 && !body->has_run_out) {
        nc_cursor entry = nc_cursor_like(body, nc_next_bytes(body, nc_next32(body)));
        nc_path_facts *file = begin_file(profile, nc_next_string(&entry));
        const uint32_t type = nc_next32(&entry);
        const uint64_t start = nc_next64(&entry);
        for (uint32_t left = nc_next32(&entry); left > 0 && !entry.has_run_out; left--) {
            const uint64_t address = nc_next64(&entry), size = nc_next32(&entry);
            add_symbol(profile, file, address, size, nc_next_string(&entry));
        }
        body->has_run_out |= entry.has_run_out;
        end_file(profile, file, type, start, entry.left.size ? nc_next64(&entry) : UNKNOWN_OFFSET);
    }
}

static void read_files(nc_profile *profile, nc_cursor *body) {
    while (body->left.size > 0) {
        const nc_bytes entry = nc_next_bytes(body, nc_next32(body));
        nc_path_facts *file = begin_file(profile, nc_find_bytes(entry, FILE_PATH));
        uint64_t offset = 0;
        NC_EACH_FIELD (field, entry) {
            const nc_bytes part = nc_contents(&field);
            if (field.number == FILE_SYMBOL)
                add_symbol(profile, file, nc_find_number(part, SYMBOL_START),
                           nc_find_number(part, SYMBOL_SIZE), nc_find_bytes(part, SYMBOL_NAME));
            else if (field.number == FILE_ELF || field.number == FILE_MODULE)
                offset = nc_find_number(part, DETAIL_OFFSET);
        }
        end_file(profile, file, nc_find_number(entry, FILE_TYPE), nc_find_number(entry, FILE_START),
                 offset);
    }
}

typedef void feature_reader(nc_profile *profile, nc_cursor *body);

static feature_reader *reader_of(uint64_t feature) {
    switch (feature) {
    case BUILD_IDS: return read_build_ids;
    case EVENT_NAMES: return read_event_names;
    case CLOCK_DATA: return read_clock_data;
    case SIMPLEPERF_OLD_FILES: return read_old_files;
    case SIMPLEPERF_FACTS: return read_simpleperf_facts;
    case SIMPLEPERF_FILES: return read_files;
    default: return NULL;
    }
}

bool nc_is_feature_wanted(uint64_t feature) {
    return reader_of(feature) != NULL;
}

void nc_read_feature(nc_profile *profile, uint32_t feature, nc_bytes body) {
    nc_cursor cursor = nc_cursor_in(profile, body);
    reader_of(feature)(profile, &cursor);
    if (cursor.has_run_out)
        nc_note_undecoded(profile, 1U << NC_BROKEN_FEATURES);
}
