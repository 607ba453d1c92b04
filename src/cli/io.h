/* Reads and writes that see EINTR, EAGAIN and short counts through. Failures leave errno set. */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

#define AT_CURRENT_OFFSET ((off_t)-1)

/* Reads at least one byte, or none at the end; -1 on failure. */
ssize_t read_some(int fd, void *data, size_t size, off_t offset);

bool write_all(int fd, const void *data, size_t size, off_t offset);

/* A larger pipe means fewer switches between its two ends. Anything else is left alone. */
void widen_pipe(int fd);
