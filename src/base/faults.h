/* A job's error and its notices.
 *
 * An error leaves by longjmp to the public call in progress. That is safe because the library owns
 * nothing outside its workspace, and it spares every caller a check after every step. */
#pragma once

#include <setjmp.h>

#include "base/basics.h"
#include "normclock.h"

enum { NC_CODES = NORMCLOCK_UNFINISHED_PROFILE + 1, NC_MESSAGE_SIZE = 400 };
_Static_assert(NC_CODES <= 64, "The command keeps a bit for each code.");

typedef struct {
    normclock_notice notice;
    uint64_t amount; /* Bytes skipped, for damage. */
    char detail[NC_MESSAGE_SIZE / 2];
    char text[NC_MESSAGE_SIZE];
} nc_record;

typedef struct {
    jmp_buf *escape;
    uint64_t offset;  /* Of the packet at hand. */
    bool is_advisory; /* What is found meanwhile is reported, but has no say in how the job ends. */
    normclock_status status;
    nc_record error;
    nc_record causes[NC_CODES];
    uint8_t order[NC_CODES];
    size_t seen;
} nc_faults;

_Noreturn void nc_fail(nc_faults *faults, normclock_status status, const char *format, ...)
    NC_PRINTF(3);

/* For an error that no one place in the input is to blame for, such as an option that cannot be
 * met. */
_Noreturn void nc_fail_without_offset(nc_faults *faults, normclock_status status,
                                      const char *format, ...) NC_PRINTF(3);

/* Records an error without leaving, so that what came before it can still be written. */
void nc_set_error(nc_faults *faults, normclock_status status, const char *format, ...) NC_PRINTF(3);

/* The same, for damage that salvage would skip. */
void nc_set_damaged(nc_faults *faults, const char *complaint);

_Noreturn void nc_fail_limit(nc_faults *faults, uint64_t limit, const char *what);

/* Counts one occurrence. The detail of the first is kept for the message. */
void nc_note(nc_faults *faults, normclock_code cause, const char *format, ...) NC_PRINTF(3);

/* Brings each notice's text up to date with its count. */
void nc_word_notices(nc_faults *faults);

/* Takes on the notices and the error that were gathered for the input that the trace was made from.
 * Offsets in the trace mean nothing there, so its own lose theirs. */
void nc_adopt_faults(nc_faults *faults, const nc_faults *original);

void nc_forget_notices(nc_faults *faults);
