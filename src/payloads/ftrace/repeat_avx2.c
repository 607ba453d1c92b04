#include "payloads/ftrace/repeat_loop.h"

nc_repeater nc_avx2_repeater(void) {
    return (nc_repeater){find_keys, repeat_events};
}
