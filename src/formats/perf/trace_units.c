#include "formats/perf/trace_units.h"

#include <stdio.h>

#include "packet/scan.h"

#define ETMV4_MAGIC UINT64_C(0x4040404040404040)
#define ETE_MAGIC UINT64_C(0x5050505050505050)

/* "ETM", above the CPU. */
#define FIRST_TRACK (UINT64_C(0x45544d) << 32)

enum { OLD_ETMV4_REGISTERS = 7, OLD_ETMV3_REGISTERS = 4, TRACE_ID_BITS = 0x7f };
enum { COUNTS_CYCLES_BIT = 7, HAS_TIMESTAMPS_BIT = 11, FIRST_AA64_INSTRUCTION_SET = 4 };

/* Where fields of four bits begin in the registers. */
enum {
    IDR0_INSTRUCTION_SET = 4,
    IDR1_MINOR = 4,
    IDR1_MAJOR = 8,
    DEVARCH_MAJOR = 12,
    DEVARCH_MINOR = 16
};

bool nc_read_trace_unit(nc_cursor *entries, uint64_t version, nc_trace_unit *unit) {
    const uint64_t magic = nc_next64(entries);
    *unit = (nc_trace_unit){
        .cpu = (uint32_t)nc_next64(entries), .is_described = true, .is_ete = magic == ETE_MAGIC};
    const uint64_t count = version > 0            ? nc_next64(entries)
                           : magic == ETMV4_MAGIC ? OLD_ETMV4_REGISTERS
                                                  : OLD_ETMV3_REGISTERS;
    nc_cursor registers = nc_cursor_like(entries, nc_next_array(entries, count, NC_WORD));
    unit->config = (uint32_t)nc_next64(&registers);
    unit->trace_id = nc_next64(&registers) & TRACE_ID_BITS;
    unit->idr0 = (uint32_t)nc_next64(&registers);
    unit->idr1 = (uint32_t)nc_next64(&registers);
    nc_next64(&registers); /* IDR2 */
    unit->idr8 = (uint32_t)nc_next64(&registers);
    nc_next64(&registers); /* AUTHSTATUS */
    unit->device_architecture = (uint32_t)nc_next64(&registers);
    return magic == ETMV4_MAGIC || magic == ETE_MAGIC;
}

static void put_track(nc_profile *profile, nc_trace_unit *unit) {
    char name[sizeof "ETM CPU 4294967295"];
    (void)snprintf(name, sizeof name, "ETM CPU %u", (unsigned)unit->cpu);
    nc_buffer *out = nc_begin_timed_packet(profile, &profile->sequence, 0);
    nc_nest track = nc_open(out, TracePacket_track_descriptor_tag, 0);
    nc_put_number(out, TrackDescriptor_uuid_tag, FIRST_TRACK + unit->cpu);
    nc_put_bytes(out, TrackDescriptor_name_tag, nc_string(name));
    nc_end_payload(profile, track);
    unit->has_track = true;
}

/* Its arguments may follow. An end has no name. */
static nc_nest open_event(nc_profile *profile, nc_trace_unit *unit, int64_t time, unsigned type,
                          const char *name) {
    if (!unit->has_track)
        put_track(profile, unit);
    nc_buffer *out = nc_begin_timed_packet(profile, &profile->sequence, time);
    nc_nest event = nc_open(out, TracePacket_track_event_tag, 0);
    nc_put_number(out, TrackEvent_type_tag, type);
    nc_put_number(out, TrackEvent_track_uuid_tag, FIRST_TRACK + unit->cpu);
    if (name)
        nc_put_bytes(out, TrackEvent_name_tag, nc_string(name));
    return event;
}

/* `text` if there is one, else `number`. */
static void put_argument(nc_profile *profile, const char *name, const char *text, uint64_t number) {
    nc_buffer *out = &profile->importing->packets.out;
    nc_nest argument = nc_open(out, TrackEvent_debug_annotations_tag, 0);
    nc_put_bytes(out, DebugAnnotation_name_tag, nc_string(name));
    if (text)
        nc_put_bytes(out, DebugAnnotation_string_value_tag, nc_string(text));
    else
        nc_put_number(out, DebugAnnotation_int_value_tag, number);
    nc_close(out, argument);
}

static uint32_t four_bits(uint32_t word, unsigned lowest) {
    return word >> lowest & 0xf;
}

/* As the trace processor's table of configurations has it. */
static void put_configuration(nc_profile *profile, const nc_trace_unit *unit) {
    const bool is_aa64 =
        unit->is_ete || four_bits(unit->idr0, IDR0_INSTRUCTION_SET) >= FIRST_AA64_INSTRUCTION_SET;
    const uint32_t versions = unit->is_ete ? unit->device_architecture : unit->idr1;
    const uint32_t counts_cycles = unit->idr0 >> COUNTS_CYCLES_BIT & 1;
    const uint32_t has_timestamps = unit->config >> HAS_TIMESTAMPS_BIT & 1;
    put_argument(profile, "cs_trace_id", NULL, unit->trace_id);
    put_argument(profile, "core_profile", "CORTEX_A", 0);
    put_argument(profile, "arch_version", is_aa64 ? "AA64" : "V8", 0);
    put_argument(profile, "major_version", NULL,
                 four_bits(versions, unit->is_ete ? DEVARCH_MAJOR : IDR1_MAJOR));
    put_argument(profile, "minor_version", NULL,
                 four_bits(versions, unit->is_ete ? DEVARCH_MINOR : IDR1_MINOR));
    put_argument(profile, "max_speculation_depth", NULL, unit->idr8);
    put_argument(profile, "bool_flags", NULL, counts_cycles | has_timestamps << 1);
}

void nc_end_session(nc_profile *profile, nc_trace_unit *unit) {
    if (unit->is_in_session)
        nc_end_payload(profile, open_event(profile, unit, unit->session_end, NC_TYPE_END, NULL));
    unit->is_in_session = false;
}

void nc_begin_session(nc_profile *profile, nc_trace_unit *unit, int64_t time) {
    unit->session_end = NC_MAX(NC_MIN(unit->session_end, time), unit->session_start);
    nc_end_session(profile, unit);
    nc_nest event = open_event(profile, unit, time, NC_TYPE_BEGIN, "ETM session");
    put_argument(profile, "cpu", NULL, unit->cpu);
    if (unit->is_described)
        put_configuration(profile, unit);
    nc_end_payload(profile, event);
    unit->is_in_session = true;
    unit->session_start = unit->session_end = time;
}

void nc_put_chunk(nc_profile *profile, nc_trace_unit *unit, int64_t time, uint64_t size) {
    nc_nest event = open_event(profile, unit, time, NC_TYPE_INSTANT, "ETM chunk");
    put_argument(profile, "size", NULL, size);
    nc_end_payload(profile, event);
}
