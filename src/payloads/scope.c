#include "payloads/scope.h"

/* An iid this far past the last is still kept in the array. */
enum { SPARE_IIDS = 256 };

static bool is_looked_up(uint32_t field) {
    switch (field) {
    case InternedData_event_categories_tag:
    case InternedData_event_names_tag:
    case InternedData_debug_annotation_names_tag:
    case InternedData_debug_annotation_string_values_tag:
    case InternedData_log_message_body_tag:
    case InternedData_build_ids_tag:
    case InternedData_mapping_paths_tag:
    case InternedData_gpu_specifications_tag:
    case InternedData_gpu_counter_descriptors_tag:
    case InternedData_kernel_symbols_tag:
    case InternedData_stack_sample_task_contexts_tag:
    case InternedData_stack_sample_execution_contexts_tag:
    case InternedData_stack_sample_counter_descriptors_tag:
    case InternedData_packet_context_tag:
    case InternedData_app_wakelock_info_tag: return true;
    default: return false;
    }
}

nc_bytes nc_find_interned(const nc_scopes *scopes, uint32_t sequence, uint32_t field,
                          uint64_t iid) {
    const nc_interned *found =
        NC_LOOK_UP(scopes->interned, iid, nc_map_find(&scopes->spaces, field, sequence));
    return found && found->generation == scopes->all.at[sequence].generation
               ? nc_blob_bytes(&found->message)
               : NC_ABSENT;
}

nc_bytes nc_interned_text(const nc_scopes *scopes, uint32_t sequence, uint32_t field,
                          uint64_t iid) {
    nc_bytes message = nc_find_interned(scopes, sequence, field, iid);
    return message.data ? nc_find_bytes(message, Interned_value_tag) : NC_ABSENT;
}

uint32_t nc_look_up_string(nc_scopes *scopes, uint32_t sequence, uint32_t field, uint64_t iid) {
    nc_scope *scope = &scopes->all.at[sequence];
    nc_indexes *known = field == InternedData_event_names_tag ? &scope->names : &scope->categories;
    uint32_t string = nc_string_of(scopes->catalog, nc_interned_text(scopes, sequence, field, iid));
    if (string != NC_NO_STRING && iid <= known->count + SPARE_IIDS)
        *NC_SLOT(scopes->arena, *known, (uint32_t)iid) = string;
    return string;
}

static uint64_t iid_of(nc_bytes message) {
    NC_EACH_FIELD (field, message)
        if (field.number == Interned_iid_tag)
            return field.value;
    return 0;
}

/* The first definition of an iid holds until the sequence is cleared. */
static bool intern(nc_scopes *scopes, uint32_t sequence, const nc_field *field) {
    bool is_kept = is_looked_up(field->number);
    if (!is_kept && !scopes->notices_all_interned)
        return false;
    uint32_t space = nc_map_intern(scopes->arena, &scopes->spaces, field->number, sequence,
                                   scopes->spaces.count);
    uint64_t iid = iid_of(nc_contents(field));
    nc_interned *interned = NC_ENTRY(scopes->arena, scopes->interned, iid, space);
    if (interned->generation == scopes->all.at[sequence].generation)
        return false;
    interned->generation = scopes->all.at[sequence].generation;
    if (field->number == InternedData_event_categories_tag) {
        scopes->all.at[sequence].categories_version++;
        scopes->all.at[sequence].styles.count = 0; /* One may have been for an unknown iid. */
    }
    if (is_kept)
        nc_blob_set(scopes->arena, &interned->message, nc_contents(field));
    return true;
}

bool nc_scopes_read(nc_scopes *scopes, const nc_entry *entry) {
    const nc_packet *packet = &entry->frame.packet;
    nc_scope *scope = NC_SLOT(scopes->arena, scopes->all, entry->sequence);
    uint32_t has = packet->has & NC_HAS_SEQUENCE ? packet->has : 0;
    scope->machine = entry->machine;
    if (has & (NC_HAS_CLEAR | NC_HAS_LOSS | NC_HAS(NC_DEFAULTS)))
        scope->version = 0;
    scope->resets += (has & (NC_HAS_CLEAR | NC_HAS_LOSS)) != 0;
    if (has & NC_HAS_CLEAR) {
        scope->generation++;
        scope->categories_version++;
        scope->names.count = scope->categories.count = 0;
        scope->packed_names.count = scope->styles.count = 0;
    }
    if (has & (NC_HAS_CLEAR | NC_HAS(NC_DEFAULTS))) {
        nc_bytes defaults =
            nc_find_bytes(nc_part_of(packet, NC_DEFAULTS), PacketDefaults_track_event_tag);
        nc_blob_set(scopes->arena, &scope->event_defaults, defaults);
        scope->default_uuid = nc_find_number(defaults, TrackEvent_track_uuid_tag);
    }
    bool is_new = false;
    scopes->ignored_interned +=
        has & NC_HAS(NC_INTERNED) && !entry->has_state && !entry->is_skipped;
    if (has & NC_HAS(NC_INTERNED) && entry->has_state)
        NC_EACH_FIELD (field, packet->part[NC_INTERNED])
            is_new |= !nc_is_number(&field) && intern(scopes, entry->sequence, &field);
    return is_new;
}

uint32_t nc_total_index(nc_scopes *scopes, uint32_t sequence, nc_total_kind kind, uint64_t uuid) {
    nc_total *total =
        NC_ENTRY(scopes->arena, scopes->totals, uuid, sequence * NC_TOTAL_KINDS + kind);
    uint32_t resets = scopes->all.at[sequence].resets;
    if (kind == NC_COUNTER_TOTAL && total->epoch != resets)
        *total = (nc_total){.epoch = resets};
    return scopes->totals.latest;
}

void nc_restart_total(nc_scopes *scopes, uint32_t sequence, nc_total_kind kind, int64_t base) {
    uint32_t index = nc_total_index(scopes, sequence, kind, 0);
    nc_total *total = &scopes->totals.at[index];
    *total = (nc_total){.sum.whole = base, .base = base, .epoch = total->epoch + 1};
}
