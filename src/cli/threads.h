/* How many threads to use, and how to start one. */
#pragma once

#include <pthread.h>
#include <stdbool.h>
#include <stddef.h>

enum { MOST_THREADS = 16, STACK_BYTES = 512 * 1024 };

/* At least 1. Under a limit on address space it is as many as fit in a small part of that. */
size_t usable_cores(size_t bytes_for_each);

/* Signals are left to the main thread, but for SIGPIPE, which goes to whoever writes. */
bool start_thread(pthread_t *thread, void *(*run)(void *), void *context);
