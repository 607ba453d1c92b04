#include "rewrite/steady.h"

enum { WORD = sizeof(uint64_t), BATCH = 64 };

NC_INLINE bool covers(const nc_steady *steady, int64_t value) {
    return (uint64_t)value - (uint64_t)steady->low < steady->width;
}

/* The nanoseconds around `ns` that have its offset to the output clock. Empty if that is unknown.
 */
static nc_span span_of_offset(nc_mover *mover, nc_clock_key source, int64_t ns, int64_t *offset) {
    nc_clocks *clocks = nc_clocks_of(mover->timeline, source);
    uint32_t clock = nc_clocks_find(clocks, source);
    int64_t time;
    if (nc_clocks_convert(clocks, clock, ns, &time) != NC_CONVERTED)
        return NC_EMPTY_SPAN;
    *offset = nc_subtract_wrapping(time, ns);
    return nc_steady_span(clocks, clock, ns);
}

/* Zero, and times that a shift would take out of range, are left to nc_move_message(). */
static void narrow(nc_steady *steady, int64_t shift, int64_t ns) {
    const int64_t offset = steady->ns_offset, unit = steady->site->unit;
    const int64_t earliest = NC_MAX(1, nc_subtract_saturating(0, shift));
    const int64_t latest = INT64_MAX - NC_MAX(shift, 0);
    nc_span span = steady->span;
    span.first = NC_MAX(NC_MAX(span.first, 1), nc_subtract_saturating(earliest, offset));
    span.last = NC_MIN(span.last, nc_subtract_saturating(latest, offset));
    if (ns < span.first || ns > span.last)
        return;
    steady->low = (span.first - 1) / unit + 1;
    steady->width = (uint64_t)(span.last / unit - steady->low) + 1;
    steady->offset = nc_divide_rounding(ns + offset + shift, unit) - ns / unit;
}

static void find_steady(nc_mover *mover, const nc_site *site, int64_t value) {
    nc_steady *steady = mover->steady;
    nc_clock_key source;
    int64_t ns = 0, offset = 0;
    const bool moves = nc_source_of_site(mover, site, NC_NO_BYTES, &source);
    const nc_span span = moves && nc_multiply(value, site->unit, &ns)
                             ? span_of_offset(mover, source, ns, &offset)
                             : NC_EMPTY_SPAN;
    mover->is_steady_current = true;
    if (!nc_span_is_empty(span) && steady->site == site && steady->ns_offset == offset &&
        memcmp(&steady->span, &span, sizeof span) == 0 && covers(steady, value))
        return;
    *steady = (nc_steady){site, span, offset, .width = moves ? 0 : UINT64_MAX};
    narrow(steady, mover->stage->options->shift_ns, ns);
}

/* Leaves the steady stretch around the value in the mover. False if there is none. */
NC_INLINE bool is_steady(nc_mover *mover, const nc_site *site, int64_t value) {
    if (!mover->is_steady_current || mover->steady->site != site || !covers(mover->steady, value))
        find_steady(mover, site, value);
    return covers(mover->steady, value);
}

/* Whether the deltas are whole, and surely add up to less than `room`. Unless four bytes in a row
 * continue a varint, at some multiple of four, none takes more than seven. */
static bool are_bounded(nc_bytes deltas, uint64_t room) {
    const uint32_t all = 0x80808080;
    if (deltas.size == 0 || nc_end(deltas)[-1] >= 0x80 || deltas.size / 4 + 1 >= room >> 7 * 7)
        return false;
    for (size_t at = 0; at + sizeof all <= deltas.size; at += sizeof all) {
        uint32_t four;
        memcpy(&four, deltas.data + at, sizeof four);
        if ((four & all) == all)
            return false;
    }
    return true;
}

void nc_skip_steady_deltas(nc_mover *mover, const nc_site *site, nc_bytes *packed, bool is_last,
                           int64_t *sum, int64_t *moved_sum) {
    if (!is_steady(mover, site, *sum))
        return;
    const uint8_t *at = packed->data, *const end = nc_end(*packed), *next;
    const uint64_t width = mover->steady->width, low = (uint64_t)mover->steady->low;
    uint64_t above_low = (uint64_t)*sum - low;
    if (is_last && are_bounded(*packed, width - above_low))
        at = end;
    for (uint64_t delta;
         (next = nc_read_uneven_varint(at, end, &delta)) && above_low + delta < width; at = next)
        above_low += delta;
    *packed = nc_between(at, end);
    *sum = (int64_t)(low + above_low);
    *moved_sum = nc_add_wrapping(*sum, mover->steady->offset);
}

static bool is_simple_time(const nc_site *site) {
    return site && (site->kind == NC_SITE_TIME || site->kind == NC_SITE_INSTANT) &&
           site->clock < NC_ON_NAMED_CLOCK && site->unit != NC_SECOND;
}

NC_INLINE uint64_t bits_of_width(unsigned width) {
    return ~NC_CONTINUATION_BITS >> (64 - 8 * width);
}

/* The least that needs this many bytes, of at most eight. */
static uint64_t least_of_width(unsigned width) {
    return width > 1 ? UINT64_C(1) << 7 * (width - 1) : 0;
}

/* Times stay spread over their bytes, where they compare as they are and a sum needs only its
 * carries helped along. The range is of those whose new width is the same as this one's. */
static bool plan_times(nc_mover *mover, const nc_site *site, uint64_t value,
                       nc_record_layout *layout) {
    if (!is_steady(mover, site, (int64_t)value))
        return false;
    const nc_steady *steady = mover->steady;
    const uint64_t moved = value + (uint64_t)steady->offset;
    const unsigned width = nc_varint_size(moved);
    if (width > WORD || nc_varint_size(value) != layout->time_width)
        return false;
    uint64_t down = NC_MIN(value - (uint64_t)steady->low, moved - least_of_width(width));
    uint64_t up =
        NC_MIN(steady->width - (value - (uint64_t)steady->low), least_of_width(width + 1) - moved);
    down = NC_MIN(down, value - least_of_width(layout->time_width));
    up = NC_MIN(up, least_of_width(layout->time_width + 1) - value);
    layout->low = nc_spread7(value - down);
    layout->range = nc_spread7(value + up - 1) - layout->low;
    layout->offset = nc_spread7((uint64_t)steady->offset);
    layout->time_bits = bits_of_width(layout->time_width);
    layout->moved_width = width;
    mover->steady->layout = *layout;
    return true;
}

/* False unless the record begins with varints: the time, one after it, and any before it. */
static bool learn_layout(nc_mover *mover, const nc_site_node *node, nc_bytes record) {
    nc_record_layout draft = {0}, *const layout = &draft;
    uint8_t mask[sizeof layout->mask] = {0};
    uint64_t time = 0;
    for (const uint8_t *at = record.data, *end = nc_end(record); at < end;) {
        const size_t tag_at = (size_t)(at - record.data);
        const uint32_t number = *at >> 3;
        const nc_site_node *child = nc_site_child(node, number);
        if (tag_at >= sizeof mask || *at >= 0x80 || *at != NC_TAG(number, NC_VARINT) ||
            number == 0 || (child && (child != node->child || layout->time_at)))
            return false;
        mask[tag_at] = 0xff;
        if (layout->time_at) {
            for (size_t i = 0; i < NC_COUNT(layout->mask); i++) {
                layout->mask[i] = nc_load64(mask + i * WORD);
                layout->expected[i] = nc_load64(record.data + i * WORD) & layout->mask[i];
            }
            return plan_times(mover, node->child->site, time, layout);
        }
        const uint8_t *value = at + 1;
        if (!(at = nc_read_varint(value, end, &time)) || at > record.data + sizeof mask)
            return false;
        for (const uint8_t *byte = value; byte < at; byte++)
            mask[byte - record.data] = 0x80;
        if (child && at - value <= WORD) {
            layout->time_at = (unsigned)tag_at + 1;
            layout->time_width = (unsigned)(at - value);
        } else if (child) {
            return false;
        }
    }
    return false;
}

/* Whether these bytes are nothing, or one delimited field that is not in the table. */
NC_INLINE bool is_timeless_rest(const nc_site_node *node, const uint8_t *at, const uint8_t *end) {
    if (at >= end - 1)
        return at == end;
    const unsigned has_two = at[0] >> 7, second = at[1] & (0 - has_two);
    const uint32_t number = (at[0] & 0x7fU) >> 3 | second << 4;
    uint64_t size;
    const uint8_t *contents = nc_read_length(at + 1 + has_two, end, &size);
    return (at[0] & 7) == NC_DELIMITED && second < 0x80 && number != 0 && contents &&
           size == (uint64_t)(end - contents) && !nc_site_child(node, number);
}

/* As the layout has it, with a time in its range. */
NC_INLINE bool begins_alike(const nc_record_layout *layout, const uint8_t *body) {
    return ((nc_load64(body) & layout->mask[0]) ^ layout->expected[0]) == 0 &&
           ((nc_load64(body + WORD) & layout->mask[1]) ^ layout->expected[1]) == 0 &&
           (nc_load64(body + layout->time_at) & layout->time_bits) - layout->low <= layout->range;
}

typedef struct {
    const uint8_t *start, *time;
} record;

/* Finds up to BATCH records from `*at` on that have the layout, and moves `*at` past them. Their
 * bodies begin by `last`. */
NC_NOINLINE static size_t find_records(const nc_record_layout *layout, const nc_site_node *node,
                                       const uint8_t **at, const uint8_t *end, const uint8_t *last,
                                       record *found) {
    const size_t time_at = layout->time_at, next_at = time_at + layout->time_width + 1;
    const uint8_t *start = *at, tag = *start;
    record *each = found;
    for (last = NC_MIN(last, end); each < found + BATCH && start < last && *start == tag; each++) {
        uint64_t size;
        const uint8_t *body = nc_read_length(start + 1, start + 1 + NC_VARINT_MAX, &size);
        if (NC_UNLIKELY(!body || body > last || size > (uint64_t)(end - body)))
            break;
        const uint64_t stops = ~nc_load64(body + next_at) & NC_CONTINUATION_BITS;
        if (NC_UNLIKELY(!begins_alike(layout, body) || !stops ||
                        !is_timeless_rest(node, body + next_at + __builtin_ctzll(stops) / 8 + 1,
                                          body + size)))
            break;
        *each = (record){start, body + time_at};
        start = body + size;
    }
    *at = start;
    return (size_t)(each - found);
}

/* Only the bits of its value are right. */
NC_INLINE uint64_t moved_time(uint64_t word, uint64_t bits, uint64_t offset) {
    return ((word & bits) | NC_CONTINUATION_BITS) + offset;
}

/* The records are copied together, and their times are changed in the copy. */
static void write_same_width(const nc_record_layout *layout, const record *records, size_t count,
                             nc_bytes input, nc_buffer *out) {
    const uint64_t bits = layout->time_bits, offset = layout->offset;
    uint8_t *const copy = nc_buffer_room(out, input.size + WORD);
    nc_put(out, input);
    for (const record *each = records; each < records + count; each++) {
        const uint64_t word = nc_load64(each->time);
        nc_store64(copy + (each->time - input.data),
                   (word & ~bits) | (moved_time(word, bits, offset) & bits));
    }
}

/* Returns how many it wrote, which stops short at a length that would need another byte. */
static size_t write_other_width(const nc_record_layout *layout, const record *records, size_t count,
                                const uint8_t **copied, nc_buffer *out) {
    const uint64_t bits = layout->time_bits;
    const uint64_t moved_bits = bits_of_width(layout->moved_width);
    const uint64_t continuation = moved_bits >> 7 & NC_CONTINUATION_BITS;
    const ptrdiff_t growth = (ptrdiff_t)layout->moved_width - (ptrdiff_t)layout->time_width;
    const record *each = records;
    for (; each < records + count && nc_grows_in_place(each->start[1], growth); each++) {
        nc_put(out, nc_between(*copied, each->time));
        out->at[each->start + 1 - each->time] = (uint8_t)(each->start[1] + growth);
        const uint64_t time = moved_time(nc_load64(each->time), bits, layout->offset);
        nc_store64(nc_buffer_room(out, WORD), (time & moved_bits) | continuation);
        out->at += layout->moved_width;
        *copied = each->time + layout->time_width;
    }
    return (size_t)(each - records);
}

/* Whether the last packet's layout serves for this record. */
static bool keeps_layout(nc_mover *mover, const nc_site *site, const uint8_t *body) {
    const nc_record_layout *layout = &mover->steady->layout;
    if (mover->steady->site != site || !layout->moved_width || !begins_alike(layout, body))
        return false;
    /* The layout is forgotten if the clocks have changed. */
    uint64_t time = nc_gather7(nc_load64(body + layout->time_at) & layout->time_bits);
    return is_steady(mover, site, (int64_t)time) && layout->moved_width;
}

const uint8_t *nc_move_steady_records(nc_mover *mover, const nc_site_node *node,
                                      const nc_field *first, const uint8_t *end,
                                      const uint8_t **copied) {
    const uint8_t *at = first->start, *const limit = nc_end(mover->entry->frame.packet.body);
    const nc_bytes body = nc_contents(first);
    const nc_site *site = node->child->site;
    const nc_record_layout *layout = &mover->steady->layout;
    if (first->head != at + 1 || nc_is_number(first) || !is_simple_time(site) ||
        (size_t)(limit - body.data) < sizeof layout->mask + WORD ||
        !(keeps_layout(mover, site, body.data) || learn_layout(mover, node, body)))
        return at;
    const size_t reach =
        NC_MAX(sizeof layout->mask, layout->time_at + layout->time_width + 1 + WORD);
    record records[BATCH];
    for (size_t count = BATCH; count == BATCH && at < end && *at == *first->start;) {
        count = find_records(layout, node, &at, end, limit - reach, records);
        if (count == 0 || mover->steady->offset == 0)
            continue;
        if (layout->moved_width == layout->time_width) {
            write_same_width(layout, records, count, nc_between(*copied, at), mover->out);
            *copied = at;
            continue;
        }
        size_t written = write_other_width(layout, records, count, copied, mover->out);
        if (written < count)
            return records[written].start;
    }
    return at;
}
