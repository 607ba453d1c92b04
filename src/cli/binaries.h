/* Finds ELF files by their build ids. Only files under the user's directories are ever opened. */
#pragma once

#include "normclock.h"

typedef struct {
    struct cli_elf_file *files; /* In order of their build ids. */
    size_t count;
} cli_binaries;

/* Says what is wrong, if anything. Call binaries_close() whatever it returns. */
bool binaries_open(cli_binaries *binaries, const char *const *directories, size_t count);

normclock_binaries binaries_offer(cli_binaries *binaries);

void binaries_close(cli_binaries *binaries);
