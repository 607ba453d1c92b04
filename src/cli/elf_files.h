/* Reads an ELF file's build id, its code's place and its functions, with libelf. */
#pragma once

#include "normclock.h"

/* perf keeps this much of a build id, and pads a shorter one with zeros. */
enum { ELF_BUILD_ID_SIZE = 20, ELF_MOST_SEGMENTS = 4 };

typedef struct {
    uint64_t address, size, offset, alignment;
} elf_segment;

typedef struct {
    uint8_t build_id[ELF_BUILD_ID_SIZE];
    uint64_t size;
    bool has_code;    /* A debug file has none, and its segments' offsets mean little. */
    bool has_symbols; /* More than those that it exports. */
    elf_segment segments[ELF_MOST_SEGMENTS]; /* The executable ones. */
    size_t segment_count;
} elf_outline;

typedef struct {
    normclock_function *all;
    size_t count;
    char *names;
} elf_functions;

/* The rest need this to be true. */
bool elf_is_available(void);

/* False if it is no regular file, or no ELF file with a build id. */
bool elf_read_outline(const char *path, elf_outline *outline);

uint64_t elf_load_bias(const elf_outline *outline);

/* For normclock_binary's `alignment`. */
uint64_t elf_origin_alignment(const elf_outline *outline);

/* As normclock_binary wants them, for a program with this outline. None if they cannot be read. */
void elf_read_functions(const char *path, const elf_outline *code, elf_functions *functions);

void elf_free_functions(elf_functions *functions);
