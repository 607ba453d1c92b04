#include "timeline/run_loop.h"

void nc_take_run_portable(nc_shapes *shapes, nc_timeline *timeline, nc_bytes bytes, nc_run *run) {
    take_run(shapes, timeline, bytes, run);
}
