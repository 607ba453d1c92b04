#include "rewrite/run_loop.h"

uint8_t *nc_write_run_portable(const nc_plain *packets, size_t count, uint8_t *to) {
    return write_run(packets, count, to);
}
