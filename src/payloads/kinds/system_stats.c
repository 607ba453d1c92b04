/* Polled statistics of the system and of each process, as counters with the trace processor's
 * names and units. */
#include <inttypes.h>

#include "kernel.pb.h"
#include "payloads/items.h"
#include "payloads/names.h"

enum { KIB = 1024, USUAL_PAGE_SIZE = 4096 };

static void deliver_on(nc_items *items, const nc_field *holder, int64_t cpu, nc_bytes name,
                       uint64_t value, unsigned flags) {
    nc_parser *parser = items->parser;
    nc_next_item(items, holder, NC_ROW_COUNTER)->row.cpu = cpu;
    nc_add_named_counter(parser, nc_numbered_track(parser, cpu == NC_NO_ID ? 0 : (uint64_t)cpu),
                         name, (int64_t)value, flags);
    nc_deliver(parser);
}

static void deliver(nc_items *items, const nc_field *holder, nc_bytes name, uint64_t value) {
    deliver_on(items, holder, NC_NO_ID, name, value, 0);
}

static void deliver_if_named(nc_items *items, const nc_field *holder, const char *name,
                             uint64_t value) {
    if (name)
        deliver(items, holder, nc_string(name), value);
}

static uint64_t page_size_of(const nc_parser *parser) {
    nc_bytes info = nc_definition(parser, TracePacket_system_info_tag);
    uint32_t size = info.data ? (uint32_t)nc_find_number(info, SystemInfo_page_size_tag) : 0;
    return size ? size : USUAL_PAGE_SIZE;
}

static void read_cpu_times(nc_items *items, const nc_field *field, const nc_message *times) {
    static const char *const names[] = {
        [CpuTimes_user_ns_tag] = "cpu.times.user_ns",
        [CpuTimes_user_nice_ns_tag] = "cpu.times.user_nice_ns",
        [CpuTimes_system_mode_ns_tag] = "cpu.times.system_mode_ns",
        [CpuTimes_idle_ns_tag] = "cpu.times.idle_ns",
        [CpuTimes_io_wait_ns_tag] = "cpu.times.io_wait_ns",
        [CpuTimes_irq_ns_tag] = "cpu.times.irq_ns",
        [CpuTimes_softirq_ns_tag] = "cpu.times.softirq_ns",
        [CpuTimes_steal_ns_tag] = "cpu.times.steal_ns",
    };
    int64_t cpu = nc_id_of(times, CpuTimes_cpu_id_tag);
    for (unsigned number = 0; cpu != NC_NO_ID && number < NC_COUNT(names); number++)
        if (names[number])
            deliver_on(items, field, cpu, nc_string(names[number]), nc_number_of(times, number), 0);
}

static void read_idle_states(nc_items *items, const nc_field *field) {
    uint32_t cpu = (uint32_t)nc_find_number(nc_contents(field), CpuIdleState_cpu_id_tag);
    NC_EACH_FIELD (entry, nc_contents(field)) {
        if (!nc_is_message(&entry, CpuIdleState_cpuidle_state_entry_tag))
            continue;
        nc_bytes state = nc_find_bytes(nc_contents(&entry), CpuIdleStateEntry_state_tag);
        deliver_on(items, &entry, cpu,
                   nc_format(items->parser, "cpuidle%" PRIu32 ".%.*s", cpu, NC_TEXT(state)),
                   nc_find_number(nc_contents(&entry), CpuIdleStateEntry_duration_us_tag), 0);
    }
}

static void read_free_chunks(nc_items *items, const nc_field *field, const nc_message *info) {
    enum { MOST_ORDERS = 32 };
    nc_bytes node = nc_bytes_of(info, BuddyInfo_node_tag);
    nc_bytes zone = nc_bytes_of(info, BuddyInfo_zone_tag);
    nc_values counts = nc_values_of(nc_contents(field), BuddyInfo_order_pages_tag);
    uint64_t page_size = page_size_of(items->parser), count;
    for (unsigned order = 0; order < MOST_ORDERS && nc_next_value(&counts, &count); order++)
        deliver(items, field,
                nc_format(items->parser, "mem.buddyinfo[%.*s][%.*s][%" PRIu64 " kB]", NC_TEXT(node),
                          NC_TEXT(zone), (page_size << order) / KIB),
                count);
}

static double growth(const nc_message *before, const nc_message *now, unsigned number) {
    return (double)(int64_t)(nc_number_of(now, number) - nc_number_of(before, number));
}

static void deliver_for_disk(nc_items *items, const nc_field *field, nc_bytes device,
                             const char *activity, const char *measure, double value) {
    deliver_on(
        items, field, NC_NO_ID,
        nc_format(items->parser, "diskstat.[%.*s].%s_%s", NC_TEXT(device), activity, measure),
        nc_double_bits(value), NC_IS_REAL);
}

/* A disk's counters are the differences between its readings, so its first has none. */
static void read_disk(nc_items *items, const nc_field *field, const nc_message *now) {
    static const struct {
        const char *name;
        unsigned sectors, time_ms;
    } transfers[] = {
        {"read", DiskStat_read_sectors_tag, DiskStat_read_time_ms_tag},
        {"write", DiskStat_write_sectors_tag, DiskStat_write_time_ms_tag},
        {"discard", DiskStat_discard_sectors_tag, DiskStat_discard_time_ms_tag},
    };
    const double sectors_per_mb = 2048, ms_per_second = 1000;
    nc_parser *parser = items->parser;
    nc_bytes device = nc_bytes_of(now, DiskStat_device_name_tag);
    uint32_t key = nc_string_of(parser->catalog, device);
    nc_blob *kept = nc_label(parser, key);
    bool is_first = kept->count == 0;
    nc_message before;
    nc_decode(&before, nc_blob_bytes(kept));
    nc_blob_set(parser->arena, kept, nc_contents(field));

    nc_next_item(items, field, NC_NO_ROW)->role = NC_ITEM_IS_ASIDE;
    nc_add_level(parser, key, NC_NEEDS_PREVIOUS);
    nc_deliver(parser);
    if (is_first)
        return;
    for (size_t i = 0; i < NC_COUNT(transfers); i++) {
        double mb = growth(&before, now, transfers[i].sectors) / sectors_per_mb;
        double ms = growth(&before, now, transfers[i].time_ms);
        deliver_for_disk(items, field, device, transfers[i].name, "amount", mb);
        deliver_for_disk(items, field, device, transfers[i].name, "throughput",
                         ms == 0 ? 0 : mb * ms_per_second / ms);
    }
    deliver_for_disk(items, field, device, "flush", "amount",
                     growth(&before, now, DiskStat_flush_count_tag));
    deliver_for_disk(items, field, device, "flush", "time",
                     growth(&before, now, DiskStat_flush_time_ms_tag));
}

static void read_entry(nc_items *items, const nc_field *field) {
    static const char *const pressures[] = {"psi.resource.unspecified",
                                            "psi.cpu.some",
                                            "psi.cpu.full",
                                            "psi.io.some",
                                            "psi.io.full",
                                            "psi.mem.some",
                                            "psi.mem.full"};
    nc_parser *parser = items->parser;
    nc_message entry;
    nc_decode(&entry, nc_contents(field));
    /* Most entries begin with a key or a name, and then a value. */
    uint64_t key = nc_number_of(&entry, MeminfoValue_key_tag);
    uint64_t value = nc_number_of(&entry, MeminfoValue_value_tag);
    nc_bytes name = nc_bytes_of(&entry, MeminfoValue_key_tag);
    switch (field->number) {
    case SysStats_meminfo_tag:
        deliver_if_named(items, field, nc_meminfo_name(key), value * KIB);
        break;
    case SysStats_vmstat_tag: deliver_if_named(items, field, nc_vmstat_name(key), value); break;
    case SysStats_psi_tag: deliver_if_named(items, field, NC_NAME_OF(pressures, key), value); break;
    case SysStats_num_irq_tag:
        deliver(items, field, nc_format(parser, "num_irq (id: %" PRIu32 ")", (uint32_t)key), value);
        break;
    case SysStats_num_softirq_tag:
        deliver(items, field, nc_format(parser, "num_softirq (id: %" PRIu32 ")", (uint32_t)key),
                value);
        break;
    case SysStats_devfreq_tag:
        deliver(items, field, nc_format(parser, "%.*s Frequency", NC_TEXT(name)), value);
        break;
    case SysStats_thermal_zone_tag:
        deliver(items, field, nc_bytes_of(&entry, ThermalZone_type_tag), value);
        break;
    case SysStats_slab_info_tag:
        deliver(items, field, nc_format(parser, "mem.slab.%.*s", NC_TEXT(name)),
                value * nc_number_of(&entry, SlabInfo_num_slabs_tag) * page_size_of(parser));
        break;
    case SysStats_cpu_stat_tag: read_cpu_times(items, field, &entry); break;
    case SysStats_cpuidle_state_tag: read_idle_states(items, field); break;
    case SysStats_buddy_info_tag: read_free_chunks(items, field, &entry); break;
    case SysStats_disk_stat_tag: read_disk(items, field, &entry); break;
    default: break;
    }
}

static void read_system(nc_parser *parser, nc_bytes payload) {
    static const char *const numbers[] = {
        [SysStats_num_forks_tag] = "num_forks",
        [SysStats_num_irq_total_tag] = "num_irq_total",
        [SysStats_num_softirq_total_tag] = "num_softirq_total",
        [SysStats_gpufreq_mhz_tag] = "gpufreq",
    };
    nc_items items = nc_items_of(parser);
    NC_EACH_FIELD (field, payload) {
        if (nc_is_number(&field))
            deliver_if_named(&items, &field, NC_NAME_OF(numbers, field.number), field.value);
        else
            read_entry(&items, &field);
    }
    /* Only its place in the list says whose a frequency is, so none can be left out. */
    nc_values frequencies = nc_values_of(payload, SysStats_cpufreq_khz_tag);
    uint64_t khz;
    for (int64_t cpu = 0; nc_next_value(&frequencies, &khz); cpu++)
        deliver_on(&items, NULL, cpu, NC_LITERAL("cpufreq"), (uint32_t)khz, 0);
    nc_finish_items(&items);
}

static void read_process(nc_items *items, nc_bytes process) {
    static const struct {
        const char *name;
        uint64_t unit;
    } counters[] = {
        [ProcessStatsProcess_vm_size_kb_tag] = {"mem.virt", KIB},
        [ProcessStatsProcess_vm_rss_kb_tag] = {"mem.rss", KIB},
        [ProcessStatsProcess_rss_anon_kb_tag] = {"mem.rss.anon", KIB},
        [ProcessStatsProcess_rss_file_kb_tag] = {"mem.rss.file", KIB},
        [ProcessStatsProcess_rss_shmem_kb_tag] = {"mem.rss.shmem", KIB},
        [ProcessStatsProcess_vm_swap_kb_tag] = {"mem.swap", KIB},
        [ProcessStatsProcess_vm_locked_kb_tag] = {"mem.locked", KIB},
        [ProcessStatsProcess_vm_hwm_kb_tag] = {"mem.rss.watermark", KIB},
        [ProcessStatsProcess_oom_score_adj_tag] = {"oom_score_adj", 1},
        [ProcessStatsProcess_chrome_private_footprint_kb_tag] = {"chrome.private_footprint_kb",
                                                                 KIB},
        [ProcessStatsProcess_chrome_peak_resident_set_kb_tag] = {"chrome.peak_resident_set_kb",
                                                                 KIB},
        [ProcessStatsProcess_smr_rss_kb_tag] = {"mem.smaps.rss", KIB},
        [ProcessStatsProcess_smr_pss_kb_tag] = {"mem.smaps.pss", KIB},
        [ProcessStatsProcess_smr_pss_anon_kb_tag] = {"mem.smaps.pss.anon", KIB},
        [ProcessStatsProcess_smr_pss_file_kb_tag] = {"mem.smaps.pss.file", KIB},
        [ProcessStatsProcess_smr_pss_shmem_kb_tag] = {"mem.smaps.pss.smem", KIB},
        [ProcessStatsProcess_runtime_user_mode_tag] = {"runtime.user_ns", 1},
        [ProcessStatsProcess_runtime_kernel_mode_tag] = {"runtime.kernel_ns", 1},
        [ProcessStatsProcess_smr_swap_pss_kb_tag] = {"mem.smaps.swap.pss", KIB},
        [ProcessStatsProcess_dmabuf_rss_kb_tag] = {"mem.dmabuf_rss", KIB},
    };
    nc_parser *parser = items->parser;
    int64_t pid = (uint32_t)nc_find_number(process, ProcessStatsProcess_pid_tag);
    NC_EACH_FIELD (field, process) {
        if (nc_is_message(&field, ProcessStatsProcess_threads_tag)) {
            uint64_t tid = nc_find_number(nc_contents(&field), ProcessStatsThread_tid_tag);
            nc_sight_ids(parser, (nc_ids){pid, (uint32_t)tid});
        }
        if (!nc_is_number(&field) || field.number >= NC_COUNT(counters) ||
            !counters[field.number].name)
            continue;
        nc_next_item(items, &field, NC_ROW_COUNTER)->row.ids.pid = pid;
        nc_sight_process(parser, pid);
        nc_add_named_counter(parser, nc_process_track(parser, pid, NC_NO_STRING),
                             nc_string(counters[field.number].name),
                             (int64_t)(field.value * counters[field.number].unit), 0);
        nc_deliver(parser);
    }
}

static void read_processes(nc_parser *parser, nc_bytes payload) {
    nc_items items = nc_items_of(parser);
    NC_EACH_FIELD (field, payload)
        if (nc_is_message(&field, ProcessStats_processes_tag))
            read_process(&items, nc_contents(&field));
    nc_finish_items(&items);
}

NC_KINDS(system_stats) = {
    {NC_PAYLOAD(sys_stats), .read = read_system, .write = nc_write_items,
     .sites = NC_SITES({{7, 9}, NC_BOOTTIME, NC_NS, NC_SITE_ASIDE})},
    {NC_PAYLOAD(process_stats), .read = read_processes, .write = nc_write_items,
     .sites = NC_SITES({{9, 2}, NC_BOOTTIME, NC_NS, NC_SITE_ASIDE})},
    NC_LAST_KIND,
};
