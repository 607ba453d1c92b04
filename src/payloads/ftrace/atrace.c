/* Atrace's lines, such as "B|1234|draw", and the events that drivers write in their place. */
#include "payloads/ftrace/ftrace.h"

typedef struct {
    uint8_t phase;
    uint32_t pid; /* 0 if it gives none. */
    nc_bytes name, track;
    int64_t value; /* Or a cookie. */
} mark;

NC_INLINE bool is_text(nc_bytes text, const char *literal) {
    return nc_same_bytes(text, nc_string(literal));
}

/* Takes the text up to the next separator. */
NC_INLINE nc_bytes take_word(nc_bytes *rest, uint8_t separator) {
    size_t size = 0;
    while (size < rest->size && rest->data[size] != separator && rest->data[size] != '\0')
        size++;
    nc_bytes word = {rest->data, size};
    *rest = nc_after(*rest, NC_MIN(size + 1, rest->size));
    return word;
}

/* As strtoll() reads it. False unless that is all there is. */
static bool read_integer(nc_bytes word, int64_t *value) {
    size_t at = 0;
    while (at < word.size && word.data[at] == ' ')
        at++;
    bool is_negative = at < word.size && word.data[at] == '-';
    at += is_negative || (at < word.size && word.data[at] == '+');
    if (at == word.size)
        return false;
    int64_t sum = 0;
    for (; at < word.size; at++) {
        int digit = word.data[at] - '0';
        if (digit < 0 || digit > 9)
            return false;
        if (!nc_multiply(sum, 10, &sum) || !nc_add(sum, is_negative ? -digit : digit, &sum))
            sum = is_negative ? INT64_MIN : INT64_MAX;
    }
    *value = sum;
    return true;
}

NC_INLINE bool take_name(nc_bytes *rest, nc_bytes *name) {
    return (*name = take_word(rest, '|')).size > 0;
}

NC_INLINE bool parse_line(nc_bytes rest, mark *line) {
    nc_bytes phase = take_word(&rest, '|');
    int64_t pid = 0;
    bool has_pid = read_integer(take_word(&rest, '|'), &pid);
    line->phase = phase.size > 0 ? phase.data[0] : 0;
    line->pid = (uint32_t)pid;
    if (!has_pid)
        return line->phase == 'E';
    switch (line->phase) {
    case 'B': line->name = rest.size > 0 ? rest : NC_LITERAL("[empty slice name]"); return true;
    case 'E': return true;
    case 'I': return take_name(&rest, &line->name);
    case 'C':
    case 'S':
    case 'F':
        return take_name(&rest, &line->name) && read_integer(take_word(&rest, '|'), &line->value);
    case 'N': return take_name(&rest, &line->track) && take_name(&rest, &line->name);
    case 'G':
        return take_name(&rest, &line->track) && take_name(&rest, &line->name) &&
               read_integer(take_word(&rest, '|'), &line->value);
    case 'H': {
        /* Older versions repeat the slice's name before the cookie. */
        bool has_track = take_name(&rest, &line->track);
        nc_bytes third = take_word(&rest, '|'), fourth = take_word(&rest, '|');
        return has_track && read_integer(fourth.size > 0 ? fourth : third, &line->value);
    }
    default: return false;
    }
}

NC_INLINE uint32_t thread_of(const nc_kernel_event *event, const mark *line) {
    const nc_parser *parser = event->parser;
    return nc_thread_address(parser->catalog, parser->machine,
                             (nc_ids){line->pid ? (int64_t)line->pid : NC_NO_ID, event->tid});
}

static nc_address process_track(nc_parser *parser, uint32_t pid, nc_bytes name, uint32_t family) {
    nc_address address = nc_process_track(parser, pid, nc_string_of(parser->catalog, name));
    address.family = family;
    return address;
}

/* The low-memory killer says whom it kills in a slice's name, or in a counter. */
static void add_kill(nc_parser *parser, uint32_t pid) {
    uint32_t track = nc_track(parser, process_track(parser, pid, NC_LITERAL("LMK"), NC_NO_STRING));
    nc_add_kernel_event(parser, NC_COMPLETE, track)->name = nc_literal(parser->catalog, "mem.lmk");
}

/* From "lmk,PID,REASON,SCORE,...". The score is no counter here, or a cut would carry the line for
 * its sake and so begin a slice. */
static NC_NOINLINE void read_kill(nc_parser *parser, nc_bytes name) {
    nc_bytes words[4];
    for (size_t i = 0; i < NC_COUNT(words); i++)
        words[i] = take_word(&name, ',');
    int64_t pid, score;
    if (!read_integer(words[1], &pid) || !read_integer(words[3], &score))
        return;
    add_kill(parser, (uint32_t)pid);
}

static void read_counter(const nc_kernel_event *event, const mark *line) {
    nc_parser *parser = event->parser;
    bool kills = is_text(line->name, "kill_one_process") && (uint32_t)line->value != 0;
    if (kills && nc_wants(parser, NC_WANTS_SLICES))
        add_kill(parser, (uint32_t)line->value);
    nc_set_value(&parser->item.row, line->value);
    if (!nc_wants(parser, NC_WANTS_COUNTERS))
        return;
    nc_address track = process_track(parser, line->pid, line->name, event->ftrace->counter_family);
    if (is_text(line->name, "ScreenState") ||
        nc_starts_with(line->name, NC_LITERAL("battery_stats.")))
        track = nc_global_track(parser, track.name);
    nc_add_counter(parser, track, line->value, NC_FROM_FTRACE | (kills ? NC_ENTANGLED : 0));
}

static void read_async(const nc_kernel_event *event, const mark *line) {
    nc_parser *parser = event->parser;
    bool is_own_track = line->phase == 'S' || line->phase == 'F';
    nc_address track =
        process_track(parser, line->pid, is_own_track ? line->name : line->track,
                      is_own_track ? event->ftrace->async_family : event->ftrace->track_family);
    if (line->phase == 'N' && is_text(line->track, "DeviceStateChanged"))
        track = nc_global_track(parser, track.name);
    nc_event_type type = line->phase == 'N'                         ? NC_COMPLETE
                         : line->phase == 'S' || line->phase == 'G' ? NC_BEGIN
                                                                    : NC_END;
    nc_event *slice = nc_add_kernel_event(parser, type, nc_track(parser, track));
    if (line->phase == 'N' || line->phase == 'S')
        slice->flags |= NC_UNNESTED;
    if (type != NC_COMPLETE) {
        slice->flags |= NC_HAS_COOKIE;
        slice->id = (uint64_t)line->value;
    }
    if (type != NC_END)
        nc_name_slice(parser, slice, line->name);
}

NC_INLINE void read_mark(const nc_kernel_event *event, const mark *line) {
    nc_parser *parser = event->parser;
    bool is_on_thread = line->phase == 'B' || line->phase == 'E' || line->phase == 'I';
    if (line->phase == 'C') {
        read_counter(event, line);
    } else if (!nc_wants(parser, NC_WANTS_SLICES)) {
        if (is_on_thread && line->pid && nc_wants(parser, NC_WANTS_IDENTITY))
            nc_sight_thread(parser, thread_of(event, line), NC_ABSENT);
    } else if (line->phase == 'E') {
        nc_add_kernel_event(parser, NC_END, thread_of(event, line));
    } else if (is_on_thread) {
        if (NC_UNLIKELY(nc_starts_with(line->name, NC_LITERAL("lmk,"))) && line->phase == 'B')
            read_kill(parser, line->name);
        nc_event_type type = line->phase == 'B' ? NC_BEGIN : NC_COMPLETE;
        nc_name_slice(parser, nc_add_kernel_event(parser, type, thread_of(event, line)),
                      line->name);
    } else {
        read_async(event, line);
    }
}

NC_INLINE bool is_ascii(nc_bytes text) {
    const size_t word = sizeof(uint64_t);
    uint64_t bits = 0;
    if (text.size < word) {
        for (size_t at = 0; at < text.size; at++)
            bits |= text.data[at];
    } else {
        bits = nc_load64(nc_end(text) - word);
        for (size_t at = 0; at + word < text.size; at += word)
            bits |= nc_load64(text.data + at);
    }
    return !(bits & NC_CONTINUATION_BITS);
}

/* The kernel cuts long lines short, even inside a character. The trace processor leaves out each
 * sequence that is not UTF-8, for as many bytes as its first one promises. */
static NC_NOINLINE nc_bytes without_bad_characters(const nc_kernel_event *event, nc_bytes text) {
    nc_blob *clean = &event->ftrace->text;
    clean->count = 0;
    for (size_t at = 0, size; at < text.size; at += size) {
        const uint8_t *bytes = text.data + at, lead = bytes[0];
        size = lead >= 0xf8 ? 1 : lead >= 0xf0 ? 4 : lead >= 0xe0 ? 3 : lead >= 0xc0 ? 2 : 1;
        size = size > text.size - at ? 1 : size;
        uint8_t lowest = lead == 0xe0 ? 0xa0 : lead == 0xf0 ? 0x90 : 0x80;
        uint8_t highest = lead == 0xed ? 0x9f : lead == 0xf4 ? 0x8f : 0xbf;
        bool is_valid =
            size == 1 ? lead < 0x80 : lead >= 0xc2 && bytes[1] >= lowest && bytes[1] <= highest;
        for (size_t i = 2; i < size; i++)
            is_valid &= (bytes[i] & 0xc0) == 0x80;
        if (is_valid)
            nc_blob_append(event->parser->arena, clean, (nc_bytes){bytes, size});
    }
    return nc_blob_bytes(clean);
}

NC_INLINE nc_bytes trimmed(nc_bytes text) {
    while (text.size > 0 && (text.data[text.size - 1] == '\n' || text.data[text.size - 1] == '\0'))
        text.size--;
    return text;
}

void nc_read_print(nc_kernel_event *event) {
    nc_parser *parser = event->parser;
    nc_row *row = &parser->item.row;
    nc_bytes text = NC_NO_BYTES;
    NC_EACH_FIELD (field, event->contents)
        if (nc_is_message(&field, FtracePrint_text_tag))
            text = nc_contents(&field);
    row->name = text = trimmed(text);

    /* The write() of a line would enclose what the line begins, so it ends here. */
    if (NC_UNLIKELY(event->kernel->write_call)) {
        nc_event *end =
            nc_add_kernel_event(parser, NC_WRITE_CALL, nc_thread_by_id(parser, event->tid));
        end->name = event->kernel->write_call;
        end->flags |= NC_ENTANGLED;
    }
    mark line;
    if (!parse_line(is_ascii(text) ? text : trimmed(without_bad_characters(event, text)), &line))
        return;
    /* Only these two are sure to name the writer's own process. */
    if ((line.phase == 'B' || line.phase == 'E') && line.pid > 0)
        row->ids.pid = line.pid;
    read_mark(event, &line);
}

/* The fields of a driver's event; 0 for those that it lacks. */
typedef struct {
    uint16_t event;
    uint8_t pid, name, phase, begins, value;
} driver;

static const driver drivers[] = {
    {FtraceEvent_tracing_mark_write_tag, TracingMarkWrite_pid_tag, TracingMarkWrite_trace_name_tag,
     0, TracingMarkWrite_trace_begin_tag, 0},
    {FtraceEvent_sde_tracing_mark_write_tag, SdeTracingMarkWrite_pid_tag,
     SdeTracingMarkWrite_trace_name_tag, SdeTracingMarkWrite_trace_type_tag,
     SdeTracingMarkWrite_trace_begin_tag, SdeTracingMarkWrite_value_tag},
    {FtraceEvent_samsung_tracing_mark_write_tag, SamsungTracingMarkWrite_pid_tag,
     SamsungTracingMarkWrite_trace_name_tag, SamsungTracingMarkWrite_trace_type_tag, 0,
     SamsungTracingMarkWrite_value_tag},
    {FtraceEvent_dpu_tracing_mark_write_tag, DpuTracingMarkWrite_pid_tag,
     DpuTracingMarkWrite_name_tag, DpuTracingMarkWrite_type_tag, 0, DpuTracingMarkWrite_value_tag},
    {FtraceEvent_g2d_tracing_mark_write_tag, G2dTracingMarkWrite_pid_tag,
     G2dTracingMarkWrite_name_tag, G2dTracingMarkWrite_type_tag, 0, G2dTracingMarkWrite_value_tag},
    {FtraceEvent_mali_tracing_mark_write_tag, MaliTracingMarkWrite_pid_tag,
     MaliTracingMarkWrite_name_tag, MaliTracingMarkWrite_type_tag, 0,
     MaliTracingMarkWrite_value_tag},
    {FtraceEvent_lwis_tracing_mark_write_tag, LwisTracingMarkWrite_pid_tag,
     LwisTracingMarkWrite_func_name_tag, LwisTracingMarkWrite_type_tag, 0,
     LwisTracingMarkWrite_value_tag},
    {FtraceEvent_panel_write_generic_tag, PanelWriteGeneric_pid_tag, PanelWriteGeneric_name_tag,
     PanelWriteGeneric_type_tag, 0, PanelWriteGeneric_value_tag},
    {FtraceEvent_zero_tag, Zero_pid_tag, Zero_name_tag, Zero_flag_tag, 0, Zero_value_tag},
};

static const driver *driver_of(uint32_t field) {
    for (size_t i = 0; i < NC_COUNT(drivers); i++)
        if (drivers[i].event == field)
            return &drivers[i];
    return NULL;
}

bool nc_is_driver_mark(uint32_t field) {
    return driver_of(field) != NULL;
}

static uint8_t phase_of(const nc_kernel_event *event, const driver *layout) {
    enum { ZERO_BEGINS = 1, ZERO_ENDS = 2, ZERO_COUNTS = 4 };
    uint8_t phase = (uint8_t)nc_field_of(event, layout->phase);
    if (event->field == FtraceEvent_zero_tag)
        return phase & ZERO_BEGINS ? 'B' : phase & ZERO_ENDS ? 'E' : phase & ZERO_COUNTS ? 'C' : 0;
    if (!phase && nc_has_number(&event->fields, layout->begins))
        return nc_field_of(event, layout->begins) ? 'B' : 'E';
    return phase == 'B' || phase == 'E' || phase == 'C' || phase == 'I' ? phase : 0;
}

void nc_read_driver_mark(nc_kernel_event *event) {
    const driver *layout = driver_of(event->field);
    mark line = {.phase = phase_of(event, layout),
                 .pid = (uint32_t)nc_field_of(event, layout->pid),
                 .name = nc_bytes_of(&event->fields, layout->name),
                 .track = NC_NO_BYTES,
                 .value = (int64_t)nc_field_of(event, layout->value)};
    /* This driver gives a thread's id for a slice. */
    if (event->field == FtraceEvent_dpu_tracing_mark_write_tag && line.phase != 'C')
        line.pid = 0;
    if (line.phase)
        read_mark(event, &line);
}
