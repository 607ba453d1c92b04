#include "engine/options.h"

#include "timeline/consumer.h"

/* What the first shared library's options end with. Those whose `size` was never set have this. */
#define FIRST_SIZE (offsetof(normclock_options, command) + sizeof(normclock_command))

void normclock_set_defaults(normclock_options *options, size_t size) {
    const normclock_options defaults = {
        .size = size,
        .lookahead = NORMCLOCK_UNBOUNDED,
        .margin_ns = NORMCLOCK_DEFAULT_MARGIN,
        .limits = {.packet_bytes = NC_LARGEST_PACKET_LIMIT,
                   .sequences = 1000000,
                   .snapshots = 10000000,
                   .table_bytes = (sizeof(size_t) > 4 ? 4096 : 1024) * NC_MIB}};
    memcpy(memset(options, 0, size), &defaults, NC_MIN(size, sizeof defaults));
}

normclock_options nc_own_options(const normclock_options *given) {
    const size_t size = given->size ? given->size : FIRST_SIZE;
    normclock_options own = normclock_defaults();
    memcpy(&own, given, NC_MIN(size, sizeof own));
    own.size = sizeof own;
    for (size_t at = sizeof own; at < size; at++)
        if (((const uint8_t *)given)[at])
            own.size = size;
    return own;
}

static const char *fault_in_window(const normclock_options *options) {
    bool diagnoses = options->format >= NORMCLOCK_CHECK_TEXT && options->format <= NORMCLOCK_REPORT;
    if (options->start.origin == NORMCLOCK_WINDOW_START)
        return "only a window's end can count from its start";
    if (options->split_ns < 0)
        return "a piece's duration must be positive";
    if (options->split_ns > 0 && options->format != NORMCLOCK_TRACE)
        return "only a trace can be split";
    if (options->around && (options->start.origin || options->end.origin))
        return "a window is either around a slice or from a start to an end";
    if (options->margin_ns < 0 && options->margin_ns != NORMCLOCK_DEFAULT_MARGIN)
        return "a margin cannot be negative";
    if (nc_has_window(options) && diagnoses)
        return "a window does not apply to a check or a report";
    return NULL;
}

static const char *fault_in_selection(const normclock_options *options) {
    if (options->min_duration_ns < 0)
        return "a least duration cannot be negative";
    if (options->rule_count > 0 && !options->rules)
        return "rule_count is set, but rules is NULL";
    for (size_t i = 0; i < options->rule_count; i++)
        if ((unsigned)options->rules[i].property > NORMCLOCK_SOURCE || !options->rules[i].pattern)
            return "a rule needs one of its enum's properties, and a pattern";
    return NULL;
}

const char *nc_fault_in(const normclock_options *options) {
    if (options->size != sizeof *options)
        return "an option is set that only a newer libnormclock has";
    if (options->format == NORMCLOCK_EVENTS && !options->on_event)
        return "the options have no on_event callback";
    if (options->format != NORMCLOCK_EVENTS && !options->write)
        return "the options have no write callback";
    if (!options->scratch.write != !options->scratch.read)
        return "scratch space needs both of its callbacks";
    if (options->helpers.threads > 0 && !(options->helpers.start && options->helpers.wait))
        return "helpers need both of their callbacks";
    if ((unsigned)options->format > NORMCLOCK_EVENTS ||
        (unsigned)options->fail_on > NORMCLOCK_ON_WARNING ||
        (unsigned)options->unplaced > NORMCLOCK_FAIL ||
        (unsigned)options->start.origin > NORMCLOCK_UNIX_EPOCH ||
        (unsigned)options->end.origin > NORMCLOCK_WINDOW_START)
        return "an option is not one of its enum's values";
    if (nc_is_sequence_clock(options->clock) || options->clock == NC_UNDEFINED_CLOCK)
        return "clocks 63 to 127 are reserved or private to a sequence, and cannot be the output "
               "clock";
    if (options->assumption_count > 0 && !options->assumptions)
        return "assumption_count is set, but assumptions is NULL";
    const char *fault = fault_in_window(options);
    return fault ? fault : fault_in_selection(options);
}
