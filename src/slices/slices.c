#include "slices/slices.h"

#include "slices/arguments.h"
#include "slices/cells.h"
#include "slices/playback.h"

/* Cells are printed once and then copied, while this much room lasts. */
enum { LARGEST_CACHE = 4 << 20, SHARE_OF_ARENA = 16 };

/* Most cells are shorter than these, so that a copy of a fixed size serves. */
enum { USUAL_NAME = 64, USUAL_CATEGORY = 32, USUAL_OWNER = 96, LONGEST_CACHED = 1024 };

/* A part of the cache. */
typedef struct {
    uint32_t at, size;
} cached;

typedef NC_ARRAY(cached) cached_cells;

typedef struct {
    nc_playback playback;
    nc_output *output;
    nc_joiner joiner;
    nc_time_printer times;
    nc_blob cache;
    size_t cache_limit;
    cached_cells names, categories; /* By string. */
    cached_cells owners;            /* By track. */
} printer;

/* The size is 0 if they are not in the cache. */
NC_INLINE cached look_up(const cached_cells *table, uint32_t index) {
    return NC_LIKELY(index < table->count) ? table->at[index] : (cached){0};
}

NC_INLINE uint8_t *copy_cells(uint8_t *at, const uint8_t *cache, cached cells, size_t usual) {
    memcpy(at, cache + cells.at, usual);
    for (size_t done = usual; NC_UNLIKELY(done < cells.size); done += USUAL_CATEGORY)
        memcpy(at + done, cache + cells.at + done, USUAL_CATEGORY);
    return at + cells.size;
}

static cached remember(printer *self, nc_bytes printed) {
    nc_arena *arena = self->playback.stage->tables;
    cached cells = {self->cache.count, (uint32_t)printed.size};
    if (printed.size > LONGEST_CACHED || cells.at + printed.size + USUAL_OWNER > self->cache_limit)
        return (cached){0};
    NC_ROOM(arena, self->cache, cells.at + printed.size + USUAL_OWNER);
    nc_blob_append(arena, &self->cache, printed);
    return cells;
}

static void put_text(printer *self, cached_cells *table, nc_bytes before, uint32_t string,
                     bool is_json) {
    nc_buffer *out = &self->output->buffer;
    const uint8_t *start = out->at;
    nc_put_text_cell(out, before, nc_text_of(self->playback.query->catalog, string), is_json);
    if (look_up(table, string).size == 0)
        *NC_SLOT(self->playback.stage->tables, *table, string) =
            remember(self, nc_between(start, out->at));
}

static void put_owner(printer *self, uint32_t index, bool is_json) {
    const nc_playback *playback = &self->playback;
    const nc_track_state *track = &playback->model.tracks.at[index];
    nc_owner owner = nc_owner_of(&playback->model, index);
    nc_buffer *out = &playback->stage->output->buffer;
    const uint8_t *start = out->at;
    nc_put_id_cell(out, NC_BEFORE("machine", is_json), nc_machine_id(playback, track->machine),
                   is_json);
    nc_put_id_cell(out, NC_BEFORE("pid", is_json), nc_id_of_task(owner.process), is_json);
    nc_put_text_cell(out, NC_BEFORE("process", is_json), nc_name_of_task(playback, owner.process),
                     is_json);
    nc_put_id_cell(out, NC_BEFORE("tid", is_json), nc_id_of_task(owner.thread), is_json);
    nc_put_text_cell(out, NC_BEFORE("thread", is_json), nc_name_of_task(playback, owner.thread),
                     is_json);
    nc_put_text_cell(out, NC_BEFORE("track", is_json),
                     nc_text_of(playback->query->catalog, track->name), is_json);
    if (look_up(&self->owners, index).size == 0)
        *NC_SLOT(playback->stage->tables, self->owners, index) =
            remember(self, nc_between(start, out->at));
}

static NC_NOINLINE void put_texts(printer *self, const nc_slice *slice, bool is_json) {
    if (slice->name == NC_NAME_IN_TAIL)
        nc_put_text_cell(&self->output->buffer, NC_BEFORE("name", is_json),
                         nc_name_of_slice(&self->playback.model, slice), is_json);
    else
        put_text(self, &self->names, NC_BEFORE("name", is_json), slice->name, is_json);
    put_text(self, &self->categories, NC_BEFORE("category", is_json), slice->category, is_json);
    put_owner(self, slice->track, is_json);
}

NC_INLINE void put_row(printer *self, const nc_slice *slice, bool is_json) {
    nc_output *const output = self->output;
    nc_buffer *const out = &output->buffer;
    uint8_t *at = nc_buffer_room(out, 3 * (size_t)(NC_CELL_ROOM + LONGEST_CACHED) + USUAL_OWNER);
    at = nc_write_time_cell(at, &self->times, slice->begin.time, is_json);
    at = nc_write_small_integer(nc_write_bytes(at, NC_BEFORE("dur", is_json)), slice->duration);
    at = nc_write_tiny_integer(nc_write_bytes(at, NC_BEFORE("depth", is_json)), slice->depth);

    const cached name = look_up(&self->names, slice->name);
    const cached category = look_up(&self->categories, slice->category);
    const cached owner = look_up(&self->owners, slice->track);
    if (NC_LIKELY(name.size && category.size && owner.size)) {
        const uint8_t *const cache = self->cache.at;
        at = copy_cells(at, cache, name, USUAL_NAME);
        at = copy_cells(at, cache, category, USUAL_CATEGORY);
        out->at = copy_cells(at, cache, owner, USUAL_OWNER);
    } else {
        out->at = at;
        put_texts(self, slice, is_json);
    }
    if (is_json) {
        nc_put(out, NC_BEFORE("args", true));
        nc_put_arguments(out, &self->joiner, nc_blob_bytes(&slice->tail));
    }
    nc_end_row(output, is_json);
}

static void put_tsv_row(void *context, const nc_slice *slice) {
    put_row(context, slice, false);
}

static void put_json_row(void *context, const nc_slice *slice) {
    put_row(context, slice, true);
}

static bool prints_json(const printer *self) {
    return self->playback.stage->options->format == NORMCLOCK_SLICES_JSONL;
}

static void begin(nc_consumer *consumer) {
    printer *self = (printer *)consumer;
    nc_arena *arena = self->playback.stage->tables;
    self->joiner.arena = arena;
    self->output = self->playback.stage->output;
    self->times = NC_NEW_TIME_PRINTER;
    self->cache_limit = NC_MIN(LARGEST_CACHE, arena->size / SHARE_OF_ARENA);
    nc_playback_begin(
        &self->playback,
        NC_WANTS_IDENTITY | NC_WANTS_SLICES | (prints_json(self) ? NC_WANTS_ARGUMENTS : 0), NULL);
}

static void end(nc_consumer *consumer) {
    printer *self = (printer *)consumer;
    nc_output *output = self->output;
    /* Uncommitted until the first row, so that a job which fails before that writes nothing. */
    if (!prints_json(self))
        nc_put_string(
            &output->buffer,
            "ts\tdur\tdepth\tname\tcategory\tmachine\tpid\tprocess\ttid\tthread\ttrack\n");
    nc_playback_play(&self->playback,
                     (nc_observer){.slice = prints_json(self) ? put_json_row : put_tsv_row});
    if (self->playback.stage->faults->status == NORMCLOCK_OK)
        nc_output_commit(output);
}

nc_consumer *nc_slices_new(nc_query *query) {
    printer *self = NC_NEW(query->stage->buffers, printer);
    nc_playback_init(&self->playback, query, begin, end);
    return &self->playback.consumer;
}
