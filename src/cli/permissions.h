/* Who may read an output file: nobody who could not read the input, or the file that it replaces.
 */
#pragma once

#include "cli/input.h"

/* `fd` is a new, private file. `usual` is the mode that its folder and the umask would give it. */
void permit_as_new(int fd, mode_t usual, const cli_input *input);

void permit_as_old(int fd, const char *path, const struct stat *old, const cli_input *input);

/* Makes `all`, which starts as zeros, a file that is no more readable than this input. */
void narrow_permissions(struct stat *all, const cli_input *input);
