/* Threads that run tasks for the main one: the library's, and writes. A thread is started only when
 * there is a task for it, and the main thread runs tasks too rather than wait. */
#pragma once

#include "cli/threads.h"
#include "normclock.h"

enum { MOST_TASKS = 32 };

/* Less input than this is done before a thread could help. */
enum { WORTH_THREADS = 64 * 1024 };

typedef struct {
    normclock_task *task;
    bool is_running;
} cli_posting;

typedef struct {
    pthread_mutex_t lock;
    pthread_cond_t has_work, has_progress;
    cli_posting unfinished[MOST_TASKS]; /* Oldest first. */
    size_t unfinished_count;
    pthread_t threads[MOST_THREADS];
    size_t thread_count, most_threads, idle_threads;
    bool is_worth_threads; /* Its user sets this. Until then the main thread runs every task. */
    bool is_closing;
} cli_pool;

/* Unless it `is_wanted`, it has no threads, as on one core. */
void pool_open(cli_pool *pool, bool is_wanted);

/* Every task must have been waited for. */
void pool_close(cli_pool *pool);

/* The most address space that it will ask for. */
size_t pool_memory(const cli_pool *pool);

normclock_helpers pool_offer(cli_pool *pool);
