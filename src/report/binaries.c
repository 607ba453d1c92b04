/* Collects the path and build id of each binary that a profile maps. */
#include "report/reporter.h"

enum { LONGEST_PATH = 4096 };

static nc_bytes string_of(const nc_binaries *binaries, const nc_dictionary *dictionary,
                          uint32_t sequence, uint32_t field, uint64_t iid) {
    const nc_interned *interned = nc_find_interned(dictionary, sequence, field, iid);
    const nc_blob *own = NC_LOOK_UP(binaries->strings, iid, sequence);
    return interned ? interned->value : own ? nc_blob_bytes(own) : NC_NO_BYTES;
}

static void add_mapping(nc_binaries *binaries, nc_dictionary *dictionary, uint32_t sequence,
                        nc_bytes mapping) {
    nc_arena *arena = dictionary->arena;
    nc_values parts = nc_values_of(mapping, Mapping_path_string_ids_tag);
    binaries->path.count = 0;
    for (uint64_t iid; binaries->path.count < LONGEST_PATH && nc_next_value(&parts, &iid);) {
        nc_bytes part =
            string_of(binaries, dictionary, sequence, InternedData_mapping_paths_tag, iid);
        bool is_whole = binaries->path.count == 0 && part.size > 0 &&
                        (part.data[0] == '/' || part.data[0] == '[');
        nc_blob_append(arena, &binaries->path,
                       is_whole || part.size == 0 ? NC_NO_BYTES : NC_LITERAL("/"));
        nc_blob_append(arena, &binaries->path, part);
    }
    nc_bytes path = nc_blob_bytes(&binaries->path);
    nc_bytes build_id = string_of(binaries, dictionary, sequence, InternedData_build_ids_tag,
                                  nc_find_number(mapping, Mapping_build_id_tag));
    if (path.size + build_id.size == 0)
        return;
    nc_binary *binary =
        NC_ENTRY(arena, binaries->all, nc_hash_bytes(nc_hash_bytes(0, path), build_id), 0);
    nc_blob_set(arena, &binary->path, path);
    nc_blob_set(arena, &binary->build_id, build_id);
}

void nc_find_binaries(nc_binaries *binaries, nc_dictionary *dictionary, const nc_entry *entry) {
    const nc_packet *packet = &entry->frame.packet;
    nc_bytes interned = nc_part_of(packet, NC_INTERNED);
    nc_bytes heap =
        packet->payload_field == TracePacket_profile_packet_tag ? packet->payload : NC_NO_BYTES;
    NC_EACH_FIELD (field, interned)
        if (nc_is_message(&field, InternedData_mappings_tag))
            add_mapping(binaries, dictionary, entry->sequence, nc_contents(&field));
    NC_EACH_FIELD (field, heap) {
        if (!nc_is_message(&field, HeapProfile_strings_tag))
            continue;
        uint64_t iid = nc_find_number(nc_contents(&field), Interned_iid_tag);
        nc_blob_set(dictionary->arena,
                    NC_ENTRY(dictionary->arena, binaries->strings, iid, entry->sequence),
                    nc_find_bytes(nc_contents(&field), Interned_value_tag));
    }
    NC_EACH_FIELD (field, heap)
        if (nc_is_message(&field, HeapProfile_mappings_tag))
            add_mapping(binaries, dictionary, entry->sequence, nc_contents(&field));
}
