/* A pipe is a short header and records. A file's header says where its events and its records are,
 * and a table after the records says where its features are. The input passes only once, so the
 * parts that are not records are kept as they go by. */
#include "formats/perf/reader.h"

#include "base/tape.h"
#include "formats/perf/player.h"
#include "formats/perf/stream.h"

#define MAGIC NC_LITERAL("PERFILE2")
#define BIG_ENDIAN_MAGIC NC_LITERAL("2ELIFREP")
#define MOST_KEPT (64 * NC_MIB) /* Of one part. */
#define NO_END UINT64_MAX

enum {
    PIPE_HEADER_SIZE = 16,
    OLD_HEADER_SIZE = 72, /* It has no features. */
    HEADER_SIZE = 104,
    SECTION_SIZE = 16,
    OTHER_PARTS = 4,
    FIRST_SIMPLEPERF_FEATURE = 128,
    DELAYED_PIECE = 32 * 1024,
};

typedef struct {
    uint64_t start, end;
} section;

typedef struct {
    section section;
    nc_blob *bytes;
} kept_part;

typedef struct __attribute__((may_alias)) {
    int64_t unused;
    uint32_t size, byte_count;
} delayed_piece;

/* In the order of the input. */
typedef enum {
    IN_MAGIC,
    IN_HEADER,
    BEFORE_RECORDS,
    IN_RECORDS,
    IN_TABLE,
    IN_FEATURES,
    PAST_THE_END
} stage;

typedef struct {
    nc_importer importer;
    nc_profile profile;
    nc_perf_stream stream;
    nc_perf_player *player; /* NULL until it is needed. */
    nc_blob unread;         /* What came after the stream paused, */
    size_t resumed;         /* and how much of that it has taken since. */

    stage stage;
    uint64_t position, stage_end, features_end;
    bool is_pipe, has_cut_record;
    uint64_t attr_size;
    section attrs, records;
    bool has_feature[NC_FEATURES];

    kept_part kept[NC_FEATURES + OTHER_PARTS];
    size_t kept_count;
    nc_blob head, table, tail, beyond, features[NC_FEATURES];

    /* perf inject may put the events after the records, which must then wait for them. */
    bool are_records_delayed;
    nc_tape delayed;
} reader;

static bool recognises(nc_bytes start) {
    return nc_starts_with(start, MAGIC) || nc_starts_with(start, BIG_ENDIAN_MAGIC);
}

static nc_faults *notes_of(const reader *self) {
    return &self->profile.importing->notes;
}

static void refuse(reader *self, uint64_t offset, const char *complaint) {
    notes_of(self)->offset = offset;
    nc_set_error(notes_of(self), NORMCLOCK_DAMAGED,
                 "damaged perf.data: %s, and nothing can be read without that", complaint);
}

static section section_of(uint64_t start, uint64_t size) {
    return (section){start, start + NC_MIN(size, NO_END - start)};
}

static section next_section(nc_cursor *cursor) {
    const uint64_t start = nc_next64(cursor);
    return section_of(start, nc_next64(cursor));
}

static void keep(reader *self, section wanted, nc_blob *bytes) {
    bytes->count = 0;
    self->kept[self->kept_count++] = (kept_part){wanted, bytes};
}

static void keep_what_is_wanted(reader *self, nc_bytes bytes) {
    for (const kept_part *part = self->kept; part < self->kept + self->kept_count; part++) {
        const uint64_t from = part->section.start + part->bytes->count;
        const uint64_t to = NC_MIN(part->section.end, self->position + bytes.size);
        if (from < self->position || from >= to)
            continue;
        if (to - part->section.start > MOST_KEPT)
            nc_fail_limit(self->profile.arena->faults, MOST_KEPT,
                          "bytes of names or symbols in a profile");
        nc_blob_append(self->profile.arena, part->bytes,
                       (nc_bytes){bytes.data + (from - self->position), (size_t)(to - from)});
    }
}

/* It has run out if those bytes were not kept. */
static nc_cursor cursor_at(const reader *self, section wanted) {
    for (const kept_part *part = self->kept; part < self->kept + self->kept_count; part++) {
        const uint64_t start = part->section.start;
        if (wanted.start >= start && wanted.end - start <= part->bytes->count)
            return nc_cursor_in(&self->profile,
                                (nc_bytes){nc_blob_bytes(part->bytes).data + (wanted.start - start),
                                           (size_t)(wanted.end - wanted.start)});
    }
    return (nc_cursor){.left = NC_NO_BYTES, .has_run_out = wanted.end > wanted.start};
}

static void read_events(reader *self) {
    nc_cursor attrs = cursor_at(self, self->attrs);
    size_t room_for_ids = self->head.count + self->tail.count;
    while (attrs.left.size > 0 && !attrs.has_run_out) {
        const nc_bytes attr = nc_next_bytes(&attrs, self->attr_size - SECTION_SIZE);
        const nc_cursor ids = cursor_at(self, next_section(&attrs));
        attrs.has_run_out |= ids.has_run_out || ids.left.size > room_for_ids;
        room_for_ids -= ids.left.size;
        nc_add_perf_event(&self->profile.events, nc_cursor_like(&attrs, attr), ids);
    }
    if (attrs.has_run_out)
        refuse(self, self->attrs.start, "its list of events is incomplete");
}

static void read_magic(reader *self) {
    nc_cursor header = nc_cursor_in(&self->profile, nc_blob_bytes(&self->head));
    header.is_big_endian = nc_same_bytes(nc_next_bytes(&header, MAGIC.size), BIG_ENDIAN_MAGIC);
    self->profile.is_big_endian = header.is_big_endian;
    const uint64_t size = nc_next64(&header);
    self->stream.heeds_rounds = self->is_pipe = size == PIPE_HEADER_SIZE;
    if (!self->is_pipe && size < OLD_HEADER_SIZE)
        refuse(self, 0, "its header is too short");
    self->stage_end = NC_MIN(size, HEADER_SIZE);
}

static void read_header(reader *self) {
    nc_cursor header = cursor_at(self, (section){PIPE_HEADER_SIZE, self->position});
    self->attr_size = nc_next64(&header);
    self->attrs = next_section(&header);
    self->records = self->is_pipe ? (section){self->position, NO_END} : next_section(&header);
    next_section(&header); /* Names of events, from before they were a feature. */
    for (size_t first = 0; first < NC_FEATURES; first += 64) {
        const uint64_t bits = nc_next64(&header);
        for (size_t bit = 0; bit < 64; bit++)
            self->has_feature[first + bit] = bits >> bit & 1;
        self->profile.is_simpleperf |= first == FIRST_SIMPLEPERF_FEATURE && bits;
    }
    /* The size is filled in last, so a recorder that was killed leaves none. */
    if (self->records.end == self->records.start)
        self->records.end = NO_END;
    if (self->records.start < self->position)
        refuse(self, 0, "its header does not say where its records are");
    self->stage_end = self->records.start;
}

static void begin_records(reader *self) {
    self->kept[0].section.end = self->position;
    self->are_records_delayed = self->attrs.start >= self->records.end;
    if (self->are_records_delayed) {
        nc_tape_init(&self->delayed, self->profile.arena, self->profile.importing->spill,
                     NC_SPILL_BLOCK);
        keep(self, (section){self->records.end, self->attrs.end}, &self->tail);
    } else {
        read_events(self);
    }
    self->stream.offset = self->position;
    self->stage_end = self->records.end;
}

static void begin_table(reader *self) {
    if (!self->are_records_delayed)
        self->has_cut_record = nc_end_perf_records(&self->stream, false);
    for (size_t feature = 0; feature < NC_FEATURES; feature++)
        self->stage_end += self->has_feature[feature] ? SECTION_SIZE : 0;
    keep(self, (section){self->position, self->stage_end}, &self->table);
}

static void read_table(reader *self) {
    nc_cursor table = nc_cursor_in(&self->profile, nc_blob_bytes(&self->table));
    self->features_end = self->are_records_delayed ? self->attrs.end : 0;
    for (size_t feature = 0; feature < NC_FEATURES; feature++) {
        if (!self->has_feature[feature])
            continue;
        const section body = next_section(&table);
        self->features_end = NC_MAX(self->features_end, body.end);
        if (nc_is_feature_wanted(feature) || feature == NC_FIRST_RECORDS_FEATURE)
            keep(self, body, &self->features[feature]);
    }
    self->stage_end = self->features_end = NC_MAX(self->features_end, self->position);
}

/* simpleperf may leave stale bytes there, which do no harm. */
static void pass_the_end(reader *self) {
    keep(self, section_of(self->position, MAGIC.size), &self->beyond);
    self->stream.offset = self->position;
    self->stage_end = NO_END;
}

/* A recording that is a directory has files of bare records, which may follow its first. */
static bool is_among_records(const reader *self) {
    return self->stage == IN_RECORDS ||
           (self->stage == PAST_THE_END && self->has_feature[NC_DIRECTORY_FEATURE]);
}

static void delay(reader *self, nc_bytes bytes) {
    while (bytes.size > 0) {
        const nc_bytes piece = {bytes.data, NC_MIN(bytes.size, DELAYED_PIECE)};
        const delayed_piece head = {.byte_count = (uint32_t)piece.size};
        nc_fill_record(nc_tape_add(&self->delayed, nc_record_size(sizeof head + piece.size)), &head,
                       sizeof head, piece);
        bytes = nc_after(bytes, piece.size);
    }
}

static void take_records(reader *self, nc_bytes bytes) {
    const size_t taken = self->stream.is_paused ? 0 : nc_take_perf_records(&self->stream, bytes);
    if (self->stream.is_paused)
        nc_blob_append(self->profile.arena, &self->unread, nc_after(bytes, taken));
}

static void next_stage(reader *self) {
    switch (self->stage++) {
    case IN_MAGIC: read_magic(self); break;
    case IN_HEADER: read_header(self); break;
    case BEFORE_RECORDS: begin_records(self); break;
    case IN_RECORDS: begin_table(self); break;
    case IN_TABLE: read_table(self); break;
    default: pass_the_end(self);
    }
}

static void take(nc_importer *importer, nc_bytes bytes) {
    reader *self = (reader *)importer;
    while (notes_of(self)->status == NORMCLOCK_OK) {
        const nc_bytes part = {bytes.data,
                               (size_t)NC_MIN(bytes.size, self->stage_end - self->position)};
        if (!is_among_records(self))
            keep_what_is_wanted(self, part);
        else if (self->are_records_delayed)
            delay(self, part);
        else
            take_records(self, part);
        self->position += part.size;
        bytes = nc_after(bytes, part.size);
        if (self->position < self->stage_end)
            return;
        next_stage(self);
    }
}

static void read_delayed_records(reader *self) {
    read_events(self);
    nc_tape_rewind(&self->delayed);
    for (const delayed_piece *piece; (piece = nc_tape_peek(&self->delayed));
         self->delayed.at += piece->size)
        if (notes_of(self)->status == NORMCLOCK_OK)
            nc_take_perf_records(&self->stream,
                                 (nc_bytes){(const uint8_t *)(piece + 1), piece->byte_count});
    nc_tape_free(&self->delayed);
    self->has_cut_record = nc_end_perf_records(&self->stream, false);
}

/* For a whole system, simpleperf lists what was there before it began in a feature. */
static void read_first_records(reader *self) {
    const nc_bytes records = nc_blob_bytes(&self->features[NC_FIRST_RECORDS_FEATURE]);
    nc_take_perf_records(&self->stream, records);
}

static void check_end(reader *self) {
    nc_faults *notes = notes_of(self);
    self->has_cut_record |= nc_end_perf_records(&self->stream, true);
    const bool has_features = self->is_pipe || self->stage == PAST_THE_END;
    notes->offset = self->has_cut_record ? self->stream.offset : self->position;
    if (self->has_cut_record || !has_features) {
        nc_note_many(&self->profile, NORMCLOCK_UNFINISHED_PROFILE, 1,
                     has_features ? "its last record is incomplete"
                                  : "its build ids, symbols and tie to the wall clock come last");
    } else if (is_among_records(self) && self->position == self->features_end) {
        nc_fail_without_offset(self->profile.arena->faults, NORMCLOCK_IMPOSSIBLE,
                               "perf record --threads keeps the samples in the files beside this "
                               "one; try cat DIRECTORY/data* | normclock");
    } else if (recognises(nc_blob_bytes(&self->beyond))) {
        notes->offset = self->features_end;
        nc_note_undecoded(&self->profile, 1U << NC_SECOND_RECORDING);
    }
}

/* Symbols point into a feature's bytes, so those are never used again. */
static void read_features(reader *self) {
    notes_of(self)->offset = 0;
    for (uint32_t feature = 0; feature < NC_FEATURES; feature++) {
        if (self->features[feature].count > 0 && nc_is_feature_wanted(feature))
            nc_read_feature(&self->profile, feature, nc_blob_bytes(&self->features[feature]));
        self->features[feature] = (nc_blob){0};
    }
    if (!self->player)
        self->player = nc_perf_player_new(&self->profile);
}

static void end(nc_importer *importer) {
    reader *self = (reader *)importer;
    if (self->are_records_delayed)
        read_delayed_records(self);
    self->stream.heeds_rounds = false;
    if (notes_of(self)->status == NORMCLOCK_OK) {
        check_end(self);
        read_first_records(self);
    }
    read_features(self);
    self->profile.horizon = NC_END_OF_TIME;
}

/* A pipe's rounds are read and played in turn, so the output does not depend on how much of the
 * input has come. */
static bool give(nc_importer *importer) {
    reader *self = (reader *)importer;
    while (self->stream.is_paused) {
        if (!self->player)
            read_features(self);
        if (nc_play_profile(self->player))
            return true;
        self->stream.is_paused = false;
        self->resumed += nc_take_perf_records(
            &self->stream, nc_after(nc_blob_bytes(&self->unread), self->resumed));
    }
    self->resumed = self->unread.count = 0;
    return self->profile.horizon == NC_END_OF_TIME && nc_play_profile(self->player);
}

static nc_importer *open_reader(nc_importing *importing) {
    reader *self = NC_NEW(importing->arena, reader);
    self->importer = (nc_importer){.take = take, .end = end, .give = give};
    nc_profile_init(&self->profile, importing);
    self->stream = (nc_perf_stream){.profile = &self->profile, .features = self->features};
    self->stage_end = PIPE_HEADER_SIZE;
    keep(self, (section){0, NO_END}, &self->head);
    return &self->importer;
}

const nc_foreign_format nc_perf_format = {.recognises = recognises, .open = open_reader};
