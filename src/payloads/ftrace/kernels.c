/* What the parser remembers of each machine's kernel. */
#include "payloads/ftrace/ftrace.h"

nc_ftrace *nc_ftrace_of(nc_parser *parser) {
    if (NC_UNLIKELY(!parser->ftrace)) {
        nc_ftrace *ftrace = parser->ftrace = NC_NEW(parser->arena, nc_ftrace);
        ftrace->async_family = nc_literal(parser->catalog, "atrace_async_slice");
        ftrace->track_family = nc_literal(parser->catalog, "atrace_async_slice_for_track");
        ftrace->counter_family = nc_literal(parser->catalog, "atrace_counter");
        ftrace->earliest = INT64_MAX;
    }
    return parser->ftrace;
}

nc_kernel *nc_kernel_of(nc_parser *parser) {
    nc_ftrace *ftrace = nc_ftrace_of(parser);
    while (ftrace->kernels.count <= parser->machine)
        *NC_PUSH(parser->arena, ftrace->kernels) =
            (nc_kernel){.generation = ++ftrace->generations, .old_events = NC_EMPTY_SPAN};
    return &ftrace->kernels.at[parser->machine];
}

void nc_publish_start(nc_parser *parser) {
    const nc_kernel *kernel = nc_kernel_of(parser);
    nc_catalog *catalog = parser->catalog;
    *NC_SLOT(catalog->arena, catalog->ftrace_starts, parser->machine) =
        (nc_ftrace_start){kernel->tracing_started, kernel->all_cpus_started};
    catalog->latest_ftrace_start = NC_MAX(catalog->latest_ftrace_start, kernel->tracing_started);
    catalog->latest_ftrace_start = NC_MAX(catalog->latest_ftrace_start, kernel->all_cpus_started);
}
