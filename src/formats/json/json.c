/* Walks the outside of a JSON trace: its array of events, and the object around that.
 *
 * Text is copied into a window, where padding can follow it. Whatever runs into the padding is
 * scanned again once the window holds twice as much. */
#include "formats/json/json.h"

#include "formats/json/extent.h"
#include "formats/json/trace.h"

enum {
    STEP = 64 * 1024, /* So much is copied at a time, and is still in the cache when it is read. */
    SHARE_OF_ARENA = 32,
    SHARE_OF_PACKET = 8,
    GROWTH = 4,  /* From an event's text to its fields, but for long lists of tiny numbers. */
    RESCANS = 4, /* How often one event's strings may be unescaped. */
};

#define BYTE_ORDER_MARK NC_LITERAL("\xef\xbb\xbf")

typedef enum {
    AT_START,
    AMONG_MEMBERS,
    IN_MEMBER,
    AMONG_EVENTS,
    SEARCHING, /* For an event, after damage. */
    AT_END,
} parse_state;

typedef struct {
    nc_importer importer;
    nc_importing *importing;
    nc_json_trace trace;
    nc_json_writer *writer; /* NULL until the input has ended. */

    size_t limit; /* Of one event, and of the text that is not yet read. */
    uint8_t *window, *unescaped;
    const uint8_t *at;
    uint8_t *end;
    uint64_t window_offset;
    size_t wanted; /* So much unread text is worth another try. */
    bool is_all;   /* No more text will join it. */

    parse_state state;
    bool is_object, is_trace, has_elements;
    nc_blob key; /* Of the member at hand, */
    nc_json_extent extent;
    size_t extended; /* and how much of the unread text is known to be its value. */
    bool is_member_kept;
} reader;

static nc_bytes without_lead(nc_bytes text) {
    text = nc_after(text, nc_starts_with(text, BYTE_ORDER_MARK) ? BYTE_ORDER_MARK.size : 0);
    while (text.size > 0 && nc_is_json_space(*text.data))
        text = nc_after(text, 1);
    return text;
}

static bool recognises(nc_bytes start) {
    const nc_bytes text = without_lead(start);
    if (text.size == 0 || (*text.data != '{' && *text.data != '['))
        return false;
    const nc_bytes rest = without_lead(nc_after(text, 1));
    return rest.size == 0 ||
           (*text.data == '{' ? *rest.data == '"' : *rest.data == '{' || *rest.data == ']');
}

static uint64_t offset_of(const reader *self, const uint8_t *at) {
    return self->window_offset + (uint64_t)(at - self->window);
}

static size_t unread(const reader *self) {
    return (size_t)(self->end - self->at);
}

static bool has_failed(const reader *self) {
    return self->importing->notes.status != NORMCLOCK_OK;
}

static nc_json_scanner *fresh_scanner(reader *self) {
    nc_json_scanner *scanner = &self->trace.event.scanner;
    scanner->unescaped = self->unescaped;
    scanner->is_too_deep = false;
    return scanner;
}

static const uint8_t *scan_event(reader *self) {
    fresh_scanner(self);
    return nc_scan_json_event(&self->trace.event, self->at);
}

static void skip_bytes(reader *self, size_t size) {
    self->importing->notes.causes[NORMCLOCK_SKIPPED_DAMAGE].amount += size;
    self->at += size;
}

static void meet_damage(reader *self, const uint8_t *where, const char *complaint) {
    self->importing->notes.offset = offset_of(self, where);
    if (self->state != SEARCHING && nc_may_skip_damage(self->importing, complaint))
        self->state = SEARCHING;
    skip_bytes(self, NC_MIN(unread(self), 1));
}

static void meet_limit(reader *self, const uint8_t *where, size_t limit, const char *what) {
    nc_faults *notes = &self->importing->notes;
    notes->offset = offset_of(self, where);
    if (self->importing->options->salvage)
        meet_damage(self, where, "an event is too large or too deep");
    else
        nc_set_error(notes, NORMCLOCK_LIMIT, "past the limit of %zu %s; --salvage skips it", limit,
                     what);
}

static void meet_depth(reader *self, const uint8_t *where) {
    meet_limit(self, where, NC_JSON_DEEPEST, "levels of nesting in JSON");
}

/* After the scanner has failed on what starts the unread text. False if more text may help. */
static bool meet_failure(reader *self) {
    const nc_json_scanner *scanner = &self->trace.event.scanner;
    if (scanner->is_too_deep)
        meet_depth(self, scanner->stop);
    else if (scanner->stop < self->end)
        meet_damage(self, scanner->stop, "this is not valid JSON");
    else if (unread(self) == self->limit)
        meet_limit(self, self->at, self->limit, "bytes for one JSON event");
    else if (self->is_all && self->state == SEARCHING)
        skip_bytes(self, 1);
    else
        return false;
    return true;
}

/* There is one for each state. False if it needs more text. */
typedef bool step(reader *self);

static bool pass_separators(reader *self) {
    /* A file that was being written when its machine stopped may end in zeros. */
    while (*(self->at = nc_json_next(self->at)) == 0 && self->at < self->end)
        self->at++;
    return self->at < self->end;
}

static bool read_start(reader *self) {
    const nc_bytes text = without_lead(nc_between(self->at, self->end));
    self->is_object = *text.data == '{';
    self->state = self->is_object ? AMONG_MEMBERS : AMONG_EVENTS;
    self->at = text.data + 1;
    return true;
}

static void take_event(reader *self, const uint8_t *end) {
    self->trace.offset = offset_of(self, self->at);
    self->is_trace |= nc_phase_of(&self->trace.event) != 0;
    self->has_elements = true;
    self->at = end;
    nc_take_json_event(&self->trace);
}

/* Anything but an object, in the array of events. */
static bool read_other_element(reader *self) {
    nc_json_scanner *scanner = fresh_scanner(self);
    nc_json_value value;
    const uint8_t *end = *self->at == '}' ? nc_json_fail(scanner, self->at)
                                          : nc_json_scan(scanner, self->at, 0, &value);
    if (end == self->end)
        end = nc_json_fail(scanner, end);
    if (!end)
        return meet_failure(self);
    nc_omit(&self->trace.omissions, NC_NO_PHASE, 1, offset_of(self, self->at));
    self->at = end;
    return true;
}

static bool read_events(reader *self) {
    while (pass_separators(self)) {
        if (*self->at == ']') {
            self->at++;
            self->state = self->is_object ? AMONG_MEMBERS : AT_END;
            return true;
        }
        if (*self->at != '{')
            return read_other_element(self);
        const uint8_t *end = scan_event(self);
        if (!end)
            return meet_failure(self);
        take_event(self, end);
    }
    return false;
}

static bool search(reader *self) {
    const uint8_t *brace = memchr(self->at, '{', unread(self));
    skip_bytes(self, brace ? (size_t)(brace - self->at) : unread(self));
    if (!brace)
        return false;
    const uint8_t *end = scan_event(self);
    if (!end)
        return meet_failure(self);
    if (nc_phase_of(&self->trace.event)) {
        take_event(self, end);
        self->state = AMONG_EVENTS;
    } else {
        skip_bytes(self, 1);
    }
    return true;
}

/* NC_OMISSIONS unless the member holds events of another kind. */
static nc_json_omission omission_for(nc_bytes key) {
    return nc_json_is(key, "systemTraceEvents")    ? NC_SYSTEM_TRACE
           : nc_json_is(key, "powerTraceAsString") ? NC_POWER_TRACE
           : nc_json_is(key, "samples")            ? NC_GLOBAL_SAMPLES
                                                   : NC_OMISSIONS;
}

static bool read_key(reader *self) {
    if (!pass_separators(self))
        return false;
    if (*self->at == '}') {
        self->at++;
        self->state = AT_END;
        return true;
    }
    nc_json_scanner *scanner = fresh_scanner(self);
    nc_bytes key;
    const uint8_t *value = nc_json_key(scanner, self->at, &key);
    if (value == self->end)
        value = nc_json_fail(scanner, value);
    if (!value)
        return meet_failure(self);
    const bool has_events = nc_json_is(key, "traceEvents") && *value == '[';
    self->trace.offset = offset_of(self, self->at);
    self->is_trace |= has_events || omission_for(key) == NC_SYSTEM_TRACE;
    self->state = has_events ? AMONG_EVENTS : IN_MEMBER;
    self->at = value + has_events;
    nc_blob_set(self->trace.arena, &self->key, key);
    self->extent = (nc_json_extent){0};
    self->extended = 0;
    self->is_member_kept = omission_for(key) == NC_OMISSIONS;
    return true;
}

/* One that is not valid JSON is still kept, as text. */
static void keep_member(reader *self, nc_bytes text) {
    const nc_bytes key = nc_blob_bytes(&self->key);
    nc_json_scanner *scanner = fresh_scanner(self);
    nc_json_value value;
    const bool is_valid = nc_json_scan(scanner, text.data, 1, &value) == nc_end(text);
    if (is_valid)
        nc_seek_anchor(&self->trace.anchor, scanner, key, &value);
    nc_take_json_attribute(&self->trace, key, is_valid ? value.text : text);
}

static void omit_member(reader *self) {
    const nc_json_omission what = omission_for(nc_blob_bytes(&self->key));
    nc_omit(&self->trace.omissions, what == NC_OMISSIONS ? NC_HUGE_MEMBER : what,
            what == NC_OMISSIONS ? 1 : self->extent.items, self->trace.offset);
}

static bool read_member(reader *self) {
    nc_json_extent *extent = &self->extent;
    self->extended += nc_extend_json_value(extent, nc_between(self->at + self->extended, self->end),
                                           NC_JSON_DEEPEST - 1);
    self->is_member_kept &= extent->has_ended || self->extended < self->limit;
    if (self->is_member_kept && extent->has_ended)
        keep_member(self, (nc_bytes){self->at, self->extended});
    else if (!self->is_member_kept && (extent->has_ended || self->is_all))
        omit_member(self);
    const bool is_too_deep = extent->depth == NC_JSON_DEEPEST;
    if (!self->is_member_kept || extent->has_ended || is_too_deep) {
        self->at += self->extended;
        self->extended = 0;
    }
    if (is_too_deep) {
        self->at--;
        meet_depth(self, self->at);
    } else if (extent->has_ended) {
        self->state = AMONG_MEMBERS;
    }
    return self->state != IN_MEMBER;
}

static bool read_past_end(reader *self) {
    if (!pass_separators(self))
        return false;
    meet_damage(self, self->at,
                "more follows the end of the JSON; give each trace as its own file");
    return true;
}

static void read_window(reader *self) {
    static step *const steps[] = {
        [AT_START] = read_start,      [AMONG_MEMBERS] = read_key, [IN_MEMBER] = read_member,
        [AMONG_EVENTS] = read_events, [SEARCHING] = search,       [AT_END] = read_past_end};
    nc_json_begin(&self->trace.event.scanner, self->end, self->unescaped);
    while (!has_failed(self) && steps[self->state](self)) {
    }
    const size_t left = unread(self);
    self->window_offset = offset_of(self, self->at);
    if (self->at != self->window)
        self->at = memmove(self->window, self->at, left);
    self->end = self->window + left;
    self->wanted = NC_MIN(2 * left, self->limit);
}

static void take(nc_importer *importer, nc_bytes bytes) {
    reader *self = (reader *)importer;
    while (bytes.size > 0 && !has_failed(self)) {
        const size_t size = NC_MIN(NC_MIN(bytes.size, STEP), self->limit - unread(self));
        self->end = (uint8_t *)memcpy(self->end, bytes.data, size) + size;
        bytes = nc_after(bytes, size);
        if (unread(self) >= self->wanted)
            read_window(self);
    }
}

static void read_last_text(reader *self) {
    self->is_all = true;
    read_window(self);
    self->is_all = false;
}

static void skip(nc_importer *importer) {
    reader *self = (reader *)importer;
    read_last_text(self);
    skip_bytes(self, unread(self));
    self->state = SEARCHING;
}

/* A bare array need not be closed. */
static void note_any_cut(reader *self) {
    nc_faults *notes = &self->importing->notes;
    if (has_failed(self) || self->state >= SEARCHING || (!self->is_object && unread(self) == 0))
        return;
    notes->offset = offset_of(self, self->at);
    nc_note(notes, NORMCLOCK_CUT_SHORT, "the JSON is cut short");
    notes->causes[NORMCLOCK_CUT_SHORT].amount = unread(self);
}

static void end(nc_importer *importer) {
    reader *self = (reader *)importer;
    nc_faults *notes = &self->importing->notes;
    read_last_text(self);
    if (!self->is_trace && (self->is_object ? self->state == AT_END : self->has_elements))
        nc_fail_without_offset(self->trace.arena->faults, NORMCLOCK_NOT_A_TRACE,
                               "not a trace but other JSON: a trace is an array of events that "
                               "have \"ph\", alone or as an object's \"traceEvents\"");
    note_any_cut(self);
    if (!self->is_trace)
        return;
    nc_pair_json_events(&self->trace);
    nc_note_omissions(&self->trace.omissions, notes);
    self->writer = nc_json_writer_new(&self->trace);
}

static bool give(nc_importer *importer) {
    reader *self = (reader *)importer;
    return self->writer && nc_write_json_trace(self->writer);
}

static void begin_trace(nc_json_trace *trace, nc_importing *importing, size_t limit) {
    trace->arena = importing->arena;
    trace->event.names.packets = &importing->packets;
    trace->event.names.sequence.id = NC_JSON_EVENT_SEQUENCE;
    nc_buffer_init(&trace->event.body, trace->arena, GROWTH * limit);
    nc_json_tracks_init(&trace->tracks, trace->arena);
    nc_json_records_init(&trace->records, trace->arena, importing->spill);
    nc_json_records_init(&trace->unpaired, trace->arena, importing->spill);
    trace->anchor = NC_NO_JSON_ANCHOR;
    trace->omissions = NC_NO_OMISSIONS;
}

static nc_importer *open_json(nc_importing *importing) {
    nc_arena *arena = importing->arena;
    reader *self = NC_NEW(arena, reader);
    self->importer = (nc_importer){take, skip, end, give};
    self->importing = importing;
    self->limit = NC_MIN(arena->size / SHARE_OF_ARENA,
                         importing->options->limits.packet_bytes / SHARE_OF_PACKET);
    self->at = self->end = self->window = nc_reserve(arena, self->limit + NC_JSON_PADDING);
    self->unescaped = nc_reserve(arena, RESCANS * self->limit + NC_JSON_PADDING);
    self->wanted = NC_SNIFF_BYTES;
    begin_trace(&self->trace, importing, self->limit);
    return &self->importer;
}

const nc_foreign_format nc_json_format = {recognises, open_json};
