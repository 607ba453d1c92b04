/* The page, which the build makes from the files in page/, with its data put in. */
#include "report/data/data.h"

static const uint8_t page[] = {
#include "page.inc"
};

void nc_put_page(nc_reporter *reporter, nc_buffer *out) {
    const nc_bytes mark = NC_LITERAL("@data");
    nc_bytes rest = {page, sizeof page};
    while (!nc_starts_with(rest, mark))
        rest = nc_after(rest, 1);
    nc_put(out, nc_between(page, rest.data));
    nc_put_report_data(reporter, out);
    nc_put(out, nc_after(rest, mark.size));
}
