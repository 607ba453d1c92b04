#include "merge/links.h"

#include "kernel.pb.h"
#include "wire/write.h"

/* Clocks of our own, which only ever stand between two others. */
enum { FIRST_SPARE_CLOCK = 0x6e6f0000, SPARE_CLOCKS = 1 << 16 };

/* An input that is itself a merge has more packets than its parts had, and so other spare clocks.
 */
static uint32_t spare_clock(const nc_merge_plan *plan) {
    return FIRST_SPARE_CLOCK + 2 * (uint32_t)(plan->packets % SPARE_CLOCKS);
}

bool nc_keeps_own_clock(const nc_merge_plan *plan, const nc_member *member) {
    return member->clock != plan->clock &&
           (member->facts.has_snapshots || member->facts.has_machine_ids);
}

/* A member's own copy of the output clock may read something else than the clock that stands for
 * it. Then it cannot be the one that is synced. */
static uint32_t synced_clock(const nc_merge_plan *plan, const nc_member *member) {
    bool has_copy =
        plan->clock >= NC_BUILTIN_CLOCKS || nc_has_clock(member->facts.listed, plan->clock);
    return nc_keeps_own_clock(plan, member) && has_copy ? spare_clock(plan) : plan->clock;
}

/* Readings are taken at the first event, so that any shift which suits the events suits them. */
static int64_t start_of(const nc_member *member) {
    return NC_MAX(nc_add_saturating(member->facts.earliest, nc_distance_moved(member)), 0);
}

static nc_reading reading_of(uint32_t clock, int64_t ns) {
    return nc_absolute_reading((nc_clock_key){.id = clock}, ns);
}

static nc_nest open_packet(nc_buffer *out, uint32_t machine) {
    nc_nest packet = nc_open(out, Trace_packet_tag, 0);
    if (machine != NC_HOST)
        nc_put_number(out, TracePacket_machine_id_tag, machine);
    return packet;
}

/* The two clocks read the same. With no other, it only names the first. */
static void put_snapshot(nc_buffer *out, uint32_t machine, uint32_t primary, uint32_t other,
                         int64_t time) {
    nc_reading pair[] = {reading_of(primary, time), reading_of(other, time)};
    nc_nest packet = open_packet(out, machine);
    nc_put_snapshot(out, pair, other ? NC_COUNT(pair) : 0, primary);
    nc_close(out, packet);
}

/* A sync with no host's side is a snapshot that cannot take over the trace clock. */
static void put_quiet_snapshot(nc_buffer *out, uint32_t machine, nc_reading one, nc_reading other) {
    nc_nest packet = open_packet(out, machine);
    nc_nest sync = nc_open(out, TracePacket_remote_clock_sync_tag, 0);
    nc_nest round = nc_open(out, RemoteClockSync_rounds_tag, 0);
    nc_nest client = nc_open(out, SyncRound_client_tag, 0);
    const nc_reading pair[] = {one, other};
    for (size_t i = 0; i < NC_COUNT(pair); i++) {
        nc_nest reading = nc_open(out, ClockSnapshot_clocks_tag, 0);
        nc_put_number(out, ClockReading_clock_id_tag, pair[i].clock.id);
        nc_put_number(out, ClockReading_timestamp_tag, (uint64_t)pair[i].value);
        nc_close(out, reading);
    }
    nc_close(out, client);
    nc_close(out, round);
    nc_close(out, sync);
    nc_close(out, packet);
}

/* Until a machine has converted a time, the trace processor lets its snapshots choose the trace
 * clock. This packet is a conversion and no event. */
static void put_conversion(nc_buffer *out, uint32_t machine, uint32_t label, int64_t time) {
    nc_nest packet = open_packet(out, machine);
    nc_put_number(out, TracePacket_timestamp_tag, (uint64_t)time);
    if (label)
        nc_put_number(out, TracePacket_timestamp_clock_id_tag, label);
    nc_close(out, packet);
}

void nc_put_host_links(const nc_merge_plan *plan, nc_buffer *out) {
    const nc_member *host = plan->host;
    put_snapshot(out, NC_HOST, plan->clock, host->clock != plan->clock ? host->clock : 0,
                 start_of(host));
    if (nc_keeps_own_clock(plan, host))
        put_conversion(out, NC_HOST, 0, start_of(host));
    NC_EACH_TRACE (member, plan) {
        if (synced_clock(plan, member) != plan->clock) {
            put_snapshot(out, NC_HOST, plan->clock, spare_clock(plan), start_of(host));
            return;
        }
    }
}

static void put_sync(const nc_merge_plan *plan, const nc_member *member, uint32_t machine,
                     nc_buffer *out) {
    uint32_t synced = synced_clock(plan, member);
    nc_nest packet = open_packet(out, machine);
    nc_put_earliest_sync(out, synced, 0);
    nc_close(out, packet);
    if (member->clock != synced)
        put_quiet_snapshot(out, machine, reading_of(member->clock, start_of(member)),
                           reading_of(synced, start_of(member)));
}

/* The member's own comes too late. A cut of the merge converts a time from MONOTONIC, too. */
static void put_placeholder(const nc_merge_plan *plan, const nc_facts *facts, uint32_t machine,
                            nc_buffer *out) {
    const nc_reading between = reading_of(NC_PLACEHOLDER_CLOCK, 0);
    put_quiet_snapshot(out, machine, reading_of(NC_BOOTTIME, 0), between);
    if (!nc_has_clock(facts->listed, NC_MONOTONIC) && plan->clock != NC_MONOTONIC)
        put_quiet_snapshot(out, machine, reading_of(NC_MONOTONIC, 0), between);
    put_quiet_snapshot(out, machine, between, reading_of(plan->clock, 0));
}

/* At a machine's first conversion the trace processor wants a path from its BOOTTIME, and guesses
 * or complains if there is none. This one has two links, so the member's own snapshots outweigh it.
 */
static void put_boot_path(const nc_merge_plan *plan, const nc_member *member, uint32_t machine,
                          nc_buffer *out) {
    const nc_facts *facts = &member->facts;
    if (member->clock == NC_BOOTTIME || plan->clock == NC_BOOTTIME)
        return;
    if (!nc_has_clock(facts->measured, NC_BOOTTIME)) {
        if (facts->has_placeholder)
            put_placeholder(plan, facts, machine, out);
        return;
    }
    nc_reading between = reading_of(spare_clock(plan) + 1, start_of(member));
    int64_t boot = nc_add_saturating(facts->earliest, facts->ahead[NC_BOOTTIME]);
    put_quiet_snapshot(out, machine, reading_of(NC_BOOTTIME, boot), between);
    put_quiet_snapshot(out, machine, between, reading_of(plan->clock, start_of(member)));
}

/* Or the machine's packets would be taken to be on the host's default clock. */
static void name_own_clock(const nc_merge_plan *plan, const nc_member *member, uint32_t machine,
                           nc_buffer *out) {
    if (nc_keeps_own_clock(plan, member))
        put_snapshot(out, machine, member->clock, 0, 0);
}

void nc_put_machine_links(const nc_merge_plan *plan, const nc_member *member, uint32_t machine,
                          nc_buffer *out) {
    put_sync(plan, member, machine, out);
    if (synced_clock(plan, member) == plan->clock) {
        put_boot_path(plan, member, machine, out);
        put_conversion(out, machine, 0, start_of(member));
    } else if (member->clock == NC_BOOTTIME) {
        put_conversion(out, machine, NC_BOOTTIME, start_of(member));
    }
    name_own_clock(plan, member, machine, out);
}

void nc_put_guest_links(const nc_merge_plan *plan, const nc_member *member, uint32_t machine,
                        nc_buffer *out) {
    put_sync(plan, member, machine, out);
    name_own_clock(plan, member, machine, out);
}

void nc_put_machine_name(uint32_t machine, const char *name, nc_buffer *out) {
    nc_nest packet = open_packet(out, machine);
    nc_nest info = nc_open(out, TracePacket_system_info_tag, 0);
    nc_put_bytes(out, SystemInfo_machine_name_tag, nc_string(name));
    nc_close(out, info);
    nc_close(out, packet);
}
