/* Between two snapshots, all the times of one clock move by the same amount. That lets lists of
 * events and of deltas, which are most of an Android trace, move without a conversion for each.
 * Private to this folder. */
#pragma once

#include "rewrite/mover.h"

/* Moves the consecutive records from `first` on, up to `end`, for as long as each has one time and
 * that moves steadily. They are `node` in the table. Input is written up to `*copied`. Returns the
 * start of the first that is left. */
const uint8_t *nc_move_steady_records(nc_mover *mover, const nc_site_node *node,
                                      const nc_field *first, const uint8_t *end,
                                      const uint8_t **copied);

/* Steps over the deltas that stay as they are, given that `*sum` has become `*moved_sum`. If no
 * more of the list follows, as `is_last` says, it need not keep up the sums. */
void nc_skip_steady_deltas(nc_mover *mover, const nc_site *site, nc_bytes *packed, bool is_last,
                           int64_t *sum, int64_t *moved_sum);
