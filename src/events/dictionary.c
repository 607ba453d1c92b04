#include "events/dictionary.h"

enum { DEEPEST_TRACK = 32, SPARE_NAMES = 256, THREAD_TIME_COUNTER = 1, INSTRUCTION_COUNTER = 2 };

void nc_dictionary_init(nc_dictionary *dictionary, nc_arena *arena, uint64_t wanted_fields) {
    *dictionary = (nc_dictionary){.arena = arena, .wanted_fields = wanted_fields};
}

static uint32_t kind_of(const nc_dictionary *dictionary, uint32_t field) {
    uint32_t kind = 0;
    while (kind < dictionary->kind_count && dictionary->kinds[kind] != field)
        kind++;
    return kind;
}

const nc_interned *nc_find_interned(const nc_dictionary *dictionary, uint32_t sequence,
                                    uint32_t field, uint64_t iid) {
    uint32_t kind = kind_of(dictionary, field);
    if (kind == dictionary->kind_count)
        return NULL;
    const nc_interned *found =
        NC_LOOK_UP(dictionary->interned, iid, sequence * NC_INTERNED_KINDS + kind);
    return found && found->generation == dictionary->scopes.at[sequence].generation ? found : NULL;
}

static uint64_t iid_of(nc_bytes message) {
    NC_EACH_FIELD (field, message)
        if (field.number == Interned_iid_tag)
            return field.value;
    return 0;
}

/* The first definition of an iid holds until the sequence is cleared. */
static bool intern(nc_dictionary *dictionary, uint32_t sequence, const nc_field *field) {
    nc_scope *scope = &dictionary->scopes.at[sequence];
    uint32_t kind = kind_of(dictionary, field->number);
    if (kind == NC_INTERNED_KINDS)
        return true;
    if (kind == dictionary->kind_count)
        dictionary->kinds[dictionary->kind_count++] = field->number;
    uint64_t iid = iid_of(nc_contents(field));
    nc_interned *interned =
        NC_ENTRY(dictionary->arena, dictionary->interned, iid, sequence * NC_INTERNED_KINDS + kind);
    if (interned->generation == scope->generation)
        return false;
    nc_blob_set(dictionary->arena, &interned->message, nc_contents(field));
    interned->value = nc_find_bytes(nc_blob_bytes(&interned->message), Interned_value_tag);
    interned->hash = (uint32_t)nc_hash_bytes(0, interned->value);
    interned->generation = scope->generation;
    if (field->number == InternedData_event_names_tag && iid > 0 &&
        iid <= scope->names.count + SPARE_NAMES) {
        /* Growing over an iid that went only into the table must not hide it. */
        for (uint32_t at = scope->names.count; at < iid; at++) {
            const nc_interned *known =
                at ? nc_find_interned(dictionary, sequence, field->number, at) : NULL;
            *NC_PUSH(dictionary->arena, scope->names) =
                known ? (uint32_t)(known - dictionary->interned.at) + 1 : 0;
        }
        *NC_SLOT(dictionary->arena, scope->names, (uint32_t)iid) = dictionary->interned.latest + 1;
    }
    return true;
}

static bool read_interned(nc_dictionary *dictionary, uint32_t sequence, nc_bytes data) {
    bool is_new = false;
    NC_EACH_FIELD (field, data)
        if (!nc_is_number(&field) && dictionary->wanted_fields >> NC_MIN(field.number, 63) & 1)
            is_new |= intern(dictionary, sequence, &field);
    return is_new;
}

uint32_t nc_total_index(nc_dictionary *dictionary, uint32_t sequence, nc_total_kind kind,
                        uint64_t uuid) {
    nc_total *total =
        NC_ENTRY(dictionary->arena, dictionary->totals, uuid, sequence * NC_TOTAL_KINDS + kind);
    uint32_t resets = dictionary->scopes.at[sequence].resets;
    if (total->resets_plus_one == 0 ||
        (kind == NC_COUNTER_TOTAL && total->resets_plus_one != resets + 1))
        *total = (nc_total){.resets_plus_one = resets + 1};
    return dictionary->totals.latest;
}

static void rebase(nc_dictionary *dictionary, uint32_t sequence, nc_total_kind kind,
                   uint64_t base) {
    uint32_t index = nc_total_index(dictionary, sequence, kind, 0);
    nc_total *total = &dictionary->totals.at[index];
    *total = (nc_total){.whole = (int64_t)base,
                        .base = (int64_t)base,
                        .resets_plus_one = total->resets_plus_one + 1};
}

static nc_thread *thread_entry(nc_dictionary *dictionary, uint32_t machine, int64_t tid,
                               int64_t pid) {
    nc_thread *thread = NC_ENTRY(dictionary->arena, dictionary->threads, (uint64_t)tid, machine);
    if (pid != NC_NO_ID) {
        thread->pid = pid;
        thread->has_pid = true;
    }
    return thread;
}

static void name_it(nc_dictionary *dictionary, nc_blob *name, nc_bytes text) {
    if (text.size > 0)
        nc_blob_set(dictionary->arena, name, text);
}

void nc_name_thread(nc_dictionary *dictionary, uint32_t machine, int64_t tid, nc_bytes name) {
    nc_thread *thread = thread_entry(dictionary, machine, tid, NC_NO_ID);
    if (thread->name.count == 0)
        name_it(dictionary, &thread->name, name);
}

static nc_bytes first_of(nc_bytes message, uint32_t number) {
    NC_EACH_FIELD (field, message)
        if (nc_is_message(&field, number))
            return nc_contents(&field);
    return NC_NO_BYTES;
}

static int64_t id_of(const nc_message *message, unsigned number) {
    return nc_has_number(message, number) ? (int32_t)message->value[number] : NC_NO_ID;
}

static nc_owner read_thread(nc_dictionary *dictionary, const nc_entry *entry, nc_bytes bytes) {
    nc_message thread;
    nc_decode(&thread, bytes);
    nc_owner owner = {id_of(&thread, ThreadDescriptor_pid_tag),
                      (int64_t)nc_number_of(&thread, ThreadDescriptor_tid_tag)};
    if (owner.pid == NC_NO_ID || !nc_has_number(&thread, ThreadDescriptor_tid_tag))
        return NC_NOBODY;
    name_it(dictionary, &thread_entry(dictionary, entry->machine, owner.tid, owner.pid)->name,
            nc_bytes_of(&thread, ThreadDescriptor_thread_name_tag));
    if (entry->has_state) {
        dictionary->scopes.at[entry->sequence].thread = owner;
        dictionary->scopes.at[entry->sequence].has_thread = true;
        rebase(dictionary, entry->sequence, NC_THREAD_TIME_TOTAL,
               nc_number_of(&thread, ThreadDescriptor_reference_thread_time_us_tag));
        rebase(dictionary, entry->sequence, NC_INSTRUCTIONS_TOTAL,
               nc_number_of(&thread, ThreadDescriptor_reference_instruction_count_tag));
    }
    return owner;
}

static nc_owner read_process(nc_dictionary *dictionary, uint32_t machine, nc_bytes bytes) {
    nc_message process;
    nc_decode(&process, bytes);
    int64_t pid = id_of(&process, ProcessDescriptor_pid_tag);
    nc_bytes name = nc_bytes_of(&process, ProcessDescriptor_process_name_tag);
    if (pid != NC_NO_ID)
        name_it(dictionary, &thread_entry(dictionary, machine, pid, pid)->process_name,
                name.size ? name : first_of(bytes, ProcessDescriptor_cmdline_tag));
    return (nc_owner){pid, NC_NO_ID};
}

static void read_counter(nc_dictionary *dictionary, nc_track *track, nc_bytes bytes) {
    nc_message counter;
    nc_decode(&counter, bytes);
    uint64_t type = nc_number_of(&counter, CounterDescriptor_type_tag);
    track->is_counter = true;
    track->is_incremental = nc_number_of(&counter, CounterDescriptor_is_incremental_tag);
    track->multiplier = (int64_t)nc_number_of(&counter, CounterDescriptor_unit_multiplier_tag);
    if (track->name.count == 0)
        name_it(dictionary, &track->name,
                type == THREAD_TIME_COUNTER   ? NC_LITERAL("thread_time")
                : type == INSTRUCTION_COUNTER ? NC_LITERAL("thread_instruction_count")
                                              : NC_NO_BYTES);
}

static void read_track(nc_dictionary *dictionary, const nc_entry *entry, nc_bytes bytes) {
    nc_message descriptor;
    nc_decode(&descriptor, bytes);
    if (!nc_has_number(&descriptor, TrackDescriptor_uuid_tag))
        return;
    nc_owner owner = NC_NOBODY;
    if (nc_has_bytes(&descriptor, TrackDescriptor_thread_tag))
        owner =
            read_thread(dictionary, entry, nc_bytes_of(&descriptor, TrackDescriptor_thread_tag));
    else if (nc_has_bytes(&descriptor, TrackDescriptor_process_tag))
        owner = read_process(dictionary, entry->machine,
                             nc_bytes_of(&descriptor, TrackDescriptor_process_tag));
    uint64_t uuid = descriptor.value[TrackDescriptor_uuid_tag];
    uint64_t parent = nc_number_of(&descriptor, TrackDescriptor_parent_uuid_tag);
    if (parent)
        NC_ENTRY(dictionary->arena, dictionary->tracks, parent, entry->machine)->is_parent = true;

    uint32_t known = dictionary->tracks.count;
    nc_track *track = NC_ENTRY(dictionary->arena, dictionary->tracks, uuid, entry->machine);
    bool is_counter = nc_has_bytes(&descriptor, TrackDescriptor_counter_tag);
    /* Nothing can have been worked out from a track that nothing has mentioned. */
    dictionary->version += is_counter || dictionary->tracks.count == known;
    track->uuid = uuid;
    track->machine = entry->machine;
    track->parent = parent;
    track->own = owner;
    track->is_described = true;
    name_it(dictionary, &track->name, nc_bytes_of(&descriptor, TrackDescriptor_atrace_name_tag));
    name_it(dictionary, &track->name, nc_bytes_of(&descriptor, TrackDescriptor_static_name_tag));
    name_it(dictionary, &track->name, nc_bytes_of(&descriptor, TrackDescriptor_name_tag));
    if (is_counter)
        read_counter(dictionary, track, nc_bytes_of(&descriptor, TrackDescriptor_counter_tag));
}

void nc_inherit_owner(nc_dictionary *dictionary, nc_track *track, uint32_t machine) {
    const nc_track *at = track;
    for (int depth = 0;
         at->is_described && at->own.pid == NC_NO_ID && at->parent && depth < DEEPEST_TRACK;
         depth++)
        if (!(at = NC_LOOK_UP(dictionary->tracks, at->parent, machine)))
            break;
    track->inherited = at && at->is_described ? at->own : NC_NOBODY;
    track->inherited_at = dictionary->version + 1;
}

static void read_process_tree(nc_dictionary *dictionary, uint32_t machine, nc_bytes tree) {
    NC_EACH_FIELD (field, tree) {
        nc_message item;
        nc_decode(&item, nc_contents(&field));
        int64_t id = id_of(&item, TreeThread_tid_tag);
        if (id != NC_NO_ID && field.number == ProcessTree_processes_tag)
            name_it(dictionary, &thread_entry(dictionary, machine, id, id)->process_name,
                    first_of(nc_contents(&field), TreeProcess_cmdline_tag));
        else if (id != NC_NO_ID && field.number == ProcessTree_threads_tag)
            name_it(dictionary,
                    &thread_entry(dictionary, machine, id, id_of(&item, TreeThread_tgid_tag))->name,
                    nc_bytes_of(&item, TreeThread_name_tag));
    }
}

nc_bytes nc_find_label(const nc_dictionary *dictionary, uint32_t machine, nc_label_kind kind,
                       uint64_t id) {
    const nc_blob *label = NC_LOOK_UP(dictionary->labels, id, machine * NC_LABEL_KINDS + kind);
    return label ? nc_blob_bytes(label) : NC_NO_BYTES;
}

static void read_labels(nc_dictionary *dictionary, uint32_t machine, nc_label_kind kind,
                        nc_bytes list, uint32_t number) {
    uint64_t session =
        kind == NC_RAIL_LABEL ? nc_find_number(list, PowerRails_session_uuid_tag) : 0;
    NC_EACH_FIELD (field, list) {
        if (!nc_is_message(&field, number))
            continue;
        uint64_t id =
            nc_rail_id(session, nc_find_number(nc_contents(&field), NumberedName_number_tag));
        nc_bytes name = nc_find_bytes(nc_contents(&field), NumberedName_name_tag);
        name_it(
            dictionary,
            NC_ENTRY(dictionary->arena, dictionary->labels, id, machine * NC_LABEL_KINDS + kind),
            kind == NC_FTRACE_LABEL ? nc_find_bytes(name, NamedThing_name_tag) : name);
    }
}

static void read_payload(nc_dictionary *dictionary, const nc_entry *entry) {
    nc_bytes payload = entry->frame.packet.payload;
    switch (entry->frame.packet.payload_field) {
    case TracePacket_process_descriptor_tag:
        read_process(dictionary, entry->machine, payload);
        break;
    case TracePacket_process_tree_tag:
        read_process_tree(dictionary, entry->machine, payload);
        break;
    case TracePacket_power_rails_tag:
        read_labels(dictionary, entry->machine, NC_RAIL_LABEL, payload, PowerRails_descriptors_tag);
        break;
    case TracePacket_gpu_counter_event_tag:
        read_labels(dictionary, entry->machine, NC_GPU_COUNTER_LABEL,
                    nc_find_bytes(payload, GpuCounterEvent_counter_descriptor_tag),
                    GpuCounterDescriptor_specs_tag);
        break;
    case TracePacket_ftrace_events_tag:
        if (entry->bundle.has_descriptors)
            read_labels(dictionary, entry->machine, NC_FTRACE_LABEL, payload,
                        FtraceBundle_generic_event_descriptors_tag);
        break;
    default: break;
    }
}

bool nc_dictionary_read(nc_dictionary *dictionary, const nc_entry *entry) {
    const nc_packet *packet = &entry->frame.packet;
    nc_scope *scope = nc_scope_of(dictionary, entry->sequence);
    uint32_t has = packet->has & NC_HAS_SEQUENCE ? packet->has : 0;
    scope->machine = entry->machine;
    if (!scope->event_defaults.data)
        scope->event_defaults = NC_NO_BYTES;
    if (has & (NC_HAS_CLEAR | NC_HAS_LOSS | NC_HAS(NC_DEFAULTS)))
        scope->totals_at = 0;
    scope->resets += (has & (NC_HAS_CLEAR | NC_HAS_LOSS)) != 0;
    if (has & NC_HAS_CLEAR) {
        scope->generation++;
        scope->names.count = 0;
    }
    if (has & (NC_HAS_CLEAR | NC_HAS(NC_DEFAULTS))) {
        nc_blob_set(dictionary->arena, &scope->defaults, nc_part_of(packet, NC_DEFAULTS));
        scope->event_defaults =
            nc_find_bytes(nc_blob_bytes(&scope->defaults), PacketDefaults_track_event_tag);
        scope->default_track = nc_find_number(scope->event_defaults, TrackEvent_track_uuid_tag);
    }
    bool is_new = has & NC_HAS(NC_INTERNED) && entry->has_state &&
                  read_interned(dictionary, entry->sequence, packet->part[NC_INTERNED]);
    if (entry->is_skipped)
        return is_new;
    if (packet->has & NC_HAS(NC_TRACK_DESCRIPTOR))
        read_track(dictionary, entry, packet->part[NC_TRACK_DESCRIPTOR]);
    if (packet->has & NC_HAS(NC_THREAD_DESCRIPTOR))
        read_thread(dictionary, entry, packet->part[NC_THREAD_DESCRIPTOR]);
    read_payload(dictionary, entry);
    return is_new;
}
