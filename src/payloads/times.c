/* Converts the times that are written inside payloads, both ways. */
#include "payloads/reading.h"

int64_t nc_shifted_time(const nc_parser *parser, int64_t time) {
    int64_t shifted = time == 0 ? 0 : nc_add_saturating(time, parser->stage->options->shift_ns);
    return time < 0 || shifted < 0 ? NC_NO_TIME : shifted;
}

static nc_conversion convert(nc_parser *parser, const nc_site *site, int64_t raw, int64_t *time) {
    nc_timeline *timeline = parser->stage->timeline;
    const nc_entry *entry = parser->entry;
    int64_t ns;
    if (!nc_multiply(raw, site->unit, &ns))
        return NC_OVERFLOWED;
    if (site->clock == NC_ON_TRACE_CLOCK)
        return nc_convert_foreseeing(timeline, nc_trace_clock_key(timeline), ns, time);
    uint32_t id = site->clock == NC_ON_BUNDLE_CLOCK ? entry->bundle.clock : site->clock;
    return nc_convert(timeline,
                      nc_clock_on(parser->machine, entry ? entry->frame.packet.sequence : 0, id),
                      ns, time);
}

int64_t nc_time_at(nc_parser *parser, const nc_site *site, int64_t raw) {
    int64_t time;
    nc_conversion result = convert(parser, site, raw, &time);
    parser->unplaced_items += result == NC_PATHLESS;
    return result == NC_CONVERTED ? nc_shifted_time(parser, time) : NC_NO_TIME;
}

bool nc_find_raw_time(nc_parser *parser, const nc_site *site, int64_t time, int64_t *raw) {
    enum { ATTEMPTS = 5 };
    /* The offset may be another at the new time, and where a clock jumps no reading gives it. */
    int64_t tried = *raw, reached, best_miss = INT64_MAX;
    for (int attempt = 0, side = 0; attempt < ATTEMPTS && best_miss > 0; attempt++) {
        if (convert(parser, site, tried, &reached) != NC_CONVERTED ||
            (reached = nc_shifted_time(parser, reached)) == NC_NO_TIME)
            break;
        /* It must not cross the time that it was asked for, or it would come into the window. */
        int64_t gap = nc_subtract_saturating(time, reached);
        side = side ? side : gap < 0 ? -1 : 1;
        int64_t miss = side > 0 ? gap : nc_subtract_saturating(0, gap);
        if (miss >= 0 && miss < best_miss) {
            *raw = tried;
            best_miss = miss;
        }
        tried = nc_add_saturating(tried, gap / site->unit - (gap % site->unit < 0));
    }
    return best_miss == 0;
}
