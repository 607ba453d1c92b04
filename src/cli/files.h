/* Output files, which appear together and whole, or not at all. Each is written under a temporary
 * name beside its own, and a signal that ends the program removes those first. */
#pragma once

#include <stdbool.h>
#include <sys/stat.h>

/* These say what went wrong themselves. */

/* Returns a descriptor that stays ours, or -1. A device or a pipe is written in place. */
int files_create(const char *path, const struct stat *input);

bool files_commit(void);
void files_discard(void);

bool is_same_file(const struct stat *a, const struct stat *b);
