#include "formats/perf/profile.h"

#include <stdio.h>

#include "packet/snapshot.h"

enum { FIRST_SEQUENCE = 1 };

/* A record gets its time a moment before it reaches its buffer, so it may miss its round. */
#define STRAGGLING (10 * NC_MILLISECOND)

void nc_profile_init(nc_profile *profile, nc_importing *importing) {
    nc_arena *arena = importing->arena;
    *profile = (nc_profile){
        .importing = importing, .arena = arena, .events.arena = arena, .times = NC_EMPTY_SPAN};
    nc_mapped_files_init(&profile->files, arena, &importing->options->binaries);
    nc_pool_init(&profile->names, arena);
    nc_sorter_init(&profile->happenings, arena, importing->spill);
}

void nc_note_many(nc_profile *profile, normclock_code cause, uint64_t count, const char *detail) {
    nc_faults *notes = &profile->importing->notes;
    normclock_notice *notice = &notes->causes[cause].notice;
    if (count == 0)
        return;
    if (notice->count == 0) {
        nc_note(notes, cause, "%s", detail);
        notice->has_offset = notes->offset > 0;
        count--;
    }
    notice->count += NC_MIN(count, UINT64_MAX - notice->count);
}

void nc_note_undecoded(nc_profile *profile, uint32_t kinds) {
    static const char *const names[] = {
        [NC_STACK_COPIES] = "stacks that need DWARF unwinding",
        [NC_DEFERRED_STACKS] = "deferred user stacks",
        [NC_BRANCH_STACKS] = "branch stacks",
        [NC_RAW_PAYLOADS] = "tracepoint payloads",
        [NC_HARDWARE_TRACE] = "Intel PT, SPE or other AUX data",
        [NC_ETM_BY_THREAD] = "ETM data with no CPU or time",
        [NC_STRAY_SAMPLES] = "samples of undeclared events",
        [NC_BROKEN_FEATURES] = "damaged names or symbols",
        [NC_SECOND_RECORDING] = "a second recording after this one",
    };
    nc_record *note = &profile->importing->notes.causes[NORMCLOCK_UNDECODED];
    nc_note_many(profile, NORMCLOCK_UNDECODED, 1, "");
    for (uint32_t fresh = kinds & ~profile->undecoded; fresh; fresh &= fresh - 1) {
        const size_t used = strlen(note->detail);
        (void)snprintf(note->detail + used, sizeof note->detail - used, "%s%s", used ? ", " : "",
                       names[__builtin_ctz(fresh)]);
    }
    profile->undecoded |= kinds;
}

/* Whatever is older than the end of the round before this one has now come. What is left over is
 * sorted again, so it waits for as much that is fresh, which keeps the time linear. */
bool nc_end_round(nc_profile *profile) {
    const int64_t horizon = profile->round_end - STRAGGLING;
    profile->round_end = NC_MAX(profile->times.last, 0);
    if (horizon < profile->times.first || profile->fresh < profile->left_over)
        return false;
    profile->horizon = horizon;
    return true;
}

static nc_reading reading_of(uint32_t clock, int64_t time) {
    return nc_absolute_reading((nc_clock_key){.id = clock}, time);
}

void nc_begin_profile(nc_profile *profile) {
    if (nc_span_is_empty(profile->times) || profile->events.all.count == 0) {
        profile->sequence = (nc_out_sequence){.id = FIRST_SEQUENCE, .defaults = NC_NO_BYTES};
        return;
    }
    /* The kernel lets events share a buffer only if they share a clock. */
    const uint32_t clock = profile->events.all.at->clock;
    uint8_t *end = nc_write_varint(profile->defaults,
                                   NC_TAG(PacketDefaults_timestamp_clock_id_tag, NC_VARINT));
    end = nc_write_varint(end, clock);
    profile->sequence =
        (nc_out_sequence){.id = FIRST_SEQUENCE, .defaults = nc_between(profile->defaults, end)};

    const bool is_tied = profile->tied_clock == clock && clock != NC_REALTIME;
    const nc_reading readings[] = {
        reading_of(clock, is_tied ? profile->tied_time : profile->times.first),
        reading_of(NC_REALTIME, profile->wall_time)};
    nc_packets *packets = &profile->importing->packets;
    nc_put_snapshot(nc_begin_packet(packets, NULL), readings, is_tied ? 2 : 1, clock);
    nc_end_packet(packets);
    nc_put_boot_placeholder(packets, clock);
}
