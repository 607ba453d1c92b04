#include "slices/cells.h"

bool nc_learn_leading_digits(nc_time_printer *printer, int64_t time) {
    if (time < NC_NINE_DIGITS)
        return false;
    printer->base = (uint64_t)(time - time % NC_NINE_DIGITS);
    printer->size =
        (size_t)(nc_write_integer(printer->digits, time / NC_NINE_DIGITS) - printer->digits);
    return true;
}
