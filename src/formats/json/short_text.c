#include "formats/json/short_text.h"

#define ONES_4 0xff, 0xff, 0xff, 0xff
#define ONES_16 ONES_4, ONES_4, ONES_4, ONES_4

const uint8_t nc_json_masks[] = {ONES_16, ONES_16, ONES_16, ONES_16, ONES_16, ONES_16, ONES_16};

_Static_assert(NC_LONGEST_SHORT_TEXT == 7 * 16, "half of the masks are ones");
_Static_assert((int)NC_LONGEST_SHORT_TEXT <= (int)NC_JSON_PADDING, "comparing may reach so far");
