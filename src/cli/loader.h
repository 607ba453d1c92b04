/* Loads a system library when it is first needed. Linking with libarchive would bring in a dozen
 * more, and every run would take several times as long to start. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

/* For a list of functions: a table of pointers to them, and their names in the same order. */
#define POINTER_TO(name) __typeof__(name) *name; /* NOLINT(bugprone-macro-parentheses) */
#define NAME_OF(name) #name,

/* Fills the table. False if the library is not installed, or the program is static. */
bool load_library(const char *library, const char *const *names, size_t count, void *table);
