#include "base/faults.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>

/* A notice reads "COUNT NOUN[s] WHAT: DETAIL; ADVICE". */
static const struct {
    const char *noun, *what, *advice;
} wording[NC_CODES] = {
    [NORMCLOCK_LOST_PACKETS] =
        {"packet", "lost", "this is routine in ring buffers, and --check says how to lose fewer"},
    [NORMCLOCK_NO_PATH] = {"packet", "unplaced", "--check names the missing link"},
    [NORMCLOCK_OUT_OF_RANGE] = {"packet", "unplaced", "--check says more"},
    [NORMCLOCK_DELTA_WITHOUT_BASE] =
        {"packet", "unplaced", "the producer must write its snapshot before its first delta"},
    [NORMCLOCK_NO_SEQUENCE_ID] = {"packet", "unplaced",
                                  "the producer must set trusted_packet_sequence_id"},
    [NORMCLOCK_UNPLACED_FTRACE] = {"ftrace bundle", "unplaced", "--check says more"},
    [NORMCLOCK_MALFORMED_PAYLOAD] =
        {"payload", "damaged", "its bytes are kept, but events in it may be missing or wrong"},
    [NORMCLOCK_INVALID_SNAPSHOT] = {"snapshot", "ignored", "--check says more"},
    [NORMCLOCK_OUTPUT_STEPS_BACK] =
        {"step", "back in the output clock",
         "times follow it, so choose another --clock to keep them in order"},
    [NORMCLOCK_LATE_TRACE_CLOCK] = {"late change", "of trace clock",
                                    "earlier times are on the old one, so name one with --clock"},
    [NORMCLOCK_UNMOVED_PROTOVM] = {"ProtoVM packet", "not moved",
                                   "the packets that it makes stay where they were"},
    [NORMCLOCK_UNMOVED_FIELD] = {"time", "inside payloads not moved", "--check says more"},
    [NORMCLOCK_REMOVED_PROCESS_START] = {"process start", "removed",
                                         "the processes themselves stay"},
    [NORMCLOCK_CUT_SHORT] =
        {"byte", "left over",
         "every whole packet before them is kept, and --salvage searches them too"},
    [NORMCLOCK_SKIPPED_DAMAGE] = {"byte", "skipped",
                                  "deltas that may have depended on them are marked as lost"},
    [NORMCLOCK_UNVERIFIED_MEMBER] = {"compressed member", "kept unverified",
                                     "the times kept from such a member may be wrong"},
    [NORMCLOCK_INEXACT_CUT] = {"packet", "of a kind that cannot be cut exactly",
                               "the window may not show all of it that the whole trace does"},
    [NORMCLOCK_FAILED_GATE] = {"finding", "that --fail-on refuses", "--check has the remedies"},
    [NORMCLOCK_REUSED_TRACK] = {"descriptor", "of a track that another process has",
                                "if traces were joined, give them as separate files instead"},
    [NORMCLOCK_LEFT_OUT_OF_JSON] = {"event", "of the JSON left out", "all the others are kept"},
    [NORMCLOCK_LOST_RECORDS] = {"record", "lost while recording",
                                "larger buffers (-m) or a lower rate (-F) lose fewer"},
    [NORMCLOCK_UNDECODED] = {"record", "not fully decoded",
                             "the trace has all else that they hold"},
    [NORMCLOCK_TIMELESS_SAMPLES] = {"sample", "with no time", "record with -T"},
    [NORMCLOCK_STAND_IN_CPUS] = {"switch record", "with no CPU", "record with --sample-cpu"},
    [NORMCLOCK_ETM_GAP] = {"range", "of ETM data truncated or missing",
                           "record with a larger AUX buffer, or with an address filter"},
    [NORMCLOCK_NO_BUILD_IDS] = {"mapped file", "not looked for in --binaries",
                                "record with --buildid-mmap"},
    [NORMCLOCK_UNFINISHED_PROFILE] = {"recording", "cut short", "every whole record is kept"},
};

__attribute__((format(printf, 4, 0))) static void record_error(nc_faults *faults,
                                                               normclock_status status,
                                                               bool has_offset, const char *format,
                                                               va_list arguments) {
    if (faults->status != NORMCLOCK_OK)
        return;
    faults->status = status;
    (void)vsnprintf(faults->error.text, sizeof faults->error.text, format, arguments);
    faults->error.notice = (normclock_notice){.serious = true,
                                              .offset = has_offset ? faults->offset : 0,
                                              .count = 1,
                                              .text = faults->error.text,
                                              .has_offset = has_offset};
}

void nc_fail(nc_faults *faults, normclock_status status, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    record_error(faults, status, true, format, arguments);
    va_end(arguments);
    longjmp(*faults->escape, 1);
}

void nc_fail_without_offset(nc_faults *faults, normclock_status status, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    record_error(faults, status, false, format, arguments);
    va_end(arguments);
    longjmp(*faults->escape, 1);
}

void nc_set_error(nc_faults *faults, normclock_status status, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    record_error(faults, status, true, format, arguments);
    va_end(arguments);
}

void nc_set_damaged(nc_faults *faults, const char *complaint) {
    nc_set_error(faults, NORMCLOCK_DAMAGED,
                 "damaged trace: %s; --salvage skips the damage and keeps the rest", complaint);
}

void nc_fail_limit(nc_faults *faults, uint64_t limit, const char *what) {
    nc_fail(faults, NORMCLOCK_LIMIT, "past the limit of %" PRIu64 " %s", limit, what);
}

/* The output is as complete as it can be. */
static bool is_routine(normclock_code cause) {
    return cause == NORMCLOCK_LOST_PACKETS || cause == NORMCLOCK_REMOVED_PROCESS_START ||
           cause == NORMCLOCK_LOST_RECORDS || cause == NORMCLOCK_STAND_IN_CPUS ||
           cause == NORMCLOCK_NO_BUILD_IDS;
}

void nc_note(nc_faults *faults, normclock_code cause, const char *format, ...) {
    nc_record *record = &faults->causes[cause];
    record->notice.serious |= !faults->is_advisory && !is_routine(cause);
    if (record->notice.count++ > 0)
        return;
    record->notice.code = cause;
    record->notice.offset = faults->offset;
    record->notice.has_offset = true;
    record->notice.text = record->text;
    faults->order[faults->seen++] = (uint8_t)cause;

    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(record->detail, sizeof record->detail, format, arguments);
    va_end(arguments);
}

void nc_word_notices(nc_faults *faults) {
    for (size_t i = 0; i < faults->seen; i++) {
        uint8_t cause = faults->order[i];
        nc_record *record = &faults->causes[cause];
        bool in_bytes = cause == NORMCLOCK_CUT_SHORT || cause == NORMCLOCK_SKIPPED_DAMAGE;
        uint64_t count = in_bytes ? record->amount : record->notice.count;
        char detail[sizeof record->detail];
        memcpy(detail, record->detail, sizeof detail);
        (void)snprintf(record->text, sizeof record->text, "%" PRIu64 " %s%s %s: %s; %s", count,
                       wording[cause].noun, count == 1 ? "" : "s", wording[cause].what, detail,
                       wording[cause].advice);
    }
}

static void adopt(nc_record *record, const nc_record *original) {
    *record = *original;
    record->notice.text = record->text;
}

void nc_adopt_faults(nc_faults *faults, const nc_faults *original) {
    for (size_t i = 0; i < faults->seen; i++) {
        faults->causes[faults->order[i]].notice.has_offset = false;
        faults->causes[faults->order[i]].notice.offset = 0;
    }
    for (const uint8_t *cause = original->order; cause < original->order + original->seen;
         cause++) {
        if (faults->causes[*cause].notice.count == 0)
            faults->order[faults->seen++] = *cause;
        adopt(&faults->causes[*cause], &original->causes[*cause]);
    }
    if (faults->status == NORMCLOCK_OK && original->status != NORMCLOCK_OK) {
        faults->status = original->status;
        adopt(&faults->error, &original->error);
    }
}

void nc_forget_notices(nc_faults *faults) {
    memset(faults->causes, 0, sizeof faults->causes);
    faults->seen = 0;
}
