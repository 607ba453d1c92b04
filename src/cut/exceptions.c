/* Lists a plan's exceptions. */
#include "cut/plan.h"

void nc_add_exception(nc_plan *plan, nc_exception exception, nc_bytes bytes) {
    exception.byte_count = bytes.size;
    nc_sorter_put(&plan->exceptions, &exception, sizeof exception,
                  bytes.data ? bytes : NC_NO_BYTES);
}

void nc_leave_out(nc_plan *plan, uint64_t serial, unsigned piece) {
    nc_add_exception(
        plan,
        (nc_exception){.serial = (int64_t)serial, .piece = (uint16_t)piece, .action = NC_LEAVE_OUT},
        NC_NO_BYTES);
}

void nc_plan_edit(nc_plan *plan, uint64_t serial, unsigned piece, nc_edit edit) {
    nc_add_exception(plan,
                     (nc_exception){.serial = (int64_t)serial,
                                    .piece = (uint16_t)piece,
                                    .action = NC_EDIT,
                                    .edit_kind = (uint8_t)edit.kind,
                                    .key = edit.key,
                                    .value = edit.value},
                     edit.bytes);
}

void nc_add_at_its_time(nc_plan *plan, nc_origin origin, unsigned piece, nc_action action,
                        nc_bytes bytes) {
    if (origin.serial)
        nc_add_exception(plan,
                         (nc_exception){.serial = (int64_t)origin.serial,
                                        .piece = (uint16_t)piece,
                                        .action = (uint8_t)action,
                                        .time = origin.time},
                         bytes);
}
