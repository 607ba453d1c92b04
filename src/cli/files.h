/* Output files, which appear together and whole, or not at all. Each is written with no name, or
 * else under a temporary one beside its own, which a signal that ends the program removes first. */
#pragma once

#include "cli/input.h"

/* These say what went wrong themselves. */

/* Returns a descriptor that stays ours, or -1. A device, a pipe or /dev/fd/N is written in place.
 */
int files_create(const char *path, const cli_input *input);

bool files_commit(void);
void files_discard(void);
