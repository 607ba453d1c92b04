#include "formats/json/extent.h"

#include "formats/json/scan.h"

static void take_in_string(nc_json_extent *extent, uint8_t byte) {
    const bool was_escaped = extent->is_escaped;
    extent->is_escaped = byte == '\\' && !was_escaped;
    if (byte == '"' && !was_escaped) {
        extent->is_in_string = false;
        extent->has_ended = extent->depth == 0;
    } else if (extent->depth == 0 && !extent->is_escaped) {
        const bool ends_line = byte == (was_escaped ? 'n' : '\n');
        extent->items += !extent->is_in_line && !ends_line && byte != '#';
        extent->is_in_line = !ends_line;
    }
}

/* False if it comes after the value. */
static bool take_outside(nc_json_extent *extent, uint8_t byte) {
    const bool closes = byte == '}' || byte == ']', is_space = nc_is_json_space(byte);
    if (extent->depth == 0 &&
        (closes || byte == ',' || (extent->has_begun && (is_space || byte == '"')))) {
        extent->has_ended = true;
        return false;
    }
    extent->has_begun |= !is_space;
    extent->is_in_string = byte == '"';
    extent->items += byte == '{' && extent->depth <= 1;
    extent->depth += byte == '{' || byte == '[';
    extent->depth -= closes;
    extent->has_ended = closes && extent->depth == 0;
    return true;
}

size_t nc_extend_json_value(nc_json_extent *extent, nc_bytes bytes, uint64_t deepest) {
    size_t size = 0;
    for (; size < bytes.size && !extent->has_ended && extent->depth <= deepest; size++) {
        if (extent->is_in_string)
            take_in_string(extent, bytes.data[size]);
        else if (!take_outside(extent, bytes.data[size]))
            break;
    }
    return size;
}
